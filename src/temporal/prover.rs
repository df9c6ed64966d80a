//! The agenda that proves the temporal clauses of a pointer program, one check at a time.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use hornpipe_logic::pointer::Program;
use hornpipe_logic::{Cause, CheckId};
use hornpipe_temporal::program::Proved;

use super::goal::{Answer, Goal};
use crate::pointer::{self, Gap, Stage};
use crate::queue::{self, Account, Agenda, Obligation, Receipt, Reply};

/// The first turn of each check.
const FIRST_SLICE: Duration = Duration::from_millis(600);
/// Its share of the time, beside the other provers and the search for failing runs.
const ACCOUNT: Account = Account::new(Duration::ZERO, 16);

/// The search for proofs of some temporal checks. It waits until it has a program to
/// [`follow`](Self::follow).
#[derive(Debug)]
pub(crate) struct Prover {
    program: Option<Arc<Program>>,
    account: Account,
    stages: BTreeMap<CheckId, Stage<Proved>>,
}

/// What an obligation of a [`Prover`] is for.
#[derive(Debug)]
pub(crate) struct Step {
    program: Arc<Program>,
    check: CheckId,
    slice: Duration,
    receipt: Receipt,
}

impl Prover {
    /// Sets out to prove `checks`.
    pub(crate) fn new(checks: impl IntoIterator<Item = CheckId>) -> Self {
        let stages = checks.into_iter().map(|check| (check, Stage::new(None))).collect();
        Self { program: None, account: ACCOUNT, stages }
    }

    /// Works on `program` from now on. It has no heap: it is the pointer program itself, or the
    /// latest [reduction](pointer::Prover::reduction) of that.
    pub(crate) fn follow(&mut self, program: &Program) {
        if !self.stages.is_empty() && self.program.as_deref() != Some(program) {
            self.program = Some(Arc::new(program.clone()));
            self.stages.values_mut().for_each(|stage| *stage = Stage::new(Some(FIRST_SLICE)));
        }
    }

    /// Gives up a check that has been settled.
    pub(crate) fn abandon(&mut self, check: CheckId) {
        self.stages.remove(&check);
    }

    /// What proves `check`, with all that its proof assumes. If the program has cells, `heap` is the
    /// prover whose reduction it follows.
    pub(crate) fn result(
        &self,
        check: CheckId,
        heap: Option<&pointer::Prover>,
    ) -> Result<&Proved, Gap> {
        heap.map_or(Ok(()), covers_every_run)?;
        let result = self.stages.get(&check).map_or(Err(&Cause::Timeout), |it| it.result.as_ref());
        result.map_err(|cause| Gap::Unsolved(cause.clone()))
    }

    /// The check that has waited least, and its slice.
    fn due(&self) -> Option<(CheckId, Duration)> {
        let waiting = self.stages.iter().filter_map(|(check, stage)| Some((*check, stage.slice?)));
        waiting.min_by_key(|(_, slice)| *slice)
    }

    /// What its clock would show after its next obligation, if it has one.
    pub(crate) fn bid(&self) -> Option<Duration> {
        self.due().map(|(_, slice)| self.account.bid(slice))
    }
}

/// Whether the heap-free program of `heap` is known to have all the runs of its source.
pub(super) fn covers_every_run(heap: &pointer::Prover) -> Result<(), Gap> {
    let reduction = heap.reduction().map_err(|cause| Gap::Unsolved(cause.clone()))?;
    reduction.procedures.iter().try_for_each(|standing| heap.settle(standing, None).map(drop))
}

impl Agenda for Prover {
    type Purpose = Step;

    fn next(&mut self) -> Option<Obligation<Step>> {
        let ((check, _), program) = (self.due()?, self.program.clone()?);
        let slice = self.stages.get_mut(&check)?.begin()?;
        Some(Obligation {
            goal: queue::Goal::Temporal(Goal::Clause(Arc::clone(&program), check)),
            purpose: Step { program, check, slice, receipt: self.account.charge(slice) },
            slice,
            title: format!("traces, check {}", check.index() + 1),
        })
    }

    fn record(&mut self, step: Step, reply: Reply) {
        self.account.refund(step.receipt);
        let result = match reply {
            Ok(queue::Answer::Temporal(Answer::Clause(result))) => result,
            Ok(other) => Err(other.out_of_place()),
            Err(cause) => Err(cause),
        };
        if self.wants(&step) {
            self.stages.entry(step.check).and_modify(|it| it.end(step.slice, result, |_| false));
        }
    }

    fn wants(&self, step: &Step) -> bool {
        self.stages.contains_key(&step.check)
            && self.program.as_ref().is_some_and(|program| Arc::ptr_eq(program, &step.program))
    }
}
