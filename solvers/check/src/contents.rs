//! Checks what is claimed of a program without a heap.

use std::time::Instant;

use hornpipe_logic::blocks::Blocks;
use hornpipe_logic::pointer::Program;
use hornpipe_logic::{Cause, CheckId, Head, Model};

use crate::check_model;

/// Checks that no check of `program` fails, other than those that are `unproved`.
///
/// `model` is of the clauses of its [`Blocks`], without the queries for those. Its functions begin
/// with the program's.
pub fn check_contents(
    program: &Program,
    unproved: &[CheckId],
    model: &Model,
    deadline: Instant,
) -> Result<(), Cause> {
    let blocks = Blocks::of(program).map_err(|fault| Cause::Unconfirmed(fault.to_string()))?;
    if !model.functions.raw.starts_with(&program.functions.raw) {
        return Err(Cause::Unconfirmed("the model is about other functions".into()));
    }
    let mut system = blocks.system(&program.datatypes);
    system.clauses.retain(|it| !matches!(it.head, Head::False(check) if unproved.contains(&check)));
    check_model(&system, model, deadline)
}
