//! Learns lexicographic measures from steps on which they must fall.

use std::time::Instant;

use hornpipe_logic::hull::Row;
use hornpipe_logic::ranking::{Graph, Transition, magnitude};
use hornpipe_logic::{Binder, Comparison, Int, Linear, Relation, Term, cyclic_parts};
use itertools::Itertools;
use serde::{Deserialize, Serialize};

use crate::pool::{self, Breadth};
use crate::template::Template;

/// The most measures in one candidate.
const LONGEST: usize = 6;

/// One step between two states, whose Booleans are 0 and 1.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Sample {
    /// The location that it leaves.
    pub from: usize,
    /// The location that it enters.
    pub to: usize,
    /// The state before.
    pub source: Vec<Int>,
    /// The state after.
    pub target: Vec<Int>,
    /// Whether the measures must fall on it, rather than just not rise.
    pub marked: bool,
}

/// For each location, its measures as terms over its state.
pub type Candidate = Vec<Vec<Term>>;

/// One measure for each location.
pub(crate) type Level = Vec<Row>;

/// What is known of the states at a location.
pub(crate) struct Location {
    /// The integer terms that make up a state.
    pub(crate) coordinates: Vec<Term>,
    /// Forms that some guard keeps from being negative, the likeliest measures first.
    pub(crate) hints: Vec<Row>,
}

/// Proposes measures for a graph over integers and Booleans.
pub struct Learner {
    locations: Vec<Location>,
    /// The steps on which every proposal falls.
    pub samples: Vec<Sample>,
    /// Proposals that are not to be made again, though no step is known that refutes them.
    pub rejected: Vec<Candidate>,
}

impl Learner {
    /// A learner that takes its hints from the guards of these transitions of `graph`.
    pub fn new(graph: &Graph, transitions: &[usize]) -> Self {
        let location = |(id, parameters): (usize, &Vec<Binder>)| {
            let steps = transitions.iter().map(|step| &graph.transitions[*step]);
            let leaving = steps.filter(|step| step.from == id).collect_vec();
            let certain = leaving.iter().flat_map(|step| hints(step, step.constraint.conjuncts()));
            let possible = leaving.iter().flat_map(|step| hints(step, &comparisons(step)));
            let mut hints = Vec::new();
            for hint in certain.chain(possible) {
                if !hints.contains(&hint) {
                    hints.push(hint);
                }
            }
            let coordinates = Binder::vars(parameters, 0).iter().map(Term::to_number).collect();
            Location { coordinates, hints }
        };
        let locations = graph.locations.iter().map(|it| &it.parameters).enumerate().map(location);
        Self { locations: locations.collect(), samples: Vec::new(), rejected: Vec::new() }
    }

    /// The simplest measures that are found to fall on all the samples.
    pub fn propose(&self, deadline: Instant) -> Option<Candidate> {
        (self.pooled(Breadth::Hints).or_else(|| self.pooled(Breadth::Sums)))
            .or_else(|| self.of_magnitudes().pooled(Breadth::Hints))
            .or_else(|| self.pooled(Breadth::Shifted))
            .or_else(|| {
                let mut template = Template::new(&self.locations, deadline);
                self.greedily(&mut |samples, is_allowed| template.best(samples, is_allowed))
            })
    }

    fn pooled(&self, breadth: Breadth) -> Option<Candidate> {
        self.greedily(&mut |samples, is_allowed| {
            pool::best(&self.locations, samples, breadth, is_allowed)
        })
    }

    /// A learner that sees only absolute values, and takes each for a hint.
    fn of_magnitudes(&self) -> Self {
        let location = |old: &Location| Location {
            coordinates: old.coordinates.iter().map(magnitude).collect(),
            hints: (0..old.coordinates.len()).map(|position| old.unit(position, 1)).collect(),
        };
        let state = |values: &[Int]| values.iter().map(|it| it.clone().max(-it)).collect();
        let sample = |old: &Sample| Sample {
            source: state(&old.source),
            target: state(&old.target),
            ..*old
        };
        Self {
            locations: self.locations.iter().map(location).collect(),
            samples: self.samples.iter().map(sample).collect(),
            rejected: self.rejected.clone(),
        }
    }

    /// The first hints that have not been rejected, whatever the samples are.
    pub fn guess(&self) -> Option<Candidate> {
        let most = self.locations.iter().map(|location| location.hints.len()).max()?;
        let level = |position: usize| {
            let hint = |at: &Location| at.hints.get(position).cloned().unwrap_or(at.constant(0));
            self.candidate([self.locations.iter().map(hint).collect()].iter())
        };
        (0..most).map(level).find(|candidate| !self.rejected.contains(candidate))
    }

