//! Collects the atoms of the clauses, restated over the parameters of each predicate.

use std::collections::BTreeSet;

use hornpipe_logic::{
    Atom, Clause, Comparison, Int, Kind, Linear, Op, PredicateId, Relation, Sort, System, Term,
};
use index_vec::{IndexVec, index_vec};
use indexmap::{IndexMap, IndexSet};
use itertools::Itertools;
use rustc_hash::FxBuildHasher;

use crate::view::View;

/// A predicate takes no more hints from others once it has this many.
const MAX_HINTS: usize = 80;
/// Between how many pairs of the atoms of one clause hints are carried.
const MAX_PAIRS: usize = 45;
const MAX_ATOM_SIZE: u32 = 40;

/// Where an atom comes from.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Source {
    /// A rule tests it.
    Guard,
    /// A query tests it.
    Query,
    /// It describes arguments that a clause passes.
    Argument,
}

/// How far an atom has travelled, and from where.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Origin {
    /// The number of clauses that it was carried through.
    pub(super) distance: u8,
    pub(super) source: Source,
}

/// What the clauses suggest about one predicate.
#[derive(Clone, Default)]
pub(super) struct Hints {
    /// Each stands for its negation too. The nearest come first.
    pub(super) atoms: IndexMap<Term, Origin, FxBuildHasher>,
    /// Those of them that a query tests of this predicate itself.
    pub(super) queried: IndexSet<Term, FxBuildHasher>,
    /// For each parameter that recursion changes by constants: those.
    pub(super) strides: IndexMap<Term, BTreeSet<Int>, FxBuildHasher>,
}

/// The hints for every predicate, carried forwards and backwards through up to `reach` clauses.
pub(super) fn collect(system: &System, reach: u8) -> IndexVec<PredicateId, Hints> {
    let mut hints = index_vec![Hints::default(); system.predicates.len()];
    let views = |clause| Clause::atoms(clause).map(|atom| View::new(clause, atom)).collect_vec();
    let views = system.clauses.iter().map(views).collect_vec();
    for (clause, views) in system.clauses.iter().zip(&views) {
        let source = if clause.head.atom().is_some() { Source::Guard } else { Source::Query };
        let mut tests = Vec::new();
        clause.terms().for_each(|term| collect_atoms(term, &mut tests));
        let tests = tests
            .iter()
            .filter(|t| t.size() <= MAX_ATOM_SIZE)
            .unique()
            .flat_map(branches)
            .collect_vec();
        for view in views {
            let hints = &mut hints[view.atom.predicate];
            let shapes = view.shapes.iter().map(|shape| (shape, Source::Argument));
            for (atom, source) in tests.iter().map(|test| (test, source)).chain(shapes) {
                if let Some(atom) = restate(view, atom) {
                    hints.add(&atom, Origin { distance: 0, source });
                }
            }
            if let Some(head) = clause.head.atom().filter(|h| h.predicate == view.atom.predicate) {
                hints.add_strides(view, head);
            }
        }
    }
    let bridges = views.iter().flat_map(|views| views.iter().tuple_combinations().take(MAX_PAIRS));
    let bridges = bridges.flat_map(|(a, b)| [Bridge::new(a, b), Bridge::new(b, a)]);
    let bridges: IndexSet<_, FxBuildHasher> = bridges.collect();
    for distance in 1..=reach {
        bridges.iter().for_each(|bridge| bridge.carry(&mut hints, distance));
    }
    hints.iter_mut().for_each(|hints| hints.atoms.sort_by(|_, a, _, b| a.cmp(b)));
    hints
}

/// How a clause relates the parameters of two of its atoms.
#[derive(PartialEq, Eq, Hash)]
struct Bridge {
    from: PredicateId,
    to: PredicateId,
    /// Each parameter of the first in terms of those of the second, where they determine it.
    parameters: Vec<Option<Term>>,
}

impl Bridge {
    fn new(from: &View, to: &View) -> Bridge {
        let parameters = from.atom.arguments.iter().map(|argument| restate(to, argument)).collect();
        Bridge { from: from.atom.predicate, to: to.atom.predicate, parameters }
    }

