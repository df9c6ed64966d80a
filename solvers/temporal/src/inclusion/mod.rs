//! Decides whether one effect is included in another.

mod counters;
mod explore;
mod operands;
mod residue;
mod sample;
mod search;
mod threads;

use std::time::Instant;

use hornpipe_check::effect::{Guards, Steps, check_counterexample, check_proof};
use hornpipe_logic::effect::{
    Case, Counterexample, Effect, Entailment, Graph, Proof, Rule, Sequent, Substitution, Trace,
    conjoin, lookup,
};
use hornpipe_logic::{Cause, Name, Outcome, ProofEdge, ProofNode, Term, Var};
use hornpipe_rewrite::effects::Theory;
use itertools::Itertools;

pub use self::residue::residue;
use self::search::{Failure, Search};

/// With counters, the search is given up beyond this effort.
const MOST_EFFORT: usize = 16;

/// How to search.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Options {
    /// Whether to use the e-graph.
    pub uses_laws: bool,
}

/// An answer whose evidence has been checked.
pub type Verdict = Outcome<Proof, Counterexample>;

/// Decides `goal`. Without counters, only the deadline can leave it unknown.
pub fn entail(goal: &Entailment, deadline: Instant) -> Verdict {
    entail_with(goal, Options { uses_laws: true }, deadline)
}

/// As [`entail`], with a choice of methods.
pub fn entail_with(goal: &Entailment, options: Options, deadline: Instant) -> Verdict {
    let guards = Guards::new(deadline);
    let verdict = search(goal, options, &guards);
    let fault = match &verdict {
        Outcome::Proved(proof) => check_proof(goal, proof, deadline).err().map(|it| it.to_string()),
        Outcome::Refuted(found) => check_counterexample(goal, found, deadline).err(),
        Outcome::Unknown(_) => None,
    };
    match fault {
        None => verdict,
        Some(_) if guards.is_late() => Outcome::Unknown(Cause::Timeout),
        Some(fault) => Outcome::Unknown(Cause::Unconfirmed(fault)),
    }
}

/// Goes over the open sequents with more and more effort, so that a hard one hides no easy one.
fn search(goal: &Entailment, options: Options, guards: &Guards) -> Verdict {
    let sequents = goal.sequents();
    let mut graphs: Vec<Option<Graph>> = vec![None; sequents.len()];
    for effort in std::iter::successors(Some(1), |effort: &usize| effort.checked_mul(4)) {
        for (position, (sequent, graph)) in sequents.iter().zip(&mut graphs).enumerate() {
            if graph.is_some() {
                continue;
            }
            match Search::new(guards, options, unnamed_event(goal), effort).decide(sequent) {
                Ok(found) => *graph = Some(found),
                Err(Failure::Unproved) => {}
                Err(Failure::Refuted(values, trace)) => {
                    return Outcome::Refuted(counterexample(goal, position, &values, trace));
                }
            }
        }
        let open = || sequents.iter().zip(&graphs).filter(|it| it.1.is_none()).map(|it| it.0);
        if open().next().is_none() {
            return Outcome::Proved(graphs.into_iter().flatten().collect());
        }
        if guards.is_late() || effort >= MOST_EFFORT && open().all(threads::has_counters) {
            break;
        }
    }
    Outcome::Unknown(match guards.is_late() {
        true => Cause::Timeout,
        false => Cause::GaveUp("found neither a relation between the counters that proves it, nor values that refute it".into()),
    })
}

/// Restates a refutation of the sequent at `position` in the variables of `goal`.
fn counterexample(
    goal: &Entailment,
    position: usize,
    values: &Substitution,
    mut trace: Trace,
) -> Counterexample {
    // A lasso reads best if its cycle starts as early as it can.
    while trace.stem.0.pop_if(|last| Some(&*last) == trace.cycle.0.last()).is_some() {
        trace.cycle.0.rotate_right(1);
    }
    let value = |var: &Var| lookup(values)(var).unwrap_or_else(|| sample::constant(var, 0));
    let renamed = goal.apart().left.cases.swap_remove(position).bound;
    Counterexample {
        values: goal.vars().iter().map(|var| (var.clone(), value(var))).collect(),
        choices: goal.left.cases[position]
            .bound
            .iter()
            .cloned()
            .zip(renamed.iter().map(value))
            .collect(),
        trace,
    }
}

/// An event that `goal` does not name.
fn unnamed_event(goal: &Entailment) -> Name {
    let named = [goal.left.names(), goal.right.names()].concat();
    let mut name = String::from("Other");
    while named.iter().any(|it| **it == name) {
        name.push('_');
    }
    name.into()
}

/// Whether `effect` is shown to have no trace under any valuation.
pub fn has_no_trace(effect: &Effect, deadline: Instant) -> bool {
    let goal = Entailment { names: Vec::new(), left: effect.clone(), right: Effect::default() };
    matches!(entail(&goal, deadline), Outcome::Proved(_))
}

/// An equal effect, in the smallest form that the laws are found to give.
pub fn simplify(effect: &Effect, deadline: Instant) -> Effect {
    let guards = Guards::new(deadline);
    let cases = effect.cases.iter().filter(|case| !guards.implies(&case.guard, &false.into()));
    let cases = cases.map(|case| {
        if guards.is_late() {
            return case.clone();
        }
        let holds = |condition: &Term| guards.implies(&case.guard, condition);
        let (_, steps) = Theory { holds: &holds, opens_omegas: true }.smallest(&case.events);
        let checked = Steps::new(&guards).rewritten(&case.guard, &case.events, &steps);
        let events = checked.unwrap_or_else(|_| case.events.clone());
        Case { bound: case.bound.clone(), guard: conjoin([case.guard.clone()]), events }
    });
    cases.unique().collect()
}

/// The graph that derives `sequent` by `rule` from what `premises` prove. It closes no cycle.
fn derive(sequent: &Sequent, rule: Rule, premises: Vec<Graph>) -> Graph {
    let root = ProofNode { sequent: sequent.clone(), rule, premises: Vec::new() };
    let mut graph = Graph { nodes: vec![root] };
    for premise in premises {
        let edge = append(&mut graph, premise);
        graph.nodes[0].premises.push(edge);
    }
    graph
}

/// Adds `part` to `graph`, and gives an edge to its root.
fn append(graph: &mut Graph, mut part: Graph) -> ProofEdge {
    let target = graph.nodes.len();
    part.nodes
        .iter_mut()
        .flat_map(|node| &mut node.premises)
        .for_each(|edge| edge.target += target);
    graph.nodes.append(&mut part.nodes);
    ProofEdge { target, trace: Vec::new() }
}

/// A graph for `sequent`, from one that has a weaker guard or fewer threads.
fn weaken(sequent: &Sequent, graph: Graph) -> Graph {
    if graph.nodes[0].sequent == *sequent {
        graph
    } else {
        derive(sequent, Rule::Link(Vec::new()), vec![graph])
    }
}
