//! The interpreter and the model checker decide heap formulas in unrelated ways, and must agree.

use std::time::{Duration, Instant};

use fastrand::Rng;
use hornpipe_check::satisfaction::{Extent, ModelChecker};
use hornpipe_core::CheckKind;
use hornpipe_core::interpret::{Ending, Limits, Stop, run};
use hornpipe_syntax::cyclist::{Library, Text, read_model};
use hornpipe_syntax::{Options, Source, compile};
use itertools::Itertools;

/// Two parameters, an existential, and nil; in Cyclist's syntax and in that of contracts.
const TERMS: [[&str; 4]; 2] = [["x", "y", "z'", "nil"], ["x", "y", "z", "Nil"]];
const X: usize = 0;
const Y: usize = 1;
const Z: usize = 2;
const NIL: usize = 3;

/// An atom over positions in [`TERMS`].
#[derive(Clone)]
enum Atom {
    Equal(usize, usize),
    Differ(usize, usize),
    Cell(usize, Vec<usize>),
    Instance(char, usize, usize),
}

type Case = Vec<Atom>;

struct Problem {
    /// The cases of `p x y` and of `q x y`.
    predicates: [Vec<Case>; 2],
    formula: Vec<Case>,
    /// The fields of the cells, whose addresses count from 1. One without fields has been freed.
    heap: Vec<Vec<usize>>,
    /// The values of `x` and `y`.
    stack: [usize; 2],
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Verdict {
    Holds,
    HoldsOfAPart,
    Fails,
}

fn random_case(random: &mut Rng, guard: Option<Atom>) -> Case {
    let mut atoms = Vec::from_iter(guard);
    for _ in 0..random.usize(..3) {
        let ([a, b, c], name) = ([(); 3].map(|()| random.usize(..4)), random.char('p'..='q'));
        atoms.extend(match random.u8(..8) {
            0 => vec![Atom::Equal(a, b)],
            1 => vec![Atom::Differ(a, b)],
            2 => vec![Atom::Cell(X, vec![b])],
            3 => vec![Atom::Cell(a.min(Z), vec![b, c])],
            4 => vec![Atom::Instance(name, a, b)],
            5 => vec![Atom::Cell(X, vec![Z, c]), Atom::Instance(name, Z, b)],
            _ => vec![Atom::Cell(X, vec![Z]), Atom::Instance(name, Z, b)],
        });
    }
    atoms
}

impl Problem {
    fn random(random: &mut Rng) -> Self {
        let predicates = [(); 2].map(|()| {
            let end = if random.bool() { Y } else { NIL };
            let base = [vec![Atom::Equal(X, end)], random_case(random, None)];
            let mut cases = vec![base[usize::from(random.u8(..4) == 0)].clone()];
            for _ in 0..random.usize(1..3) {
                let guard = random.bool().then_some(Atom::Differ(X, end));
                cases.push(random_case(random, guard));
            }
            cases
        });
        let [p, q] = ['p', 'q'].map(|name| move |a, b| Atom::Instance(name, a, b));
        let formula = match random.u8(..4) {
            0 => vec![vec![p(X, Z), q(Z, Y)]],
            1 => vec![vec![q(Y, X)], vec![Atom::Cell(X, vec![Z]), p(Z, Y)]],
            _ => vec![vec![p(X, Y)]],
        };
        let count = random.usize(..5);
        let cell = |address: usize| {
            let width = [0, 2, 1, 1, 1, 1, 1, 1][random.usize(..8)];
            let next = (address + 1) % (count + 1);
            let field = |_| if random.u8(..3) == 0 { random.usize(..=count) } else { next };
            (0..width).map(field).collect()
        };
        let heap = (1..=count).map(cell).collect();
        Self { predicates, formula, heap, stack: [count.min(1), random.usize(..=count)] }
    }

    fn by_model_checker(&self) -> Verdict {
        let term = |position: &usize| TERMS[0][*position];
        let atom = |atom: &Atom| match atom {
            Atom::Equal(a, b) => format!("{}={}", term(a), term(b)),
            Atom::Differ(a, b) => format!("{}!={}", term(a), term(b)),
            Atom::Cell(a, fields) => format!("{}->{}", term(a), fields.iter().map(term).join(",")),
            Atom::Instance(name, a, b) => format!("{name}({},{})", term(a), term(b)),
        };
        let case =
            |case: &Case| ["emp".into()].into_iter().chain(case.iter().map(atom)).join(" * ");
        let block = |(name, cases): (char, &Vec<Case>)| {
            let mut rules = cases.iter().map(|it| format!("{} => {name}(x,y)", case(it)));
            format!("{name} {{ {} }}", rules.join(" | "))
        };
        let cells = (1..).zip(&self.heap).filter(|(_, fields)| !fields.is_empty());
        let cells = cells.map(|(address, fields): (usize, _)| {
            format!("{address:#x} |-> ({:#x})", fields.iter().format(","))
        });
        let [x, y] = self.stack;
        let texts = [
            ('p'..).zip(&self.predicates).map(block).join(";"),
            self.formula.iter().map(case).join(" \\/ "),
            format!("([x |-> {x:#x}, y |-> {y:#x}], [{}])", cells.format(",")),
        ];
        let [definitions, formula, model] = [0, 1, 2].map(|it| Text::new(0, texts[it].as_bytes()));
        let snapshot = read_model(model).unwrap();
        let query = Library::read(definitions).unwrap().query(formula, &snapshot).unwrap();
        let checker = ModelChecker::new(&query).unwrap();
        let never = Instant::now() + Duration::from_secs(3600);
        let holds =
            |extent| checker.fault(&snapshot, extent, checker.fastest(), never).unwrap().is_none();
        match (holds(Extent::Whole), holds(Extent::Part)) {
            (true, _) => Verdict::Holds,
            (false, true) => Verdict::HoldsOfAPart,
            (false, false) => Verdict::Fails,
        }
    }

