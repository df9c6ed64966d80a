//! The engines that work on the specialised program, for the checks that clauses cannot see.

use std::collections::BTreeSet;
use std::sync::Arc;
use std::time::Duration;

use hornpipe_core::{Aspect, Inlining, Program, specialise};
use hornpipe_logic::{CheckId, pointer};

use super::{Basis, Tactics};
use crate::Limits;
use crate::ladder::Doubt;
use crate::pointer::{self as heap, Prover};
use crate::queue::{Agenda, Obligation, Reply};

/// How far their bids are lowered. The heap engine proves assertions too, and the ladder rarely
/// can in a program with cells.
const PRECEDENCE: Duration = Duration::from_millis(100);

pub(super) struct Specialists {
    source: Arc<Program>,
    /// The checks that the specialised program has.
    present: BTreeSet<CheckId>,
    pub(super) heap: Option<Prover>,
}

/// What an obligation of the [`Specialists`] is for.
pub(super) enum Step {
    Heap(heap::Step),
}

impl Specialists {
    /// `None` if `source` has no work for them.
    pub(super) fn new(
        source: &Arc<Program>,
        tactics: Tactics,
        limits: Limits,
    ) -> Option<Result<Self, Doubt>> {
        let has = |aspect| source.checks_of(aspect).next().is_some();
        let is_needed = has(Aspect::Heap) || has(Aspect::Temporal);
        is_needed.then(|| {
            let shared = Arc::clone(source);
            let program = limits.run(move || specialise(&shared, Inlining::Eager));
            let program: Arc<pointer::Program> =
                program.map_err(Doubt::Unsolved)?.map_err(Doubt::Untranslatable)?.into();
            let heap = has(Aspect::Heap).then(|| Prover::new(Arc::clone(&program), tactics.detail));
            let mut present = program.checks();
            present.extend(program.procedures.iter().flat_map(|it| it.temporal_checks()));
            Ok(Self { source: Arc::clone(source), present, heap })
        })
    }

    /// What proves `check`, or why nothing here does. `None` if it is not their business.
    pub(super) fn result(&self, check: CheckId) -> Option<Result<Basis, Doubt>> {
        let (checks, is_present) = (&self.source.checks, self.present.contains(&check));
        match checks[check].kind.aspect() {
            Aspect::Heap | Aspect::Temporal if !is_present => Some(Ok(Basis::Specialisation)),
            Aspect::Temporal => None,
            _ if !is_present => None,
            _ => Some(
                self.heap.as_ref()?.result(check).map(Basis::Heap).map_err(|gap| gap.doubt(checks)),
            ),
        }
    }

    /// What their clock would show after their next obligation, if they have one.
    pub(super) fn bid(&self) -> Option<Duration> {
        Some(self.heap.as_ref()?.bid()?.saturating_sub(PRECEDENCE))
    }
}

impl Agenda for Specialists {
    type Purpose = Step;

    fn next(&mut self) -> Option<Obligation<Step>> {
        Some(self.heap.as_mut()?.next()?.map(Step::Heap))
    }

    fn record(&mut self, Step::Heap(step): Step, reply: Reply) {
        if let Some(heap) = &mut self.heap {
            heap.record(step, reply);
        }
    }

    fn wants(&self, Step::Heap(step): &Step) -> bool {
        self.heap.as_ref().is_some_and(|heap| heap.wants(step))
    }
}
