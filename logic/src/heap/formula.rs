//! Formulas, definitions and goals.

use std::collections::BTreeSet;

use index_vec::IndexVec;
use serde::{Deserialize, Serialize};

use crate::{DatatypeId, Name, Sort, Term, Var, VarSet};

index_vec::define_index_type! {
    /// A [`Record`].
    pub struct RecordId = u32;
}
index_vec::define_index_type! {
    /// A [`Shape`].
    pub struct ShapeId = u32;
}

/// The address of no cell.
pub fn nil() -> Term {
    Term::int(0)
}

/// Variable number `id`.
pub fn variable(id: u32) -> Term {
    Term::var(id, Sort::Int)
}

/// What a value is for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Role {
    /// An address, or any other value that is only compared for equality.
    Location,
    /// An integer.
    Number,
    /// A stage of approximation; see [`Instance::label`].
    Label,
    /// A Boolean. Only programs have these and data: an [`Entailment`] has neither.
    Boolean,
    /// An immutable value, such as the list of what a chain of cells holds.
    Data(DatatypeId),
    /// An immutable list of the addresses of cells of one kind. It is part of the shape of the heap.
    Holder(DatatypeId, RecordId),
}

impl Role {
    /// The sort of its values.
    pub fn sort(self) -> Sort {
        match self {
            Self::Location | Self::Number | Self::Label => Sort::Int,
            Self::Boolean => Sort::Bool,
            Self::Data(datatype) | Self::Holder(datatype, _) => Sort::Data(datatype),
        }
    }

    /// Whether its values lead to cells.
    pub fn is_link(self) -> bool {
        matches!(self, Self::Location | Self::Holder(..))
    }
}

/// The name and role of a variable, a parameter or a field.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Slot {
    /// A name to print, which need not be unique.
    pub name: Name,
    /// Its role.
    pub role: Role,
    /// How its values are printed, if it is a location that has a type in the source.
    pub spelling: Option<Spelling>,
}

/// How the locations of one OCaml type are written.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Spelling {
    /// The constant that nil stands for. A type without one has no nil.
    pub nil: Option<Name>,
    /// The constructor around any other address, such as `Some`.
    pub wrapper: Option<Name>,
}

impl Slot {
    /// A slot.
    pub fn new(name: impl Into<Name>, role: Role) -> Self {
        Self { name: name.into(), role, spelling: None }
    }

    /// The same under another name.
    pub fn renamed(&self, name: impl Into<Name>) -> Self {
        Self { name: name.into(), ..self.clone() }
    }

    /// The constructor that is written around its addresses.
    pub fn wrapper(&self) -> Option<&Name> {
        self.spelling.as_ref()?.wrapper.as_ref()
    }
}

/// A kind of cell. A cell is of exactly one kind.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Record {
    /// Its name; empty where cells are told apart by their width alone.
    pub name: Name,
    /// Its fields.
    pub fields: Vec<Slot>,
}

/// `address -> record(fields)`: a heap of one cell, whose address is not nil.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Cell {
    /// Where it is.
    pub address: Term,
    /// Its kind.
    pub record: RecordId,
    /// One term for each field.
    pub fields: Vec<Term>,
}

/// An inductive predicate applied to terms.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Instance {
    /// The predicate.
    pub shape: ShapeId,
    /// One term for each parameter.
    pub arguments: Vec<Term>,
    /// A bound on the height of its derivation, where a rule without instances has height zero.
    ///
    /// So labels are integers, and `[a] < [b]` is the pure fact `a < b`. Rules have no labels.
    pub label: Option<Term>,
}

/// A symbolic heap. Its cells and instances own disjoint parts, and together the whole heap.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Heap {
    /// The variables that it binds existentially.
    pub exists: Vec<Var>,
    /// Formulas without quantifiers, which own nothing.
    pub pure: Vec<Term>,
    /// The single cells.
    pub cells: Vec<Cell>,
    /// The instances of predicates.
    pub instances: Vec<Instance>,
}

/// An inductive predicate: the least relation that is closed under its rules.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Shape {
    /// Its name.
    pub name: Name,
    /// Its parameters.
    pub parameters: Vec<Slot>,
    /// The ways in which it can hold.
    pub rules: Vec<Rule>,
}

/// One case of a [`Shape`]. Its variables are the parameters, from zero, and then its `locals`.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Rule {
    /// The existential variables.
    pub locals: Vec<Slot>,
    /// What must hold; its own list of existentials is empty.
    pub body: Heap,
}

/// The kinds of cell and the predicates that formulas refer to.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Definitions {
    /// The kinds of cell.
    pub records: IndexVec<RecordId, Record>,
    /// The predicates.
    pub shapes: IndexVec<ShapeId, Shape>,
}

