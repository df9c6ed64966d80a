//! The pointer program of an OCaml program.

use std::sync::Arc;

use hornpipe_core::Inlining;
use hornpipe_logic::blocks::Blocks;
use hornpipe_logic::pointer::Program;

use crate::Limits;
use crate::ladder::Doubt;
use crate::queue::{Answer, Goal, Queue};

/// Evaluates `source` partially. The result can be far larger than it is.
pub(crate) fn specialise(
    queue: &Queue,
    source: &Arc<hornpipe_core::Program>,
    inlining: Inlining,
    limits: Limits,
) -> Result<Arc<Program>, Doubt> {
    match queue.prepare(Goal::Specialise(Arc::clone(source), inlining), limits) {
        Ok(Answer::Specialised(program)) => program.map_err(Doubt::Untranslatable),
        Ok(other) => Err(Doubt::Unsolved(other.out_of_place())),
        Err(cause) => Err(Doubt::Unsolved(cause)),
    }
}

/// Whether the heap engine must take the cells out of `program` before the others can read it.
pub(crate) fn has_cells(program: &Arc<Program>, limits: Limits) -> Result<bool, Doubt> {
    let program = Arc::clone(program);
    // Any paths will tell, and short ones cost least.
    limits.run(move || Blocks::with_calls(&program, 1).is_err()).map_err(Doubt::Unsolved)
}
