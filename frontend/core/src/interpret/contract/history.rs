//! Makes up the history that an entry with `after` clauses starts from.
//!
//! A longer history has more suffixes, and an unnamed event matches only `_`. So the histories on
//! which a later `after` fails are among the traces of the entry's own clauses, with such an event
//! for each `_`.

use hornpipe_logic::Name;
use hornpipe_logic::effect::{Effect, Events, Form};
use itertools::Itertools;

use crate::interpret::domain::{Domain, Expected, Source};
use crate::interpret::input::below;
use crate::interpret::machine::{ILL_FORMED, Machine, Stop};

fn has_finite_trace(events: &Events) -> bool {
    match events.form() {
        Form::Bot | Form::Omega(_) => false,
        Form::Star(_) => true,
        Form::Union(parts) => parts.iter().any(has_finite_trace),
        form => form.operands().all(has_finite_trace),
    }
}

impl<D: Domain> Machine<'_, D> {
    /// A trace of each effect, one after the other. They have no variables.
    pub(super) fn history(&mut self, effects: &[Effect]) -> Result<Vec<Name>, Stop> {
        let mut history = Vec::new();
        for (position, effect) in effects.iter().enumerate() {
            let events = Events::union(effect.cases.iter().map(|case| case.events.clone()));
            self.extend_history(&events, below(4, position), &mut history)?;
        }
        Ok(history)
    }

    fn extend_history(
        &mut self,
        events: &Events,
        place: u64,
        history: &mut Vec<Name>,
    ) -> Result<(), Stop> {
        self.reserve(1)?;
        let (body, rounds) = match events.form() {
            Form::Bot | Form::Omega(_) => return Err(Stop::Discarded),
            Form::Emp => return Ok(()),
            Form::Event(_) | Form::Any => {
                let named = if let Form::Event(name) = events.form() { Some(name) } else { None };
                history.push(named.unwrap_or(&self.code.contracts.other_event).clone());
                return Ok(());
            }
            Form::Then(..) => {
                let mut factors = events.factors().enumerate();
                return factors
                    .try_for_each(|(i, part)| self.extend_history(part, below(place, i), history));
            }
            Form::Union(parts) => {
                let parts = parts.iter().filter(|part| has_finite_trace(part)).collect_vec();
                let chosen = self.pick(parts.len(), place)?;
                return self.extend_history(parts[chosen], below(place, chosen), history);
            }
            Form::Star(body) if !has_finite_trace(body) => return Ok(()),
            Form::Star(body) => {
                let rounds = self.scalar(Expected::Length, place, &Source::Argument)?;
                (body, self.pinned(rounds)?)
            }
            Form::Power(body, count) => {
                let rounds = count.as_int().and_then(|count| i64::try_from(count).ok());
                (body, rounds.ok_or(Stop::Allocation)?)
            }
            Form::When(_) | Form::Both(..) | Form::Not(_) => return Err(ILL_FORMED),
        };
        (0..rounds).try_for_each(|round| self.extend_history(body, below(place, round), history))
    }
}
