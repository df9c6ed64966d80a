//! Frame inference: what is left of a heap once a formula is taken out of it.
//!
//! Matching finds the least that is left, case by case. Failing that, sets of the left side's atoms
//! are tried, fewest first. Either way the entailment is then proved with those frames added.

use std::time::Instant;

use hornpipe_check::entailment::{Arithmetic, Calculus};
use hornpipe_logic::heap::{
    Cell, Certificate, Entailment, Heap, Instance, Role, Rule, Sequent, Shape, Slot, Witness,
    variable,
};
use hornpipe_logic::{Cause, HornSolver, Outcome, Term, Var, part_way};
use itertools::{Itertools, chain};

use crate::draft::CLOSING_FUEL;
use crate::engine::{LARGE, THOROUGHNESS, prove};
use crate::matching::{Match, enough_fuel};
use crate::models::Branch;
use crate::parts::parts;
use crate::prover::Prover;
use crate::summaries::Knowledge;

/// How many unfoldings in a row may be needed to expose what is wanted.
const DEPTH: usize = 3;

/// How many cases of the left side, in all, may be matched.
const MOST_CASES: usize = 500;

/// How many sets of atoms are tried as the frame when matching finds none.
const MOST_GUESSES: usize = 256;

/// An entailment that was made to hold by adding frames to its right side.
#[derive(Clone, Debug)]
pub struct Framed {
    /// What remains, in each of some cases. A frame also says what the variables that the right
    /// side binds are equal to, and binds the new ones that it has.
    pub frames: Vec<Heap>,
    /// The left side, and on the right a case of the original right side joined with each frame.
    pub goal: Entailment,
    /// Its checked proof.
    pub certificate: Certificate,
}

/// Finds frames `F` such that `left |- right * F1 \/ ... \/ right * Fn`, or a model of `left` in no
/// part of which `right` holds.
pub fn infer_frames(
    goal: &Entailment,
    deadline: Instant,
    horn: HornSolver,
) -> Outcome<Framed, Witness> {
    let share = |parts| part_way(deadline, parts);
    if let Some(found) = unrelated(goal, deadline).and_then(|it| it.confirm(share(4), horn)) {
        return Outcome::Proved(found);
    }
    if let Some(found) = by_matching(goal, share(4)).and_then(|it| it.confirm(share(2), horn)) {
        return Outcome::Proved(found);
    }
    if let Outcome::Refuted(witness) = prove(&with_any_frame(goal), share(8), horn) {
        return Outcome::Refuted(witness);
    }
    match parts_of_the_left(goal).find_map(|guess| guess.confirm(share(4), horn)) {
        Some(found) => Outcome::Proved(found),
        None if Instant::now() >= deadline => Outcome::Unknown(Cause::Timeout),
        None => Outcome::Unknown(Cause::GaveUp("the right side was not found in the left".into())),
    }
}

/// Frames, and the entailment that would make them right.
struct Guess {
    frames: Vec<Heap>,
    goal: Entailment,
}

impl Guess {
    fn confirm(self, deadline: Instant, horn: HornSolver) -> Option<Framed> {
        let Self { frames, goal } = self;
        let Outcome::Proved(certificate) = prove(&goal, deadline, horn) else { return None };
        Some(Framed { frames, goal, certificate })
    }
}

