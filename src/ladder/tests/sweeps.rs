//! Climbs of a rung that is large enough to be tried one check at a time.

use std::sync::Arc;
use std::time::Duration;

use hornpipe_chc::{Statistics, Strategy};
use hornpipe_logic::{
    Atom, Binder, Cause, CheckId, Clause, Head, HornOutcome, Model, Op, Outcome, Predicate, Sort,
    System, Term,
};
use itertools::Itertools;

use crate::Limits;
use crate::ladder::rungs::FIRST_ROUND;
use crate::ladder::{Clauses, Climb, Doubt, Subject};
use crate::queue::{Answer, Goal};

/// A predicate and a query for each check. Each predicate follows from the one before, if `chained`.
fn system(checks: usize, chained: bool) -> System {
    let (x, mut system) = (Term::var(0, Sort::Int), System::default());
    let binders = || vec![Binder::new("x", Sort::Int)];
    let atom = |at: usize| Atom { predicate: at.into(), arguments: vec![x.clone()] };
    for check in 0..checks {
        system.predicates.push(Predicate { name: check.to_string().into(), parameters: binders() });
        let before = check.checked_sub(1).filter(|_| chained).map(atom);
        let rule = (Vec::from_iter(before), Head::Atom(atom(check)));
        for (body, head) in [rule, (vec![atom(check)], Head::False(check.into()))] {
            let constraint = Term::app(Op::Eq, vec![x.clone(), Term::int(0)], Sort::Bool);
            system.clauses.push(Clause { variables: binders(), body, constraint, head });
        }
    }
    system
}

/// Climbs on these clauses alone. Gives the number of clauses and the slice of each attempt.
fn climb(
    system: System,
    engine: impl Fn(&System) -> HornOutcome,
) -> (Climb, Vec<(usize, Duration)>) {
    let checks = system.predicates.len();
    let clauses =
        Clauses { system: Arc::new(system), used: (0..checks).map(CheckId::new).collect() };
    let limits = Limits::new(Duration::from_secs(3600), 0);
    let (mut climb, mut attempts) =
        (Climb::new(Subject::Horus([].into()), checks, None, limits), vec![]);
    while let Some(bid) = climb.bid() {
        let obligation = climb.accept(bid);
        let answer = match obligation.goal {
            Goal::Horn(system, _) => {
                attempts.push((system.clauses.len(), obligation.slice));
                Answer::Horn(engine(&system), Statistics::default())
            }
            _ => Answer::Clauses(Ok(clauses.clone())),
        };
        climb.record(obligation.purpose, Ok(answer));
    }
    (climb, attempts)
}

/// Says `false` of every predicate.
fn proved(system: &System) -> HornOutcome {
    let formulas = system.predicates.iter().map(|_| false.into()).collect();
    Outcome::Proved(Model { formulas, ..Model::default() })
}

fn is_focus_on(check: &str, system: &System) -> bool {
    system.predicates.iter().exactly_one().is_ok_and(|only| &*only.name == check)
}

#[test]
fn any_number_of_separate_checks_are_tried_one_at_a_time() {
    let (climb, attempts) = climb(system(1000, false), proved);
    assert_eq!(attempts.iter().map(|(clauses, _)| *clauses).collect_vec(), [2; 1000]);
    assert_eq!(climb.into_proofs().iter().map(|it| it.checks.len()).collect_vec(), [1000]);
}

#[test]
fn checks_that_share_most_clauses_are_tried_together() {
    let (_, attempts) = climb(system(1000, true), proved);
    assert_eq!(attempts.iter().map(|(clauses, _)| *clauses).collect_vec(), [2000]);
}

#[test]
fn a_long_attempt_for_types_leaves_time_for_the_other_rungs() {
    let used = (0..1000).map(CheckId::new).collect();
    let clauses = Clauses { system: Arc::new(system(1000, true)), used };
    let limits = Limits::new(Duration::from_secs(6), 0);
    let mut climb = Climb::new(Subject::Horus([].into()), 1000, Some(Strategy::Auto), limits);
    climb.types_until = Some(limits.deadline);
    let next = |climb: &mut Climb| climb.bid().map(|bid| climb.accept(bid)).unwrap();
    let translation = next(&mut climb);
    climb.record(translation.purpose, Ok(Answer::Clauses(Ok(clauses))));
    let attempt = next(&mut climb);
    assert!(matches!(attempt.goal, Goal::Horn(..)) && attempt.slice <= Duration::from_secs(2));
}

#[test]
fn a_check_that_is_left_gets_only_its_own_clauses_and_time_to_match() {
    let engine = |system: &System| match is_focus_on("7", system) {
        true => Outcome::Unknown(Cause::Timeout),
        false => proved(system),
    };
    let (climb, attempts) = climb(system(100, false), engine);
    assert!(attempts.iter().all(|(clauses, slice)| *clauses == 2 && *slice < 2 * FIRST_ROUND));
    let last = climb.into_proofs().pop().unwrap();
    let constrained = last.model.formulas.iter().positions(|it| it.as_bool() != Some(true));
    assert_eq!((constrained.collect_vec(), last.checks), (vec![7], vec![CheckId::new(7)]));
}

#[test]
fn a_crash_on_the_clauses_of_one_check_is_its_doubt() {
    let crash = Cause::Crashed("on purpose".into());
    let (climb, _) = climb(system(100, false), |system| match system.predicates.len() {
        _ if is_focus_on("7", system) => Outcome::Unknown(crash.clone()),
        1 => proved(system),
        _ => Outcome::Unknown(Cause::Timeout),
    });
    assert_eq!(climb.doubt(CheckId::new(7)), Doubt::Unsolved(crash));
}
