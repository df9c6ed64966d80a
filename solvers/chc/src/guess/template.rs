//! The shape of the invariants that one attempt looks for.

use std::collections::BTreeSet;

use dashu_int::ops::Abs;
use hornpipe_logic::hull::{Row, gcd};
use hornpipe_logic::{
    Binder, Comparison, ConstructorId, Datatypes, Int, Linear, Op, Relation, Sort, Term,
};
use indexmap::{IndexMap, IndexSet};
use itertools::Itertools;
use rustc_hash::FxBuildHasher;

use super::hints::Hints;
use super::level::Level;
use super::numbers::Numbers;

/// How many terms other than parameters, such as `a[i]` or `x mod 2`, become features.
const MAX_COMPOUND_FEATURES: usize = 6;

/// A direction that is compared with more constants is an index into a table. Each hole and each
/// threshold can cost a check of every rule, so it gets no holes, and thresholds far apart.
const MAX_HOLES: usize = 200;
const MAX_CUTS: usize = 64;

/// What may be said of one predicate, in each case.
pub(super) struct Template {
    /// Integer terms that have a value at every point. Any affine equation may relate them.
    pub(super) features: Vec<Term>,
    /// Sums of features that may be bounded. The features themselves come first.
    pub(super) directions: Vec<Direction>,
    /// Formulas that may hold as they are.
    pub(super) flags: Vec<Term>,
    /// How often a bound moves exactly before it is widened.
    pub(super) patience: u8,
    /// Formulas that divide the points into cases. The rest of the template can express each of
    /// them and its negation.
    pub(super) tests: Vec<Term>,
}

/// A sum of multiples of features.
pub(super) struct Direction {
    pub(super) parts: Parts,
    /// Where an upper bound on it, and one on its negation, may rest; in rising order.
    pub(super) thresholds: [Vec<Int>; 2],
    /// Values that it may be said to avoid, in rising order.
    pub(super) holes: Vec<Int>,
    /// It may be given a congruence modulo any divisor of this.
    pub(super) modulus: Int,
}

type Parts = Vec<(usize, Int)>;

impl Direction {
    pub(super) fn at(&self, features: &[Int]) -> Int {
        self.parts.iter().map(|(feature, coefficient)| coefficient * &features[*feature]).sum()
    }

    /// `sign * self + constant`, among `width` features.
    pub(super) fn row(&self, width: usize, sign: i8, constant: Int) -> Row {
        let mut coefficients = vec![Int::ZERO; width];
        self.parts.iter().for_each(|(feature, c)| coefficients[*feature] = c * sign);
        Row { coefficients, constant }
    }
}

/// Values that a direction is compared with.
#[derive(Default)]
struct Marks {
    /// `c` stands for the boundary between `c` and `c + 1`.
    cuts: BTreeSet<Int>,
    holes: BTreeSet<Int>,
}

impl Marks {
    /// Keeps the cuts at both ends, and between those ever fewer towards the middle.
    fn thinned(self) -> Self {
        let count = self.cuts.len();
        let is_kept = |position: usize| {
            let depth = position.min(count - 1 - position);
            count <= MAX_CUTS || depth < 4 || depth.is_power_of_two()
        };
        let is_small = |cut: &Int| (Int::from(-4)..Int::from(4)).contains(cut);
        let cuts = self.cuts.into_iter().enumerate();
        Self {
            cuts: cuts.filter(|(i, cut)| is_kept(*i) || is_small(cut)).map(|it| it.1).collect(),
            holes: if self.holes.len() <= MAX_HOLES { self.holes } else { BTreeSet::new() },
        }
    }
}

/// A [`Template`] in the making.
pub(super) struct Builder<'a> {
    level: &'a Level,
    features: IndexSet<Term, FxBuildHasher>,
    parameter_features: usize,
    directions: IndexMap<Parts, Marks, FxBuildHasher>,
    flags: IndexSet<Term, FxBuildHasher>,
}

pub(super) fn is_product(term: &Term) -> bool {
    matches!(term.as_app(), Some((Op::Mul, [factor, _])) if factor.as_int().is_none())
}

pub(super) fn divides_or_multiplies(term: &Term) -> bool {
    term.any(&mut |part| is_product(part) || matches!(part.as_app(), Some((Op::Div | Op::Mod, _))))
}

/// Whether the term has a value at every point, and is easy for the solver.
pub(super) fn is_tame(term: &Term) -> bool {
    !term.any(&mut |part| match part.as_app() {
        Some((Op::Div | Op::Mod, [_, divisor])) => divisor.as_int().is_none_or(Int::is_zero),
        Some((Op::Field(..) | Op::Call(_) | Op::Theory(_), _)) => true,
        _ => is_product(part),
    })
}

/// The tests that tell apart the values of parameters that are not numbers.
pub(super) fn discrete_tests(parameters: &[Binder], datatypes: &Datatypes) -> Vec<Term> {
    let tests = Binder::vars(parameters, 0).into_iter().flat_map(|var| match var.sort() {
        Sort::Bool => vec![var],
        Sort::Data(id) => ConstructorId::all(*id, datatypes).skip(1).map(|c| var.is(c)).collect(),
        _ => Vec::new(),
    });
    tests.collect()
}

impl<'a> Builder<'a> {
    pub(super) fn new(level: &'a Level, parameters: &[Binder], datatypes: &Datatypes) -> Self {
        let (numbers, others): (Vec<_>, Vec<_>) =
            Binder::vars(parameters, 0).into_iter().partition(|var| *var.sort() == Sort::Int);
        let mut builder = Builder {
            level,
            parameter_features: numbers.len(),
            features: numbers.into_iter().collect(),
            directions: IndexMap::default(),
            flags: IndexSet::default(),
        };
        discrete_tests(parameters, datatypes).iter().for_each(|test| builder.add_atom(test));
        let containers = others.iter().filter(|var| *var.sort() != Sort::Bool);
        let alike = containers.tuple_combinations().filter(|(a, b)| a.sort() == b.sort());
        builder.flags.extend(alike.map(|(a, b)| a.equals(b)));
        builder
    }

