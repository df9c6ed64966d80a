//! Random small systems, as scripts.

use fastrand::Rng;
use itertools::Itertools;

/// The sorts that a system may use beside integers and Booleans.
pub(crate) type Theory = &'static [&'static str];

const DATATYPES: &str = "(declare-datatype Option ((none) (some (value Int))))
    (declare-datatype Pair ((pair (left Int) (right Option))))
    (declare-datatype Shape ((dot) (line (long Bool)) (box (side Int))))
    (declare-datatype Ints ((nil) (cons (first Int) (rest Ints))))
    (define-sort Memory () (Array Int Int))";

pub(crate) struct Generator {
    rng: Rng,
    sorts: Vec<&'static str>,
}

impl Generator {
    pub(crate) fn new(seed: u64, theory: Theory) -> Self {
        Self { rng: Rng::with_seed(seed), sorts: [&["Int", "Int", "Bool"], theory].concat() }
    }

    fn sort(&mut self) -> &'static str {
        self.sorts[self.rng.usize(..self.sorts.len())]
    }

    /// Fills each `{Sort}` of one of the templates with a term.
    fn fill(&mut self, templates: &[&str], depth: u32) -> String {
        let mut pieces = templates[self.rng.usize(..templates.len())].split(['{', '}']);
        let mut text = pieces.next().unwrap().to_string();
        for (sort, after) in pieces.tuples() {
            text += &(self.term(sort, depth) + after);
        }
        text
    }

    fn term(&mut self, sort: &str, depth: u32) -> String {
        if depth == 0 || self.rng.u8(..3) == 0 {
            return match sort {
                "Int" if self.rng.u8(..3) == 0 => self.rng.u8(..4).to_string(),
                _ => format!("{sort}{}", self.rng.u8(..3)),
            };
        }
        let mut templates = match sort {
            "Int" => vec![
                "0",
                "1",
                "(+ {Int} 1)",
                "(+ {Int} {Int})",
                "(- {Int} {Int})",
                "(* 2 {Int})",
                "(ite {Bool} {Int} {Int})",
                "(mod {Int} 2)",
            ],
            "Bool" => vec![
                "true",
                "false",
                "(not {Bool})",
                "(or {Bool} {Bool})",
                "(and {Bool} {Bool})",
                "(= {Bool} {Bool})",
                "(ite {Bool} {Bool} {Bool})",
                "(<= {Int} {Int})",
                "(< {Int} {Int})",
                "(= {Int} {Int})",
                "(distinct {Int} {Int})",
            ],
            "Option" => vec!["none", "(some {Int})", "(ite {Bool} {Option} {Option})"],
            "Pair" => vec!["(pair {Int} {Option})"],
            "Shape" => vec!["dot", "(line {Bool})", "(box {Int})"],
            "Ints" => vec!["nil", "(cons {Int} {Ints})"],
            _ => vec!["((as const Memory) 0)", "(store {Memory} {Int} {Int})"],
        };
        for other in &self.sorts {
            templates.extend(match (sort, *other) {
                ("Int", "Pair") => &["(left {Pair})"][..],
                ("Int", "Option") => &["(match {Option} ((none 0) ((some v) v)))"],
                ("Int", "Memory") => &["(select {Memory} {Int})"; 3],
                ("Bool", "Option") => &["(= {Option} {Option})", "((_ is some) {Option})"],
                ("Bool", "Shape") => &["(= {Shape} {Shape})", "((_ is box) {Shape})"],
                ("Bool", "Ints") => {
                    &["(= {Ints} {Ints})", "(distinct {Ints} {Ints})", "((_ is nil) {Ints})"]
                }
                ("Bool", "Memory") => &["(= {Memory} {Memory})"],
                ("Option", "Pair") => &["(right {Pair})"],
                _ => &[],
            });
        }
        self.fill(&templates, depth - 1)
    }

    pub(crate) fn formula(&mut self) -> String {
        (0..self.rng.u8(..4)).map(|_| self.term("Bool", 3)).join(" ")
    }

    fn atom(&mut self, number: usize, sorts: &[&str]) -> String {
        format!("(p{number} {})", sorts.iter().map(|sort| self.term(sort, 1)).join(" "))
    }

    pub(crate) fn script(&mut self) -> String {
        let predicates = (0..self.rng.usize(1..5))
            .map(|_| (0..self.rng.usize(1..4)).map(|_| self.sort()).collect_vec())
            .collect_vec();
        let variables = self
            .sorts
            .iter()
            .unique()
            .flat_map(|s| (0..3).map(move |n| format!("({s}{n} {s})")))
            .join(" ");
        let mut text = DATATYPES.to_string();
        for (number, sorts) in predicates.iter().enumerate() {
            text += &format!("\n(declare-fun p{number} ({}) Bool)", sorts.join(" "));
        }
        let count = predicates.len();
        let heads = (0..count)
            .chain((0..self.rng.usize(..5)).map(|_| self.rng.usize(..count)))
            .collect_vec();
        for (position, head) in heads.into_iter().map(Some).chain([None]).enumerate() {
            let premises = if position == 0 { 0 } else { self.rng.usize(1..3) };
            let body = (0..premises).map(|_| {
                let number = self.rng.usize(..count.min(position));
                self.atom(number, &predicates[number])
            });
            let (body, constraint) = ({ body }.join(" "), self.formula());
            let head = head.map_or("false".into(), |number| self.atom(number, &predicates[number]));
            text +=
                &format!("\n(assert (forall ({variables}) (=> (and {body} {constraint}) {head})))");
        }
        text + "\n(check-sat)"
    }
}
