//! Tells when the last steps of a run can be repeated for ever.
//!
//! Those steps have seen only the variables and the cells that they used. Suppose that they leave
//! a copy of all that, under other addresses, among the cells that they used or made. As values
//! are only compared, the same steps can follow on the copy, and they then leave a copy again.

use hornpipe_logic::heap::Constant;
use hornpipe_logic::pointer::Cells;
use rustc_hash::{FxHashMap, FxHashSet};

/// The clock of a run, and when things last happened by it.
#[derive(Clone, Debug, Default)]
pub(super) struct History {
    pub(super) clock: u64,
    /// When each cell was last made, read, written or freed.
    pub(super) used: FxHashMap<Constant, u64>,
    /// When an arbitrary value was last an address that the run knew. A copy may have none such.
    pub(super) coincidence: Option<u64>,
}

/// The visits of a run to the head of one loop, or its nested calls of one procedure.
#[derive(Clone, Debug, Default)]
pub(super) struct Trail {
    visits: u64,
    /// The first, second, fourth, eighth... visit, as in Brent's search for cycles.
    landmarks: Vec<Landmark>,
}

#[derive(Clone, Debug)]
struct Landmark {
    time: u64,
    variables: Vec<Option<Constant>>,
    cells: Cells,
}

impl Trail {
    /// Adds a visit with these live `variables`, and gives the number of steps that can be repeated.
    pub(super) fn visit(
        &mut self,
        variables: Vec<Option<Constant>>,
        cells: &Cells,
        history: &History,
    ) -> Option<u64> {
        let earlier = self.landmarks.iter().rfind(|it| it.recurs(&variables, cells, history));
        let period = earlier.map(|landmark| history.clock - landmark.time);
        self.visits += 1;
        if self.visits.is_power_of_two() {
            self.landmarks.push(Landmark { time: history.clock, variables, cells: cells.clone() });
        }
        period
    }

    /// Takes back the last visit, as its call has returned.
    pub(super) fn retreat(&mut self) {
        if self.visits.is_power_of_two() {
            self.landmarks.pop();
        }
        self.visits -= 1;
    }
}

impl Landmark {
    fn recurs(&self, variables: &[Option<Constant>], cells: &Cells, history: &History) -> bool {
        let is_used = |address| history.used.get(&address).is_some_and(|last| *last >= self.time);
        let pairs = self.variables.iter().zip(variables);
        if history.coincidence >= Some(self.time)
            || pairs.clone().any(|(old, new)| old.is_some() != new.is_some())
        {
            return false;
        }
        let mut pending: Vec<_> = pairs.filter_map(|(old, new)| old.zip(*new)).collect();
        let mut copy_of = FxHashMap::from_iter([(Constant::NIL, Constant::NIL)]);
        let mut copies = FxHashSet::from_iter([Constant::NIL]);
        while let Some((old, new)) = pending.pop() {
            match copy_of.insert(old, new) {
                Some(known) if known == new => continue,
                None if copies.insert(new) => {}
                _ => return false,
            }
            if is_used(old) {
                match self.cells.get(&old).zip(cells.get(&new)) {
                    Some((before, after)) if is_used(new) && before.len() == after.len() => {
                        pending.extend(before.iter().copied().zip(after.iter().copied()));
                    }
                    _ => return false,
                }
            }
        }
        true
    }
}
