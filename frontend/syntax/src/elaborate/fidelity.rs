//! Finds the library modules whose simple model a program might tell from OCaml's own code.
//!
//! Proofs are much easier with insertion sort, and with lists for sets, maps and queues. So each
//! is kept where it plainly makes no difference, and gives way to `library/exact` elsewhere.

use hornpipe_core::{ExprId, ExprKind};
use itertools::Itertools;

use super::behaviour::{Cell, Functions};
use super::library::{self, Library};
use super::order::{Order, classify};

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
                callback.is_some_and(|order| classify(functions, order) >= Order::Consistent)
            }
            ("Array", "sort") | ("List", "sort_uniq") => {
                callback.is_some_and(|order| classify(functions, order) == Order::Strict)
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
        let needed = match (origin.module, origin.name) {
            // Which of two equal elements these keep depends on the tree, or on sharing.
            ("Set", "union" | "of_list" | "map" | "filter_map") | ("Map", _) => Order::Strict,
            _ => Order::Lasting,
        };
        let is_ordered = origin.order.is_none_or(|order| classify(functions, order) >= needed);
        (!(is_simple && is_ordered)).then_some(origin.module)
    };
    functions.live.iter().filter_map(needs_exact).unique().collect()
}
