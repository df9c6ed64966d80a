//! The strongest conjunction that a template can say of some points.

use dashu_int::ops::{DivEuclid, RemEuclid};
use hornpipe_logic::hull::{Hull, Row, gcd};
use hornpipe_logic::{Comparison, Int, Op, Relation, Term, Value};
use indexmap::IndexMap;
use itertools::Itertools;
use rustc_hash::FxBuildHasher;

use super::template::{Direction, Template};

/// A point, as a [`Template`] sees it.
pub(super) struct Reading {
    features: Vec<Int>,
    directions: Vec<Int>,
    flags: Vec<bool>,
}

impl Reading {
    pub(super) fn new(template: &Template, point: &[Value]) -> Option<Reading> {
        let features = template.features.iter().map(|f| f.evaluate(point)?.as_int().cloned());
        let features: Vec<_> = features.collect::<Option<_>>()?;
        let holds = |flag: &Term| flag.evaluate(point) == Some(Value::Bool(true));
        Some(Reading {
            directions: template.directions.iter().map(|d| d.at(&features)).collect(),
            flags: template.flags.iter().map(holds).collect(),
            features,
        })
    }
}

/// Bounds on a feature, both included.
#[derive(Clone)]
pub(super) struct Interval {
    pub(super) feature: Term,
    pub(super) low: Int,
    pub(super) high: Int,
}

/// A set of points that can grow only finitely often.
#[derive(Clone)]
pub(super) struct Region {
    hull: Hull,
    /// Until it gives up an equation, the hull says all there is to say of a constant direction.
    hull_is_exact: bool,
    ranges: Vec<Range>,
    /// Whether each flag holds throughout.
    flags: Vec<bool>,
}

/// The values that one direction takes.
#[derive(Clone)]
struct Range {
    /// Upper bounds on the value, and on its negation.
    bounds: [Bound; 2],
    /// All values are congruent to `first`.
    modulus: Int,
    first: Int,
    /// Values of interest that were not seen, in rising order.
    holes: Vec<Int>,
}

#[derive(Clone)]
struct Bound {
    limit: Option<Int>,
    /// How many more times it may move just as far as needed, before it jumps by thresholds.
    patience: u8,
}

impl Bound {
    fn admit(&mut self, value: &Int, thresholds: &[Int]) -> bool {
        if self.limit.as_ref().is_none_or(|limit| value <= limit) {
            return false;
        }
        self.limit = match self.patience.checked_sub(1) {
            Some(less) => {
                self.patience = less;
                Some(value.clone())
            }
            None => thresholds.get(thresholds.partition_point(|t| t < value)).cloned(),
        };
        true
    }
}

impl Range {
    fn new(direction: &Direction, value: &Int, patience: u8) -> Range {
        Range {
            bounds: [value.clone(), -value].map(|limit| Bound { limit: Some(limit), patience }),
            modulus: direction.modulus.clone(),
            first: value.clone(),
            holes: direction.holes.iter().filter(|hole| *hole != value).cloned().collect(),
        }
    }

    fn add(&mut self, direction: &Direction, value: &Int) -> bool {
        let mut grew = self.bounds[0].admit(value, &direction.thresholds[0]);
        grew |= self.bounds[1].admit(&-value, &direction.thresholds[1]);
        if !self.modulus.is_one() {
            let modulus = gcd(&self.modulus, &(value - &self.first));
            grew |= std::mem::replace(&mut self.modulus, modulus) != self.modulus;
        }
        let filled = self.holes.binary_search(value).map(|position| self.holes.remove(position));
        grew || filled.is_ok()
    }

    fn spans(&self, value: &Int) -> bool {
        let [above, below] = self.bounds.each_ref().map(|bound| bound.limit.as_ref());
        above.is_none_or(|limit| value <= limit) && below.is_none_or(|limit| -value <= *limit)
    }

    /// The least and the greatest value, if there are both.
    fn ends(&self) -> Option<(Int, Int)> {
        Some((-self.bounds[1].limit.clone()?, self.bounds[0].limit.clone()?))
    }

    fn is_constant(&self) -> bool {
        self.ends().is_some_and(|(low, high)| low == high)
    }
}

