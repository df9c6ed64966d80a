//! What is guessed of the counters at a node, from the values that they were seen to take there.

use hornpipe_logic::effect::{Events, Form, Sequent, conjoin, lookup};
use hornpipe_logic::hull::{Hull, gcd};
use hornpipe_logic::{Comparison, Int, Linear, Relation, Term, Var};
use itertools::Itertools;

/// The largest modulus of a congruence that is kept.
const LARGEST_MODULUS: u32 = 12;

/// Linear equations, and bounds and congruences on some linear forms. Bounds are rounded outwards
/// to thresholds, so it changes only finitely often.
pub(super) struct Invariant {
    coordinates: Vec<Term>,
    forms: Vec<Term>,
    seen: Option<(Hull, Vec<Range>)>,
    formula: Term,
}

/// The values of a form.
struct Range {
    least: Int,
    greatest: Int,
    /// It divides the difference of any two.
    stride: Int,
}

impl Invariant {
    /// `false`, at a node that has `registers` in place of some of the `exponents` of the goal.
    pub(super) fn new(shape: &Sequent, registers: &[Var], exponents: &[Term]) -> Self {
        let registers = registers.iter().cloned().map(Term::from).collect_vec();
        let parts = exponents.iter().flat_map(|it| Linear::of(it).parts().to_vec());
        let coordinates = parts.map(|(term, _)| term).unique().chain(registers.clone()).collect();
        let differences = registers.iter().enumerate().flat_map(|(position, register)| {
            registers[..position].iter().chain(exponents).map(|other| register.minus(other))
        });
        let threads = shape.right.iter().filter(|case| case.bound.is_empty());
        let lengths = threads.cartesian_product([false, true]).map(|(case, is_long)| {
            length(&shape.left, is_long).minus(&length(&case.events, is_long))
        });
        let forms = registers.iter().chain(exponents).cloned().chain(differences).chain(lengths);
        let forms = forms.map(|it| Linear::of(&it)).filter(|it| !it.parts().is_empty());
        let forms = forms.map(|it| it.to_term()).unique().collect();
        Self { coordinates, forms, seen: None, formula: false.into() }
    }

    pub(super) fn formula(&self) -> &Term {
        &self.formula
    }

    /// Takes in a point, and says whether the formula has changed. There is no answer if some term
    /// has no value there.
    pub(super) fn add(&mut self, point: &[(Var, Term)], thresholds: &[Int]) -> Option<bool> {
        let at = |terms: &[Term]| -> Option<Vec<Int>> {
            terms.iter().map(|it| it.substitute(&lookup(point)).as_int().cloned()).collect()
        };
        if self.formula.substitute(&lookup(point)).as_bool()? {
            return Some(false);
        }
        let (place, values) = (at(&self.coordinates)?, at(&self.forms)?);
        let (hull, ranges) = self.seen.get_or_insert_with(|| {
            let single =
                |it: &Int| Range { least: it.clone(), greatest: it.clone(), stride: Int::ZERO };
            (Hull::of(&place), values.iter().map(single).collect())
        });
        hull.add(&place);
        ranges.iter_mut().zip(values).for_each(|(range, value)| range.add(value));
        let equations = hull
            .equations()
            .map(|row| Comparison::new(row.over(&self.coordinates), Relation::Eq).to_term());
        let bounds =
            self.forms.iter().zip(ranges).flat_map(|(form, range)| range.facts(form, thresholds));
        self.formula = conjoin(equations.chain(bounds));
        Some(true)
    }
}

impl Range {
    fn add(&mut self, value: Int) {
        self.stride = gcd(&self.stride, &(&value - &self.least));
        self.least = value.clone().min(self.least.clone());
        self.greatest = value.max(self.greatest.clone());
    }

    fn facts(&self, form: &Term, thresholds: &[Int]) -> Vec<Term> {
        // The equations say what a constant form is.
        if self.stride.is_zero() {
            return Vec::new();
        }
        let below = thresholds.iter().rfind(|it| **it <= self.least);
        let above = thresholds.iter().find(|it| **it >= self.greatest);
        let congruence =
            (Int::from(2)..=LARGEST_MODULUS.into()).contains(&self.stride).then(|| {
                let stride = Term::int(self.stride.clone());
                form.modulo(&stride).equals(&Term::int(self.least.clone()).modulo(&stride))
            });
        let lower = below.map(|it| Term::int(it.clone()).le(form));
        [lower, above.map(|it| form.le(&Term::int(it.clone()))), congruence]
            .into_iter()
            .flatten()
            .collect()
    }
}

/// About how long the traces of `events` are, by its shortest or its longest alternatives, and
/// without what is unbounded. The difference of two such lengths is often bounded.
fn length(events: &Events, is_long: bool) -> Term {
    match events.form() {
        Form::Event(_) | Form::Any => Term::int(1),
        Form::Then(..) => Term::sum(events.factors().map(|it| length(it, is_long))),
        Form::Both(first, _) => length(first, is_long),
        Form::Union(all) => {
            let lengths = all.iter().map(|it| length(it, is_long));
            if is_long { lengths.max() } else { lengths.min() }.unwrap_or_else(|| Term::int(0))
        }
        Form::Power(body, count) => match length(body, is_long) {
            each if each.as_int().is_some() || count.as_int().is_some() => each.times(count),
            _ => Term::int(0),
        },
        _ => Term::int(0),
    }
}
