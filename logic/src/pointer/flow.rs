//! The order of a procedure's commands, and the variables that matter at each.

use index_vec::{IndexVec, index_vec};

use super::{Action, Operation, Point, Procedure};
use crate::{Term, Var};

/// A set of variables. Those of neighbouring points differ little, and share the rest.
pub type Variables = im::OrdSet<Var>;

impl Action {
    /// The terms that it evaluates. A hint has none.
    pub fn operands(&self) -> Vec<&Term> {
        match self {
            Self::Do(Operation::Assign(pairs), _) => pairs.iter().map(|pair| &pair.1).collect(),
            Self::Do(Operation::Load(_, place), _) => vec![&place.cell.address],
            Self::Do(Operation::Store(place, value), _) => vec![&place.cell.address, value],
            Self::Do(Operation::Allocate(.., values), _) | Self::Leave(_, values) => {
                values.iter().collect()
            }
            Self::Do(Operation::Free(cell), _) | Self::Switch(cell, _) => vec![&cell.address],
            Self::Branch(cases) => cases.iter().map(|case| &case.0).collect(),
            Self::Call(call) => call.arguments.iter().collect(),
            Self::Do(..) | Self::Fail(_) | Self::Stop => Vec::new(),
        }
    }

    /// The variables that it may assign.
    pub fn targets(&self) -> Vec<Var> {
        match self {
            Self::Do(Operation::Assign(pairs), _) => pairs.iter().map(|it| it.0.clone()).collect(),
            Self::Do(Operation::Choose(vars), _) => vars.clone(),
            Self::Do(Operation::Load(var, _) | Operation::Allocate(var, ..), _) => {
                vec![var.clone()]
            }
            Self::Call(call) => call.resumptions.iter().flat_map(|it| it.0.clone()).collect(),
            _ => Vec::new(),
        }
    }
}

impl Procedure {
    /// The points that the start leads to. Only an edge that closes a cycle goes backwards.
    pub fn reverse_postorder(&self) -> Vec<Point> {
        let successors = |point: Point| self.commands[point].action.successors();
        let mut seen = index_vec![false; self.commands.len()];
        let mut order = Vec::new();
        let mut stack = vec![(Point::START, successors(Point::START))];
        seen[Point::START] = true;
        while let Some((point, pending)) = stack.last_mut() {
            match pending.pop() {
                Some(next) if std::mem::replace(&mut seen[next], true) => {}
                Some(next) => stack.push((next, successors(next))),
                None => {
                    order.push(*point);
                    stack.pop();
                }
            }
        }
        order.reverse();
        order
    }

    /// For each point, the variables that may be read before they are next written.
    pub fn live_variables(&self) -> IndexVec<Point, Variables> {
        let mut live = index_vec![Variables::new(); self.commands.len()];
        let (order, mut changed) = (self.reverse_postorder(), true);
        while std::mem::take(&mut changed) {
            for &point in order.iter().rev() {
                let action = &self.commands[point].action;
                let after = |next: Point, written: &[Var]| {
                    written.iter().fold(live[next].clone(), |set, var| set.without(var))
                };
                let mut needed = match action {
                    Action::Call(call) => {
                        Variables::unions(call.resumptions.iter().map(|it| after(it.1, &it.0)))
                    }
                    _ => Variables::unions(
                        action.successors().into_iter().map(|it| after(it, &action.targets())),
                    ),
                };
                needed.extend(action.operands().into_iter().flat_map(Term::vars));
                // The sets only grow.
                changed |= needed.len() > live[point].len();
                live[point] = needed;
            }
        }
        live
    }
}
