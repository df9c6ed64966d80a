//! The checker of runs that never end accepts sound evidence, and rejects it once it is damaged.

use std::time::{Duration, Instant};

use hornpipe_check::check_lasso;
use hornpipe_core::interpret::{Circuit, Code, Lasso, Limits};
use hornpipe_logic::{Sort, Term};
use hornpipe_syntax::{Source, compile};

fn checks(program: &str, lasso: &Lasso) -> bool {
    let source = Source { name: "a.ml".into(), bytes: program.into() };
    let program = compile(&[source], &Default::default()).unwrap();
    check_lasso(&Code::new(&program), lasso, Instant::now() + Duration::from_secs(600)).is_ok()
}

/// One turn from the first function that `main` calls.
fn lasso(answers: &[i64], recurrent: Term) -> Lasso {
    let answers = answers.iter().map(|answer| (*answer).into()).collect();
    let circuit =
        Circuit { entry: Some(0), answers, stem: 1, period: 1, limits: Limits::default() };
    Lasso { circuit, recurrent, choices: Vec::new() }
}

fn n() -> Term {
    Term::var(0, Sort::Int)
}

#[test]
fn the_set_must_be_entered_and_never_left() {
    let program = "let rec down n = if n <> 0 then down (n - 2) let main n = down n";
    let negative = n().lt(&Term::int(0));
    assert!(checks(program, &lasso(&[-1], negative.clone())));
    assert!(!checks(program, &lasso(&[4], negative.clone())));
    let unbound = Term::and([negative.clone(), Term::var(7, Sort::Bool).not()]);
    for wrong in [true.into(), false.into(), n().equals(&Term::int(-1)), n(), unbound] {
        assert!(!checks(program, &lasso(&[-1], wrong)));
    }
    let sound = lasso(&[-1], negative);
    for (entry, stem, period) in [(1, 1, 1), (0, 0, 1), (0, 1, 0)] {
        let circuit = Circuit { entry: Some(entry), stem, period, ..sound.circuit.clone() };
        assert!(!checks(program, &Lasso { circuit, ..sound.clone() }));
    }
}

#[test]
fn the_choices_must_keep_the_run_in_the_cycle() {
    let program = "let rec go n = let m = read_int () in if m > n then go m let main () = go 0";
    let choosing = |choices: &[Term]| Lasso { choices: choices.into(), ..lasso(&[1], true.into()) };
    assert!(checks(program, &choosing(&[n().plus(&Term::int(1))])));
    assert!(!checks(program, &choosing(&[Term::int(1)])));
    assert!(!checks(program, &choosing(&[])));
}

#[test]
fn a_repetition_that_is_no_cycle_is_rejected() {
    for program in [
        // The second call is not inside the first.
        "let id x = x let main () = id (); id ()",
        // The list runs out.
        "let rec walk = function [] -> () | _ :: l -> walk l let main () = walk [1; 1; 1]",
        // The cells are one at the first turn only.
        "let rec go a b = if a == b then go a (ref 0) let main () = let r = ref 0 in go r r",
        // The cells are two at the first turn only.
        "let rec go a b = if a != b then go a a let main () = go (ref 0) (ref 0)",
        // What the test rests on has no term.
        "let rec go n = if string_of_int n <> \"9\" then go (n + 1) let main () = go 0",
        "let rec go x = if x < 9. then go (x +. 1.) let main () = go 0.",
        "let rec go n = if n land 8 = 0 then go (n + 1) let main () = go 0",
        // The function changes.
        "let rec go f = if f () then go (fun () -> false) let main () = go (fun () -> true)",
    ] {
        for (stem, period) in itertools::iproduct!(0..4, 1..4) {
            let mut lasso = lasso(&[], true.into());
            (lasso.circuit.stem, lasso.circuit.period) = (stem, period);
            assert!(!checks(program, &lasso), "{program}");
        }
    }
}
