//! Guesses polynomial equations from samples.

use dashu_int::ops::Abs;
use hornpipe_logic::{Binder, Comparison, Int, Relation, Sort, Term, Value};
use itertools::Itertools;

use super::hull::Hull;
use crate::sample::Point;

const MAX_MONOMIALS: usize = 36;
const MAX_POINTS: usize = 150;
/// Equations with larger coefficients, or more terms, are accidents of the samples.
const MAX_COEFFICIENT: i32 = 60;
const MAX_TERMS: usize = 8;

/// Equations of degree two or three that hold of all `points`, and of which the first is lowest.
pub(super) fn equations(parameters: &[Binder], points: &[&Point]) -> Vec<Term> {
    let points = &points[..points.len().min(MAX_POINTS)];
    let mut numbers = Binder::vars(parameters, 0);
    numbers.retain(|var| *var.sort() == Sort::Int);
    let Some(linear) = hull(&numbers, points) else { return Vec::new() };
    let free = numbers.iter().enumerate().filter(|(position, _)| !linear.determines(*position));
    let free = free.map(|(_, var)| var.clone()).collect_vec();
    let mut monomials = free.clone();
    for degree in 2..=3 {
        let products = free.iter().cloned().combinations_with_replacement(degree);
        let products =
            products.filter_map(|factors| factors.into_iter().reduce(|a, b| a.times(&b)));
        monomials.extend(products.take(MAX_MONOMIALS));
        if monomials.len() > MAX_MONOMIALS {
            break;
        }
        let Some(hull) = hull(&monomials, points) else { break };
        // A few points satisfy many equations, so some must be left over to confirm these.
        if points.len() < monomials.len() - hull.equations().count() + 4 {
            break;
        }
        let forms = hull.equations().map(|row| row.over(&monomials)).filter(|form| {
            let modest = |(_, c): &(Term, Int)| c.abs() <= MAX_COEFFICIENT.into();
            let vars = form.to_term().vars().len();
            vars > 1 && form.parts().len() <= MAX_TERMS && form.parts().iter().all(modest)
        });
        let found = forms.map(|form| Comparison::new(form, Relation::Eq).to_term()).collect_vec();
        if !found.is_empty() {
            return found;
        }
    }
    Vec::new()
}

fn hull(coordinates: &[Term], points: &[&Point]) -> Option<Hull> {
    let mut rows = points.iter().filter_map(|point| {
        let values = coordinates.iter().map(|term| term.evaluate(point));
        values
            .map(|value| value.as_ref().and_then(Value::as_int).cloned())
            .collect::<Option<Vec<_>>>()
    });
    let mut hull = Hull::of(&rows.next()?);
    rows.for_each(|row| _ = hull.add(&row));
    Some(hull)
}
