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

#[test]
fn a_predicate_may_spell_out_whether_two_lists_are_equal() {
    let script = |second: &str| {
        format!(
            "(declare-datatypes ((L 0)) (((nil) (cons (head Int) (tail L)))))
            (declare-fun same (L L Bool) Bool) (declare-fun onto (L L L) Bool)
            (assert (same nil nil true))
            (assert (forall ((x Int) (a L)) (and (same nil (cons x a) false) (same (cons x a) nil false))))
            (assert (forall ((x Int) (y Int) (a L) (b L))
              (=> (distinct x y) (same (cons x a) (cons y b) false))))
            (assert (forall ((x Int) (a L) (b L) (r Bool))
              (=> (same a b r) (same (cons x a) (cons x b) r))))
            (assert (forall ((a L)) (onto nil a a)))
            (assert (forall ((x Int) (a L) (b L) (c L))
              (=> (onto a (cons x b) c) (onto (cons x a) b c))))
            (assert (forall ((a L) (b L) (c L))
              (=> (and (onto a nil b) (onto b nil c) (same a {second} false)) false)))
            (check-sat)"
        )
    };
    let solve = |engine, second| {
        crate::harness::piped(&["solve", "--engine", engine], script(second)).expect(0)
    };
    assert_eq!(solve("equations", "c"), "sat\n");
    assert_eq!(solve("unroll", "b"), "unsat\n");
}
