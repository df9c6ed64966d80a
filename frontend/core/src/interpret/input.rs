//! Builds arbitrary values of a type from the domain's answers.

use std::borrow::Cow;
use std::hash::{BuildHasher, Hash};
use std::rc::Rc;

use hornpipe_logic::{Int, Span};
use rustc_hash::{FxBuildHasher, FxHashMap};

use super::code::Tag;
use super::domain::{Domain, Expected, Operand, Question, Source};
use super::machine::{Machine, Stop};
use super::value::{Block, Data, Value};
use crate::{ConstructorId, DataId, Entry, Type, TypeId, Types};

/// What a question costs in steps. It also bounds the memory that answers take.
const QUESTION_STEPS: u64 = 8;

/// What a run has been given so far.
pub(super) struct Inputs<'c, S> {
    pub answers: Vec<Int>,
    /// The mutable inputs that were used more than once.
    pub shared: Vec<Block>,
    /// The mutable inputs that are complete, by type.
    mutable: FxHashMap<TypeId, Vec<Value<S>>>,
    choices: u64,
    pub types: Cow<'c, Types>,
    field_types: FxHashMap<(TypeId, usize), Rc<[TypeId]>>,
}

impl<'c, S> Inputs<'c, S> {
    pub(super) fn new(types: &'c Types) -> Self {
        Self {
            answers: Vec::new(),
            shared: Vec::new(),
            mutable: FxHashMap::default(),
            choices: 0,
            types: Cow::Borrowed(types),
            field_types: FxHashMap::default(),
        }
    }

    pub(super) fn clear(&mut self) {
        self.answers.clear();
        self.shared.clear();
        self.mutable.clear();
        self.choices = 0;
    }

    /// A number that grows with every input.
    pub(super) fn made(&self) -> u64 {
        self.choices
    }

    /// Keeps later inputs apart from those so far.
    pub(super) fn forget_mutable(&mut self) {
        self.mutable.clear();
    }

    fn field_types(&mut self, ty: TypeId, constructor: ConstructorId) -> Rc<[TypeId]> {
        let fields = self.field_types.entry((ty, constructor.index)).or_insert_with(|| {
            let Type::Data(_, arguments) = self.types[ty].clone() else { return Rc::default() };
            self.types.to_mut().field_types(constructor, &arguments).into()
        });
        fields.clone()
    }
}

enum Task<S> {
    /// Put a value of this type in this cell.
    Build(Part, usize),
    /// Offer a mutable value for reuse. Its own parts were built before, so no input is cyclic.
    Offer(TypeId, Value<S>),
}

/// An input, or a part of one.
#[derive(Clone, Copy)]
pub(super) struct Part {
    pub ty: TypeId,
    pub place: u64,
}

/// The place that is one step down from another.
pub(super) fn below(place: u64, step: impl Hash) -> u64 {
    FxBuildHasher.hash_one((place, step))
}

