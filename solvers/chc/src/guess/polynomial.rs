//! Guesses polynomial equations from samples.
//!
//! The elimination is done modulo a prime: exact numbers grow to thousands of digits on the way,
//! while the equations worth having are those with small coefficients.

use hornpipe_logic::{Binder, Comparison, Int, Linear, Relation, Sort, Term, Value};
use indexmap::{IndexMap, IndexSet};
use itertools::Itertools;
use rustc_hash::FxBuildHasher;

use crate::sample::Point;

const PRIME: i64 = (1 << 31) - 1;
const MAX_MONOMIALS: usize = 45;
const MAX_POINTS: usize = 120;
/// A few points satisfy many equations, so this many must be left over to confirm them.
const SPARE_POINTS: usize = 4;
/// Equations with larger coefficients, or more terms, are accidents of the samples.
const MAX_COEFFICIENT: i64 = 60;
const MAX_TERMS: usize = 8;

/// A product of parameters, by their positions; the empty one is 1.
type Monomial = Vec<usize>;

/// Equations that hold of all `points`, of those on one side of a test, or of those in one case.
pub(super) fn equations(parameters: &[Binder], points: &[&Point], tests: &[Term]) -> Vec<Term> {
    let mut points = points.to_vec();
    // Neighbours in a run say much the same.
    fastrand::Rng::with_seed(0).shuffle(&mut points);
    let mut groups = IndexMap::<_, Vec<usize>, FxBuildHasher>::default();
    for (position, point) in points.iter().enumerate() {
        let passes = |test: &Term| test.evaluate(point) == Some(Value::Bool(true));
        let case = tests.iter().map(passes).enumerate().collect_vec();
        let sides = case.iter().map(|side| vec![*side]).collect_vec();
        for conditions in [Vec::new(), case].into_iter().chain(sides).unique() {
            groups.entry(conditions).or_default().push(position);
        }
    }
    let residue = |value: &Value| value.as_int().map_or(0, |n| (n % PRIME).rem_euclid(PRIME));
    let residues = points.iter().map(|point| point.iter().map(residue).collect_vec()).collect_vec();
    let groups: IndexSet<_, FxBuildHasher> = groups.into_values().collect();
    let found = groups.iter().flat_map(|group| {
        let rows = group.iter().take(MAX_POINTS).map(|&position| &residues[position][..]);
        lowest_equations(parameters, &rows.collect_vec())
    });
    found.collect()
}

/// The equations of degree two that hold of `points`, or if there are none, those of degree three.
fn lowest_equations(parameters: &[Binder], points: &[&[i64]]) -> Vec<Term> {
    let numbers = parameters.iter().positions(|parameter| parameter.sort == Sort::Int);
    let mut monomials = [Monomial::new()].into_iter().chain(numbers.map(|n| vec![n])).collect_vec();
    // Products of what linear equations determine would only give consequences of those.
    for (determined, _) in kernel(&monomials, points).into_iter().rev() {
        monomials.remove(determined);
    }
    let free = monomials.concat();
    for degree in 2..=3 {
        monomials
            .extend(free.iter().copied().combinations_with_replacement(degree).take(MAX_MONOMIALS));
        if monomials.len() > MAX_MONOMIALS {
            break;
        }
        let kernel = kernel(&monomials, points);
        if points.len() < monomials.len() - kernel.len() + SPARE_POINTS {
            break;
        }
        let found = kernel.iter().filter_map(|(_, row)| equation(&monomials, row)).collect_vec();
        if !found.is_empty() {
            return found;
        }
    }
    Vec::new()
}

/// A basis of the combinations of `monomials` that vanish at all `points`. Each comes with the
/// position of its last monomial, which no other has.
fn kernel(monomials: &[Monomial], points: &[&[i64]]) -> Vec<(usize, Vec<i64>)> {
    let unit = |own| (own, (0..monomials.len()).map(|other| i64::from(other == own)).collect_vec());
    let mut basis = (0..monomials.len()).map(unit).collect_vec();
    for point in points {
        let value = |monomial: &Monomial| monomial.iter().fold(1, |p, &n| p * point[n] % PRIME);
        let values = monomials.iter().map(value).collect_vec();
        let error = |row: &[i64]| row.iter().zip(&values).fold(0, |s, (c, v)| (s + c * v) % PRIME);
        let Some(broken) = basis.iter().position(|(_, row)| error(row) != 0) else { continue };
        let (_, pivot) = basis.remove(broken);
        let unit = inverse(error(&pivot));
        for (_, row) in &mut basis[broken..] {
            let factor = PRIME - error(row) * unit % PRIME;
            row.iter_mut().zip(&pivot).for_each(|(c, p)| *c = (*c + factor * p) % PRIME);
        }
    }
    basis
}

/// By Fermat's little theorem.
fn inverse(value: i64) -> i64 {
    (0..31).rev().fold(1, |power, bit| {
        let square = power * power % PRIME;
        if (PRIME - 2) >> bit & 1 == 1 { square * value % PRIME } else { square }
    })
}

/// The equation that `row` stands for, if it is small and relates several parameters.
fn equation(monomials: &[Monomial], row: &[i64]) -> Option<Term> {
    let used = monomials.iter().zip(row).filter(|(_, c)| **c != 0).collect_vec();
    if used.len() > MAX_TERMS || used.iter().flat_map(|(monomial, _)| *monomial).all_equal() {
        return None;
    }
    let small = |residue: i64| {
        let signed = (residue + MAX_COEFFICIENT) % PRIME - MAX_COEFFICIENT;
        (signed <= MAX_COEFFICIENT).then(|| Int::from(signed))
    };
    let scaled = |scale| used.iter().map(|(_, c)| small(*c * scale)).collect::<Option<Vec<_>>>();
    let coefficients = (1..=MAX_COEFFICIENT).find_map(scaled)?;
    let products = used.iter().map(|(monomial, _)| {
        monomial
            .iter()
            .fold(Term::int(1), |product, &n| product.times(&Term::var(n as u32, Sort::Int)))
    });
    let form = Linear::combine(products.collect_vec().iter().zip(coefficients), Int::ZERO);
    Some(Comparison::new(form, Relation::Eq).to_term())
}
