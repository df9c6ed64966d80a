//! Small models of a left side, and counter-models among them.
//!
//! The left side is unfolded completely, smallest first. Its locations are kept apart, and merged
//! only where a match needs them to differ. Z3 looks for numbers that escape every match.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use hornpipe_check::entailment::State;
use hornpipe_logic::Term;
use hornpipe_logic::heap::{Block, Heap, Role, Sequent, Unfolding, Witness, variable};
use itertools::Itertools;
use rustc_hash::FxHashSet;

use crate::matching::{Match, Walk, atoms};
use crate::prover::Prover;

/// The unfoldings that may be tried for each model that is asked for.
const UNFOLDINGS_PER_MODEL: usize = 12;
/// Matching takes about the square of the number of cells; each model asked for pays for this much.
const WORK_PER_MODEL: usize = 200;
/// The most branches that wait to be unfolded, for each model that is asked for and beyond that.
/// Each is a copy of the state, and a large state has far more of them than are ever taken up.
const MOST_WAITING: (usize, usize) = (UNFOLDINGS_PER_MODEL + 1, 16 * UNFOLDINGS_PER_MODEL);
/// The most matches of the right side that are weighed on one model.
const MATCH_LIMIT: usize = 64;

/// How a sequent fares on small heaps.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Test {
    Failed,
    /// Its left side has no small model.
    Vacuous,
    Passed,
}

/// A state, and how it came from the left side of its sequent.
#[derive(Clone)]
pub(crate) struct Branch {
    pub(crate) state: State,
    /// The position of each instance that was unfolded, and that of the rule.
    path: Vec<(usize, usize)>,
}

/// A branch without instances that fails the right side if its locations differ wherever they can
/// and its numbers satisfy a formula.
pub(crate) struct Counter {
    branch: Branch,
    numbers: Term,
}

impl Branch {
    pub(crate) fn new(state: State) -> Self {
        Self { state, path: Vec::new() }
    }

    /// The same unfoldings, with more assumed.
    pub(crate) fn with(&self, state: State) -> Self {
        Self { state, path: self.path.clone() }
    }

    /// The cases of the instance at `index`.
    pub(crate) fn unfold(&self, prover: &Prover, index: usize) -> Vec<Branch> {
        let shape = &prover.calculus.definitions.shapes[self.state.parts()[index].instance().shape];
        let case = |rule| {
            let state = prover.calculus.unfold(&self.state, index, rule)?;
            Some(Branch { state, path: [&self.path[..], &[(index, rule)]].concat() })
        };
        (0..shape.rules.len()).filter_map(case).collect()
    }
}

/// The atoms of `state` and what its variables are equal to, with its arithmetic.
fn outline(state: &State) -> Heap {
    let all = |count| (0..count).collect_vec();
    let facts = state.facts();
    let values = (0..facts.roles().len() as u32).map(|id| facts.normal(&variable(id)));
    let pure = values.chain(facts.arithmetic()).collect();
    Heap { pure, ..atoms(state, &all(state.cells().len()), &all(state.parts().len())) }
}

