//! Reading and writing SMT-LIB.

use hornpipe_logic::smtlib::{self, Command, Problem, Sense};
use hornpipe_logic::{Head, Model, Sort, System, Term};

fn problems(text: &str) -> Vec<Problem> {
    let commands = smtlib::read(text, 0).unwrap_or_else(|error| panic!("{error:?} in {text}"));
    let problem =
        |command| if let Command::Solve(problem) = command { Some(problem) } else { None };
    commands.into_iter().filter_map(problem).collect()
}

fn system(text: &str) -> System {
    problems(&format!("{text}\n(check-sat)")).remove(0).system
}

/// The text at fault and the complaint.
fn rejection(text: &str) -> (&str, String) {
    let error = smtlib::read(text, 0).expect_err(text);
    (&text[error.span.start as usize..error.span.end as usize], error.message)
}

const COUNTER: &str = "(declare-fun p (Int) Bool) (assert (p 0))
    (assert (forall ((x Int)) (=> (and (p x) (< x 10)) (p (+ x 1)))))
    (assert (not (exists ((x Int)) (and (p x) (> x 10)))))";

const VARIED: &str = "(declare-datatypes ((L 1)) ((par (T) ((nil) (cons (hd T) (tl (L T)))))))
    (declare-datatypes () ((Shape dot (line (end Int)))))
    (define-sort Memory () (Array Int Int))
    (declare-fun |a b| ((L Int) Memory Shape) Bool) (declare-fun abs (Real (_ BitVec 8)) Bool)
    (define-fun twice ((x Int)) Int (* 2 x))
    (assert (|a b| (cons (twice (- 3)) (as nil (L Int))) ((as const Memory) 0) dot))
    (assert (forall ((l (L Int)) (m Memory) (s Shape) (s2 Shape)) (! (=> (|a b| l m s) (is-line s2)
      (|a b| (match l ((nil l) ((cons h t) t))) (store m (mod (end s2) 2) (div 7 2)) s2)) :named r)))
    (assert (forall ((r Real) (b (_ BitVec 8)))
      (=> (< 0 r 2.5) (bvult ((_ zero_extend 4) ((_ extract 3 0) b)) #x0f) (abs (- r) (bvadd b b)))))";

#[test]
fn what_is_written_reads_back_as_the_same_text() {
    for text in ["", COUNTER, VARIED] {
        let written = smtlib::write_system(&system(text));
        let again = smtlib::write_system(&problems(&written)[0].system);
        let words = |text: &str| {
            let mut words: Vec<_> = text.split([' ', '(', ')', '\n']).map(String::from).collect();
            words.retain(|word| !word.is_empty());
            words.sort();
            words
        };
        assert_eq!(words(&written), words(&again), "{written}\n{again}");
    }
}

#[test]
fn clauses_are_written_as_people_write_them() {
    let text = "(declare-fun p (Int Int) Bool)
        (assert (forall ((x Int)) (=> (and (p x 1) (> x 0)) (p (- x 1) x))))
        (assert (forall ((x Int)) (=> (p x x) (>= x 0))))";
    let expected = "(set-logic HORN)
(declare-fun p (Int Int) Bool)
(assert (forall ((x Int) (x1 Int) (x0 Int))
  (=> (and (p x x1) (> x 0) (= x1 1) (= x0 (- x 1)))
      (p x0 x))))
(assert (forall ((x Int))
  (=> (and (p x x) (< x 0))
      false)))
(check-sat)
";
    assert_eq!(smtlib::write_system(&system(text)), expected);
}

#[test]
fn disjunctions_split_and_each_query_has_its_own_check() {
    let system = system(
        "(declare-fun p (Int) Bool) (declare-fun q (Int) Bool)
         (assert (forall ((x Int)) (=> (or (p x) (exists ((y Int)) (q y))) (and (q x) (> x 0)))))",
    );
    let checks = system.clauses.iter().filter_map(|clause| match clause.head {
        Head::False(check) => Some(check.index()),
        Head::Atom(_) => None,
    });
    assert_eq!((system.clauses.len(), checks.collect::<Vec<_>>()), (4, vec![0, 1]));
}

#[test]
fn queries_have_the_opposite_sense_and_do_not_stay() {
    let problems = problems(
        "(declare-rel p (Int)) (declare-var x Int) (rule (=> (> x 0) (p x)) base)
         (query p) (push) (rule (p 0)) (pop) (query (and (p x) (< x 0)) :print-certificate true)",
    );
    assert!(problems.iter().all(|p| p.sense == Sense::Derivable && p.system.clauses.len() == 2));
    assert_eq!((problems.len(), Sense::Derivable.answer(true)), (2, "unsat"));
}

#[test]
fn a_query_is_only_asked_of_rules() {
    let rejected = |rest| {
        let text = format!("(declare-rel p ()) (declare-rel q ()) (rule p) {rest}");
        rejection(&text).0.to_owned()
    };
    assert_eq!(rejected("(query (not q))"), "(not q)");
    assert_eq!(rejected("(assert (=> p false)) (query q)"), "(=> p false)");
}

#[test]
fn a_name_means_what_it_meant_where_it_stands() {
    let clauses = |text: String| system(&text).clauses;
    let bound = |name| {
        clauses(format!(
            "(declare-datatype L ((nil) (cons (tl L)))) (declare-fun p (L) Bool)
             (assert (forall (({name} L)) (p (as {name} L))))"
        ))[0]
            .terms()
            .cloned()
            .collect::<Vec<_>>()
    };
    assert_eq!(bound("nil"), bound("other"));
    for later in ["(define-fun NAME ((x Int)) Int 0)", "(declare-datatype T ((NAME (it Int))))"] {
        let defined = |name| {
            clauses(format!(
                "(define-fun alike ((x Int) (y Int)) Bool (= (abs x) (abs y))) {}
                 (assert (forall ((x Int) (y Int)) (not (alike x y))))",
                later.replace("NAME", name)
            ))
        };
        assert_eq!(defined("abs"), defined("other"));
    }
}

#[test]
fn shared_terms_stay_small() {
    let lets = "(let ((x (ite (> x 0) (+ x x) x))) ".repeat(40);
    let text = format!(
        "(declare-fun p (Int) Bool) (assert (forall ((x Int)) {lets}(p x){}))",
        ")".repeat(40)
    );
    assert!(system(&text).clauses[0].terms().map(Term::size).sum::<u32>() < 5000);
}

#[test]
fn saved_files_read_alike() {
    let saved = format!("; caf\u{fffd}\r\n{}", COUNTER.replace('\n', "\r\n\t"));
    assert_eq!(system(&saved), system(COUNTER));
}

#[test]
fn what_is_not_horn_is_rejected_at_its_place() {
    for (assertion, place, complaint) in [
        ("(or (p 0) (p 1))", "(p 1)", "second predicate"),
        ("(=> (forall ((y Int)) (> y 0)) (p 0))", "(forall ((y Int)) (> y 0))", "universal"),
        ("(exists ((y Int)) (p y))", "(exists ((y Int)) (p y))", "existential"),
        ("(p (ite (p 0) 1 2))", "(p 0)", "inside a term"),
        ("(p true)", "true", "has sort Bool, but Int"),
        ("(p (+ 1 false))", "(+ 1 false)", "(Int Bool)"),
        ("(p y)", "y", "not declared"),
        ("(p 1 2)", "(p 1 2)", "expected 1 argument"),
    ] {
        let text = format!("(declare-fun p (Int) Bool) (assert {assertion})");
        let (found, message) = rejection(&text);
        assert!(found == place && message.contains(complaint), "{found}: {message}");
    }
    assert!(rejection("(declare-fun f (Int) Int)").1.contains("only predicates"));
    assert!(rejection("(declare-datatype T ((c (f T))))").1.contains("no finite value"));
    assert!(rejection("(set-option :global-declarations true)").1.contains("not supported"));
    assert!(rejection("(assert (p").1.contains("never closed"));
    assert!(rejection(&"(".repeat(20_001)).1.contains("nested more than"));
}

/// What cvc5 prints for `script`, if it is installed.
fn cvc5(script: &str) -> Option<String> {
    hornpipe_test_tools::printed("cvc5", &["--lang=smt2"], script)
}

#[test]
fn any_names_become_distinct_symbols() {
    let mut system = system(VARIED);
    for name in
        ["", "and", "select", "List", "1", "-1", "a|b\\", "\u{e9}\n;", ":x", "@", "let", "is-x"]
    {
        system.predicates.iter_mut().for_each(|predicate| predicate.name = name.into());
        system.clauses.iter_mut().flat_map(|c| &mut c.variables).for_each(|v| v.name = name.into());
        for datatype in &mut system.datatypes {
            datatype.name = name.into();
            datatype.constructors.iter_mut().for_each(|constructor| constructor.name = name.into());
        }
        assert_eq!(problems(&smtlib::write_system(&system))[0].system.predicates.len(), 3);
        let model = Model { formulas: vec![true.into(); 2].into(), ..Model::default() };
        let answers = cvc5(&smtlib::write_certificate(&system, &model));
        assert!(answers.is_none_or(|answers| answers == "unsat\n".repeat(3)), "{name}");
    }
}

#[test]
fn cvc5_accepts_a_certificate_only_for_a_model() {
    let answers = |text: &str, formulas: Vec<Term>| {
        let model = Model { formulas: formulas.into(), ..Model::default() };
        cvc5(&smtlib::write_certificate(&system(text), &model))
    };
    let at_most = |bound: i32| vec![Term::var(0, Sort::Int).le(&Term::int(bound))];
    let Some(valid) = answers(COUNTER, at_most(10)) else { return };
    assert_eq!(valid, "unsat\nunsat\nunsat\n");
    assert_eq!(answers(COUNTER, at_most(9)).unwrap(), "unsat\nsat\nunsat\n");
    assert_eq!(answers(VARIED, vec![true.into(); 2]).unwrap(), "unsat\nunsat\nunsat\n");
}
