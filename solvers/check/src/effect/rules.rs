//! The rules of derivative graphs.

use std::rc::Rc;

use hornpipe_logic::effect::{
    Case, Derivative, Events, Form, LEFT_TAG, Letter, Rewriting, Rule, Sequent, Substitution,
    counter_tag, lookup, thread_tag,
};
use hornpipe_logic::{Linear, Quantifier, Sort, Term, TracePair, Var};
use itertools::Itertools;
use rustc_hash::FxHashMap;

use super::Guards;

type Result<T> = std::result::Result<T, String>;

/// Checks rule instances.
pub struct Steps<'a> {
    guards: &'a Guards,
    derivatives: FxHashMap<(Events, Letter), Rc<[Derivative]>>,
}

/// Where a thread comes from, and whether it has started a round since; `None` cuts its trace.
type Descent = Option<(usize, bool)>;

/// The threads that a rule leaves, by their sequences and by the alternatives of those.
#[derive(Default)]
struct Threads(FxHashMap<Events, Vec<(Case, Descent)>>);

impl Threads {
    fn of(sequent: &Sequent) -> Self {
        let mut threads = Self::default();
        for (position, case) in sequent.right.iter().enumerate() {
            threads.add(case.clone(), Some((position, false)));
        }
        threads
    }

    fn add(&mut self, case: Case, descent: Descent) {
        if let Form::Union(all) = case.events.form() {
            all.iter()
                .for_each(|it| self.add(Case { events: it.clone(), ..case.clone() }, descent));
        }
        self.0.entry(case.events.clone()).or_default().push((case, descent));
    }

    fn equal_to(&self, events: &Events) -> &[(Case, Descent)] {
        self.0.get(events).map_or(&[], Vec::as_slice)
    }

    /// The formula under which one of them is `events`.
    fn have(&self, events: &Events) -> Term {
        let is_fixed = |case: &&Case| case.bound.iter().all(|var| !events.vars().contains(var));
        let cases = self.equal_to(events).iter().map(|thread| &thread.0).filter(is_fixed);
        Term::or(cases.map(|case| case.possibly(true.into())))
    }
}

fn ensure(condition: bool, complaint: &str) -> Result<()> {
    if condition { Ok(()) } else { Err(complaint.into()) }
}

impl<'a> Steps<'a> {
    /// A checker that has seen no step.
    pub fn new(guards: &'a Guards) -> Self {
        Self { guards, derivatives: FxHashMap::default() }
    }

    /// Checks that `goal` follows from `premises` by `rule`. Gives, in order, all the trace pairs
    /// that this justifies for each premise.
    pub fn traces(
        &mut self,
        goal: &Sequent,
        rule: &Rule,
        premises: &[&Sequent],
    ) -> Result<Vec<Vec<TracePair>>> {
        let mut bound = goal.right.iter().flat_map(|case| &case.bound);
        let is_free = |var| goal.guard.mentions(var) || goal.left.vars().contains(var);
        ensure(!bound.any(is_free), "a bound variable is free as well")?;
        let mut traces = match (rule, premises) {
            (Rule::Identity, []) => {
                let has_left =
                    Term::or([goal.left.is_bot().into(), Threads::of(goal).have(&goal.left)]);
                self.require(&goal.guard, &has_left, "no thread is the left side")?;
                Vec::new()
            }
            (Rule::Cases(cases), _) if cases.len() == premises.len() => {
                self.require(
                    &goal.guard,
                    &Term::or(cases.clone()),
                    "the cases are not exhaustive",
                )?;
                let threads = Threads::of(goal);
                let case = |(case, premise): (&Term, &&Sequent)| {
                    let guard = Term::and([goal.guard.clone(), case.clone()]);
                    self.continues(&Sequent { guard, ..goal.clone() }, &threads, premise)
                };
                cases.iter().zip(premises).map(case).try_collect()?
            }
            (Rule::Unfold, _) => self.unfold(goal, premises)?,
            (Rule::Link(values), [premise]) => vec![self.link(goal, values, premise)?],
            (Rule::Choose(choices), [premise]) => {
                let mut threads = Threads::default();
                for (position, values) in choices {
                    let case = goal.right.get(*position).ok_or("there is no such thread")?;
                    threads.add(case.specialise(values), Some((*position, false)));
                }
                vec![self.continues(goal, &threads, premise)?]
            }
            (Rule::Rewrite(left, right), [premise]) => {
                vec![self.rewrite(goal, left, right, premise)?]
            }
            (Rule::Alternatives, _) => {
                let whole = Events::union(premises.iter().map(|premise| premise.left.clone()));
                ensure(whole == goal.left, "the left side is not the union of the premises'")?;
                let threads = Threads::of(goal);
                let part = |it: &&Sequent| self.follows(&goal.guard, &it.left, &threads, it);
                premises.iter().map(part).try_collect()?
            }
            (Rule::Operands, _) => {
                self.operands(goal, premises)?;
                vec![Vec::new(); premises.len()]
            }
            (Rule::Mirror, [premise]) => {
                ensure(!goal.left.may_be_infinite(), "an infinite trace has no mirror image")?;
                let image = goal.mirror();
                self.follows(&image.guard, &image.left, &Threads::of(&image), premise)?;
                vec![Vec::new()]
            }
            (Rule::Forget, [premise]) => {
                let coarser = goal.without_counters();
                self.follows(&goal.guard, &coarser.left, &Threads::of(&coarser), premise)?;
                vec![Vec::new()]
            }
            _ => return Err("the rule has another number of premises".into()),
        };
        traces.iter_mut().for_each(|pairs| pairs.sort_unstable());
        Ok(traces)
    }

