//! Cuts with conjectures: a more general goal, or a lemma that folds some atoms.

use hornpipe_check::entailment::State;
use hornpipe_logic::heap::{Heap, Instance, Role, Sequent, ShapeId, Step, Tactic, variable};
use hornpipe_logic::{Term, VarSet};
use itertools::Itertools;

use super::Node;
use crate::draft::{Draft, Source, choose_open};
use crate::generalise::{General, identity};
use crate::matching::Match;
use crate::models::Test;
use crate::prover::Inference;

/// The most groups of atoms that are tried for folding at one goal.
const GROUP_LIMIT: usize = 12;

/// The positions of some cells, and of some instances.
type Group = (Vec<usize>, Vec<usize>);

impl Node<'_> {
    /// Reduces a goal with labels to one with simpler labels, or none.
    pub(super) fn relabelling(&self) -> Option<Inference> {
        self.prover.relabelled(self.goal).into_iter().find_map(|it| self.generalise(&it, false))
    }

    /// Generalises over the numbers if that passes the tests, and otherwise over the assumptions.
    pub(super) fn generalisation(&self) -> Option<Inference> {
        let prover = self.prover;
        if self.state.parts().is_empty() || prover.most_general.borrow().contains(self.goal) {
            return None;
        }
        let attempt = |general: General, may_split| {
            prover.most_general.borrow_mut().insert(general.lemma.clone());
            self.generalise(&general, may_split)
        };
        // Where the right side asks for no particular number, lower bounds on the left will do.
        let is_given = |term: &Term| {
            term.vars().iter().any(|it| self.goal.free.get(it.id as usize) == Some(&Role::Number))
        };
        let is_loose = !self.goal.right.iter().flat_map(Heap::terms).any(is_given);
        if is_loose
            && prover.test(self.goal) == Test::Vacuous
            && let Some(general) = prover.weakened(self.goal)
            && prover.test(&general.lemma) == Test::Passed
        {
            return self.generalise(&general, false);
        }
        let numbers = prover.for_all_numbers(self.goal).and_then(|it| attempt(it, true));
        numbers.or_else(|| attempt(prover.weakened(&prover.most_informative(self.goal))?, false))
    }

    /// Derives the goal from `general`, or if it `may_split`, splits on what is missing for that.
    fn generalise(&self, general: &General, may_split: bool) -> Option<Inference> {
        if general.lemma == *self.goal {
            return None;
        }
        let found = self.instance_of(general, &self.goal.bound)?;
        match self.prover.first_missing(&found) {
            Some(fact) => self.split(fact.filter(|_| may_split)?),
            None => self.conjecture(|draft| {
                let premise = (&general.lemma, Source::Goal);
                self.cut(draft, premise, &found, self.goal.bound.len(), false)
            }),
        }
    }

    /// The match whose unknowns are those with `roles` that `general` chooses, then its variables.
    fn instance_of(&self, general: &General, roles: &[Role]) -> Option<Match<'_>> {
        let first = self.goal.free.len() + roles.len();
        let values =
            general.values.iter().zip(first as u32..).map(|(value, id)| variable(id).equals(value));
        let pure = values.chain(general.conditions.iter().cloned()).collect();
        let formula = Heap { pure, ..Default::default() };
        let given = identity(self.goal.free.len());
        Match::new(&self.state, &formula, &given, &[roles, &general.lemma.free].concat())
    }

    /// Uses `lemma`, whose variables are the unknowns of `found` after the first `skipped`. What it
    /// leads to is closed, or if it `may_postpone`, made a new goal.
    pub(super) fn cut(
        &self,
        draft: &mut Draft,
        (lemma, source): (&Sequent, Source),
        found: &Match,
        skipped: usize,
        may_postpone: bool,
    ) -> Option<Tactic> {
        let calculus = self.prover.calculus;
        let (choice, rename) = choose_open(found, &VarSet::default(), &found.wanted.pure);
        let values =
            found.values(skipped + lemma.free.len())[skipped..].iter().map(&rename).collect_vec();
        let mut state = match &choice {
            Some(Step::Choose(roles, facts)) => {
                calculus.choose(&self.state, roles, facts).ok()??
            }
            _ => self.state.clone(),
        };
        let folds = found.steps(&rename);
        for step in &folds {
            let Step::Fold { shape, rule, values, label } = step else { return None };
            state = calculus.fold(state, (*shape, *rule), values, label).ok()?;
        }
        let (cases, _) = calculus.apply(state.clone(), lemma, &values).ok()?;
        let step = draft.apply(lemma.clone(), source, values);
        let has_labels = self.goal.bound.contains(&Role::Label);
        let go_on = |case: State| {
            let bare = case
                .parts()
                .iter()
                .positions(|it| has_labels && it.instance().label.is_none())
                .collect_vec();
            let measured =
                bare.iter().fold(case.clone(), |state, index| calculus.measure(&state, *index));
            match draft.close(&measured) {
                Ok(tactic) => Some(tactic.after(bare.into_iter().map(Step::Measure))),
                Err(_) => may_postpone.then(|| draft.postpone(&case)),
            }
        };
        let then = cases.into_iter().map(go_on).collect::<Option<_>>()?;
        Some(Tactic { step, then }.after(choice.into_iter().chain(folds)))
    }

    /// The cuts that fold an atom, or two that touch, into one instance.
    pub(super) fn foldings(&self) -> impl Iterator<Item = Inference> {
        let wanted = self.goal.right.iter().flat_map(|case| &case.instances).map(|it| it.shape);
        let wanted = wanted.unique().collect_vec();
        let may_take_all = self.goal.right.iter().any(|case| case.atoms() > 1);
        let is_proper = move |(cells, parts): &Group| {
            may_take_all || cells.len() + parts.len() < self.goal.left.atoms()
        };
        self.groups(&wanted).into_iter().filter(is_proper).take(GROUP_LIMIT).flat_map(
            move |group| {
                let own = group.1.iter().map(|part| self.instance(*part).shape).duplicates();
                let shapes = own.chain(wanted.iter().copied()).unique().collect_vec();
                shapes.into_iter().flat_map(move |shape| self.fold_into(&group, shape))
            },
        )
    }

    fn instance(&self, part: usize) -> &Instance {
        self.state.parts()[part].instance()
    }

    /// The atoms that may be worth folding, most promising first.
    fn groups(&self, wanted: &[ShapeId]) -> Vec<Group> {
        let (cells, count) = (self.state.cells(), self.state.parts().len());
        let touches = |term: &Term, part: usize| {
            term.as_var().is_some() && self.state.is_among(term, &self.instance(part).arguments)
        };
        // Folding two instances loses the point where they meet, so the right side must not need it.
        let needed = self.goal.right.iter().flat_map(Heap::terms).collect_vec();
        let pairs = (0..count).tuple_combinations().filter(|(a, b)| {
            self.instance(*a).arguments.iter().any(|it| touches(it, *b) && !needed.contains(&it))
        });
        let has_surplus = self.goal.right.iter().all(|case| case.instances.len() < count);
        let (first, later): (Vec<_>, Vec<_>) = pairs
            .partition(|(a, b)| has_surplus && self.instance(*a).shape == self.instance(*b).shape);
        let pair = |(a, b)| (vec![], vec![a, b]);
        let foreign = (0..count).filter(|part| !wanted.contains(&self.instance(*part).shape));
        let mixed = (0..cells.len()).cartesian_product(0..count);
        let mixed = mixed.filter(|(cell, part)| cells[*cell].terms().any(|it| touches(it, *part)));
        (first.into_iter().map(pair))
            .chain(foreign.map(|part| (vec![], vec![part])))
            .chain(later.into_iter().map(pair))
            .chain(mixed.map(|(cell, part)| (vec![cell], vec![part])))
            .chain((0..cells.len()).map(|cell| (vec![cell], vec![])))
            .collect()
    }

    fn fold_into(&self, (cells, parts): &Group, shape: ShapeId) -> Option<Inference> {
        let parameters = &self.prover.calculus.definitions.shapes[shape].parameters;
        let roles = parameters.iter().map(|parameter| parameter.role).collect_vec();
        self.prover.foldings(&self.state, (cells, parts), shape).iter().find_map(|general| {
            let (found, lemma) = (self.instance_of(general, &roles)?, &general.lemma);
            self.conjecture(|draft| {
                self.cut(draft, (lemma, Source::Goal), &found, roles.len(), true)
            })
        })
    }
}
