//! Ranks a graph: first by what its transitions say themselves, then with invariants.

use std::time::Instant;

use hornpipe_check::{check_ranking, marked_parts};
use hornpipe_logic::ranking::{Graph, Ranking, Transition};
use hornpipe_logic::{Cause, Datatypes, HornSolver, Int, Model, Outcome, Term, part_way};
use hornpipe_smt::{Answer, Solver};
use itertools::Itertools;

use crate::{Candidate, Learner, Sample, size_change};

/// The most candidates that are tried for one part of a graph, in each of the two ways.
const MOST_CANDIDATES: usize = 48;
/// What one query may take, in Z3's steps: some tens of milliseconds.
const EFFORT: u32 = 300_000;
/// No constant of a program has so many bits.
const FAR_BITS: usize = 80;

/// A checked ranking of `graph`. `horn` is asked only if the transitions alone do not give one.
pub fn rank(graph: &Graph, deadline: Instant, horn: HornSolver) -> Result<Ranking, Cause> {
    let mut search = Search::new(graph, deadline);
    search.without_invariants();
    if !search.open.is_empty() {
        search.with_invariants(horn)?;
    }
    check_ranking(graph, &search.ranking, deadline).map(|()| search.ranking)
}

/// A checked ranking of `graph` that holds whatever its atoms mean.
pub fn rank_without_invariants(graph: &Graph, deadline: Instant) -> Result<Ranking, Cause> {
    let mut search = Search::new(graph, deadline);
    search.without_invariants();
    if !search.open.is_empty() {
        return Err(search.failure());
    }
    check_ranking(graph, &search.ranking, deadline).map(|()| search.ranking)
}

/// Why some transitions have no measures by themselves.
enum Failure {
    NotFound,
    /// One of them seems to repeat for ever, so there is no use in looking further.
    Endless,
}

/// Whether `step` can still take the stride of `sample` after more such strides than any constant
/// of a program can count. A linear guard that lets it do so never stops it.
fn goes_on_for_ever(step: &Transition, sample: &Sample, solver: &mut Solver) -> bool {
    let state = |terms: &[Term], strides: Int| {
        let values = sample.source.iter().zip(&sample.target);
        let values = values.map(|(before, after)| Term::int(before + (after - before) * &strides));
        Term::and(terms.iter().zip(values).map(|(term, value)| term.to_number().equals(&value)))
    };
    let mut is_taken = |strides: Int| {
        let ends = [state(&step.source, strides.clone()), state(&step.target, strides + Int::ONE)];
        solver.check_assuming(&[Term::and(ends), step.constraint.clone()]) == Answer::Sat
    };
    let far = Int::ONE << FAR_BITS;
    step.marked && step.from == step.to && is_taken(far.clone()) && is_taken(far + Int::ONE)
}

struct Search {
    graph: Graph,
    deadline: Instant,
    /// The parts that have no measures yet.
    open: Vec<Vec<usize>>,
    ranking: Ranking,
}

impl Search {
    fn new(graph: &Graph, deadline: Instant) -> Self {
        let graph = graph.by_size();
        let ranking = Ranking {
            measures: vec![Vec::new(); graph.locations.len()],
            invariants: Model::anything(&graph.system),
            ..Ranking::default()
        };
        Self { open: marked_parts(&graph), graph, deadline, ranking }
    }

    fn failure(&self) -> Cause {
        match Instant::now() < self.deadline {
            true => Cause::GaveUp("no ranking function was found".into()),
            false => Cause::Timeout,
        }
    }

    fn adopt(&mut self, part: &[usize], candidate: &Candidate) {
        for location in part.iter().map(|step| self.graph.transitions[*step].from) {
            self.ranking.measures[location].clone_from(&candidate[location]);
        }
    }

    fn without_invariants(&mut self) {
        if self.open.is_empty() {
            return;
        }
        let mut solver = Solver::new(&Datatypes::new());
        solver.set_deadline(self.deadline);
        solver.set_effort(EFFORT);
        for part in std::mem::take(&mut self.open) {
            match self.learn(&part, &mut solver) {
                Ok(candidate) => self.adopt(&part, &candidate),
                Err(Failure::NotFound)
                    if size_change::rank(&self.graph, &part, &mut solver, &mut self.ranking) => {}
                Err(_) => self.open.push(part),
            }
        }
    }

    fn learn(&self, part: &[usize], solver: &mut Solver) -> Result<Candidate, Failure> {
        let mut learner = Learner::new(&self.graph, part);
        for _ in 0..MOST_CANDIDATES {
            let candidate = learner.propose(self.deadline).ok_or(Failure::NotFound)?;
            let known = learner.samples.len();
            for step in part.iter().map(|id| &self.graph.transitions[*id]) {
                let violation = step.query(&step.descent(&candidate, None)).constraint;
                match solver.check_assuming(&[violation]) {
                    Answer::Sat => {}
                    Answer::Unsat => continue,
                    Answer::Unknown(_) => return Err(Failure::NotFound),
                }
                let sample = Sample::of(step, |it| solver.value(it)).ok_or(Failure::NotFound)?;
                if known > 0 && goes_on_for_ever(step, &sample, solver) {
                    return Err(Failure::Endless);
                }
                learner.samples.push(sample);
            }
            if learner.samples.len() == known {
                return Ok(candidate);
            }
        }
        Err(Failure::NotFound)
    }

    /// Asks for invariants under which the candidates of all open parts fall. A derivation gives a
    /// step that can really be taken.
    fn with_invariants(&mut self, horn: HornSolver) -> Result<(), Cause> {
        let parts = self.open.clone();
        let mut learners = parts.iter().map(|part| Learner::new(&self.graph, part)).collect_vec();
        let steps =
            parts.iter().enumerate().flat_map(|(id, part)| part.iter().map(move |it| (id, *it)));
        let steps = steps.collect_vec();
        if steps.iter().all(|(_, step)| self.graph.transitions[*step].body.is_empty()) {
            return Err(self.failure());
        }
        for _ in 0..MOST_CANDIDATES * parts.len() {
            let candidates: Option<Vec<_>> =
                learners.iter().map(|it| it.propose(self.deadline)).collect();
            let Some(candidates) = candidates.filter(|_| Instant::now() < self.deadline) else {
                break;
            };
            let mut system = self.graph.system.clone();
            let rules = system.clauses.len();
            system.clauses.extend(steps.iter().map(|&(part, step)| {
                let step = &self.graph.transitions[step];
                step.query(&step.descent(&candidates[part], None))
            }));
            let sample = match horn(&system, part_way(self.deadline, 2)) {
                Outcome::Proved(model) => {
                    parts.iter().zip(&candidates).for_each(|(part, it)| self.adopt(part, it));
                    self.ranking.invariants = model;
                    return Ok(());
                }
                Outcome::Refuted(derivation) => derivation.steps.last().and_then(|last| {
                    let &(part, step) = steps.get(last.clause.index().checked_sub(rules)?)?;
                    let value = |term: &Term| Some(term.instantiate(&last.values));
                    Some((part, Sample::of(&self.graph.transitions[step], value)?))
                }),
                Outcome::Unknown(_) => None,
            };
            match sample {
                Some((part, sample)) => learners[part].samples.push(sample),
                None => learners
                    .iter_mut()
                    .zip(candidates)
                    .for_each(|(it, candidate)| it.rejected.push(candidate)),
            }
        }
        Err(self.failure())
    }
}
