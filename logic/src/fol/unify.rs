//! Unification that can be undone.

use super::{Atom, Term};

/// A most general solution of the equations given so far. Existentials count as constants.
#[derive(Clone, Debug, Default)]
pub struct Unifier {
    /// Variables below this count as constants too.
    rigid: u32,
    /// The values of the others.
    values: Vec<Option<Term>>,
    bound: Vec<usize>,
}

impl Unifier {
    /// One that binds only the variables from `first` on.
    pub fn binding_from(first: u32) -> Self {
        Self { rigid: first, ..Self::default() }
    }

    /// The present state, for [`Unifier::undo`].
    pub fn mark(&self) -> usize {
        self.bound.len()
    }

    /// Forgets what was bound since `mark`.
    pub fn undo(&mut self, mark: usize) {
        self.bound.drain(mark..).for_each(|slot| self.values[slot] = None);
    }

    /// Makes two terms equal. After a failure, some bindings may be left to undo.
    pub fn unify(&mut self, left: &Term, right: &Term) -> bool {
        let (left, right) = (self.walk(left).clone(), self.walk(right).clone());
        // Of two variables the later is bound, so that the user's names survive.
        let (slot, variable, value) = match (self.slot(&left), self.slot(&right)) {
            (Some(a), Some(b)) if a == b => return true,
            (Some(a), b) if b < Some(a) => (a, left, right),
            (_, Some(b)) => (b, right, left),
            _ => {
                return match (&left, &right) {
                    (Term::App(f, a), Term::App(g, b)) => f == g && self.unify_all(a, b),
                    _ => left == right,
                };
            }
        };
        if self.occurs(&variable, &value) {
            return false;
        }
        self.values.resize(self.values.len().max(slot + 1), None);
        self.values[slot] = Some(value);
        self.bound.push(slot);
        true
    }

    /// Whether the top of `term` rules out every instance of `pattern`. This is quick to tell.
    pub fn clashes(&self, term: &Term, pattern: &Term) -> bool {
        match (self.walk(term), pattern) {
            (Term::App(f, _), Term::App(g, _)) => f != g,
            (variable, Term::App(..)) => self.slot(variable).is_none(),
            _ => false,
        }
    }

    /// Makes two lists equal.
    fn unify_all(&mut self, left: &[Term], right: &[Term]) -> bool {
        left.len() == right.len() && left.iter().zip(right).all(|(a, b)| self.unify(a, b))
    }

    /// Makes two atoms equal.
    pub fn unify_atoms(&mut self, left: &Atom, right: &Atom) -> bool {
        left.predicate == right.predicate && self.unify_all(&left.terms, &right.terms)
    }

    /// `term` under the solution.
    pub fn resolve(&self, term: &Term) -> Term {
        term.replace(&mut |variable| self.value(variable).map(|value| self.resolve(value)))
    }

    /// `atom` under the solution.
    pub fn apply(&self, atom: &Atom) -> Atom {
        atom.map(|term| self.resolve(term))
    }

    fn slot(&self, term: &Term) -> Option<usize> {
        let Term::Var(id) = term else { return None };
        id.checked_sub(self.rigid).map(|slot| slot as usize)
    }

    fn value(&self, term: &Term) -> Option<&Term> {
        self.values.get(self.slot(term)?)?.as_ref()
    }

    fn walk<'a>(&'a self, term: &'a Term) -> &'a Term {
        self.value(term).map_or(term, |value| self.walk(value))
    }

    fn occurs(&self, variable: &Term, term: &Term) -> bool {
        match self.walk(term) {
            Term::App(_, operands) => operands.iter().any(|term| self.occurs(variable, term)),
            other => other == variable,
        }
    }
}
