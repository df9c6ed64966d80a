//! Keeps the facts, instances and lemmas that the queries need, as a model.

use std::collections::BTreeSet;

use hornpipe_logic::{ClauseId, Instance, Law, Lemma, Model, PredicateId, Reasons, Term};
use hornpipe_smt::Answer;
use index_vec::IndexVec;
use itertools::{Either, Itertools};

use crate::knowledge::{Formulas, Knowledge, said_of};
use crate::prover::Prover;

/// A model of the rules and of `queries`, which the facts exclude.
pub(crate) fn model(knowledge: &Knowledge, prover: &mut Prover, queries: &[ClauseId]) -> Model {
    let clauses = &knowledge.system.clauses;
    let mut needed: Formulas = vec![Vec::new(); knowledge.facts.len()].into();
    let mut used = IndexVec::<ClauseId, _>::from(vec![Vec::new(); clauses.len()]);
    let mut pending: BTreeSet<_> = queries.iter().copied().collect();
    while let Some(id) = pending.pop_last() {
        let (facts, instances) = needs(knowledge, prover, id, &needed);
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
    Model {
        functions: prover.signature.functions.clone(),
        formulas: formulas.collect(),
        joint: Vec::new(),
        reasons: Some(reasons(prover, used)),
    }
}

type Fact<'a> = (PredicateId, &'a Term);

/// What one clause needs, beyond what is `needed` already, to give what is needed of its head.
fn needs<'a>(
    knowledge: &'a Knowledge,
    prover: &mut Prover,
    id: ClauseId,
    needed: &Formulas,
) -> (Vec<Fact<'a>>, Vec<Instance>) {
    let clause = &knowledge.system.clauses[id];
    let spare = clause.body.iter().flat_map(|atom| {
        let facts = knowledge.facts[atom.predicate].iter();
        facts.filter(|it| !needed[atom.predicate].contains(it)).map(move |fact| (atom, fact))
    });
    let facts = spare.map(|(atom, fact)| {
        (Premise::Fact((atom.predicate, fact)), fact.instantiate(&atom.arguments))
    });
    let instances =
        knowledge.used[id].iter().unique().map(|it| (Premise::Instance(it), prover.formula(it)));
    let premises = instances.chain(facts).collect();
    let denied = clause.head.atom().map(|head| Term::and(said_of(needed, head)).not());
    let given = clause.body.iter().flat_map(|atom| said_of(needed, atom));
    core(prover, &Term::and(given.chain(denied).chain([clause.constraint.clone()])), premises)
}

/// Something that a proof may do without.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Premise<'a> {
    Fact(Fact<'a>),
    Instance(&'a Instance),
}

impl Premise<'_> {
    /// Whether doing without `other` means doing without this one. A definition needs no proof,
    /// so nothing is gained by doing without it.
    fn goes_with(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Instance(a), Self::Instance(b)) => a.law == b.law && position(a).is_some(),
            _ => self == other,
        }
    }
}

/// Some of `premises` that contradict `given`, as all do, with no fact or lemma to spare.
fn core<'a>(
    prover: &mut Prover,
    given: &Term,
    mut premises: Vec<(Premise<'a>, Term)>,
) -> (Vec<Fact<'a>>, Vec<Instance>) {
    let mut needed = premises.iter().map(|it| it.0).collect_vec();
    if needed.iter().any(|it| it.goes_with(it)) {
        prover.solver().scoped(|solver| {
            solver.assert(given);
            let mut core_of = |premises: &[(Premise<'a>, Term)]| {
                let formulas = premises.iter().map(|it| it.1.clone()).collect_vec();
                let is_enough = solver.check_assuming(&formulas) == Answer::Unsat;
                is_enough.then(|| solver.core().into_iter().map(|at| premises[at].0).collect())
            };
            needed = core_of(&premises).unwrap_or(needed.clone());
            let mut kept = Vec::<Premise>::new();
            while let Some(&doubted) = needed
                .iter()
                .rfind(|it| it.goes_with(it) && !kept.iter().any(|other| it.goes_with(other)))
            {
                premises
                    .retain(|it| matches!(it.0, Premise::Instance(_)) || needed.contains(&it.0));
                let others =
                    premises.iter().filter(|it| !it.0.goes_with(&doubted)).cloned().collect_vec();
                match core_of(&others) {
                    Some(smaller) => (needed, premises) = (smaller, others),
                    None => kept.push(doubted),
                }
            }
        });
    }
    needed.into_iter().partition_map(|premise| match premise {
        Premise::Fact(fact) => Either::Left(fact),
        Premise::Instance(instance) => Either::Right(instance.clone()),
    })
}

/// The position of the lemma that `instance` is of.
fn position(instance: &Instance) -> Option<usize> {
    match instance.law {
        Law::Lemma(position) => Some(position),
        Law::Definition(_) => None,
    }
}

/// The instances of the clauses, with the lemmas that they rest on.
fn reasons(prover: &mut Prover, mut clauses: IndexVec<ClauseId, Vec<Instance>>) -> Reasons {
    let mut kept: BTreeSet<_> = clauses.iter().flatten().filter_map(position).collect();
    let mut lemmas = Vec::new();
    for at in (0..prover.lemmas.len()).rev() {
        if !kept.contains(&at) {
            continue;
        }
        let lemma = prover.lemmas[at].clone();
        let (own, others): (Vec<_>, Vec<_>) =
            lemma.instances.iter().partition(|it| position(it) == Some(at));
        let given =
            own.iter().map(|it| lemma.hypothesis(&it.arguments)).chain([lemma.formula.not()]);
        let premises =
            others.into_iter().map(|it| (Premise::Instance(it), prover.formula(it))).collect();
        let (_, mut instances) = core(prover, &Term::and(given), premises);
        kept.extend(instances.iter().filter_map(position));
        instances.extend(own.into_iter().cloned());
        lemmas.insert(0, Lemma { instances, ..lemma });
    }
    for instance in
        clauses.iter_mut().chain(lemmas.iter_mut().map(|it| &mut it.instances)).flatten()
    {
        if let Some(old) = position(instance) {
            instance.law = Law::Lemma(kept.range(..old).count());
        }
    }
    Reasons { lemmas, clauses }
}
