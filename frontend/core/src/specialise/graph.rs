//! The procedure under construction. Each variable gets its value in one place, or on the edges
//! that lead to one place, so a term keeps its meaning for as long as it is in scope.

use std::collections::BTreeSet;

use hornpipe_logic::heap::{Cell, Role, Slot};
use hornpipe_logic::pointer::{Action, Command, Exit, Loop, Operation, Point, Procedure};
use hornpipe_logic::{CheckId, Name, Span, Term, Var};
use index_vec::IndexVec;

use super::shape::Head;
use super::value::Value;
use crate::caught::Caught;
use crate::{ExprId, TypeId};

index_vec::define_index_type! {
    /// A mutable field of one block, which is kept in variables.
    pub(super) struct FieldId = u32;
}

#[derive(Clone)]
pub(super) struct Field {
    /// The expression that made its block.
    pub(super) site: ExprId,
    pub(super) ty: TypeId,
    pub(super) name: Name,
}

/// A way through the procedure, as far as it has been built.
pub(super) struct Path {
    /// Where the next command goes.
    pub(super) point: Point,
    pub(super) fields: im::OrdMap<FieldId, Vec<Term>>,
}

/// What commands are being made for.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub(super) enum Mode {
    #[default]
    Code,
    /// To be read back as a term of a contract.
    Term,
}

/// An exception on its way to a handler.
pub(super) struct Raised {
    pub(super) path: Path,
    pub(super) exception: Value,
    pub(super) check: CheckId,
}

#[derive(Default)]
pub(super) struct Graph {
    pub(super) variables: Vec<Slot>,
    pub(super) commands: IndexVec<Point, Command>,
    pub(super) loops: Vec<Loop>,
    pub(super) fields: IndexVec<FieldId, Field>,
    pub(super) written: BTreeSet<FieldId>,
    pub(super) mode: Mode,
    pub(super) caught: Caught,
    pub(super) raised: Vec<Raised>,
    /// The loops around the present expression.
    pub(super) heads: Vec<Head>,
    /// The cells that the formula around the present term describes.
    pub(super) described: Vec<Cell>,
    pub(super) here: Span,
}

impl Path {
    pub(super) fn contents(&self, fields: &[FieldId]) -> Vec<Term> {
        fields.iter().flat_map(|field| self.fields[field].clone()).collect()
    }
}

impl Graph {
    /// A path that nothing leads to yet. If it is dropped, it is one that no run takes.
    pub(super) fn start(&mut self) -> Path {
        let point =
            self.commands.push(Command { action: Action::Branch(Vec::new()), span: self.here });
        Path { point, fields: im::OrdMap::new() }
    }

    /// A path with the state of `path`, for the command at its end to lead to.
    pub(super) fn after(&mut self, path: &Path) -> Path {
        Path { fields: path.fields.clone(), ..self.start() }
    }

    pub(super) fn end(&mut self, action: Action, path: Path) {
        self.commands[path.point] = Command { action, span: self.here };
    }

    /// Goes on through the command that `action` makes from its successor.
    pub(super) fn step(&mut self, action: impl FnOnce(Point) -> Action, path: &mut Path) {
        let next = self.after(path);
        self.end(action(next.point), std::mem::replace(path, next));
    }

    pub(super) fn perform(&mut self, operation: Operation, path: &mut Path) {
        self.step(|next| Action::Do(operation, next), path);
    }

    pub(super) fn jump(&mut self, values: Vec<(Var, Term)>, target: Point, path: Path) {
        self.end(Action::Do(Operation::Assign(values), target), path);
    }

    pub(super) fn assume(&mut self, condition: Term, path: &mut Path) {
        if condition.as_bool() != Some(true) {
            self.step(|next| Action::Branch(vec![(condition, next)]), path);
        }
    }

    /// A path for each of `conditions`.
    pub(super) fn cases(&mut self, conditions: Vec<Term>, path: Path) -> Vec<Path> {
        let paths: Vec<_> = conditions.iter().map(|_| self.after(&path)).collect();
        let cases = conditions.into_iter().zip(paths.iter().map(|it| it.point));
        self.end(Action::Branch(cases.collect()), path);
        paths
    }

    pub(super) fn any_of(&mut self, count: usize, path: Path) -> Vec<Path> {
        self.cases(vec![true.into(); count], path)
    }

    /// The path on which `condition` holds, and that on which it does not.
    pub(super) fn split(&mut self, condition: Term, path: Path) -> (Option<Path>, Option<Path>) {
        match condition.as_bool() {
            Some(true) => (Some(path), None),
            Some(false) => (None, Some(path)),
            None => {
                let mut paths =
                    self.cases(vec![condition.clone(), condition.not()], path).into_iter();
                (paths.next(), paths.next())
            }
        }
    }

    pub(super) fn variable(&mut self, slot: Slot) -> Var {
        let var = Var { id: self.variables.len() as u32, sort: slot.role.sort() };
        self.variables.push(slot);
        var
    }

    pub(super) fn any_truth(&mut self, path: &mut Path) -> Term {
        self.any(Role::Boolean, path)
    }

    fn any(&mut self, role: Role, path: &mut Path) -> Term {
        let var = self.variable(Slot::new("", role));
        self.perform(Operation::Choose(vec![var.clone()]), path);
        var.into()
    }

    pub(super) fn any_natural(&mut self, path: &mut Path) -> Term {
        let number = self.any(Role::Number, path);
        self.assume(Term::int(0).le(&number), path);
        number
    }

    pub(super) fn finish(
        self,
        name: Name,
        span: Span,
        arity: usize,
        exits: IndexVec<Exit, Vec<Slot>>,
    ) -> Procedure {
        let Self { mut variables, commands, loops, .. } = self;
        name_the_rest(&mut variables);
        let contracts = Vec::new();
        Procedure {
            name,
            span,
            variables,
            arity,
            exits,
            commands,
            loops,
            contracts,
            termination: None,
            temporal: Default::default(),
        }
    }
}

pub(super) fn name_the_rest(variables: &mut [Slot]) {
    for (id, slot) in variables.iter_mut().enumerate().filter(|(_, slot)| slot.name.is_empty()) {
        slot.name = format!("v{id}").into();
    }
}
