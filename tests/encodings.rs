//! Each way from a program to clauses, tested by itself, with no search for failing runs to hide
//! a false proof.

use std::time::{Duration, Instant};

use hornpipe_chc::Strategy;
use hornpipe_core::Encoding::{self, Exact, Measured, Refined};
use hornpipe_core::{Program, translate};
use hornpipe_horn::higher::Policy::{self, Modular, Specialised, Summarised};
use hornpipe_horn::higher::{defunctionalise, refine};
use hornpipe_logic::hochc::Form;
use hornpipe_logic::{HornOutcome, Outcome, System};
use hornpipe_syntax::{Options, Source};

fn compile(text: &str) -> Program {
    let source = Source { name: "test.ml".into(), bytes: text.as_bytes().into() };
    hornpipe_syntax::compile(&[source], &Options::default()).unwrap()
}

fn solve(system: &System) -> HornOutcome {
    hornpipe_chc::solve(system, Strategy::Auto, Instant::now() + Duration::from_secs(120)).0
}

fn clauses(text: &str, encoding: Encoding, policy: Policy) -> System {
    refine(&translate(&compile(text), encoding).unwrap().problem, policy).system
}

/// `text` has `[<right / wrong>]` in one place. The first choice is proved in the given way. With the
/// second, every way leaves a derivation of the failure.
#[track_caller]
fn twins(encoding: Encoding, policy: Policy, text: &str) {
    let (before, rest) = text.split_once("[<").unwrap();
    let (choices, after) = rest.split_once(">]").unwrap();
    let (right, wrong) = choices.split_once(" / ").unwrap();
    let safe = clauses(&format!("{before}{right}{after}"), encoding, policy);
    let outcome = solve(&safe);
    assert!(matches!(outcome, Outcome::Proved(_)), "the safe twin is not proved");
    for encoding in Encoding::ALL {
        for policy in [Specialised, Summarised, Modular] {
            let broken = clauses(&format!("{before}{wrong}{after}"), encoding, policy);
            let outcome = solve(&broken);
            assert!(
                matches!(outcome, Outcome::Refuted(_)),
                "not refuted as {encoding:?}, {policy:?}"
            );
        }
    }
}

