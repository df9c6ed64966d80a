//! The atoms that need no choice.

use super::clause::{Atom, Slot};
use super::store::{FrameId, Goal, Status, Store};
use crate::interpret::code::Tag;
use crate::interpret::domain::Domain;
use crate::interpret::machine::{ILL_FORMED, Machine, Stop};
use crate::interpret::value::{Block, Data, Value};
use crate::{ConstructorId, DataId, Primitive};

impl<'c, D: Domain> Store<'_, 'c, D> {
    /// Decides an atom that is neither a cell nor a call, if enough is known.
    pub(super) fn decide(&mut self, Goal { frame, atom, .. }: Goal<'c>) -> Result<Status, Stop> {
        match *atom {
            Atom::Same(a, b) => {
                self.unify(self.variable(frame, a), self.variable(frame, b)).map(Status::from)
            }
            Atom::Constant(slot, data) => self.set(frame, slot, data.into()),
            Atom::Build { whole, tag, ref parts } => self.build(frame, whole, tag, parts),
            Atom::Sum { total, parts } => self.sum(frame, total, parts),
            Atom::Append { whole, parts } => self.append(frame, whole, parts),
            Atom::Cell { .. } | Atom::Call { .. } => Ok(Status::Waits),
            _ if !self.knows(frame, atom.inputs()) => Ok(Status::Waits),
            Atom::Field { block, index, value } => {
                let block = self.get(frame, block).and_then(|block| block.data.block());
                let block = block.ok_or(ILL_FORMED)?;
                match self.machine.monitor.ownership.check(block) {
                    Ok(()) => self.set(frame, value, self.machine.heap[block][index as usize]),
                    Err(_) => Ok(Status::Fails),
                }
            }
            Atom::Compare { relation, sides, outcome } => {
                self.push(frame, &sides);
                let result = self.machine.primitive(relation)?;
                Ok((self.machine.holds(result) == outcome).into())
            }
            Atom::Compute { result, ref term } => {
                self.push(frame, &term.inputs);
                let value = self.machine.evaluate(term.function)?;
                value.map_or(Ok(Status::Fails), |value| self.set(frame, result, value))
            }
            Atom::Test(ref term) => {
                self.push(frame, &term.inputs);
                let value = self.machine.evaluate(term.function)?;
                Ok(value.is_some_and(|value| self.machine.holds(value)).into())
            }
        }
    }

    /// Puts known slots on the stack as operands.
    fn push(&mut self, frame: FrameId, slots: &[Slot]) {
        for slot in slots.iter().rev() {
            self.machine.stack.extend(self.get(frame, *slot));
        }
    }

    fn build(
        &mut self,
        frame: FrameId,
        whole: Slot,
        tag: Option<Tag>,
        parts: &[Slot],
    ) -> Result<Status, Stop> {
        if let Some(value) = self.get(frame, whole) {
            return match tag {
                Some(tag) if !self.machine.has_constructor(value, tag)? => Ok(Status::Fails),
                _ => self.set_parts(frame, parts, value.data.block().ok_or(ILL_FORMED)?),
            };
        }
        if !self.knows(frame, parts) {
            return Ok(Status::Waits);
        }
        self.push(frame, parts);
        let is_immutable = tag.is_none_or(|tag| tag == self.machine.list_tag(1));
        let pack = if self.shares && is_immutable { Machine::pack_shared } else { Machine::pack };
        let block = pack(self.machine, parts.len() as u32)?;
        let data = tag.map_or(Data::Tuple(block), |tag| Data::Construct(tag, block));
        self.set(frame, whole, data.into())
    }

    fn sum(&mut self, frame: FrameId, total: Slot, [a, b]: [Slot; 2]) -> Result<Status, Stop> {
        let ways = [
            (total, Primitive::Add, [a, b]),
            (a, Primitive::Subtract, [total, b]),
            (b, Primitive::Subtract, [total, a]),
        ];
        let Some((result, operation, operands)) =
            ways.into_iter().find(|(.., operands)| self.knows(frame, operands))
        else {
            return Ok(Status::Waits);
        };
        self.push(frame, &operands);
        let value = self.machine.primitive(operation)?;
        self.set(frame, result, value)
    }

    fn append(
        &mut self,
        frame: FrameId,
        whole: Slot,
        [front, back]: [Slot; 2],
    ) -> Result<Status, Stop> {
        match [whole, front, back].map(|slot| self.get(frame, slot)) {
            [Some(mut rest), Some(front), _] => {
                for element in self.machine.elements(front)? {
                    let Some((first, tail)) = self.machine.uncons(rest)? else {
                        return Ok(Status::Fails);
                    };
                    let same = self.machine.identical(first, element)?;
                    if !self.machine.holds(same) {
                        return Ok(Status::Fails);
                    }
                    rest = tail;
                }
                self.set(frame, back, rest)
            }
            [None, Some(front), Some(back)] => {
                let elements = self.machine.elements(front)?;
                let list = self.machine.prepend(&elements, back)?;
                self.set(frame, whole, list)
            }
            _ => Ok(Status::Waits),
        }
    }
}

/// The head and the tail of a list.
type Cons<S> = (Value<S>, Value<S>);

impl<D: Domain> Machine<'_, D> {
    fn list_tag(&self, index: usize) -> Tag {
        self.code.constructors.tag(ConstructorId { data: DataId::LIST, index })
    }

    pub(super) fn nil(&self) -> Value<D::Symbol> {
        Data::Construct(self.list_tag(0), Block::EMPTY).into()
    }

    fn uncons(&mut self, list: Value<D::Symbol>) -> Result<Option<Cons<D::Symbol>>, Stop> {
        self.charge(1)?;
        let is_cons = self.has_constructor(list, self.list_tag(1))?;
        let block = list.data.block().filter(|_| is_cons);
        Ok(block.map(|block| (self.heap[block][0], self.heap[block][1])))
    }

    pub(super) fn elements(
        &mut self,
        mut list: Value<D::Symbol>,
    ) -> Result<Vec<Value<D::Symbol>>, Stop> {
        let mut elements = Vec::new();
        while let Some((first, tail)) = self.uncons(list)? {
            elements.push(first);
            list = tail;
        }
        Ok(elements)
    }

    pub(super) fn prepend(
        &mut self,
        elements: &[Value<D::Symbol>],
        tail: Value<D::Symbol>,
    ) -> Result<Value<D::Symbol>, Stop> {
        elements.iter().try_rfold(tail, |tail, element| {
            self.stack.extend([tail, *element]);
            Ok(Data::Construct(self.list_tag(1), self.pack(2)?).into())
        })
    }
}
