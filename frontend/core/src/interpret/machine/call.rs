//! Calls, returns and exceptions: all that changes the machine's frame.

use hornpipe_logic::Span;

use super::{Frame, ILL_FORMED, Machine, Outcome, Stop};
use crate::ExprId;
use crate::interpret::code::{FunctionId, Instruction};
use crate::interpret::domain::{Domain, Source, Start};
use crate::interpret::value::{Block, Data, Value};

impl<D: Domain> Machine<'_, D> {
    /// Drops the current frame from under the `kept` values on top of it, which so come to lie on
    /// its surplus arguments. Returns the number of those.
    #[inline(always)]
    pub(super) fn leave(&mut self, kept: u32) -> u32 {
        let Frame { base, surplus, .. } = self.frame;
        let (base, kept) = (base as usize, kept as usize);
        let first = self.stack.len() - kept;
        for offset in 0..kept {
            self.stack[base + offset] = self.stack[first + offset];
        }
        self.stack.truncate(base + kept);
        self.frame = self.callers.pop().expect("the outermost frame is never left");
        surplus
    }

    /// Applies the value on top of the stack to the `count` below it.
    #[inline(always)]
    pub(super) fn apply(
        &mut self,
        mut count: u32,
        at: Option<ExprId>,
        tail: bool,
    ) -> Result<(), Stop> {
        while count > 0 {
            let function = self.pop();
            match function.data {
                Data::Closure(id, captured) if self.code.functions[id].arity <= count => {
                    return self.enter(id, captured, count, at, tail);
                }
                Data::Closure(..) => {
                    let block = self.reserve(count as usize + 1)?;
                    let first = self.stack.len() - count as usize;
                    self.heap.cells.extend(self.stack.drain(first..).chain([function]));
                    self.stack.push(Data::Partial(block).into());
                    break;
                }
                Data::Partial(block) => {
                    self.stack.extend_from_slice(&self.heap[block]);
                    count += block.len - 1;
                }
                Data::Arbitrary(result) => {
                    self.pop();
                    let result = self.choose(result, &Source::Function, None, self.span(at))?;
                    self.stack.push(result);
                    count -= 1;
                }
                _ => return Err(ILL_FORMED),
            }
        }
        Ok(())
    }

    #[inline(always)]
    fn enter(
        &mut self,
        id: FunctionId,
        captured: Block,
        count: u32,
        at: Option<ExprId>,
        tail: bool,
    ) -> Result<(), Stop> {
        let function = &self.code.functions[id];
        let base = self.stack.len() - function.arity as usize;
        if self.callers.len() >= self.limits.depth as usize || base > self.limits.cells as usize {
            return Err(Stop::Depth);
        }
        if self.tracer.is_some() {
            self.trace_call(function, self.span(at), tail);
        }
        self.callers.push(self.frame);
        self.stack.resize(base + function.slots as usize, Data::UNIT.into());
        self.frame = Frame {
            next: function.start,
            base: base as u32,
            captured: captured.start,
            surplus: count - function.arity,
        };
        let (name, depth) = (function.name, self.callers.len());
        let start = Start { function: id.raw(), name, call: at, depth, is_tail: tail };
        let stops = !self.monitor.is_in_term && self.domain.stops_at(start);
        if stops { Err(Stop::Steps) } else { Ok(()) }
    }

    /// The place of a call. Surplus arguments are applied at the call that was returned to.
    fn span(&self, at: Option<ExprId>) -> Span {
        let returned_to = || match self.code.instructions[self.frame.next as usize - 1] {
            Instruction::Call { at, .. } => Some(at),
            _ => None,
        };
        at.or_else(returned_to).map(|at| self.code.program[at].span).unwrap_or_default()
    }

    pub(super) fn raise(
        &mut self,
        exception: Value<D::Symbol>,
        site: u32,
        step: u64,
    ) -> Option<Outcome> {
        let Some(handler) = self.handlers.pop() else { return Some(self.failed(site, step)) };
        self.abandon_calls(handler.depth, step);
        self.frame = handler.frame;
        self.callers.truncate(handler.depth);
        self.stack.truncate(handler.stack);
        self.stack.extend([Data::Raised { site, step }.into(), exception]);
        None
    }

    pub(super) fn failed(&self, site: u32, step: u64) -> Outcome {
        Outcome::Failed { check: self.code.sites[site as usize].check, step }
    }
}
