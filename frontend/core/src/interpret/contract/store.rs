//! Uses of clauses, whose variables may not have a value yet.

use std::rc::Rc;

use super::clause::{Atom, Clause, Slot};
use super::ownership::{Mark, Misuse};
use crate::interpret::code::Tag;
use crate::interpret::domain::Domain;
use crate::interpret::machine::{ILL_FORMED, Machine, Stop};
use crate::interpret::value::{Block, Value};
use crate::{PredicateId, Type, TypeId, TypeVar};

/// A slot of some frame.
pub(super) type Variable = u32;
pub(super) type FrameId = usize;

#[derive(Clone, Copy)]
enum Entry<S> {
    Open,
    /// The same as an older variable.
    Link(Variable),
    Known(Value<S>),
}

/// One use of a clause.
#[derive(Clone)]
pub(super) struct Frame<'c> {
    pub clause: &'c Clause,
    /// The predicate that it is a case of, and what stands for its type variables.
    predicate: Option<PredicateId>,
    types: Option<Rc<[(TypeVar, TypeId)]>>,
    first_variable: Variable,
    first_atom: u32,
}

/// An atom in a frame.
#[derive(Clone, Copy)]
pub(super) struct Goal<'c> {
    pub frame: FrameId,
    pub position: usize,
    pub atom: &'c Atom,
}

enum Change {
    Bound(Variable),
    Done(u32),
}

/// A state to return to.
#[derive(Clone, Copy, Default)]
pub(super) struct Checkpoint {
    frames: u32,
    changes: u32,
    claims: u32,
}

/// What an atom comes to, given the values that are known.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Status {
    Holds,
    Fails,
    Waits,
}

impl From<bool> for Status {
    fn from(holds: bool) -> Self {
        if holds { Self::Holds } else { Self::Fails }
    }
}

pub(super) struct Store<'m, 'c, D: Domain> {
    pub machine: &'m mut Machine<'c, D>,
    pub frames: Vec<Frame<'c>>,
    entries: Vec<Entry<D::Symbol>>,
    /// For each atom of each frame.
    done: Vec<bool>,
    changes: Vec<Change>,
    /// The cells that are counted, with their earlier marks.
    claims: Vec<(Block, Mark)>,
    pub mark: Mark,
    /// Whether what it builds is only for contracts to see, so that equal values can be one.
    pub shares: bool,
}

impl<'m, 'c, D: Domain> Store<'m, 'c, D> {
    pub(super) fn new(machine: &'m mut Machine<'c, D>) -> Self {
        let mark = machine.monitor.ownership.fresh_mark();
        let (frames, entries, done, changes, claims) = Default::default();
        Self { machine, frames, entries, done, changes, claims, mark, shares: false }
    }

    pub(super) fn checkpoint(&self) -> Checkpoint {
        let lengths = [self.frames.len(), self.changes.len(), self.claims.len()];
        let [frames, changes, claims] = lengths.map(|length| length as u32);
        Checkpoint { frames, changes, claims }
    }

    pub(super) fn restore(&mut self, checkpoint: Checkpoint) {
        for change in self.changes.drain(checkpoint.changes as usize..) {
            match change {
                Change::Bound(variable) => self.entries[variable as usize] = Entry::Open,
                Change::Done(atom) => self.done[atom as usize] = false,
            }
        }
        for (block, mark) in self.claims.drain(checkpoint.claims as usize..) {
            self.machine.monitor.ownership.restore(block, mark);
        }
        if let Some(first) = self.frames.drain(checkpoint.frames as usize..).next() {
            self.entries.truncate(first.first_variable as usize);
            self.done.truncate(first.first_atom as usize);
        }
    }

    /// A frame for a case of a contract's own formula, with the values that are `given`.
    pub(super) fn root(
        &mut self,
        clause: &'c Clause,
        given: &[Value<D::Symbol>],
    ) -> Result<FrameId, Stop> {
        let first = self.entries.len();
        self.entries.extend(given.iter().map(|value| Entry::Known(*value)));
        self.frame(clause, first, None, None)
    }

