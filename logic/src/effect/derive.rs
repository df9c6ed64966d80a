//! Partial derivatives, under guards, that record when an omega starts a round.
//!
//! They make an event sequence a Büchi automaton. Under any valuation, a finite trace belongs to it
//! exactly when some chain of derivatives by its events ends in a nullable one, and an infinite
//! trace exactly when some chain starts infinitely many rounds.

use std::cell::OnceCell;
use std::collections::BTreeSet;

use itertools::Itertools;

use super::{Case, Effect, Events, Form, conjoin};
use crate::{Name, Term};

/// The derivative of a complement splits on so many guards. More stay inside it.
const MOST_GUARDS: usize = 4;

/// An event. `None` stands for any that the sequences at hand cannot start with by name.
pub type Letter = Option<Name>;

/// One way to go on after an event.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Derivative {
    /// When it is possible.
    pub guard: Term,
    /// What remains.
    pub rest: Events,
    /// Whether the event starts a round of an omega.
    pub starts_round: bool,
}

/// The events that some sequences may start with.
#[derive(Clone, Debug, Default)]
pub struct Firsts {
    /// Those that are mentioned in a first position.
    pub named: BTreeSet<Name>,
    /// Whether others may come first too.
    pub is_open: bool,
}

impl Firsts {
    /// The letters that cover the first events of `left`, and that `right` can tell apart.
    pub fn letters<'a>(left: &Events, right: impl IntoIterator<Item = &'a Events>) -> Vec<Letter> {
        let mut firsts = Firsts::default();
        firsts.add(left);
        let unnamed = firsts.is_open.then_some(None);
        if firsts.is_open {
            right.into_iter().for_each(|events| firsts.add(events));
        }
        firsts.named.into_iter().map(Some).chain(unnamed).collect()
    }

    /// Takes in the first events of `events`.
    pub fn add(&mut self, events: &Events) {
        match events.form() {
            Form::Event(name) => _ = self.named.insert(name.clone()),
            Form::Then(first, _) if first.nullable().as_bool() == Some(false) => self.add(first),
            form => {
                self.is_open |= matches!(form, Form::Any | Form::Not(_));
                form.operands().for_each(|operand| self.add(operand));
            }
        }
    }
}

impl Derivative {
    fn plain(guard: Term, rest: Events) -> Self {
        Self { guard, rest, starts_round: false }
    }

    fn under(self, condition: &Term) -> Self {
        if condition.as_bool() == Some(true) {
            return self;
        }
        Self { guard: conjoin([condition.clone(), self.guard]), ..self }
    }

    fn is_live(&self) -> bool {
        self.guard.as_bool() != Some(false) && !self.rest.is_bot()
    }
}

impl Events {
    /// The ways to go on after `letter`, each once.
    pub fn derivatives(&self, letter: &Letter) -> Vec<Derivative> {
        let mut found = Vec::new();
        self.derive(letter, &Next::default(), &mut found);
        found.retain(Derivative::is_live);
        if found.len() < 2 {
            return found;
        }
        // Of two that differ only there, the one that starts a round has all the other's chains.
        found.sort_by_key(|derivative| !derivative.starts_round);
        found.into_iter().unique_by(|d| (d.guard.clone(), d.rest.clone())).collect()
    }

    /// Adds the derivatives of `self . next` in which the event is one of `self`.
    fn derive(&self, letter: &Letter, next: &Next, found: &mut Vec<Derivative>) {
        let start = found.len();
        let restrict = |found: &mut Vec<Derivative>, from: usize, condition: &Term| {
            let steps = found.split_off(from);
            found.extend(steps.into_iter().map(|step| step.under(condition)));
        };
        match self.form() {
            Form::Bot | Form::Emp | Form::When(_) => {}
            Form::Event(name) if Some(name) != letter.as_ref() => {}
            Form::Event(_) | Form::Any => {
                found.push(Derivative::plain(true.into(), next.events().clone()));
            }
            Form::Union(all) => all.iter().for_each(|part| part.derive(letter, next, found)),
            Form::Then(first, rest) => {
                first.derive(letter, &next.after(rest), found);
                let (skipped, middle) = (first.nullable(), found.len());
                if skipped.as_bool() != Some(false) {
                    rest.derive(letter, next, found);
                    if skipped.as_bool().is_none() {
                        restrict(found, middle, &skipped);
                    }
                }
            }
            Form::Star(body) => body.derive(letter, &next.after(self), found),
            Form::Omega(body) => {
                body.derive(letter, &next.after(self), found);
                found[start..].iter_mut().for_each(|step| step.starts_round = true);
            }
            // Empty rounds may as well come last.
            Form::Power(body, count) => {
                let rest = body.power(&count.minus(&Term::int(1)));
                body.derive(letter, &next.after(&rest), found);
                restrict(found, start, &Term::int(1).le(count));
            }
            Form::Both(a, b) => {
                let pairs =
                    a.derivatives(letter).into_iter().cartesian_product(b.derivatives(letter));
                found.extend(pairs.map(|(a, b)| next.follow(both(a, b))));
            }
            Form::Not(inner) => {
                let steps = complement(inner.derivatives(letter));
                found.extend(steps.into_iter().map(|step| next.follow(step)));
            }
        }
    }
}

