//! Cyclic proofs in any logic.

use serde::{Deserialize, Serialize};

/// Names, within one sequent, something that cannot shrink for ever, such as the stage at which
/// an inductive predicate holds.
pub type Tag = u32;

/// Says that a tag of a premise is no larger than a tag of the conclusion.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub struct TracePair {
    /// The tag in the conclusion.
    pub from: Tag,
    /// The tag in the premise.
    pub to: Tag,
    /// Whether it is strictly smaller.
    pub progress: bool,
}

impl TracePair {
    /// `to` is at most `from`.
    pub fn keeps(from: Tag, to: Tag) -> Self {
        Self { from, to, progress: false }
    }

    /// `to` is less than `from`.
    pub fn shrinks(from: Tag, to: Tag) -> Self {
        Self { from, to, progress: true }
    }
}

/// A graph of rule instances that proves the sequent of its first node.
///
/// A back-link is nothing special: it is an edge that closes a cycle. Whatever it takes to get
/// from the companion to the bud (substitution, weakening, a frame) belongs to the bud's rule.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Proof<Sequent, Rule> {
    /// The rule instances. One that is needed several times appears once.
    pub nodes: Vec<ProofNode<Sequent, Rule>>,
}

/// One rule instance.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct ProofNode<Sequent, Rule> {
    /// Its conclusion.
    pub sequent: Sequent,
    /// The rule, with all that a checker needs to follow it.
    pub rule: Rule,
    /// Its premises, in the rule's order.
    pub premises: Vec<ProofEdge>,
}

/// Leads from a conclusion to a premise.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct ProofEdge {
    /// The position of the node that proves the premise.
    pub target: usize,
    /// How the premise's tags are bounded by the conclusion's.
    pub trace: Vec<TracePair>,
}

impl<Sequent, Rule> Proof<Sequent, Rule> {
    /// The same graph with other contents, such as text to show.
    pub fn map<S, R>(&self, mut convert: impl FnMut(&Sequent, &Rule) -> (S, R)) -> Proof<S, R> {
        let nodes = self.nodes.iter().map(|node| {
            let (sequent, rule) = convert(&node.sequent, &node.rule);
            ProofNode { sequent, rule, premises: node.premises.clone() }
        });
        Proof { nodes: nodes.collect() }
    }
}
