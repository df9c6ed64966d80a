//! Formulas and rules in Cyclist's notation.

use itertools::Itertools;

use super::{Atom, Case, Fact, Predicate, Problem, Rule, Sequent, Term};
use crate::Name;

/// Writes what refers to a problem.
#[derive(Clone, Copy, Debug)]
pub struct Printer<'a>(pub &'a Problem);

impl Printer<'_> {
    /// A term.
    pub fn term(self, term: &Term) -> String {
        let Problem { symbols, variables, .. } = self.0;
        match term {
            Term::Var(id) => self.name(variables, *id as usize, "v"),
            Term::Exists(id) => self.name(&[], *id as usize, "e") + "'",
            Term::App(symbol, operands) => {
                let name = self.name(&symbols.raw, symbol.index(), "c");
                match operands.len() {
                    0 if name == "0" || name == "nil" => name,
                    _ => self.application(&name, operands),
                }
            }
        }
    }

    /// The user's name at `index`, or else one that the user has not taken.
    fn name(self, given: &[Name], index: usize, stem: &str) -> String {
        if let Some(name) = given.get(index) {
            return name.to_string();
        }
        let mut name = format!("{stem}{}", index - given.len() + 1);
        while self.0.variables.iter().chain(&self.0.symbols).any(|taken| **taken == name) {
            name.push('_');
        }
        name
    }

    fn application(self, name: &str, terms: &[Term]) -> String {
        format!("{name}({})", terms.iter().map(|term| self.term(term)).join(","))
    }

    /// An atom.
    pub fn atom(self, Atom { predicate, terms }: &Atom) -> String {
        let between = |sign| terms.iter().map(|term| self.term(term)).join(sign);
        match predicate {
            Predicate::Equal => between("="),
            Predicate::Distinct => between("!="),
            Predicate::Defined(relation) => {
                self.application(&self.0.relations[*relation].name, terms)
            }
        }
    }

    fn side(self, cases: &[Case]) -> String {
        let case = |case: &Case| match case.len() {
            0 => "true".to_owned(),
            _ => case.iter().map(|atom| self.atom(atom)).join(" & "),
        };
        if cases.is_empty() { "false".into() } else { cases.iter().map(case).join(" \\/ ") }
    }

    /// A sequent.
    pub fn sequent(self, sequent: &Sequent) -> String {
        format!("{} |- {}", self.side(&sequent.left), self.side(&sequent.right))
    }

    /// What a fact establishes.
    pub fn fact(self, Fact { relation, production, values }: &Fact) -> String {
        let production = &self.0.relations[*relation].productions[*production];
        self.atom(&production.instance(*relation, |id| values[id as usize].clone()).0)
    }

    /// A rule that is rightly applied to `conclusion`.
    pub fn rule(self, conclusion: &Sequent, rule: &Rule) -> String {
        match rule {
            Rule::Split => "split".into(),
            Rule::Cases(atom) => format!("cases of {}", self.atom(&conclusion.left[0][*atom])),
            Rule::Compare(a, b) => format!("compare {} and {}", self.term(a), self.term(b)),
            Rule::Unfold { case, atom } => {
                format!("unfold {}", self.atom(&conclusion.right[*case][*atom]))
            }
            Rule::Derive { facts, .. } if facts.is_empty() => "axiom".into(),
            Rule::Derive { facts, .. } => {
                format!("derive {}", facts.iter().map(|fact| self.fact(fact)).join(", "))
            }
            Rule::Use { values, .. } => {
                let pairs = (0..).map(Term::Var).zip(values).filter(|(from, to)| from != *to);
                let mut pairs = pairs.map(|(a, b)| format!("{}:={}", self.term(&a), self.term(b)));
                match pairs.join(", ") {
                    pairs if pairs.is_empty() => "use".into(),
                    pairs => format!("use with {pairs}"),
                }
            }
        }
    }
}
