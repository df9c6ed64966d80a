//! Backward chaining through productions, as in Prolog, to a bounded height.

use std::cell::Cell;
use std::time::Instant;

use hornpipe_check::fol::is_known;
use hornpipe_logic::fol::{Atom, Fact, Predicate, Problem, SymbolId, Term, Unifier, fresh_ids};
use itertools::Itertools;

/// Steps that a search may take.
pub(crate) struct Fuel {
    left: Cell<u64>,
    deadline: Option<Instant>,
}

impl Fuel {
    pub(crate) fn new(steps: u64, deadline: Option<Instant>) -> Self {
        Self { left: Cell::new(steps), deadline }
    }

    pub(crate) fn burn(&self, steps: u64) {
        let is_late = self.deadline.is_some_and(|deadline| Instant::now() > deadline);
        self.left.set(if is_late { 0 } else { self.left.get().saturating_sub(steps) });
    }

    pub(crate) fn is_spent(&self) -> bool {
        self.left.get() == 0
    }
}

/// How some atoms follow from others.
pub(crate) struct Derivation {
    /// The values of their existentials.
    pub(crate) witnesses: Vec<Term>,
    pub(crate) facts: Vec<Fact>,
}

/// Why there is no derivation.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Underivable {
    /// Every way has been tried.
    Certainly,
    /// The fuel ran out.
    Perhaps,
}

/// Derives `wanted` from `given`, whatever their variables stand for.
pub(crate) fn derive(
    problem: &Problem,
    given: &[Atom],
    wanted: &[Atom],
) -> Result<Derivation, Underivable> {
    let size: usize = wanted.iter().map(Atom::size).sum();
    let fuel = Fuel::new(100 + 20 * size as u64, None);
    let (first, existentials) = fresh_ids(given.iter().chain(wanted));
    let mut resolver = Resolver::new(problem, given, first, first + existentials, &fuel);
    let unnamed = unnamed_symbol(problem, given.iter().chain(wanted));
    let goals = wanted.iter().map(|atom| atom.open(first)).collect_vec();
    let mut found = None;
    let mut finish = |resolver: &Resolver| {
        // A new constructor around the free variables differs from all that they can make.
        let mut free = Vec::new();
        for atom in resolver.disequations() {
            atom.visit(|term| {
                free.extend(matches!(term, Term::Var(id) if *id < first).then(|| term.clone()))
            });
        }
        let spare = |id: u32| Term::App(unnamed + (id - first) as usize, free.clone().into());
        let witnesses =
            (first..first + existentials).map(|id| resolver.close(&Term::Var(id), &spare));
        found = resolver
            .facts(&spare)
            .map(|facts| Derivation { witnesses: witnesses.collect(), facts });
        found.is_some()
    };
    for height in (0..).map(|round| (size as u32 + 2) << round) {
        if resolver.run(&goals, height, &mut finish) {
            break;
        }
        if fuel.is_spent() {
            return Err(Underivable::Perhaps);
        }
        if !resolver.was_cut {
            break;
        }
    }
    found.ok_or(Underivable::Certainly)
}

/// A constructor from which on none occurs in the problem or in `atoms`.
pub(crate) fn unnamed_symbol<'a>(
    problem: &Problem,
    atoms: impl Iterator<Item = &'a Atom>,
) -> SymbolId {
    let mut first = problem.symbols.next_idx();
    for atom in atoms {
        atom.visit(|term| {
            if let Term::App(symbol, _) = term {
                first = first.max(*symbol + 1);
            }
        });
    }
    first
}

pub(crate) struct Resolver<'a> {
    problem: &'a Problem,
    given: &'a [Atom],
    fuel: &'a Fuel,
    /// Variables below this stay as they are.
    rigid: u32,
    fresh: u32,
    pub(crate) unifier: Unifier,
    /// What remains, each with the height that its derivation may have.
    goals: Vec<(Atom, u32)>,
    /// The productions used, each before those that give its body.
    used: Vec<Fact>,
    apart: Vec<Atom>,
    /// Whether the latest run met the bound on height.
    pub(crate) was_cut: bool,
}

type Accept<'f> = dyn FnMut(&Resolver) -> bool + 'f;

