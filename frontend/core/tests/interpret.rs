//! What programs mean. The comparison with OCaml on generated programs is in `tests/trust`.

use hornpipe_core::Program;
use hornpipe_core::interpret::{Ending, Failure, Limits, Stop, Undetermined, run};
use hornpipe_syntax::{Options, Source};

fn compile(text: &str, int63: bool) -> Program {
    let source = Source { name: "a.ml".into(), bytes: text.into() };
    hornpipe_syntax::compile(&[source], &Options { int63, ..Options::default() }).expect(text)
}

fn ending(text: &str, answers: &[i64], limits: Limits) -> Ending {
    let mut answers = answers.iter();
    run(&compile(text, false), Some(0), limits, |_| Some((*answers.next()?).into()))
}

fn evaluate(expression: &str) -> Ending {
    let types = "type t = B of int | A | C of t * t | D type r = { x : int; mutable y : t }";
    ending(&format!("{types} let main () = {expression}"), &[], Limits::default())
}

fn failure(text: &str, answers: &[i64]) -> Failure {
    match ending(text, answers, Limits::default()) {
        Ending::Failed(failure, _) => *failure,
        other => panic!("{other:?}"),
    }
}

#[track_caller]
fn assert_values(cases: &[(&str, &str)]) {
    for &(expression, value) in cases {
        assert_eq!(evaluate(expression), Ending::Returned(value.into()), "{expression}");
    }
}

#[test]
fn values_print_as_they_are_written() {
    let values = [
        r#"(-1, true, (), '\'', "a\"\n\200", -0.5, 1e100, [||])"#,
        "[Some (-1); None]",
        "Some (Some (1, 2))",
        "[|{x = 1; y = C (A, B (-2))}|]",
        "[[]; [2.; nan]]",
    ];
    assert_values(&values.map(|value| (value, value)));
    assert_values(&[("let s = Stack.create () in Stack.push 1 s; s", "<Stack [1]>")]);
}

#[test]
fn functions_take_too_few_or_too_many_arguments() {
    assert_values(&[
        (
            "let f a b c = [a; b; c] in let g = f 1 in let h = g 2 in h 3 @ g 4 5",
            "[1; 2; 3; 1; 4; 5]",
        ),
        ("let id x = x in let pair a b = (a, b) in id id pair 1 2", "(1, 2)"),
        ("let f a = ignore a; fun b -> ignore b; fun c -> [a; b; c] in f 1 2 3", "[1; 2; 3]"),
        ("let f a = if a then raise Exit else succ in try f true 1 with Exit -> f false 5", "6"),
    ]);
}

