//! The instructions that match a value against arms, one after the other.

use hornpipe_logic::CheckId;

use super::{Compiler, Home, Jump};
use crate::interpret::code::Instruction;
use crate::interpret::value::Data;
use crate::{Arm, Pattern, Primitive};

impl<'p> Compiler<'p> {
    /// Falls through if no arm matches, and returns the jumps from those that do. Each body starts
    /// with `prologue`.
    pub(super) fn arms(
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
