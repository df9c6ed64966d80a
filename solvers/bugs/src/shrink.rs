//! Makes a witness small, by editing its answers and running it again.

use std::convert::Infallible;

use dashu_int::ops::{Abs, UnsignedAbs};
use hornpipe_core::Integers;
use hornpipe_core::interpret::{
    Code, Domain, Expected, Machine, Operand, Outcome, Question, Witness,
};
use hornpipe_logic::Int;

use crate::limits;

/// Shrinking may cost this many times the failing run, within [`BUDGET`].
const RERUNS: u64 = 200;
const BUDGET: (u64, u64) = (200_000, 10_000_000);
/// The numbers of neighbouring answers that are deleted together, such as the two of a list cell.
const CHUNKS: [usize; 8] = [256, 32, 8, 5, 4, 3, 2, 1];

/// A witness for the same check that is no larger, and that fits OCaml's integers if this one does.
pub(crate) fn shrink(code: &Code, witness: Witness) -> Witness {
    let tape = Tape { answers: Vec::new(), asked: Vec::new(), integers: code.program().integers };
    let mut shrinker = Shrinker {
        code,
        machine: Machine::new(code, tape),
        steps_left: (witness.limits.steps * RERUNS).clamp(BUDGET.0, BUDGET.1),
        fits: witness.fits_machine_integers(code),
        asked: Vec::new(),
        best: witness,
    };
    shrinker.rerun(shrinker.best.answers.clone());
    shrinker.asked = shrinker.machine.domain.asked.clone();
    loop {
        let before = shrinker.best.answers.clone();
        shrinker.delete();
        shrinker.lower_together();
        shrinker.lower_each();
        if shrinker.best.answers == before {
            return shrinker.best;
        }
    }
}

/// Gives edited answers, and zero where they run out or no longer suit the question.
struct Tape {
    answers: Vec<Int>,
    asked: Vec<Expected>,
    integers: Integers,
}

impl Domain for Tape {
    type Symbol = Infallible;

    fn answer(&mut self, question: &Question) -> Option<Operand<Infallible>> {
        let answer = self.answers.get(self.asked.len());
        let answer = answer.filter(|answer| question.expected.admits(answer, self.integers));
        self.asked.push(question.expected);
        Some(Operand { value: answer.cloned().unwrap_or_default(), symbol: None })
    }
}

struct Shrinker<'c> {
    code: &'c Code<'c>,
    machine: Machine<'c, Tape>,
    steps_left: u64,
    best: Witness,
    /// Whether the best witness fits OCaml's integers, and what each of its answers stands for.
    fits: bool,
    asked: Vec<Expected>,
}

/// Fewer answers come first, then 0, 1, -1, 2, -2 and so on from the left.
fn is_simpler(new: &[Int], old: &[Int]) -> bool {
    let key = |answer: &Int| (answer.unsigned_abs(), *answer < Int::ZERO);
    new.len().cmp(&old.len()).then_with(|| new.iter().map(key).cmp(old.iter().map(key))).is_lt()
}

impl Shrinker<'_> {
    /// Whether these answers fail the same check, in a run that is not much longer.
    fn rerun(&mut self, answers: Vec<Int>) -> bool {
        let cost = answers.len() as u64 + 20;
        self.machine.domain.answers = answers;
        self.machine.domain.asked.clear();
        let outcome = self.machine.run(self.best.entry, limits(self.best.limits.steps * 2 + 500));
        self.steps_left = self.steps_left.saturating_sub(self.machine.steps() + cost);
        matches!(outcome, Outcome::Failed { check, .. } if check == self.best.check)
    }

    /// Keeps the edit if it gives a better witness.
    fn attempt(&mut self, edit: impl FnOnce(&mut Vec<Int>)) -> bool {
        if self.steps_left == 0 {
            return false;
        }
        let mut answers = self.best.answers.clone();
        edit(&mut answers);
        if !self.rerun(answers) || !is_simpler(self.machine.answers(), &self.best.answers) {
            return false;
        }
        let (answers, limits) = (self.machine.answers().to_vec(), limits(self.machine.steps()));
        let candidate = Witness { answers, limits, ..self.best };
        let fits = candidate.fits_machine_integers(self.code);
        if self.fits && !fits {
            return false;
        }
        (self.best, self.fits) = (candidate, fits);
        self.asked.clone_from(&self.machine.domain.asked);
        true
    }

    fn delete(&mut self) {
        for size in CHUNKS {
            let mut start = 0;
            while start + size <= self.asked.len() && self.steps_left > 0 {
                if !self.delete_chunk(start, size) {
                    start += if size > 8 { size } else { 1 };
                }
            }
        }
    }

    /// Tries the chunk as it is, and then as elements of the array or string before it.
    fn delete_chunk(&mut self, start: usize, size: usize) -> bool {
        let cut = |answers: &mut Vec<Int>| drop(answers.drain(start..start + size));
        let length = self.asked[..start].iter().rposition(|&asked| asked == Expected::Length);
        self.attempt(cut)
            || length.is_some_and(|length| {
                [size, 1][..size.min(2)].iter().any(|&elements| {
                    self.attempt(|answers| {
                        answers[length] -= elements;
                        cut(answers);
                    })
                })
            })
    }

    /// Lowers pairs of integers by the same amount, since a failure often needs their difference.
    fn lower_together(&mut self) {
        const NEIGHBOURS: usize = 4;
        for first in 0..self.asked.len() {
            for second in first + 1..=first + NEIGHBOURS {
                let is_integer = |position| self.asked.get(position) == Some(&Expected::Int);
                if is_integer(first) && is_integer(second) && !self.best.answers[second].is_zero() {
                    self.lower(first, |answers, amount| answers[second] -= amount);
                }
            }
        }
    }

    fn lower_each(&mut self) {
        for position in 0..self.asked.len() {
            // What fails need not be an interval, which bisection assumes.
            for simple in [0, 1, -1, 2].map(Int::from) {
                let current = self.best.answers.get(position..=position).unwrap_or_default();
                if is_simpler(std::slice::from_ref(&simple), current) {
                    self.attempt(|answers| answers[position] = simple);
                }
            }
            self.lower(position, |_, _| {});
            if self.best.answers.get(position).is_some_and(|answer| *answer < Int::ZERO) {
                self.attempt(|answers| answers[position] *= -1);
            }
        }
    }

    /// Moves an answer towards zero in halving strides. `also` is told of each amount.
    fn lower(&mut self, position: usize, also: impl Fn(&mut [Int], &Int)) {
        let len = self.asked.len();
        let is_number = self.asked.get(position).is_some_and(|&asked| asked != Expected::Float);
        let mut stride = if is_number { self.best.answers[position].clone() } else { Int::ZERO };
        while !stride.is_zero() && self.asked.len() == len && self.steps_left > 0 {
            let moved = (&stride).abs() <= (&self.best.answers[position]).abs()
                && self.attempt(|answers| {
                    answers[position] -= &stride;
                    also(answers, &stride);
                });
            if !moved {
                stride /= 2;
            }
        }
    }
}
