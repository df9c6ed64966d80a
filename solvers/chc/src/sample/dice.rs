//! Random values, from a fixed seed.

use hornpipe_logic::{ConstructorId, Int, Sort, System, Term, Value};
use indexmap::IndexSet;
use rustc_hash::FxBuildHasher;

/// Below this depth a random datatype value only takes constructors that end it.
const DATA_DEPTH: u32 = 3;

/// Draws values that are likely to matter to one system.
#[derive(Clone)]
pub(super) struct Dice<'a> {
    system: &'a System,
    rng: fastrand::Rng,
    constants: IndexSet<Int, FxBuildHasher>,
    /// Most integers are drawn from about `-spread / 2 ..= spread`.
    pub(super) spread: i64,
    /// How many choices were made. If a run made none, repeating it finds nothing new.
    pub(super) throws: u64,
}

impl<'a> Dice<'a> {
    pub(super) fn new(system: &'a System) -> Self {
        let mut constants = IndexSet::from_iter([Int::ZERO]);
        for term in system.clauses.iter().flat_map(|clause| clause.terms()) {
            term.visit(&mut |part| constants.extend(part.as_int().cloned()));
        }
        Dice { system, rng: fastrand::Rng::with_seed(0), constants, spread: 4, throws: 0 }
    }

    /// One of `0..count`, which must not be empty.
    pub(super) fn below(&mut self, count: usize) -> usize {
        self.throws += u64::from(count > 1);
        self.rng.u32(0..count as u32) as usize
    }

    /// A distance from a boundary, often none.
    pub(super) fn slack(&mut self) -> Int {
        if self.below(4) == 0 { Int::ZERO } else { self.rng.i64(0..=self.spread).into() }
    }

    fn integer(&mut self) -> Int {
        if self.below(8) == 0 {
            let position = self.below(self.constants.len());
            &self.constants[position] + self.rng.i64(-1..=1)
        } else {
            self.rng.i64(-self.spread / 2..=self.spread).into()
        }
    }

    /// A value of `sort`, unless it has none that is small and can be evaluated.
    pub(super) fn value(&mut self, sort: &Sort) -> Option<Value> {
        self.value_at(sort, 0)
    }

    fn value_at(&mut self, sort: &Sort, depth: u32) -> Option<Value> {
        match sort {
            _ if depth > 3 * DATA_DEPTH => None,
            Sort::Bool => Some(Value::Bool(self.below(2) == 0)),
            Sort::Int => Some(Value::Int(self.integer())),
            Sort::Real | Sort::BitVec(_) => None,
            Sort::Array(sorts) => {
                let draw = |dice: &mut Self, sort| Some(dice.value_at(sort, depth + 1)?.to_term());
                let mut array = Term::const_array(sorts.0.clone(), &draw(self, &sorts.1)?);
                for _ in 0..self.below(5) {
                    array = array.store(&draw(self, &sorts.0)?, &draw(self, &sorts.1)?);
                }
                array.evaluate(&[])
            }
            Sort::Data(datatype) => {
                let datatypes = &self.system.datatypes;
                let nests = |id: &ConstructorId| {
                    id.lookup(datatypes).fields.iter().any(|f| matches!(f.sort, Sort::Data(_)))
                };
                let mut choices: Vec<_> = ConstructorId::all(*datatype, datatypes).collect();
                if depth >= DATA_DEPTH && !choices.iter().all(nests) {
                    choices.retain(|id| !nests(id));
                }
                let constructor = choices[self.below(choices.len())];
                let fields = constructor.lookup(datatypes).fields.iter();
                let fields = fields.map(|field| self.value_at(&field.sort, depth + 1));
                Some(Value::Data(constructor, fields.collect::<Option<_>>()?))
            }
        }
    }
}
