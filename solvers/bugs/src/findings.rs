//! The checks that are still open, and what happens when a run fails one.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Instant;

use hornpipe_core::interpret::{Code, Domain, Machine, Outcome, Witness};
use hornpipe_logic::CheckId;

use crate::limits;
use crate::shrink::shrink;

pub(crate) struct Findings<'a> {
    code: &'a Code<'a>,
    open: BTreeSet<CheckId>,
    /// Witnesses that OCaml's integers cannot repeat, which wait in case a better one turns up.
    too_big: BTreeMap<CheckId, Witness>,
    deadline: Option<Instant>,
    found: &'a mut dyn FnMut(Witness),
}

impl<'a> Findings<'a> {
    pub(crate) fn new(
        code: &'a Code<'a>,
        open: &[CheckId],
        deadline: Option<Instant>,
        found: &'a mut dyn FnMut(Witness),
    ) -> Self {
        let open = open.iter().copied().collect();
        Self { code, open, too_big: BTreeMap::new(), deadline, found }
    }

    pub(crate) fn is_complete(&self) -> bool {
        self.open.is_empty()
    }

    pub(crate) fn is_over(&self) -> bool {
        self.is_complete() || self.deadline.is_some_and(|deadline| deadline <= Instant::now())
    }

    /// Runs `entry` for at most `steps`, and reports the failure of an open check.
    pub(crate) fn run<D: Domain>(
        &mut self,
        machine: &mut Machine<D>,
        entry: Option<usize>,
        steps: u64,
    ) -> Outcome {
        let outcome = machine.run(entry, limits(steps));
        if let Outcome::Failed { check, .. } = outcome
            && self.open.contains(&check)
        {
            let answers = machine.answers().to_vec();
            self.consider(Witness { check, entry, answers, limits: limits(machine.steps()) });
        }
        outcome
    }

    fn consider(&mut self, witness: Witness) {
        if self.too_big.contains_key(&witness.check) && !witness.fits_machine_integers(self.code) {
            return;
        }
        let witness = shrink(self.code, witness);
        if witness.fits_machine_integers(self.code) {
            self.report(witness);
        } else {
            self.too_big.insert(witness.check, witness);
        }
    }

    /// Reports the witnesses that are waiting for a better one.
    pub(crate) fn settle_for_big_integers(&mut self) {
        std::mem::take(&mut self.too_big).into_values().for_each(|witness| self.report(witness));
    }

    fn report(&mut self, witness: Witness) {
        if self.open.remove(&witness.check) {
            (self.found)(witness);
        }
    }
}
