//! The agenda that proves the temporal clauses of a pointer program.
//!
//! The calls that must meet one `after` clause are tried together, and in halves where that fails.
//! Any other clause of a large program is first tried on the excerpt that it depends on, so that
//! the work for each does not grow with the rest.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use hornpipe_check::temporal::excerpt;
use hornpipe_logic::pointer::{Action, Call, History, ProcedureId, Program};
use hornpipe_logic::{Cause, CheckId};
use hornpipe_temporal::program::Proved;

use super::goal::{Answer, Goal};
use crate::pointer::{self, Gap, Stage};
use crate::queue::{self, Account, Agenda, Obligation, Receipt, Reply};

/// The first turn of each check.
const FIRST_SLICE: Duration = Duration::from_millis(600);
/// Its share of the time, beside the other provers and the search for failing runs.
const ACCOUNT: Account = Account::new(Duration::ZERO, 16);
/// An excerpt is worth a turn of its own if it leaves out so many procedures.
const LEAST_SAVING: usize = 16;

/// The search for proofs of some temporal checks. It waits until it has a program to
/// [`follow`](Self::follow).
#[derive(Debug)]
pub(crate) struct Prover {
    program: Option<Arc<Program>>,
    account: Account,
    stages: BTreeMap<CheckId, Stage<Proved>>,
    /// For a check that is tried with others, all of them.
    groups: BTreeMap<CheckId, Arc<[CheckId]>>,
    /// For each `emits` or `satisfies` check that has had no turn, the procedures that have it.
    untried: BTreeMap<CheckId, Vec<ProcedureId>>,
}

/// What an obligation of a [`Prover`] is for.
#[derive(Debug)]
pub(crate) struct Step {
    program: Arc<Program>,
    checks: Vec<CheckId>,
    is_excerpt: bool,
    slice: Duration,
    receipt: Receipt,
}

impl Prover {
    /// Sets out to prove `checks`.
    pub(crate) fn new(checks: impl IntoIterator<Item = CheckId>) -> Self {
        let stages = checks.into_iter().map(|check| (check, Stage::new(None))).collect();
        let (groups, untried) = Default::default();
        Self { program: None, account: ACCOUNT, stages, groups, untried }
    }

    /// Works on `program` from now on. It has no heap: it is the pointer program itself, or the
    /// latest [reduction](pointer::Prover::reduction) of that.
    pub(crate) fn follow(&mut self, program: &Program) {
        if !self.stages.is_empty() && self.program.as_deref() != Some(program) {
            self.program = Some(Arc::new(program.clone()));
            self.stages.values_mut().for_each(|stage| *stage = Stage::new(Some(FIRST_SLICE)));
            self.groups.clear();
            self.untried = owners(program);
            calls_by_clause(program).for_each(|checks| self.group(&checks));
        }
    }

    fn group(&mut self, checks: &[CheckId]) {
        let group = Arc::<[CheckId]>::from(checks);
        self.groups.extend(checks.iter().map(|check| (*check, Arc::clone(&group))));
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

/// For each `emits` or `satisfies` check, the procedures that have it.
fn owners(program: &Program) -> BTreeMap<CheckId, Vec<ProcedureId>> {
    let mut owners = BTreeMap::<_, Vec<_>>::new();
    for (id, procedure) in program.procedures.iter_enumerated() {
        for check in procedure.own_temporal_checks() {
            owners.entry(check).or_default().push(id);
        }
    }
    owners
}

/// For each `after` clause, the checks of the calls that must meet it.
fn calls_by_clause(program: &Program) -> impl Iterator<Item = Vec<CheckId>> {
    let mut calls = BTreeMap::<_, Vec<_>>::new();
    for command in program.procedures.iter().flat_map(|procedure| &procedure.commands) {
        if let Action::Call(Call { procedure, history: History::Continues(checks), .. }) =
            &command.action
        {
            for (clause, check) in checks.iter().enumerate() {
                calls.entry((*procedure, clause)).or_default().push(*check);
            }
        }
    }
    calls.into_values()
}

/// Whether the heap-free program of `heap` is known to have all the runs of its source.
pub(super) fn covers_every_run(heap: &pointer::Prover) -> Result<(), Gap> {
    let reduction = heap.reduction().map_err(|cause| Gap::Unsolved(cause.clone()))?;
    reduction.procedures.iter().try_for_each(|standing| heap.settle(standing, None).map(drop))
}

impl Agenda for Prover {
    type Purpose = Step;

    fn next(&mut self) -> Option<Obligation<Step>> {
        let ((check, slice), program) = (self.due()?, self.program.clone()?);
        let mut checks = self.groups.get(&check).map_or(vec![check], |group| group.to_vec());
        checks.retain(|it| self.stages.get_mut(it).and_then(Stage::begin).is_some());
        let part = self.untried.remove(&check).map(|roots| excerpt(&program, &roots));
        let part = part.filter(|it| it.procedures.len() + LEAST_SAVING <= program.procedures.len());
        let is_excerpt = part.is_some();
        let asked = part.map_or_else(|| Arc::clone(&program), Arc::new);
        Some(Obligation {
            goal: queue::Goal::Temporal(Goal::Clauses(asked, checks.clone())),
            purpose: Step {
                program,
                checks,
                is_excerpt,
                slice,
                receipt: self.account.charge(slice),
            },
            slice,
            title: format!("traces, check {}", check.index() + 1),
        })
    }

    fn record(&mut self, step: Step, reply: Reply) {
        self.account.refund(step.receipt);
        let result = match reply {
            Ok(queue::Answer::Temporal(Answer::Clauses(result))) => result,
            Ok(other) => Err(other.out_of_place()),
            Err(cause) => Err(cause),
        };
        if !self.wants(&step) {
            return;
        }
        let is_divided = result.is_err() && step.checks.len() > 1;
        if is_divided {
            step.checks.chunks(step.checks.len().div_ceil(2)).for_each(|half| self.group(half));
        }
        for check in &step.checks {
            self.stages.entry(*check).and_modify(|stage| match &result {
                Err(cause) if step.is_excerpt || is_divided && *cause != Cause::Timeout => {
                    *stage = Stage::new(Some(step.slice));
                }
                _ => stage.end(step.slice, result.clone(), |_| false),
            });
        }
    }

    fn wants(&self, step: &Step) -> bool {
        step.checks.iter().any(|check| self.stages.contains_key(check))
            && self.program.as_ref().is_some_and(|program| Arc::ptr_eq(program, &step.program))
    }
}
