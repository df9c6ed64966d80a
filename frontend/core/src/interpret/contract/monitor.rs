//! The instructions that use cells, emit events, and check specifications around calls.

use hornpipe_logic::effect::{Effect, event_name};
use hornpipe_logic::{CheckId, Name};
use serde::{Deserialize, Serialize};

use super::calls::Activation;
use super::events::{Hopeless, Trace};
use super::ownership::{CellComparison, Footprint, Misuse, Ownership};
use super::shared::Shared;
use crate::interpret::domain::Domain;
use crate::interpret::machine::{ILL_FORMED, Machine, Outcome, Stop};
use crate::interpret::value::{Data, Value};
use crate::{ExprId, Primitive, SpecificationId};

/// An instruction that concerns cells, events or specifications.
#[derive(Clone, Copy, Debug)]
pub(in crate::interpret) enum Watch {
    /// The operand is a new cell. It stays.
    Allocated,
    /// The operand, if it is a block, is about to be used. It stays.
    Use(CheckId),
    /// A structural comparison, which uses the cells that it comes to.
    Compare(Primitive, CheckId),
    Free(CheckId),
    Emit,
    /// The operands, which stay, are the arguments of this [`ExprKind::Guarded`](crate::ExprKind::Guarded).
    Guard(ExprId),
    /// Starts the body of a function.
    Enter(SpecificationId),
    /// Ends it. The operand, which stays, is the result.
    Exit,
    /// A handler has matched the exception whose [`Data::Raised`] is the operand.
    Caught,
    /// Ends the run, and so every call, by `exit`.
    Quit,
}

/// How a run breaks the rules of cells, or a specification.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Breach {
    /// A cell is used or freed.
    Misuse(Misuse),
    /// A heap formula is false. The best attempt at it may have ended at a cell.
    Unmet(Option<Misuse>),
    /// An `ensures` leaves out this many cells.
    Leak(usize),
    /// No suffix of the history is in the effect of an `after`.
    History,
    /// The trace of a call is wrong.
    Trace {
        /// How many of the run's events, and of its history, came before the call.
        start: usize,
        /// Whether the call has ended. Otherwise no further events can put the trace right.
        has_ended: bool,
    },
}

/// A call with a specification that has not returned.
#[derive(Clone, Debug)]
pub struct OpenCall {
    /// Its specification.
    pub specification: SpecificationId,
    /// How many of [`Machine::events`] came before it.
    pub start: usize,
    /// The effects of its `emits` clauses, with this call's values in them.
    pub emits: Vec<Effect>,
}

/// The values of the first of a contract's variables.
#[derive(Clone)]
pub(in crate::interpret) struct Environment<S> {
    pub(super) specification: SpecificationId,
    pub(super) values: Vec<Value<S>>,
}

/// A call that meets its specification, and the cells that it gets if it has a heap contract.
pub(super) type Admitted<S> = (Environment<S>, Option<Footprint>);

/// A failure, with the values of the heap formula that is broken.
#[derive(Clone)]
pub(in crate::interpret) struct Fault<S> {
    pub(super) check: CheckId,
    pub breach: Breach,
    pub environment: Option<Environment<S>>,
}

pub(in crate::interpret) struct Monitor<'c, S> {
    pub ownership: Ownership,
    pub comparison: CellComparison,
    pub shared: Shared,
    /// What the last run failed with, if the monitor ended it.
    pub fault: Option<Fault<S>>,
    /// Whether a term is running, in which calls are not checked and no cell is made.
    pub is_in_term: bool,
    /// Whether events are only recorded from now on, and specifications are not looked at.
    pub is_passive: bool,
    pub trace: Trace<'c>,
    /// The entry's own call, until it starts.
    pub(super) entry: Option<Admitted<S>>,
    /// The call that has just been guarded.
    pub(super) admitted: Option<Admitted<S>>,
    pub(super) calls: Vec<Activation<S>>,
    /// What is wrong with a trace that was cut short by the exception raised at this step.
    pub(super) cut_short: Option<(u64, Fault<S>)>,
}

impl<S> Monitor<'_, S> {
    pub(in crate::interpret) fn new() -> Self {
        let (ownership, comparison, shared, trace, calls) = Default::default();
        let (fault, entry, admitted, cut_short) = (None, None, None, None);
        Self {
            ownership,
            comparison,
            shared,
            fault,
            is_in_term: false,
            is_passive: false,
            trace,
            entry,
            admitted,
            calls,
            cut_short,
        }
    }

    pub(in crate::interpret) fn clear(&mut self) {
        self.ownership.clear();
        self.shared.truncate(0);
        self.trace.clear();
        self.calls.clear();
        (self.fault, self.entry, self.admitted, self.cut_short) = (None, None, None, None);
        (self.is_in_term, self.is_passive) = (false, false);
    }
}

