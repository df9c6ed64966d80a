//! Replaces values by observations of them: datatypes by folds, and arrays by some of their cells.
//!
//! An observation may take an index, as a cell or the count of an element does. The predicate then
//! has the index as a parameter and holds for all its values, so a conclusion gets an arbitrary
//! index, and a premise is repeated for each index that the clause mentions.

use hornpipe_logic::{
    Atom, Binder, Clause, ConstructorId, Function, FunctionId, Head, Name, Op, PredicateId, Sort,
    Term,
};
use index_vec::IndexVec;
use indexmap::{IndexMap, IndexSet};
use itertools::Itertools;
use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};

use crate::draft::Draft;
use crate::way_back::Definition;

/// How often a premise is repeated at most.
const MOST_INSTANCES: usize = 7;

/// How values are observed. In each term, variable 0 is the value, and indices follow it.
#[derive(Default)]
pub(super) struct Observers {
    /// The observations of each sort that is replaced.
    pub(super) by_sort: FxHashMap<Sort, Vec<(Name, Term)>>,
    /// How many indices they take.
    pub(super) indices: u32,
    /// The functions that they call.
    pub(super) functions: IndexVec<FunctionId, Function>,
    /// Each test for a constructor, in terms of the observations.
    pub(super) tests: FxHashMap<ConstructorId, Term>,
    /// The sorts whose values the observations tell apart.
    pub(super) exact: FxHashSet<Sort>,
}

impl Observers {
    /// The observations of `value`, or else itself.
    fn of(&self, value: &Term, indices: &[Term]) -> Vec<Term> {
        let Some(observers) = self.by_sort.get(value.sort()) else { return vec![value.clone()] };
        let arguments = [std::slice::from_ref(value), indices].concat();
        observers.iter().map(|(_, observer)| observer.instantiate(&arguments)).collect()
    }

    fn takes_index(&self, sort: &Sort) -> bool {
        self.by_sort
            .get(sort)
            .is_some_and(|observers| observers.iter().any(|(_, o)| o.fresh_id() > 1))
    }

    /// The arguments of an atom's successor.
    fn arguments(&self, arguments: &[Term], indices: &[Term]) -> Vec<Term> {
        let indexed = arguments.iter().any(|argument| self.takes_index(argument.sort()));
        let observed = arguments.iter().flat_map(|argument| self.of(argument, indices));
        observed.chain(indices.iter().filter(|_| indexed).cloned()).collect()
    }
}

impl Draft {
    /// Over-approximates the rules, if a predicate has a parameter of an observed sort.
    pub(super) fn observe(&mut self, observers: &Observers) -> Option<()> {
        let live = self.live();
        live.iter()
            .flat_map(|id| self.parameters(*id))
            .find(|p| observers.by_sort.contains_key(&p.sort))?;
        let mut successors = self.table(PredicateId::new(0));
        for id in live {
            successors[id] = self.observed_predicate(id, observers);
        }
        self.rewrite(|clause| {
            let mut clause = Translation::new(observers, clause).clause(clause);
            clause.atoms_mut().for_each(|atom| atom.predicate = successors[atom.predicate]);
            Some(clause)
        });
        self.back.functions = observers.functions.clone();
        Some(())
    }

    fn observed_predicate(&mut self, id: PredicateId, observers: &Observers) -> PredicateId {
        let mut variables = self.parameters(id).to_vec();
        let own = Binder::vars(&variables, 0);
        let names =
            variables.iter().flat_map(|Binder { name, sort }| match observers.by_sort.get(sort) {
                Some(observers) => {
                    observers.iter().map(|(how, _)| format!("{name}_{how}").into()).collect()
                }
                None => vec![name.clone()],
            });
        let names = names.chain(std::iter::repeat(Name::from("index")));
        let indices = vec![Binder::new("index", Sort::Int); observers.indices as usize];
        let arguments = observers.arguments(&own, &Binder::vars(&indices, own.len() as u32));
        let parameters =
            names.zip(&arguments).map(|(name, term)| Binder::new(name, term.sort().clone()));
        let predicate = self.declare(self.back.predicates[id].name.clone(), parameters.collect());
        variables.extend(indices);
        let (body, head) = (
            vec![Atom { predicate, arguments }],
            Head::Atom(Atom { predicate: id, arguments: own }),
        );
        self.define(
            id,
            Definition::ForAll(Clause { variables, body, constraint: true.into(), head }),
        );
        predicate
    }
}

