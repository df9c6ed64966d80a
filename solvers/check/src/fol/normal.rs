//! Solves the equations of a sequent, so that rules need not mention them.

use hornpipe_logic::fol::{Atom, Case, Predicate, Sequent, Term, Unifier, fresh_ids};
use hornpipe_logic::{Tag, TracePair};
use indexmap::IndexSet;
use itertools::Itertools;
use rustc_hash::FxBuildHasher;

/// `left |- right` without equations or repeats on the left, and `trace` redirected from the
/// positions of `left` to the new ones. There is none if `left` is plainly false.
pub(super) fn assume(
    left: &[Atom],
    right: &[Case],
    mut trace: Vec<TracePair>,
) -> Option<(Sequent, Vec<TracePair>)> {
    let unifier = solve(left)?;
    let mut atoms = IndexSet::<Atom, FxBuildHasher>::default();
    let mut positions = Vec::new();
    for atom in left.iter().map(|atom| unifier.apply(atom)) {
        let position = match atom.predicate {
            Predicate::Equal => 0,
            Predicate::Distinct if atom.terms.iter().all_equal() => return None,
            _ => atoms.insert_full(atom).0,
        };
        positions.push(position as Tag);
    }
    trace.iter_mut().for_each(|pair| pair.to = positions[pair.to as usize]);
    let right = right.iter().map(|case| case.iter().map(|atom| unifier.apply(atom)).collect());
    let right = right.filter_map(simplify).unique().collect();
    Some((Sequent { left: vec![atoms.into_iter().collect()], right }, trace))
}

/// The most general solution of the equations among `atoms`.
fn solve(atoms: &[Atom]) -> Option<Unifier> {
    let mut unifier = Unifier::default();
    let mut equations = atoms.iter().filter(|atom| atom.predicate == Predicate::Equal);
    let is_solved =
        equations.all(|atom| atom.terms.iter().tuple_windows().all(|(a, b)| unifier.unify(a, b)));
    is_solved.then_some(unifier)
}

/// An equivalent case of the right side, whose equations all have a free variable on one side and
/// whose existentials are numbered in order. There is none if it is plainly false.
pub(super) fn simplify(mut case: Case) -> Option<Case> {
    if case.iter().any(|atom| atom.predicate == Predicate::Equal) {
        let first = fresh_ids(&case).0;
        solve(&case.iter().map(|atom| atom.open(first)).collect_vec())?;
    }
    let mut position = 0;
    while let Some(atom) = case.get(position).cloned() {
        match (atom.predicate, &atom.terms[..]) {
            (Predicate::Distinct, [a, b]) if a == b => return None,
            (Predicate::Equal, [a, b]) if a == b => drop(case.remove(position)),
            (Predicate::Equal, [Term::App(_, a), Term::App(_, b)]) => {
                let parts = a.iter().zip(&**b).map(|(a, b)| Atom::equal(a.clone(), b.clone()));
                case.splice(position..=position, parts);
            }
            (
                Predicate::Equal,
                [bound @ Term::Exists(_), value] | [value, bound @ Term::Exists(_)],
            ) => {
                let put = |atom: &Atom| atom.replace(|term| (term == bound).then(|| value.clone()));
                case = case.iter().map(put).collect();
                position = 0;
            }
            _ => position += 1,
        }
    }
    let mut order = IndexSet::<u32, FxBuildHasher>::default();
    let mut renumber = |term: &Term| match term {
        Term::Exists(id) => Some(Term::Exists(order.insert_full(*id).0 as u32)),
        _ => None,
    };
    Some(case.iter().map(|atom| atom.replace(&mut renumber)).unique().collect())
}