pub(super) type Verdict<S> = Result<Option<Fault<S>>, Stop>;

fn misuse<S>(check: CheckId, used: Result<(), Misuse>) -> Option<Fault<S>> {
    used.err().map(|misuse| Fault { check, breach: Breach::Misuse(misuse), environment: None })
}

impl<D: Domain> Machine<'_, D> {
    /// The history of the last run, and then the events that it has emitted.
    pub fn events(&self) -> &[Name] {
        &self.monitor.trace.events
    }

    /// The calls with a specification that the last run is in, outermost first.
    pub fn open_calls(&self) -> impl Iterator<Item = &OpenCall> {
        self.monitor.calls.iter().map(|activation| &activation.call)
    }

    #[inline(never)]
    pub(in crate::interpret) fn watch(&mut self, watch: Watch) -> Result<Option<Outcome>, Stop> {
        let operand = self.stack.last().map_or(Data::UNIT, |value| value.data);
        let block = operand.block().filter(|block| block.len > 0);
        let ownership = &mut self.monitor.ownership;
        let fault = match (watch, operand) {
            (Watch::Use(check), _) => block.and_then(|block| misuse(check, ownership.check(block))),
            (Watch::Compare(relation, check), _) => self.compare_cells(relation, check)?,
            (Watch::Caught, _) => self.caught(),
            (Watch::Quit, _) if self.monitor.is_in_term => return Err(Stop::Discarded),
            (Watch::Quit, _) => Some(self.quit().ok_or(Stop::Exited)?),
            _ if self.monitor.is_in_term => None,
            (Watch::Allocated, Data::Construct(tag, block)) => {
                ownership.allocate(tag, block);
                None
            }
            (Watch::Free(check), _) => {
                let freed =
                    block.map_or(Err(Misuse::Constant), |block| ownership.free(block, check));
                self.pop();
                self.stack.push(Data::UNIT.into());
                misuse(check, freed)
            }
            (Watch::Emit, _) => self.emit()?,
            _ if self.monitor.is_passive => None,
            (Watch::Guard(call), _) => self.guard(call)?,
            (Watch::Enter(specification), _) => self.enter_specified(specification)?,
            (Watch::Exit, _) => self.exit_specified()?,
            (Watch::Allocated, _) => return Err(ILL_FORMED),
        };
        let outcome =
            fault.as_ref().map(|fault| Outcome::Failed { check: fault.check, step: self.steps() });
        self.monitor.fault = fault;
        Ok(outcome)
    }

    fn compare_cells(&mut self, relation: Primitive, check: CheckId) -> Verdict<D::Symbol> {
        self.monitor.comparison = CellComparison::Checked(None);
        let result = self.primitive(relation);
        if let CellComparison::Checked(Some(reason)) = std::mem::take(&mut self.monitor.comparison)
        {
            return Ok(misuse(check, Err(reason)));
        }
        self.stack.push(result?);
        Ok(None)
    }

    fn emit(&mut self) -> Verdict<D::Symbol> {
        let name = self.pop();
        let (name, mut steps) = (self.event_name(name)?, 0);
        self.stack.push(Data::UNIT.into());
        // An event takes as much memory as a cell.
        self.reserve(1)?;
        if self.monitor.is_passive {
            self.monitor.trace.events.push(name);
            return Ok(None);
        }
        let emitted = self.monitor.trace.emit(name, &mut steps);
        self.charge(steps)?;
        Ok(emitted.err().map(|Hopeless(watcher)| self.wrong_trace(watcher, false)))
    }

    fn event_name(&mut self, name: Value<D::Symbol>) -> Result<Name, Stop> {
        let Data::String(block) = name.data else { return Err(ILL_FORMED) };
        if let Some(known) = self.code.event_names.get(&block).filter(|_| name.symbol.is_none()) {
            return Ok(known.clone());
        }
        self.reserve(block.len as usize)?;
        self.pinned(Value { data: Data::Int(block.len.into()), ..name })?;
        let bytes = block.range().map(|cell| self.pinned(self.heap.cells[cell]).map(|b| b as u8));
        Ok(event_name(&bytes.collect::<Result<Vec<_>, _>>()?))
    }
}