    fn require(&self, premise: &Term, conclusion: &Term, complaint: &str) -> Result<()> {
        ensure(self.guards.implies(premise, conclusion), complaint)
    }

    /// Checks that `premise` implies the sequent with these parts, and pairs their threads.
    fn follows(
        &self,
        guard: &Term,
        left: &Events,
        threads: &Threads,
        premise: &Sequent,
    ) -> Result<Vec<TracePair>> {
        ensure(premise.left == *left, "a premise has another left side")?;
        self.require(guard, &premise.guard, "a premise has a stronger guard")?;
        let mut pairs = Vec::new();
        for (position, wanted) in premise.right.iter().enumerate() {
            let sources = threads.equal_to(&wanted.events).iter();
            let sources =
                sources.filter(|(case, _)| self.covers(guard, case, wanted)).collect_vec();
            ensure(!sources.is_empty(), "a premise has a thread too many")?;
            // Rounds count only on a thread that is sure to be there. One that binds a variable may
            // need ever new values for it.
            let is_sure =
                |case: &Case| case.bound.is_empty() && self.guards.implies(guard, &case.guard);
            let descents = sources.iter().filter(|it| is_sure(&it.0)).filter_map(|it| it.1);
            pairs.extend(descents.map(|(from, progress)| TracePair {
                from: thread_tag(from),
                to: thread_tag(position),
                progress,
            }));
        }
        Ok(pairs)
    }

    /// Whether, under `guard`, `case` has the traces of `wanted`, which has the same sequence.
    fn covers(&self, guard: &Term, case: &Case, wanted: &Case) -> bool {
        let (shared, own): (Vec<_>, Vec<_>) =
            case.bound.iter().cloned().partition(|var| wanted.bound.contains(var));
        let is_apart = wanted.bound.iter().all(|var| shared.contains(var) && !guard.mentions(var))
            && own.iter().all(|var| !case.events.vars().contains(var));
        is_apart
            && (own.is_empty() && case.guard == wanted.guard
                || self.guards.implies(
                    &Term::and([guard.clone(), wanted.guard.clone()]),
                    &Term::quantified(Quantifier::Exists, own, case.guard.clone()),
                ))
    }

    /// As [`Self::follows`], where the left side and the counters stay as they are.
    fn continues(
        &self,
        goal: &Sequent,
        threads: &Threads,
        premise: &Sequent,
    ) -> Result<Vec<TracePair>> {
        let mut pairs = self.follows(&goal.guard, &goal.left, threads, premise)?;
        pairs.push(TracePair::keeps(LEFT_TAG, LEFT_TAG));
        pairs.extend(same_counters(premise));
        Ok(pairs)
    }

    fn derivatives(&mut self, events: &Events, letter: &Letter) -> Rc<[Derivative]> {
        let known = self.derivatives.entry((events.clone(), letter.clone()));
        known.or_insert_with(|| events.derivatives(letter).into()).clone()
    }

    fn unfold(&mut self, goal: &Sequent, premises: &[&Sequent]) -> Result<Vec<Vec<TracePair>>> {
        let ends = Term::and([goal.guard.clone(), goal.left.nullable()]);
        let nullable = Term::or(goal.right.iter().map(Case::nullable));
        self.require(&ends, &nullable, "only the left side has the empty trace")?;
        let mut traces = Vec::new();
        for letter in goal.letters() {
            let mut threads = Threads::default();
            for (position, case) in goal.right.iter().enumerate() {
                for step in self.derivatives(&case.events, &letter).iter() {
                    threads.add(case.along(step), Some((position, step.starts_round)));
                }
            }
            for step in self.derivatives(&goal.left, &letter).iter() {
                let premise = premises.get(traces.len()).ok_or("a derivative has no premise")?;
                let guard = Term::and([goal.guard.clone(), step.guard.clone()]);
                let mut pairs = self.follows(&guard, &step.rest, &threads, premise)?;
                pairs.extend((!step.starts_round).then(|| TracePair::shrinks(LEFT_TAG, LEFT_TAG)));
                pairs.extend(same_counters(premise));
                traces.push(pairs);
            }
        }
        ensure(traces.len() == premises.len(), "a premise is of no derivative")?;
        Ok(traces)
    }

