//! The instructions for each kind of expression.

use hornpipe_logic::CheckId;
use hornpipe_logic::effect::event_name;

use super::{Compiler, Jump};
use crate::interpret::code::Instruction;
use crate::interpret::contract::Watch;
use crate::interpret::domain::Source;
use crate::interpret::value::{Block, Data};
use crate::{Arm, Binding, Blame, Chooser, ExprId, ExprKind, Literal, Primitive, Type, VarId};

impl<'p> Compiler<'p> {
    fn local(&mut self, binding: &Binding, scope: ExprId) {
        match self.functions_of(binding) {
            Ok(functions) => {
                let slots: Vec<_> = functions.iter().map(|&(var, _)| self.bind(var)).collect();
                for (&(var, expr), &slot) in functions.iter().zip(&slots) {
                    self.closure(Some(var), expr, slot);
                }
                slots.into_iter().for_each(|slot| self.emit(Instruction::Capture(slot)));
            }
            Err((var, expr)) => {
                if let Some(bound) = self.bound_of_random_int(expr, scope) {
                    self.expr(bound, false);
                    let choose = self.choose(&Chooser::RandomInt, true, expr);
                    self.emit(choose);
                } else {
                    self.expr(expr, false);
                }
                let slot = self.bind(var);
                self.emit(Instruction::SetLocal(slot));
            }
        }
    }

    fn closure(&mut self, name: Option<VarId>, expr: ExprId, slot: u32) {
        let id = self.declare(name);
        self.define(id, expr);
        self.emit(Instruction::Closure(id));
        self.emit(Instruction::SetLocal(slot));
    }

    fn operands(&mut self, operands: &[ExprId]) -> u32 {
        operands.iter().rev().for_each(|&operand| self.expr(operand, false));
        operands.len() as u32
    }

    /// Leaves the value on the stack or, in tail position, returns it.
    pub(super) fn expr(&mut self, id: ExprId, tail: bool) {
        let slots_in_use = self.body.slots_in_use;
        match &self.program[id].kind {
            ExprKind::Apply(..) => self.call(id, None, tail),
            ExprKind::Guarded(_, call) => self.call(*call, Some(Watch::Guard(id)), tail),
            ExprKind::Specified(specification, body) => {
                self.emit(Instruction::Watch(Watch::Enter(*specification)));
                self.expr(*body, false);
                self.emit(Instruction::Watch(Watch::Exit));
                self.body.instructions.extend(tail.then_some(Instruction::Return));
            }
            ExprKind::Let(bindings, body) => {
                bindings.iter().for_each(|binding| self.local(binding, *body));
                self.expr(*body, tail);
            }
            ExprKind::If(condition, yes, no) => {
                self.expr(*condition, false);
                let otherwise = self.jump(Instruction::JumpUnless(0));
                let done = self.branch(*yes, tail);
                self.land([otherwise]);
                self.expr(*no, tail);
                self.land(done);
            }
            ExprKind::Match(scrutinee, arms) => {
                self.expr(*scrutinee, false);
                let slot = self.store_in_new_slot();
                let done = self.arms(slot, arms, self.access(id), &[], tail);
                self.emit(Instruction::Unreachable);
                self.land(done);
            }
            ExprKind::Try(body, arms) => self.handle(*body, arms, self.access(id), tail),
            _ => {
                let last = self.straight(id);
                self.emit(last);
                self.body.instructions.extend(tail.then_some(Instruction::Return));
            }
        }
        self.body.slots_in_use = slots_in_use;
    }

    fn call(&mut self, id: ExprId, guard: Option<Watch>, tail: bool) {
        let ExprKind::Apply(function, arguments) = &self.program[id].kind else {
            unreachable!("only calls are guarded");
        };
        let arguments = self.operands(arguments);
        self.body.instructions.extend(guard.map(Instruction::Watch));
        self.expr(*function, false);
        self.emit(Instruction::Call { arguments, tail, at: id });
    }

