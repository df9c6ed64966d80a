//! Entailments whose answers are known, each valid one beside a broken twin.

use hornpipe_logic::Outcome;
use hornpipe_logic::effect::{Printer, Rule, Syntax};
use hornpipe_temporal::{Options, entail, entail_with, has_no_trace, residue, simplify};

use crate::{deadline, read};

/// Each line has a left side, a right side that it entails, and one that it does not.
fn twins(table: &str) {
    let mut faults = Vec::new();
    for line in table.trim().lines() {
        let [left, valid, broken] = line.split(';').collect::<Vec<_>>()[..] else {
            panic!("{line}")
        };
        for (right, holds) in [(valid, true), (broken, false)] {
            let text = format!("{} |-{right}", left.trim());
            match entail(&read(&text), deadline()) {
                Outcome::Proved(_) if holds => {}
                Outcome::Refuted(_) if !holds => {}
                Outcome::Proved(_) => faults.push(format!("{text} is proved")),
                other => faults.push(format!("{text}: {other:?}")),
            }
        }
    }
    assert!(faults.is_empty(), "{}", faults.join("\n"));
}

#[test]
fn a_cycle_needs_one_thread_that_starts_rounds() {
    twins(
        r"
        (A^w); (A.A^w); (A^*)
        (A^w); (A^*).(A^w); (A^*).B
        (A^w); ((B^*).A^w); ((A^*).B^w)
        (A|B^w); ((A^*).B^w) | (A|B^*).(A^w); (A|B^*).((A^w) | (B^w) | (A.B^w))
        ((A^*).B^w); (_^*).(B.(A^*)^w); (_^*).((B^w) | (A.B^w))
        (A.B^w); ((_^*).A^w) /\ ((_^*).B^w); ((_^*).A^w) /\ ((_^*).B.B^w)
        ((_^*).A^w) /\ ((_^*).B^w); ((_^*).A.(_^*).B^w); ((_^*).A.B^w)
        (A^w).bot; (A^w); bot
        n >= 0 /\ (A^w); n >= 0 /\ (A^n).(A^w); n > 0 /\ (A^w)
        n >= 0 /\ (A^w); (_^n).(A^w); (A^n).(B^w)
        ",
    );
}

#[test]
fn first_events_and_nullability() {
    twins(
        r"
        A.B; A._; A
        _; A | ~(A); A | B
        emp; ~(A); ~((A^*))
        (A^*); emp | A.(A^*); A.(A^*)
        Put(3); Put(03); Put | Put(4)
        Other | _; _; Other
        A; n > 0 /\ A \/ n <= 0 /\ A; FALSE /\ A
        n = n /\ A; n > 0 /\ A \/ n <= 0 /\ A; n > 0 /\ A
        n >= 0 /\ emp; n > -1 /\ emp; n > 0 /\ emp
        n > 0 /\ (A|emp^n); (A^*); A.(A^*)
        n > 0 /\ (A^n); ~((A^n-1)); ~((A^2*n-3))
        n >= 0 /\ (A^n); ~(B); ~((A^1000))
        ",
    );
}

#[test]
fn guards_are_presburger_formulas() {
    twins(
        r"
        exists k. n = 2*k /\ (A^n); (A.A^*); (A.A.A.A^*)
        n mod 3 = 1 /\ (A^n); A.(A.A.A^*); A.(A.A^*)
        (forall k. k > 5 -> k > n) /\ (A^n); (A|emp^5); (A|emp^4)
        (n > 0 -> m > n) /\ n <> 0 /\ (A^n).(B^m); (A^*).B.B.(B^*); (A^*).B.B.B.(B^*)
        n > 0 /\ A; (exists k. n = 2*k \/ n = 2*k + 1) /\ A; (exists k. n = 3*k \/ n = 3*k + 1) /\ A
        n >= 0 /\ (A^n); (A.A^n / 2).(A|emp); (A.A^n / 2)
        n + m = 500 /\ (A^n).(A^m); (A^500); (A^499)
        ",
    );
}

