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

#[test]
fn a_handler_knows_the_cells_that_an_exception_leaves() {
    let program = |before_raising: &str| {
        format!(
            "type account = {{ mutable balance : int }}
             external free : account -> unit = \"%ignore\"
             let withdraw a n =
               if a.balance < n then ({before_raising}; raise Exit);
               a.balance <- a.balance - n
             (*@ withdraw a n [b : int] requires a |-> {{ balance = b }}
                 ensures a |-> {{ balance = b - n }} raises Exit *)
             let transfer a c n = try withdraw a n; c.balance <- c.balance + n with Exit -> ()
             (*@ transfer a c n [x : int] [y : int]
                 requires a |-> {{ balance = x }} ** c |-> {{ balance = y }}
                 ensures exists u v. a |-> {{ balance = u }} ** c |-> {{ balance = v }}
                   && u + v = x + y *)"
        )
    };
    verify(program("()"), &[]).expect(0);
    for damage in ["a.balance <- a.balance - 1", "free a", "ignore { balance = n }"] {
        verify(program(damage), &[]).expect(1);
    }
}

const CELL: &str = "type cell = { mutable v : int } external free : cell -> unit = \"%ignore\"";

#[test]
fn a_predicate_may_describe_the_cells_of_a_list() {
    let program = |body: &str, ensures: &str| {
        format!(
            "{CELL}
             (*@ predicate all (l : cell list) =
                   l = [] || exists c t. c |-> {{ v = _ }} ** all t && l = c :: t *)
             let rec f l = {body} (*@ f l requires all l ensures {ensures} *)"
        )
    };
    for (body, ensures, status) in [
        ("match l with [] -> () | c :: t -> free c; f t", "emp", 0),
        ("match l with [] -> () | _ :: t -> f t", "emp", 1),
        ("List.iter (fun c -> c.v <- 0) l", "all l", 0),
        ("List.iter (fun c -> if c.v = 3 then free c) l", "all l", 1),
    ] {
        verify(program(body, ensures), &[]).expect(status);
    }
}

#[test]
fn the_cells_of_a_list_need_no_predicate() {
    let program = |made: &str| {
        format!(
            "{CELL}
             let rec make n = if n <= 0 then [] else let c = {{ v = n }} in {made} :: make (n - 1)
             let main n = let l = make n in List.iter (fun c -> c.v <- 0) l; List.iter free l"
        )
    };
    verify(program("c"), &[]).expect(0);
    verify(program("c :: c"), &[]).expect(1);
}
