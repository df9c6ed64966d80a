//! What the rest of a procedure does with its variables.

use std::collections::BTreeSet;

use hornpipe_check::hoare::{assigned, reached};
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

/// The terms that `action` evaluates.
pub(super) fn terms(action: &Action) -> Vec<&Term> {
    let values = match action {
        Action::Do(Operation::Assign(pairs), _) => pairs.iter().map(|pair| &pair.1).collect(),
        Action::Do(Operation::Store(_, value), _) => vec![value],
        Action::Do(Operation::Allocate(_, _, values), _) | Action::Leave(_, values) => {
            values.iter().collect()
        }
        Action::Branch(cases) => cases.iter().map(|case| &case.0).collect(),
        Action::Call(call) => call.arguments.iter().collect(),
        _ => Vec::new(),
    };
    access(action).map(|it| &it.address).into_iter().chain(values).collect()
}

/// The least sets that hold what a command `uses`, given the set after it, and all of that set
/// that it does not assign.
fn backwards(
    procedure: &Procedure,
    uses: impl Fn(&Action, &Vars) -> Vec<Var>,
) -> IndexVec<Point, Vars> {
    let mut sets = index_vec![Vars::new(); procedure.commands.len()];
    let mut sources = index_vec![Vec::new(); procedure.commands.len()];
    for (point, command) in procedure.commands.iter_enumerated() {
        command.action.successors().into_iter().for_each(|next: Point| sources[next].push(point));
    }
    let mut pending: BTreeSet<Point> = procedure.commands.indices().collect();
    while let Some(point) = pending.pop_last() {
        let action = &procedure.commands[point].action;
        let mut set = Vars::new();
        match action {
            Action::Call(call) => call.resumptions.iter().for_each(|(results, next)| {
                set.extend(sets[*next].iter().filter(|it| !results.contains(it)).cloned());
            }),
            _ => action.successors().into_iter().for_each(|next| set.extend(sets[next].clone())),
        }
        let used = uses(action, &set);
        if let Action::Do(..) = action {
            assigned(action).into_iter().for_each(|var| _ = set.remove(var));
        }
        set.extend(used);
        if set != sets[point] {
            sets[point] = set;
            pending.extend(&sources[point]);
        }
    }
    sets
}

fn followed(
    program: &Program,
    procedure: &Procedure,
    flows: &IndexVec<ProcedureId, Flow>,
) -> IndexVec<Point, Vars> {
    backwards(procedure, |action, after| {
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
                arguments
                    .filter(|(id, _)| is_followed(callee.variable(*id)))
                    .map(|it| it.1)
                    .collect()
            }
            _ => access(action).map(|it| &it.address).into_iter().collect(),
        };
        addresses.into_iter().filter_map(Term::as_var).cloned().collect()
    })
}

impl Flow {
    pub(super) fn of(program: &Program) -> IndexVec<ProcedureId, Flow> {
        let callees = |id: ProcedureId| program.procedures[id].callees().collect();
        let flow = |(id, procedure): (ProcedureId, &Procedure)| {
            let changed: Vars =
                procedure.commands.iter().flat_map(|it| assigned(&it.action)).cloned().collect();
            let parameters = (0..procedure.arity).map(|id| procedure.variable(id));
            Flow {
                live: backwards(procedure, |it, _| {
                    terms(it).into_iter().flat_map(Term::vars).collect()
                }),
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
                let sets = followed(program, procedure, &flows);
                changed |= procedure.contracts.is_empty() && sets[0] != flows[id].followed[0];
                flows[id].followed = sets;
            }
        }
        flows
    }

    /// The variables that a node at `point` has to hold.
    pub(super) fn holders(&self, point: Point) -> Vec<Var> {
        self.live[point].difference(&self.constant).cloned().collect()
    }
}
