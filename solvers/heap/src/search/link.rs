//! Uses an ancestor of a goal as an induction hypothesis.

use hornpipe_logic::Term;
use hornpipe_logic::heap::{Role, Sequent};
use itertools::Itertools;

use super::Node;
use crate::draft::Source;
use crate::matching::Match;
use crate::prover::Inference;

impl Node<'_> {
    /// The uses of `companion` as an induction hypothesis.
    pub(super) fn links(&self, companion: &Sequent) -> Vec<Inference> {
        let starts = Match::new(&self.state, &companion.left, &[], &companion.free);
        let mut matches = starts.clone().into_iter().flat_map(Match::within_frame).collect_vec();
        if matches.is_empty() && companion.left.instances.len() > 1 {
            matches.extend(starts.into_iter().flat_map(|start| self.largest_after_folding(start)));
        }
        let mut inferences = Vec::new();
        let mut missing = Vec::new();
        for found in matches.into_iter().flat_map(|found| self.guesses(found, companion)).take(8) {
            match self.prover.first_missing(&found) {
                Some(fact) => missing.extend(fact.filter(|_| !found.cells.is_empty())),
                None => inferences.extend(self.infer(|draft| {
                    let tactic =
                        self.cut(draft, (companion, Source::Companion), &found, 0, true)?;
                    draft.goals().all(|goal| goal != self.goal).then_some(tactic)
                })),
            }
        }
        inferences.extend(missing.into_iter().unique().take(2).filter_map(|fact| self.split(fact)));
        inferences
    }

    /// The matches that take most of the heap, and at least two instances, if atoms may be folded.
    fn largest_after_folding<'s>(&self, start: Match<'s>) -> Vec<Match<'s>> {
        let mut matches = Vec::new();
        start.leaving_a_frame().cover(self.prover, &mut 200, &mut |found| {
            matches.extend((found.parts.len() + 2 <= self.state.parts().len()).then_some(found));
            true
        });
        matches.into_iter().min_set_by_key(|found| found.cells.len() + found.parts.len())
    }

    /// Gives values to the variables that only the right side of `companion` has: those in the same
    /// places of the goal, or for a number also one less.
    fn guesses<'s>(&self, found: Match<'s>, companion: &Sequent) -> Vec<Match<'s>> {
        let values = found.values(companion.free.len());
        let open = |term: &Term| {
            let is_free = term.fresh_id() as usize <= companion.free.len();
            Some(term.instantiate(&values)).filter(|value| is_free && !found.is_known(value))
        };
        let (theirs, ours) = (places(companion), places(self.goal));
        let Some((place, unknown)) =
            theirs.iter().find_map(|(place, term)| Some((place, open(term)?)))
        else {
            return vec![found];
        };
        let is_given = |term: &&Term| term.fresh_id() as usize <= self.goal.free.len();
        let given =
            ours.iter().filter(|(other, _)| other == place).map(|(_, term)| *term).filter(is_given);
        let is_number = unknown.vars().iter().any(|var| found.role(var) != Role::Location);
        let options = given.map(|term| self.state.facts().normal(term)).flat_map(|term| {
            let less = is_number.then(|| term.plus(&Term::int(-1)));
            [term].into_iter().chain(less)
        });
        let guessed =
            options.unique().filter_map(|value| found.clone().with(unknown.equals(&value)));
        let guessed = guessed.filter(|it| it.open().len() < found.open().len()).collect_vec();
        if guessed.is_empty() {
            return vec![found];
        }
        guessed.into_iter().flat_map(|it| self.guesses(it, companion)).collect()
    }
}

/// A kind of atom (whether it is a cell, and its record or predicate) and a position in it.
type Place = (bool, usize, usize);

/// The terms in the atoms of the right side.
fn places(sequent: &Sequent) -> Vec<(Place, &Term)> {
    let mut places = Vec::new();
    for case in &sequent.right {
        for instance in &case.instances {
            places.extend(
                instance
                    .terms()
                    .enumerate()
                    .map(|(at, it)| ((false, instance.shape.index(), at), it)),
            );
        }
        for cell in &case.cells {
            places.extend(
                cell.terms().enumerate().map(|(at, it)| ((true, cell.record.index(), at), it)),
            );
        }
    }
    places
}
