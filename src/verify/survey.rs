//! The agenda for a whole program: the searches of its parts, which bid for each free slot.

use std::sync::Arc;
use std::time::Instant;

use hornpipe_core::Program;
use itertools::Itertools;

use super::Verified;
use super::search::{Purpose, Search};
use crate::observer::{Observer, Tally};
use crate::queue::{Agenda, Finding, Obligation, Reply};
use crate::report::ProgramReport;
use crate::source::Sources;

pub(super) struct Survey<'a> {
    pub(super) program: &'a Arc<Program>,
    pub(super) sources: &'a Sources,
    pub(super) searches: Vec<Search>,
    pub(super) told: Option<Tally>,
}

impl Survey<'_> {
    fn interim(&self) -> Option<ProgramReport> {
        let parts = self.searches.iter().map(|search| search.decisions(false)).try_collect();
        let verified = Verified { program: Arc::clone(self.program), parts: parts.ok()? };
        Some(ProgramReport::new(&verified, self.sources))
    }
}

impl Agenda for Survey<'_> {
    /// With the position of the search.
    type Purpose = (usize, Purpose);

    fn next(&mut self) -> Option<Obligation<Self::Purpose>> {
        let bids = self.searches.iter_mut().enumerate();
        let bids = bids.filter_map(|(position, search)| Some((search.bid()?, position)));
        let ((_, line), position) = bids.min_by_key(|((amount, _), _)| *amount)?;
        Some(self.searches[position].accept(line)?.map(|purpose| (position, purpose)))
    }

    fn record(&mut self, (position, purpose): Self::Purpose, reply: Reply) {
        self.searches[position].record(purpose, reply);
    }

    fn wants(&self, (position, purpose): &Self::Purpose) -> bool {
        self.searches[*position].wants(purpose)
    }

    fn notice(&mut self, (position, _): &Self::Purpose, Finding::Failure(witness): Finding) {
        self.searches[*position].replay(witness);
    }

    fn tell(&mut self, observer: &dyn Observer) {
        let mut told = self.told;
        let tally: Tally = self.searches.iter().map(Search::tally).sum();
        tally.tell(&mut told, observer, Some(&|| self.interim()));
        self.told = told;
    }

    /// A failure in one part is the verdict on all.
    fn cut_off(&self) -> Option<Instant> {
        self.searches.iter().filter_map(Search::after_failure).min()
    }
}
