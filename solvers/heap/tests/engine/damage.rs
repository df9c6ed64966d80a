//! The checkers reject evidence that is damaged, or that is for another goal.

use hornpipe_check::entailment::{Arithmetic, Calculus, check_certificate, check_witness};
use hornpipe_logic::heap::{
    Certificate, Entailment, Role, SIZE_TAG, Step, Summary, Tactic, Witness, nil, variable,
};
use hornpipe_logic::{Outcome, Proof, ProofEdge, ProofNode, Term, TracePair};

use crate::{answer, late, numeric, sequent};

fn certificate(goal: &Entailment) -> Certificate {
    let Outcome::Proved(certificate) = answer(goal) else { panic!("it holds") };
    certificate
}

/// Why the checker rejects the proof of `goal` by one tactic, which may use the goal itself.
fn objection(goal: &Entailment, tactic: Tactic, trace: &[TracePair]) -> String {
    let uses_itself = matches!(tactic.step, Step::Apply { .. });
    let premises =
        Vec::from_iter(uses_itself.then(|| ProofEdge { target: 0, trace: trace.into() }));
    let node = ProofNode { sequent: goal.sequents().remove(0), rule: Some(tactic), premises };
    let summaries = goal.definitions.shapes.iter().map(|_| vec![Summary::default()]).collect();
    let certificate = Certificate { summaries, proofs: vec![Proof { nodes: vec![node] }] };
    check_certificate(goal, &certificate, late()).unwrap_err()
}

fn close() -> Tactic {
    Step::Close { case: 0, values: Vec::new() }.into()
}

#[test]
fn a_goal_cannot_rest_on_itself() {
    let goal = sequent("seg(x,y) |- odd(x,y)");
    let circle = Tactic {
        step: Step::Apply { premise: 0, values: vec![variable(0), variable(1)] },
        then: vec![close()],
    };
    assert!(objection(&goal, circle.clone(), &[TracePair::keeps(1, 1)]).contains("infinite path"));
    for tag in [SIZE_TAG, 1] {
        assert!(
            objection(&goal, circle.clone(), &[TracePair::shrinks(tag, tag)])
                .contains("not justified")
        );
    }
}

#[test]
fn each_rule_keeps_its_side_conditions() {
    let choose = |role, facts| close().after([Step::Choose(vec![role], facts)].into_iter());
    let [x, y, new] = [0, 1, 2].map(variable);
    for (text, tactic, expected) in [
        ("x->y * y->x |- x->y", close(), "left over"),
        ("x->y |- x->x", close(), "does not follow"),
        ("x->y |- x!=y * x->y", close(), "does not follow"),
        ("seg[a](x,y) * seg[b](y,y) |- seg[b](x,y) * seg[b](y,y)", close(), "instance is missing"),
        ("seg(x,y) |- emp", close().after([Step::Unfold(0)].into_iter()), "not covered"),
        ("x->y |- x->x", close().after([Step::Split(x.equals(&y))].into_iter()), "not covered"),
        ("x->y |- emp", Step::Absurd.into(), "consistent"),
        (
            "x->y |- x->x",
            choose(Role::Location, vec![new.equals(&x), new.equals(&y)]),
            "no location",
        ),
        (
            "x->y |- emp",
            choose(Role::Number, vec![new.le(&nil()), Term::int(1).le(&new)]),
            "no number",
        ),
    ] {
        let objection = objection(&sequent(text), tactic, &[]);
        assert!(objection.contains(expected), "{text}: {objection}");
    }
}

#[test]
fn a_proof_does_not_carry_over_to_a_broken_twin() {
    for [valid, invalid] in [
        [
            "acyclic(x,y) * acyclic(y,z) * z->z |- acyclic(x,z) * z->z",
            "acyclic(x,y) * acyclic(y,z) * w->z |- acyclic(x,z) * w->z",
        ],
        ["odd(x,y) * odd(y,z) |- even(x,z)", "odd(x,y) * odd(y,z) |- odd(x,z)"],
    ] {
        let (mut forged, invalid) = (certificate(&sequent(valid)), sequent(invalid));
        assert!(check_certificate(&invalid, &forged, late()).is_err());
        forged.proofs[0].nodes[0].sequent = invalid.sequents().remove(0);
        assert!(check_certificate(&invalid, &forged, late()).is_err());
    }
}