    /// A function that builds the heap, and ensures the formula.
    fn program(&self) -> String {
        let block = |fields: Vec<String>| match &fields[..] {
            [a, b] => format!("Two {{ b = {a}; c = {b} }}"),
            _ => format!("One {{ a = {} }}", fields.first().map_or("Nil", String::as_str)),
        };
        let term = |position: &usize| TERMS[1][*position].to_owned();
        let case = |case: &Case| {
            let (mut owned, mut facts) = (vec!["emp".to_owned()], vec!["true".to_owned()]);
            for atom in case {
                match atom {
                    Atom::Equal(a, b) => facts.push(format!("{} = {}", term(a), term(b))),
                    Atom::Differ(a, b) => facts.push(format!("{} <> {}", term(a), term(b))),
                    Atom::Cell(a, fields) => owned.push(format!(
                        "{} |-> {}",
                        term(a),
                        block(fields.iter().map(term).collect())
                    )),
                    Atom::Instance(name, a, b) => {
                        owned.push(format!("{name} {} {}", term(a), term(b)));
                    }
                }
            }
            format!("(exists z : t. {} && {})", owned.join(" ** "), facts.join(" && "))
        };
        let [p, q, formula] = [&self.predicates[0], &self.predicates[1], &self.formula]
            .map(|cases| cases.iter().map(case).join(" || "));
        let cells = || (1..).zip(&self.heap);
        let made = cells().map(|(at, fields): (usize, _)| {
            format!("let c{at} = {} in", block(vec!["Nil".into(); fields.len()]))
        });
        let linked = cells().map(|(at, fields)| match fields[..] {
            [a] => format!("(match c{at} with One it -> it.a <- c{a} | _ -> ());"),
            [b, c] => format!("(match c{at} with Two it -> it.b <- c{b}; it.c <- c{c} | _ -> ());"),
            _ => format!("free c{at};"),
        });
        let ([x, y], steps) = (self.stack, made.chain(linked).join("\n"));
        format!(
            "type t = Nil | One of {{ mutable a : t }} | Two of {{ mutable b : t; mutable c : t }}
             external free : t -> unit = \"%ignore\"
             (*@ predicate p (x : t) (y : t) = {p}
                 and q (x : t) (y : t) = {q} *)
             let build () = let c0 = Nil in {steps} (c{x}, c{y})
             (*@ (x, y) = build () requires emp ensures {formula} *)"
        )
    }

    /// There is none where the interpreter has to guess a value, or does not end.
    fn by_interpreter(&self) -> Option<Verdict> {
        let text = self.program();
        let source = Source { name: "a.ml".into(), bytes: text.clone().into() };
        let program = compile(&[source], &Options::default()).expect(&text);
        let limits = Limits { steps: 5_000, ..Limits::default() };
        match run(&program, Some(0), limits, |_| None) {
            Ending::Returned(_) => Some(Verdict::Holds),
            Ending::Failed(failure, _) => match program.checks[failure.check].kind {
                CheckKind::Leak => Some(Verdict::HoldsOfAPart),
                CheckKind::HeapEnsures => Some(Verdict::Fails),
                _ => panic!("{failure:?} in\n{text}"),
            },
            Ending::Stopped(Stop::Steps | Stop::Unanswered | Stop::Undetermined(_)) => None,
            other => panic!("{other:?} in\n{text}"),
        }
    }
}

#[test]
fn contracts_are_judged_as_the_model_checker_judges_them() {
    let count = std::env::var("HORNPIPE_TRUST_COUNT").map_or(400, |it| it.parse().unwrap());
    let mut tally = [0; 3];
    for seed in 0..count {
        let problem = Problem::random(&mut Rng::with_seed(seed));
        if let Some(verdict) = problem.by_interpreter() {
            assert_eq!(verdict, problem.by_model_checker(), "seed {seed}:\n{}", problem.program());
            tally[verdict as usize] += 1;
        }
    }
    assert!(tally.iter().all(|found| *found > count / 20), "{tally:?}");
}
