//! What comparisons say of one linear form.

use crate::{Comparison, Int, Linear, Relation, Term};

/// The integers between two optional bounds, but for some holes strictly between them.
#[derive(Clone, Default, PartialEq)]
pub(crate) struct Range {
    low: Option<Int>,
    high: Option<Int>,
    pub(crate) holes: Vec<Int>,
}

/// What a comparison says of a linear form whose first coefficient is positive.
pub(crate) enum Bound {
    AtLeast(Int),
    AtMost(Int),
    Exactly(Int),
    Except(Int),
}

impl Bound {
    /// The comparison must not be constant.
    pub(crate) fn of(comparison: &Comparison) -> (Linear, Bound) {
        let mut form = comparison.form().clone();
        let constant = std::mem::take(&mut form.constant);
        match comparison.relation() {
            Relation::Le if form.parts()[0].1 < Int::ZERO => (-form, Bound::AtLeast(constant)),
            Relation::Le => (form, Bound::AtMost(-constant)),
            Relation::Eq => (form, Bound::Exactly(-constant)),
            Relation::Ne => (form, Bound::Except(-constant)),
        }
    }

    pub(crate) fn negated(&self) -> Bound {
        match self {
            Bound::AtLeast(value) => Bound::AtMost(value - Int::ONE),
            Bound::AtMost(value) => Bound::AtLeast(value + Int::ONE),
            Bound::Exactly(value) => Bound::Except(value.clone()),
            Bound::Except(value) => Bound::Exactly(value.clone()),
        }
    }

    pub(crate) fn on(&self, form: &Linear) -> Term {
        let minus = |value: &Int| {
            let mut form = form.clone();
            form.constant = -value;
            form
        };
        let comparison = match self {
            Bound::AtLeast(value) => Comparison::new(-minus(value), Relation::Le),
            Bound::AtMost(value) => Comparison::new(minus(value), Relation::Le),
            Bound::Exactly(value) => Comparison::new(minus(value), Relation::Eq),
            Bound::Except(value) => Comparison::new(minus(value), Relation::Ne),
        };
        comparison.to_term()
    }
}

impl Range {
    pub(crate) fn implies(&self, bound: &Bound) -> bool {
        match bound {
            Bound::AtLeast(value) => self.low.as_ref().is_some_and(|low| low >= value),
            Bound::AtMost(value) => self.high.as_ref().is_some_and(|high| high <= value),
            Bound::Exactly(value) => self.low.as_ref() == Some(value) && self.low == self.high,
            Bound::Except(value) => {
                self.low.as_ref().is_some_and(|low| low > value)
                    || self.high.as_ref().is_some_and(|high| high < value)
                    || self.holes.contains(value)
            }
        }
    }

    /// Adds a bound that the range neither implies nor contradicts.
    pub(crate) fn narrow(&mut self, bound: Bound) {
        match bound {
            Bound::AtLeast(value) => self.low = Some(value),
            Bound::AtMost(value) => self.high = Some(value),
            Bound::Exactly(value) => (self.low, self.high) = (Some(value.clone()), Some(value)),
            Bound::Except(value) => self.holes.push(value),
        }
        let Range { low, high, holes } = self;
        for (end, inwards) in [(&mut *low, Int::ONE), (&mut *high, Int::NEG_ONE)] {
            while let Some(end) = end.as_mut().filter(|end| holes.contains(end)) {
                *end += &inwards;
            }
        }
        holes.retain(|h| low.as_ref().is_none_or(|l| l < h) && high.as_ref().is_none_or(|u| h < u));
    }

    /// Bounds that narrow `outer` to this range.
    pub(crate) fn beyond(&self, outer: &Range) -> Vec<Bound> {
        let mut bounds = match (&self.low, &self.high) {
            (Some(low), Some(high)) if low == high => vec![Bound::Exactly(low.clone())],
            (low, high) => (low.clone().map(Bound::AtLeast).into_iter())
                .chain(high.clone().map(Bound::AtMost))
                .chain(self.holes.iter().cloned().map(Bound::Except))
                .collect(),
        };
        bounds.retain(|bound| !outer.implies(bound));
        bounds
    }
}
