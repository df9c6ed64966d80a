//! The formulas of `satisfies`: linear temporal logic over events, on finite and infinite traces.
//!
//! Exactly one event happens at each position. The temporal operators range over the positions
//! that have an event, so on the empty trace `always` holds, and `eventually`, `until`, `next` and
//! an event do not.

use std::collections::BTreeSet;
use std::fmt;

use serde::{Deserialize, Serialize};

use crate::Name;
use crate::effect::event_text;

/// A property of a trace.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Ltl {
    /// `true` or `false`.
    Constant(bool),
    /// The present event is this one.
    Event(Name),
    /// `not a`
    Not(Box<Ltl>),
    /// `a && b`
    And(Box<Ltl>, Box<Ltl>),
    /// `a || b`
    Or(Box<Ltl>, Box<Ltl>),
    /// `a -> b`
    Implies(Box<Ltl>, Box<Ltl>),
    /// There is a next event, and the formula holds there.
    Next(Box<Ltl>),
    /// The formula holds at each event from the present one on.
    Always(Box<Ltl>),
    /// The formula holds at some event from the present one on.
    Eventually(Box<Ltl>),
    /// The second holds at some event from the present one on, and the first at each before that.
    Until(Box<Ltl>, Box<Ltl>),
}

/// The shape of a trace. A finite one ends in a position without an event.
#[derive(Clone, Copy)]
struct Positions {
    events: usize,
    /// Where an infinite trace goes on after its last listed event.
    repeats_from: Option<usize>,
}

impl Positions {
    /// The position of the event that follows the one at `position`.
    fn after(self, position: usize) -> Option<usize> {
        if position + 1 < self.events { Some(position + 1) } else { self.repeats_from }
    }

    /// Where `goal` is reached along positions at which `path` holds.
    fn until(self, path: &[bool], goal: &[bool]) -> Vec<bool> {
        let mut truth = vec![false; self.events + 1];
        // The first sweep settles the start of the cycle, and the second what wraps round to it.
        for position in (0..self.events).rev().chain((0..self.events).rev()) {
            let later = self.after(position).is_some_and(|next| truth[next]);
            truth[position] = goal[position] || path[position] && later;
        }
        truth
    }
}

impl Ltl {
    /// Whether it holds of a finite trace.
    pub fn holds_of_finite(&self, trace: &[impl AsRef<str>]) -> bool {
        self.holds_of_lasso(trace, &[])
    }

    /// Whether it holds of `stem . cycle^w`. An empty cycle stands for a run that falls silent,
    /// whose trace is `stem`.
    pub fn holds_of_lasso<E: AsRef<str>>(&self, stem: &[E], cycle: &[E]) -> bool {
        let events: Vec<_> = stem.iter().chain(cycle).map(AsRef::as_ref).collect();
        let repeats_from = (!cycle.is_empty()).then_some(stem.len());
        self.truth(&events, Positions { events: events.len(), repeats_from })[0]
    }

    /// Its truth at each event, and then on the empty trace.
    fn truth(&self, events: &[&str], positions: Positions) -> Vec<bool> {
        let of = |formula: &Ltl| formula.truth(events, positions);
        let all = |test: &dyn Fn(usize) -> bool| (0..=events.len()).map(test).collect::<Vec<_>>();
        let negated = |truth: Vec<bool>| all(&|at| !truth[at]);
        let connect = |a: &Ltl, b: &Ltl, connective: fn(bool, bool) -> bool| {
            of(a).into_iter().zip(of(b)).map(|(a, b)| connective(a, b)).collect()
        };
        match self {
            Self::Constant(value) => all(&|_| *value),
            Self::Event(name) => all(&|at| events.get(at).is_some_and(|event| *event == &**name)),
            Self::Not(a) => negated(of(a)),
            Self::And(a, b) => connect(a, b, |a, b| a && b),
            Self::Or(a, b) => connect(a, b, |a, b| a || b),
            Self::Implies(a, b) => connect(a, b, |a, b| !a || b),
            Self::Next(a) => {
                let a = of(a);
                all(&|at| at < events.len() && positions.after(at).is_some_and(|next| a[next]))
            }
            Self::Always(a) => negated(positions.until(&all(&|_| true), &negated(of(a)))),
            Self::Eventually(a) => positions.until(&all(&|_| true), &of(a)),
            Self::Until(a, b) => positions.until(&of(a), &of(b)),
        }
    }

