//! The Horn checkers accept sound evidence, and reject each broken twin of it.

use std::time::{Duration, Instant};

use hornpipe_check::{check_derivation, check_model};
use hornpipe_logic::smtlib::{self, Command};
use hornpipe_logic::{
    Binder, ConstructorId, Derivation, Function, Joint, Model, Op, Sort, Step, System, Term,
};

fn system(text: &str) -> System {
    match smtlib::read(&format!("{text} (check-sat)"), 0).unwrap().remove(0) {
        Command::Solve(problem) => problem.system,
        other => panic!("{other:?}"),
    }
}

fn deadline() -> Instant {
    Instant::now() + Duration::from_secs(60)
}

fn verdict(system: &System, model: &Model) -> String {
    check_model(system, model, deadline()).map_or_else(|cause| cause.to_string(), |()| "ok".into())
}

fn model(formula: Term) -> Model {
    Model { formulas: vec![formula].into(), ..Model::default() }
}

fn int(id: u32) -> Term {
    Term::var(id, Sort::Int)
}

fn counter(bad: &str) -> System {
    system(&format!(
        "(declare-fun p (Int) Bool) (assert (p 0))
         (assert (forall ((x Int)) (=> (p x) (< x 5) (p (+ x 1)))))
         (assert (forall ((x Int)) (=> (p x) {bad} false)))"
    ))
}

#[test]
fn a_model_must_satisfy_each_clause_and_be_well_sorted() {
    let system = counter("(> x 5)");
    let of = |formula| verdict(&system, &model(formula));
    assert_eq!(of(int(0).le(&Term::int(5))), "ok");
    assert!(of(false.into()).contains("clause 1 does not hold"));
    assert!(of(int(0).le(&Term::int(4))).contains("clause 2 does not hold"));
    assert!(of(int(0).le(&Term::int(6))).contains("clause 3 does not hold"));
    assert!(of(int(1).le(&Term::int(5))).contains("ill-sorted"));
    assert!(of(Term::var(0, Sort::Bool)).contains("ill-sorted"));
    assert!(of(int(0).le(&true.into())).contains("ill-sorted"));
    assert!(verdict(&system, &Model::default()).contains("does not define"));
}

#[test]
fn functions_must_shrink_and_their_properties_are_proved() {
    let system = system(
        "(declare-datatype L ((nil) (cons (hd Int) (tl L)))) (declare-fun len (L Int) Bool)
         (assert (len nil 0))
         (assert (forall ((l L) (m L) (x Int) (n Int))
           (=> (len l n) (= m (cons x (cons x (cons x (cons x (cons x l)))))) (len m (+ n 5)))))
         (assert (forall ((l L) (n Int)) (=> (len l n) (>= n 0))))",
    );
    let [nil, cons] = [0, 1].map(|index| ConstructorId { datatype: 0.into(), index });
    let sort = Sort::Data(nil.datatype);
    let list = Term::var(0, sort.clone());
    let length = |list: &Term| Term::app(Op::Call(0.into()), vec![list.clone()], Sort::Int);
    let of = |body: &Term, at_least: i32| {
        let function = Function {
            name: "length".into(),
            parameters: vec![Binder::new("l", sort.clone())],
            result: Sort::Int,
            body: body.clone(),
            property: Term::int(at_least).le(&length(&list)),
        };
        verdict(
            &system,
            &Model { functions: vec![function].into(), ..model(length(&list).equals(&int(1))) },
        )
    };
    let step = length(&list.field(cons, 1, sort.clone())).plus(&Term::int(1));
    let body = list.is(nil).ite(&Term::int(0), &step);
    assert_eq!(of(&body, 0), "ok");
    assert!(of(&body, -100).contains("clause 3"));
    assert!(of(&body, 1).contains("the property of `length`"));
    assert!(of(&step, 0).contains("not structurally recursive"));
    assert!(of(&length(&list).plus(&Term::int(1)), 0).contains("not structurally recursive"));
}

#[test]
fn joint_facts_are_proved_by_induction() {
    let with_step = |step: &str| {
        system(&format!(
            "(declare-fun f (Int Int) Bool) (assert (forall ((n Int)) (=> (<= n 0) (f n 1))))
             (assert (forall ((n Int) (r Int) (any Int)) (=> (f (- n 1) r) (> n 0) (f n {step}))))
             (assert (forall ((n Int) (a Int) (b Int)) (=> (f n a) (f n b) (= a b))))"
        ))
    };
    let of = |step, formula| {
        let joint = vec![Joint { predicates: [0.into(); 2], formula }];
        verdict(&with_step(step), &Model { joint, ..model(true.into()) })
    };
    let functional = int(0).equals(&int(2)).implies(&int(1).equals(&int(3)));
    assert_eq!(of("(+ r r)", functional.clone()), "ok");
    assert!(of("(+ r any)", functional).contains("joint fact 1"));
    assert!(of("(+ r r)", false.into()).contains("joint fact 1"));
    assert!(of("(+ r r)", true.into()).contains("clause 3"));
}

#[test]
fn a_derivation_must_follow_the_clauses() {
    let step = |clause: usize, values: &[i32], premises: &[usize]| Step {
        clause: clause.into(),
        values: values.iter().copied().map(Term::int).collect(),
        premises: premises.to_vec(),
    };
    let holds = |bad: &str, steps: &[Step]| {
        check_derivation(&counter(bad), &Derivation { steps: steps.to_vec() }, deadline()).is_ok()
    };
    let sound = [step(0, &[], &[]), step(1, &[0], &[0]), step(2, &[1], &[1])];
    assert!(holds("(= x 1)", &sound));
    assert!(!holds("(= x 2)", &sound));
    assert!(!holds("(= x 1)", &sound[..2]) && !holds("true", &[]));
    let open = Step { values: vec![int(0)], ..sound[2].clone() };
    for last in
        [step(2, &[1], &[0]), step(2, &[1], &[2]), step(2, &[1], &[]), step(3, &[], &[]), open]
    {
        assert!(!holds("true", &[sound[0].clone(), sound[1].clone(), last]));
    }
    assert!(holds("(< (to_real x) 1.5)", &sound) && !holds("(< (to_real x) 0.5)", &sound));
    assert!(!holds("(= (div x 0) 0)", &sound) && !holds("(distinct (div x 0) 0)", &sound));
    assert!(holds("(= (div x 0) (div 1 0))", &sound));
}