/// What comes after a part of a sequence. It is put together only if an event is found in the part,
/// and then once for all of them.
#[derive(Default)]
struct Next<'a> {
    parts: Option<(&'a Events, &'a Next<'a>)>,
    whole: OnceCell<Events>,
}

impl<'a> Next<'a> {
    fn after(&'a self, first: &'a Events) -> Self {
        Self { parts: Some((first, self)), whole: OnceCell::new() }
    }

    fn events(&self) -> &Events {
        let join = |(first, rest): (&Events, &Next)| first.then(rest.events());
        self.whole.get_or_init(|| self.parts.map_or_else(Events::emp, join))
    }

    fn follow(&self, step: Derivative) -> Derivative {
        Derivative { rest: step.rest.then(self.events()), ..step }
    }
}

/// Only the first operand's rounds count, and after each the two change places. So the rounds are
/// infinitely many exactly when those of both are.
fn both(first: Derivative, second: Derivative) -> Derivative {
    let (a, b) = (&first.rest, &second.rest);
    let rest = if first.starts_round { b.both(a) } else { a.both(b) };
    Derivative { rest, ..first }.under(&second.guard)
}

/// The complement of all that is possible, in each of the cases that the guards make.
fn complement(steps: Vec<Derivative>) -> Vec<Derivative> {
    if steps.iter().map(|step| &step.guard).unique().count() > MOST_GUARDS {
        let rests = steps.into_iter().map(|step| Events::when(step.guard).then(&step.rest));
        return vec![Derivative::plain(true.into(), Events::union(rests).complement())];
    }
    let mut cases = vec![Derivative::plain(true.into(), Events::bot())];
    for guard in steps.iter().map(|step| &step.guard).unique() {
        let rests = steps.iter().filter(|step| step.guard == *guard).map(|step| step.rest.clone());
        let split = cases.into_iter().flat_map(|case| {
            let rest = Events::union(rests.clone().chain([case.rest.clone()]));
            [Derivative::plain(case.guard.clone(), rest).under(guard), case.under(&guard.not())]
        });
        cases = split.filter(|case| case.guard.as_bool() != Some(false)).collect();
    }
    cases.into_iter().map(|case| Derivative::plain(case.guard, case.rest.complement())).collect()
}

impl Case {
    /// What remains of it along one of the derivatives of its events.
    pub fn along(&self, step: &Derivative) -> Case {
        let guard = match step.guard.as_bool() {
            Some(true) => self.guard.clone(),
            _ => conjoin([self.guard.clone(), step.guard.clone()]),
        };
        Case { bound: self.bound.clone(), guard, events: step.rest.clone() }
    }

    /// What may remain of it after `letter`, each with whether a round starts.
    pub fn derivatives(&self, letter: &Letter) -> impl Iterator<Item = (Case, bool)> {
        let steps = self.events.derivatives(letter).into_iter();
        let cases = steps.map(|step| (self.along(&step), step.starts_round));
        cases.filter(|(case, _)| case.guard.as_bool() != Some(false))
    }
}

impl Effect {
    /// The traces that may follow `letter`.
    pub fn after(&self, letter: &Letter) -> Effect {
        let steps = self.cases.iter().flat_map(|case| case.derivatives(letter));
        steps.map(|(case, _)| case).unique().collect()
    }
}