    /// Adds the events that it names to `found`.
    pub fn collect_events(&self, found: &mut BTreeSet<Name>) {
        match self {
            Self::Constant(_) => {}
            Self::Event(name) => {
                found.insert(name.clone());
            }
            Self::Not(a) | Self::Next(a) | Self::Always(a) | Self::Eventually(a) => {
                a.collect_events(found);
            }
            Self::And(a, b) | Self::Or(a, b) | Self::Implies(a, b) | Self::Until(a, b) => {
                a.collect_events(found);
                b.collect_events(found);
            }
        }
    }

    /// Writes it, in parentheses unless it binds at least as tightly as `needed`.
    fn write(&self, needed: u8, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        const PREFIX: u8 = 4;
        let (level, left, symbol, right) = match self {
            Self::Constant(value) => return write!(f, "{value}"),
            Self::Event(name) => return f.write_str(&event_text(name)),
            Self::Implies(a, b) => (0, Some(a), " -> ", b),
            Self::Or(a, b) => (1, Some(a), " || ", b),
            Self::And(a, b) => (2, Some(a), " && ", b),
            Self::Until(a, b) => (3, Some(a), " until ", b),
            Self::Not(a) => (PREFIX, None, "not ", a),
            Self::Next(a) => (PREFIX, None, "next ", a),
            Self::Always(a) => (PREFIX, None, "always ", a),
            Self::Eventually(a) => (PREFIX, None, "eventually ", a),
        };
        let (open, close) = if level < needed { ("(", ")") } else { ("", "") };
        f.write_str(open)?;
        left.map_or(Ok(()), |left| left.write(level + 1, f))?;
        f.write_str(symbol)?;
        right.write(level, f)?;
        f.write_str(close)
    }
}

impl fmt::Display for Ltl {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.write(0, f)
    }
}

#[cfg(test)]
mod tests {
    use super::Ltl::*;
    use super::*;

    fn event(name: &str) -> Box<Ltl> {
        Event(name.into()).into()
    }

    fn responds() -> Ltl {
        Always(Implies(event("Ask"), Eventually(event("Reply")).into()).into())
    }

    #[test]
    fn a_finite_trace_must_meet_its_obligations_before_it_ends() {
        assert!(responds().holds_of_finite(&[] as &[&str]));
        assert!(responds().holds_of_finite(&["Ask", "Ask", "Reply"]));
        assert!(!responds().holds_of_finite(&["Ask", "Reply", "Ask"]));
        assert!(!Next(Not(event("A")).into()).holds_of_finite(&["B"]));
        assert!(Next(Not(event("A")).into()).holds_of_finite(&["B", "B"]));
        assert!(!Until(event("A"), event("B")).holds_of_finite(&["A", "A"]));
        assert!(!Eventually(Not(event("A")).into()).holds_of_finite(&["A"]));
    }

    #[test]
    fn a_lasso_wraps_round_to_its_cycle_only() {
        assert!(responds().holds_of_lasso(&[], &["Reply", "Ask"]));
        assert!(!responds().holds_of_lasso(&["Reply"], &["Ask"]));
        assert!(!Until(event("A"), event("B")).holds_of_lasso(&[], &["A"]));
        let alternates = Always(Implies(event("A"), Next(event("B")).into()).into());
        assert!(alternates.holds_of_lasso(&["C"], &["B", "A"]));
        assert!(!alternates.holds_of_lasso(&["C", "B", "A"], &[]));
    }

    #[test]
    fn formulas_print_as_they_are_written() {
        assert_eq!(responds().to_string(), "always (Ask -> eventually Reply)");
        let nested = Until(Until(event("A"), event("B")).into(), Not(event("C")).into());
        assert_eq!(nested.to_string(), "(A until B) until not C");
    }
}
