//! Conditional dependent effects (Song and Chin, APLAS 2019): sets of finite and infinite traces
//! that depend on integers.

mod bounds;
mod derive;
mod events;
mod law;
mod proof;
mod show;
mod trace;

pub use bounds::{conjoin, plainly_implies};
pub use derive::{Derivative, Firsts, Letter};
pub use events::{Events, Form};
pub use law::{Equation, Law, Operands, Rewriting};
pub use proof::*;
use serde::{Deserialize, Serialize};
pub(crate) use show::event_text;
pub use show::{Printer, Syntax};
pub use trace::{Piece, Trace, Word};

use crate::{Name, Quantifier, Term, Var, VarSet};

/// The event that a string stands for. Strings that are not UTF-8, such as those of a file in
/// Latin-1, are marked and spelt out, so that different ones stay different.
pub fn event_name(bytes: &[u8]) -> Name {
    let spelt = |_| format!("{}{}", char::REPLACEMENT_CHARACTER, bytes.escape_ascii()).into();
    str::from_utf8(bytes).map_or_else(spelt, Name::from)
}

/// The union of some cases. With none it has no trace.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Effect {
    /// The cases.
    pub cases: Vec<Case>,
}

/// The traces of `events`, under any values of the `bound` variables that meet the `guard`.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Case {
    /// The variables for which each trace picks its own values.
    pub bound: Vec<Var>,
    /// A formula.
    pub guard: Term,
    /// The traces.
    pub events: Events,
}

/// The claim that, under every valuation, each trace of `left` is a trace of `right`.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Entailment {
    /// What to call each variable, free or bound. Those past the end get made-up names.
    pub names: Vec<String>,
    /// The smaller effect.
    pub left: Effect,
    /// The larger effect.
    pub right: Effect,
}

impl Case {
    /// A case that binds nothing.
    pub fn new(guard: Term, events: Events) -> Self {
        Self { bound: Vec::new(), guard, events }
    }

    /// A number above that of every variable in it, free or bound.
    pub fn fresh_id(&self) -> u32 {
        let bound = self.bound.iter().map(|var| var.id + 1);
        bound.fold(self.guard.fresh_id().max(self.events.fresh_id()), u32::max)
    }

    /// Its free variables.
    pub fn vars(&self) -> VarSet {
        let mut found = self.guard.vars();
        found.extend(self.events.vars());
        found.retain(|var| !self.bound.contains(var));
        found
    }

    /// Replaces free variables all at once. A bound one is renamed only if it would capture.
    pub fn substitute(&self, replacement: &dyn Fn(&Var) -> Option<Term>) -> Case {
        let mut bound = self.bound.clone();
        if !bound.is_empty() {
            let incoming: Vec<Term> = self.vars().iter().filter_map(replacement).collect();
            let first = incoming.iter().map(Term::fresh_id).fold(self.fresh_id(), u32::max);
            let capturing = bound.iter_mut().filter(|var| incoming.iter().any(|t| t.mentions(var)));
            capturing.zip(first..).for_each(|(var, id)| var.id = id);
        }
        let replace = |var: &Var| match self.bound.iter().position(|other| other == var) {
            Some(position) => Some(bound[position].clone().into()),
            None => replacement(var),
        };
        let (guard, events) = (self.guard.substitute(&replace), self.events.substitute(&replace));
        Case { bound, guard, events }
    }

    /// The formula that says that the guard and `condition` can be met together.
    pub fn possibly(&self, condition: Term) -> Term {
        let body = conjoin([self.guard.clone(), condition]);
        Term::quantified(Quantifier::Exists, self.bound.clone(), body)
    }

    /// The formula under which it has the empty trace.
    pub fn nullable(&self) -> Term {
        self.possibly(self.events.nullable())
    }
}

impl Effect {
    /// A number above that of every variable in it, free or bound.
    pub fn fresh_id(&self) -> u32 {
        self.cases.iter().map(Case::fresh_id).max().unwrap_or(0)
    }

    /// Its free variables.
    pub fn vars(&self) -> VarSet {
        self.cases.iter().flat_map(Case::vars).collect()
    }

    /// The events that it names, in order and once each.
    pub fn names(&self) -> Vec<Name> {
        Events::union(self.cases.iter().map(|case| case.events.clone())).names()
    }

    /// Replaces free variables all at once, without capture. With constants, this is a valuation.
    pub fn substitute(&self, replacement: &dyn Fn(&Var) -> Option<Term>) -> Effect {
        self.cases.iter().map(|case| case.substitute(replacement)).collect()
    }

    /// Replaces free variable number `i` by `arguments[i]`.
    pub fn instantiate(&self, arguments: &[Term]) -> Effect {
        self.substitute(&|var| arguments.get(var.id as usize).cloned())
    }

    /// The formula under which it has the empty trace.
    pub fn nullable(&self) -> Term {
        Term::or(self.cases.iter().map(Case::nullable))
    }
}

impl From<Events> for Case {
    fn from(events: Events) -> Self {
        Case::new(true.into(), events)
    }
}

impl From<Events> for Effect {
    fn from(events: Events) -> Self {
        [events.into()].into_iter().collect()
    }
}

/// Leaves out the cases that plainly have no trace.
impl FromIterator<Case> for Effect {
    fn from_iter<I: IntoIterator<Item = Case>>(cases: I) -> Self {
        let is_live = |case: &Case| case.guard.as_bool() != Some(false) && !case.events.is_bot();
        Effect { cases: cases.into_iter().filter(is_live).collect() }
    }
}
