//! Models without cells, in which every location is nil or one other value.
//!
//! Definitions that encode circuits have too many summaries to list. Here they are run from the
//! goal downwards, with a table of the answers to each call, and the derivation shares its steps.

use std::ops::Range;

use hornpipe_check::entailment::{Arithmetic, Literal};
use hornpipe_logic::Term;
use hornpipe_logic::heap::{Entailment, Heap, Role, Shape, ShapeId, Slot, Unfolding, Witness, nil};
use index_vec::IndexVec;
use rustc_hash::FxHashMap;

/// One bit for each variable, set if it is not nil. The last stands for nil itself.
type Bits = u64;
const NIL: u8 = Bits::BITS as u8 - 1;
/// The most values that a derivation may list, which bounds memory and the depth of recursion.
const VALUE_LIMIT: usize = 64 << 20;
const STEP_LIMIT: usize = 4 << 20;
const DEPTH_LIMIT: usize = 600_000;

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

/// A way to satisfy the first calls of a body.
type Row = (Partial, Vec<u32>);

struct Table<'a> {
    rules: &'a IndexVec<ShapeId, Vec<Option<Body>>>,
    arithmetic: &'a Arithmetic,
    facts: Vec<Fact>,
    /// The facts that answer each call. One that is under way has none.
    answers: IndexVec<ShapeId, FxHashMap<Partial, Range<u32>>>,
    /// The values that the facts stand for.
    size: usize,
    depth: usize,
}

/// A model of the left side of `goal`, if this method finds one.
pub(crate) fn model(goal: &Entailment, arithmetic: &Arithmetic) -> Option<Witness> {
    let bodies = |shape: &Shape| {
        shape
            .rules
            .iter()
            .map(|it| Body::of(&it.body, shape.parameters.iter().chain(&it.locals)))
            .collect()
    };
    let rules = &goal.definitions.shapes.iter().map(bodies).collect();
    let answers = goal.definitions.shapes.iter().map(|_| FxHashMap::default()).collect();
    let mut table = Table { rules, arithmetic, facts: Vec::new(), answers, size: 0, depth: 0 };
    let (case, (partial, premises)) = goal.left.iter().enumerate().find_map(|(case, heap)| {
        let body = Body::of(heap, goal.variables.iter())?;
        Some((case, table.solve(&body, Partial::NOTHING)?.pop()?))
    })?;
    drop(table.answers);
    let spread = |values: Bits, count: usize| (0..count).map(move |var| (values >> var & 1) as i64);
    let steps = table.facts.into_iter().map(|Fact { shape, rule, values, premises }| {
        let count = rules[shape][rule as usize].as_ref().map_or(0, |body| body.count.into());
        Unfolding { shape, rule, values: spread(values, count).collect(), premises }
    });
    let stack = spread(partial.values, goal.variables.len()).collect();
    Some(Witness { stack, case, premises, steps: steps.collect(), ..Witness::default() })
}

impl Table<'_> {
    /// The ways to satisfy `body` that extend `given`. There is no result past the limits.
    fn solve(&mut self, body: &Body, given: Partial) -> Option<Vec<Row>> {
        let mut pending = Vec::from_iter(
            body.propagate(given).map(|it| (it, Vec::with_capacity(body.calls.len()))),
        );
        let mut rows = Vec::new();
        'rows: while let Some((mut partial, mut premises)) = pending.pop() {
            while let Some((shape, arguments)) = body.calls.get(premises.len()) {
                let answers = self.call(*shape, arguments, partial)?;
                let mut extended = answers.filter_map(|fact| {
                    let values = self.facts[fact as usize].values;
                    let mut pairs = arguments.iter().enumerate();
                    Some((
                        pairs.try_fold(partial, |it, (at, var)| {
                            it.set(*var, values >> at & 1 == 1)
                        })?,
                        fact,
                    ))
                });
                let Some((first, fact)) = extended.next() else { continue 'rows };
                pending.extend(
                    extended.map(|(other, fact)| (other, [&premises[..], &[fact]].concat())),
                );
                partial = first;
                premises.push(fact);
            }
            let Some(partial) = body.propagate(partial) else { continue };
            match (0..body.count).find(|var| partial.get(*var).is_none()) {
                Some(var) => pending.extend(
                    [true, false]
                        .map(|it| Some((partial.set(var, it)?, premises.clone())))
                        .into_iter()
                        .flatten(),
                ),
                None if body.propagate(partial).is_some() => rows.push((partial, premises)),
                None => {}
            }
            (rows.len() < STEP_LIMIT).then_some(())?;
        }
        Some(rows)
    }

    fn call(&mut self, shape: ShapeId, arguments: &[u8], partial: Partial) -> Option<Range<u32>> {
        let mut given = Partial::NOTHING;
        for (at, var) in arguments.iter().enumerate().take(NIL.into()) {
            given.known |= (partial.known >> var & 1) << at;
            given.values |= (partial.values >> var & 1) << at;
        }
        match self.answers[shape].get(&given) {
            Some(answers) => Some(answers.clone()),
            None => self.tabulate(shape, given, arguments.len()),
        }
    }

    fn tabulate(&mut self, shape: ShapeId, given: Partial, arity: usize) -> Option<Range<u32>> {
        let is_small =
            self.size < VALUE_LIMIT && self.facts.len() < STEP_LIMIT && self.depth < DEPTH_LIMIT;
        (is_small && !self.arithmetic.is_late()).then_some(())?;
        self.answers[shape].insert(given, 0..0);
        self.depth += 1;
        let mut found = Vec::new();
        for (rule, body) in self.rules[shape].iter().enumerate() {
            let Some(body) = body else { continue };
            for (Partial { values, .. }, premises) in self.solve(body, given)? {
                self.size += usize::from(body.count);
                found.push(Fact { shape, rule: rule as u32, values, premises: premises.into() });
            }
        }
        self.depth -= 1;
        let head = |fact: &Fact| fact.values & ((1 << arity) - 1);
        found.sort_by_key(head);
        found.dedup_by_key(|fact| head(fact));
        let answers = self.facts.len() as u32..(self.facts.len() + found.len()) as u32;
        self.facts.extend(found);
        self.answers[shape].insert(given, answers.clone());
        Some(answers)
    }
}
