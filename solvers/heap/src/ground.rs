//! Models without cells, in which every location is nil or one other value.
//!
//! Definitions that encode circuits have too many summaries to list. Here they are run from the
//! goal downwards, with a table of the answers to each call, and the derivation shares its steps.

use std::ops::Range;

use hornpipe_check::entailment::{Arithmetic, Literal};
use hornpipe_logic::Term;
use hornpipe_logic::heap::{
    Entailment, Heap, Role, Shape, ShapeId, Slot, Unfolding, Values, Witness, nil,
};
use index_vec::IndexVec;
use itertools::Itertools;
use rustc_hash::FxHashMap;

/// One bit for each variable, set if it is not nil. The last stands for nil itself.
type Bits = u64;
const NIL: u8 = Bits::BITS as u8 - 1;
/// The most steps, and uses of steps, that a derivation may have. They bound the memory.
const STEP_LIMIT: usize = 4 << 20;
const PREMISE_LIMIT: usize = 128 << 20;

/// Values for some variables.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Partial {
    known: Bits,
    values: Bits,
}

impl Partial {
    const NOTHING: Partial = Partial { known: 1 << NIL, values: 0 };

    fn get(self, var: u8) -> Option<bool> {
        (self.known >> var & 1 == 1).then_some(self.values >> var & 1 == 1)
    }

    fn set(self, var: u8, value: bool) -> Option<Partial> {
        let values = self.values | Bits::from(value) << var;
        (self.get(var) != Some(!value)).then_some(Partial { known: self.known | 1 << var, values })
    }

    /// What is known of `arguments`, as the first variables of a callee.
    fn of(self, arguments: &[u8]) -> Partial {
        let mut given = Partial::NOTHING;
        for (at, var) in arguments.iter().enumerate().take(NIL.into()) {
            given.known |= (self.known >> var & 1) << at;
            given.values |= (self.values >> var & 1) << at;
        }
        given
    }

    /// The same, with the first `values` of a callee as those of `arguments`.
    fn with(self, arguments: &[u8], values: Bits) -> Option<Partial> {
        let mut pairs = arguments.iter().enumerate();
        pairs.try_fold(self, |partial, (at, var)| partial.set(*var, values >> at & 1 == 1))
    }
}

/// A heap without cells, over the first `count` variables.
struct Body {
    count: u8,
    /// Pairs of variables, and whether they are equal.
    literals: Vec<(u8, u8, bool)>,
    calls: Vec<(ShapeId, Vec<u8>)>,
}

impl Body {
    fn of<'a>(heap: &Heap, slots: impl Iterator<Item = &'a Slot>) -> Option<Body> {
        let roles: Vec<_> = slots.map(|slot| slot.role).collect();
        let count = u8::try_from(roles.len()).ok().filter(|count| *count < NIL)?;
        let var =
            |term: &Term| term.as_var().map(|it| it.id as u8).or((*term == nil()).then_some(NIL));
        let literal = |fact| {
            Literal::of(fact).and_then(|it| Some((var(it.sides[0])?, var(it.sides[1])?, it.equal)))
        };
        let calls = heap
            .instances
            .iter()
            .map(|it| Some((it.shape, it.arguments.iter().map(var).collect::<Option<_>>()?)));
        let literals = heap.pure.iter().map(literal).collect::<Option<_>>()?;
        let is_plain = heap.cells.is_empty() && roles.iter().all(|role| *role == Role::Location);
        is_plain.then_some(Body { count, literals, calls: calls.collect::<Option<_>>()? })
    }

    /// `partial` with what one pass over the literals adds, unless it breaks one.
    fn propagate(&self, partial: Partial) -> Option<Partial> {
        self.literals.iter().try_fold(partial, |partial, &(a, b, equal)| {
            match (partial.get(a), partial.get(b)) {
                (Some(value), _) => partial.set(b, value == equal),
                (_, Some(value)) => partial.set(a, value == equal),
                _ => Some(partial),
            }
        })
    }
}

/// A step of the derivation, in little space.
struct Fact {
    shape: ShapeId,
    rule: u32,
    values: Bits,
    premises: Box<[u32]>,
}

/// A predicate, and what is known of its arguments.
type Call = (ShapeId, Partial);

/// A way to satisfy the first calls of a rule.
#[derive(Clone)]
struct Row {
    shape: ShapeId,
    rule: u32,
    partial: Partial,
    premises: Vec<u32>,
}

/// Derivations can be millions of steps deep, so the work has a stack of its own.
enum Task {
    Extend(Row),
    /// The answers to this call are the facts that were found from this position on.
    Answer(Call, usize),
}

/// A predicate's arity, and those of its rules that have no cells.
type Rules = (usize, Vec<Option<Body>>);

struct Table<'a> {
    rules: &'a IndexVec<ShapeId, Rules>,
    tasks: Vec<Task>,
    /// The facts of the calls that are under way.
    found: Vec<Fact>,
    facts: Vec<Fact>,
    /// The facts that answer each call. One that is under way has none.
    answers: IndexVec<ShapeId, FxHashMap<Partial, Range<u32>>>,
    /// How many premises have been listed.
    size: usize,
}

