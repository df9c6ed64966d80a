//! The part of a program on which the calls of some procedures depend.

use hornpipe_logic::pointer::{Action, ProcedureId, Program};
use hornpipe_logic::reached;
use itertools::Itertools;

/// The `roots` as entries, with all that they call, in the same order and with the same checks.
///
/// So every call of a root in `program` is a run of the excerpt, and an `emits` or `satisfies`
/// clause of a root that holds there holds in `program`. An `after` clause need not.
pub fn excerpt(program: &Program, roots: &[ProcedureId]) -> Program {
    let callees = |id: ProcedureId| program.procedures[id].callees();
    let kept = reached(roots.iter().copied(), callees).into_iter().collect_vec();
    let renumbered = |id: &ProcedureId| ProcedureId::new(kept.partition_point(|it| it < id));
    let copy = |id: &ProcedureId| {
        let mut procedure = program.procedures[*id].clone();
        for command in &mut procedure.commands {
            if let Action::Call(call) = &mut command.action {
                call.procedure = renumbered(&call.procedure);
            }
        }
        procedure
    };
    Program {
        datatypes: program.datatypes.clone(),
        functions: program.functions.clone(),
        definitions: program.definitions.clone(),
        procedures: kept.iter().map(copy).collect(),
        entries: roots.iter().map(renumbered).collect(),
    }
}