impl<'a> Resolver<'a> {
    pub(crate) fn new(
        problem: &'a Problem,
        given: &'a [Atom],
        rigid: u32,
        fresh: u32,
        fuel: &'a Fuel,
    ) -> Self {
        let unifier = Unifier::binding_from(rigid);
        let (goals, used, apart) = Default::default();
        Self { problem, given, fuel, rigid, fresh, unifier, goals, used, apart, was_cut: false }
    }

    /// Offers each solution of `goals` to `accept`, until it takes one.
    pub(crate) fn run(&mut self, goals: &[Atom], height: u32, accept: &mut Accept) -> bool {
        self.was_cut = false;
        self.with_goals(goals, height, accept)
    }

    /// The disequations that the solution must meet.
    fn disequations(&self) -> impl Iterator<Item = Atom> {
        self.apart.iter().map(|atom| self.unifier.apply(atom))
    }

    /// `term` under the solution, with `spare` for the variables that it leaves open.
    pub(crate) fn close(&self, term: &Term, spare: &impl Fn(u32) -> Term) -> Term {
        self.unifier.resolve(term).replace(&mut |variable| match variable {
            Term::Var(id) if *id >= self.rigid => Some(spare(*id)),
            _ => None,
        })
    }

    /// The derivation under the solution, if its disequations hold.
    pub(crate) fn facts(&self, spare: &impl Fn(u32) -> Term) -> Option<Vec<Fact>> {
        let holds = |atom: &Atom| is_known(self.given, &atom.map(|term| self.close(term, spare)));
        let closed = |fact: &Fact| Fact {
            values: fact.values.iter().map(|term| self.close(term, spare)).collect(),
            ..*fact
        };
        self.apart.iter().all(holds).then(|| self.used.iter().rev().map(closed).collect())
    }

    fn with_goals(&mut self, atoms: &[Atom], height: u32, accept: &mut Accept) -> bool {
        let before = self.goals.len();
        // Equations go first, as they cost nothing and narrow the rest.
        let ordered = atoms.iter().sorted_by_key(|atom| atom.relation().is_some()).rev();
        self.goals.extend(ordered.map(|atom| (atom.clone(), height)));
        let is_accepted = self.solve(accept);
        self.goals.truncate(before);
        is_accepted
    }

    fn solve(&mut self, accept: &mut Accept) -> bool {
        if self.fuel.is_spent() {
            return false;
        }
        let Some((atom, height)) = self.goals.pop() else { return accept(self) };
        self.fuel.burn(1);
        let mark = self.unifier.mark();
        let is_accepted = match atom.predicate {
            Predicate::Equal => {
                self.unifier.unify(&atom.terms[0], &atom.terms[1]) && self.solve(accept)
            }
            Predicate::Distinct if self.unifier.apply(&atom).terms.iter().all_equal() => false,
            Predicate::Distinct => {
                self.apart.push(atom.clone());
                let is_accepted = self.solve(accept);
                self.apart.pop();
                is_accepted
            }
            Predicate::Defined(_) => {
                self.assume(&atom, accept) || self.unfold(&atom, height, accept)
            }
        };
        self.unifier.undo(mark);
        self.goals.push((atom, height));
        is_accepted
    }

    fn assume(&mut self, atom: &Atom, accept: &mut Accept) -> bool {
        let mark = self.unifier.mark();
        self.given.iter().any(|given| {
            let is_accepted = self.unifier.unify_atoms(atom, given) && self.solve(accept);
            self.unifier.undo(mark);
            is_accepted
        })
    }

    fn unfold(&mut self, atom: &Atom, height: u32, accept: &mut Accept) -> bool {
        let Some(relation) = atom.relation() else { return false };
        let (mark, first) = (self.unifier.mark(), self.fresh);
        let productions = &self.problem.relations[relation].productions;
        productions.iter().enumerate().any(|(position, production)| {
            if atom.terms.iter().zip(&production.head).any(|(a, b)| self.unifier.clashes(a, b)) {
                return false;
            }
            let (head, body) = production.instance(relation, |id| Term::Var(first + id));
            let mut is_accepted = false;
            if self.unifier.unify_atoms(atom, &head) {
                self.was_cut |= height == 0;
                self.fresh = first + production.variables;
                let values = (first..self.fresh).map(Term::Var).collect();
                self.used.push(Fact { relation, production: position, values });
                is_accepted = height > 0 && self.with_goals(&body, height - 1, accept);
                self.used.pop();
                self.fresh = first;
            }
            self.unifier.undo(mark);
            is_accepted
        })
    }
}