impl Prover<'_> {
    /// About `count` complete unfoldings of `root`, smallest first.
    pub(crate) fn models(&self, root: Branch, count: usize) -> impl Iterator<Item = Branch> {
        let mut fuel = (count + root.state.parts().len()).saturating_mul(UNFOLDINGS_PER_MODEL);
        let least = self.knowledge.least_size(&root.state).saturating_add(root.state.cells().len());
        let mut frontier = BTreeMap::from([((0, Reverse(0), 0), root)]);
        let room = count.saturating_mul(MOST_WAITING.0).saturating_add(MOST_WAITING.1);
        let (mut serial, mut seen) = (0, FxHashSet::default());
        let next = move || loop {
            let (_, branch) = frontier.pop_first()?;
            if branch.state.parts().is_empty() {
                return Some(branch);
            }
            fuel = fuel.checked_sub(1).filter(|_| !self.calculus.arithmetic.is_late())?;
            for case in branch.unfold(self, 0) {
                // Rules that only permute arguments lead to the same few states again and again.
                let is_idle = case.state.cells().len() == branch.state.cells().len()
                    && case.state.parts().len() == branch.state.parts().len()
                    && case.state.facts().roles().len() == branch.state.facts().roles().len();
                if !is_idle || seen.insert(outline(&case.state)) {
                    let size =
                        case.path.len().saturating_add(self.knowledge.least_size(&case.state));
                    serial += 1;
                    frontier.insert((size, Reverse(case.path.len()), serial), case);
                }
                if frontier.len() > room {
                    frontier.pop_last();
                }
            }
        };
        let mut work = count.saturating_mul(WORK_PER_MODEL);
        std::iter::from_fn(next).take(count).take_while(move |model| {
            let cost = model.state.cells().len().saturating_sub(least).pow(2);
            work.checked_sub(cost).map(|rest| work = rest).is_some()
        })
    }

    /// The smallest models, and then one in which no instance is as small as it could be. With many
    /// instances, going by size would come to that too late.
    fn samples(&self, root: Branch, count: usize) -> impl Iterator<Item = Branch> {
        let instances = Some(root.state.parts().len()).filter(|instances| *instances > 1);
        let stretch = |branch: Branch, _| {
            branch.unfold(self, 0).into_iter().max_by_key(|case| case.state.parts().len())
        };
        let smallest = self.models(root.clone(), count);
        let stretched = std::iter::once_with(move || (0..instances?).try_fold(root, stretch));
        smallest.chain(stretched.flatten().flat_map(|branch| self.models(branch, 1)))
    }

    /// The counter-models to `goal` among about `count` unfoldings of `root`.
    pub(crate) fn counters(
        &self,
        goal: &Sequent,
        root: Branch,
        count: usize,
    ) -> impl Iterator<Item = Counter> {
        self.samples(root, count).filter_map(|model| self.counter(goal, model))
    }

    /// Tries `goal` on small heaps.
    pub(crate) fn test(&self, goal: &Sequent) -> Test {
        self.tests.get(goal, || {
            let Some(root) = self.calculus.start(goal) else { return Test::Passed };
            let count = self.thoroughness * (1 + goal.left.instances.len().min(4));
            let mut result = Test::Vacuous;
            for model in self.samples(Branch::new(root), count) {
                if self.counter(goal, model).is_some() {
                    return Test::Failed;
                }
                result = Test::Passed;
            }
            result
        })
    }

    /// Whether `goal` has no small counter-model.
    pub(crate) fn is_plausible(&self, goal: &Sequent) -> bool {
        self.test(goal) != Test::Failed
    }

    /// A match survives when locations are merged, unless it needs them to differ. So only those
    /// merges are tried.
    fn counter(&self, goal: &Sequent, mut model: Branch) -> Option<Counter> {
        let facts = model.state.facts();
        let (mut apart, mut numbers) = (None, facts.arithmetic());
        let widest = goal.right.iter().map(Heap::atoms).max().unwrap_or(0);
        let mut fuel = (400 + 40 * model.state.cells().len()).max(8 * widest);
        for (_, case) in Match::cases(&model.state, goal) {
            let walk = case.cover(self, &mut fuel, &mut |found| {
                let conditions =
                    found.conditions().into_iter().filter(|it| facts.truth(it) != Some(true));
                let (locations, rest): (Vec<_>, Vec<_>) =
                    conditions.partition(|it| facts.is_about_locations(it));
                let settles_it = rest.is_empty();
                if settles_it || apart.is_none() {
                    apart = Some(locations);
                }
                numbers.push(Term::and(rest).not());
                !settles_it && numbers.len() < MATCH_LIMIT
            });
            if walk != Walk::Complete {
                numbers.push(false.into());
                break;
            }
        }
        let numbers = Term::and(numbers);
        if self.calculus.arithmetic.satisfiable(&numbers) == Some(true) {
            return Some(Counter { branch: model, numbers });
        }
        for fact in apart?.into_iter().take_while(|_| !self.calculus.arithmetic.is_late()) {
            let merged = self.calculus.assume(&model.state, &fact.not());
            if let Some(counter) = merged.and_then(|state| self.counter(goal, model.with(state))) {
                return Some(counter);
            }
            model.state = self.calculus.assume(&model.state, &fact)?;
        }
        None
    }

    /// The stack, heap and derivation of a counter-model to `goal`, case `case` of an entailment.
    pub(crate) fn witness(
        &self,
        goal: &Sequent,
        case: usize,
        counter: &Counter,
    ) -> Option<Witness> {
        let Branch { state, path } = &counter.branch;
        let facts = state.facts();
        let normal =
            (0..facts.roles().len() as u32).map(|id| facts.normal(&variable(id))).collect_vec();
        let located = normal.iter().map(|term| match term.as_var() {
            Some(var) if facts.roles()[var.id as usize] == Role::Location => Term::int(var.id + 1),
            _ => term.clone(),
        });
        let values = self.calculus.arithmetic.model(&counter.numbers, &located.collect_vec())?;
        let values = values.into_iter().map(Term::int).collect_vec();
        let value = |term: &Term| term.instantiate(&values).as_int()?.try_into().ok();
        let all = |terms: &[Term]| terms.iter().map(value).collect::<Option<Vec<i64>>>();

        // Steps are listed from the leaves, so the first unfolding comes last.
        let position = |time: usize| (path.len() - 1 - time) as u32;
        let mut premises = vec![vec![0; goal.left.instances.len()]];
        let mut open = goal
            .left
            .instances
            .iter()
            .cloned()
            .enumerate()
            .map(|(slot, it)| (it, 0, slot))
            .collect_vec();
        let (mut steps, mut next) = (Vec::new(), goal.free.len() as u32);
        for (time, &(index, rule)) in path.iter().enumerate() {
            let (instance, parent, slot) = open.remove(index);
            premises[parent][slot] = position(time);
            let definition = &self.calculus.definitions.shapes[instance.shape].rules[rule];
            let locals = (next..).take(definition.locals.len()).map(variable);
            let terms = instance.arguments.into_iter().chain(locals).collect_vec();
            next += definition.locals.len() as u32;
            let below = definition.instantiate(&terms, None).instances;
            premises.push(vec![0; below.len()]);
            open.extend(below.into_iter().enumerate().map(|(slot, it)| (it, time + 1, slot)));
            steps.push((instance.shape, rule as u32, all(&terms)?));
        }
        let steps = steps.into_iter().zip(premises.split_off(1)).rev();
        let steps = steps.map(|((shape, rule, values), premises)| Unfolding {
            shape,
            rule,
            values: values.into(),
            premises: premises.into(),
        });
        let cells = state.cells().iter().map(|cell| {
            Some((value(&cell.address)?, Block { record: cell.record, fields: all(&cell.fields)? }))
        });
        Some(Witness {
            stack: all(&values[..goal.free.len()])?,
            memory: cells.collect::<Option<_>>()?,
            case,
            premises: premises.pop()?,
            steps: steps.collect(),
        })
    }
}
