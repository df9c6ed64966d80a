//! The figures for each back end, and the tasks on which answers differ.

use std::collections::BTreeMap;

use hornpipe_logic::counted;
use itertools::Itertools;
use serde::Serialize;

use super::Sheet;
use crate::bench::table::{Grade, Row};
use crate::bench::{Answer, Machine, RunLimits, Solver, Table};
use crate::source::one_line;

pub(super) const VIRTUAL_BEST: &str = "virtual best";

/// What a table comes to. It serialises to the JSON of `docs/bench.md`.
#[derive(Debug, Serialize)]
pub struct Summary<'a> {
    limits: RunLimits,
    backends: &'a [Solver],
    machines: &'a [Machine],
    outstanding: usize,
    /// For each suite, if there are several.
    suites: BTreeMap<&'a str, Scores<'a>>,
    total: Scores<'a>,
    pub(super) disagreements: Vec<Disagreement<'a>>,
}

#[derive(Debug, Serialize)]
struct Scores<'a> {
    tasks: usize,
    backends: Vec<Score<'a>>,
    virtual_best: Best,
}

#[derive(Debug, Serialize)]
struct Score<'a> {
    name: &'a str,
    solved: usize,
    /// Of those that are solved.
    unconfirmed: usize,
    wrong: usize,
    timeouts: usize,
    memouts: usize,
    errors: usize,
    unknown: usize,
    unsupported: usize,
    not_run: usize,
    unique: usize,
    par2: f64,
}

#[derive(Debug, Serialize)]
struct Best {
    solved: usize,
    unconfirmed: usize,
    par2: f64,
}

#[derive(Debug, Serialize)]
pub(super) struct Disagreement<'a> {
    pub(super) task: String,
    pub(super) sides: Vec<Side<'a>>,
}

/// All who give one answer.
#[derive(Debug, Serialize)]
pub(super) struct Side<'a> {
    answer: Answer,
    label: bool,
    checked: Vec<&'a str>,
    unconfirmed: Vec<&'a str>,
}

