//! Symbolic execution by way of concrete runs.
//!
//! The runs so far form a tree of decisions. For a decision with an outcome that no run has had,
//! the solver is asked for answers that reach it and then go the other way. The instructions of
//! the program take turns, each with its shallowest such decision, so the depth grows steadily
//! and no loop starves the code behind it. Every other turn goes to a decision on the way to an open
//! check, so that the rest of a large program does not starve those.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BinaryHeap, VecDeque};
use std::rc::Rc;
use std::time::Instant;

use hornpipe_core::interpret::{Code, Machine, Outcome, Stop};
use hornpipe_logic::{CheckId, Sort, Term};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::entries;
use crate::findings::Findings;
use crate::path::{PathSolver, Solution};
use crate::shadow::{Assignment, Decision, Shadow};

/// What a run may use at first. One that needs more is repeated with [`GROWTH`] times as much.
const FIRST_STEPS: u64 = 10_000;
const FIRST_DECISIONS: usize = 64;
const GROWTH: usize = 4;
const MOST_GROWTH: usize = GROWTH.pow(3);
/// The size at which the tree is given up, which keeps it within some tens of megabytes.
const MOST_FORKS: usize = 60_000;

/// What a run is started from.
#[derive(Clone)]
struct Run {
    entry: Option<usize>,
    assignment: Rc<Assignment>,
    /// The multiple of the first limits that it gets.
    scale: usize,
}

/// A fork and one of its outcomes.
type Edge = (usize, i64);

/// A decision at a certain point of the tree.
struct Fork {
    parent: Option<Edge>,
    subject: Term,
    outcomes: Vec<i64>,
    /// A run that got here, whose answers are kept where the solver does not care.
    run: Run,
}

impl Fork {
    fn has_outcome(&self, value: i64) -> Term {
        match self.subject.sort() {
            Sort::Bool if value == 0 => self.subject.not(),
            Sort::Bool => self.subject.clone(),
            _ => self.subject.equals(&Term::int(value)),
        }
    }

    fn is_covered(&self) -> bool {
        *self.subject.sort() == Sort::Bool && self.outcomes.len() == 2
    }
}

/// The forks that may have another outcome.
#[derive(Default)]
struct Frontier {
    /// Those at or after which a run decided something in code that leads to an open check.
    near: Sites,
    far: Sites,
    is_turn_of_near: bool,
}

impl Frontier {
    fn is_empty(&self) -> bool {
        self.near.sites.is_empty() && self.far.sites.is_empty()
    }

    fn pop(&mut self) -> Option<usize> {
        self.is_turn_of_near = !self.is_turn_of_near;
        match self.is_turn_of_near {
            true => self.near.pop().or_else(|| self.far.pop()),
            false => self.far.pop().or_else(|| self.near.pop()),
        }
    }
}

/// Forks by instruction, and then by cost.
#[derive(Default)]
struct Sites {
    sites: BTreeMap<u32, BinaryHeap<Reverse<(usize, usize)>>>,
    next_site: u32,
}

impl Sites {
    fn push(&mut self, site: u32, cost: usize, fork: usize) {
        self.sites.entry(site).or_default().push(Reverse((cost, fork)));
    }

    fn pop(&mut self) -> Option<usize> {
        let (&site, _) = self.sites.range(self.next_site..).chain(&self.sites).next()?;
        self.next_site = site + 1;
        let forks = self.sites.get_mut(&site)?;
        let Reverse((_, fork)) = forks.pop()?;
        if forks.is_empty() {
            self.sites.remove(&site);
        }
        Some(fork)
    }
}

pub(crate) struct Explorer<'c> {
    machine: Machine<'c, Shadow>,
    solver: PathSolver<Edge>,
    forks: Vec<Fork>,
    known: FxHashMap<(Option<usize>, Option<Edge>, Term), usize>,
    frontier: Frontier,
    /// For each instruction, whether it leads to a check that was open at the start.
    leads: Vec<bool>,
    /// The goals that were also tried without the indices on the way to them.
    loosened: FxHashSet<Term>,
    /// First runs of entries, and runs that were cut short.
    unfinished: VecDeque<Run>,
    /// Whether some path was given up.
    has_gaps: bool,
}

impl<'c> Explorer<'c> {
    pub(crate) fn new(code: &'c Code<'c>, open: &[CheckId], deadline: Instant) -> Self {
        let first_run = |entry| Run { entry, assignment: Rc::default(), scale: 1 };
        Self {
            machine: Machine::new(code, Shadow::new(code.program().integers)),
            solver: PathSolver::new(deadline),
            forks: Vec::new(),
            known: FxHashMap::default(),
            frontier: Frontier::default(),
            leads: code.leading_to(&open.iter().copied().collect()),
            loosened: FxHashSet::default(),
            unfinished: entries(code.program()).into_iter().map(first_run).collect(),
            has_gaps: false,
        }
    }