/// Translates one clause.
struct Translation<'a> {
    observers: &'a Observers,
    variables: Vec<Binder>,
    constraints: Vec<Term>,
    /// The variable for each observation of a value that is not spelt out.
    opaque: IndexMap<Term, Term, FxBuildHasher>,
    /// The variable for each fold of a constructor term.
    unfolded: FxHashMap<Term, Term>,
    /// The variable for each equation between observed values.
    equations: Vec<(Term, [Term; 2])>,
    indices: IndexSet<Term, FxBuildHasher>,
}

impl<'a> Translation<'a> {
    fn new(observers: &'a Observers, clause: &Clause) -> Self {
        Translation {
            observers,
            variables: clause.variables.clone(),
            constraints: Vec::new(),
            opaque: IndexMap::default(),
            unfolded: FxHashMap::default(),
            equations: Vec::new(),
            indices: IndexSet::default(),
        }
    }

    fn fresh(&mut self, name: &str, sort: &Sort) -> Term {
        self.variables.push(Binder::new(name, sort.clone()));
        Term::var(self.variables.len() as u32 - 1, sort.clone())
    }

    fn clause(mut self, clause: &Clause) -> Clause {
        let observers = self.observers;
        let arbitrary =
            (0..observers.indices).map(|_| self.fresh("index", &Sort::Int)).collect_vec();
        let head = match &clause.head {
            Head::Atom(atom) => Head::Atom(self.atom(atom, &arbitrary)),
            query => query.clone(),
        };
        let constraint = self.positive(&clause.constraint);
        for argument in clause.body.iter().flat_map(|atom| &atom.arguments) {
            if !observers.by_sort.contains_key(argument.sort()) {
                // For the indices that it mentions.
                self.lower(argument);
            }
        }
        let choices = self.choices(&arbitrary);
        let instances = clause.body.iter().cartesian_product(&choices);
        let body = instances.map(|(atom, indices)| self.atom(atom, indices)).unique().collect();
        self.relate_equal_values(&choices);
        self.relate_equal_indices();
        let constraint = Term::and(self.constraints.into_iter().chain([constraint]));
        Clause { variables: self.variables, body, constraint, head }
    }

    fn atom(&mut self, atom: &Atom, indices: &[Term]) -> Atom {
        let arguments = self.observers.arguments(&atom.arguments, indices);
        Atom {
            predicate: atom.predicate,
            arguments: arguments.iter().map(|term| self.lower(term)).collect(),
        }
    }

    /// The indices at which the premises are used; the conclusion's own come first.
    fn choices(&self, arbitrary: &[Term]) -> Vec<Vec<Term>> {
        let mentioned = || self.indices.iter().filter(|index| !arbitrary.contains(index));
        let options = arbitrary.iter().map(|own| {
            let own = Some(own)
                .filter(|own| self.indices.contains(*own) || mentioned().count() < arbitrary.len());
            own.into_iter().chain(mentioned()).cloned().collect_vec()
        });
        let choices = options.multi_cartesian_product().filter(|choice| choice.iter().all_unique());
        choices.take(MOST_INSTANCES).collect()
    }

    /// Equal values have equal observations.
    fn relate_equal_values(&mut self, choices: &[Vec<Term>]) {
        let single =
            self.indices.iter().map(|index| vec![index.clone(); self.observers.indices as usize]);
        let choices = single.chain(choices.first().cloned()).collect_vec();
        while let Some((holds, [a, b])) = self.equations.pop() {
            for indices in &choices {
                let same = Term::all_equal(
                    &self.observers.of(&a, indices),
                    &self.observers.of(&b, indices),
                );
                let consequence = holds.implies(&self.lower(&same));
                self.constraints.push(consequence);
            }
        }
    }

    /// One value has equal observations at equal indices.
    fn relate_equal_indices(&mut self) {
        for ((a, first), (b, second)) in self.opaque.iter().tuple_combinations() {
            if let (Some((op, [value, i])), Some((other_op, [other, j]))) = (a.as_app(), b.as_app())
                && (op, value) == (other_op, other)
            {
                self.constraints.push(i.equals(j).implies(&first.equals(second)));
            }
        }
    }

