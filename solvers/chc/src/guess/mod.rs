//! Guess and check: invariants from samples and from the clauses' own atoms.

mod abstraction;
mod attempt;
mod cases;
mod facets;
mod hints;
mod level;
mod numbers;
mod polynomial;
mod prover;
mod region;
mod template;

use std::collections::{BTreeSet, VecDeque};
use std::time::Instant;

use hornpipe_logic::{
    Cause, CheckId, ClauseId, HornOutcome, Model, Outcome, PredicateId, System, Term,
};
use index_vec::{IndexVec, index_vec};

use crate::Statistics;
use crate::sample::Sampler;
use abstraction::Abstraction;
use attempt::Attempt;
use cases::Knowledge;
use hints::Hints;
use level::{Cases, LADDER, Level};
use numbers::Numbers;
use prover::{Prover, Stop};
use region::Interval;
use template::{Builder, Template, divides_or_multiplies};

/// Through how many clauses an atom is carried.
const HINT_REACH: u8 = 3;
/// The work that a level gets in the first round, and more for each node of the clauses.
const BASE_BUDGET: u64 = 15_000;
const BUDGET_PER_NODE: u64 = 12;
/// A foundation gets this many budgets, as it proves most systems and the other levels build on it.
const FOUNDATION_SHARE: u64 = 4;
/// It gets them for each predicate, up to this many, since each that grows unsettles the others.
const MOST_SHARES: usize = 8;

/// When to give up.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Persistence {
    /// After about as much work as Spacer needs for an easy problem of the same size.
    Brief,
    /// When every level has failed.
    Full,
}

/// The search for invariants of one system. It can be run again with more persistence.
pub(crate) struct Guesser<'a> {
    system: &'a System,
    sampler: Sampler<'a>,
    hints: IndexVec<PredicateId, Hints>,
    prover: Prover,
    /// Inductive invariants.
    proved: Model,
    /// Features of each predicate that `proved` confines to an interval.
    intervals: IndexVec<PredicateId, Vec<Interval>>,
    /// The queries that `proved` does not exclude.
    open: Vec<ClauseId>,
    /// The levels that have not failed, the next one first.
    turns: VecDeque<Turn<'a>>,
}

struct Turn<'a> {
    level: &'static Level,
    budget: u64,
    /// What was done in earlier turns.
    attempt: Option<Attempt<'a>>,
}

