//! Every strategy against exhaustive search, on random systems over a small range.

mod common;

use std::collections::BTreeSet;

use common::{much_later, system};
use hornpipe_chc::{Strategy, solve, tidy};
use hornpipe_check::check_model;
use hornpipe_logic::{Atom, Cause, Outcome, System, Value};
use itertools::Itertools;

const RANGE: std::ops::RangeInclusive<i32> = 0..=3;
const VARIABLES: [&str; 3] = ["x", "y", "z"];

struct Generator(fastrand::Rng);

impl Generator {
    fn variable(&mut self) -> &'static str {
        VARIABLES[self.0.usize(..VARIABLES.len())]
    }

    fn term(&mut self) -> String {
        match self.0.u8(..8) {
            0 | 1 => self.0.i32(RANGE).to_string(),
            2 => format!("(+ {} 1)", self.variable()),
            3 => format!("(- {} {})", self.variable(), self.variable()),
            4 => format!("(mod {} 2)", self.variable()),
            5 => format!("(ite {} {} 1)", self.test(), self.variable()),
            _ => self.variable().into(),
        }
    }

    fn test(&mut self) -> String {
        let relation = ["=", "=", "<", ">=", "distinct"][self.0.usize(..5)];
        format!("({relation} {} {})", self.variable(), self.term())
    }

    fn predicate(&mut self) -> char {
        if self.0.bool() { 'P' } else { 'Q' }
    }

    fn clause(&mut self, premises: usize, is_query: bool) -> String {
        let mut body =
            VARIABLES.map(|v| format!("(<= {} {v} {})", RANGE.start(), RANGE.end())).to_vec();
        for _ in 0..premises {
            body.push(format!("({} {} {})", self.predicate(), self.variable(), self.variable()));
        }
        body.extend((0..self.0.usize(1..=2)).map(|_| self.test()));
        let head = format!("({} {} {})", self.predicate(), self.term(), self.term());
        format!("(and {}) {}", body.join(" "), if is_query { "false" } else { &head })
    }

    fn system(&mut self) -> System {
        let shapes = [(0, false), (0, false), (1, false), (1, false), (2, false), (1, true)];
        let clauses = shapes.map(|(premises, is_query)| self.clause(premises, is_query));
        system("(declare-fun P (Int Int) Bool) (declare-fun Q (Int Int) Bool)", &clauses)
    }
}

/// Computes the least model fact by fact.
fn is_satisfiable(system: &System) -> bool {
    let mut facts = BTreeSet::new();
    loop {
        let known = facts.len();
        for clause in &system.clauses {
            let domains = clause.variables.iter().map(|_| RANGE.map(|n| Value::Int(n.into())));
            for values in domains.multi_cartesian_product() {
                let ground = |atom: &Atom| {
                    (
                        atom.predicate,
                        atom.arguments.iter().map(|a| a.evaluate(&values)).collect_vec(),
                    )
                };
                if clause.constraint.evaluate(&values) == Some(Value::Bool(true))
                    && clause.body.iter().all(|atom| facts.contains(&ground(atom)))
                {
                    let Some(head) = clause.head.atom() else { return false };
                    facts.insert(ground(head));
                }
            }
        }
        if facts.len() == known {
            return true;
        }
    }
}

#[test]
fn strategies_agree_with_exhaustive_search() {
    let mut satisfiable = 0;
    for seed in 0..60 {
        let system = Generator(fastrand::Rng::with_seed(seed)).system();
        let expected = is_satisfiable(&system);
        satisfiable += usize::from(expected);
        let mut strategies = vec![Strategy::Auto, Strategy::Guess, Strategy::Spacer];
        // These two would search on where there is nothing to find.
        strategies.extend([Strategy::Unroll, Strategy::Sample].iter().filter(|_| !expected));
        for strategy in strategies {
            match solve(&system, strategy, much_later()).0 {
                Outcome::Proved(model) if expected => {
                    let tidied = tidy(&system, &model, much_later());
                    assert_eq!(check_model(&system, &tidied, much_later()), Ok(()), "seed {seed}");
                }
                Outcome::Refuted(_) if !expected => {}
                Outcome::Unknown(Cause::GaveUp(_))
                    if matches!(strategy, Strategy::Guess | Strategy::Sample) => {}
                outcome => panic!("seed {seed}, {strategy}: {outcome:?}"),
            }
        }
    }
    assert!((10..50).contains(&satisfiable), "{satisfiable} systems are satisfiable");
}
