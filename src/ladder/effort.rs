//! The work on one rung's clauses: on all open checks together, and on ever smaller parts.

use std::collections::BTreeSet;
use std::sync::Arc;
use std::time::Duration;

use hornpipe_chc::{Slice, Strategy};
use hornpipe_logic::{Cause, CheckId, Head, HornOutcome, Model, System};
use rustc_hash::{FxHashMap, FxHashSet};

use super::plan::Plan;
use super::rungs::{PARTS_WEIGHT, SWEEP_WEIGHT};
use super::sweep::{SpotOffer, Sweep, Swept};
use super::{Proof, Rung};
use crate::queue::{Account, Receipt};
use crate::solve::graver;

/// Checks that are tried together, in order.
pub(super) type Group = Vec<CheckId>;

#[derive(Debug)]
pub(super) struct Effort {
    pub(super) system: Arc<System>,
    /// The checks whose queries have a derivation here, so that this rung cannot prove them.
    dropped: BTreeSet<CheckId>,
    troubles: FxHashMap<CheckId, Cause>,
    plans: FxHashMap<Group, Plan>,
    /// What the plan for a new group starts as.
    first_plan: Plan,
    whole: Account,
    has_begun: bool,
    /// Present once the checks have been split.
    parts: Option<(Account, Vec<Group>)>,
    /// The checks that an attempt had proved when it gave up on the others.
    easy: Group,
    /// Whether it has been decided if there is to be a sweep.
    is_surveyed: bool,
    sweep: Option<Sweep>,
}

/// An attempt that is ready to be made.
#[derive(Clone, Debug)]
pub(super) struct Offer {
    pub(super) bid: Duration,
    pub(super) group: Group,
    pub(super) slice: Slice,
    pub(super) reach: Reach,
}

/// How much of a rung an attempt is about.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Reach {
    /// All its open checks.
    Whole,
    /// Some of them.
    Part,
    /// One, with only the clauses that bear on it.
    Spot,
}

/// What decides which attempts are worth making.
#[derive(Clone, Copy)]
pub(super) struct Situation<'a> {
    pub(super) open: &'a BTreeSet<CheckId>,
    pub(super) engine: Option<Strategy>,
    pub(super) remaining: Duration,
}

impl Effort {
    pub(super) fn new(system: Arc<System>, account: Account, first_plan: Plan) -> Self {
        Self {
            system,
            dropped: BTreeSet::new(),
            troubles: FxHashMap::default(),
            plans: FxHashMap::default(),
            first_plan,
            whole: account,
            has_begun: false,
            parts: None,
            easy: Group::new(),
            is_surveyed: false,
            sweep: None,
        }
    }

    /// The least that it could bid.
    pub(super) fn floor(&self) -> Duration {
        let parts = self.parts.iter().map(|(account, _)| account);
        let others = parts.chain([&self.whole]).map(|account| account.bid(Duration::ZERO));
        let easy = (!self.easy.is_empty()).then_some(Duration::ZERO);
        others.chain(easy).chain(self.sweep.iter().map(Sweep::floor)).min().unwrap_or_default()
    }

