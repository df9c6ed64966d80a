//! Concrete runs of programs whose values are only compared, as those of Cyclist are.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::ProcedureId;
use crate::CheckId;
use crate::heap::Constant;

/// A heap: the fields of the cell at each address. Cells are told apart by their width alone.
pub type Cells = BTreeMap<Constant, Vec<Constant>>;

/// A call from outside.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Start {
    /// What is called.
    pub procedure: ProcedureId,
    /// A place for each of its variables. The parameters have values, and ghosts may.
    pub stack: Vec<Option<Constant>>,
    /// The heap, which a precondition must describe.
    pub cells: Cells,
}

/// A run that is claimed to fail.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Run {
    /// How it begins.
    pub start: Start,
    /// The answer to each of its choices, in order.
    pub answers: Vec<u64>,
    /// Where it fails.
    pub check: CheckId,
}
