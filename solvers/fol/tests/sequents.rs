//! Theorems and their broken twins, damaged evidence, and random sequents against term models.

use std::collections::BTreeSet;
use std::time::{Duration, Instant};

use fastrand::Rng;
use hornpipe_check::ProofError;
use hornpipe_check::fol::{check_counter_model, check_proof};
use hornpipe_logic::fol::{Atom, Outcome, Predicate, Problem, Proof, Rule, Term, fresh_ids};
use hornpipe_logic::{ProofEdge, ProofNode, TracePair};
use hornpipe_syntax::cyclist::{Library, Text};
use itertools::{Itertools, repeat_n};

const THEORY: &str = include_str!("theory.defs");

/// Each theorem, with a twin that is false.
const TWINS: &[(&str, &str)] = &[
    ("true |- Sum(s(0),s(0),s(s(0)))", "true |- Sum(s(0),s(0),s(0))"),
    ("Nat(x) |- Even(x) \\/ Odd(x)", "Nat(x) |- Even(x) \\/ Odd(s(x))"),
    ("Even(x) \\/ Odd(x) |- Nat(x)", "Even(x) \\/ Le(0,x) |- Nat(x)"),
    ("Even(x) & Odd(x) |- false", "Even(x) & Odd(s(x)) |- false"),
    ("Nat(x) |- Sum(x,0,x)", "Nat(x) |- Sum(x,x,x)"),
    ("Sum(x,y,z) |- Sum(y,x,z)", "Sum(x,y,z) |- Sum(z,x,y)"),
    (
        "Sum(x,y,a) & Sum(a,z,c) & Sum(y,z,b) |- Sum(x,b,c)",
        "Sum(x,y,a) & Sum(a,z,c) & Sum(y,z,b) |- Sum(y,b,c)",
    ),
    ("Sum(x,y,a) & Sum(x,y,b) |- a=b", "Le(x,a) & Le(x,b) |- a=b"),
    ("Sum(x,y,a) & Sum(y,x,b) |- a=b", "Sum(x,y,a) & Sum(y,y,b) |- a=b"),
    ("Nat(x) & Nat(y) |- Sum(x,y,z')", "Nat(x) & Nat(y) |- Sum(x,z',y)"),
    ("Twice(x,y) |- Even(y)", "Twice(x,y) |- Even(x)"),
    ("Twice(x,y) |- Sum(x,x,y)", "Twice(x,y) |- Sum(x,y,y)"),
    ("Le(x,y) & Le(y,z) |- Le(x,z)", "Le(x,y) & Le(z,y) |- Le(x,z)"),
    ("Nat(x) & Nat(y) |- Le(x,y) \\/ Le(y,x)", "Nat(x) & Nat(y) |- Le(s(x),y) \\/ Le(s(y),x)"),
    ("Nat(x) & Nat(y) |- x=y \\/ x!=y", "Nat(x) & Nat(y) |- x!=y"),
    ("List(l) |- Append(l,nil,l)", "List(l) |- Append(l,l,l)"),
    (
        "Append(a,b,c) & Length(a,m) & Length(b,n) & Length(c,k) |- Sum(m,n,k)",
        "Append(a,b,c) & Length(a,m) & Length(c,k) |- Sum(m,m,k)",
    ),
    (
        "Append(a,b,c) & Member(x,c) |- Member(x,a) \\/ Member(x,b)",
        "Append(a,b,c) & Member(x,c) |- Member(x,a)",
    ),
    ("Member(x,l) & Absent(y,l) |- x!=y", "Member(x,l) & Member(y,l) |- x!=y"),
    ("Ack(x,y,z) |- Nat(z)", "Ack(x,y,z) |- Odd(z)"),
    ("Loop(x) \\/ Climb(x) |- false", "Nat(x) |- Loop(x) \\/ Climb(x)"),
    ("List(l) |- Member(x,l) \\/ Absent(x,l)", "true |- Member(x,l) \\/ Absent(x,l)"),
    ("true |- x=y \\/ x!=y", "true |- x=y \\/ x!=s(y)"),
    ("x=s(x) |- false", "x=s(y) |- false"),
    ("true |- x!=y'", "true |- x!=s(y)"),
];

fn read(goal: &str) -> Problem {
    Library::read(Text::new(0, THEORY.as_bytes()))
        .unwrap()
        .problem(Text::new(1, goal.as_bytes()))
        .unwrap()
}

