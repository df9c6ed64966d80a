//! Seeded random entailments and law instances, against the reference.

use std::time::{Duration, Instant};

use fastrand::Rng;
use hornpipe_logic::effect::{
    Counterexample, Effect, Entailment, Law, Operands, Piece, Trace, Word,
};
use hornpipe_logic::{Outcome, Term};
use hornpipe_temporal::{Options, entail_with, simplify};
use itertools::{Itertools, iproduct};

use crate::generate::{Family, Generator};
use crate::reference::{Path, Re, Side};
use crate::{deadline, read};

const EVERYTHING: Family = Family { counters: true, omega: true, boolean: true };

fn setting(name: &str) -> Option<u64> {
    std::env::var(name).ok().map(|text| text.parse().expect("a setting is a number"))
}

fn spell(word: &Word) -> Vec<u8> {
    let pieces = word.0.iter().map(|piece| match piece {
        Piece::Event(name) => vec![name.as_bytes()[0]],
        Piece::Repeat(word, count) => spell(word).repeat(count.try_into().unwrap()),
    });
    pieces.concat()
}

fn trace_of(Path { events, back }: &Path) -> Trace {
    let (stem, cycle) = events.split_at(back.unwrap_or(events.len()));
    let [stem, cycle] =
        [stem, cycle].map(|it| it.iter().map(|it| (*it as char).to_string()).collect());
    Trace { stem, cycle }
}

/// Whether `path` is a counterexample at `n` and `m`.
fn separates((left, right): &(Side, Side), path: &Path, [n, m]: [i64; 2]) -> bool {
    let choices =
        if right.to_string().contains('k') { 0..=path.events.len() as i64 + 3 } else { 0..=0 };
    left.has(path, [n, m, 0]) && !choices.into_iter().any(|k| right.has(path, [n, m, k]))
}

fn confirm(
    sides: &(Side, Side),
    goal: &Entailment,
    Counterexample { values, trace, .. }: &Counterexample,
) {
    let value = |name| {
        let found = values.iter().find(|(var, _)| goal.names[var.id as usize] == name);
        found.map_or(0, |(_, value)| value.as_int().unwrap().try_into().unwrap())
    };
    let (stem, cycle) = (spell(&trace.stem), spell(&trace.cycle));
    let path =
        Path { back: (!cycle.is_empty()).then_some(stem.len()), events: [stem, cycle].concat() };
    let is_confirmed = !path.is_short() || separates(sides, &path, ["n", "m"].map(value));
    assert!(is_confirmed, "{} |- {} is not refuted by {trace} at {values:?}", sides.0, sides.1);
}

/// Decides some entailments of `family`, of which few may stay unknown.
fn agree(family: Family) {
    let (first, count) = (
        setting("HORNPIPE_TRUST_SEED").unwrap_or(0),
        setting("HORNPIPE_TRUST_COUNT").unwrap_or(40),
    );
    let options = Options { uses_laws: setting("HORNPIPE_TRUST_EGRAPH") != Some(0) };
    let (paths, mut tally) = (Path::all(4, if family.omega { 3 } else { 0 }), [0; 3]);
    let counters = if family.counters { -1..=2 } else { 0..=0 };
    let mut spent = Duration::ZERO;
    for seed in first..first + count {
        let sides = Generator { rng: Rng::with_seed(seed), family }.entailment();
        let text = format!("{} |- {}", sides.0, sides.1);
        let (goal, started) = (read(&text), Instant::now());
        let verdict = entail_with(&goal, options, deadline());
        spent += started.elapsed();
        match verdict {
            Outcome::Proved(_) => {
                let mut trials = iproduct!(counters.clone(), counters.clone(), &paths);
                let found = trials.find(|(n, m, path)| separates(&sides, path, [*n, *m]));
                assert!(found.is_none(), "{text} is proved, but fails at {found:?}");
                tally[0] += 1;
            }
            Outcome::Refuted(found) => {
                confirm(&sides, &goal, &found);
                tally[1] += 1;
            }
            Outcome::Unknown(cause) => {
                println!("{text}; seed {seed}: {cause}");
                assert!(family.counters && !cause.to_string().contains("did not check"));
                tally[2] += 1;
            }
        }
    }
    println!("{family:?}: {tally:?} proved, refuted and unknown in {spent:.1?}");
    assert!(tally[0] >= count / 8 && tally[1] >= count / 8 && tally[2] <= count / 20, "{tally:?}");
}

