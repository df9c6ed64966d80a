//! Heap and temporal contracts, as data.
//!
//! A *term* is an ordinary expression that neither assigns, chooses nor emits. Its free variables
//! are those of its specification or predicate, and earlier ones of the top level. A formula in
//! which a term raises is false.

use hornpipe_logic::effect::Effect;
use hornpipe_logic::ltl::Ltl;
use hornpipe_logic::{CheckId, Name, Span};
use serde::{Deserialize, Serialize};

use crate::{Binding, ConstructorId, ExprId, Origin, Pattern, Program, TypeVar, VarId};

index_vec::define_index_type! {
    /// A [`Specification`].
    pub struct SpecificationId = u32;
}
index_vec::define_index_type! {
    /// A [`Predicate`].
    pub struct PredicateId = u32;
}

/// The contract of a top-level function that has a heap formula, a ghost or a temporal clause.
///
/// Its types may mention the variables that `function` generalises. It has variables of its own,
/// and shares none with the function's body.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Specification {
    /// The function, whose body is an [`ExprKind::Specified`](crate::ExprKind::Specified).
    pub function: VarId,
    /// Where it is written.
    pub span: Span,
    /// For each parameter of the function, a pattern that matches every value and uses no cell.
    pub parameters: Vec<Pattern>,
    /// The contract holds for all their values that meet `requires`.
    pub ghosts: Vec<VarId>,
    /// What holds at each call. Without a `heap` contract it has no cell and no predicate, and it
    /// is checked by code around each call as well. It may then be weaker than that code.
    pub requires: Formula,
    /// If there is one, nothing of the contract is lowered to code but its `raises` clauses.
    pub heap: Option<HeapContract>,
    /// At each call, some suffix of the history is in each of these.
    pub after: Vec<Traces>,
    /// The whole trace of each call is in each of these, or else the check fails.
    pub emits: Vec<(Traces, CheckId)>,
    /// Each of these holds of the whole trace of each call, or else the check fails.
    pub satisfies: Vec<(Ltl, CheckId)>,
}

/// What a function with a heap formula or a ghost promises. It may use only the cells of its
/// `requires`, and those that it makes.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct HeapContract {
    /// What `old` evaluates at the call, in order. Only `ensures` uses these variables.
    pub remembered: Vec<Binding>,
    /// Names the result in `ensures`. It matches every value and uses no cell.
    pub result: Pattern,
    /// What holds when it returns. After an exception nothing is claimed.
    pub ensures: Formula,
    /// The check that fails if `ensures` does not hold. `None` if no such clause is written.
    pub broken: Option<CheckId>,
    /// The check that fails if `ensures` leaves out a cell. With none, such a cell is garbage.
    pub leak: Option<CheckId>,
}

/// A disjunction.
pub type Formula = Vec<SymbolicHeap>;

/// `exists existentials. cells ** instances && facts`
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct SymbolicHeap {
    /// Its own variables, among which is one for each field that the author left out.
    pub existentials: Vec<VarId>,
    /// Distinct cells.
    pub cells: Vec<PointsTo>,
    /// Each has cells of its own.
    pub instances: Vec<Instance>,
    /// Boolean terms, in the order in which they are written. None has `&&` at its top.
    pub facts: Vec<ExprId>,
}

/// `address |-> Constructor { fields }`
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct PointsTo {
    /// A term of the cell's type.
    pub address: ExprId,
    /// A constructor for which [`Types::is_cell`](crate::Types::is_cell) holds.
    pub constructor: ConstructorId,
    /// A term for every field, in order of declaration.
    pub fields: Vec<ExprId>,
}

/// A predicate with its arguments.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Instance {
    /// The predicate. The types of the arguments tell at which types it is used.
    pub predicate: PredicateId,
    /// A term for each parameter.
    pub arguments: Vec<ExprId>,
}

/// A least fixed point, together with the predicates that it refers to.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Predicate {
    /// Its name in the source, with the module's path if it has one.
    pub name: Name,
    /// Where that name is written.
    pub span: Span,
    /// The type variables that each use may instantiate. Within its recursion they stand for
    /// themselves.
    pub generalised: Vec<TypeVar>,
    /// Its parameters.
    pub parameters: Vec<VarId>,
    /// Its definition.
    pub cases: Formula,
}

/// The effect of an `after` or `emits` clause.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Traces {
    /// Its variable number `i` stands for `terms[i]`. It binds none.
    pub effect: Effect,
    /// The guards, which are Boolean, and the exponents, which are integers. They are evaluated at
    /// the call.
    pub terms: Vec<ExprId>,
    /// Where the clause is written.
    pub span: Span,
}

/// What one call of a function with a [`Specification`] must meet.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct CallSite {
    /// The specification.
    pub specification: SpecificationId,
    /// The check of its `requires`. There is one exactly if it has a heap contract with such a
    /// clause.
    pub requires: Option<CheckId>,
    /// The check of each of its `after` clauses.
    pub after: Vec<CheckId>,
}

/// The functions of the library that proofs about lists know.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum ListFunction {
    /// `@` or `List.append`
    Append,
    /// `rev` or `List.rev`
    Reverse,
    /// `length` of a list, or `List.length`
    Length,
}

impl SymbolicHeap {
    /// Its terms.
    pub fn terms(&self) -> impl Iterator<Item = ExprId> {
        let cells =
            self.cells.iter().flat_map(|cell| [&cell.address].into_iter().chain(&cell.fields));
        let arguments = self.instances.iter().flat_map(|instance| &instance.arguments);
        cells.chain(arguments).chain(&self.facts).copied()
    }
}

impl Specification {
    /// The terms of its clauses.
    pub fn terms(&self) -> impl Iterator<Item = ExprId> {
        let ensures = self.heap.iter().flat_map(|heap| &heap.ensures);
        let traces = self.after.iter().chain(self.emits.iter().map(|it| &it.0));
        let formulas = self.requires.iter().chain(ensures).flat_map(|case| case.terms());
        formulas.chain(traces.flat_map(|traces| traces.terms.iter().copied()))
    }

    /// The checks that its function must pass at every call.
    pub fn checks(&self) -> impl Iterator<Item = CheckId> {
        let heap = self.heap.iter().flat_map(|heap| heap.broken.into_iter().chain(heap.leak));
        heap.chain(self.emits.iter().map(|it| it.1)).chain(self.satisfies.iter().map(|it| it.1))
    }

    /// Whether it speaks of events.
    pub fn is_temporal(&self) -> bool {
        !(self.after.is_empty() && self.emits.is_empty() && self.satisfies.is_empty())
    }
}

impl Program {
    /// Whether some specification has a heap contract.
    pub fn has_heap_contract(&self) -> bool {
        self.specifications.iter().any(|specification| specification.heap.is_some())
    }

    /// The formulas of all specifications and predicates.
    pub fn formulas(&self) -> impl Iterator<Item = &Formula> {
        let contracts = self.specifications.iter().flat_map(|specification| {
            let ensures = specification.heap.iter().map(|heap| &heap.ensures);
            [&specification.requires].into_iter().chain(ensures)
        });
        contracts.chain(self.predicates.iter().map(|predicate| &predicate.cases))
    }

    /// What `var` is, if it is one of these functions of the library.
    pub fn list_function(&self, var: VarId) -> Option<ListFunction> {
        match (self[var].origin, &*self[var].name) {
            (Origin::Library, "@" | "List.append") => Some(ListFunction::Append),
            (Origin::Library, "List.rev") => Some(ListFunction::Reverse),
            (Origin::Library, "List.length") => Some(ListFunction::Length),
            _ => None,
        }
    }
}