fn decide(problem: &Problem, time: Duration) -> Outcome {
    hornpipe_fol::prove(problem, Instant::now() + time)
}

const AMPLE: Duration = Duration::from_secs(60);

fn proof_of(problem: &Problem) -> Proof {
    match decide(problem, AMPLE) {
        Outcome::Proved(proof) => proof,
        other => panic!("{other:?}"),
    }
}

#[test]
fn theorems_are_proved_and_their_twins_refuted() {
    let mut missed: Vec<&str> = Vec::new();
    for (theorem, twin) in TWINS {
        missed.extend(
            (!matches!(decide(&read(theorem), AMPLE), Outcome::Proved(_))).then_some(*theorem),
        );
        missed
            .extend((!matches!(decide(&read(twin), AMPLE), Outcome::Refuted(_))).then_some(*twin));
    }
    assert!(missed.is_empty(), "{missed:#?}");
}

#[test]
fn a_sequent_does_not_prove_itself() {
    let problem = read("Nat(x) |- Even(x)");
    let circle = |pair| Proof {
        nodes: vec![ProofNode {
            sequent: problem.goal.clone(),
            rule: Rule::Use { values: vec![Term::Var(0)], facts: Vec::new() },
            premises: vec![ProofEdge { target: 0, trace: vec![pair] }],
        }],
    };
    assert_eq!(check_proof(&problem, &circle(TracePair::keeps(0, 0))), Err(ProofError::NoDescent));
    let lie = check_proof(&problem, &circle(TracePair::shrinks(0, 0)));
    assert!(matches!(lie, Err(ProofError::Step { node: 0, .. })));
}

#[test]
fn damaged_proofs_are_rejected() {
    for goal in [
        "Sum(x,y,z) |- Sum(y,x,z)",
        "Nat(x) |- Even(x) \\/ Odd(x)",
        "Nat(x) & Nat(y) |- Sum(x,y,z')",
    ] {
        let problem = read(goal);
        let proof = proof_of(&problem);
        let rejects = |what: &str, damage: &dyn Fn(&mut Proof)| {
            let mut damaged = proof.clone();
            damage(&mut damaged);
            assert!(damaged == proof || check_proof(&problem, &damaged).is_err(), "{goal}: {what}");
        };
        rejects("no progress", &|proof| {
            let edges = proof.nodes.iter_mut().flat_map(|node| &mut node.premises);
            edges.for_each(|edge| edge.trace.retain(|pair| !pair.progress));
        });
        for node in 0..proof.nodes.len() {
            rejects("a premise is missing", &|proof| drop(proof.nodes[node].premises.pop()));
            rejects("nothing is assumed", &|proof| proof.nodes[node].sequent.left[0].clear());
            rejects("nothing follows", &|proof| proof.nodes[node].sequent.right.clear());
            rejects("a premise is elsewhere", &|proof| {
                proof.nodes[node].premises.iter_mut().for_each(|edge| edge.target = usize::MAX);
            });
            rejects("everything progresses", &|proof| {
                let pairs = proof.nodes[node].premises.iter_mut().flat_map(|edge| &mut edge.trace);
                pairs.for_each(|pair| pair.progress = true);
            });
            rejects("the rule is another", &|proof| match &mut proof.nodes[node].rule {
                Rule::Derive { facts, .. } => facts.clear(),
                Rule::Use { values, .. } => values.fill(Term::Var(99)),
                rule => *rule = Rule::Cases(99),
            });
        }
    }
}

#[test]
fn damaged_counter_models_are_rejected() {
    let problem = read("Nat(x) |- Even(x)");
    let Outcome::Refuted(model) = decide(&problem, AMPLE) else { panic!("it is false") };
    assert_eq!(check_counter_model(&problem, &model), Ok(()));
    let Term::App(_, zero) = &model.values[0] else { panic!("it is a successor") };
    let mut damaged = vec![model.clone(); 4];
    damaged[0].values = zero.to_vec();
    damaged[1].values = vec![Term::Var(0)];
    damaged[2].facts.remove(0);
    damaged[3].refutation.nodes[0].rule =
        Rule::Derive { case: 0, witnesses: vec![], facts: vec![] };
    assert!(damaged.iter().all(|model| check_counter_model(&problem, model).is_err()));
}

