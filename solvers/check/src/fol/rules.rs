//! What each rule leaves to be shown.

use hornpipe_logic::fol::{
    Atom, Case, Fact, Predicate, Problem, Rule, Sequent, Term, Unifier, fresh_ids,
};
use hornpipe_logic::{Tag, TracePair};
use itertools::Itertools;

use super::normal::{assume, simplify};

/// Sequents, each with the trace pairs that lead to it.
pub type Premises = Vec<(Sequent, Vec<TracePair>)>;

/// The premises of any rule but [`Rule::Use`], or why it does not apply to `conclusion`.
pub fn premises(problem: &Problem, conclusion: &Sequent, rule: &Rule) -> Result<Premises, String> {
    let right = &conclusion.right;
    match rule {
        Rule::Split => {
            let cases = conclusion.left.iter().map(|case| {
                assumption(case)?;
                Ok(assume(case, right, Vec::new()))
            });
            cases.flatten_ok().collect()
        }
        Rule::Cases(position) => cases(problem, conclusion, *position),
        Rule::Compare(a, b) => {
            let left = assumptions(conclusion)?;
            let cases = [Predicate::Equal, Predicate::Distinct].into_iter().map(|predicate| {
                let more =
                    [&left[..], &[Atom { predicate, terms: vec![a.clone(), b.clone()] }]].concat();
                Ok(assume(assumption(&more)?, right, kept(left)))
            });
            cases.flatten_ok().collect()
        }
        Rule::Unfold { case, atom } => unfold(problem, conclusion, *case, *atom),
        Rule::Derive { case, witnesses, facts } => {
            let wanted = right.get(*case).ok_or(MISSING)?.iter().map(|atom| {
                atom.replace(|variable| match variable {
                    Term::Exists(id) => witnesses.get(*id as usize).cloned(),
                    _ => None,
                })
            });
            derive(problem, assumptions(conclusion)?, facts, wanted).map(|()| Vec::new())
        }
        Rule::Use { .. } => Err("it has no sequent to use".into()),
    }
}

/// The premises of [`Rule::Use`], of which the first is `lemma`.
pub fn use_lemma(
    problem: &Problem,
    conclusion: &Sequent,
    lemma: &Sequent,
    values: &[Term],
    facts: &[Fact],
) -> Result<Premises, String> {
    let left = assumptions(conclusion)?;
    let is_bound = |term: &Term| term.any(&mut |term| matches!(term, Term::Exists(_)));
    if values.len() < lemma.fresh_id() as usize || values.iter().any(is_bound) {
        return Err("a variable has no value".into());
    }
    let at_values = |case: &Case| case.iter().map(|atom| atom.instantiate(values)).collect_vec();
    let wanted = at_values(assumptions(lemma)?);
    let trace = wanted.iter().zip(0..).filter_map(|(atom, to)| {
        let from = left.iter().position(|given| given == atom && atom.relation().is_some())?;
        Some(TracePair::keeps(from as Tag, to))
    });
    let mut premises = vec![(lemma.clone(), trace.collect())];
    let gained = lemma.right.iter().map(at_values).collect_vec();
    // A value may bring a variable that the conclusion does not have.
    let in_use = fresh_ids(wanted.iter().chain(gained.iter().flatten())).0;
    let first = in_use.max(fresh_id(problem, conclusion));
    derive(problem, left, facts, wanted)?;
    for case in gained.iter().filter(|case| !conclusion.right.contains(case)) {
        let more = left.iter().cloned().chain(case.iter().map(|atom| atom.open(first)));
        premises.extend(assume(&more.collect_vec(), &conclusion.right, kept(left)));
    }
    Ok(premises)
}

const MISSING: &str = "it refers to something that is not there";

fn assumptions(sequent: &Sequent) -> Result<&Case, String> {
    match &sequent.left[..] {
        [case] => assumption(case),
        _ => Err("the left side must have one case".into()),
    }
}

fn assumption(case: &Case) -> Result<&Case, String> {
    (fresh_ids(case).1 == 0).then_some(case).ok_or("the left side has an existential".into())
}

/// The first variable that is neither the sequent's nor one that the user has named.
fn fresh_id(problem: &Problem, sequent: &Sequent) -> u32 {
    sequent.fresh_id().max(problem.variables.len() as u32)
}

