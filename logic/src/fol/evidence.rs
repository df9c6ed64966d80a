//! Proofs and counter-models.

use serde::{Deserialize, Serialize};

use super::{RelationId, Sequent, Term};

/// A cyclic proof.
pub type Proof = crate::Proof<Sequent, Rule>;

/// What is said of a [`Problem`](super::Problem).
pub type Outcome = crate::Outcome<Proof, CounterModel>;

/// A rule. All but the first need a conclusion with one case on the left.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Rule {
    /// A premise for each consistent case of the left, with its equations solved.
    Split,
    /// A premise for each production that can give the left atom at this position.
    Cases(usize),
    /// A premise in which two terms are equal, and one in which they differ.
    Compare(Term, Term),
    /// Replaces a right atom by the productions that can give it.
    Unfold {
        /// The position of its case.
        case: usize,
        /// Its position in that case.
        atom: usize,
    },
    /// No premise: a case of the right is derived from the left.
    Derive {
        /// Its position.
        case: usize,
        /// The values of its existentials.
        witnesses: Vec<Term>,
        /// How its atoms follow.
        facts: Vec<Fact>,
    },
    /// Uses the first premise, which is an induction hypothesis, a lemma or a generalisation. The
    /// other premises assume the cases of its right side that the conclusion's does not have.
    Use {
        /// The values of its variables.
        values: Vec<Term>,
        /// How its left side follows from the conclusion's.
        facts: Vec<Fact>,
    },
}

/// An instance of a production whose body is assumed, or is among the facts before it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Fact {
    /// The relation.
    pub relation: RelationId,
    /// The position of the production among the relation's.
    pub production: usize,
    /// The values of its variables.
    pub values: Vec<Term>,
}

/// Values that make the left side of a goal true and its right side false.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct CounterModel {
    /// A term without variables for each variable.
    pub values: Vec<Term>,
    /// Which case of the left side holds.
    pub case: usize,
    /// How its atoms follow.
    pub facts: Vec<Fact>,
    /// A proof that the right side, at these values, entails falsehood.
    pub refutation: Proof,
}
