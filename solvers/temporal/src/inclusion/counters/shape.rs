//! The shape of a sequent: what it looks like whatever its counters have come to.

use hornpipe_logic::effect::{Case, Events, Sequent, Substitution, lookup};
use hornpipe_logic::{Comparison, Int, Linear, Sort, Term, Var};
use itertools::Itertools;
use rustc_hash::FxHashSet;

use super::Keep;
use crate::inclusion::threads::free_part;

/// A constant exponent up to this is counted down in the shapes themselves.
pub(super) const SMALL: u32 = 8;
/// The most threads that may differ only in their exponents.
const MOST_ALIKE: usize = 3;

/// Tells the exponents of the goal from those that unfolding has changed.
pub(super) struct Shapes {
    written: FxHashSet<Term>,
    first_register: u32,
}

impl Shapes {
    pub(super) fn new(goal: &Sequent) -> Self {
        let sides = goal.right.iter().map(|case| &case.events).chain([&goal.left]);
        Self { written: sides.flat_map(Events::terms).collect(), first_register: goal.fresh_id() }
    }

    pub(super) fn has_register(&self, term: &Term) -> bool {
        term.vars().iter().any(|var| var.id >= self.first_register)
    }

    /// The shape of `sequent`, with a register for each changed exponent, and their values.
    pub(super) fn of(&self, sequent: &Sequent) -> (Sequent, Substitution) {
        let mut values = Substitution::new();
        let left = self.abstracted(&sequent.left.clone().into(), &mut values).events;
        let right = sequent.right.iter().map(|case| self.abstracted(case, &mut values)).collect();
        (Sequent { guard: sequent.guard.clone(), left, right }, values)
    }

    /// The threads to keep, in an order that depends on their shapes. Of those with the same shape,
    /// it goes by their exponents at `point`. There is no answer if they are too many.
    pub(super) fn arrange(
        &self,
        threads: Vec<Case>,
        keep: Keep,
        point: &[(Var, Term)],
    ) -> Option<Vec<Case>> {
        let keyed = threads.into_iter().unique().map(|case| {
            let mut values = Substitution::new();
            let shape = self.abstracted(&case, &mut values);
            let counts = values.iter().map(|(_, value)| value.substitute(&lookup(point)));
            (shape, counts.collect_vec(), case)
        });
        let mut kept = Vec::new();
        for (_, alike) in &keyed.sorted().chunk_by(|it| it.0.clone()) {
            let mut alike = alike.map(|it| it.2).collect_vec();
            match keep {
                Keep::All if alike.len() > MOST_ALIKE => return None,
                Keep::All => kept.append(&mut alike),
                Keep::Least => kept.extend(alike.into_iter().next()),
                Keep::Greatest => kept.extend(alike.pop()),
            }
        }
        Some(kept)
    }

    fn abstracted(&self, case: &Case, values: &mut Substitution) -> Case {
        let mut with_register = |form: &Linear| {
            let free = free_part(case, form);
            if free == Linear::default() {
                return form.clone();
            }
            let register = Var { id: self.first_register + values.len() as u32, sort: Sort::Int };
            values.push((register.clone(), free.to_term()));
            form.clone() - free + Linear::of(&register.into())
        };
        let events = case.events.map_terms(&mut |term| {
            let is_small = term.as_int().is_some_and(|it| *it <= Int::from(SMALL));
            match is_small || *term.sort() != Sort::Int || self.written.contains(term) {
                true => term.clone(),
                false => with_register(&Linear::of(term)).to_term(),
            }
        });
        let guard = case.guard.conjuncts().iter().map(|part| match Comparison::of(part) {
            Some(it) => Comparison::new(with_register(it.form()), it.relation()).to_term(),
            None => part.clone(),
        });
        Case { bound: case.bound.clone(), guard: Term::and(guard), events }
    }
}
