//! Contracts on the contents of lists and trees, and equations between lists.

use crate::harness::{hornpipe, verify};

/// Verifies an example of `examples/heap`, and refutes its twin.
#[track_caller]
fn twins(name: &str, flags: &[&str]) -> String {
    let run = |file: String| hornpipe(&[&["verify", "--invariants", &file], flags].concat());
    run(format!("../examples/heap/{name}_broken.ml")).expect(1);
    run(format!("../examples/heap/{name}.ml")).expect(0)
}

#[test]
fn reversal_gets_the_invariant_that_a_person_would_write() {
    insta::assert_snapshot!(twins("reverse", &[]));
}

#[test]
fn loops_over_lists() {
    assert!(twins("append", &[]).contains("list_segment"));
    assert!(twins("filter", &[]).contains("positives s = "));
}

#[test]
fn recursion_over_lists() {
    for name in ["copy", "insert", "merge", "doubly_linked"] {
        twins(name, &[]);
    }
}

#[test]
fn a_queue_and_a_search_tree() {
    twins("queue", &[]);
    assert!(twins("search_tree", &[]).contains("mem (a @ b) c = (mem a c || mem b c)"));
}

#[test]
fn shuffling_keeps_the_sum_and_ends() {
    assert!(twins("shuffle", &["--termination"]).contains("sum (rev a) = sum a"));
}

#[test]
fn reversing_twice_changes_nothing() {
    let twice = "let main (l : int list) = assert (List.rev (List.rev l) = l)";
    assert!(verify(twice, &["--engine", "equations"]).expect(0).contains("safe"));
    verify("let main (l : int list) = assert (List.rev l = l)", &["--engine", "equations"])
        .expect(1);
}
