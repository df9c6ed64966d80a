//! What the rest of a procedure does with its variables.

use std::collections::BTreeSet;

use hornpipe_check::hoare::reached;
use hornpipe_logic::pointer::{Access, Action, Operation, Point, Procedure, ProcedureId, Program};
use hornpipe_logic::{Term, Var};
use index_vec::{IndexVec, index_vec};

type Vars = BTreeSet<Var>;

pub(super) struct Flow {
    /// The variables that may be read before they are assigned.
    pub(super) live: IndexVec<Point, Vars>,
    /// Those whose present value may be the address of a cell that is used.
    pub(super) followed: IndexVec<Point, Vars>,
    /// The parameters that are never assigned.
    pub(super) constant: Vars,
    pub(super) is_recursive: bool,
}

/// The cell that `action` uses.
pub(super) fn access(action: &Action) -> Option<&Access> {
    match action {
        Action::Do(Operation::Load(_, place) | Operation::Store(place, _), _) => Some(&place.cell),
        Action::Do(Operation::Free(access), _) | Action::Switch(access, _) => Some(access),
        _ => None,
    }
}

/// The variables that are followed at `point`, given those after it and those of callees.
fn followed(
    program: &Program,
    flows: &IndexVec<ProcedureId, Flow>,
    id: ProcedureId,
    point: Point,
) -> Vars {
    let action = &program.procedures[id].commands[point].action;
    let after = action.successors().into_iter().flat_map(|next| &flows[id].followed[next]);
    let mut after: Vars = after.cloned().collect();
    let addresses: Vec<&Term> = match action {
        Action::Do(Operation::Assign(pairs), _) => {
            pairs.iter().filter(|pair| after.contains(&pair.0)).map(|pair| &pair.1).collect()
        }
        Action::Call(call) => {
            let callee = &program.procedures[call.procedure];
            let cells =
                callee.contracts.iter().flat_map(|it| &it.requires).flat_map(|it| &it.cells);
            let is_followed = |var: Var| match callee.contracts.is_empty() {
                true => flows[call.procedure].followed[Point::START].contains(&var),
                false => cells.clone().any(|cell| cell.address.as_var() == Some(&var)),
            };
            let arguments = call.arguments.iter().enumerate();
            arguments.filter(|(id, _)| is_followed(callee.variable(*id))).map(|it| it.1).collect()
        }
        _ => access(action).map(|it| &it.address).into_iter().collect(),
    };
    action.targets().iter().for_each(|var| _ = after.remove(var));
    after.extend(addresses.into_iter().filter_map(Term::as_var).cloned());
    after
}

impl Flow {
    pub(super) fn of(program: &Program) -> IndexVec<ProcedureId, Flow> {
        let callees = |id: ProcedureId| program.procedures[id].callees().collect();
        let flow = |(id, procedure): (ProcedureId, &Procedure)| {
            let changed: Vars =
                procedure.commands.iter().flat_map(|it| it.action.targets()).collect();
            let parameters = (0..procedure.arity).map(|id| procedure.variable(id));
            Flow {
                live: procedure.live_variables(),
                followed: index_vec![Vars::new(); procedure.commands.len()],
                constant: parameters.filter(|it| !changed.contains(it)).collect(),
                is_recursive: procedure
                    .callees()
                    .any(|callee| reached(callee, callees).contains(&id)),
            }
        };
        let mut flows: IndexVec<_, _> = program.procedures.iter_enumerated().map(flow).collect();
        let mut changed = true;
        while std::mem::take(&mut changed) {
            for (id, procedure) in program.procedures.iter_enumerated() {
                for point in procedure.reverse_postorder().into_iter().rev() {
                    let set = followed(program, &flows, id, point);
                    changed |= set != flows[id].followed[point];
                    flows[id].followed[point] = set;
                }
            }
        }
        flows
    }

    /// The variables that a node at `point` has to hold.
    pub(super) fn holders(&self, point: Point) -> Vec<Var> {
        self.live[point].difference(&self.constant).cloned().collect()
    }
}
