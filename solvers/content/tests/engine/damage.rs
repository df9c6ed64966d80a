//! The checker rejects evidence that has been tampered with.

use std::sync::LazyLock;

use hornpipe_check::check_contents;
use hornpipe_logic::{
    Binder, Function, Instance, Law, Lemma, List, Model, Op, Reasons, Sort, Term, Var,
};

use crate::{REVERSAL, deadline, program, prove};

/// What the checker says of the proof of reversal after `damage`.
fn complaint(damage: impl FnOnce(&mut Model, &List)) -> String {
    static PROOF: LazyLock<Model> = LazyLock::new(|| prove(&program(REVERSAL)).model);
    let (program, mut model) = (program(REVERSAL), PROOF.clone());
    let list = program.datatypes.indices().find_map(|id| List::of(id, &program.datatypes));
    damage(&mut model, &list.unwrap());
    check_contents(&program, &[], &model, deadline()).unwrap_err().to_string()
}

fn reasons(model: &mut Model) -> &mut Reasons {
    model.reasons.as_mut().unwrap()
}

/// Adds the lemma that every list is empty, from one instance.
fn claim_all_empty(model: &mut Model, list: &List, law: impl Fn(usize) -> Law, argument: Term) {
    let lemmas = &mut reasons(model).lemmas;
    lemmas.push(Lemma {
        variables: vec![Binder::new("a", list.sort())],
        formula: Term::var(0, list.sort()).is(list.nil),
        order: vec![Var { id: 0, sort: list.sort() }],
        instances: vec![Instance { law: law(lemmas.len()), arguments: vec![argument] }],
    });
}

#[test]
fn each_clause_needs_its_invariant_and_its_instances() {
    assert!(complaint(|model, _| model.formulas.raw.fill(true.into())).contains("clause"));
    assert!(complaint(|model, _| model.formulas.raw.fill(false.into())).contains("clause"));
    let forget = |model: &mut Model, _: &_| reasons(model).clauses.raw.fill(Vec::new());
    assert!(complaint(forget).contains("clause"));
    assert!(complaint(|model, _| _ = reasons(model).clauses.pop()).contains("ill-formed"));
}

#[test]
fn a_lemma_needs_its_induction() {
    assert!(complaint(|model, _| reasons(model).lemmas[0].order.clear()).contains("lemma 1"));
    assert!(complaint(|model, _| reasons(model).lemmas.swap(0, 1)).contains("lemma 1"));
}

#[test]
fn a_lemma_cannot_rest_on_itself_or_on_a_later_one() {
    for later in [0, 1] {
        let circular = |model: &mut Model, list: &List| {
            claim_all_empty(model, list, |own| Law::Lemma(own + later), Term::var(0, list.sort()));
        };
        assert!(complaint(circular).contains("lemma 3"));
    }
}

#[test]
fn the_tail_of_an_empty_list_is_not_smaller() {
    // Were it, `false` would follow from itself.
    let baseless = |model: &mut Model, list: &List| {
        claim_all_empty(
            model,
            list,
            Law::Lemma,
            Term::var(0, list.sort()).field(list.cons, 1, list.sort()),
        );
        reasons(model).lemmas[2].formula = false.into();
    };
    assert!(complaint(baseless).contains("lemma 3"));
}

#[test]
fn a_function_that_does_not_end_is_not_unfolded() {
    for is_on_tail in [false, true] {
        let endless = |model: &mut Model, list: &List| {
            let (id, own) = (model.functions.next_idx(), Term::var(0, list.sort()));
            let next = if is_on_tail { own.field(list.cons, 1, list.sort()) } else { own.clone() };
            model.functions.push(Function {
                name: "endless".into(),
                parameters: vec![Binder::new("a", list.sort())],
                result: Sort::Bool,
                body: Term::app(Op::Call(id), vec![next], Sort::Bool).not(),
                property: true.into(),
            });
            claim_all_empty(model, list, |_| Law::Definition(id), own);
        };
        assert!(complaint(endless).contains("lemma 3 is ill-formed"));
    }
}

#[test]
fn the_functions_are_those_of_the_program() {
    let redefine = |model: &mut Model, list: &List| model.functions[0].body = list.empty();
    assert!(complaint(redefine).contains("other functions"));
}

#[test]
fn a_check_that_is_not_proved_cannot_be_claimed() {
    let program = program(&REVERSAL.replace("rev s", "s"));
    let contents = prove(&program);
    let [(check, _)] = contents.unproved[..] else { panic!("one check fails") };
    assert_eq!(check_contents(&program, &[check], &contents.model, deadline()), Ok(()));
    assert!(check_contents(&program, &[], &contents.model, deadline()).is_err());
}
