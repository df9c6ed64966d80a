//! From evidence about a transformed system to evidence about the system as it was given.

use std::sync::Arc;

use hornpipe_logic::{
    Atom, Binder, Clause, ClauseId, Derivation, Function, FunctionId, Head, Joint, Kind, Model, Op,
    Predicate, PredicateId, Quantifier, Sort, Step, System, Term, Var, simplify_formula,
};
use index_vec::IndexVec;
use itertools::Itertools;

use crate::formula::{Purpose, Reducer, Role};

/// The questions that the way back leaves to an SMT solver.
pub trait Oracle {
    /// The constants that `terms` equal under one assignment that makes `formula` true.
    fn satisfy(&mut self, formula: &Term, terms: &[Term]) -> Option<Vec<Term>>;

    /// An equivalent of `formula` without quantifiers, if one can be found cheaply.
    fn eliminate(&mut self, formula: &Term) -> Option<Term>;
}

/// What a series of passes did to a system.
#[derive(Clone, Debug)]
pub struct WayBack {
    pub(crate) given: System,
    /// The given predicates, then those that passes introduced.
    pub(crate) predicates: IndexVec<PredicateId, Predicate>,
    /// How each of those sees a given predicate.
    pub(crate) views: IndexVec<PredicateId, Option<View>>,
    /// The predicates that went, in order, each defined by those that were left at the time.
    pub(crate) definitions: Vec<(PredicateId, Definition)>,
    /// The functions that the definitions call.
    pub(crate) functions: IndexVec<FunctionId, Function>,
    /// The predicates that stand for two given ones.
    pub(crate) pairs: Vec<(PredicateId, [PredicateId; 2])>,
    /// Which of `predicates` each predicate of the result is.
    pub(crate) kept: IndexVec<PredicateId, PredicateId>,
    /// Where each clause of the result comes from, and its head in terms of `predicates`.
    pub(crate) origins: IndexVec<ClauseId, (Arc<Origin>, Head)>,
}

/// The meaning of a predicate that a pass removed.
#[derive(Clone, Debug)]
pub(crate) enum Definition {
    /// All that these clauses conclude; `false` if there are none.
    Strongest(Vec<Clause>),
    /// All that these clauses, which use it once each, allow; `true` if there are none.
    Weakest(Vec<Clause>),
    /// What this clause concludes for all values of its variables but those of its head.
    ForAll(Clause),
}

/// A predicate's facts, in terms of the parameters of a given predicate.
#[derive(Clone, Debug)]
pub(crate) struct View {
    /// The facts of the given predicate that it covers.
    pub(crate) guard: Term,
    /// Its arguments for such a fact.
    pub(crate) arguments: Vec<Term>,
}

/// The given clauses that a clause stands for.
#[derive(Debug)]
pub(crate) enum Origin {
    /// One of them, with the same premises.
    Given(ClauseId),
    /// None that evidence could be rebuilt from.
    Approximate,
    /// Another clause, whose premises are supplied as listed.
    Composed(Arc<Origin>, Vec<Supply>),
}

/// Where a premise comes from.
#[derive(Debug)]
pub(crate) enum Supply {
    /// From the premise at this position.
    Premise(usize),
    /// From a clause, applied to the premises at these positions.
    Clause(Arc<Origin>, std::ops::Range<usize>),
}

impl WayBack {
    /// A model of the given system, from one of the result.
    pub fn model(&self, model: &Model, oracle: &mut dyn Oracle) -> Model {
        let mut known = Model {
            functions: if self.functions.is_empty() { &model.functions } else { &self.functions }
                .clone(),
            formulas: vec![Term::from(false); self.predicates.len()].into(),
            ..Model::default()
        };
        for (predicate, formula) in self.kept.iter().zip(&model.formulas) {
            known.formulas[*predicate] = formula.clone();
        }
        for (predicate, definition) in self.definitions.iter().rev() {
            known.formulas[*predicate] = self.define(*predicate, definition, &known, oracle);
        }
        for (pair, predicates) in &self.pairs {
            known
                .joint
                .push(Joint { predicates: *predicates, formula: known.formulas[*pair].clone() });
        }
        known.formulas.truncate(self.given.predicates.len());
        known
    }

