//! Effects as text.

use std::fmt;

use itertools::Itertools;

use super::{Case, Effect, Events, Form, Rule, Sequent};
use crate::notation::show_plain;
use crate::{Comparison, Int, Kind, Op, Sort, Term, Var};

/// A way to write effects.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Syntax {
    /// `n >= 0 && Send^n . Done || n < 0 && Send^w`
    Contract,
    /// `n >= 0 /\ (Send^n).Done \/ n < 0 /\ (Send^w)`
    Entailment,
}

/// Writes effects.
#[derive(Clone, Copy)]
pub struct Printer<'a> {
    /// The syntax.
    pub syntax: Syntax,
    /// What to write for each variable, as in a [`Notation`].
    pub names: &'a [String],
}

/// How tightly a sequence binds, from loose to tight.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Level {
    Union,
    Then,
    Both,
    Power,
    Atom,
}

impl Printer<'_> {
    /// A sequent.
    pub fn sequent(&self, Sequent { guard, left, right }: &Sequent) -> String {
        let left = self.case(&Case::new(guard.clone(), left.clone()));
        format!("{left} |- {}", self.effect(&Effect { cases: right.clone() }))
    }

    /// The rule that is applied to `sequent`.
    pub fn rule(&self, sequent: &Sequent, rule: &Rule) -> String {
        let list = |word: &str, mut items: Vec<String>| {
            items.insert(0, word.into());
            items.join(", ").replacen(", ", " ", 1)
        };
        let value = |(var, value): &(Var, Term)| {
            format!("{} := {}", self.term(&var.clone().into()), self.term(value))
        };
        match rule {
            Rule::Identity if sequent.left.is_bot() || sequent.right.is_empty() => "vacuity".into(),
            Rule::Identity => "identity".into(),
            Rule::Cases(all) => list("cases", all.iter().map(|it| self.term(it)).collect()),
            Rule::Unfold => {
                let letters = sequent.letters().into_iter().flat_map(|letter| {
                    let name = letter.as_deref().unwrap_or("another event").to_owned();
                    vec![name; sequent.left.derivatives(&letter).len()]
                });
                list("unfold", letters.collect())
            }
            Rule::Link(values) => list("link", values.iter().map(value).collect()),
            Rule::Choose(all) => {
                list("choose", all.iter().flat_map(|it| &it.1).map(value).collect())
            }
            Rule::Rewrite(left, right) => {
                let steps = left.iter().chain(right.iter().flatten());
                list("laws", steps.map(|step| step.law.text().into()).unique().collect())
            }
            Rule::Alternatives => "alternatives".into(),
            Rule::Operands => "operands".into(),
            Rule::Forget => "forget".into(),
            Rule::Mirror => "mirror".into(),
        }
    }

    /// An effect.
    pub fn effect(&self, effect: &Effect) -> String {
        match effect.cases.as_slice() {
            [] => self.case(&Events::bot().into()),
            cases => cases.iter().map(|case| self.case(case)).join(self.pick(" || ", r" \/ ")),
        }
    }

    /// One case.
    pub fn case(&self, Case { bound, guard, events }: &Case) -> String {
        let (events, guard_text) = (self.events(events), self.conjunct(guard));
        let body = match self.syntax {
            Syntax::Contract if guard.as_bool() == Some(true) => events,
            _ => [guard_text, events].join(self.pick(" && ", r" /\ ")),
        };
        match self.syntax {
            _ if bound.is_empty() => body,
            Syntax::Contract => format!("(exists {}. {body})", self.binders(bound, " ")),
            Syntax::Entailment => format!("([{}] {body})", self.binders(bound, ", ")),
        }
    }

    /// A sequence.
    pub fn events(&self, events: &Events) -> String {
        let text = self.at(Level::Union, events);
        // In a contract this would end the comment.
        if self.syntax == Syntax::Contract { text.replace("*)", "* )") } else { text }
    }

    fn pick<'a>(&self, contract: &'a str, entailment: &'a str) -> &'a str {
        if self.syntax == Syntax::Contract { contract } else { entailment }
    }

    fn binders(&self, bound: &[Var], separator: &str) -> String {
        bound.iter().map(|var| self.term(&var.clone().into())).join(separator)
    }

    fn at(&self, needed: Level, events: &Events) -> String {
        let (level, text) = self.write(events);
        if level < needed { format!("({text})") } else { text }
    }

    fn write(&self, events: &Events) -> (Level, String) {
        let power = |body, exponent: &str| match self.syntax {
            Syntax::Contract => {
                (Level::Power, format!("{}^{exponent}", self.at(Level::Atom, body)))
            }
            _ => (Level::Atom, format!("({}^{exponent})", self.at(Level::Atom, body))),
        };
        match events.form() {
            Form::Bot => (Level::Atom, "bot".into()),
            Form::Emp => (Level::Atom, "emp".into()),
            Form::Any => (Level::Atom, "_".into()),
            Form::Event(name) if self.syntax == Syntax::Contract => (Level::Atom, event_text(name)),
            Form::Event(name) => (Level::Atom, name.to_string()),
            Form::When(formula) => match self.syntax {
                Syntax::Contract => (Level::Atom, format!("({} && emp)", self.conjunct(formula))),
                Syntax::Entailment => (Level::Atom, format!("?({})", self.term(formula))),
            },
            Form::Then(..) => {
                let mut factors = events.factors().map(|factor| self.at(Level::Power, factor));
                (Level::Then, factors.join(self.pick(" . ", ".")))
            }
            Form::Union(all) => {
                (Level::Union, all.iter().map(|part| self.at(Level::Then, part)).join(" | "))
            }
            Form::Both(a, b) => {
                (Level::Both, [a, b].map(|part| self.at(Level::Power, part)).join(r" /\ "))
            }
            Form::Not(inner) => (Level::Atom, format!("~({})", self.at(Level::Union, inner))),
            Form::Star(body) => power(body, "*"),
            Form::Omega(body) => power(body, "w"),
            Form::Power(body, count) => match self.term(count) {
                text if text == "w" || text.contains([' ', '-', '.']) => {
                    power(body, &format!("({text})"))
                }
                text => power(body, &text),
            },
        }
    }

    fn conjunct(&self, formula: &Term) -> String {
        match formula.kind() {
            Kind::App(Op::Or | Op::Ite, _) | Kind::Quantified(..) => {
                format!("({})", self.term(formula))
            }
            _ => self.term(formula),
        }
    }

    /// A formula or an integer term.
    pub fn term(&self, term: &Term) -> String {
        let joined = |parts: &[Term], symbol| parts.iter().map(|p| self.conjunct(p)).join(symbol);
        match term.kind() {
            _ if self.syntax == Syntax::Contract => show_plain(self.names, term),
            _ if let Some(truth) = term.as_bool().or_else(|| Comparison::of(term)?.as_bool()) => {
                truth.to_string().to_uppercase()
            }
            Kind::App(Op::And, parts) => joined(parts, r" /\ "),
            Kind::App(Op::Or, parts) => joined(parts, r" \/ "),
            Kind::App(Op::Not, parts) if Comparison::of(term).is_none() => {
                format!("~({})", self.term(&parts[0]))
            }
            Kind::Quantified(quantifier, bound, body) => {
                let word = quantifier.word();
                format!("{word} {}. {}", self.binders(bound, " "), self.term(body))
            }
            _ => {
                let mut names = (0..term.fresh_id())
                    .map(|id| show_plain(self.names, &Term::var(id, Sort::Int)))
                    .collect();
                let term = self.name_divisions(term, &mut names);
                show_plain(&names, &term)
            }
        }
    }

    /// Replaces each quotient and remainder by a variable whose name is its text.
    fn name_divisions(&self, term: &Term, names: &mut Vec<String>) -> Term {
        let Some((op @ (Op::Div | Op::Mod), [dividend, divisor])) = term.as_app() else {
            return term.map_operands(|operand| self.name_divisions(operand, names));
        };
        let [dividend, divisor] = [dividend, divisor].map(|part| match part.as_app() {
            None if part.as_int().is_none_or(|value| *value >= Int::ZERO) => self.term(part),
            _ => format!("({})", self.term(part)),
        });
        names.push(format!("({dividend} {} {divisor})", if *op == Op::Div { "/" } else { "mod" }));
        Term::var(names.len() as u32 - 1, Sort::Int)
    }
}

/// An event as a contract names it: bare if it looks like a constructor, and otherwise a string.
pub(crate) fn event_text(name: &str) -> String {
    let is_bare = name.starts_with(|first: char| first.is_ascii_uppercase())
        && name.chars().all(|it| it.is_ascii_alphanumeric() || "_'".contains(it));
    if is_bare { name.into() } else { format!("{name:?}") }
}

impl fmt::Debug for Events {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&Printer { syntax: Syntax::Contract, names: &[] }.events(self))
    }
}
