//! Each native engine is held to `--timeout` and `--memory` on a problem that it cannot finish.

use std::time::{Duration, Instant};

use itertools::Itertools;

use crate::harness::Folder;

/// Far longer than any limit here, and far shorter than the problems would take.
const PATIENCE: Duration = Duration::from_secs(20);

/// Runs `command` among `files` under each limit, with the other out of the way.
#[track_caller]
fn is_stopped(files: &[(&str, &str)], command: &[&str]) {
    let folder = files.iter().fold(Folder::new(), |folder, (name, text)| folder.with(name, text));
    for (limits, reason) in [
        (["--timeout=0.3", "--memory=100000"], "the time limit"),
        (["--timeout=86400", "--memory=1"], "the memory limit"),
    ] {
        let started = Instant::now();
        let ran = folder.hornpipe(&[command, &limits].concat());
        assert!(started.elapsed() < PATIENCE, "{limits:?}");
        let said = format!("{}{}", ran.stdout, ran.stderr);
        assert!(ran.status == 3 && said.contains(reason), "{limits:?}: {ran:?}");
    }
}

/// Definitions by which the smallest model of `t40(x)` has a trillion cells.
fn huge_trees() -> String {
    let level = |i| format!("t{i} {{ x->l',r' * t{0}(l') * t{0}(r') => t{i}(x) }}", i - 1);
    format!("t0 {{ x=nil => t0(x) }}; {}", (1..=40).map(level).join(";"))
}

const EVENT: &str = "external event : string -> unit = \"%ignore\"";
const COLLATZ: &str =
    "let rec steps n = if n > 1 then steps (if n mod 2 = 0 then n / 2 else 3 * n + 1)";

#[test]
fn separation_logic() {
    let command = ["prove", "--defs=a.defs", "--goal", "t40(x) |- t39(x)", "--proof=a.dot"];
    is_stopped(&[("a.defs", &huge_trees())], &command);
}

#[test]
fn first_order_logic() {
    let power = |i| format!("P{i} {{ P{}(x) & Twice(x,y) => P{i}(y) }}", i - 1);
    let definitions = format!(
        "Twice {{ true => Twice(0,0) | Twice(x,y) => Twice(s(x),s(s(y))) }};
         P0 {{ true => P0(s(0)) }}; {}",
        (1..=40).map(power).join(";")
    );
    let command = ["prove", "--defs=a.defs", "--logic=fol", "--goal", "P40(x) |- false"];
    is_stopped(&[("a.defs", &definitions)], &command);
}

#[test]
fn effects() {
    let apart = format!("(_^*).A.{}.B.(_^*)", ["_"; 40].join("."));
    let goal = format!("(_^*) |- ~({apart}) | {apart}");
    is_stopped(&[("a.ee", &goal)], &["prove", "a.ee", "--residue", "--no-egraph"]);
}

#[test]
fn the_model_checker() {
    let definitions = "any { emp => any() | x'->n' => any() | any() * any() => any() }";
    let cells = (1..=60).map(|cell| format!("{cell:#x} |-> ({cell:#x})")).join(",");
    is_stopped(
        &[("a.defs", definitions), ("a.mdl", &format!("([], [{cells}])"))],
        &["check-heap", "a.mdl", "--defs=a.defs", "--formula", "any() * x'->nil"],
    );
}

#[test]
fn pointer_programs() {
    let program = "fields: next; precondition: t40(x); while * do x := x.next od";
    is_stopped(
        &[("a.defs", &huge_trees()), ("a.wl", program)],
        &["verify", "a.wl", "--defs=a.defs", "--invariants", "--proof=a.txt"],
    );
}

#[test]
fn contents() {
    let program = "type cell = { mutable v : int }
        let cube c x y = c.v <- x * x * x + y * y * y
        (*@ cube c x y [z : int]
            requires c |-> { v = z } && x > 0 && y > 0 && z > 0
            ensures exists w. c |-> { v = w } && w <> z * z * z *)";
    is_stopped(&[("a.ml", program)], &["verify", "a.ml", "--invariants", "--proof=a.txt"]);
}

#[test]
fn temporal_contracts() {
    let program = format!(
        "{EVENT}
         let main x y z = event (if x * x * x + y * y * y = z * z * z then \"Found\" else \"Done\")
         (*@ main x y z requires x > 0 && y > 0 && z > 0 emits Done *)"
    );
    is_stopped(&[("a.ml", &program)], &["verify", "a.ml", "--effects"]);
}

#[test]
fn termination() {
    let program = "let rec search x y z =
        if x > 0 && y > 0 && z > 0 && x * x * x + y * y * y = z * z * z then search x y z";
    is_stopped(&[("a.ml", program)], &["verify", "a.ml", "--termination"]);
}

#[test]
fn specialisation() {
    let level = |i| format!("let t{i} f = t{0} (t{0} f)", i - 1);
    let program = format!(
        "{EVENT} {COLLATZ} let t0 f x = f (f x) {}
         let main n = ignore (t40 (fun n -> steps n; n) n); event \"Done\"
         (*@ main n emits Done *)",
        (1..=40).map(level).join("\n")
    );
    is_stopped(&[("a.ml", &program)], &["verify", "a.ml", "--effects"]);
}
