//! A cyclic proof, drawn with a row for each step, since sequents are too wide to stand side by side.

use hornpipe_logic::counted;
use itertools::Itertools;
use maud::{Markup, html};

use super::{arrowhead, clipped, width};
use crate::sequent::{Edge, ProofGraph, Step};

/// The most steps that are drawn. The text has them all.
const STEPS_DRAWN: usize = 400;
/// A longer proof starts folded.
const SHORT: usize = 40;
const LONGEST_LINE: usize = 240;
/// Deeper branches are indented no further.
const DEEPEST: usize = 16;

const ROW: usize = 46;
const INDENT: usize = 30;
const RADIUS: usize = 12;
/// The room for the links that are not branches.
const MARGIN: usize = 70;

pub(super) fn section(graph: &ProofGraph, program: usize) -> Markup {
    let edges = || graph.steps.iter().flat_map(|step| &step.premises);
    let links = edges().filter(|edge| edge.back_link).count();
    html! {
        @if !graph.steps.is_empty() {
            h3 { "Proof about the heap" }
            details.proof open[graph.steps.len() <= SHORT] {
                summary { (counted(graph.steps.len(), "step")) ", " (counted(links, "back-link")) }
                p.aside {
                    "Each step follows from those that its lines lead to. A dashed arrow is a back-link, which closes a cycle."
                    @if edges().any(|edge| edge.progress) { " Along a thick line, something gets smaller." }
                    @if graph.steps.len() > STEPS_DRAWN { " The first " (STEPS_DRAWN) " steps are drawn." }
                }
                .drawing tabindex="0" { (Drawing::new(graph).svg(program)) }
                details { summary { "All steps as text" } pre { (graph.text()) } }
            }
        }
    }
}

struct Drawing<'a> {
    steps: &'a [Step],
    /// The first step that needs each, and how far it is indented.
    places: Vec<(Option<usize>, usize)>,
}

impl<'a> Drawing<'a> {
    fn new(graph: &'a ProofGraph) -> Self {
        let steps = &graph.steps[..graph.steps.len().min(STEPS_DRAWN)];
        let mut places = vec![(None, 0); steps.len()];
        for (number, step) in steps.iter().enumerate() {
            let is_new =
                |to: &usize| *to > number && places.get(*to).is_some_and(|it| it.0.is_none());
            let new =
                step.premises.iter().map(|edge| edge.step).filter(is_new).unique().collect_vec();
            // A chain of single premises goes straight down.
            let depth = places[number].1 + usize::from(new != [number + 1]);
            new.into_iter().for_each(|to| places[to] = (Some(number), depth.min(DEEPEST)));
        }
        Self { steps, places }
    }

    fn centre(&self, step: usize) -> (usize, usize) {
        (MARGIN + INDENT * self.places[step].1, ROW * step + ROW / 2)
    }

    fn svg(&self, program: usize) -> Markup {
        let lines = |step: &Step| {
            let premises = step.premises.iter().map(|edge| edge.step).join(", ");
            let from = if premises.is_empty() { "" } else { "; from " };
            [step.sequent.clone(), format!("by {}{from}{premises}", step.rule)]
                .map(|line| clipped(&line, LONGEST_LINE))
        };
        let rows =
            self.steps.iter().enumerate().map(|(number, it)| (self.centre(number), lines(it)));
        let rows = rows.collect_vec();
        let right =
            rows.iter().flat_map(|((x, _), lines)| lines.iter().map(move |it| x + width(it))).max();
        html! {
            svg role="img" aria-label="The proof graph" width=(right.unwrap_or(0) + INDENT) height=(ROW * rows.len()) {
                @for (from, step) in self.steps.iter().enumerate() {
                    @for edge in step.premises.iter().unique_by(|it| it.step).filter(|it| it.step < rows.len()) {
                        (self.edge(from, *edge))
                    }
                }
                @for (number, ((x, y), [sequent, rule])) in rows.iter().enumerate() {
                    g.step #{ "s" (program) "-" (number) } {
                        circle cx=(x) cy=(y) r=(RADIUS) {}
                        text.number x=(x) y=(y + 4) { (number) }
                        text x=(x + RADIUS + 8) y=(y - 2) { (sequent) }
                        text.rule x=(x + RADIUS + 8) y=(y + 14) { (rule) }
                    }
                }
            }
        }
    }

    /// A branch goes down and right. Any other link swings out to the left, further if it is long.
    fn edge(&self, from: usize, Edge { step: to, back_link, progress }: Edge) -> Markup {
        let ((x, y), (to_x, to_y)) = (self.centre(from), self.centre(to));
        let is_branch = self.places[to].0 == Some(from);
        let tip = to_x - RADIUS;
        let path = if is_branch {
            format!("M{x} {y}V{to_y}H{to_x}")
        } else {
            let swing = (x.min(to_x) - RADIUS).saturating_sub(34 + 6 * from.abs_diff(to)).max(2);
            let (out, back) = if from == to { (y + 44, y - ROW / 2) } else { (y, to_y) };
            format!("M{x} {y}C{swing} {out} {swing} {back} {} {to_y}", tip - 6)
        };
        html! {
            g.edge.back[back_link].progress[progress] {
                path d=(path) {}
                @if !is_branch { (arrowhead(tip, to_y)) }
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_huge_proof_is_drawn_in_part_and_written_in_full() {
        let edge = |step, back_link| Edge { step, back_link, progress: back_link };
        let step = |number: usize| Step {
            sequent: format!("<x{number}> |- y"),
            rule: "unfold".into(),
            premises: vec![edge(0, true), edge((number + 1).min(4999), false), edge(4999, false)],
        };
        let graph = ProofGraph { steps: (0..5000).map(step).collect(), ..ProofGraph::default() };
        let page = section(&graph, 0).0;
        assert_eq!(page.matches("<circle").count(), STEPS_DRAWN);
        assert_eq!(page.matches("edge back progress").count(), STEPS_DRAWN);
        assert!(
            page.contains("5000 steps, 5000 back-links") && page.contains("4999: &lt;x4999&gt;")
        );
    }
}
