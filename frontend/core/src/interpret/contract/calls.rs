//! What is checked when a function with a specification is called, starts, returns or raises.

use hornpipe_logic::effect::Effect;
use hornpipe_logic::{CheckId, Term as Formula};

use super::clause::Term;
use super::events::Hopeless;
use super::monitor::{Admitted, Breach, Environment, Fault, OpenCall, Verdict};
use super::ownership::Footprint;
use super::progress::Remainder;
use super::satisfy::{Extent, Shortfall};
use crate::interpret::domain::Domain;
use crate::interpret::machine::{ILL_FORMED, Machine, Stop, Undetermined};
use crate::interpret::value::{Data, Value};
use crate::{ExprId, ExprKind, Pattern, SpecificationId, Traces, Type};

/// A call that has not returned.
pub(super) struct Activation<S> {
    pub call: OpenCall,
    values: Vec<Value<S>>,
    /// The number of frames below its own.
    depth: usize,
    /// What its caller has left, if it has a heap contract.
    caller: Option<Footprint>,
    first_watcher: usize,
}

impl<D: Domain> Machine<'_, D> {
    pub(super) fn wrong_trace(&self, watcher: usize, has_ended: bool) -> Fault<D::Symbol> {
        let calls = &self.monitor.calls;
        let start =
            calls[calls.partition_point(|call| call.first_watcher <= watcher) - 1].call.start;
        let check = self.monitor.trace.check_of(watcher);
        Fault { check, breach: Breach::Trace { start, has_ended }, environment: None }
    }

    /// Adds the values that a pattern of names and tuples gives to its names.
    pub(super) fn destructure(
        &self,
        pattern: &Pattern,
        value: Value<D::Symbol>,
        values: &mut Vec<Value<D::Symbol>>,
    ) {
        match (pattern, value.data) {
            (Pattern::Bind(..), _) => values.push(value),
            (Pattern::Tuple(parts), Data::Tuple(block)) => {
                let pairs = parts.iter().zip(&self.heap[block]);
                pairs.for_each(|(part, value)| self.destructure(part, *value, values));
            }
            _ => {}
        }
    }

    pub(super) fn guard(&mut self, call: ExprId) -> Verdict<D::Symbol> {
        let ExprKind::Guarded(site, _) = &self.code.program[call].kind else {
            return Err(ILL_FORMED);
        };
        let specification = &self.code.program.specifications[site.specification];
        let mut environment = Environment { specification: site.specification, values: Vec::new() };
        for (pattern, argument) in specification.parameters.iter().zip(self.stack.iter().rev()) {
            self.destructure(pattern, *argument, &mut environment.values);
        }
        let mut footprint = None;
        if specification.heap.is_some() {
            let requires = &self.code.contracts.specifications[site.specification].requires;
            match self.satisfy(requires, &environment.values, Extent::Part)? {
                Ok(model) => {
                    (environment.values, footprint) = (model.values, Some(model.footprint))
                }
                Err(shortfall) => return unmet(shortfall, site.requires, None, environment),
            }
        }
        for (effect, check) in self.after_effects(&environment)?.into_iter().zip(&site.after) {
            if !self.history_ends_in(effect)? {
                return Ok(Some(Fault {
                    check: *check,
                    breach: Breach::History,
                    environment: None,
                }));
            }
        }
        self.monitor.admitted = Some((environment, footprint));
        Ok(None)
    }

    fn after_effects(&mut self, environment: &Environment<D::Symbol>) -> Result<Vec<Effect>, Stop> {
        let id = environment.specification;
        let clauses = self.code.program.specifications[id].after.iter();
        let clauses = clauses.zip(&self.code.contracts.specifications[id].after);
        clauses
            .map(|(traces, terms)| self.instantiate(traces, terms, &environment.values))
            .collect()
    }

    fn history_ends_in(&mut self, effect: Effect) -> Result<bool, Stop> {
        let mut steps = 1;
        let holds = self.monitor.trace.ends_in(effect, &mut steps);
        self.charge(steps).map(|()| holds)
    }

    fn value_of(
        &mut self,
        term: &Term,
        values: &[Value<D::Symbol>],
    ) -> Result<Option<Value<D::Symbol>>, Stop> {
        self.stack.extend(term.inputs.iter().rev().map(|slot| values[*slot as usize]));
        self.evaluate(term.function)
    }

    /// An effect with the values of its terms. A guard that raises is false, and such a power is empty.
    fn instantiate(
        &mut self,
        traces: &Traces,
        terms: &[Term],
        values: &[Value<D::Symbol>],
    ) -> Result<Effect, Stop> {
        let program = self.code.program;
        let mut constants = Vec::new();
        for (term, expr) in terms.iter().zip(&traces.terms) {
            let value = self.value_of(term, values)?;
            constants.push(match (&program.types[program[*expr].ty], value) {
                (Type::Bool, _) => value.is_some_and(|guard| self.holds(guard)).into(),
                (_, Some(Value { data: Data::Big(index), .. })) => {
                    Formula::int(self.heap.big[index as usize].clone())
                }
                (_, count) => Formula::int(count.map_or(Ok(-1), |count| self.pinned(count))?),
            });
        }
        Ok(traces.effect.instantiate(&constants))
    }

    /// The entry's own call, which gets a history that meets its `after` clauses.
    fn admit_entry(&mut self) -> Result<Admitted<D::Symbol>, Stop> {
        let admitted = self.monitor.entry.take().ok_or(ILL_FORMED)?;
        let effects = self.after_effects(&admitted.0)?;
        let history = self.history(&effects)?;
        self.monitor.trace.start_from(history);
        for effect in effects {
            if !self.history_ends_in(effect)? {
                return Err(Stop::Discarded);
            }
        }
        Ok(admitted)
    }

    pub(super) fn enter_specified(&mut self, id: SpecificationId) -> Verdict<D::Symbol> {
        let (Environment { mut values, .. }, footprint) =
            self.monitor.admitted.take().map_or_else(|| self.admit_entry(), Ok)?;
        let specification = &self.code.program.specifications[id];
        let contract = &self.code.contracts.specifications[id];
        let caller = footprint.map(|footprint| self.monitor.ownership.enter(footprint));
        for term in &contract.remembered {
            // Each term that can raise has its own handler, so this one has used a foreign cell.
            let value = self.value_of(term, &values)?;
            values.push(value.ok_or(Stop::Undetermined(Undetermined::Contract))?);
        }
        let clauses = specification.emits.iter().zip(&contract.emits);
        let emits = clauses.map(|((traces, _), terms)| self.instantiate(traces, terms, &values));
        let emits = emits.collect::<Result<Vec<_>, _>>()?;

        let effects = emits.iter().zip(&specification.emits);
        let effects =
            effects.map(|(effect, (_, check))| (Remainder::Effect(effect.clone()), *check));
        let formulas = specification.satisfies.iter();
        let mut clauses =
            effects.chain(formulas.map(|(ltl, check)| (Remainder::of_formula(ltl), *check)));
        let trace = &mut self.monitor.trace;
        let (first_watcher, start) = (trace.watchers(), trace.events.len());
        let watched = clauses.try_for_each(|(clause, check)| trace.watch(check, clause));

        let (call, depth) = (OpenCall { specification: id, start, emits }, self.depth());
        self.monitor.calls.push(Activation { call, values, depth, caller, first_watcher });
        Ok(watched.err().map(|Hopeless(watcher)| self.wrong_trace(watcher, false)))
    }

    /// What is wrong with the trace of the innermost call, if it ends here.
    fn ended_trace(&self) -> Option<Fault<D::Symbol>> {
        let first = self.monitor.calls.last()?.first_watcher;
        self.monitor.trace.unsatisfied(first).map(|watcher| self.wrong_trace(watcher, true))
    }

    /// What is wrong with the trace of any call that has not returned, if the run ends here.
    pub(super) fn quit(&self) -> Option<Fault<D::Symbol>> {
        let watcher = self.monitor.trace.unsatisfied(0).filter(|_| !self.monitor.is_passive)?;
        Some(self.wrong_trace(watcher, true))
    }

    fn close_call(&mut self) {
        if let Some(Activation { caller, first_watcher, .. }) = self.monitor.calls.pop() {
            self.monitor.trace.forget(first_watcher);
            caller.into_iter().for_each(|caller| self.monitor.ownership.leave(caller));
        }
    }

    pub(super) fn exit_specified(&mut self) -> Verdict<D::Symbol> {
        if let Some(fault) = self.ended_trace() {
            return Ok(Some(fault));
        }
        let (activation, result) =
            self.monitor.calls.last_mut().zip(self.stack.last().copied()).ok_or(ILL_FORMED)?;
        let (id, mut values) =
            (activation.call.specification, std::mem::take(&mut activation.values));
        if let Some(heap) = &self.code.program.specifications[id].heap {
            self.destructure(&heap.result, result, &mut values);
            let extent = if heap.leak.is_some() { Extent::Whole } else { Extent::Part };
            let ensures = &self.code.contracts.specifications[id].ensures;
            let checked =
                self.reclaiming(|this| Ok(this.satisfy(ensures, &values, extent)?.err()))?;
            if let Some(shortfall) = checked {
                let environment = Environment { specification: id, values };
                return unmet(shortfall, heap.broken, heap.leak, environment);
            }
        }
        self.close_call();
        Ok(None)
    }

    /// Ends the calls that the exception raised at `step` leaves on its way to a handler.
    pub(in crate::interpret) fn abandon_calls(&mut self, depth: usize, step: u64) {
        while !self.monitor.is_in_term && self.monitor.calls.last().is_some_and(|c| c.depth > depth)
        {
            if self.monitor.cut_short.as_ref().is_none_or(|(raised, _)| *raised != step) {
                self.monitor.cut_short = self.ended_trace().map(|fault| (step, fault));
            }
            self.close_call();
        }
    }

    /// A trace that was cut short counts once its exception is caught. Until then the exception
    /// may escape, and be the failure itself.
    pub(super) fn caught(&mut self) -> Option<Fault<D::Symbol>> {
        let Data::Raised { step, .. } = self.pop().data else { return None };
        self.monitor.cut_short.take_if(|(raised, _)| *raised == step).map(|(_, fault)| fault)
    }
}

fn unmet<S>(
    shortfall: Shortfall,
    broken: Option<CheckId>,
    leak: Option<CheckId>,
    environment: Environment<S>,
) -> Verdict<S> {
    let (check, breach) = match shortfall {
        Shortfall::Unmet(misuse) => (broken, Breach::Unmet(misuse)),
        Shortfall::Leftover(cells) => (leak, Breach::Leak(cells)),
    };
    Ok(Some(Fault { check: check.ok_or(ILL_FORMED)?, breach, environment: Some(environment) }))
}
