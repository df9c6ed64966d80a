//! Shows that a state meets one of some assertions: by folding, and by cases where that fails.
//!
//! The wanted heap is matched against the state, folding by rules and lemmas. If that fails, it
//! takes the cases that the failed match asks for, and for a written formula up to three more
//! unfoldings.

use std::cell::Cell;

use hornpipe_check::entailment::State;
use hornpipe_logic::Term;
use hornpipe_logic::heap::{Heap, Instance, Role, Sequent, Step, nil};
use itertools::{Itertools, iproduct};

use super::lemmas::Conjecture;
use super::profile::Use;
use super::theory::Theory;
use super::witness::Verdict;
use crate::matching::{Match, enough_fuel};

/// The steps of matching for one state and goal.
const FUEL: usize = 600;
/// The states that one search may look at.
const STATE_LIMIT: usize = 150;
/// The most case splits on a branch.
const DEPTH_LIMIT: usize = 6;
/// How many rules without cells may be unfolded in a row.
const IDLE_LIMIT: usize = 4;

/// Which atoms a goal may leave out.
#[derive(Clone)]
pub(super) enum Leftover {
    Nothing,
    /// Those that no pointers lead to from these locations.
    Unreachable(Vec<Term>),
    Anything,
}

/// A heap whose variables stand for `given` terms, and then for unknowns with `roles`.
#[derive(Clone)]
pub(super) struct Goal<'a> {
    pub(super) heap: &'a Heap,
    pub(super) given: Vec<Term>,
    pub(super) roles: Vec<Role>,
    pub(super) leftover: Leftover,
    /// Whether its own facts about contents must be evident, as they only tell cases apart.
    pub(super) is_inferred: bool,
    /// Facts over its variables that are shown too where they can be.
    pub(super) wishes: &'a [Term],
    /// Values for unknowns that nothing else decides, by their positions among `roles`.
    pub(super) defaults: Vec<(usize, Term)>,
}

/// A way to meet a goal from one state.
pub(super) struct Found {
    pub(super) goal: usize,
    pub(super) steps: Vec<Step>,
    /// The state after those.
    pub(super) state: State,
    /// A term for each variable of the goal.
    pub(super) values: Vec<Term>,
    /// Whether each wish was shown.
    pub(super) granted: Vec<bool>,
}

pub(super) enum Plan {
    Cases(Step, Vec<Plan>),
    Found(Box<Found>),
}

pub(super) struct Search<'a> {
    pub(super) theory: &'a Theory<'a>,
    pub(super) goals: &'a [Goal<'a>],
    /// In the proof of a lemma, the lemma. No other is used then.
    pub(super) hypothesis: Option<&'a Sequent>,
    /// Instances that have been unfolded, latest last.
    pub(super) history: &'a [Instance],
    /// The labels that unknown ones should be bounded by, for the sake of descent.
    pub(super) measures: &'a [Term],
    pub(super) states: Cell<usize>,
}

/// What a walk through the matches has left, and the steps that might get further.
pub(super) struct Walk {
    fuel: usize,
    obstacles: Vec<Step>,
}

impl Walk {
    pub(super) fn over(state: &State) -> Self {
        Walk { fuel: enough_fuel(FUEL, state), obstacles: Vec::new() }
    }
}

impl<'a> Goal<'a> {
    pub(super) fn new(
        heap: &'a Heap,
        given: Vec<Term>,
        roles: Vec<Role>,
        leftover: Leftover,
    ) -> Self {
        Goal { heap, given, roles, leftover, is_inferred: false, wishes: &[], defaults: Vec::new() }
    }
}

impl Plan {
    pub(super) fn fold<T>(
        self,
        leaf: &mut impl FnMut(Found) -> T,
        fork: &impl Fn(Step, Vec<T>) -> T,
    ) -> T {
        match self {
            Plan::Found(found) => leaf(*found),
            Plan::Cases(step, cases) => {
                fork(step, cases.into_iter().map(|it| it.fold(leaf, fork)).collect())
            }
        }
    }

    pub(super) fn leaves(self) -> Vec<Found> {
        self.fold(&mut |found| vec![found], &|_, cases| cases.into_iter().flatten().collect())
    }
}

impl<'a> Search<'a> {
    pub(super) fn new(theory: &'a Theory, goals: &'a [Goal]) -> Self {
        Search {
            theory,
            goals,
            hypothesis: None,
            history: &[],
            measures: &[],
            states: Cell::new(0),
        }
    }

    /// A plan in which each branch has at most so many `guesses`: unfoldings that no failed match
    /// has asked for.
    pub(super) fn establish(&self, state: &State, guesses: usize) -> Option<Plan> {
        (0..=guesses).find_map(|guesses| {
            self.states.set(0);
            self.plan(state, guesses, DEPTH_LIMIT)
        })
    }

