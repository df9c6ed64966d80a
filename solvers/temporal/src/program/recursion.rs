//! Conjectures a closed form for the rules of a cut that lead back to it.
//!
//! With at most one recursive call on each rule, a run goes down some number `k` of times, takes a
//! rule without such a call, and comes up `k` times. Variables that each step changes by the same
//! constant are linear in `k`, and the guards of the first and the last step then often determine it.

use hornpipe_logic::effect::{Events, conjoin, plainly_implies};
use hornpipe_logic::pointer::Exit;
use hornpipe_logic::{Comparison, Int, Linear, PredicateId, Relation, Sort, Term, Var};
use itertools::Itertools;

use super::rule::{Fate, Rule};
use super::simplify::{Simplifier, contradicts, generalise, project, rounds, union};

/// How many tests that no step changes are worth a case of their own.
const MOST_TESTS: usize = 3;

/// The rules of a cut, by their part in the recursion.
pub(super) struct Recursion<'a> {
    /// The variables of the state.
    state: &'a [Term],
    /// The ways down, each with the state that it leads to. Their guards have no locals.
    steps: Vec<(Rule, Vec<Term>)>,
    /// The ways up. Each has one call, and leaves by the exit of that.
    returns: Vec<Rule>,
    bases: Vec<Rule>,
}

impl<'a> Recursion<'a> {
    /// Sorts the `rules` of `cut`, if its recursion is linear.
    pub(super) fn of(cut: PredicateId, state: &'a [Term], rules: &[Rule]) -> Option<Self> {
        let (steps, returns, bases) = Default::default();
        let mut recursion = Self { state, steps, returns, bases };
        for rule in rules {
            let over_state = || {
                let locals =
                    rule.guard.vars().into_iter().filter(|it| it.id as usize >= state.len());
                let guard = locals.fold(rule.guard.clone(), |guard, var| project(&guard, &var));
                Rule { guard, ..rule.clone() }
            };
            match (&rule.calls[..], &rule.fate) {
                _ if !rule.cuts().contains(&cut) => recursion.bases.push(rule.clone()),
                ([], Fate::Stay(next)) => {
                    recursion.steps.push((over_state(), next.arguments.clone()))
                }
                ([(call, _)], Fate::Leave(exit, _)) if call.exit == *exit => {
                    recursion.returns.push(over_state());
                }
                _ => return None,
            }
        }
        Some(recursion)
    }

    /// Rules without the recursion.
    pub(super) fn solve(&self, simplifier: &mut Simplifier) -> Vec<Rule> {
        let tests = self.steps.iter().flat_map(|(step, _)| step.guard.conjuncts());
        let strides = self.strides();
        let tests = tests.filter(|test| test.vars().iter().all(|var| is_fixed(var, &strides)));
        let mut cases = vec![Term::from(true)];
        let distinct = tests.unique_by(|test| conjoin([test.not()]).min((*test).clone()));
        for test in distinct.take(MOST_TESTS) {
            let split = cases.iter().cartesian_product([test.clone(), test.not()]);
            cases = split.map(|(case, test)| conjoin([case.clone(), test])).collect();
        }
        let mut rules = self.bases.clone();
        for case in cases {
            let within = |rule: &Rule| !contradicts(&rule.guard, &case);
            let part = Recursion {
                steps: self.steps.iter().filter(|step| within(&step.0)).cloned().collect(),
                returns: self.returns.iter().filter(|rule| within(rule)).cloned().collect(),
                bases: self.bases.clone(),
                ..*self
            };
            if !part.steps.is_empty() {
                rules.extend(Descent::new(&part, &case).rules(simplifier));
            }
        }
        rules
    }

    /// For each variable of the state, the constant that every step adds to it.
    fn strides(&self) -> Vec<Option<Int>> {
        let stride = |(position, before): (usize, &Term)| {
            let shifts = self.steps.iter().map(|(_, next)| shift(before, &next[position]));
            shifts.into_iter().all_equal_value().ok().flatten()
        };
        self.state.iter().enumerate().map(stride).collect()
    }
}

/// The constant by which `after` exceeds `before`.
fn shift(before: &Term, after: &Term) -> Option<Int> {
    if *before.sort() != Sort::Int {
        return (before == after).then_some(Int::ZERO);
    }
    let difference = Linear::of(&after.minus(before));
    difference.parts().is_empty().then_some(difference.constant)
}

fn is_fixed(var: &Var, strides: &[Option<Int>]) -> bool {
    strides.get(var.id as usize) == Some(&Some(Int::ZERO))
}

/// The runs that take at least one step.
struct Descent<'a> {
    recursion: &'a Recursion<'a>,
    strides: Vec<Option<Int>>,
    /// The guard of each step.
    guards: Vec<Term>,
    /// What holds before every step.
    shared: Term,
    /// The events of any one step.
    round: Events,
}

impl<'a> Descent<'a> {
    fn new(recursion: &'a Recursion, case: &Term) -> Self {
        let strides = recursion.strides();
        let guards =
            recursion.steps.iter().map(|(step, _)| conjoin([step.guard.clone(), case.clone()]));
        let guards = guards.collect_vec();
        let parts = guards.iter().flat_map(Term::conjuncts);
        let shared = parts.filter(|part| guards.iter().all(|guard| plainly_implies(guard, part)));
        let round = any_of(recursion.steps.iter().map(|(step, _)| &step.events), &strides);
        Self { recursion, shared: conjoin(shared.cloned()), strides, guards, round }
    }