#[test]
fn without_counters() {
    agree(Family { counters: false, ..EVERYTHING });
}

#[test]
fn with_counters() {
    agree(Family { omega: false, boolean: false, ..EVERYTHING });
}

#[test]
fn with_counters_and_omega() {
    agree(Family { boolean: false, ..EVERYTHING });
}

#[test]
fn with_every_operator() {
    agree(EVERYTHING);
}

/// `re` as the product reads it, with `n` and `m` as variables 0 and 1.
fn effect(re: &Re) -> Effect {
    read(&format!(r"n = m /\ emp |- {re}")).right
}

#[test]
fn membership_is_that_of_the_reference() {
    let paths = Path::all(3, 3);
    for seed in 0..60 {
        let mut generator = Generator { rng: Rng::with_seed(seed), family: EVERYTHING };
        let (re, [n, m]) = (generator.sequence(9), [0; 2].map(|_| generator.rng.i64(-1..4)));
        let (closed, side) =
            (effect(&re).instantiate(&[n, m].map(Term::int)), Side(vec![(Vec::new(), re)]));
        for path in &paths {
            let (trace, expected) = (trace_of(path), side.has(path, [n, m, 0]));
            assert_eq!(closed.contains(&trace), Some(expected), "{trace} in {side} at {n}, {m}");
            assert!(!expected || closed.may_start_with(&trace.stem), "{trace} starts {side}");
        }
    }
}

fn same_traces(a: &Effect, b: &Effect, traces: &[Trace], what: &str) {
    for trace in traces {
        assert_eq!(
            a.contains(trace).unwrap(),
            b.contains(trace).unwrap(),
            "{what}: {a:?} and {b:?} on {trace}"
        );
    }
}

fn short_traces() -> Vec<Trace> {
    Path::all(4, 2).iter().filter(|it| !it.events.contains(&b'Z')).map(trace_of).collect()
}

#[test]
fn every_law_keeps_the_traces() {
    let traces = short_traces();
    for law in Law::ALL {
        let mut generator =
            Generator { rng: Rng::with_seed(1), family: Family { counters: false, ..EVERYTHING } };
        let mut instances = 0;
        for (s, t, size) in iproduct!(-1..=2, -1..=2, [1, 3, 4]) {
            let events = [0; 3].map(|_| effect(&generator.sequence(size)).cases.pop());
            let [Some(x), Some(y), Some(z)] = events else { continue };
            let equation = law.at(&Operands {
                events: [x, y, z].map(|it| it.events),
                counts: [s, t].map(Term::int),
            });
            if equation.condition.as_bool().unwrap() {
                same_traces(&equation.left.into(), &equation.right.into(), &traces, law.text());
                instances += 1;
            }
        }
        assert!(instances >= 8, "{} was hardly tested", law.text());
    }
}

#[test]
fn the_smallest_form_keeps_the_traces() {
    let (traces, mut smaller) = (short_traces(), 0);
    for seed in 0..40 {
        let (_, side) = Generator { rng: Rng::with_seed(seed), family: EVERYTHING }.entailment();
        let Entailment { left: written, .. } =
            read(&format!(r"n >= 0 /\ m > 0 /\ k > 0 /\ {} |- bot", side.0[0].1));
        let simple = simplify(&written, deadline());
        let size = |effect: &Effect| effect.cases.iter().map(|it| it.events.size()).sum::<u32>();
        smaller += usize::from(size(&simple) < size(&written));
        for values in [[0, 1, 1], [2, 1, 2]].map(|it| it.map(Term::int)) {
            same_traces(
                &written.instantiate(&values),
                &simple.instantiate(&values),
                &traces,
                "smallest",
            );
        }
    }
    assert!(smaller >= 5, "only {smaller} got smaller");
}
