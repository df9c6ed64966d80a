//! The binding against the real library.

use std::time::{Duration, Instant};

use hornpipe_logic::*;
use hornpipe_smt::*;
use index_vec::index_vec;

const LIST: DatatypeId = DatatypeId::from_raw_unchecked(0);
const NIL: ConstructorId = ConstructorId { datatype: LIST, index: 0 };
const CONS: ConstructorId = ConstructorId { datatype: LIST, index: 1 };

fn binder(sort: Sort) -> Binder {
    Binder { name: "x".into(), sort }
}

fn lists_of(element: Sort) -> Datatypes {
    let nil = Constructor { name: "nil".into(), fields: vec![] };
    let fields = vec![binder(element), binder(Sort::Data(LIST))];
    let constructors = vec![nil, Constructor { name: "cons".into(), fields }];
    index_vec![Datatype { name: "list".into(), constructors }]
}

fn x(id: u32) -> Term {
    Term::var(id, Sort::Int)
}

fn theory(name: &str, operands: &[Term], sort: Sort) -> Term {
    Term::app(Op::Theory(name.into()), operands.to_vec(), sort)
}

fn soon() -> Instant {
    Instant::now() + Duration::from_secs(60)
}

fn valid(formula: &Term) -> bool {
    Solver::new(&lists_of(Sort::Int)).check_assuming(&[formula.not()]) == Answer::Unsat
}

#[test]
fn scopes_and_cores() {
    let mut solver = Solver::new(&Datatypes::new());
    solver.assert(&x(0).lt(&x(1)));
    solver.scoped(|solver| {
        solver.assert(&x(1).lt(&x(0)));
        assert_eq!(solver.check(), Answer::Unsat);
    });
    let assumptions = [x(2).le(&x(3)), x(1).le(&Term::int(0)), Term::int(0).le(&x(0))];
    assert_eq!(solver.check_assuming(&assumptions), Answer::Unsat);
    assert_eq!(solver.core(), [1, 2]);
    assert_eq!(solver.check(), Answer::Sat);
}

#[test]
fn values_of_every_sort_read_back() {
    let huge = Term::int(Int::from(-7).pow(41));
    let array = Term::const_array(Sort::Int, &Term::int(1)).store(&Term::int(2), &huge);
    let list = Term::construct(CONS, vec![huge.clone(), Term::construct(NIL, vec![])]);
    let third = theory("(/ 1.0 3.0)", &[], Sort::Real);
    for constant in [true.into(), huge, array, list, third, theory("#xa7", &[], Sort::BitVec(8))] {
        let mut solver = Solver::new(&lists_of(Sort::Int));
        let unknown = Term::var(0, constant.sort().clone());
        solver.assert(&unknown.equals(&constant));
        assert_eq!(solver.check(), Answer::Sat);
        assert_eq!(solver.value(&unknown), Some(constant));
    }
}

#[test]
fn a_datatype_may_recur_through_an_array() {
    let children = Sort::array(Sort::Int, Sort::Data(LIST));
    let mut solver = Solver::new(&lists_of(children.clone()));
    let tree = Term::var(0, Sort::Data(LIST));
    solver.assert(&tree.is(CONS));
    solver.assert(&tree.field(CONS, 0, children).select(&x(1)).is(NIL));
    assert_eq!(solver.check(), Answer::Sat);
}

#[test]
fn indexed_operators_apply() {
    let byte = theory("#xa7", &[], Sort::BitVec(8));
    let high = theory("(_ extract 7 4)", &[byte], Sort::BitVec(4));
    assert!(valid(&high.equals(&theory("#b1010", &[], Sort::BitVec(4)))));
}

#[test]
fn a_rejected_assertion_spoils_only_its_scope() {
    let mut solver = Solver::new(&Datatypes::new());
    solver.scoped(|solver| {
        solver.assert(&theory("no-such-operator", &[x(0)], Sort::Bool));
        assert!(matches!(solver.check(), Answer::Unknown(Cause::GaveUp(_))));
    });
    assert_eq!(solver.check(), Answer::Sat);
}

