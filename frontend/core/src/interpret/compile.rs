//! From expressions to instructions.

use hornpipe_logic::CheckId;
use hornpipe_logic::effect::event_name;
use index_vec::IndexVec;
use indexmap::IndexSet;
use itertools::Itertools;
use rustc_hash::FxBuildHasher;

use super::code::{Code, Constructors, Function, FunctionId, Instruction, Location, Tag};
use super::contract::Watch;
use super::domain::Source;
use super::value::{Block, Data};
use crate::{
    Arm, Binding, Blame, Chooser, ConstructorId, ExprId, ExprKind, Literal, Origin, Pattern,
    Primitive, Program, Type, VarId,
};

impl<'p> Code<'p> {
    /// Compiles `program`, in time linear in its size.
    pub fn new(program: &'p Program) -> Self {
        let code = Code {
            program,
            instructions: Vec::new(),
            functions: IndexVec::from_vec(vec![Function::default()]),
            top_level: FunctionId::new(0),
            entries: Vec::new(),
            globals: 0,
            nameable: Vec::new(),
            text: Vec::new(),
            sites: Vec::new(),
            choosers: Vec::new(),
            constructors: Constructors::new(&program.types),
            contracts: Default::default(),
            event_names: Default::default(),
        };
        let homes = IndexVec::from_vec(vec![None; program.variables.len()]);
        let emits = |kind: &ExprKind| matches!(kind, ExprKind::Primitive(Primitive::Event, _));
        let has_events = program.exprs.iter().any(|expr| emits(&expr.kind));
        let mut compiler = Compiler { program, code, homes, body: Body::default(), has_events };
        program.top_level.iter().for_each(|binding| compiler.global(binding));
        compiler.emit(Instruction::Constant(Data::UNIT));
        compiler.emit(Instruction::Return);
        let body = std::mem::take(&mut compiler.body);
        compiler.finish(compiler.code.top_level, 0, body);
        for entry in &program.entries {
            let inputs: Vec<_> = entry.inputs.iter().map(|input| input.var).collect();
            let function = compiler.outermost_function(&inputs, entry.body);
            compiler.code.entries.push(function);
        }
        compiler.code.contracts = compiler.contracts();
        compiler.code.nameable = compiler.nameable_globals();
        compiler.code
    }
}

/// Where a variable was bound.
#[derive(Clone, Copy)]
enum Home {
    /// In a function that is nested in `level` others.
    Slot {
        level: u32,
        slot: u32,
    },
    Global(u32),
    /// As a top-level function, which captures nothing and so is a constant.
    Function(FunctionId),
}

/// The function that is being compiled.
#[derive(Default)]
struct Body {
    level: u32,
    instructions: Vec<Instruction>,
    captures: IndexSet<VarId, FxBuildHasher>,
    slots_in_use: u32,
    slots: u32,
    /// The check of the cells that the pattern at hand uses.
    access: Option<CheckId>,
}

/// A jump whose target is still to come.
#[must_use]
struct Jump(usize);

pub(super) struct Compiler<'p> {
    pub program: &'p Program,
    code: Code<'p>,
    homes: IndexVec<VarId, Option<Home>>,
    body: Body,
    has_events: bool,
}

impl<'p> Compiler<'p> {
    fn emit(&mut self, instruction: Instruction) {
        self.body.instructions.push(instruction);
    }

    fn jump(&mut self, instruction: Instruction) -> Jump {
        self.emit(instruction);
        Jump(self.body.instructions.len() - 1)
    }

    fn land(&mut self, jumps: impl IntoIterator<Item = Jump>) {
        for Jump(from) in jumps {
            let skipped = (self.body.instructions.len() - from - 1) as u32;
            match &mut self.body.instructions[from] {
                Instruction::Jump(distance)
                | Instruction::JumpUnless(distance)
                | Instruction::JumpUnlessIs(_, distance)
                | Instruction::PushHandler(distance) => *distance = skipped,
                _ => unreachable!("only jumps have targets"),
            }
        }
    }

    fn new_slot(&mut self) -> u32 {
        self.body.slots_in_use += 1;
        self.body.slots = self.body.slots.max(self.body.slots_in_use);
        self.body.slots_in_use - 1
    }

    fn bind(&mut self, var: VarId) -> u32 {
        let slot = self.new_slot();
        self.homes[var] = Some(Home::Slot { level: self.body.level, slot });
        slot
    }

    fn store_in_new_slot(&mut self) -> u32 {
        let slot = self.new_slot();
        self.emit(Instruction::SetLocal(slot));
        slot
    }

    fn locate(&mut self, var: VarId) -> Location {
        match self.homes[var] {
            Some(Home::Slot { level, slot }) if level == self.body.level => Location::Local(slot),
            _ => Location::Captured(self.body.captures.insert_full(var).0 as u32),
        }
    }

