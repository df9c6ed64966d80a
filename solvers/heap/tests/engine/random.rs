//! Generated and mutated entailments, against the enumeration of all heaps of up to three cells.

use std::collections::BTreeMap;
use std::time::{Duration, Instant};

use fastrand::Rng;
use hornpipe_logic::heap::{Definitions, Entailment, Heap, ShapeId, Witness};
use hornpipe_logic::{Cause, Op, Outcome, Term, Value};
use itertools::Itertools;

use crate::problem;

/// Nil and three addresses, which are also all the lengths that such heaps have.
const VALUES: u8 = 4;

const PRELUDE: &str = "
    (declare-sort L 0) (declare-heap (L L))
    (define-funs-rec
      ((seg ((a L) (b L)) Bool) (acyclic ((a L) (b L)) Bool) (back ((a L) (b L)) Bool)
       (even ((a L) (b L)) Bool) (odd ((a L) (b L)) Bool) (len ((a L) (b L) (n Int)) Bool))
      ((or (and (= a b) emp) (exists ((c L)) (sep (pto a c) (seg c b))))
       (or (and (= a b) emp) (exists ((c L)) (and (distinct a b) (sep (pto a c) (acyclic c b)))))
       (or (and (= a b) emp) (exists ((c L)) (sep (pto c b) (back a c))))
       (or (and (= a b) emp) (exists ((c L)) (sep (pto a c) (odd c b))))
       (exists ((c L)) (sep (pto a c) (even c b)))
       (or (and (= a b) (= n 0) emp) (exists ((c L)) (sep (pto a c) (len c b (- n 1)))))))
    (declare-const x L) (declare-const y L) (declare-const z L) (declare-const i Int)";

/// A set of sets of addresses: bit `m` stands for the set whose own bits are `m`.
type Domains = u8;

/// What each predicate means when every address holds the value given in `next`.
struct World {
    next: Vec<u8>,
    facts: BTreeMap<(ShapeId, [i64; 3]), Domains>,
}

fn assignments(count: usize) -> impl Iterator<Item = Vec<u8>> {
    let digits = move |code: u32| (0..count).map(|at| (code >> (2 * at)) as u8 % VALUES).collect();
    (0..1 << (2 * count)).map(digits)
}

fn number(term: &Term, stack: &[u8]) -> i64 {
    match (term.as_var(), term.as_int(), term.as_app()) {
        (Some(var), ..) => stack[var.id as usize].into(),
        (_, Some(value), _) => value.try_into().unwrap(),
        (.., Some((Op::Add, parts))) => parts.iter().map(|part| number(part, stack)).sum(),
        _ => unreachable!("no other terms are generated"),
    }
}

fn disjoint_unions(left: Domains, right: Domains) -> Domains {
    let mut unions = 0;
    for a in (0..8).filter(|a| left >> a & 1 == 1) {
        (0..8).filter(|b| right >> b & 1 == 1 && a & b == 0).for_each(|b| unions |= 1 << (a | b));
    }
    unions
}

fn key(shape: ShapeId, arguments: impl Iterator<Item = i64>) -> (ShapeId, [i64; 3]) {
    let mut padded = arguments.chain([0; 3]);
    (shape, std::array::from_fn(|_| padded.next().unwrap()))
}

impl World {
    fn new(next: Vec<u8>, definitions: &Definitions) -> World {
        let mut world = World { next, facts: BTreeMap::new() };
        // Each recursive rule takes a cell, so no derivation is higher than this.
        for _ in 0..VALUES {
            for (id, shape) in definitions.shapes.iter_enumerated() {
                for rule in &shape.rules {
                    for stack in assignments(shape.parameters.len() + rule.locals.len()) {
                        let domains = world.domains(&rule.body, &stack);
                        let arguments =
                            stack[..shape.parameters.len()].iter().map(|it| i64::from(*it));
                        if domains != 0 {
                            *world.facts.entry(key(id, arguments)).or_default() |= domains;
                        }
                    }
                }
            }
        }
        world
    }

