//! The checker rejects damaged evidence, and proofs that fall into the known traps.

use hornpipe_check::ProofError;
use hornpipe_check::effect::{Guards, Steps, check_counterexample, check_proof};
use hornpipe_logic::effect::{
    Counterexample, Entailment, Events, Graph, Law, Operands, Proof, Rewriting, Rule, Sequent,
    Trace,
};
use hornpipe_logic::{Outcome, ProofEdge, ProofNode, Term};
use hornpipe_temporal::{Options, entail, entail_with};
use itertools::Itertools;

use crate::{deadline, read};

fn proof_of(goal: &Entailment, uses_laws: bool) -> Proof {
    match entail_with(goal, Options { uses_laws }, deadline()) {
        Outcome::Proved(proof) => proof,
        other => panic!("{other:?}"),
    }
}

#[test]
fn no_step_can_be_left_out_or_changed() {
    for (text, uses_laws) in [
        (r"(A.B^*) |- emp | A.(B.A^*).B", false),
        (r"n > 0 /\ (A^n).(B^w) |- A.(_^n-1).(B.B^w)", false),
        (r"n > 0 /\ A.(A^n-1) |- (A^n)", true),
        (r"(A^*) |- [k] (A^k)", false),
        (r"n = n /\ A |- n > 0 /\ A \/ n <= 0 /\ _", false),
    ] {
        let goal = read(text);
        let proof = proof_of(&goal, uses_laws);
        for (position, node) in proof[0].nodes.iter().enumerate() {
            let is_rejected = |damage: &dyn Fn(&mut ProofNode<Sequent, Rule>)| {
                let mut proof = proof.clone();
                damage(&mut proof[0].nodes[position]);
                check_proof(&goal, &proof, deadline()).is_err()
            };
            assert!(is_rejected(&|it| it.sequent.left = Events::event("C")), "{text}: {position}");
            assert!(
                is_rejected(&|it| it.sequent.right.push(Events::event("C").into())),
                "{text}: {position}"
            );
            assert!(
                node.premises.is_empty() || is_rejected(&|it| _ = it.premises.pop()),
                "{text}: {position}"
            );
        }
        assert_eq!(check_proof(&goal, &Vec::new(), deadline()), Err(ProofError::OtherGoal));
    }
}

/// Checks the graph with these sequents, rules and premises, and every trace that the rules justify.
fn verdict_on(steps: &[(&str, Rule, &[usize])]) -> Result<(), String> {
    let sequents = steps.iter().map(|step| read(step.0).sequents().remove(0)).collect_vec();
    let guards = Guards::new(deadline());
    let nodes = steps.iter().zip(&sequents).map(|((_, rule, targets), sequent)| {
        let premises = targets.iter().map(|it| &sequents[*it]).collect_vec();
        let traces = Steps::new(&guards).traces(sequent, rule, &premises)?;
        let premises =
            targets.iter().zip(traces).map(|(&target, trace)| ProofEdge { target, trace });
        Ok(ProofNode { sequent: sequent.clone(), rule: rule.clone(), premises: premises.collect() })
    });
    let graph = Graph { nodes: nodes.collect::<Result<_, String>>()? };
    check_proof(&read(steps[0].0), &vec![graph], deadline()).map_err(|error| error.to_string())
}

fn circular() -> Result<(), String> {
    Err(ProofError::NoDescent.to_string())
}

#[test]
fn a_cycle_that_only_keeps_the_right_side_alive_is_rejected() {
    assert_eq!(verdict_on(&[("(A^w) |- (_^w)", Rule::Unfold, &[0])]), Ok(()));
    assert_eq!(verdict_on(&[("(A^w) |- (A^*)", Rule::Unfold, &[0])]), circular());
    assert_eq!(verdict_on(&[("A |- B", Rule::Link(Vec::new()), &[0])]), circular());
    assert_eq!(
        verdict_on(&[(r"n >= 0 /\ (A^w) |- n > 0 /\ (A^w)", Rule::Unfold, &[0])]),
        circular()
    );
}

