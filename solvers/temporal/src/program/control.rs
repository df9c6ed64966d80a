//! Copies of cuts for the values of their flags and states, so that a state machine unfolds.

use hornpipe_logic::blocks::{Blocks, End};
use hornpipe_logic::effect::plainly_implies;
use hornpipe_logic::{Atom, Binder, Op, PredicateId, Sort, Term};
use indexmap::IndexSet;
use rustc_hash::FxBuildHasher;

use super::rule::{Fate, Rule};
use super::simplify::constant_in;

/// The most copies that are made.
const MOST_COPIES: usize = 32;
/// A variable that is always between zero and this is taken for a state.
const MOST_VALUES: u8 = 16;

/// The cuts, which keep their numbers, and then the copies.
pub(super) struct Copies<'a> {
    blocks: &'a Blocks,
    /// Each is a cut, with constants for some of its variables.
    copies: IndexSet<(PredicateId, Vec<(u32, Term)>), FxBuildHasher>,
    limit: usize,
}

impl<'a> Copies<'a> {
    /// Unless they are `wanted`, no copies are made.
    pub(super) fn new(blocks: &'a Blocks, wanted: bool) -> Self {
        let copies = blocks.cuts.indices().map(|cut| (cut, Vec::new())).collect();
        Self { blocks, copies, limit: blocks.cuts.len() + if wanted { MOST_COPIES } else { 0 } }
    }

    /// The cut of which `copy` is one.
    pub(super) fn original(&self, copy: PredicateId) -> PredicateId {
        self.copies[copy.index()].0
    }

    pub(super) fn state(&self, copy: PredicateId) -> Vec<Term> {
        Binder::vars(&self.blocks.cuts[self.original(copy)].predicate.parameters, 0)
    }

    pub(super) fn rules(&self, copy: PredicateId) -> Vec<Rule> {
        let (cut, constants) = &self.copies[copy.index()];
        let paths = self.blocks.paths.iter().filter(|path| path.from == Some(*cut));
        let constant = |id| constants.iter().find(|it| it.0 == id).map(|it| it.1.clone());
        let rules = paths.flat_map(|path| Rule::of(path, self.blocks));
        rules.map(|rule| rule.substitute(&|var| constant(var.id))).collect()
    }

    /// Sends each call of `rule` to the copy for what is known of its arguments.
    pub(super) fn direct(&mut self, Rule { guard, calls, fate, .. }: &mut Rule) {
        let last = if let Fate::Stay(atom) = fate { Some(atom) } else { None };
        for Atom { predicate, arguments } in calls.iter_mut().map(|it| &mut it.0.start).chain(last)
        {
            let cut = self.original(*predicate);
            let values = arguments.iter().map(|it| it.substitute(&|var| constant_in(guard, var)));
            let known = (0..).zip(values).filter(|(position, value)| {
                value.fresh_id() == 0
                    && self.is_control(cut, Term::var(*position, value.sort().clone()))
            });
            let copy = (cut, known.collect());
            if self.copies.len() < self.limit || self.copies.contains(&copy) {
                *predicate = PredicateId::new(self.copies.insert_full(copy).0);
            }
        }
    }

    /// Whether a variable of `cut` looks like a flag or a state, rather than a counter.
    fn is_control(&self, cut: PredicateId, variable: Term) -> bool {
        let (paths, position) = (&self.blocks.paths, variable.fresh_id() as usize - 1);
        let is_small = || {
            let range =
                Term::and([Term::int(0).le(&variable), variable.le(&Term::int(MOST_VALUES))]);
            let mut leaving = paths.iter().filter(|path| path.from == Some(cut));
            leaving.all(|path| plainly_implies(&path.condition(), &range))
        };
        let mut incoming = paths.iter().filter_map(|path| match &path.end {
            End::Reach(atom) | End::Enter(_, atom) if atom.predicate == cut => {
                Some((path, &atom.arguments[position]))
            }
            _ => None,
        });
        let is_computed = incoming.any(|(path, value)| {
            matches!(value.as_app(), Some((Op::Add | Op::Mul | Op::Div, _)))
                || value.as_var().is_some()
                    && path.calls().any(|call| call.arguments.contains(value))
        });
        *variable.sort() == Sort::Bool || !is_computed || is_small()
    }
}
