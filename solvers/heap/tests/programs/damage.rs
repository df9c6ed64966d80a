//! The checker rejects damaged certificates, or proves less from them.

use hornpipe_check::hoare::check_program;
use hornpipe_logic::heap::{Heap, Step, nil};
use hornpipe_logic::pointer::{Certificate, Derivation, Move, NodeId, Standing};

use crate::shapes::{DISPOSE, REVERSE, WALK};
use crate::{late, proof, read};

fn is_accepted(text: &str, certificate: &Certificate) -> bool {
    check_program(&read(text), certificate, late())
        .is_ok_and(|it| it.reduction.checks.values().all(|standing| *standing == Standing::Proved))
}

#[track_caller]
fn rejects(text: &str, damage: impl FnOnce(&mut Certificate)) {
    let mut certificate = proof(&read(text)).certificate;
    assert!(is_accepted(text, &certificate));
    damage(&mut certificate);
    assert!(!is_accepted(text, &certificate));
}

/// Applies `change` to the first derivation of which it says so.
fn alter(certificate: &mut Certificate, mut change: impl FnMut(&mut Derivation) -> bool) {
    fn walk(it: &mut Derivation, change: &mut impl FnMut(&mut Derivation) -> bool) -> bool {
        change(it) || it.then.iter_mut().any(|rest| walk(rest, change))
    }
    let mut derivations = certificate.nodes.iter_mut().flat_map(|node| &mut node.derivation);
    assert!(derivations.any(|derivation| walk(derivation, &mut change)));
}

#[test]
fn every_contract_is_proved_as_it_is_written() {
    rejects(WALK, |it| {
        *it = Certificate {
            triples: [].into_iter().collect(),
            nodes: [].into_iter().collect(),
            ..it.clone()
        }
    });
    rejects(WALK, |it| it.triples[0].is_exact = false);
    rejects(WALK, |it| it.triples[0].ensures[0][0].heap = Heap::default());
    rejects(WALK, |it| it.nodes[0].assertion.heap.pure.push(false.into()));
    rejects(WALK, |it| it.nodes[1].derivation = None);
}

#[test]
fn every_case_is_covered() {
    rejects(DISPOSE, |it| alter(it, |step| step.then.len() == 2 && step.then.pop().is_some()));
    for gap in [Move::Fail(None), Move::GiveUp(String::new())] {
        rejects(DISPOSE, |it| it.nodes[0].derivation = Some(gap.into()));
    }
}

#[test]
fn a_cell_is_explicit_before_it_is_used() {
    rejects(DISPOSE, |it| {
        alter(it, |step| {
            let is_it = matches!(step.first, Move::Rewrite(Step::Unfold(_)))
                && step.then[0].then.len() == 1;
            is_it && {
                *step = step.then.remove(0);
                true
            }
        });
    });
}

#[test]
fn links_and_calls_have_the_right_values() {
    for text in [REVERSE, DISPOSE] {
        rejects(text, |it| {
            alter(it, |step| match &mut step.first {
                Move::Link(_, values) | Move::Call(_, values) => {
                    std::mem::replace(&mut values[0], nil()) != nil()
                }
                _ => false,
            });
        });
    }
}

#[test]
fn a_node_does_not_prove_itself_without_a_command() {
    rejects(WALK, |it| {
        let (fixed, bound) = (it.triples[0].fixed.len(), &it.nodes[1].assertion.bound);
        let values = hornpipe_check::hoare::variables(bound, fixed);
        it.nodes[1].derivation = Some(Move::Link(NodeId::new(1), values).into());
    });
}

#[test]
fn lemmas_and_summaries_are_checked() {
    rejects(WALK, |it| it.lemmas[0].nodes[0].premises[0].trace.clear());
    rejects(WALK, |it| drop(it.lemmas[0].nodes[0].sequent.left.instances.pop()));
    rejects(WALK, |it| drop(it.summaries[0].pop()));
    rejects(WALK, |it| it.shapes[0].rules[0].body.pure.clear());
}

#[test]
fn a_proof_is_of_one_program() {
    let certificate = proof(&read(REVERSE)).certificate;
    for (right, wrong) in
        [("i.next := j", "i.next := i"), ("j := nil", "j := i"), ("i != nil", "i != j")]
    {
        assert!(!is_accepted(&REVERSE.replace(right, wrong), &certificate), "{wrong}");
    }
}

/// `last` calls `middle`, which calls `first`; `apart` calls nothing.
const CALLS: &str = "fields: next;
    proc first(x) precondition: x->y'; postcondition: x->nil; { x.next := nil }
    proc middle(x) precondition: x->y'; postcondition: x->nil; { first(x) }
    proc last(x) precondition: x->y'; postcondition: x->nil; { middle(x) }
    proc apart(x) precondition: x->y'; postcondition: x->x; { x.next := x }";

#[test]
fn a_gap_spoils_the_procedures_that_lead_to_it_and_no_others() {
    let program = read(CALLS);
    for (spoilt, expected) in [(0, [false, false, false, true]), (1, [true, false, false, true])] {
        let mut certificate = proof(&program).certificate;
        let triples = certificate.triples.clone();
        let node = certificate.nodes.iter_mut().find(|it| triples[it.triple].procedure == spoilt);
        node.unwrap().derivation = Some(Move::Fail(None).into());
        let standings = check_program(&program, &certificate, late()).unwrap().reduction.procedures;
        assert!(standings.iter().map(|it| *it == Standing::Proved).eq(expected), "{standings:?}");
    }
}

#[test]
fn failing_runs_are_sought_only_from_where_an_open_check_can_be_reached() {
    let program = read(&CALLS.replace("x.next := nil", "skip").replace("x.next := x", "skip"));
    let failing = |proved: &[usize]| {
        let proved = proved.iter().flat_map(|id| program.procedures[*id].checks()).collect();
        let (runs, _) = hornpipe_heap::find_failures(&program, &proved, late());
        runs.iter().map(|run| run.start.procedure.index()).collect::<Vec<_>>()
    };
    assert_eq!((failing(&[]), failing(&[3]), failing(&[0, 1, 2])), (vec![0, 3], vec![0], vec![3]));
}
