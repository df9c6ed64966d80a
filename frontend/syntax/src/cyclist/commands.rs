//! Turns the commands of one procedure into a control-flow graph.

use hornpipe_core::CheckKind;
use hornpipe_logic::heap::{Heap, Role, Slot, nil};
use hornpipe_logic::pointer::{
    Access, Action, Call, Command, Exit, History, Loop, Operation, Place, Point,
};
use hornpipe_logic::{Span, Term, Var};
use index_vec::{IndexVec, index_vec};
use itertools::Itertools;
use rustc_hash::FxHashSet;

use super::ast::{self, CommandKind, Condition, Field, Formula, Word};
use super::program::Unit;
use super::separation::Scope;
use super::{Result, reject, wrong_arity};

/// Stands for a successor until it is known. Nothing jumps to the start.
const OPEN: Point = Point::START;

/// What happens after the last command.
#[derive(Clone, Copy)]
pub(super) enum Ending {
    Return,
    Stop,
}

/// A procedure that is being built.
pub(super) struct Body<'u, 'a> {
    pub(super) unit: &'u mut Unit<'a>,
    scope: Scope<'a>,
    ending: Ending,
    commands: IndexVec<Point, Command>,
    loops: Vec<Loop>,
    /// The edges that lead to whatever comes next, each as a command and a successor's position.
    open: Vec<(Point, usize)>,
    used: FxHashSet<&'a str>,
    assigned: FxHashSet<&'a str>,
    /// The variables that take the arbitrary contents of new cells.
    blanks: Vec<Var>,
}

