//! What is assumed at a point: the body of the clauses that arise there.

use hornpipe_logic::{Atom, Int, Op, Term, Var, VarSet};

/// With more atoms or constraints, repeating a context in every clause costs more than naming it.
const MOST_ATOMS: usize = 12;
const MOST_CONSTRAINTS: usize = 100;
/// Further [`Misses`] under one value count as constraints, since an arm may repeat them all.
const MOST_ALIKE: usize = 16;

#[derive(Clone, Default)]
pub(super) struct Context {
    pub(super) atoms: Vec<Atom>,
    constraints: Vec<Term>,
    misses: Option<Misses>,
}

/// The arms of a match that have failed, or the rows of a table that were passed over.
///
/// Each constraint here holds whenever `subject` differs from the value that it is filed under. So
/// once `subject` has a value, only those under that value say anything, and the clauses of an arm
/// need not grow with the number of arms before it.
#[derive(Clone)]
struct Misses {
    subject: Var,
    by_value: im::OrdMap<Int, Vec<Term>>,
    /// Whether nothing else has been assumed since, so that the next arm may be at hand.
    is_latest: bool,
}

impl Misses {
    fn count(&self, value: &Int) -> usize {
        self.by_value.get(value).map_or(0, Vec::len)
    }

    fn constraints(&self) -> impl Iterator<Item = &Term> {
        self.by_value.values().flatten()
    }
}

impl Context {
    pub(super) fn assume(&mut self, constraint: Term) {
        if let Some((Op::Not, [test])) = constraint.as_app()
            && let Some((subject, value)) = test.pinned().last()
            && self.misses.as_ref().is_none_or(|misses| misses.count(value) < MOST_ALIKE)
        {
            return self.miss(subject, value, &constraint);
        }
        if let Some(misses) = &mut self.misses {
            misses.is_latest = false;
            if let Some((_, value)) = constraint.pinned().find(|(var, _)| **var == misses.subject) {
                self.constraints.extend(misses.by_value.get(value).into_iter().flatten().cloned());
                self.misses = None;
            }
        }
        self.constraints.push(constraint);
    }

    fn miss(&mut self, subject: &Var, value: &Int, constraint: &Term) {
        if let Some(others) = self.misses.take_if(|misses| misses.subject != *subject) {
            self.constraints.extend(others.constraints().cloned());
        }
        let mut by_value = self.misses.take().map(|misses| misses.by_value).unwrap_or_default();
        by_value.entry(value.clone()).or_default().push(constraint.clone());
        self.misses = Some(Misses { subject: subject.clone(), by_value, is_latest: true });
    }

    pub(super) fn with(mut self, atom: Atom) -> Self {
        self.atoms.push(atom);
        self
    }

    pub(super) fn constraints(&self) -> impl Iterator<Item = &Term> {
        self.constraints.iter().chain(self.misses.iter().flat_map(Misses::constraints))
    }

    pub(super) fn is_long(&self) -> bool {
        let lasting = self.misses.as_ref().filter(|misses| !misses.is_latest);
        let count = self.constraints.len() + lasting.map_or(0, |misses| misses.by_value.len());
        self.atoms.len() > MOST_ATOMS || count > MOST_CONSTRAINTS
    }

    pub(super) fn collect_vars(&self, found: &mut VarSet) {
        let arguments = self.atoms.iter().flat_map(|atom| &atom.arguments);
        arguments.chain(self.constraints()).for_each(|term| term.collect_vars(found));
    }
}
