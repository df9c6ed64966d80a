//! The agenda for a program: the ladder, with the search for failing runs beside it.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::{Duration, Instant};

use hornpipe_core::Program;
use hornpipe_core::interpret::{Failure, Witness};
use hornpipe_logic::{Cause, CheckId};

use super::Tactics;
use super::runs::try_runs;
use crate::Limits;
use crate::ladder::rungs::{AFTER_FAILURE, FIRST_SEARCH, GROWTH, SEARCH, TYPES_FIRST};
use crate::ladder::{Climb, Step, Subject};
use crate::queue::{Account, Agenda, Answer, Finding, Goal, Obligation, Receipt, Reply, Searched};
use crate::report::Halt;

/// How long a replay may run past the deadline.
const LATE_REPLAY: Duration = Duration::from_millis(200);

pub(super) struct Search {
    program: Arc<Program>,
    limits: Limits,
    pub(super) climb: Climb,
    /// The runs that have been replayed.
    pub(super) failures: BTreeMap<CheckId, (Witness, Failure)>,
    /// Set if an engine's evidence turns out to be false.
    pub(super) fault: Option<Halt>,
    /// Whether the program can run in only one way, in which it does not fail.
    pub(super) only_runs_return: bool,
    /// Whether a proof by running is not enough.
    wants_model: bool,
    /// When to stop, now that the verdict is known.
    pub(super) last_call: Option<Instant>,

    account: Account,
    /// The next slice for finding failures; `None` while one runs, and once more are of no use.
    slice: Option<Duration>,
}

pub(super) enum Purpose {
    Prove(Step),
    Break(Receipt, Duration),
}

impl Search {
    pub(super) fn new(program: Arc<Program>, tactics: Tactics, limits: Limits) -> Self {
        let subject = Subject::Program(Arc::clone(&program));
        Self {
            climb: Climb::new(subject, program.checks.len(), tactics.engine, limits),
            program,
            limits,
            only_runs_return: false,
            wants_model: tactics.types || tactics.certificate,
            failures: BTreeMap::new(),
            fault: None,
            last_call: None,

            account: SEARCH,
            slice: None,
        }
    }

    /// Tries small inputs here, while the first worker is still getting ready.
    pub(super) fn try_small_inputs(&mut self) -> Result<(), Cause> {
        let (program, open) = (Arc::clone(&self.program), self.open());
        let (searched, witnesses) = self.limits.run(move || {
            let mut witnesses = Vec::new();
            (try_runs(&program, &open, |witness| witnesses.push(witness)), witnesses)
        })?;
        witnesses.into_iter().for_each(|witness| self.replay(witness));
        self.searched(searched, FIRST_SEARCH);
        Ok(())
    }

    fn searched(&mut self, searched: Searched, next_slice: Duration) {
        self.slice = (searched == Searched::Unfinished).then_some(next_slice);
        if searched == Searched::OnlyRunsReturn {
            self.only_runs_return = true;
            let wait = if self.wants_model { TYPES_FIRST } else { AFTER_FAILURE };
            self.last_call.get_or_insert(Instant::now() + wait);
        }
    }

    fn is_over(&self) -> bool {
        // Even after a proof by running, it takes clauses to tell which checks are unused.
        let is_shown = self.only_runs_return && !self.wants_model && self.climb.has_clauses();
        self.climb.open.is_empty() || self.fault.is_some() || is_shown
    }

    fn open(&self) -> Vec<CheckId> {
        self.climb.open.iter().copied().collect()
    }

    fn replay(&mut self, witness: Witness) {
        let program = Arc::clone(&self.program);
        let replayed = self.limits.extended(LATE_REPLAY).run(move || {
            hornpipe_check::replay(&program, &witness).map(|failure| (witness, failure))
        });
        match replayed {
            Ok(Ok((witness, failure))) => {
                self.climb.open.remove(&failure.check);
                self.failures.entry(failure.check).or_insert((witness, failure));
                self.last_call.get_or_insert(Instant::now() + AFTER_FAILURE);
            }
            Ok(Err(error)) => self.fault = Some(Halt::InternalError { message: error.to_string() }),
            Err(cause @ Cause::Crashed(_)) => self.fault = Some(cause.into()),
            // A run that cannot be replayed within the limits is no evidence.
            Err(_) => {}
        }
    }
}

impl Agenda for Search {
    type Purpose = Purpose;

    fn next(&mut self) -> Option<Obligation<Purpose>> {
        if self.is_over() {
            return None;
        }
        let slice = match (self.climb.bid(), self.slice) {
            (Some(bid), Some(slice)) if self.account.bid(slice) < bid.amount => slice,
            (Some(bid), _) => return Some(self.climb.accept(bid).map(Purpose::Prove)),
            (None, slice) => slice?,
        };
        self.slice = None;
        Some(Obligation {
            goal: Goal::Failures(Arc::clone(&self.program), self.open()),
            purpose: Purpose::Break(self.account.charge(slice), slice),
            slice,
            title: "search for failing runs".into(),
        })
    }

    fn record(&mut self, purpose: Purpose, reply: Reply) {
        match purpose {
            Purpose::Prove(step) => self.climb.record(step, reply),
            Purpose::Break(receipt, slice) => {
                self.account.refund(receipt);
                let searched = match reply {
                    Ok(Answer::Searched(searched)) => searched,
                    Err(Cause::Timeout) => Searched::Unfinished,
                    _ => Searched::Finished,
                };
                self.searched(searched, slice * GROWTH);
            }
        }
    }

    fn wants(&self, purpose: &Purpose) -> bool {
        match purpose {
            Purpose::Prove(step) => !self.is_over() && self.climb.wants(step),
            Purpose::Break(..) => !self.is_over(),
        }
    }

    fn notice(&mut self, Finding::Failure(witness): Finding) {
        self.replay(witness);
    }

    fn cut_off(&self) -> Option<Instant> {
        self.last_call
    }
}
