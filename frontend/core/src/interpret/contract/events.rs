//! The trace of a run, and the temporal clauses that follow it event by event.

use std::collections::hash_map::Entry;
use std::rc::Rc;

use hornpipe_logic::effect::{Case, Effect, Events};
use hornpipe_logic::{CheckId, Name};
use rustc_hash::FxHashMap;

use super::progress::Remainder;

/// The memo of derivatives is emptied when it has this many.
const MEMO_SIZE: usize = 1 << 12;
/// What the derivative of one case costs in steps.
const CASE_STEPS: u64 = 8;

/// A clause of a call that has not returned.
struct Watcher<'c> {
    check: CheckId,
    state: State<'c>,
}

enum State<'c> {
    Own(Rc<Remainder<'c>>),
    /// It asks the same as the watcher at this position, which belongs to an outer call. So a
    /// recursion that checks its clause at every level mostly pays for one.
    Follows(usize),
}

/// A watcher that no rest of the trace can satisfy.
pub(super) struct Hopeless(pub usize);

#[derive(Default)]
pub(in crate::interpret) struct Trace<'c> {
    /// The history, and then what the run has emitted.
    pub events: Vec<Name>,
    /// How many of the events are a history that was made up.
    pub history: usize,
    watchers: Vec<Watcher<'c>>,
    /// The positions of the watchers that have a state of their own, in order.
    leaders: Vec<usize>,
    /// For each effect of an `after`: how many events it has read, and what may follow them.
    suffixes: FxHashMap<Effect, (usize, Option<Rc<Remainder<'c>>>)>,
    memo: Memo<'c>,
}

/// Derivatives that were taken lately. `None` has no trace.
#[derive(Default)]
struct Memo<'c>(FxHashMap<(Rc<Remainder<'c>>, Name), Option<Rc<Remainder<'c>>>>);

impl<'c> Memo<'c> {
    /// Adds the cost to `steps`. It does not depend on the memo, so that runs repeat exactly.
    fn after(
        &mut self,
        state: &Rc<Remainder<'c>>,
        event: &Name,
        steps: &mut u64,
    ) -> Option<Rc<Remainder<'c>>> {
        *steps += CASE_STEPS * state.size() as u64;
        if self.0.len() >= MEMO_SIZE {
            self.0.clear();
        }
        let derive = || Some(state.after(event)).filter(|next| !next.is_empty()).map(Rc::new);
        self.0.entry((state.clone(), event.clone())).or_insert_with(derive).clone()
    }
}

impl<'c> Trace<'c> {
    pub(super) fn clear(&mut self) {
        self.start_from(Vec::new());
        self.forget(0);
    }

    /// Puts a history in the place of the events so far.
    pub(super) fn start_from(&mut self, history: Vec<Name>) {
        (self.history, self.events) = (history.len(), history);
        self.suffixes.clear();
    }

    pub(super) fn watchers(&self) -> usize {
        self.watchers.len()
    }

    pub(super) fn check_of(&self, watcher: usize) -> CheckId {
        self.watchers[watcher].check
    }

    /// Starts to follow a clause.
    pub(super) fn watch(&mut self, check: CheckId, clause: Remainder<'c>) -> Result<(), Hopeless> {
        let (position, is_empty) = (self.watchers.len(), clause.is_empty());
        self.leaders.push(position);
        self.watchers.push(Watcher { check, state: State::Own(Rc::new(clause)) });
        if is_empty { Err(Hopeless(position)) } else { Ok(()) }
    }

    /// The first of the watchers from `first` on for which the trace may not end here.
    pub(super) fn unsatisfied(&self, first: usize) -> Option<usize> {
        (first..self.watchers.len()).find(|position| !self.state(*position).may_end())
    }

    fn state(&self, position: usize) -> Rc<Remainder<'c>> {
        let mut leader = position;
        loop {
            match &self.watchers[leader].state {
                State::Follows(outer) => leader = *outer,
                State::Own(state) => return state.clone(),
            }
        }
    }

    /// Stops following the watchers from `first` on.
    pub(super) fn forget(&mut self, first: usize) {
        self.watchers.truncate(first);
        self.leaders.truncate(self.leaders.partition_point(|leader| *leader < first));
    }

    /// Adds an event, and its cost to `steps`.
    pub(super) fn emit(&mut self, event: Name, steps: &mut u64) -> Result<(), Hopeless> {
        self.events.push(event.clone());
        let (mut seen, mut leaders) = (FxHashMap::default(), std::mem::take(&mut self.leaders));
        for &position in &leaders {
            let state = self.state(position);
            let next = self.memo.after(&state, &event, steps).ok_or(Hopeless(position))?;
            self.watchers[position].state = match seen.entry(next.clone()) {
                Entry::Occupied(outer) => State::Follows(*outer.get()),
                Entry::Vacant(entry) => {
                    entry.insert(position);
                    State::Own(next)
                }
            };
        }
        leaders.retain(|position| matches!(self.watchers[*position].state, State::Own(_)));
        self.leaders = leaders;
        Ok(())
    }

    /// Whether some suffix of the events is in `effect`. Adds the cost to `steps`.
    pub(super) fn ends_in(&mut self, effect: Effect, steps: &mut u64) -> bool {
        let (read, state) = self.suffixes.entry(effect).or_insert_with_key(|effect| {
            let anywhere = |case: &Case| Case {
                events: Events::any().star().then(&case.events),
                ..case.clone()
            };
            (0, Some(Rc::new(Remainder::Effect(effect.cases.iter().map(anywhere).collect()))))
        });
        for event in &self.events[std::mem::replace(read, self.events.len())..] {
            *state = state.as_ref().and_then(|state| self.memo.after(state, event, steps));
        }
        state.as_ref().is_some_and(|state| state.may_end())
    }
}
