//! Goals with hundreds of atoms, and derivations with thousands of steps.

use hornpipe_check::entailment::{check_certificate, check_witness};
use hornpipe_logic::Outcome;
use hornpipe_logic::heap::{Step, Tactic, Values, nil};
use hornpipe_syntax::cyclist::{Library, Text};
use itertools::Itertools;

use crate::{answer, late, sequent, verdict};

const SIZE: usize = 200;

fn steps(tactic: &Tactic) -> usize {
    1 + tactic.then.iter().map(steps).sum::<usize>()
}

/// Segments in a row, and unrelated pairs of segments, with `gap` as the start of one in the middle.
fn goals(gap: &str) -> [String; 2] {
    let start = |i| if i == SIZE / 2 { format!("{gap}{i}") } else { format!("x{i}") };
    let row = (0..SIZE).map(|i| format!("acyclic({},x{})", start(i), i + 1)).join(" * ");
    let pairs = (0..SIZE).map(|i| format!("seg({},y{i}) * odd(y{i},z{i})", start(i))).join(" * ");
    let joined = (0..SIZE).map(|i| format!("seg(x{i},z{i})")).join(" * ");
    [format!("{row} * x{SIZE}=nil |- acyclic(x0,nil)"), format!("{pairs} |- {joined}")]
}

#[test]
fn a_large_goal_takes_a_step_for_each_atom_and_shares_its_lemmas() {
    for text in goals("x") {
        let goal = sequent(&text);
        let Outcome::Proved(mut certificate) = answer(&goal) else { panic!("{text} holds") };
        let nodes = &mut certificate.proofs[0].nodes;
        assert!(nodes.len() < 20, "{} sequents", nodes.len());
        let mut tactic = nodes[0].rule.as_mut().unwrap();
        assert!(steps(tactic) <= SIZE + 2, "{} steps", steps(tactic));
        for _ in 0..SIZE / 2 {
            tactic = &mut tactic.then[0];
        }
        let Step::Apply { values, .. } = &mut tactic.step else { panic!("it uses a lemma") };
        values[0] = nil();
        assert!(check_certificate(&goal, &certificate, late()).is_err());
    }
}

#[test]
fn one_wrong_atom_refutes_a_large_goal() {
    for text in goals("stray") {
        assert_eq!(verdict(&sequent(&text)), Ok(false));
    }
}

/// Predicates without cells, of which `count` holds of each number that counting up from zero reaches.
fn counter(bits: usize) -> String {
    let all = |name: &str, from| (from..bits).map(|i| name.replace('#', &i.to_string())).join(",");
    let next = (0..bits).map(|i| {
        let head = format!("next{i}({},{})", all("a#", i), all("b#", i));
        let kept = (i + 1..bits).map(|j| format!(" * a{j}=b{j}")).join("");
        let rest = format!("next{}({},{})", i + 1, all("a#", i + 1), all("b#", i + 1));
        let carry = format!(" | a{i}!=nil * b{i}=nil * {rest} => {head}");
        let carry = if i + 1 < bits { &carry } else { "" };
        format!("next{i} {{ a{i}=nil * b{i}!=nil{kept} => {head}{carry} }}")
    });
    let (zero, now, before) = (all("b#=nil", 0).replace(',', " * "), all("b#", 0), all("a#'", 0));
    let step = format!("next0({before},{now}) * count({before})");
    format!("{} ; count {{ {zero} => count({now}) | {step} => count({now}) }}", next.format(" ; "))
}

#[test]
fn a_deep_derivation_needs_no_deep_stack_and_is_checked_bit_by_bit() {
    const BITS: usize = 13;
    let text = format!(
        "{} * count({}) |- emp",
        (0..BITS).map(|i| format!("x{i}!=nil")).join(" * "),
        (0..BITS).map(|i| format!("x{i}")).join(",")
    );
    let definitions = counter(BITS);
    let library = Library::read(Text::new(0, definitions.as_bytes())).unwrap();
    let mut goal = library.entailment(Text::new(1, text.as_bytes())).unwrap();
    goal.right.clear();
    let Outcome::Refuted(mut witness) = answer(&goal) else { panic!("it has a model") };
    assert!((1 << BITS..4 << BITS).contains(&witness.steps.len()), "{}", witness.steps.len());
    let middle = witness.steps.len() / 2;
    let Values::Bits(count, bits) = witness.steps[middle].values else { panic!("it is packed") };
    for forged in
        [Values::Bits(count, bits ^ 1), Values::Bits(count - 1, bits), Values::Bits(255, bits)]
    {
        witness.steps[middle].values = forged;
        assert!(check_witness(&goal, &witness, late()).is_err());
    }
}