    fn plan(&self, state: &State, guesses: usize, depth: usize) -> Option<Plan> {
        let cases = |(step, cases): (Step, Vec<State>), guesses, depth| {
            let plans = cases.iter().map(|case| self.plan(case, guesses, depth));
            Some(Plan::Cases(step, plans.collect::<Option<_>>()?))
        };
        if let Some(simpler) = self.theory.simplification(state) {
            return cases(simpler, guesses, depth);
        }
        let tried = self.states.replace(self.states.get() + 1);
        if tried > STATE_LIMIT << guesses || self.theory.calculus.arithmetic.is_late() {
            return None;
        }
        let obstacles = match self.at_once(state, depth > 0) {
            Ok(found) => return Some(Plan::Found(found)),
            Err(obstacles) => obstacles.into_iter().unique().take(3).collect_vec(),
        };
        let depth = depth.checked_sub(1)?;
        let guessed = (0..state.parts().len())
            .map(Step::Unfold)
            .filter(|it| guesses > 0 && !obstacles.contains(it));
        let guessed = guessed.map(|step| (step, guesses - 1)).collect_vec();
        obstacles.into_iter().map(|step| (step, guesses)).chain(guessed).find_map(
            |(step, guesses)| {
                let next = self.theory.step(state.clone(), &step, self.hypothesis)?;
                cases((step, next), guesses, depth)
            },
        )
    }

    /// A match that needs no cases, or else the steps that may lead to one. If it `may_split`,
    /// contents decide between matches that owe different things.
    fn at_once(&self, state: &State, may_split: bool) -> Result<Box<Found>, Vec<Step>> {
        let has_twins = self.theory.profiles.iter().any(|it| it.has_twins);
        let (mut obstacles, mut first, mut is_disputed) =
            (Vec::new(), None::<(Box<Found>, Term)>, false);
        for (index, goal) in self.goals.iter().enumerate() {
            if first.is_some() && goal.is_inferred {
                break;
            }
            let Some(start) = Match::new(state, goal.heap, &goal.given, &goal.roles) else {
                continue;
            };
            let (mut walk, mut is_done) = (Walk::over(state), false);
            self.cover(start, &mut walk, &mut |found| {
                match self.conclude(index, found) {
                    Verdict::No => return true,
                    Verdict::Perhaps(step) => {
                        obstacles.push(step);
                        return obstacles.len() < 8;
                    }
                    Verdict::Yes(found, owed) if owed.as_bool() == Some(true) => {
                        (first, is_disputed, is_done) = (Some((found, owed)), false, true);
                    }
                    Verdict::Yes(found, owed) => {
                        is_disputed = first.get_or_insert((found, owed.clone())).1 != owed
                    }
                }
                has_twins && !is_done && !is_disputed
            });
            obstacles.extend(walk.obstacles);
            if is_done || is_disputed {
                break;
            }
        }
        let is_known = |owed: &Term| owed.fresh_id() as usize <= state.facts().roles().len();
        match first {
            Some((_, owed)) if is_disputed && may_split && is_known(&owed) => {
                Err(vec![Step::Split(owed)])
            }
            Some((found, _)) => Ok(found),
            None => Err(obstacles),
        }
    }

    /// Visits the matches that find all that `found` wants, while `visit` says so.
    pub(super) fn cover<'s>(
        &self,
        found: Match<'s>,
        walk: &mut Walk,
        visit: &mut impl FnMut(Match<'s>) -> bool,
    ) -> bool {
        if walk.fuel == 0 || found.idle > IDLE_LIMIT {
            return walk.fuel > 0;
        }
        walk.fuel -= 1;
        let is_anchored =
            |it: &Instance| self.theory.head(it).is_some_and(|head| found.is_known(head));
        let cell = found.next_cell();
        let instance = found.wanted.instances.iter().position_min_by_key(|it| !is_anchored(it));
        let options = match (cell, instance) {
            (Some(index), _) => {
                let (options, address) =
                    (found.find_cell(index), &found.wanted.cells[index].address);
                let is_missing = || {
                    !found.state.is_among(address, found.state.cells().iter().map(|it| &it.address))
                };
                if options.is_empty() && found.is_known(address) && is_missing() {
                    let uses_lemmas = self.hypothesis.is_none();
                    walk.obstacles.extend(self.theory.exposure(
                        found.state,
                        &found.parts,
                        address,
                        uses_lemmas,
                    ));
                }
                options
            }
            (None, Some(index)) => self.derive(&found, index),
            (None, None) => return visit(found),
        };
        options.into_iter().all(|option| self.cover(option, walk, visit))
    }