    /// Adds levels, each of which falls on some of the samples that are left and rises on none.
    fn greedily(&self, best: &mut Chooser) -> Option<Candidate> {
        let mut samples = self.samples.iter().collect_vec();
        let mut levels: Vec<Level> = Vec::new();
        while samples.iter().any(|sample| sample.marked) && levels.len() < LONGEST {
            let is_allowed = |level: &Level| {
                !self.rejected.contains(&self.candidate(levels.iter().chain([level])))
            };
            let level = self.topological(&samples).or_else(|| best(&samples, &is_allowed))?;
            samples.retain(|sample| !sample.shrinks(&level));
            levels.push(level);
        }
        let candidate = self.candidate(levels.iter());
        let is_complete = samples.iter().all(|sample| !sample.marked);
        (is_complete && !self.rejected.contains(&candidate)).then_some(candidate)
    }

    /// Constants that fall on the samples which are on no cycle of samples, if there are any.
    fn topological(&self, samples: &[&Sample]) -> Option<Level> {
        let edges = samples.iter().map(|sample| (sample.from, sample.to)).unique().collect_vec();
        let heights = heights(self.locations.len(), &edges, &cyclic_parts(&edges))?;
        Some(self.locations.iter().zip(heights).map(|(at, height)| at.constant(height)).collect())
    }

    fn candidate<'a>(&self, levels: impl Iterator<Item = &'a Level> + Clone) -> Candidate {
        let measures = |(id, location): (usize, &Location)| {
            levels.clone().map(|level| level[id].over(&location.coordinates).to_term()).collect()
        };
        self.locations.iter().enumerate().map(measures).collect()
    }
}

/// A number for each of `count` nodes that falls on the `edges` which are on no cycle, if there are
/// any, and that rises on none. `parts` are the [`cyclic_parts`] of the edges.
pub fn heights(
    count: usize,
    edges: &[(usize, usize)],
    parts: &[Option<usize>],
) -> Option<Vec<usize>> {
    let (mut heights, mut has_risen) = (vec![0; count], true);
    while std::mem::take(&mut has_risen) {
        for (&(from, to), part) in edges.iter().zip(parts) {
            let least = heights[to] + usize::from(part.is_none());
            has_risen |= heights[from] < least;
            heights[from] = heights[from].max(least);
        }
    }
    parts.contains(&None).then_some(heights)
}

/// Picks a level for some samples, among those that are allowed.
type Chooser<'a> = dyn FnMut(&[&Sample], &dyn Fn(&Level) -> bool) -> Option<Level> + 'a;

impl Location {
    pub(crate) fn constant(&self, value: impl Into<Int>) -> Row {
        Row { coefficients: vec![Int::ZERO; self.coordinates.len()], constant: value.into() }
    }

    pub(crate) fn unit(&self, position: usize, sign: i8) -> Row {
        let mut row = self.constant(0);
        row.coefficients[position] = sign.into();
        row
    }

    /// Zero, and the constants of the hints.
    pub(crate) fn landmarks(&self) -> Vec<Int> {
        let constants = self.hints.iter().flat_map(|hint| [hint.constant.clone(), -&hint.constant]);
        constants.chain([Int::ZERO]).sorted().dedup().collect()
    }
}

impl Sample {
    fn shrinks(&self, level: &Level) -> bool {
        let before = level[self.from].at(&self.source);
        before >= Int::ZERO && level[self.to].at(&self.target) < before
    }

    /// The step that `transition` takes when `value` gives the constant for each of its terms.
    pub(crate) fn of(
        transition: &Transition,
        mut value: impl FnMut(&Term) -> Option<Term>,
    ) -> Option<Self> {
        let mut state = |terms: &[Term]| -> Option<Vec<Int>> {
            let number = |value: Term| value.as_bool().map(Int::from).or(value.as_int().cloned());
            terms.iter().map(|term| number(value(term)?)).collect()
        };
        let &Transition { from, to, marked, .. } = transition;
        Some(Self {
            from,
            to,
            marked,
            source: state(&transition.source)?,
            target: state(&transition.target)?,
        })
    }
}

/// The comparisons anywhere in a transition, and their negations.
fn comparisons(transition: &Transition) -> Vec<Term> {
    let mut found = Vec::new();
    for term in [&transition.constraint].into_iter().chain(&transition.target) {
        term.visit(&mut |part| {
            if Comparison::of(part).is_some() {
                found.extend([part.clone(), part.not()]);
            }
        });
    }
    found
}

/// The forms over the source of `transition` that `guards` bound from below.
fn hints(transition: &Transition, guards: &[Term]) -> Vec<Row> {
    let row = |form: Linear| {
        let mut coefficients = vec![Int::ZERO; transition.source.len()];
        for (term, coefficient) in form.parts() {
            coefficients[transition.source.iter().position(|it| it == term)?] = coefficient.clone();
        }
        (!form.parts().is_empty()).then_some(Row { coefficients, constant: form.constant })
    };
    let forms = guards.iter().filter_map(Comparison::of).flat_map(|guard| {
        let form = guard.form().clone();
        match guard.relation() {
            Relation::Le => vec![-form],
            Relation::Ne => vec![form.clone(), -form],
            Relation::Eq => vec![],
        }
    });
    // `n - i` reads better than `n - i - 1`, and does as well unless it is only one phase.
    let rounded =
        |row: Row| [Row { constant: row.constant.clone().max(Int::ZERO), ..row.clone() }, row];
    forms.filter_map(row).flat_map(rounded).collect()
}
