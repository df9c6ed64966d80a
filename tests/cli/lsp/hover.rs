//! What is said about names, loops and checks.

use serde_json::json;

use super::editor::{A, Editor, at};
use super::{BROKEN, SAFE};
use crate::harness::read;

#[test]
fn each_function_of_one_name_has_its_own_type() {
    let program = "\
let f x = x + 1
let g y = let rec f z = if z > 0 then f (z - 1) else 0 in f y
let f w = f (f w)
let main n = assert (f n = n + 2 && g n = 0)
";
    let mut editor = Editor::new();
    editor.open(A, program);
    let first = "val f : x:int -> {r:int | r = x + 1}";
    assert_eq!(editor.hover(A, at(program, "f x")), first);
    assert_eq!(editor.hover(A, at(program, "f (f w)")), first);
    let third = editor.hover(A, at(program, "f w ="));
    assert_eq!(third, "val f : w:int -> {r:int | r = w + 2}");
    assert_eq!(editor.hover(A, at(program, "f n")), third + "\n\nProved: the assertion holds");
    let nested = editor.hover(A, at(program, "f z ="));
    assert_eq!(nested, "val f : z:int -> {r:int | r = 0}");
    assert_eq!(editor.hover(A, at(program, "f y")), nested);
    assert_eq!(editor.hover(A, at(program, "in f")), "");
}

#[test]
fn a_name_is_found_under_a_path_a_label_and_a_precondition() {
    let program = "\
module M = struct let ( +. ) a b = a + b end
let pair ~key value = [ (key, value) ]
let half n = n / 2
(*@ requires n >= 0 *)
let main key = ignore (pair ~key 'c'); half (abs (M.( +. ) key 1))
";
    let mut editor = Editor::new();
    editor.open(A, program);
    assert!(editor.hover(A, at(program, "+. ) key")).starts_with("val M.+. : "));
    assert_eq!(editor.hover(A, at(program, "key 'c'")), "val key : int");
    assert_eq!(editor.hover(A, at(program, "value =")), "val value : 'a");
    assert!(editor.hover(A, at(program, "half (abs")).starts_with("val half : "));
    assert_eq!(editor.hover(A, at(program, "1))")), "Proved: the call meets its precondition");
}

#[test]
fn a_function_that_no_proof_is_about_has_its_plain_type() {
    let program = "let apply f (x, y) = [| f x y |]\nlet main () = ()\n";
    assert_eq!(
        Editor::new().open(A, program).hover(A, at(program, "apply")),
        "val apply : ('a -> 'b -> 'c) -> 'a * 'b -> 'c array\n\nNo proof gives it a refinement type."
    );
}

#[test]
fn nothing_is_said_of_the_version_before() {
    let program = "let step x = x + 1\nlet main n = assert (abs (step n - n) = 1)\n";
    let mut editor = Editor::new();
    assert!(editor.open(A, program).hover(A, (0, 4)).contains("r = x + 1"));
    assert!(editor.replace(A, &program.replace('+', "-")).hover(A, (0, 4)).contains("r = x - 1"));
    assert_eq!(editor.replace(A, &program.replace('+', "+.")).hover(A, (0, 4)), "");
}

#[test]
fn loops_and_helpers_have_invariants_and_summaries() {
    let program = "\
type node = Nil | Node of { mutable next : node }
external free : node -> unit = \"%ignore\"
(*@ predicate list x = x = Nil || exists n. x |-> Node { next = n } ** list n *)
let rec build n = if n <= 0 then Nil else Node { next = build (n - 1) }
let main n =
  let p = ref (build n) in
  while !p != Nil do
    match !p with Nil -> () | Node c as cell -> p := c.next; free cell
  done
(*@ requires emp ensures emp *)
";
    let mut editor = Editor::new();
    let summary = editor.open(A, program).hover(A, at(program, "build n)"));
    assert!(summary.contains("requires emp\nensures list r"), "{summary}");
    assert_eq!(editor.hover(A, at(program, "while")), "invariant list p");
}

#[test]
fn functions_have_effects_and_measures() {
    let program = "\
external event : string -> unit = \"%ignore\"
let rec send n = if n > 0 then (event \"Send\"; send (n - 1))
let main n = if n >= 0 then send n
";
    let mut editor = Editor::with_settings(json!({ "termination": true }));
    let text = editor.open(A, program).hover(A, at(program, "send n ="));
    for part in ["emits ", "Send^", "\nends by n\n", "Proved: it terminates"] {
        assert!(text.contains(part), "{text}");
    }
}

#[test]
fn a_pointer_program_has_diagnostics_and_invariants() {
    let definitions = crate::harness::tests().join("../examples/pointer/shapes.defs");
    let (uri, mut editor) =
        ("file:///nowhere/copy.wl2", Editor::with_settings(json!({ "defs": definitions })));
    let program = read("../examples/pointer/copy.wl2");
    assert_eq!(editor.open(uri, &program).verdict(uri), "safe");
    let invariant = editor.hover(uri, at(&program, "while"));
    assert!(
        invariant.starts_with("assert(") && invariant.contains("\nchain_segment {"),
        "{invariant}"
    );
    assert_eq!(
        editor.replace(uri, &read("../examples/pointer/copy_broken.wl2")).verdict(uri),
        "unsafe"
    );
}

#[test]
fn markdown_is_for_clients_that_ask_for_it() {
    let capabilities = json!({ "textDocument": { "hover": { "contentFormat": ["markdown"] } } });
    let mut editor = Editor::launch(&[]).initialized(json!({ "capabilities": capabilities }));
    assert_eq!(
        editor.open(A, BROKEN).hover(A, at(BROKEN, "n <>")),
        "```ocaml\nval n : int\n```\n\n```text\nError: assertion fails\n  on   main 7\n```"
    );
}

#[test]
fn a_hover_that_waits_is_ended_by_a_cancellation_an_edit_or_a_close() {
    // The hover waits at least until this has been compiled.
    let long = SAFE.repeat(20_000);
    let mut editor = Editor::new();
    let id = editor.open(A, &long).request_hover(A, (0, 4));
    editor.notify("$/cancelRequest", json!({ "id": id }));
    assert_eq!(editor.response(id)["error"]["code"], -32800);
    let id = editor.request_hover(A, (0, 4));
    let typed = json!([{ "range": super::editor::range(0, 0, 0), "text": " " }]);
    assert_eq!(editor.edit(A, typed).response(id)["error"]["code"], -32801);
    let id = editor.request_hover(A, (0, 4));
    assert_eq!(editor.close(A).response(id)["error"]["code"], -32801);
}
