//! Checks that an entailment holds.

use std::time::Instant;

use hornpipe_logic::heap::{
    Certificate, Definitions, Entailment, Heap, Record, Rule, Sequent, SequentProof, Shape, Summary,
};
use hornpipe_logic::{Sort, Term};
use itertools::Itertools;

use super::arithmetic::Arithmetic;
use super::rules::{Calculus, require};
use super::state::State;
use crate::check_cyclic_proof;

/// Checks that the summaries are closed under the rules, that each step of each proof is right,
/// and that the proofs meet the descent condition. So no lemma can rest on itself.
pub fn check_certificate(
    goal: &Entailment,
    certificate: &Certificate,
    deadline: Instant,
) -> Result<(), String> {
    let Certificate { summaries, proofs } = certificate;
    let (definitions, arithmetic) = (&goal.definitions, &Arithmetic::new(deadline));
    let calculus = Calculus { definitions, summaries, arithmetic };
    calculus.check_summaries()?;
    require(proofs.len() == goal.left.len(), "each case of the left side needs one proof")?;
    goal.sequents().iter().zip(proofs).try_for_each(|(goal, proof)| calculus.check(goal, proof))
}

impl Calculus<'_> {
    fn check_summaries(&self) -> Result<(), String> {
        let shapes = &self.definitions.shapes;
        require(self.summaries.len() == shapes.len(), "each predicate needs summaries")?;
        for (shape, summaries) in shapes.iter().zip(self.summaries) {
            let terms =
                summaries.iter().flat_map(|summary| summary.pure.iter().chain(&summary.owns));
            require(are_within(terms, shape.parameters.len()), "a summary has stray variables")?;
        }
        for (shape, summaries) in shapes.iter().zip(self.summaries) {
            let says_nothing = summaries.contains(&Summary::default());
            let mut bodies = shape.rules.iter().filter_map(|rule| self.body(shape, rule));
            if !says_nothing && !bodies.all(|body| self.is_summarised(&body, summaries)) {
                return Err(format!("the summaries of `{}` miss a case", shape.name));
            }
        }
        Ok(())
    }

    /// The body of `rule`, unless it is evidently contradictory.
    pub fn body(&self, shape: &Shape, rule: &Rule) -> Option<State> {
        let free = shape.parameters.iter().chain(&rule.locals).map(|slot| slot.role).collect();
        self.start(&Sequent { free, left: rule.body.clone(), ..Sequent::default() })
    }

    /// Whether `summary` follows from `state`.
    pub fn implies(&self, state: &State, summary: &Summary) -> bool {
        summary.owns.iter().all(|address| state.is_among(address, state.owned()))
            && !summary.pure.iter().any(|fact| state.facts.truth(fact) == Some(false))
            && state.facts.entail(&summary.pure, self.arithmetic)
    }

    fn is_summarised(&self, state: &State, summaries: &[Summary]) -> bool {
        summaries.iter().any(|summary| self.implies(state, summary))
            || !self.arithmetic.is_late()
                && match state.parts.iter().position(|part| part.open.len() > 1) {
                    Some(index) => {
                        self.cases(state, index).all(|it| self.is_summarised(&it, summaries))
                    }
                    None => self.is_absurd(state),
                }
    }

    fn check(&self, goal: &Sequent, proof: &SequentProof) -> Result<(), String> {
        let mut sequents = proof.nodes.iter().map(|node| &node.sequent);
        require(
            sequents.all(|it| is_well_formed(it, self.definitions)),
            "a sequent is ill-formed",
        )?;
        let checked = check_cyclic_proof(goal, proof, |node, premises| {
            let Some(state) = self.start(&node.sequent) else { return Ok(()) };
            let tactic = node.rule.as_ref().ok_or("the left side is not contradictory")?;
            let sequents = premises.iter().map(|(sequent, _)| *sequent).collect_vec();
            let mut is_justified = true;
            self.follow(state, tactic, (&node.sequent, &sequents), &mut |premise, trace| {
                is_justified &= premises[premise].1.iter().all(|pair| trace.contains(pair));
            })?;
            Ok(require(is_justified, "a trace is not justified")?)
        });
        checked.map_err(|error| error.to_string())
    }
}

fn are_within<'a>(mut terms: impl Iterator<Item = &'a Term>, count: usize) -> bool {
    terms.all(|term| {
        term.vars().iter().all(|var| (var.id as usize) < count && var.sort == Sort::Int)
    })
}

fn is_well_formed(sequent: &Sequent, definitions: &Definitions) -> bool {
    let fits = |heap: &Heap, count: usize| {
        let Definitions { records, shapes } = definitions;
        let width = |record| records.get(record).map(|it: &Record| it.fields.len());
        let arity = |shape| shapes.get(shape).map(|it: &Shape| it.parameters.len());
        heap.exists.is_empty()
            && are_within(heap.terms(), count)
            && heap.cells.iter().all(|cell| width(cell.record) == Some(cell.fields.len()))
            && heap.instances.iter().all(|it| arity(it.shape) == Some(it.arguments.len()))
    };
    let free = sequent.free.len();
    fits(&sequent.left, free)
        && are_within(sequent.outside.iter(), free)
        && sequent.right.iter().all(|case| fits(case, free + sequent.bound.len()))
}