    fn rules(&self, simplifier: &mut Simplifier) -> Vec<Rule> {
        let mut rules = self.recursion.bases.iter().map(|base| self.ending_in(base)).collect_vec();
        let conditions = self.shared.conjuncts().iter().map(|part| self.throughout(part, None));
        let conditions = conditions.collect_vec();
        let is_certain = conditions.iter().all(Option::is_some)
            && self.recursion.steps.iter().all(|(step, _)| !step.is_doubtful)
            && simplifier.implies(&self.shared, &Term::or(self.guards.iter().cloned()));
        let guard = Term::and(conditions.into_iter().flatten().chain([self.shared.clone()]));
        let (repeated, quiet) = (rounds(&self.round), self.round.nullable());
        let forever = Rule::new(guard.clone(), repeated.omega(), Fate::Forever);
        let silence = Rule::new(Term::and([guard, quiet]), repeated.star(), Fate::Silence);
        rules.push(Rule { is_doubtful: !is_certain, ..forever });
        rules.push(Rule { is_doubtful: !is_certain || !repeated.is_bot(), ..silence });
        rules
    }

    /// The runs that go on by `base` after their last step.
    fn ending_in(&self, base: &Rule) -> Rule {
        let width = self.recursion.state.len() as u32;
        let depth = Term::var(width, Sort::Int);
        let after = |((before, stride), id): ((&Term, &Option<Int>), u32)| match stride {
            Some(stride) => advance(before, stride, &depth),
            None => Term::var(id, before.sort().clone()),
        };
        let state = self.recursion.state.iter().zip(&self.strides).zip(width + 1..).map(after);
        let mut rule = base.at(&state.collect_vec(), 2 * width + 1);
        let steps =
            self.shared.conjuncts().iter().filter_map(|it| self.throughout(it, Some(&depth)));
        let known = [rule.guard, self.shared.clone(), Term::int(1).le(&depth)];
        rule.guard = Term::and(known.into_iter().chain(steps));
        rule.events = repeat(&self.round, &depth).then(&rule.events);
        if let Fate::Leave(exit, values) = rule.fate.clone() {
            let first = rule.fresh_id().max(2 * width + 1);
            let (round, shifts) = self.ascent(exit, values.len());
            let result = |((value, shift), id): ((&Term, Option<Int>), u32)| match shift {
                Some(shift) => advance(value, &shift, &depth),
                None => Term::var(id, value.sort().clone()),
            };
            rule.fate =
                Fate::Leave(exit, values.iter().zip(shifts).zip(first..).map(result).collect());
            rule.emit(&repeat(&round, &depth));
        }
        rule
    }

    /// The events of any one way up through `exit`, and the constant that it adds to each result.
    fn ascent(&self, exit: Exit, results: usize) -> (Events, Vec<Option<Int>>) {
        let ways =
            self.recursion.returns.iter().filter_map(|rule| match (&rule.calls[0], &rule.fate) {
                ((call, events), Fate::Leave(_, values)) if call.exit == exit => {
                    Some((call, events, values))
                }
                _ => None,
            });
        let shifts = (0..results).map(|position| {
            let shifts =
                ways.clone().map(|(call, _, it)| shift(&call.results[position], &it[position]));
            shifts.into_iter().all_equal_value().ok().flatten()
        });
        (any_of(ways.clone().map(|way| way.1), &self.strides), shifts.collect())
    }

    /// When `test`, which holds before the first step, holds before each of so many, or before each
    /// of infinitely many. Nothing, if it is not linear in the number of steps.
    fn throughout(&self, test: &Term, depth: Option<&Term>) -> Option<Term> {
        let is_constant = |term: &Term| term.vars().iter().all(|var| is_fixed(var, &self.strides));
        if is_constant(test) {
            return Some(true.into());
        }
        let comparison = Comparison::of(test)?;
        let mut slope = Int::ZERO;
        for (term, factor) in comparison.form().parts().iter().filter(|it| !is_constant(&it.0)) {
            slope += factor * self.strides[term.as_var()?.id as usize].as_ref()?;
        }
        let (zero, size) = (Term::int(0), Term::int(&slope * slope.signum()));
        // Turned so that it rises with each step.
        let first = (comparison.form().clone() * &slope.signum()).to_term();
        let last = depth.map(|depth| first.plus(&size.times(&depth.minus(&Term::int(1)))));
        let stays = |relation: fn(&Term, &Term) -> Term| {
            last.map_or(false.into(), |it| relation(&it, &zero))
        };
        Some(match comparison.relation() {
            _ if slope.is_zero() => true.into(),
            Relation::Le if slope < Int::ZERO => true.into(),
            Relation::Le | Relation::Eq => stays(Term::le),
            Relation::Ne if size == Term::int(1) => Term::or([zero.lt(&first), stays(Term::lt)]),
            Relation::Ne => Term::or([
                zero.lt(&first),
                stays(Term::lt),
                comparison.form().to_term().modulo(&size).equals(&zero).not(),
            ]),
        })
    }
}

/// `round^depth`, for a depth that is known to be positive.
fn repeat(round: &Events, depth: &Term) -> Events {
    if *round == Events::emp() || round.is_bot() { round.clone() } else { round.power(depth) }
}

fn advance(value: &Term, stride: &Int, times: &Term) -> Term {
    if stride.is_zero() {
        value.clone()
    } else {
        value.plus(&Term::int(stride.clone()).times(times))
    }
}

/// The union of some rounds, in terms that are the same in every round.
fn any_of<'e>(rounds: impl Iterator<Item = &'e Events>, strides: &[Option<Int>]) -> Events {
    let general = rounds.map(|events| generalise(events, &|var| is_fixed(var, strides)));
    general.unique().reduce(|a, b| union(&a, &b)).unwrap_or_else(Events::bot)
}
