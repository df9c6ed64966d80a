//! What specialisation leaves of a program. `tests/trust` checks that it loses no run.

use hornpipe_core::{Inlining, specialise};
use hornpipe_logic::pointer::Program;
use hornpipe_syntax::{Options, Source, compile};

const CELLS: &str = "type node = Nil | Node of { mutable data : int; mutable next : node }
(*@ predicate list (x : node) (s : int list) = x = Nil && s = []
    || exists d n t. x |-> Node { data = d; next = n } ** list n t && s = d :: t *)
";

fn specialised(text: &str, inlining: Inlining) -> Result<Program, String> {
    let source = Source { name: "a.ml".into(), bytes: text.into() };
    let program = compile(&[source], &Options::default()).unwrap();
    specialise(&program, inlining).map_err(|refusal| refusal.message)
}

fn names(text: &str, inlining: Inlining) -> Vec<String> {
    let program = specialised(text, inlining).unwrap();
    program.procedures.iter().map(|procedure| procedure.name.to_string()).collect()
}

#[test]
fn closures_and_references_leave_a_loop_over_variables() {
    let text = "let rec repeat n f = if n > 0 then (f (); repeat (n - 1) f)
        let main k = let count = ref 0 in repeat k (fun () -> incr count); assert (!count >= k)";
    assert_eq!(
        specialised(text, Inlining::Eager).unwrap().to_string().trim_end(),
        "entry proc the program()
   0: branch true
   1: k := *
   2: n, count := k, 0
   3* branch n > 0 | n <= 0  -> 4 | 5
   4: n, count := n - 1, count + 1  -> 3
   5: branch count >= k | count < k  -> 6 | 7
   6: return
   7: fail  # check 0"
    );
    assert_eq!(names(text, Inlining::Sparing), ["main", "repeat", "the program"]);
}

#[test]
fn a_procedure_is_shared_by_calls_of_the_same_shape() {
    let text = "let next x = x + 1
        let main l = (List.map next l, List.map next (0 :: l), List.map (fun x -> -x) l)";
    assert_eq!(names(text, Inlining::Eager), ["List.map", "List.map", "the program"]);
}

#[test]
fn an_exception_gets_an_exit_only_if_it_may_be_caught() {
    let exits = |handler: &str| {
        let text = format!(
            "let rec sum n = if n < 0 then raise Exit else if n = 0 then 0 else n + sum (n - 1)
             let main n = try sum n with {handler} -> 0"
        );
        specialised(&text, Inlining::Eager).unwrap().procedures[0].exits.len()
    };
    assert_eq!([exits("Exit"), exits("_"), exits("Not_found")], [2, 2, 1]);
}

#[test]
fn stored_and_growing_closures_become_data() {
    for text in [
        "let hook = ref (fun () -> 0) let main n = hook := (fun () -> n); assert (!hook () = n)",
        "let rec sum n k = if n <= 0 then k 0 else sum (n - 1) (fun r -> k (r + n))
         let main n = sum n (fun r -> assert (r >= 0))",
    ] {
        let program = specialised(text, Inlining::Eager).unwrap();
        assert_eq!(program.datatypes[0].constructors.len(), 3, "{text}");
    }
}

#[test]
fn a_term_becomes_a_function_only_if_it_is_total_and_exact() {
    let with = |definition: &str| {
        let contract = "(*@ r = id x [s : int list] requires list x s ensures list r s && f 1 s *)";
        specialised(
            &format!("{CELLS} {definition} let id (x : node) = x {contract}"),
            Inlining::Eager,
        )
    };
    let functions =
        with("let rec f v = function [] -> false | x :: t -> x = v || f v t").unwrap().functions;
    assert_eq!(functions[0].parameters[1].name.as_ref(), "v");
    for (definition, reason) in [
        ("let rec f v l = not (f v l)", "does not recurse on a part"),
        (
            "let rec f v = function [] -> true | x :: t -> f v (v :: t)",
            "does not recurse on a part",
        ),
        ("let f v l = List.hd l > v", "may raise"),
        ("let f v (l : int list) = float v > 0.5", "floats"),
    ] {
        assert!(with(definition).unwrap_err().contains(reason), "{definition}");
    }
}