/// A model of the left side of `goal`, if this method finds one.
pub(crate) fn model(goal: &Entailment, arithmetic: &Arithmetic) -> Option<Witness> {
    let bodies = |Shape { parameters, rules, .. }: &Shape| {
        let bodies = rules.iter().map(|it| Body::of(&it.body, parameters.iter().chain(&it.locals)));
        (parameters.len(), bodies.collect())
    };
    let mut rules: IndexVec<ShapeId, Rules> = goal.definitions.shapes.iter().map(bodies).collect();
    // The left side is one more predicate, with a rule for each case.
    let left =
        rules.push((0, goal.left.iter().map(|it| Body::of(it, goal.variables.iter())).collect()));
    let mut facts = Table::new(&rules).run((left, Partial::NOTHING), arithmetic)?;
    let root = facts.pop().filter(|fact| fact.shape == left)?;
    let step = |Fact { shape, rule, values, premises }| {
        let count = rules[shape].1[rule as usize].as_ref().map_or(0, |body| body.count);
        Unfolding { shape, rule, values: Values::Bits(count, values), premises }
    };
    let Unfolding { rule, values, premises, .. } = step(root);
    Some(Witness {
        stack: values.iter().collect(),
        case: rule as usize,
        premises: premises.into(),
        steps: facts.into_iter().map(step).collect(),
        ..Witness::default()
    })
}

impl<'a> Table<'a> {
    fn new(rules: &'a IndexVec<ShapeId, Rules>) -> Self {
        let answers = rules.iter().map(|_| FxHashMap::default()).collect();
        let (tasks, found, facts) = Default::default();
        Self { rules, tasks, found, facts, answers, size: 0 }
    }

    /// The answers to `call`, after all that they rest on. There is no result past the limits.
    fn run(mut self, call: Call, arithmetic: &Arithmetic) -> Option<Vec<Fact>> {
        self.begin(call);
        for turn in 0usize.. {
            match self.tasks.pop() {
                Some(Task::Extend(row)) => _ = self.extend(row),
                Some(Task::Answer(call, first)) => self.answer(call, first),
                None => break,
            }
            let steps = self.tasks.len().max(self.facts.len() + self.found.len());
            let is_late = turn.is_multiple_of(256) && arithmetic.is_late();
            if steps > STEP_LIMIT || self.size > PREMISE_LIMIT || is_late {
                return None;
            }
        }
        Some(self.facts)
    }

    fn begin(&mut self, (shape, given): Call) {
        self.answers[shape].insert(given, 0..0);
        self.tasks.push(Task::Answer((shape, given), self.found.len()));
        let rows = self.rules[shape].1.iter().enumerate().rev().filter_map(|(rule, body)| {
            let partial = body.as_ref()?.propagate(given)?;
            let premises = Vec::with_capacity(body.as_ref()?.calls.len());
            Some(Task::Extend(Row { shape, rule: rule as u32, partial, premises }))
        });
        self.tasks.extend(rows);
    }

    /// Takes `row` to its end, or to a call that must be answered first. Other ways are left for later.
    fn extend(&mut self, mut row: Row) -> Option<()> {
        let body = self.rules[row.shape].1[row.rule as usize].as_ref()?;
        while let Some((shape, arguments)) = body.calls.get(row.premises.len()) {
            let given = row.partial.of(arguments);
            let Some(answers) = self.answers[*shape].get(&given) else {
                self.tasks.push(Task::Extend(row));
                self.begin((*shape, given));
                return None;
            };
            let mut ways = answers.clone().filter_map(|fact| {
                Some((row.partial.with(arguments, self.facts[fact as usize].values)?, fact))
            });
            let (first, fact) = ways.next()?;
            self.tasks.extend(ways.map(|(partial, fact)| {
                Task::Extend(Row {
                    partial,
                    premises: [&row.premises[..], &[fact]].concat(),
                    ..row
                })
            }));
            row.partial = first;
            row.premises.push(fact);
        }
        let partial = body.propagate(row.partial)?;
        if let Some(var) = (0..body.count).find(|var| partial.get(*var).is_none()) {
            let guesses = [true, false].into_iter().filter_map(|value| partial.set(var, value));
            self.tasks.extend(guesses.map(|partial| Task::Extend(Row { partial, ..row.clone() })));
            return None;
        }
        let (Row { shape, rule, premises, .. }, values) = (row, body.propagate(partial)?.values);
        self.size += premises.len();
        self.found.push(Fact { shape, rule, values, premises: premises.into() });
        Some(())
    }

    fn answer(&mut self, (shape, given): Call, first: usize) {
        let head = |fact: &Fact| fact.values & ((1 << self.rules[shape].0) - 1);
        let start = self.facts.len() as u32;
        self.found[first..].sort_by_key(head);
        self.facts.extend(self.found.drain(first..).dedup_by(|a, b| head(a) == head(b)));
        self.answers[shape].insert(given, start..self.facts.len() as u32);
    }
}
