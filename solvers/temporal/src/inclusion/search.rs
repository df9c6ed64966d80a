//! The order in which the rules are tried.

use hornpipe_check::effect::{Guards, lacks};
use hornpipe_logic::effect::{
    Case, Effect, Events, Graph, Rule, Sequent, Substitution, Trace, conjoin, lookup,
};
use hornpipe_logic::{Name, Term};
use hornpipe_rewrite::effects::Theory;
use itertools::Itertools;
use rustc_hash::FxHashMap;

use super::counters::{self, Keep, Policy};
use super::explore::{Explored, Explorer};
use super::sample::{self, Traces, holds_at};
use super::threads::{guesses, has_counters, has_nested_counters, separate};
use super::{Options, derive, operands, weaken};

/// At the least effort: how many valuations test a sequent before it is attempted,
const SAMPLES: usize = 12;
/// the budget of an exploration that only tests,
const TEST_BUDGET: usize = 2_000;
/// that of one for the goal itself,
const GOAL_BUDGET: usize = 10_000;
/// how many of the left side's traces are tried at random,
const TRACES: u64 = 16;
/// and how many graphs over counters may fail.
const FAILED_GRAPHS: usize = 24;

/// A left side with more nodes than this is taken apart before anything else is tried on it.
const LARGE: u32 = 100;

/// Why there is no proof.
#[derive(Clone)]
pub(super) enum Failure {
    /// These values and this trace are a counterexample.
    Refuted(Substitution, Trace),
    Unproved,
}

type Attempt = Result<Graph, Failure>;

/// One bounded search.
pub(super) struct Search<'a> {
    guards: &'a Guards,
    options: Options,
    unnamed: Name,
    /// What every budget is multiplied by.
    effort: usize,
    failures_left: usize,
    /// How many more subgoals may be attempted.
    subgoals_left: usize,
    /// What came of each subgoal; one that is being attempted has no proof.
    subgoals: FxHashMap<Sequent, Option<Graph>>,
    /// The counterexample to each instance that was tested.
    tested: FxHashMap<Sequent, Option<Trace>>,
    /// Valuations near which a graph over counters failed.
    suspects: Vec<Substitution>,
}

impl<'a> Search<'a> {
    pub(super) fn new(guards: &'a Guards, options: Options, unnamed: Name, effort: usize) -> Self {
        let (subgoals, tested, suspects) = Default::default();
        let (failures_left, subgoals_left) = (FAILED_GRAPHS.saturating_mul(effort), 0);
        Self {
            guards,
            options,
            unnamed,
            effort,
            failures_left,
            subgoals_left,
            subgoals,
            tested,
            suspects,
        }
    }

    /// Proves or refutes `goal`.
    pub(super) fn decide(&mut self, goal: &Sequent) -> Attempt {
        self.subgoals_left = self.effort.saturating_mul(64 + goal.left.size() as usize);
        if goal.left.size() > LARGE
            && let Some(values) = sample::valuations(goal, 1, self.guards).pop()
        {
            self.try_traces(goal, &values, 1)?;
        }
        self.attempt(goal, GOAL_BUDGET.saturating_mul(self.effort))
    }

    /// Proves a sequent that would be enough for some other.
    fn subgoal(&mut self, goal: &Sequent) -> Option<Graph> {
        if operands::is_identity(goal) {
            return Some(derive(goal, Rule::Identity, Vec::new()));
        }
        if let Some(known) = self.subgoals.get(goal) {
            return known.clone();
        }
        self.subgoals_left = self.subgoals_left.checked_sub(1)?;
        self.subgoals.insert(goal.clone(), None);
        let is_large = goal.left.size() > LARGE;
        // A large subgoal is explored only far enough to see whether it differs early.
        let budget = if is_large { TEST_BUDGET / 8 } else { TEST_BUDGET * 4 };
        let found =
            (is_large && operands::look_alike(goal)).then(|| self.by_operands(goal)).flatten();
        let found = found.or_else(|| self.attempt(goal, budget.saturating_mul(self.effort)).ok());
        // Keeping the proof at every level of a large goal would take quadratic space.
        match &found {
            Some(_) if is_large => self.subgoals.remove(goal),
            _ => self.subgoals.insert(goal.clone(), found.clone()),
        };
        found
    }

