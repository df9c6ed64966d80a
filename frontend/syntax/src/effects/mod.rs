//! Entailments between effects, in the syntax of Song and Chin's `.ee` files.

mod ast;
mod lexer;

lalrpop_util::lalrpop_mod!(
    #[allow(clippy::all, unreachable_pub, unused_imports)]
    grammar,
    "/effects/grammar.rs"
);

use hornpipe_logic::effect::{Case, Effect, Entailment, Events};
use hornpipe_logic::{Bindings, Diagnostic, Int, Linear, Sort, Span, Term, Var};
use itertools::Itertools;
use rustc_hash::FxHashMap;

use self::ast::{Comparison, Connective, Formula, Number, Operator, Sequence};
use crate::text::Text;
use crate::{Result, check_size};

/// Reads the entailments of file number `file`, each with its place.
pub fn read_entailments(file: u32, bytes: &[u8]) -> Result<Vec<(Entailment, Span)>> {
    let text = Text::new(file, bytes);
    check_size(text.place())?;
    let parsed = grammar::FileParser::new().parse(text, lexer::tokens(text));
    let parsed = parsed.map_err(|error| text.explain(error))?;
    parsed.iter().map(|it| Ok((Scope::default().entailment(it)?, it.span))).collect()
}

/// Numbers the variables of one entailment.
#[derive(Default)]
struct Scope<'a> {
    names: Vec<String>,
    free: FxHashMap<&'a str, Var>,
    bound: Bindings<'a, Var>,
    /// The first variable with each name, and how many have it.
    namesakes: FxHashMap<&'a str, (usize, usize)>,
}

impl<'a> Scope<'a> {
    fn entailment(mut self, written: &ast::Entailment<'a>) -> Result<Entailment> {
        let left = self.effect(&written.left)?.into_iter().collect();
        let known = self.names.len() as u32;
        let right = self.effect(&written.right)?;
        let implicit = self.free.values().filter(|var| var.id >= known).cloned().sorted();
        let right: Effect = bind(&implicit.collect_vec(), right).into_iter().collect();
        // A free variable keeps its name, since a counterexample mentions it.
        for (name, var) in &self.free {
            self.names.swap(self.namesakes[name].0, var.id as usize);
        }
        Ok(Entailment { names: self.names, left, right })
    }

    fn declare(&mut self, name: &'a str) -> Var {
        let (_, earlier) = self.namesakes.entry(name).or_insert((self.names.len(), 0));
        self.names.push(if *earlier == 0 { name.into() } else { format!("{name}'{earlier}") });
        *earlier += 1;
        Var { id: self.names.len() as u32 - 1, sort: Sort::Int }
    }

    fn variable(&mut self, name: &'a str) -> Var {
        self.bound.get(name).or_else(|| self.free.get(name)).cloned().unwrap_or_else(|| {
            let var = self.declare(name);
            self.free.insert(name, var.clone());
            var
        })
    }