    fn domains(&self, heap: &Heap, stack: &[u8]) -> Domains {
        let cells = heap.cells.iter().map(|cell| match number(&cell.address, stack) as usize {
            0 => 0,
            at => {
                u8::from(i64::from(self.next[at - 1]) == number(&cell.fields[0], stack))
                    << (1 << (at - 1))
            }
        });
        let instances = heap.instances.iter().map(|it| {
            self.facts
                .get(&key(it.shape, it.arguments.iter().map(|it| number(it, stack))))
                .copied()
                .unwrap_or(0)
        });
        let value = |var: &hornpipe_logic::Var| Some(Value::Int(stack[var.id as usize].into()));
        let holds = |fact: &Term| fact.evaluate_with(&value) == Some(Value::Bool(true));
        let domains = cells
            .chain(instances)
            .try_fold(1, |all, it| Some(disjoint_unions(all, it)).filter(|it| *it != 0));
        domains.filter(|_| heap.pure.iter().all(holds)).unwrap_or(0)
    }

    fn refutes(&self, goal: &Entailment, stack: &[u8]) -> bool {
        let left = goal.left.iter().fold(0, |all, case| all | self.domains(case, stack));
        let right =
            || assignments(goal.variables.len() - stack.len()).cartesian_product(&goal.right);
        left != 0
            && right().fold(left, |rest, (bound, case)| {
                rest & !self.domains(case, &[stack, &bound].concat())
            }) != 0
    }
}

fn pick<'a>(rng: &mut Rng, options: &[&'a str]) -> &'a str {
    options[rng.usize(..options.len())]
}

/// Atoms that lead from each of `points` to the next.
fn chain(rng: &mut Rng, points: &[&str]) -> String {
    let atom = |(from, to)| match pick(
        rng,
        &["pto", "seg", "seg", "acyclic", "acyclic", "back", "even", "odd", "len"],
    ) {
        "len" => format!("(len {from} {to} {})", pick(rng, &["i", "i", "1", "(+ i 1)"])),
        name => format!("({name} {from} {to})"),
    };
    points.iter().tuple_windows().map(atom).join(" ")
}

/// Two chains with the same ends, of which one may then be mutated.
fn generate(rng: &mut Rng) -> String {
    const NIL: &str = "(as nil L)";
    let end = pick(rng, &["z", "z", "x", NIL]);
    let mut left = vec!["x", "y", end];
    let mut right = vec!["x", pick(rng, &["y", "w", "w"]), end];
    for points in [&mut left, &mut right] {
        match rng.u8(..8) {
            0..=2 => drop(points.remove(1)),
            3 => points[rng.usize(..3)] = pick(rng, &["x", "y", "z", NIL]),
            _ => {}
        }
    }
    let fact =
        pick(rng, &["true", "true", "(distinct x y)", "(distinct x z)", "(= y z)", "(> i 0)"]);
    let (left, right) = (chain(rng, &left), chain(rng, &right));
    format!("(assert (and {fact} (sep {left}))) (assert (not (exists ((w L)) (sep {right}))))")
}

/// Whether enumeration must come across `witness`, up to the names of addresses.
fn is_tiny(witness: &Witness) -> bool {
    let cells = witness.memory.iter().flat_map(|(address, block)| [address, &block.fields[0]]);
    let locations = witness.stack[..3].iter().chain(cells).chain([&0]).unique();
    locations.count() <= usize::from(VALUES) && (0..i64::from(VALUES)).contains(&witness.stack[3])
}

#[test]
fn what_is_proved_has_no_small_counter_model() {
    let definitions = problem(PRELUDE).definitions;
    let worlds = assignments(3).map(|next| World::new(next, &definitions)).collect_vec();
    // Addresses are interchangeable, so the first variable need only be nil or the first of them.
    let stacks = assignments(4).filter(|stack| stack[0] < 2).collect_vec();
    let (mut proved, mut refuted) = (0, 0);
    for seed in 0..120 {
        let assertions = generate(&mut Rng::with_seed(seed));
        let goal = problem(&format!("{PRELUDE} {assertions}"));
        match hornpipe_heap::prove(&goal, Instant::now() + Duration::from_secs(5), &mut crate::horn)
        {
            Outcome::Proved(_) => {
                let mut models = worlds.iter().cartesian_product(&stacks);
                assert!(!models.any(|(world, stack)| world.refutes(&goal, stack)), "{assertions}");
                proved += 1;
            }
            Outcome::Refuted(witness) if is_tiny(&witness) => {
                let mut models = worlds.iter().cartesian_product(&stacks);
                assert!(models.any(|(world, stack)| world.refutes(&goal, stack)), "{assertions}");
                refuted += 1;
            }
            Outcome::Refuted(_) => {}
            Outcome::Unknown(cause) => {
                assert!(!matches!(cause, Cause::Unconfirmed(_)), "{assertions}: {cause}")
            }
        }
    }
    assert!(proved >= 15 && refuted >= 15, "{proved} proved, {refuted} refuted");
}
