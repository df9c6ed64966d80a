//! Programs, procedures and commands.

use index_vec::IndexVec;
use serde::{Deserialize, Serialize};

use crate::effect::Effect;
use crate::heap::{Definitions, Heap, RecordId, Slot};
use crate::ltl::Ltl;
use crate::{CheckId, Datatypes, Function, FunctionId, Name, Span, Term, Var};

index_vec::define_index_type! {
    /// A [`Procedure`].
    pub struct ProcedureId = u32;
}
index_vec::define_index_type! {
    /// A [`Command`] of one procedure. Point zero is the start, and nothing jumps there.
    pub struct Point = u32;
}
index_vec::define_index_type! {
    /// A way to leave a procedure. Exit zero returns, and each other stands for an exception.
    pub struct Exit = u32;
}

impl Point {
    /// Where a procedure starts.
    pub const START: Self = Self::from_raw_unchecked(0);
}

impl Exit {
    /// The normal return.
    pub const RETURN: Self = Self::from_raw_unchecked(0);
}

/// A closed program.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Program {
    /// The immutable data that variables and fields may hold, such as lists.
    pub datatypes: Datatypes,
    /// The total functions that terms may call, such as `@`, `rev` and `length`.
    pub functions: IndexVec<FunctionId, Function>,
    /// The kinds of cell, and the predicates of contracts.
    pub definitions: Definitions,
    /// Every procedure.
    pub procedures: IndexVec<ProcedureId, Procedure>,
    /// Procedures that are called with any arguments and an empty heap.
    pub entries: Vec<ProcedureId>,
}

/// A control-flow graph over variables of its own. Arguments go by value.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Procedure {
    /// A name to print. The specialisations of one function share theirs.
    pub name: Name,
    /// Where it is defined.
    pub span: Span,
    /// Variable number `i`, in commands and in contracts, is `variables[i]`. One that has not been
    /// assigned holds any value.
    pub variables: Vec<Slot>,
    /// The first so many variables are the parameters.
    pub arity: usize,
    /// The values that each exit passes to the caller. There is at least [`Exit::RETURN`].
    pub exits: IndexVec<Exit, Vec<Slot>>,
    /// Its body.
    pub commands: IndexVec<Point, Command>,
    /// Its loops. Every cycle of commands passes through the head of one.
    pub loops: Vec<Loop>,
    /// All of these must hold, and a call must meet at least one. With none, any call will do.
    pub contracts: Vec<Contract>,
    /// The check that fails if its calls nest for ever, where that is asked.
    pub termination: Option<CheckId>,
    /// What its contract says of events, if anything.
    pub temporal: Option<Temporal>,
}

/// The clauses of a contract that speak of events.
///
/// A parameter stands for its value at the call, and a value of the top level is passed as one. Any
/// other variable is a ghost of a [`Contract`], which a [`Reduction`](super::Reduction) makes a parameter.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Temporal {
    /// A formula that holds at every call, or else the run fails there. `true` will do.
    pub assumes: Term,
    /// At each call, some suffix of the history is in each of these.
    pub after: Vec<Effect>,
    /// The whole trace of each call is in each of these, or else the check fails.
    pub emits: Vec<(Effect, CheckId)>,
    /// Each of these holds of the whole trace of each call, or else the check fails.
    pub satisfies: Vec<(Ltl, CheckId)>,
}

/// A loop of the source, or a recursive function that only calls itself last.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Loop {
    /// Where each turn starts, and its invariant holds.
    pub head: Point,
    /// Where it is written.
    pub span: Span,
    /// The function that it is written in, which need not be the procedure's if that has inlined it.
    pub owner: Option<Name>,
    /// The check that fails if it turns for ever, where that is asked.
    pub termination: Option<CheckId>,
}

/// What a procedure does to the heap.
///
/// In both formulas a parameter stands for its value at the call. Any other free variable of
/// `requires` is a ghost, which the caller chooses and no command mentions.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Contract {
    /// The cells that it may touch, as a disjunction.
    pub requires: Vec<Heap>,
    /// The variables by which `ensures` names what [`Exit::RETURN`] passes.
    pub results: Vec<Var>,
    /// What those cells and the new ones are when it returns, as a disjunction. Of any other
    /// exit it says nothing.
    pub ensures: Vec<Heap>,
    /// The check that fails if `ensures` does not hold.
    pub broken: CheckId,
    /// The check that fails if `ensures` leaves out a cell. With none, such a cell is garbage.
    pub leak: Option<CheckId>,
}