    fn carry(&self, hints: &mut IndexVec<PredicateId, Hints>, distance: u8) {
        // Going round a loop again and again only shifts constants.
        if hints[self.to].atoms.len() >= MAX_HINTS || self.from == self.to && distance > 1 {
            return;
        }
        let lost =
            &mut |t: &Term| t.as_var().is_some_and(|v| self.parameters[v.id as usize].is_none());
        let atoms = hints[self.from].atoms.iter();
        let atoms =
            atoms.filter(|(atom, origin)| origin.distance + 1 == distance && !atom.any(lost));
        let carried = atoms.take(MAX_HINTS).filter_map(|(atom, origin)| {
            let moved = atom.substitute(&|var| self.parameters[var.id as usize].clone());
            (self.from != self.to || moved != *atom).then_some((moved, origin.source))
        });
        for (atom, source) in carried.collect_vec() {
            hints[self.to].add(&atom, Origin { distance, source });
        }
    }
}

/// A term of a clause over the parameters of one of its atoms, if they determine it.
fn restate(view: &View, term: &Term) -> Option<Term> {
    let resolved = view.resolve(Some(term).filter(|term| term.size() <= MAX_ATOM_SIZE)?);
    // In normal form, variables may cancel.
    let normal = || Comparison::of(&resolved).map(|comparison| comparison.to_term());
    view.over_parameters(&resolved).or_else(|| view.over_parameters(&normal()?))
}

impl Hints {
    fn add(&mut self, atom: &Term, origin: Origin) {
        let mut atoms = Vec::new();
        if atom.size() <= MAX_ATOM_SIZE {
            branches(atom).iter().for_each(|variant| collect_atoms(variant, &mut atoms));
        }
        for atom in atoms {
            let atom = Comparison::of(&atom).map_or(atom, |c| canonical(c).to_term());
            if atom.fresh_id() > 0 {
                if origin == (Origin { distance: 0, source: Source::Query }) {
                    self.queried.insert(atom.clone());
                }
                let known = self.atoms.entry(atom).or_insert(origin);
                *known = origin.min(*known);
            }
        }
    }

    fn add_strides(&mut self, view: &View, head: &Atom) {
        for (argument, id) in head.arguments.iter().zip(0..).filter(|a| *a.0.sort() == Sort::Int) {
            let before = Term::var(view.first_parameter + id, Sort::Int);
            for after in branches(&view.resolve(argument)) {
                let change = Linear::of(&after.minus(&before));
                if change.parts().is_empty() && !change.constant.is_zero() {
                    let strides = self.strides.entry(Term::var(id, Sort::Int)).or_default();
                    strides.insert(change.constant);
                }
            }
        }
    }
}

/// Of a comparison and its negation, always the same one.
fn canonical(comparison: Comparison) -> Comparison {
    let downwards = comparison.form().parts().first().is_some_and(|(_, c)| *c < Int::ZERO);
    if comparison.relation() == Relation::Ne || downwards {
        comparison.negated()
    } else {
        comparison
    }
}

/// The formulas in `term` that are not made of others by connectives.
fn collect_atoms(term: &Term, atoms: &mut Vec<Term>) {
    term.visit(&mut |part| {
        let is_atom = match part.kind() {
            Kind::App(Op::Eq, sides) => *sides[0].sort() != Sort::Bool,
            Kind::App(op, _) => !matches!(op, Op::Not | Op::And | Op::Or | Op::Ite),
            _ => false,
        };
        if is_atom && *part.sort() == Sort::Bool {
            atoms.push(part.clone());
        }
    });
}

/// A few of the terms that `term` becomes as its conditionals go one way or the other.
fn branches(term: &Term) -> Vec<Term> {
    const LIMIT: usize = 6;
    match term.as_app() {
        _ if !term.any(&mut |part| matches!(part.as_app(), Some((Op::Ite, _)))) => {
            vec![term.clone()]
        }
        Some((Op::Ite, [_, yes, no])) => {
            branches(yes).into_iter().chain(branches(no)).take(LIMIT).collect()
        }
        Some((op, operands)) => {
            let choices = operands.iter().map(branches).multi_cartesian_product().take(LIMIT);
            choices.map(|operands| Term::app(op.clone(), operands, term.sort().clone())).collect()
        }
        None => vec![term.clone()],
    }
}