impl<'u, 'a> Body<'u, 'a> {
    pub(super) fn new(
        unit: &'u mut Unit<'a>,
        parameters: &[Word<'a>],
        ending: Ending,
    ) -> Result<Self> {
        let mut body = Self {
            unit,
            scope: Scope::with_labels(),
            ending,
            commands: IndexVec::new(),
            loops: Vec::new(),
            open: Vec::new(),
            used: FxHashSet::default(),
            assigned: FxHashSet::default(),
            blanks: Vec::new(),
        };
        parameters.iter().try_for_each(|name| body.variable(*name).map(drop))?;
        Ok(body)
    }

    /// Adds the whole body, which ends at `end`.
    pub(super) fn commands(&mut self, commands: &[ast::Command<'a>], end: Span) -> Result<()> {
        self.block(commands)?;
        if !self.open.is_empty() || self.commands.is_empty() {
            self.leave(end);
        }
        Ok(())
    }

    pub(super) fn formula(&mut self, formula: &Formula<'a>) -> Result<Vec<Heap>> {
        self.unit.formulas.assertion(formula, &mut self.scope)
    }

    /// Whether `name` is a parameter or occurs in a command other than `assert`.
    pub(super) fn uses(&self, name: Word) -> bool {
        self.used.contains(name.text)
    }

    pub(super) fn assigns(&self, name: Word) -> bool {
        self.assigned.contains(name.text)
    }

    pub(super) fn finish(self) -> (Vec<Slot>, IndexVec<Point, Command>, Vec<Loop>) {
        (self.scope.slots, self.commands, self.loops)
    }

    fn block(&mut self, commands: &[ast::Command<'a>]) -> Result<()> {
        commands.iter().try_for_each(|command| self.command(command))
    }

    fn command(&mut self, ast::Command { kind, span }: &ast::Command<'a>) -> Result<()> {
        let operation = match kind {
            CommandKind::Assign(target, value) => {
                Operation::Assign(vec![(self.target(*target)?, self.term(*value)?)])
            }
            CommandKind::Load(target, field) => {
                Operation::Load(self.target(*target)?, self.place(*field)?)
            }
            CommandKind::Store(field, value) => {
                Operation::Store(self.place(*field)?, self.term(*value)?)
            }
            CommandKind::New(target) => self.allocate(*target, *span)?,
            CommandKind::Free(cell) => {
                Operation::Free(self.access(*cell, CheckKind::Free, *span)?)
            }
            CommandKind::Assert(formula) => Operation::Hint(self.formula(formula)?),
            CommandKind::Skip => return Ok(()),
            CommandKind::Return => {
                self.leave(*span);
                return Ok(());
            }
            CommandKind::Call(name, arguments) => return self.call(*name, arguments, *span),
            CommandKind::If(condition, yes, no) => return self.fork(*condition, yes, no, *span),
            CommandKind::While(condition, body) => return self.repeat(*condition, body, *span),
        };
        self.push(Action::Do(operation, OPEN), *span);
        Ok(())
    }

    fn allocate(&mut self, target: Word<'a>, span: Span) -> Result<Operation> {
        for field in self.unit.fields.keys().skip(self.blanks.len()) {
            let id = self.scope.slots.len() as u32;
            self.scope.slots.push(Slot::new(format!("?{field}"), Role::Location));
            self.blanks.push(Var { id, sort: Role::Location.sort() });
        }
        self.push(Action::Do(Operation::Choose(self.blanks.clone()), OPEN), span);
        let fields = self.blanks.iter().cloned().map(Term::from).collect();
        Ok(Operation::Allocate(self.target(target)?, self.unit.record, fields))
    }

    fn call(&mut self, name: Word, arguments: &[Word<'a>], span: Span) -> Result<()> {
        let Some((id, _, &callee)) = self.unit.procedures.get_full(name.text) else {
            return Err(reject(name, "is not a procedure of this file"));
        };
        if arguments.len() != callee.parameters.len() {
            return Err(wrong_arity(name, callee.parameters.len(), arguments.len()));
        }
        let clause = callee.contracts.first().map(|(requires, _)| requires.span);
        let call = Call {
            procedure: id.into(),
            arguments: arguments.iter().map(|argument| self.term(*argument)).try_collect()?,
            resumptions: index_vec![(Vec::new(), OPEN)],
            requires: clause.map(|clause| self.unit.check(CheckKind::HeapRequires(clause), span)),
            history: History::Continues(Vec::new()),
        };
        self.push(Action::Call(call), span);
        Ok(())
    }

    fn fork(
        &mut self,
        condition: Condition<'a>,
        yes: &[ast::Command<'a>],
        no: &[ast::Command<'a>],
        span: Span,
    ) -> Result<()> {
        let test = self.test(condition, span)?;
        self.block(yes)?;
        let after_yes = std::mem::replace(&mut self.open, vec![(test, 1)]);
        self.block(no)?;
        self.open.extend(after_yes);
        Ok(())
    }

    fn repeat(
        &mut self,
        condition: Condition<'a>,
        body: &[ast::Command<'a>],
        span: Span,
    ) -> Result<()> {
        if self.commands.is_empty() {
            self.push(Action::Do(Operation::Assign(Vec::new()), OPEN), span);
        }
        let head = self.test(condition, span)?;
        self.loops.push(Loop { head, span, owner: None, termination: self.unit.ends(span) });
        self.block(body)?;
        self.close(head);
        self.open.push((head, 1));
        Ok(())
    }

    /// Adds a branch, and goes on where its condition holds.
    fn test(&mut self, condition: Condition<'a>, span: Span) -> Result<Point> {
        let (yes, no) = match condition {
            Condition::Either => (true.into(), true.into()),
            Condition::Equal(a, b) | Condition::Distinct(a, b) => {
                let same = self.term(a)?.equals(&self.term(b)?);
                let yes = if matches!(condition, Condition::Equal(..)) { same } else { same.not() };
                (yes.clone(), yes.not())
            }
        };
        Ok(self.push(Action::Branch(vec![(yes, OPEN), (no, OPEN)]), span))
    }

    fn leave(&mut self, span: Span) {
        let action = match self.ending {
            Ending::Return => Action::Leave(Exit::RETURN, Vec::new()),
            Ending::Stop => Action::Stop,
        };
        self.push(action, span);
        self.open.clear();
    }

    /// Adds a command, and goes on at its first successor.
    fn push(&mut self, action: Action, span: Span) -> Point {
        let point = self.commands.push(Command { action, span });
        self.close(point);
        self.open.push((point, 0));
        point
    }

    /// Leads the open edges to `target`.
    fn close(&mut self, target: Point) {
        for (from, position) in self.open.drain(..) {
            match &mut self.commands[from].action {
                Action::Do(_, next) => *next = target,
                Action::Branch(cases) => cases[position].1 = target,
                Action::Call(call) => call.resumptions[Exit::RETURN].1 = target,
                _ => unreachable!("no other command of this language has a successor"),
            }
        }
    }

    fn place(&mut self, Field { cell, name }: Field<'a>) -> Result<Place> {
        let Some(field) = self.unit.fields.get_index_of(name.text) else {
            let fields = self.unit.fields.keys().join(", ");
            return Err(reject(name, &format!("is not among the fields ({fields})")));
        };
        let span = Span { end: name.span.end, ..cell.span };
        Ok(Place { cell: self.access(cell, CheckKind::Access, span)?, record: None, field })
    }

    fn access(&mut self, cell: Word<'a>, kind: CheckKind, span: Span) -> Result<Access> {
        Ok(Access { address: self.term(cell)?, check: self.unit.check(kind, span) })
    }

    fn target(&mut self, name: Word<'a>) -> Result<Var> {
        self.assigned.insert(name.text);
        Ok(self.variable(name)?.as_var().expect("it is a variable").clone())
    }

    fn term(&mut self, name: Word<'a>) -> Result<Term> {
        if name.text == "nil" { Ok(nil()) } else { self.variable(name) }
    }

    fn variable(&mut self, name: Word<'a>) -> Result<Term> {
        if name.is_existential() {
            return Err(reject(name, "ends in `'`, so it can stand only in a formula"));
        }
        if matches!(name.text, "nil" | "true" | "false") {
            return Err(reject(name, "cannot be a variable"));
        }
        self.used.insert(name.text);
        Ok(self.scope.variable(name, Role::Location))
    }
}