#[test]
fn comparison_is_ocamls() {
    assert_values(&[
        ("List.sort compare [C (A, A); D; B 2; A; B 1]", "[A; D; B 1; B 2; C (A, A)]"),
        (r#"(compare "b" "ab", compare "a" "ab", compare [|2|] [|1; 1|])"#, "(1, -1, -1)"),
        ("(nan = nan, [nan] <= [nan], compare nan nan, compare nan 0.)", "(false, false, 0, -1)"),
        ("((1, succ) == (2, succ), Exit = Not_found)", "(false, false)"),
        (
            "let r = ref 0 in (r == r, r == ref 0, [||] == [||], [1] == [2])",
            "(true, false, true, false)",
        ),
    ]);
}

#[test]
fn floats_convert_to_strings_as_in_ocaml() {
    assert_values(&[(
        "List.map string_of_float [0.; 0.1 +. 0.2; 1e11; 999999999999.9; 1.5e-5; 1e-4; infinity]",
        r#"["0."; "0.3"; "100000000000."; "1e+12"; "1.5e-05"; "0.0001"; "inf"]"#,
    )]);
}

#[test]
fn integers_grow_or_wrap() {
    let text = "let main () = let n = 4611686018427387903 in (n + 1, n * n / (-n), (n * 8) mod 5)";
    let value = |int63| run(&compile(text, int63), Some(0), Limits::default(), |_| None);
    assert_eq!(
        value(false),
        Ending::Returned("(4611686018427387904, -4611686018427387903, 4)".into())
    );
    assert_eq!(value(true), Ending::Returned("(-4611686018427387904, 0, -3)".into()));
}

#[test]
fn what_ocaml_leaves_open_is_undetermined() {
    for (expression, cause) in [
        ("assert ([1] == [1])", Undetermined::PhysicalEquality),
        ("try succ == pred with _ -> true", Undetermined::FunctionComparison),
        ("Exit < Not_found", Undetermined::ExceptionOrder),
        ("1 lsl 62", Undetermined::Bits),
        ("1 lsr 64", Undetermined::Bits),
        ("int_of_float 1e30", Undetermined::Bits),
        ("int_of_float nan", Undetermined::Nan),
        ("nan ** 0.", Undetermined::Nan),
        ("Float.pow 1. nan", Undetermined::Nan),
    ] {
        assert_eq!(
            evaluate(expression),
            Ending::Stopped(Stop::Undetermined(cause)),
            "{expression}"
        );
    }
}

#[test]
fn limits_end_runs() {
    let limits = Limits { steps: 100_000, depth: 50, cells: 1000 };
    for (body, stop) in [
        ("let rec f n = if n >= 0 then f (n + 1) in f 0", Stop::Steps),
        ("let rec f n = try raise Exit with Exit -> f n in f 0", Stop::Steps),
        ("let rec f n = 1 + f n in f 0", Stop::Depth),
        ("let rec f l = f (0 :: l) in f []", Stop::Allocation),
        ("Array.make 4000000000000 0", Stop::Allocation),
        ("let rec f n = f (n * n) in f 3", Stop::Steps),
    ] {
        let ending = ending(&format!("let main () = {body}"), &[], limits);
        assert_eq!(ending, Ending::Stopped(stop), "{body}");
    }
}

#[test]
fn long_deep_and_cyclic_values_need_no_native_stack() {
    let long = "let rec long n = if n = 0 then [] else n :: long (n - 1) in";
    let deep = "let rec deep n = if n = 0 then A else C (deep (n - 1), D) in";
    assert_values(&[(
        &format!("{long} {deep} (long 99999, deep 99999) = (long 99999, deep 99999)"),
        "true",
    )]);
    let cyclic = "type c = { mutable next : c option } let make () = let c = { next = None } in c.next <- Some c; c";
    for ending in [evaluate(&format!("{long} long 99999")), evaluate(&format!("{deep} deep 99999"))]
    {
        assert!(matches!(&ending, Ending::Returned(text) if text.contains("...")), "{ending:?}");
    }
    assert_eq!(
        ending(&format!("{cyclic} let main () = make ()"), &[], Limits::default()),
        Ending::Returned("let rec cell1 = {next = Some cell1} in cell1".into())
    );
    let limits = Limits { steps: 10_000, ..Limits::default() };
    let endless = ending(&format!("{cyclic} let main () = make () = make ()"), &[], limits);
    assert_eq!(endless, Ending::Stopped(Stop::Steps));
}

#[test]
fn a_failure_lists_the_users_calls_with_tail_calls() {
    let text = "let rec down n = if n = 0 then failwith \"end\" else down (n - 1)
        let finished () = ()
        let outer l = finished (); List.iter down l
        let main n = try outer [n] with Exit -> ()";
    let failure = failure(text, &[100]);
    assert_eq!(failure.exception.as_deref(), Some("Failure \"end\""));
    assert_eq!(failure.entry.unwrap().to_string(), "main 100");
    let calls: Vec<_> = failure
        .calls
        .iter()
        .map(|call| format!("{}+{}", call.omitted_before, call.invocation))
        .collect();
    let expected =
        "0+outer [100], 0+down 100, 0+down 99, 0+down 98, 94+down 3, 0+down 2, 0+down 1, 0+down 0";
    assert_eq!(calls.join(", "), expected);
}

#[test]
fn a_failure_shows_inputs_as_they_were_given() {
    let text = "let main (a : int ref) b ~f = a := 5; assert (!b <> 5 || f 1 <> [read_int ()])";
    let failure = failure(text, &[3, 1, -7, 1, -7, 0]);
    assert_eq!(failure.shared, [("shared1".to_owned(), "{contents = 3}".to_owned())]);
    assert_eq!(failure.entry.unwrap().to_string(), "main shared1 shared1 ~f:<fun>");
    let choices: Vec<_> = failure.choices.iter().map(|choice| choice.value.as_str()).collect();
    assert_eq!(choices, ["-7", "[-7]"]);
}

#[test]
fn zeros_give_a_finite_value_and_wrong_answers_give_none() {
    let text = "type t = Node of t * u and u = Wrap of t | Stop of bool list | Two of u * u
        type v = More of v | Last of u let main (v : v) = v";
    let ending = |answers| ending(text, answers, Limits::default());
    assert_eq!(ending(&[0, 0, 0]), Ending::Returned("Last (Stop [])".into()));
    assert_eq!(ending(&[2]), Ending::Stopped(Stop::Unanswered));
    assert_eq!(ending(&[0]), Ending::Stopped(Stop::Unanswered));
}

#[test]
fn the_ghosts_of_a_recursion_take_room_for_one_list() {
    let text = "type node = Nil | Node of { mutable data : int; mutable next : node }
        (*@ predicate list (x : node) (s : int list) = x = Nil && s = []
            || exists d n t. x |-> Node { data = d; next = n } ** list n t && s = d :: t *)
        let rec make n r = if n = 0 then r else make (n - 1) (Node { data = n; next = r })
        let rec count x = match x with Nil -> 0 | Node c -> 1 + count c.next
        (*@ r = count x [s : int list] requires list x s ensures list x s && r = length s *)
        let main () = count (make 200 Nil)";
    let run = |text: &str| {
        let program = compile(text, false);
        let limits = Limits { cells: 50 * 200, ..Limits::default() };
        run(&program, Some(program.entries.len() - 1), limits, |_| None)
    };
    assert_eq!(run(text), Ending::Returned("200".into()));
    let changed = text.replace("1 + count c.next", "let r = count c.next in c.data <- 0; 1 + r");
    assert!(matches!(run(&changed), Ending::Failed(..)));
}