impl<'a> Guesser<'a> {
    pub(crate) fn new(sampler: Sampler<'a>, deadline: Instant) -> Self {
        let system = sampler.system;
        let terms = system.clauses.iter().flat_map(|clause| clause.terms());
        let budget =
            BASE_BUDGET + BUDGET_PER_NODE * terms.map(|t| u64::from(t.size())).sum::<u64>();
        let foundation = FOUNDATION_SHARE * system.predicates.len().clamp(1, MOST_SHARES) as u64;
        let turn = |level: &'static Level| {
            let share = if level.is_foundation { foundation } else { 1 };
            Turn { level, budget: share * budget, attempt: None }
        };
        Guesser {
            system,
            hints: hints::collect(system, HINT_REACH),
            prover: Prover::new(system, deadline),
            proved: Model::anything(system),
            intervals: index_vec![Vec::new(); system.predicates.len()],
            open: sampler.graph.queries.clone(),
            turns: LADDER.iter().map(turn).collect(),
            sampler,
        }
    }

    /// Inductive invariants, whether or not they exclude the queries.
    pub(crate) fn lemmas(&self) -> &Model {
        &self.proved
    }

    /// The checks of the queries that the [lemmas](Self::lemmas) do not exclude, once there are any.
    pub(crate) fn open_checks(&self) -> Option<BTreeSet<CheckId>> {
        let check = |query: &ClauseId| self.system.clauses[*query].head.check();
        let has_lemmas = self.open.len() < self.sampler.graph.queries.len()
            || self.turns.iter().all(|turn| !turn.level.is_foundation);
        has_lemmas.then(|| self.open.iter().filter_map(check).collect())
    }

    /// Gives the levels turns in order, each twice as long as its last.
    pub(crate) fn run(&mut self, persistence: Persistence, log: &mut Statistics) -> HornOutcome {
        let mut turns_left =
            if persistence == Persistence::Brief { level::BRIEF_TURNS } else { usize::MAX };
        while !self.open.is_empty()
            && turns_left > 0
            && let Some(mut turn) = self.turns.pop_front()
        {
            turns_left -= 1;
            self.prover.allow(turn.budget);
            let result = log.timed(turn.level.name, || self.take(&mut turn));
            if let Some(derivation) = self.sampler.refutation() {
                return Outcome::Refuted(derivation.clone());
            }
            match result {
                Ok(()) => {}
                Err(Stop::Failed(cause)) => return Outcome::Unknown(cause),
                Err(Stop::OverBudget) => {
                    self.turns.push_back(Turn { budget: turn.budget.saturating_mul(2), ..turn });
                }
            }
        }
        match self.open.is_empty() {
            true => Outcome::Proved(self.proved.clone()),
            false => {
                Outcome::Unknown(Cause::GaveUp("no guessed invariant is strong enough".into()))
            }
        }
    }

    fn take(&mut self, Turn { level, attempt, .. }: &mut Turn<'a>) -> Result<(), Stop> {
        if attempt.is_none() {
            *attempt = self.begin(level);
        }
        let Some(attempt) = attempt else { return Ok(()) };
        attempt.hopeful.retain(|query| self.open.binary_search(query).is_ok());
        attempt.run(&mut self.prover, &self.proved, level.is_foundation)?;
        if level.is_foundation {
            self.intervals = attempt.abstractions.iter().map(Abstraction::intervals).collect();
        }
        if level.is_foundation || !attempt.hopeful.is_empty() {
            self.open.retain(|query| attempt.hopeful.binary_search(query).is_err());
            for (proved, abstraction) in
                self.proved.formulas.iter_mut().zip(&mut attempt.abstractions)
            {
                *proved = Term::and([proved.clone(), abstraction.formula()]);
            }
        }
        Ok(())
    }

    /// The attempt at a level, unless it could say nothing new.
    fn begin(&mut self, level: &Level) -> Option<Attempt<'a>> {
        if !level.is_foundation {
            self.sampler.explore_widely();
        }
        let mut atoms = self.hints.iter().flat_map(|hints| hints.atoms.keys());
        if self.sampler.refutation().is_some()
            || level.is_linear && !atoms.any(divides_or_multiplies)
        {
            return None;
        }
        let numbers = Numbers::new(level, self.system, &self.hints);
        let needed = self.sampler.graph.cone(self.system, &self.open);
        let abstractions = needed.iter_enumerated().map(|(predicate, needed)| {
            let template = needed.then(|| self.template(level, predicate, &numbers));
            let template =
                template.filter(|it| level.cases != Cases::Failures || !it.tests.is_empty());
            template.map_or(Abstraction::Anything, Abstraction::new)
        });
        let abstractions: IndexVec<_, _> = abstractions.collect();
        (level.cases == Cases::One
            || level.from_samples
            || abstractions.iter().any(Abstraction::has_tests))
        .then(|| Attempt::new(self.sampler.clone(), abstractions, self.open.clone()))
    }

    fn template(&self, level: &Level, predicate: PredicateId, numbers: &Numbers) -> Template {
        let knowledge = Knowledge {
            parameters: &self.system.predicates[predicate].parameters,
            datatypes: &self.system.datatypes,
            hints: &self.hints[predicate],
            invariant: &self.proved.formulas[predicate],
            intervals: &self.intervals[predicate],
        };
        let tests = knowledge.tests(level.cases);
        let mut builder = Builder::new(level, knowledge.parameters, knowledge.datatypes);
        knowledge.hints.atoms.keys().for_each(|atom| builder.add_atom(atom));
        if level.from_samples {
            let points: Vec<_> = self.sampler.points(predicate).collect();
            builder.add_flags(polynomial::equations(knowledge.parameters, &points, &tests));
            facets::inequalities(knowledge.parameters, &points)
                .iter()
                .for_each(|atom| builder.add_atom(atom));
        }
        builder.finish(knowledge.hints, tests, numbers)
    }
}
