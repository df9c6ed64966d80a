//! One page that holds all its data, styles and scripts.

use anyhow::Result;
use maud::{DOCTYPE, Markup, PreEscaped, html};
use serde::Serialize;

use super::Summary;
use super::plot::{self, Axes};
use crate::bench::table::{Cell, Row};
use crate::bench::{Answer, Table};
use crate::report::head;
use crate::source::one_line;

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
    // The script draws the points of whichever pair is chosen, and names the axes.
    let (frame, axes) = plot::scatter_frame(table, ["across".into(), "up".into()], |_, _| Ok(()))?;
    let backends = table.backends.iter().map(|solver| one_line(&solver.name)).collect();
    let data = Data { backends, axes, tasks: table.rows.iter().map(task).collect() };
    // Without a `<`, nothing in the data can end its element.
    let data = serde_json::to_string(&data)?.replace('<', "\\u003c");
    let page = html! {
        (DOCTYPE)
        html lang="en" {
            (head("Benchmark results", include_str!("page.css")))
            body {
                h1 { "Benchmark results" }
                div #summary .wide { (figures.html()) }
                p.aside {
                    i { "Unconfirmed" } " counts the solved tasks whose answer has no checked "
                    "evidence. PAR-2 is the mean time for a task, where one that is not solved "
                    "counts as twice the time limit."
                }
                ul.aside { @for note in &figures.notes { li { (one_line(note)) } } }
                (plots(&plot::cactus(table)?, &frame))
                (disagreements(&summary))
                (empty_table())
                script #data type="application/json" { (PreEscaped(data)) }
                script { (PreEscaped(include_str!("page.js"))) }
            }
        }
    };
    Ok(page.into_string())
}

fn plots(cactus: &str, scatter_frame: &str) -> Markup {
    html! {
        div.plots {
            section {
                h2 { "Cactus plot" }
                div.controls { button data-save="cactus" { "Save as SVG" } }
                div #cactus { (PreEscaped(cactus)) }
            }
            section #pair {
                h2 { "Scatter plot" }
                div.controls {
                    label { "Across " select #across {} }
                    label { "Up " select #up {} }
                    button data-save="scatter" { "Save as SVG" }
                }
                div #scatter { (PreEscaped(scatter_frame)) }
                p #pointed .aside {}
            }
        }
    }
}

fn disagreements(Summary { disagreements, .. }: &Summary) -> Markup {
    html! {
        h2 { "Disagreements" }
        div #disagreements {
            @if disagreements.is_empty() {
                p { "None: no answer contradicts another, or a label." }
            } @else if disagreements.len() > DISAGREEMENTS_SHOWN {
                p {
                    "The first " (DISAGREEMENTS_SHOWN) " of " (disagreements.len())
                    ". The table of tasks can show them all."
                }
            }
            dl {
                @for disagreement in disagreements.iter().take(DISAGREEMENTS_SHOWN) {
                    dt { (one_line(&disagreement.task)) }
                    @for side in &disagreement.sides { dd { (one_line(&side.to_string())) } }
                }
            }
        }
    }
}

/// The table of tasks and its controls, which the script fills.
fn empty_table() -> Markup {
    html! {
        h2 { "Tasks" }
        div.controls {
            label { "Name " input #search type="search" placeholder="contains"; }
            label { "Show " select #kind {} }
            label { "By " select #whose {} }
            span.pager {
                span #count role="status" {} " "
                button #previous { "Previous" } " "
                button #next { "Next" }
            }
        }
        div.wide { table #tasks { thead { tr {} } tbody {} } }
    }
}

fn task(row: &Row) -> Task<'_> {
    let entries = row.cells.iter().map(|cell| {
        let Cell { run, grade } = cell.as_ref()?;
        Some((grade.name(), run.answer, run.evidence(), run.wall_seconds, &*run.note))
    });
    (one_line(&row.name()), row.expected, row.is_disputed(), entries.collect())
}