    fn link(
        &self,
        goal: &Sequent,
        values: &Substitution,
        premise: &Sequent,
    ) -> Result<Vec<TracePair>> {
        ensure(
            values.iter().all(|(var, value)| var.sort == *value.sort()),
            "a value has the wrong sort",
        )?;
        let instance = premise.substitute(values);
        let mut pairs = self.follows(&goal.guard, &goal.left, &Threads::of(goal), &instance)?;
        pairs.push(TracePair::keeps(LEFT_TAG, LEFT_TAG));
        for var in counters(premise) {
            let value = lookup(values)(&var).unwrap_or_else(|| var.clone().into());
            let form = Linear::of(&value);
            let [(old, factor)] = form.parts() else { continue };
            if let Some(source) =
                old.as_var().filter(|_| factor.is_one() && form.constant <= 0.into())
            {
                let progress = !form.constant.is_zero()
                    && self.guards.implies(&goal.guard, &Term::int(0).le(old));
                pairs.push(TracePair {
                    from: counter_tag(source),
                    to: counter_tag(&var),
                    progress,
                });
            }
        }
        Ok(pairs)
    }

    fn rewrite(
        &self,
        goal: &Sequent,
        left: &[Rewriting],
        right: &[Vec<Rewriting>],
        premise: &Sequent,
    ) -> Result<Vec<TracePair>> {
        // A law about omega can put off the rounds of the left side, or make some up for a thread.
        let keeps_rounds = |steps: &[Rewriting]| steps.iter().all(Rewriting::keeps_rounds);
        let mut threads = Threads::default();
        for (position, (case, steps)) in goal.right.iter().zip(right).enumerate() {
            let guard = Term::and([goal.guard.clone(), case.guard.clone()]);
            let events = self.rewritten(&guard, &case.events, steps)?;
            threads.add(
                Case { events, ..case.clone() },
                keeps_rounds(steps).then_some((position, false)),
            );
        }
        let events = self.rewritten(&goal.guard, &goal.left, left)?;
        let mut pairs = self.follows(&goal.guard, &events, &threads, premise)?;
        pairs.extend(keeps_rounds(left).then(|| TracePair::keeps(LEFT_TAG, LEFT_TAG)));
        pairs.extend(same_counters(premise));
        Ok(pairs)
    }

    /// What `steps` make of `events`, if each is an instance of a law that applies under `guard`.
    pub fn rewritten(&self, guard: &Term, events: &Events, steps: &[Rewriting]) -> Result<Events> {
        steps.iter().map(Rewriting::equation).try_fold(events.clone(), |events, equation| {
            ensure(equation.left == events, "a law does not match")?;
            self.require(guard, &equation.condition, "the condition of a law may fail")?;
            Ok(equation.right)
        })
    }

    fn operands(&self, goal: &Sequent, premises: &[&Sequent]) -> Result<()> {
        let mut sides = Vec::new();
        for premise in premises {
            self.require(&goal.guard, &premise.guard, "a premise has a stronger guard")?;
            ensure(
                premise.right.iter().all(|case| case.bound.is_empty()),
                "an operand binds a variable",
            )?;
            sides.push((
                &premise.left,
                Events::union(premise.right.iter().map(|it| it.events.clone())),
            ));
        }
        let threads = Threads::of(goal);
        let has_larger = match (goal.left.form(), sides.as_slice()) {
            (Form::Both(a, b), [(x, u), (y, v)]) if a == *x && b == *y => threads.have(&u.both(v)),
            (_, [(x, u), (y, v)]) if x.then(y) == goal.left => threads.have(&u.then(v)),
            (_, [(x, u)]) if **x == goal.left => threads.have(&u.star()),
            (Form::Not(inner), [(x, u)]) if inner == u => threads.have(&x.complement()),
            (Form::Star(body), [(x, u)]) if body == *x => threads.have(&u.star()),
            (Form::Omega(body), [(x, u)]) if body == *x => match u.form() {
                Form::Star(round) => Term::or([u, round].map(|it| threads.have(&it.omega()))),
                _ => threads.have(&u.omega()),
            },
            (Form::Power(body, count), [(x, u)]) if body == *x => {
                let equal = goal.right.iter().filter_map(|case| match case.events.form() {
                    Form::Power(other, times) if other == u => {
                        Some(Term::and([threads.have(&case.events), times.equals(count)]))
                    }
                    _ => None,
                });
                Term::or(equal.chain([threads.have(&u.star())]))
            }
            _ => return Err("the premises are not about the operands".into()),
        };
        self.require(&goal.guard, &has_larger, "no thread is made of the larger operands")
    }
}

fn counters(sequent: &Sequent) -> impl Iterator<Item = Var> {
    let vars = if sequent.fresh_id() == 0 { Vec::new() } else { sequent.vars() };
    vars.into_iter().filter(|var| var.sort == Sort::Int)
}

fn same_counters(sequent: &Sequent) -> impl Iterator<Item = TracePair> {
    counters(sequent).map(|var| TracePair::keeps(counter_tag(&var), counter_tag(&var)))
}
