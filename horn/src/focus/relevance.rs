//! Chooses what bears on a check, by following values back from the condition that fails.
//!
//! It reads a clause as a path of a program: the first premise says how it is reached, the others
//! are summaries of calls, and the conjuncts are definitions and tests in order.

use std::collections::{BTreeMap, BTreeSet, VecDeque};

use hornpipe_logic::{Atom, CheckId, Clause, ClauseId, Op, PredicateId, System, Term};
use index_vec::{IndexVec, index_vec};
use indexmap::IndexMap;
use itertools::Itertools;
use rustc_hash::{FxBuildHasher, FxHashMap};

use super::{Index, Lens};

/// How values flow in a system.
#[derive(Debug)]
pub(super) struct Flows {
    paths: IndexVec<ClauseId, Path>,
    /// For a summary, the clauses that have it as a premise. Other predicates have none.
    callers: IndexVec<PredicateId, Vec<ClauseId>>,
}

/// The clauses of which more is kept than usual, as false derivations have passed through them.
#[derive(Clone, Debug, Default)]
pub struct Sharpness(FxHashMap<ClauseId, Tests>);

/// Which tests of a clause are kept.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Tests {
    /// Equations, and those whose variables all matter anyway.
    Within,
    /// Those with a variable that matters.
    Touching,
    All,
}

impl Sharpness {
    fn of(&self, id: ClauseId, path: &Path) -> Tests {
        let usual = if path.head.is_none() { Tests::Touching } else { Tests::Within };
        self.0.get(&id).copied().unwrap_or(usual)
    }

    /// Keeps more of the clauses of a false derivation, and says whether there is more to keep.
    pub fn sharpen(&mut self, lens: &Lens, clauses: &[ClauseId]) -> bool {
        let mut has_changed = false;
        for id in clauses.iter().unique() {
            let before = self.of(*id, &lens.flows.paths[*id]);
            self.0.insert(*id, if before == Tests::Within { Tests::Touching } else { Tests::All });
            has_changed |= before != Tests::All;
        }
        has_changed
    }
}

/// What to keep of each predicate and of each clause.
pub(super) struct Selection {
    pub(super) parameters: IndexMap<PredicateId, Vec<usize>, FxBuildHasher>,
    pub(super) clauses: BTreeMap<ClauseId, Kept>,
}

/// Positions in a clause.
#[derive(Default)]
pub(super) struct Kept {
    pub(super) atoms: Vec<usize>,
    pub(super) conjuncts: Vec<usize>,
}

/// The numbers of some variables.
type Vars = Vec<usize>;

#[derive(Debug)]
struct Path {
    /// Each premise, with the variables that no earlier one has.
    body: Vec<(Flow, Vars)>,
    conjuncts: Vec<Conjunct>,
    head: Option<Flow>,
    /// For each variable, the conjuncts that matter if it does.
    readers: Vec<Vec<usize>>,
}

/// An atom, by the variables of each argument.
#[derive(Debug)]
struct Flow {
    predicate: PredicateId,
    arguments: Vec<Vars>,
}

#[derive(Debug)]
struct Conjunct {
    vars: Vars,
    /// Whether it is a test, as opposed to the definition of a new variable.
    is_test: bool,
    /// Whether it says that two values are equal, so that either matters if the other does.
    is_equation: bool,
}

fn vars(term: &Term) -> Vars {
    term.vars().iter().map(|var| var.id as usize).collect()
}

impl Flow {
    fn new(Atom { predicate, arguments }: &Atom) -> Self {
        Self { predicate: *predicate, arguments: arguments.iter().map(vars).collect() }
    }
}

impl Path {
    fn new(clause: &Clause) -> Self {
        let mut is_met = vec![false; clause.variables.len()];
        let premise = |flow: Flow| {
            let all = flow.arguments.iter().flatten().copied();
            let new = all.filter(|var| !std::mem::replace(&mut is_met[*var], true)).collect();
            (flow, new)
        };
        let body: Vec<(Flow, Vars)> = clause.body.iter().map(Flow::new).map(premise).collect();

        let mut has_value = vec![false; clause.variables.len()];
        body.iter().take(1).flat_map(|(_, new)| new).for_each(|var| has_value[*var] = true);
        let (mut conjuncts, mut readers) = (Vec::new(), vec![Vec::new(); clause.variables.len()]);
        for (position, conjunct) in clause.constraint.conjuncts().iter().enumerate() {
            let defined = match conjunct.as_app() {
                Some((Op::Eq, [left, _])) => left.as_var().map(|var| var.id as usize),
                _ => None,
            };
            let (defined, vars) = (defined.filter(|var| !has_value[*var]), vars(conjunct));
            let triggers = if defined.is_some() { defined.as_slice() } else { &vars };
            triggers.iter().for_each(|var| readers[*var].push(position));
            vars.iter().for_each(|var| has_value[*var] = true);
            let is_equation = matches!(conjunct.as_app(), Some((Op::Eq, _)));
            conjuncts.push(Conjunct { vars, is_test: defined.is_none(), is_equation });
        }
        Self { body, conjuncts, head: clause.head.atom().map(Flow::new), readers }
    }
}

