//! Searches for runs that never end. Any two nested calls of one function may be a turn of a cycle,
//! so a run need not be long, nor itself diverge, to lead to one.

use std::convert::Infallible;
use std::time::Instant;

use fastrand::Rng;
use hornpipe_core::Chooser;
use hornpipe_core::interpret::{
    Circuit, Code, Concrete, Domain, Lasso, Machine, Operand, Outcome, Question, Source, Start,
    Stop, Turn, Witness,
};
use hornpipe_logic::Int;
use itertools::Itertools;

use crate::random::{Sampler, Trial};
use crate::recurrent::Finder;
use crate::{entries, limits};

/// The steps of a run in the first round. Every [`LONG_RUNS`]th has [`LONG_RUNS`] times as many.
const RUN_STEPS: u64 = 1500;
const LONG_RUNS: u64 = 16;
/// The runs of the first round. Each round has four times as many as the one before.
const FIRST_RUNS: u64 = 32;
/// After this round, runs and their inputs get no larger.
const LAST_LARGER_ROUND: u32 = 4;
/// The most calls of the head that make one turn, near the start of a run and near its end.
const SHORT_PERIOD: usize = 2;
const LONG_PERIOD: usize = 12;
/// About how many turns the solver is asked about for each run.
const ATTEMPTS_PER_RUN: usize = 2;

/// How many answers of a lasso are made smaller, and how many circuits are tried for each.
const SHRINKING_STEPS: usize = 12;
/// How many stretches of answers are tried for leaving out.
const SHORTENING_STEPS: usize = 48;

/// Looks for lassos, and passes on those that someone wants.
pub struct Lassos<'a> {
    code: &'a Code<'a>,
    deadline: Instant,
    finder: Finder,
    client: &'a mut dyn LassoClient,
}

/// Says which lassos are worth the search.
pub trait LassoClient {
    /// Whether it would help to know that this turn repeats for ever.
    fn wants(&self, turn: &Turn) -> bool;

    /// Takes a lasso that it wants. This has yet to be checked.
    fn take(&mut self, lasso: Lasso);

    /// Whether it wants no more.
    fn is_content(&self) -> bool;
}

impl<'a> Lassos<'a> {
    /// A search that has tried nothing yet.
    pub fn new(code: &'a Code<'a>, deadline: Instant, client: &'a mut dyn LassoClient) -> Self {
        Self { code, deadline, finder: Finder::default(), client }
    }

    /// Whether there is no point in going on.
    pub fn is_over(&self) -> bool {
        self.client.is_content() || self.deadline <= Instant::now()
    }

    /// Tries random runs. Later rounds try more of them, on larger inputs.
    pub fn sample(&mut self, round: u32) {
        let entries = entries(self.code.program());
        let mut seeds = Rng::with_seed(round.into());
        let mut machine = Machine::new(self.code, Watcher::new(Sampler::new(self.code.program())));
        let mut seen = Vec::new();
        let growth = 2 * round.min(LAST_LARGER_ROUND);
        for run in 0..FIRST_RUNS << (2 * round) {
            if self.is_over() {
                return;
            }
            let entry = entries[run as usize % entries.len()];
            let largest = (run / entries.len() as u64).div_ceil(3).min(8 << growth);
            let steps =
                RUN_STEPS * if run % LONG_RUNS == LONG_RUNS - 1 { LONG_RUNS << growth } else { 1 };
            machine.domain.inner.start_run(Trial {
                entry,
                seed: seeds.u64(..),
                largest,
                is_wild: false,
            });
            let circuits = circuits(&mut machine, entry, steps);
            let key = (entry, machine.answers().to_vec(), steps);
            if !circuits.is_empty() && !seen.contains(&key) {
                seen.push(key);
                self.try_all(circuits);
            }
        }
    }

    /// Tries the run that gives the answers of `witness`, and then zeros.
    pub fn follow(&mut self, witness: &Witness) {
        let circuits =
            self.replay(witness.entry, &witness.answers, witness.limits.steps + RUN_STEPS);
        self.try_all(circuits);
    }

    fn replay(&self, entry: Option<usize>, answers: &[Int], steps: u64) -> Vec<Circuit> {
        circuits(&mut Machine::new(self.code, Watcher::new(answering(answers))), entry, steps)
    }

