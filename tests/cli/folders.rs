//! Folders, and the modules beside a file.

use std::os::unix::fs::symlink;

use hornpipe::source::Source;

use crate::harness::{Folder, tests, tool};

const SAFE: &str = "let main x = assert (x * 0 = 0)";
const BROKEN: &str = "let main x = assert (x <> 7)";
const HALF: &str = "let div a b = a / b\n";

fn folder(files: &[(&str, &str)]) -> Folder {
    files.iter().fold(Folder::new(), |folder, (name, text)| folder.with(name, text))
}

/// Each input and its verdict.
#[track_caller]
fn verdicts(folder: &Folder, arguments: &[&str], status: i32) -> Vec<String> {
    let lines = folder.hornpipe(&[arguments, &["--format=json"]].concat()).expect(status);
    let reports = lines.lines().map(|line| line.parse::<serde_json::Value>().unwrap());
    reports.map(|it| format!("{} {}", it["file"], it["verdict"]).replace('"', "")).collect()
}

#[test]
fn a_folder_is_walked_in_order_without_what_tools_leave_in_it() {
    let mut files =
        vec![("z.ml", SAFE), ("é b/c.ml", BROKEN), ("a/_b.ml", SAFE), ("a/empty.ml", "")];
    let left = ["_build/a.ml", "a/_opam/a.ml", ".git/a.ml", "node_modules/a.ml", "z.ml~", "#z.ml#"];
    files.extend(left.map(|name| (name, "not OCaml")));
    let folder = folder(&files);
    symlink("user@host.1", folder.path(".#z.ml")).unwrap();
    symlink("nowhere", folder.path("notes.txt")).unwrap();
    assert_eq!(
        verdicts(&folder, &["verify", "."], 1),
        ["a/_b.ml safe", "z.ml safe", "é b/c.ml unsafe"]
    );
    let text = folder.hornpipe(&["verify", "."]).expect(1);
    assert!(text.ends_with("\n3 programs: 1 unsafe, 2 safe\n"), "{text}");
    assert_eq!(verdicts(&folder, &["verify", "_build"], 2), ["_build/a.ml rejected"]);
}

#[test]
fn links_and_repeated_arguments_give_no_file_twice() {
    let folder = folder(&[("src/a/x.ml", SAFE), ("other/y.ml", SAFE)]);
    for (target, link) in
        [("..", "a/up"), ("a", "b"), ("a/x.ml", "c.ml"), ("../other", "d"), ("e", "e")]
    {
        symlink(target, folder.path(&format!("src/{link}"))).unwrap();
    }
    let arguments = ["verify", "src", "src/a", "./src/a/x.ml", "other"];
    assert_eq!(verdicts(&folder, &arguments, 0), ["src/a/x.ml safe", "src/d/y.ml safe"]);
}

#[test]
fn an_empty_folder_or_an_unreadable_entry_is_an_error() {
    let folder = folder(&[("docs/a.txt", ""), ("docs/a.mli", ""), ("src/a.ml", SAFE)]);
    let message = folder.hornpipe(&["verify", "docs"]).rejection();
    assert!(message.contains("the folder has nothing to work on (.ml, .wl, .wl2)"), "{message}");
    symlink("gone.ml", folder.path("src/b.ml")).unwrap();
    tool("mkfifo", &[&folder.path("src/c.ml")], "").unwrap().expect(0);
    let expected = ["src/a.ml safe", "src/b.ml rejected", "src/c.ml rejected"];
    assert_eq!(verdicts(&folder, &["verify", "src"], 2), expected);
    assert!(folder.hornpipe(&["verify", "docs/a.mli"]).rejection().contains("is an interface"));
}

#[test]
fn prove_takes_folders_too() {
    let folder =
        folder(&[("p/a.tst", "x->y |- x->y"), ("p/q/b.tst", "emp |- x->y"), ("p/c.ml", "")]);
    assert_eq!(verdicts(&folder, &["prove", "p"], 1), ["p/a.tst proved", "p/q/b.tst refuted"]);
    assert!(folder.hornpipe(&["prove", "p"]).stdout.ends_with("2 files: 1 refuted, 1 proved\n"));
}

