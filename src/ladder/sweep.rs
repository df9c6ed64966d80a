//! The work on a large rung one check at a time, each with only the clauses that bear on it.
//!
//! Those are quick to solve, one hard check does not hold up the rest, and most of them are the same
//! after an edit, so that the queue has their answers.

use std::collections::BTreeSet;
use std::sync::Arc;
use std::time::Duration;

use hornpipe_chc::{Slice, Strategy};
use hornpipe_horn::{Focus, Lens, Sharpness, Union};
use hornpipe_logic::{Cause, CheckId, HornOutcome, Outcome, System};
use itertools::Itertools;
use rustc_hash::FxHashMap;

use super::effort::Situation;
use super::plan::{Plan, first_round};
use super::rungs::{
    SWEEP_CHECKS, SWEEP_CLAUSES, SWEEP_REPETITION, SWEEP_SAMPLE, SWEEP_SHARPENINGS,
};
use crate::queue::Account;

#[derive(Debug)]
pub(super) struct Sweep {
    pub(super) lens: Lens,
    account: Account,
    /// Present if it goes before the attempts on all checks together: for as long as its failed
    /// attempts take less than this.
    lead: Option<Duration>,
    /// How large its sharpened clauses may yet be together before it loses the lead.
    room: u64,
    /// The checks whose clauses are yet to be made.
    waiting: Vec<CheckId>,
    /// The checks whose clauses have had no attempt, by the size of those.
    untried: BTreeSet<(u64, CheckId)>,
    /// The checks whose last attempt had no answer.
    unsolved: BTreeSet<CheckId>,
    spots: FxHashMap<CheckId, Spot>,
    /// What the attempts have proved.
    pub(super) models: Union,
}

/// The work on one check.
#[derive(Debug)]
struct Spot {
    system: Arc<System>,
    focus: Focus,
    sharpness: Sharpness,
    sharpenings: u32,
    plan: Plan,
}

/// An attempt on one check, and its bid.
pub(super) type SpotOffer = (Duration, CheckId, Slice);

/// What an attempt on one check has come to.
pub(super) enum Swept {
    Proved,
    /// Its clauses are too weak, or their model does not come back.
    Inconclusive,
    Unsolved(Cause),
}

impl Sweep {
    /// `None` if `system` is solved faster as it is.
    pub(super) fn new(
        system: &Arc<System>,
        checks: Vec<CheckId>,
        account: Account,
    ) -> Option<Self> {
        let queried = system.clauses.iter().map(|it| &it.head).filter(|head| head.atom().is_none());
        if system.clauses.len() < SWEEP_CLAUSES || queried.unique().count() < SWEEP_CHECKS {
            return None;
        }
        let mut sweep = Self {
            lens: Lens::new(Arc::clone(system)),
            account,
            lead: None,
            room: SWEEP_REPETITION * size(system),
            waiting: checks,
            untried: BTreeSet::new(),
            unsolved: BTreeSet::new(),
            spots: FxHashMap::default(),
            models: Union::default(),
        };
        sweep.lead = sweep.aim_within(sweep.room).then(|| first_round(system));
        Some(sweep)
    }

    /// Makes the clauses of every check, unless they look set to be larger than `room` together.
    /// Where each check needs most of the system, one attempt on all saves the repetition.
    fn aim_within(&mut self, room: u64) -> bool {
        let (all, mut used) = (self.waiting.len() as u64, 0);
        while let Some(check) = self.waiting.pop() {
            used += self.aim(check, self.spot(check, Sharpness::default(), 0));
            let paid_for = all - (self.waiting.len() as u64).saturating_sub(SWEEP_SAMPLE);
            if used * all > room * paid_for {
                return false;
            }
        }
        true
    }

    fn spot(&self, check: CheckId, sharpness: Sharpness, sharpenings: u32) -> Spot {
        let (system, focus) = self.lens.focus(check, &sharpness);
        let mut plan = Plan::for_proof_only();
        // Their models do not come back.
        [Strategy::Pairs, Strategy::Equations].into_iter().for_each(|one| plan.give_up_on(one));
        Spot { system: Arc::new(system), focus, sharpness, sharpenings, plan }
    }

    /// Puts `spot` in line for its first attempt, and gives its size.
    fn aim(&mut self, check: CheckId, spot: Spot) -> u64 {
        let size = size(&spot.system);
        self.spots.insert(check, spot);
        self.untried.insert((size, check));
        size
    }