    /// Emits an expression that has no tail position, up to its last instruction.
    fn straight(&mut self, id: ExprId) -> Instruction {
        let expr = &self.program[id];
        let is_char = self.program.types[expr.ty] == Type::Char;
        match &expr.kind {
            ExprKind::Literal(Literal::Int(code)) if is_char => {
                Instruction::Constant(Data::Char(*code as u8))
            }
            ExprKind::Literal(literal) => self.constant(literal),
            ExprKind::Var(var) => self.load(*var),
            ExprKind::Function(..) => {
                let slot = self.new_slot();
                self.closure(None, id, slot);
                self.emit(Instruction::Capture(slot));
                Instruction::Local(slot)
            }
            ExprKind::Primitive(primitive, operands) => {
                self.operands(operands);
                match (primitive, self.access(id)) {
                    (Primitive::Identity, _) => Instruction::Convert { to_char: is_char },
                    (Primitive::Event, _) => Instruction::Watch(Watch::Emit),
                    (Primitive::Free, Some(check)) => Instruction::Watch(Watch::Free(check)),
                    (_, Some(check)) => Instruction::Watch(Watch::Compare(*primitive, check)),
                    _ => Instruction::Primitive(*primitive),
                }
            }
            ExprKind::Tuple(parts) if parts.is_empty() => Instruction::Constant(Data::UNIT),
            ExprKind::Tuple(parts) => Instruction::Tuple(self.operands(parts)),
            ExprKind::Array(elements) => Instruction::Array(self.operands(elements)),
            ExprKind::Construct(constructor, fields) => {
                let construct =
                    Instruction::Construct(self.tag(*constructor), self.operands(fields));
                if !self.program.types.is_cell(*constructor) {
                    return construct;
                }
                self.emit(construct);
                Instruction::Watch(Watch::Allocated)
            }
            ExprKind::GetField(block, _, field) => {
                self.expr(*block, false);
                self.use_cell(self.access(id));
                Instruction::GetField(*field as u32)
            }
            ExprKind::SetField { block, field, value, .. } => {
                self.operands(&[*block, *value]);
                self.use_cell(self.access(id));
                Instruction::SetField(*field as u32)
            }
            ExprKind::Raise(exception, blame) => {
                let site = self.site(blame);
                self.expr(*exception, false);
                Instruction::Raise(site)
            }
            ExprKind::Violate(blame) => Instruction::Violate(self.site(blame)),
            ExprKind::Discard => Instruction::Discard,
            ExprKind::Exit => Instruction::Watch(Watch::Quit),
            ExprKind::Choose(Chooser::Placeholder) => Instruction::Constant(Data::UNIT),
            ExprKind::Choose(chooser) => self.choose(chooser, false, id),
            ExprKind::Apply(..)
            | ExprKind::Let(..)
            | ExprKind::If(..)
            | ExprKind::Match(..)
            | ExprKind::Specified(..)
            | ExprKind::Guarded(..)
            | ExprKind::Try(..) => unreachable!("these have tail positions"),
        }
    }

    /// The `n` of `let x = choice in if _ && x < n then ...`, which is how `Random.int n` is
    /// written. It is only a hint to whoever answers, who would otherwise mostly be discarded.
    fn bound_of_random_int(&self, choice: ExprId, scope: ExprId) -> Option<ExprId> {
        let kind = |expr: &ExprId| &self.program[*expr].kind;
        if let ExprKind::Choose(Chooser::RandomInt) = kind(&choice)
            && let ExprKind::If(inside, ..) = kind(&scope)
            && let ExprKind::If(_, below, _) = kind(inside)
            && let ExprKind::Primitive(Primitive::Less, operands) = kind(below)
        {
            return operands.last().copied().filter(|bound| match kind(bound) {
                ExprKind::Var(var) => self.homes[*var].is_some(),
                other => matches!(other, ExprKind::Literal(_)),
            });
        }
        None
    }

    fn choose(&mut self, chooser: &Chooser, bounded: bool, at: ExprId) -> Instruction {
        self.code.choosers.push(Source::Chooser(chooser.clone()));
        Instruction::Choose { chooser: self.code.choosers.len() as u32 - 1, bounded, at }
    }

    pub(super) fn constant(&mut self, literal: &Literal) -> Instruction {
        Instruction::Constant(match literal {
            Literal::Int(value) => Data::Int(*value),
            Literal::Bool(value) => Data::Bool(*value),
            Literal::Float(value) => Data::Float(*value),
            Literal::String(bytes) => {
                let start = self.code.text.len() as u32;
                let block = Block { start, len: bytes.len() as u32 };
                self.code.text.extend_from_slice(bytes);
                if self.has_events {
                    self.code.event_names.insert(block, event_name(bytes));
                }
                Data::String(block)
            }
        })
    }

    /// Registers a place that fails, and pushes its details.
    fn site(&mut self, blame: &'p Blame) -> u32 {
        for &(_, var) in &blame.details {
            let load = self.load(var);
            self.emit(load);
        }
        self.code.sites.push(blame);
        self.code.sites.len() as u32 - 1
    }

    /// One of several alternatives, with the jump past the others.
    pub(super) fn branch(&mut self, expr: ExprId, tail: bool) -> Option<Jump> {
        self.expr(expr, tail);
        (!tail).then(|| self.jump(Instruction::Jump(0)))
    }

    fn handle(&mut self, body: ExprId, arms: &'p [Arm], access: Option<CheckId>, tail: bool) {
        let handler = self.jump(Instruction::PushHandler(0));
        self.expr(body, false);
        self.emit(Instruction::PopHandler);
        let returned = self.jump(Instruction::Jump(0));
        self.land([handler]);
        let exception = self.store_in_new_slot();
        let raised = self.store_in_new_slot();
        let caught = [Instruction::Local(raised), Instruction::Watch(Watch::Caught)];
        let caught = if self.program.specifications.is_empty() { &[][..] } else { &caught };
        let handled = self.arms(exception, arms, access, caught, tail);
        self.emit(Instruction::Local(raised));
        self.emit(Instruction::Local(exception));
        self.emit(Instruction::Reraise);
        self.land(handled.into_iter().chain([returned]));
        self.body.instructions.extend(tail.then_some(Instruction::Return));
    }
}