#[test]
fn a_module_is_verified_as_its_programs_use_it() {
    let folder = folder(&[("util.ml", HALF), ("main.ml", "let main x = Util.div x 2")]);
    assert_eq!(verdicts(&folder, &["verify", "."], 0), ["main.ml safe"]);
    assert_eq!(
        verdicts(&folder, &["verify", "main.ml", "util.ml"], 1),
        ["main.ml safe", "util.ml unsafe"]
    );
    assert_eq!(folder.hornpipe(&["run", "main.ml", "9"]).expect(0), "4\n");
    assert!(folder.hornpipe(&["export", "main.ml"]).expect(0).contains("check-sat"));
    folder.write("main.ml", "let main x = Util.div 2 x");
    assert_eq!(verdicts(&folder, &["verify", "."], 1), ["main.ml unsafe"]);
}

#[test]
fn a_module_that_is_given_hides_the_one_beside_the_file() {
    let main = "let main x = Near.id (Util.div x 0)";
    let folder = folder(&[
        ("bin/main.ml", main),
        ("bin/near.ml", "let id x = x"),
        ("bin/util.ml", HALF),
        ("lib/util.ml", "let div a _ = a"),
    ]);
    let found = verdicts(&folder, &["verify", ".", "--with", "lib/util.ml"], 1);
    assert_eq!(found, ["bin/main.ml safe", "bin/util.ml unsafe"]);
}

#[test]
fn a_file_is_not_linked_for_a_module_of_the_same_name() {
    let main = "module Util = struct let bad = 7 end let main x = assert (x <> Util.bad)";
    let folder = folder(&[("util.ml", "let () = exit 0"), ("main.ml", main)]);
    assert_eq!(verdicts(&folder, &["verify", "."], 1), ["main.ml unsafe", "util.ml safe"]);
}

#[test]
fn modules_run_in_the_order_in_which_dune_links_them() {
    let note = |digit| format!("let () = Log.digits := !Log.digits * 10 + {digit}\nlet x = 0\n");
    let (zeta, alpha, omega) = (note(1), note(2) + "let y = Omega.x", note(3));
    let folder = folder(&[
        ("log.ml", "let digits = ref 0"),
        ("zeta.ml", &zeta),
        ("alpha.ml", &alpha),
        ("omega.ml", &omega),
        ("main.ml", "let () = assert (Zeta.x + Alpha.y + !Log.digits = 321)"),
        ("dune", "(executable (name main))"),
        ("dune-project", "(lang dune 2.9)"),
    ]);
    assert_eq!(verdicts(&folder, &["verify", "."], 0), ["main.ml safe"]);
    tool("dune", &["exec", "--root", &folder.path(""), "./main.exe"], "").map(|ran| ran.expect(0));
}

#[test]
fn a_module_that_is_only_used_by_another_takes_its_place_in_the_alphabet() {
    let note = |digit| format!("let () = Log.digits := !Log.digits * 10 + {digit}\nlet x = 0\n");
    let (a, b, c) = (note(1), note(2), note(3) + "let y = A.x");
    let folder =
        folder(&[("log.ml", "let digits = ref 0"), ("a.ml", &a), ("b.ml", &b), ("c.ml", &c)]);
    let folder = folder
        .with("dune", "(executable (name main) (flags -w -a))")
        .with("dune-project", "(lang dune 2.9)");
    // The interface hides that `C` uses `A`.
    for (digits, interface) in [(123, None), (213, Some("val x : int"))] {
        interface.into_iter().for_each(|text| folder.write("c.mli", text));
        folder.write("main.ml", format!("let () = assert (B.x + C.x + !Log.digits = {digits})"));
        assert_eq!(verdicts(&folder, &["verify", "."], 0), ["main.ml safe"]);
        tool("dune", &["exec", "--root", &folder.path(""), "./main.exe"], "")
            .map(|ran| ran.expect(0));
    }
}

#[test]
fn a_cycle_is_refused_once() {
    let folder =
        folder(&[("a.ml", "let x = B.x"), ("b.ml", "let x = C.x"), ("c.ml", "let x = A.x")]);
    let expected = "File \"c.ml\", line 1, characters 8-11:\n1 | let x = A.x\n            ^^^\n\
        Error: modules may not use each other in a cycle: A -> B -> C -> A\n";
    assert_eq!(folder.hornpipe(&["verify", "."]).rejection(), expected);
}

