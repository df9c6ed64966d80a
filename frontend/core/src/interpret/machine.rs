//! The machine's state and its control flow. It never recurses on the native stack.

mod pattern;
pub(super) mod turn;

use hornpipe_logic::{CheckId, Int, Span};
use serde::{Deserialize, Serialize};

use super::code::{Code, FunctionId, Instruction, Location};
use super::contract::Monitor;
use super::domain::{Domain, Source, Start};
use super::input::Inputs;
use super::trace::Tracer;
use super::value::{Block, Data, Heap, Value};
use crate::{ExprId, Integers};

/// How much one run may use.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Limits {
    /// Instructions, with extra ones for work on long arrays, strings and integers.
    pub steps: u64,
    /// Calls that have not returned. Tail calls do not count.
    pub depth: u32,
    /// Cells of 16 bytes that are allocated over the whole run, and cells on the stack.
    pub cells: u32,
}

impl Default for Limits {
    /// Some seconds, and about a gigabyte.
    fn default() -> Self {
        Self { steps: 2_000_000_000, depth: 4_000_000, cells: 1 << 25 }
    }
}

/// How a run ends.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Outcome {
    /// It returned.
    Returned,
    /// It failed.
    Failed {
        /// The check that is blamed.
        check: CheckId,
        /// The number of steps before the one that raised the exception or broke the contract.
        step: u64,
    },
    /// It did neither.
    Stopped(Stop),
}

/// Why a run neither returns nor fails.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error, Serialize, Deserialize)]
pub enum Stop {
    /// See [`Limits::steps`].
    #[error("the run reached its limit on steps")]
    Steps,
    /// See [`Limits::depth`].
    #[error("the run reached its limit on nested calls")]
    Depth,
    /// See [`Limits::cells`].
    #[error("the run reached its limit on allocation")]
    Allocation,
    /// See [`ExprKind::Discard`](crate::ExprKind::Discard).
    #[error("an input or a choice is outside what the program allows")]
    Discarded,
    /// See [`ExprKind::Exit`](crate::ExprKind::Exit).
    #[error("the program calls exit")]
    Exited,
    /// The domain gave no answer that the question admits.
    #[error("the program asked for a value and got none of the right type")]
    Unanswered,
    /// OCaml could go on in more than one way.
    #[error("the result of {0} is not determined")]
    Undetermined(Undetermined),
}

impl Stop {
    /// Whether nothing of the run is left unseen.
    pub fn is_the_end(self) -> bool {
        matches!(self, Self::Discarded | Self::Exited)
    }
}

/// An operation whose result OCaml leaves open, or that is not modelled.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error, Serialize, Deserialize)]
#[expect(missing_docs, reason = "the messages say it")]
pub enum Undetermined {
    #[error("`==` on equal immutable values")]
    PhysicalEquality,
    #[error("comparing functions")]
    FunctionComparison,
    #[error("ordering different exceptions")]
    ExceptionOrder,
    #[error("a bit operation or a conversion beyond 63 bits")]
    Bits,
    #[error("converting `nan`")]
    Nan,
    #[error("a contract with a variable that neither the heap nor an equation fixes")]
    Contract,
    #[error("an operation on a value that it is not defined for")]
    IllFormed,
}

/// Only a program that breaks the rules of the core language ends like this.
pub(super) const ILL_FORMED: Stop = Stop::Undetermined(Undetermined::IllFormed);

/// Where the machine is, and so what a call saves.
#[derive(Clone, Copy, Default)]
struct Frame {
    next: u32,
    /// The position of slot 0 in the stack.
    base: u32,
    /// The address of the captured values.
    captured: u32,
    /// The number of arguments below `base` that the result is applied to.
    surplus: u32,
}

struct Handler {
    frame: Frame,
    depth: usize,
    stack: usize,
}