    pub(super) fn add_flags(&mut self, formulas: Vec<Term>) {
        self.flags.extend(formulas);
    }

    /// Makes the atom and its negation expressible.
    pub(super) fn add_atom(&mut self, atom: &Term) {
        if self.level.is_linear && divides_or_multiplies(atom) {
            return;
        }
        let comparison = Comparison::of(atom);
        match comparison.as_ref().and_then(|c| Some((c.relation(), self.locate(c.form())?))) {
            Some((relation, (parts, flipped, value))) => {
                let marks = self.directions.entry(parts).or_default();
                if relation != Relation::Le || flipped {
                    marks.cuts.insert(&value - Int::ONE);
                }
                if relation != Relation::Le || !flipped {
                    marks.cuts.insert(value.clone());
                }
                marks.holes.extend((relation != Relation::Le).then_some(value));
            }
            None => {
                self.flags.extend([atom.clone(), atom.not()]);
                if let Some((Op::Eq | Op::Le, [a, b])) =
                    atom.as_app().filter(|_| comparison.is_some())
                {
                    self.flags.extend([a.le(b), b.le(a)]);
                }
            }
        }
    }

    /// The direction of `form`, whether it points the other way, and its value where `form` is 0.
    fn locate(&mut self, form: &Linear) -> Option<(Parts, bool, Int)> {
        let terms = form.parts().iter().map(|(term, _)| term);
        let new = terms.filter(|term| !self.features.contains(*term)).collect_vec();
        let room = self.parameter_features + MAX_COMPOUND_FEATURES - self.features.len();
        if new.len() > room || !new.iter().all(|term| is_tame(term)) {
            return None;
        }
        let parts = form.parts().iter();
        let parts = parts.map(|(term, c)| (self.features.insert_full(term.clone()).0, c.clone()));
        let mut parts = parts.sorted().collect_vec();
        let flipped = parts.first()?.1 < Int::ZERO;
        if flipped {
            parts.iter_mut().for_each(|(_, c)| *c *= -1);
        }
        Some((parts, flipped, if flipped { form.constant.clone() } else { -&form.constant }))
    }

    /// Differences, sums, and the combinations that a loop's strides leave unchanged.
    fn add_relations(&mut self, hints: &Hints) {
        let (count, level) = (self.features.len(), self.level);
        let mut add =
            |parts: &[(usize, Int)]| _ = self.directions.entry(parts.to_vec()).or_default();
        // A sum with a remainder is slow to check, and seldom says more than the remainder's range.
        let is_paired = |feature: &usize| {
            !level.is_foundation || !matches!(self.features[*feature].as_app(), Some((Op::Mod, _)))
        };
        let paired = (0..count).filter(is_paired).collect_vec();
        for (&a, &b) in
            paired.iter().tuple_combinations().filter(|_| paired.len() <= level.pairs_up_to)
        {
            add(&[(a, Int::ONE), (b, Int::NEG_ONE)]);
            add(&[(a, Int::ONE), (b, Int::ONE)]);
            let strides =
                |feature| hints.strides.get(&self.features[feature]).into_iter().flatten();
            for (along_a, along_b) in strides(a).cartesian_product(strides(b)).take(4) {
                let unit = gcd(along_a, along_b) * along_b.signum();
                add(&[(a, along_b / &unit), (b, -along_a / &unit)]);
            }
        }
        for (a, b, c) in (0..count).tuple_combinations().filter(|_| count <= level.triples_up_to) {
            for (second, third) in [(1, -1), (-1, 1), (-1, -1)] {
                add(&[(a, Int::ONE), (b, second.into()), (c, third.into())]);
            }
        }
    }

    pub(super) fn finish(mut self, hints: &Hints, tests: Vec<Term>, numbers: &Numbers) -> Template {
        tests.iter().for_each(|test| self.add_atom(test));
        self.add_relations(hints);
        let mut directions = IndexMap::<_, _, FxBuildHasher>::default();
        for feature in 0..self.features.len() {
            let parts = vec![(feature, Int::ONE)];
            let mut marks = self.directions.shift_remove(&parts).unwrap_or_default();
            marks.cuts.extend(numbers.thresholds.iter().flat_map(|c| [c - Int::ONE, c.clone()]));
            directions.insert(parts, marks);
        }
        directions.extend(self.directions);
        let directions = directions.into_iter().map(|(parts, marks)| {
            let Marks { cuts, holes } = marks.thinned();
            let limits = |limits: &mut dyn Iterator<Item = Int>| {
                limits.chain((-1..=1).map(Int::from)).sorted().dedup().collect()
            };
            let above = limits(&mut cuts.iter().cloned());
            let below = limits(&mut cuts.iter().map(|cut| -cut - Int::ONE));
            let plain = parts.iter().all(|(feature, _)| *feature < self.parameter_features);
            let simple = plain && parts.len() <= 2 && parts.iter().all(|(_, c)| c.abs().is_one());
            let modulus = if simple { numbers.modulus.clone() } else { Int::ONE };
            Direction { parts, thresholds: [above, below], holes: Vec::from_iter(holes), modulus }
        });
        Template {
            directions: directions.collect(),
            features: self.features.into_iter().collect(),
            flags: self.flags.into_iter().collect(),
            patience: self.level.patience,
            tests,
        }
    }
}
