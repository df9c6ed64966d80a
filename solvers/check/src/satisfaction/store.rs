//! Variables that may not have a value yet, under equations and disequations.
//!
//! There are always values to spare, so disequations can be met unless the two sides are the same.

use hornpipe_logic::heap::{NIL, ValueId};

use super::program::Operand;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(super) enum Entry {
    Known(ValueId),
    /// The variable with this number, which has no value.
    Open(u32),
}

/// Where the variables of one use of a clause begin.
#[derive(Clone, Copy, Debug)]
pub(super) struct Frame(u32);

/// A state to return to.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Mark {
    slots: u32,
    bound: u32,
    apart: u32,
}

#[derive(Debug, Default)]
pub(super) struct Store {
    /// An open variable refers to itself.
    slots: Vec<Entry>,
    /// Whether a disequation may mention the variable.
    watched: Vec<bool>,
    bound: Vec<u32>,
    apart: Vec<[Entry; 2]>,
}

impl Store {
    pub(super) fn mark(&self) -> Mark {
        let [slots, bound, apart] = [self.slots.len(), self.bound.len(), self.apart.len()];
        Mark { slots: slots as u32, bound: bound as u32, apart: apart as u32 }
    }

    pub(super) fn undo(&mut self, mark: Mark) {
        for variable in self.bound.drain(mark.bound as usize..) {
            self.slots[variable as usize] = Entry::Open(variable);
        }
        self.slots.truncate(mark.slots as usize);
        self.watched.truncate(mark.slots as usize);
        self.apart.truncate(mark.apart as usize);
    }

    /// Makes `variables` variables, of which the first are `arguments`.
    pub(super) fn frame(&mut self, arguments: &[Entry], variables: usize) -> Frame {
        let start = self.slots.len();
        self.slots.extend(arguments);
        self.slots.extend((self.slots.len()..start + variables).map(|n| Entry::Open(n as u32)));
        self.watched.resize(self.slots.len(), false);
        Frame(start as u32)
    }

    pub(super) fn get(&self, frame: Frame, operand: Operand) -> Entry {
        operand.map_or(Entry::Known(NIL), |variable| self.resolve(Entry::Open(frame.0 + variable)))
    }

    pub(super) fn resolve(&self, mut entry: Entry) -> Entry {
        while let Entry::Open(variable) = entry
            && self.slots[variable as usize] != entry
        {
            entry = self.slots[variable as usize];
        }
        entry
    }

    /// Adds an equation, and says whether there is still a solution.
    pub(super) fn same(&mut self, a: Entry, b: Entry) -> bool {
        let (a, b) = (self.resolve(a), self.resolve(b));
        let (Entry::Open(variable), value) = (a.max(b), a.min(b)) else { return a == b };
        if a == b {
            return true;
        }
        self.slots[variable as usize] = value;
        self.bound.push(variable);
        if !self.watched[variable as usize] {
            return true;
        }
        self.watch(value);
        self.apart.iter().all(|[a, b]| self.resolve(*a) != self.resolve(*b))
    }

    /// Adds a disequation, and says whether there is still a solution.
    pub(super) fn differ(&mut self, a: Entry, b: Entry) -> bool {
        let (a, b) = (self.resolve(a), self.resolve(b));
        if a != b && matches!(a.max(b), Entry::Open(_)) {
            self.watch(a);
            self.watch(b);
            self.apart.push([a, b]);
        }
        a != b
    }

    fn watch(&mut self, entry: Entry) {
        if let Entry::Open(variable) = entry {
            self.watched[variable as usize] = true;
        }
    }

    /// All that is known of `entries`, which are resolved.
    pub(super) fn pattern(&self, entries: impl IntoIterator<Item = Entry>) -> Pattern {
        let mut open = indexmap::IndexSet::<u32, rustc_hash::FxBuildHasher>::default();
        let entries = entries.into_iter().map(|entry| match entry {
            Entry::Open(variable) => Entry::Open(open.insert_full(variable).0 as u32),
            known => known,
        });
        let entries = entries.collect();
        let rename = |entry| match self.resolve(entry) {
            Entry::Open(variable) => open.get_index_of(&variable).map(|n| Entry::Open(n as u32)),
            known => Some(known),
        };
        let apart = self.apart.iter().filter_map(|[a, b]| {
            let (a, b) = (rename(*a)?, rename(*b)?);
            matches!(a.max(b), Entry::Open(_)).then_some([a.min(b), a.max(b)])
        });
        let mut apart: Vec<_> = apart.collect();
        apart.sort_unstable();
        apart.dedup();
        Pattern { entries, spares: open.len(), apart }
    }

    /// Makes `operands` fit `pattern`, and says whether they can.
    pub(super) fn impose(&mut self, pattern: &Pattern, frame: Frame, operands: &[Operand]) -> bool {
        let spares = self.frame(&[], pattern.spares);
        let place = |entry: &Entry| match entry {
            Entry::Open(spare) => Entry::Open(spares.0 + spare),
            known => *known,
        };
        let mut pairs = operands.iter().zip(&pattern.entries);
        pairs.all(|(operand, entry)| self.same(self.get(frame, *operand), place(entry)))
            && pattern.apart.iter().all(|[a, b]| self.differ(place(a), place(b)))
    }
}

/// A set of tuples of values: each place has a value, or a spare that stands for any value that
/// meets the disequations. Spares are numbered from zero, so patterns of one length are finitely
/// many.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) struct Pattern {
    entries: Vec<Entry>,
    spares: usize,
    apart: Vec<[Entry; 2]>,
}

impl Pattern {
    pub(super) fn size(&self) -> usize {
        self.entries.len() + self.apart.len()
    }
}
