//! Proves the parts of a goal that share no variable one by one, so that their costs add up
//! instead of multiplying.

use hornpipe_check::entailment::State;
use hornpipe_logic::Term;
use hornpipe_logic::heap::{Heap, Sequent, SequentProof, Tactic};
use itertools::Itertools;
use petgraph::unionfind::UnionFind;

use crate::decide::conclude;
use crate::draft::{Draft, Source};
use crate::matching::Match;
use crate::models::Branch;
use crate::prover::{Lemma, Memo, Prover};

impl Prover<'_> {
    /// Proves `goal`, whose left side is `state`, if it has several parts and `prove` proves each.
    /// What is left after those may take `fuel` cases.
    pub(crate) fn by_parts(
        &self,
        goal: &Sequent,
        state: &State,
        mut fuel: usize,
        prove: &dyn Fn(&Sequent, &State) -> Option<SequentProof>,
    ) -> Option<SequentProof> {
        let (_, whole) = Match::cases(state, goal).into_iter().exactly_one().ok()?;
        let parts = Some(parts(&whole)).filter(|it| goal.bound.is_empty() && it.len() > 1)?;
        let (mut draft, proofs) = (Draft::new(self, goal), Memo::default());
        let (mut steps, mut rewritten) = (Vec::new(), Some(state.clone()));
        for part in &parts {
            let Some(before) = rewritten else { break };
            let restated = self.restate(state, (&part.cells, &part.parts), &[part]);
            let sequent = restated.sequent;
            let proof = proofs.get(&sequent, || {
                prove(&sequent, &self.calculus.start(&sequent)?).map(Lemma::new)
            })?;
            rewritten = self.calculus.apply(&before, &sequent, &restated.values).ok()?.0.pop();
            steps.push(draft.apply(sequent, Source::Lemma(proof), restated.values));
        }
        let last = match rewritten {
            Some(rest) => draft.by_cases(Branch::new(rest), &mut fuel).ok()?,
            None => Tactic::from(steps.pop()?),
        };
        conclude(goal, draft.finish(state, last.after(steps.into_iter())))
    }
}

/// The terms of each atom and of each fact of `heap`.
fn items(heap: &Heap) -> impl Iterator<Item = Vec<&Term>> {
    let cells = heap.cells.iter().map(|cell| cell.terms().collect());
    let instances = heap.instances.iter().map(|instance| instance.terms().collect());
    cells.chain(instances).chain(heap.pure.iter().map(|fact| vec![fact]))
}

/// For each class of variables that atoms and facts connect, what `whole` has and wants of it.
fn parts<'s>(whole: &Match<'s>) -> Vec<Match<'s>> {
    let left = whole.unused();
    let mut classes = UnionFind::<u32>::new(whole.first().max(whole.wanted.fresh_id()) as usize);
    let mut members = Vec::new();
    for terms in items(&left).chain(items(&whole.wanted)) {
        let vars = terms.into_iter().flat_map(Term::vars).map(|var| var.id).collect_vec();
        vars.iter().for_each(|var| _ = classes.union(vars[0], *var));
        members.push(vars.first().copied());
    }
    let labels = members.into_iter().map(|it| Some(classes.find_mut(it?))).collect_vec();
    let part = |class: &u32| {
        let (mut part, mut labels) = (whole.clone(), labels.iter());
        let mut is_in = || labels.next() == Some(&Some(*class));
        part.cells.retain(|_| is_in());
        part.parts.retain(|_| is_in());
        part.wanted.cells = whole.wanted.cells.iter().filter(|_| is_in()).cloned().collect();
        part.wanted.instances =
            whole.wanted.instances.iter().filter(|_| is_in()).cloned().collect();
        part.wanted.pure.retain(|_| is_in());
        part
    };
    labels.iter().flatten().unique().map(part).collect()
}