    fn load(&mut self, var: VarId) -> Instruction {
        match self.homes[var].expect("the program is closed") {
            Home::Function(id) => Instruction::Constant(Data::Closure(id, Block::EMPTY)),
            Home::Global(index) => Instruction::Global(index),
            Home::Slot { .. } => match self.locate(var) {
                Location::Local(slot) => Instruction::Local(slot),
                Location::Captured(index) => Instruction::Captured(index),
            },
        }
    }

    fn declare(&mut self, name: Option<VarId>) -> FunctionId {
        self.code.functions.push(Function { name, ..Function::default() })
    }

    fn define(&mut self, id: FunctionId, expr: ExprId) {
        let ExprKind::Function(parameters, body) = &self.program[expr].kind else {
            unreachable!("only functions are defined recursively");
        };
        self.function(id, parameters, *body, true);
    }

    /// An entry or a term. It makes no tail calls, since its frame is the outermost.
    pub(super) fn outermost_function(&mut self, parameters: &[VarId], body: ExprId) -> FunctionId {
        let function = self.declare(None);
        self.function(function, parameters, body, false);
        function
    }

    pub(super) fn tag(&self, constructor: ConstructorId) -> Tag {
        self.code.constructors.tag(constructor)
    }

    /// The check of the cells that an expression uses, if it may use any.
    fn access(&self, id: ExprId) -> Option<CheckId> {
        self.program.accesses.get(&id).copied()
    }

    /// Checks the use of the operand, if there is a check.
    fn use_cell(&mut self, access: Option<CheckId>) {
        self.body.instructions.extend(access.map(|check| Instruction::Watch(Watch::Use(check))));
    }

    fn function(&mut self, id: FunctionId, parameters: &[VarId], body: ExprId, tail: bool) {
        let inner = Body { level: self.body.level + 1, ..Body::default() };
        let outer = std::mem::replace(&mut self.body, inner);
        for &parameter in parameters.iter().rev() {
            self.bind(parameter);
        }
        self.expr(body, tail);
        self.body.instructions.extend((!tail).then_some(Instruction::Return));
        let inner = std::mem::replace(&mut self.body, outer);
        self.finish(id, parameters.len() as u32, inner);
        self.code.functions[id].variables.splice(..0, parameters.iter().copied());
    }

    fn finish(&mut self, id: FunctionId, arity: u32, body: Body) {
        let captures = body.captures.iter().map(|&var| self.locate(var)).collect();
        let start = self.code.instructions.len() as u32;
        let name = self.code.functions[id].name;
        let (slots, variables) = (body.slots, body.captures.into_iter().collect());
        self.code.functions[id] = Function { start, arity, slots, captures, name, variables };
        self.code.instructions.extend(body.instructions);
    }

    /// The functions that `binding` defines, or else its value.
    fn functions_of(&self, binding: &Binding) -> Result<Vec<(VarId, ExprId)>, (VarId, ExprId)> {
        match *binding {
            Binding::Recursive(ref functions) => Ok(functions.clone()),
            Binding::Value(var, expr) => match self.program[expr].kind {
                ExprKind::Function(..) => Ok(vec![(var, expr)]),
                _ => Err((var, expr)),
            },
        }
    }

    fn global(&mut self, binding: &Binding) {
        match self.functions_of(binding) {
            Ok(functions) => {
                let first = self.code.functions.next_idx();
                for &(var, _) in &functions {
                    self.homes[var] = Some(Home::Function(self.declare(Some(var))));
                }
                for (offset, &(_, expr)) in functions.iter().enumerate() {
                    self.define(first + offset, expr);
                }
            }
            Err((var, expr)) => {
                self.expr(expr, false);
                self.emit(Instruction::SetGlobal(self.code.globals));
                self.homes[var] = Some(Home::Global(self.code.globals));
                self.code.globals += 1;
            }
        }
    }

