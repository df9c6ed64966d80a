//! The work on a large rung one check at a time, each with only the clauses that bear on it.
//!
//! Those are quick to solve, one hard check does not hold up the rest, and most of them are the same
//! after an edit, so that the queue has their answers.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use hornpipe_chc::{Slice, Strategy};
use hornpipe_horn::{Focus, Lens, Sharpness};
use hornpipe_logic::{CheckId, HornOutcome, Model, Outcome, System, Term};
use itertools::Itertools;

use super::effort::Situation;
use super::plan::Plan;
use super::rungs::{
    SWEEP_CHECKS, SWEEP_CLAUSES, SWEEP_MOST_CHECKS, SWEEP_REPETITION, SWEEP_SHARPENINGS,
};
use crate::queue::Account;

#[derive(Debug)]
pub(super) struct Sweep {
    system: Arc<System>,
    lens: Lens,
    account: Account,
    /// Whether it goes before the first attempt on all checks together.
    pub(super) leads: bool,
    /// The checks whose clauses are yet to be made.
    waiting: Vec<CheckId>,
    spots: BTreeMap<CheckId, Spot>,
    /// Models of the rung's rules, each with the checks whose queries it excludes.
    pub(super) models: Vec<(Vec<CheckId>, Model)>,
}

/// The work on one check.
#[derive(Debug)]
struct Spot {
    system: Arc<System>,
    focus: Focus,
    size: u64,
    sharpness: Sharpness,
    sharpenings: u32,
    plan: Plan,
    is_running: bool,
    is_tried: bool,
}

impl Sweep {
    /// `None` if `system` is solved faster as it is.
    pub(super) fn new(system: &Arc<System>, checks: &[CheckId], account: Account) -> Option<Self> {
        let queried = system.clauses.iter().map(|it| &it.head).filter(|head| head.atom().is_none());
        if system.clauses.len() < SWEEP_CLAUSES || queried.unique().count() < SWEEP_CHECKS {
            return None;
        }
        let mut sweep = Self {
            system: Arc::clone(system),
            lens: Lens::new(system),
            account,
            leads: false,
            waiting: checks.into(),
            spots: BTreeMap::new(),
            models: Vec::new(),
        };
        // Where each check needs most of the system, one attempt on all saves the repetition.
        let mut room = (checks.len() <= SWEEP_MOST_CHECKS).then(|| SWEEP_REPETITION * size(system));
        while let Some(left) = room
            && let Some(check) = sweep.waiting.pop()
        {
            room = left.checked_sub(sweep.aim(check, Sharpness::default(), 0).size);
        }
        sweep.leads = room.is_some();
        Some(sweep)
    }

    fn aim(&mut self, check: CheckId, sharpness: Sharpness, sharpenings: u32) -> &Spot {
        let (system, focus) = self.lens.focus(&self.system, check, &sharpness);
        let mut plan = Plan::for_proof_only();
        // Their models do not come back.
        [Strategy::Pairs, Strategy::Equations].into_iter().for_each(|one| plan.give_up_on(one));
        let (system, is_running, is_tried) = (Arc::new(system), false, false);
        let spot = Spot {
            size: size(&system),
            system,
            focus,
            sharpness,
            sharpenings,
            plan,
            is_running,
            is_tried,
        };
        self.spots.entry(check).insert_entry(spot).into_mut()
    }

    /// Whether every check has had an answer to its first attempt.
    pub(super) fn has_tried_all(&self) -> bool {
        self.waiting.is_empty() && self.spots.values().all(|spot| spot.is_tried)
    }

    /// The cheapest attempt on one of `checks`, which are in order, and its bid.
    pub(super) fn offer(
        &mut self,
        checks: &[CheckId],
        situation: Situation,
    ) -> Option<(Duration, CheckId, Slice)> {
        let is_wanted = |check: &CheckId| checks.binary_search(check).is_ok();
        self.spots.retain(|check, _| is_wanted(check));
        self.waiting.retain(is_wanted);
        if self.spots.values().all(|spot| spot.is_tried || spot.is_running)
            && let Some(check) = self.waiting.pop()
        {
            self.aim(check, Sharpness::default(), 0);
        }
        let idle = self.spots.iter_mut().filter(|(_, spot)| !spot.is_running);
        let offers = idle.filter_map(|(check, spot)| {
            let slice = spot.plan.peek(&spot.system, None, situation.remaining)?;
            // Most first attempts take a small part of their slice.
            let cost = if spot.is_tried { slice.time } else { Duration::ZERO };
            Some((spot.size, (self.account.bid(cost), *check, slice)))
        });
        offers.min_by_key(|(size, (bid, ..))| (*bid, *size)).map(|(_, offer)| offer)
    }

    /// Takes up the latest offer, and gives the clauses to solve.
    pub(super) fn accept(&mut self, check: CheckId) -> Arc<System> {
        let spot = self.spots.get_mut(&check).expect("it has just been offered");
        spot.plan.advance();
        spot.is_running = true;
        Arc::clone(&spot.system)
    }

    /// Takes the outcome of an attempt that left `unused` of its slice. Says whether it proves `check`.
    pub(super) fn record(
        &mut self,
        check: CheckId,
        slice: Slice,
        unused: Duration,
        outcome: HornOutcome,
    ) -> bool {
        let Some(mut spot) = self.spots.remove(&check) else { return false };

        match outcome {
            Outcome::Proved(model) => {
                let Some(model) = spot.focus.model(&self.system, &model) else { return false };
                self.keep(check, model);
                return true;
            }
            Outcome::Refuted(derivation) => {
                let used = spot.focus.origins(&derivation);
                while spot.sharpenings < SWEEP_SHARPENINGS
                    && spot.sharpness.sharpen(&self.lens, &used)
                {
                    if self.aim(check, spot.sharpness.clone(), spot.sharpenings + 1).system
                        != spot.system
                    {
                        break;
                    }
                    self.spots.remove(&check);
                }
            }
            Outcome::Unknown(cause) => {
                // Only this is charged, so that other rungs wait for as long as answers keep coming.
                self.account.charge(slice.time.saturating_sub(unused));
                spot.plan.note_failure(slice, &cause, unused);
                self.spots.insert(check, Spot { is_running: false, is_tried: true, ..spot });
            }
        }
        false
    }

    /// Models of the same rules can be conjoined, unless their functions would clash.
    fn keep(&mut self, check: CheckId, model: Model) {
        let mut plain = self.models.iter_mut().filter(|(_, kept)| kept.functions.is_empty());
        let Some((checks, kept)) = plain.next().filter(|_| model.functions.is_empty()) else {
            return self.models.push((vec![check], model));
        };
        checks.push(check);
        for (kept, formula) in kept.formulas.iter_mut().zip(model.formulas) {
            if formula.as_bool() != Some(true) {
                *kept = Term::and([kept.clone(), formula]);
            }
        }
    }
}

fn size(system: &System) -> u64 {
    let terms = system.clauses.iter().flat_map(|clause| clause.terms());
    terms.map(|term| u64::from(term.size())).sum()
}