    /// The ways to find the wanted instance at `index`: as it is, by a lemma, or by a rule.
    fn derive<'s>(&self, found: &Match<'s>, index: usize) -> Vec<Match<'s>> {
        let (theory, state, wanted) = (self.theory, found.state, &found.wanted.instances[index]);
        let head = theory.head(wanted).filter(|head| found.is_known(head));
        let starts_here =
            |it: &&Instance| head.is_none_or(|head| state.is_among(head, theory.head(it)));
        let parts = found
            .parts
            .iter()
            .map(|it| state.parts()[*it].instance())
            .filter(starts_here)
            .collect_vec();
        let is_tighter = |part: &&Instance| {
            let differs = |(at, _): &(usize, bool)| {
                found.is_known(&wanted.arguments[*at])
                    && wanted.arguments[*at] != part.arguments[*at]
            };
            part.shape == wanted.shape && theory.profiles[wanted.shape].bounds.iter().any(differs)
        };
        let mut options = Vec::new();
        if parts.iter().any(is_tighter) {
            options = self.by_lemma(found, index, Conjecture::Loosen(wanted.shape));
        }
        if options.is_empty() {
            options = found.find_instance(index);
        }
        let may_fill = |part: &&&Instance| match part.shape == wanted.shape {
            true => self.is_continued(found, part),
            false => {
                theory.is_recursive(part.shape)
                    && theory.is_recursive(wanted.shape)
                    && !theory.is_invented_segment(wanted.shape)
            }
        };
        for shape in parts.iter().filter(may_fill).map(|part| part.shape).unique() {
            options.extend(self.by_lemma(found, index, Conjecture::Fill(shape, wanted.shape)));
        }
        if options.is_empty() && theory.is_recursive(wanted.shape) {
            options.extend(
                self.crossings(found, wanted)
                    .into_iter()
                    .flat_map(|it| self.by_lemma(found, index, it)),
            );
        }
        // To look for a cell inside an instance that would do as it is would never end.
        let is_inside = |head: &&Term| {
            (!options.is_empty() || parts.iter().any(|it| it.shape == wanted.shape))
                && !state.is_among(head, state.cells().iter().map(|it| &it.address))
        };
        let inside = head.filter(is_inside);
        let is_worth_it =
            |next: &Match| next.wanted.cells.iter().all(|it| Some(&it.address) != inside);
        options.extend(found.unfold(&theory.prover, index, true).into_iter().filter(is_worth_it));
        options
    }

    /// The lemmas that could turn an instance of another predicate into `wanted`, where the two
    /// start at one location and have different numbers of them.
    fn crossings(&self, found: &Match, wanted: &Instance) -> Vec<Conjecture> {
        let starts = |instance: &Instance| {
            let uses = &self.theory.profiles[instance.shape].uses;
            uses.iter()
                .positions(|it| *it == Use::Threaded)
                .map(|at| (at, instance.arguments[at].clone()))
                .collect_vec()
        };
        let is_shared = |a: &Term, b: &Term| {
            found.is_known(b) && *b != nil() && found.state.facts().same(a, b) == Some(true)
        };
        let parts = found.parts.iter().map(|it| found.state.parts()[*it].instance());
        let crossings =
            parts.filter(|part| starts(part).len() != starts(wanted).len()).flat_map(|part| {
                let pairs =
                    iproduct!(starts(part), starts(wanted)).filter(|(a, b)| is_shared(&a.1, &b.1));
                pairs.map(|(a, b)| Conjecture::FillAlong((part.shape, a.0), (wanted.shape, b.0)))
            });
        crossings.collect()
    }

    /// Whether `part` is a segment, and an unused atom may start where it ends.
    fn is_continued(&self, found: &Match, part: &Instance) -> bool {
        let (theory, state) = (self.theory, found.state);
        let profile = &theory.profiles[part.shape];
        let Some((_, end)) = profile.ends().iter().find(|end| Some(end.0) == profile.head) else {
            return false;
        };
        let others = found
            .parts
            .iter()
            .map(|it| state.parts()[*it].instance())
            .filter(|it| !std::ptr::eq(*it, part));
        let cells = found.cells.iter().flat_map(|it| state.cells()[*it].terms());
        state.is_among(&part.arguments[*end], cells.chain(others.filter_map(|it| theory.head(it))))
    }

    fn by_lemma<'s>(
        &self,
        found: &Match<'s>,
        index: usize,
        conjecture: Conjecture,
    ) -> Vec<Match<'s>> {
        let Some(hypothesis) = self.hypothesis else {
            let lemma = self.theory.lemma(conjecture);
            return lemma.map_or(Vec::new(), |it| found.through(index, it.premise, &it.sequent));
        };
        let from = conjecture.subject();
        match &hypothesis.right[..] {
            [only]
                if (hypothesis.left.instances[0].shape, only.instances[0].shape)
                    == (from, found.wanted.instances[index].shape) =>
            {
                found.through(index, 0, hypothesis)
            }
            _ => Vec::new(),
        }
    }
}
