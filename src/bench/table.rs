//! The runs of results files, graded, with a row for each task and a column for each back end.

use std::collections::BTreeMap;
use std::fs::File;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use itertools::Itertools;
use rustc_hash::FxHashSet;

use super::journal::Contents;
use super::{Answer, Machine, Run, RunLimits, Solver};

/// What a run is worth.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Grade {
    Solved,
    Wrong,
    Timeout,
    Memout,
    Error,
    Unknown,
    Unsupported,
}

/// Graded runs.
#[derive(Debug)]
pub struct Table {
    pub(super) limits: RunLimits,
    pub(super) backends: Vec<Solver>,
    pub(super) machines: Vec<Machine>,
    /// In the order of their suites and cases.
    pub(super) rows: Vec<Row>,
    /// How many runs the files lack of those that their last sessions asked for.
    pub(super) outstanding: usize,
}

/// The runs on one task.
#[derive(Debug)]
pub(super) struct Row {
    pub(super) suite: String,
    pub(super) case: String,
    pub(super) expected: Option<Answer>,
    /// For each back end, its run if there has been one.
    pub(super) cells: Vec<Option<Cell>>,
}

#[derive(Debug)]
pub(super) struct Cell {
    pub(super) run: Run,
    pub(super) grade: Grade,
}

/// The runs on each task, by the positions of their back ends.
type Runs = BTreeMap<(String, String), Vec<(usize, Run)>>;

impl Table {
    /// Reads results files that have the same limits.
    pub fn read(paths: &[PathBuf]) -> Result<Self> {
        let (mut table, mut runs) = (None, Runs::new());
        for path in paths.iter().unique_by(|path| path.canonicalize().unwrap_or(path.into())) {
            let added = Self::add(&mut table, &mut runs, path);
            added.with_context(|| format!("cannot read {}", path.display()))?;
        }
        let mut table = table.context("there are no results")?;
        let columns = table.backends.len();
        table.rows = runs.into_iter().map(|(task, runs)| Row::new(task, runs, columns)).collect();
        Ok(table)
    }

    fn add(table: &mut Option<Self>, known: &mut Runs, path: &Path) -> Result<()> {
        let Contents { sessions, machines, runs, .. } = Contents::read(File::open(path)?)?;
        let latest = sessions.last().context("it is not a results file")?;
        let table = table.get_or_insert(Self {
            limits: latest.limits,
            backends: Vec::new(),
            machines: Vec::new(),
            rows: Vec::new(),
            outstanding: 0,
        });
        for limits in sessions.iter().map(|session| session.limits) {
            ensure!(limits == table.limits, "its limits are {limits}, not {}", table.limits);
            ensure!(limits.wall_seconds >= 0.0, "its time limit is negative");
        }
        let suites: FxHashSet<_> = latest.suites.iter().collect();
        let is_planned = |run: &&Run| {
            suites.contains(&run.suite) && latest.backends.iter().any(|it| it.name == run.backend)
        };
        table.outstanding += latest.planned.saturating_sub(runs.iter().filter(is_planned).count());
        for machine in machines {
            if !table.machines.contains(&machine) {
                table.machines.push(machine);
            }
        }
        let solvers = sessions.iter().flat_map(|session| &session.backends).unique_by(|s| &s.name);
        let columns: BTreeMap<_, _> = solvers
            .map(|solver| (&solver.name, table.column_for(solver, &runs, known, path)))
            .collect();
        for run in runs {
            let column = *columns
                .get(&run.backend)
                .with_context(|| format!("no session names the back end `{}`", run.backend))?;
            let row = known.entry((run.suite.clone(), run.case.clone())).or_default();
            let is_new = row.iter().all(|(other, _)| *other != column);
            ensure!(is_new, "it has two runs of `{}` on {}/{}", run.backend, run.suite, run.case);
            row.reserve_exact(1);
            row.push((column, run));
        }
        Ok(())
    }