/// In a large goal, the frame may simply be the atoms that no variable connects to the right side.
fn unrelated(goal: &Entailment, deadline: Instant) -> Option<Guess> {
    let [left] = &goal.left[..] else { return None };
    if left.instances.len() <= LARGE || !left.exists.is_empty() {
        return None;
    }
    let arithmetic = &Arithmetic::new(deadline);
    let summaries = &Knowledge::of(goal, arithmetic).summaries;
    let sequent = goal.sequents().pop().filter(|it| it.bound.is_empty())?;
    let state =
        Calculus { definitions: &goal.definitions, summaries, arithmetic }.start(&sequent)?;
    let (case, whole) = Match::cases(&state, &sequent).into_iter().exactly_one().ok()?;
    let mut parts = Some(parts(&whole)).filter(|it| it.len() > 1)?;
    parts.retain(|part| part.wanted.atoms() == 0);
    let mut rest = whole.emptied();
    rest.cells = parts.iter().flat_map(|it| &it.cells).copied().sorted().collect();
    rest.parts = parts.iter().flat_map(|it| &it.parts).copied().sorted().collect();
    let mut framed = Entailment { right: vec![goal.right[case].clone()], ..goal.clone() };
    let frame = Rest::of(case, &rest, &sequent).into_frame(goal, &mut framed.variables);
    Some(Guess { goal: joined(&framed, &frame), frames: vec![frame] })
}

fn by_matching(goal: &Entailment, deadline: Instant) -> Option<Guess> {
    let arithmetic = &Arithmetic::new(deadline);
    let knowledge = &Knowledge::of(goal, arithmetic);
    let calculus =
        Calculus { definitions: &goal.definitions, summaries: &knowledge.summaries, arithmetic };
    let mut prover = Prover::new(calculus, knowledge, THOROUGHNESS);
    let mut framed = Entailment { right: Vec::new(), ..goal.clone() };
    let mut frames = Vec::new();
    for sequent in goal.sequents() {
        let Some(state) = calculus.start(&sequent) else { continue };
        prover.stock_library(&sequent, deadline);
        let (root, mut fuel) = (Branch::new(state), MOST_CASES);
        for rest in (0..=DEPTH).find_map(|depth| prover.rests(&sequent, &root, depth, &mut fuel))? {
            let mut case = goal.right[rest.case].clone();
            let frame = rest.into_frame(goal, &mut framed.variables);
            case.join(frame.clone());
            framed.right.push(case);
            frames.push(frame);
        }
    }
    Some(Guess { frames, goal: framed })
}

/// Where taking out the right side needs induction, the frame may still be some atoms of the left
/// as they stand. The fewest come first.
fn parts_of_the_left(goal: &Entailment) -> impl Iterator<Item = Guess> {
    let parts = |left: &Heap| {
        let cells = left.cells.iter().map(|it| Heap { cells: vec![it.clone()], ..Heap::default() });
        let instances = left.instances.iter();
        cells
            .chain(instances.map(|it| Heap { instances: vec![it.clone()], ..Heap::default() }))
            .filter(|atom| atom.vars().iter().all(|var| !left.exists.contains(var)))
            .collect_vec()
    };
    let atoms = goal.left.iter().flat_map(parts).unique();
    atoms.powerset().take(MOST_GUESSES).map(|chosen| {
        let mut frame = Heap::default();
        chosen.into_iter().for_each(|atom| frame.join(atom));
        Guess { goal: joined(goal, &frame), frames: vec![frame] }
    })
}

/// `goal` with a predicate that holds of every heap on its right, so that it fails exactly where
/// there is no frame.
fn with_any_frame(goal: &Entailment) -> Entailment {
    let shape = goal.definitions.shapes.next_idx();
    let instances = vec![Instance { shape, arguments: Vec::new(), label: None }];
    let anything = Heap { instances, ..Heap::default() };
    let one_more = goal.definitions.records.iter_enumerated().map(|(record, kind)| {
        let locals = chain!([Slot::new("x", Role::Location)], kind.fields.clone()).collect_vec();
        let fields = (1..locals.len() as u32).map(variable).collect();
        let cells = vec![Cell { address: variable(0), record, fields }];
        Rule { locals, body: Heap { cells, ..anything.clone() } }
    });
    let rules = chain!([Rule { locals: Vec::new(), body: Heap::default() }], one_more).collect();
    let mut framed = joined(goal, &anything);
    framed.definitions.shapes.push(Shape { name: "true".into(), parameters: Vec::new(), rules });
    framed
}

