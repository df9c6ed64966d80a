//! The agenda for runs that never end: proofs that there is none, and lassos where there is one.
//!
//! Structural recursion is seen at once. For the rest a worker looks for lassos, ranks what needs no
//! invariant, and learns measures from runs; the ladder then proves that those measures fall.

mod structure;
mod work;

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;
use std::time::Duration;

use hornpipe_chc::Strategy;
use hornpipe_core::interpret::Divergence;
use hornpipe_core::termination::{self, Obligations, instrument};
use hornpipe_core::{CheckKind, Program};
use hornpipe_logic::{Cause, CheckId, Diagnostic, Name};
use itertools::Itertools;
use serde::{Deserialize, Serialize};

use self::work::Lesson;
pub(crate) use self::work::{Progress, Task};
use crate::Limits;
use crate::ladder::rungs::GROWTH;
use crate::ladder::{self, Climb, Doubt, Subject};
use crate::queue::{Account, Agenda, Answer, Goal, Obligation, Receipt, Reply};
use crate::solve::graver;

/// The time for the first round of work, which ends early unless the program is large.
const FIRST_ROUND: Duration = Duration::from_millis(1000);
/// The time for the second, which searches until it is over. Each later one gets more.
const SECOND_ROUND: Duration = Duration::from_millis(60);
/// The number of rounds, unless there is much time.
const ROUNDS: u32 = 5;
/// How often measures that the ladder cannot prove are replaced without a run that refutes them.
const MOST_REJECTIONS: usize = 4;

/// Why a recursion ends.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Argument {
    /// How it was shown.
    pub method: Method,
    /// Each of its functions, with its measures in OCaml's notation.
    pub measures: Vec<(Name, String)>,
}

/// A way to show that a recursion ends.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(crate) enum Method {
    /// It passes on parts of its arguments.
    Structure,
    /// It passes on parts of what its arguments yield. That counts once all other recursions end.
    Yield,
    /// Its measures fall, whatever it is called on.
    Ranking,
    /// They fall in every run of this program.
    Invariants,
}

impl Method {
    /// Its name in reports.
    pub(crate) fn name(self) -> &'static str {
        match self {
            Self::Structure | Self::Yield => "structure",
            Self::Ranking => "ranking",
            Self::Invariants => "ranking with invariants",
        }
    }
}

/// What an obligation of a [`Termination`] is for.
pub(crate) enum Step {
    Work(Receipt),
    /// A step of the climb with this number.
    Prove(usize, ladder::Step),
}

/// The ladder at work on one set of measures.
struct Ascent {
    climb: Climb,
    /// The recursions that it is about.
    recursions: Vec<usize>,
    running: usize,
}

pub(crate) struct Termination {
    /// The program, with its termination checks even if they are not asked for.
    program: Arc<Program>,
    obligations: Arc<Obligations>,
    /// The checks that are still wanted, and that an infinite run can fail.
    wanted: BTreeSet<CheckId>,
    /// The termination checks that another engine has proved.
    granted: BTreeSet<CheckId>,
    /// By position in `obligations`, the recursions that end, and what is known of the others.
    arguments: BTreeMap<usize, Argument>,
    lessons: BTreeMap<usize, Lesson>,
    ascent: Option<Ascent>,
    ascents: usize,
    /// Why the ladder did not prove the last measures of a check.
    doubts: BTreeMap<CheckId, Doubt>,
    /// Why a round of work had no answer.
    trouble: Cause,
    /// The next round of work, unless one is running.
    round: Option<u32>,
    rounds_begun: u32,
    /// The time for the first round, which is repeated with more until it is enough.
    first_slice: Duration,
    account: Account,
    engine: Option<Strategy>,
    limits: Limits,
    /// Checked runs that have not been collected.
    divergences: Vec<Divergence>,
    is_asked: bool,
}

