//! Likely measures for a single location, tried one by one without a solver.

use hornpipe_logic::Int;
use hornpipe_logic::hull::Row;
use itertools::Itertools;

use crate::learner::{Level, Location, Sample};

/// Only this many hints and coordinates are combined in pairs.
const MOST_PAIRED: usize = 16;

/// How far from the guards to look. The further, the likelier that a fit is an accident.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Breadth {
    /// The hints as they are.
    Hints,
    /// Also coordinates, and sums of two.
    Sums,
    /// All of those, with any constant that a guard mentions.
    Shifted,
}

/// The first measure that shrinks on the most `samples` and rises on none, if all are at one location.
pub(crate) fn best(
    locations: &[Location],
    samples: &[&Sample],
    breadth: Breadth,
    is_allowed: &dyn Fn(&Level) -> bool,
) -> Option<Level> {
    let id = samples.iter().flat_map(|sample| [sample.from, sample.to]).all_equal_value().ok()?;
    let shifts = match breadth {
        Breadth::Hints => vec![Int::ZERO],
        Breadth::Sums => vec![Int::ZERO, Int::ONE],
        Breadth::Shifted => {
            let landmarks = locations[id].landmarks().into_iter().filter(|it| *it >= Int::ZERO);
            landmarks.flat_map(|it| [&it + Int::from(2), it]).sorted().collect()
        }
    };
    let (mut most, mut best) = (0, None);
    for row in pool(&locations[id], breadth) {
        let values =
            samples.iter().map(|it| (row.at(&it.source), row.at(&it.target))).collect_vec();
        for shift in &shifts {
            let floor = -shift;
            let rises = values.iter().any(|(before, after)| after > before && *after >= floor);
            let shrunk = values.iter().filter(|(before, after)| after < before && *before >= floor);
            let count = shrunk.count();
            if rises || count <= most {
                continue;
            }
            let mut level = locations.iter().map(|location| location.constant(0)).collect_vec();
            level[id] = Row { constant: &row.constant + shift, ..row.clone() };
            if is_allowed(&level) {
                (most, best) = (count, Some(level));
            }
        }
        if most == samples.len() {
            break;
        }
    }
    best
}

fn pool(location: &Location, breadth: Breadth) -> Vec<Row> {
    let mut pool = location.hints.clone();
    if breadth == Breadth::Hints {
        return pool;
    }
    let positions = 0..location.coordinates.len();
    let units = positions
        .flat_map(|position| [1, -1].map(|sign| location.unit(position, sign)))
        .collect_vec();
    pool.extend_from_slice(&units);
    for rows in [&location.hints, &units] {
        pool.extend(rows.iter().take(MOST_PAIRED).tuple_combinations().map(|(a, b)| sum(a, b)));
    }
    pool.retain(|row| row.coefficients.iter().any(|coefficient| !coefficient.is_zero()));
    pool
}

fn sum(a: &Row, b: &Row) -> Row {
    let coefficients = a.coefficients.iter().zip(&b.coefficients).map(|(a, b)| a + b).collect();
    Row { coefficients, constant: &a.constant + &b.constant }
}