/// A step, with its place in the source.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Command {
    /// What it does.
    pub action: Action,
    /// Where it is written.
    pub span: Span,
}

/// What a [`Command`] does, and where control goes.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Action {
    /// Does one thing and goes on.
    Do(Operation, Point),
    /// Goes on at any point whose formula holds. If none does, the run is outside what is claimed.
    Branch(Vec<(Term, Point)>),
    /// Goes on by the kind of a cell, which is among those listed.
    Switch(Access, Vec<(RecordId, Point)>),
    /// Calls a procedure.
    Call(Call),
    /// Leaves the procedure.
    Leave(Exit, Vec<Term>),
    /// Ends the run with a failure.
    Fail(CheckId),
    /// Ends the run without one.
    Stop,
}

/// A step with one successor.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Operation {
    /// Assigns variables all at once.
    Assign(Vec<(Var, Term)>),
    /// Gives variables any values.
    Choose(Vec<Var>),
    /// Reads a field.
    Load(Var, Place),
    /// Writes a field.
    Store(Place, Term),
    /// Makes a cell, at an address that is not nil and not in the heap.
    Allocate(Var, RecordId, Vec<Term>),
    /// Removes a cell.
    Free(Access),
    /// Emits an event. Without a name it may be any.
    Emit(Option<Name>),
    /// Nothing. The author believes this disjunction here, which a proof may use once it is shown.
    Hint(Vec<Heap>),
}

/// The use of a cell.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Access {
    /// Its address.
    pub address: Term,
    /// The check that fails if the heap has no such cell.
    pub check: CheckId,
}

/// A field of a cell.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Place {
    /// The cell.
    pub cell: Access,
    /// Its kind, where the source has types. Otherwise any that is wide enough will do.
    pub record: Option<RecordId>,
    /// The position of the field.
    pub field: usize,
}

/// A call.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Call {
    /// What is called.
    pub procedure: ProcedureId,
    /// One term for each parameter.
    pub arguments: Vec<Term>,
    /// For each exit of the procedure, the variables that take its values and where to go on.
    pub resumptions: IndexVec<Exit, (Vec<Var>, Point)>,
    /// The check that fails if the procedure has contracts and the call meets none.
    pub requires: Option<CheckId>,
    /// The events before it.
    pub history: History,
}

/// What the [`after`](Temporal::after) clauses within a call look back on.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum History {
    /// The run so far. Each clause of the procedure itself has one of these checks.
    Continues(Vec<CheckId>),
    /// Any events that meet the clauses of the procedure, as at the entry of a contract.
    Begins,
}

impl Temporal {
    /// Replaces free variables all at once.
    pub fn substitute(&self, replacement: &dyn Fn(&Var) -> Option<Term>) -> Self {
        Self {
            assumes: self.assumes.substitute(replacement),
            after: self.after.iter().map(|effect| effect.substitute(replacement)).collect(),
            emits: self.emits.iter().map(|it| (it.0.substitute(replacement), it.1)).collect(),
            satisfies: self.satisfies.clone(),
        }
    }
}

impl Action {
    /// The points at which control may go on.
    pub fn successors(&self) -> Vec<Point> {
        match self {
            Self::Do(_, next) => vec![*next],
            Self::Branch(cases) => cases.iter().map(|case| case.1).collect(),
            Self::Switch(_, cases) => cases.iter().map(|case| case.1).collect(),
            Self::Call(call) => call.resumptions.iter().map(|resumption| resumption.1).collect(),
            Self::Leave(..) | Self::Fail(_) | Self::Stop => Vec::new(),
        }
    }
}

impl Procedure {
    /// Variable number `id`.
    pub fn variable(&self, id: usize) -> Var {
        Var { id: id as u32, sort: self.variables[id].role.sort() }
    }
}