    /// Lowers a formula that is only ever required to hold.
    fn positive(&mut self, formula: &Term) -> Term {
        match formula.as_app() {
            Some((Op::And | Op::Or, _)) => formula.map_operands(|part| self.positive(part)),
            Some((Op::Eq, [a, b])) if self.observers.by_sort.contains_key(a.sort()) => {
                self.equation(a, b, false)
            }
            _ => self.lower(formula),
        }
    }

    /// Lowers `a = b` on an observed sort. Arrays that may have to differ do so at some index.
    fn equation(&mut self, a: &Term, b: &Term, may_fail: bool) -> Term {
        for (value, other) in [(a, b), (b, a)] {
            if let Some((Op::Construct(constructor), [])) = other.as_app() {
                return self.lower(&value.is(*constructor));
            }
        }
        if self.observers.exact.contains(a.sort()) {
            let indices = vec![Term::int(0); self.observers.indices as usize];
            return self.lower(
                &self.observers.of(a, &indices)[0].equals(&self.observers.of(b, &indices)[0]),
            );
        }
        let holds = self.fresh("equal", &Sort::Bool);
        if may_fail && matches!(a.sort(), Sort::Array(_)) {
            let witness = self.fresh("witness", &Sort::Int);
            let same = self.lower(&a.select(&witness).equals(&b.select(&witness)));
            self.constraints.push(same.implies(&holds));
        }
        self.equations.push((holds.clone(), [a.clone(), b.clone()]));
        holds
    }

    /// The term with variables in place of its observations.
    fn lower(&mut self, term: &Term) -> Term {
        let Some((op, [value, rest @ ..])) = term.as_app() else { return term.clone() };
        let observed = |term: &Term| self.observers.by_sort.contains_key(term.sort());
        if !observed(value) || observed(term) {
            return term.map_operands(|operand| self.lower(operand));
        }
        match op {
            Op::Eq => self.equation(value, &rest[0], true),
            Op::Is(constructor) if let Some(test) = self.observers.tests.get(constructor) => {
                self.lower(&test.instantiate(std::slice::from_ref(value)))
            }
            Op::Is(_) | Op::Field(..) | Op::Select | Op::Call(_) => {
                let rest = rest.iter().map(|index| self.lower(index)).collect_vec();
                self.observation(op, value, &rest, term.sort())
            }
            _ => term.map_operands(|operand| self.lower(operand)),
        }
    }

    /// Lowers `op(value, indices)`, whose indices are lowered.
    fn observation(&mut self, op: &Op, value: &Term, indices: &[Term], sort: &Sort) -> Term {
        let arguments = [std::slice::from_ref(value), indices].concat();
        let term = Term::app(op.clone(), arguments.clone(), sort.clone());
        if term.as_app().is_none_or(|(actual, operands)| actual != op || operands != arguments) {
            return self.lower(&term);
        }
        match (op, value.as_app()) {
            (_, Some((Op::Ite, [test, yes, no]))) => {
                let [yes, no] = [yes, no].map(|value| self.observation(op, value, indices, sort));
                self.lower(test).ite(&yes, &no)
            }
            (Op::Select, Some((Op::Store, [array, at, element]))) => {
                let otherwise = self.observation(op, array, indices, sort);
                self.lower(at).equals(&indices[0]).ite(&self.lower(element), &otherwise)
            }
            (Op::Call(id), Some((Op::Construct(_), _))) => {
                if !self.unfolded.contains_key(&term) {
                    let function = &self.observers.functions[*id];
                    let definition = self.lower(&function.body.instantiate(&arguments));
                    let variable = self.fresh(&function.name, sort);
                    self.constraints.push(variable.equals(&definition));
                    self.unfolded.insert(term.clone(), variable);
                }
                self.unfolded[&term].clone()
            }
            _ if let Some(variable) = self.opaque.get(&term) => variable.clone(),
            _ => {
                let function =
                    if let Op::Call(id) = op { Some(&self.observers.functions[*id]) } else { None };
                let variable =
                    self.fresh(function.map_or("element", |function| &function.name), sort);
                self.opaque.insert(term, variable.clone());
                self.indices.extend(indices.iter().cloned());
                let property =
                    function.map(|function| self.lower(&function.property.instantiate(&arguments)));
                self.constraints.extend(property);
                variable
            }
        }
    }
}
