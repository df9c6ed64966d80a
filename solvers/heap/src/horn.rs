//! Satisfiability with arithmetic, as a Horn problem.
//!
//! Summaries settle everything about locations, so each becomes a predicate over the numbers. A
//! model of the clauses strengthens the summaries; a refutation is the derivation of a heap.

use hornpipe_check::entailment::{Arithmetic, Calculus, Literal, State};
use hornpipe_logic::heap::{
    Block, Entailment, Heap, Role, Sequent, ShapeId, Slot, Unfolding, Witness,
};
use hornpipe_logic::{
    Atom, Binder, CheckId, Clause, ClauseId, Derivation, Head, HornOutcome, Outcome, Predicate,
    PredicateId, Sort, System, Term, Value, Var,
};
use index_vec::IndexVec;
use itertools::Itertools;
use petgraph::unionfind::UnionFind;

use crate::summaries::{Knowledge, each_case, parameters};

const CLAUSE_LIMIT: usize = 5000;
/// The most steps in a derivation once its sharing is undone.
const STEP_LIMIT: usize = 4 << 20;

/// Where a clause comes from.
#[derive(Clone, Copy)]
enum Origin {
    Rule(ShapeId, usize),
    Case(usize),
}

struct Encoding<'a> {
    goal: &'a Entailment,
    system: System,
    origins: IndexVec<ClauseId, Origin>,
    /// The predicate for each summary.
    predicates: IndexVec<ShapeId, Vec<PredicateId>>,
}

/// A model of the left side of `goal`; or else `knowledge` may have come to rule all of them out.
pub(crate) fn refine(
    goal: &Entailment,
    knowledge: &mut Knowledge,
    arithmetic: &Arithmetic,
    solve: impl FnOnce(&System) -> HornOutcome,
) -> Option<Witness> {
    let calculus =
        Calculus { definitions: &goal.definitions, summaries: &knowledge.summaries, arithmetic };
    let encoding = Encoding::new(goal, calculus).filter(|_| knowledge.is_exact)?;
    match solve(&encoding.system) {
        Outcome::Refuted(derivation) => return encoding.witness(&derivation),
        Outcome::Proved(model) if model.functions.is_empty() => {
            for (id, shape) in goal.definitions.shapes.iter_enumerated() {
                let numbers = parameters(shape, Role::Number).collect_vec();
                for (summary, predicate) in
                    knowledge.summaries[id].iter_mut().zip(&encoding.predicates[id])
                {
                    summary.pure.extend_from_slice(
                        model.formulas.get(*predicate)?.instantiate(&numbers).conjuncts(),
                    );
                }
            }
        }
        _ => {}
    }
    None
}

impl<'a> Encoding<'a> {
    fn new(goal: &'a Entailment, calculus: Calculus) -> Option<Self> {
        let shapes = &goal.definitions.shapes;
        let mut system = System::default();
        let predicates = shapes.iter().zip(calculus.summaries).map(|(shape, summaries)| {
            let numbers = shape.parameters.iter().filter(|slot| slot.role == Role::Number);
            let predicate =
                Predicate { name: shape.name.clone(), parameters: numbers.map(binder).collect() };
            summaries.iter().map(|_| system.predicates.push(predicate.clone())).collect()
        });
        let predicates = predicates.collect();
        let mut this = Encoding { goal, system, origins: IndexVec::new(), predicates };
        for (id, shape) in shapes.iter_enumerated() {
            for (position, rule) in shape.rules.iter().enumerate() {
                let slots = [&shape.parameters[..], &rule.locals].concat();
                this.add(calculus, &rule.body, &slots, Origin::Rule(id, position))?;
            }
        }
        for (position, case) in goal.left.iter().enumerate() {
            this.add(calculus, case, &goal.variables, Origin::Case(position))?;
        }
        Some(this)
    }

    /// Adds a clause for each choice of summaries for the instances of `heap`.
    fn add(
        &mut self,
        calculus: Calculus,
        heap: &Heap,
        slots: &[Slot],
        origin: Origin,
    ) -> Option<()> {
        let shapes = &self.goal.definitions.shapes;
        let free = slots.iter().map(|slot| slot.role).collect();
        let Some(start) =
            calculus.start(&Sequent { free, left: heap.clone(), ..Sequent::default() })
        else {
            return Some(());
        };
        let constraint =
            Term::and(heap.pure.iter().filter(|it| !start.facts().is_about_locations(it)).cloned());
        let mut add = |case: &State| {
            let atom = |shape: ShapeId, summary: usize, arguments: Option<&[Term]>| {
                let numbers = parameters(&shapes[shape], Role::Number);
                let arguments =
                    numbers.map(|it| it.instantiate(arguments.unwrap_or_default())).collect();
                Atom { predicate: self.predicates[shape][summary], arguments }
            };
            let head = match origin {
                Origin::Case(_) => Head::False(CheckId::new(0)),
                Origin::Rule(shape, _) => {
                    match calculus.summaries[shape].iter().position(|it| calculus.implies(case, it))
                    {
                        Some(summary) => Head::Atom(atom(shape, summary, None)),
                        None => return true,
                    }
                }
            };
            let body = case.parts().iter().flat_map(|part| {
                part.open()
                    .map(|it| atom(part.instance().shape, it, Some(&part.instance().arguments)))
            });
            let variables = slots.iter().map(binder).collect();
            self.system.clauses.push(Clause {
                variables,
                body: body.collect(),
                constraint: constraint.clone(),
                head,
            });
            self.origins.push(origin).index() < CLAUSE_LIMIT
        };
        each_case(calculus, &start, &mut add).then_some(())
    }

