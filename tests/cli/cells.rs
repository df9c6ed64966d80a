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
        let message = verify(&program(test), &[]).rejection();
        assert!(message.contains("an immutable cell of constants"), "{message}");
    }
    verify(&program("make () != Nil"), &[]).expect(0);
}
