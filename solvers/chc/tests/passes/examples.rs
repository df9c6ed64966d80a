//! Each widening proves a system that needs it, and not its broken twin.

use hornpipe_chc::SmtOracle;
use hornpipe_check::check_model;
use hornpipe_horn::{Widening, simplify, widen};
use hornpipe_logic::{Model, Outcome, System, smtlib};
use hornpipe_smt::{SpacerSettings, spacer};

use crate::{after, read};

const DECLARATIONS: &str = "(declare-datatype L ((nil) (cons (hd Int) (tl L))))
    (declare-datatype T ((leaf) (node (lhs T) (key Int) (rhs T))))
    (declare-datatype N ((zero) (succ (pred N))))
    (declare-var a L) (declare-var b L) (declare-var c L) (declare-var s T) (declare-var t T)
    (declare-var u N) (declare-var v N) (declare-var w N) (declare-var m (Array Int Int))
    (declare-var i Int) (declare-var j Int) (declare-var n Int)
    (declare-var x Int) (declare-var y Int) (declare-var z Int)";

const APPEND: &str = "(declare-rel append (L L L)) (rule (append nil b b))
    (rule (=> (append a b c) (append (cons x a) b (cons x c))))";

/// Checks that `widening` proves the goal `safe` unreachable, and finds `broken` reachable.
fn separates(widening: Widening, rules: &str, safe: &str, broken: &str) {
    let solve = |goal: &str| {
        let given = read(&format!("{DECLARATIONS} {rules} (query (and {goal}))"));
        assert!(Widening::candidates(&given).contains(&widening));
        let (result, back) = widen(&given, widening).expect("it applies");
        let settings = SpacerSettings { global_guidance: true, ..SpacerSettings::default() };
        (spacer(&result, settings, after(60_000)), given, back)
    };
    let (Outcome::Proved(model), given, back) = solve(safe) else { panic!("{safe} is not proved") };
    let model = back.model(&model, &mut SmtOracle::new(&given.datatypes, after(60_000)));
    assert_eq!(check_model(&given, &model, after(60_000)), Ok(()));
    cvc5_confirms(&given, &model);
    let (outcome, twin, _) = solve(broken);
    assert!(matches!(outcome, Outcome::Refuted(_)), "{broken}: {outcome:?}");
    assert!(check_model(&twin, &model, after(300)).is_err());
}

fn cvc5_confirms(system: &System, model: &Model) {
    let certificate = smtlib::write_certificate(system, model);
    let options = ["--lang=smt2", "--tlimit-per=10000"];
    let Some(answers) = hornpipe_test_tools::printed("cvc5", &options, &certificate) else {
        return;
    };
    assert_eq!(
        answers,
        "unsat\n".repeat(certificate.matches("(check-sat)").count()),
        "{certificate}"
    );
}

#[test]
fn lengths_add_up() {
    let rules = format!(
        "{APPEND} (declare-rel len (L Int)) (rule (len nil 0)) (rule (=> (len a n) (len (cons x a) (+ n 1))))"
    );
    let goal = |bad| format!("(append a b c) (len a x) (len b y) (len c z) {bad}");
    separates(Widening::DefinedFolds, &rules, &goal("(distinct z (+ x y))"), &goal("(> z y)"));
}

#[test]
fn a_fold_with_a_parameter_holds_for_all_its_values() {
    let rules = format!(
        "{APPEND} (declare-rel count (Int L Int)) (rule (count i nil 0))
         (rule (=> (count i a n) (count i (cons x a) (ite (= i x) (+ n 1) n))))"
    );
    let goal = |bad| format!("(append a b c) (count i b y) (count i c z) {bad}");
    separates(Widening::DefinedFolds, &rules, &goal("(< z y)"), &goal("(> z y)"));
}

#[test]
fn insertion_keeps_a_list_sorted() {
    let rules = "(declare-rel insert (Int L L)) (rule (insert x nil (cons x nil)))
        (rule (=> (<= x y) (insert x (cons y a) (cons x (cons y a)))))
        (rule (=> (> x y) (insert x a b) (insert x (cons y a) (cons y b))))
        (declare-rel sorted (L Bool)) (declare-var p Bool)
        (rule (sorted nil true)) (rule (sorted (cons x nil) true))
        (rule (=> (> x y) (sorted (cons x (cons y a)) false)))
        (rule (=> (<= x y) (sorted (cons y a) p) (sorted (cons x (cons y a)) p)))";
    let goal = |before| format!("(sorted a {before}) (insert x a b) (sorted b false)");
    separates(Widening::DefinedFolds, rules, &goal("true"), &goal("p"));
}

