//! Writes out a finished graph of shapes as rule instances.

use hornpipe_check::effect::Steps;
use hornpipe_check::{TraceEdge, descends};
use hornpipe_logic::effect::{Graph, Rule, Sequent, conjoin};
use hornpipe_logic::{ProofEdge, ProofNode, Term};
use itertools::Itertools;

use super::{Branch, Builder, End, Move};
use crate::inclusion::append;

/// The node of shape number `i` is at `FIRST_SHAPE + i`, after the goal.
const FIRST_SHAPE: usize = 1;

impl Builder<'_> {
    /// The proof, if its cycles meet the condition.
    pub(super) fn assemble(&self) -> Option<Graph> {
        let mut graph = Graph { nodes: Vec::new() };
        push(&mut graph, self.goal.clone(), Rule::Link(Vec::new()), Vec::new());
        for (node, shape) in self.nodes.keys().enumerate() {
            let guard = conjoin([self.goal.guard.clone(), self.invariant(node)]);
            push(&mut graph, Sequent { guard, ..shape.clone() }, Rule::Unfold, Vec::new());
        }
        let moves = [&self.entry].into_iter().chain(self.nodes.values().map(|node| &node.moves));
        for (source, moves) in moves.enumerate() {
            let known = graph.nodes[source].sequent.guard.clone();
            let premises = moves.iter().map(|step| write_move(&mut graph, &known, step)).collect();
            graph.nodes[source].premises = premises;
        }
        self.add_traces(&mut graph)?;
        let edges = graph.nodes.iter().enumerate().flat_map(|(from, node)| {
            node.premises.iter().map(move |it| TraceEdge { from, to: it.target, trace: &it.trace })
        });
        descends(&edges.collect_vec()).then_some(graph)
    }

    /// Gives each edge all the traces that its rule justifies.
    fn add_traces(&self, graph: &mut Graph) -> Option<()> {
        let mut steps = Steps::new(self.explorer.guards);
        for position in 0..graph.nodes.len() {
            let ProofNode { sequent, rule, premises } = &graph.nodes[position];
            let premises = premises.iter().map(|it| &graph.nodes[it.target].sequent).collect_vec();
            let traces = steps.traces(sequent, rule, &premises).ok()?;
            graph.nodes[position]
                .premises
                .iter_mut()
                .zip(traces)
                .for_each(|(it, all)| it.trace = all);
        }
        Some(())
    }
}

fn push(graph: &mut Graph, sequent: Sequent, rule: Rule, premises: Vec<ProofEdge>) -> ProofEdge {
    graph.nodes.push(ProofNode { sequent, rule, premises });
    ProofEdge { target: graph.nodes.len() - 1, trace: Vec::new() }
}

fn write_move(
    graph: &mut Graph,
    known: &Term,
    Move { after, choices, branches, .. }: &Move,
) -> ProofEdge {
    let after = Sequent { guard: conjoin([known.clone(), after.guard.clone()]), ..after.clone() };
    let threads =
        choices.iter().map(|(position, values)| after.right[*position].specialise(values));
    let chosen = Sequent { right: threads.collect(), ..after.clone() };
    let edge = match branches.as_slice() {
        [] => {
            push(graph, Sequent { right: Vec::new(), ..after.clone() }, Rule::Identity, Vec::new())
        }
        // Its condition always holds.
        [only] => write_branch(graph, &chosen, only),
        _ => {
            let premises = branches.iter().map(|branch| {
                let guard = conjoin([chosen.guard.clone(), branch.condition.clone()]);
                write_branch(graph, &Sequent { guard, ..chosen.clone() }, branch)
            });
            let premises = premises.collect();
            let cases = branches.iter().map(|branch| branch.condition.clone()).collect();
            push(graph, chosen.clone(), Rule::Cases(cases), premises)
        }
    };
    if chosen == after {
        edge
    } else {
        push(graph, after, Rule::Choose(choices.clone()), vec![edge])
    }
}

fn write_branch(graph: &mut Graph, before: &Sequent, branch: &Branch) -> ProofEdge {
    let edge = match &branch.end {
        End::Closed(proof) => append(graph, proof.clone()),
        End::Link(node, values) => {
            let shape = ProofEdge { target: FIRST_SHAPE + node, trace: Vec::new() };
            let sequent = Sequent { guard: before.guard.clone(), ..branch.rewritten.clone() };
            if values.is_empty() {
                shape
            } else {
                push(graph, sequent, Rule::Link(values.clone()), vec![shape])
            }
        }
    };
    let (left, right) = branch.laws.clone();
    if left.is_empty() && right.iter().all(Vec::is_empty) {
        return edge;
    }
    let sequent = Sequent { right: branch.threads.clone(), ..before.clone() };
    push(graph, sequent, Rule::Rewrite(left, right), vec![edge])
}