/// `left |- right`: every stack and heap that satisfy a case of `left` satisfy one of `right`.
///
/// With no case on the right, it says that `left` is unsatisfiable, and a [`Witness`](super::Witness)
/// is a model of `left`.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Entailment {
    /// What its formulas refer to.
    pub definitions: Definitions,
    /// Variable number `i`, free or bound, is `variables[i]`. One that a case binds is free in none.
    pub variables: Vec<Slot>,
    /// A disjunction.
    pub left: Vec<Heap>,
    /// A disjunction.
    pub right: Vec<Heap>,
}

impl Definitions {
    /// The kinds of cell that no rule has.
    pub fn undescribed(&self) -> Vec<RecordId> {
        let rules = self.shapes.iter().flat_map(|shape| &shape.rules);
        let described: BTreeSet<_> =
            rules.flat_map(|rule| &rule.body.cells).map(|cell| cell.record).collect();
        self.records.indices().filter(|record| !described.contains(record)).collect()
    }
}

impl Rule {
    /// The body with variable number `i` replaced by `values[i]`, for a head with `label`.
    pub fn instantiate(&self, values: &[Term], label: Option<&Term>) -> Heap {
        let mut body = self.body.map(|term| term.instantiate(values));
        let below = label.map(|label| label.plus(&Term::int(-1)));
        body.instances.iter_mut().for_each(|instance| instance.label.clone_from(&below));
        body.pure.extend(label.map(|label| Term::int(0).le(label)));
        body
    }
}

impl Cell {
    /// Its address, then its fields.
    pub fn terms(&self) -> impl Iterator<Item = &Term> {
        [&self.address].into_iter().chain(&self.fields)
    }

    /// The same kind of cell with every term changed.
    pub fn map(&self, mut change: impl FnMut(&Term) -> Term) -> Cell {
        let address = change(&self.address);
        Cell { address, record: self.record, fields: self.fields.iter().map(change).collect() }
    }
}

impl Instance {
    /// Its arguments, then its label.
    pub fn terms(&self) -> impl Iterator<Item = &Term> {
        self.arguments.iter().chain(&self.label)
    }

    /// The same predicate with every term changed.
    pub fn map(&self, mut change: impl FnMut(&Term) -> Term) -> Instance {
        let arguments = self.arguments.iter().map(&mut change).collect();
        Instance { shape: self.shape, arguments, label: self.label.as_ref().map(change) }
    }
}

impl Heap {
    /// The terms of its cells, those of its instances, and its pure facts.
    pub fn terms(&self) -> impl Iterator<Item = &Term> {
        let cells = self.cells.iter().flat_map(Cell::terms);
        cells.chain(self.instances.iter().flat_map(Instance::terms)).chain(&self.pure)
    }

    /// Its [`terms`](Self::terms), to be changed.
    pub fn terms_mut(&mut self) -> impl Iterator<Item = &mut Term> {
        let cells = self
            .cells
            .iter_mut()
            .flat_map(|it| [&mut it.address].into_iter().chain(&mut it.fields));
        let instances =
            self.instances.iter_mut().flat_map(|it| it.arguments.iter_mut().chain(&mut it.label));
        cells.chain(instances).chain(&mut self.pure)
    }

    /// Takes the labels off its instances, and drops the facts about labels.
    pub fn drop_labels(&mut self, role: impl Fn(&Var) -> Role) {
        self.instances.iter_mut().for_each(|instance| instance.label = None);
        self.pure.retain(|fact| fact.vars().iter().all(|var| role(var) != Role::Label));
    }

    /// The number of its cells and instances.
    pub fn atoms(&self) -> usize {
        self.cells.len() + self.instances.len()
    }

    /// The same existentials, with every term changed. The caller avoids capture.
    pub fn map(&self, mut change: impl FnMut(&Term) -> Term) -> Heap {
        Heap {
            exists: self.exists.clone(),
            pure: self.pure.iter().map(&mut change).collect(),
            cells: self.cells.iter().map(|cell| cell.map(&mut change)).collect(),
            instances: self.instances.iter().map(|instance| instance.map(&mut change)).collect(),
        }
    }

    /// The variables that occur in it, free or bound.
    pub fn vars(&self) -> VarSet {
        let mut found = VarSet::default();
        self.terms().for_each(|term| term.collect_vars(&mut found));
        found
    }

    /// A number above that of every variable in it.
    pub fn fresh_id(&self) -> u32 {
        let bound = self.exists.iter().map(|var| var.id + 1);
        self.terms().map(Term::fresh_id).chain(bound).max().unwrap_or(0)
    }

    /// Makes it the separating conjunction with `other`. The caller avoids capture.
    pub fn join(&mut self, other: Heap) {
        self.exists.extend(other.exists);
        self.pure.extend(other.pure);
        self.cells.extend(other.cells);
        self.instances.extend(other.instances);
    }
}