impl Region {
    pub(super) fn new(template: &Template, reading: &Reading) -> Region {
        let values = template.directions.iter().zip(&reading.directions);
        Region {
            hull: Hull::of(&reading.features),
            hull_is_exact: true,
            ranges: values.map(|(d, value)| Range::new(d, value, template.patience)).collect(),
            flags: reading.flags.clone(),
        }
    }

    /// Grows to contain a point, and says whether it had to.
    pub(super) fn add(&mut self, template: &Template, reading: &Reading) -> bool {
        let mut grew = self.hull.add(&reading.features).is_some();
        let values = template.directions.iter().zip(&reading.directions);
        for (range, (direction, value)) in self.ranges.iter_mut().zip(values) {
            grew |= range.add(direction, value);
        }
        for (flag, holds) in self.flags.iter_mut().zip(&reading.flags) {
            grew |= *flag && !holds;
            *flag &= holds;
        }
        grew
    }

    /// Gives up equations with many large coefficients. A few scattered
    /// points in many dimensions satisfy such, and the solver drowns in their arithmetic.
    pub(super) fn drop_accidents(&mut self) {
        let is_large = |coefficient: &&Int| i16::try_from(*coefficient).is_err();
        let before = self.hull.equations().count();
        self.hull.retain(|row| row.coefficients.iter().filter(is_large).count() < 3);
        self.hull_is_exact &= self.hull.equations().count() == before;
    }

    /// Gives up the flags for which `unwanted` holds, and says whether there were any.
    pub(super) fn drop_flags(&mut self, template: &Template, unwanted: fn(&Term) -> bool) -> bool {
        let flags = self.flags.iter_mut().zip(&template.flags);
        flags.filter(|(held, flag)| **held && unwanted(flag)).map(|(held, _)| *held = false).count()
            > 0
    }

    /// The features that lie between two bounds, with those.
    pub(super) fn intervals(&self, template: &Template) -> Vec<Interval> {
        let ranges = template.features.iter().zip(&self.ranges);
        ranges
            .filter_map(|(f, range)| {
                range.ends().map(|(low, high)| Interval { feature: f.clone(), low, high })
            })
            .collect()
    }

    /// Formulas whose conjunction it is.
    pub(super) fn lemmas(&self, template: &Template) -> Vec<Term> {
        let compare = |row: &Row, how| Comparison::new(row.over(&template.features), how).to_term();
        let flags = template.flags.iter().zip(&self.flags).filter(|(_, holds)| **holds);
        let mut lemmas = flags.map(|(flag, _)| flag.clone()).collect_vec();
        lemmas.extend(self.hull.equations().map(|row| compare(row, Relation::Eq)));
        let ranges = template
            .directions
            .iter()
            .zip(&self.ranges)
            .filter(|(_, r)| !(self.hull_is_exact && r.is_constant()));
        let mut bounds = Vec::new();
        for (direction, range) in ranges {
            let row = |sign, limit: &Int| direction.row(template.features.len(), sign, -limit);
            for (bound, sign) in range.bounds.iter().zip([1, -1]) {
                bounds.extend(bound.limit.as_ref().map(|limit| row(sign, limit)));
            }
            let holes = range.holes.iter().filter(|hole| range.spans(hole));
            lemmas.extend(holes.map(|hole| compare(&row(1, hole), Relation::Ne)));
            if !range.modulus.is_one() && !self.implies_congruence(direction, range) {
                let value = row(1, &Int::ZERO).over(&template.features).to_term();
                let residue = Term::int((&range.first).rem_euclid(&range.modulus));
                lemmas.push(value.modulo(&Term::int(range.modulus.clone())).equals(&residue));
            }
        }
        lemmas.extend(self.essential(bounds).iter().map(|row| compare(row, Relation::Le)));
        lemmas.retain(|lemma| !holds_of_any_remainder(lemma));
        lemmas
    }

    /// Whether the congruence of a sum follows from those of its parts.
    fn implies_congruence(&self, direction: &Direction, range: &Range) -> bool {
        direction.parts.len() > 1
            && direction.parts.iter().all(|(feature, coefficient)| {
                let part = &self.ranges[*feature];
                part.is_constant() || (&part.modulus * coefficient % &range.modulus).is_zero()
            })
    }

