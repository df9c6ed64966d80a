//! Each method finds its kind of invariant, and none proves a broken twin.

use hornpipe_logic::Notation;
use hornpipe_logic::blocks::Blocks;
use itertools::Itertools;

use crate::{REVERSAL, program, prove};

/// The invariants, summaries and lemmas for `text`, which must fail with `right` made `wrong`.
#[track_caller]
fn found(text: &str, (right, wrong): (&str, &str)) -> String {
    assert_eq!(text.matches(right).count(), 1, "{right}");
    assert!(
        !prove(&program(&text.replace(right, wrong))).unproved.is_empty(),
        "the twin is proved"
    );
    let program = program(text);
    let contents = prove(&program);
    assert_eq!(contents.unproved, []);
    let cuts = Blocks::of(&program).unwrap().cuts;
    let formulas = cuts.iter().zip(&contents.model.formulas).map(|(cut, formula)| {
        let variables =
            &cut.predicate.parameters.iter().map(|it| it.name.to_string()).collect_vec();
        Notation { variables, datatypes: &program.datatypes, functions: &contents.model.functions }
            .show(formula)
    });
    formulas.filter(|it| it != "true").chain(contents.lemmas(&program.datatypes)).join("\n")
}

#[track_caller]
fn includes(found: &str, wanted: &[&str]) {
    assert!(wanted.iter().all(|it| found.contains(it)), "{found}");
}

#[test]
fn middle_out_reasoning_finds_the_invariant_of_reversal() {
    let expected = "rev s = rev a @ b\na @ [] = a\n(a @ b) @ c = a @ b @ c";
    assert_eq!(found(REVERSAL, ("rev s", "s")), expected);
}

#[test]
fn a_loop_starts_from_what_the_one_before_has_made() {
    let text =
        "let f s t = onto (onto s []) t (*@ r = f s t requires emp ensures emp && r = s @ t *)";
    includes(&found(text, ("s @ t", "t @ s")), &["s @ t = rev a @ b"]);
}

#[test]
fn wave_rules_come_from_the_definitions_of_the_program() {
    let text = "let f s =
          let rec go kept = function
            | [] -> onto kept []
            | d :: t -> go (if d > 0 then d :: kept else kept) t in
          go [] s
        (*@ r = f s requires emp ensures emp && r = positives s *)";
    includes(&found(text, ("d > 0", "d >= 0")), &["positives s = rev kept @ positives "]);
}

#[test]
fn a_function_may_recurse_on_either_of_two_lists() {
    let text = "let f s t =
          let rec go k a b = match a, b with
            | [], _ -> onto k b | _, [] -> onto k a
            | x :: s, y :: t -> if x <= y then go (x :: k) s b else go (y :: k) a t in
          go [] s t
        (*@ r = f s t requires emp ensures emp && r = merge s t *)";
    includes(&found(text, ("x <= y", "x >= y")), &["merge s t = rev k @ merge a b"]);
}

#[test]
fn helpers_get_summaries_and_trees_are_data_too() {
    let text = "let rec flip = function Leaf -> Leaf | Fork (l, k, r) -> Fork (flip r, k, flip l)
        let f t = flip t
        (*@ r = f t requires emp ensures emp && elements r = rev (elements t) *)";
    includes(&found(text, ("flip l", "l")), &["elements result", "rev (a @ b) = rev b @ rev a"]);
}

#[test]
fn numbers_are_left_to_the_horn_engine() {
    let text = "let f s = let rec go n = function [] -> n | d :: t -> go (n + d + 1) t in go 0 s
        (*@ r = f s requires emp ensures emp && r = sum s + length s *)";
    includes(&found(text, ("go 0", "go 1")), &["sum s", "length s"]);
}

#[test]
fn what_is_tested_of_one_element_is_guessed_of_all() {
    let text = "let rec build n = if n <= 0 then [] else 2 * n :: build (n - 1)
        let rec drain = function [] -> () | d :: t -> assert (d > 0); assert (d <> 7); drain t
        let f n = drain (build n)
        (*@ f n requires emp ensures emp *)";
    let wanted = ["result = [] || least result > 0", "List.for_all (fun e -> e <> 7) result"];
    includes(&found(text, ("2 * n", "n")), &wanted);
}

#[test]
fn order_is_kept_through_a_helper_without_a_contract() {
    let text = "let rec put (v : int) = function d :: t when d < v -> d :: put v t | l -> v :: l
        let f s = let rec go k = function [] -> k | d :: t -> go (put d k) t in go [] s
        (*@ r = f s requires emp ensures emp && sorted r *)";
    includes(&found(text, ("d < v", "d > v")), &["sorted k", "sorted result"]);
}

#[test]
fn a_failing_check_does_not_cost_the_others() {
    let text = "let f s = let r = onto s [] in assert (r <> [1; 2]); r
        (*@ r = f s requires emp ensures emp && r = rev s *)";
    let program = program(text);
    let contents = prove(&program);
    let contract =
        program.procedures.iter().flat_map(|it| &it.contracts).exactly_one().ok().unwrap();
    assert!(contents.holds(contract.broken));
    assert_eq!(contents.unproved.len(), 1);
}

#[test]
fn a_call_must_meet_the_contract() {
    let text = "let first = function d :: _ -> d + 0 | [] -> 0
        (*@ r = first s requires emp && s <> [] ensures emp *)
        let f s = first (onto s [1])
        (*@ r = f s requires emp ensures emp *)";
    found(text, ("[1]", "[]"));
}

#[test]
fn the_proof_is_the_same_on_every_run() {
    let program = program(REVERSAL);
    assert_eq!(prove(&program).model, prove(&program).model);
}
