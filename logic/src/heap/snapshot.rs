//! A stack and heap that were read from a file, laid out for millions of cells.

use std::collections::BTreeMap;
use std::fmt;

use index_vec::IndexVec;
use indexmap::{IndexMap, IndexSet};
use rustc_hash::FxBuildHasher;
use serde::{Deserialize, Serialize};

use super::{Definitions, ShapeId};
use crate::Name;

index_vec::define_index_type! {
    /// A [`Constant`] of a [`Snapshot`].
    pub struct ValueId = u32;
}
index_vec::define_index_type! {
    /// A cell of a [`Snapshot`].
    pub struct CellId = u32;
}

/// Nil, in every snapshot.
pub const NIL: ValueId = ValueId::from_raw_unchecked(0);

/// A value. An address is no number, except that nil is zero.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Constant {
    /// An address, which may dangle.
    Address(u64),
    /// Data.
    Number(i64),
}

impl Constant {
    /// The address of no cell.
    pub const NIL: Self = Self::Address(0);
}

impl fmt::Display for Constant {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Address(0) => f.write_str("nil"),
            Self::Address(address) => write!(f, "{address:#x}"),
            Self::Number(number) => number.fmt(f),
        }
    }
}

/// A concrete stack and heap, whose cells are told apart by their width alone.
#[derive(Clone, Debug)]
pub struct Snapshot {
    /// The values of variables.
    pub stack: IndexMap<Name, ValueId, FxBuildHasher>,
    constants: IndexSet<Constant, FxBuildHasher>,
    cell_at: IndexVec<ValueId, Option<CellId>>,
    /// Each cell's address, and where its fields end.
    cells: IndexVec<CellId, (ValueId, u32)>,
    fields: Vec<ValueId>,
}

impl Default for Snapshot {
    fn default() -> Self {
        Self {
            stack: IndexMap::default(),
            constants: [Constant::Address(0)].into_iter().collect(),
            cell_at: [None].into_iter().collect(),
            cells: IndexVec::new(),
            fields: Vec::new(),
        }
    }
}

impl Snapshot {
    /// The number of `constant`, which is added if it is new.
    pub fn value(&mut self, constant: Constant) -> ValueId {
        if matches!(constant, Constant::Address(0) | Constant::Number(0)) {
            return NIL;
        }
        let (index, is_new) = self.constants.insert_full(constant);
        if is_new {
            self.cell_at.push(None);
        }
        ValueId::new(index)
    }

    /// Adds a cell, and says whether it could: nil and addresses in use take none.
    #[must_use]
    pub fn allocate(&mut self, address: ValueId, fields: &[ValueId]) -> bool {
        let is_free = address != NIL && self.cell_at[address].is_none();
        if is_free {
            self.fields.extend(fields);
            self.cell_at[address] = Some(self.cells.push((address, self.fields.len() as u32)));
        }
        is_free
    }

    /// What `value` stands for.
    pub fn constant(&self, value: ValueId) -> Constant {
        self.constants[value.index()]
    }

    /// The cells, in the order in which they were added.
    pub fn cells(&self) -> impl ExactSizeIterator<Item = CellId> + DoubleEndedIterator + use<> {
        (0..self.cells.len()).map(CellId::new)
    }

    /// The fields of the cell at each address.
    pub fn to_cells(&self) -> BTreeMap<Constant, Vec<Constant>> {
        let fields = |cell| self.fields(cell).iter().map(|field| self.constant(*field)).collect();
        self.cells().map(|cell| (self.constant(self.address(cell)), fields(cell))).collect()
    }

    /// The cell whose address is `value`.
    pub fn cell_at(&self, value: ValueId) -> Option<CellId> {
        self.cell_at[value]
    }

    /// Where `cell` is.
    pub fn address(&self, cell: CellId) -> ValueId {
        self.cells[cell].0
    }

    /// What `cell` holds.
    pub fn fields(&self, cell: CellId) -> &[ValueId] {
        let start = cell.index().checked_sub(1).map_or(0, |before| self.cells[before].1);
        &self.fields[start as usize..self.cells[cell].1 as usize]
    }
}

/// A formula that is asked of a [`Snapshot`].
#[derive(Clone, Debug)]
pub struct Query {
    /// The predicates that it reaches, and itself.
    pub definitions: Definitions,
    /// The formula, as a predicate of its free variables that has a rule for each case.
    pub formula: ShapeId,
    /// The values of those variables.
    pub arguments: Vec<ValueId>,
}
