//! Guess and check: invariants from samples and from the clauses' own atoms.

mod fixpoint;
mod hints;
mod hull;
mod level;
mod polynomial;
mod prover;
mod region;
mod template;

use std::collections::BTreeSet;
use std::time::Instant;

use dashu_int::ops::Abs;
use hornpipe_logic::{
    Binder, Cause, ClauseId, Comparison, HornOutcome, Int, Model, Op, Outcome, PredicateId,
    Relation, Sort, System, Term, Value,
};
use index_vec::{IndexVec, index_vec};
use itertools::Itertools;

use crate::Statistics;
use crate::graph::Graph;
use crate::sample::Sampler;
use fixpoint::{Abstraction, Fixpoint};
use hints::{Hints, Source};
use level::{Cases, LADDER, Level};
use prover::{Prover, Stop};
use template::{Builder, Template, discrete_tests, is_tame};

/// Through how many clauses an atom is carried.
const HINT_REACH: u8 = 3;

/// When to give up.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Persistence {
    /// After about as much work as Spacer needs for an easy problem of the same size.
    Brief,
    /// When every level has failed.
    Full,
}

/// The search for invariants of one system.
pub(crate) struct Guesser<'a> {
    system: &'a System,
    graph: &'a Graph,
    sampler: Sampler<'a>,
    hints: IndexVec<PredicateId, Hints>,
    prover: Prover,
    /// Inductive invariants.
    proved: IndexVec<PredicateId, Term>,
    /// Features of each predicate that `proved` confines to an interval.
    intervals: Option<IndexVec<PredicateId, Vec<(Term, Int, Int)>>>,
    /// The queries that `proved` does not exclude.
    open: Vec<ClauseId>,
}

impl<'a> Guesser<'a> {
    pub(crate) fn new(
        system: &'a System,
        graph: &'a Graph,
        sampler: Sampler<'a>,
        deadline: Instant,
    ) -> Self {
        Guesser {
            system,
            graph,
            sampler,
            hints: hints::collect(system, HINT_REACH),
            prover: Prover::new(system, deadline),
            proved: index_vec![true.into(); system.predicates.len()],
            intervals: None,
            open: graph.queries.clone(),
        }
    }

    /// Inductive invariants, whether or not they exclude the queries.
    pub(crate) fn lemmas(&self) -> Model {
        Model { formulas: self.proved.clone(), ..Model::default() }
    }

    /// Tries each level on a budget, then those that ran out on a larger one, and so on.
    pub(crate) fn run(&mut self, persistence: Persistence, log: &mut Statistics) -> HornOutcome {
        let terms = self.system.clauses.iter().flat_map(|clause| clause.terms());
        let size: u64 = terms.map(|term| u64::from(term.size())).sum();
        let mut budget = 8000 as u64 + 12 as u64 * size;
        let total = if persistence == Persistence::Brief { 5 as u64 * budget } else { u64::MAX };
        let mut unfinished = LADDER.iter().collect_vec();
        while !unfinished.is_empty() && self.prover.work() < total {
            for level in std::mem::take(&mut unfinished) {
                // Until there are lemmas, even an attempt that proves no query is worth finishing.
                let founding = self.intervals.is_none() && level.cases == Cases::One;
                let allowed = if founding { 4 * budget } else { budget };
                self.prover.set_budget(total.min(self.prover.work() + allowed));
                let result = log.timed(level.name, || self.attempt(level, founding));
                if let Some(derivation) = self.sampler.refutation() {
                    return Outcome::Refuted(derivation.clone());
                }
                match result {
                    _ if self.open.is_empty() => return Outcome::Proved(self.lemmas()),
                    Ok(()) => {}
                    Err(Stop::Failed(cause)) => return Outcome::Unknown(cause),
                    Err(Stop::OverBudget) if self.prover.work() >= total => break,
                    Err(Stop::OverBudget) => unfinished.push(level),
                }
            }
            budget = budget.saturating_mul(6);
        }
        Outcome::Unknown(Cause::GaveUp("no guessed invariant is strong enough".into()))
    }

    fn attempt(&mut self, level: &Level, founding: bool) -> Result<(), Stop> {
        if level.polynomials {
            self.sampler.explore(24, 16);
        }
        let needed = self.graph.cone(self.system, &self.open);
        let constants = self.constants(level);
        let modulus = self.modulus(level);
        let abstractions = needed.iter_enumerated().map(|(predicate, needed)| match needed {
            true => Abstraction::new(self.template(level, predicate, &modulus, &constants)),
            false => Abstraction::trivial(),
        });
        let mut fixpoint = Fixpoint {
            abstractions: abstractions.collect(),
            system: self.system,
            graph: self.graph,
            prover: &mut self.prover,
            proved: &self.proved,
            sampler: self.sampler.clone(),
            hopeful: self.open.clone(),
        };
        let inductive = fixpoint.run(founding)?;
        let Fixpoint { mut abstractions, hopeful, .. } = fixpoint;
        if inductive && (founding || !hopeful.is_empty()) {
            self.open.retain(|query| hopeful.binary_search(query).is_err());
            for (proved, abstraction) in self.proved.iter_mut().zip(&mut abstractions) {
                *proved = Term::and([proved.clone(), abstraction.formula()]);
            }
        }
        if inductive && founding {
            self.intervals = Some(abstractions.iter().map(Abstraction::intervals).collect());
        }
        Ok(())
    }

