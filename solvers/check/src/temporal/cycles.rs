//! The infinite paths of a product that are violations, as a graph with marked transitions.

use hornpipe_logic::effect::conjoin;
use hornpipe_logic::ranking::{Graph, Transition};
use hornpipe_logic::{System, Term};
use indexmap::IndexSet;
use itertools::Itertools;
use rustc_hash::FxBuildHasher;

use super::monitor::{NO_EVENT, Priority};
use crate::marked_parts;

/// The steps between the nodes of a product, which are numbered as their predicates are.
#[derive(Default)]
pub(super) struct Cycles {
    steps: Vec<(Transition, Priority)>,
    /// The steps without events, wherever it is a violation to fall silent.
    silent: Vec<Transition>,
}

impl Cycles {
    pub(super) fn add(&mut self, step: Transition, least: Priority, forbids_silence: Term) {
        if least == NO_EVENT {
            let constraint = conjoin([step.constraint.clone(), forbids_silence]);
            if constraint.as_bool() != Some(false) {
                self.silent.push(Transition { constraint, marked: true, ..step.clone() });
            }
        }
        self.steps.push((step, least));
    }

    /// The tail of a violation is silent, or else has an odd priority for ever and no smaller one.
    /// The graph has a copy of the nodes for each of these possibilities.
    pub(super) fn into_graph(self, system: &System) -> Graph {
        let odd = self.steps.iter().map(|step| step.1).filter(|least| least % 2 == 1);
        let tails = odd.sorted().dedup().map(|odd| {
            let steps = self.steps.iter().filter(|(_, least)| *least >= odd);
            steps
                .map(|(step, least)| Transition { marked: *least == odd, ..step.clone() })
                .collect()
        });
        let mut locations = IndexSet::<_, FxBuildHasher>::default();
        let mut transitions = Vec::new();
        for (copy, steps) in tails.chain([self.silent]).enumerate() {
            let tail = Graph { transitions: steps, ..Graph::default() };
            for step in marked_parts(&tail).concat().into_iter().map(|id| &tail.transitions[id]) {
                let [from, to] = [step.from, step.to].map(|at| locations.insert_full((copy, at)).0);
                transitions.push(Transition { from, to, ..step.clone() });
            }
        }
        let locations = locations.iter().map(|(_, node)| system.predicates.raw[*node].clone());
        // Without a transition, nothing refers to the clauses.
        let system = if transitions.is_empty() { &System::default() } else { system };
        Graph { system: system.clone(), locations: locations.collect(), transitions }
    }
}