impl Flows {
    pub(super) fn new(system: &System) -> Self {
        let mut callers = index_vec![Vec::new(); system.predicates.len()];
        let mut is_summary = index_vec![false; system.predicates.len()];
        let calls = system.clauses.iter().flat_map(|clause| clause.body.iter().skip(1));
        calls.for_each(|call| is_summary[call.predicate] = true);
        for (id, clause) in system.clauses.iter_enumerated() {
            let premises = clause.body.iter().map(|atom| atom.predicate);
            premises.filter(|it| is_summary[*it]).for_each(|it| callers[it].push(id));
        }
        Self { paths: system.clauses.iter().map(Path::new).collect(), callers }
    }

    pub(super) fn select(&self, index: &Index, check: CheckId, sharpness: &Sharpness) -> Selection {
        let mut parameters = IndexMap::<_, BTreeSet<usize>, FxBuildHasher>::default();
        let mut clauses = BTreeMap::new();
        let mut pending: VecDeque<_> = index.queries(check).iter().collect();
        let mut is_pending: BTreeSet<_> = pending.iter().copied().collect();
        while let Some(id) = pending.pop_front() {
            is_pending.remove(id);
            let path = &self.paths[*id];
            let mut trace = Trace::new(path, sharpness.of(*id, path));
            trace.spread(self, &parameters);
            let premises = trace.atoms().map(|at| &path.body[at].0);
            // A summary says more of its result if it has the inputs that the result comes from.
            let head = path.head.iter().filter(|head| self.is_summary(head.predicate));
            let mut grown = Vec::new();
            for flow in premises.chain(head) {
                let before = parameters.get(&flow.predicate).map(BTreeSet::len);
                let kept = parameters.entry(flow.predicate).or_default();
                kept.extend(flow.arguments.iter().positions(|vars| trace.has_any(vars)));
                grown.extend((before != Some(kept.len())).then_some(flow.predicate));
            }
            clauses.insert(*id, trace.kept());
            for predicate in grown {
                let callers = self.callers[predicate].iter().filter(|it| clauses.contains_key(it));
                let affected = index.rules[predicate].iter().chain(callers);
                pending.extend(affected.filter(|id| is_pending.insert(*id)));
            }
        }
        let parameters = parameters.into_iter().map(|(id, kept)| (id, Vec::from_iter(kept)));
        Selection { parameters: parameters.collect(), clauses }
    }

    fn is_summary(&self, predicate: PredicateId) -> bool {
        !self.callers[predicate].is_empty()
    }
}

/// What matters in one clause.
struct Trace<'a> {
    path: &'a Path,
    tests: Tests,
    variables: Vec<bool>,
    /// The conjuncts whose variables have been added.
    conjuncts: Vec<bool>,
}

impl<'a> Trace<'a> {
    /// Starts from the last test of a query, or from all tests.
    fn new(path: &'a Path, tests: Tests) -> Self {
        let variables = vec![false; path.readers.len()];
        let conjuncts = vec![false; path.conjuncts.len()];
        let mut trace = Self { path, tests, variables, conjuncts };
        let count = if tests == Tests::All { usize::MAX } else { usize::from(path.head.is_none()) };
        let tests = path.conjuncts.iter().rev().filter(|conjunct| conjunct.is_test);
        tests.take(count).for_each(|test| _ = trace.add(&test.vars));
        trace
    }

    /// Adds `vars` and what they are defined by or tested with. Says whether any is new.
    fn add(&mut self, vars: &[usize]) -> bool {
        let is_new = vars.iter().any(|var| !self.variables[*var]);
        let mut pending = vars.to_vec();
        while let Some(var) = pending.pop() {
            if !std::mem::replace(&mut self.variables[var], true) {
                for &reader in &self.path.readers[var] {
                    let Conjunct { vars, is_equation, .. } = &self.path.conjuncts[reader];
                    let is_followed = *is_equation || self.tests != Tests::Within;
                    if is_followed && !std::mem::replace(&mut self.conjuncts[reader], true) {
                        pending.extend(vars);
                    }
                }
            }
        }
        is_new
    }

    /// Adds what the head keeps, and the inputs of the summaries whose results matter.
    fn spread(
        &mut self,
        flows: &Flows,
        parameters: &IndexMap<PredicateId, BTreeSet<usize>, FxBuildHasher>,
    ) {
        let path = self.path;
        loop {
            let premises = self.atoms().map(|at| &path.body[at].0);
            let calls = premises.filter(|flow| flows.is_summary(flow.predicate));
            let kept = |flow: &'a Flow| {
                let positions = parameters.get(&flow.predicate).into_iter().flatten();
                positions.flat_map(|at| &flow.arguments[*at])
            };
            let vars = calls.chain(&path.head).flat_map(kept).copied().collect_vec();
            if !self.add(&vars) {
                return;
            }
        }
    }

    fn has_any(&self, vars: &[usize]) -> bool {
        vars.iter().any(|var| self.variables[*var])
    }

    /// The premises that bring a variable which matters.
    fn atoms(&self) -> impl Iterator<Item = usize> {
        self.path.body.iter().positions(|(_, new)| self.tests == Tests::All || self.has_any(new))
    }

    fn kept(&self) -> Kept {
        let is_within = |conjunct: &Conjunct| conjunct.vars.iter().all(|var| self.variables[*var]);
        let conjuncts = self.path.conjuncts.iter().positions(is_within).collect();
        Kept { atoms: self.atoms().collect(), conjuncts }
    }
}