    fn under<T>(
        &mut self,
        names: &[&'a str],
        read: impl FnOnce(&mut Self) -> Result<T>,
    ) -> Result<(Vec<Var>, T)> {
        let vars = names.iter().map(|name| self.declare(name)).collect_vec();
        let outer = self.bound.mark();
        names.iter().zip(&vars).for_each(|(name, var)| self.bound.bind(name, var.clone()));
        let body = read(self)?;
        self.bound.leave(outer);
        Ok((vars, body))
    }

    fn effect(&mut self, mut effect: &ast::Effect<'a>) -> Result<Vec<Case>> {
        let mut cases = Vec::new();
        loop {
            match effect {
                ast::Effect::Union(parts) => {
                    cases.extend(self.effect(&parts[0])?);
                    effect = &parts[1];
                }
                ast::Effect::Case(guard, events) => {
                    cases.push(Case::new(self.formula(guard)?, self.sequence(events)?));
                    return Ok(cases);
                }
                ast::Effect::Exists(names, body) => {
                    let (vars, body) = self.under(names, |scope| scope.effect(body))?;
                    cases.extend(bind(&vars, body));
                    return Ok(cases);
                }
            }
        }
    }

    fn sequence(&mut self, sequence: &Sequence<'a>) -> Result<Events> {
        let mut all = |parts: &[Sequence<'a>]| {
            parts.iter().map(|it| self.sequence(it)).collect::<Result<Vec<_>>>()
        };
        Ok(match sequence {
            Sequence::Then(parts) => Events::sequence(all(parts)?),
            Sequence::Union(parts) => Events::union(all(parts)?),
            Sequence::Both(parts) => {
                all(parts)?.into_iter().reduce(|a, b| a.both(&b)).unwrap_or_else(Events::bot)
            }
            Sequence::Bot => Events::bot(),
            Sequence::Emp => Events::emp(),
            Sequence::Any => Events::any(),
            Sequence::Event(name) => Events::event(name.as_str()),
            Sequence::When(formula) => Events::when(self.formula(formula)?),
            Sequence::Not(inner) => self.sequence(inner)?.complement(),
            Sequence::Star(body) => self.sequence(body)?.star(),
            Sequence::Power(body, Number::Variable("w")) => self.sequence(body)?.omega(),
            Sequence::Power(body, count) => self.sequence(body)?.power(&self.number(count)?),
        })
    }

    fn formula(&mut self, formula: &Formula<'a>) -> Result<Term> {
        Ok(match formula {
            Formula::Constant(truth) => (*truth).into(),
            Formula::Group(inner) => self.formula(inner)?,
            Formula::Not(inner) => self.formula(inner)?.not(),
            Formula::Compare(a, comparison, b) => {
                let (a, b) = (self.number(a)?, self.number(b)?);
                match comparison {
                    Comparison::Equal => a.equals(&b),
                    Comparison::Distinct => a.equals(&b).not(),
                    Comparison::Less => a.lt(&b),
                    Comparison::AtMost => a.le(&b),
                    Comparison::Greater => b.lt(&a),
                    Comparison::AtLeast => b.le(&a),
                }
            }
            Formula::Binary(connective, _) => {
                let (mut parts, mut rest) = (Vec::new(), formula);
                while let Formula::Binary(next, pair) = rest
                    && next == connective
                {
                    parts.push(self.formula(&pair[0])?);
                    rest = &pair[1];
                }
                let last = [self.formula(rest)?];
                match connective {
                    Connective::Implies => Term::or(parts.iter().map(Term::not).chain(last)),
                    Connective::Or => Term::or(parts.into_iter().chain(last)),
                    Connective::And => Term::and(parts.into_iter().chain(last)),
                }
            }
            Formula::Quantified(quantifier, names, body) => {
                let (vars, body) = self.under(names, |scope| scope.formula(body))?;
                Term::quantified(*quantifier, vars, body)
            }
        })
    }

    fn sum(&mut self, mut first: &Number<'a>) -> Result<Term> {
        let mut others = Vec::new();
        while let Number::Binary(sign @ (Operator::Plus | Operator::Minus), _, parts) = first {
            others.push((*sign, &parts[1]));
            first = &parts[0];
        }
        let mut summands = vec![self.number(first)?];
        for (sign, number) in others.into_iter().rev() {
            let term = self.number(number)?;
            summands.push(if matches!(sign, Operator::Minus) { term.negated() } else { term });
        }
        Ok(Linear::of(&Term::sum(summands)).to_term())
    }

    fn number(&mut self, number: &Number<'a>) -> Result<Term> {
        let (operator, span, parts) = match number {
            Number::Constant(value) => return Ok(Term::int(value.clone())),
            Number::Variable(name) => return Ok(self.variable(name).into()),
            Number::Group(inner) => return self.number(inner),
            Number::Binary(Operator::Plus | Operator::Minus, ..) => return self.sum(number),
            Number::Binary(operator, span, parts) => (operator, *span, parts),
        };
        let (a, b) = (self.number(&parts[0])?, self.number(&parts[1])?);
        let is_divisor = b.as_int().is_some_and(|it| *it > Int::ZERO);
        match operator {
            Operator::Times if a.as_int().or(b.as_int()).is_some() => Ok(a.times(&b)),
            Operator::Times => {
                Err(Diagnostic::new(span, "one factor of a product must be a constant"))
            }
            Operator::Divide if is_divisor => Ok(a.div(&b)),
            Operator::Modulo if is_divisor => Ok(a.modulo(&b)),
            _ => Err(Diagnostic::new(span, "a divisor must be a positive constant")),
        }
    }
}

/// Lets each case bind those of `vars` that it mentions.
fn bind(vars: &[Var], mut cases: Vec<Case>) -> Vec<Case> {
    for case in cases.iter_mut().filter(|_| !vars.is_empty()) {
        let used = case.vars();
        case.bound.extend(vars.iter().filter(|var| used.contains(*var)).cloned());
    }
    cases
}