    fn is_idle(&self) -> bool {
        self.frontier.is_empty() && self.unfinished.is_empty()
    }

    pub(crate) fn is_exhausted(&self) -> bool {
        self.is_idle() && !self.has_gaps && !self.machine.domain.is_inexact
    }

    /// Spends about as much as following `paths` short paths takes.
    pub(crate) fn round(&mut self, paths: u64, findings: &mut Findings) {
        let (mut on_forks, mut on_unfinished) = (0, 0);
        while on_forks + on_unfinished < paths as usize
            && self.forks.len() < MOST_FORKS
            && !self.is_idle()
            && !findings.is_over()
        {
            let is_due = |run: &mut Run| {
                run.scale == 1 || 4 * on_unfinished < on_forks || self.frontier.is_empty()
            };
            if let Some(run) = self.unfinished.pop_front_if(is_due) {
                on_unfinished += run.scale;
                self.follow(run, findings);
            } else if let Some(fork) = self.frontier.pop() {
                on_forks += self.turn_off(fork, findings);
            }
        }
    }

    /// Looks for a run with a new outcome at a fork, and returns the cost.
    fn turn_off(&mut self, id: usize, findings: &mut Findings) -> usize {
        let fork = &self.forks[id];
        if fork.is_covered() {
            return 0;
        }
        let mut path: Vec<_> =
            std::iter::successors(fork.parent, |&(fork, _)| self.forks[fork].parent).collect();
        path.reverse();
        let goal = Term::and(fork.outcomes.iter().map(|&value| fork.has_outcome(value).not()));
        let (outcomes, cost) = (fork.outcomes.len(), 1 + path.len() / 16);
        if self.try_path(id, &path, &goal, findings) {
            self.has_gaps |= self.forks[id].outcomes.len() == outcomes;
            return cost;
        }
        // The goal may need other indices than this run's, which would take long to enumerate.
        let is_branch = |fork: usize| *self.forks[fork].subject.sort() == Sort::Bool;
        let branches: Vec<_> = path.iter().copied().filter(|&(fork, _)| is_branch(fork)).collect();
        if is_branch(id) && branches.len() < path.len() && self.loosened.insert(goal.clone()) {
            self.try_path(id, &branches, &goal, findings);
            return 2 * cost;
        }
        cost
    }

    /// Makes a run that satisfies `path` and `goal`, unless there certainly is none.
    fn try_path(&mut self, id: usize, path: &[Edge], goal: &Term, findings: &mut Findings) -> bool {
        let formula = |(fork, outcome): Edge| self.forks[fork].has_outcome(outcome);
        match self.solver.solve(path, formula, goal, &self.machine.domain.variables) {
            Solution::None => return false,
            Solution::Unknown => {}
            Solution::Some(values) => {
                let mut run = self.forks[id].run.clone();
                Rc::make_mut(&mut run.assignment).extend(values);
                self.follow(run, findings);
            }
        }
        true
    }

    /// Makes a run, and adds its path to the tree.
    fn follow(&mut self, run: Run, findings: &mut Findings) {
        self.machine.domain.start_run(run.assignment.clone(), FIRST_DECISIONS * run.scale);
        let outcome = findings.run(&mut self.machine, run.entry, FIRST_STEPS * run.scale as u64);
        let mut parent = None;
        let decisions = std::mem::take(&mut self.machine.domain.decisions);
        let last_near =
            decisions.iter().rposition(|it| self.leads.get(it.site as usize) == Some(&true));
        for (depth, Decision { subject, value, site }) in decisions.into_iter().enumerate() {
            let id = *self.known.entry((run.entry, parent, subject.clone())).or_insert_with(|| {
                self.forks.push(Fork { parent, subject, outcomes: Vec::new(), run: run.clone() });
                self.forks.len() - 1
            });
            let fork = &mut self.forks[id];
            if !fork.outcomes.contains(&value) {
                fork.outcomes.push(value);
                if !fork.is_covered() {
                    let Frontier { near, far, .. } = &mut self.frontier;
                    let sites = if Some(depth) <= last_near { near } else { far };
                    sites.push(site, depth + fork.outcomes.len(), id);
                }
            }
            parent = Some((id, value));
        }

        let needs_more =
            self.machine.domain.is_cut_short || outcome == Outcome::Stopped(Stop::Steps);
        if needs_more && run.scale < MOST_GROWTH {
            self.unfinished.push_back(Run { scale: run.scale * GROWTH, ..run });
        } else {
            self.has_gaps |=
                needs_more || matches!(outcome, Outcome::Stopped(stop) if !stop.is_the_end());
        }
    }
}