    /// The cheapest attempt that is left.
    pub(super) fn offer(&mut self, situation: Situation) -> Option<Offer> {
        let all = || situation.open.difference(&self.dropped).copied().collect::<Group>();
        let is_wanted = |check| situation.open.contains(&check) && !self.dropped.contains(&check);
        if !self.is_surveyed && situation.engine.is_none() {
            self.is_surveyed = true;
            self.sweep = Sweep::new(&self.system, all(), self.whole.heavier(SWEEP_WEIGHT));
        }
        // There may be thousands of these, so they come before anything that looks at every check.
        if let Some(sweep) = self.sweep.as_mut().filter(|sweep| sweep.leads())
            && let Some(offer) = sweep.offer_untried(is_wanted, situation)
        {
            return Some(offer.into());
        }
        let sweep = self.sweep.as_mut().filter(|it| it.went_first() || !self.troubles.is_empty());
        let spot = sweep.and_then(|sweep| sweep.offer(is_wanted, situation)).map(Offer::from);
        let all = all();
        if let Some(offer) = self.offer_easy(&all, situation) {
            return Some(offer);
        }
        let is_sweeping = self.sweep.as_ref().is_some_and(|it| it.went_first() && it.is_busy());
        let whole = self.peek(&all, situation).map(|slice| {
            // Most clauses are settled at once, so the first attempt goes before more are made.
            let cost = match (self.has_begun, is_sweeping) {
                (true, _) => slice.time,
                (false, true) => slice.time / SWEEP_WEIGHT,
                (false, false) => Duration::ZERO,
            };
            Offer { bid: self.whole.bid(cost), group: all.clone(), slice, reach: Reach::Whole }
        });
        if self.parts.is_none() && self.is_stuck(&all) {
            self.parts = Some((self.whole.branch(PARTS_WEIGHT), vec![all]));
        }
        let part = self.offer_part(situation);
        [whole, part, spot].into_iter().flatten().min_by_key(|offer| offer.bid)
    }

    /// The easy checks go first, once, so that a hard one does not leave them unknown.
    fn offer_easy(&mut self, all: &Group, situation: Situation) -> Option<Offer> {
        self.easy.retain(|check| all.binary_search(check).is_ok());
        let group = self.easy.clone();
        let slice = self.peek(&group, situation)?;
        Some(Offer { bid: Duration::ZERO, group, slice, reach: Reach::Whole })
    }

    /// Notes that an attempt on `group` lacks a proof only for the `hard` checks.
    pub(super) fn note_hard(&mut self, group: &Group, hard: &BTreeSet<CheckId>) {
        let easy: Group = group.iter().copied().filter(|check| !hard.contains(check)).collect();
        if !self.plans.contains_key(&easy) {
            self.easy = easy;
        }
    }

    fn offer_part(&mut self, situation: Situation) -> Option<Offer> {
        let (account, mut waiting) = self.parts.take()?;
        let (mut parts, mut best) = (Vec::new(), None::<Offer>);
        while let Some(mut group) = waiting.pop() {
            group.retain(|check| situation.open.contains(check) && !self.dropped.contains(check));
            if self.is_stuck(&group) {
                let later = group.split_off(group.len() / 2);
                waiting.extend([later, group]);
            } else if let Some(slice) = self.peek(&group, situation) {
                let bid = account.bid(slice.time);
                if best.as_ref().is_none_or(|best| bid < best.bid) {
                    best = Some(Offer { bid, group: group.clone(), slice, reach: Reach::Part });
                }
                parts.push(group);
            }
        }
        parts.reverse();
        self.parts = Some((account, parts));
        best
    }

    fn peek(&mut self, group: &Group, situation: Situation) -> Option<Slice> {
        if group.is_empty() {
            return None;
        }
        let plan = self.plans.entry(group.clone()).or_insert_with(|| self.first_plan.clone());
        let clauses = || clauses_for(&self.system, self.sweep.as_ref(), group);
        plan.peek(clauses, situation.engine, situation.remaining)
    }

    /// Whether `group` can be split, and has had its cheap attempts.
    fn is_stuck(&self, group: &Group) -> bool {
        group.len() > 1 && self.plans.get(group).is_some_and(Plan::is_past_first_round)
    }

    /// Takes up an offer, and gives the clauses to solve.
    pub(super) fn accept(&mut self, offer: &Offer) -> (Arc<System>, Receipt) {
        if let Some(sweep) = self.sweep.as_mut().filter(|_| offer.reach == Reach::Spot) {
            return (sweep.accept(offer.group[0]), Receipt::unpaid(offer.slice.time));
        }
        self.has_begun = true;
        if offer.group == self.easy {
            self.easy.clear();
        }
        self.plans.entry(offer.group.clone()).or_default().advance();
        let receipt = self.account(offer).charge(offer.slice.time);
        (clauses_for(&self.system, self.sweep.as_ref(), &offer.group), receipt)
    }

