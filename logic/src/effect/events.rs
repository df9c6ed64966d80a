//! Event sequences.

use std::cmp::Ordering;
use std::hash::{BuildHasher, Hash, Hasher};
use std::sync::Arc;

use itertools::Itertools;
use rustc_hash::FxBuildHasher;
use serde::{Deserialize, Serialize};

use super::conjoin;
use crate::{Int, Linear, Name, Term, Var, VarSet};

/// An expression for a set of finite and infinite traces, cheap to clone, hash and compare.
///
/// The constructors apply the laws of units and of associativity, order the operands of a union,
/// and put exponents in linear form.
#[derive(Clone, Serialize, Deserialize)]
#[serde(from = "Form", into = "Form")]
pub struct Events(Arc<Node>);

struct Node {
    form: Form,
    hash: u64,
    size: u32,
    fresh_id: u32,
    may_be_infinite: bool,
    /// Whether it has the empty trace, unless that depends on a term.
    nullable: Option<bool>,
}

/// The top of an [`Events`].
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Form {
    /// No trace.
    Bot,
    /// The empty trace.
    Emp,
    /// One event.
    Event(Name),
    /// Any one event, of an alphabet that always has some left unnamed.
    Any,
    /// The empty trace where a formula holds, and no trace elsewhere.
    When(Term),
    /// One after the other; nothing runs after an infinite trace. The first is no sequence itself.
    Then(Events, Events),
    /// The union of two or more.
    Union(Vec<Events>),
    /// The intersection.
    Both(Events, Events),
    /// The finite traces that the operand lacks.
    Not(Events),
    /// So many copies; no trace if the term is negative.
    Power(Events, Term),
    /// Finitely many rounds.
    Star(Events),
    /// Infinitely many rounds that are not empty, or finitely many of which the last is infinite.
    Omega(Events),
}

impl Form {
    /// The sequences directly inside it.
    pub fn operands(&self) -> impl Iterator<Item = &Events> {
        let (first, rest) = match self {
            Form::Bot | Form::Emp | Form::Event(_) | Form::Any | Form::When(_) => (None, &[][..]),
            Form::Then(a, b) | Form::Both(a, b) => (Some(a), std::slice::from_ref(b)),
            Form::Union(all) => (None, all.as_slice()),
            Form::Not(a) | Form::Power(a, _) | Form::Star(a) | Form::Omega(a) => (Some(a), &[][..]),
        };
        first.into_iter().chain(rest)
    }

    /// Its exponent or formula.
    pub fn term(&self) -> Option<&Term> {
        match self {
            Form::When(term) | Form::Power(_, term) => Some(term),
            _ => None,
        }
    }
}

impl Events {
    fn raw(form: Form) -> Self {
        let nullable = |events: &Events| events.0.nullable;
        let agree = |decisive: bool| {
            let is_known = form.operands().all(|operand| nullable(operand).is_some());
            let is_decided = form.operands().any(|operand| nullable(operand) == Some(decisive));
            if is_decided { Some(decisive) } else { is_known.then_some(!decisive) }
        };
        let node = Node {
            hash: FxBuildHasher.hash_one(&form),
            size: form.operands().map(Events::size).fold(1, u32::saturating_add),
            fresh_id: (form.operands().map(Events::fresh_id))
                .fold(form.term().map_or(0, Term::fresh_id), u32::max),
            may_be_infinite: match &form {
                Form::Omega(_) => true,
                Form::Not(_) => false,
                Form::Both(a, b) => a.may_be_infinite() && b.may_be_infinite(),
                _ => form.operands().any(Events::may_be_infinite),
            },
            nullable: match &form {
                Form::Emp | Form::Star(_) => Some(true),
                Form::Bot | Form::Event(_) | Form::Any | Form::Omega(_) => Some(false),
                Form::When(_) => None,
                Form::Then(..) | Form::Both(..) => agree(false),
                Form::Union(_) => agree(true),
                Form::Not(inner) => nullable(inner).map(|is_nullable| !is_nullable),
                Form::Power(body, count) => count.as_int().and(nullable(body)),
            },
            form,
        };
        Self(Arc::new(node))
    }

    /// No trace.
    pub fn bot() -> Self {
        Self::raw(Form::Bot)
    }

    /// The empty trace.
    pub fn emp() -> Self {
        Self::raw(Form::Emp)
    }

