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
        let f n = event \"A\"; if n < 0 then raise Exit; if n = 0 then spin ();
          if n > 9 then exit 0; event \"B\"
        let main n = try f n with Exit -> ()";
    let report = verify(format!("{EVENT}{program}"), &["--effects", "--format", "json"]).json(0);
    let mut effect = report["effects"]["functions"][0].clone();
    effect.as_object_mut().unwrap().remove("location");
    let expected = json!({
        "name": "f",
        "emits": "n > 0 && n <= 9 && A . B || n < 0 && A || n >= 10 && A",
        "returns": "n > 0 && n <= 9 && A . B",
        "exits": "n >= 10 && A",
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

#[test]
fn exit_ends_the_trace_of_every_open_call() {
    let program = "let inner n = event \"A\"; if n > 0 then exit 0
        (*@ inner n
            emits A *)
        let outer n = inner n; event \"B\"
        (*@ outer n
            emits A . B || n > 0 && A *)";
    verify(format!("{EVENT}{program}"), &[]).expect(0);
    verify(format!("{EVENT}{}", program.replace(" || n > 0 && A", "")), &[]).expect(1);
}

#[test]
fn exit_is_kept_when_the_cells_are_taken_out() {
    let program = "type cell = Cell of { mutable data : int }
        external free : 'a -> unit = \"%ignore\"
        let f n = free (Cell { data = n }); event \"A\"; if n > 0 then exit 0; event \"B\"";
    let printed = verify(format!("{EVENT}{program}"), &["--effects"]).expect(0);
    assert!(printed.contains("exits after n > 0 && A\n"), "{printed}");
}

#[test]
fn events_that_are_not_utf_8_stay_apart() {
    let program = |name| format!("{EVENT}let f () = event \"\\233\"\n(*@ f () emits \"{name}\" *)");
    verify(program("\\233"), &[]).expect(0);
    verify(program("\\232"), &[]).expect(1);
}

#[test]
fn an_event_that_is_no_constructor_is_printed_as_a_string() {
    let program = "let f () = event \"emp\"; event \"A . B\"; event \"C\"";
    let printed = verify(format!("{EVENT}{program}"), &["--effects"]).expect(0);
    assert!(printed.contains("emits \"emp\" . \"A . B\" . C\n"), "{printed}");
}

#[test]
fn calls_that_share_an_after_clause_keep_their_own_results() {
    let program = |second: &str| {
        format!(
            r#"external event : string -> unit = "%ignore"
            let read () = event "Read" (*@ read () after Open . Read^* *)
            let main n =
              event "Open"; read (); event "Close";
              if n > 0 then ({second}; read ());
              event "Open"; read (); read ()"#
        )
    };
    crate::harness::verify(program("event \"Open\""), &[]).expect(0);
    let report = crate::harness::verify(program("()"), &["--format", "json"]).json(1);
    let checks = report["checks"].as_array().unwrap().iter();
    let failing: Vec<_> = checks.filter(|check| check["result"] == "fails").collect();
    assert!(failing.len() == 1 && failing[0]["location"]["line"] == 5, "{report}");
}

#[test]
fn a_clause_of_a_large_program_may_rest_on_what_its_excerpt_leaves_out() {
    let other = |i| format!("let f{i} () = event \"A\"\n(*@ f{i} () emits A *)\n");
    let others: String = (0..20).map(other).collect();
    let program = |rounds| {
        format!(
            "{EVENT}{others}let rounds = {rounds} + Random.int 2
            let go () = for _ = 1 to rounds do f0 () done\n(*@ go () emits A . A^* *)"
        )
    };
    verify(program(1), &["--timeout", "120"]).expect(0);
    let report = verify(program(0), &["--timeout", "120"]).expect(1);
    assert!(report.contains("unsafe (1 of "), "{report}");
}
