//! The shape of the core program: its entries, checks and bindings.

use hornpipe_core::{Binding, CheckKind, ExprKind, Integers, Origin, Type};

use super::*;

fn entries(text: &str) -> Vec<String> {
    program(text).entries.iter().map(|entry| entry.name.to_string()).collect()
}

fn checks(text: &str) -> Vec<(CheckKind, &str)> {
    program(text).checks.into_iter().map(|check| (check.kind, text_at(text, check.span))).collect()
}

fn library(name: &str) -> CheckKind {
    CheckKind::Library(name.into())
}

#[test]
fn entries_follow_the_rules() {
    assert_eq!(entries("let f x = x let main x = x let g x = x"), ["main"]);
    assert_eq!(entries("let f x = x let main = 3"), [""; 0]);
    assert_eq!(entries("let f x = x let () = ()"), [""; 0]);
    assert_eq!(
        entries(
            "let f x = x let rec g x = g (f x) let ( +! ) a b = a let n = 1 let ( mod ) a b = a"
        ),
        ["g", "( +! )", "( mod )"]
    );
    assert_eq!(
        entries("let rec a x = b x and b x = a x module M = struct let c x = x end"),
        ["a", "b", "M.c"]
    );
    assert_eq!(
        entries("let f x = x (*@ r = f x ensures r = x *) let main = f let () = ()"),
        ["f", "main"]
    );

    let options = Options { entry: Some("M.f".into()), ..Options::default() };
    let sources = [source(
        "a.ml",
        "module M = struct let f ?low ~high x = (low, high + 1, x) end let main () = ()",
    )];
    let program = compile(&sources, &options).unwrap();
    let [entry] = &program.entries[..] else { panic!() };
    let labels: Vec<_> = entry.inputs.iter().map(|input| input.label.as_deref()).collect();
    assert_eq!(labels, [Some("?low:"), Some("~high:"), None]);
    assert_eq!(program.types[program[entry.inputs[2].var].ty], Type::Int);
}

#[test]
fn an_exception_as_input_may_be_one_that_is_never_named() {
    let program = program("let main = function Not_found -> true | _ -> false");
    assert_eq!(program.types.datatypes[hornpipe_core::DataId::EXN].constructors.len(), 2);
}

#[test]
fn each_place_that_can_fail_has_a_check() {
    use CheckKind::*;
    assert_eq!(
        checks(
            "let main a s n = assert (a.(n) / n > n / 2); if s.[0] = 'x' then failwith s; Array.make n 0, Array.make 2 0"
        ),
        [
            (IndexOutOfBounds, "a.(n)"),
            (DivisionByZero, "a.(n) / n"),
            (Assertion, "assert (a.(n) / n > n / 2)"),
            (IndexOutOfBounds, "s.[0]"),
            (Raise, "failwith s"),
            (library("Array.make"), "Array.make n 0"),
        ]
    );
    assert_eq!(checks("let main l = List.fold_left ( / ) 1 l"), [(DivisionByZero, "( / )")]);
    assert_eq!(
        checks("module F () = struct let f x = assert x end module A = F () module B = F ()").len(),
        1
    );
}

#[test]
fn a_library_failure_is_charged_to_its_reference() {
    let text = "let main n = List.hd [ n ] + List.length [ n ] + (List.hd) (List.init n succ)";
    assert_eq!(
        checks(text),
        [
            (library("List.hd"), "List.hd"),
            (library("List.hd"), "(List.hd)"),
            (library("List.init"), "List.init")
        ]
    );
    assert_eq!(call(text, &["0"]), "fails at (List.hd)");
    assert_eq!(call(text, &["-1"]), "fails at List.init");
    assert_eq!(
        call("let main () = List.init 1 (fun _ -> assert false)", &[]),
        "fails at assert false"
    );
}

#[test]
fn only_what_is_used_of_the_library_appears() {
    let program = program("let main l = List.length (List.rev l) + List.length l");
    let library = program.top_level.iter().map(|binding| match binding {
        Binding::Value(var, _) => &program[*var],
        Binding::Recursive(functions) => &program[functions[0].0],
    });
    let names: Vec<_> = library
        .filter(|variable| variable.origin == Origin::Library)
        .map(|variable| &*variable.name)
        .collect();
    assert_eq!(names, ["List.length", "List.rev_append", "List.rev"]);
}

#[test]
fn only_a_match_that_leaves_values_out_has_a_check() {
    for (cases, exhaustive) in [
        ("[], _ | _, [] -> 0 | _ :: _, _ :: _ -> 1", true),
        ("[], _ -> 0 | _, [] -> 1 | [ _ ], _ -> 2", false),
        ("Some true, () -> 0 | (None | Some false), _ -> 1", true),
        ("Some x when x -> 0 | None -> 1 | Some false -> 2", false),
        ("{ contents = Ok _ } -> 0 | { contents = Error _ } -> 1", true),
        ("'\\000' .. 'a' -> 0 | 'b' .. '\\255' -> 1", true),
        ("'\\000' .. 'a' -> 0 | 'c' .. '\\255' -> 1", false),
        ("0, true -> 0 | _, false -> 1", false),
        ("Not_found -> 0 | Exit -> 1", false),
        ("[||] -> 0 | [| _ |] -> 1", false),
    ] {
        assert_eq!(checks(&format!("let f = function {cases}")).is_empty(), exhaustive, "{cases}");
    }
}

#[test]
fn parameters_join_unless_work_comes_between() {
    for (definition, arity) in [
        ("(a, b) () = fun c -> function 0 -> a | _ -> b + c", 4),
        ("?(a = 1) ~b c = a + b + c", 3),
        ("a (Some b) c = a + b + c", 2),
        ("{ contents } c = contents + c", 1),
        ("a = ignore a; fun b -> b", 1),
    ] {
        let program = program(&format!("let f {definition}"));
        let [Binding::Value(_, value)] = program.top_level[..] else { panic!() };
        assert!(
            matches!(&program[value].kind, ExprKind::Function(all, _) if all.len() == arity),
            "{definition}"
        );
    }
}

#[test]
fn let_rec_is_split_into_its_components() {
    let program = program("let rec a x = b x and b x = c x and c x = b (d x) and d x = x");
    let sizes = program.top_level.iter().map(|binding| match binding {
        Binding::Value(..) => 0,
        Binding::Recursive(functions) => functions.len(),
    });
    assert_eq!(sizes.collect::<Vec<_>>(), [0, 2, 0]);
}

#[test]
fn integers_wrap_when_the_limits_are_used() {
    assert_eq!(program("let n = Int.min_int").integers, Integers::Wrapping);
    assert_eq!(
        program("let max_int = 3 let n = max_int + int_of_string \"1\"").integers,
        Integers::Mathematical
    );
}

#[test]
fn choices_stay_in_range() {
    let text =
        "external any : unit -> int = \"any\" let main n = Random.int n + Random.int 0 + any ()";
    let program = program(text);
    assert_eq!(outcome(text, &program, &[3, 100, -10, 2]), "92");
    assert_eq!(outcome(text, &program, &[3, 100, -10, 3]), "Stopped(Discarded)");
    assert_eq!(outcome(text, &program, &[0, 100, -10]), "fails at Random.int n");
}
