//! Climbs the ladder until every check is proved, on one rung or another.

use std::collections::BTreeSet;
use std::sync::Arc;
use std::time::{Duration, Instant};

use hornpipe_chc::Strategy;
use hornpipe_core::Encoding;
use hornpipe_logic::{Cause, CheckId, Derivation, Diagnostic, Head, Model, Outcome, Span, System};
use rustc_hash::{FxHashMap, FxHashSet};
use serde::{Deserialize, Serialize};

use super::effort::{Effort, Offer, Reach, Situation};
use super::plan::Plan;
use super::rungs::{FIRST_ROUND, FIRST_TRANSLATION, GROWTH, TYPES_FIRST, TYPES_PART};
use super::{Clauses, Rung, Subject};
use crate::Limits;
use crate::memory::Deep;
use crate::queue::{
    Account, Agenda, Answer, Goal, Obligation, Queue, Receipt, Reply, horn_outcome,
};
use crate::solve::graver;

/// A checked model of a rung's rules and of the queries of some checks.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Proof {
    /// Where the clauses come from.
    pub rung: Rung,
    /// The checks that it proves.
    pub checks: Vec<CheckId>,
    /// The clauses.
    pub system: Arc<System>,
    /// Their model.
    pub model: Model,
}

/// What the ladder has established about a check.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Standing {
    /// A [`Proof`] covers it, or the rung's clauses have no query for it.
    Proved(Rung),
    /// No entry can call the function that it is in.
    Unused,
}

/// Why a check is not proved.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Doubt {
    /// The engine has no answer.
    Unsolved(Cause),
    /// The program cannot be turned into clauses.
    Untranslatable(Diagnostic),
    /// Even the most precise clauses let it fail.
    Derivable,
    /// The proof about the heap has given up, for this reason.
    Heap(String),
    /// Its proof assumes the check at this place, which is not proved.
    Assumes(Span),
    /// Another check failed, so little time was spent on this one, or its proof assumes that one.
    CutShort,
}

/// A checked derivation, with the check, the rung and the clauses that it belongs to.
type Refutation = (CheckId, Rung, Arc<System>, Derivation);

/// How far a rung has come.
#[derive(Debug)]
enum Stage {
    /// Its clauses are to be made within this time.
    Waiting(Account, Duration),
    Translating(Account, Duration),
    Solving(Box<Effort>),
    /// Its clauses are those of this rung.
    Same(Rung),
    Untranslatable(Diagnostic),
    Failed(Cause),
}

/// What an obligation of a [`Climb`] is for.
#[derive(Debug)]
pub(crate) struct Step {
    rung: Rung,
    /// `None` for making the rung's clauses.
    attempt: Option<(Offer, Arc<System>, Receipt)>,
}

/// What a [`Climb`] would do with a slot.
#[derive(Debug)]
pub(crate) struct Bid {
    pub(crate) amount: Duration,
    rung: Rung,
    offer: Option<Offer>,
}

#[derive(Debug)]
pub(crate) struct Climb {
    subject: Subject,
    engine: Option<Strategy>,
    limits: Limits,
    stages: Vec<Stage>,
    /// Until when only the rungs that give every function a type are given time.
    pub(crate) types_until: Option<Instant>,
    pub(crate) open: BTreeSet<CheckId>,
    pub(crate) standings: FxHashMap<CheckId, Standing>,
    pub(crate) proofs: Vec<Proof>,

    refutations: Vec<Refutation>,
    check_count: usize,
}

/// Works on an agenda that contains climbs. If `types` are wanted, the rungs that give every function
/// one have the first turn to themselves: `reserve` tells each climb when that ends. It is no
/// deadline, which would cut short the attempts of the other engines.
pub(crate) fn ascend<A: Agenda>(
    queue: &Queue,
    agenda: &mut A,
    types: bool,
    limits: Limits,
    reserve: fn(&mut A, Option<Instant>),
) {
    if types {
        reserve(agenda, Some(Instant::now() + TYPES_FIRST.min(limits.remaining() / TYPES_PART)));
        queue.run(agenda, limits);
        reserve(agenda, None);
    }
    queue.run(agenda, limits);
}

