//! Climbs with a scripted engine.

mod sweeps;

use std::sync::Arc;
use std::time::Duration;

use hornpipe_chc::Statistics;
use hornpipe_logic::{
    Binder, Cause, CheckId, Clause, Derivation, Head, HornOutcome, Model, Outcome, Sort, Step,
    System,
};
use itertools::Itertools;

use super::{Clauses, Climb, Doubt, Rung, Standing, Subject};
use crate::Limits;
use crate::queue::{Answer, Goal};

const CHECKS: usize = 6;
const FIRST: Rung = Rung(0);

/// Clauses with a query for each of `checks`. They are equal only if `variant` is.
fn clauses(variant: usize, checks: impl IntoIterator<Item = usize>) -> Clauses {
    let query = |check| Clause {
        variables: vec![Binder::new(variant.to_string(), Sort::Int)],
        body: vec![],
        constraint: true.into(),
        head: Head::False(CheckId::new(check)),
    };
    let system = System { clauses: checks.into_iter().map(query).collect(), ..System::default() };
    Clauses { system: Arc::new(system), used: (0..CHECKS).map(CheckId::new).collect() }
}

fn distinct(rung: Rung) -> Clauses {
    clauses(rung.index(), 0..CHECKS)
}

/// Climbs until nothing is left to try. `engine` gets the variant and the checks of each system.
fn climb(
    translate: impl Fn(Rung) -> Clauses,
    mut engine: impl FnMut(usize, &[usize]) -> HornOutcome,
) -> Climb {
    let limits = Limits::new(Duration::from_secs(3600), 0);
    let mut climb = Climb::new(Subject::Horus([].into()), CHECKS, None, limits);
    while let Some(bid) = climb.bid() {
        let obligation = climb.accept(bid);
        let answer = match obligation.goal {
            Goal::Clauses(_, rung) => Answer::Clauses(Ok(translate(rung))),
            Goal::Horn(system, _) => {
                let checks = system.clauses.iter().filter_map(|clause| match clause.head {
                    Head::False(check) => Some(check.index()),
                    Head::Atom(_) => None,
                });
                let variant = system.clauses[0].variables[0].name.parse().unwrap();
                Answer::Horn(engine(variant, &checks.collect_vec()), Statistics::default())
            }
            other => panic!("{other:?}"),
        };
        climb.record(obligation.purpose, Ok(answer));
    }
    climb
}

/// Refutes `check` if it is among `checks`, and otherwise proves them.
fn refuting(check: usize, checks: &[usize]) -> HornOutcome {
    checks.iter().position(|other| *other == check).map_or(proved(), |clause| {
        let step = Step { clause: clause.into(), values: vec![], premises: vec![] };
        Outcome::Refuted(Derivation { steps: vec![step] })
    })
}

fn proved() -> HornOutcome {
    Outcome::Proved(Model::default())
}

fn open(climb: &Climb) -> Vec<usize> {
    climb.open.iter().map(|check| check.index()).collect()
}

#[test]
fn an_easy_program_takes_one_attempt() {
    let mut asked = Vec::new();
    let climb = climb(distinct, |variant, checks| {
        asked.push((variant, checks.len()));
        proved()
    });
    assert_eq!((asked, open(&climb)), (vec![(0, CHECKS)], vec![]));
}

#[test]
fn a_rung_that_gives_types_does_not_wait_when_they_are_wanted() {
    let limits = Limits::new(Duration::from_secs(3600), 0);
    let mut climb = Climb::new(Subject::Horus([].into()), CHECKS, None, limits);
    climb.types_until = Some(limits.deadline);
    let bid = climb.bid().unwrap();
    assert_eq!((bid.amount, climb.accept(bid).title), (Duration::ZERO, "modular".into()));
}

#[test]
fn the_checks_that_are_not_hard_are_tried_next() {
    let limits = Limits::new(Duration::from_secs(3600), 0);
    let mut climb = Climb::new(Subject::Horus([].into()), CHECKS, None, limits);
    let hard = Statistics { hard_checks: Some([CheckId::new(2)].into()), ..Statistics::default() };
    for answer in [
        Answer::Clauses(Ok(distinct(FIRST))),
        Answer::Horn(Outcome::Unknown(Cause::Timeout), hard),
        Answer::Horn(proved(), Statistics::default()),
    ] {
        let bid = climb.bid().unwrap();
        let obligation = climb.accept(bid);
        climb.record(obligation.purpose, Ok(answer));
    }
    assert_eq!(open(&climb), [2]);
}

#[test]
fn a_derivation_takes_one_check_off_one_rung() {
    let climb = climb(distinct, |variant, checks| match (variant, checks) {
        (0, _) => refuting(2, checks),
        (_, [2]) => proved(),
        _ => Outcome::Unknown(Cause::Timeout),
    });
    let proofs = climb.proofs.iter().map(|proof| (proof.rung == FIRST, proof.checks.clone()));
    let ids = |checks: &[usize]| checks.iter().copied().map(CheckId::new).collect_vec();
    assert_eq!(proofs.collect_vec(), [(true, ids(&[0, 1, 3, 4, 5])), (false, ids(&[2]))]);
}

#[test]
fn a_derivation_spares_the_rungs_that_are_no_more_precise() {
    let mut asked = Vec::new();
    climb(distinct, |variant, checks| {
        asked.extend(checks.contains(&3).then(|| Rung(variant).name()));
        refuting(3, checks)
    });
    assert!(asked.contains(&"specialised") && asked.contains(&"defunctionalised"));
    assert!(!asked.contains(&"modular") && !asked.contains(&"exact-summarised"), "{asked:?}");
}

#[test]
fn equal_clauses_are_solved_once_and_can_refute_exactly() {
    let mut attempts = 0;
    let climb = climb(
        |_| clauses(0, 0..CHECKS),
        |_, checks| {
            attempts += 1;
            refuting(3, checks)
        },
    );
    assert_eq!((attempts, open(&climb)), (2, vec![3]));
    assert_eq!(climb.doubt(CheckId::new(3)), Doubt::Derivable);
    assert!(climb.exact_refutation(CheckId::new(3)).is_some());
}

#[test]
fn a_derivation_on_a_coarse_rung_refutes_nothing() {
    let climb = climb(distinct, |variant, checks| match Rung(variant).is_exact() {
        true if checks.contains(&3) => Outcome::Unknown(Cause::OutOfMemory),
        _ => refuting(3, checks),
    });
    assert!(climb.exact_refutation(CheckId::new(3)).is_none());
    assert_eq!(climb.doubt(CheckId::new(3)), Doubt::Unsolved(Cause::OutOfMemory));
}

#[test]
fn a_hard_check_does_not_hide_the_easy_ones() {
    let engine = |_, checks: &[usize]| {
        if checks.contains(&1) { Outcome::Unknown(Cause::Timeout) } else { proved() }
    };
    let climb = climb(distinct, engine);
    assert_eq!(open(&climb), [1]);
    assert_eq!(climb.doubt(CheckId::new(1)), Doubt::Unsolved(Cause::Timeout));
}

#[test]
fn a_check_without_a_query_is_proved_or_unused() {
    let used = [0, 1].map(CheckId::new).into();
    let some = Clauses { used, ..clauses(0, [0]) };
    let climb = climb(|_| some.clone(), |_, checks| refuting(0, checks));
    let standing = |check| climb.standings.get(&CheckId::new(check)).copied();
    let expected = [None, Some(Standing::Proved(FIRST)), Some(Standing::Unused)];
    assert_eq!([0, 1, 2].map(standing), expected);
}
