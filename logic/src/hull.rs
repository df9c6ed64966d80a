//! Affine hulls of integer points, as in Karr's analysis.

use dashu_int::ops::{Gcd, UnsignedAbs};

use crate::{Int, Linear, Term};

/// `coefficients . x + constant`
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Row {
    /// One for each coordinate.
    pub coefficients: Vec<Int>,
    /// The constant.
    pub constant: Int,
}

/// The greatest common divisor, which is zero only of two zeros.
pub fn gcd(a: &Int, b: &Int) -> Int {
    if a.is_zero() { b.unsigned_abs() } else { a.unsigned_abs().gcd(b.unsigned_abs()) }.into()
}

impl Row {
    /// Its value at `point`.
    pub fn at(&self, point: &[Int]) -> Int {
        let used = self.coefficients.iter().zip(point).filter(|(c, _)| !c.is_zero());
        used.fold(self.constant.clone(), |sum, (c, x)| sum + c * x)
    }

    fn entries(&mut self) -> impl Iterator<Item = &mut Int> {
        self.coefficients.iter_mut().chain([&mut self.constant])
    }

    /// `self = scale * self - factor * other`
    fn subtract(&mut self, scale: &Int, factor: &Int, other: &Row) {
        let others = other.coefficients.iter().chain([&other.constant]);
        for (mine, theirs) in self.entries().zip(others) {
            if !scale.is_one() && !mine.is_zero() {
                *mine *= scale;
            }
            if !theirs.is_zero() {
                *mine -= factor * theirs;
            }
        }
    }

    /// Changes every sign.
    pub fn negate(&mut self) {
        self.entries().for_each(|entry| *entry *= -1);
    }

    /// Adds the multiple of `other` that makes the row zero at `point`, where `other` is not.
    /// The row itself is only scaled by a positive number.
    pub fn through(&self, point: &[Int], other: &Row) -> Row {
        let (mut row, scale) = (self.clone(), other.at(point));
        row.subtract(&scale, &self.at(point), other);
        let divisor = gcd(&row.content(), &row.constant).max(Int::ONE) * scale.signum();
        if !divisor.is_one() {
            row.entries().for_each(|entry| *entry /= &divisor);
        }
        row
    }

    /// The greatest common divisor of the coefficients.
    pub fn content(&self) -> Int {
        let mut content = Int::ZERO;
        for coefficient in self.coefficients.iter().filter(|c| !c.is_zero()) {
            content = gcd(&content, coefficient);
            if content.is_one() {
                break;
            }
        }
        content
    }

    /// The row as a form over the terms that its coordinates stand for.
    pub fn over(&self, coordinates: &[Term]) -> Linear {
        let parts = coordinates.iter().zip(&self.coefficients).filter(|(_, c)| !c.is_zero());
        Linear::combine(parts.map(|(term, c)| (term, c.clone())), self.constant.clone())
    }
}

/// The smallest affine space that contains some points.
///
/// Each equation is solved for one coordinate, which has a positive coefficient there and occurs
/// in no other, in terms of earlier coordinates.
#[derive(Clone, Debug)]
pub struct Hull {
    equations: Vec<(usize, Row)>,
}

impl Hull {
    /// The hull of one point.
    pub fn of(point: &[Int]) -> Hull {
        let equation = |(solved, value): (usize, &Int)| {
            let mut coefficients = vec![Int::ZERO; point.len()];
            coefficients[solved] = Int::ONE;
            (solved, Row { coefficients, constant: -value })
        };
        Hull { equations: point.iter().enumerate().map(equation).collect() }
    }

    /// Grows to contain `point`, and returns the equation that it lost, if any.
    pub fn add(&mut self, point: &[Int]) -> Option<Row> {
        let broken = self.equations().position(|row| !row.at(point).is_zero())?;
        let (_, pivot) = self.equations.remove(broken);
        for (_, row) in &mut self.equations[broken..] {
            if !row.at(point).is_zero() {
                *row = row.through(point, &pivot);
            }
        }
        Some(pivot)
    }

    /// Grows by giving up the equations that are not `wanted`.
    pub fn retain(&mut self, wanted: impl Fn(&Row) -> bool) {
        self.equations.retain(|(_, row)| wanted(row));
    }

    /// Rows that are zero exactly on the hull.
    pub fn equations(&self) -> impl Iterator<Item = &Row> {
        self.equations.iter().map(|(_, row)| row)
    }

    /// A row without determined coordinates that has the sign of `row` all over the hull.
    pub fn reduce(&self, mut row: Row) -> Row {
        for (solved, equation) in &self.equations {
            if !row.coefficients[*solved].is_zero() {
                let factor = row.coefficients[*solved].clone();
                row.subtract(&equation.coefficients[*solved], &factor, equation);
            }
        }
        row
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_hull_of_points_on_a_plane_is_that_plane() {
        let point = |x: i32, y: i32| [x, y, 3 * x - 2 * y + 7].map(Int::from);
        let mut hull = Hull::of(&point(0, 0));
        assert!(hull.add(&point(2, 2)).is_some());
        assert!(hull.add(&point(-5, -5)).is_none());
        assert!(hull.add(&point(1, 4)).is_some());
        assert!(hull.add(&point(9, -3)).is_none());
        let plane = Row { coefficients: [-3, 2, 1].map(Int::from).into(), constant: Int::from(-7) };
        assert_eq!(hull.equations().collect::<Vec<_>>(), [&plane]);
    }
}
