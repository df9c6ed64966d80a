//! Divides a program by its entries, so that each part can be verified, and remembered, by itself.
//!
//! A run is the top level and then one entry, so the runs of the parts are those of the program.

mod copy;
mod essence;

use self::copy::TopLevel;
use crate::Program;

/// A program with fewer expressions than this is verified faster as a whole.
const SMALL: usize = 600;

/// The numbers of parts to try, most first.
const COUNTS: [usize; 2] = [64, 8];

/// How much larger than the program its parts may be together, as they repeat what they share.
const MOST_REPETITION: usize = 4;

impl Program {
    /// Programs that have each entry of this one once, and only what those entries need.
    ///
    /// A part's numbering does not depend on anything that it leaves out. Its checks are equal to
    /// those that they stand for, and a check that is in no part is unused.
    pub fn parts(&self) -> Vec<Program> {
        let top_level = TopLevel::of(self);
        let whole = top_level.copy(&self.entries);
        if self.entries.len() < 2 || whole.exprs.len() < SMALL {
            return vec![whole];
        }
        let divide = |count: usize| {
            let mut room = MOST_REPETITION * whole.exprs.len();
            let groups = self.entries.chunks(self.entries.len().div_ceil(count));
            let parts = groups.map(|entries| {
                let part = top_level.copy(entries);
                room = room.checked_sub(part.exprs.len())?;
                Some(part)
            });
            parts.collect()
        };
        COUNTS.into_iter().find_map(divide).unwrap_or_else(|| vec![whole])
    }
}
