//! Cyclic proofs of pointer programs, after Rowe and Brotherston (CPP 2017).
//!
//! A proof is a graph of [`Node`]s. The derivation of each runs the program symbolically until it
//! leaves the procedure or links to a node. Only locations and labels are decided on the way.

use index_vec::IndexVec;
use serde::{Deserialize, Serialize};

use super::{Exit, Point, Procedure, ProcedureId};
use crate::heap::{Heap, Role, SequentProof, Shape, Slot, Step, Summaries};
use crate::{CheckId, Term, Var, VarSet};

index_vec::define_index_type! {
    /// A [`Triple`].
    pub struct TripleId = u32;
}
index_vec::define_index_type! {
    /// A [`Node`].
    pub struct NodeId = u32;
}

/// The evidence for a [`Reduction`](super::Reduction).
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Certificate {
    /// Predicates that are numbered after those of the program.
    pub shapes: Vec<Shape>,
    /// What is known of all predicates.
    pub summaries: Summaries,
    /// The premises of [`Step::Apply`] in derivations. None rests on another.
    pub lemmas: Vec<SequentProof>,
    /// What is claimed: every case of every contract, every entry, and what those call.
    pub triples: IndexVec<TripleId, Triple>,
    /// The starts of the triples, and the invariants.
    pub nodes: IndexVec<NodeId, Node>,
}

/// `{requires} procedure {ensures}`
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Triple {
    /// The procedure.
    pub procedure: ProcedureId,
    /// The positions of the contract that it stands for, and of the case of what that requires.
    pub contract: Option<(usize, usize)>,
    /// The variables that keep their values throughout: the arguments, then the ghosts.
    pub fixed: Vec<Slot>,
    /// The heap at the call.
    pub requires: Heap,
    /// For each exit, a disjunction. The first bound variables are the values that it passes.
    pub ensures: IndexVec<Exit, Vec<Assertion>>,
    /// Whether no cell may be lost before a return.
    pub is_exact: bool,
    /// Whether it leaves out no more after an exception than after a return.
    pub covers_exceptions: bool,
}

/// A symbolic heap over the fixed variables of a [`Triple`], and then over its own.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Assertion {
    /// Its own variables.
    pub bound: Vec<Slot>,
    /// What holds; its list of existentials is empty.
    pub heap: Heap,
}

/// The claim that the rest of a procedure meets a [`Triple`] from some states at one point.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Node {
    /// The triple. Its first node is at [`Point::START`], and asserts what it requires.
    pub triple: TripleId,
    /// The point.
    pub point: Point,
    /// The variables of the procedure whose values are the first bound ones. A parameter that is
    /// never assigned holds its argument, and nothing is known of any other variable.
    pub holders: Vec<Var>,
    /// The states.
    pub assertion: Assertion,
    /// Sets of variables that are labels. Traces follow the sum of each, as well as single labels.
    pub sums: Vec<Vec<usize>>,
    /// Its proof. None is needed if the assertion is evidently contradictory.
    pub derivation: Option<Derivation>,
}

/// A tree of moves.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Derivation {
    /// The first move.
    pub first: Move,
    /// How each of its cases goes on, but for those that are evidently contradictory.
    pub then: Vec<Derivation>,
}

/// A rule of the Hoare logic. New variables take the next free numbers.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Move {
    /// The rule of consequence: a step on the heap.
    Rewrite(Step),
    /// Runs a command that neither calls nor leaves. The cell that it uses must be explicit.
    Execute,
    /// Runs a call in a frame, with a term for each fixed variable of the triple.
    Call(TripleId, Vec<Term>),
    /// Ends at a node of the same triple and point, with a term for each of its bound variables.
    Link(NodeId, Vec<Term>),
    /// Ends in a case of what is ensured, with a term for each of its bound variables.
    Leave(usize, Vec<Term>),
    /// Leaves it to the contents to show that no run comes here, and names the check to blame.
    Fail(Option<CheckId>),
    /// Proves nothing, for this reason.
    GiveUp(String),
}