fn kept(left: &[Atom]) -> Vec<TracePair> {
    let tags = left.iter().positions(|atom| atom.relation().is_some());
    tags.map(|tag| TracePair::keeps(tag as Tag, tag as Tag)).collect()
}

/// An atom first holds at some stage by a production whose body held at an earlier one.
fn cases(problem: &Problem, conclusion: &Sequent, position: usize) -> Result<Premises, String> {
    let left = assumptions(conclusion)?;
    let atom = left.get(position).ok_or(MISSING)?;
    let relation = atom.relation().ok_or(MISSING)?;
    let first = fresh_id(problem, conclusion);
    let productions = &problem.relations.get(relation).ok_or(MISSING)?.productions;
    let cases = productions.iter().filter_map(|production| {
        let (head, body) = production.instance(relation, |id| Term::Var(first + id));
        let smaller = body.iter().positions(|atom| atom.relation().is_some());
        let smaller = smaller.map(|n| TracePair::shrinks(position as Tag, (left.len() + n) as Tag));
        let trace = kept(left).into_iter().chain(smaller).collect();
        let more = left.iter().cloned().chain(body).chain(equations(atom, head));
        assume(&more.collect_vec(), &conclusion.right, trace)
    });
    Ok(cases.collect())
}

fn unfold(
    problem: &Problem,
    conclusion: &Sequent,
    case: usize,
    at: usize,
) -> Result<Premises, String> {
    let trace = kept(assumptions(conclusion)?);
    let mut premise = conclusion.clone();
    let mut others = conclusion.right.get(case).ok_or(MISSING)?.clone();
    let first = fresh_ids(&others).1;
    let relation = others.get(at).and_then(Atom::relation).ok_or(MISSING)?;
    let atom = others.remove(at);
    let productions = &problem.relations.get(relation).ok_or(MISSING)?.productions;
    let ways = productions.iter().map(|production| {
        let (head, body) = production.instance(relation, |id| Term::Exists(first + id));
        equations(&atom, head).chain(body).chain(others.iter().cloned()).collect()
    });
    premise.right.splice(case..=case, ways);
    premise.right = premise.right.into_iter().filter_map(simplify).unique().collect();
    Ok(vec![(premise, trace)])
}

fn equations(atom: &Atom, head: Atom) -> impl Iterator<Item = Atom> {
    atom.terms.iter().zip(head.terms).map(|(given, due)| Atom::equal(given.clone(), due))
}

/// Checks that `facts` lead from `given` to every atom that is `wanted`.
pub(super) fn derive(
    problem: &Problem,
    given: &[Atom],
    facts: &[Fact],
    wanted: impl IntoIterator<Item = Atom>,
) -> Result<(), String> {
    let mut known = given.to_vec();
    for Fact { relation, production, values } in facts {
        let production =
            problem.relations.get(*relation).and_then(|r| r.productions.get(*production));
        let production =
            production.filter(|p| p.variables as usize == values.len()).ok_or(MISSING)?;
        let (head, body) = production.instance(*relation, |id| values[id as usize].clone());
        if !body.iter().all(|atom| is_known(&known, atom)) {
            return Err("a production is used whose body does not hold".into());
        }
        known.push(head);
    }
    let follows = wanted.into_iter().all(|atom| is_known(&known, &atom));
    follows.then_some(()).ok_or("an atom is neither assumed nor derived".into())
}

/// Whether `atom` holds wherever all of `known` do, for a reason that takes no production.
pub fn is_known(known: &[Atom], atom: &Atom) -> bool {
    match (atom.predicate, &atom.terms[..]) {
        (Predicate::Equal, [a, b]) => a == b,
        // Were the two equal, some disequation that is known would be false.
        (Predicate::Distinct, [a, b]) if fresh_ids([atom]).1 == 0 => {
            let mut unifier = Unifier::default();
            let mut distinct = known.iter().filter(|atom| atom.predicate == Predicate::Distinct);
            !unifier.unify(a, b)
                || distinct.any(|atom| unifier.apply(atom).terms.iter().all_equal())
        }
        _ => known.iter().rev().any(|other| other == atom),
    }
}
