//! Programs run as OCaml runs them.

use std::fmt::Write;

use hornpipe_core::{DataId, ExprKind, Primitive};

use super::*;

#[test]
fn programs_meet_their_own_assertions() {
    for name in
        ["precedence", "order", "labels", "types", "modules", "exercises", "timing", "corners"]
    {
        let text = read(format!("programs/{name}.ml"));
        assert_eq!(outcome(&text, &program(&text), &[]), "()", "{name}");
        assert_eq!(ocaml(&text).unwrap_or(Ok(())), Ok(()), "{name}");
    }
}

#[test]
fn the_library_agrees_with_ocaml() {
    assert_agrees_with_ocaml("library.ml");
}

#[test]
fn the_exact_models_agree_with_ocaml() {
    assert_agrees_with_ocaml("exact.ml");
}

#[test]
fn plain_uses_keep_the_simple_models() {
    for text in [
        "let main l = List.sort compare l, List.sort_uniq (fun a b -> b - a) l",
        "let main l = List.sort (fun (a, _) (b, _) -> Int.compare b a) l",
        "module S = Set.Make (struct type t = int * int let compare a b = fst a - fst b end)
         let main x = S.mem x (S.add (0, 0) S.empty)",
        "let main (a : string array) = Array.sort String.compare a",
        "module S = Set.Make (Char) let main l = S.exists (fun c -> c > 'a') (S.of_list l)",
        "module M = Map.Make (struct type t = int * int let compare = compare end)
         let main k = M.union (fun _ a b -> Some (a + b)) (M.singleton k 1) M.empty",
        "let main n = let q = Queue.create () in Queue.add 1 q; Queue.iter (( := ) n) q",
    ] {
        let is_exact = |name: &str| {
            ["Sorting.", "Tree.", "Seq."].iter().any(|module| name.starts_with(module))
        };
        assert!(!program(text).variables.iter().any(|each| is_exact(&each.name)), "{text}");
    }
    let lookup = program("let main l = List.mem 1 l");
    let compares = |kind: &ExprKind| matches!(kind, ExprKind::Primitive(Primitive::Compare, _));
    assert!(!lookup.exprs.iter().any(|expr| compares(&expr.kind)));
}

#[test]
fn no_handler_catches_an_unsafe_access() {
    let text = "let main i = try Array.unsafe_get [| 7 |] i with _ -> 0";
    assert_eq!(["0", "1"].map(|i| call(text, &[i])), ["7", "fails at Array.unsafe_get [| 7 |] i"]);
}

#[test]
fn an_exception_input_may_be_one_that_the_program_cannot_name() {
    let program = program("let main (e : exn) = try raise e with Sys_blocked_io -> ()");
    let exceptions = &program.types.datatypes[DataId::EXN].constructors;
    assert!(exceptions.iter().any(|each| each.name.as_deref() == Some("Arg.Bad")));
    assert!(call("let main () = Arg.Bad \"\"", &[]).starts_with("rejected"));
}

/// Each line after the file's first empty one has the same value here as in OCaml.
fn assert_agrees_with_ocaml(file: &str) {
    let text = read(file);
    let (helpers, cases) = text.split_once("\n\n").unwrap();
    let mut claims = helpers.to_owned();
    for case in cases.lines() {
        let value = call(&format!("{helpers}\nlet main () = {case}"), &[]);
        assert!(!value.starts_with("fails") && !value.starts_with("rejected"), "{case}: {value}");
        write!(claims, "\nlet () = if ({case}) <> ({value}) then failwith {{|{case}|}}").unwrap();
    }
    assert_eq!(ocaml(&claims).unwrap_or(Ok(())), Ok(()));
}

#[test]
fn ocamls_own_modules_compile() {
    let Some(folder) = hornpipe_test_tools::printed("ocamlc", &["-where"], "") else { return };
    for name in ["list", "stack", "queue", "option"] {
        // Some distributions leave the sources out.
        if let Ok(text) = std::fs::read_to_string(format!("{}/{name}.ml", folder.trim())) {
            assert!(!program(&text).entries.is_empty(), "{name}");
        }
    }
}

#[test]
fn files_as_people_save_them() {
    let bytes =
        b"(* caf\xe9 *)\r\nlet main () =\r\n\tString.length \"\xe9\\\r\n  \\\r\r\n b\", '\xe9'\r\n";
    let source = Source { name: "a.ml".into(), bytes: bytes.to_vec() };
    let program = compile_call(&[source], &Options::default(), &[]).unwrap();
    assert_eq!(run(&program, &[]), Ending::Returned("(2, '\\233')".into()));
}

#[test]
fn earlier_files_are_modules() {
    let (util, main) =
        ("let check n = assert (n > 0)", "open Util let main n = check n; Util.check 1");
    let program =
        compile(&[source("lib/util.ml", util), source("a.ml", main)], &Options::default()).unwrap();
    assert_eq!(program.checks.iter().map(|check| check.span.file).collect::<Vec<_>>(), [0]);
    assert_eq!(outcome(util, &program, &[0]), "fails at assert (n > 0)");
    assert_eq!(outcome(util, &program, &[1]), "()");
}

#[test]
fn arguments_are_checked_against_the_entry() {
    let text = "let main ?(by = 1) ~n l = List.map (fun x -> by * x + n) l";
    assert_eq!(call(text, &["~n:-1", "[1; 2]"]), "[0; 1]");
    assert_eq!(call(text, &["~by:2", "~n:0", "List.init 2 succ"]), "[2; 4]");
    assert_eq!(
        call(text, &["~n:0", "3"]),
        "rejected: this expression has type `int` but `int list` was expected"
    );
    assert!(call(text, &["~n:0"]).ends_with("needs 2 more arguments"));
}

#[test]
fn a_loop_up_to_max_int_ends() {
    let text = "let main () = let n = ref 0 in for _ = max_int - 1 to max_int do incr n done; !n";
    assert_eq!(call(text, &[]), "2");
}

#[test]
fn long_programs_stay_shallow() {
    let numbers = (0..100_000).map(|n| format!("{n};")).collect::<String>();
    assert_eq!(call(&format!("let main () = List.nth [{numbers}] 99_999"), &[]), "99999");
    let lets = "let x = x + 1 in ignore x;".repeat(12_000);
    assert_eq!(call(&format!("let main x = {lets} x"), &["0"]), "12000");
}

#[test]
fn nesting_has_a_limit() {
    on_large_stack(|| {
        let nested = |depth| {
            format!("let main () = {}0{}", "let x = ".repeat(depth), " in x + 1".repeat(depth))
        };
        assert_eq!(call(&nested(10_000), &[]), "10000");
        assert_eq!(
            call(&nested(30_000), &[]),
            "rejected: this is nested more than 20000 levels deep"
        );
    });
}

#[test]
fn types_have_a_limit() {
    on_large_stack(|| {
        let text = format!("let f x = (x, x) {}", "let f x = f (f x) ".repeat(40));
        assert_eq!(call(&text, &[]), "rejected: this type has more than 100000 parts");
    });
}
