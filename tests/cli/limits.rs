//! The limits of `docs/limits.md`, under `ulimit -v`.

use std::fs::File;

use itertools::Itertools;

use crate::harness::{BINARY, Folder, Ran, read, tool};

/// Runs `command` on `text`, which `@` stands for, in 1 GB of address space.
fn capped(command: &str, name: &str, text: &str) -> Ran {
    capped_at(1024, command, &Folder::new().with(name, text), name)
}

fn capped_at(megabytes: u32, command: &str, folder: &Folder, name: &str) -> Ran {
    let script = format!(
        "export RUST_BACKTRACE=1; ulimit -v {}; cd \"$1\"; shift; exec \"$@\"",
        megabytes << 10
    );
    let start = ["-c", &script, "sh", &folder.path(""), BINARY];
    let words = command.split(' ').map(|word| if word == "@" { name } else { word });
    tool("sh", &start.into_iter().chain(words).collect_vec(), "").unwrap()
}

fn nested(open: &str, inside: &str, close: &str, depth: usize) -> String {
    [&open.repeat(depth), inside, &close.repeat(depth)].concat()
}

#[test]
fn ordinary_work_fits_however_many_jobs_are_asked_for() {
    let command = format!("verify --jobs 64{}", " @".repeat(12));
    let report = capped(&command, "a.ml", &read("programs/iter.ml")).expect(0);
    assert!(report.contains("safe") && !report.contains("unknown"), "{report}");
}

#[test]
fn long_lists_and_runs_of_lets_are_one_level() {
    let list = format!("let main () = List.length [{}]", (0..100_000).join("; "));
    assert_eq!(capped("run @", "a.ml", &list).expect(0), "100000\n");
    let lets = "let x = x + 1 in\n".repeat(10_000);
    capped("verify @", "a.ml", &format!("let main y = let x = y in {lets} assert (x > y)"))
        .expect(0);
    let lets = nested("(let ((x (+ x 1))) ", "(= x y)", ")", 10_000);
    let script = format!("(assert (forall ((y Int)) (let ((x y)) (not {lets})))) (check-sat)");
    assert_eq!(capped("solve @", "a.smt2", &script).expect(0), "sat\n");
}

#[test]
fn each_limit_has_its_refusal() {
    let (deep, digits) =
        (|open, inside, close| nested(open, inside, close, 20_001), "9".repeat(10_001));
    let horus = |goal: &str| format!("environment\nprogram\ngoal\n{goal}");
    let assertion = |formula: &str| format!("(declare-var x Int) (assert {formula}) (check-sat)");
    let too_deep = "nested more than 20000 levels deep";
    for (command, name, text, complaint) in [
        ("verify @", "a.ml", format!("let f = function [{}] -> 0", "_;".repeat(20_001)), too_deep),
        ("export @", "a.ml", " ".repeat((16 << 20) + 1), "larger than 16 MiB"),
        ("run @", "a.ml", format!("let x = {digits}"), "does not fit in 63 bits"),
        (
            "verify @",
            "a.ml",
            format!("let f () = () (*@ satisfies {} A *)", "next ".repeat(1001)),
            "nested more than 1000 levels deep",
        ),
        (
            "verify @",
            "a.wl",
            format!("fields: f; precondition: emp; {}", deep("if * then ", "skip", " fi")),
            too_deep,
        ),
        ("prove @", "a.inp", horus(&deep("!", "true", "")), too_deep),
        ("prove @", "a.inp", horus(&format!("0 = {digits}")), "more than 10000 digits"),
        ("prove @ --logic fol", "a.tst", format!("true |- x = {}", deep("s(", "0", ")")), too_deep),
        ("prove @", "a.ee", format!("{} |- A", deep("(", "A", ")")), too_deep),
        ("prove @", "a.ee", format!("{}A |- A", "A.".repeat(100_000)), "more than 200000 tokens"),
        ("prove @", "a.ee", format!("(A^{digits}) |- A"), "more than 10000 digits"),
        ("solve @", "a.smt2", assertion(&deep("(not ", "true", ")")), too_deep),
        ("solve @", "a.smt2", assertion(&format!("(= x {digits})")), "more than 10000 digits"),
        (
            "solve @",
            "a.smt2",
            assertion(&format!("(distinct{})", " x".repeat(1001))),
            "1000 operands",
        ),
        (
            "solve @",
            "a.smt2",
            assertion(&format!("(= x (div{}))", " x".repeat(20_001))),
            "20000 operands",
        ),
    ] {
        let Ran { status, stdout, stderr } = capped(command, name, &text);
        let said = stdout + &stderr;
        assert!(status == 2 && said.contains(complaint) && said.len() < 1000, "{name}: {said}");
    }
}

