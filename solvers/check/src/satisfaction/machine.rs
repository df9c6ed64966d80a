//! The meaning of atoms, which the three algorithms share.

use std::cell::OnceCell;
use std::time::Instant;

use hornpipe_logic::Cause;
use hornpipe_logic::heap::{CellId, Snapshot, ValueId};

use super::Extent;
use super::blame::{Blame, Progress};
use super::owned::Owned;
use super::program::{Atom, Form, Program};
use super::store::{Entry, Frame, Mark, Store};

/// How many steps pass between looks at the clock.
const STEPS_PER_LOOK: u64 = 4096;

/// An atom in one use of a clause.
#[derive(Clone, Copy)]
pub(super) struct Place {
    pub(super) clause: u32,
    pub(super) position: u32,
    pub(super) frame: Frame,
}

impl Place {
    pub(super) fn next(self) -> Self {
        Self { position: self.position + 1, ..self }
    }
}

/// A state to return to.
#[derive(Clone, Copy, Default)]
pub(super) struct Checkpoint {
    store: Mark,
    owned: u32,
    unfolded: u32,
}

pub(super) struct Machine<'a> {
    pub(super) program: &'a Program<'a>,
    pub(super) snapshot: &'a Snapshot,
    pub(super) store: Store,
    pub(super) owned: Owned,
    pub(super) blame: Blame,
    pub(super) steps: u64,
    /// How many rules the derivation so far has used.
    unfolded: u32,
    /// Each value with each cell that holds it, in order.
    holders: OnceCell<Vec<(ValueId, CellId)>>,
    pub(super) extent: Extent,
    deadline: Instant,
}

impl<'a> Machine<'a> {
    pub(super) fn new(
        program: &'a Program<'a>,
        snapshot: &'a Snapshot,
        extent: Extent,
        deadline: Instant,
    ) -> Self {
        Self {
            program,
            snapshot,
            store: Store::default(),
            owned: Owned::new(snapshot),
            blame: Blame::default(),
            steps: 0,
            unfolded: 0,
            holders: OnceCell::new(),
            extent,
            deadline,
        }
    }

    pub(super) fn tick(&mut self) -> Result<(), Cause> {
        self.steps += 1;
        let is_late = self.steps.is_multiple_of(STEPS_PER_LOOK) && Instant::now() > self.deadline;
        if is_late { Err(Cause::Timeout) } else { Ok(()) }
    }

    pub(super) fn checkpoint(&self) -> Checkpoint {
        let owned = self.owned.cells().len() as u32;
        Checkpoint { store: self.store.mark(), owned, unfolded: self.unfolded }
    }

    pub(super) fn restore(&mut self, checkpoint: Checkpoint) {
        self.store.undo(checkpoint.store);
        self.owned.truncate(checkpoint.owned as usize);
        self.unfolded = checkpoint.unfolded;
    }

    /// The start of a new use of `clause`. Parameters past `arguments` have no value.
    pub(super) fn enter(&mut self, clause: usize, arguments: &[Entry]) -> Place {
        self.unfolded += 1;
        let frame = self.store.frame(arguments, self.program.clauses[clause].variables);
        Place { clause: clause as u32, position: 0, frame }
    }

    /// The values of the formula's free variables.
    pub(super) fn stack(&self) -> Vec<Entry> {
        self.program.query.arguments.iter().copied().map(Entry::Known).collect()
    }

    /// The atom at `place` and those after it.
    pub(super) fn rest(&self, place: Place) -> &'a [Atom] {
        &self.program.clauses[place.clause as usize].atoms[place.position as usize..]
    }

    pub(super) fn operands(&self, place: Place) -> impl Iterator<Item = Entry> {
        let operands = &self.rest(place)[0].operands;
        operands.iter().map(move |operand| self.store.get(place.frame, *operand))
    }

    /// Imposes the equation or disequation at `place`.
    pub(super) fn compare(&mut self, place: Place) -> bool {
        let atom = &self.rest(place)[0];
        let [a, b] = [0, 1].map(|side| self.store.get(place.frame, atom.operands[side]));
        let holds =
            if atom.form == Form::Same { self.store.same(a, b) } else { self.store.differ(a, b) };
        holds || self.fail(place)
    }

    /// The cell after `previous`, or else the first, that the atom at `place` might describe.
    pub(super) fn candidate(&self, place: Place, previous: Option<CellId>) -> Option<CellId> {
        let mut operands = self.operands(place);
        if let Some(Entry::Known(address)) = operands.next() {
            return self.snapshot.cell_at(address).filter(|_| previous.is_none());
        }
        let holders = operands.filter_map(|entry| match entry {
            Entry::Known(value) => Some(self.holders_of(value)),
            Entry::Open(_) => None,
        });
        let Some(holders) = holders.min_by_key(|holders| holders.len()) else {
            return self.owned.next_free(self.rest(place)[0].operands.len() - 1, previous);
        };
        holders.get(holders.partition_point(|(_, cell)| Some(*cell) <= previous)).map(|held| held.1)
    }

    fn holders_of(&self, value: ValueId) -> &[(ValueId, CellId)] {
        let holders = self.holders.get_or_init(|| {
            let held = |cell| self.snapshot.fields(cell).iter().map(move |value| (*value, cell));
            let mut holders: Vec<_> = self.snapshot.cells().flat_map(held).collect();
            holders.sort_unstable();
            holders
        });
        let from = &holders[holders.partition_point(|held| held.0 < value)..];
        &from[..from.partition_point(|held| held.0 == value)]
    }

    /// Makes `cell` the one that the atom at `place` describes.
    pub(super) fn claim(&mut self, place: Place, cell: Option<CellId>) -> bool {
        let Some(cell) = cell else { return self.fail(place) };
        let (operands, fields) = (&self.rest(place)[0].operands, self.snapshot.fields(cell));
        let values = [self.snapshot.address(cell)].into_iter().chain(fields.iter().copied());
        let before = self.store.mark();
        let fits = operands.len() == fields.len() + 1
            && operands.iter().zip(values).all(|(operand, value)| {
                self.store.same(self.store.get(place.frame, *operand), Entry::Known(value))
            });
        if fits && self.owned.take(cell) {
            return true;
        }
        self.store.undo(before);
        self.fail(place)
    }

    /// Whether the cells that are owned are enough.
    pub(super) fn is_complete(&mut self) -> bool {
        let Some(cell) = self.owned.any_free().filter(|_| self.extent == Extent::Whole) else {
            return true;
        };
        self.blame.leftover(self.progress(u32::MAX, false), cell);
        false
    }

    /// Notes that the atom at `place` does not hold, and gives `false`.
    pub(super) fn fail(&mut self, place: Place) -> bool {
        let is_cell = self.rest(place)[0].form == Form::Cell;
        let progress = self.progress(place.position, is_cell);
        if self.blame.is_passed_by(progress) {
            let is_taken = is_cell
                && matches!(self.operands(place).next(), Some(Entry::Known(address))
                    if self.snapshot.cell_at(address).is_some_and(|cell| self.owned.contains(cell)));
            let variables = 0..self.program.clauses[place.clause as usize].variables as u32;
            let values = variables.map(|variable| self.store.get(place.frame, Some(variable)));
            self.blame.atom(progress, place, values, is_taken);
        }
        false
    }

    fn progress(&self, position: u32, is_cell: bool) -> Progress {
        Progress { owned: self.owned.cells().len(), unfolded: self.unfolded, position, is_cell }
    }
}
