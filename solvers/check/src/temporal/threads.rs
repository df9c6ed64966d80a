//! The monitor of an effect: the set of its partial derivatives, arranged as a Safra tree.
//!
//! Each derivative is a thread, and a trace is in the effect if some thread follows it to a nullable
//! end, or through infinitely many rounds of an omega. Of threads that differ only in their counters
//! one is kept. That may lose traces of the effect, and so never hides a violation.

use hornpipe_logic::effect::{Derivative, Events, Form, Letter, conjoin, plainly_implies};
use hornpipe_logic::{Name, Term, Var, VarSet};
use indexmap::IndexSet;
use itertools::Itertools;
use rustc_hash::FxBuildHasher;

use super::counters::Counters;
use super::monitor::{Ending, Monitor, Move, NO_EVENT, Priority, State};

/// The priority of an event that changes no group. It is odd, and less than that of silence.
const UNEVENTFUL: Priority = NO_EVENT - 1;

#[derive(Clone, PartialEq, Eq, Hash)]
struct Thread {
    /// The alternative that it stems from.
    origin: usize,
    events: Events,
    /// The nodes of the tree that it is in, outermost first. An older one has a smaller number.
    groups: Vec<Priority>,
}

pub(super) struct Threads {
    names: Vec<Name>,
    constants: Vec<Var>,
    counters: Counters,
    /// Whether a power leaves its thread as soon as it runs out.
    is_eager: bool,
    /// For each alternative, what may follow its finite traces.
    endings: Vec<&'static [Ending]>,
    /// Each with the number of its counters.
    states: IndexSet<(Vec<Thread>, usize), FxBuildHasher>,
}

impl Threads {
    pub(super) fn new(alternatives: Vec<(Events, &'static [Ending])>, is_eager: bool) -> Self {
        let (written, endings): (Vec<_>, _) = alternatives.into_iter().unzip();
        let constants: VarSet = written.iter().flat_map(Events::vars).collect();
        let renumber =
            |var: &Var| Some(Term::var(constants.get_index_of(var)? as u32, var.sort.clone()));
        let written = written.iter().map(|events| events.substitute(&renumber)).collect_vec();
        let thread = |(origin, events)| Thread { origin, events, groups: Vec::new() };
        Self {
            names: Events::union(written.clone()).names(),
            counters: Counters::new(&written, constants.len()),
            constants: constants.into_iter().collect(),
            endings,
            is_eager,
            states: IndexSet::from_iter([(
                written.into_iter().enumerate().map(thread).collect(),
                0,
            )]),
        }
    }

    /// What is always so of the counters of `state`.
    fn bounds(&self, state: State) -> Term {
        let counters = (0..self.states[state].1).map(|index| self.counters.variable(index));
        conjoin(counters.map(|counter| Term::int(self.is_eager).le(&counter)))
    }

    /// Divides a case by which exponents have come down to zero. Those are put in, so that counters
    /// are positive.
    fn running_out(&self, guard: Term, threads: Vec<Thread>) -> Vec<(Term, Vec<Thread>)> {
        let exponents = threads.iter().flat_map(|it| self.counters.varying(&it.events));
        let exponents = exponents.filter(|_| self.is_eager);
        let (exponents, zero) = (exponents.unique().collect_vec(), Term::int(0));
        exponents.iter().fold(vec![(guard, threads)], |cases, exponent| {
            let divided = cases.into_iter().flat_map(|(guard, threads)| {
                let end = |thread: &Thread| {
                    let put_in =
                        &mut |term: &Term| if term == exponent { &zero } else { term }.clone();
                    Thread { events: thread.events.map_terms(put_in), ..thread.clone() }
                };
                let over = (
                    conjoin([guard.clone(), exponent.le(&zero)]),
                    threads.iter().map(end).collect(),
                );
                [over, (conjoin([guard, zero.lt(exponent)]), threads)]
            });
            divided.filter(|(guard, _)| guard.as_bool() != Some(false)).collect()
        })
    }

    /// The move to `threads`, in which the groups from `fresh` on are new.
    fn move_to(&mut self, guard: Term, threads: Vec<Thread>, fresh: Priority) -> Move {
        // As in Safra's construction, a thread stays in the oldest group that has it, at its deepest.
        let key = |thread: &Thread| {
            let place = thread.groups.iter().copied().chain([Priority::MAX]).collect_vec();
            let skeleton = (thread.origin, self.counters.skeleton(&thread.events));
            (skeleton, self.counters.recency(&thread.events), place)
        };
        let keyed = threads.into_iter().map(|thread| (key(&thread), thread));
        let kept = keyed.sorted_by(|a, b| a.0.cmp(&b.0)).dedup_by(|a, b| a.0.0 == b.0.0);
        let mut threads = kept.map(|(_, thread)| thread).collect_vec();
        let priority = regroup(&mut threads, fresh);
        let mut counters = Vec::new();
        for thread in &mut threads {
            thread.events = self.counters.name(&thread.events, &mut counters);
        }
        let target =
            (!threads.is_empty()).then(|| self.states.insert_full((threads, counters.len())).0);
        Move { guard, target, counters, priority }
    }
}

impl Monitor for Threads {
    fn names(&self) -> &[Name] {
        &self.names
    }

