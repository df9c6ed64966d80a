//! The effects of the functions of an OCaml program, for `--effects`.

use std::sync::Arc;

use hornpipe_core::{Binding, ExprKind, Inlining, Origin, Primitive, Program};
use hornpipe_logic::{Cause, Name, Span, pointer::Procedure};
use hornpipe_temporal::program::Description;
use itertools::Itertools;

use super::goal::{Answer, Goal};
use super::prover::covers_every_run;
use crate::ladder::Doubt;
use crate::queue::{self, Queue};
use crate::sequent::Detail;
use crate::{Limits, pointer};

/// What a function emits. One that takes functions has an effect for each that it is given.
#[derive(Clone, Debug)]
pub(crate) struct FunctionEffect {
    /// The function.
    pub name: Name,
    /// Where it is defined.
    pub span: Span,
    /// Its effect, or why none was proved.
    pub effect: Result<Description, Cause>,
}

/// The proved effects of the user's top-level functions that can emit an event, in the order of
/// the sources.
pub(crate) fn effects(
    queue: &Queue,
    source: &Arc<Program>,
    limits: Limits,
) -> Result<Vec<FunctionEffect>, Doubt> {
    if !source.exprs.iter().any(|it| matches!(it.kind, ExprKind::Primitive(Primitive::Event, _))) {
        return Ok(Vec::new());
    }
    let mut program = pointer::specialise(queue, source, Inlining::Sparing, limits)?;
    if pointer::has_cells(&program, limits)? {
        let mut heap = pointer::Prover::new(program, Detail::Verdict);
        queue.run(&mut heap, limits);
        covers_every_run(&heap).map_err(|gap| gap.doubt(&source.checks))?;
        let reduction = heap.reduction().map_err(|cause| Doubt::Unsolved(cause.clone()))?;
        program = Arc::new(reduction.program.clone());
    }
    let defined =
        source.top_level.iter().flat_map(Binding::definitions).map(|(var, _)| &source[var]);
    let names = defined.filter(|it| it.origin == Origin::User).map(|it| it.name.clone()).collect();
    let described =
        match queue.ask(queue::Goal::Temporal(Goal::Effects(program.clone(), names)), limits) {
            Ok(queue::Answer::Temporal(Answer::Effects(result))) => result,
            Ok(other) => Err(other.out_of_place()),
            Err(cause) => Err(cause),
        };
    let all = described.map_err(Doubt::Unsolved)?.into_iter().map(|(id, effect)| {
        let Procedure { name, span, .. } = program.procedures[id].clone();
        FunctionEffect { name, span, effect }
    });
    Ok(all.sorted_by_key(|it| it.span).unique_by(|it| (it.span, it.effect.clone().ok())).collect())
}
