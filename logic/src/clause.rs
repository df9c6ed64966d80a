//! First-order constrained Horn clauses.

use index_vec::IndexVec;
use serde::{Deserialize, Serialize};

use crate::{Binder, CheckId, Datatypes, Name, Term, Var, VarSet};

index_vec::define_index_type! {
    /// A [`Predicate`].
    pub struct PredicateId = u32;
}
index_vec::define_index_type! {
    /// A [`Clause`].
    pub struct ClauseId = u32;
}

/// A Horn problem. It is satisfiable when some meaning of its predicates makes every clause true.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct System {
    /// The datatypes that its sorts refer to.
    pub datatypes: Datatypes,
    /// The unknowns.
    pub predicates: IndexVec<PredicateId, Predicate>,
    /// The rules and queries.
    pub clauses: IndexVec<ClauseId, Clause>,
}

/// An unknown relation.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Predicate {
    /// A name to print, which need not be unique.
    pub name: Name,
    /// Its parameters.
    pub parameters: Vec<Binder>,
}

/// A predicate applied to terms.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Atom {
    /// The predicate.
    pub predicate: PredicateId,
    /// One term for each parameter.
    pub arguments: Vec<Term>,
}

/// `forall variables. body && constraint => head`
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Clause {
    /// Variable number `i` of its terms is `variables[i]`.
    pub variables: Vec<Binder>,
    /// The premises.
    pub body: Vec<Atom>,
    /// A formula without quantifiers.
    pub constraint: Term,
    /// The conclusion.
    pub head: Head,
}

/// The conclusion of a [`Clause`].
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Head {
    /// The clause is a rule.
    Atom(Atom),
    /// The clause is a query: its body must never hold, or this check fails.
    False(CheckId),
}

impl Atom {
    /// The same predicate on changed arguments.
    pub fn map(&self, change: impl FnMut(&Term) -> Term) -> Atom {
        Atom { predicate: self.predicate, arguments: self.arguments.iter().map(change).collect() }
    }
}

impl Head {
    /// The atom that a rule concludes.
    pub fn atom(&self) -> Option<&Atom> {
        match self {
            Head::Atom(atom) => Some(atom),
            Head::False(_) => None,
        }
    }

    /// The check that a query is for.
    pub fn check(&self) -> Option<CheckId> {
        match self {
            Head::Atom(_) => None,
            Head::False(check) => Some(*check),
        }
    }

    /// The same head on changed arguments.
    pub fn map(&self, change: impl FnMut(&Term) -> Term) -> Head {
        match self {
            Head::Atom(atom) => Head::Atom(atom.map(change)),
            Head::False(check) => Head::False(*check),
        }
    }
}

impl Clause {
    /// The atoms of its body, then that of its head.
    pub fn atoms(&self) -> impl Iterator<Item = &Atom> {
        self.body.iter().chain(self.head.atom())
    }

    /// Its [`atoms`](Self::atoms), to be changed.
    pub fn atoms_mut(&mut self) -> impl Iterator<Item = &mut Atom> {
        let head = if let Head::Atom(atom) = &mut self.head { Some(atom) } else { None };
        self.body.iter_mut().chain(head)
    }

    /// The arguments of its atoms, then its constraint.
    pub fn terms(&self) -> impl Iterator<Item = &Term> {
        self.atoms().flat_map(|atom| &atom.arguments).chain([&self.constraint])
    }

    /// The same variables, with every term changed.
    pub fn map(&self, mut change: impl FnMut(&Term) -> Term) -> Clause {
        Clause {
            variables: self.variables.clone(),
            body: self.body.iter().map(|atom| atom.map(&mut change)).collect(),
            constraint: change(&self.constraint),
            head: self.head.map(change),
        }
    }

    /// A copy whose variables are appended to `variables`, and numbered by their place there.
    /// The copy has no list of its own.
    pub fn append_to(&self, variables: &mut Vec<Binder>) -> Clause {
        let renamed = Binder::vars(&self.variables, variables.len() as u32);
        variables.extend_from_slice(&self.variables);
        Clause { variables: Vec::new(), ..self.map(|term| term.instantiate(&renamed)) }
    }

    /// Quantifies over the variables that occur, numbering them from zero.
    ///
    /// Also returns those variables as they were given, in their new order.
    pub fn close(
        body: &[Atom],
        constraint: &Term,
        head: &Head,
        name: impl Fn(&Var) -> Name,
    ) -> (Clause, VarSet) {
        let mut vars = VarSet::default();
        let arguments = body.iter().chain(head.atom()).flat_map(|atom| &atom.arguments);
        arguments.chain([constraint]).for_each(|term| term.collect_vars(&mut vars));
        let numbered: Vec<_> =
            vars.iter().zip(0..).map(|(var, id)| Term::var(id, var.sort.clone())).collect();
        let renumber =
            |term: &Term| term.substitute(&|var| Some(numbered[vars.get_index_of(var)?].clone()));
        let clause = Clause {
            variables: vars
                .iter()
                .map(|v| Binder { name: name(v), sort: v.sort.clone() })
                .collect(),
            body: body.iter().map(|atom| atom.map(renumber)).collect(),
            constraint: renumber(constraint),
            head: head.map(renumber),
        };
        (clause, vars)
    }
}
