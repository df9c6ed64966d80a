//! Ways to take a sequent apart by the operator of its left side.

use std::collections::BTreeSet;

use hornpipe_logic::Name;
use hornpipe_logic::effect::{Case, Events, Firsts, Form, Rule, Sequent};
use itertools::Itertools;

/// The most ways to cut two sequences in two that are tried.
const MOST_CUTS: usize = 40;

/// A smaller and a larger operand.
type Pair = (Events, Events);

/// Rules, each with premises that are smaller than `goal` and give it.
pub(super) fn ways(goal: &Sequent) -> Vec<(Rule, Vec<Sequent>)> {
    let premise =
        |left: Events, right: Vec<Case>| Sequent { guard: goal.guard.clone(), left, right };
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

/// The operands of like operators.
fn matching(left: &Events, right: &Events) -> Vec<Vec<Pair>> {
    let pair = |a: &Events, b: &Events| (a.clone(), b.clone());
    match (left.form(), right.form()) {
        (Form::Star(x) | Form::Power(x, _), Form::Star(y)) | (Form::Omega(x), Form::Omega(y)) => {
            vec![vec![pair(x, y)], vec![pair(x, &y.star())]]
        }
        (Form::Power(x, s), Form::Power(y, t)) if s == t => vec![vec![pair(x, y)]],
        (Form::Not(x), Form::Not(y)) => vec![vec![pair(y, x)]],
        (Form::Both(a, b), Form::Both(x, y)) => vec![vec![pair(a, x), pair(b, y)]],
        _ => Vec::new(),
    }
}

/// Cuts in both sequences: round what they have in common at either end, then from the front.
fn cuts(left: &Events, right: &Events) -> Vec<Vec<Pair>> {
    let [xs, ys] = [left, right].map(|side| side.factors().cloned().collect_vec());
    let front = xs.iter().zip(&ys).take_while(|(x, y)| x == y).count();
    let back = xs.iter().rev().zip(ys.iter().rev()).take_while(|(x, y)| x == y).count();
    let early = (1..xs.len() + ys.len()).flat_map(|sum| (0..sum).rev().map(move |i| (i, sum - i)));
    let places = [(front, front), (xs.len() - back, ys.len() - back)].into_iter().chain(early);
    let is_inside = |&(i, j): &(usize, usize)| i <= xs.len() && (1..ys.len()).contains(&j);
    let halves = |factors: &[Events], at: usize| {
        [&factors[..at], &factors[at..]].map(|half| Events::sequence(half.iter().cloned()))
    };
    let places = places.filter(is_inside).unique().take(MOST_CUTS);
    let all = places.map(|(i, j)| halves(&xs, i).into_iter().zip(halves(&ys, j)).collect_vec());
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