    fn try_all(&mut self, circuits: Vec<Circuit>) {
        self.finder.attempts = self.finder.attempts.max(3 * ATTEMPTS_PER_RUN) + ATTEMPTS_PER_RUN;
        for circuit in circuits {
            if let Some(lasso) = self.attempt(circuit) {
                let shorter = self.with_fewer_choices(lasso.clone());
                let smaller = self.shrink(shorter);
                let simplest = self.with_earliest_turn(smaller);
                self.deliver(simplest);
                // The simpler run may have failed another check.
                self.deliver(lasso);
            }
        }
    }

    fn deliver(&mut self, mut lasso: Lasso) {
        if let Some(turn) = lasso.circuit.turn(self.code).ok().filter(|it| self.client.wants(it)) {
            self.finder.tidy(&turn, &mut lasso);
            self.client.take(lasso);
        }
    }

    fn attempt(&mut self, circuit: Circuit) -> Option<Lasso> {
        (!self.is_over()).then_some(())?;
        let turn = circuit.turn(self.code).ok().filter(|turn| self.client.wants(turn))?;
        let (recurrent, choices) = self.finder.find(&turn)?;
        Some(Lasso { circuit, recurrent, choices })
    }

    /// A lasso that is shorter than `lasso`, on a run with these `answers`.
    fn shorter(&mut self, lasso: &Lasso, answers: &[Int]) -> Option<Lasso> {
        let length = |circuit: &Circuit| circuit.stem + circuit.period;
        let watcher = Watcher::until(length(&lasso.circuit) - 1, answering(answers));
        let Circuit { entry, limits, .. } = lasso.circuit;
        let circuits = circuits(&mut Machine::new(self.code, watcher), entry, limits.steps);
        self.finder.attempts += ATTEMPTS_PER_RUN;
        circuits
            .into_iter()
            .sorted_by_key(length)
            .take(SHRINKING_STEPS)
            .find_map(|it| self.attempt(it))
    }

    /// Leaves out stretches of answers, long ones first, as long as a shorter lasso remains.
    fn with_fewer_choices(&mut self, mut lasso: Lasso) -> Lasso {
        let (mut start, mut length) = (0, lasso.circuit.answers.len() / 2);
        for _ in 0..SHORTENING_STEPS {
            let answers = &lasso.circuit.answers;
            if start + length > answers.len() {
                (start, length) = (0, length.min(answers.len()).div_ceil(2).min(length - 1));
            }
            if length == 0 || self.is_over() {
                break;
            }
            match self.shorter(&lasso, &[&answers[..start], &answers[start + length..]].concat()) {
                Some(shorter) => lasso = shorter,
                None => start += length,
            }
        }
        lasso
    }

    /// Lets the cycle begin at the earliest call of its head that does, which is found by halving.
    fn with_earliest_turn(&mut self, mut lasso: Lasso) -> Lasso {
        let circuit = lasso.circuit.clone();
        let watcher = Watcher::until(circuit.stem + circuit.period, answering(&circuit.answers));
        let mut machine = Machine::new(self.code, watcher);
        machine.run(circuit.entry, circuit.limits);
        let open = &machine.domain.open;
        let head = open.last().map(|call| call.start.function);
        let calls = open.iter().filter(|call| Some(call.start.function) == head).collect_vec();
        let mut latest = calls.iter().position(|call| call.position == circuit.stem).unwrap_or(0);
        let (mut earliest, turn) = (0, calls.len().saturating_sub(latest + 1));
        while earliest < latest {
            let middle = earliest.midpoint(latest);
            let (first, last) = (calls[middle], calls[middle + turn]);
            let answers = circuit.answers.iter().take(last.answered).cloned().collect();
            let (stem, period) = (first.position, last.position - first.position);
            self.finder.attempts += 1;
            match self.attempt(Circuit { answers, stem, period, ..circuit }) {
                Some(earlier) => (lasso, latest) = (earlier, middle),
                None => earliest = middle + 1,
            }
        }
        lasso
    }

    /// Moves the first answers towards zero, one at a time, as long as a lasso remains.
    fn shrink(&mut self, mut lasso: Lasso) -> Lasso {
        self.finder.attempts += ATTEMPTS_PER_RUN;
        let mut position = 0;
        for _ in 0..SHRINKING_STEPS {
            let Circuit { entry, answers, limits, .. } = lasso.circuit.clone();
            let Some(next) = answers.iter().skip(position).position(|it| !it.is_zero()) else {
                break;
            };
            position += next;
            let smaller =
                [Int::ZERO, &answers[position] / 2].into_iter().dedup().find_map(|value| {
                    let mut answers = answers.clone();
                    answers[position] = value;
                    let circuits = self.replay(entry, &answers, limits.steps);
                    circuits
                        .into_iter()
                        .take(SHRINKING_STEPS)
                        .find_map(|circuit| self.attempt(circuit))
                });
            match smaller {
                Some(smaller) => lasso = smaller,
                None => position += 1,
            }
        }
        lasso
    }
}

