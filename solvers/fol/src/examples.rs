//! Tests a sequent on the smallest models of its left side.

use hornpipe_logic::fol::{Atom, Case, Fact, Predicate, Problem, Sequent, SymbolId, Term};
use itertools::Itertools;
use rustc_hash::FxHashSet;

use crate::resolve::{Fuel, Resolver, Underivable, derive, unnamed_symbol};

/// The steps of resolution that go to testing one conjecture.
const TEST_FUEL: u64 = 250;
/// What it costs to run out of fuel on the right side. Larger examples seldom fare better.
const DOUBT_FUEL: u64 = 200;
/// The most ways to give values to what one derivation leaves open.
const GROUNDINGS: usize = 64;

/// Values at which the left side holds, and the right side could not be derived.
pub(crate) struct Example {
    pub(crate) values: Vec<Term>,
    pub(crate) case: usize,
    pub(crate) facts: Vec<Fact>,
    /// Whether it surely cannot be.
    is_certain: bool,
}

/// Whether a quick search finds no counter-example.
pub(crate) fn is_plausible(problem: &Problem, sequent: &Sequent) -> bool {
    !search(problem, sequent, &Fuel::new(TEST_FUEL, None), &mut |example| example.is_certain)
}

/// Offers examples to `accept`, lowest derivations first, until it takes one.
pub(crate) fn search(
    problem: &Problem,
    sequent: &Sequent,
    fuel: &Fuel,
    accept: &mut dyn FnMut(Example) -> bool,
) -> bool {
    let productions = problem.relations.iter().flat_map(|relation| &relation.productions);
    let mut atoms = productions.flat_map(|p| &p.body).chain(sequent.right.iter().flatten());
    let mut tester = Tester {
        problem,
        sequent,
        fuel,
        variables: sequent.fresh_id(),
        unnamed: unnamed_symbol(problem, sequent.atoms()),
        needs_equal_values: atoms.any(|atom| atom.predicate == Predicate::Distinct),
        seen: FxHashSet::default(),
        accept,
    };
    let mut starts = starts(sequent);
    for height in 1.. {
        let mut is_accepted = false;
        starts.retain(|(case, goals)| {
            let mut resolver = Resolver::new(problem, &[], 0, tester.variables, fuel);
            is_accepted =
                is_accepted || resolver.run(goals, height, &mut |found| tester.offer(*case, found));
            resolver.was_cut
        });
        if is_accepted {
            return true;
        }
        if starts.is_empty() || fuel.is_spent() {
            break;
        }
    }
    false
}

/// Each case of the left side: alone, and with a disequation of each right case made false.
fn starts(sequent: &Sequent) -> Vec<(usize, Case)> {
    let is_deniable =
        |atom: &&Atom| atom.predicate == Predicate::Distinct && atom.open(0) == **atom;
    let denied = sequent.right.iter().filter_map(|case| case.iter().find(is_deniable));
    let denied =
        denied.map(|atom| Atom { predicate: Predicate::Equal, ..atom.clone() }).collect_vec();
    let both = |(index, case): (usize, &Case)| {
        [(index, case.clone()), (index, [&denied[..], case].concat())]
    };
    sequent.left.iter().enumerate().flat_map(both).dedup().collect()
}

struct Tester<'a, 'f> {
    problem: &'a Problem,
    sequent: &'a Sequent,
    fuel: &'a Fuel,
    variables: u32,
    unnamed: SymbolId,
    /// Without disequations, what holds of distinct new constants holds of any values.
    needs_equal_values: bool,
    seen: FxHashSet<Vec<Term>>,
    accept: &'f mut dyn FnMut(Example) -> bool,
}

impl Tester<'_, '_> {
    fn offer(&mut self, case: usize, found: &Resolver) -> bool {
        let values = (0..self.variables).map(|id| found.unifier.resolve(&Term::Var(id)));
        let (mut open, mut constants) = (Vec::new(), Vec::new());
        for value in values {
            value.any(&mut |term| {
                match term {
                    Term::Var(id) if !open.contains(id) => open.push(*id),
                    Term::App(_, operands) if operands.is_empty() => constants.push(term.clone()),
                    _ => {}
                }
                false
            });
        }
        let unnamed = self.unnamed;
        let new = |index: usize| Term::App(unnamed + index, [].into());
        let others = if self.needs_equal_values { GROUNDINGS } else { 1 };
        let choices = (0..open.len()).map(|index| {
            (0..=index).rev().map(new).chain(constants.iter().unique().cloned()).collect_vec()
        });
        choices.multi_cartesian_product().take(others).any(|chosen| {
            let spare = |id| match open.iter().position(|other| *other == id) {
                Some(index) => chosen[index].clone(),
                None => new(open.len() + id as usize),
            };
            let values = (0..self.variables).map(|id| found.close(&Term::Var(id), &spare));
            self.test(case, values.collect(), || found.facts(&spare))
        })
    }

    fn test(
        &mut self,
        case: usize,
        values: Vec<Term>,
        facts: impl Fn() -> Option<Vec<Fact>>,
    ) -> bool {
        if self.seen.contains(&values) {
            return false;
        }
        let Some(facts) = facts() else { return false };
        self.seen.insert(values.clone());
        self.fuel.burn(facts.len() as u64);
        let mut is_certain = true;
        for right in &self.sequent.right {
            let wanted = right.iter().map(|atom| atom.instantiate(&values)).collect_vec();
            match derive(self.problem, &[], &wanted) {
                Ok(_) => return false,
                Err(Underivable::Certainly) => {}
                Err(Underivable::Perhaps) => {
                    self.fuel.burn(DOUBT_FUEL);
                    is_certain = false;
                }
            }
        }
        (self.accept)(Example { values, case, facts, is_certain })
    }
}
