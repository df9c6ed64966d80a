//! Proofs of entailments.
//!
//! A proof is a graph of [`Sequent`]s. Each is justified by a [`Tactic`], which rewrites its left
//! side until that is literally a case of its right side, and may use other sequents on the way.

use index_vec::IndexVec;
use serde::{Deserialize, Serialize};

use super::{Entailment, Heap, Role, ShapeId, variable};
use crate::{Tag, Term};

/// The tag for the number of cells in the heap. Instance `i` of a left side has tag `i + 1`.
pub const SIZE_TAG: Tag = 0;

/// An entailment with one case on the left. Its heaps list no existentials: the numbering does.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Sequent {
    /// The roles of the free variables, which are numbered from zero.
    pub free: Vec<Role>,
    /// The roles of the variables after those, which each case of the right side binds.
    pub bound: Vec<Role>,
    /// What is assumed.
    pub left: Heap,
    /// Addresses that are assumed not to be in the heap, as when a frame owns them.
    pub outside: Vec<Term>,
    /// A disjunction.
    pub right: Vec<Heap>,
}

/// One way in which a predicate may hold, over its parameters. A predicate implies the disjunction
/// of its summaries, so one that has none is unsatisfiable.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Summary {
    /// Formulas that hold.
    pub pure: Vec<Term>,
    /// Addresses of its cells, which may coincide.
    pub owns: Vec<Term>,
}

/// The summaries of every predicate.
pub type Summaries = IndexVec<ShapeId, Vec<Summary>>;

/// A step on the left side of a sequent. New variables take the next free numbers.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Step {
    /// Ends a branch whose arithmetic is contradictory.
    Absurd,
    /// Replaces the instance at this position by the body of each of its rules.
    Unfold(usize),
    /// Assumes each summary of the instance at this position.
    Cases(usize),
    /// Assumes a formula, and then its negation.
    Split(Term),
    /// Gives the instance at this position a new variable as its label.
    Measure(usize),
    /// Adds variables, with formulas that some values of them are sure to satisfy.
    Choose(Vec<Role>, Vec<Term>),
    /// Replaces the body of a rule by its head.
    Fold {
        /// The predicate.
        shape: ShapeId,
        /// The position of the rule among the predicate's.
        rule: usize,
        /// A term for each parameter and each local.
        values: Vec<Term>,
        /// The label of the head.
        label: Option<Term>,
    },
    /// Replaces the left side of a premise, in any frame, by each case of its right side.
    Apply {
        /// The position of the premise.
        premise: usize,
        /// A term for each of its free variables.
        values: Vec<Term>,
    },
    /// Ends a branch whose heap is a case of the right side.
    Close {
        /// The position of the case.
        case: usize,
        /// A term for each bound variable.
        values: Vec<Term>,
    },
}

/// A tree of steps.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Tactic {
    /// The first step.
    pub step: Step,
    /// How each of its cases goes on, but for those that are evidently contradictory.
    pub then: Vec<Tactic>,
}

/// A cyclic proof of a sequent. One whose left side is evidently contradictory needs no tactic.
pub type SequentProof = crate::Proof<Sequent, Option<Tactic>>;

/// The evidence that an [`Entailment`] holds.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Certificate {
    /// What is known of the predicates. It is closed under their rules.
    pub summaries: Summaries,
    /// A proof of each of [`Entailment::sequents`].
    pub proofs: Vec<SequentProof>,
}

impl Tactic {
    /// `steps` one after another, and then `self`.
    pub fn after(self, steps: impl DoubleEndedIterator<Item = Step>) -> Tactic {
        steps.rfold(self, |rest, step| Tactic { step, then: vec![rest] })
    }
}

impl From<Step> for Tactic {
    fn from(step: Step) -> Self {
        Tactic { step, then: Vec::new() }
    }
}

impl Entailment {
    /// A sequent for each case of the left side. The variables keep their numbers where they are
    /// free, and what the left side binds is free.
    pub fn sequents(&self) -> Vec<Sequent> {
        let free: Vec<Role> = self.variables.iter().map(|slot| slot.role).collect();
        let mut bound = Vec::new();
        let mut rebind = |case: &Heap| {
            let first = free.len() + bound.len();
            bound.extend(case.exists.iter().map(|var| free[var.id as usize]));
            let moved = |var: &_| case.exists.iter().position(|bound| bound == var);
            let renamed = |var: &_| Some(variable((first + moved(var)?) as u32));
            Heap { exists: Vec::new(), ..case.map(|term| term.substitute(&renamed)) }
        };
        let right: Vec<Heap> = self.right.iter().map(&mut rebind).collect();
        let sequent = |case: &Heap| Sequent {
            free: free.clone(),
            bound: bound.clone(),
            left: Heap { exists: Vec::new(), ..case.clone() },
            outside: Vec::new(),
            right: right.clone(),
        };
        self.left.iter().map(sequent).collect()
    }
}
