//! The arithmetic that needs no solver: bounds on one and the same linear form.

use std::collections::BTreeMap;

use crate::range::{Bound, Range};
use crate::{Comparison, Linear, Term};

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
                let (form, bound) = Bound::of(&comparison);
                let range = ranges.entry(form).or_default();
                if range.implies(&bound.negated()) {
                    return false.into();
                } else if !range.implies(&bound) {
                    range.narrow(bound);
                }
            }
        }
    }
    others.sort();
    others.dedup();
    if others.iter().any(|formula| others.binary_search(&formula.not()).is_ok()) {
        return false.into();
    }
    let bounds = ranges.into_iter().flat_map(|(form, mut range)| {
        range.holes.sort();
        range.beyond(&Range::default()).into_iter().map(move |bound| bound.on(&form))
    });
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

#[cfg(test)]
mod tests {
    use itertools::Itertools;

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
