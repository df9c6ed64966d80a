//! The one solver of a search, on a budget.

use std::time::Instant;

use hornpipe_logic::{Cause, System, Term};
use hornpipe_smt::{Answer, Solver};

use crate::sample::Point;

/// A check that takes more steps is given up, along with the lemmas that it was about.
const EFFORT: u32 = 500_000;
/// The work in a check beyond its formulas and Z3's steps.
const CHECK_COST: u64 = 50;
const STEPS_PER_UNIT: u64 = 3;

/// Why an attempt was cut short.
pub(super) enum Stop {
    OverBudget,
    Failed(Cause),
}

pub(super) enum Verdict {
    Holds,
    /// The values of the terms that were asked for, where the goal is false.
    Fails(Point),
    Undecided,
}

/// Proves goals from one set of premises at a time.
///
/// Its work is counted from the sizes of formulas and from Z3's steps, so that a budget ends alike
/// on every run. A unit is roughly a microsecond.
pub(super) struct Prover {
    solver: Solver,
    /// Premises that the solver has yet to be given.
    premises: Option<Term>,
    in_scope: bool,
    work: u64,
    budget: u64,
    deadline: Instant,
}

impl Prover {
    pub(super) fn new(system: &System, deadline: Instant) -> Prover {
        let mut solver = Solver::new(&system.datatypes);
        solver.set_effort(EFFORT);
        solver.set_deadline(deadline);
        Prover { solver, premises: None, in_scope: false, work: 0, budget: 0, deadline }
    }

    /// Allows this much more work.
    pub(super) fn allow(&mut self, work: u64) {
        self.budget = self.work.saturating_add(work);
    }

    pub(super) fn checks(&self) -> u64 {
        self.solver.checks()
    }

    pub(super) fn spend(&mut self, work: u32) -> Result<(), Stop> {
        self.work += u64::from(work);
        if self.deadline <= Instant::now() {
            return Err(Stop::Failed(Cause::Timeout));
        }
        if self.work <= self.budget { Ok(()) } else { Err(Stop::OverBudget) }
    }

    /// Replaces the premises.
    pub(super) fn assume(&mut self, premises: &Term) {
        self.premises = Some(premises.clone());
    }

    /// Whether `goal` follows. It must be no stronger than earlier goals under the same premises,
    /// whose negations stay asserted.
    pub(super) fn prove(&mut self, goal: &Term, terms: &[Term]) -> Result<Verdict, Stop> {
        if goal.as_bool() == Some(true) || self.premises == Some(false.into()) {
            return Ok(Verdict::Holds);
        }
        self.spend(self.premises.as_ref().map_or(0, Term::size) / 2 + goal.size() / 2)?;
        let steps = self.solver.steps();
        if let Some(premises) = self.premises.take() {
            if std::mem::replace(&mut self.in_scope, true) {
                self.solver.pop();
            }
            self.solver.push();
            self.solver.assert(&premises);
        }
        self.solver.assert(&goal.not());
        let answer = self.solver.check();
        self.work += CHECK_COST + self.solver.steps().saturating_sub(steps) / STEPS_PER_UNIT;
        Ok(match answer {
            Answer::Unsat => Verdict::Holds,
            Answer::Unknown(Cause::GaveUp(_)) => Verdict::Undecided,
            Answer::Unknown(cause) => return Err(Stop::Failed(cause)),
            Answer::Sat => {
                let values = terms.iter().map(|term| self.solver.value(term)?.evaluate(&[]));
                values.collect::<Option<_>>().map_or(Verdict::Undecided, Verdict::Fails)
            }
        })
    }
}
