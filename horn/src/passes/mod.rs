//! The passes that keep a system's answer, and their order.

mod arguments;
mod flatten;
mod inline;
mod partial;
mod prune;
mod split;

use hornpipe_logic::System;

use crate::WayBack;
use crate::draft::Draft;

/// How often the passes are repeated at most.
const ROUNDS: usize = 30;

/// A smaller and plainer system with the same answer. Queries keep their checks.
///
/// The result has no selector and no division but by a constant other than zero. Where those are
/// unspecified it allows them any value, so a derivation that depends on one does not come back.
pub fn simplify(system: &System) -> (System, WayBack) {
    let mut draft = Draft::new(system);
    draft.flatten_datatypes();
    draft.simplified()
}

impl Draft {
    pub(crate) fn simplified(mut self) -> (System, WayBack) {
        self.shrink();
        self.expand_divisions();
        self.finish()
    }

    pub(crate) fn shrink(&mut self) {
        for _ in 0..ROUNDS {
            self.prune();
            self.inline();
            let mut changed = self.drop_determined_arguments();
            changed |= self.prune();
            changed |= self.drop_unused_arguments();
            if !changed && !self.split_on_arguments() {
                break;
            }
        }
    }
}
