//! Small random values, on which clauses are run and conjectures are tested.

use std::ops::RangeInclusive;

use itertools::Itertools;

use crate::{ConstructorId, Datatypes, Int, List, Sort, Term, Value};

/// The most constructors with fields in one value.
const LARGEST: usize = 5;
/// The integers of one value come from one of these, so that some are all alike, or all of one sign.
const RANGES: [RangeInclusive<i16>; 6] = [-2..=5, -2..=5, -4..=8, -3..=0, 0..=2, 1..=6];
/// Values nest no deeper than this, however their types are defined.
const DEEPEST: usize = 12;

/// A source of values that is the same on every run.
#[derive(Clone)]
pub struct Dice<'a> {
    datatypes: &'a Datatypes,
    /// Chooses among other things.
    pub rng: fastrand::Rng,
    constants: Vec<Int>,
    /// Where the other integers of the current value lie.
    range: RangeInclusive<i16>,
}

impl<'a> Dice<'a> {
    /// Integers are small, or near a constant of `terms`.
    pub fn new<'t>(datatypes: &'a Datatypes, terms: impl Iterator<Item = &'t Term>) -> Self {
        let mut constants = Vec::new();
        terms.for_each(|term| term.visit(&mut |part| constants.extend(part.as_int().cloned())));
        let is_far = |it: &Int| *it < Int::from(-1) || *it > Int::from(3);
        let constants = constants.into_iter().filter(is_far).unique().collect();
        Self { datatypes, rng: fastrand::Rng::with_seed(0), constants, range: 0..=0 }
    }

    /// A value of `sort`, if it has any that can be evaluated.
    pub fn value(&mut self, sort: &Sort) -> Option<Value> {
        let size = self.rng.usize(..=LARGEST);
        self.range = RANGES[self.rng.usize(..RANGES.len())].clone();
        self.sized(sort, size, DEEPEST)
    }

    /// The same, with the small integers taken from `range`.
    pub fn value_within(&mut self, sort: &Sort, range: RangeInclusive<i16>) -> Option<Value> {
        let size = self.rng.usize(..=LARGEST);
        self.range = range;
        self.sized(sort, size, DEEPEST)
    }

    fn sized(&mut self, sort: &Sort, size: usize, depth: usize) -> Option<Value> {
        match sort {
            Sort::Bool => Some(Value::Bool(self.rng.bool())),
            Sort::Int => Some(Value::Int(self.integer())),
            Sort::Data(id) => match List::of(*id, self.datatypes) {
                Some(list) => self.list(&list, size, depth.checked_sub(1)?),
                None => {
                    let all = ConstructorId::all(*id, self.datatypes).collect_vec();
                    self.construct(all, size, depth.checked_sub(1)?)
                }
            },
            Sort::Array(sorts) => {
                let mut draw = |sort| Some(self.sized(sort, size / 2, depth)?.to_term());
                let mut array = Term::const_array(sorts.0.clone(), &draw(&sorts.1)?);
                for _ in 0..size {
                    array = array.store(&draw(&sorts.0)?, &draw(&sorts.1)?);
                }
                array.evaluate(&[])
            }
            Sort::Real | Sort::BitVec(_) => None,
        }
    }

    fn integer(&mut self) -> Int {
        match self.rng.choice(&self.constants).filter(|_| self.rng.u8(..3) == 0) {
            Some(constant) => constant + Int::from(self.rng.i8(-1..=1)),
            None => self.rng.i16(self.range.clone()).into(),
        }
    }

    /// Half of the lists are in order, as few would be by chance.
    fn list(&mut self, list: &List, length: usize, depth: usize) -> Option<Value> {
        let element = |_| self.sized(&list.element, length / 2, depth);
        let mut elements: Vec<_> = (0..length).map(element).collect::<Option<_>>()?;
        match self.rng.u8(..8) {
            0..=2 => elements.sort(),
            3 => elements.sort_by(|a, b| b.cmp(a)),
            _ => {}
        }
        let prepend = |rest, element| Value::Data(list.cons, [element, rest].into());
        Some(elements.into_iter().rfold(Value::Data(list.nil, [].into()), prepend))
    }

    fn construct(
        &mut self,
        mut all: Vec<ConstructorId>,
        size: usize,
        depth: usize,
    ) -> Option<Value> {
        let datatypes = self.datatypes;
        let parts = |it: &ConstructorId| {
            it.lookup(datatypes).fields.iter().filter(|it| matches!(it.sort, Sort::Data(_))).count()
        };
        self.rng.shuffle(&mut all);
        let constructor = all.into_iter().min_by_key(|it| match size {
            0 => parts(it),
            _ => usize::from(parts(it) == 0),
        })?;
        let (mut left, mut waiting) = (size.saturating_sub(1), parts(&constructor));
        let fields = constructor.lookup(datatypes).fields.iter().map(|field| {
            let mut share = 0;
            if matches!(field.sort, Sort::Data(_)) {
                waiting -= 1;
                share = if waiting == 0 { left } else { self.rng.usize(..=left) };
                left -= share;
            }
            self.sized(&field.sort, share, depth)
        });
        Some(Value::Data(constructor, fields.collect::<Option<_>>()?))
    }
}