/// Numerals below this are the values of free variables.
const SMALL: usize = 3;
/// Numerals below this are the universe: enough for all that a random sequent says of small ones.
const LARGE: usize = 11;

type Facts = BTreeSet<(usize, Vec<usize>)>;

fn value(term: &Term, values: &[usize]) -> usize {
    match term {
        Term::Var(id) | Term::Exists(id) => values[*id as usize],
        Term::App(_, operands) => operands.first().map_or(0, |operand| value(operand, values) + 1),
    }
}

fn holds(atom: &Atom, values: &[usize], facts: &Facts) -> bool {
    let arguments = atom.terms.iter().map(|term| value(term, values)).collect_vec();
    match atom.predicate {
        Predicate::Equal => arguments[0] == arguments[1],
        Predicate::Distinct => arguments[0] != arguments[1],
        Predicate::Defined(relation) => facts.contains(&(relation.index(), arguments)),
    }
}

fn assignments(variables: u32, bound: usize) -> impl Iterator<Item = Vec<usize>> {
    repeat_n(0..bound, variables as usize).multi_cartesian_product()
}

fn least_model(problem: &Problem) -> Facts {
    let (mut facts, mut size) = (Facts::new(), None);
    while size.replace(facts.len()) != Some(facts.len()) {
        for (relation, definition) in problem.relations.iter().enumerate() {
            for production in &definition.productions {
                for values in assignments(production.variables, LARGE) {
                    if production.body.iter().all(|atom| holds(atom, &values, &facts)) {
                        facts.insert((
                            relation,
                            production.head.iter().map(|t| value(t, &values)).collect(),
                        ));
                    }
                }
            }
        }
    }
    facts
}

fn is_true_of_small_numbers(problem: &Problem) -> bool {
    let (facts, free) = (least_model(problem), problem.variables.len() as u32);
    assignments(free, SMALL).all(|values| {
        let is_met = |case: &Vec<Atom>| {
            assignments(fresh_ids(case).1, LARGE).any(|more| {
                case.iter()
                    .all(|atom| holds(&atom.open(free), &[&values[..], &more].concat(), &facts))
            })
        };
        !problem.goal.left.iter().any(is_met) || problem.goal.right.iter().any(is_met)
    })
}

fn random_case(random: &mut Rng, most: usize, terms: &[&str]) -> String {
    let atoms = (0..random.usize(1..=most)).map(|_| {
        let [a, b, c] = [(); 3].map(|()| terms[random.usize(..terms.len())]);
        match random.u8(..9) {
            0 => format!("{a}={b}"),
            1 => format!("{a}!={b}"),
            2 => format!("Even({a})"),
            3 => format!("Odd({a})"),
            4 => format!("Twice({a},{b})"),
            5 => format!("Sum({a},{b},{c})"),
            6 => format!("Nat({a})"),
            _ => format!("Le({a},{b})"),
        }
    });
    atoms.collect_vec().join(" & ")
}

#[test]
fn nothing_false_of_small_numbers_is_proved() {
    let mut random = Rng::with_seed(12);
    let (mut proved, mut refuted) = (0, 0);
    for _ in 0..120 {
        let left = random_case(&mut random, 2, &["x", "y", "x", "y", "s(x)", "s(y)"]);
        let cases = (0..random.usize(1..3))
            .map(|_| random_case(&mut random, 2, &["x", "y", "0", "s(x)", "e'"]));
        let goal = format!("Nat(x) & Nat(y) & {left} |- {}", cases.collect_vec().join(" \\/ "));
        let problem = read(&goal);
        match decide(&problem, Duration::from_millis(200)) {
            Outcome::Proved(_) => {
                assert!(is_true_of_small_numbers(&problem), "{goal}");
                proved += 1;
            }
            Outcome::Refuted(model) => {
                let is_small = model.values.iter().all(|term| value(term, &[]) < SMALL);
                assert!(!is_small || !is_true_of_small_numbers(&problem), "{goal}");
                refuted += 1;
            }
            Outcome::Unknown(cause) => {
                assert!(!cause.to_string().contains("check"), "{goal}: {cause}")
            }
        }
    }
    assert!(proved >= 12 && refuted >= 12, "{proved} proved, {refuted} refuted");
}
