//! Entailments between effects, and their evidence in the user's own names.

use std::time::Instant;

use hornpipe_logic::effect::{Counterexample, Entailment, Printer, Proof, Syntax};
use hornpipe_logic::{Outcome, Term, part_way};
use hornpipe_temporal::{Options, entail_with, has_no_trace, residue};
use serde::{Deserialize, Serialize};

use super::{CounterModel, Detail, ProofGraph, Verdict};
use crate::report::Named;

const VACUOUS: &str = "the left side has no trace, so it entails anything";

/// What is asked about an entailment between effects.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Inclusion {
    /// The entailment.
    pub goal: Entailment,
    /// Whether to find what remains of the left side after the right.
    pub wants_residue: bool,
    /// Whether to use the e-graph.
    pub uses_laws: bool,
}

impl Inclusion {
    pub(super) fn answer(&self, detail: Detail, deadline: Instant) -> Verdict {
        let Self { goal, wants_residue, uses_laws } = self;
        let outcome = entail_with(goal, Options { uses_laws: *uses_laws }, deadline);
        let mut verdict = detail.of(outcome, |it| self.graph(it), |it| self.model(it));
        // These remarks must not cost the verdict, so they get only part of the time that is left.
        let soon = part_way(deadline, 2);
        match &mut verdict {
            Outcome::Proved(graph) => {
                graph.warning = has_no_trace(&goal.left, soon).then(|| VACUOUS.into());
                graph.frames.extend(wants_residue.then(|| "emp".into()));
            }
            Outcome::Refuted(model) if *wants_residue => {
                let text = residue(goal, soon).map(|rest| self.printer().effect(&rest));
                model.residue = Some(text.unwrap_or_else(|| "none found".into()));
            }
            _ => {}
        }
        verdict
    }

    fn printer(&self) -> Printer<'_> {
        Printer { syntax: Syntax::Entailment, names: &self.goal.names }
    }

    fn graph(&self, proof: &Proof) -> ProofGraph {
        let printer = self.printer();
        let shown = proof.iter().map(|graph| {
            graph.map(|sequent, rule| (printer.sequent(sequent), printer.rule(sequent, rule)))
        });
        ProofGraph::new(shown)
    }

    fn model(&self, Counterexample { values, choices, trace }: &Counterexample) -> CounterModel {
        let printer = self.printer();
        let stack = values.iter().chain(choices).map(|(var, value)| Named {
            name: printer.term(&Term::from(var.clone())).into(),
            value: printer.term(value),
        });
        CounterModel {
            stack: stack.collect(),
            trace: Some(printer.events(&trace.events())),
            ..CounterModel::default()
        }
    }
}