    fn constants(&self) -> &[Var] {
        &self.constants
    }

    fn counters(&self, state: State) -> usize {
        self.states[state].1
    }

    fn moves(&mut self, state: State, letter: &Letter) -> Vec<Move> {
        let threads = &self.states[state].0;
        let fresh = threads.iter().flat_map(|thread| &thread.groups).max().map_or(0, |it| it + 1);
        let mut steps = Vec::new();
        for thread in threads {
            let peer = threads.iter().take_while(|other| other.groups != thread.groups).count();
            for Derivative { guard, rest, starts_round } in thread.events.derivatives(letter) {
                let mut next = Thread { events: rest, ..thread.clone() };
                next.groups.extend(starts_round.then_some(fresh + peer as Priority));
                steps.push((guard, next));
            }
        }
        let cases = cases(self.bounds(state), steps).into_iter();
        let cases =
            cases.flat_map(|(guard, threads)| self.running_out(guard, threads)).collect_vec();
        cases.into_iter().map(|(guard, threads)| self.move_to(guard, threads, fresh)).collect()
    }

    fn rejects(&self, state: State, ending: Ending) -> Term {
        let denied = conjoin(self.states[state].0.iter().map(|thread| match ending {
            Ending::Failure => has_traces(&thread.events).0.not(),
            _ if self.endings[thread.origin].contains(&ending) => thread.events.nullable().not(),
            _ => true.into(),
        }));
        if denied.as_bool().is_some() { denied } else { conjoin([denied, self.bounds(state)]) }
    }
}

/// Formulas under which `events` surely has a trace, and one that is not empty.
fn has_traces(events: &Events) -> (Term, Term) {
    let (some, long): (Vec<_>, Vec<_>) = events.form().operands().map(has_traces).unzip();
    let long = Term::or(long);
    match events.form() {
        Form::Event(_) | Form::Any => (true.into(), true.into()),
        Form::Union(_) => (Term::or(some), long),
        Form::Then(..) => (Term::and(some.clone()), Term::and(some.into_iter().chain([long]))),
        Form::Star(_) => (true.into(), long),
        Form::Omega(_) => (long.clone(), long),
        Form::Power(_, count) => {
            let zero = Term::int(0);
            let some = Term::or(some.into_iter().chain([count.le(&zero)]));
            (Term::and([zero.le(count), some]), Term::and([zero.lt(count), long]))
        }
        Form::Bot | Form::Emp | Form::When(_) | Form::Both(..) | Form::Not(_) => {
            (events.nullable(), false.into())
        }
    }
}

/// Divides `context` into cases that decide the guards, each with the threads whose guard holds.
fn cases(context: Term, mut steps: Vec<(Term, Thread)>) -> Vec<(Term, Vec<Thread>)> {
    if context.as_bool() == Some(false) {
        return Vec::new();
    }
    let holds = |test: &Term| plainly_implies(&context, test);
    steps.retain(|(guard, _)| !guard.conjuncts().iter().any(|test| holds(&test.not())));
    let mut tests = steps.iter().flat_map(|(guard, _)| guard.conjuncts());
    let Some(test) = tests.find(|test| !holds(test)).cloned() else {
        return vec![(context, steps.into_iter().map(|(_, thread)| thread).collect())];
    };
    // The test is taken out of the guards, since the context may restate it beyond recognition.
    let given = |truth: bool| {
        let decide = |part: &Term| if *part == test { truth.into() } else { part.clone() };
        let steps = steps.iter().map(|(guard, thread)| {
            (Term::and(guard.conjuncts().iter().map(decide)), thread.clone())
        });
        let fact = if truth { test.clone() } else { test.not() };
        cases(conjoin([context.clone(), fact]), steps.collect())
    };
    [given(true), given(false)].concat()
}

/// Dissolves the inner groups of each group in which every thread has started a round, and numbers
/// the rest anew. The oldest group to which that happens, or that has died out, sets the priority.
fn regroup(threads: &mut [Thread], fresh: Priority) -> Priority {
    let is_alive = |group| threads.iter().any(|thread| thread.groups.contains(&group));
    let is_complete = |group| threads.iter().all(|thread| thread.groups.last() != Some(&group));
    let complete = (0..fresh).filter(|group| is_complete(*group)).collect_vec();
    let oldest = complete.first().map(|group| 2 * group + if is_alive(*group) { 2 } else { 1 });
    for thread in threads.iter_mut() {
        if let Some(depth) = thread.groups.iter().position(|group| complete.contains(group)) {
            thread.groups.truncate(depth + 1);
        }
    }
    let used = threads.iter().flat_map(|it| it.groups.clone()).sorted().dedup().collect_vec();
    for group in threads.iter_mut().flat_map(|thread| &mut thread.groups) {
        *group = used.partition_point(|other| other < group) as Priority;
    }
    oldest.unwrap_or(UNEVENTFUL)
}
