//! Chooses the tests that divide the points of a predicate into cases.

use hornpipe_logic::{Binder, Comparison, Datatypes, Int, Relation, Sort, Term};
use itertools::Itertools;
use rustc_hash::FxHashSet;

use super::hints::{Hints, Source};
use super::level::{Cases, Tests};
use super::region::Interval;
use super::template::{discrete_tests, is_tame};

/// A feature that ranges no wider than this is treated like a Boolean: it is probably a state.
const STATE_RANGE: u32 = 8;
/// The ranges of a counter for which it gets a case for each value.
const MIN_COUNTER_RANGE: usize = 4;
const MAX_COUNTER_RANGE: u32 = 100;
/// How many of the queries' tests divide one predicate.
const FAILURE_TESTS: usize = 2;

/// What is known of one predicate.
pub(super) struct Knowledge<'a> {
    pub(super) parameters: &'a [Binder],
    pub(super) datatypes: &'a Datatypes,
    pub(super) hints: &'a Hints,
    pub(super) invariant: &'a Term,
    pub(super) intervals: &'a [Interval],
}

impl Knowledge<'_> {
    pub(super) fn tests(&self, cases: Cases) -> Vec<Term> {
        match cases {
            Cases::One => Vec::new(),
            Cases::Joint(tests) => self.divisions(tests).concat(),
            Cases::Values => self.counter_cuts(),
            Cases::Failures => {
                let tame = self.hints.queried.iter().filter(|atom| is_tame(atom));
                self.undecided(tame.map(|atom| vec![atom.clone()]), FAILURE_TESTS).concat()
            }
        }
    }

    /// Ways to divide the points, the most promising first.
    fn divisions(&self, wanted: Tests) -> Vec<Vec<Term>> {
        let discrete = discrete_tests(self.parameters, self.datatypes);
        let states = self.intervals.iter().map(|interval| cuts(interval, STATE_RANGE));
        let near = self.hints.atoms.iter().filter(|(atom, origin)| {
            let distance = origin.distance + u8::from(origin.source == Source::Argument);
            distance <= wanted.distance && is_tame(atom)
        });
        let near = near.sorted_by_key(|(_, origin)| {
            (origin.source != wanted.preferred, origin.source, origin.distance)
        });
        let mut numbers = Binder::vars(self.parameters, 0);
        numbers.retain(|var| *var.sort() == Sort::Int && wanted.distance > 0);
        let signs = numbers.iter().map(|var| var.equals(&Term::int(0)));
        let atoms = near.map(|(atom, _)| atom.clone()).chain(signs);
        let atoms = atoms.map(|atom| match Comparison::of(&atom) {
            Some(equation) if equation.relation() == Relation::Eq && wanted.three_way => {
                let cut = |shift: Int| {
                    Comparison::new(equation.form().clone() + shift.into(), Relation::Le)
                };
                vec![cut(Int::ZERO).to_term(), cut(Int::ONE).to_term()]
            }
            _ => vec![atom],
        });
        let divisions = discrete.into_iter().map(|test| vec![test]).chain(states).chain(atoms);
        self.undecided(divisions, wanted.count)
    }

    /// The first `count` divisions that the invariant and the earlier ones leave something of.
    fn undecided(
        &self,
        divisions: impl Iterator<Item = Vec<Term>>,
        count: usize,
    ) -> Vec<Vec<Term>> {
        let known = self.invariant.conjuncts().iter().filter_map(Comparison::of).collect_vec();
        let mut seen: FxHashSet<_> =
            self.invariant.conjuncts().iter().flat_map(|fact| [fact.clone(), fact.not()]).collect();
        let divisions = divisions.update(|tests| {
            tests.retain(|test| !is_decided(test, &known) && seen.insert(test.clone()));
        });
        divisions.filter(|tests| !tests.is_empty()).take(count).collect()
    }

    /// Cuts between all values of the counters: within their bounds, or else between the constants
    /// that they are compared with.
    fn counter_cuts(&self) -> Vec<Term> {
        let ranges = self.hints.strides.keys().filter_map(|counter| {
            let bounded = self.intervals.iter().find(|interval| interval.feature == *counter);
            bounded.cloned().or_else(|| {
                let comparisons = self.hints.atoms.keys().filter_map(Comparison::of);
                let own = comparisons.filter(|c| c.form().parts() == [(counter.clone(), Int::ONE)]);
                let (low, high) = own.map(|c| -&c.form().constant).minmax().into_option()?;
                Some(Interval { feature: counter.clone(), low: low - 1, high: high + 1 })
            })
        });
        let cuts = ranges.map(|range| cuts(&range, MAX_COUNTER_RANGE)).max_by_key(Vec::len);
        let cuts = cuts.filter(|cuts| cuts.len() > MIN_COUNTER_RANGE).unwrap_or_default();
        let discrete = discrete_tests(self.parameters, self.datatypes).into_iter().take(3);
        discrete.filter(|_| !cuts.is_empty()).chain(cuts.clone()).collect()
    }
}

/// Tests that tell apart all values in an interval, unless it is wider than `limit`.
fn cuts(Interval { feature, low, high }: &Interval, limit: u32) -> Vec<Term> {
    let width = u32::try_from(high - low).ok().filter(|width| *width <= limit).unwrap_or(0);
    (0..width).map(|offset| feature.le(&Term::int(low + offset))).collect()
}

/// Whether one of `known` settles `test`.
fn is_decided(test: &Term, known: &[Comparison]) -> bool {
    let Some(test) = Comparison::of(test) else { return false };
    let outcomes = [test.clone().negated(), test];
    known.iter().cartesian_product(&outcomes).any(|(fact, outcome)| {
        fact.form().parts() == outcome.form().parts()
            && match (fact.relation(), outcome.relation()) {
                (Relation::Eq, _) => true,
                (Relation::Le, Relation::Le) => fact.form().constant >= outcome.form().constant,
                _ => false,
            }
    })
}
