//! Failing runs from the heaps and histories that specifications allow.

use std::time::{Duration, Instant};

use hornpipe_bugs::{quick, reproducer, search};
use hornpipe_core::interpret::{Audience, Code, Failure, Outcome, Stop, Witness, explain};
use hornpipe_core::{CheckKind, Program};
use hornpipe_syntax::{Options, Source};
use itertools::Itertools;

const LIST: &str = "
    type node = Nil | Node of { mutable data : int; mutable next : node }
    (*@ predicate list (x : node) (s : int list) = x = Nil && s = []
        || exists d n t. x |-> Node { data = d; next = n } ** list n t && s = d :: t *)\n";
const EVENT: &str = "external event : string -> unit = \"%ignore\"\n";

fn compile(text: &str) -> Program {
    let source = Source { name: "a.ml".into(), bytes: text.into() };
    hornpipe_syntax::compile(&[source], &Options::default()).unwrap()
}

fn quickly(program: &Program) -> Vec<Witness> {
    let mut found = Vec::new();
    quick(program, &program.checks.indices().collect_vec(), |witness| found.push(witness));
    found
}

/// The failure of the first check of a kind.
fn refute(program: &Program, kind: fn(&CheckKind) -> bool) -> (Witness, Failure) {
    let check = program.checks.indices().find(|check| kind(&program.checks[*check].kind)).unwrap();
    let (mut found, deadline) = (None, Instant::now() + Duration::from_secs(300));
    search(program, &[check], deadline, |witness| found = Some(witness));
    let witness = found.unwrap();
    (witness.clone(), explain(&Code::new(program), &witness, Audience::People).unwrap())
}

/// The ghosts for which `ensures` fails.
fn ghosts(text: &str) -> String {
    let (_, failure) = refute(&compile(text), |kind| *kind == CheckKind::HeapEnsures);
    failure.heap.unwrap().ghosts.iter().map(|(name, value)| format!("{name} = {value}")).join(", ")
}

#[test]
fn small_heaps_tell_the_examples_from_their_broken_twins() {
    let folder = concat!(env!("CARGO_MANIFEST_DIR"), "/../../examples/heap");
    let paths = std::fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    let paths = paths.filter(|path| path.extension().is_some_and(|end| end == "ml")).collect_vec();
    assert!(paths.len() >= 20);
    for path in paths {
        let program = compile(&std::fs::read_to_string(&path).unwrap());
        let is_broken = path.to_string_lossy().ends_with("_broken.ml");
        assert_eq!(!quickly(&program).is_empty(), is_broken, "{path:?}");
    }
}

#[test]
fn data_meets_the_tests_of_requires_and_of_the_code() {
    let text = format!(
        "{LIST}let rec sorted = function a :: (b :: _ as r) -> a < b && sorted r | _ -> true
         let rec count = function Nil -> 0 | Node c -> count c.next + if c.data * 3 = 12726 then 0 else 1
         let f x = count x
         (*@ r = f x [s : int list] requires list x s && sorted s && length s = 4 && List.hd s = 9
             ensures r = length s *)"
    );
    assert_eq!(ghosts(&text), "s = [9; 10; 11; 4242]");
}

#[test]
fn search_trees_are_made_in_order() {
    let text = "
        type tree = Leaf | Fork of { mutable left : tree; mutable key : int; mutable right : tree }
        (*@ predicate bst t (low : int) high s = t = Leaf && s = []
            || exists l k r a b. t |-> Fork { left = l; key = k; right = r }
                 ** bst l low k a ** bst r k high b && low < k < high && s = a @ k :: b *)
        let rec delete t v = match t with
          | Leaf -> Leaf
          | Fork f when v < f.key -> f.left <- delete f.left v; t
          | Fork f when v > f.key -> f.right <- delete f.right v; t
          | Fork { left = Leaf; right = only } | Fork { right = Leaf; left = only } -> only
          | Fork ({ right = Fork { left = Fork { key } } | Fork { key } } as f) ->
              f.key <- key; f.right <- delete f.right key; t
        let f t v = delete t v
        (*@ r = f t v [low high : int] [s : int list] requires bst t low high s
            ensures bst r low high (List.filter (fun k -> k <> v) s) *)";
    // The successor is taken from the second level, which takes five keys to go wrong.
    assert!(ghosts(text).matches(';').count() >= 4);
}

#[test]
fn headers_polymorphic_cells_and_globals_are_filled_in() {
    let header = "type stack = { mutable top : node; mutable size : int }
        let f h = h.size (*@ r = f h [s : int list] requires list h.top s && h.size = length s ensures r < 2 *)";
    assert_eq!(ghosts(&format!("{LIST}{header}")), "s = [0; 0]");
    let boxed = "type 'a box = { mutable item : 'a } (*@ predicate holds b v = b |-> { item = v } *)
        let f (b : string box) = b.item (*@ r = f b [v : string] requires holds b v ensures r <> \"x\" *)";
    assert_eq!(ghosts(boxed), "v = \"x\"");
    let global = "let g = ref 0 let f () = !g
        (*@ r = f () [n : int] requires g |-> { contents = n } && n > 2 ensures r = 0 *)";
    let (_, failure) = refute(&compile(global), |kind| *kind == CheckKind::HeapEnsures);
    assert_eq!(failure.heap.unwrap().assignments, ["g.contents <- 3"]);
}

#[test]
fn a_heap_that_does_not_meet_requires_is_no_witness() {
    let text = "let f x = assert (!x > 5) (*@ f x [n : int] requires x |-> { contents = n } && n mod 2 = 1 *)";
    let program = compile(text);
    let (witness, _) = refute(&program, |kind| *kind == CheckKind::Assertion);
    assert_eq!(witness.answers, [1.into()]);
    let damaged = Witness { answers: vec![2.into()], ..witness };
    let replayed = explain(&Code::new(&program), &damaged, Audience::People);
    assert_eq!(replayed, Err(Outcome::Stopped(Stop::Discarded)));
}

#[test]
fn histories_meet_after() {
    let text = |after: &str| {
        compile(&format!(
            "{EVENT}let write () = event \"Write\" (*@ write () after Open . Write^* *)
             let f n = write () (*@ f n requires n > 1 after {after} *)"
        ))
    };
    let (_, failure) =
        refute(&text("Open . Write^n . _^* "), |kind| matches!(kind, CheckKind::After(_)));
    assert_eq!(failure.history.iter().join(" "), "Open Write Write Other");
    assert_eq!(quickly(&text("(Close . Open | Open) . Write^n")), []);
}

#[test]
fn the_reproducer_builds_a_cyclic_heap() {
    let text = "type ring = { mutable value : int; mutable next : ring }
        let f h = h.next.value <- 1; h.next.next.next.value <- 2; assert (h.next.value = 1)
        (*@ f h requires exists k. h |-> { next = k } ** k |-> { next = h } *)";
    let program = compile(text);
    let (witness, failure) = refute(&program, |kind| *kind == CheckKind::Assertion);
    let heap = failure.heap.unwrap();
    assert_eq!(heap.variables, [("h".into(), "cell1".to_owned())]);
    assert_eq!(heap.cells.iter().map(|cell| cell.fields.join(" ")).join(", "), "0 cell2, 0 cell1");

    let script = reproducer(&program, &program, &witness, &[("a.ml", text.as_bytes())]).unwrap();
    let Some(output) = hornpipe_test_tools::ocaml(script) else { return };
    assert!(String::from_utf8_lossy(&output.stderr).contains("Assert_failure (\"a.ml\", 2,"));
}
