//! The ways to run for ever that need no `let rec`.
//!
//! Without them a program is simply typed, with a stratified store and strictly positive
//! datatypes, and so it ends if its recursions do.

use hornpipe_logic::{Diagnostic, Span};
use rustc_hash::FxHashSet;

use super::effects::Effects;
use super::flow::Flow;
use super::instantiate::instantiate;
use super::shapes::Node;
use crate::{Binding, ExprKind, Primitive, Program, Type};

/// The places at which `program` may do so, each with the reason.
pub(crate) fn knots(program: &Program) -> Vec<Diagnostic> {
    let search = || {
        let program = instantiate(program)?;
        let flow = Flow::new(&program)?;
        Ok([self_references(&flow), cyclic_comparisons(&flow)].concat())
    };
    search().unwrap_or_else(|refusal: Diagnostic| vec![refusal])
}

/// The sets of nodes that all lead to each other, by at least one edge.
fn cycles(flow: &Flow, successors: impl Fn(Node) -> Vec<Node>) -> Vec<FxHashSet<Node>> {
    let edges = flow.shapes.roots().flat_map(|a| successors(a).into_iter().map(move |b| (a, b)));
    hornpipe_logic::cycles(edges).into_iter().map(FxHashSet::from_iter).collect()
}

fn is_arrow(flow: &Flow, node: Node) -> bool {
    matches!(flow.shapes.ty(node), Type::Arrow(..))
}

/// Functions that may get hold of their own kind: as an argument, from a cell, or in an exception.
fn self_references(flow: &Flow) -> Vec<Diagnostic> {
    let (shapes, effects) = (&flow.shapes, Effects::new(flow));
    let touched = |node: Node| {
        let effect = effects.at(node);
        effect.uses.iter().copied().chain(effect.raises.then_some(flow.exn))
    };
    let knot = |cycle: FxHashSet<Node>| {
        let arrows = || cycle.iter().copied().filter(|node| is_arrow(flow, *node));
        let way = if cycle.contains(&flow.exn) {
            "an exception"
        } else if cycle.iter().any(|node| shapes.is_region(*node)) {
            "mutable state"
        } else if arrows().any(|arrow| cycle.contains(&shapes.part(arrow, 0))) {
            "a recursive type"
        } else {
            return None;
        };
        let is_on_it = |node: Node| cycle.contains(&node) && is_arrow(flow, node);
        let functions = flow.functions.iter().filter(|function| is_on_it(flow.expr(function.expr)));
        let places = flow.placed_nodes().filter(|(node, _)| is_on_it(*node)).map(|place| place.1);
        let span =
            functions.map(|function| flow.program[function.expr].span).max().or(places.min())?;
        Some(Diagnostic::new(span, format!("a function that may call itself through {way}")))
    };
    let successors = |node| shapes.parts(node).into_iter().chain(touched(node)).collect();
    cycles(flow, successors).into_iter().filter_map(knot).collect()
}

/// Structural comparisons of values that an assignment can make cyclic.
fn cyclic_comparisons(flow: &Flow) -> Vec<Diagnostic> {
    use Primitive::*;
    let (program, shapes) = (flow.program, &flow.shapes);
    let mut cyclic = cycles(flow, |node| shapes.parts(node));
    let is_cell =
        |node| matches!(shapes.ty(node), Type::Data(data, _) if program.types.cells.contains(data));
    cyclic.retain(|cycle| cycle.iter().any(|node| shapes.is_region(*node) || is_cell(*node)));
    let definitions = program.top_level.iter().flat_map(Binding::definitions).map(|it| it.1);
    let mut pending: Vec<_> = definitions.chain(program.entries.iter().map(|it| it.body)).collect();
    let mut spans: Vec<Span> = Vec::new();
    while let Some(expr) = pending.pop().filter(|_| !cyclic.is_empty()) {
        let kind = &program[expr].kind;
        if let ExprKind::Primitive(
            Equal | Less | LessEqual | Greater | GreaterEqual | Compare,
            operands,
        ) = kind
        {
            let reached = shapes.reachable([flow.expr(operands[0])], |_| None);
            let is_cyclic = cyclic.iter().any(|cycle| !cycle.is_disjoint(&reached));
            spans.extend(is_cyclic.then_some(program[expr].span));
        }
        pending.extend(kind.children());
    }
    let comparison = |span| Diagnostic::new(span, "a comparison of values that may be cyclic");
    spans.into_iter().map(comparison).collect()
}
