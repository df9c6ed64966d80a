//! One page that holds all its data, styles and scripts.

use anyhow::Result;
use itertools::Itertools;
use serde::Serialize;

use super::plot::{self, Axes};
use super::{Summary, sheet};
use crate::bench::table::{Cell, Row};
use crate::bench::{Answer, Table};
use crate::source::one_line;

/// The page, with `{{}}` where each of its parts goes.
const TEMPLATE: &str = include_str!("page.html");

/// The table below the plots has them all.
const DISAGREEMENTS_SHOWN: usize = 50;

/// What the script needs. Arrays keep it small.
#[derive(Serialize)]
struct Data<'a> {
    backends: Vec<String>,
    axes: Axes,
    tasks: Vec<Task<'a>>,
}

/// The name, the label, whether it is disputed, and the runs.
type Task<'a> = (String, Option<Answer>, bool, Vec<Option<Entry<'a>>>);

/// The grade, the answer, the evidence, the time and the note.
type Entry<'a> = (&'static str, Answer, &'static str, f64, &'a str);

/// The whole report.
pub fn html(table: &Table) -> Result<String> {
    let summary = Summary::new(table);
    let figures = summary.sheet(false);
    let text = |text: &str| sheet::html(&one_line(text));
    let notes = figures.notes.iter().map(|note| format!("<li>{}</li>", text(note))).join("\n");
    let shown = summary.disagreements.iter().take(DISAGREEMENTS_SHOWN).map(|disagreement| {
        let mut sides =
            disagreement.sides.iter().map(|side| format!("<dd>{}</dd>", text(&side.to_string())));
        format!("<dt>{}</dt>{}\n", text(&disagreement.task), sides.join(""))
    });
    let disagreements = match summary.disagreements.len() {
        0 => "<p>None: no answer contradicts another, or a label.</p>".into(),
        1..=DISAGREEMENTS_SHOWN => format!("<dl>{}</dl>", shown.format("")),
        all => format!(
            "<p>The first {DISAGREEMENTS_SHOWN} of {all}. The table of tasks can show them all.</p><dl>{}</dl>",
            shown.format("")
        ),
    };
    // The script draws the points of whichever pair is chosen, and names the axes.
    let (frame, axes) = plot::scatter_frame(table, ["across".into(), "up".into()], |_, _| Ok(()))?;
    let backends = table.backends.iter().map(|solver| one_line(&solver.name)).collect();
    let data = Data { backends, axes, tasks: table.rows.iter().map(task).collect() };
    let parts = [
        include_str!("page.css").into(),
        figures.html(),
        notes,
        plot::cactus(table)?,
        frame,
        disagreements,
        // Without a `<`, nothing in the data can end its element.
        serde_json::to_string(&data)?.replace('<', "\\u003c"),
        include_str!("page.js").into(),
    ];
    Ok(TEMPLATE.split("{{}}").interleave(parts.iter().map(String::as_str)).collect())
}

fn task(row: &Row) -> Task<'_> {
    let entries = row.cells.iter().map(|cell| {
        let Cell { run, grade } = cell.as_ref()?;
        Some((grade.name(), run.answer, run.evidence(), run.wall_seconds, &*run.note))
    });
    (one_line(&row.name()), row.expected, row.is_disputed(), entries.collect())
}
