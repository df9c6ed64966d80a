//! What a procedure refers to.

use super::{Action, Call, History, Operation, Procedure, ProcedureId, Program};
use crate::CheckId;

impl Action {
    /// The check that can fail here.
    pub fn check(&self) -> Option<CheckId> {
        match self {
            Self::Do(Operation::Load(_, place) | Operation::Store(place, _), _) => {
                Some(place.cell.check)
            }
            Self::Do(Operation::Free(access), _) | Self::Switch(access, _) => Some(access.check),
            Self::Call(call) => call.requires,
            Self::Fail(check) => Some(*check),
            Self::Do(..) | Self::Branch(_) | Self::Leave(..) | Self::Stop => None,
        }
    }
}

impl Procedure {
    /// The procedure of each of its calls.
    pub fn callees(&self) -> impl Iterator<Item = ProcedureId> {
        self.commands.iter().filter_map(|command| match &command.action {
            Action::Call(call) => Some(call.procedure),
            _ => None,
        })
    }

    /// The checks that it and its loops end.
    pub fn termination_checks(&self) -> impl Iterator<Item = CheckId> {
        self.loops.iter().filter_map(|it| it.termination).chain(self.termination)
    }

    /// The checks of its `emits` and `satisfies` clauses.
    pub fn own_temporal_checks(&self) -> impl Iterator<Item = CheckId> {
        self.temporal.iter().flat_map(|clauses| {
            clauses.emits.iter().map(|it| it.1).chain(clauses.satisfies.iter().map(|it| it.1))
        })
    }

    /// The checks of its temporal clauses, and of those that its calls must meet.
    pub fn temporal_checks(&self) -> Vec<CheckId> {
        let calls = self.commands.iter().flat_map(|command| match &command.action {
            Action::Call(Call { history: History::Continues(checks), .. }) => &checks[..],
            _ => &[],
        });
        self.own_temporal_checks().chain(calls.copied()).collect()
    }

    /// Every other check that it names, perhaps more than once.
    pub fn checks(&self) -> Vec<CheckId> {
        let commands = self.commands.iter().filter_map(|command| command.action.check());
        let contracts = self.contracts.iter().flat_map(|it| [it.broken].into_iter().chain(it.leak));
        commands.chain(contracts).chain(self.termination_checks()).collect()
    }
}

impl Program {
    /// Every check that it names, in order, but for the temporal ones.
    pub fn checks(&self) -> std::collections::BTreeSet<CheckId> {
        self.procedures.iter().flat_map(Procedure::checks).collect()
    }
}
