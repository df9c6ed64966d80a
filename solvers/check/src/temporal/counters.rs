//! Puts variables in the place of the exponents that derivatives count down, so that the derivatives
//! of an effect are finitely many.

use hornpipe_logic::effect::{Effect, Events, Form};
use hornpipe_logic::{Int, Sort, Term};
use rustc_hash::FxHashSet;

/// A constant exponent up to this is counted down in states, which needs no arithmetic.
const UNROLLED: u8 = 4;

/// Tells the terms of some sequences as they are written from those that derivatives make.
pub(super) struct Counters {
    written: FxHashSet<Term>,
    /// The number of the first counter.
    first: u32,
}

impl Counters {
    pub(super) fn new<'a>(written: impl IntoIterator<Item = &'a Events>, first: usize) -> Self {
        Self { written: written.into_iter().flat_map(Events::terms).collect(), first: first as u32 }
    }

    /// Counter number `index`.
    pub(super) fn variable(&self, index: usize) -> Term {
        Term::var(self.first + index as u32, Sort::Int)
    }

    fn varies(&self, term: &Term) -> bool {
        *term.sort() == Sort::Int
            && !self.written.contains(term)
            && term.as_int().is_none_or(|count| *count > Int::from(UNROLLED))
    }

    /// Derivatives have terms only if some are written, and most effects have none.
    fn map(&self, events: &Events, change: &mut impl FnMut(&Term) -> Term) -> Events {
        if self.written.is_empty() { events.clone() } else { events.map_terms(change) }
    }

    /// Replaces each exponent that varies by the counter that has its position in `values`.
    pub(super) fn name(&self, events: &Events, values: &mut Vec<Term>) -> Events {
        self.map(events, &mut |term| {
            if !self.varies(term) {
                return term.clone();
            }
            if !values.contains(term) {
                values.push(term.clone());
            }
            self.variable(values.iter().take_while(|value| *value != term).count())
        })
    }

    /// Each exponent of `events` that varies. None is negative, as only a positive one is decreased.
    pub(super) fn varying(&self, events: &Events) -> impl Iterator<Item = Term> {
        let terms = if self.written.is_empty() { Vec::new() } else { events.terms() };
        terms.into_iter().filter(|term| self.varies(term))
    }

    /// What is left of `events` when the exponents that vary are all alike.
    pub(super) fn skeleton(&self, events: &Events) -> Events {
        self.map(events, &mut |term| match self.varies(term) {
            true => self.variable(0),
            false => term.clone(),
        })
    }

    /// For each exponent that varies, how recently it was set: a counter that is left alone comes
    /// before one that is decreased, and that before a new one.
    pub(super) fn recency(&self, events: &Events) -> Vec<(bool, bool)> {
        self.varying(events)
            .map(|term| (term.fresh_id() <= self.first, term.as_var().is_none()))
            .collect()
    }
}

/// Sequences whose union is `effect`, or nothing if it binds a variable.
pub(super) fn alternatives(effect: &Effect) -> Option<Vec<Events>> {
    let guarded = effect.cases.iter().flat_map(|case| {
        let guard = Events::when(case.guard.clone());
        case.events.alternatives().iter().map(move |events| guard.then(&counting_first(events)))
    });
    effect.cases.iter().all(|case| case.bound.is_empty()).then(|| guarded.collect())
}

/// An equal sequence in which a power that follows a star need not start again at every round:
/// `x^* . x^n` is `x^n . x^*`, and `_^* . x^n` is `_^* . x^n . x^*`.
fn counting_first(events: &Events) -> Events {
    if !matches!(events.form(), Form::Then(..)) {
        return events.map_operands(counting_first);
    }
    let mut factors: Vec<Events> = Vec::new();
    for factor in events.factors().map(counting_first) {
        let star = match (factors.last().map(Events::form), factor.form()) {
            (_, Form::Power(body, _)) if body.may_be_infinite() => None,
            (Some(Form::Star(round)), Form::Power(body, _)) if round == body => factors.pop(),
            (Some(Form::Star(round)), Form::Power(body, _)) if *round == Events::any() => {
                Some(body.star())
            }
            _ => None,
        };
        factors.extend([factor].into_iter().chain(star));
    }
    Events::sequence(factors)
}