    /// The proofs that the sweep has found, on `rung`.
    pub(super) fn swept(&self, rung: Rung) -> impl Iterator<Item = Proof> {
        let models = self.sweep.iter().flat_map(|sweep| sweep.models.models(&self.system));
        models.map(move |(checks, model)| Proof {
            rung,
            system: with_queries(&self.system, &checks),
            checks,
            model,
        })
    }

    /// The proof by a `model` of the clauses that [`Self::accept`] gave for `checks`.
    pub(super) fn proof(
        &self,
        rung: Rung,
        checks: Group,
        system: Arc<System>,
        mut model: Model,
    ) -> Proof {
        if self.sweep.is_some() {
            // What is outside the cone has no rules there, so the model says nothing about it.
            let used: FxHashSet<_> =
                system.clauses.iter().flat_map(|it| &it.body).map(|it| it.predicate).collect();
            let outside = model.formulas.iter_mut_enumerated().filter(|(id, _)| !used.contains(id));
            outside.for_each(|(_, formula)| *formula = true.into());
        }
        Proof { rung, checks, system, model }
    }

    /// Takes the outcome of an attempt of the sweep, and says whether that proves its check.
    pub(super) fn record_spot(
        &mut self,
        offer: &Offer,
        unused: Duration,
        outcome: HornOutcome,
    ) -> bool {
        let Some(sweep) = &mut self.sweep else { return false };
        match sweep.record(offer.group[0], offer.slice, unused, outcome) {
            Swept::Proved => return true,
            Swept::Unsolved(cause) => self.note_trouble(&offer.group, &cause),
            Swept::Inconclusive => {}
        }
        false
    }

    pub(super) fn account(&mut self, offer: &Offer) -> &mut Account {
        match &mut self.parts {
            Some((account, _)) if offer.reach == Reach::Part => account,
            _ => &mut self.whole,
        }
    }

    /// Notes an attempt without an answer, which left `unused` of its slice.
    pub(super) fn note_failure(&mut self, offer: &Offer, cause: Cause, unused: Duration) {
        let plan = self.plans.entry(offer.group.clone()).or_default();
        plan.note_failure(offer.slice, &cause, unused);
        self.note_trouble(&offer.group, &cause);
    }

    fn note_trouble(&mut self, group: &Group, cause: &Cause) {
        for check in group {
            let cause = graver(self.troubles.remove(check), cause.clone());
            self.troubles.insert(*check, cause);
        }
    }

    pub(super) fn drop_check(&mut self, check: CheckId) {
        self.dropped.insert(check);
    }

    pub(super) fn has_dropped(&self, check: CheckId) -> bool {
        self.dropped.contains(&check)
    }

    /// Why a check that is not dropped has not been proved here.
    pub(super) fn trouble(&self, check: CheckId) -> Cause {
        self.troubles.get(&check).cloned().unwrap_or(Cause::Timeout)
    }
}

impl From<SpotOffer> for Offer {
    fn from((bid, check, slice): SpotOffer) -> Self {
        Self { bid, group: vec![check], slice, reach: Reach::Spot }
    }
}

/// What an attempt on `group` is given. On a large rung that is only what can lead to its queries,
/// so that a few checks get no more time than they would by themselves.
fn clauses_for(system: &Arc<System>, sweep: Option<&Sweep>, group: &Group) -> Arc<System> {
    sweep.map_or_else(|| with_queries(system, group), |sweep| Arc::new(sweep.lens.cone(group)))
}

/// The rules, and the queries of `group`.
fn with_queries(system: &Arc<System>, group: &Group) -> Arc<System> {
    let is_wanted = |head: &Head| match head {
        Head::Atom(_) => true,
        Head::False(check) => group.binary_search(check).is_ok(),
    };
    let mut system = Arc::clone(system);
    if !system.clauses.iter().all(|clause| is_wanted(&clause.head)) {
        Arc::make_mut(&mut system).clauses.retain(|clause| is_wanted(&clause.head));
    }
    system
}
