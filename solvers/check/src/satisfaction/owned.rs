//! The cells that have been accounted for.

use std::hash::BuildHasher;

use hornpipe_logic::heap::{CellId, Snapshot};
use rustc_hash::FxBuildHasher;

/// A set of cells that grows and shrinks like a stack.
pub(super) struct Owned {
    cells: Vec<CellId>,
    bits: Vec<u64>,
    hash: u64,
    /// The free cells of each width form a ring, with a link of no cell to start from. A cell that
    /// is taken out keeps its neighbours, and so can be put back.
    rings: Vec<Link>,
    total: usize,
}

#[derive(Clone, Copy)]
struct Link {
    before: u32,
    after: u32,
}

impl Owned {
    pub(super) fn new(snapshot: &Snapshot) -> Self {
        let total = snapshot.cells().len();
        let widths =
            snapshot.cells().map(|cell| snapshot.fields(cell).len() + 1).max().unwrap_or(0);
        let alone = |link| Link { before: link as u32, after: link as u32 };
        let rings = (0..total + widths).map(alone).collect();
        let bits = vec![0; total.div_ceil(64)];
        let mut owned = Self { cells: Vec::new(), bits, hash: 0, rings, total };
        for cell in snapshot.cells() {
            let start = total + snapshot.fields(cell).len();
            owned.rings[cell.index()] = Link { after: start as u32, ..owned.rings[start] };
            owned.relink(cell);
        }
        owned
    }

    pub(super) fn cells(&self) -> &[CellId] {
        &self.cells
    }

    pub(super) fn bits(&self) -> &[u64] {
        &self.bits
    }

    /// Depends on the set, and not on its order.
    pub(super) fn hash(&self) -> u64 {
        self.hash
    }

    pub(super) fn contains(&self, cell: CellId) -> bool {
        self.bits[cell.index() / 64] >> (cell.index() % 64) & 1 == 1
    }

    /// Adds a cell, unless it is there already.
    pub(super) fn take(&mut self, cell: CellId) -> bool {
        if self.contains(cell) {
            return false;
        }
        let Link { before, after } = self.rings[cell.index()];
        self.rings[before as usize].after = after;
        self.rings[after as usize].before = before;
        self.cells.push(cell);
        self.toggle(cell);
        true
    }

    /// Keeps the first `count` cells.
    pub(super) fn truncate(&mut self, count: usize) {
        while self.cells.len() > count
            && let Some(cell) = self.cells.pop()
        {
            self.relink(cell);
            self.toggle(cell);
        }
    }

    fn relink(&mut self, cell: CellId) {
        let Link { before, after } = self.rings[cell.index()];
        self.rings[before as usize].after = cell.raw();
        self.rings[after as usize].before = cell.raw();
    }

    fn toggle(&mut self, cell: CellId) {
        self.bits[cell.index() / 64] ^= 1 << (cell.index() % 64);
        self.hash ^= FxBuildHasher.hash_one((cell, cell));
    }

    /// The free cell of `width` that follows the free cell `previous`, or else the first.
    pub(super) fn next_free(&self, width: usize, previous: Option<CellId>) -> Option<CellId> {
        let next = self.rings.get(previous.map_or(self.total + width, CellId::index))?.after;
        ((next as usize) < self.total).then(|| CellId::from_raw(next))
    }

    pub(super) fn any_free(&self) -> Option<CellId> {
        (0..self.rings.len() - self.total).find_map(|width| self.next_free(width, None))
    }
}
