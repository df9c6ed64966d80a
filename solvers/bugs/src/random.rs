//! Runs on seeded random inputs.

use std::convert::Infallible;

use fastrand::Rng;
use hornpipe_core::interpret::{Code, Domain, Expected, Machine, Operand, Outcome, Question, Stop};
use hornpipe_core::{Arm, ExprKind, Literal, Pattern, Program};
use itertools::Itertools;

use crate::findings::Findings;
use crate::{LAST_ROUND_STEPS, entries};

/// The steps of the shortest runs, and the factor from each length of run to the next.
const SHORTEST_RUN: u64 = 400;
const RUN_GROWTH: u64 = 8;
/// What starting a run costs, in steps.
const RUN_OVERHEAD: u64 = 40;
/// Making a heap and checking it at each call take most of the steps of a run.
const HEAP_WEIGHT: u64 = 4;
/// Runs are longer by their usual length for every so many instructions, so that they get to the
/// end of a large program.
const LARGE_CODE: u64 = 4096;

const FLOATS: [f64; 12] =
    [0.0, 1.0, -1.0, 0.5, 2.0, 0.1, -0.0, 1e-300, 1e300, f64::INFINITY, -f64::INFINITY, f64::NAN];

pub(crate) struct Tester<'c> {
    machine: Machine<'c, Sampler>,
    seeds: Rng,
    /// The entries that have runs left to try, and whose turn it is.
    entries: Vec<Option<usize>>,
    turn: usize,
    /// Whether an entry that has only one run was given up before the end of it.
    gave_up: bool,
    /// How many times longer a run is than one of a small program without heap contracts.
    pub weight: u64,
}

impl<'c> Tester<'c> {
    pub(crate) fn new(code: &'c Code<'c>, seed: u64) -> Self {
        let machine = Machine::new(code, Sampler::new(code.program()));
        let seeds = Rng::with_seed(seed);
        let weight = if code.program().has_heap_contract() { HEAP_WEIGHT } else { 1 };
        let weight = weight * (1 + code.size() as u64 / LARGE_CODE);
        Self { machine, seeds, entries: entries(code.program()), turn: 0, gave_up: false, weight }
    }

    /// Whether further rounds would only repeat runs.
    pub(crate) fn is_spent(&self) -> bool {
        self.entries.is_empty()
    }

    /// Whether every run of the program was seen to its end.
    pub(crate) fn is_exhausted(&self) -> bool {
        self.is_spent() && !self.gave_up
    }

    /// Spends about `steps`, in equal parts on many short runs and on ever fewer longer ones, so
    /// that inputs on which the program does not end waste little.
    pub(crate) fn round(&mut self, steps: u64, findings: &mut Findings) {
        let longer =
            |&length: &u64| Some(length * RUN_GROWTH).filter(|&next| next * self.weight <= steps);
        let lengths = std::iter::successors(Some(SHORTEST_RUN), longer).collect_vec();
        let share = steps / lengths.len() as u64;
        let mut cut_off = Vec::new();
        for length in lengths {
            let mut retries = std::mem::take(&mut cut_off);
            let (mut spent, mut runs) = (0, 0u64);
            while spent < share && !self.is_spent() && !findings.is_over() {
                // Inputs start from nothing, and grow to what a run of this length can work on.
                let largest = match length {
                    SHORTEST_RUN => runs.div_ceil(4).min(8),
                    _ => length / 64,
                };
                // Every other run is one that needed more steps than it had.
                let retry = retries.pop_if(|_| runs % 2 == 0);
                let trial = retry.filter(|trial: &Trial| self.entries.contains(&trial.entry));
                let trial = trial.unwrap_or_else(|| self.next_trial(largest));
                if self.run(trial, length * self.weight, findings) == Outcome::Stopped(Stop::Steps)
                    && !trial.is_wild
                {
                    cut_off.push(trial);
                }
                spent += self.machine.steps() + RUN_OVERHEAD;
                runs += 1;
            }
        }
    }

    fn next_trial(&mut self, largest: u64) -> Trial {
        self.turn = (self.turn + 1) % self.entries.len();
        let is_wild = largest >= 8 && self.seeds.u8(..8) == 0;
        Trial { entry: self.entries[self.turn], seed: self.seeds.u64(..), largest, is_wild }
    }