/// Runs a program any number of times, reusing its memory.
pub struct Machine<'c, D: Domain> {
    /// Answers the run's questions.
    pub domain: D,
    /// What `int` means; at first, what the program says.
    pub integers: Integers,
    pub(super) code: &'c Code<'c>,
    pub(super) heap: Heap<D::Symbol>,
    pub(super) stack: Vec<Value<D::Symbol>>,
    pub(super) inputs: Inputs<'c, D::Symbol>,
    pub(super) tracer: Option<Tracer>,
    pub(super) globals: Vec<Value<D::Symbol>>,
    pub(super) monitor: Monitor<'c, D::Symbol>,
    frame: Frame,
    callers: Vec<Frame>,
    /// How many of the callers are outside the term that is running.
    floor: usize,
    handlers: Vec<Handler>,
    limits: Limits,
    steps_left: u64,
    cells_left: u32,
}

impl<'c, D: Domain> Machine<'c, D> {
    /// A machine that has not run yet.
    pub fn new(code: &'c Code<'c>, domain: D) -> Self {
        let text = code.text.iter().map(|&byte| Data::Char(byte).into());
        Self {
            domain,
            integers: code.program.integers,
            code,
            heap: Heap { cells: text.collect(), big: Vec::new() },
            stack: Vec::new(),
            inputs: Inputs::new(&code.program.types),
            tracer: None,
            globals: vec![Data::UNIT.into(); code.globals as usize],
            frame: Frame::default(),
            callers: Vec::new(),
            floor: 0,
            monitor: Monitor::new(),
            handlers: Vec::new(),
            limits: Limits::default(),
            steps_left: Limits::default().steps,
            cells_left: 0,
        }
    }

    /// Runs the top level and then, if there is one, the entry at this position.
    pub fn run(&mut self, entry: Option<usize>, limits: Limits) -> Outcome {
        self.heap.cells.truncate(self.code.text.len());
        self.heap.big.clear();
        self.handlers.clear();
        self.inputs.clear();
        self.monitor.clear();
        (self.limits, self.steps_left, self.cells_left) = (limits, limits.steps, limits.cells);
        let outcome = self.start(self.code.top_level, &[]).and_then(|outcome| match entry {
            Some(entry) if outcome == Outcome::Returned => {
                let arguments = self.arguments(entry)?;
                self.start(self.code.entries[entry], &arguments)
            }
            _ => Ok(outcome),
        });
        outcome.unwrap_or_else(Outcome::Stopped)
    }

    /// The steps that the last run took.
    pub fn steps(&self) -> u64 {
        self.limits.steps - self.steps_left
    }

    /// The answers that the last run was given.
    pub fn answers(&self) -> &[Int] {
        &self.inputs.answers
    }

    pub(super) fn depth(&self) -> usize {
        self.callers.len()
    }

    pub(super) fn most_cells(&self) -> usize {
        self.limits.cells as usize
    }

    pub(super) fn site(&self) -> u32 {
        self.frame.next
    }

    pub(super) fn next_instruction(&self) -> Instruction {
        self.code.instructions[self.frame.next as usize]
    }

    #[inline]
    pub(super) fn charge(&mut self, steps: u64) -> Result<(), Stop> {
        let left = self.steps_left.checked_sub(steps);
        self.steps_left = left.unwrap_or(0);
        left.map(drop).ok_or(Stop::Steps)
    }

    /// Pays for `len` cells, which the caller then appends to the heap.
    #[inline]
    pub(super) fn reserve(&mut self, len: usize) -> Result<Block, Stop> {
        let len = u32::try_from(len).map_err(|_| Stop::Allocation)?;
        self.cells_left = self.cells_left.checked_sub(len).ok_or(Stop::Allocation)?;
        self.charge(len.into())?;
        Ok(Block { start: self.heap.cells.len() as u32, len })
    }

    pub(super) fn fill(&mut self, len: usize, value: Value<D::Symbol>) -> Result<Block, Stop> {
        let block = self.reserve(len)?;
        self.heap.cells.resize(block.range().end, value);
        Ok(block)
    }

    #[inline]
    pub(super) fn pop(&mut self) -> Value<D::Symbol> {
        self.stack.pop().expect("instructions find their operands")
    }

    /// Moves operands from the stack to a new block.
    #[inline]
    pub(super) fn pack(&mut self, len: u32) -> Result<Block, Stop> {
        let block = self.reserve(len as usize)?;
        for _ in 0..len {
            let field = self.pop();
            self.heap.cells.push(field);
        }
        Ok(block)
    }

