//! Ways to take a sequent apart by the operator of its left side.

use std::collections::BTreeSet;
use std::iter::successors;

use hornpipe_logic::effect::{Case, Events, Firsts, Form, Law, Operands, Rewriting, Rule, Sequent};
use hornpipe_logic::{Name, Term};
use itertools::Itertools;

/// The most ways to cut two sequences in two that are tried.
const MOST_CUTS: usize = 40;

/// A smaller and a larger operand.
type Pair = (Events, Events);

/// Whether the left side of `goal` is `bot`, or is a thread or one of its alternatives.
pub(super) fn is_identity(goal: &Sequent) -> bool {
    let mut sure =
        goal.right.iter().filter(|it| it.bound.is_empty() && it.guard.as_bool() == Some(true));
    goal.left.is_bot()
        || sure.any(|it| it.events == goal.left || it.events.alternatives().contains(&goal.left))
}

/// Whether `goal` has one thread, which seems to be the left side written in another way.
pub(super) fn look_alike(goal: &Sequent) -> bool {
    matches!(&goal.right[..], [only] if only.bound.is_empty()
        && only.guard.as_bool() == Some(true)
        && outline(&only.events) == outline(&goal.left))
}

/// Rules, each with premises that are simpler than `goal` and give it.
pub(super) fn ways(goal: &Sequent) -> Vec<(Rule, Vec<Sequent>)> {
    let premise =
        |left: Events, right: Vec<Case>| Sequent { guard: goal.guard.clone(), left, right };
    let (left, steps) = rolled(&goal.left);
    let threads = goal.right.iter().map(|case| {
        let (events, steps) = rolled(&case.events);
        (Case { events, ..case.clone() }, steps)
    });
    let (right, more): (Vec<_>, Vec<_>) = threads.unzip();
    if left != goal.left || right != goal.right {
        return vec![(Rule::Rewrite(steps, more), vec![premise(left, right)])];
    }
    if let Form::Union(all) = goal.left.form() {
        let parts = all.iter().map(|left| premise(left.clone(), goal.right.clone()));
        return vec![(Rule::Alternatives, parts.collect())];
    }
    let plain = goal.right.iter().filter(|case| case.bound.is_empty());
    let threads = plain.flat_map(|case| case.events.alternatives()).collect_vec();
    if threads.len() > 1 {
        let wanted = outline(&goal.left);
        let unlikeness =
            |it: &&Events| (outline(it) != wanted, it.size().abs_diff(goal.left.size()));
        let threads = threads.into_iter().sorted_by_cached_key(unlikeness);
        let alone = threads.map(|it| premise(goal.left.clone(), vec![it.clone().into()]));
        return alone.map(|it| (Rule::Link(Vec::new()), vec![it])).collect();
    }
    let pairs = threads
        .into_iter()
        .flat_map(|right| matching(&goal.left, right).into_iter().chain(cuts(&goal.left, right)));
    let premises = pairs.map(|pairs| pairs.into_iter().map(|(a, b)| premise(a, vec![b.into()])));
    premises.map(|all| (Rule::Operands, all.collect())).collect()
}

/// Starts the omega that ends `events` as early as it can, so that its rounds line up with those of
/// the other side. The e-graph would do so too, but not in a long sequence.
fn rolled(events: &Events) -> (Events, Vec<Rewriting>) {
    let mut stem = events.factors().cloned().collect_vec();
    let last = stem.pop().unwrap_or_else(Events::emp);
    let Form::Omega(body) = last.form() else { return (events.clone(), Vec::new()) };
    let mut round = body.factors().cloned().collect_vec();
    let shared = common_length(stem.iter().rev(), round.iter().rev());
    let moved = Events::sequence(round.split_off(round.len() - shared));
    stem.truncate(stem.len() - shared);
    let step = Rewriting {
        law: Law::RotateOmega,
        operands: Operands {
            events: [moved, Events::sequence(round), Events::emp()],
            counts: [0, 0].map(Term::int),
        },
        is_backward: false,
        context: Events::sequence(stem).then(&Rewriting::hole()),
    };
    (step.equation().right, (shared > 0).then_some(step).into_iter().collect())
}

fn common_length<'a>(
    xs: impl Iterator<Item = &'a Events>,
    ys: impl Iterator<Item = &'a Events>,
) -> usize {
    xs.zip(ys).take_while(|(x, y)| x == y).count()
}

/// The operands of like operators.
fn matching(left: &Events, right: &Events) -> Vec<Vec<Pair>> {
    let pair = |a: &Events, b: &Events| (a.clone(), b.clone());
    match (left.form(), right.form()) {
        (Form::Star(x) | Form::Power(x, _), Form::Star(y)) | (Form::Omega(x), Form::Omega(y)) => {
            let once = matches!(right.form(), Form::Star(_)).then(|| vec![pair(left, y)]);
            [vec![pair(x, y)], vec![pair(x, &y.star())]].into_iter().chain(once).collect()
        }
        (_, Form::Star(y)) => vec![vec![pair(left, y)]],
        (Form::Power(x, s), Form::Power(y, t)) if s == t => vec![vec![pair(x, y)]],
        (Form::Not(x), Form::Not(y)) => vec![vec![pair(y, x)]],
        (Form::Both(a, b), Form::Both(x, y)) => vec![vec![pair(a, x), pair(b, y)]],
        _ => Vec::new(),
    }
}

/// Cuts in both sequences: round what they have in common at either end, then from the front.
fn cuts(left: &Events, right: &Events) -> Vec<Vec<Pair>> {
    let [xs, ys] = [left, right].map(|side| side.factors().cloned().collect_vec());
    let front = common_length(xs.iter(), ys.iter());
    let back = common_length(xs.iter().rev(), ys.iter().rev());
    let early = (1..xs.len() + ys.len()).flat_map(|sum| (0..sum).rev().map(move |i| (i, sum - i)));
    let places = [(front, front), (xs.len() - back, ys.len() - back)].into_iter().chain(early);
    let is_inside = |&(i, j): &(usize, usize)| i <= xs.len() && (1..ys.len()).contains(&j);
    let halves = |side: &Events, at: usize| {
        let rest = successors(Some(side), |it| it.split_first().1).nth(at);
        [
            Events::sequence(side.factors().take(at).cloned()),
            rest.cloned().unwrap_or_else(Events::emp),
        ]
    };
    let places = places.filter(is_inside).unique().take(MOST_CUTS);
    let all = places.map(|(i, j)| halves(left, i).into_iter().zip(halves(right, j)).collect_vec());
    all.sorted_by_cached_key(|pairs| outline(&pairs[0].0) != outline(&pairs[0].1)).collect()
}

/// What equal sequences nearly always have in common: the length of a shortest trace, the first
/// events, and all the events. Parts that agree in it are tried against each other first.
fn outline(events: &Events) -> (usize, BTreeSet<Name>, Vec<Name>) {
    fn shortest(events: &Events) -> usize {
        let operands = events.form().operands().map(shortest);
        match events.form() {
            Form::Event(_) | Form::Any => 1,
            Form::Then(..) | Form::Omega(_) => operands.sum(),
            Form::Union(_) => operands.min().unwrap_or(0),
            _ => 0,
        }
    }
    let mut firsts = Firsts::default();
    firsts.add(events);
    (shortest(events), firsts.named, events.names())
}
