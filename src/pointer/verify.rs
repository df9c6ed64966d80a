//! The agenda for one of Cyclist's programs: the proof, with the search for failing runs beside it.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Instant;

use hornpipe_check::execution::{Failure, replay};
use hornpipe_core::Check;
use hornpipe_logic::pointer::{Run, Start};
use hornpipe_logic::{Cause, CheckId, Outcome};
use hornpipe_syntax::cyclist::Compiled;
use index_vec::IndexVec;
use itertools::Itertools;

use super::goal::{Answer, Goal};
use super::prover::{Method, Prover, Step};

use crate::Limits;
use crate::ladder::Doubt;
use crate::ladder::rungs::{AFTER_FAILURE, LATE_REPLAY};
use crate::observer::{Observer, Tally};
use crate::queue::{self, Agenda, Obligation, Queue, Reply};
use crate::report::Halt;
use crate::sequent::{CounterModel, Detail, Verdict};
use crate::verify::{Hunt, Turn};

/// The result of one check.
#[derive(Clone, Debug)]
pub(crate) enum Decision {
    /// No run fails there.
    Proved(Method),
    /// A run from this start does, as its replay has shown.
    Fails(Start, Box<Failure>),
    /// No run enters the procedure that it is in.
    Unused,
    /// Neither a proof nor a failing run was found.
    Unknown(Doubt),
}

/// The results for a program.
#[derive(Debug)]
pub(crate) struct Verified {
    /// Its checks.
    pub checks: IndexVec<CheckId, Check>,
    /// The result of each.
    pub decisions: IndexVec<CheckId, Decision>,
    /// The program, and what was found out about it.
    pub prover: Prover,
}

/// Proves or refutes each check of a program.
pub(crate) fn verify(
    queue: &Queue,
    Compiled { program, checks, unused }: Compiled,
    detail: Detail,
    limits: Limits,
) -> Result<Verified, Halt> {
    let mut search = Search {
        prover: Prover::new(Arc::new(program), detail),
        asked: checks.indices().filter(|check| !unused.contains(check)).collect(),
        hunt: Hunt::new(),
        has_hunted: false,
        runs: Vec::new(),
        told: None,
        last_call: None,
    };
    queue.run(&mut search, limits);
    let Search { prover, runs, last_call, .. } = search;
    let mut failures = confirm(&prover, runs, limits)?;
    let was_cut_short = last_call.is_some_and(|last_call| last_call < limits.deadline);
    let decide = |check| {
        Ok(match (failures.remove(&check), prover.result(check)) {
            _ if unused.contains(&check) => Decision::Unused,
            (None, Ok(method)) => Decision::Proved(method),
            (None, Err(gap)) => Decision::Unknown(match gap.doubt(&checks) {
                Doubt::Unsolved(Cause::Timeout) if was_cut_short => Doubt::CutShort,
                doubt => doubt,
            }),
            (Some((start, failure)), Err(_)) => Decision::Fails(start, Box::new(failure)),
            (Some((start, _)), Ok(method)) => {
                let (how, name) =
                    (method.name(), &prover.program().procedures[start.procedure].name);
                let message =
                    format!("a check that is proved by {how} fails on a call of `{name}`");
                return Err(Halt::InternalError { message });
            }
        })
    };
    Ok(Verified { decisions: checks.indices().map(decide).try_collect()?, checks, prover })
}

impl Verified {
    /// The start of the failure that comes first in the source, or else the proof if it is whole.
    pub(crate) fn evidence(&self) -> Verdict {
        let failures = self.checks.iter().zip(&self.decisions).filter_map(|found| match found {
            (check, Decision::Fails(start, _)) => Some((check.span, start)),
            _ => None,
        });
        match failures.min_by_key(|(span, _)| *span) {
            Some((_, Start { procedure, stack, cells })) => {
                let procedure = &self.prover.program().procedures[*procedure];
                Outcome::Refuted(CounterModel::of_state(procedure, stack, cells))
            }
            None => self.prover.evidence(),
        }
    }
}

/// Replays `runs`. One that cannot be replayed within the limits is no evidence.
fn confirm(
    prover: &Prover,
    runs: Vec<Run>,
    limits: Limits,
) -> Result<BTreeMap<CheckId, (Start, Failure)>, Halt> {
    let mut failures = BTreeMap::new();
    let limits = limits.extended(LATE_REPLAY);
    for run in runs {
        let (program, start) = (Arc::clone(prover.program()), run.start.clone());
        match limits.run(move || replay(&program, &run, limits.deadline)).flatten() {
            Ok(failure) => _ = failures.insert(failure.check, (start, failure)),
            Err(Cause::Timeout | Cause::OutOfMemory) => {}
            Err(cause) => return Err(Halt::InternalError { message: cause.to_string() }),
        }
    }
    Ok(failures)
}

struct Search {
    prover: Prover,
    asked: Vec<CheckId>,
    hunt: Hunt,
    has_hunted: bool,
    /// The failing runs that its latest turn has found.
    runs: Vec<Run>,
    told: Option<Tally>,
    /// When to stop, now that the verdict is known.
    last_call: Option<Instant>,
}

enum Purpose {
    Prove(Step),
    Break(Turn),
}

impl Search {
    fn is_proved(&self) -> bool {
        self.asked.iter().all(|check| self.prover.result(*check).is_ok())
    }
}

impl Agenda for Search {
    type Purpose = Purpose;

    fn next(&mut self) -> Option<Obligation<Purpose>> {
        if self.is_proved() {
            return None;
        }
        let hunting = self.hunt.bid();
        if self.prover.bid().is_some_and(|bid| hunting.is_none_or(|hunting| bid <= hunting)) {
            self.hunt.pass_over();
            return Some(self.prover.next()?.map(Purpose::Prove));
        }
        // The first turn is the same whatever has been proved by then, and so is what it finds.
        let is_proved = |check: &CheckId| self.has_hunted && self.prover.result(*check).is_ok();
        let proved = self.asked.iter().copied().filter(is_proved).collect();
        let goal = queue::Goal::Pointer(Goal::Failures(Arc::clone(self.prover.program()), proved));
        self.has_hunted = true;
        Some(self.hunt.accept(goal)?.map(Purpose::Break))
    }

    fn record(&mut self, purpose: Purpose, reply: Reply) {
        match (purpose, reply) {
            (Purpose::Prove(step), reply) => self.prover.record(step, reply),
            (
                Purpose::Break(turn),
                Ok(queue::Answer::Pointer(Answer::Failures(runs, is_complete))),
            ) => {
                self.hunt.record(turn, !is_complete);
                if !runs.is_empty() {
                    self.last_call.get_or_insert(Instant::now() + AFTER_FAILURE);
                    self.runs = runs;
                }
            }
            (Purpose::Break(turn), reply) => {
                self.hunt.record(turn, matches!(reply, Err(Cause::Timeout)));
            }
        }
    }

    fn tell(&mut self, observer: &dyn Observer) {
        let proved = self.asked.iter().filter(|check| self.prover.result(**check).is_ok()).count();
        let (failing, total) = (self.runs.len(), self.asked.len());
        Tally { settled: total.min(proved + failing), failing, total }.tell(
            &mut self.told,
            observer,
            None,
        );
    }

    fn wants(&self, purpose: &Purpose) -> bool {
        !self.is_proved()
            && match purpose {
                Purpose::Prove(step) => self.prover.wants(step),
                Purpose::Break(..) => true,
            }
    }

    fn cut_off(&self) -> Option<Instant> {
        self.last_call
    }
}
