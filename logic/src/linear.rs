//! Linear forms over the integers, and comparisons in a normal form.

use std::ops::{Add, Mul, Neg, Sub};

use dashu_int::ops::{DivEuclid, Gcd, UnsignedAbs};
use itertools::{EitherOrBoth, Itertools};

use crate::{Int, Kind, Op, Sort, Term, Var};

/// `c1 * t1 + ... + cn * tn + constant`, where each `t` is a variable or a term that is not linear.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Linear {
    /// Sorted by term, with no term twice and no coefficient zero.
    parts: Vec<(Term, Int)>,
    /// The constant.
    pub constant: Int,
}

impl Linear {
    /// The form of an integer term.
    pub fn of(term: &Term) -> Self {
        Self::combine([(term, Int::ONE)], Int::ZERO)
    }

    /// The form of `constant` plus the given multiples of any integer terms.
    pub fn combine<'a>(
        multiples: impl IntoIterator<Item = (&'a Term, Int)>,
        constant: Int,
    ) -> Self {
        let mut form = Linear { parts: Vec::new(), constant };
        multiples.into_iter().for_each(|(term, factor)| form.gather(term, factor));
        form.parts.sort_by(|a, b| a.0.cmp(&b.0));
        form.parts.dedup_by(|next, kept| {
            let same = next.0 == kept.0;
            if same {
                kept.1 += &next.1;
            }
            same
        });
        form.parts.retain(|(_, coefficient)| !coefficient.is_zero());
        form
    }

    fn gather(&mut self, term: &Term, factor: Int) {
        match term.kind() {
            Kind::Int(value) => self.constant += value * factor,
            Kind::App(Op::Add, operands) => {
                operands.iter().for_each(|operand| self.gather(operand, factor.clone()));
            }
            Kind::App(Op::Mul, operands) if let Some(scale) = operands[0].as_int() => {
                self.gather(&operands[1], scale * factor);
            }
            _ => self.parts.push((term.clone(), factor)),
        }
    }

    /// Its terms in order, each with its coefficient, which is not zero.
    pub fn parts(&self) -> &[(Term, Int)] {
        &self.parts
    }

    /// The coefficient of `term`, unless that is zero.
    pub fn coefficient(&self, term: &Term) -> Option<&Int> {
        let position = self.parts.binary_search_by(|(other, _)| other.cmp(term)).ok()?;
        Some(&self.parts[position].1)
    }

    /// The coefficient of `var` and the rest of the form, if that does not mention it.
    pub fn isolate(&self, var: &Var) -> Option<(Int, Linear)> {
        let term = Term::from(var.clone());
        let (coefficient, rest) = (self.coefficient(&term)?, self.without(&term));
        let is_apart = rest.parts().iter().all(|(part, _)| !part.mentions(var));
        is_apart.then(|| (coefficient.clone(), rest))
    }

    /// The form with the multiple of `term` left out.
    pub fn without(&self, term: &Term) -> Self {
        let parts = self.parts.iter().filter(|(other, _)| other != term).cloned().collect();
        Linear { parts, constant: self.constant.clone() }
    }

    /// The term that it stands for.
    pub fn to_term(&self) -> Term {
        sum(self.parts.iter().map(|(term, factor)| (term, factor.clone())), self.constant.clone())
    }

    /// The greatest common divisor of the coefficients; zero if there are none.
    fn content(&self) -> Int {
        let magnitudes = self.parts.iter().map(|(_, coefficient)| coefficient.unsigned_abs());
        magnitudes.reduce(|a, b| a.gcd(b)).unwrap_or_default().into()
    }
}

fn sum<'a>(multiples: impl Iterator<Item = (&'a Term, Int)>, constant: Int) -> Term {
    let scaled =
        multiples.map(
            |(term, factor)| {
                if factor.is_one() { term.clone() } else { Term::int(factor).times(term) }
            },
        );
    Term::sum(scaled.chain((!constant.is_zero()).then(|| Term::int(constant))))
}

impl From<Int> for Linear {
    fn from(constant: Int) -> Self {
        Linear { parts: Vec::new(), constant }
    }
}

impl Add for Linear {
    type Output = Linear;

    fn add(self, other: Linear) -> Linear {
        let merged = self.parts.into_iter().merge_join_by(other.parts, |a, b| a.0.cmp(&b.0));
        let parts = merged.filter_map(|pair| match pair {
            EitherOrBoth::Left(part) | EitherOrBoth::Right(part) => Some(part),
            EitherOrBoth::Both((term, a), (_, b)) => Some((term, a + b)).filter(|p| !p.1.is_zero()),
        });
        Linear { parts: parts.collect(), constant: self.constant + other.constant }
    }
}

impl Neg for Linear {
    type Output = Linear;

    fn neg(self) -> Linear {
        self * &Int::NEG_ONE
    }
}

impl Sub for Linear {
    type Output = Linear;

    fn sub(self, other: Linear) -> Linear {
        self + -other
    }
}

impl Mul<&Int> for Linear {
    type Output = Linear;

