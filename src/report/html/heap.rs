//! A heap, drawn as boxes and arrows. Each cell stands one column right of what first leads to it.

use std::collections::VecDeque;

use hornpipe_logic::counted;
use itertools::Itertools;
use maud::{Markup, html};

use super::{arrowhead, clipped, width};
use crate::sequent::CounterModel;

/// The most cells that are drawn.
const CELLS_DRAWN: usize = 48;
const LONGEST_ROW: usize = 28;

const ROW: usize = 22;
const PADDING: usize = 8;
const GAP: usize = 56;

/// A cell, or the variables together.
struct Node {
    title: String,
    /// Each with the node that it points to.
    rows: Vec<(String, Option<usize>)>,
    x: usize,
    y: usize,
    width: usize,
}

impl Node {
    fn new(title: &str, rows: impl Iterator<Item = (String, Option<usize>)>) -> Self {
        let title = clipped(title.trim_end(), LONGEST_ROW);
        let rows = rows.map(|(text, target)| (clipped(&text, LONGEST_ROW), target)).collect_vec();
        let widest = rows.iter().map(|(text, _)| width(text)).fold(width(&title), Ord::max);
        Self { title, rows, x: 0, y: 0, width: widest + 2 * PADDING }
    }

    fn height(&self) -> usize {
        ROW * (self.rows.len() + 1)
    }

    /// The height of the middle of a row. The title is row 0.
    fn level(&self, row: usize) -> usize {
        self.y + ROW * row + ROW / 2
    }
}

/// `None` if there are no cells.
pub(super) fn drawing(model: &CounterModel) -> Option<Markup> {
    let cells = model.heap.as_deref().filter(|cells| !cells.is_empty())?;
    let cell_at = model.cell_finder();
    let target =
        |value: &str| cell_at(value).filter(|cell| *cell < CELLS_DRAWN).map(|cell| cell + 1);
    let variables = model.stack.iter().map(|it| (it.to_string(), target(&it.value)));
    let drawn = cells.iter().take(CELLS_DRAWN).map(|cell| {
        let fields = cell.fields.iter().map(|value| (value.clone(), target(value)));
        Node::new(&format!("{} {}", cell.address, cell.record), fields)
    });
    let mut nodes = [Node::new("variables", variables)].into_iter().chain(drawn).collect_vec();
    let (right, bottom) = lay_out(&mut nodes);
    Some(html! {
        .drawing tabindex="0" {
            svg role="img" aria-label={ "A heap of " (counted(cells.len(), "cell")) } width=(right) height=(bottom) {
                @for node in &nodes {
                    @for (row, (_, target)) in (1..).zip(&node.rows) {
                        @if let Some(target) = target { (arrow(node, row, &nodes[*target])) }
                    }
                }
                @for node in &nodes { (boxed(node)) }
            }
        }
        @if cells.len() > CELLS_DRAWN { p.aside { "The first " (CELLS_DRAWN) " of " (cells.len()) " cells." } }
    })
}

/// Gives each node its place, and says how much room they take.
fn lay_out(nodes: &mut [Node]) -> (usize, usize) {
    let (mut columns, mut is_met) = (Vec::<Vec<usize>>::new(), vec![false; nodes.len()]);
    for root in 0..nodes.len() {
        let mut waiting = VecDeque::from([(root, root.min(1))]);
        while let Some((node, column)) = waiting.pop_front() {
            if !std::mem::replace(&mut is_met[node], true) {
                columns.resize(columns.len().max(column + 1), Vec::new());
                columns[column].push(node);
                waiting
                    .extend(nodes[node].rows.iter().filter_map(|row| Some((row.1?, column + 1))));
            }
        }
    }
    let (mut x, mut bottom) = (1, 0);
    for column in columns {
        let (mut y, mut widest) = (ROW, 0);
        for node in column {
            let node = &mut nodes[node];
            (node.x, node.y) = (x, y);
            (y, widest) = (y + node.height() + ROW, widest.max(node.width));
        }
        (x, bottom) = (x + widest + GAP, bottom.max(y));
    }
    (x, bottom)
}

fn boxed(node: &Node) -> Markup {
    let Node { title, rows, x, y, width } = node;
    html! {
        g.cell {
            rect x=(x) y=(y) width=(width) height=(node.height()) rx="4" {}
            path d=(format!("M{x} {}h{width}", y + ROW)) {}
            text.rule x=(x + PADDING) y=(node.level(0) + 4) { (title) }
            @for (row, (text, _)) in (1..).zip(rows) {
                text x=(x + PADDING) y=(node.level(row) + 4) { (text) }
            }
        }
    }
}

/// From the right of a row to the left of a title. One that leads back passes above its target.
fn arrow(from: &Node, row: usize, to: &Node) -> Markup {
    let (x, y, to_y) = (from.x + from.width, from.level(row), to.level(0));
    let (out, before, tip) = (x + GAP / 2, to.x - GAP / 2, to.x - PADDING);
    let path = if to.x > x {
        format!("M{x} {y}C{out} {y} {before} {to_y} {tip} {to_y}")
    } else {
        let above = to.y - ROW / 2;
        format!(
            "M{x} {y}C{out} {y} {out} {above} {x} {above}H{}C{before} {above} {before} {to_y} {tip} {to_y}",
            to.x
        )
    };
    html! { g.edge { path d=(path) {} (arrowhead(to.x, to_y)) } }
}
