//! The commands on programs and clauses keep to `--timeout` and `--memory`, wherever the work is.

use std::time::{Duration, Instant};

use itertools::Itertools;

use crate::harness::{Folder, Ran};

/// Far longer than any limit here, and far shorter than the work would take.
const PATIENCE: Duration = Duration::from_secs(60);

const SHORT: ([&str; 2], &str) = (["--timeout=0.3", "--memory=100000"], "the time limit");
/// Room to start in, so that it is the work that passes the limit.
const SMALL: ([&str; 2], &str) = (["--timeout=86400", "--memory=150"], "the memory limit");

/// Runs `command` on `text`, and expects it to stop for the reason that goes with the limits.
#[track_caller]
fn is_stopped(command: &str, text: &str, (limits, reason): ([&str; 2], &str)) {
    let command = command.split(' ').collect_vec();
    let started = Instant::now();
    let Ran { status, stdout, stderr } =
        Folder::new().with(command[1], text).hornpipe(&[&command[..], &limits].concat());
    assert!(started.elapsed() < PATIENCE);
    assert_eq!(status, if command[0] == "solve" { 0 } else { 3 }, "{stdout}{stderr}");
    assert!(stdout.contains(reason) || stderr.contains(reason), "{stdout}{stderr}");
}

#[test]
fn while_interpreting() {
    let squaring = "let rec p n x = if n = 0 then x else p (n - 1) (x * x) let main n = p n 3";
    is_stopped("run a.ml 50", squaring, SHORT);
    is_stopped("run a.ml 30000000", "let main n = Array.make n 0", SMALL);
    let doubling = "let rec s n x = if n = 0 then x else s (n - 1) (x ^ x) let main n = s n {|a|}";
    is_stopped("run a.ml 40", doubling, SMALL);
}

#[test]
fn a_huge_value_is_printed_in_part() {
    let tree = "type t = L | N of t * t exception E of t
        let rec d n = if n = 0 then L else let t = d (n - 1) in N (t, t)";
    let folder = Folder::new()
        .with("returns.ml", format!("{tree} let main () = d 80"))
        .with("raises.ml", format!("{tree} let main () = raise (E (d 80))"));
    for (command, status) in [(&["run", "returns.ml", "()"][..], 0), (&["verify", "raises.ml"], 1)]
    {
        let printed = folder.hornpipe(command).expect(status);
        assert!(printed.contains("...") && printed.len() < 100_000);
    }
}

#[test]
fn while_translating() {
    let constants = (0..45).map(|i| format!("let x{} = x{i} * x{i} in", i + 1)).join("\n");
    let squaring = format!("let main y = let x0 = 3 in {constants} assert (x45 + y > y)");
    let mut types = (0..40).map(|i| format!("type t{0} = {{ a{0} : t{i}; b{0} : t{i} }}", i + 1));
    let wide = format!("type t0 = int {} let main (x : t40) n = assert (n = n)", types.join("\n"));
    for command in ["verify a.ml", "export a.ml"] {
        is_stopped(command, &squaring, SHORT);
        is_stopped(command, &wide, SHORT);
    }
}

/// Clauses that are refuted only by a number of a trillion digits.
const SQUARES: &str = "(set-logic HORN) (declare-fun p (Int Int) Bool) (assert (p 0 3))
    (assert (forall ((x Int) (y Int)) (=> (p x y) (p (+ x 1) (* y y)))))
    (assert (forall ((y Int)) (not (p 40 y)))) (check-sat)";

#[test]
fn while_reading_and_solving_clauses() {
    let lets = (0..45).map(|i| format!("(let ((x{} (* x{i} x{i})))", i + 1)).join(" ");
    let fact = format!("(let ((x0 3)) {lets} (p x45){}", ")".repeat(46));
    let folding =
        format!("(declare-fun p (Int) Bool) (assert {fact}) (assert (not (p 0))) (check-sat)");
    is_stopped("solve a.smt2", &folding, SHORT);
    is_stopped("solve a.smt2 --engine=spacer", SQUARES, SHORT);
}

#[test]
fn while_proving_a_higher_order_problem() {
    let far = r"environment
        p : int -> int -> bool
        program
        p := \x:int. \y:int. x = 0 ^ y = 3 \/ (E z:int. y = z + z + 1 ^ p (x - 1) z);
        goal
        E y:int. p 100000000 y";
    is_stopped("prove a.inp", far, SHORT);
}

#[test]
fn while_writing_a_refutation() {
    let name = "p".repeat(100_000);
    let script = format!(
        "(declare-fun {name} (Int) Bool) (assert ({name} 0)) (assert (not ({name} 5000)))
        (assert (forall ((x Int)) (=> ({name} x) ({name} (+ x 1))))) (check-sat)"
    );
    is_stopped("solve a.smt2 --engine=unroll --refutation", &script, SMALL);
}