#[test]
fn functions_are_defined_or_opaque() {
    let list = Term::var(0, Sort::Data(LIST));
    let length = |list| Term::app(Op::Call(FunctionId::new(0)), vec![list], Sort::Int);
    let rest = length(list.field(CONS, 1, Sort::Data(LIST))).plus(&Term::int(1));
    let functions = index_vec![Function {
        property: true.into(),
        name: "length".into(),
        parameters: vec![binder(Sort::Data(LIST))],
        result: Sort::Int,
        body: list.is(NIL).ite(&Term::int(0), &rest),
    }];
    let wrong = [length(Term::construct(NIL, vec![])).equals(&Term::int(1))];
    let mut solver = Solver::new(&lists_of(Sort::Int));
    solver.declare(&functions);
    assert_eq!(solver.check_assuming(&wrong), Answer::Sat);
    solver.define(&functions);
    assert_eq!(solver.check_assuming(&wrong), Answer::Unsat);
}

#[test]
fn limits_end_a_hard_check_and_leave_the_solver_usable() {
    let holes = (0..14).map(|i| Term::and([Term::int(0).le(&x(i)), x(i).lt(&Term::int(13))]));
    let apart = (0..14).flat_map(|i| (0..i).map(move |j| x(i).equals(&x(j)).not()));
    let pigeons = [Term::and(holes.chain(apart))];
    let mut solver = Solver::new(&Datatypes::new());
    solver.set_deadline(Instant::now() + Duration::from_millis(30));
    assert_eq!(solver.check_assuming(&pigeons), Answer::Unknown(Cause::Timeout));
    solver.set_deadline(soon());
    solver.set_effort(20_000);
    assert!(matches!(solver.check_assuming(&pigeons), Answer::Unknown(Cause::GaveUp(_))));
    assert_eq!(solver.check_assuming(&[x(0).lt(&x(0).minus(&Term::int(1)))]), Answer::Unsat);
}

#[test]
fn quantifiers_are_eliminated() {
    let between = Term::and([x(0).lt(&x(2)), x(2).lt(&x(1))]);
    let formula =
        Term::quantified(Quantifier::Exists, vec![Var { id: 2, sort: Sort::Int }], between);
    let result = eliminate_quantifiers(&Datatypes::new(), &formula, soon()).unwrap();
    assert_eq!(result.fresh_id(), 2);
    assert!(valid(&result.equals(&x(0).plus(&Term::int(2)).le(&x(1)))));
}

/// Counts `x` up to 3 and `y` by twos, and fails if `y` reaches `bad`.
fn counter(bad: i32) -> System {
    let p = |a: Term, b: Term| Atom { predicate: PredicateId::new(0), arguments: vec![a, b] };
    let clause = |body: &[Atom], constraint: Term, head| {
        Clause::close(body, &constraint, &head, |_| "x".into()).0
    };
    let (now, next) = ([p(x(0), x(1))], p(x(0).plus(&Term::int(1)), x(1).plus(&Term::int(2))));
    System {
        datatypes: Datatypes::new(),
        predicates: index_vec![Predicate {
            name: "p".into(),
            parameters: vec![binder(Sort::Int); 2]
        }],
        clauses: index_vec![
            clause(&[], true.into(), Head::Atom(p(Term::int(0), Term::int(0)))),
            clause(&now, x(0).lt(&Term::int(3)), Head::Atom(next)),
            clause(&now, Term::int(bad).le(&x(1)), Head::False(CheckId::new(0))),
        ],
    }
}

#[test]
fn spacer_gives_a_model() {
    let outcome = spacer(&counter(7), SpacerSettings::default(), soon());
    let Outcome::Proved(model) = outcome else { panic!("{outcome:?}") };
    let formula = &model.formulas[0];
    assert!(valid(&formula.instantiate(&[Term::int(3), Term::int(6)])));
    assert!(valid(&formula.implies(&x(1).lt(&Term::int(7)))));
}

#[test]
fn spacer_gives_a_derivation() {
    let outcome = spacer(&counter(6), SpacerSettings::default(), soon());
    let Outcome::Refuted(derivation) = outcome else { panic!("{outcome:?}") };
    let clauses: Vec<_> = derivation.steps.iter().map(|step| step.clause.index()).collect();
    assert_eq!(clauses, [0, 1, 1, 1, 2]);
    assert_eq!(derivation.steps[4].values, [Term::int(3), Term::int(6)]);
}
