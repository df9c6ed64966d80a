//! What a temporal clause still asks of the rest of a trace.

use std::collections::BTreeSet;

use hornpipe_logic::Name;
use hornpipe_logic::effect::{Effect, Word};
use hornpipe_logic::ltl::Ltl;
use itertools::Itertools;

/// A set of traces.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) enum Remainder<'c> {
    /// It has no variables.
    Effect(Effect),
    /// A disjunction of conjunctions, none of which includes another. These are finitely many.
    Formula(Vec<Demands<'c>>),
}

type Demands<'c> = BTreeSet<Demand<'c>>;

#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(super) enum Demand<'c> {
    /// That a formula have this truth.
    Formula(&'c Ltl, bool),
    /// That there be another event, or none.
    More(bool),
}

impl<'c> Remainder<'c> {
    pub(super) fn of_formula(formula: &'c Ltl) -> Self {
        Self::Formula(demand(Demand::Formula(formula, true)))
    }

    /// What may follow `event`.
    pub(super) fn after(&self, event: &Name) -> Self {
        match self {
            Self::Effect(effect) => Self::Effect(effect.after(&Some(event.clone()))),
            Self::Formula(cases) => {
                let case = |demands: &Demands<'c>| {
                    let each = demands.iter().map(|demand| demand.after(event));
                    each.fold(constant(true), |a, b| combine(true, a, b))
                };
                Self::Formula(minimal(cases.iter().flat_map(case).collect()))
            }
        }
    }

    /// Whether the trace may end here.
    pub(super) fn may_end(&self) -> bool {
        let is_met = |demand: &Demand| match *demand {
            Demand::Formula(formula, truth) => formula.holds_of_finite(&[] as &[&str]) == truth,
            Demand::More(more) => !more,
        };
        match self {
            Self::Effect(effect) => effect.nullable().as_bool() == Some(true),
            Self::Formula(cases) => cases.iter().any(|demands| demands.iter().all(is_met)),
        }
    }

    /// Whether it plainly has no trace, finite or infinite.
    pub(super) fn is_empty(&self) -> bool {
        match self {
            Self::Effect(effect) => !effect.may_start_with(&Word::default()),
            Self::Formula(cases) => cases.is_empty(),
        }
    }

    /// The number of its cases.
    pub(super) fn size(&self) -> usize {
        match self {
            Self::Effect(effect) => effect.cases.len(),
            Self::Formula(cases) => cases.len(),
        }
    }
}

impl<'c> Demand<'c> {
    fn after(self, event: &str) -> Vec<Demands<'c>> {
        let (formula, truth) = match self {
            Self::Formula(formula, truth) => (formula, truth),
            Self::More(more) => return constant(more),
        };
        let now = |part: &'c Ltl, truth| Self::Formula(part, truth).after(event);
        // Where the formula must be false, "and" and "or" change places.
        let (and, or) = (|a, b| combine(truth, a, b), |a, b| combine(!truth, a, b));
        match formula {
            Ltl::Constant(value) => constant(*value == truth),
            Ltl::Event(name) => constant((**name == *event) == truth),
            Ltl::Not(a) => now(a, !truth),
            Ltl::And(a, b) => and(now(a, truth), now(b, truth)),
            Ltl::Or(a, b) => or(now(a, truth), now(b, truth)),
            Ltl::Implies(a, b) => or(now(a, !truth), now(b, truth)),
            Ltl::Next(a) => and(demand(Self::More(truth)), demand(Self::Formula(a, truth))),
            Ltl::Always(a) => and(now(a, truth), demand(self)),
            Ltl::Eventually(a) => or(now(a, truth), demand(self)),
            Ltl::Until(a, b) => or(now(b, truth), and(now(a, truth), demand(self))),
        }
    }
}

fn constant<'c>(truth: bool) -> Vec<Demands<'c>> {
    truth.then(Demands::new).into_iter().collect()
}

fn demand(demand: Demand) -> Vec<Demands> {
    vec![[demand].into()]
}

/// The conjunction if `needs_both`, and else the disjunction.
fn combine<'c>(needs_both: bool, a: Vec<Demands<'c>>, b: Vec<Demands<'c>>) -> Vec<Demands<'c>> {
    minimal(match needs_both {
        true => a.iter().cartesian_product(&b).map(|(a, b)| a | b).collect(),
        false => [a, b].concat(),
    })
}

fn minimal(mut cases: Vec<Demands>) -> Vec<Demands> {
    cases.sort_by(|a, b| (a.len(), a).cmp(&(b.len(), b)));
    let mut kept: Vec<Demands> = Vec::new();
    for case in cases {
        if !kept.iter().any(|weaker| weaker.is_subset(&case)) {
            kept.push(case);
        }
    }
    kept
}

#[cfg(test)]
mod tests {
    use super::*;

    const EVENTS: [&str; 3] = ["A", "B", "C"];

    /// Every formula over `A` and `B` with this many operators.
    fn formulas(operators: usize) -> Vec<Ltl> {
        let Some(inner) = operators.checked_sub(1) else {
            return vec![Ltl::Event("A".into()), Ltl::Event("B".into())];
        };
        let unary = [Ltl::Not, Ltl::Next, Ltl::Always, Ltl::Eventually];
        let applied = unary.into_iter().cartesian_product(formulas(inner));
        let mut all = applied.map(|(operator, a)| operator(a.into())).collect_vec();
        for left in 0..=inner {
            for (a, b) in formulas(left).into_iter().cartesian_product(formulas(inner - left)) {
                let binary = [Ltl::And, Ltl::Or, Ltl::Implies, Ltl::Until];
                all.extend(binary.map(|operator| operator(a.clone().into(), b.clone().into())));
            }
        }
        all
    }

    fn compare(formula: &Ltl, remainder: &Remainder, trace: &mut Vec<&str>) {
        assert_eq!(remainder.may_end(), formula.holds_of_finite(trace), "{formula} on {trace:?}");
        let is_short = trace.len() < 3;
        for event in EVENTS.into_iter().filter(|_| is_short) {
            assert!(!(remainder.is_empty() && formula.holds_of_lasso(trace, &[event])));
            trace.push(event);
            compare(formula, &remainder.after(&event.into()), trace);
            trace.pop();
        }
    }

    #[test]
    fn progress_agrees_with_the_meaning_of_formulas() {
        for formula in (0..=2).flat_map(formulas) {
            compare(&formula, &Remainder::of_formula(&formula), &mut Vec::new());
        }
    }
}