#[test]
fn counters_are_related() {
    twins(
        r"
        (A^n).(A^m); (A^n+m); (A^n+n)
        (A.B^n).(C^m); (_^2*n+m); (_^n+m)
        (A^n).(A^m).(A^*); (_^n+m).(A^*); (_^n+m+1).(A^*)
        (A^n).B; (_^*).(A^n).B; (_^*).(A^n+1).B
        (A^n).(A^*); (A|B^*).(A^n); (B^*).(A^n)
        (A^2*n); (A|A.A^n); (A|A.A^n-1)
        (A.A|B.B.B^n); (_^2*n).(_^*); (_^3*n).(_^*)
        B.((A^*)^n); (B.((A^*)^n)^*); (B.(A^n)^*)
        ((A^n).B^m); ((_^n).B^m); ((_^m).B^n)
        n >= 0 /\ m >= 0 /\ ((A^n)^m); ((A^m)^n); ((A^m)^m)
        n > 0 /\ ((A^n).B^w); A.((A^n-1).B.A^w); A.((A^n).B.A^w)
        m >= 0 /\ ((A^m)|(_^n)^w); (((A^m)|(_^*).(_^n)).((A^m)|(_^*).(_^n))^w); (A^w)
        ((A^n).(A^*).B^w); ((_^*).(A^n).B^w); ((_^*).(A^n+1).B^w)
        ",
    );
}

#[test]
fn each_trace_picks_its_bound_variables() {
    twins(
        r"
        (A^*); [k] (A^k); [k] (A^2*k)
        (A^*).B; (_^k).B; k > 0 /\ (_^k).B
        (A^n).(B^n); (A^k).(_^k); (A^k).(B^k+1)
        (A^n).(A^m); (A^k); (A.A^k)
        (A^n).(B^n).(A^n); [j, k] j >= k /\ (A^j).(B^k).(A^*); [j, k] j > k /\ (A^j).(B^k).(A^*)
        ([n] n > 1 /\ (A^n)); A.A.(A^*); A.A.A.(A^*)
        ([n] (A^n)) \/ n > 0 /\ B; [n] (_^n); (_^n)
        ((A^n).B^w); [k] ((A^k).B^w); [k] ((A^k).A.B^w)
        (A.B^w) | (A.A.B^w); [k] ((A^k).B^w); [k] k > 1 /\ ((A^k).B^w)
        ((A^*).B^w); [k] (A^k).B.(_^w); [k] ((A^k).B^w)
        ",
    );
}

#[test]
fn huge_exponents_are_not_unrolled() {
    twins(
        r"
        (A^1000000000); A.(A^999999999); (A^999999999)
        (A^1000000000); (A.A^500000000); (A.A^500000000).A
        (A^1000000000).B; (A^*).B; (A^*).C
        B.(A|B.C^1000000000); B.(_|_._^1000000000); C.(A|B.C^1000000000)
        (A.B^1000000000).A; A.(B.A^1000000000); A.(A.B^1000000000)
        ((A^1000000000).B^w); (A^1000000000).(B.(A^1000000000)^w); (A^w)
        (A^w); (A^1000000000).(A^w); (A^1000000000).(B^w)
        (A|B^*).A.(A|B^40); (_^*).A.(_^40); (_^*).B.(_^40)
        ",
    );
}

#[test]
fn long_chains_of_stars_are_compared_part_by_part() {
    let [left, right] =
        ["(A^*).(B^*).(C^*)", "(A^*).(B^*).(emp | C.(C^*))"].map(|it| [it; 14].join("."));
    twins(&format!("({left}.D^w); {right}.(D.{right}^w); (B.{right}.D^w)"));
}

#[test]
fn the_e_graph_can_be_turned_off() {
    let goal = read(r"n >= 0 /\ B.(A.B^n) |- (B.A^n).B");
    for uses_laws in [true, false] {
        let Outcome::Proved(proof) = entail_with(&goal, Options { uses_laws }, deadline()) else {
            panic!()
        };
        assert_eq!(
            proof[0].nodes.iter().any(|node| matches!(node.rule, Rule::Rewrite(..))),
            uses_laws
        );
    }
}