    /// The formula of a clause, and its variables.
    fn source(&self, clause: ClauseId) -> (&'a Heap, Vec<Role>) {
        let (heap, slots) = match self.origins[clause] {
            Origin::Case(case) => (&self.goal.left[case], self.goal.variables.iter().chain(&[])),
            Origin::Rule(shape, rule) => {
                let shape = &self.goal.definitions.shapes[shape];
                (&shape.rules[rule].body, shape.parameters.iter().chain(&shape.rules[rule].locals))
            }
        };
        (heap, slots.map(|slot| slot.role).collect())
    }

    /// Unshares `derivation`, and lets locations differ unless an equation joins them.
    fn witness(&self, derivation: &Derivation) -> Option<Witness> {
        let sources: IndexVec<ClauseId, _> =
            self.origins.indices().map(|it| self.source(it)).collect();
        let mut locations = UnionFind::<u32>::new_empty();
        let null = locations.new_set();
        // Each node is a step, the location for each of its variables, and its first child.
        let mut nodes = vec![(derivation.steps.last()?, Vec::new(), 0)];
        let mut done = 0;
        while done < nodes.len() {
            let (step, mut keys) = (nodes[done].0, std::mem::take(&mut nodes[done].1));
            let (heap, roles) = sources.get(step.clause).filter(|_| nodes.len() < STEP_LIMIT)?;
            keys.resize_with(roles.len(), || locations.new_set());
            let key = |term: &Term| match term.as_var() {
                Some(var) => {
                    (roles[var.id as usize] == Role::Location).then(|| keys[var.id as usize])
                }
                None => term.as_int().is_some_and(|it| it.is_zero()).then_some(null),
            };
            for Literal { sides: [a, b], .. } in
                heap.pure.iter().filter_map(Literal::of).filter(|it| it.equal)
            {
                key(a).zip(key(b)).into_iter().for_each(|(a, b)| _ = locations.union(a, b));
            }
            nodes[done].2 = nodes.len();
            for (instance, premise) in heap.instances.iter().zip(&step.premises) {
                let arguments = instance.arguments.iter().map(|it| key(it).unwrap_or(null));
                nodes.push((derivation.steps.get(*premise)?, arguments.collect(), 0));
            }
            nodes[done].1 = keys;
            done += 1;
        }
        let (mut witness, null, last) = (Witness::default(), locations.find(null), nodes.len() - 1);
        for (step, keys, first) in nodes.into_iter().rev() {
            let (heap, roles) = &sources[step.clause];
            let values =
                roles.iter().zip(keys).zip(&step.values).map(|((role, key), value)| match role {
                    Role::Location => Some(locations.find(key))
                        .map(|it| if it == null { 0 } else { i64::from(it) + 1 }),
                    _ => value.as_int()?.try_into().ok(),
                });
            let values: Vec<i64> = values.collect::<Option<_>>()?;
            let value = |term: &Term| {
                let given = |var: &Var| Some(Value::Int((*values.get(var.id as usize)?).into()));
                term.evaluate_with(&given)?.as_int()?.try_into().ok()
            };
            for cell in &heap.cells {
                let fields = cell.fields.iter().map(value).collect::<Option<_>>()?;
                witness.memory.insert(value(&cell.address)?, Block { record: cell.record, fields });
            }
            let premises =
                (first..).take(heap.instances.len()).map(|child| last.saturating_sub(child) as u32);
            match self.origins[step.clause] {
                Origin::Rule(shape, rule) => {
                    let (rule, values, premises) = (rule as u32, values.into(), premises.collect());
                    witness.steps.push(Unfolding { shape, rule, values, premises });
                }
                Origin::Case(case) => {
                    (witness.case, witness.stack, witness.premises) =
                        (case, values, premises.collect())
                }
            }
        }
        Some(witness)
    }
}

fn binder(slot: &Slot) -> Binder {
    Binder::new(slot.name.clone(), Sort::Int)
}