    /// A back end of an earlier file goes on in this one if it is the same and has other tasks.
    fn column_for(&mut self, solver: &Solver, runs: &[Run], known: &Runs, path: &Path) -> usize {
        let mut solver = solver.clone();
        if let Some(column) = self.backends.iter().position(|other| other.name == solver.name) {
            let own = runs.iter().filter(|run| run.backend == solver.name);
            let mut rows = own.filter_map(|run| known.get(&(run.suite.clone(), run.case.clone())));
            let overlaps = rows.any(|row| row.iter().any(|(other, _)| *other == column));
            if !overlaps && self.backends[column] == solver {
                return column;
            }
            solver.name = format!("{} ({})", solver.name, path.display());
        }
        self.backends.push(solver);
        self.backends.len() - 1
    }

    /// The position of the back end that is called `name`.
    pub fn column(&self, name: &str) -> Option<usize> {
        self.backends.iter().position(|backend| backend.name == name)
    }

    /// The names of the back ends.
    pub fn names(&self) -> Vec<&str> {
        self.backends.iter().map(|backend| &*backend.name).collect()
    }

    pub(super) fn columns(&self) -> usize {
        self.backends.len()
    }
}

impl Row {
    fn new((suite, case): (String, String), runs: Vec<(usize, Run)>, columns: usize) -> Self {
        let expected = runs.iter().rev().find_map(|(_, run)| run.expected);
        // Without a label, answers are held against the checked ones, or else against each other.
        let definite = || runs.iter().map(|(_, run)| run).filter(|run| run.answer.is_definite());
        let has_checked = definite().any(|run| run.checked);
        let credible = definite().filter(|run| run.checked == has_checked).map(|run| run.answer);
        let truth = expected.or(credible.dedup().exactly_one().ok());
        let mut cells = (0..columns).map(|_| None).collect_vec();
        for (column, run) in runs {
            cells[column] = Some(Cell { grade: grade(run.answer, truth), run });
        }
        Self { suite, case, expected, cells }
    }

    pub(super) fn name(&self) -> String {
        format!("{}/{}", self.suite, self.case)
    }

    /// The run of a back end, if it solves the task.
    pub(super) fn solved(&self, column: usize) -> Option<&Run> {
        self.cells[column].as_ref().filter(|cell| cell.grade == Grade::Solved).map(|cell| &cell.run)
    }

    /// Whether a back end has been run on it.
    pub(super) fn was_tried(&self, column: usize) -> bool {
        self.cells[column].as_ref().is_some_and(|cell| cell.grade != Grade::Unsupported)
    }

    /// The runs that solve it.
    pub(super) fn solutions(&self) -> impl Iterator<Item = &Run> {
        (0..self.cells.len()).filter_map(|column| self.solved(column))
    }

    /// The time of the virtual best solver.
    pub(super) fn best_seconds(&self) -> Option<f64> {
        self.solutions().map(|run| run.wall_seconds).min_by(f64::total_cmp)
    }

    /// Whether the label and the definite answers are not all the same.
    pub(super) fn is_disputed(&self) -> bool {
        let answers = self.cells.iter().flatten().map(|cell| cell.run.answer);
        !answers.filter(|answer| answer.is_definite()).chain(self.expected).all_equal()
    }
}

fn grade(answer: Answer, truth: Option<Answer>) -> Grade {
    match answer {
        _ if truth == Some(answer) => Grade::Solved,
        _ if answer.is_definite() && truth.is_some() => Grade::Wrong,
        Answer::Timeout => Grade::Timeout,
        Answer::Memout => Grade::Memout,
        Answer::Error | Answer::Rejected => Grade::Error,
        Answer::Unsupported => Grade::Unsupported,
        _ => Grade::Unknown,
    }
}

impl Run {
    /// Whether it decides its task, on the solver's word alone.
    pub(super) fn is_unconfirmed(&self) -> bool {
        self.answer.is_definite() && !self.checked
    }

    pub(super) fn evidence(&self) -> &'static str {
        match self.answer.is_definite() {
            true if self.checked => "checked",
            true => "unconfirmed",
            false => "",
        }
    }
}

impl Grade {
    pub(super) fn name(self) -> &'static str {
        match self {
            Self::Solved => "solved",
            Self::Wrong => "wrong",
            Self::Timeout => "timeout",
            Self::Memout => "memout",
            Self::Error => "error",
            Self::Unknown => "unknown",
            Self::Unsupported => "unsupported",
        }
    }
}