/// Nothing says that `n` is natural until `B^n` has been passed, so no law applies at the start.
/// Without the laws, the threads of the right side then grow without end.
#[test]
fn a_back_link_may_hold_only_modulo_the_laws() {
    let goal = read("(B^n).(A^(2*n)).(A^*).(B^w) |- (B^*).(A^*).(A^n).(A^*).(A^n).(B^w)");
    let Outcome::Proved(proof) = entail_with(&goal, Options { uses_laws: true }, deadline()) else {
        panic!()
    };
    let mut rewritings = proof[0].nodes.iter().map(|node| matches!(node.rule, Rule::Rewrite(..)));
    assert!(rewritings.next() == Some(false) && rewritings.any(|is_one| is_one));
}

#[test]
fn residues_are_what_remains() {
    for (text, expected) in [
        ("A.B.C |- A", Some(r"TRUE /\ B.C")),
        ("A.B | C.D |- A | C", Some(r"TRUE /\ B | D")),
        (r"n > 0 /\ (A^n).B |- A", Some(r"n > 0 /\ (A^(n - 1)).B")),
        (r"n >= m /\ m >= 0 /\ (A^n) |- (A^m)", Some(r"m <= n /\ m >= 0 /\ (A^(n - m))")),
        ("(A.B^w) |- A", Some(r"TRUE /\ ((B.A)^w)")),
        ("A.B |- B", None),
    ] {
        let goal = read(text);
        let printer = Printer { syntax: Syntax::Entailment, names: &goal.names };
        assert_eq!(residue(&goal, deadline()).map(|it| printer.effect(&it)).as_deref(), expected);
    }
}

#[test]
fn left_sides_without_a_trace_are_found() {
    for (left, is_empty) in [
        (r"n < 0 /\ (A^n)", true),
        ("(emp^w)", true),
        (r"(A^*) /\ B", true),
        (r"n > m /\ m > n /\ A", true),
        (r"n <= 0 /\ (A^n)", false),
        ("(A^w).bot", false),
    ] {
        assert_eq!(
            has_no_trace(&read(&format!("{left} |- A")).left, deadline()),
            is_empty,
            "{left}"
        );
    }
}

#[test]
fn effects_are_printed_in_their_smallest_form() {
    for (written, expected) in [
        (
            r"n > 0 /\ Send.(Send^n-1).Done \/ n < 0 /\ Send.(Send^w)",
            "n > 0 && Send^n . Done || n < 0 && Send^w",
        ),
        (r"n >= 0 /\ Send.(Send^n-1)", "n >= 0 && Send . Send^(n - 1)"),
        ("(emp | A.(A^*)).B | C.B", "(C | A^* ) . B"),
        ("A.(B.A^w)", "(A . B)^w"),
    ] {
        let goal = read(&format!("{written} |- A"));
        let printer = Printer { syntax: Syntax::Contract, names: &goal.names };
        assert_eq!(printer.effect(&simplify(&goal.left, deadline())), expected);
    }
}

#[test]
fn what_is_printed_reads_back() {
    for written in [
        r"n > 0 /\ (A.B^n-1).~(C | _) \/ n mod 2 = 0 /\ (A | B) /\ (C^*).Put(-3)",
        r"([k] k > n /\ (A^2*k).?(n < 4).(B^w)) \/ (forall j. j > n -> j > 0) /\ emp",
        r"w > 0 /\ (A^(w)) \/ FALSE /\ A",
    ] {
        let goal = read(&format!("{written} |- A"));
        let printed = Printer { syntax: Syntax::Entailment, names: &goal.names }.effect(&goal.left);
        for text in [format!("{written} |- {printed}"), format!("{printed} |- {written}")] {
            assert!(matches!(entail(&read(&text), deadline()), Outcome::Proved(_)), "{text}");
        }
    }
}