    /// The user's top-level values that no module hides and no later one shadows.
    fn nameable_globals(&self) -> Vec<(VarId, u32)> {
        let variables = self.program.top_level.iter().flat_map(|binding| match binding {
            Binding::Value(var, _) => vec![*var],
            Binding::Recursive(functions) => functions.iter().map(|&(var, _)| var).collect(),
        });
        let is_plain = |&var: &VarId| {
            self.program[var].origin == Origin::User && !self.program[var].name.contains('.')
        };
        let visible = variables.rev().filter(is_plain).unique_by(|&var| &self.program[var].name);
        let globals = visible.filter_map(|var| match self.homes[var]? {
            Home::Global(index) => Some((var, index)),
            _ => None,
        });
        globals.collect()
    }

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
    fn expr(&mut self, id: ExprId, tail: bool) {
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

    /// The `n` of `let x = choice in if _ || x >= n then ...`, which is how `Random.int n` is
    /// written. It is only a hint to whoever answers, who would otherwise mostly be discarded.
    fn bound_of_random_int(&self, choice: ExprId, scope: ExprId) -> Option<ExprId> {
        let kind = |expr: &ExprId| &self.program[*expr].kind;
        if let ExprKind::Choose(Chooser::RandomInt) = kind(&choice)
            && let ExprKind::If(outside, ..) = kind(&scope)
            && let ExprKind::If(.., above) = kind(outside)
            && let ExprKind::Primitive(Primitive::GreaterEqual, operands) = kind(above)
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

    fn constant(&mut self, literal: &Literal) -> Instruction {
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
    fn branch(&mut self, expr: ExprId, tail: bool) -> Option<Jump> {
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

    /// Falls through if no arm matches, and returns the jumps from those that do. Each body starts
    /// with `prologue`.
    fn arms(
        &mut self,
        slot: u32,
        arms: &'p [Arm],
        access: Option<CheckId>,
        prologue: &[Instruction],
        tail: bool,
    ) -> Vec<Jump> {
        let slots_in_use = self.body.slots_in_use;
        let mut done = Vec::new();
        for arm in arms {
            let mut mismatches = Vec::new();
            self.body.access = access;
            self.test(slot, &arm.pattern, &mut mismatches);
            if let Some(guard) = arm.guard {
                self.expr(guard, false);
                mismatches.push(self.jump(Instruction::JumpUnless(0)));
            }
            self.body.instructions.extend_from_slice(prologue);
            done.extend(self.branch(arm.body, tail));
            self.land(mismatches);
            self.body.slots_in_use = slots_in_use;
        }
        done
    }

    /// Matches the value in `slot`.
    fn test(&mut self, slot: u32, pattern: &Pattern, mismatches: &mut Vec<Jump>) {
        let value = [Instruction::Local(slot)];
        let int = |value: usize| Instruction::Constant(Data::Int(value as i64));
        match pattern {
            Pattern::Any => {}
            Pattern::Bind(..) => {
                self.emit(Instruction::Local(slot));
                self.test_operand(pattern, mismatches);
            }
            Pattern::Literal(literal) => {
                let constant = self.constant(literal);
                mismatches.push(self.require(&value, Primitive::Equal, constant));
            }
            Pattern::Range(low, high) => {
                mismatches.push(self.require(&value, Primitive::GreaterEqual, int((*low).into())));
                mismatches.push(self.require(&value, Primitive::LessEqual, int((*high).into())));
            }
            Pattern::Tuple(parts) => self.test_parts(slot, parts, None, mismatches),
            Pattern::Construct(constructor, parts) => {
                let types = &self.program.types;
                let access = self.body.access.filter(|_| types.is_cell(*constructor));
                if types.datatypes[constructor.data].constructors.len() > 1 {
                    self.emit(Instruction::Local(slot));
                    self.use_cell(access.filter(|_| types.test_uses_cell(*constructor)));
                    mismatches
                        .push(self.jump(Instruction::JumpUnlessIs(self.tag(*constructor), 0)));
                }
                self.test_parts(slot, parts, access, mismatches);
            }
            Pattern::Array(parts) => {
                let length = [value[0], Instruction::Primitive(Primitive::ArrayLength)];
                mismatches.push(self.require(&length, Primitive::Equal, int(parts.len())));
                self.test_parts(slot, parts, None, mismatches);
            }
            Pattern::Or(first, second) => {
                let mut try_second = Vec::new();
                self.test(slot, first, &mut try_second);
                let matched = self.jump(Instruction::Jump(0));
                self.land(try_second);
                self.test(slot, second, mismatches);
                self.land([matched]);
            }
        }
    }

    fn require(&mut self, left: &[Instruction], relation: Primitive, right: Instruction) -> Jump {
        self.emit(right);
        self.body.instructions.extend_from_slice(left);
        self.emit(Instruction::Primitive(relation));
        self.jump(Instruction::JumpUnless(0))
    }

    fn test_parts(
        &mut self,
        slot: u32,
        parts: &[Pattern],
        access: Option<CheckId>,
        mismatches: &mut Vec<Jump>,
    ) {
        for (index, part) in (0..).zip(parts).filter(|(_, part)| !matches!(part, Pattern::Any)) {
            self.emit(Instruction::Local(slot));
            self.use_cell(access);
            self.emit(Instruction::GetField(index));
            self.test_operand(part, mismatches);
        }
    }

    /// Matches the value on top of the stack.
    fn test_operand(&mut self, pattern: &Pattern, mismatches: &mut Vec<Jump>) {
        let (slot, rest) = match pattern {
            // The second side of an or-pattern finds its variables bound by the first.
            Pattern::Bind(var, rest) => match self.homes[*var] {
                Some(Home::Slot { slot, .. }) => (slot, &**rest),
                _ => (self.bind(*var), &**rest),
            },
            _ => (self.new_slot(), pattern),
        };
        self.emit(Instruction::SetLocal(slot));
        self.test(slot, rest, mismatches);
    }
}
