//! Concrete stacks and heaps.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::{RecordId, ShapeId};

/// A concrete heap: the contents of each address, which is never nil.
pub type Memory = BTreeMap<i64, Block>;

/// The contents of a concrete cell.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Block {
    /// Its kind.
    pub record: RecordId,
    /// A value for each field.
    pub fields: Vec<i64>,
}

/// A stack and heap that satisfy the left side of an [`Entailment`](super::Entailment) and no case
/// of its right side.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Witness {
    /// A value for each variable of the goal. Those that the right side binds mean nothing.
    pub stack: Vec<i64>,
    /// The heap.
    pub memory: Memory,
    /// Which case of the left side holds.
    pub case: usize,
    /// For each instance of that case, the position of the step that derives it.
    pub premises: Vec<u32>,
    /// The derivation. Steps use only earlier steps; one that owns no cell may be used many times.
    pub steps: Vec<Unfolding>,
}

/// One ground instance of a [`Rule`](super::Rule).
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Unfolding {
    /// The predicate.
    pub shape: ShapeId,
    /// The position of the rule among the predicate's.
    pub rule: u32,
    /// The values of the parameters, then those of the rule's locals.
    pub values: Values,
    /// For each instance of the rule's body, the position of the step that derives it.
    pub premises: Box<[u32]>,
}

/// A list of values. A derivation may have millions of steps, so bits are packed.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Values {
    /// Any numbers.
    Numbers(Box<[i64]>),
    /// So many zeros and ones, from the lowest bit.
    Bits(u8, u64),
}

impl Values {
    /// The value at `position`.
    pub fn get(&self, position: usize) -> Option<i64> {
        match *self {
            Self::Numbers(ref numbers) => numbers.get(position).copied(),
            Self::Bits(count, bits) => {
                (position < usize::from(count.min(64))).then(|| (bits >> position & 1) as i64)
            }
        }
    }

    /// The values in order.
    pub fn iter(&self) -> impl Iterator<Item = i64> {
        (0..).map_while(|position| self.get(position))
    }
}

impl From<Vec<i64>> for Values {
    fn from(numbers: Vec<i64>) -> Self {
        Self::Numbers(numbers.into())
    }
}