/// Gives `answers`, and then zeros.
fn answering(answers: &[Int]) -> impl Domain<Symbol = Infallible> {
    let mut answers = answers.iter();
    Concrete(move |_: &Question| Some(answers.next().cloned().unwrap_or_default()))
}

/// A function's start, among those of a run.
#[derive(Clone, Copy)]
struct Activation {
    start: Start,
    /// How many functions started before it, and how many questions were answered.
    position: usize,
    answered: usize,
}

/// Follows which calls are under way, tail calls included.
struct Watcher<D> {
    inner: D,
    started: usize,
    answered: usize,
    open: Vec<Activation>,
    /// The longest that `open` has been, and how much of it is still the same.
    deepest: Vec<Activation>,
    shared: usize,
    /// The position of the start at which the run stops.
    last: Option<usize>,
}

impl<D> Watcher<D> {
    fn new(inner: D) -> Self {
        let (open, deepest) = Default::default();
        Self { inner, started: 0, answered: 0, open, deepest, shared: 0, last: None }
    }

    fn until(last: usize, inner: D) -> Self {
        Self { last: Some(last), ..Self::new(inner) }
    }
}

impl<D: Domain<Symbol = Infallible>> Domain for Watcher<D> {
    type Symbol = Infallible;

    fn answer(&mut self, question: &Question) -> Option<Operand<Infallible>> {
        self.answered += 1;
        let answer = self.inner.answer(question);
        match question.source {
            Source::Chooser(Chooser::Aside) => Some(Operand { value: Int::ZERO, symbol: None }),
            _ => answer,
        }
    }

    fn stops_at(&mut self, start: Start) -> bool {
        while self.open.pop_if(|earlier| !start.is_within(&earlier.start)).is_some() {}
        self.shared = self.shared.min(self.open.len());
        self.open.push(Activation { start, position: self.started, answered: self.answered });
        self.started += 1;
        if self.open.len() > self.deepest.len() {
            self.deepest.truncate(self.shared);
            self.deepest.extend_from_slice(&self.open[self.shared..]);
            self.shared = self.open.len();
        }
        self.last.is_some_and(|last| last < self.started)
    }
}

/// Makes a run, and picks pairs of calls of one function from its deepest nest and from its last.
fn circuits<D: Domain<Symbol = Infallible>>(
    machine: &mut Machine<Watcher<D>>,
    entry: Option<usize>,
    steps: u64,
) -> Vec<Circuit> {
    let watcher = &mut machine.domain;
    (watcher.started, watcher.answered, watcher.shared) = (0, 0, 0);
    watcher.open.clear();
    watcher.deepest.clear();
    let outcome = machine.run(entry, limits(steps));
    let goes_on = matches!(outcome, Outcome::Stopped(Stop::Steps | Stop::Depth | Stop::Allocation));
    let Watcher { open, deepest, answered, .. } = &machine.domain;
    let mut pairs = Vec::new();
    for nest in [deepest, open] {
        // From a call after the last choice, a run that has ended can go nowhere else.
        let by_function = nest.iter().into_group_map_by(|call| call.start.function);
        for calls in
            by_function.into_values().filter(|calls| goes_on || calls[0].answered < *answered)
        {
            let early = (0..3).chain([calls.len() / 2]).cartesian_product(1..=SHORT_PERIOD);
            let late = (1..=LONG_PERIOD)
                .filter_map(|period| Some((calls.len().checked_sub(period + 1)?, period)));
            for (first, period) in early.chain(late.filter(|it| goes_on || it.1 == 1)) {
                if let Some(last) = calls.get(first + period) {
                    pairs.push((
                        calls[first].position,
                        last.position - calls[first].position,
                        last.answered,
                    ));
                }
            }
        }
    }
    let circuit = |(stem, period, answered)| Circuit {
        entry,
        answers: machine.answers().iter().take(answered).cloned().collect(),
        stem,
        period,
        limits: limits(steps),
    };
    pairs
        .into_iter()
        .sorted_by_key(|&(stem, period, _)| (stem > 8, period, stem))
        .dedup()
        .map(circuit)
        .collect()
}
