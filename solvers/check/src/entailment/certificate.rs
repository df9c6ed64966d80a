//! Checks that an entailment holds.

use std::time::Instant;

use hornpipe_logic::heap::{
    Certificate, Definitions, Entailment, Heap, Role, Rule, Sequent, SequentProof, Shape, Slot,
    Summary,
};
use hornpipe_logic::{Term, Var};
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
    pub(crate) fn check_summaries(&self) -> Result<(), String> {
        let shapes = &self.definitions.shapes;
        require(self.summaries.len() == shapes.len(), "each predicate needs summaries")?;
        for (shape, summaries) in shapes.iter().zip(self.summaries) {
            let mut terms =
                summaries.iter().flat_map(|summary| summary.pure.iter().chain(&summary.owns));
            let roles = shape.parameters.iter().map(|slot| slot.role).collect_vec();
            require(terms.all(|it| is_within(it, &roles)), "a summary has stray variables")?;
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

    pub(crate) fn check(&self, goal: &Sequent, proof: &SequentProof) -> Result<(), String> {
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

/// Whether variable number `i` of `term` always has the sort of `roles[i]`.
pub(super) fn is_within(term: &Term, roles: &[Role]) -> bool {
    let is_known = |var: &Var| roles.get(var.id as usize).is_some_and(|it| it.sort() == var.sort);
    term.as_var().map_or_else(|| term.vars().iter().all(is_known), is_known)
}

/// Whether `heap` is well-formed over variables with `roles`.
pub(crate) fn fits(heap: &Heap, roles: &[Role], definitions: &Definitions) -> bool {
    let agree = |terms: &[Term], slots: &[Slot]| {
        terms.iter().map(|it| it.sort().clone()).eq(slots.iter().map(|it| it.role.sort()))
    };
    let Definitions { records, shapes } = definitions;
    heap.exists.is_empty()
        && heap.terms().all(|term| is_within(term, roles))
        && (heap.cells.iter())
            .all(|cell| records.get(cell.record).is_some_and(|it| agree(&cell.fields, &it.fields)))
        && heap.instances.iter().all(|instance| {
            shapes.get(instance.shape).is_some_and(|it| agree(&instance.arguments, &it.parameters))
        })
}

fn is_well_formed(sequent: &Sequent, definitions: &Definitions) -> bool {
    let all = [&sequent.free[..], &sequent.bound].concat();
    fits(&sequent.left, &sequent.free, definitions)
        && sequent.outside.iter().all(|address| is_within(address, &sequent.free))
        && sequent.right.iter().all(|case| fits(case, &all, definitions))
}
