//! The order of a procedure's commands, and the variables that matter at each.

use std::collections::BTreeSet;

use index_vec::{IndexVec, index_vec};

use super::{Action, Operation, Point, Procedure};
use crate::{Term, Var};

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
    pub fn live_variables(&self) -> IndexVec<Point, BTreeSet<Var>> {
        let mut live: IndexVec<Point, BTreeSet<Var>> =
            index_vec![BTreeSet::new(); self.commands.len()];
        let (order, mut changed) = (self.reverse_postorder(), true);
        while std::mem::take(&mut changed) {
            for &point in order.iter().rev() {
                let action = &self.commands[point].action;
                let after = |next: Point, written: &[Var]| -> Vec<Var> {
                    live[next].iter().filter(|var| !written.contains(var)).cloned().collect()
                };
                let later: Vec<Var> = match action {
                    Action::Call(call) => call
                        .resumptions
                        .iter()
                        .flat_map(|(vars, next)| after(*next, vars))
                        .collect(),
                    _ => action
                        .successors()
                        .iter()
                        .flat_map(|it| after(*it, &action.targets()))
                        .collect(),
                };
                let needed =
                    later.into_iter().chain(action.operands().into_iter().flat_map(Term::vars));
                let before = live[point].len();
                live[point].extend(needed);
                changed |= live[point].len() > before;
            }
        }
        live
    }
}
