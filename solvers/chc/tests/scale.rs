//! Large systems of shapes on which work can grow much faster than the text.
//!
//! No time is asserted: where the work is exponential or cubic, the test does not end in time.

mod common;

use std::path::Path;
use std::process::Command;

use common::{much_later, system};
use hornpipe_chc::{Strategy, solve};
use hornpipe_logic::smtlib::{self, read};
use hornpipe_logic::{CheckId, Head, Outcome, System};

fn generated(arguments: &[&str]) -> System {
    let script = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../scripts/generate");
    let text = String::from_utf8(Command::new(script).args(arguments).output().unwrap().stdout);
    match read(&text.unwrap(), 0).unwrap().into_iter().next() {
        Some(smtlib::Command::Solve(problem)) => problem.system,
        _ => panic!("no problem in {arguments:?}"),
    }
}

#[test]
fn each_shape_is_answered_and_so_is_its_broken_twin() {
    for (kind, size) in [
        ("chain", "200"),
        ("rules", "250"),
        ("queries", "250"),
        ("premises", "60"),
        ("guarded", "60"),
    ] {
        let (safe, log) = solve(&generated(&[kind, size]), Strategy::Auto, much_later());
        assert!(matches!(safe, Outcome::Proved(_)), "{kind}: {log}");
        let (broken, log) =
            solve(&generated(&[kind, size, "broken"]), Strategy::Auto, much_later());
        assert!(matches!(broken, Outcome::Refuted(_)), "{kind}: {log}");
    }
}

#[test]
fn sampling_joins_with_the_early_rows_of_a_table() {
    let mut clauses: Vec<_> = (0..600).map(|i| format!("true (E {i} {})", i + 1)).collect();
    let reach = ["true (R 0)", "(and (R x) (E x y)) (R y)", "(R 5) false"];
    clauses.extend(reach.map(String::from));
    let system = system("(declare-fun E (Int Int) Bool) (declare-fun R (Int) Bool)", &clauses);
    assert!(matches!(solve(&system, Strategy::Sample, much_later()).0, Outcome::Refuted(_)));
}

#[test]
fn remainders_that_do_not_matter_are_left_out() {
    let clauses = [
        "true (P 0 y)",
        "(and (P x y) (= (mod y 400) 0)) (P (+ x 1) (+ y 1))",
        "(and (P x y) (> (mod y 100) 0)) (P (+ x 2) (+ y 1))",
        "(and (P x y) (< x 0)) false",
    ];
    let system = system("(declare-fun P (Int Int) Bool)", &clauses);
    let (outcome, log) = solve(&system, Strategy::Guess, much_later());
    assert!(matches!(outcome, Outcome::Proved(_)));
    assert!(log.phases.iter().all(|phase| phase.name != "conjunctions"), "{log}");
}

#[test]
fn without_an_answer_the_hard_checks_are_named() {
    let clauses = [
        "true (P 0)",
        "(P x) (P (+ x 1))",
        "(and (P x) (< x 0)) false",
        "(and (P x) (= (* 3 x) (+ y 1)) (> y 1000000000)) false",
    ];
    let mut system = system("(declare-fun P (Int) Bool)", &clauses);
    system.clauses.raw[2].head = Head::False(CheckId::new(0));
    system.clauses.raw[3].head = Head::False(CheckId::new(1));
    let (outcome, log) = solve(&system, Strategy::Guess, much_later());
    assert!(matches!(outcome, Outcome::Unknown(_)));
    assert_eq!(log.hard_checks, Some([CheckId::new(1)].into()));
}