    fn run(&mut self, trial: Trial, steps: u64, findings: &mut Findings) -> Outcome {
        self.machine.domain.start_run(trial);
        let outcome = findings.run(&mut self.machine, trial.entry, steps);
        let could_go_on =
            outcome == Outcome::Stopped(Stop::Steps) && steps * RUN_GROWTH <= LAST_ROUND_STEPS;
        if !self.machine.domain.was_asked && !could_go_on {
            self.gave_up |= matches!(outcome, Outcome::Stopped(stop) if !stop.is_the_end());
            self.entries.retain(|&entry| entry != trial.entry);
        }
        outcome
    }
}

/// All that determines a run.
#[derive(Clone, Copy)]
pub(crate) struct Trial {
    pub entry: Option<usize>,
    pub seed: u64,
    /// The bound on [`Sampler::size`].
    pub largest: u64,
    /// Whether integers may be of any size. Such a run is not given more steps if it needs them.
    pub is_wild: bool,
}

/// Answers at random. Each run has habits of its own, so that some runs are made of only equal
/// numbers, only constants, or nearly only `true`.
pub(crate) struct Sampler {
    rng: Rng,
    constants: Constants,
    /// The scale of this run's inputs. At zero, every answer is zero.
    size: i64,
    /// The bound on its integers.
    magnitude: i64,
    /// How many more elements and constructors its inputs may have.
    room: i64,
    /// Chances out of 16: of a constant, of a repeated integer, of a negative one, and of `true`.
    constant: u8,
    repeat: u8,
    negative: u8,
    truth: u8,
    /// If not zero, the direction in which each integer lies from the one before.
    drift: i64,
    /// Whether runs may have a drift. Random data is seldom sorted, as many a `requires` wants it.
    may_drift: bool,
    integers: Vec<i64>,
    /// The rest of a string constant that is being spelled out, last byte first.
    spelling: Vec<u8>,
    was_asked: bool,
}

impl Sampler {
    pub(crate) fn new(program: &Program) -> Self {
        Self {
            rng: Rng::with_seed(0),
            constants: Constants::of(program),
            size: 0,
            magnitude: 0,
            room: 0,
            constant: 0,
            repeat: 0,
            negative: 0,
            truth: 0,
            drift: 0,
            may_drift: program.has_heap_contract(),
            integers: Vec::new(),
            spelling: Vec::new(),
            was_asked: false,
        }
    }

    pub(crate) fn start_run(&mut self, Trial { seed, largest, is_wild, .. }: Trial) {
        self.rng.seed(seed);
        // Each order of magnitude is as likely as any other.
        let halvings = self.rng.u32(0..largest.max(2).ilog2());
        self.size = (largest >> halvings) as i64;
        self.magnitude = if is_wild { 1 << self.rng.u32(4..=62) } else { self.size };
        self.room = 4 * self.size;
        self.constant = self.pick(&[0, 0, 4, 12]);
        self.repeat = self.pick(&[0, 0, 4, 12]);
        self.negative = self.pick(&[0, 0, 4, 8]);
        self.truth = self.pick(&[8, 8, 2, 14]);
        self.drift = if self.may_drift { self.pick(&[0, 0, 0, 0, 1, 1, 1, -1]) } else { 0 };
        self.integers.clear();
        self.spelling.clear();
        self.was_asked = false;
    }

    fn pick<T: Copy>(&mut self, options: &[T]) -> T {
        options[self.rng.usize(..options.len())]
    }

    fn chance(&mut self, sixteenths: u8) -> bool {
        self.rng.u8(..16) < sixteenths
    }

    /// One of the program's constants, in the runs that use them.
    fn constant<T: Clone>(&mut self, kind: impl Fn(&Constants) -> &Vec<T>) -> Option<T> {
        let wanted = self.chance(self.constant);
        self.rng.choice(kind(&self.constants)).filter(|_| wanted).cloned()
    }

    fn integer(&mut self) -> i64 {
        let nudge = self.pick(&[0, 0, 0, 1, 1, -1, -1, 2, -2]);
        let last = self.integers.last().copied().filter(|_| self.drift != 0);
        // Now and then it starts again, for the next list or a value to look for.
        let value = if let Some(last) = last.filter(|_| self.rng.i64(0..=self.size + 2) > 0) {
            last + self.drift * self.rng.i64(i64::from(self.repeat == 0)..=2)
        } else if let Some(constant) = self.constant(|constants| &constants.integers) {
            constant + nudge
        } else if !self.integers.is_empty() && self.chance(self.repeat) {
            self.integers[self.rng.usize(..self.integers.len())] + nudge
        } else {
            self.rng.i64(0..=self.magnitude) * if self.chance(self.negative) { -1 } else { 1 }
        };
        let range = Expected::MACHINE_INTEGERS;
        let value = value.clamp(*range.start(), *range.end());
        self.integers.push(value);
        value
    }

