//! `hornpipe solve`

use serde_json::json;

use crate::harness::{hornpipe, piped, read, tool};

const SAT: &str = "problems/double.smt2";
const UNSAT: &str = "problems/double_broken.smt2";
const ENDLESS: &str = "problems/ackermann.smt2";

#[test]
fn answers_files_and_standard_input() {
    assert_eq!(hornpipe(&["solve", SAT]).expect(0), "sat\n");
    assert_eq!(hornpipe(&["solve", UNSAT, "--jobs", "1"]).expect(0), "unsat\n");
    assert_eq!(piped(&["solve"], read(SAT)).expect(0), "sat\n");
    assert_eq!(piped(&["solve", "-"], read(UNSAT)).expect(0), "unsat\n");
}

#[test]
fn a_query_has_the_opposite_sense() {
    let script =
        "(declare-rel p (Int)) (declare-rel low ()) (declare-rel high ()) (declare-var x Int)
        (rule (p 1)) (rule (=> (and (p x) (< x 1)) low)) (rule (=> (and (p x) (> x 0)) high))
        (query low) (query high)";
    assert_eq!(piped(&["solve"], script).expect(0), "unsat\nsat\n");
}

#[test]
fn a_model_is_printed_once_and_satisfies_the_clauses() {
    let script = read(SAT);
    let printed = piped(&["solve", "--model"], script.clone() + "(get-model)").expect(0);
    assert_eq!(printed.matches("define-fun double").count(), 1);
    let model = printed.strip_prefix("sat\n(").unwrap().strip_suffix(")\n").unwrap();
    let defined = |script: &str| {
        script.replace("HORN", "ALL").replace("(declare-fun double (Int Int) Bool)", model)
    };
    let Some(right) = tool("cvc5", &["--lang=smt2"], defined(&script)) else { return };
    assert_eq!(right.stdout, "sat\n");
    assert_eq!(tool("cvc5", &["--lang=smt2"], defined(&read(UNSAT))).unwrap().stdout, "unsat\n");
}

#[test]
fn a_refutation_is_a_ground_derivation() {
    let script = read(UNSAT) + "(get-model)\n(echo \"done\")";
    insta::assert_snapshot!(piped(&["solve", "--refutation"], script).expect(0));
}

#[test]
fn what_is_not_horn_is_an_error_with_its_place() {
    let script = "(declare-fun p (Int) Bool)\n(assert (or (p 1) (p 2)))\n(check-sat)";
    let printed = piped(&["solve"], script).expect(2);
    assert!(printed.starts_with("(error \"File \"\"-\"\", line 2, characters "), "{printed}");
    assert_eq!(printed.lines().count(), 1);
    assert!(piped(&["solve"], "").expect(2).contains("no `(check-sat)`"));
    assert!(hornpipe(&["solve", "absent.smt2"]).expect(2).contains("cannot read absent.smt2"));
}

#[test]
fn the_way_a_script_was_saved_makes_no_difference() {
    let text = read(SAT).replace('\n', "\r\n").replace(' ', "\t");
    let script = [b"\xef\xbb\xbf; caf\xe9\r\n", text.as_bytes()].concat();
    assert_eq!(piped(&["solve"], script).expect(0), "sat\n");
}

#[test]
fn limits_give_unknown_with_the_reason() {
    let script = read(ENDLESS) + "(get-info :reason-unknown)";
    assert_eq!(
        piped(&["solve", "--timeout", "0.3"], &script).expect(0),
        "unknown\n(:reason-unknown \"the time limit was reached\")\n"
    );
    let small = hornpipe(&["solve", ENDLESS, "--memory=24", "--engine=spacer", "--format=json"]);
    assert_eq!(
        small.json(0),
        json!({"version": 1, "file": ENDLESS,
               "answers": [{"answer": "unknown", "reason": "the memory limit was reached"}]})
    );
}

#[test]
fn statistics_name_the_engine_on_standard_error() {
    let ran = hornpipe(&["solve", SAT, "--engine", "spacer", "--stats"]);
    assert_eq!(ran.stdout, "sat\n");
    assert!(ran.stderr.contains("spacer: sat") && ran.stderr.lines().count() == 1, "{ran:?}");
}