impl Termination {
    /// The agenda for `program`, if it needs one. With `is_asked`, the program that comes back has
    /// termination checks.
    pub(crate) fn prepare(
        program: Arc<Program>,
        is_asked: bool,
        engine: Option<Strategy>,
        limits: Limits,
    ) -> Result<(Arc<Program>, Option<Self>), Cause> {
        let is_open_ended = |program: &Program, check: &CheckId| match program.checks[*check].kind {
            CheckKind::Emits | CheckKind::Satisfies => true,
            CheckKind::Termination => is_asked,
            _ => false,
        };
        if !is_asked && !program.checks.indices().any(|check| is_open_ended(&program, &check)) {
            return Ok((program, None));
        }
        let given = Arc::clone(&program);
        let (checked, narrowed, obligations, arguments) = limits.run(move || {
            let mut program = Program::clone(&given);
            let obligations = Obligations::add_to(&mut program);
            let arguments = structure::arguments(&program, &obligations);
            let mut narrowed = program.clone();
            termination::narrow_types(&mut narrowed);
            (Arc::new(program), narrowed, obligations, arguments)
        })?;
        let recursions = obligations.recursions.iter().enumerate();
        let open = recursions.filter(|(id, it)| it.is_used && !arguments.contains_key(id));
        let agenda = Self {
            wanted: checked.checks.indices().filter(|it| is_open_ended(&checked, it)).collect(),
            granted: BTreeSet::new(),
            lessons: open.map(|(id, _)| (id, Lesson::default())).collect(),
            program: Arc::new(narrowed),
            obligations: Arc::new(obligations),
            arguments,
            ascent: None,
            ascents: 0,
            doubts: BTreeMap::new(),
            trouble: Cause::Timeout,
            round: Some(0),
            rounds_begun: 0,
            first_slice: FIRST_ROUND,
            account: Account::new(Duration::ZERO, 2),
            engine,
            limits,
            divergences: Vec::new(),
            is_asked,
        };
        Ok((if is_asked { checked } else { program }, Some(agenda)))
    }

    fn check_of(&self, recursion: usize) -> CheckId {
        self.obligations.recursions[recursion].check
    }

    /// Whether some code that a run can reach has this termination check.
    pub(crate) fn is_used(&self, check: CheckId) -> bool {
        self.obligations.knots.iter().any(|knot| knot.check == check)
            || self.obligations.recursions.iter().any(|it| it.check == check && it.is_used)
    }

    /// Notes that a check needs no more work, as it fails or as another engine has proved it.
    pub(crate) fn close(&mut self, check: CheckId, is_proved: bool) {
        self.wanted.remove(&check);
        self.granted.extend(is_proved.then_some(check));
        if let Some(ascent) = &mut self.ascent {
            ascent.climb.open.remove(&check);
        }
    }

    /// The termination checks that are not proved, or not yet.
    fn in_doubt(&self) -> BTreeSet<CheckId> {
        let open = self.lessons.keys().map(|id| self.check_of(*id));
        let knots = self.obligations.knots.iter().map(|knot| knot.check);
        let mut doubted: BTreeSet<_> =
            open.filter(|it| !self.granted.contains(it)).chain(knots).collect();
        if !doubted.is_empty() {
            let leaning = self.arguments.iter().filter(|(_, it)| it.method == Method::Yield);
            doubted.extend(leaning.map(|(id, _)| self.check_of(*id)));
        }
        doubted
    }

    /// The termination checks that are proved here, each with the arguments for its recursions.
    pub(crate) fn proved(&self) -> BTreeMap<CheckId, Vec<Argument>> {
        let (in_doubt, mut proved) = (self.in_doubt(), BTreeMap::<_, Vec<_>>::new());
        let open: BTreeSet<_> = self.lessons.keys().map(|id| self.check_of(*id)).collect();
        for (id, argument) in self.arguments.iter().filter(|_| self.is_asked) {
            let check = self.check_of(*id);
            if !in_doubt.contains(&check) && !open.contains(&check) {
                proved.entry(check).or_default().push(argument.clone());
            }
        }
        proved
    }

    /// The runs that have been found since the last time, by the check that each fails.
    pub(crate) fn take_divergences(&mut self) -> Vec<(CheckId, Divergence)> {
        self.divergences.drain(..).map(|found| (found.stem.check, found)).collect()
    }

    /// Why `check` is still open, if it is a termination check.
    pub(crate) fn doubt(&self, check: CheckId) -> Option<Doubt> {
        (self.program.checks[check].kind == CheckKind::Termination).then(|| self.obstacle(check))
    }

