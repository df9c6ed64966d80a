//! Programs with cells at the edge of what the engines can see.

use crate::harness::verify;

#[test]
fn a_constant_that_ocaml_shares_is_not_taken_for_two_cells() {
    let program = |test: &str| {
        format!(
            "type t = Nil | Cons of int * t external free : t -> unit = \"%ignore\"
             let make () = Cons (1, Nil)
             let differ a b = a != b
             let main () = assert ({test})"
        )
    };
    for test in ["make () != make ()", "differ (make ()) (make ())"] {
        let message = verify(program(test), &[]).rejection();
        assert!(message.contains("an immutable cell of constants"), "{message}");
    }
    verify(program("make () != Nil"), &[]).expect(0);
}

#[test]
fn a_term_may_read_a_cell_that_its_formula_describes() {
    let program = |step: &str, total: &str| {
        format!(
            "type counter = {{ mutable n : int }}
             let bump c = c.n <- c.n + {step}
             (*@ bump c requires c |-> {{ n = _ }} && c.n >= 0
                 ensures c |-> {{ n = _ }} && c.n = old c.n + 1 *)
             let main k = if k > 0 then (let c = {{ n = k }} in bump c; bump c; assert (c.n = {total}))"
        )
    };
    verify(program("1", "k + 2"), &[]).expect(0);
    verify(program("0", "k"), &[]).expect(1);
    verify(program("1", "k + 1"), &[]).expect(1);
}

#[test]
fn checks_that_assume_a_failing_one_are_only_counted() {
    let program = "type counter = { mutable n : int }
        let bump c = c.n <- c.n + 1
        (*@ bump c [k : int] requires c |-> { n = k } ensures c |-> { n = k } *)";
    let report = verify(program, &[]).expect(1);
    assert!(report.contains("postcondition fails") && !report.contains("Unknown:"), "{report}");
}
