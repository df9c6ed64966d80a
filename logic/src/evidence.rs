//! Answers to Horn problems, and the evidence that backs them.

use std::time::Instant;

use index_vec::IndexVec;
use serde::{Deserialize, Serialize};

use crate::{Binder, ClauseId, FunctionId, Name, PredicateId, Reasons, Sort, System, Term};

/// What an engine says of a goal.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Outcome<Certificate, Witness> {
    /// The goal holds.
    Proved(Certificate),
    /// The goal fails.
    Refuted(Witness),
    /// There is no answer.
    Unknown(Cause),
}

/// An answer to a [`System`]: *proved* is SMT-LIB's `sat`, *refuted* its `unsat`.
pub type HornOutcome = Outcome<Model, Derivation>;

/// Answers a Horn problem by the given time. Its answers are not trusted.
pub type HornSolver<'a> = &'a mut dyn FnMut(&System, Instant) -> HornOutcome;

/// Why there is no answer.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error, Serialize, Deserialize)]
pub enum Cause {
    /// The deadline passed.
    #[error("the time limit was reached")]
    Timeout,
    /// The memory limit was reached.
    #[error("the memory limit was reached")]
    OutOfMemory,
    /// The method ran to its end, or does not apply.
    #[error("{0}")]
    GaveUp(String),
    /// An answer was found, but its evidence did not pass the checker.
    #[error("the evidence did not check: {0}")]
    Unconfirmed(String),
    /// The worker died.
    #[error("the worker crashed: {0}")]
    Crashed(String),
}

/// A meaning for every predicate of a system.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Model {
    /// Functions that the formulas may call. Each is structurally recursive.
    pub functions: IndexVec<FunctionId, Function>,
    /// A formula for each predicate, in which variable number `i` is its parameter `i`.
    pub formulas: IndexVec<PredicateId, Term>,
    /// What holds of several facts at once. Where there is any, the formulas alone may be too weak
    /// for the clauses, and together they describe the least model.
    pub joint: Vec<Joint>,
    /// The lemmas and unfoldings that the clauses need. Without them, the checker unfolds by itself.
    pub reasons: Option<Reasons>,
}

impl Model {
    /// The one in which every predicate of `system` always holds.
    pub fn anything(system: &System) -> Self {
        Self {
            formulas: system.predicates.iter().map(|_| true.into()).collect(),
            ..Self::default()
        }
    }
}

/// A formula that holds of any two derivable facts of two predicates.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Joint {
    /// The predicates, which may be the same.
    pub predicates: [PredicateId; 2],
    /// Its variables are the parameters of the first, then those of the second.
    pub formula: Term,
}

/// A function that a [`Model`] defines.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Function {
    /// A name to print.
    pub name: Name,
    /// Variable number `i` of the body is `parameters[i]`.
    pub parameters: Vec<Binder>,
    /// The sort of its result.
    pub result: Sort,
    /// Its definition, which may recurse on the fields of its first parameter.
    pub body: Term,
    /// A formula over its parameters, such as `length l >= 0`, that follows by induction on the
    /// first and that the clauses may need; `true` if there is none.
    pub property: Term,
}

/// A ground derivation of `false`. Steps use only earlier steps, and the last applies a query.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Derivation {
    /// The steps. One that is needed several times appears once.
    pub steps: Vec<Step>,
}

/// One ground instance of a clause.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Step {
    /// The clause.
    pub clause: ClauseId,
    /// A constant for each of its variables.
    pub values: Vec<Term>,
    /// For each atom of its body, the position of the step that derives it.
    pub premises: Vec<usize>,
}