impl Climb {
    pub(crate) fn new(
        subject: Subject,
        check_count: usize,
        engine: Option<Strategy>,
        limits: Limits,
    ) -> Self {
        let waiting = |rung: Rung| Stage::Waiting(rung.recipe().account, FIRST_TRANSLATION);
        Self {
            subject,
            engine,
            limits,
            stages: Rung::all().map(waiting).collect(),
            types_until: None,
            open: (0..check_count).map(CheckId::new).collect(),
            standings: FxHashMap::default(),
            proofs: Vec::new(),
            refutations: Vec::new(),
            check_count,
        }
    }

    /// The cheapest thing that is left to try.
    pub(crate) fn bid(&mut self) -> Option<Bid> {
        let remaining = self.limits.remaining();
        let situation = Situation { open: &self.open, engine: self.engine, remaining };
        let is_open = self.types_until.is_none_or(|until| until <= Instant::now());
        let may_run = |rung: &Rung| is_open || rung.is_modular();
        let rungs = Rung::all().zip(&mut self.stages).filter(|(rung, _)| may_run(rung));
        let mut best = None::<Bid>;
        for (rung, stage) in rungs {
            let beats = |amount| best.as_ref().is_none_or(|best| amount < best.amount);
            let bid = match stage {
                Stage::Waiting(account, _) if !self.open.is_empty() => {
                    Some(Bid { amount: account.bid(Duration::ZERO), rung, offer: None })
                }
                // On a large rung, an offer takes work to make.
                Stage::Solving(effort) if beats(effort.floor()) => {
                    effort.offer(situation).map(|it| Bid { amount: it.bid, rung, offer: Some(it) })
                }
                _ => None,
            };
            best = bid.filter(|bid| beats(bid.amount)).or(best);
        }
        // With no earlier rung to wait for, a delay would only let the search for failing runs go first.
        let head_start = Rung::all().filter(may_run).map(Rung::delay).min().unwrap_or_default();
        best.map(|bid| Bid { amount: bid.amount.saturating_sub(head_start), ..bid })
    }

    /// What begins while types have the turn must not keep the other rungs waiting once that is
    /// over. Only the plainest rung may go on, since a large program has no types without it.
    fn longest_slice(&self, rung: Rung) -> Duration {
        match self.types_until.and_then(|until| until.checked_duration_since(Instant::now())) {
            None => Duration::MAX,
            Some(_) if Rung::all().find(|it| it.is_modular()) == Some(rung) => {
                self.limits.remaining() / TYPES_PART
            }
            Some(left) => left.max(FIRST_ROUND),
        }
    }

    /// Takes up the latest bid.
    pub(crate) fn accept(&mut self, Bid { rung, offer, .. }: Bid) -> Obligation<Step> {
        let longest = self.longest_slice(rung);
        let stage = &mut self.stages[rung.index()];
        match (&mut *stage, offer) {
            (Stage::Solving(effort), Some(mut offer)) => {
                offer.slice.time = offer.slice.time.min(longest);
                let (system, receipt) = effort.accept(&offer);
                let goal = Goal::Horn(Arc::clone(&system), offer.slice.strategy);
                let slice = offer.slice.time;
                let checks = match offer.reach {
                    Reach::Spot => format!(
                        "check {} in {} clauses",
                        offer.group[0].index() + 1,
                        system.clauses.len()
                    ),
                    _ => format!("{} of {} checks", offer.group.len(), self.check_count),
                };
                let title = format!("{rung}, {checks}, {}", offer.slice.strategy);
                let purpose = Step { rung, attempt: Some((offer, system, receipt)) };
                Obligation { goal, purpose, slice, title }
            }
            (&mut Stage::Waiting(mut account, slice), None) => {
                account.charge(slice);
                let purpose = Step { rung, attempt: None };
                *stage = Stage::Translating(account, slice);
                let goal = Goal::Clauses(self.subject.clone(), rung);
                Obligation { goal, purpose, slice, title: rung.to_string() }
            }
            _ => unreachable!("nothing happens between a bid and its acceptance"),
        }
    }