#[test]
fn summaries_must_cover_every_rule() {
    let goal = numeric("(and (< i 0) (len x y i))", "");
    let sound = certificate(&goal);
    let damages: [fn(&mut Vec<Summary>); 4] = [
        |summaries| drop(summaries.remove(0)),
        |summaries| summaries[0].owns.push(variable(0)),
        |summaries| summaries[1].pure.push(variable(0).equals(&variable(1)).not()),
        |summaries| summaries[1].pure.push(variable(2).le(&Term::int(9))),
    ];
    for damage in damages {
        let mut forged = sound.clone();
        damage(&mut forged.summaries[0]);
        assert!(check_certificate(&goal, &forged, late()).unwrap_err().contains("miss a case"));
    }
}

fn steps(tactic: &mut Tactic, visit: &mut impl FnMut(&mut Tactic)) {
    visit(tactic);
    tactic.then.iter_mut().for_each(|rest| steps(rest, visit));
}

#[test]
fn damage_to_any_step_is_noticed() {
    for goal in [
        sequent("two(x,p,y,n) |- owt(x,p,y,n)"),
        numeric("(sep (len x y i) (len y z j))", "(len x z (+ i j))"),
    ] {
        let sound = certificate(&goal);
        let mut damaged = 0;
        for target in 0.. {
            let (mut forged, mut position) = (sound.clone(), 0);
            let tactics = forged.proofs[0].nodes.iter_mut().filter_map(|node| node.rule.as_mut());
            tactics.for_each(|tactic| {
                steps(tactic, &mut |it| {
                    match &mut it.step {
                        _ if position != target => {}
                        Step::Fold { rule, .. } => *rule ^= 1,
                        Step::Apply { values, .. } => values.fill(nil()),
                        Step::Close { case, .. } => *case += 1,
                        _ => drop(it.then.pop()),
                    }
                    position += 1;
                });
            });
            if target == position {
                break;
            }
            damaged += usize::from(forged != sound);
            assert_eq!(
                check_certificate(&goal, &forged, late()).is_ok(),
                forged == sound,
                "step {target}"
            );
        }
        assert!(damaged > 5);
    }
}

#[test]
fn a_witness_must_satisfy_the_left_side_and_not_the_right() {
    let goal = sequent("odd(x,y) * y->z |- odd(x,z)");
    let Outcome::Refuted(sound) = answer(&goal) else { panic!("it fails") };
    let damages: [fn(&mut Witness); 6] = [
        |witness| witness.stack[0] = 0,
        |witness| drop(witness.memory.pop_first()),
        |witness| drop(witness.memory.insert(99, witness.memory.values().next().unwrap().clone())),
        |witness| witness.memory.values_mut().for_each(|block| block.fields[0] += 1),
        |witness| witness.steps.reverse(),
        |witness| witness.steps[0].rule ^= 1,
    ];
    for damage in damages {
        let mut forged = sound.clone();
        damage(&mut forged);
        assert!(check_witness(&goal, &forged, late()).is_err());
    }
    let holds = sequent("odd(x,y) * y->z |- even(x,z)");
    assert_eq!(check_witness(&holds, &sound, late()).unwrap_err(), "the right side holds");
    let twice = Witness { premises: vec![sound.premises[0]; 2], ..sound };
    let shared = sequent("odd(x,y) * odd(x,y) * y->z |- emp");
    assert_eq!(check_witness(&shared, &twice, late()).unwrap_err(), "a cell is owned twice");
}

#[test]
fn a_later_fact_rules_out_just_the_cases_that_it_contradicts() {
    let goal = sequent("acyclic(x,y) * acyclic(u,v) * w->z |- emp");
    let summaries = &certificate(&sequent("acyclic(x,y) |- acyclic(x,y)")).summaries;
    let arithmetic = &Arithmetic::new(late());
    let calculus = Calculus { definitions: &goal.definitions, summaries, arithmetic };
    let named =
        |name| variable(goal.variables.iter().position(|it| &*it.name == name).unwrap() as u32);
    let [x, y, u, w, z] = ["x", "y", "u", "w", "z"].map(named);
    for (facts, expected) in [
        (vec![x.equals(&y).not()], [1, 2]),
        (vec![u.equals(&nil())], [2, 1]),
        (vec![u.equals(&w)], [2, 1]),
        (vec![z.equals(&y).not(), x.equals(&z)], [1, 2]),
        (vec![x.equals(&u), x.equals(&y).not()], [1, 1]),
        (vec![x.equals(&z), u.equals(&y).not()], [2, 2]),
    ] {
        let start = calculus.start(&goal.sequents()[0]).unwrap();
        let state = facts.iter().try_fold(start, |it, fact| calculus.assume(&it, fact)).unwrap();
        assert!(state.parts().iter().map(|part| part.open().len()).eq(expected), "{facts:?}");
    }
}
