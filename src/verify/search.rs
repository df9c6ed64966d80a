//! The search in one part of a program: the ladder and the specialists, and failing runs beside them.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;
use std::time::{Duration, Instant};

use hornpipe_core::interpret::{Divergence, Failure, Witness};
use hornpipe_core::{Aspect, Program};
use hornpipe_logic::{Cause, CheckId};

use super::runs::try_runs;
use super::specialists::{self, Specialists};
use super::{Basis, Hunt, Known, Tactics, Turn};
use crate::Limits;
use crate::ladder::rungs::{AFTER_FAILURE, LATE_REPLAY, TYPES_FIRST};
use crate::ladder::{Bid, Climb, Doubt, Step, Subject};
use crate::observer::Tally;
use crate::queue::{Agenda, Answer, Goal, Obligation, Queue, Reply, Searched};
use crate::report::Halt;
use crate::termination::{self, Argument, Termination};

pub(super) struct Search {
    pub(super) program: Arc<Program>,
    limits: Limits,
    /// If it began from what an earlier search knew, the measures that came with that.
    pub(super) recalled: Option<BTreeMap<CheckId, Vec<Argument>>>,
    pub(super) climb: Climb,
    /// If there is work for them, or else why they cannot do it.
    pub(super) specialists: Option<Result<Specialists, Doubt>>,
    /// If a run can fail some check by never ending.
    pub(super) termination: Option<Termination>,
    /// The runs that do.
    pub(super) divergences: BTreeMap<CheckId, Divergence>,
    /// The open checks that the ladder cannot see.
    unseen: BTreeSet<CheckId>,
    /// Those of them that no entry can reach.
    pub(super) unused: BTreeSet<CheckId>,
    /// What has been proved by other means than the ladder.
    pub(super) proved: BTreeMap<CheckId, Basis>,
    /// The runs that have been replayed.
    pub(super) failures: BTreeMap<CheckId, (Witness, Failure)>,
    /// Set if an engine's evidence turns out to be false.
    pub(super) fault: Option<Halt>,
    /// Whether the program can run in only one way, in which it does not fail.
    pub(super) only_runs_return: bool,
    /// Whether a proof by running is not enough.
    wants_model: bool,
    /// When to stop, now that the verdict is known.
    last_call: Option<Instant>,
    hunt: Hunt,
}

pub(super) enum Purpose {
    Prove(Step),
    Specialist(specialists::Step),
    Termination(termination::Step),
    Break(Turn),
}

/// The lines of attack, which bid for each free slot. Of equal bids the first wins.
pub(super) enum Line {
    Specialists,
    Termination,
    Ladder(Bid),
    Runs,
}

impl Search {
    /// Begins from what is `known`, and tries small inputs while the first worker gets ready.
    pub(super) fn begin(
        queue: &Queue,
        program: Program,
        known: Option<Known>,
        tactics: Tactics,
        limits: Limits,
    ) -> Result<Self, Cause> {
        let is_settled = |program: &Program| {
            known.as_ref().is_some_and(|known| program.checks.indices().all(|it| known.settles(it)))
        };
        let (program, termination) = match !tactics.termination && is_settled(&program) {
            true => (program.into(), None),
            false => {
                Termination::prepare(program.into(), tactics.termination, tactics.engine, limits)?
            }
        };
        let specialists =
            (!is_settled(&program)).then(|| Specialists::new(queue, &program, tactics, limits));
        let mut search = Self::new(program, specialists.flatten(), tactics, limits);
        if let Some(known) = known {
            search.recall(known);
        }
        search.adopt(termination);
        if !search.open().is_empty() {
            search.try_small_inputs()?;
        }
        Ok(search)
    }

    pub(super) fn new(
        program: Arc<Program>,
        specialists: Option<Result<Specialists, Doubt>>,
        tactics: Tactics,
        limits: Limits,
    ) -> Self {
        let subject = Subject::Program(Arc::clone(&program));
        let mut climb = Climb::new(subject, program.checks.len(), tactics.engine, limits);
        let is_unseen =
            |check: &CheckId| program.checks[*check].kind.aspect() != Aspect::Assertions;
        let unseen: BTreeSet<_> = climb.open.extract_if(.., is_unseen).collect();
        let used = if unseen.is_empty() { BTreeSet::new() } else { program.used_checks() };
        let is_used = |check: &CheckId| {
            used.contains(check) || program.checks[*check].kind.aspect() == Aspect::Termination
        };
        let (unseen, unused) = unseen.into_iter().partition(is_used);
        let mut search = Self {
            hunt: Hunt::stretched(program.exprs.len()),
            climb,
            specialists,
            termination: None,
            divergences: BTreeMap::new(),
            unseen,
            unused,
            proved: BTreeMap::new(),
            program,
            recalled: None,
            limits,
            only_runs_return: false,
            wants_model: tactics.types || tactics.certificate,
            failures: BTreeMap::new(),
            fault: None,
            last_call: None,
        };
        search.hear_specialists();
        search
    }