    /// Any one event.
    pub fn any() -> Self {
        Self::raw(Form::Any)
    }

    /// One event.
    pub fn event(name: impl Into<Name>) -> Self {
        Self::raw(Form::Event(name.into()))
    }

    /// The empty trace where `formula` holds.
    pub fn when(formula: Term) -> Self {
        let formula = conjoin([formula]);
        match formula.as_bool() {
            Some(true) => Self::emp(),
            Some(false) => Self::bot(),
            None => Self::raw(Form::When(formula)),
        }
    }

    /// `self . next`
    pub fn then(&self, next: &Events) -> Self {
        match (self.form(), next.form()) {
            (Form::Emp, _) => next.clone(),
            (Form::Bot | Form::Omega(_), _) | (_, Form::Emp) => self.clone(),
            (Form::Then(first, rest), _) => first.then(&rest.then(next)),
            (_, Form::Bot) if !self.may_be_infinite() => next.clone(),
            _ => Self::raw(Form::Then(self.clone(), next.clone())),
        }
    }

    /// One after the other.
    pub fn sequence(parts: impl IntoIterator<Item = Events>) -> Self {
        let parts = parts.into_iter().collect_vec();
        parts.into_iter().rev().reduce(|rest, part| part.then(&rest)).unwrap_or_else(Self::emp)
    }

    /// The union.
    pub fn union(parts: impl IntoIterator<Item = Events>) -> Self {
        let mut flat = Vec::new();
        parts.into_iter().for_each(|part| flat.extend_from_slice(part.alternatives()));
        flat.sort();
        flat.dedup();
        match flat.as_slice() {
            [] => Self::bot(),
            [only] => only.clone(),
            _ => Self::raw(Form::Union(flat)),
        }
    }

    /// The intersection.
    pub fn both(&self, other: &Events) -> Self {
        match (self.form(), other.form()) {
            (_, Form::Bot) => other.clone(),
            _ if self.is_bot() || self == other => self.clone(),
            _ => Self::raw(Form::Both(self.clone(), other.clone())),
        }
    }

    /// The finite traces that it lacks.
    pub fn complement(&self) -> Self {
        if self.is_bot() { Self::any().star() } else { Self::raw(Form::Not(self.clone())) }
    }

    /// `self^*`
    pub fn star(&self) -> Self {
        match self.form() {
            Form::Bot | Form::Emp | Form::When(_) => Self::emp(),
            Form::Star(_) => self.clone(),
            _ => Self::raw(Form::Star(self.clone())),
        }
    }

    /// `self^w`
    pub fn omega(&self) -> Self {
        match self.form() {
            Form::Bot | Form::Emp | Form::When(_) => Self::bot(),
            _ => Self::raw(Form::Omega(self.clone())),
        }
    }

    /// `self^count`
    pub fn power(&self, count: &Term) -> Self {
        let count = if count.as_int().is_some() { count } else { &Linear::of(count).to_term() };
        match (self.form(), count.as_int()) {
            (_, Some(count)) if *count < Int::ZERO => Self::bot(),
            (_, Some(count)) if count.is_zero() => Self::emp(),
            (_, Some(count)) if count.is_one() => self.clone(),
            (Form::Emp, _) => Self::when(Term::int(0).le(count)),
            (Form::Bot, _) => Self::when(count.equals(&Term::int(0))),
            _ => Self::raw(Form::Power(self.clone(), count.clone())),
        }
    }

    /// Its top.
    pub fn form(&self) -> &Form {
        &self.0.form
    }

    /// Whether it is written `bot`.
    pub fn is_bot(&self) -> bool {
        matches!(self.form(), Form::Bot)
    }

    /// The number of its nodes, as a tree.
    pub fn size(&self) -> u32 {
        self.0.size
    }

    /// A number above that of every variable in it; 0 if it has none.
    pub fn fresh_id(&self) -> u32 {
        self.0.fresh_id
    }

    /// Whether an omega may give it an infinite trace. If not, it has none.
    pub fn may_be_infinite(&self) -> bool {
        self.0.may_be_infinite
    }

    /// The sequences whose union it is.
    pub fn alternatives(&self) -> &[Events] {
        match self.form() {
            Form::Bot => &[],
            Form::Union(all) => all,
            _ => std::slice::from_ref(self),
        }
    }

