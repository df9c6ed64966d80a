//! A disjunction of regions, one for each case that has a point.

use hornpipe_logic::{Term, Value};
use indexmap::IndexMap;
use indexmap::map::Entry;
use itertools::Itertools;
use rustc_hash::FxBuildHasher;

use super::region::{Interval, Reading, Region};
use super::template::{Template, is_tame};

/// A guess at one predicate.
pub(super) enum Abstraction {
    /// The cases, by how the template's tests come out in them.
    Cases(Template, IndexMap<Vec<bool>, Case, FxBuildHasher>),
    Anything,
}

pub(super) struct Case {
    region: Region,
    /// Made when it is first needed after a change.
    formula: Option<Term>,
}

impl Abstraction {
    /// The abstraction of no points.
    pub(super) fn new(template: Template) -> Self {
        Abstraction::Cases(template, IndexMap::default())
    }

    pub(super) fn has_tests(&self) -> bool {
        matches!(self, Abstraction::Cases(template, _) if !template.tests.is_empty())
    }

    /// The work of adding a point.
    pub(super) fn cost(&self) -> u32 {
        let Abstraction::Cases(template, _) = self else { return 0 };
        (template.directions.len() + template.flags.len() + template.tests.len()) as u32 / 8 + 1
    }

    /// Grows to contain `point`, and says whether it had to.
    pub(super) fn add(&mut self, point: &[Value]) -> bool {
        let Abstraction::Cases(template, cases) = self else { return false };
        let Some(reading) = Reading::new(template, point) else { return false };
        let passes = |test: &Term| test.evaluate(point) == Some(Value::Bool(true));
        match cases.entry(template.tests.iter().map(passes).collect()) {
            Entry::Vacant(case) => {
                case.insert(Case { region: Region::new(template, &reading), formula: None });
                true
            }
            Entry::Occupied(case) => {
                let Case { region, formula } = case.into_mut();
                let grew = region.add(template, &reading);
                formula.take_if(|_| grew);
                grew
            }
        }
    }

    /// Gives up what the solver finds hardest: non-linear lemmas, or failing those, everything.
    pub(super) fn weaken(&mut self) {
        let Abstraction::Cases(template, cases) = self else { return };
        let mut dropped = false;
        for Case { region, formula } in cases.values_mut() {
            dropped |= region.drop_flags(template, |flag| !is_tame(flag));
            *formula = None;
        }
        if !dropped {
            *self = Abstraction::Anything;
        }
    }

    pub(super) fn formula(&mut self) -> Term {
        let Abstraction::Cases(template, cases) = self else { return true.into() };
        Term::or(cases.values_mut().map(|Case { region, formula }| {
            formula
                .get_or_insert_with(|| {
                    region.drop_accidents();
                    Term::and(region.lemmas(template))
                })
                .clone()
        }))
    }

    /// The features with both bounds, if there is just one case.
    pub(super) fn intervals(&self) -> Vec<Interval> {
        let Abstraction::Cases(template, cases) = self else { return Vec::new() };
        cases.values().exactly_one().map(|case| case.region.intervals(template)).unwrap_or_default()
    }
}
