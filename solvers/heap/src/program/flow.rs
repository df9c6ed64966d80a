//! What the rest of a procedure does with its variables.

use std::collections::BTreeSet;

use hornpipe_logic::pointer::{
    Access, Action, Operation, Point, Procedure, ProcedureId, Program, Variables,
};
use hornpipe_logic::{Term, Var, cyclic_parts};
use index_vec::{IndexVec, index_vec};

/// With more ways than this through a procedure, its joins have to forget as loops do.
const MOST_PATHS: usize = 256;

pub(super) type Flows = IndexVec<ProcedureId, Flow>;

pub(super) struct Flow {
    /// The variables that may be read before they are assigned.
    pub(super) live: IndexVec<Point, Variables>,
    /// Those whose present value may be the address of a cell that is used.
    pub(super) followed: IndexVec<Point, Variables>,
    /// The parameters that are never assigned.
    pub(super) constant: Variables,
    pub(super) is_recursive: bool,
    /// Whether it has too many paths to tell them apart.
    pub(super) is_tangled: bool,
    /// The position of each point in an order in which only cycles lead backwards.
    pub(super) ranks: IndexVec<Point, usize>,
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
fn followed(program: &Program, flows: &Flows, id: ProcedureId, point: Point) -> Variables {
    let action = &program.procedures[id].commands[point].action;
    let after = action.successors().into_iter().map(|next| flows[id].followed[next].clone());
    let mut after = Variables::unions(after);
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

/// The most ways that lead to an exit of `procedure` or to the head of a loop, without a cycle.
fn paths(procedure: &Procedure, order: &[Point]) -> usize {
    let (mut paths, mut total) = (index_vec![0usize; procedure.commands.len()], 0usize);
    paths[Point::START] = 1;
    for &point in order {
        let action = &procedure.commands[point].action;
        let here = paths[point];
        let turns =
            action.successors().iter().any(|it| procedure.loops.iter().any(|l| l.head == *it));
        if turns || matches!(action, Action::Leave(..)) {
            total = total.max(here);
        }
        action
            .successors()
            .into_iter()
            .for_each(|next| paths[next] = here.saturating_add(paths[next]));
    }
    total
}

impl Flow {
    pub(super) fn of(program: &Program) -> Flows {
        let calls = program.procedures.iter().enumerate().flat_map(|(caller, procedure)| {
            procedure.callees().map(move |callee| (caller, callee.index()))
        });
        let calls: Vec<_> = calls.collect();
        let cyclic = calls.iter().zip(cyclic_parts(&calls)).filter(|(_, part)| part.is_some());
        let recursive: BTreeSet<_> = cyclic.map(|((caller, _), _)| *caller).collect();
        let flow = |(id, procedure): (ProcedureId, &Procedure)| {
            let changed: Variables =
                procedure.commands.iter().flat_map(|it| it.action.targets()).collect();
            let parameters = (0..procedure.arity).map(|id| procedure.variable(id));
            let order = procedure.reverse_postorder();
            let mut ranks = index_vec![0; procedure.commands.len()];
            order.iter().enumerate().for_each(|(rank, point)| ranks[*point] = rank);
            Flow {
                live: procedure.live_variables(),
                followed: index_vec![Variables::new(); procedure.commands.len()],
                constant: parameters.filter(|it| !changed.contains(it)).collect(),
                is_recursive: recursive.contains(&id.index()),
                is_tangled: paths(procedure, &order) > MOST_PATHS,
                ranks,
            }
        };
        let mut flows: IndexVec<_, _> = program.procedures.iter_enumerated().map(flow).collect();
        let mut changed = true;
        while std::mem::take(&mut changed) {
            for (id, procedure) in program.procedures.iter_enumerated() {
                for point in procedure.reverse_postorder().into_iter().rev() {
                    let set = followed(program, &flows, id, point);
                    changed |= set.len() > flows[id].followed[point].len();
                    flows[id].followed[point] = set;
                }
            }
        }
        flows
    }

    /// The variables that a node at `point` has to hold.
    pub(super) fn holders(&self, point: Point) -> Vec<Var> {
        self.live[point].iter().filter(|it| !self.constant.contains(*it)).cloned().collect()
    }
}