    fn template(
        &self,
        level: &Level,
        id: PredicateId,
        modulus: &Int,
        constants: &[Int],
    ) -> Template {
        let parameters = &self.system.predicates[id].parameters;
        let mut builder = Builder::new(level, parameters, &self.system.datatypes);
        self.hints[id].atoms.keys().for_each(|atom| builder.add_atom(atom));
        let partitions = self.partitions(level, id);
        if level.polynomials {
            let points = self.sampler.points(id);
            let mut groups = vec![points.clone().collect_vec()];
            for test in partitions.iter().flatten() {
                let (yes, no) = points
                    .clone()
                    .partition(|point| test.evaluate(point) == Some(Value::Bool(true)));
                groups.extend(
                    [yes, no].into_iter().filter(|g: &Vec<_>| g.len() < points.clone().count()),
                );
            }
            let equations =
                groups.iter().flat_map(|group| polynomial::equations(parameters, group));
            equations.for_each(|equation| builder.add_flag(equation));
        }
        builder.finish(&self.hints[id], partitions, modulus, constants)
    }

    fn partitions(&self, level: &Level, predicate: PredicateId) -> Vec<Vec<Term>> {
        match level.cases {
            Cases::One => vec![Vec::new()],
            Cases::Joint { tests, distance } => {
                vec![self.tests(predicate, distance).into_iter().take(tests).concat()]
            }
            Cases::Separate { tests } => {
                let mut partitions = self.tests(predicate, HINT_REACH);
                partitions.truncate(tests);
                partitions.resize(partitions.len().max(1), Vec::new());
                partitions
            }
        }
    }

    /// Ways to divide the points of a predicate, the most promising first.
    fn tests(&self, predicate: PredicateId, distance: u8) -> Vec<Vec<Term>> {
        let parameters = &self.system.predicates[predicate].parameters;
        let discrete = discrete_tests(parameters, &self.system.datatypes).into_iter();
        let narrow = self
            .intervals
            .iter()
            .flat_map(|all| &all[predicate])
            .filter(|(_, lo, hi)| hi - lo <= 8.into() && hi > lo);
        let values = narrow.map(|(feature, low, high)| {
            let cuts = std::iter::successors(Some(low.clone()), |cut| Some(cut + Int::ONE));
            cuts.take_while(|cut| cut < high).map(|cut| feature.le(&Term::int(cut))).collect()
        });
        let hints = self.hints[predicate].atoms.iter();
        let hints = hints.filter(|(atom, origin)| origin.distance <= distance && is_tame(atom));
        let hints = hints.filter(|(_, origin)| distance > 0 || origin.source != Source::Argument);
        let hints = hints.sorted_by_key(|(_, o)| (o.source == Source::Argument, **o));
        let signs = Binder::vars(parameters, 0)
            .into_iter()
            .filter(|v| *v.sort() == Sort::Int && distance > 0);
        let signs = signs.map(|var| var.equals(&Term::int(0))).collect_vec();
        let atoms =
            hints.map(|(atom, _)| atom).chain(&signs).map(|atom| match Comparison::of(atom) {
                // Each case must be convex, so an equation divides three ways.
                Some(c) if c.relation() == Relation::Eq => {
                    let cut = |form| Comparison::new(form, Relation::Le).to_term();
                    vec![cut(c.form().clone()), cut(c.form().clone() + Int::ONE.into())]
                }
                _ => vec![atom.clone()],
            });
        let mut seen = BTreeSet::new();
        let known = self.proved[predicate].conjuncts();
        let decided: BTreeSet<_> = known.iter().filter_map(Comparison::of).collect();
        let groups = discrete.map(|test| vec![test]).chain(values).chain(atoms);
        let groups = groups.map(|mut group: Vec<Term>| {
            group.retain(|test| {
                !known.contains(test)
                    && !known.contains(&test.not())
                    && Comparison::of(test).is_none_or(|c| !decides(&decided, &c))
                    && seen.insert(test.clone())
            });
            group
        });
        groups.filter(|group| !group.is_empty()).collect()
    }

    fn constants(&self, level: &Level) -> Vec<Int> {
        let mut constants = BTreeSet::new();
        for term in
            self.system.clauses.iter().flat_map(|c| c.terms()).filter(|_| level.all_constants)
        {
            term.visit(&mut |part| constants.extend(part.as_int().map(Abs::abs)));
        }
        constants.into_iter().take(16).flat_map(|c| [-&c, c]).collect()
    }

    /// The least common multiple of the numbers that congruences may be about.
    fn modulus(&self, level: &Level) -> Int {
        let mut moduli = BTreeSet::new();
        for term in self.system.clauses.iter().flat_map(|clause| clause.terms()) {
            term.visit(&mut |part| match part.as_app() {
                Some((Op::Mod, [_, n])) => moduli.extend(n.as_int().map(Abs::abs)),
                Some((Op::Div, [_, n]) | (Op::Mul, [n, _])) if level.congruences => {
                    moduli.extend(n.as_int().map(Abs::abs))
                }
                _ => {}
            });
        }
        if level.congruences {
            moduli
                .extend(self.hints.iter().flat_map(|h| h.strides.values()).flatten().map(Abs::abs));
        }
        let moduli = moduli.into_iter().filter(|n| !n.is_zero()).take(5);
        moduli.fold(Int::ONE, |multiple, n| &multiple * &n / hull::gcd(&multiple, &n))
    }
}

/// Whether one of `known` settles `test`.
fn decides(known: &BTreeSet<Comparison>, test: &Comparison) -> bool {
    let opposite = test.clone().negated();
    known.iter().any(|fact| {
        [test, &opposite].iter().any(|goal| {
            let parallel = fact.form().parts() == goal.form().parts();
            match fact.relation() {
                Relation::Le => parallel && fact.form().constant >= goal.form().constant,
                Relation::Eq => parallel,
                Relation::Ne => false,
            }
        })
    })
}
