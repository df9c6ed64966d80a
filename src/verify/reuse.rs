//! What an earlier search has established about a part that has not changed since.

use std::collections::{BTreeMap, BTreeSet};

use hornpipe_core::Program;
use hornpipe_core::interpret::Witness;
use hornpipe_logic::CheckId;

use super::{Basis, Decision, Part, Tactics};
use crate::queue::wire;
use crate::termination::Argument;

/// The results that hold wherever in the sources the part stands. Their evidence has been checked.
#[derive(Clone, Debug, Default)]
pub(crate) struct Known {
    pub(super) proved: BTreeMap<CheckId, Basis>,
    pub(super) unused: BTreeSet<CheckId>,
    /// These are replayed again, which gives them their places.
    pub(super) witnesses: BTreeMap<CheckId, Witness>,
    pub(super) arguments: BTreeMap<CheckId, Vec<Argument>>,
}

impl Known {
    /// What to remember it by.
    pub(super) fn key(program: &Program, tactics: Tactics) -> Vec<u8> {
        wire::encode(&(program.essence(), tactics.termination, tactics.engine))
    }

    /// Adds the results of another search, which may have been cut short.
    pub(super) fn and(mut self, part: &Part) -> Self {
        self.arguments.extend(part.arguments.clone());
        for (check, decision) in part.decisions.iter_enumerated() {
            match decision {
                Decision::Proved(basis) => _ = self.proved.insert(check, *basis),
                Decision::Unused => _ = self.unused.insert(check),
                Decision::Fails(witness, _) => _ = self.witnesses.insert(check, witness.clone()),
                Decision::Diverges(_) | Decision::Unknown(_) => {}
            }
        }
        self
    }

    pub(super) fn settles(&self, check: CheckId) -> bool {
        self.proved.contains_key(&check) || self.unused.contains(&check)
    }
}
