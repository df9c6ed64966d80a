//! What each pass of the simplification achieves. The engine's tests check the ways back.

use hornpipe_horn::simplify;
use hornpipe_logic::smtlib::{self, Command};
use hornpipe_logic::{Op, Sort, System};

const VARIABLES: &str = "(declare-var x Int) (declare-var y Int) (declare-var z Int)
    (declare-var a Bool) (declare-var b Bool) (declare-var c Bool)";

fn simplified(script: &str) -> System {
    match smtlib::read(&format!("{VARIABLES} {script}"), 0).unwrap().remove(0) {
        Command::Solve(problem) => simplify(&problem.system).0,
        other => panic!("{other:?}"),
    }
}

fn arities(system: &System) -> Vec<usize> {
    system.predicates.iter().map(|predicate| predicate.parameters.len()).collect()
}

fn uses(system: &System, test: impl Fn(&Op) -> bool) -> bool {
    let mut terms = system.clauses.iter().flat_map(|clause| clause.terms());
    terms.any(|term| term.any(&mut |part| part.as_app().is_some_and(|(op, _)| test(op))))
}

#[test]
fn constant_repeated_and_unused_arguments_go() {
    let system = simplified(
        "(declare-rel p (Int Int Int Int)) (rule (p 0 0 5 0))
         (rule (=> (p x y z 0) (p (+ x 1) (+ y 1) z 0)))
         (rule (=> (p x y 5 z) (p (+ x 2) (+ y 2) 5 z)))
         (query (and (p x y z 0) (< x (- z 5))))",
    );
    assert_eq!(arities(&system), [1]);
    let system = simplified(
        "(declare-rel p (Int Int)) (rule (p 0 1)) (rule (=> (p x y) (p (+ x 1) (* y x))))
         (query (and (p x y) (< x 0)))",
    );
    assert_eq!(arities(&system), [1]);
}

#[test]
fn only_loops_keep_a_predicate() {
    let system = simplified(
        "(declare-rel start (Int)) (declare-rel head (Int)) (declare-rel tail (Int))
         (declare-rel never (Int)) (declare-rel idle (Int))
         (rule (start 0)) (rule (=> (start x) (head x))) (rule (=> (head x) (tail (+ x 1))))
         (rule (=> (tail x) (head x))) (rule (=> (never x) (head x))) (rule (=> (head x) (idle x)))
         (query (and (head x) (< x 0)))",
    );
    assert_eq!((arities(&system), system.clauses.len()), (vec![1], 3));
}

#[test]
fn a_program_counter_becomes_predicates() {
    let system = simplified(
        "(declare-rel p (Int Int)) (rule (p 0 0)) (rule (=> (p 0 x) (p 0 (+ x 1))))
         (rule (=> (p 0 x) (> x 9) (p 1 x))) (rule (=> (p 1 x) (p 1 (+ x 2))))
         (query (and (p 1 x) (< x 9)))",
    );
    assert_eq!(arities(&system), [1, 1]);
}

#[test]
fn a_tag_with_many_values_is_split_only_if_each_is_asked_for() {
    let rules = (0..50).map(|tag| format!("(rule (=> (>= y {}) (p {tag} y)))", tag * tag));
    let rules = rules.collect::<String>();
    let asked = |count: usize| {
        let queries = (0..count).map(|tag| format!("(rule (=> (p {tag} y) (< y {tag}) bad))"));
        let declarations = "(declare-rel p (Int Int)) (declare-rel bad ())";
        let queries = queries.collect::<String>();
        arities(&simplified(&format!("{declarations} {rules} {queries} (query bad)")))
    };
    assert!(asked(50).is_empty(), "each part is inlined");
    assert_eq!(asked(2), [2]);
}

#[test]
fn flags_are_propagated_through_a_constraint() {
    let system = simplified(
        "(declare-rel p (Int)) (rule (p 0))
         (rule (=> (p x) (or (not a) (= y (+ x 1))) (or (not b) a) (= b (distinct z 0)) (> z 0) (p y)))
         (query (and (p x) (= c (< x 0)) c))",
    );
    assert!(system.clauses.iter().all(|clause| clause.variables.len() <= 1));
    assert!(!uses(&system, |op| *op == Op::Or));
}

#[test]
fn records_options_and_divisions_become_arithmetic() {
    let system = simplified(
        "(declare-datatype Option ((none) (some (value Int))))
         (declare-datatype State ((state (size Int) (last Option)))) (declare-var s State)
         (declare-rel p (State)) (rule (=> (> x 0) (p (state x none))))
         (rule (=> (p s) (p (state (size s) (some (mod (+ (value (last s)) 1) (size s)))))))
         (query (and (p s) (= (last s) (some (size s)))))",
    );
    let mut variables = system.clauses.iter().flat_map(|clause| &clause.variables);
    assert!(!system.clauses.is_empty());
    assert!(variables.all(|variable| matches!(variable.sort, Sort::Int | Sort::Bool)));
    assert!(!uses(&system, |op| matches!(op, Op::Mod | Op::Field(..) | Op::Construct(_))));
}