    fn recall(&mut self, Known { proved, unused, witnesses, arguments }: Known) {
        self.recalled = Some(arguments);
        proved.into_iter().for_each(|(check, basis)| self.prove(check, basis));
        unused.iter().for_each(|check| self.close(*check));
        self.unused.extend(unused);
        witnesses.into_values().for_each(|witness| self.replay(witness));
    }

    fn specialists(&mut self) -> Option<&mut Specialists> {
        self.specialists.as_mut()?.as_mut().ok()
    }

    fn hear_specialists(&mut self) {
        for check in self.open() {
            if let Some(Ok(basis)) = self.specialists().and_then(|it| it.result(check)) {
                self.prove(check, basis);
            }
        }
    }

    /// Takes on the agenda for infinite runs, if the program has one.
    fn adopt(&mut self, termination: Option<Termination>) {
        let Some(mut termination) = termination else { return };
        let checks = self.program.checks_of(Aspect::Termination);
        self.unused.extend(checks.filter(|check| !termination.is_used(*check)));
        self.unseen.retain(|check| !self.unused.contains(check));
        for check in self.program.checks.indices().filter(|check| !self.unseen.contains(check)) {
            termination.close(check, self.proved.contains_key(&check));
        }
        self.termination = Some(termination);
        self.hear_termination();
    }

    fn hear_termination(&mut self) {
        let Some(termination) = &mut self.termination else { return };
        for (check, found) in termination.take_divergences() {
            self.unseen.remove(&check);
            self.divergences.entry(check).or_insert(found);
            self.last_call.get_or_insert(Instant::now() + AFTER_FAILURE);
        }
        for (check, arguments) in termination.proved() {
            let method = arguments.iter().map(|argument| argument.method).max();
            method.into_iter().for_each(|method| self.prove(check, Basis::Measures(method)));
        }
    }

    fn prove(&mut self, check: CheckId, basis: Basis) {
        self.proved.entry(check).or_insert(basis);
        self.close(check);
    }

    fn close(&mut self, check: CheckId) {
        self.climb.open.remove(&check);
        self.unseen.remove(&check);
        if let Some(specialists) = self.specialists() {
            specialists.traces.abandon(check);
        }
        if let Some(termination) = &mut self.termination {
            termination.close(check, self.proved.contains_key(&check));
        }
    }

    /// Why `check` is still open.
    pub(super) fn doubt(&self, check: CheckId) -> Doubt {
        let endless = self.termination.as_ref().and_then(|it| it.doubt(check));
        let specialist = match &self.specialists {
            Some(Ok(specialists)) => specialists.result(check).and_then(Result::err),
            Some(Err(doubt)) if self.unseen.contains(&check) && endless.is_none() => {
                Some(doubt.clone())
            }
            _ => None,
        };
        specialist.or(endless).unwrap_or_else(|| self.climb.doubt(check))
    }

    fn try_small_inputs(&mut self) -> Result<(), Cause> {
        let (program, open) = (Arc::clone(&self.program), self.breakable());
        let (searched, witnesses) = self.limits.run(move || {
            let mut witnesses = Vec::new();
            (try_runs(&program, &open, |witness| witnesses.push(witness)), witnesses)
        })?;
        witnesses.into_iter().for_each(|witness| self.replay(witness));
        self.searched(searched);
        Ok(())
    }

    fn searched(&mut self, searched: Searched) {
        if searched == Searched::OnlyRunsReturn {
            self.hunt.give_up();
            self.only_runs_return = true;
            let wait = if self.wants_model { TYPES_FIRST } else { AFTER_FAILURE };
            self.last_call.get_or_insert(Instant::now() + wait);
        }
    }

    fn is_over(&self) -> bool {
        // Even after a proof by running, it takes clauses to tell which checks are unused.
        let is_shown = self.only_runs_return
            && !self.wants_model
            && (self.climb.has_clauses() || self.climb.open.is_empty());
        self.climb.open.is_empty() && self.unseen.is_empty()
            || self.fault.is_some()
            || is_shown
            || self.only_runs_return && self.last_call.is_some_and(|last| last <= Instant::now())
            || !self.failures.is_empty()
                && self.open().iter().all(|it| self.rests_on_a_failure(*it))
    }

