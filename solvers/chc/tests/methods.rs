//! Each method on a system that needs it, and on that system's broken twin.

mod common;

use std::time::Duration;

use common::{much_later, system};
use hornpipe_chc::{Strategy, schedule, solve, tidy};
use hornpipe_logic::{Comparison, Derivation, Model, Outcome, Sort, System, Term};

const P1: &str = "(declare-fun P (Int) Bool)";
const P2: &str = "(declare-fun P (Int Int) Bool)";
const P3: &str = "(declare-fun P (Int Int Int) Bool)";

#[track_caller]
fn proved(system: &System, strategy: Strategy) -> Model {
    match solve(system, strategy, much_later()) {
        (Outcome::Proved(model), _) => model,
        (outcome, statistics) => panic!("{outcome:?} after {statistics}"),
    }
}

#[track_caller]
fn refuted(system: &System, strategy: Strategy) -> Derivation {
    match solve(system, strategy, much_later()) {
        (Outcome::Refuted(derivation), _) => derivation,
        (outcome, statistics) => panic!("{outcome:?} after {statistics}"),
    }
}

/// `strategy` proves that `safe` never holds, and unrolling shows that `broken` does.
#[track_caller]
fn twins(strategy: Strategy, declarations: &str, rules: &[&str], safe: &str, broken: &str) {
    let with = |query| system(declarations, &[rules, &[&format!("{query} false")]].concat());
    proved(&with(safe), strategy);
    refuted(&with(broken), Strategy::Unroll);
}

#[test]
fn affine_equations() {
    let rules = ["true (P 0 n n)", "(P i j n) (P (+ i 2) (- j 3) n)"];
    let safe = "(and (P i 0 n) (distinct (* 3 i) (* 2 n)))";
    twins(Strategy::Guess, P3, &rules, safe, "(and (P i 0 n) (distinct i n))");
}

#[test]
fn bounds_along_strides() {
    let rules = ["(> y 0) (P 0 y)", "(P x y) (P (+ x 1) (+ y 3))"];
    let query = |bound| format!("(and (P x y) (>= x 100) (<= y {bound}))");
    twins(Strategy::Guess, P2, &rules, &query(300), &query(301));
}

#[test]
fn congruences() {
    let rules = ["true (P 1)", "(P x) (P (+ x 6))", "(P x) (P (- x 9))"];
    twins(Strategy::Guess, P1, &rules, "(and (P x) (= x (* 3 y)))", "(and (P x) (= x (* 2 y)))");
}

#[test]
fn polynomial_equations() {
    let rules = ["true (P 0 0)", "(P i s) (P (+ i 1) (+ s i 1))"];
    twins(Strategy::Guess, P2, &rules, "(and (P 40 s) (distinct s 820))", "(P 4 10)");
}

#[test]
fn facets_of_the_samples() {
    let rules = [
        "(> n 0) (P n n 0)",
        "(and (P n i s) (> i 0) (<= 1 k 5) (distinct k 3)) (P n (- i 1) (+ s k))",
    ];
    let query = |relation| format!("(and (P n 0 s) ({relation} s (* 5 n)))");
    twins(Strategy::Guess, P3, &rules, &query(">"), &query(">="));
}

#[test]
fn a_case_for_each_value_of_a_counter() {
    let rules = ["true (P 0 1)", "(and (P i r) (< i 12)) (P (+ i 1) (+ r r r 1))"];
    twins(Strategy::Guess, P2, &rules, "(and (P 12 r) (distinct r 797161))", "(P 12 797161)");
}

#[test]
fn ranges_of_arrays() {
    let declaration = "(declare-fun P (Int (Array Int Int)) Bool)";
    let rules = [
        "true (forall ((A (Array Int Int))) (P 0 A))",
        "true (forall ((A (Array Int Int))) (=> (P i A) (P (+ i 1) (store A i 7))))",
    ];
    let with = |relation| {
        let bad = format!("(and (P i A) (<= 0 k) ({relation} k i) (distinct (select A k) 7))");
        let query = format!("true (forall ((A (Array Int Int))) (=> {bad} false))");
        system(declaration, &[rules[0], rules[1], &query])
    };
    for strategy in [Strategy::Cells, Strategy::SpacerQuantified] {
        proved(&with("<"), strategy);
        assert!(!matches!(solve(&with("<="), strategy, much_later()).0, Outcome::Proved(_)));
    }
    refuted(&with("<="), Strategy::Auto);
}

#[test]
fn products_in_the_clauses() {
    let rules = ["(<= n 1) (P n 1)", "(and (> n 1) (P (- n 1) r)) (P n (* n r))"];
    twins(Strategy::Guess, P2, &rules, "(and (P n r) (< r n))", "(and (P n r) (> r n 0))");
}

#[test]
fn cases_by_what_a_query_tests() {
    let declaration = "(declare-fun P (Int Int Int Int) Bool)";
    let rules = [
        "(< j i) (P i m j r)",
        "(and (P (+ i 1) m i r) (= n (ite (< m r) r m))) (P i n i r)",
        "(and (P (+ i 1) m i r) (P (+ i 1) m j s) (distinct i j)) (P i (ite (< m r) r m) j s)",
    ];
    let query = |least| format!("(and (P 0 m j r) (>= j {least}) (< m r))");
    twins(Strategy::Guess, declaration, &rules, &query("0"), &query("(- 1)"));
}

