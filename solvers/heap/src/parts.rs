//! Proves the parts of a goal that share no variable one by one, so that their costs add up
//! instead of multiplying.

use hornpipe_check::entailment::State;
use hornpipe_logic::Term;
use hornpipe_logic::heap::{Heap, Sequent, SequentProof, Step, Tactic};
use itertools::Itertools;
use petgraph::unionfind::UnionFind;
use rustc_hash::FxHashMap;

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
        let (case, whole) = Match::cases(state, goal).into_iter().exactly_one().ok()?;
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
            rewritten = self.calculus.apply(before, &sequent, &restated.values).ok()?.0.pop();
            steps.push(draft.apply(sequent, Source::Lemma(proof), restated.values));
        }
        // What is left is mostly the right side as it stands, which needs no matching.
        let close = Tactic::from(Step::Close { case, values: Vec::new() });
        let last = match rewritten {
            Some(rest) if draft.follow(&rest, &close).is_some() => close,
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
pub(crate) fn parts<'s>(whole: &Match<'s>) -> Vec<Match<'s>> {
    let left = whole.unused();
    let mut classes = UnionFind::<u32>::new(whole.first().max(whole.wanted.fresh_id()) as usize);
    let mut members = Vec::new();
    for terms in items(&left).chain(items(&whole.wanted)) {
        let vars = terms.into_iter().flat_map(Term::vars).map(|var| var.id).collect_vec();
        vars.iter().for_each(|var| _ = classes.union(vars[0], *var));
        members.push(vars.first().copied());
    }
    let labels = members.into_iter().map(|it| Some(classes.find_mut(it?))).collect_vec();
    let numbers: FxHashMap<_, usize> = labels.iter().flatten().unique().zip(0..).collect();
    let mut parts = vec![whole.emptied(); numbers.len()];
    let mut homes = labels.iter().map(|label| Some(numbers[label.as_ref()?]));
    let mut place = |put: &dyn Fn(&mut Match)| {
        homes.next().flatten().into_iter().for_each(|home| put(&mut parts[home]));
    };
    let Heap { cells, instances, pure, .. } = &whole.wanted;
    whole.cells.iter().for_each(|cell| place(&|part| part.cells.push(*cell)));
    whole.parts.iter().for_each(|instance| place(&|part| part.parts.push(*instance)));
    cells.iter().for_each(|cell| place(&|part| part.wanted.cells.push(cell.clone())));
    instances.iter().for_each(|it| place(&|part| part.wanted.instances.push(it.clone())));
    pure.iter().for_each(|fact| place(&|part| part.wanted.pure.push(fact.clone())));
    parts
}
