//! Lemmas that would give a goal, or a part of it, and that survive testing.
//!
//! An induction often fails because its hypothesis says too little. So a lemma keeps one conjunct
//! of the right side, as few assumptions as tests allow, and variables in place of terms.
//!
//! It may also say that a relation of the goal is a function, or is symmetric.

use hornpipe_cyclic::Premise;
use hornpipe_logic::fol::{Atom, Case, Problem, Sequent, Term, fresh_ids};
use itertools::Itertools;
use petgraph::unionfind::UnionFind;

use crate::link::using;
use crate::resolve::derive;
use crate::strategy::{Inference, Strategy, fresh_atoms};

/// A sequent, and the values at which it is of use.
type Lemma = (Sequent, Vec<Term>);

pub(crate) fn lemmas(strategy: &mut Strategy, goal: &Sequent) -> Vec<Inference> {
    let (problem, left) = (strategy.problem, &goal.left[0]);
    let fresh = fresh_atoms(problem, left).map(|at| left[at].clone()).collect_vec();
    let mut lemmas = strengthenings(strategy, goal, &fresh);
    let properties = functionality(&fresh).map(|lemma| {
        let values = (0..lemma.fresh_id()).map(Term::Var).collect();
        (lemma, values)
    });
    let properties = properties.chain(fresh.iter().flat_map(symmetries));
    lemmas.extend(properties.filter(|(lemma, _)| strategy.is_plausible(lemma)));
    let new = lemmas.into_iter().unique().filter(|(lemma, _)| lemma != goal);
    let inferences = new.filter_map(|(lemma, values)| {
        using(problem, goal, &lemma, values, |trace| Premise::goal(lemma.clone(), trace))
    });
    inferences.map(|inference| inference.costing(1)).collect()
}

/// Where the right side falls into parts that share no variable, the use as a lemma of the first
/// that is still wanted. Proved together, their cases would multiply.
pub(crate) fn independent_part(strategy: &mut Strategy, goal: &Sequent) -> Option<Inference> {
    let (problem, left) = (strategy.problem, &goal.left[0]);
    let [case] = &goal.right[..] else { return None };
    if case.len() < 2 || fresh_ids(case).1 > 0 {
        return None;
    }
    let mut classes = UnionFind::new(goal.fresh_id() as usize);
    for variables in goal.atoms().map(variables) {
        variables.iter().for_each(|other| _ = classes.union(variables[0], *other));
    }
    let class = |atom: &Atom| variables(atom).first().map(|it| classes.find(*it));
    if case.iter().filter_map(class).all_equal() {
        return None;
    }
    let is_wanted = |atom: &&Atom| derive(problem, left, std::slice::from_ref(atom)).is_err();
    let first = class(case.iter().find(is_wanted)?)?;
    let part =
        |atoms: &Case| vec![atoms.iter().filter(|it| class(it) == Some(first)).cloned().collect()];
    let lemma = Some(Sequent { left: part(left), right: part(case) });
    let lemma = lemma.filter(|it| strategy.is_plausible(it))?;
    let values = (0..lemma.fresh_id()).map(Term::Var).collect();
    using(problem, goal, &lemma, values, |trace| Premise::goal(lemma.clone(), trace))
}

fn variables(atom: &Atom) -> Vec<u32> {
    let mut found = Vec::new();
    atom.visit(|term| {
        if let Term::Var(id) = term {
            found.push(*id);
        }
    });
    found
}

fn strengthenings(strategy: &mut Strategy, goal: &Sequent, fresh: &[Atom]) -> Vec<Lemma> {
    let (right, first) = (focus(strategy.problem, goal), goal.fresh_id());
    let disequations = goal.left[0].iter().filter(|atom| atom.relation().is_none());
    let assumptions = fresh.iter().chain(disequations).cloned().collect_vec();
    let starts = 0..assumptions.len().max(1);
    let lean = Sequent { left: vec![assumptions], right: right.clone() };
    let pared = starts.map(|start| pare(strategy, lean.clone(), start)).unique().collect_vec();
    let mut lemmas =
        pared.into_iter().map(|lemma| generalise(strategy, lemma, first)).collect_vec();
    // An atom that has been taken apart says something again once its term is a variable.
    let (general, values) = generalise(strategy, Sequent { left: goal.left.clone(), right }, first);
    if values.len() > first as usize {
        lemmas.push((pare(strategy, general, 0), values));
    }
    lemmas
}