#[test]
fn a_conjunction_for_each_phase() {
    let rules = ["true (P 0 700)", "(P x y) (P (+ x 1) (ite (>= x 700) (+ y 1) y))"];
    twins(Strategy::Guess, P2, &rules, "(and (P 1400 y) (distinct y 1400))", "(P 1400 1400)");
}

#[test]
fn cases_of_a_nested_recursion() {
    let rules = ["(> x 100) (P x (- x 10))", "(and (<= x 100) (P (+ x 11) y) (P y r)) (P x r)"];
    let query = |bound| format!("(and (P x r) (<= x {bound}) (distinct r 91))");
    twins(Strategy::Guess, P2, &rules, &query(101), &query(102));
}

#[test]
fn equal_arrays() {
    let declaration = "(declare-fun P (Int (Array Int Int) (Array Int Int)) Bool)";
    let arrays =
        |clause| format!("true (forall ((A (Array Int Int)) (B (Array Int Int))) (=> {clause}))");
    let rules =
        ["(= A B) (P 0 A B)", "(P i A B) (P (+ i 1) (store A i i) (store B i i))"].map(arrays);
    let with = |query| system(declaration, &[&rules[..], &[arrays(query)]].concat());
    proved(&with("(and (P i A B) (distinct (select A j) (select B j))) false"), Strategy::Guess);
    refuted(&with("(and (P i A B) (distinct (select A j) (select B k))) false"), Strategy::Auto);
}

#[test]
fn reals_and_bit_vectors_reach_spacer() {
    for (sort, start, next, safe, broken) in [
        ("Real", "0.5", "(+ X 0.25)", "(< X 0.5)", "(= X 1.25)"),
        ("(_ BitVec 4)", "#x1", "(bvadd X #x2)", "(= ((_ extract 0 0) X) #b0)", "(= X #x7)"),
    ] {
        let over = |clause: String| format!("true (forall ((X {sort})) (=> {clause}))");
        let with = |bad| {
            let clauses = [
                format!("(= X {start}) (P X)"),
                format!("(P X) (P {next})"),
                format!("(and (P X) {bad}) false"),
            ];
            system(&format!("(declare-fun P ({sort}) Bool)"), &clauses.map(over))
        };
        proved(&with(safe), Strategy::Auto);
        refuted(&with(broken), Strategy::Auto);
    }
}

#[test]
fn acceleration_reaches_a_deep_failure() {
    let clauses = [
        "true (P 0 0)",
        "(P x y) (P (+ x 1) (ite (< x 3000) (+ y 2) (- y 1)))",
        "(and (P x 0) (> x 0)) false",
    ];
    assert!(refuted(&system(P2, &clauses), Strategy::Unroll).steps.len() > 9000);
}

#[test]
fn sampling_shares_repeated_facts() {
    let clauses = [
        "(<= 0 n 1) (P n n)",
        "(and (>= n 2) (P (- n 1) a) (P (- n 2) b)) (P n (+ a b))",
        "(P 30 832040) false",
    ];
    assert!(refuted(&system(P2, &clauses), Strategy::Sample).steps.len() < 40);
}

#[test]
fn a_long_chain_of_loops_is_proved() {
    let declarations: String =
        (0..=200).map(|k| format!("(declare-fun P{k} (Int Int) Bool)")).collect();
    let mut clauses = vec!["true (P0 0 0)".into(), "(and (P200 x y) (> x y)) false".into()];
    for k in 0..200 {
        clauses.push(format!("(P{k} x y) (P{k} (+ x 1) (+ y 2))"));
        clauses.push(format!("(P{k} x y) (P{} x (+ y 1))", k + 1));
    }
    proved(&system(&declarations, &clauses), Strategy::Guess);
}

#[test]
fn tidying_keeps_only_what_is_needed() {
    let clauses = [
        "(>= n 0) (P 0 0 n)",
        "(and (P x y n) (< x n)) (P (+ x 1) (+ y 2) n)",
        "(and (P x y n) (> x n)) false",
    ];
    let system = system(P3, &clauses);
    let [x, y, n] = [0, 1, 2].map(|id| Term::var(id, Sort::Int));
    let formula = Term::and([y.equals(&x.plus(&x)), x.le(&n), Term::int(0).le(&x)]);
    let model = Model { formulas: vec![formula].into(), ..Model::default() };
    let tidied = tidy(&system, &model, much_later());
    assert_eq!(Comparison::of(&tidied.formulas[0]), Comparison::of(&x.le(&n)));
}

#[test]
fn schedules_fit_any_limits() {
    let system = system(P1, &["true (P 0)", "(P 1) false"]);
    for jobs in [0, 1, 2, 64] {
        for time in
            [Duration::ZERO, Duration::from_millis(200), Duration::from_secs(10), Duration::MAX]
        {
            let slices = schedule(&system, jobs, time);
            assert_eq!(slices[0].strategy, Strategy::Auto);
            assert!(
                slices.iter().all(|slice| slice.time <= time && slice.strategy != Strategy::Folds)
            );
        }
    }
}