    fn obstacle(&self, check: CheckId) -> Doubt {
        let gave_up = |why: &str| Doubt::Unsolved(Cause::GaveUp(why.into()));
        if let Some(knot) = self.obligations.knots.iter().find(|knot| knot.check == check) {
            return Doubt::Untranslatable(Diagnostic::new(
                self.program.checks[check].span,
                &knot.reason,
            ));
        }
        let lessons =
            || self.lessons.iter().filter(|it| self.check_of(*it.0) == check).map(|it| it.1);
        let climbing = self.ascent.as_ref().filter(|it| it.climb.open.contains(&check));
        match climbing.map(|it| it.climb.doubt(check)).or(self.doubts.get(&check).cloned()) {
            _ if lessons().next().is_none() => gave_up(
                "it walks a sequence that is finite only if the rest of the program terminates",
            ),
            Some(doubt @ (Doubt::Unsolved(_) | Doubt::Untranslatable(_))) => doubt,
            None if !lessons().any(|lesson| lesson.is_given_up) => {
                Doubt::Unsolved(self.trouble.clone())
            }
            _ => gave_up("neither a ranking function nor a run that never ends was found"),
        }
    }

    fn has_work(&self) -> bool {
        !self.wanted.is_empty() && !self.in_doubt().is_empty()
    }

    fn slice(&self, round: u32) -> Duration {
        if round == 0 { self.first_slice } else { later_slice(round) }
    }

    /// What the next round of work would bid for a slot. The first comes before all else.
    fn working_bid(&self) -> Option<Duration> {
        let round =
            self.round.filter(|it| has_round(*it, self.limits.remaining()) && self.has_work())?;
        Some(if round == 0 { Duration::ZERO } else { self.account.bid(self.slice(round)) })
    }

    /// The cheapest thing that is left to try.
    pub(crate) fn bid(&mut self) -> Option<Duration> {
        self.review();
        let climbing = self.ascent.as_mut().and_then(|it| it.climb.bid()).map(|bid| bid.amount);
        climbing.into_iter().chain(self.working_bid()).min()
    }

    /// Takes what the ladder has proved, and gives up measures for which it has nothing left to try.
    fn review(&mut self) {
        let Some(Ascent { climb, recursions, running }) = &mut self.ascent else { return };
        let is_spent = *running == 0 && climb.bid().is_none();
        for id in recursions.iter() {
            let check = self.obligations.recursions[*id].check;
            let Some(lesson) = self.lessons.get_mut(id) else { continue };
            if climb.standings.contains_key(&check) {
                let measures = std::mem::take(&mut lesson.shown);
                self.arguments.insert(*id, Argument { method: Method::Invariants, measures });
                self.lessons.remove(id);
            } else if is_spent && climb.open.contains(&check) {
                let doubt = climb.doubt(check);
                let is_hopeful =
                    doubt == Doubt::Derivable && lesson.rejected.len() < MOST_REJECTIONS;
                lesson.rejected.extend(lesson.candidate.take());
                lesson.is_given_up = !is_hopeful;
                self.doubts.insert(check, doubt);
                if is_hopeful && self.round.is_some() {
                    self.round = Some(0);
                }
            }
        }
        if is_spent {
            self.ascent = None;
        }
    }

    /// Starts the ladder anew, on the checks for all of whose recursions there are measures.
    fn ascend(&mut self) {
        let has_none = self.lessons.iter().filter(|(_, lesson)| lesson.candidate.is_none());
        let has_none: BTreeSet<_> = has_none.map(|(id, _)| self.check_of(*id)).collect();
        let is_ready = |check| self.wanted.contains(&check) && !has_none.contains(&check);
        let ready =
            self.lessons.keys().copied().filter(|id| is_ready(self.check_of(*id))).collect_vec();
        let claim = |id: &usize| {
            Some((&self.obligations.recursions[*id], self.lessons[id].candidate.as_deref()?))
        };
        let claims = ready.iter().filter_map(claim).collect_vec();
        let purpose = termination::Purpose::Proof;
        let program = (!claims.is_empty()).then(|| instrument(&self.program, &claims, purpose));
        self.ascents += 1;
        self.ascent = program.flatten().map(|program| {
            let (count, subject) = (program.checks.len(), Subject::Program(Arc::new(program)));
            let mut climb = Climb::new(subject, count, self.engine, self.limits);
            climb.open = ready.iter().map(|id| self.check_of(*id)).collect();
            Ascent { climb, recursions: ready, running: 0 }
        });
    }

