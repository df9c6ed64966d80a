//! The arithmetic that needs no solver: bounds on one and the same linear form.

use std::collections::BTreeMap;

use itertools::Itertools;

use crate::{Comparison, Int, Linear, Relation, Term};

/// What is known of a linear form without a constant.
#[derive(Default)]
struct Range {
    least: Option<Int>,
    greatest: Option<Int>,
    excluded: Vec<Int>,
}

/// The conjunction, in a normal form that keeps only the tightest bounds on each linear form, and
/// is `false` if they cross.
pub fn conjoin(formulas: impl IntoIterator<Item = Term>) -> Term {
    let whole = Term::and(formulas);
    if whole.as_bool().is_some() {
        return whole;
    }
    let (mut ranges, mut others) = (BTreeMap::<Linear, Range>::new(), Vec::new());
    for formula in whole.conjuncts() {
        match Comparison::of(formula) {
            None => others.push(formula.clone()),
            Some(comparison) if let Some(truth) = comparison.as_bool() => others.push(truth.into()),
            Some(comparison) => {
                let mut form = comparison.form().clone();
                let is_reversed = form.parts()[0].1 < Int::ZERO;
                if is_reversed {
                    form = -form;
                }
                let value = -std::mem::take(&mut form.constant);
                ranges.entry(form).or_default().narrow(comparison.relation(), is_reversed, value);
            }
        }
    }
    others.sort();
    others.dedup();
    if others.iter().any(|formula| others.binary_search(&formula.not()).is_ok()) {
        return false.into();
    }
    let bounds = ranges.into_iter().map(|(form, range)| range.describe(&form));
    Term::and(bounds.chain(others))
}

/// Whether comparing bounds shows that `premise` implies `conclusion`.
pub fn plainly_implies(premise: &Term, conclusion: &Term) -> bool {
    conclusion.conjuncts().iter().all(|part| match part.disjuncts() {
        _ if premise.conjuncts().contains(part) => true,
        cases @ [_, _, ..] if cases.iter().any(|case| plainly_implies(premise, case)) => true,
        cases => {
            let denied = cases.iter().map(Term::not).chain([premise.clone()]);
            conjoin(denied).as_bool() == Some(false)
        }
    })
}

impl Range {
    fn narrow(&mut self, relation: Relation, is_reversed: bool, value: Int) {
        if relation == Relation::Ne {
            return self.excluded.push(value);
        }
        if relation == Relation::Eq || is_reversed {
            self.least = self.least.take().max(Some(value.clone()));
        }
        if relation == Relation::Eq || !is_reversed {
            self.greatest = self.greatest.take().into_iter().chain([value]).min();
        }
    }

    fn describe(self, form: &Linear) -> Term {
        let Range { mut least, mut greatest, excluded } = self;
        for (bound, step) in [(&mut least, 1), (&mut greatest, -1)] {
            while let Some(value) = bound.as_mut().filter(|value| excluded.contains(value)) {
                *value += step;
            }
        }
        let above = |value: &Int| form.clone() - Linear::from(value.clone());
        let atom = |form, relation| Comparison::new(form, relation).to_term();
        match (&least, &greatest) {
            (Some(a), Some(b)) if a > b => return false.into(),
            (Some(a), Some(b)) if a == b => return atom(above(a), Relation::Eq),
            _ => {}
        }
        let is_inside = |value: &&Int| {
            least.as_ref().is_none_or(|a| a < value) && greatest.as_ref().is_none_or(|b| b > value)
        };
        let holes = excluded.iter().filter(is_inside).sorted().dedup();
        let lower = least.iter().map(|value| atom(-above(value), Relation::Le));
        let upper = greatest.iter().map(|value| atom(above(value), Relation::Le));
        Term::and(lower.chain(upper).chain(holes.map(|value| atom(above(value), Relation::Ne))))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{Sort, Value};

    #[test]
    fn merging_bounds_keeps_the_meaning() {
        let [x, y] = [0, 1].map(|id| Term::var(id, Sort::Int));
        let sides = [x.clone(), y.minus(&x), x.plus(&x)];
        let atoms = sides.iter().cartesian_product([0, 1].map(Term::int)).flat_map(|(a, b)| {
            [a.le(&b), b.le(a), a.equals(&b), a.equals(&b).not()] //
        });
        for parts in atoms.collect_vec().into_iter().combinations(3) {
            let (merged, written) = (conjoin(parts.clone()), Term::and(parts));
            for (u, v) in itertools::iproduct!(-1..=2, -1..=2) {
                let values = [Value::Int(u.into()), Value::Int(v.into())];
                assert_eq!(merged.evaluate(&values), written.evaluate(&values), "{written:?}");
            }
        }
    }
}