    fn start(&mut self, id: FunctionId, arguments: &[Value<D::Symbol>]) -> Result<Outcome, Stop> {
        let function = &self.code.functions[id];
        self.callers.clear();
        self.stack.clear();
        self.stack.extend(arguments.iter().rev());
        self.stack.resize(function.slots as usize, Data::UNIT.into());
        (self.frame, self.floor) = (Frame { next: function.start, ..Frame::default() }, 0);
        self.execute()
    }

    /// Runs a term on operands from the stack. It has no value if it fails.
    pub(super) fn evaluate(&mut self, id: FunctionId) -> Result<Option<Value<D::Symbol>>, Stop> {
        let function = &self.code.functions[id];
        let base = self.stack.len() - function.arity as usize;
        self.stack.resize(base + function.slots as usize, Data::UNIT.into());
        let inner = Frame { next: function.start, base: base as u32, ..Frame::default() };
        let frame = std::mem::replace(&mut self.frame, inner);
        let (handlers, tracer) = (std::mem::take(&mut self.handlers), self.tracer.take());
        (self.floor, self.monitor.is_in_term) = (self.callers.len(), true);
        let outcome = self.execute();
        let value = self.stack.last().copied().filter(|_| outcome == Ok(Outcome::Returned));
        self.stack.truncate(base);
        self.callers.truncate(self.floor);
        (self.frame, self.handlers, self.tracer) = (frame, handlers, tracer);
        (self.floor, self.monitor.is_in_term, self.monitor.fault) = (0, false, None);
        outcome.map(|_| value)
    }

    /// Does work whose result holds no value, and takes back what it has allocated.
    pub(super) fn reclaiming<T>(
        &mut self,
        work: impl FnOnce(&mut Self) -> Result<T, Stop>,
    ) -> Result<T, Stop> {
        let (cells, cells_left, inputs) =
            (self.heap.cells.len(), self.cells_left, self.inputs.made());
        let result = work(self)?;
        // An input may be used again.
        if self.inputs.made() == inputs {
            self.heap.cells.truncate(cells);
            self.cells_left = cells_left;
        }
        Ok(result)
    }

    #[inline(never)]
    fn execute(&mut self) -> Result<Outcome, Stop> {
        loop {
            self.charge(1)?;
            if let Some(outcome) = self.step()? {
                return Ok(outcome);
            }
        }
    }

    #[inline(always)]
    fn step(&mut self) -> Result<Option<Outcome>, Stop> {
        let instruction = &self.code.instructions[self.frame.next as usize];
        self.frame.next += 1;
        let result = match *instruction {
            Instruction::Constant(data) => data.into(),
            Instruction::Local(slot) => self.read(Location::Local(slot)),
            Instruction::Captured(index) => self.read(Location::Captured(index)),
            Instruction::Global(index) => self.globals[index as usize],
            Instruction::Primitive(primitive) => self.primitive(primitive)?,
            Instruction::Convert { to_char } => self.convert(to_char)?,
            Instruction::Tuple(len) => Data::Tuple(self.pack(len)?).into(),
            Instruction::Array(len) => Data::Array(self.pack(len)?).into(),
            Instruction::Construct(tag, len) => Data::Construct(tag, self.pack(len)?).into(),
            Instruction::Closure(id) => {
                let len = self.code.functions[id].captures.len();
                Data::Closure(id, self.fill(len, Data::UNIT.into())?).into()
            }
            Instruction::GetField(field) => {
                let cell = self.field(field)?;
                self.heap.cells[cell]
            }
            Instruction::SetField(field) => {
                let cell = self.field(field)?;
                self.heap.cells[cell] = self.pop();
                Data::UNIT.into()
            }
            Instruction::Choose { chooser, bounded, at } => {
                let bound = bounded.then(|| self.pop().data.scalar()).flatten();
                let expr = &self.code.program[at];
                self.choose(expr.ty, &self.code.choosers[chooser as usize], bound, expr.span)?
            }
            _ => return self.control(instruction),
        };
        self.stack.push(result);
        Ok(None)
    }