    fn record_progress(&mut self, Progress { ranked, lessons, divergences, .. }: Progress) {
        let mut has_changed = false;
        for (id, mut learnt) in lessons {
            let Some(lesson) = self.lessons.get_mut(&id) else { continue };
            // The ladder may have given up on measures while the worker was testing them.
            if learnt.candidate.as_ref().is_some_and(|it| lesson.rejected.contains(it)) {
                learnt.candidate = None;
            }
            has_changed |= learnt.candidate != lesson.candidate;
            let rejected =
                learnt.rejected.into_iter().chain(lesson.rejected.drain(..)).unique().collect();
            *lesson = Lesson {
                rejected,
                is_given_up: lesson.is_given_up || learnt.is_given_up,
                ..learnt
            };
        }
        for (id, argument) in ranked {
            has_changed |= self.lessons.remove(&id).is_some_and(|it| it.candidate.is_some());
            self.arguments.insert(id, argument);
        }
        divergences.iter().for_each(|found| self.close(found.stem.check, false));
        self.divergences.extend(divergences);
        if has_changed {
            self.ascend();
        }
    }
}

impl Agenda for Termination {
    type Purpose = Step;

    fn next(&mut self) -> Option<Obligation<Step>> {
        self.review();
        let working = self.working_bid();
        if let Some(ascent) = &mut self.ascent
            && let Some(bid) =
                ascent.climb.bid().filter(|bid| working.is_none_or(|it| bid.amount <= it))
        {
            ascent.running += 1;
            let obligation = ascent.climb.accept(bid).map(|step| Step::Prove(self.ascents, step));
            return Some(Obligation {
                title: format!("termination, {}", obligation.title),
                ..obligation
            });
        }
        let round = working.and_then(|_| self.round.take())?;
        self.rounds_begun = self.rounds_begun.max(round + 1);
        let task = Task {
            program: Arc::clone(&self.program),
            obligations: Arc::clone(&self.obligations),
            wanted: self.wanted.clone(),
            in_doubt: self.in_doubt(),
            lessons: self.lessons.clone(),
            round,
        };
        let slice = self.slice(round);
        Some(Obligation {
            goal: Goal::Termination(Box::new(task)),
            purpose: Step::Work(self.account.charge(slice)),
            slice,
            title: "search for ranking functions and lassos".into(),
        })
    }

    fn record(&mut self, step: Step, reply: Reply) {
        match step {
            Step::Work(receipt) => {
                self.account.refund(receipt);
                let is_unfinished = match &reply {
                    Ok(Answer::Termination(progress)) => progress.is_unfinished,
                    other => matches!(other, Err(Cause::Timeout)),
                };
                if is_unfinished && self.rounds_begun == 1 {
                    (self.rounds_begun, self.first_slice) = (0, self.first_slice * GROWTH);
                }
                self.round = Some(self.rounds_begun);
                match reply {
                    Ok(Answer::Termination(progress)) => self.record_progress(*progress),
                    Ok(other) => self.trouble = other.out_of_place(),
                    Err(cause) => self.trouble = graver(Some(self.trouble.clone()), cause),
                }
            }
            Step::Prove(number, step) => {
                if let Some(ascent) = self.ascent.as_mut().filter(|_| number == self.ascents) {
                    ascent.running -= 1;
                    ascent.climb.record(step, reply);
                }
            }
        }
        self.review();
    }

    fn wants(&self, step: &Step) -> bool {
        match (step, &self.ascent) {
            (Step::Work(_), _) => self.has_work(),
            (Step::Prove(number, step), Some(ascent)) => {
                *number == self.ascents && ascent.climb.wants(step)
            }
            (Step::Prove(..), None) => false,
        }
    }
}

fn later_slice(round: u32) -> Duration {
    SECOND_ROUND.saturating_mul(GROWTH.saturating_pow(round - 1))
}

/// Further rounds seldom help on a fast machine, so they take only a small part of the time `left`.
fn has_round(round: u32, left: Duration) -> bool {
    round < ROUNDS || later_slice(round) <= left / GROWTH
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_long_time_limit_brings_more_rounds() {
        let rounds =
            |seconds| (0..).take_while(|it| has_round(*it, Duration::from_secs(seconds))).count();
        assert_eq!([1, 60, 120, 600, 365 * 24 * 3600].map(rounds), [5, 5, 6, 7, 15]);
    }
}