    /// Drops the inequalities `row <= 0` that follow from the hull and one or two others. Most
    /// do, and the solver's time goes with the size of the formula.
    fn essential(&self, rows: Vec<Row>) -> Vec<Row> {
        let mut tightest = IndexMap::<u64, (Int, Row), FxBuildHasher>::default();
        for row in rows {
            let reduced = self.hull.reduce(row.clone());
            let content = reduced.content();
            if content.is_zero() {
                continue;
            }
            let limit = (-&reduced.constant).div_euclid(&content);
            let key = fingerprint(reduced.coefficients.iter().map(|c| c / &content));
            if tightest.get(&key).is_none_or(|(known, _)| limit < *known) {
                tightest.insert(key, (limit, row));
            }
        }
        for position in (0..tightest.len()).rev() {
            let Some((&key, (limit, _))) = tightest.get_index(position) else { continue };
            let is_sum = tightest.iter().any(|(&first, (a, _))| {
                tightest.get(&key.wrapping_sub(first)).is_some_and(|(b, _)| a + b <= *limit)
            });
            if is_sum {
                tightest.swap_remove_index(position);
            }
        }
        tightest.into_values().map(|(_, row)| row).collect()
    }
}

/// Whether `lemma` only says that a remainder lies in its range. Merely to mention one costs the
/// solver a division.
fn holds_of_any_remainder(lemma: &Term) -> bool {
    let Some(comparison) = Comparison::of(lemma).filter(|it| it.relation() == Relation::Le) else {
        return false;
    };
    let [(term, factor)] = comparison.form().parts() else { return false };
    let Some((Op::Mod, [_, divisor])) = term.as_app() else { return false };
    divisor.as_int().filter(|divisor| **divisor > Int::ZERO).is_some_and(|divisor| {
        (factor * (divisor - Int::ONE)).max(Int::ZERO) + &comparison.form().constant <= Int::ZERO
    })
}

/// A hash of a vector under which sums stay sums. A collision would only lose a lemma.
fn fingerprint(vector: impl Iterator<Item = Int>) -> u64 {
    let mut weights = fastrand::Rng::with_seed(1);
    vector.fold(0, |sum: u64, entry| {
        let entry = i64::try_from(&entry).unwrap_or_else(|_| entry % i64::MAX);
        sum.wrapping_add(weights.u64(..).wrapping_mul(entry as u64))
    })
}

#[cfg(test)]
mod tests {
    use hornpipe_logic::{Binder, Datatypes, Sort};

    use super::super::hints::Hints;
    use super::super::level::LADDER;
    use super::super::numbers::Numbers;
    use super::super::template::Builder;
    use super::*;

    #[test]
    fn lemmas_hold_of_scattered_points_and_keep_their_simple_equation() {
        let parameters = vec![Binder::new("x", Sort::Int); 9];
        let numbers = Numbers { modulus: Int::from(6), thresholds: Vec::new() };
        let template = Builder::new(&LADDER[1], &parameters, &Datatypes::new());
        let template = template.finish(&Hints::default(), Vec::new(), &numbers);
        let mut rng = fastrand::Rng::with_seed(0);
        let mut scattered = || {
            let mut point = (0..8).map(|_| Value::Int(rng.i32(-300..300).into())).collect_vec();
            point.push(point[7].clone());
            point
        };
        let mut points = (0..6).map(|_| scattered()).collect_vec();
        let mut readings = points.iter().map(|point| Reading::new(&template, point).unwrap());
        let mut region = Region::new(&template, &readings.next().unwrap());
        readings.for_each(|reading| assert!(region.add(&template, &reading)));
        region.drop_accidents();
        assert_eq!(region.hull.equations().count(), 0);
        let formula = Term::and(region.lemmas(&template));
        assert!(points.iter().all(|point| formula.evaluate(point) == Some(Value::Bool(true))));
        points[0][8] = Value::Int(points[0][7].as_int().unwrap() + 1);
        assert_eq!(formula.evaluate(&points[0]), Some(Value::Bool(false)));
    }
}
