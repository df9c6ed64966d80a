//! Formulas as logic programs: each case is a conjunction of small relations over numbered slots.
//!
//! Constructors, sums and `@` are relations that run in either direction, so `s = d :: t` takes a
//! known `s` apart or builds an unknown one. Any other term is a function of its variables.

use hornpipe_logic::Name;
use index_vec::IndexVec;

use crate::interpret::code::{FunctionId, Tag};
use crate::interpret::value::Data;
use crate::{PredicateId, Primitive, SpecificationId, TypeId, VarId};

/// A variable of a [`Clause`].
pub(super) type Slot = u32;

/// The specifications and predicates of a program, ready to run.
#[derive(Default)]
pub(in crate::interpret) struct Contracts {
    pub(super) specifications: IndexVec<SpecificationId, Contract>,
    pub(super) predicates: IndexVec<PredicateId, Definition>,
    /// An event that no `after` clause names.
    pub(super) other_event: Name,
}

pub(super) struct Contract {
    /// The first slots of its formulas and terms: the names of the parameters and the ghosts, which
    /// are all that `requires` has, then what is remembered, then the names of the result.
    pub variables: Vec<VarId>,
    pub requires: Definition,
    pub remembered: Vec<Term>,
    pub ensures: Definition,
    pub after: Vec<Vec<Term>>,
    pub emits: Vec<Vec<Term>>,
}

/// A disjunction, from the case with the smallest models upwards.
#[derive(Default)]
pub(super) struct Definition {
    /// The first so many slots of each case are the parameters.
    pub arity: usize,
    pub cases: Vec<Clause>,
    /// Whether some model has a cell.
    pub is_spatial: bool,
}

pub(super) struct Clause {
    pub types: Vec<TypeId>,
    pub atoms: Vec<Atom>,
}

/// A function of some slots.
pub(super) struct Term {
    pub function: FunctionId,
    pub inputs: Vec<Slot>,
}

pub(super) enum Atom {
    Same(Slot, Slot),
    Constant(Slot, Data),
    /// A tuple, or a constructor that makes no cell.
    Build {
        whole: Slot,
        tag: Option<Tag>,
        parts: Vec<Slot>,
    },
    Sum {
        total: Slot,
        parts: [Slot; 2],
    },
    Append {
        whole: Slot,
        parts: [Slot; 2],
    },
    Field {
        block: Slot,
        index: u32,
        value: Slot,
    },
    Compute {
        result: Slot,
        term: Term,
    },
    /// A comparison that must give `outcome`.
    Compare {
        relation: Primitive,
        sides: [Slot; 2],
        outcome: bool,
    },
    Test(Term),
    Cell {
        address: Slot,
        tag: Tag,
        fields: Vec<Slot>,
    },
    Call {
        predicate: PredicateId,
        arguments: Vec<Slot>,
    },
}

impl Atom {
    /// The slots from which it can be decided.
    pub(super) fn inputs(&self) -> &[Slot] {
        match self {
            Self::Same(..) | Self::Constant(..) => &[],
            Self::Build { parts, .. } | Self::Call { arguments: parts, .. } => parts,
            Self::Sum { parts, .. } | Self::Append { parts, .. } => parts,
            Self::Compare { sides, .. } => sides,
            Self::Compute { term, .. } | Self::Test(term) => &term.inputs,
            Self::Field { block: only, .. } | Self::Cell { address: only, .. } => {
                std::slice::from_ref(only)
            }
        }
    }

    /// The slot that its inputs determine.
    pub(super) fn output(&self) -> Option<Slot> {
        match *self {
            Self::Build { whole, .. } | Self::Append { whole, .. } => Some(whole),
            Self::Sum { total: output, .. }
            | Self::Field { value: output, .. }
            | Self::Compute { result: output, .. } => Some(output),
            _ => None,
        }
    }
}