    fn length(&mut self) -> i64 {
        self.spelling = self.constant(|constants| &constants.strings).unwrap_or_default();
        self.spelling.reverse();
        let length = match self.spelling.len() {
            0 => self.rng.i64(0..=self.size.min(self.room).max(0)),
            length => length as i64,
        };
        self.room -= length;
        length
    }

    fn character(&mut self) -> u8 {
        self.spelling.pop().unwrap_or_else(|| match self.constant(|c| &c.characters) {
            Some(constant) => constant,
            None if self.chance(self.negative) => self.rng.u8(..),
            None => self.rng.u8(b'a'..=b'a' + self.size.min(25) as u8),
        })
    }

    fn float(&mut self) -> f64 {
        match self.constant(|constants| &constants.floats) {
            Some(constant) => constant,
            None if self.chance(8) => self.pick(&FLOATS),
            None => self.integer() as f64 / 4.0,
        }
    }

    /// Constructor 0 ends a list or a tree, so it becomes rarer as the size grows.
    fn constructor(&mut self, count: u32) -> u32 {
        self.room -= 1;
        if self.room < 0 && self.chance(14) {
            0
        } else {
            let goes_on = self.rng.i64(0..=self.size) > 1;
            self.rng.u32(u32::from(goes_on)..count)
        }
    }
}

impl Domain for Sampler {
    type Symbol = Infallible;

    fn answer(&mut self, question: &Question) -> Option<Operand<Infallible>> {
        self.was_asked = true;
        let value = match question.expected {
            _ if self.size == 0 => 0,
            Expected::Int => self.integer(),
            Expected::Below(bound) if self.chance(8) => self.integer().rem_euclid(bound),
            Expected::Below(bound) => self.rng.i64(0..bound),
            Expected::Bool => self.chance(self.truth).into(),
            Expected::Char => self.character().into(),
            Expected::Float => self.float().to_bits() as i64,
            Expected::Length => self.length(),
            Expected::Constructor(count) => self.constructor(count).into(),
            Expected::Alias(count) if self.chance(self.repeat) => self.rng.u32(1..=count).into(),
            Expected::Alias(_) => 0,
        };
        Some(Operand { value: value.into(), symbol: None })
    }
}

/// The literals of a program.
#[derive(Default)]
struct Constants {
    integers: Vec<i64>,
    characters: Vec<u8>,
    strings: Vec<Vec<u8>>,
    floats: Vec<f64>,
}

impl Constants {
    fn of(program: &Program) -> Self {
        let mut constants = Self::default();
        for expr in &program.exprs {
            match &expr.kind {
                ExprKind::Literal(literal) => constants.add(literal),
                ExprKind::Match(_, arms) | ExprKind::Try(_, arms) => {
                    arms.iter().for_each(|Arm { pattern, .. }| constants.add_pattern(pattern));
                }
                _ => {}
            }
        }
        constants.integers.sort_unstable();
        constants.integers.dedup();
        constants.characters = constants.integers.iter().flat_map(|&n| u8::try_from(n)).collect();
        constants
    }

    fn add(&mut self, literal: &Literal) {
        match literal {
            Literal::Int(value) => self.integers.push(*value),
            Literal::String(bytes) => self.strings.push(bytes.to_vec()),
            Literal::Float(value) => self.floats.push(*value),
            Literal::Bool(_) => {}
        }
    }

    fn add_pattern(&mut self, pattern: &Pattern) {
        match pattern {
            Pattern::Any => {}
            Pattern::Literal(literal) => self.add(literal),
            Pattern::Range(low, high) => self.integers.extend([*low, *high].map(i64::from)),
            Pattern::Bind(_, inner) => self.add_pattern(inner),
            Pattern::Or(first, second) => [first, second].iter().for_each(|p| self.add_pattern(p)),
            Pattern::Tuple(parts) | Pattern::Construct(_, parts) | Pattern::Array(parts) => {
                parts.iter().for_each(|part| self.add_pattern(part));
            }
        }
    }
}
