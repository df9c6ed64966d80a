//! Writes evidence as text, JSON or Graphviz.

use std::path::Path;

use hornpipe_logic::Outcome;
use itertools::Itertools;
use rustc_hash::FxHashMap;
use serde_json::json;

use super::{CounterModel, Edge, ProofGraph, Verdict};
use crate::source::printable;

/// Deeper steps are indented no further, which keeps the text linear in the size of the proof.
const DEEPEST_INDENT: usize = 32;

/// The characters in a line of a label. Graphviz refuses one of many thousands.
const WIDEST_LABEL: usize = 200;

/// A way to write evidence.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Layout {
    /// An indented tree, or a model as `check-heap` reads it.
    Text,
    /// One object on a line.
    Json,
    /// A `digraph`.
    Graphviz,
}

impl Layout {
    /// The one that a file's extension asks for.
    pub fn of(path: &Path) -> Self {
        match path.extension().unwrap_or_default().to_ascii_lowercase().to_str() {
            Some("json") => Self::Json,
            Some("dot" | "gv") => Self::Graphviz,
            _ => Self::Text,
        }
    }
}

/// The evidence for the goal that is called `goal`.
pub fn render(goal: &str, verdict: &Verdict, layout: Layout) -> String {
    let word = match verdict {
        Outcome::Proved(_) => "proved".into(),
        Outcome::Refuted(_) => "refuted".into(),
        Outcome::Unknown(cause) => format!("unknown ({cause})"),
    };
    let title = format!("{goal}: {word}");
    match layout {
        Layout::Text => {
            let body = match verdict {
                Outcome::Proved(proof) => proof.text(),
                Outcome::Refuted(model) => model.text(),
                Outcome::Unknown(_) => String::new(),
            };
            format!("# {}\n{body}", unbroken(&title))
        }
        Layout::Json => {
            let object = match verdict {
                Outcome::Proved(proof) => json!({ "goal": goal, "verdict": word, "proof": proof }),
                Outcome::Refuted(model) => {
                    json!({ "goal": goal, "verdict": word, "counter_model": model })
                }
                Outcome::Unknown(cause) => {
                    json!({ "goal": goal, "verdict": "unknown", "reason": cause.to_string() })
                }
            };
            format!("{object}\n")
        }
        Layout::Graphviz => {
            let body = match verdict {
                Outcome::Proved(proof) => proof.graphviz(),
                Outcome::Refuted(model) => model.graphviz(),
                Outcome::Unknown(_) => Vec::new(),
            };
            let head = [format!("label={}", quoted(&title)), "node [shape=box]".into()];
            let lines = head.into_iter().chain(body).map(|line| format!("  {line};\n"));
            format!("digraph {{\n{}}}\n", lines.collect::<String>())
        }
    }
}

impl ProofGraph {
    /// A numbered line for each step, indented under the first step that needs it.
    pub fn text(&self) -> String {
        let mut depths = vec![0; self.steps.len()];
        let mut text = String::new();
        for (number, step) in self.steps.iter().enumerate() {
            for edge in step.premises.iter().filter(|edge| edge.step > number) {
                if depths[edge.step] == 0 {
                    depths[edge.step] = depths[number] + 1;
                }
            }
            let mut premises = step.premises.iter().map(|edge| match edge.marks() {
                marks if marks.is_empty() => edge.step.to_string(),
                marks => format!("{} ({marks})", edge.step),
            });
            let from = if step.premises.is_empty() { "" } else { "; from " };
            let line = format!(
                "{number}: {}    by {}{from}{}",
                step.sequent,
                step.rule,
                premises.join(", ")
            );
            text += &format!(
                "{}{}\n",
                "  ".repeat(depths[number].min(DEEPEST_INDENT)),
                unbroken(&line)
            );
        }
        text
    }