    /// Executes an instruction that has no result of its own.
    #[inline(always)]
    fn control(&mut self, instruction: &Instruction) -> Result<Option<Outcome>, Stop> {
        match *instruction {
            Instruction::SetLocal(slot) => {
                self.stack[(self.frame.base + slot) as usize] = self.pop();
            }
            Instruction::SetGlobal(index) => self.globals[index as usize] = self.pop(),
            Instruction::Capture(slot) => self.capture(slot)?,
            Instruction::Jump(distance) => self.frame.next += distance,
            Instruction::JumpUnless(distance) => {
                let condition = self.pop();
                if !self.holds(condition) {
                    self.frame.next += distance;
                }
            }
            Instruction::JumpUnlessIs(tag, distance) => {
                let value = self.pop();
                if !self.has_constructor(value, tag)? {
                    self.frame.next += distance;
                }
            }
            Instruction::Call { arguments, tail, at } => {
                let surplus = if tail { self.leave(arguments + 1) } else { 0 };
                self.apply(arguments + surplus, Some(at), tail)?;
            }
            Instruction::Return if self.callers.len() == self.floor => {
                return Ok(Some(Outcome::Returned));
            }
            Instruction::Return => {
                let surplus = self.leave(1);
                self.apply(surplus, None, false)?;
            }
            Instruction::PushHandler(distance) => self.handlers.push(Handler {
                frame: Frame { next: self.frame.next + distance, ..self.frame },
                depth: self.callers.len(),
                stack: self.stack.len(),
            }),
            Instruction::PopHandler => drop(self.handlers.pop()),
            Instruction::Raise(site) => {
                let exception = self.pop();
                return Ok(self.raise(exception, site, self.steps() - 1));
            }
            Instruction::Reraise => {
                let exception = self.pop();
                let Data::Raised { site, step } = self.pop().data else { return Err(ILL_FORMED) };
                return Ok(self.raise(exception, site, step));
            }
            Instruction::Violate(site) => return Ok(Some(self.failed(site, self.steps() - 1))),
            Instruction::Discard => return Err(Stop::Discarded),
            Instruction::Watch(watch) => return self.watch(watch),
            _ => return Err(ILL_FORMED),
        }
        Ok(None)
    }

    #[inline]
    fn read(&self, location: Location) -> Value<D::Symbol> {
        match location {
            Location::Local(slot) => self.stack[(self.frame.base + slot) as usize],
            Location::Captured(index) => self.heap.cells[(self.frame.captured + index) as usize],
        }
    }

    #[inline]
    fn field(&mut self, field: u32) -> Result<usize, Stop> {
        self.pop().data.block().and_then(|block| block.cell(field.into())).ok_or(ILL_FORMED)
    }

    fn capture(&mut self, slot: u32) -> Result<(), Stop> {
        let Data::Closure(id, block) = self.read(Location::Local(slot)).data else {
            return Err(ILL_FORMED);
        };
        for (cell, &location) in block.range().zip(&self.code.functions[id].captures) {
            self.heap.cells[cell] = self.read(location);
        }
        Ok(())
    }

    /// Drops the current frame from under the `kept` values on top of it, which so come to lie on
    /// its surplus arguments. Returns the number of those.
    #[inline(always)]
    fn leave(&mut self, kept: u32) -> u32 {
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
    fn apply(&mut self, mut count: u32, at: Option<ExprId>, tail: bool) -> Result<(), Stop> {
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

    fn raise(&mut self, exception: Value<D::Symbol>, site: u32, step: u64) -> Option<Outcome> {
        let Some(handler) = self.handlers.pop() else { return Some(self.failed(site, step)) };
        self.abandon_calls(handler.depth, step);
        self.frame = handler.frame;
        self.callers.truncate(handler.depth);
        self.stack.truncate(handler.stack);
        self.stack.extend([Data::Raised { site, step }.into(), exception]);
        None
    }

    fn failed(&self, site: u32, step: u64) -> Outcome {
        Outcome::Failed { check: self.code.sites[site as usize].check, step }
    }
}
