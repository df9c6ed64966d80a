//! The random choices of the sampler, from a fixed seed.

use std::rc::Rc;

use hornpipe_logic::{Dice, Int, Sort, System, Value};
use itertools::Itertools;

/// Makes choices that are likely to matter to one system, and counts them.
#[derive(Clone)]
pub(super) struct Chance<'a> {
    dice: Dice<'a>,
    constants: Rc<[Int]>,
    /// Most integers are drawn from about `-spread / 2 ..= spread`.
    pub(super) spread: i16,
    /// How many choices were made. If a run made none, repeating it finds nothing new.
    pub(super) throws: u64,
}

impl<'a> Chance<'a> {
    pub(super) fn new(system: &'a System) -> Self {
        let terms = || system.clauses.iter().flat_map(|clause| clause.terms());
        let mut constants = vec![Int::ZERO];
        terms().for_each(|term| term.visit(&mut |part| constants.extend(part.as_int().cloned())));
        let constants = constants.into_iter().unique().collect();
        let dice = Dice::new(&system.datatypes, terms());
        Chance { dice, constants, spread: 4, throws: 0 }
    }

    /// One of `0..count`, which must not be empty.
    pub(super) fn below(&mut self, count: usize) -> usize {
        self.throws += u64::from(count > 1);
        self.dice.rng.u32(0..count as u32) as usize
    }

    fn between(&mut self, low: i16, high: i16) -> Int {
        self.dice.rng.i64(i64::from(low)..=i64::from(high)).into()
    }

    /// A distance from a boundary, often none.
    pub(super) fn slack(&mut self) -> Int {
        if self.below(4) == 0 { Int::ZERO } else { self.between(0, self.spread) }
    }

    /// A value of `sort`, unless it has none that is small and can be evaluated.
    pub(super) fn value(&mut self, sort: &Sort) -> Option<Value> {
        let (low, high) = (-self.spread / 2, self.spread);
        match sort {
            Sort::Bool => Some(Value::Bool(self.below(2) == 0)),
            Sort::Int if self.below(8) == 0 => {
                let position = self.below(self.constants.len());
                Some(Value::Int(self.between(-1, 1) + &self.constants[position]))
            }
            Sort::Int => Some(Value::Int(self.between(low, high))),
            _ => {
                self.throws += 1;
                self.dice.value_within(sort, low..=high)
            }
        }
    }
}