    fn graphviz(&self) -> Vec<String> {
        let mut lines = Vec::new();
        for (number, step) in self.steps.iter().enumerate() {
            let label = [format!("{number}: {}", step.sequent), step.rule.clone()];
            lines.push(format!(
                "s{number} [label=\"{}\"]",
                label.iter().map(|l| escaped(l)).join("\\n")
            ));
            lines.extend(step.premises.iter().map(|edge| {
                let style = if edge.back_link { ", style=dashed, constraint=false" } else { "" };
                let weight = if edge.progress { ", penwidth=2" } else { "" };
                format!(
                    "s{number} -> s{} [label={}{style}{weight}]",
                    edge.step,
                    quoted(&edge.marks())
                )
            }));
        }
        lines
    }
}

impl Edge {
    fn marks(self) -> String {
        let marks = [("back-link", self.back_link), ("progress", self.progress)];
        marks.into_iter().filter_map(|(mark, is_set)| is_set.then_some(mark)).join(", ")
    }
}

impl CounterModel {
    /// The model in the format that `check-heap` reads, where it has a heap.
    pub fn text(&self) -> String {
        let Some(heap) = &self.heap else {
            let values = self.stack.iter().map(|it| format!("{} = {}\n", it.name, it.value));
            return values.chain(self.trace.iter().map(|trace| format!("{trace}\n"))).collect();
        };
        let (labels, variables): (Vec<_>, Vec<_>) =
            self.stack.iter().partition(|it| it.name.starts_with('['));
        let labels =
            labels.iter().map(|it| format!("# {} = {}\n", unbroken(&it.name), it.value)).join("");
        let stack = variables
            .iter()
            .map(|it| format!("{} |-> {}", unbroken(&it.name), it.value))
            .join(", ");
        let cells = heap.iter().map(|cell| unbroken(&cell.to_string())).join(",\n   ");
        format!("{labels}([ {stack} ],\n [ {cells} ])\n")
    }

    /// Gives the position of the cell that a value points to.
    pub(crate) fn cell_finder(&self) -> impl Fn(&str) -> Option<usize> {
        let cells: FxHashMap<_, _> =
            self.heap.iter().flatten().map(|it| &*it.address).zip(0..).collect();
        // In OCaml a link may be wrapped, as in `Some c1`.
        move |value| cells.get(value.rsplit(' ').next()?).copied()
    }

    /// Nodes are numbered, so that no name from the input can be taken for another node's.
    fn graphviz(&self) -> Vec<String> {
        let (target, mut lines) = (self.cell_finder(), Vec::new());
        for (number, variable) in self.stack.iter().enumerate() {
            let label = quoted(&variable.to_string());
            lines.push(format!("v{number} [label={label}, shape=plaintext]"));
            lines.extend(target(&variable.value).map(|to| format!("v{number} -> c{to}")));
        }
        lines.extend(self.trace.iter().map(|trace| format!("trace [label={}]", quoted(trace))));
        for (from, cell) in self.heap.iter().flatten().enumerate() {
            lines.push(format!("c{from} [label={}]", quoted(&cell.to_string())));
            lines.extend(cell.fields.iter().zip(1..).filter_map(|(value, field)| {
                Some(format!("c{from} -> c{} [label={field}]", target(value)?))
            }));
        }
        lines
    }
}

/// SMT-LIB lets a name hold line breaks, which would let it pass for a line of ours.
/// `text` with blanks for its line breaks.
fn unbroken(text: &str) -> String {
    printable(text).replace('\n', " ")
}

/// Graphviz reads backslashes, quotes and HTML entities in a label.
fn escaped(text: &str) -> String {
    let escape =
        |line: String| line.replace('\\', "\\\\").replace('"', "\\\"").replace('&', "&amp;");
    unbroken(text)
        .chars()
        .chunks(WIDEST_LABEL)
        .into_iter()
        .map(String::from_iter)
        .map(escape)
        .join("\\n")
}

fn quoted(text: &str) -> String {
    format!("\"{}\"", escaped(text))
}
