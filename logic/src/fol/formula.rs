//! Terms, sequents and definitions.

use std::sync::Arc;

use index_vec::IndexVec;
use serde::{Deserialize, Serialize};

use crate::Name;

index_vec::define_index_type! {
    /// A constructor. Those past a [`Problem`]'s own are constants without a name.
    pub struct SymbolId = u32;
}
index_vec::define_index_type! {
    /// A [`Relation`].
    pub struct RelationId = u32;
}

/// A tree with variables.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Term {
    /// A variable of the whole sequent or production.
    Var(u32),
    /// An existential variable of one case.
    Exists(u32),
    /// A constructor and its operands.
    App(SymbolId, Arc<[Term]>),
}

/// What an [`Atom`] says of its terms.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Predicate {
    /// The two are the same.
    Equal,
    /// The two differ.
    Distinct,
    /// They are in this relation.
    Defined(RelationId),
}

/// A predicate applied to terms.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Atom {
    /// The predicate.
    pub predicate: Predicate,
    /// Its arguments.
    pub terms: Vec<Term>,
}

/// A conjunction.
pub type Case = Vec<Atom>;

/// `left |- right`, between two disjunctions.
///
/// Where the left has one case, the position of an atom in it is the [`Tag`](crate::Tag) of the
/// first stage at which that atom holds.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Sequent {
    /// What is assumed. It has no existentials.
    pub left: Vec<Case>,
    /// What follows.
    pub right: Vec<Case>,
}

/// An inductive relation.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Relation {
    /// Its name.
    pub name: Name,
    /// The ways in which it can hold.
    pub productions: Vec<Production>,
}

/// `body => relation(head)`.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Production {
    /// How many variables it has.
    pub variables: u32,
    /// What must hold.
    pub body: Case,
    /// The arguments of what then holds.
    pub head: Vec<Term>,
}

/// A sequent, with all that it refers to.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Problem {
    /// The names of the constructors.
    pub symbols: IndexVec<SymbolId, Name>,
    /// The relations.
    pub relations: IndexVec<RelationId, Relation>,
    /// The names of the goal's variables.
    pub variables: Vec<Name>,
    /// What is to be decided.
    pub goal: Sequent,
}

impl Term {
    /// Replaces the variables of either kind for which `change` gives a term.
    pub fn replace(&self, change: &mut impl FnMut(&Term) -> Option<Term>) -> Term {
        match self {
            Self::App(_, operands) if operands.is_empty() => self.clone(),
            Self::App(symbol, operands) => {
                Self::App(*symbol, operands.iter().map(|term| term.replace(change)).collect())
            }
            variable => change(variable).unwrap_or_else(|| variable.clone()),
        }
    }

    /// Whether `test` holds of the term or of a term inside it, outermost first.
    pub fn any<'a>(&'a self, test: &mut impl FnMut(&'a Term) -> bool) -> bool {
        test(self) || matches!(self, Self::App(_, operands) if operands.iter().any(|t| t.any(test)))
    }
}

impl Atom {
    /// `left = right`
    pub fn equal(left: Term, right: Term) -> Self {
        Self { predicate: Predicate::Equal, terms: vec![left, right] }
    }

    /// Its relation, unless it is an equation or a disequation.
    pub fn relation(&self) -> Option<RelationId> {
        match self.predicate {
            Predicate::Defined(relation) => Some(relation),
            Predicate::Equal | Predicate::Distinct => None,
        }
    }

    /// The same predicate with every argument changed.
    pub fn map(&self, change: impl FnMut(&Term) -> Term) -> Atom {
        Self { predicate: self.predicate, terms: self.terms.iter().map(change).collect() }
    }

    /// See [`Term::replace`].
    pub fn replace(&self, mut change: impl FnMut(&Term) -> Option<Term>) -> Atom {
        self.map(|term| term.replace(&mut change))
    }

    /// Replaces variable number `i` by `values[i]`.
    pub fn instantiate(&self, values: &[Term]) -> Atom {
        self.replace(|variable| match variable {
            Term::Var(id) => values.get(*id as usize).cloned(),
            _ => None,
        })
    }

    /// Turns its existentials into variables from `first` on.
    pub fn open(&self, first: u32) -> Atom {
        self.replace(|variable| match variable {
            Term::Exists(id) => Some(Term::Var(first + id)),
            _ => None,
        })
    }

    /// Calls `action` on every term in it, outermost first.
    pub fn visit<'a>(&'a self, mut action: impl FnMut(&'a Term)) {
        for term in &self.terms {
            term.any(&mut |term| {
                action(term);
                false
            });
        }
    }

    /// The number of variables and constructors in it.
    pub fn size(&self) -> usize {
        let mut size = 0;
        self.visit(|_| size += 1);
        size
    }
}

/// Numbers above those of every variable, and of every existential, of `atoms`.
pub fn fresh_ids<'a>(atoms: impl IntoIterator<Item = &'a Atom>) -> (u32, u32) {
    let (mut variable, mut existential) = (0, 0);
    for atom in atoms {
        atom.visit(|term| match term {
            Term::Var(id) => variable = variable.max(id + 1),
            Term::Exists(id) => existential = existential.max(id + 1),
            Term::App(..) => {}
        });
    }
    (variable, existential)
}

impl Sequent {
    /// The atoms of both sides.
    pub fn atoms(&self) -> impl Iterator<Item = &Atom> {
        self.left.iter().chain(&self.right).flatten()
    }

    /// A number above that of each of its variables.
    pub fn fresh_id(&self) -> u32 {
        fresh_ids(self.atoms()).0
    }
}

impl Production {
    /// Its head, as an atom of `relation`, and its body, with `value` giving its variables.
    pub fn instance(&self, relation: RelationId, value: impl Fn(u32) -> Term) -> (Atom, Case) {
        let values: Vec<_> = (0..self.variables).map(value).collect();
        let head = Atom { predicate: Predicate::Defined(relation), terms: self.head.clone() };
        (head.instantiate(&values), self.body.iter().map(|a| a.instantiate(&values)).collect())
    }
}
