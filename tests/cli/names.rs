//! Names from the input stay names in what is written, as z3, cvc5 and OCaml read it.

use itertools::Itertools;

use crate::harness::{Folder, piped, tool};

/// Words of SMT-LIB, of its theories and of Horus that OCaml allows as names.
const WORDS: [&str; 24] = [
    "par",
    "forall",
    "exists",
    "ite",
    "distinct",
    "select",
    "store",
    "div",
    "abs",
    "xor",
    "not",
    "is",
    "const",
    "push",
    "echo",
    "bvadd",
    "to_real",
    "lambda",
    "x'",
    "_0",
    "goal",
    "program",
    "environment",
    "bool",
];

/// Symbols that only bars allow.
const SYMBOLS: [&str; 10] = ["a b", "a;b", "(", "\"", "1", "-1", "", "a\nb", ":k", "#b1"];

/// Each solver that is installed gives nothing but `answer`.
fn assert_solvers_answer(answer: &str, script: &str) {
    let plain = script.replace("(set-option :incremental true)", "");
    let folder = Folder::new().with("a.smt2", script);
    for ran in [tool("z3", &["-in"], plain), tool("cvc5", &["-q", &folder.path("a.smt2")], "")] {
        let Some(answers) = ran.map(|ran| ran.stdout + &ran.stderr) else { continue };
        assert_eq!(answers.lines().dedup().collect_vec(), [answer], "{script}");
    }
}

/// A safe program whose functions, parameters, fields, types and constructors have awkward names.
fn program() -> String {
    let functions = WORDS.iter().circular_tuple_windows().map(|(name, parameter)| {
        format!("let rec {name} {parameter} = if {parameter} <= 0 then 0 else {name} ({parameter} - 1)\n")
    });
    let calls = WORDS.iter().map(|name| format!("{name} n")).join(" + ");
    format!(
        "type select = Int | Array of int | E | A' of store and store = {{ ite : int }}
        {}let rec ( |*| ) a b = if a <= 0 then b else (a - 1) |*| b
        let main n t = assert ({calls} + (n |*| 0) = 0 || t = A' {{ ite = 1 }})",
        functions.format("")
    )
}

#[test]
fn the_names_of_a_program_in_clauses_and_certificates() {
    let folder = Folder::new().with("a.ml", program());
    for rung in ["modular", "exact-modular"] {
        let script = folder.hornpipe(&["export", "a.ml", "--rung", rung]).expect(0);
        let declarations =
            script.replace("HORN", "ALL").replace("(check-sat)", "(assert false) (check-sat)");
        assert_solvers_answer("unsat", &declarations);
        for form in ["hochc", "hochc-program"] {
            folder
                .hornpipe(&["export", "a.ml", "--rung", rung, "--to", form, "-o", "a.hochc"])
                .expect(0);
            folder.hornpipe(&["export", "a.hochc"]).expect(0);
        }
    }
    folder.hornpipe(&["verify", "a.ml", "--certificate", "a.smt2"]).expect(0);
    assert_solvers_answer("unsat", &folder.read("a.smt2").unwrap());
}

/// Puts the model of `clauses` in the place of their `predicates`, where they must then be valid.
fn assert_model_fits(sorts: &str, predicates: &str, clauses: &[String]) {
    let assertions = clauses.iter().map(|clause| format!("(assert {clause})")).join("\n");
    let script = format!("{sorts} {predicates} {assertions} (check-sat)");
    let printed = piped(&["solve", "--model"], script).expect(0);
    let model = printed.strip_prefix("sat\n(").unwrap().trim_end().strip_suffix(')').unwrap();
    let denial = format!("(assert (not (and true {})))", clauses.join(" "));
    assert_solvers_answer(
        "unsat",
        &format!("(set-logic ALL) {sorts} {model} {denial} (check-sat)"),
    );
}

#[test]
fn the_names_of_a_script_in_its_model() {
    let predicates = SYMBOLS.iter().map(|name| format!("(declare-fun |{name}| (Int) Bool)"));
    let clauses = SYMBOLS.iter().flat_map(|name| {
        [format!("(|{name}| 1)"), format!("(forall ((x Int)) (=> (|{name}| x) (> x 0)))")]
    });
    assert_model_fits("", &predicates.format(" ").to_string(), &clauses.collect_vec());
}

#[test]
fn the_instances_of_a_datatype_in_a_model() {
    assert_model_fits(
        "(declare-datatypes ((Row 1)) ((par (T) ((none) (one (item T))))))",
        "(declare-fun p ((Row Int) (Row Int)) Bool)",
        &[
            "(p (one 1) (as none (Row Int)))".into(),
            "(forall ((a (Row Int)) (b (Row Int))) (=> (p a b) (distinct a b (one 2))))".into(),
        ],
    );
}

#[test]
fn a_reproducer_runs_whatever_its_files_are_called() {
    for name in ["a \"b\".ml", "a\nb.ml", "a*)(*.ml", "a\\\".ml", "é {|.ml"] {
        let module = format!("no module {name}");
        let folder = Folder::new()
            .with(name, "let main s =\n  assert (s <> \"*)\\\"\\n\")")
            .with(&module, "let () = ()");
        folder.hornpipe(&["verify", name, "--with", &module, "--reproducer", "r.ml"]).expect(1);
        let Some(ran) = tool("ocaml", &[&folder.path("r.ml")], "") else { return };
        assert!(ran.stderr.contains("Assert_failure") && ran.stderr.contains(", 2, 2)"), "{ran:?}");
    }
}