#[test]
fn a_module_hides_the_library_only_in_a_project() {
    let main = "let () = assert (Stack.length (Stack.create ()) = 0)";
    let folder = folder(&[("stack.ml", "let create () = 0 let length _ = 1"), ("main.ml", main)]);
    let alone = folder.hornpipe(&["verify", "main.ml"]).expect(0);
    assert!(alone.contains("Warning: `Stack` is taken from the standard library"), "{alone}");
    assert_eq!(verdicts(&folder, &["verify", "main.ml", "."], 1), ["main.ml unsafe"]);
    folder.write("dune", "(executable (name main))");
    assert_eq!(verdicts(&folder, &["verify", "main.ml"], 1), ["main.ml unsafe"]);
}

#[test]
fn an_interface_hides_what_it_leaves_out() {
    let main = "open Util\nlet main x = assert (succ x = id x)";
    let folder = folder(&[("util.ml", "let succ x = x let id x = x"), ("main.ml", main)]);
    assert_eq!(verdicts(&folder, &["verify", "."], 0), ["main.ml safe"]);
    folder.write("util.mli", "val id : int -> int (* no final newline *)");
    folder.hornpipe(&["verify", "main.ml", "--with", "util.ml"]).expect(1);
    folder.hornpipe(&["verify", ".", "--reproducer", "again"]).expect(1);
    if let Some(ran) = tool("ocaml", &[&folder.path("again")], "") {
        assert!(ran.stderr.contains("Assert_failure (\"main.ml\", 2, 13)"), "{}", ran.stderr);
    }
    folder.write("util.mli", "val id : int -> bool");
    assert!(folder.hornpipe(&["verify", "."]).rejection().starts_with("File \"util.mli\", line 1"));
}

#[test]
fn a_reproducer_calls_an_entry_that_an_interface_hides() {
    let util = "type t = A | B\nlet f t x = assert (t = A || x <> 7)\n(*@ f t x requires x > 0 *)";
    let folder = folder(&[("util.ml", util), ("util.mli", "type t"), ("a.ml", "type u = Util.t")]);
    folder.write("a.mli", "type u");
    folder.hornpipe(&["verify", "a.ml", "--reproducer", "again"]).expect(1);
    if let Some(ran) = tool("ocaml", &[&folder.path("again")], "") {
        assert!(ran.stderr.contains("Assert_failure (\"util.ml\", 2, 12)"), "{}", ran.stderr);
    }
}

#[test]
fn an_entry_has_the_type_that_its_interface_gives_with_hidden_types_written_out() {
    for (library, interface, status) in [
        ("type t = int -> int let make n x = n / x", "type t val make : int -> t", 1),
        ("type t = int -> int let make n x = n + x / 2", "type t val make : int -> t", 0),
        ("type t = float let f a = assert (a = a)", "type t val f : t -> unit", 1),
        ("type t = int let f a = assert (a = a)", "type t val f : t -> unit", 0),
        (
            "type t = bool let f a b c = assert (a = b || b = c || a = c)",
            "type t val f : t -> t -> t -> unit",
            0,
        ),
        (
            "type t = char let f a b c = assert (a = b || b = c || a = c)",
            "type t val f : t -> t -> t -> unit",
            1,
        ),
        ("let f x = 1 / x let old () = f 1 let older () = old ()", "val f : int -> int", 1),
        (
            "let f x = 1 / x let old () = f 1 let g () = old ()",
            "val f : int -> int val g : unit -> int",
            0,
        ),
    ] {
        let folder = folder(&[("lib.ml", library), ("lib.mli", interface)]);
        folder.hornpipe(&["verify", "lib.ml"]).expect(status);
    }
}