    fn define(
        &self,
        id: PredicateId,
        definition: &Definition,
        known: &Model,
        oracle: &mut dyn Oracle,
    ) -> Term {
        let parameters = &self.predicates[id].parameters;
        let (clauses, strongest) = match definition {
            Definition::Strongest(clauses) => (clauses, true),
            Definition::Weakest(clauses) => (clauses, false),
            Definition::ForAll(clause) => {
                let body = simplify_formula(&Term::and(
                    clause.body.iter().map(|atom| known.meaning(atom)),
                ));
                let always = |part: &Term| self.exists(parameters.len(), &part.not(), oracle).not();
                return simplify_formula(&Term::and(
                    body.conjuncts().iter().map(always).collect_vec(),
                ));
            }
        };
        let cases = clauses.iter().map(|clause| {
            let mut variables = parameters.clone();
            let clause = clause.append_to(&mut variables);
            let meaning = |atom: &Atom, positive: bool| match atom.predicate == id {
                true => Term::all_equal(&Binder::vars(parameters, 0), &atom.arguments),
                false => known.meaning(atom).equals(&positive.into()),
            };
            let head = clause.head.atom().map(|atom| meaning(atom, false));
            let body = clause.body.iter().map(|atom| meaning(atom, true));
            let case = Term::and(head.into_iter().chain(body).chain([clause.constraint.clone()]));
            self.exists(parameters.len(), &case, oracle)
        });
        let cases = Term::or(cases.collect_vec());
        simplify_formula(&if strongest { cases } else { cases.not() })
    }

    /// Quantifies `formula` over its variables from number `free` on.
    fn exists(&self, free: usize, formula: &Term, oracle: &mut dyn Oracle) -> Term {
        let mut roles = vec![Role::Fixed; free];
        roles.resize(free.max(formula.fresh_id() as usize), Role::Replaceable);
        let formula =
            Reducer::new(&self.given.datatypes, Purpose::Model, roles).reduce(formula, &mut []);
        let is_bound = |var: &Var| var.id as usize >= free;
        let (open, closed): (Vec<_>, Vec<_>) =
            formula.conjuncts().iter().cloned().partition(|part| part.vars().iter().any(is_bound));
        if open.is_empty() {
            return formula;
        }
        let open = Term::and(open);
        let bound = open.vars().into_iter().filter(is_bound).collect();
        let beyond_arithmetic = open.any(&mut |term| match term.kind() {
            Kind::App(Op::Select | Op::Call(_), _) => term.vars().iter().any(is_bound),
            kind => matches!(kind, Kind::Quantified(..)),
        });
        let quantified = Term::quantified(Quantifier::Exists, bound, open);
        let eliminated = if beyond_arithmetic { None } else { oracle.eliminate(&quantified) };
        Term::and(closed.into_iter().chain([eliminated.unwrap_or(quantified)]))
    }

    /// A derivation from the given clauses, from one from those of the result.
    ///
    /// There is none if the oracle fails, or if a pass over-approximated and this one is spurious.
    pub fn derivation(
        &self,
        derivation: &Derivation,
        oracle: &mut dyn Oracle,
    ) -> Option<Derivation> {
        let mut rebuilt = Rebuilt {
            given: &self.given,
            steps: Vec::new(),
            variables: Vec::new(),
            conditions: Vec::new(),
        };
        let mut places = Vec::with_capacity(derivation.steps.len());
        for step in &derivation.steps {
            let premises: Vec<_> =
                step.premises.iter().map(|p| places.get(*p).copied()).collect::<Option<_>>()?;
            let first = rebuilt.steps.len();
            let (origin, head) = self.origins.get(step.clause)?;
            let last = rebuilt.expand(origin, &premises)?;
            if let Head::Atom(fact) = head.map(|t| t.instantiate(&step.values)) {
                let view = self.views[fact.predicate].as_ref()?;
                let concluded = rebuilt.conclusion(last)?;
                let seen =
                    view.arguments.iter().map(|term| term.instantiate(&concluded)).collect_vec();
                rebuilt.conditions.extend([
                    view.guard.instantiate(&concluded),
                    Term::all_equal(&seen, &fact.arguments),
                ]);
            }
            rebuilt.solve(first, oracle)?;
            places.push(last);
        }
        Some(Derivation { steps: rebuilt.steps })
    }
}

