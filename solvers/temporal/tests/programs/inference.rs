//! The effects that are inferred for the last function of a program.

use hornpipe_core::Inlining;
use hornpipe_temporal::program::describe;

use crate::{compile, deadline, horn};

#[track_caller]
fn infers(text: &str, expected: &str) {
    let (program, _) = compile(text, Inlining::Sparing);
    let described = describe(&program, &["f".into()], deadline(), &mut horn).unwrap();
    let effects: Vec<_> = described.into_iter().map(|(_, effect)| effect.unwrap().emits).collect();
    assert_eq!(effects, [expected]);
}

#[test]
fn a_countdown_may_miss_zero() {
    infers(
        "let rec f n = if n = 0 then event \"Done\" else (event \"Send\"; f (n - 1))",
        "n >= 0 && Send^n . Done || n < 0 && Send^w",
    );
}

#[test]
fn both_ways_through_a_recursion_are_counted() {
    infers(
        "let rec f n = if n > 0 then (event \"Push\"; f (n - 1); event \"Pop\")",
        "n <= 0 && emp || n > 0 && Push^n . Pop^n",
    );
}

#[test]
fn mutual_recursion_is_one_loop() {
    infers(
        "let rec f n = if n > 0 then (event \"Ping\"; g n) else event \"Done\"
         and g n = event \"Pong\"; f (n - 1)
         let main n = f n",
        "n <= 0 && Done || n > 0 && (Ping . Pong)^n . Done",
    );
}

#[test]
fn a_result_becomes_an_exponent() {
    infers(
        "let f l = for _ = 1 to List.fold_left (fun k _ -> event \"A\"; k + 1) 0 l do event \"B\" done",
        "A^(length l) . B^(length l)",
    );
}

#[test]
fn a_hidden_variable_gets_a_prime() {
    infers(
        "let n = read_int ()
         let g () = if n > 0 then event \"A\" else raise Exit
         let f n = if n < 0 then g () else raise Exit",
        "n < 0 && n' > 0 && A",
    );
}

#[test]
fn a_flag_is_followed() {
    infers(
        "let rec f turn : unit = event (if turn then \"A\" else \"B\"); f (not turn)",
        "turn && (A . B)^w || not turn && (B . A)^w",
    );
}

#[test]
fn a_recursion_without_a_closed_form_is_shown_to_end() {
    infers("let rec f n = if n > 1 then (f (n - 1); event \"A\"; f (n - 2))", "A^*");
}
