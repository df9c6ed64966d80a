//! What is left of a program once its shapes are proved.

use std::collections::{BTreeMap, BTreeSet};

use index_vec::IndexVec;
use serde::{Deserialize, Serialize};

use super::{Point, ProcedureId, Program};
use crate::heap::Heap;
use crate::{Cause, CheckId, Term, Var};

/// A program without a heap that has a run for every run of a pointer program.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Reduction {
    /// The program, in which contents and labels are variables.
    ///
    /// It has the checks of the source, and checks of its own that are numbered after those. Its
    /// contracts say nothing: they mark the procedures that need no summary, as what they require
    /// and ensure is checked and assumed by commands. Its definitions serve only for printing.
    pub program: Program,
    /// What each of its procedures stands for, but for a last one that checks the lemmas.
    pub versions: IndexVec<ProcedureId, Version>,
    /// Every check of the source.
    pub checks: BTreeMap<CheckId, Standing>,
    /// For each procedure of the source, whether its versions have all its runs and their events.
    pub procedures: IndexVec<ProcedureId, Standing>,
}

/// How far the shapes settle a claim.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Standing {
    /// It holds.
    Proved,
    /// It holds if all these checks of [`Reduction::program`] do. The contracts and lemmas that its
    /// proof uses are among them.
    Left(BTreeSet<CheckId>),
    /// No proof was found.
    Unknown(Cause),
}

/// A procedure of the source, for one shape of the heap at its call.
///
/// Its first parameters, and the first values of each exit, are those of the source. Formulas are
/// over its variables. Those that are locations hold no meaningful value.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Version {
    /// The procedure.
    pub source: ProcedureId,
    /// The contract that it meets; with none, its formulas were inferred.
    pub contract: Option<usize>,
    /// The heap at the call.
    pub requires: Heap,
    /// The variables by which `ensures` names the results of the source.
    pub results: Vec<Var>,
    /// The heap at the return, as a disjunction.
    pub ensures: Vec<Heap>,
    /// For each of those cases, what the return passes in it.
    pub returned: Vec<Vec<Term>>,
    /// The cases of the invariants of its loops.
    pub invariants: Vec<Invariant>,
}

/// One case of the invariant of a loop.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Invariant {
    /// The head of the loop in the source.
    pub source: Point,
    /// The head of the loop that stands for this case.
    pub head: Point,
    /// The shape. A formula that holds at `head` adds to it.
    pub heap: Heap,
}

impl Standing {
    /// Whether the claim holds, given which checks of [`Reduction::program`] do.
    pub fn holds(&self, is_proved: impl Fn(CheckId) -> bool) -> bool {
        match self {
            Self::Proved => true,
            Self::Left(checks) => checks.iter().copied().all(is_proved),
            Self::Unknown(_) => false,
        }
    }
}

impl Reduction {
    /// The checks of [`program`](Self::program) that some check of the source is left to.
    pub fn left(&self) -> BTreeSet<CheckId> {
        let left = self.checks.values().filter_map(|standing| match standing {
            Standing::Left(checks) => Some(checks),
            _ => None,
        });
        left.flatten().copied().collect()
    }
}