    /// Whether all that the proof of `check` lacks is another check, which fails.
    pub(super) fn rests_on_a_failure(&self, check: CheckId) -> bool {
        let Doubt::Assumes(place) = self.doubt(check) else { return false };
        self.failures.keys().any(|failed| self.program.checks[*failed].span == place)
    }

    fn open(&self) -> Vec<CheckId> {
        self.climb.open.union(&self.unseen).copied().collect()
    }

    /// The open checks that a finite run can fail.
    fn breakable(&self) -> Vec<CheckId> {
        let mut open = self.open();
        open.retain(|check| self.program.checks[*check].kind.aspect() != Aspect::Termination);
        open
    }

    pub(super) fn replay(&mut self, witness: Witness) {
        let program = Arc::clone(&self.program);
        let replayed = self.limits.extended(LATE_REPLAY).run(move || {
            hornpipe_check::replay(&program, &witness).map(|failure| (witness, failure))
        });
        match replayed {
            Ok(Ok((witness, failure))) => {
                self.close(failure.check);
                self.failures.entry(failure.check).or_insert((witness, failure));
                self.last_call.get_or_insert(Instant::now() + AFTER_FAILURE);
            }
            Ok(Err(error)) => self.fault = Some(Halt::InternalError { message: error.to_string() }),
            Err(cause @ Cause::Crashed(_)) => self.fault = Some(cause.into()),
            // A run that cannot be replayed within the limits is no evidence.
            Err(_) => {}
        }
    }

    /// The line of attack that offers least for a slot, and how much.
    pub(super) fn bid(&mut self) -> Option<(Duration, Line)> {
        if self.is_over() {
            return None;
        }
        let bids = [
            self.specialists().and_then(|it| it.bid()).map(|bid| (bid, Line::Specialists)),
            self.termination.as_mut().and_then(Termination::bid).map(|it| (it, Line::Termination)),
            self.climb.bid().map(|bid| (bid.amount, Line::Ladder(bid))),
            self.hunt.bid().map(|bid| (bid, Line::Runs)),
        ];
        bids.into_iter().flatten().min_by_key(|(bid, _)| *bid)
    }

    /// Takes up the latest bid.
    pub(super) fn accept(&mut self, line: Line) -> Option<Obligation<Purpose>> {
        self.hunt.pass_over();
        Some(match line {
            Line::Specialists => self.specialists()?.next()?.map(Purpose::Specialist),
            Line::Termination => self.termination.as_mut()?.next()?.map(Purpose::Termination),
            Line::Ladder(bid) => self.climb.accept(bid).map(Purpose::Prove),
            Line::Runs => {
                let goal = Goal::Failures(Arc::clone(&self.program), self.breakable());
                self.hunt.accept(goal)?.map(Purpose::Break)
            }
        })
    }

    pub(super) fn record(&mut self, purpose: Purpose, reply: Reply) {
        match purpose {
            Purpose::Prove(step) => {
                self.climb.record(step, reply);
                self.hunt.suspect(self.climb.suspects_a_failure());
            }
            Purpose::Specialist(step) => {
                if let Some(specialists) = self.specialists() {
                    specialists.record(step, reply);
                }
                self.hear_specialists();
            }
            Purpose::Break(turn) => {
                let searched = match reply {
                    Ok(Answer::Searched(searched)) => searched,
                    Err(Cause::Timeout) => Searched::Unfinished,
                    _ => Searched::Finished,
                };
                self.hunt.record(turn, searched == Searched::Unfinished);
                self.searched(searched);
            }
            Purpose::Termination(step) => {
                if let Some(termination) = &mut self.termination {
                    termination.record(step, reply);
                }
            }
        }
        self.hear_termination();
    }

    pub(super) fn wants(&self, purpose: &Purpose) -> bool {
        match purpose {
            Purpose::Prove(step) => !self.is_over() && self.climb.wants(step),
            Purpose::Specialist(step) => {
                !self.is_over() && matches!(&self.specialists, Some(Ok(it)) if it.wants(step))
            }
            Purpose::Termination(step) => {
                !self.is_over() && self.termination.as_ref().is_some_and(|it| it.wants(step))
            }
            Purpose::Break(..) => !self.is_over(),
        }
    }

    pub(super) fn tally(&self) -> Tally {
        let total = self.program.checks.len();
        let settled = total - self.climb.open.len() - self.unseen.len();
        Tally { settled, failing: self.failures.len() + self.divergences.len(), total }
    }

    /// When to stop, if a check has failed.
    pub(super) fn after_failure(&self) -> Option<Instant> {
        self.last_call.filter(|_| self.tally().failing > 0)
    }
}
