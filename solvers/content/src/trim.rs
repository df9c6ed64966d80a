//! Keeps the facts, instances and lemmas that the queries need, as a model.

use std::collections::BTreeSet;

use hornpipe_logic::{Cause, ClauseId, Instance, Law, Lemma, Model, PredicateId, Reasons, Term};
use hornpipe_smt::{Answer, Solver};
use index_vec::IndexVec;
use itertools::Itertools;

use crate::knowledge::{Formulas, Knowledge, said_of};
use crate::prover::Prover;

/// A model of the rules and of `queries`, which the facts exclude.
pub(crate) fn model(
    knowledge: &Knowledge,
    prover: &mut Prover,
    queries: &[ClauseId],
) -> Result<Model, Cause> {
    let clauses = &knowledge.system.clauses;
    let mut needed: Formulas = vec![Vec::new(); knowledge.facts.len()].into();
    let mut used = IndexVec::<ClauseId, _>::from(vec![Vec::new(); clauses.len()]);
    let mut pending: BTreeSet<_> = queries.iter().copied().collect();
    while let Some(id) = pending.pop_last() {
        let (facts, instances) = needs(knowledge, prover, id, &needed)?;
        used[id] = instances;
        for (predicate, fact) in facts {
            if !needed[predicate].contains(fact) {
                needed[predicate].push(fact.clone());
                let concludes = |id: &ClauseId| {
                    clauses[*id].head.atom().is_some_and(|it| it.predicate == predicate)
                };
                pending.extend(clauses.indices().filter(concludes));
            }
        }
    }
    let is_kept = |id: &ClauseId| clauses[*id].head.atom().is_some() || queries.contains(id);
    let used = clauses.indices().filter(is_kept).map(|id| std::mem::take(&mut used[id])).collect();
    let formulas = knowledge.facts.iter().zip(&needed);
    let formulas = formulas
        .map(|(all, needed)| Term::and(all.iter().filter(|it| needed.contains(it)).cloned()));
    Ok(Model {
        functions: prover.signature.functions.clone(),
        formulas: formulas.collect(),
        joint: Vec::new(),
        reasons: Some(reasons(&prover.lemmas, used)),
    })
}

type Fact<'a> = (PredicateId, &'a Term);

/// What one clause needs, beyond what is `needed` already, to give what is needed of its head.
fn needs<'a>(
    knowledge: &'a Knowledge,
    prover: &mut Prover,
    id: ClauseId,
    needed: &Formulas,
) -> Result<(Vec<Fact<'a>>, Vec<Instance>), Cause> {
    let clause = &knowledge.system.clauses[id];
    let mut instances = knowledge.used[id].iter().unique().cloned().collect_vec();
    let (mut facts, mut formulas) = (Vec::new(), Vec::new());
    for atom in &clause.body {
        let spare = knowledge.facts[atom.predicate]
            .iter()
            .filter(|it| !needed[atom.predicate].contains(it));
        for fact in spare {
            facts.push((atom.predicate, fact));
            formulas.push(fact.instantiate(&atom.arguments));
        }
    }
    if facts.is_empty() {
        return Ok((facts, instances));
    }
    formulas.extend(instances.iter().map(|instance| prover.formula(instance)));
    let denied = clause.head.atom().map(|head| Term::and(said_of(needed, head)).not());
    let given = clause.body.iter().flat_map(|atom| said_of(needed, atom));
    let given = Term::and(given.chain(denied).chain([clause.constraint.clone()]));
    let core = prover.solver().scoped(|solver| {
        solver.assert(&given);
        small_core(solver, &formulas, facts.len())
    })?;
    let mut positions = 0..;
    let mut is_in_core = || positions.next().is_some_and(|at| core.contains(&at));
    facts.retain(|_| is_in_core());
    instances.retain(|_| is_in_core());
    Ok((facts, instances))
}

/// Positions of `formulas` that are unsatisfiable, and would not be without one of the first `costly`.
fn small_core(solver: &mut Solver, formulas: &[Term], costly: usize) -> Result<Vec<usize>, Cause> {
    let mut core_within = |positions: Vec<usize>| {
        let assumptions = positions.iter().map(|at| formulas[*at].clone()).collect_vec();
        match solver.check_assuming(&assumptions) {
            Answer::Unsat => Ok(solver.core().into_iter().map(|at| positions[at]).collect_vec()),
            Answer::Sat => Err(Cause::Unconfirmed("a fact does not follow any more".into())),
            Answer::Unknown(cause) => Err(cause),
        }
    };
    // Each fact was proved before, so where Z3 now runs out of steps, all of them stay.
    let mut core = match core_within((0..formulas.len()).collect()) {
        Err(Cause::GaveUp(_)) => return Ok((0..formulas.len()).collect()),
        core => core?,
    };
    for dropped in (0..costly).rev() {
        if core.contains(&dropped) {
            let others = core.iter().copied().filter(|at| *at < costly && *at != dropped);
            core = core_within(others.chain(costly..formulas.len()).collect()).unwrap_or(core);
        }
    }
    Ok(core)
}

/// The instances of the clauses, with those of `lemmas` that they rest on.
fn reasons(lemmas: &[Lemma], mut clauses: IndexVec<ClauseId, Vec<Instance>>) -> Reasons {
    let position = |instance: &Instance| match instance.law {
        Law::Lemma(position) => Some(position),
        Law::Definition(_) => None,
    };
    let mut kept: BTreeSet<_> = clauses.iter().flatten().filter_map(position).collect();
    for (at, lemma) in lemmas.iter().enumerate().rev() {
        if kept.contains(&at) {
            kept.extend(lemma.instances.iter().filter_map(position));
        }
    }
    let mut lemmas = kept.iter().map(|at| lemmas[*at].clone()).collect_vec();
    for instance in
        clauses.iter_mut().chain(lemmas.iter_mut().map(|it| &mut it.instances)).flatten()
    {
        if let Some(old) = position(instance) {
            instance.law = Law::Lemma(kept.range(..old).count());
        }
    }
    Reasons { lemmas, clauses }
}
