//! Guesses linear inequalities from the convex hull of samples, by the double description method.

use std::cmp::{Ordering, Reverse};

use dashu_int::ops::Abs;
use hornpipe_logic::hull::{Hull, Row};
use hornpipe_logic::{Binder, Comparison, Int, Relation, Sort, Term, Value};
use itertools::Itertools;

use crate::sample::Point;

/// The hull is taken of the samples nearest to the origin, where they lie densest.
const MAX_POINTS: usize = 64;
const MAX_FACETS: usize = 120;
/// Facets with larger coefficients are accidents of the samples.
const MAX_COEFFICIENT: u32 = 12;
const MAX_GUESSES: usize = 6;

/// `row <= 0`
struct Facet {
    row: Row,
    /// A bit for each point that lies on it.
    touching: u64,
}

/// The simple inequalities that hold of all `points` and that the most of them attain.
pub(super) fn inequalities(parameters: &[Binder], points: &[&Point]) -> Vec<Term> {
    let mut numbers = Binder::vars(parameters, 0);
    numbers.retain(|var| *var.sort() == Sort::Int);
    let coordinates =
        |point: &&Point| point.iter().filter_map(Value::as_int).cloned().collect_vec();
    let mut points = points.iter().map(coordinates).collect_vec();
    points.sort_by_cached_key(|point| point.iter().map(Abs::abs).sum::<Int>());
    let modest = |row: &Row| row.coefficients.iter().all(|c| c.abs() <= MAX_COEFFICIENT.into());
    let rows = facets(&points[..points.len().min(MAX_POINTS)]).into_iter().map(|facet| facet.row);
    let valid = rows.filter(modest).filter_map(|row| {
        let values = points.iter().map(|point| row.at(point)).collect_vec();
        let attained = values.iter().filter(|value| value.is_zero()).count();
        // Any few points lie on some facet.
        let variables = row.coefficients.iter().filter(|c| !c.is_zero()).count();
        let confirmed = variables > 1 && attained > variables + 1;
        (confirmed && values.iter().all(|value| *value <= Int::ZERO)).then_some((row, attained))
    });
    let best = valid.sorted_by_key(|(_, attained)| Reverse(*attained)).take(MAX_GUESSES);
    best.map(|(row, _)| Comparison::new(row.over(&numbers), Relation::Le).to_term()).collect()
}

/// The facets of the hull of `points`, or of as many of the first as keep their number in bounds.
fn facets(points: &[Vec<Int>]) -> Vec<Facet> {
    let Some(first) = points.first() else { return Vec::new() };
    let mut hull = Hull::of(first);
    let trivial = Row { coefficients: vec![Int::ZERO; first.len()], constant: Int::NEG_ONE };
    let mut facets = vec![Facet { row: trivial, touching: 0 }];
    for (number, point) in points.iter().enumerate().skip(1) {
        let bit = 1 << number;
        match hull.add(point) {
            // A new dimension makes a pyramid, with the old hull as its base.
            Some(mut base) => {
                if base.at(point) > Int::ZERO {
                    base.negate();
                }
                for facet in &mut facets {
                    *facet = Facet {
                        row: facet.row.through(point, &base),
                        touching: facet.touching | bit,
                    };
                }
                facets.push(Facet { row: base, touching: bit - 1 });
            }
            None => facets = enclose(facets, point, bit, first.len() - hull.equations().count()),
        }
        if facets.len() > MAX_FACETS {
            break;
        }
    }
    facets
}

/// Replaces the facets that `point` lies outside by new ones from it to the horizon.
fn enclose(mut facets: Vec<Facet>, point: &[Int], bit: u64, dimension: usize) -> Vec<Facet> {
    let sides = facets.iter().map(|facet| facet.row.at(point).cmp(&Int::ZERO)).collect_vec();
    let on_side = |side| facets.iter().zip(&sides).filter(move |f| *f.1 == side).map(|f| f.0);
    let pairs = on_side(Ordering::Greater).cartesian_product(on_side(Ordering::Less));
    let horizon = pairs.filter_map(|(outside, inside)| {
        let ridge = outside.touching & inside.touching;
        let adjacent = ridge.count_ones() as usize + 1 >= dimension
            && facets.iter().filter(|facet| facet.touching & ridge == ridge).count() == 2;
        adjacent
            .then(|| Facet { row: outside.row.through(point, &inside.row), touching: ridge | bit })
    });
    let mut kept = horizon.collect_vec();
    for (mut facet, side) in facets.drain(..).zip(sides).filter(|(_, side)| side.is_le()) {
        facet.touching |= if side.is_eq() { bit } else { 0 };
        kept.push(facet);
    }
    kept
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_cube_has_six_facets_in_whatever_order_its_points_come() {
        let cube = (0..3).map(|_| (0..3).map(Int::from)).multi_cartesian_product();
        let mut points = cube.collect_vec();
        for seed in 0..20 {
            fastrand::Rng::with_seed(seed).shuffle(&mut points);
            let facets = facets(&points);
            assert_eq!(
                facets.iter().map(|facet| facet.touching.count_ones()).collect_vec(),
                [9; 6]
            );
            assert!(facets.iter().all(|f| points.iter().all(|p| f.row.at(p) <= Int::ZERO)));
        }
    }
}