    /// Its first factor, and the rest if there is any.
    pub fn split_first(&self) -> (&Events, Option<&Events>) {
        match self.form() {
            Form::Then(first, rest) => (first, Some(rest)),
            _ => (self, None),
        }
    }

    /// The sequences that it runs one after the other; none for `emp`.
    pub fn factors(&self) -> impl Iterator<Item = &Events> {
        let suffixes = std::iter::successors(Some(self), |events| events.split_first().1);
        suffixes.map(|events| events.split_first().0).filter(|first| *first.form() != Form::Emp)
    }

    /// The formula under which it has the empty trace.
    pub fn nullable(&self) -> Term {
        match (self.0.nullable, self.form()) {
            (Some(known), _) => known.into(),
            (_, Form::When(formula)) => formula.clone(),
            (_, Form::Union(all)) => Term::or(all.iter().map(Events::nullable)),
            (_, Form::Not(inner)) => inner.nullable().not(),
            (_, Form::Power(body, count)) => {
                let zero = Term::int(0);
                conjoin([zero.le(count), Term::or([count.le(&zero), body.nullable()])])
            }
            (_, form) => conjoin(form.operands().map(Events::nullable)),
        }
    }

    /// Calls `action` on it and on every sequence inside it, outermost first.
    pub fn visit(&self, action: &mut impl FnMut(&Events)) {
        action(self);
        self.form().operands().for_each(|operand| operand.visit(action));
    }

    /// Its exponents and formulas, outermost first.
    pub fn terms(&self) -> Vec<Term> {
        let mut found = Vec::new();
        self.visit(&mut |events| found.extend(events.form().term().cloned()));
        found
    }

    /// Its variables.
    pub fn vars(&self) -> VarSet {
        let mut found = VarSet::default();
        if self.fresh_id() > 0 {
            self.terms().iter().for_each(|term| term.collect_vars(&mut found));
        }
        found
    }

    /// The events that it names, in order and once each.
    pub fn names(&self) -> Vec<Name> {
        let mut found = Vec::new();
        self.visit(&mut |events| {
            if let Form::Event(name) = events.form() {
                found.push(name.clone());
            }
        });
        found.into_iter().sorted().dedup().collect()
    }

    /// Rebuilds its top from changed operands.
    pub fn map_operands(&self, mut change: impl FnMut(&Events) -> Events) -> Self {
        match self.form() {
            Form::Bot | Form::Emp | Form::Event(_) | Form::Any | Form::When(_) => self.clone(),
            Form::Then(a, b) => change(a).then(&change(b)),
            Form::Union(all) => Self::union(all.iter().map(change)),
            Form::Both(a, b) => change(a).both(&change(b)),
            Form::Not(inner) => change(inner).complement(),
            Form::Power(body, count) => change(body).power(count),
            Form::Star(body) => change(body).star(),
            Form::Omega(body) => change(body).omega(),
        }
    }

    /// Changes every exponent and formula, outermost first.
    pub fn map_terms(&self, change: &mut impl FnMut(&Term) -> Term) -> Self {
        match self.form() {
            Form::When(formula) => Self::when(change(formula)),
            Form::Power(body, count) => {
                let count = change(count);
                body.map_terms(change).power(&count)
            }
            _ => self.map_operands(|operand| operand.map_terms(change)),
        }
    }

    /// Replaces variables all at once.
    pub fn substitute(&self, replacement: &dyn Fn(&Var) -> Option<Term>) -> Self {
        if self.fresh_id() == 0 {
            return self.clone();
        }
        self.map_terms(&mut |term| term.substitute(replacement))
    }
}

impl From<Form> for Events {
    fn from(form: Form) -> Self {
        match form {
            Form::When(formula) => Self::when(formula),
            form => Self::raw(form).map_operands(Events::clone),
        }
    }
}

impl From<Events> for Form {
    fn from(events: Events) -> Self {
        events.form().clone()
    }
}

impl PartialEq for Events {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0) || self.0.hash == other.0.hash && self.form() == other.form()
    }
}

impl Eq for Events {}

impl Ord for Events {
    fn cmp(&self, other: &Self) -> Ordering {
        if Arc::ptr_eq(&self.0, &other.0) { Ordering::Equal } else { self.form().cmp(other.form()) }
    }
}

impl PartialOrd for Events {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl Hash for Events {
    fn hash<H: Hasher>(&self, state: &mut H) {
        state.write_u64(self.0.hash);
    }
}
