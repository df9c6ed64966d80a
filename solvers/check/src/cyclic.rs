//! What checking a cyclic proof means in every logic.

use hornpipe_logic::{Proof, ProofNode, TracePair};

use crate::descent::{TraceEdge, descends};

/// Why a cyclic proof is rejected.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum ProofError {
    /// The first node is missing, or has another sequent.
    #[error("the proof is not of the goal")]
    OtherGoal,
    /// A node is no instance of its rule.
    #[error("step {node}: {reason}")]
    Step {
        /// Its position.
        node: usize,
        /// What is wrong with it.
        reason: String,
    },
    /// The reasoning is circular.
    #[error("some infinite path has no trace that progresses infinitely often")]
    NoDescent,
}

/// Checks that `proof` proves `goal`: each rule instance, then the descent condition.
///
/// `check_step` is given a node with the sequent and the trace of each premise. It must confirm
/// both that the premises imply the conclusion and that the rule justifies every trace pair.
pub fn check_cyclic_proof<S: PartialEq, R>(
    goal: &S,
    proof: &Proof<S, R>,
    mut check_step: impl FnMut(&ProofNode<S, R>, &[(&S, &[TracePair])]) -> Result<(), String>,
) -> Result<(), ProofError> {
    if proof.nodes.first().is_none_or(|root| root.sequent != *goal) {
        return Err(ProofError::OtherGoal);
    }
    let mut edges = Vec::new();
    for (from, node) in proof.nodes.iter().enumerate() {
        let fault = |reason| ProofError::Step { node: from, reason };
        let mut premises = Vec::new();
        for edge in &node.premises {
            let premise = proof.nodes.get(edge.target);
            let premise = premise.ok_or_else(|| fault("a premise has no proof".into()))?;
            premises.push((&premise.sequent, &edge.trace[..]));
            edges.push(TraceEdge { from, to: edge.target, trace: &edge.trace });
        }
        check_step(node, &premises).map_err(fault)?;
    }
    if descends(&edges) { Ok(()) } else { Err(ProofError::NoDescent) }
}
