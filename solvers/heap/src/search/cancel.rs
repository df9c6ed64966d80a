//! Takes an atom off both sides of a goal.

use itertools::Itertools;

use super::Node;
use crate::matching::Match;
use crate::prover::Inference;

impl Node<'_> {
    /// The matches that account for one atom on either side, surest first.
    fn moves<'s>(&self, start: &Match<'s>) -> Vec<Match<'s>> {
        fn with_cells(found: Match, from: usize) -> Vec<Match> {
            match found.wanted.cells.len() > from {
                true => {
                    found.find_cell(from).into_iter().flat_map(|it| with_cells(it, from)).collect()
                }
                false => vec![found],
            }
        }
        let (prover, wanted) = (self.prover, &start.wanted);
        let (rooted, floating): (Vec<_>, Vec<_>) = (0..wanted.cells.len())
            .partition(|index| start.is_known(&wanted.cells[*index].address));
        let mut moves = rooted.into_iter().flat_map(|index| start.find_cell(index)).collect_vec();
        let is_rooted =
            |index: &usize| prover.roots(&wanted.instances[*index]).any(|it| start.is_known(it));
        let instances =
            (0..wanted.instances.len()).sorted_by_key(|it| !is_rooted(it)).collect_vec();
        moves.extend(instances.iter().flat_map(|index| start.find_instance(*index)));
        let mut last = floating.into_iter().flat_map(|index| start.find_cell(index)).collect_vec();
        for &index in &instances {
            let is_alias = !prover.knowledge.recursive[wanted.instances[index].shape];
            for unfolded in start.unfold(prover, index, true) {
                if unfolded.wanted.cells.len() > wanted.cells.len()
                    && !(is_alias && start.cells.is_empty())
                {
                    let list = if is_rooted(&index) { &mut moves } else { &mut last };
                    list.extend(with_cells(unfolded, wanted.cells.len()));
                } else if is_alias || unfolded.wanted.instances.len() < wanted.instances.len() {
                    last.push(unfolded);
                }
            }
        }
        moves.extend(last);
        moves
    }

    /// Cancels an atom, or splits on a fact that is all that stands in the way of that.
    pub(super) fn cancel(&self) -> Option<Inference> {
        let mut blocked = Vec::new();
        for (case, start) in Match::cases(&self.state, self.goal) {
            for found in self.moves(&start).into_iter().take(12) {
                match self.prover.first_missing(&found) {
                    None => {
                        let cases = [(case, found)];
                        let inference =
                            self.conjecture(|draft| Some(draft.defer(&self.state, &cases)));
                        if inference.is_some() {
                            return inference;
                        }
                    }
                    Some(fact) => blocked.extend(fact.map(|fact| (fact, found))),
                }
            }
        }
        blocked.retain(|(_, found)| found.cells.len() < self.state.cells().len());
        let (fact, _) = blocked.into_iter().find(|(_, found)| {
            self.prover.restate_assuming(found).is_some_and(|rest| self.prover.is_plausible(&rest))
        })?;
        self.split(fact)
    }
}