macro_rules! twins {
    ($($name:ident, $encoding:ident, $policy:ident: $text:literal)*) => {
        $(#[test] fn $name() { twins($encoding, $policy, $text) })*
    };
}

twins! {
    a_function_argument_gets_a_type, Refined, Modular: "
        let rec iter f s n = if n <= 0 then s else f n (iter f s (n - 1))
        let main n = assert (iter ( + ) 0 n [<>= / >>] n)"
    each_use_gets_its_own_type, Refined, Specialised: "
        let rec repeat f n x = if n <= 0 then x else f (repeat f (n - 1) x)
        let main n = assert (repeat succ n 0 >= 0); assert (repeat pred n 0 [<<= / >=>] 0)"
    ghosts_stand_for_what_a_changing_closure_captures, Refined, Specialised: "
        let rec wrap f n = if n <= 0 then f () else wrap (fun () -> f () + 1) (n - 1)
        let main k n = assert (wrap (fun () -> k) n [<>= / =>] k)"
    a_partial_application_does_no_work, Refined, Modular: "
        let f x [<y = assert (x > 0); y / = assert (x > 0); fun y -> y>]
        let main n = ignore (f n : int -> int)"
    functions_that_act_at_different_times_share_a_type, Refined, Modular: "
        let early x = assert (x > 0); fun y -> x + y
        let late x y = x * 0 + y
        let main b n = if [<n > 0 / n >= 0>] then ignore ((if b then early else late) n)"
    a_handler_sees_the_state_at_the_raise, Refined, Specialised: "
        exception Stop of int
        let main n =
          let count = ref 0 in
          try for i = 1 to n do incr count; if i = 3 then raise (Stop i) done
          with Stop i -> assert (!count = [<i / 0>])"
    an_unmatched_exception_goes_on, Refined, Modular: "
        let f n = if n > 0 then raise Exit else raise Not_found
        let main n = try (try f n with Exit -> ()) with [<Not_found / Exit>] -> ()"
    aliases_share_their_cell, Refined, Modular: "
        let set a b = a := 1; b := 2; assert (!a = 1)
        let main () = let x = ref 0 and y = ref 0 in set x [<y / x>]"
    a_cell_may_be_either_of_two, Exact, Specialised: "
        let main b =
          let x = ref 0 and y = ref 0 in
          (if b then x else y) := 1;
          assert ([<!x + !y / !x>] = 1)"
    inputs_may_alias, Refined, Specialised: "
        let main (a : int ref) (b : int ref) = a := 1; b := 2; assert (!a [<>= / =>] 1)"
    an_input_may_alias_a_global, Refined, Specialised: "
        let g = ref 0
        let main (a : int ref) = a := 1; assert (!g [<<= 1 / = 0>])"
    an_input_may_alias_what_a_closure_gives_out, Refined, Specialised: "
        let get = let c = ref 0 in fun () -> c
        let main r = r := 1; assert (!(get ()) [<<= 1 / = 0>])"
    each_call_has_its_own_cell, Refined, Modular: "
        let rec f n = let r = ref n in if n > 0 then (f (n - 1); assert (!r = [<n / 0>]))
        let main n = f n"
    cells_that_escape_are_told_apart, Exact, Specialised: "
        let rec make n = if n > 0 then make (n - 1) else ref 0
        let main () = let a = make 0 in let b = [<make 0 / a>] in b := 1; assert (!a = 0)"
    counters_are_independent, Refined, Specialised: "
        let counter () = let n = ref 0 in fun () -> incr n; !n
        let main k =
          let a = counter () in
          let b = [<counter () / a>] in
          for _ = 1 to k do ignore (a ()) done;
          assert (b () = 1)"
    a_cell_holds_a_function, Refined, Specialised: "
        let hook = ref (fun x -> x)
        let main k = let old = !hook in hook := (fun x -> old x + k); assert (!hook 1 = [<k + 1 / 1>])"
    mutable_fields_are_read_by_patterns, Refined, Specialised: "
        type t = Nothing | Box of { mutable inside : int }
        let fill = function Box b -> b.inside <- 5 | Nothing -> ()
        let main () =
          let b = Box { inside = 0 } in
          fill b;
          match b with Box { inside } -> assert (inside = [<5 / 0>]) | Nothing -> assert false"
    array_elements_are_refined_by_index, Refined, Specialised: "
        let main n k =
          if 0 <= k && k < n then begin
            let a = Array.make n 0 in
            for i = [<0 / 1>] to n - 1 do a.(i) <- 1 done;
            assert (a.(k) = 1)
          end"
    rows_of_a_matrix_may_be_shared, Exact, Specialised: "
        let main () =
          let row = [| 0 |] in
          let m = [| row; [<[| 0 |] / row>] |] in
          m.(1).(0) <- 7;
          assert (m.(0).(0) = 0)"
    list_elements_are_refined, Refined, Specialised: "
        let main l = List.iter (fun x -> assert (x > 0)) (List.filter (fun x -> x [<> / >=>] 0) l)"
    lists_hold_functions, Refined, Specialised: "
        let rec adders n = if n <= 0 then [] else (fun x -> x + n) :: adders (n - 1)
        let main n = List.iter (fun f -> assert (f 0 > [<0 / 1>])) (adders n)"
    arms_see_the_same_head, Refined, Modular: "
        let main = function x :: _ when x > 0 -> () | x :: _ -> assert (x [<<= / <>] 0) | [] -> ()"
    a_placeholder_is_never_taken_apart, Refined, Specialised: "
        type t = Leaf of int | Pair of t * t
        let main b =
          match if b then Some (Leaf 1) else None with
          | Some (Leaf _ | Pair _) -> ()
          | None -> assert [<(not b) / b>]"
    absent_constructors_stay_absent, Refined, Specialised: "
        type t = Bad of int | Good of int | Both of t * t
        let rec make n = if n <= 0 then [<Good / Bad>] n else Both (make (n - 1), Good n)
        let rec visit = function Bad _ -> assert false | Good _ -> () | Both (a, b) -> visit a; visit b
        let main n = visit (make n)"
    trees_recurse_through_lists, Refined, Specialised: "
        type t = Node of int * t list
        let rec chain n = Node (n, if n <= 0 then [] else [chain (n - 1)])
        let rec visit (Node (x, children)) = assert (x [<>= / >>] 0); List.iter visit children
        let main n = if n >= 0 then visit (chain n)"
    constructors_that_share_a_bay_are_told_apart, Refined, Specialised: "
        type t = A of int | B of int | C of int | D of int | E of int | F of int | G of int
               | H of char | I of char | J
        let main x v =
          assert (A x <> [<B / A>] x && J = J);
          match v with I c -> assert (Char.code c < 256) | G y -> assert (v = G y) | _ -> ()"
    a_bay_holds_any_value_of_each_constructor, Refined, Specialised: "
        type t = A of char | B of char | C of char | D of char | E of char | F of char | G of char
               | H of char | I of int
        let main = function [<H c -> assert (Char.code c / I x -> assert (x>] < 256) | _ -> ()"
    mutable_fields_share_no_bay, Refined, Specialised: "
        type t = A of int | B of int | C of int | D of int | E of int | F of int | G of int
               | H of { mutable x : int } | I of { mutable x : int }
        let set = function H r -> r.x <- 1 | I r -> r.x <- 2 | _ -> ()
        let main () =
          let v = I { x = 0 } in
          set v;
          match v with I r -> assert (r.x = [<2 / 1>]) | _ -> assert false"
    a_tree_has_one_of_its_many_constructors, Refined, Specialised: "
        type t = A | B | C | D | E | F | G | H of t | I of int
        let is_last = function I _ -> true | _ -> false
        let other = function A | B | C | D | E | F | G | H _ -> () | _ -> assert false
        let main v = if [<not (is_last v) / v <> A>] then other v"
    an_arm_that_repeats_a_value_is_not_taken, Refined, Specialised: "
        let main x = match x with 1 -> () | [<2 / 4>] -> () | 3 -> () | 2 -> assert false | _ -> ()"
    a_failed_arm_says_something_of_the_other_parts, Refined, Specialised: "
        let main x y = match x, y with 1, 1 -> () | 2, 2 -> () | _, 1 -> assert (x <> [<1 / 2>]) | _ -> ()"
    the_empty_string_is_matched, Refined, Specialised: r#"
        let main s = match s with "a" -> () | "" -> () | _ -> assert (String.length s > [<0 / 1>])"#
    a_chain_of_steps_is_bounded_on_both_sides, Refined, Specialised: "
        let main x =
          let c = ref x in
          let step d = if Random.bool () then c := !c + d in
          step 1; step (-2); step 3; step (-4); step 5; step (-6); step 7; step (-8); step 9;
          assert (!c <= x + 25 && !c [<>= / >>] x - 20)"
    one_of_many_exceptions_escapes, Refined, Specialised: "
        let f x = if x = 1 then raise Exit; if x = 2 then raise Exit; if x = 3 then raise Exit;
          if x = 4 then raise Exit; if x = 5 then raise Exit; if x = 6 then raise Exit
        let main x = (try f x with Exit -> ()); if x > [<6 / 5>] then f x"
    elements_stay_known_when_ghosts_are_dropped, Refined, Specialised: "
        let main n (a, b, c, d, e, f, g, h, i, j, k, m) =
          let rec go n l =
            if n > a + b + c + d + e + f + g + h + i + j + k + m then go (n - 1) ([<1 / 0>] :: l)
            else List.iter (fun x -> assert (x > 0)) l in
          go n []"
    a_fold_is_a_measure, Measured, Specialised: "
        let rec sum = function [] -> 0 | x :: rest -> x + sum rest
        let rec onto acc = function [] -> acc | x :: rest -> onto ([<x / 1>] :: acc) rest
        let main l = assert (sum (onto [] l) = sum l)"
    a_function_that_loops_is_no_measure, Measured, Specialised: "
        let rec loops l = match l with [] -> 0 | _ :: _ -> 1 + loops l
        let main (l : int list) = match l with [] -> assert (loops l = 0) | _ -> assert [<(l <> []) / false>]"
    lists_are_compared_exactly, Exact, Specialised: "
        let main x y = assert ([x; y] <> [y; x] || x [<= / <>] y)"
    a_written_constructor_is_compared_beside_functions, Refined, Specialised: "
        type v = Int of int | Fun of (int -> int)
        let main b = let v = if b then Int 3 else Fun succ in assert ([<not b || / b ||>] v = Int 3)"
    strings_are_indexed, Exact, Specialised: r#"
        let main b = let s = if b then "ab" else "cb" in assert (s.[[<1 / 0>]] = 'b')"#
    a_float_may_differ_from_itself, Refined, Specialised: "
        let main (x : [<int / float>]) = assert ([x] = [x] || x = x)"
    division_truncates, Refined, Specialised: "
        let main x = if x < 0 then assert (x mod 2 [<<= / >=>] 0 && x / 2 * 2 >= x)"
    integers_wrap_when_their_limits_are_used, Refined, Specialised: "
        let main x = if x > 0 then assert (max_int + x [<< / >>] 0)"
}

const ITER: &str = include_str!("../examples/iter.ml");
const ITER_BROKEN: &str = include_str!("../examples/iter_broken.ml");

#[test]
fn defunctionalisation_keeps_the_answer() {
    let twice = "let twice f x = f (f x) let main n = assert (twice (fun x -> x + n) 0 = n + n)";
    let solved = |text| solve(&defunctionalise(&translate(&compile(text), Exact).unwrap().problem));
    assert!(matches!(solved(twice), Outcome::Proved(_)));
    assert!(matches!(solved(ITER_BROKEN), Outcome::Refuted(_)));
}

#[test]
fn printed_problems_read_back_with_the_same_answer() {
    let halves = "let main b x = let y = if b then x / 2 else 0 in if x >= 0 then assert (y <= x)";
    let firsts = "let main (x : int) l = match x :: l with y :: _ -> assert ([y] = [x]) | [] -> ()";
    let cells = "let main (x : int) = let a = Array.make 2 0 in a.(1) <- x; assert (a.(0) = x)";
    let tags = "type t = A | B | C | D | E | F | G | H of t | I of int * t
        let main v = match v with A -> () | _ -> assert (v <> A)";
    for (text, encoding, is_safe) in [
        (tags, Exact, true),
        (&tags.replace("<> A", "<> B"), Exact, false),
        (ITER, Refined, true),
        (ITER_BROKEN, Refined, false),
        (halves, Refined, true),
        (firsts, Exact, true),
        (cells, Exact, false),
    ] {
        let printed = translate(&compile(text), encoding).unwrap().problem.print(Form::Clauses);
        let problem = hornpipe_syntax::read_horus(printed.as_bytes()).unwrap();
        let outcome = solve(&refine(&problem, Specialised).system);
        assert_eq!(matches!(outcome, Outcome::Proved(_)), is_safe, "{printed}");
    }
}

#[test]
fn what_has_no_translation_is_named() {
    for (text, reason) in [
        ("type s = S of (unit -> s) let rec s () = S s let main () = s ()", "its own kind"),
        ("let none = List.rev [] let main () = (1 :: none, true :: none)", "at several types"),
    ] {
        let refusal = translate(&compile(text), Refined).err().unwrap();
        assert!(refusal.message.contains(reason), "{refusal}");
    }
}