    /// Only a translation that runs out of time counts against its rung.
    fn record_translation(&mut self, rung: Rung, reply: Reply) {
        let Stage::Translating(account, slice) = self.stages[rung.index()] else { return };
        // If even the first clauses take this long, so will those of every other rung.
        if matches!(reply, Err(Cause::Timeout)) && !self.has_clauses() {
            for stage in &mut self.stages {
                if let Stage::Waiting(_, other) = stage {
                    *other = (slice * GROWTH).max(*other);
                }
            }
        }
        self.stages[rung.index()] = match reply {
            Ok(Answer::Clauses(Ok(clauses))) => self.adopt(rung, clauses),
            Ok(Answer::Clauses(Err(diagnostic))) => Stage::Untranslatable(diagnostic),
            Ok(other) => Stage::Failed(other.out_of_place()),
            Err(Cause::Timeout) => Stage::Waiting(account, slice * GROWTH),
            Err(cause) => Stage::Failed(cause),
        };
    }

    fn adopt(&mut self, rung: Rung, Clauses { system, used }: Clauses) -> Stage {
        let queried: FxHashSet<_> = system.clauses.iter().filter_map(|c| query(&c.head)).collect();
        for check in (0..self.check_count).map(CheckId::new).filter(|c| !queried.contains(c)) {
            if !self.subject.is_seen(check) {
                continue;
            }
            let standing =
                if used.contains(&check) { Standing::Proved(rung) } else { Standing::Unused };
            self.settle(check, standing);
        }
        match self.efforts().find(|(_, effort)| effort.system == system) {
            Some((earlier, _)) => {
                // Freeing large clauses here could take seconds, and miss the deadline.
                drop(Deep::new(system));
                Stage::Same(earlier)
            }
            None => {
                let plan = if rung.is_exact() { Plan::default() } else { Plan::for_proof_only() };
                let mut effort = Effort::new(system, rung.recipe().account, plan);
                beyond(&self.refutations, rung).for_each(|check| effort.drop_check(check));
                Stage::Solving(Box::new(effort))
            }
        }
    }

    fn record_attempt(&mut self, step: Step, reply: Reply) {
        let Step { rung, attempt: Some((offer, system, receipt)) } = step else { return };
        let Stage::Solving(effort) = &mut self.stages[rung.index()] else { return };
        if offer.reach == Reach::Spot {
            if effort.record_spot(&offer, receipt.unused(), horn_outcome(reply)) {
                self.settle(offer.group[0], Standing::Proved(rung));
            }
            return;
        }
        let unused = effort.account(&offer).refund(receipt);
        if let Ok(Answer::Horn(Outcome::Unknown(_), statistics)) = &reply
            && let Some(hard) = &statistics.hard_checks
        {
            effort.note_hard(&offer.group, hard);
        }
        match horn_outcome(reply) {
            Outcome::Proved(model) => {
                let proof = effort.proof(rung, offer.group, system, model);
                proof.checks.iter().for_each(|check| self.settle(*check, Standing::Proved(rung)));
                self.proofs.push(proof);
            }
            Outcome::Refuted(derivation) => {
                let last = derivation.steps.last().map(|step| &system.clauses[step.clause].head);
                let check = last.and_then(query).expect("a checked derivation ends in a query");
                for (other, stage) in Rung::all().zip(&mut self.stages) {
                    if let Stage::Solving(effort) = stage
                        && rung.subsumes(other)
                    {
                        effort.drop_check(check);
                    }
                }
                self.refutations.push((check, rung, system, derivation));
            }
            Outcome::Unknown(cause) => {
                effort.note_failure(&offer, cause, unused);
            }
        }
    }

    fn settle(&mut self, check: CheckId, standing: Standing) {
        self.open.remove(&check);
        self.standings.entry(check).or_insert(standing);
    }