#[test]
fn a_law_about_omega_cannot_make_up_a_round() {
    let goal = "(A^w) |- ((A^*).B^w)";
    let [a, b] = ["A", "B"].map(Events::event);
    let step = |law, is_backward, x: &Events, y: &Events, context| {
        let operands =
            Operands { events: [x, y, y].map(Events::clone), counts: [0, 0].map(Term::int) };
        Rewriting { law, operands, is_backward, context }
    };
    let folded = step(Law::UnrollOmega, false, &a.star().then(&b), &b, Rewriting::hole());
    let rule = Rule::Rewrite(Vec::new(), vec![vec![folded]]);
    let graph = [(goal, Rule::Unfold, &[1][..]), ("(A^w) |- (A^*).B.((A^*).B^w)", rule, &[0])];
    assert_eq!(verdict_on(&graph), circular());

    let put_off = step(Law::UnrollOmega, true, &a, &a, Rewriting::hole());
    let rule = Rule::Rewrite(vec![put_off], vec![Vec::new()]);
    let graph = [("(A^w) |- (A^*)", rule, &[1][..]), ("A.(A^w) |- (A^*)", Rule::Unfold, &[0])];
    assert_eq!(verdict_on(&graph), circular());
}

#[test]
fn a_law_needs_its_condition() {
    let mut proof = proof_of(&read(r"n > 0 /\ A.(A^n-1) |- (A^n)"), true);
    let weaker = read(r"n >= 0 /\ A.(A^n-1) |- (A^n)");
    proof[0].nodes[0].sequent = weaker.sequents().remove(0);
    let fault = check_proof(&weaker, &proof, deadline()).unwrap_err();
    assert_eq!(fault.to_string(), "step 0: the condition of a law may fail");
}

#[test]
fn the_rules_keep_their_side_conditions() {
    let zero = Term::var(0, hornpipe_logic::Sort::Int).equals(&Term::int(0));
    for (steps, fault) in [
        (
            &[("_ |- A", Rule::Unfold, &[1][..]), ("emp |- emp", Rule::Identity, &[])][..],
            "a derivative has no premise",
        ),
        (
            &[(r"n >= 0 /\ emp |- n > 0 /\ emp", Rule::Unfold, &[])],
            "only the left side has the empty trace",
        ),
        (&[(r"n >= 0 /\ A |- n > 0 /\ A", Rule::Identity, &[])], "no thread is the left side"),
        (&[(r"n >= 0 /\ A |- A", Rule::Cases(vec![zero]), &[0])], "the cases are not exhaustive"),
        (
            &[("(A^n) |- (A^n+1)", Rule::Forget, &[1]), ("(A^*) |- (A^*)", Rule::Identity, &[])],
            "a premise has a thread too many",
        ),
        (&[("(A^w) |- A", Rule::Mirror, &[0])], "an infinite trace has no mirror image"),
        (
            &[("A | B |- A", Rule::Alternatives, &[1]), ("A |- A", Rule::Identity, &[])],
            "the left side is not the union of the premises'",
        ),
        (
            &[("~(A) |- ~(_)", Rule::Operands, &[1]), ("A |- _", Rule::Identity, &[])],
            "the premises are not about the operands",
        ),
        (
            &[("(A^n) |- (_^n+1)", Rule::Operands, &[1]), ("A |- _", Rule::Identity, &[])],
            "no thread is made of the larger operands",
        ),
    ] {
        assert_eq!(verdict_on(steps), Err(fault.into()));
    }
}

#[test]
fn a_counterexample_must_separate_the_sides() {
    let goal = read(r"n > 0 /\ (A^n).(B^w) |- A.(B^w)");
    let Outcome::Refuted(found) = entail(&goal, deadline()) else { panic!() };
    let verdict = |count: i32, stem: &[&str], cycle: &[&str]| {
        let [stem, cycle] = [stem, cycle].map(|it| it.iter().copied().collect());
        let values = vec![(found.values[0].0.clone(), Term::int(count))];
        let damaged = Counterexample { values, choices: Vec::new(), trace: Trace { stem, cycle } };
        check_counterexample(&goal, &damaged, deadline())
    };
    assert_eq!(verdict(2, &["A", "A"], &["B"]), Ok(()));
    assert!(verdict(1, &["A"], &["B"]).is_err());
    assert!(verdict(0, &[], &["B"]).is_err());
    assert!(verdict(3, &["A", "A"], &["B"]).is_err());
    assert!(verdict(2, &["A", "A", "B"], &[]).is_err());
    let unvalued = Counterexample { values: Vec::new(), ..found };
    assert!(check_counterexample(&goal, &unvalued, deadline()).is_err());
}
