//! Finds the library modules whose simple model a program might tell from OCaml's own code.
//!
//! Proofs are much easier with insertion sort, and with lists for sets, maps and queues. So each
//! is kept where it plainly makes no difference, and gives way to `library/exact` elsewhere.

use hornpipe_core::Primitive::{Compare, Identity, Subtract};
use hornpipe_core::{ExprId, ExprKind, Integers, VarId};
use itertools::Itertools;

use super::behaviour::{Cell, Functions};
use super::library::{self, Library};
use crate::infer::Shape;

/// The modules that need their exact model.
pub(super) fn distinguished(functions: &Functions, library: &Library) -> Vec<&'static str> {
    let origins = library.origins();
    let needs_exact = |id: &ExprId| {
        let expr = &functions.draft.exprs[*id];
        let ExprKind::Var(var) = expr.kind else { return None };
        let origin = origins.get(&var).filter(|_| !library::holds(expr.span))?;
        let callback = functions.arguments.get(id).map(|given| given[0]);
        let is_simple = match (origin.module, origin.name) {
            ("List" | "Array", "stable_sort" | "fast_sort") | ("List", "sort") => {
                callback.is_some_and(|order| is_plain_order(functions, order))
            }
            ("Array", "sort") | ("List", "sort_uniq") => {
                callback.is_some_and(|order| is_strict_order(functions, order))
            }
            ("Set" | "Map", "for_all" | "exists") | ("Map", "union") => {
                callback.is_some_and(|callback| functions.calling(callback).is_silent())
            }
            ("Queue", "iter" | "fold") => callback.is_some_and(|callback| {
                let is_queue = |cell: &Cell| match cell {
                    Cell::Field(record, _) => library.owner(record.data) == Some("Queue"),
                    Cell::Element => false,
                };
                !functions.calling(callback).writes.iter().any(is_queue)
            }),
            ("Queue", "to_seq") => false,
            _ => true,
        };
        let is_ordered = origin.order.is_none_or(|order| is_strict_order(functions, order));
        (!(is_simple && is_ordered)).then_some(origin.module)
    };
    functions.live.iter().filter_map(needs_exact).unique().collect()
}

/// Whether `order` is `compare` or the like, in one direction or the other.
fn is_plain_order(functions: &Functions, order: ExprId) -> bool {
    let Some((&[a, b], body)) = functions.definition(order) else { return false };
    let kind = |id: ExprId| &functions.draft.exprs[id].kind;
    let variable = |id: ExprId| -> Option<VarId> {
        let id = if let ExprKind::Primitive(Identity, code) = kind(id) { code[0] } else { id };
        if let ExprKind::Var(var) = kind(id) { Some(*var) } else { None }
    };
    let (orders, operands) = match kind(body) {
        ExprKind::Primitive(Compare, operands) => (true, operands),
        ExprKind::Primitive(Subtract, operands) => {
            (functions.draft.integers == Integers::Mathematical, operands)
        }
        ExprKind::Apply(inner, operands) => (is_plain_order(functions, *inner), operands),
        _ => return false,
    };
    let operands: Vec<_> = operands.iter().map(|operand| variable(*operand)).collect();
    orders && (operands == [Some(a), Some(b)] || operands == [Some(b), Some(a)])
}

/// Whether `order` is plain, and nothing tells apart the values that it finds equal.
fn is_strict_order(functions: &Functions, order: ExprId) -> bool {
    let types = &functions.draft.types;
    let ty = functions.draft.exprs[order].ty;
    is_plain_order(functions, order)
        && !types.is_mutable(ty)
        && !types.holds_float(ty)
        && !types.parts(ty).iter().any(|part| matches!(types.written(*part), Shape::Rigid))
}