    fn mul(mut self, factor: &Int) -> Linear {
        if factor.is_zero() {
            return Linear::default();
        }
        self.parts.iter_mut().for_each(|(_, coefficient)| *coefficient *= factor);
        self.constant *= factor;
        self
    }
}

/// How a linear form stands to zero.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Relation {
    /// `<= 0`
    Le,
    /// `= 0`
    Eq,
    /// `<> 0`
    Ne,
}

/// A comparison of a linear form with zero. Equivalent ways to write it give equal values: the
/// coefficients have no common divisor, and an equation's first is positive.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Comparison {
    form: Linear,
    relation: Relation,
}

impl Comparison {
    /// `form relation 0`
    pub fn new(mut form: Linear, relation: Relation) -> Self {
        let content = form.content();
        if content.is_zero() {
            return Self::constant(match relation {
                Relation::Le => form.constant <= Int::ZERO,
                Relation::Eq => form.constant.is_zero(),
                Relation::Ne => !form.constant.is_zero(),
            });
        }
        if !content.is_one() {
            if relation != Relation::Le && !(&form.constant % &content).is_zero() {
                return Self::constant(relation == Relation::Ne);
            }
            form.parts.iter_mut().for_each(|(_, coefficient)| *coefficient /= &content);
            form.constant = -(-form.constant).div_euclid(content);
        }
        if relation != Relation::Le && form.parts[0].1 < Int::ZERO {
            form = -form;
        }
        Self { form, relation }
    }

    fn constant(truth: bool) -> Self {
        Self { form: Int::from(!truth).into(), relation: Relation::Le }
    }

    /// The comparison that a formula is, if it is `<=` or `=` on integers, or the negation of one.
    pub fn of(formula: &Term) -> Option<Self> {
        let (relation, a, b) = match formula.as_app()? {
            (Op::Not, [inner]) => return Some(Self::of(inner)?.negated()),
            (Op::Le, [a, b]) => (Relation::Le, a, b),
            (Op::Eq, [a, b]) if *a.sort() == Sort::Int => (Relation::Eq, a, b),
            _ => return None,
        };
        Some(Self::new(Linear::combine([(a, Int::ONE), (b, Int::NEG_ONE)], Int::ZERO), relation))
    }

    /// What is compared with zero.
    pub fn form(&self) -> &Linear {
        &self.form
    }

    /// How it is compared.
    pub fn relation(&self) -> Relation {
        self.relation
    }

    /// The opposite comparison.
    pub fn negated(self) -> Self {
        match self.relation {
            Relation::Le => Self { form: Linear::from(Int::ONE) - self.form, ..self },
            Relation::Eq => Self { relation: Relation::Ne, ..self },
            Relation::Ne => Self { relation: Relation::Eq, ..self },
        }
    }

    /// Its truth, if it compares constants.
    pub fn as_bool(&self) -> Option<bool> {
        self.form.parts.is_empty().then(|| self.form.constant.is_zero())
    }

    /// The formula, with its terms on the side where they are positive.
    pub fn to_term(&self) -> Term {
        let Linear { parts, constant } = &self.form;
        let positive = || parts.iter().filter(|p| p.1 > Int::ZERO).map(|p| (&p.0, p.1.clone()));
        let negative = parts.iter().filter(|p| p.1 < Int::ZERO).map(|p| (&p.0, -&p.1));
        let (left, right) = match positive().next() {
            Some(_) => (sum(positive(), Int::ZERO), sum(negative, -constant)),
            None => (Term::int(constant.clone()), sum(negative, Int::ZERO)),
        };
        match self.relation {
            Relation::Le => left.le(&right),
            Relation::Eq => left.equals(&right),
            Relation::Ne => left.equals(&right).not(),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Value;

    #[test]
    fn the_normal_form_means_the_same() {
        let [x, y] = [0, 1].map(|id| Term::var(id, Sort::Int));
        for (a, b, c) in itertools::iproduct!(-4..=4, -2..=2, -3..=3) {
            let left = Term::sum([Term::int(a).times(&x), Term::int(c), y.clone()]);
            let right = Term::int(b).times(&y);
            let written = [left.le(&right), left.lt(&right), left.equals(&right).not()];
            for formula in written.iter().filter(|formula| formula.as_bool().is_none()) {
                let normal = Comparison::of(formula).unwrap().to_term();
                for (u, v) in itertools::iproduct!(-2..=2, -2..=2) {
                    let values = [Value::Int(u.into()), Value::Int(v.into())];
                    assert_eq!(normal.evaluate(&values), formula.evaluate(&values), "{formula:?}");
                }
            }
        }
    }

    #[test]
    fn equivalent_comparisons_are_equal() {
        let [x, y] = [0, 1].map(|id| Term::var(id, Sort::Int));
        let doubled = x.plus(&x).le(&y.plus(&y).minus(&Term::int(1)));
        assert_eq!(Comparison::of(&doubled), Comparison::of(&x.lt(&y)));
        assert_eq!(Comparison::of(&x.equals(&y)), Comparison::of(&y.equals(&x)));
    }
}
