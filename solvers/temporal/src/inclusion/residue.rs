//! What remains of the left side after the right.

use std::time::Instant;

use hornpipe_check::effect::Guards;
use hornpipe_logic::effect::{Case, Effect, Entailment, Events, Firsts, Form, conjoin};
use hornpipe_logic::{Outcome, Term, part_way};
use indexmap::IndexSet;
use itertools::Itertools;
use rustc_hash::FxBuildHasher;

use super::{entail, simplify};

/// The most pairs of derivatives that a quotient may go through.
const MOST_PAIRS: usize = 2_000;

/// An effect `G` for which `left |- right . G` has been proved, if one is found.
pub fn residue(goal: &Entailment, deadline: Instant) -> Option<Effect> {
    let (goal, guards) = (goal.apart(), Guards::new(deadline));
    let mut cases = Vec::new();
    for case in &goal.left.cases {
        let open = Case::new(case.guard.clone(), case.events.clone());
        let is_enough = |rest: &Effect| {
            let pairs = goal.right.cases.iter().cartesian_product(&rest.cases);
            let right = pairs.map(|(first, rest)| Case {
                bound: first.bound.clone(),
                guard: conjoin([first.guard.clone(), rest.guard.clone()]),
                events: first.events.then(&rest.events),
            });
            let claim = Entailment {
                names: Vec::new(),
                left: [open.clone()].into_iter().collect(),
                right: right.collect(),
            };
            // No one candidate may use up the time.
            matches!(entail(&claim, part_way(deadline, 4)), Outcome::Proved(_))
        };
        let suffixes = suffixes(&open, &goal.right, &guards).into_iter();
        let suffixes =
            suffixes.map(|events| [Case { events, ..open.clone() }].into_iter().collect());
        let quotients = [false, true].into_iter().filter_map(|it| quotient(&open, &goal.right, it));
        let rest = suffixes.chain(quotients).find(is_enough)?;
        cases.extend(
            rest.cases
                .into_iter()
                .map(|it| Case { bound: case.bound.clone(), ..it }.specialise(&[])),
        );
    }
    Some(simplify(&Effect { cases }, deadline))
}

/// The ends of the left side, shortest first. A power may be cut where the right side is likely to
/// stop in it: after as many rounds as one of its exponents says, or after a few.
fn suffixes(left: &Case, right: &Effect, guards: &Guards) -> Vec<Events> {
    let plain = right.cases.iter().filter(|case| case.bound.is_empty());
    let counts = plain.flat_map(|case| {
        let lengths = (1..=case.events.factors().count().min(3)).map(Term::int);
        let exponents = case.events.factors().filter_map(|it| match it.form() {
            Form::Power(_, count) => Some(count.clone()),
            _ => None,
        });
        let exponents = exponents.collect_vec();
        let longer = exponents.iter().cartesian_product(lengths.clone()).map(|(a, b)| a.plus(&b));
        longer
            .collect_vec()
            .into_iter()
            .chain([Term::sum(exponents.clone())])
            .chain(exponents)
            .chain(lengths.rev())
    });
    let counts = counts.unique().collect_vec();
    let mut found = vec![Events::emp()];
    let mut rest = Events::emp();
    for factor in left.events.factors().collect_vec().into_iter().rev() {
        if let Form::Power(body, count) = factor.form() {
            let fewer =
                counts.iter().filter(|taken| guards.implies(&left.guard, &Term::le(taken, count)));
            found.extend(fewer.map(|taken| body.power(&count.minus(taken)).then(&rest)));
        }
        rest = factor.then(&rest);
        found.push(rest.clone());
    }
    found.into_iter().unique().collect()
}

/// Whatever follows, in a trace of `left`, a beginning that is a trace of `right`. If it
/// `forgets_counters`, they are replaced by stars first. There is no answer if it takes too long.
fn quotient(left: &Case, right: &Effect, forgets_counters: bool) -> Option<Effect> {
    let start = |events: &Events| {
        if forgets_counters { events.without_counters(true) } else { events.clone() }
    };
    let mut pairs: IndexSet<(Case, Events), FxBuildHasher> = IndexSet::default();
    for case in &right.cases {
        let (guard, events) = match case.bound.is_empty() {
            true => (conjoin([left.guard.clone(), case.guard.clone()]), start(&case.events)),
            false => (left.guard.clone(), case.events.without_counters(true)),
        };
        pairs.insert((Case::new(guard, start(&left.events)), events));
    }
    let mut found = Vec::new();
    for next in 0..MOST_PAIRS {
        let Some((case, thread)) = pairs.get_index(next).cloned() else {
            let by_guard = found.into_iter().sorted().chunk_by(|it: &Case| it.guard.clone());
            let cases = by_guard
                .into_iter()
                .map(|(guard, all)| Case::new(guard, Events::union(all.map(|it| it.events))));
            return Some(cases.collect());
        };
        // Nothing follows an infinite trace, so any residue serves for it.
        found
            .extend(thread.may_be_infinite().then(|| Case::new(case.guard.clone(), Events::emp())));
        found
            .push(Case::new(conjoin([case.guard.clone(), thread.nullable()]), case.events.clone()));
        for letter in Firsts::letters(&case.events, [&thread]) {
            for ((rest, _), step) in
                case.derivatives(&letter).cartesian_product(thread.derivatives(&letter))
            {
                let guard = conjoin([rest.guard, step.guard]);
                if guard.as_bool() != Some(false) {
                    pairs.insert((Case::new(guard, rest.events), step.rest));
                }
            }
        }
    }
    None
}