#[test]
fn the_entries_of_a_main_file_are_those_that_its_interface_shows() {
    let library = "type t = int\nlet one () = 1\nlet inverse t = 1 / (abs t + 1)\nlet spare x = 2 / x\n\
        let cache = ref []\nlet show (A : Kinds.t) x = assert (x = x)";
    let interface = "type t val one : unit -> t val inverse : t -> int \
        val show : Kinds.t -> Units.t -> unit";
    let folder = folder(&[("lib.ml", library), ("lib.mli", interface), ("kinds.ml", "type t = A")]);
    folder.write("units.ml", "type t = int");
    for input in ["lib.ml", "."] {
        assert_eq!(verdicts(&folder, &["verify", input], 0), ["lib.ml safe"]);
    }
    let text = folder.hornpipe(&["verify", "lib.ml"]).expect(0);
    assert_eq!(text.matches("Unused").count(), 1, "{text}");
    let library = library.replace("(abs t + 1)", "(t - 1)");
    folder.write("lib.ml", &library);
    assert!(folder.hornpipe(&["verify", "lib.ml"]).expect(1).contains("inverse 1"));
    folder.write("lib.ml", library.replace("ref []", "0"));
    folder.hornpipe(&["verify", "lib.ml", "--entry", "spare"]).expect(1);
    folder.write("lib.mli", interface.replace("type t", "type t = int"));
    folder.hornpipe(&["verify", "lib.ml", "--reproducer", "again"]).expect(1);
    if let Some(ran) = tool("ocaml", &[&folder.path("again")], "") {
        assert!(ran.stderr.contains("Division_by_zero"), "{}", ran.stderr);
    }
    folder.write("lib.mli", "val one : int");
    assert!(
        folder.hornpipe(&["verify", "lib.ml"]).rejection().contains("File \"lib.mli\", line 1")
    );
    folder.write("lib.mli", "class c : object end");
    let text = folder.hornpipe(&["verify", "lib.ml"]).expect(1);
    assert!(text.contains("Warning: this interface is left out"), "{text}");
}

#[test]
fn a_file_that_only_a_programs_interface_names_is_still_verified() {
    let folder = folder(&[("a.ml", SAFE), ("a.mli", "val main : B.t -> unit"), ("b.ml", BROKEN)]);
    assert_eq!(verdicts(&folder, &["verify", "."], 1), ["a.ml safe", "b.ml unsafe"]);
}

#[test]
fn a_contract_in_an_interface_is_never_passed_over() {
    let interface = "val f : int -> int\n(*@ r = f x ensures r > x /\\ true *)";
    let folder = folder(&[("lib.ml", "let f x = x - 1"), ("lib.mli", interface)]);
    folder.write("user.ml", "let main x = Lib.f x");
    for input in ["lib.ml", "user.ml", "."] {
        let text = folder.hornpipe(&["verify", input]).rejection();
        assert!(text.starts_with("File \"lib.mli\", line 2"), "{text}");
        assert!(text.contains("a contract in an interface"), "{text}");
    }
    folder.write("lib.mli", "class c : object end (* (*@ not one *) *)");
    folder.hornpipe(&["verify", "lib.ml"]).expect(0);
}

#[test]
fn a_function_is_used_through_a_module_that_passes_it_on() {
    let folder =
        folder(&[("lib.ml", "let f x = 10 / x let g x = x"), ("a.ml", "let h x = Lib.g x")]);
    for (between, user, status) in [
        ("include Lib", "let k () = Re.f 1", 0),
        ("module L = Lib", "let k () = Re.L.f 1", 0),
        ("include Lib", "let k () = Re.g 1", 1),
        ("let f x = Lib.g x", "let k () = Re.f 1", 1),
    ] {
        folder.write("re.ml", between);
        folder.write("v.ml", user);
        folder.hornpipe(&["verify", "."]).expect(status);
    }
}

#[test]
fn an_operator_is_used_where_it_stands_between_operands() {
    let library =
        "let id x = x let ( +! ) a b = a / b let ( let* ) x f = f x let ( and* ) a b = (a / b, b)";
    let folder = folder(&[("lib.ml", library), ("a.ml", "let h x = Lib.id x")]);
    for (user, status) in [
        ("open Lib let k x = let* a = x +! 2 and* _ = 1 in a", 0),
        ("open Lib let k x = let* a = x and* _ = 1 in a", 1),
        ("open Lib let k x = let* a = x +! 2 in a", 1),
    ] {
        folder.write("b.ml", user);
        folder.hornpipe(&["verify", "."]).expect(status);
    }
}