    fn explorer(&self, budget: usize) -> Explorer<'_> {
        Explorer { guards: self.guards, unnamed: &self.unnamed, budget }
    }

    fn attempt(&mut self, goal: &Sequent, budget: usize) -> Attempt {
        if operands::is_identity(goal) {
            return Ok(derive(goal, Rule::Identity, Vec::new()));
        }
        let samples = sample::valuations(goal, SAMPLES * self.effort.min(16), self.guards);
        let Some(first) = samples.first() else {
            let is_vacuous = self.guards.implies(&goal.guard, &false.into());
            let vacuous =
                derive(&Sequent { right: Vec::new(), ..goal.clone() }, Rule::Identity, Vec::new());
            return is_vacuous.then(|| weaken(goal, vacuous)).ok_or(Failure::Unproved);
        };
        let is_settled =
            goal.right.iter().all(|it| separate(it, self.guards) == (true.into(), it.clone()));
        if is_settled
            && goal.left.fresh_id() == 0
            && goal.right.iter().all(|it| it.vars().is_empty())
        {
            // A bound variable can keep an exploration going for ever.
            match self.explorer(if has_counters(goal) { TEST_BUDGET } else { budget }).explore(goal)
            {
                Explored::Proved(graph) => return Ok(graph),
                Explored::Refuted(trace) => return Err(Failure::Refuted(first.clone(), trace)),
                Explored::Unfinished => {}
            }
        } else {
            samples.iter().try_for_each(|values| self.test(goal, values))?;
        }
        if !is_settled {
            return self.split_on_guards(goal, &samples, budget);
        }
        if has_counters(goal)
            && let Explored::Proved(graph) =
                self.explorer(TEST_BUDGET).explore(&goal.without_counters())
        {
            return Ok(derive(goal, Rule::Forget, vec![graph]));
        }
        // A graph over nested counters is large, and its parts are likely to be easier.
        let is_nested = has_nested_counters(&goal.left);
        let comes_apart = is_nested || goal.left.size() > LARGE;
        let found = (self.by_laws(goal))
            .or_else(|| self.by_choice(goal))
            .or_else(|| is_nested.then(|| self.simplified(goal))?)
            .or_else(|| comes_apart.then(|| self.by_operands(goal))?)
            .or_else(|| self.generalise(goal, &samples, Policy::PLAIN));
        if let Some(graph) = found {
            return Ok(graph);
        }
        self.try_traces(goal, first, TRACES * self.effort as u64)?;
        let found = self.by_rules(goal, &samples, budget);
        found.ok_or_else(|| self.refute(goal, &samples).err().unwrap_or(Failure::Unproved))
    }

    /// `goal` at `values`, with the guards of its threads decided.
    fn instance(&self, goal: &Sequent, values: &Substitution) -> Sequent {
        let Sequent { left, right, .. } = goal.substitute(values);
        let threads = right.iter().map(|case| separate(case, self.guards));
        let right = threads.filter(|it| !self.guards.implies(&it.0, &false.into())).map(|it| it.1);
        Sequent { guard: true.into(), left, right: right.collect() }
    }

    /// Looks briefly for a counterexample at `values`, which meet the guard.
    fn test(&mut self, goal: &Sequent, values: &Substitution) -> Result<(), Failure> {
        let instance = self.instance(goal, values);
        if !self.tested.contains_key(&instance) {
            let found = match self.explorer(TEST_BUDGET * self.effort.min(16)).explore(&instance) {
                Explored::Refuted(trace) => Some(trace),
                _ => None,
            };
            self.tested.insert(instance.clone(), found);
        }
        self.tested[&instance]
            .clone()
            .map_or(Ok(()), |it| Err(Failure::Refuted(values.clone(), it)))
    }

    fn is_plausible(&mut self, goal: &Sequent) -> bool {
        let samples = sample::valuations(goal, SAMPLES, self.guards);
        samples.iter().all(|values| self.test(goal, values).is_ok())
    }

    /// Tries the valuations that failed proofs point to, and traces too long for an exploration.
    fn refute(&mut self, goal: &Sequent, samples: &[Substitution]) -> Result<(), Failure> {
        let restrict = |values: &Substitution| {
            goal.vars().into_iter().map(|var| Some((var.clone(), lookup(values)(&var)?))).collect()
        };
        let suspects = self.suspects.iter().filter_map(restrict).unique();
        let suspects = suspects
            .filter(|it: &Substitution| holds_at(&goal.guard, it, self.guards))
            .collect_vec();
        suspects.iter().try_for_each(|values| self.test(goal, values))?;
        suspects.iter().chain(samples).try_for_each(|values| self.try_traces(goal, values, 1))
    }

    fn try_traces(&self, goal: &Sequent, values: &Substitution, count: u64) -> Result<(), Failure> {
        let Sequent { left, right, .. } = self.instance(goal, values);
        let count = if right.iter().all(|case| case.bound.is_empty()) { count } else { 1 };
        let right = Effect { cases: right };
        let random = (1..count).map(|seed| Traces::random(&self.unnamed, seed));
        let makers = [Traces::shortest(&self.unnamed)].into_iter().chain(random);
        let traces =
            makers.take_while(|_| !self.guards.is_late()).filter_map(|mut it| it.of(&left));
        match traces.unique().find(|trace| lacks(self.guards, &right, trace)) {
            Some(trace) => Err(Failure::Refuted(values.clone(), trace)),
            None => Ok(()),
        }
    }

    /// Drops the threads and the guards that the guard of `goal` decides, or splits on another.
    fn split_on_guards(
        &mut self,
        goal: &Sequent,
        samples: &[Substitution],
        budget: usize,
    ) -> Attempt {
        let (mut sure, mut open) = (Vec::new(), Vec::new());
        for (condition, rest) in goal.right.iter().map(|case| separate(case, self.guards)) {
            let is_sure = |formula: &Term| {
                samples.iter().all(|values| holds_at(formula, values, self.guards))
                    && self.guards.implies(&goal.guard, formula)
            };
            if is_sure(&condition) {
                sure.push(rest);
            } else if !is_sure(&condition.not()) {
                open.push((condition, rest));
            }
        }
        let settled = Sequent { right: sure, ..goal.clone() };
        let Some((condition, _)) = open.first() else {
            return Ok(weaken(goal, self.attempt(&settled, budget)?));
        };
        // Many guards make very many cases, of which none may be needed.
        if open.len() > 2
            && let Some(graph) = self.subgoal(&settled)
        {
            return Ok(weaken(goal, graph));
        }
        let cases = vec![condition.clone(), condition.not()];
        let mut premises = Vec::new();
        for case in &cases {
            let guard = conjoin([goal.guard.clone(), case.clone()]);
            let threads =
                open.iter().filter(|it| it.0 != case.not()).map(
                    |(condition, rest)| match condition == case {
                        true => rest.clone(),
                        false => Case {
                            guard: conjoin([condition.clone(), rest.guard.clone()]),
                            ..rest.clone()
                        },
                    },
                );
            let right = settled.right.iter().cloned().chain(threads).collect();
            match self.attempt(&Sequent { guard, left: goal.left.clone(), right }, budget) {
                Err(Failure::Unproved) if !self.guards.is_late() => {}
                attempt => premises.push(attempt?),
            }
        }
        (premises.len() == cases.len())
            .then(|| derive(goal, Rule::Cases(cases), premises))
            .ok_or(Failure::Unproved)
    }

    /// The rules for a right side that is not deterministic, or whose counters are hard to relate.
    fn by_rules(
        &mut self,
        goal: &Sequent,
        samples: &[Substitution],
        budget: usize,
    ) -> Option<Graph> {
        let plain = Policy::PLAIN;
        self.in_mirror(goal, samples, plain, budget)
            .or_else(|| self.generalise(goal, samples, Policy { keep: Keep::Least, ..plain }))
            .or_else(|| self.by_operands(goal))
            .or_else(|| self.generalise(goal, samples, Policy { keep: Keep::Greatest, ..plain }))
            .or_else(|| self.simplified(goal))
            .or_else(|| self.generalise(goal, samples, Policy { remembers: true, ..plain }))
            .or_else(|| {
                let policy = Policy { uses_laws: true, ..plain };
                self.options.uses_laws.then(|| self.generalise(goal, samples, policy))?
            })
    }

    fn generalise(
        &mut self,
        goal: &Sequent,
        samples: &[Substitution],
        policy: Policy,
    ) -> Option<Graph> {
        if self.failures_left == 0 || !counters::apply_to(goal) {
            return None;
        }
        let explorer = self.explorer(TEST_BUDGET * self.effort.min(16));
        match counters::prove(goal, samples, policy, explorer, self.effort.min(16)) {
            Ok(graph) => Some(graph),
            Err(suspect) => {
                self.suspects.extend(suspect);
                self.failures_left -= 1;
                None
            }
        }
    }

    /// Backwards, a right side such as `_^* . A . _^n` is deterministic.
    fn in_mirror(
        &mut self,
        goal: &Sequent,
        samples: &[Substitution],
        policy: Policy,
        budget: usize,
    ) -> Option<Graph> {
        let image = Some(goal.mirror()).filter(|it| !goal.left.may_be_infinite() && it != goal)?;
        let graph = match (!has_counters(&image)).then(|| self.explorer(budget).explore(&image)) {
            Some(Explored::Proved(graph)) => graph,
            Some(Explored::Refuted(_)) => return None,
            _ => self.generalise(&image, samples, policy)?,
        };
        Some(derive(goal, Rule::Mirror, vec![graph]))
    }

    fn with_theory<T>(&self, guard: &Term, work: impl FnOnce(Theory) -> T) -> Option<T> {
        // Most conditions fail at some small value, and then Z3 need not be asked.
        let bare = Sequent { guard: guard.clone(), left: Events::emp(), right: Vec::new() };
        let samples =
            self.options.uses_laws.then(|| sample::valuations(&bare, SAMPLES, self.guards))?;
        let holds = |condition: &Term| {
            let at = |values: &Substitution| {
                condition.substitute(&|var| {
                    lookup(values)(var).or_else(|| Some(sample::constant(var, -1)))
                })
            };
            samples.iter().all(|values| at(values).as_bool() != Some(false))
                && self.guards.implies(guard, condition)
        };
        Some(work(Theory { holds: &holds, opens_omegas: true }))
    }

    /// The left side may be one of the threads, up to the laws.
    fn by_laws(&self, goal: &Sequent) -> Option<Graph> {
        let threads = goal.right.iter().filter(|case| case.bound.is_empty()).collect_vec();
        let sides = threads.iter().map(|case| case.events.clone()).collect_vec();
        let (found, steps) =
            self.with_theory(&goal.guard, |it| it.find_equal(&goal.left, &sides))??;
        let same = Sequent {
            guard: true.into(),
            left: sides[found].clone(),
            right: vec![threads[found].clone()],
        };
        let rule = Rule::Rewrite(steps, vec![Vec::new(); goal.right.len()]);
        Some(derive(goal, rule, vec![derive(&same, Rule::Identity, Vec::new())]))
    }

    fn simplified(&mut self, goal: &Sequent) -> Option<Graph> {
        let (left, steps) = self.with_theory(&goal.guard, |it| it.smallest(&goal.left))?;
        let threads = goal.right.iter().map(|case| {
            let guard = Term::and([goal.guard.clone(), case.guard.clone()]);
            let (events, steps) = self.with_theory(&guard, |it| it.smallest(&case.events))?;
            Some((Case { events, ..case.clone() }, steps))
        });
        let (right, more) = threads.collect::<Option<_>>()?;
        let simpler =
            Some(Sequent { guard: goal.guard.clone(), left, right }).filter(|it| it != goal)?;
        Some(derive(goal, Rule::Rewrite(steps, more), vec![self.subgoal(&simpler)?]))
    }

    /// Guesses the bound variables of one thread, or else takes all the guesses together.
    fn by_choice(&mut self, goal: &Sequent) -> Option<Graph> {
        let (plain, binding): (Vec<_>, Vec<_>) =
            (0..goal.right.len()).partition(|it| goal.right[*it].bound.is_empty());
        let guesses = binding.into_iter().flat_map(|position| {
            guesses(goal, &goal.right[position]).into_iter().map(move |values| (position, values))
        });
        let guesses = Some(guesses.collect_vec()).filter(|it| !it.is_empty())?;
        guesses.chunks(1).chain([&guesses[..]]).find_map(|chosen| {
            let choices =
                plain.iter().map(|it| (*it, Vec::new())).chain(chosen.to_vec()).collect_vec();
            let right =
                choices.iter().map(|(position, values)| goal.right[*position].specialise(values));
            let premise = Sequent { right: right.collect(), ..goal.clone() };
            Some(derive(goal, Rule::Choose(choices), vec![self.subgoal(&premise)?]))
        })
    }

    fn by_operands(&mut self, goal: &Sequent) -> Option<Graph> {
        operands::ways(goal).into_iter().find_map(|(rule, premises)| {
            // An attempt starts with the same test, so the largest premise needs none here.
            let smaller =
                premises.iter().sorted_by_key(|it| it.left.size()).take(premises.len() - 1);
            let is_open = self.subgoals_left > 0 && !self.guards.is_late();
            if !is_open || !smaller.into_iter().all(|it| self.is_plausible(it)) {
                return None;
            }
            let graphs = premises.iter().map(|it| self.subgoal(it)).collect::<Option<_>>()?;
            Some(derive(goal, rule, graphs))
        })
    }
}
