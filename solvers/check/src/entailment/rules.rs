//! The rules: one for each kind of [`Step`].
//!
//! Premises, lemmas and back-links are all uses of `Apply`. Each use makes smaller the height of an
//! instance that was unfolded, and the size of the heap if the frame has a cell.
//!
//! A sequent may assume that some addresses are outside its heap, and `Apply` then requires them to
//! be nil or in the frame. That is how `ls(x,y) * ls(y,z) |- ls(x,z)` is stated for acyclic lists.

use hornpipe_logic::heap::{
    Definitions, Heap, Instance, Role, SIZE_TAG, Sequent, ShapeId, Step, Summaries, Tactic,
};
use hornpipe_logic::{Sort, Tag, Term, TracePair, Var};
use itertools::{Itertools, repeat_n};

use super::arithmetic::{Arithmetic, Debt};
use super::certificate::is_within;
use super::elimination::exists;
use super::facts::{Facts, Literal};
use super::state::{Part, State};

type Result<T> = std::result::Result<T, &'static str>;

/// The rules, for given definitions. Each turns a state into cases, one of which is true of any
/// heap that the state is true of, with the same values for the variables that it had.
#[derive(Clone, Copy)]
pub struct Calculus<'a> {
    /// The predicates.
    pub definitions: &'a Definitions,
    /// What is assumed of them.
    pub summaries: &'a Summaries,
    /// The solver for side conditions.
    pub arithmetic: &'a Arithmetic,
}

/// What was taken out of a state: the addresses known in it, and the origin of each instance.
pub(crate) struct Taken {
    owns: Vec<Term>,
    origins: Vec<Option<(Tag, bool)>>,
}

pub(crate) fn require(condition: bool, otherwise: &'static str) -> Result<()> {
    if condition { Ok(()) } else { Err(otherwise) }
}

pub(crate) fn declare(state: &mut State, roles: impl IntoIterator<Item = Role>) -> Vec<Term> {
    roles.into_iter().map(|role| state.facts.declare(role)).collect()
}

pub(crate) fn require_values(
    state: &State,
    values: &[Term],
    roles: impl IntoIterator<Item = Role>,
) -> Result<()> {
    let sorts = values.iter().map(|value| value.sort().clone());
    let are_known = values.iter().all(|value| is_within(value, state.facts.roles()));
    require(are_known && sorts.eq(roles.into_iter().map(Role::sort)), "the values do not fit")
}