    /// A frame for the case at this position of the predicate that `call` applies.
    pub(super) fn unfold(&mut self, call: Goal<'c>, case: usize) -> Result<FrameId, Stop> {
        let Atom::Call { predicate, arguments } = call.atom else { return Err(ILL_FORMED) };
        let first = self.entries.len();
        for argument in arguments {
            let variable = self.variable(call.frame, *argument);
            self.entries.push(self.value(variable).map_or(Entry::Link(variable), Entry::Known));
        }
        let clause = &self.machine.code.contracts.predicates[*predicate].cases[case];
        let types = match &self.frames[call.frame] {
            _ if self.machine.code.program.predicates[*predicate].generalised.is_empty() => None,
            caller if caller.predicate == Some(*predicate) => caller.types.clone(),
            _ => Some(self.type_arguments(clause, call.frame, arguments)),
        };
        self.frame(clause, first, Some(*predicate), types)
    }

    fn frame(
        &mut self,
        clause: &'c Clause,
        first_variable: usize,
        predicate: Option<PredicateId>,
        types: Option<Rc<[(TypeVar, TypeId)]>>,
    ) -> Result<FrameId, Stop> {
        self.machine.charge(1)?;
        if self.entries.len() + self.frames.len() > self.machine.most_cells() {
            return Err(Stop::Allocation);
        }
        let (first_variable, first_atom) = (first_variable as u32, self.done.len() as u32);
        self.entries.resize(first_variable as usize + clause.types.len(), Entry::Open);
        self.done.resize(self.done.len() + clause.atoms.len(), false);
        self.frames.push(Frame { clause, predicate, types, first_variable, first_atom });
        Ok(self.frames.len() - 1)
    }

    fn type_arguments(
        &mut self,
        clause: &Clause,
        caller: FrameId,
        arguments: &[Slot],
    ) -> Rc<[(TypeVar, TypeId)]> {
        let mut found = Vec::new();
        for (general, argument) in clause.types.iter().zip(arguments) {
            let actual = self.type_of(caller, *argument);
            self.machine.inputs.types.match_type(*general, actual, &mut found);
        }
        found.into()
    }

    /// The type of a slot. A variable that the contract leaves open stands for `int`.
    pub(super) fn type_of(&mut self, frame: FrameId, slot: Slot) -> TypeId {
        let Frame { clause, types: arguments, .. } = &self.frames[frame];
        let (ty, types) = (clause.types[slot as usize], self.machine.inputs.types.to_mut());
        let (int, arguments) = (types.intern(Type::Int), arguments.as_deref().unwrap_or_default());
        let argument = |var| arguments.iter().find(|(own, _)| *own == var).map(|(_, ty)| *ty);
        types.substitute(ty, &|var| argument(var).or(Some(int)))
    }

    /// Whether a frame is a case of a predicate.
    pub(super) fn is_unfolded(&self, frame: FrameId) -> bool {
        self.frames[frame].predicate.is_some()
    }

