//! What has become worse, and better, from one results file to another.

use std::fmt;

use anyhow::{Result, ensure};
use hornpipe_logic::counted;
use itertools::Itertools;

use serde::Serialize;

use super::Table;
use super::report::seconds;
use super::table::{Cell, Grade, Row};
use crate::source::one_line;

/// When a solved task counts as slower: both of these must be passed.
#[derive(Clone, Copy, Debug)]
pub struct Tolerance {
    /// The new time over the old.
    pub factor: f64,
    /// The new time less the old.
    pub seconds: f64,
}

/// The differences between two tables.
#[derive(Debug, Default, Serialize)]
pub struct Comparison {
    compared: usize,
    regressions: Vec<Change>,
    improvements: Vec<Change>,
    /// What makes the comparison less than exact.
    notes: Vec<String>,
}

#[derive(Debug, Serialize)]
struct Change {
    task: String,
    backend: String,
    old: String,
    new: String,
}

impl Comparison {
    /// Compares the back ends of the same name, or the only one that each table has.
    pub fn new(old: &Table, new: &Table, tolerance: Tolerance) -> Result<Self> {
        let mut comparison = Self::default();
        if old.limits != new.limits {
            comparison
                .notes
                .push(format!("The limits were {}, and are {}.", old.limits, new.limits));
        }

        let only = (old.columns() == 1 && new.columns() == 1).then_some(0);

        for (old_column, backend) in old.backends.iter().enumerate() {
            let Some(new_column) = new.column(&backend.name).or(only) else {
                comparison.notes.push(format!("Only the old results have {}.", backend.name));
                continue;
            };
            let order = |a: &&Row, b: &&Row| (&a.suite, &a.case).cmp(&(&b.suite, &b.case));
            for rows in old.rows.iter().merge_join_by(&new.rows, order) {
                let before = rows.clone().left().and_then(|row| row.cells[old_column].as_ref());
                let after = rows.clone().right().and_then(|row| row.cells[new_column].as_ref());
                comparison.compared += usize::from(before.is_some() && after.is_some());
                let list = match (before, after) {
                    (Some(before), None) if before.grade == Grade::Solved => {
                        &mut comparison.regressions
                    }
                    (None, Some(after)) if matches!(after.grade, Grade::Wrong | Grade::Error) => {
                        &mut comparison.regressions
                    }
                    (Some(before), Some(after))
                        if is_worse(after, before, tolerance) || contradicts(after, before) =>
                    {
                        &mut comparison.regressions
                    }
                    (Some(before), Some(after)) if is_worse(before, after, tolerance) => {
                        &mut comparison.improvements
                    }
                    _ => continue,
                };
                let backend = new.backends[new_column].name.clone();
                let [old, new] =
                    [before, after].map(|cell| cell.map_or("not run".into(), describe));
                list.push(Change { task: rows.into_left().name(), backend, old, new });
            }
        }
        ensure!(comparison.compared > 0, "the two files have no run in common");
        Ok(comparison)
    }

    /// Whether anything has become worse.
    pub fn has_regressions(&self) -> bool {
        !self.regressions.is_empty()
    }
}

fn is_worse(cell: &Cell, other: &Cell, tolerance: Tolerance) -> bool {
    let worth = |cell: &Cell| match cell.grade {
        Grade::Wrong => 0,
        Grade::Error => 1,
        Grade::Timeout | Grade::Memout | Grade::Unknown | Grade::Unsupported => 2,
        Grade::Solved if cell.run.is_unconfirmed() => 3,
        Grade::Solved => 4,
    };
    let (time, other_time) = (cell.run.wall_seconds, other.run.wall_seconds);
    let is_slower = time > other_time * tolerance.factor && time > other_time + tolerance.seconds;
    let both_solve = cell.grade == Grade::Solved && other.grade == Grade::Solved;
    worth(cell) < worth(other) || both_solve && is_slower
}

/// Whether the answer to an unlabelled task has turned round, so that one of the two is wrong.
fn contradicts(after: &Cell, before: &Cell) -> bool {
    let (new, old) = (&after.run, &before.run);
    let is_same_task = new.digest.as_ref().zip(old.digest.as_ref()).is_none_or(|(a, b)| a == b);
    let both_solve = after.grade == Grade::Solved && before.grade == Grade::Solved;
    both_solve && is_same_task && new.expected.is_none() && new.answer != old.answer
}

fn describe(Cell { run, grade }: &Cell) -> String {
    let unconfirmed = if run.is_unconfirmed() { " (unconfirmed)" } else { "" };
    match grade {
        Grade::Solved => {
            format!("{}{unconfirmed}, {}", run.answer.name(), seconds(run.wall_seconds))
        }
        Grade::Wrong => format!("wrong, {}{unconfirmed}", run.answer.name()),
        _ => grade.name().into(),
    }
}

impl fmt::Display for Comparison {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let lists = [("regression", &self.regressions), ("improvement", &self.improvements)];
        for (kind, changes) in lists.iter().rev() {
            for Change { task, backend, old, new } in *changes {
                writeln!(f, "{}", one_line(&format!("{kind}: {task}, {backend}: {old} -> {new}")))?;
            }
        }
        self.notes.iter().try_for_each(|note| writeln!(f, "{}", one_line(note)))?;
        let counts = lists.iter().map(|(kind, changes)| counted(changes.len(), kind)).join(" and ");
        writeln!(f, "{counts} in {}", counted(self.compared, "run"))
    }
}