impl Calculus<'_> {
    /// The left side of `sequent`, unless it is evidently contradictory.
    pub fn start(&self, sequent: &Sequent) -> Option<State> {
        let facts = Facts::new(self.arithmetic);
        let mut state = State { facts, outside: sequent.outside.clone(), ..State::default() };
        declare(&mut state, sequent.free.iter().copied());
        state.add(sequent.left.clone(), self.summaries, |index| Some((index as Tag + 1, false)));
        state.settled()
    }

    /// The case of one `rule` for the instance at `index`; the new instances come last.
    pub fn unfold(&self, state: &State, index: usize, rule: usize) -> Option<State> {
        let mut state = state.clone();
        let Part { instance, origin, .. } = state.parts.remove(index);
        let rule = &self.definitions.shapes[instance.shape].rules[rule];
        let locals = declare(&mut state, rule.locals.iter().map(|local| local.role));
        let body =
            rule.instantiate(&[&instance.arguments[..], &locals].concat(), instance.label.as_ref());
        state.add(body, self.summaries, |_| origin.map(|(tag, _)| (tag, true)));
        state.settled()
    }

    /// The case of each summary that is open for the instance at `index`.
    pub fn cases(&self, state: &State, index: usize) -> impl Iterator<Item = State> {
        state.parts[index].open.iter().filter_map(move |summary| {
            let mut state = state.clone();
            state.parts[index].open = [summary.clone()].into();
            state.parts[index].reviewed = None;
            state.settled()
        })
    }

    /// The case in which `fact` holds.
    pub fn assume(&self, state: &State, fact: &Term) -> Option<State> {
        let mut state = state.clone();
        state.facts.assume(fact);
        state.settled()
    }

    /// Whether the arithmetic of `state` is contradictory.
    pub fn is_absurd(&self, state: &State) -> bool {
        self.arithmetic.refutes(&Term::and(state.facts.arithmetic()))
    }

    /// The state with new variables, of which `facts` hold.
    pub fn choose(&self, state: &State, roles: &[Role], facts: &[Term]) -> Result<Option<State>> {
        let mut next = state.clone();
        let new = declare(&mut next, roles.iter().copied());
        require(facts.iter().all(|fact| is_formula(&next, fact)), "a formula does not fit")?;
        let (apart, rest): (Vec<_>, Vec<_>) = facts.iter().cloned().partition(|fact| {
            let sets_apart =
                |it: Literal| !it.equal && it.sides.iter().any(|side| new.contains(side));
            next.facts.is_about_locations(fact) && Literal::of(fact).is_some_and(sets_apart)
        });
        // There is always a location that differs from all others, unless more is asked of it.
        let vars = new.iter().filter_map(Term::as_var).cloned().zip(roles);
        let (locations, numbers): (Vec<_>, Vec<_>) =
            vars.partition(|(_, role)| **role == Role::Location);
        let is_free = |fact: &Term| locations.iter().all(|(var, _)| !fact.mentions(var));
        let is_possible = |fact: &Term| next.facts.truth(fact) != Some(false);
        require(rest.iter().all(is_free) && apart.iter().all(is_possible), "no location will do")?;
        let numbers = numbers.into_iter().map(|(var, _)| var).collect_vec();
        let possible = exists(&numbers, rest);
        require(state.facts.entail(possible.conjuncts(), self.arithmetic), "no number need do")?;
        facts.iter().for_each(|fact| next.facts.assume(fact));
        Ok(next.settled())
    }

    /// The state with a new variable as the label of the instance at `index`.
    pub fn measure(&self, state: &State, index: usize) -> State {
        let mut state = state.clone();
        let label = state.facts.declare(Role::Label);
        state.facts.assume(&Term::int(0).le(&label));
        let part = &mut state.parts[index];
        part.instance = Instance { label: Some(label), ..part.instance().clone() }.into();
        state
    }

    /// Takes the atoms of `wanted` out of the state, and confirms its pure part.
    pub(crate) fn take(&self, state: &mut State, wanted: &Heap) -> Result<Taken> {
        let State { facts, cells, parts, .. } = state;
        let mut taken = Taken { owns: Vec::new(), origins: Vec::new() };
        let mut conditions = wanted.pure.clone();
        let is_content = |fact: &Term| facts.is_content(fact);
        for cell in &wanted.cells {
            let is_there = |address| facts.same(address, &cell.address) == Some(true);
            let found =
                cells.iter().position(|it| it.record == cell.record && is_there(&it.address));
            let found = cells.remove(found.ok_or("a cell is missing")?);
            conditions.extend(found.fields.iter().zip(&cell.fields).map(|(a, b)| a.equals(b)));
            taken.owns.push(found.address);
        }
        for instance in &wanted.instances {
            let needs = |part: &Part| {
                let pairs = part.instance.arguments.iter().zip(&instance.arguments);
                let label = instance.label.as_ref().map(|bound| {
                    part.instance.label.as_ref().map_or(false.into(), |label| label.le(bound))
                });
                pairs.map(|(a, b)| a.equals(b)).chain(label).collect_vec()
            };
            let alike = || parts.iter().positions(|part| part.instance.shape == instance.shape);
            let is_evident = |fact: &Term| facts.truth(fact) == Some(true);
            // One with a lower label would do too, but may be needed later.
            let is_it = |it: &Instance| {
                it.label.is_some() == instance.label.is_some()
                    && it.terms().zip(instance.terms()).all(|(a, b)| facts.same(a, b) == Some(true))
            };
            let may_do = |index: &usize| {
                let now = needs(&parts[*index]).into_iter().filter(|it| !is_content(it));
                facts.entail(&now.collect_vec(), self.arithmetic)
            };
            let found = alike()
                .find(|index| is_it(&parts[*index].instance))
                .or_else(|| alike().find(|index| needs(&parts[*index]).iter().all(is_evident)))
                .or_else(|| alike().find(may_do));
            let found = parts.remove(found.ok_or("an instance is missing")?);
            conditions.extend(needs(&found).into_iter().filter(is_content));
            taken.owns.extend(found.owns);
            taken.origins.push(found.origin);
        }
        let (later, now): (Vec<_>, Vec<_>) =
            conditions.iter().flat_map(Term::conjuncts).cloned().partition(is_content);
        require(facts.entail(&now, self.arithmetic), "a pure formula does not follow")?;
        let owed = Term::and(later.iter().map(|fact| facts.resolve(fact))).conjuncts().to_vec();
        if !owed.is_empty() {
            let assumed = facts.log().iter().filter(|it| is_content(it)).cloned().collect();
            self.arithmetic.defer(Debt { assumed, owed });
        }
        Ok(taken)
    }

    /// The state with the head of a rule in place of its body.
    pub fn fold(
        &self,
        mut state: State,
        (shape, rule): (ShapeId, usize),
        values: &[Term],
        label: &Option<Term>,
    ) -> Result<State> {
        let definition = self.definitions.shapes.get(shape).ok_or("there is no such predicate")?;
        let rule = definition.rules.get(rule).ok_or("there is no such rule")?;
        let arity = definition.parameters.len();
        let slots = definition.parameters.iter().chain(&rule.locals);
        require_values(&state, values, slots.map(|slot| slot.role))?;
        require_values(&state, label.as_slice(), label.iter().map(|_| Role::Label))?;
        let Taken { owns, .. } =
            self.take(&mut state, &rule.instantiate(values, label.as_ref()))?;
        let instance =
            Instance { shape, arguments: values[..arity].to_vec(), label: label.clone() };
        let (instance, open) = (instance.into(), [].into());
        state.parts.push(Part { instance, owns, open, learnt: 0, reviewed: None, origin: None });
        Ok(state)
    }

    /// The cases after using `lemma` on part of the heap, and how the lemma's tags are bounded by
    /// those of the sequent that the state began as.
    pub fn apply(
        &self,
        state: State,
        lemma: &Sequent,
        values: &[Term],
    ) -> Result<(Vec<State>, Vec<TracePair>)> {
        require_values(&state, values, lemma.free.iter().copied())?;
        let mut frame = state;
        let taken = self.take(&mut frame, &lemma.left.map(|term| term.instantiate(values)))?;
        let is_outside = |address: &Term| frame.excludes(&address.instantiate(values));
        require(lemma.outside.iter().all(is_outside), "an address may be inside")?;
        let progress = frame.owned().next().is_some();
        let mut trace = vec![TracePair { from: SIZE_TAG, to: SIZE_TAG, progress }];
        for (origin, to) in taken.origins.into_iter().zip(1..) {
            trace.extend(origin.map(|(from, progress)| TracePair { from, to, progress }));
        }
        let values = [values, &declare(&mut frame, lemma.bound.iter().copied())].concat();
        let frames = repeat_n(frame, lemma.right.len());
        let cases = lemma.right.iter().zip(frames).filter_map(|(case, mut state)| {
            state.add(case.map(|term| term.instantiate(&values)), self.summaries, |_| None);
            if let ([], [_]) = (&case.cells[..], &case.instances[..]) {
                state.parts.last_mut()?.owns.clone_from(&taken.owns);
            }
            state.settled()
        });
        Ok((cases.collect(), trace))
    }

    fn close(&self, mut state: State, goal: &Sequent, case: usize, values: &[Term]) -> Result<()> {
        require_values(&state, values, goal.bound.iter().copied())?;
        let case = goal.right.get(case).ok_or("there is no such case")?;
        let bound =
            |var: &Var| values.get((var.id as usize).checked_sub(goal.free.len())?).cloned();
        self.take(&mut state, &case.map(|term| term.substitute(&bound)))?;
        require(state.cells.is_empty() && state.parts.is_empty(), "part of the heap is left over")
    }

    /// The cases after a `step` that does not look at the right side. `used` is told of the use of
    /// a premise, with the trace that it justifies.
    pub fn step(
        &self,
        state: State,
        step: &Step,
        premises: &[&Sequent],
        used: &mut impl FnMut(usize, Vec<TracePair>),
    ) -> Result<Vec<State>> {
        if let Step::Unfold(index) | Step::Cases(index) | Step::Measure(index) = *step {
            require(index < state.parts.len(), "there is no such instance")?;
        }
        Ok(match step {
            Step::Absurd => require(self.is_absurd(&state), "it is consistent").map(|()| vec![])?,
            Step::Unfold(index) => {
                let rules = &self.definitions.shapes[state.parts[*index].instance.shape].rules;
                (0..rules.len()).filter_map(|rule| self.unfold(&state, *index, rule)).collect()
            }
            Step::Cases(index) => {
                require(!state.parts[*index].open.is_empty(), "a folded instance has no cases")?;
                self.cases(&state, *index).collect()
            }
            Step::Split(fact) => {
                require(is_formula(&state, fact), "a formula does not fit")?;
                [fact, &fact.not()].iter().filter_map(|fact| self.assume(&state, fact)).collect()
            }
            Step::Measure(index) => vec![self.measure(&state, *index)],
            Step::Choose(roles, facts) => Vec::from_iter(self.choose(&state, roles, facts)?),
            Step::Fold { shape, rule, values, label } => {
                vec![self.fold(state, (*shape, *rule), values, label)?]
            }
            Step::Apply { premise, values } => {
                let lemma = premises.get(*premise).ok_or("there is no such premise")?;
                let (cases, trace) = self.apply(state, lemma, values)?;
                used(*premise, trace);
                cases
            }
            Step::Close { .. } => return Err("there is no right side"),
        })
    }

    /// Follows `tactic` from `state`, which began as the left side of `goal`, to the end of every
    /// branch. `used` is as for [`step`](Self::step).
    pub fn follow(
        &self,
        state: State,
        tactic: &Tactic,
        (goal, premises): (&Sequent, &[&Sequent]),
        used: &mut impl FnMut(usize, Vec<TracePair>),
    ) -> Result<()> {
        require(!self.arithmetic.is_late(), "the time limit was reached")?;
        let cases = match &tactic.step {
            Step::Close { case, values } => {
                self.close(state, goal, *case, values).map(|()| vec![])?
            }
            step => self.step(state, step, premises, used)?,
        };
        // A tactic may go on where a step has already found a contradiction.
        require(cases.len() == tactic.then.len() || cases.is_empty(), "a case is not covered")?;
        let mut branches = cases.into_iter().zip(&tactic.then);
        branches.try_for_each(|(case, rest)| self.follow(case, rest, (goal, premises), used))
    }
}

fn is_formula(state: &State, fact: &Term) -> bool {
    *fact.sort() == Sort::Bool && is_within(fact, state.facts.roles())
}