impl<D: Domain> Machine<'_, D> {
    pub(super) fn arguments(&mut self, entry: usize) -> Result<Vec<Value<D::Symbol>>, Stop> {
        let program = self.code.program;
        self.offer_globals();
        let Entry { inputs, specification, .. } = &program.entries[entry];
        let types = inputs.iter().map(|input| program[input.var].ty);
        let heap = specification.filter(|id| program.specifications[*id].heap.is_some());
        let mut arguments =
            heap.map_or(Ok(Vec::new()), |id| self.heap_arguments(id, types.clone()))?;
        for (position, ty) in types.enumerate().skip(arguments.len()) {
            arguments.push(self.build(Part { ty, place: below(1, position) }, &Source::Argument)?);
        }
        if let (Some(id), None) = (specification, heap) {
            self.plain_arguments(*id, &arguments);
        }
        self.trace_arguments(entry, &arguments);
        Ok(arguments)
    }

    /// Lets inputs be the program's own mutable values.
    fn offer_globals(&mut self) {
        for &(var, index) in &self.code.nameable {
            let value = self.globals[index as usize];
            let block = match value.data {
                Data::Array(block) if block.len > 0 => block,
                Data::Construct(tag, block) if self.code.is_mutable(tag) => block,
                _ => continue,
            };
            self.trace_global(var, block);
            self.inputs.mutable.entry(self.code.program[var].ty).or_default().push(value);
        }
    }

    /// Whether a caller at the end of the main file has a name for this block.
    pub(super) fn is_named_global(&self, block: Block) -> bool {
        let mut globals = self.code.nameable.iter().map(|(_, index)| self.globals[*index as usize]);
        globals.any(|global| global.data.block() == Some(block))
    }

    /// A cell of an initial heap, whose fields are yet to be written. Other inputs may point to it.
    pub(super) fn input_cell(
        &mut self,
        ty: TypeId,
        tag: Tag,
        len: usize,
    ) -> Result<Value<D::Symbol>, Stop> {
        let block = self.fill(len, Data::UNIT.into())?;
        let cell = Data::Construct(tag, block).into();
        self.monitor.ownership.receive(tag, block);
        self.inputs.mutable.entry(ty).or_default().push(cell);
        Ok(cell)
    }

    /// The position of one of `count` cases, of which the first is the simplest.
    pub(super) fn pick(&mut self, count: usize, place: u64) -> Result<usize, Stop> {
        if count < 2 {
            return count.checked_sub(1).ok_or(Stop::Discarded);
        }
        let answer = self.scalar(Expected::Constructor(count as u32), place, &Source::Argument)?;
        Ok(self.pinned(answer)? as usize)
    }

    /// Any value of a type, which is no choice of the program's.
    pub(super) fn invent(&mut self, ty: TypeId, source: &Source) -> Result<Value<D::Symbol>, Stop> {
        self.inputs.choices += 1;
        self.build(Part { ty, place: below(2, self.inputs.choices) }, source)
    }

    /// Makes the run's next choice. `bound` is that of a `Random.int`.
    pub(super) fn choose(
        &mut self,
        ty: TypeId,
        source: &Source,
        bound: Option<i64>,
        span: Span,
    ) -> Result<Value<D::Symbol>, Stop> {
        self.inputs.choices += 1;
        let place = below(2, self.inputs.choices);
        let value = match bound.filter(|&bound| bound > 0) {
            Some(bound) => self.scalar(Expected::Below(bound), place, source)?,
            None => self.build(Part { ty, place }, source)?,
        };
        self.trace_choice(source, span, value);
        Ok(value)
    }

    pub(super) fn build(&mut self, whole: Part, source: &Source) -> Result<Value<D::Symbol>, Stop> {
        let mut tasks = Vec::new();
        let value = self.build_top(whole, source, &mut tasks)?;
        while let Some(task) = tasks.pop() {
            match task {
                Task::Build(part, cell) => {
                    self.heap.cells[cell] = self.build_top(part, source, &mut tasks)?;
                }
                Task::Offer(ty, value) => {
                    self.trace_mutable_input(value);
                    self.inputs.mutable.entry(ty).or_default().push(value);
                }
            }
        }
        Ok(value)
    }

    /// Builds the top of a value, and leaves its parts in `tasks`.
    fn build_top(
        &mut self,
        Part { ty, place }: Part,
        source: &Source,
        tasks: &mut Vec<Task<D::Symbol>>,
    ) -> Result<Value<D::Symbol>, Stop> {
        if let Some(earlier) = self.reuse(ty, place, source)? {
            return Ok(earlier);
        }
        let start = tasks.len();
        let (value, is_mutable) = match self.inputs.types[ty] {
            Type::Var(_) | Type::Int => return self.scalar(Expected::Int, place, source),
            Type::Bool => return self.scalar(Expected::Bool, place, source),
            Type::Char => return self.scalar(Expected::Char, place, source),
            Type::Float => return self.scalar(Expected::Float, place, source),
            Type::Arrow(_, result) => return Ok(Data::Arbitrary(result).into()),
            Type::String => return self.build_string(place, source),
            Type::Tuple(ref parts) => {
                let parts = parts.clone();
                let block = self.plan(parts.len(), |index| parts[index], place, tasks)?;
                (Data::Tuple(block).into(), false)
            }
            Type::Array(element) => {
                let (len, symbol) = self.ask_size(Expected::Length, place, source)?;
                let block = self.plan(len, |_| element, place, tasks)?;
                (Value { data: Data::Array(block), symbol }, len > 0)
            }
            Type::Data(data, _) => self.build_data(data, Part { ty, place }, source, tasks)?,
        };
        if is_mutable {
            tasks.insert(start, Task::Offer(ty, value));
        }
        Ok(value)
    }

    /// Also says whether the value is mutable.
    fn build_data(
        &mut self,
        data: DataId,
        Part { ty, place }: Part,
        source: &Source,
        tasks: &mut Vec<Task<D::Symbol>>,
    ) -> Result<(Value<D::Symbol>, bool), Stop> {
        let order = &self.code.constructors.by_size[data];
        let (answer, symbol) = match order.len() {
            0 => return Err(Stop::Discarded),
            1 => (0, None),
            count => self.ask_size(Expected::Constructor(count as u32), place, source)?,
        };
        let constructor = ConstructorId { data, index: order[answer] };
        let fields = self.inputs.field_types(ty, constructor);
        let block = self.plan(fields.len(), |index| fields[index], below(place, answer), tasks)?;
        let tag = self.code.constructors.tag(constructor);
        if self.code.constructors.is_cell[tag] {
            self.monitor.ownership.receive(tag, block);
        }
        Ok((Value { data: Data::Construct(tag, block), symbol }, self.code.is_mutable(tag)))
    }

    fn build_string(&mut self, place: u64, source: &Source) -> Result<Value<D::Symbol>, Stop> {
        let (len, symbol) = self.ask_size(Expected::Length, place, source)?;
        let block = self.fill(len, Data::UNIT.into())?;
        for (index, cell) in block.range().enumerate() {
            self.heap.cells[cell] = self.scalar(Expected::Char, below(place, index), source)?;
        }
        Ok(Value { data: Data::String(block), symbol })
    }

    /// Allocates a block whose cells are then built from first to last.
    fn plan(
        &mut self,
        len: usize,
        type_at: impl Fn(usize) -> TypeId,
        place: u64,
        tasks: &mut Vec<Task<D::Symbol>>,
    ) -> Result<Block, Stop> {
        let block = self.fill(len, Data::UNIT.into())?;
        tasks.extend(block.range().enumerate().rev().map(|(index, cell)| {
            Task::Build(Part { ty: type_at(index), place: below(place, index) }, cell)
        }));
        Ok(block)
    }

    fn reuse(
        &mut self,
        ty: TypeId,
        place: u64,
        source: &Source,
    ) -> Result<Option<Value<D::Symbol>>, Stop> {
        let Some(count) = self.inputs.mutable.get(&ty).map(Vec::len) else { return Ok(None) };
        let answer = self.scalar(Expected::Alias(count as u32), place, source)?;
        let position = (self.pinned(answer)? as usize).checked_sub(1);
        let earlier = position.map(|position| self.inputs.mutable[&ty][position]);
        self.inputs.shared.extend(earlier.and_then(|value| value.data.block()));
        Ok(earlier)
    }

    fn ask_size(
        &mut self,
        expected: Expected,
        place: u64,
        source: &Source,
    ) -> Result<(usize, Option<D::Symbol>), Stop> {
        let Value { data, symbol } = self.scalar(expected, place, source)?;
        let size = data.scalar().and_then(|size| usize::try_from(size).ok());
        Ok((size.ok_or(Stop::Allocation)?, symbol))
    }

    pub(super) fn scalar(
        &mut self,
        expected: Expected,
        place: u64,
        source: &Source,
    ) -> Result<Value<D::Symbol>, Stop> {
        self.charge(QUESTION_STEPS)?;
        let answer = self.domain.answer(&Question { expected, source, place });
        let Operand { value, symbol } = answer
            .filter(|answer| expected.admits(&answer.value, self.integers))
            .ok_or(Stop::Unanswered)?;
        self.inputs.answers.push(value.clone());
        let data = match (expected, self.integer(value)?) {
            (Expected::Bool, Data::Int(value)) => Data::Bool(value == 1),
            (Expected::Char, Data::Int(code)) => Data::Char(code as u8),
            (Expected::Float, Data::Int(bits)) => {
                return Ok(Data::Float(f64::from_bits(bits as u64)).into());
            }
            (_, integer) => integer,
        };
        Ok(Value { data, symbol })
    }
}
