//! `verify` on programs with temporal contracts.

use serde_json::json;

use crate::harness::{hornpipe, verify};

const EVENT: &str = "external event : string -> unit = \"%ignore\"\n";

/// Each example, and the kinds of check that fail in its broken twin.
const EXAMPLES: [(&str, &[&str]); 6] = [
    ("all_three", &["emits"]),
    ("file_protocol", &["emits"]),
    ("lock", &["emits", "satisfies"]),
    ("send", &["after"]),
    ("server", &["emits", "satisfies"]),
    ("traffic_light", &["emits", "satisfies"]),
];

fn example(name: &str, status: i32) -> Vec<serde_json::Value> {
    let file = format!("../examples/temporal/{name}.ml");
    let report = hornpipe(&["verify", &file, "--format", "json", "--timeout", "120"]).json(status);
    report["checks"].as_array().unwrap().clone()
}

#[test]
fn the_examples_are_proved() {
    for (name, _) in EXAMPLES {
        assert!(example(name, 0).iter().any(|check| check["by"] == "traces"), "{name}");
    }
}

#[test]
fn their_twins_are_refuted() {
    for (name, kinds) in EXAMPLES {
        let checks = example(&format!("{name}_broken"), 1);
        let failed: Vec<_> = checks.iter().filter(|check| check["result"] == "fails").collect();
        assert!(
            failed.iter().all(|check| kinds.iter().any(|kind| check["kind"] == *kind)),
            "{name}"
        );
    }
}

#[test]
fn effects_are_printed_as_clauses() {
    let printed = hornpipe(&["verify", "../examples/temporal/send.ml", "--effects"]).expect(0);
    let expected = "\
send (line 3):
  emits n >= 0 && Send^n . Done || n < 0 && Send^w
server (line 8):
  emits (Ready . Send^n . Done)^w
";
    assert!(printed.starts_with(expected), "{printed}");
}

#[test]
fn effects_tell_the_ways_to_go_on_apart() {
    let program = "let rec spin () : unit = spin ()
        let f n = event \"A\"; if n < 0 then raise Exit; if n = 0 then spin (); event \"B\"
        let main n = try f n with Exit -> ()";
    let report = verify(format!("{EVENT}{program}"), &["--effects", "--format", "json"]).json(0);
    let mut effect = report["effects"]["functions"][0].clone();
    effect.as_object_mut().unwrap().remove("location");
    let expected = json!({
        "name": "f",
        "emits": "n > 0 && A . B || n < 0 && A",
        "returns": "n > 0 && A . B",
        "raises": "n < 0 && A",
        "forever": null,
        "falls_silent": "n = 0 && A",
    });
    assert_eq!(effect, expected);
}

#[test]
fn a_ghost_of_a_heap_contract_may_count_events() {
    let program = "type node = Nil | Node of { mutable data : int; mutable next : node }
        (*@ predicate list (x : node) (s : int list) =
               x = Nil && s = []
            || exists d n t. x |-> Node { data = d; next = n } ** list n t && s = d :: t *)
        let rec visit p q = match q with Nil -> () | Node c -> event \"Visit\"; visit p c.next
        (*@ visit p q [a : int list] [b : int list]
            requires list q b ** list p a
            ensures list q b ** list p a
            emits Visit^(length b) *)";
    verify(format!("{EVENT}{program}"), &[]).expect(0);
    verify(format!("{EVENT}{}", program.replace("(length b)", "(length a)")), &[]).expect(1);
}
