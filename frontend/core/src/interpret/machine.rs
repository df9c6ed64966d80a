//! The machine's state and its instructions. It never recurses on the native stack.

mod call;
mod outcome;
mod pattern;
pub(super) mod turn;

use hornpipe_logic::Int;

pub use self::outcome::{Limits, Outcome, Stop, Undetermined};
use super::code::{Code, FunctionId, Instruction, Location};
use super::contract::Monitor;
use super::domain::Domain;
use super::input::Inputs;
use super::trace::Tracer;
use super::value::{Block, Data, Heap, Value};
use crate::Integers;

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
            self.monitor.shared.truncate(cells);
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
}