impl From<Move> for Derivation {
    fn from(first: Move) -> Self {
        Derivation { first, then: Vec::new() }
    }
}

/// Numbers the variables of a contract in the order in which they are met.
struct Numbering<'a> {
    procedure: &'a Procedure,
    slots: Vec<Slot>,
    /// Later entries hide earlier ones.
    known: Vec<(Var, Term)>,
}

impl Numbering<'_> {
    fn add(&mut self, slot: Slot) -> Term {
        let term = Term::var(self.slots.len() as u32, slot.role.sort());
        self.slots.push(slot);
        term
    }

    fn bind(&mut self, var: &Var) {
        let term = self.add(self.procedure.variables[var.id as usize].clone());
        self.known.push((var.clone(), term));
    }

    fn find(&self, var: &Var) -> Option<Term> {
        self.known.iter().rfind(|(other, _)| other == var).map(|(_, term)| term.clone())
    }

    /// `heap` with new variables for `results` and its existentials, and a label on each instance.
    fn open(&mut self, results: &[Var], heap: &Heap) -> Heap {
        let scope = self.known.len();
        results.iter().chain(&heap.exists).for_each(|var| self.bind(var));
        let mut heap = heap.map(|term| term.substitute(&|var| self.find(var)));
        heap.exists.clear();
        for instance in heap.instances.iter_mut().filter(|it| it.label.is_none()) {
            instance.label = Some(self.add(Slot::new("k", Role::Label)));
        }
        self.known.truncate(scope);
        heap
    }
}

impl Triple {
    /// What a contract of `procedure` says for one `case` of what it requires.
    pub fn stated(id: ProcedureId, procedure: &Procedure, (index, case): (usize, usize)) -> Self {
        let contract = &procedure.contracts[index];
        let mut numbering = Numbering { procedure, slots: Vec::new(), known: Vec::new() };
        Self::named(procedure, (index, case)).iter().for_each(|var| numbering.bind(var));
        let requires = numbering.open(&[], &contract.requires[case]);
        let fixed = numbering.slots.clone();
        let returns = contract.ensures.iter().map(|case| {
            let heap = numbering.open(&contract.results, case);
            Assertion { bound: numbering.slots.split_off(fixed.len()), heap }
        });
        let mut ensures = Self::anything(procedure);
        ensures[Exit::RETURN] = returns.collect();
        let is_exact = contract.leak.is_some();
        let (contract, covers_exceptions) = (Some((index, case)), false);
        Triple { procedure: id, contract, fixed, requires, ensures, is_exact, covers_exceptions }
    }

    /// The variables of `procedure` that the first fixed ones of a [stated](Self::stated) triple
    /// stand for: its parameters, and then the ghosts.
    pub fn named(procedure: &Procedure, (index, case): (usize, usize)) -> VarSet {
        let contract = &procedure.contracts[index];
        let mut named: VarSet = (0..procedure.arity).map(|id| procedure.variable(id)).collect();
        for heap in [&contract.requires[case]].into_iter().chain(&contract.ensures) {
            let is_bound = |var: &Var| heap.exists.contains(var) || contract.results.contains(var);
            named.extend(heap.vars().into_iter().filter(|var| !is_bound(var)));
        }
        named
    }

    /// What is asked of an entry.
    pub fn of_entry(id: ProcedureId, procedure: &Procedure) -> Self {
        Triple {
            procedure: id,
            contract: None,
            fixed: procedure.variables[..procedure.arity].to_vec(),
            requires: Heap::default(),
            ensures: Self::anything(procedure),
            is_exact: false,
            covers_exceptions: false,
        }
    }

    fn anything(procedure: &Procedure) -> IndexVec<Exit, Vec<Assertion>> {
        let case =
            |results: &Vec<Slot>| Assertion { bound: results.clone(), heap: Heap::default() };
        procedure.exits.iter().map(|results| vec![case(results)]).collect()
    }
}