    /// The atoms of a frame that are not yet done.
    pub(super) fn goals(&self, frame: FrameId) -> impl Iterator<Item = Goal<'c>> + Clone {
        let Frame { clause, first_atom, .. } = self.frames[frame];
        let atoms = clause.atoms.iter().enumerate();
        let open = atoms.filter(move |(position, _)| !self.done[first_atom as usize + position]);
        open.map(move |(position, atom)| Goal { frame, position, atom })
    }

    pub(super) fn finish(&mut self, goal: Goal) {
        let atom = self.frames[goal.frame].first_atom + goal.position as u32;
        self.done[atom as usize] = true;
        self.changes.push(Change::Done(atom));
    }

    /// The variable that stands for all those that are the same as this slot.
    pub(super) fn variable(&self, frame: FrameId, slot: Slot) -> Variable {
        self.resolve(self.frames[frame].first_variable + slot)
    }

    fn resolve(&self, mut variable: Variable) -> Variable {
        while let Entry::Link(older) = self.entries[variable as usize] {
            variable = older;
        }
        variable
    }

    pub(super) fn value(&self, variable: Variable) -> Option<Value<D::Symbol>> {
        match self.entries[self.resolve(variable) as usize] {
            Entry::Known(value) => Some(value),
            _ => None,
        }
    }

    pub(super) fn get(&self, frame: FrameId, slot: Slot) -> Option<Value<D::Symbol>> {
        self.value(self.frames[frame].first_variable + slot)
    }

    pub(super) fn knows(&self, frame: FrameId, slots: &[Slot]) -> bool {
        slots.iter().all(|slot| self.get(frame, *slot).is_some())
    }

    /// Gives a variable a value, and says whether that agrees with any that it has.
    pub(super) fn assign(
        &mut self,
        variable: Variable,
        value: Value<D::Symbol>,
    ) -> Result<bool, Stop> {
        let Some(known) = self.value(variable) else {
            self.bind(self.resolve(variable), Entry::Known(value));
            return Ok(true);
        };
        let same = self.machine.identical(known, value)?;
        Ok(self.machine.holds(same))
    }

    fn bind(&mut self, variable: Variable, entry: Entry<D::Symbol>) {
        self.entries[variable as usize] = entry;
        self.changes.push(Change::Bound(variable));
    }

    pub(super) fn unify(&mut self, a: Variable, b: Variable) -> Result<bool, Stop> {
        let (a, b) = (self.resolve(a), self.resolve(b));
        match (self.value(a), self.value(b)) {
            _ if a == b => {}
            (_, Some(value)) => return self.assign(a, value),
            (Some(value), _) => return self.assign(b, value),
            (None, None) => self.bind(a.max(b), Entry::Link(a.min(b))),
        }
        Ok(true)
    }

    pub(super) fn set(
        &mut self,
        frame: FrameId,
        slot: Slot,
        value: Value<D::Symbol>,
    ) -> Result<Status, Stop> {
        self.assign(self.variable(frame, slot), value).map(Status::from)
    }

    /// Gives slots the values of the parts of a block.
    pub(super) fn set_parts(
        &mut self,
        frame: FrameId,
        slots: &[Slot],
        block: Block,
    ) -> Result<Status, Stop> {
        for (slot, cell) in slots.iter().zip(block.range()) {
            if self.set(frame, *slot, self.machine.heap.cells[cell])? == Status::Fails {
                return Ok(Status::Fails);
            }
        }
        Ok(Status::Holds)
    }

    /// How many cells are counted.
    pub(super) fn claimed(&self) -> usize {
        self.claims.len()
    }

    /// Counts the cell at `address` if it has this constructor.
    pub(super) fn claim(
        &mut self,
        address: Value<D::Symbol>,
        tag: Tag,
    ) -> Result<Result<Block, Misuse>, Stop> {
        let (true, Some(block)) =
            (self.machine.has_constructor(address, tag)?, address.data.block())
        else {
            return Ok(Err(Misuse::Constant));
        };
        let earlier = self.machine.monitor.ownership.claim(block, self.mark);
        Ok(earlier.map(|mark| self.claims.push((block, mark))).map(|()| block))
    }

    /// Does the atoms of a frame until all that are left wait. `decide` has the say on each.
    /// Returns [`Status::Waits`] if none could be done.
    pub(super) fn propagate(
        &mut self,
        frame: FrameId,
        mut decide: impl FnMut(&mut Self, Goal<'c>) -> Result<Status, Stop>,
    ) -> Result<Status, Stop> {
        let Frame { clause, first_atom, .. } = self.frames[frame];
        let (mut status, mut idle) = (Status::Waits, 0);
        for (position, atom) in clause.atoms.iter().enumerate().cycle() {
            if idle == clause.atoms.len() {
                break;
            }
            idle += 1;
            if self.done[first_atom as usize + position] {
                continue;
            }
            self.machine.charge(1)?;
            let goal = Goal { frame, position, atom };
            match decide(self, goal)? {
                Status::Holds => {
                    self.finish(goal);
                    (status, idle) = (Status::Holds, 1);
                }
                Status::Fails => return Ok(Status::Fails),
                Status::Waits => {}
            }
        }
        Ok(status)
    }
}
