//! What is known of a value.

use hornpipe_logic::{Binder, Sort, Term};

use super::{Evaluator, Link};
use crate::termination::quantity::{Kind, Selector};
use crate::{Integers, Type, TypeId};

/// A larger term is named by a variable, since terms are walked as trees.
const LARGEST_TERM: u32 = 60;

/// Any part may be missing. By default nothing is known.
#[derive(Clone, Default)]
pub(super) struct Value {
    pub(super) number: Option<(Kind, Term)>,
    /// The components of a tuple, or the fields of a record.
    pub(super) parts: Vec<Value>,
    /// The [`Kind::Weight`] of a list.
    pub(super) weight: Option<Term>,
}

impl Value {
    pub(super) fn new(kind: Kind, term: Term) -> Self {
        Self { number: Some((kind, term)), ..Self::default() }
    }

    pub(super) fn part_mut(&mut self, position: usize) -> &mut Self {
        if self.parts.len() <= position {
            self.parts.resize_with(position + 1, Self::default);
        }
        &mut self.parts[position]
    }

    /// The term by which its parts refer to it.
    pub(super) fn identity(&self) -> Option<&Term> {
        match &self.number {
            Some((Kind::Size | Kind::Producer, term)) => Some(term),
            _ => None,
        }
    }
}

impl Evaluator<'_> {
    pub(super) fn variable(&mut self, sort: Sort) -> Term {
        self.variables.push(Binder::new("unknown", sort.clone()));
        Term::var(self.variables.len() as u32 - 1, sort)
    }

    pub(super) fn named(&mut self, term: Term) -> Term {
        if term.size() <= LARGEST_TERM {
            return term;
        }
        let name = self.variable(term.sort().clone());
        self.facts.push(name.equals(&term));
        name
    }

    /// Notes the range of a number of this kind.
    pub(super) fn bound(&mut self, kind: Kind, term: &Term) {
        let wraps = self.program.integers == Integers::Wrapping;
        match kind {
            Kind::Length | Kind::Size | Kind::Weight => self.facts.push(Term::int(0).le(term)),
            Kind::Integer if wraps => self.facts.push(Term::int(Integers::MIN).le(term)),
            _ => {}
        }
        if wraps && matches!(kind, Kind::Integer | Kind::Length) {
            self.facts.push(term.le(&Term::int(Integers::MAX)));
        }
    }

    /// The number of `value`, or else any of its kind.
    pub(super) fn number(&mut self, value: &Value, kind: Kind) -> Term {
        match (&value.number, &value.weight) {
            (Some((known, term)), _) if *known == kind => term.clone(),
            (_, Some(weight)) if kind == Kind::Weight => weight.clone(),
            _ => {
                let term =
                    self.variable(if kind == Kind::Boolean { Sort::Bool } else { Sort::Int });
                self.bound(kind, &term);
                term
            }
        }
    }

    /// Any value of a type. If it is got from a `whole`, so is all the data at its top.
    pub(super) fn any(&mut self, ty: TypeId, whole: Option<(&Term, Link)>) -> Value {
        let kind = match self.types[ty].clone() {
            Type::Int | Type::Char => Kind::Integer,
            Type::Bool => Kind::Boolean,
            Type::Array(_) | Type::String => Kind::Length,
            Type::Data(..) => Kind::Size,
            Type::Arrow(..) => Kind::Producer,
            Type::Tuple(parts) => {
                let parts = parts.into_iter().map(|part| self.any(part, whole)).collect();
                return Value { parts, ..Value::default() };
            }
            Type::Var(_) | Type::Float => return Value::default(),
        };
        let value = Value::new(kind, self.number(&Value::default(), kind));
        if let Some((part, (whole, link))) = value.identity().zip(whole) {
            self.wholes.insert(part.clone(), (whole.clone(), link));
        }
        value
    }

    /// A part of `value`, which has type `ty`. A mutable one may have changed since it was last seen.
    pub(super) fn select(&mut self, value: &Value, selector: Selector, ty: TypeId) -> Value {
        let (position, is_mutable) = match selector {
            Selector::Component(position) => (position, false),
            Selector::Field(constructor, position) => {
                (position, self.types[constructor].fields[position].mutable && !self.is_guess)
            }
        };
        let whole = value.identity().filter(|_| !is_mutable).map(|whole| (whole, Link::Field));
        let known = value.parts.get(position).filter(|_| !is_mutable);
        let Some(known) = known.filter(|part| part.number.is_some() || !part.parts.is_empty())
        else {
            return self.any(ty, whole);
        };
        // Only a quantity is sure to be no other value's size as well.
        let quantities = self.quantities[self.from].len() as u32;
        let is_quantity = |term: &Term| term.as_var().is_some_and(|var| var.id < quantities);
        if let Some((part, (whole, link))) = known.identity().zip(whole)
            && is_quantity(part)
            && is_quantity(whole)
            && whole < part
        {
            self.wholes.insert(part.clone(), (whole.clone(), link));
        }
        known.clone()
    }

    /// `yes` if `condition` holds, and otherwise `no`.
    pub(super) fn merge(&mut self, condition: &Term, yes: &Value, no: &Value) -> Value {
        let number = match (&yes.number, &no.number) {
            (Some((kind, a)), Some((other, b))) if kind == other => {
                Some((*kind, self.named(condition.ite(a, b))))
            }
            _ => None,
        };
        let parts = yes.parts.iter().zip(&no.parts).map(|(a, b)| self.merge(condition, a, b));
        let parts = parts.collect();
        let weights = yes.weight.as_ref().zip(no.weight.as_ref());
        Value { number, parts, weight: weights.map(|(a, b)| self.named(condition.ite(a, b))) }
    }
}