fn joined(goal: &Entailment, frame: &Heap) -> Entailment {
    let mut framed = goal.clone();
    framed.right.iter_mut().for_each(|case| case.join(frame.clone()));
    framed
}

/// What one match leaves, over the variables of its state and its unknowns.
struct Rest {
    case: usize,
    heap: Heap,
    /// The value of each bound variable of the sequent.
    values: Vec<Term>,
    slots: Vec<(Var, Slot)>,
}

impl Rest {
    fn of(case: usize, found: &Match, sequent: &Sequent) -> Rest {
        let facts = found.state.facts();
        let free = (0..sequent.free.len() as u32).map(variable);
        let equations =
            free.map(|var| var.equals(&facts.normal(&var))).filter(|it| it.as_bool().is_none());
        let pure = equations.chain(facts.arithmetic()).chain(found.wanted.pure.clone()).collect();
        let (heap, values) = (Heap { pure, ..found.unused() }, found.values(sequent.bound.len()));
        let vars = heap.terms().chain(&values).flat_map(Term::vars).unique();
        let new = vars.filter(|var| var.id as usize >= sequent.free.len());
        let slots =
            new.map(|var| (var.clone(), Slot::new(format!("v{}'", var.id), found.role(&var))));
        Rest { case, slots: slots.collect(), heap, values }
    }

    fn into_frame(mut self, goal: &Entailment, variables: &mut Vec<Slot>) -> Heap {
        let first = variables.len();
        let rename = |var: &Var| {
            Some(variable((first + self.slots.iter().position(|it| it.0 == *var)?) as u32))
        };
        let earlier: usize = goal.right[..self.case].iter().map(|case| case.exists.len()).sum();
        let bound = goal.right[self.case].exists.iter().cloned().map(Term::from);
        self.heap
            .pure
            .extend(bound.zip(&self.values[earlier..]).map(|(var, value)| var.equals(value)));
        let mut frame = self.heap.map(|term| term.substitute(&rename));
        frame.exists =
            self.slots.iter().filter_map(|(var, _)| rename(var)?.as_var().cloned()).collect();
        variables.extend(self.slots.iter().map(|(_, slot)| slot.clone()));
        frame
    }
}

impl Prover<'_> {
    /// The least that is left in each case of `branch`, after at most `depth` unfoldings, while
    /// `fuel` lasts.
    fn rests(
        &self,
        sequent: &Sequent,
        branch: &Branch,
        depth: usize,
        fuel: &mut usize,
    ) -> Option<Vec<Rest>> {
        *fuel = fuel.checked_sub(1)?;
        if self.calculus.is_absurd(&branch.state) {
            return Some(Vec::new());
        }
        let mut least: Option<(usize, Match)> = None;
        let size = |found: &Match| found.cells.len() + found.parts.len();
        for (case, start) in Match::cases(&branch.state, sequent) {
            let mut steps = enough_fuel(CLOSING_FUEL, &branch.state);
            start.leaving_a_frame().cover(self, &mut steps, &mut |found| {
                if least.as_ref().is_none_or(|(_, least)| size(&found) < size(least))
                    && self.first_missing(&found).is_none()
                {
                    least = Some((case, found));
                }
                least.as_ref().is_none_or(|(_, least)| size(least) > 0)
            });
        }
        if let Some((case, found)) = least {
            return Some(vec![Rest::of(case, &found, sequent)]);
        }
        let depth = depth.checked_sub(1).filter(|_| !self.calculus.arithmetic.is_late())?;
        (0..branch.state.parts().len()).find_map(|index| {
            let cases = branch.unfold(self, index).into_iter();
            Some(
                cases
                    .map(|case| self.rests(sequent, &case, depth, fuel))
                    .collect::<Option<Vec<_>>>()?
                    .into_iter()
                    .flatten()
                    .collect(),
            )
        })
    }
}