#[test]
fn a_namesake_is_no_use_of_a_function() {
    let folder = folder(&[
        ("util.ml", "let id x = x let length x = 1 / x"),
        ("a.ml", "let f x = Util.id (Other.length x)"),
        ("other.ml", "let length x = x"),
    ]);
    for (user, is_use) in [
        ("let g l = Util.id (List.length l)", false),
        ("let g x = Util.id (Other.length x)", false),
        ("open Other let g x = Util.id (length x)", false),
        ("let g x = Util.(id x) let h x = Other.(length x)", false),
        ("open Util let length x = x let g x = length x", false),
        ("open Util let g length = match length with (length, _) -> id length", false),
        ("module List = Util let g () = List.length 1", true),
        ("let length x = x open Util let g () = length 1", true),
        ("open Util let length () = length 1", true),
        ("include Util let g () = length 1", true),
    ] {
        folder.write("b.ml", user);
        let (status, first) = if is_use { (0, "a.ml safe") } else { (1, "a.ml unsafe") };
        assert_eq!(verdicts(&folder, &["verify", "."], status), [first, "b.ml safe"], "{user}");
    }
}

#[test]
fn nothing_is_said_twice_about_a_shared_module() {
    let util = "let f x = assert (x = x)\nlet g x = 1 / x\nlet h x = 2 / x\n";
    let folder = folder(&[
        ("util.ml", util),
        ("bad.ml", "let x = assert false"),
        ("a.ml", "let main x = Util.f (x + 1)"),
        ("b.ml", "let () = ignore (Util.g 0)"),
        ("c.ml", "let () = Bad.x"),
        ("d.ml", "let () = Bad.x"),
    ]);
    insta::assert_snapshot!(folder.hornpipe(&["verify", "."]).expect(1));
}

#[test]
fn the_modules_of_a_file_are_those_that_ocamldep_finds() {
    let programs = tests().join("../frontend/syntax/tests/ocaml/programs");
    for path in std::fs::read_dir(programs).unwrap().map(|entry| entry.unwrap().path()) {
        let source =
            Source { name: path.display().to_string(), bytes: std::fs::read(path).unwrap() };
        let Some(ran) = tool("ocamldep", &["-modules", &source.name], "") else { return };
        // `ocamldep` does not see that this one is declared in the signature of an opened module.
        let names = ran.stdout.rsplit(':').next().unwrap().split_whitespace();
        let expected: Vec<_> = names.filter(|name| *name != "Length").collect();
        let found: Vec<_> =
            source.outline().unwrap().uses.into_iter().map(|it| it.module).collect();
        assert_eq!(found, expected, "{}", source.name);
    }
}

#[test]
fn a_library_is_called_wherever_no_file_uses_it() {
    let util = "type t = int\nlet div a b = a / b\nlet rem a b = a mod b\n\
        let inverse t = 1 / t\nlet last x = assert (x <> 7)\n";
    let interface = "type t val div : int -> int -> int val rem : int -> int -> int \
        val inverse : t -> int val last : int -> unit";
    let folder = folder(&[
        ("util.ml", util),
        ("util.mli", interface),
        ("a.ml", "let half x = Util.div x 2"),
        ("b.ml", "open Util\nlet parity x = rem x 2"),
    ]);
    assert_eq!(verdicts(&folder, &["verify", "."], 1), ["a.ml unsafe", "b.ml safe"]);
    let text = folder.hornpipe(&["verify", "."]).expect(1);
    assert!(text.contains("on   Util.last 7") && text.matches("Error").count() == 1, "{text}");
    folder.write("util.ml", util.replace("x <> 7", "x = x"));
    let text = folder.hornpipe(&["verify", "."]).expect(0);
    assert!(
        text.contains("line 4, characters 16-21:\nUnused") && text.matches("Unused").count() == 1
    );
    folder.write("util.ml", util);
    folder.write("z.ml", "let main x = Util.div x 3");
    assert_eq!(verdicts(&folder, &["verify", "."], 0), ["a.ml safe", "b.ml safe", "z.ml safe"]);
}