    /// Whether it began before the attempts on all checks together.
    pub(super) fn went_first(&self) -> bool {
        self.lead.is_some()
    }

    /// Whether those still wait for its first attempts.
    pub(super) fn leads(&self) -> bool {
        self.lead.is_some_and(|left| !left.is_zero())
    }

    /// Whether some check awaits the answer to an attempt.
    pub(super) fn is_busy(&self) -> bool {
        self.spots.len() > self.unsolved.len()
    }

    /// The least that it could bid.
    pub(super) fn floor(&self) -> Duration {
        self.account.bid(Duration::ZERO)
    }

    /// The first attempt on the smallest clauses that have had none. Most such attempts take a
    /// small part of their slice, so it is not counted.
    pub(super) fn offer_untried(
        &mut self,
        is_wanted: impl Fn(CheckId) -> bool,
        situation: Situation,
    ) -> Option<SpotOffer> {
        loop {
            match self.untried.first() {
                Some(&(_, check)) if is_wanted(check) => {
                    return Some((self.floor(), check, self.peek(check, situation)?));
                }
                Some((_, check)) => {
                    self.spots.remove(check);
                    self.untried.pop_first();
                }
                None => {
                    let check =
                        std::iter::from_fn(|| self.waiting.pop()).find(|it| is_wanted(*it))?;
                    self.aim(check, self.spot(check, Sharpness::default(), 0));
                }
            }
        }
    }

    /// The cheapest attempt on a check that `is_wanted`.
    pub(super) fn offer(
        &mut self,
        is_wanted: impl Fn(CheckId) -> bool,
        situation: Situation,
    ) -> Option<SpotOffer> {
        self.spots.retain(|check, _| is_wanted(*check));
        self.unsolved.retain(|check| is_wanted(*check));
        self.offer_untried(is_wanted, situation).or_else(|| {
            let offers = self.unsolved.clone().into_iter().filter_map(|check| {
                let slice = self.peek(check, situation)?;
                Some((self.account.bid(slice.time), check, slice))
            });
            offers.min_by_key(|(bid, ..)| *bid)
        })
    }

    fn peek(&mut self, check: CheckId, situation: Situation) -> Option<Slice> {
        let Spot { plan, system, .. } = self.spots.get_mut(&check)?;
        plan.peek(|| Arc::clone(system), None, situation.remaining)
    }

    /// Takes up the latest offer, and gives the clauses to solve.
    pub(super) fn accept(&mut self, check: CheckId) -> Arc<System> {
        if !self.unsolved.remove(&check) {
            self.untried.pop_first();
        }
        let spot = self.spots.get_mut(&check).expect("it has just been offered");
        spot.plan.advance();
        Arc::clone(&spot.system)
    }

    /// Takes the outcome of an attempt that left `unused` of its slice.
    pub(super) fn record(
        &mut self,
        check: CheckId,
        slice: Slice,
        unused: Duration,
        outcome: HornOutcome,
    ) -> Swept {
        // With the lead, answers are free, so that other rungs wait for as long as they keep coming.
        if !self.leads() || matches!(outcome, Outcome::Unknown(_)) {
            let used = slice.time.saturating_sub(unused);
            self.account.charge(used);
            self.lead = self.lead.map(|left| left.saturating_sub(used));
        }
        let Some(mut spot) = self.spots.remove(&check) else { return Swept::Inconclusive };
        match outcome {
            Outcome::Proved(model) => match self.models.add(&self.lens, &spot.focus, model) {
                true => Swept::Proved,
                false => Swept::Inconclusive,
            },
            Outcome::Refuted(derivation) => {
                let used = spot.focus.origins(&derivation);
                while spot.sharpenings < SWEEP_SHARPENINGS
                    && spot.sharpness.sharpen(&self.lens, &used)
                {
                    let sharper = self.spot(check, spot.sharpness.clone(), spot.sharpenings + 1);
                    if sharper.system != spot.system {
                        self.room = self.room.saturating_sub(self.aim(check, sharper));
                        self.lead = self.lead.filter(|_| self.room > 0);
                        break;
                    }
                }
                Swept::Inconclusive
            }
            Outcome::Unknown(cause) => {
                spot.plan.note_failure(slice, &cause, unused);
                self.spots.insert(check, spot);
                self.unsolved.insert(check);
                Swept::Unsolved(cause)
            }
        }
    }
}

fn size(system: &System) -> u64 {
    let terms = system.clauses.iter().flat_map(|clause| clause.terms());
    terms.map(|term| u64::from(term.size())).sum()
}