    fn efforts(&self) -> impl Iterator<Item = (Rung, &Effort)> {
        Rung::all().zip(&self.stages).filter_map(|(rung, stage)| match stage {
            Stage::Solving(effort) => Some((rung, &**effort)),
            _ => None,
        })
    }

    /// Between them these cover every check that has a query and is proved.
    pub(crate) fn into_proofs(self) -> Vec<Proof> {
        let swept: Vec<_> = self.efforts().flat_map(|(rung, effort)| effort.swept(rung)).collect();
        swept.into_iter().chain(self.proofs).collect()
    }

    /// Whether it is known which checks are unused.
    pub(crate) fn has_clauses(&self) -> bool {
        self.efforts().next().is_some()
    }

    /// A derivation for `check` in clauses that lose nothing of the higher-order problem.
    pub(crate) fn exact_refutation(&self, check: CheckId) -> Option<(&System, &Derivation)> {
        let exact = Rung::all().find(|rung| rung.is_exact())?;
        let home = match self.stages[exact.index()] {
            Stage::Same(earlier) => earlier,
            _ => exact,
        };
        let found = self.refutations.iter().find(|found| (found.0, found.1) == (check, home));
        found.map(|(_, _, system, derivation)| (&**system, derivation))
    }

    /// Whether an open check has a derivation in clauses that keep all data. Then it probably fails.
    pub(crate) fn suspects_a_failure(&self) -> bool {
        let mut refuted = self.refutations.iter();
        refuted.any(|(check, rung, ..)| {
            rung.recipe().encoding == Encoding::Exact && self.open.contains(check)
        })
    }

    /// Why `check` is still open.
    pub(crate) fn doubt(&self, check: CheckId) -> Doubt {
        if self.exact_refutation(check).is_some() {
            return Doubt::Derivable;
        }
        let (mut cause, mut untranslatable) = (None, None);
        for stage in &self.stages {
            let trouble = match stage {
                Stage::Waiting(..) | Stage::Translating(..) => Cause::Timeout,
                Stage::Solving(effort) if !effort.has_dropped(check) => effort.trouble(check),
                Stage::Failed(cause) => cause.clone(),
                Stage::Untranslatable(diagnostic) => {
                    untranslatable.get_or_insert(diagnostic);
                    continue;
                }
                Stage::Solving(_) | Stage::Same(_) => continue,
            };
            cause = Some(graver(cause, trouble));
        }
        let untranslatable = untranslatable.cloned().map(Doubt::Untranslatable);
        cause.map(Doubt::Unsolved).or(untranslatable).unwrap_or(Doubt::Derivable)
    }

    /// Takes the reply to an obligation.
    pub(crate) fn record(&mut self, step: Step, reply: Reply) {
        match step.attempt {
            None => self.record_translation(step.rung, reply),
            Some(_) => self.record_attempt(step, reply),
        }
    }

    /// Whether an attempt can still prove an open check.
    pub(crate) fn wants(&self, step: &Step) -> bool {
        match (&step.attempt, &self.stages[step.rung.index()]) {
            (Some((offer, ..)), Stage::Solving(effort)) => {
                let is_doomed = |check: &CheckId| {
                    let has_failed =
                        !self.open.contains(check) && !self.standings.contains_key(check);
                    has_failed || effort.has_dropped(*check)
                };
                offer.group.iter().any(|check| self.open.contains(check))
                    && !offer.group.iter().any(is_doomed)
            }
            _ => !self.open.is_empty(),
        }
    }
}

/// The checks that `rung` has no hope of proving, as a rung at least as precise could not.
fn beyond(refutations: &[Refutation], rung: Rung) -> impl Iterator<Item = CheckId> {
    refutations.iter().filter(move |found| found.1.subsumes(rung)).map(|found| found.0)
}

fn query(head: &Head) -> Option<CheckId> {
    match head {
        Head::Atom(_) => None,
        Head::False(check) => Some(*check),
    }
}
