//! The engines that work on the specialised program, for the checks that clauses cannot see.

use std::collections::BTreeSet;
use std::sync::Arc;
use std::time::Duration;

use hornpipe_core::{Aspect, Inlining, Program};
use hornpipe_logic::CheckId;

use super::{Basis, Tactics};
use crate::ladder::Doubt;
use crate::pointer::{self as heap, Prover};
use crate::queue::{Agenda, Obligation, Queue, Reply};
use crate::{Limits, temporal};

/// How far their bids are lowered. The heap engine proves assertions too, and the ladder rarely
/// can in a program with cells.
const PRECEDENCE: Duration = Duration::from_millis(100);

pub(super) struct Specialists {
    source: Arc<Program>,
    /// The checks that the specialised program has.
    present: BTreeSet<CheckId>,
    /// There is one if the program has cells or heap contracts, and `traces` then follows it.
    pub(super) heap: Option<Prover>,
    pub(super) traces: temporal::Prover,
}

/// What an obligation of the [`Specialists`] is for.
pub(super) enum Step {
    Heap(heap::Step),
    Traces(temporal::Step),
}

impl Specialists {
    /// `None` if `source` has no work for them.
    pub(super) fn new(
        queue: &Queue,
        source: &Arc<Program>,
        tactics: Tactics,
        limits: Limits,
    ) -> Option<Result<Self, Doubt>> {
        let has = |aspect| source.checks_of(aspect).next().is_some();
        let is_needed = has(Aspect::Heap) || has(Aspect::Temporal);
        is_needed.then(|| {
            let program = heap::specialise(queue, source, Inlining::Eager, limits)?;
            let has_cells = has(Aspect::Heap) || heap::has_cells(&program, limits)?;
            let heap = has_cells.then(|| Prover::new(Arc::clone(&program), tactics.detail));
            let mut present = program.checks();
            let temporal = || program.procedures.iter().flat_map(|it| it.temporal_checks());
            present.extend(temporal());
            let mut traces = temporal::Prover::new(temporal());
            if !has_cells {
                traces.follow(&program);
            }
            Ok(Self { source: Arc::clone(source), present, heap, traces })
        })
    }

    /// What proves `check`, or why nothing here does. `None` if it is not their business.
    pub(super) fn result(&self, check: CheckId) -> Option<Result<Basis, Doubt>> {
        let (checks, is_present) = (&self.source.checks, self.present.contains(&check));
        match checks[check].kind.aspect() {
            Aspect::Heap | Aspect::Temporal if !is_present => Some(Ok(Basis::Specialisation)),
            Aspect::Temporal => {
                let proved = self.traces.result(check, self.heap.as_ref());
                Some(proved.map(|_| Basis::Traces).map_err(|gap| gap.doubt(checks)))
            }
            _ if !is_present => None,
            _ => Some(
                self.heap.as_ref()?.result(check).map(Basis::Heap).map_err(|gap| gap.doubt(checks)),
            ),
        }
    }

    /// What their clock would show after their next obligation, if they have one.
    pub(super) fn bid(&self) -> Option<Duration> {
        let bids = self.heap.iter().filter_map(Prover::bid).chain(self.traces.bid());
        Some(bids.min()?.saturating_sub(PRECEDENCE))
    }
}

impl Agenda for Specialists {
    type Purpose = Step;

    fn next(&mut self) -> Option<Obligation<Step>> {
        let rival = self.traces.bid().unwrap_or(Duration::MAX);
        match self.heap.as_mut().filter(|heap| heap.bid().is_some_and(|bid| bid <= rival)) {
            Some(heap) => Some(heap.next()?.map(Step::Heap)),
            None => Some(self.traces.next()?.map(Step::Traces)),
        }
    }

    fn record(&mut self, step: Step, reply: Reply) {
        match (step, &mut self.heap) {
            (Step::Traces(step), _) => self.traces.record(step, reply),
            (Step::Heap(step), Some(heap)) => {
                heap.record(step, reply);
                if let Ok(reduction) = heap.reduction() {
                    self.traces.follow(&reduction.program);
                }
            }
            (Step::Heap(_), None) => {}
        }
    }

    fn wants(&self, step: &Step) -> bool {
        match step {
            Step::Heap(step) => self.heap.as_ref().is_some_and(|heap| heap.wants(step)),
            Step::Traces(step) => self.traces.wants(step),
        }
    }
}
