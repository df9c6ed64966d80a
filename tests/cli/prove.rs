//! `hornpipe prove`

use serde_json::json;

use crate::harness::{hornpipe, piped, read};

const PROVED: &str = "problems/twice.hochc";
const REFUTED: &str = "problems/twice_broken.hochc";

#[test]
fn a_goal_is_proved_or_shown_to_hold() {
    hornpipe(&["prove", PROVED]).expect(0);
    insta::assert_snapshot!(hornpipe(&["prove", PROVED, REFUTED]).expect(1));
}

#[test]
fn the_witness_names_the_goals_own_variables() {
    let witness = json!([{"name": "a", "value": "5"}, {"name": "b", "value": "7"}]);
    assert_eq!(
        hornpipe(&["prove", REFUTED, "--format", "json"]).json(1),
        json!({"version": 1, "file": REFUTED, "verdict": "refuted", "witness": witness})
    );
}

#[test]
fn an_ill_sorted_problem_is_rejected_at_its_place() {
    let problem = read(PROVED).replace("twice succ a b", "twice a succ b");
    assert!(piped(&["prove"], problem).rejection().starts_with("File \"-\", line 10, "));
}

#[test]
fn a_problem_can_be_exported_in_first_order() {
    let clauses = hornpipe(&["export", PROVED, "--rung", "modular"]).expect(0);
    assert_eq!(piped(&["solve"], clauses).expect(0), "sat\n");
}

#[test]
fn a_proof_reads_back_as_types() {
    let problem = "environment\nnext : int->int->bool\nprogram\ny = x + 1 => next x y\n\
                   goal\nE a,b:int. next a b ^ b <= a\n";
    let report = piped(&["prove", "--types"], problem).expect(0);
    let expected =
        ["y = x + 1", "y > x"].map(|phi| format!("next : x:int -> y:int -> bool[{phi}]"));
    assert!(expected.iter().any(|line| report.starts_with(line)), "{report}");
}

#[test]
fn both_higher_order_forms_read_back() {
    for form in ["hochc", "hochc-program"] {
        for (file, status) in [(PROVED, 0), (REFUTED, 1)] {
            piped(&["prove"], hornpipe(&["export", file, "--to", form]).expect(0)).expect(status);
        }
    }
}
