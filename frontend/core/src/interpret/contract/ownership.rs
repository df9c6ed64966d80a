//! Which cells the running code may use.
//!
//! Every call with a heap contract gets a mark above all earlier ones, and puts it on the cells of
//! its `requires` and on those that it makes. So a cell may be used exactly when its mark is at
//! least that of the innermost call, and nothing has to be handed back on return.

use hornpipe_logic::CheckId;
use serde::{Deserialize, Serialize};

use crate::interpret::code::Tag;
use crate::interpret::value::Block;

pub(super) type Mark = u64;

/// The marks below this one are those of freed cells: each is the check of its `free`.
const OUTERMOST: Mark = 1 << 32;
/// The mark of the blocks that terms make, which are not part of the heap.
const UNMARKED: Mark = Mark::MAX;

/// Why a cell may not be used.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Misuse {
    /// The `free` with this check has released it.
    Freed(CheckId),
    /// The `requires` of the call does not own it.
    Foreign,
    /// A formula has already counted it.
    Shared,
    /// The value is a constant.
    Constant,
}

/// What a structural comparison does when it comes to two cells.
#[derive(Clone, Copy, Default, PartialEq)]
pub(in crate::interpret) enum CellComparison {
    /// It reads them.
    #[default]
    Contents,
    /// It compares their addresses.
    Addresses,
    /// It reads them and notes the first that may not be used.
    Checked(Option<Misuse>),
}

/// The cells of one call.
#[derive(Clone, Copy)]
pub(super) struct Footprint {
    pub mark: Mark,
    pub size: usize,
}

pub(in crate::interpret) struct Ownership {
    /// By the address of a cell's first field.
    marks: Vec<Mark>,
    /// Every cell, oldest first.
    cells: Vec<(Tag, Block)>,
    current: Footprint,
    latest: Mark,
}

impl Default for Ownership {
    fn default() -> Self {
        let current = Footprint { mark: OUTERMOST, size: 0 };
        Self { marks: Vec::new(), cells: Vec::new(), current, latest: OUTERMOST }
    }
}

impl Ownership {
    pub(super) fn clear(&mut self) {
        self.marks.clear();
        self.cells.clear();
        (self.current, self.latest) = (Footprint { mark: OUTERMOST, size: 0 }, OUTERMOST);
    }

    /// How many cells the running call has.
    pub(super) fn size(&self) -> usize {
        self.current.size
    }

    pub(super) fn cells(&self) -> &[(Tag, Block)] {
        &self.cells
    }

    /// Notes a cell that the running call has made.
    pub(super) fn allocate(&mut self, tag: Tag, block: Block) {
        self.add(tag, block, self.current.mark);
        self.current.size += 1;
    }

    /// Notes a cell that comes from outside, and so belongs to no call until one claims it.
    pub(in crate::interpret) fn receive(&mut self, tag: Tag, block: Block) {
        self.add(tag, block, OUTERMOST);
        self.current.size += usize::from(self.current.mark == OUTERMOST);
    }

    fn add(&mut self, tag: Tag, block: Block, mark: Mark) {
        self.marks.resize(block.start as usize, UNMARKED);
        self.marks.push(mark);
        self.cells.push((tag, block));
    }

    pub(super) fn mark_of(&self, block: Block) -> Mark {
        self.marks.get(block.start as usize).copied().unwrap_or(UNMARKED)
    }

    /// Whether the running call may use a cell.
    pub(in crate::interpret) fn check(&self, block: Block) -> Result<(), Misuse> {
        match self.mark_of(block) {
            freed @ ..OUTERMOST => Err(Misuse::Freed(CheckId::new(freed as usize))),
            mark if mark < self.current.mark => Err(Misuse::Foreign),
            _ => Ok(()),
        }
    }

    pub(super) fn free(&mut self, block: Block, check: CheckId) -> Result<(), Misuse> {
        self.claim(block, check.raw().into())?;
        self.current.size = self.current.size.saturating_sub(1);
        Ok(())
    }

    /// A mark with which a formula can count the cells that it describes.
    pub(super) fn fresh_mark(&mut self) -> Mark {
        self.latest += 1;
        self.latest
    }

    /// Puts `mark` on a cell of the running call that does not have it yet. Returns the old one.
    pub(super) fn claim(&mut self, block: Block, mark: Mark) -> Result<Mark, Misuse> {
        match self.mark_of(block) {
            _ if block.len == 0 => Err(Misuse::Constant),
            UNMARKED => Err(Misuse::Foreign),
            old if old == mark && mark > OUTERMOST => Err(Misuse::Shared),
            old => self.check(block).map(|()| self.restore(block, mark)).map(|()| old),
        }
    }

    pub(super) fn restore(&mut self, block: Block, mark: Mark) {
        self.marks[block.start as usize] = mark;
    }

    /// Hands the claimed cells to a call, and returns what the caller is left with.
    pub(super) fn enter(&mut self, claimed: Footprint) -> Footprint {
        let caller = std::mem::replace(&mut self.current, claimed);
        Footprint { size: caller.size.saturating_sub(claimed.size), ..caller }
    }

    /// Gives the caller all the cells of the call that ends.
    pub(super) fn leave(&mut self, caller: Footprint) {
        self.current = Footprint { size: caller.size + self.current.size, ..caller };
    }
}