#[test]
fn a_huge_or_endless_file_is_refused_by_every_command() {
    let folder = Folder::new();
    File::create(folder.path("huge")).unwrap().set_len(300 << 20).unwrap();
    let commands =
        ["verify", "export", "run", "solve", "prove", "check-heap --formula emp", "bench --config"];
    let cases =
        commands.map(|command| (command, "huge")).into_iter().chain([("verify", "/dev/zero")]);
    for (command, file) in cases {
        let Ran { status, stdout, stderr } =
            capped_at(1024, &format!("{command} @"), &folder, file);
        assert!(status == 2 && (stdout + &stderr).contains("larger than 128 MiB"), "{command}");
    }
}

#[test]
fn running_out_is_unknown_and_no_crash() {
    let folder = Folder::new()
        .with("grows.ml", "let rec grow s = grow (s ^ s) let main () = ignore (grow \"a\")")
        .with("deep.ml", format!("let main x = assert (x{} > x)", " + 1".repeat(19_000)));
    // An allocation that fails; then a stack that overflows, here and in a worker.
    for (command, name) in
        [("run @", "grows.ml"), ("verify @", "deep.ml"), ("verify @ @", "deep.ml")]
    {
        let Ran { status, stdout, stderr } = capped_at(400, command, &folder, name);
        let said = stdout + &stderr;
        assert!(status == 3 && said.contains("memory"), "{command}: {status} {said}");
        assert!(!said.contains("crash") && !said.contains("overflow"), "{command}: {said}");
    }
}

/// Whether the command has come to a verdict, or to its time limit.
#[track_caller]
fn assert_survives(command: &str, name: &str, text: &str) {
    let Ran { status, stdout, stderr } = capped(command, name, text);
    let said: String = (stderr + &stdout).chars().take(1000).collect();
    let is_fine = [0, 1].contains(&status) || status == 3 && said.contains("time limit");
    assert!(is_fine && !said.contains("memory limit"), "{command} {}: {said}", &text[..80]);
}

#[test]
#[ignore = "needs an optimised build"]
fn the_deepest_inputs_overflow_no_stack() {
    let deep = |open, inside, close| nested(open, inside, close, 19_900);
    for term in [
        deep("", "x", " + 1"),
        deep("succ (", "x", ")"),
        deep("f (", "x", ")"),
        deep("if x = 0 then 1 else ", "x", ""),
        deep("try ", "x", " with Not_found -> 0"),
        deep("let x, _ = x, 0 in ", "x", ""),
        nested("let y = ", "x", " in y + 1", 9_900),
        format!("List.length [{}]", (0..100_000).join("; ")),
    ] {
        let program = format!("let f x = x + 1 let main x = assert (({term}) <> x - 1)");
        // `export` gets the time to finish, so that a slow machine goes as deep as a fast one.
        for command in ["verify @ --timeout 2", "export @ --timeout 60", "run @ 0"] {
            assert_survives(command, "a.ml", &program);
        }
    }
    let clause = format!("(forall ((x Int)) (=> (p x) (p {})))", deep("(div ", "x", " 2)"));
    let script =
        format!("(declare-fun p (Int) Bool) (assert (p 0)) (assert {clause}) (query (p 1))");
    assert_survives("solve @ --timeout 2", "a.smt2", &script);
    let horus = format!("environment\nprogram\ngoal\nE x. 0 = {}", deep("", "x", " + 1"));
    assert_survives("prove @ --timeout 2", "a.inp", &horus);
    let sequent = format!("x = {} |- x != 0", deep("s(", "0", ")"));
    assert_survives("prove @ --logic fol --timeout 2", "a.tst", &sequent);
    assert_survives("prove @ --timeout 2", "a.ee", &format!("{} |- A", deep("(A.", "B", "^*)")));
    let commands = deep("if * then ", "x := x.f", " fi");
    let program = format!("fields: f; precondition: x->x; {commands}");
    assert_survives("verify @ --timeout 2", "a.wl", &program);
}

#[test]
#[ignore = "needs an optimised build"]
fn fifty_megabytes_of_clauses_fit() {
    let rule = |n| {
        format!(
            "(declare-fun p{next} (Int Int Int) Bool)
             (assert (forall ((x Int) (y Int) (z Int) (u Int) (v Int))
               (=> (and (p{n} x y z) (= u (+ x 1)) (= v (+ y 2)) (< z {n})) (p{next} u v z))))\n",
            next = n + 1
        )
    };
    let rules = (0..240_000).map(rule).join("");
    let script = format!("(declare-fun p0 (Int Int Int) Bool) {rules} (query p240000)");
    assert!(script.len() > 50_000_000);
    assert_eq!(capped("solve @ --timeout 600", "a.smt2", &script).expect(0), "unsat\n");
}
