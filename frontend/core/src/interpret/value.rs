//! Values, and the arena that holds their parts until the run is over.

use hornpipe_logic::Int;

use super::code::{FunctionId, Tag};
use crate::TypeId;

/// A value with the symbol of its scalar, its length or its constructor.
#[derive(Clone, Copy, Debug)]
pub(super) struct Value<S> {
    pub data: Data,
    pub symbol: Option<S>,
}

impl<S> From<Data> for Value<S> {
    fn from(data: Data) -> Self {
        Self { data, symbol: None }
    }
}

#[derive(Clone, Copy, Debug)]
pub(super) enum Data {
    Int(i64),
    /// An integer beyond `i64`, as an index into [`Heap::big`].
    Big(u32),
    Bool(bool),
    Char(u8),
    Float(f64),
    String(Block),
    Tuple(Block),
    Array(Block),
    Construct(Tag, Block),
    /// A function and the values that it captured.
    Closure(FunctionId, Block),
    /// The arguments so far, last first, and then the closure that waits for more.
    Partial(Block),
    /// A function that returns any value of this type.
    Arbitrary(TypeId),
    /// Not a value of the program: where and when the exception in a handler was raised.
    Raised {
        site: u32,
        step: u64,
    },
}

impl Data {
    pub(super) const UNIT: Self = Self::Tuple(Block::EMPTY);

    /// The number that stands for a Boolean, a character or a small integer.
    pub(super) fn scalar(self) -> Option<i64> {
        match self {
            Self::Int(value) => Some(value),
            Self::Bool(value) => Some(value.into()),
            Self::Char(value) => Some(value.into()),
            _ => None,
        }
    }

    /// The elements or fields.
    pub(super) fn block(self) -> Option<Block> {
        match self {
            Self::String(block)
            | Self::Tuple(block)
            | Self::Array(block)
            | Self::Construct(_, block) => Some(block),
            _ => None,
        }
    }
}

/// Consecutive cells of the heap.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct Block {
    pub start: u32,
    pub len: u32,
}

impl Block {
    pub(super) const EMPTY: Self = Self { start: 0, len: 0 };

    pub(super) fn range(self) -> std::ops::Range<usize> {
        self.start as usize..self.start as usize + self.len as usize
    }

    /// The address of the cell at `index`, if that is within bounds.
    pub(super) fn cell(self, index: i64) -> Option<usize> {
        (0..i64::from(self.len)).contains(&index).then(|| self.start as usize + index as usize)
    }
}

/// Nothing is freed during a run, so nothing recurses to free it.
pub(super) struct Heap<S> {
    pub cells: Vec<Value<S>>,
    pub big: Vec<Int>,
}

impl<S: Copy> Heap<S> {
    /// The integer that `data` is or stands for.
    pub(super) fn integer(&self, data: Data) -> Option<Int> {
        match data {
            Data::Big(index) => Some(self.big[index as usize].clone()),
            _ => data.scalar().map(Int::from),
        }
    }
}

impl<S> std::ops::Index<Block> for Heap<S> {
    type Output = [Value<S>];

    fn index(&self, block: Block) -> &[Value<S>] {
        &self.cells[block.range()]
    }
}
