//! The heap-free program fails exactly where the contents are wrong.

use hornpipe_core::{Inlining, specialise};
use hornpipe_logic::blocks::Blocks;
use hornpipe_logic::pointer::{Program, Syntax};
use hornpipe_logic::{Cause, Outcome};
use hornpipe_syntax::{Options, Source, compile};

use crate::{invariants, late, proof};

const PRELUDE: &str = "type node = Nil | Node of { mutable data : int; mutable next : node }
    (*@ predicate list (x : node) (s : int list) = x = Nil && s = []
        || exists d n t. x |-> Node { data = d; next = n } ** list n t && s = d :: t *)
    (*@ predicate above (x : node) (low : int) = x = Nil
        || exists d n. x |-> Node { data = d; next = n } ** above n d && low <= d *)\n";

fn read(text: &str) -> Program {
    let source = Source { name: "a.ml".into(), bytes: format!("{PRELUDE}{text}").into() };
    specialise(&compile(&[source], &Options::default()).unwrap(), Inlining::Eager).unwrap()
}

fn is_proved(text: &str) -> bool {
    let reduction = proof(&read(text)).reduction;
    let mut no_horn = |_: &_, _| Outcome::Unknown(Cause::Timeout);
    let contents = hornpipe_content::prove(&reduction.program, late(), &mut no_horn).unwrap();
    reduction.checks.values().all(|standing| standing.holds(|check| contents.holds(check)))
}

#[track_caller]
fn twins(text: &str, (right, wrong): (&str, &str)) {
    assert!(is_proved(text), "not proved: {text}");
    assert!(text.contains(right));
    assert!(!is_proved(&text.replacen(right, wrong, 1)), "proved with {wrong}");
}

#[test]
fn a_conjectured_segment_holds_the_front_of_the_list() {
    let text = "let rec total n x = match x with Nil -> n | Node c -> total (n + 1) c.next
        let count x = total 0 x
        (*@ r = count x [s : int list] requires list x s ensures list x s && r = length s *)";
    twins(text, ("total (n + 1)", "c.data <- 0; total (n + 1)"));
    let found = invariants(&proof(&read(text)), Syntax::Contract);
    assert_eq!(found, ["exists s1 s2. list_segment x s1 x1 ** list x1 s2"]);
}

#[test]
fn a_path_that_the_shapes_do_not_cover_is_left_to_the_contents() {
    let text = "let first x = match x with Node c -> c.data | Nil -> 0
        (*@ r = first x [s : int list] requires list x s && s <> []
            ensures exists n t. x |-> Node { data = r; next = n } ** list n t && s = r :: t *)";
    twins(text, (" && s <> []", ""));
}

#[test]
fn a_bound_is_loosened_by_a_lemma() {
    let text = "let rest x = match x with Nil -> Nil | Node c -> c.next
        (*@ r = rest x [low : int] requires above x low ensures above r (low - 1) *)";
    twins(text, ("low - 1", "low + 1"));
}

#[test]
fn contents_decide_between_the_cases_of_a_contract() {
    let text = "let bump x v = match x with Node c -> c.data <- v | Nil -> ()
        (*@ bump x v [d : int] requires x |-> Node { data = d; next = Nil }
            ensures list x [v] && v > 0 || above x v && v <= 0 *)";
    twins(text, ("v <= 0", "v < 0"));
}

#[test]
fn cells_that_no_predicate_describes_keep_their_contents() {
    let text = "type job = Done | Job of { mutable cost : int; mutable rest : job }
        external free : job -> unit = \"%ignore\"
        let rec plan n = if n <= 0 then Done else Job { cost = n; rest = plan (n - 1) }
        let rec work q = match q with Done -> () | Job j -> assert (j.cost > 0); work j.rest; free q
        let main n = work (plan n)";
    twins(text, ("n <= 0", "n < 0"));
}

#[test]
fn a_call_owes_what_its_contract_requires() {
    let text = "let first x = match x with Node c -> c.data | Nil -> assert false
        (*@ r = first x [s : int list] requires list x s && s <> [] ensures list x s *)
        let main n = first (if n = n then Node { data = n; next = Nil } else Nil)";
    twins(text, ("n = n", "n > 0"));
}

#[test]
fn a_row_of_calls_adds_no_clause_to_a_callee_that_has_a_contract() {
    let text = |calls| {
        format!(
            "let push d x = Node {{ data = d; next = x }}
            (*@ r = push d x [s : int list] requires list x s && d > 0 ensures list r (d :: s) *)
            let main () = let x = Nil in {} push 2 x",
            "let x = push 1 x in ".repeat(calls)
        )
    };
    let clauses = |calls| {
        let program = proof(&read(&text(calls))).reduction.program;
        Blocks::of(&program).unwrap().system(&program.datatypes).clauses.len()
    };
    assert_eq!(clauses(2), clauses(20));
    twins(&text(20), ("push 2", "push 0"));
    twins(&text(20), ("(d :: s)", "(1 :: s)"));
}