/// A derivation from the given clauses, whose latest steps may still have variables as values.
struct Rebuilt<'a> {
    given: &'a System,
    steps: Vec<Step>,
    variables: Vec<Sort>,
    conditions: Vec<Term>,
}

impl Rebuilt<'_> {
    /// Appends the steps that `origin` stands for, and returns the place of the last.
    fn expand(&mut self, origin: &Origin, premises: &[usize]) -> Option<usize> {
        match origin {
            Origin::Approximate => None,
            Origin::Composed(outer, supplies) => {
                let supplied = supplies.iter().map(|supply| match supply {
                    Supply::Premise(position) => premises.get(*position).copied(),
                    Supply::Clause(inner, positions) => {
                        self.expand(inner, premises.get(positions.clone())?)
                    }
                });
                let supplied: Vec<_> = supplied.collect::<Option<_>>()?;
                self.expand(outer, &supplied)
            }
            Origin::Given(id) => {
                let clause = &self.given.clauses[*id];
                let values = Binder::vars(&clause.variables, self.variables.len() as u32);
                self.variables.extend(clause.variables.iter().map(|binder| binder.sort.clone()));
                for (atom, premise) in clause.body.iter().zip(premises) {
                    let wanted = atom.map(|term| term.instantiate(&values)).arguments;
                    self.conditions.push(Term::all_equal(&wanted, &self.conclusion(*premise)?));
                }
                self.conditions.push(clause.constraint.instantiate(&values));
                self.steps.push(Step { clause: *id, values, premises: premises.to_vec() });
                Some(self.steps.len() - 1)
            }
        }
    }

    fn conclusion(&self, place: usize) -> Option<Vec<Term>> {
        let step = &self.steps[place];
        let head = self.given.clauses[step.clause].head.atom()?;
        Some(head.map(|term| term.instantiate(&step.values)).arguments)
    }

    /// Gives constant values to the steps from `first` on.
    fn solve(&mut self, first: usize, oracle: &mut dyn Oracle) -> Option<()> {
        let mut values =
            self.variables.drain(..).zip(0..).map(|(sort, id)| Term::var(id, sort)).collect_vec();
        let roles = vec![Role::Replaceable; values.len()];
        let mut reducer = Reducer::new(&self.given.datatypes, Purpose::Constraint, roles);
        let rest = reducer.reduce(&Term::and(self.conditions.drain(..)), &mut values);
        if rest.as_bool() == Some(true) {
            // A number of which nothing is asked is not worth a question at each step.
            let zero = |var: &Var| (var.sort == Sort::Int).then(|| Term::int(0));
            values.iter_mut().for_each(|value| *value = value.substitute(&zero));
        }
        let evaluate = |value: &Term| value.evaluate(&[]).map(|constant| constant.to_term());
        let mut constants = values.iter().map(evaluate).collect_vec();
        if rest.as_bool() != Some(true) || constants.contains(&None) {
            let open = values.iter().zip(&constants).filter(|(_, constant)| constant.is_none());
            let mut chosen = oracle
                .satisfy(&rest, &open.map(|(value, _)| value.clone()).collect_vec())?
                .into_iter();
            constants
                .iter_mut()
                .filter(|constant| constant.is_none())
                .for_each(|open| *open = chosen.next());
        }
        let mut constants = constants.into_iter().flatten();
        for step in &mut self.steps[first..] {
            step.values = constants.by_ref().take(step.values.len()).collect();
        }
        Some(())
    }
}