/// A column of the sheet: its title, whether it is shown when it is all zeros, and its figure.
type Column = (&'static str, bool, fn(&Score) -> usize);

const COLUMNS: [Column; 10] = [
    ("solved", true, |score| score.solved),
    ("unconfirmed", true, |score| score.unconfirmed),
    ("wrong", true, |score| score.wrong),
    ("time-outs", true, |score| score.timeouts),
    ("out of memory", false, |score| score.memouts),
    ("errors", true, |score| score.errors),
    ("unknown", true, |score| score.unknown),
    ("unsupported", false, |score| score.unsupported),
    ("not run", false, |score| score.not_run),
    ("unique", true, |score| score.unique),
];

impl<'a> Summary<'a> {
    /// Sums up `table`.
    pub fn new(table: &'a Table) -> Self {
        let suites = table.rows.chunk_by(|a, b| a.suite == b.suite).collect_vec();
        let several = suites.iter().filter(|_| suites.len() > 1);
        let disputed = table.rows.iter().filter(|row| row.is_disputed());
        Self {
            limits: table.limits,
            backends: &table.backends,
            machines: &table.machines,
            outstanding: table.outstanding,
            suites: several.map(|rows| (&*rows[0].suite, Scores::new(table, rows))).collect(),
            total: Scores::new(table, &table.rows),
            disagreements: disputed.map(|row| Disagreement::new(table, row)).collect(),
        }
    }

    /// A row for each back end. Columns of rare outcomes that are all zero need `every_column`.
    pub fn sheet(&self, every_column: bool) -> Sheet {
        let is_shown = |(_, always, figure): &&Column| {
            *always || every_column || self.total.backends.iter().any(|score| figure(score) > 0)
        };
        let columns = COLUMNS.iter().filter(is_shown).collect_vec();
        let has_suites = every_column || !self.suites.is_empty();
        let group = |(suite, scores): (&str, &Scores)| {
            let row = |name: &str, figures: Vec<usize>, par2: f64| {
                let start = has_suites.then_some(suite).into_iter().chain([name]).map(String::from);
                let figures = [scores.tasks].into_iter().chain(figures).map(|n| n.to_string());
                let figures = figures.pad_using(columns.len() + 1, |_| String::new());
                start.chain(figures).chain([format!("{par2:.3}")]).collect_vec()
            };
            let figures = |score| columns.iter().map(|(_, _, figure)| figure(score)).collect();
            let rows =
                scores.backends.iter().map(|score| row(score.name, figures(score), score.par2));
            let Best { solved, unconfirmed, par2 } = scores.virtual_best;
            let best = (self.backends.len() > 1)
                .then(|| row(VIRTUAL_BEST, vec![solved, unconfirmed], par2));
            rows.chain(best).collect_vec()
        };
        let groups = self
            .suites
            .iter()
            .map(|(suite, scores)| (*suite, scores))
            .chain([("all", &self.total)]);
        let titles = columns.iter().map(|(title, ..)| *title);
        let start = has_suites.then_some("suite").into_iter().chain(["back end", "tasks"]);
        Sheet {
            header: start.chain(titles).chain(["PAR-2 (s)"]).collect(),
            groups: groups.map(group).collect(),
            words: 1 + usize::from(has_suites),
            notes: self.notes(),
        }
    }

    fn notes(&self) -> Vec<String> {
        let versions =
            self.backends.iter().map(|s| format!("Version of {}: {}", s.name, s.version));
        let machines =
            self.machines.iter().map(|Machine { cpu, cores, memory_mb, system, .. }| {
                let (cores, gigabytes) =
                    (counted(*cores as usize, "core"), *memory_mb as f64 / 1024.0);
                format!("Machine: {cpu}, {cores}, {gigabytes:.0} GB, {system}")
            });
        let incomplete = (self.outstanding > 0).then(|| {
            format!("Incomplete: `--resume` has {} to do", counted(self.outstanding, "run"))
        });
        let limits = format!("Limits on each run: {}", self.limits);
        incomplete.into_iter().chain([limits]).chain(versions).chain(machines.unique()).collect()
    }

    /// For a terminal: the disagreements, and then the figures.
    pub fn text(&self) -> String {
        let mut text = String::new();
        for Disagreement { task, sides } in &self.disagreements {
            text += &format!("Disagreement on {}\n", one_line(task));
            text.extend(sides.iter().map(|side| format!("  {}\n", one_line(&side.to_string()))));
        }
        text + if self.disagreements.is_empty() { "" } else { "\n" } + &self.sheet(false).text()
    }
}

impl<'a> Scores<'a> {
    fn new(table: &'a Table, rows: &[Row]) -> Self {
        let par2 = |seconds: &dyn Fn(&Row) -> Option<f64>| {
            let times =
                rows.iter().map(|row| seconds(row).unwrap_or(2.0 * table.limits.wall_seconds));
            times.fold(0.0, |sum, time| sum + time) / rows.len().max(1) as f64
        };
        let tally = |test: &dyn Fn(&Row) -> bool| rows.iter().filter(|row| test(row)).count();
        let score = |(column, solver): (usize, &'a Solver)| {
            let graded =
                |grade| tally(&|row| row.cells[column].as_ref().map(|cell| cell.grade) == grade);
            Score {
                name: &solver.name,
                solved: graded(Some(Grade::Solved)),
                unconfirmed: tally(&|row| {
                    row.solved(column).is_some_and(|run| run.is_unconfirmed())
                }),
                wrong: graded(Some(Grade::Wrong)),
                timeouts: graded(Some(Grade::Timeout)),
                memouts: graded(Some(Grade::Memout)),
                errors: graded(Some(Grade::Error)),
                unknown: graded(Some(Grade::Unknown)),
                unsupported: graded(Some(Grade::Unsupported)),
                not_run: graded(None),
                unique: tally(&|row| row.solved(column).is_some() && row.solutions().count() == 1),
                par2: par2(&|row| Some(row.solved(column)?.wall_seconds)),
            }
        };
        let is_solved = |row: &Row| row.best_seconds().is_some();
        let virtual_best = Best {
            solved: tally(&is_solved),
            unconfirmed: tally(&|row| {
                is_solved(row) && row.solutions().all(|run| run.is_unconfirmed())
            }),
            par2: par2(&Row::best_seconds),
        };
        let backends = table.backends.iter().enumerate().map(score).collect();
        Self { tasks: rows.len(), backends, virtual_best }
    }
}

impl<'a> Disagreement<'a> {
    fn new(table: &'a Table, row: &Row) -> Self {
        let side = |answer: Answer| {
            let runs = table.backends.iter().zip(&row.cells).filter_map(|(solver, cell)| {
                let run = cell.as_ref().map(|cell| &cell.run).filter(|run| run.answer == answer)?;
                answer.is_definite().then_some((&*solver.name, run.checked))
            });
            let [checked, unconfirmed] = [true, false].map(|wanted| {
                runs.clone().filter(|run| run.1 == wanted).map(|run| run.0).collect_vec()
            });
            let label = row.expected == Some(answer);
            (label || runs.count() > 0).then_some(Side { answer, label, checked, unconfirmed })
        };
        Self { task: row.name(), sides: Answer::LABELS.into_iter().filter_map(side).collect() }
    }
}

impl std::fmt::Display for Side<'_> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let checked = self.checked.iter().map(|name| format!("{name} (checked evidence)"));
        let unconfirmed = self.unconfirmed.iter().map(|name| format!("{name} (unconfirmed)"));
        let all = checked.chain(unconfirmed).chain(self.label.then(|| "the label".into()));
        write!(f, "{}: {}", self.answer.name(), all.format(", "))
    }
}