#[test]
fn numerals_are_told_apart_by_their_size() {
    let rules = "(declare-rel add (N N N)) (rule (add zero v v)) (rule (=> (add u v w) (add (succ u) v (succ w))))";
    let goal = |right| format!("(add u {right} w) (distinct u w)");
    separates(Widening::DefinedFolds, rules, &goal("zero"), &goal("v"));
}

#[test]
fn the_least_element_bounds_all() {
    let rules = "(declare-rel built (T)) (rule (built leaf))
        (rule (=> (built s) (built t) (> x 0) (built (node s x t))))
        (declare-rel has (T Int)) (rule (has (node s x t) x))
        (rule (=> (or (has s x) (has t x)) (has (node s y t) x)))";
    separates(
        Widening::AllFolds,
        rules,
        "(built t) (has t x) (< x 1)",
        "(built t) (has t x) (< x 2)",
    );
}

#[test]
fn spelt_out_disequality_is_recognised() {
    let rules = "(declare-rel ne (L L)) (rule (ne nil (cons x a))) (rule (ne (cons x a) nil))
        (rule (=> (or (distinct x y) (ne a b)) (ne (cons x a) (cons y b))))";
    let rules = format!("{APPEND} {rules}");
    let goal = |second| format!("(append a {second} c) (ne a c)");
    separates(Widening::Disequalities, &rules, &goal("nil"), &goal("b"));
}

const FILL: &str = "(declare-rel fill ((Array Int Int) Int)) (rule (fill m 0))";

#[test]
fn one_cell_describes_a_range() {
    let rules = format!("{FILL} (rule (=> (fill m i) (fill (store m i 7) (+ i 1))))");
    let goal = |order| format!("(fill m n) (<= 0 j) ({order} j n) (distinct (select m j) 7)");
    separates(Widening::OneCell, &rules, &goal("<"), &goal("<="));
}

#[test]
fn two_cells_describe_an_order() {
    let rules = format!(
        "{FILL} (rule (=> (fill m i) (>= x (select m (- i 1))) (fill (store m i x) (+ i 1))))"
    );
    let goal = |order| {
        format!("(fill m n) (<= 0 i) (= j (+ i 1)) (< j n) ({order} (select m i) (select m j))")
    };
    separates(Widening::TwoCells, &rules, &goal(">"), &goal(">="));
}

#[test]
fn two_runs_of_a_function_are_related() {
    let rules = "(declare-rel call (Int)) (declare-rel return (Int Int))
        (rule (call n)) (rule (=> (call n) (> n 0) (call (- n 1))))
        (rule (=> (call n) (<= n 0) (return n 1)))
        (rule (=> (call n) (> n 0) (return (- n 1) x) (return n (+ x x n))))";
    let goal = |order| format!("(return i x) (return j y) (<= i j) ({order} x y)");
    separates(Widening::Pairs, rules, &goal(">"), &goal(">="));
}

#[test]
fn a_long_chain_leaves_a_small_model() {
    const LINKS: usize = 500;
    let mut script =
        "(declare-var x Int) (declare-var y Int) (declare-rel p0 (Int)) (rule (p0 0))".to_string();
    for (from, to) in (0..).zip(1..=LINKS) {
        script += &format!("(declare-rel p{to} (Int)) (rule (=> (p{from} x) (> y x) (p{to} y)))");
    }
    let given = read(&format!("{script} (query (and (p{LINKS} x) (< x {LINKS})))"));
    let (result, back) = simplify(&given);
    assert!(result.clauses.is_empty());
    let model = back.model(&Model::default(), &mut SmtOracle::new(&given.datatypes, after(0)));
    assert!(model.formulas.iter().all(|formula| formula.size() <= 3));
    assert_eq!(check_model(&given, &model, after(60_000)), Ok(()));
}
