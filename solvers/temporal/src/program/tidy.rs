//! Shortens a conjecture for people to read.

use std::time::Instant;

use hornpipe_logic::Outcome;
use hornpipe_logic::effect::{Case, Effect, Entailment, Events, Form, plainly_implies};

use super::simplify::union;
use crate::{entail, simplify};

/// Larger sequences are not compared.
const LARGEST: u32 = 120;

/// `effect` without the alternatives that others contain, in the smallest form that is found.
pub(super) fn tidy(effect: &Effect, deadline: Instant) -> Effect {
    let mut cases = effect.cases.clone();
    for position in (0..cases.len()).rev() {
        let Case { guard, events, .. } = cases.remove(position);
        let wider = cases.iter().filter(|other| plainly_implies(&guard, &other.guard));
        let wider = Events::union(wider.map(|other| other.events.clone()));
        let events = shorten(&events, &wider, deadline);
        cases.insert(position, Case::new(guard, events));
    }
    simplify(&cases.into_iter().collect(), deadline)
}

/// `events` without its redundant alternatives, and without those that are among `others`.
fn shorten(events: &Events, others: &Events, deadline: Instant) -> Events {
    let within = |part: &Events| part.map_operands(|it| shorten(it, &Events::bot(), deadline));
    let mut parts: Vec<_> = events.alternatives().iter().map(within).collect();
    for position in (0..parts.len()).rev() {
        let part = parts.remove(position);
        let rest = Events::union(parts.iter().chain([others]).cloned());
        if !is_within(&part, &rest, deadline) {
            parts.insert(position, part);
        }
    }
    factor(parts)
}

/// Whether `part` lies in `whole` whatever their counters are, which takes no arithmetic.
fn is_within(part: &Events, whole: &Events, deadline: Instant) -> bool {
    let (left, right) = (part.without_counters(true), whole.without_counters(false));
    let goal = Entailment { names: Vec::new(), left: left.into(), right: right.into() };
    !whole.is_bot()
        && Instant::now() < deadline
        && part.size() + whole.size() <= LARGEST
        && matches!(entail(&goal, deadline), Outcome::Proved(_))
}

/// The union, in which alternatives that begin alike share their beginning.
fn factor(parts: Vec<Events>) -> Events {
    let mut groups: Vec<Events> = Vec::new();
    for part in parts {
        let first = part.split_first().0;
        match groups.iter_mut().find(|it| it.split_first().0 == first && *first.form() != Form::Emp)
        {
            Some(group) => *group = union(group, &part),
            None => groups.push(part),
        }
    }
    Events::union(groups)
}
