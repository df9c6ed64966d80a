//! Linear measures with unknown coefficients, which an SMT solver fits to samples.

use std::time::Instant;

use hornpipe_logic::hull::Row;
use hornpipe_logic::ranking::{falls, magnitude};
use hornpipe_logic::{Datatypes, Int, Sort, Term};
use hornpipe_smt::{Answer, Solver};
use itertools::Itertools;

use crate::learner::{Level, Location, Sample};

/// Bounds on the sum of the magnitudes of a measure's coefficients, from simple to general.
const WEIGHTS: [u32; 4] = [1, 2, 4, 12];
/// What one query may take, in Z3's steps: some tens of milliseconds.
const EFFORT: u32 = 300_000;

pub(crate) struct Template<'a> {
    locations: &'a [Location],
    /// For each location, its coefficients and then its constant.
    unknowns: Vec<Vec<Term>>,
    solver: Solver,
}

impl<'a> Template<'a> {
    pub(crate) fn new(locations: &'a [Location], deadline: Instant) -> Self {
        let mut variables = (0..).map(|id| Term::var(id, Sort::Int));
        let unknowns = locations
            .iter()
            .map(|location| variables.by_ref().take(location.coordinates.len() + 1).collect());
        let mut solver = Solver::new(&Datatypes::new());
        solver.set_deadline(deadline);
        solver.set_effort(EFFORT);
        Self { locations, unknowns: unknowns.collect(), solver }
    }

    /// A simple level that rises on no sample, and shrinks on all the marked ones or else on many.
    pub(crate) fn best(
        &mut self,
        samples: &[&Sample],
        is_allowed: &dyn Fn(&Level) -> bool,
    ) -> Option<Level> {
        let visited = samples.iter().flat_map(|it| [it.from, it.to]).unique().collect_vec();
        let shrinks = samples.iter().map(|sample| self.falls(sample, true)).collect_vec();
        let marked =
            samples.iter().zip(&shrinks).filter(|(it, _)| it.marked).map(|it| it.1.clone());
        let goals = [Term::and(marked), Term::or(shrinks.iter().cloned())];
        self.solver.push();
        for sample in samples {
            self.solver.assert(&self.falls(sample, false));
        }
        let level = goals.iter().cartesian_product(WEIGHTS).find_map(|(goal, weight)| {
            let mut assumed = vec![goal.clone(), self.simple(&visited, weight)];
            let mut level = self.solve(&assumed, &visited, is_allowed)?;
            for wish in shrinks.iter().filter(|_| *goal != goals[0]) {
                assumed.push(wish.clone());
                match self.solve(&assumed, &visited, is_allowed) {
                    Some(better) => level = better,
                    None => drop(assumed.pop()),
                }
            }
            Some(level)
        });
        self.solver.pop();
        level
    }

    fn falls(&self, sample: &Sample, strict: bool) -> Term {
        let at = |location: usize, state: &[Int]| {
            let factors = state.iter().cloned().chain([Int::ONE]).map(Term::int);
            [Term::sum(
                factors.zip(&self.unknowns[location]).map(|(it, unknown)| it.times(unknown)),
            )]
        };
        falls(&at(sample.from, &sample.source), &at(sample.to, &sample.target), strict)
    }

    /// Small coefficients, and constants near those of the guards. Were a constant free, it would
    /// fit any finite set of samples.
    fn simple(&self, visited: &[usize], weight: u32) -> Term {
        let landmarks = visited.iter().flat_map(|id| self.locations[*id].landmarks());
        let landmarks = landmarks.sorted().dedup().map(Term::int).collect_vec();
        Term::and(visited.iter().flat_map(|id| {
            let (constant, coefficients) =
                self.unknowns[*id].split_last().expect("it has a constant");
            let bound = Term::int(weight);
            let is_near = |landmark| magnitude(&constant.minus(landmark)).le(&bound);
            [
                Term::sum(coefficients.iter().map(magnitude)).le(&bound),
                Term::or(landmarks.iter().map(is_near)),
            ]
        }))
    }

    fn solve(
        &mut self,
        assumed: &[Term],
        visited: &[usize],
        is_allowed: &dyn Fn(&Level) -> bool,
    ) -> Option<Level> {
        while self.solver.check_assuming(assumed) == Answer::Sat {
            let mut level = self.locations.iter().map(|it| it.constant(0)).collect_vec();
            let mut equations = Vec::new();
            for &id in visited {
                let values = self.solver.values(&self.unknowns[id])?;
                equations.extend(values.iter().zip(&self.unknowns[id]).map(|(a, b)| a.equals(b)));
                let mut coefficients: Vec<_> =
                    values.iter().map(|value| value.as_int().cloned()).collect::<Option<_>>()?;
                level[id] = Row { constant: coefficients.pop()?, coefficients };
            }
            if is_allowed(&level) {
                return Some(level);
            }
            self.solver.assert(&Term::and(equations).not());
        }
        None
    }
}
