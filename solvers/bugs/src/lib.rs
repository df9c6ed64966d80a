//! Searches for failing runs.
//!
//! [`quick`] tries small inputs for a fraction of a millisecond. [`search`] goes on until a
//! deadline, with ever longer random runs, and with runs whose inputs an SMT solver picks so that
//! they take a new path. Both count their work in steps and queries, not in time, so they find
//! the same witnesses on every machine.

mod explore;
mod findings;
mod lassos;
mod path;
mod random;
mod recurrent;
mod reproducer;
mod shadow;
mod shrink;

use std::time::Instant;

use hornpipe_core::Program;
use hornpipe_core::interpret::{Code, Limits, Witness};
use hornpipe_logic::CheckId;

use crate::explore::Explorer;
use crate::findings::Findings;
pub use crate::lassos::{LassoClient, Lassos};
use crate::random::Tester;
pub use crate::reproducer::reproducer;

/// The steps that [`quick`] spends.
const QUICK_STEPS: u64 = 40_000;
/// The steps of random runs in the first round of [`search`]. Each round doubles them.
const FIRST_ROUND_STEPS: u64 = 300_000;
/// The steps in the longest round, and so in the longest run.
const LAST_ROUND_STEPS: u64 = FIRST_ROUND_STEPS << 7;
/// About how many steps take as long as finding and following one new path.
const STEPS_PER_PATH: u64 = 10_000;

/// Why [`search`] ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Finish {
    /// Every open check fails.
    AllFound,
    /// Every path was followed to its end. No evidence comes with this, so it is not a proof.
    Exhausted,
    /// The deadline passed, or the paths that are left are too long to follow.
    Incomplete,
}

/// Tries a few hundred small inputs, without a solver, and calls `found` once for each of the
/// `open` checks that fails.
pub fn quick(program: &Program, open: &[CheckId], mut found: impl FnMut(Witness)) {
    let code = Code::new(program);
    let mut findings = Findings::new(&code, open, None, &mut found);
    let mut tester = Tester::new(&code, 0);
    tester.round(QUICK_STEPS * tester.weight, &mut findings);
}

/// Searches until `deadline`, and calls `found` once for each of the `open` checks that fails.
pub fn search(
    program: &Program,
    open: &[CheckId],
    deadline: Instant,
    mut found: impl FnMut(Witness),
) -> Finish {
    let code = Code::new(program);
    let mut findings = Findings::new(&code, open, Some(deadline), &mut found);
    let mut tester = Tester::new(&code, 1);
    let mut explorer = Explorer::new(&code, open, deadline);
    let mut steps = FIRST_ROUND_STEPS;
    while !findings.is_over() && !explorer.is_exhausted() && !tester.is_spent() {
        tester.round(steps, &mut findings);
        explorer.round(steps / STEPS_PER_PATH, &mut findings);
        findings.settle_for_big_integers();
        steps = LAST_ROUND_STEPS.min(2 * steps);
    }
    if findings.is_complete() {
        Finish::AllFound
    } else if explorer.is_exhausted() || tester.is_exhausted() {
        Finish::Exhausted
    } else {
        Finish::Incomplete
    }
}

/// The limits of a run of this many steps, which keep a search within some tens of megabytes.
fn limits(steps: u64) -> Limits {
    Limits { steps, depth: 1 << 19, cells: 1 << 21 }
}

/// What a run can call after the top level.
fn entries(program: &Program) -> Vec<Option<usize>> {
    match program.entries.len() {
        0 => vec![None],
        count => (0..count).map(Some).collect(),
    }
}
