//! From a program to instructions: its functions, and where their variables live.

mod expression;
mod pattern;

use hornpipe_logic::CheckId;
use index_vec::IndexVec;
use indexmap::IndexSet;
use itertools::Itertools;
use rustc_hash::FxBuildHasher;

use super::code::{Code, Constructors, Function, FunctionId, Instruction, Location, Tag};
use super::contract::Watch;
use super::value::{Block, Data};
use crate::{Binding, ConstructorId, ExprId, ExprKind, Origin, Primitive, Program, VarId};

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
        let variables = self.program.top_level.iter().flat_map(Binding::definitions).map(|it| it.0);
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
}