/// Of a conjunction, the first atom that is still wanted and stands alone.
fn focus(problem: &Problem, goal: &Sequent) -> Vec<Case> {
    let [case] = &goal.right[..] else { return goal.right.clone() };
    let mut alone =
        case.iter().filter(|atom| fresh_ids([*atom]).1 == 0).map(|atom| vec![atom.clone()]);
    vec![alone.find(|part| derive(problem, &goal.left[0], part).is_err()).unwrap_or(case.clone())]
}

/// That two atoms which differ in one argument do not.
fn functionality(atoms: &[Atom]) -> impl Iterator<Item = Sequent> {
    let alike = atoms.iter().tuple_combinations().filter(|(a, b)| a.predicate == b.predicate);
    alike.filter(|(a, _)| a.terms.len() > 1).filter_map(|(a, b)| {
        let (x, y) = a.terms.iter().zip(&b.terms).filter(|(x, y)| x != y).exactly_one().ok()?;
        let right = vec![vec![Atom::equal(x.clone(), y.clone())]];
        Some(Sequent { left: vec![vec![a.clone(), b.clone()]], right })
    })
}

/// That the relation of `atom` lets two of its arguments change places, with the values to use.
fn symmetries(atom: &Atom) -> impl Iterator<Item = Lemma> {
    let arity = atom.terms.len();
    let general = Atom { terms: (0..arity as u32).map(Term::Var).collect(), ..*atom };
    (0..arity).tuple_combinations().map(move |(a, b)| {
        let mut swapped = general.clone();
        swapped.terms.swap(a, b);
        (
            Sequent { left: vec![vec![general.clone()]], right: vec![vec![swapped]] },
            atom.terms.clone(),
        )
    })
}

/// Drops each assumption that tests can do without, beginning at position `first`.
fn pare(strategy: &mut Strategy, mut lemma: Sequent, first: usize) -> Sequent {
    let mut order = lemma.left[0].clone();
    order.rotate_left(first);
    for atom in order {
        let mut stronger = lemma.clone();
        stronger.left[0].retain(|other| *other != atom);
        if strategy.is_plausible(&stronger) {
            lemma = stronger;
        }
    }
    lemma
}

/// Puts variables from `first` on in place of other terms, and gives the values that undo it.
fn generalise(strategy: &mut Strategy, mut lemma: Sequent, first: u32) -> Lemma {
    let mut values = (0..first).map(Term::Var).collect_vec();
    let mut terms = Vec::new();
    lemma.atoms().for_each(|atom| atom.visit(|term| terms.push(term.clone())));
    terms.retain(|term| {
        matches!(term, Term::App(..)) && !term.any(&mut |t| matches!(t, Term::Exists(_)))
    });
    for term in terms.into_iter().unique() {
        let variable = Term::Var(values.len() as u32);
        let side = |cases: &[Case]| {
            let atom = |atom: &Atom| atom.map(|inner| abstracted(inner, &term, &variable));
            cases.iter().map(|case| case.iter().map(atom).collect()).collect()
        };
        let stronger = Sequent { left: side(&lemma.left), right: side(&lemma.right) };
        if stronger != lemma && strategy.is_plausible(&stronger) {
            lemma = stronger;
            values.push(term);
        }
    }
    (lemma, values)
}

fn abstracted(term: &Term, target: &Term, variable: &Term) -> Term {
    match term {
        _ if term == target => variable.clone(),
        Term::App(symbol, operands) => Term::App(
            *symbol,
            operands.iter().map(|term| abstracted(term, target, variable)).collect(),
        ),
        _ => term.clone(),
    }
}
