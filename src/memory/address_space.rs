//! Sizes stacks by the cap on address space (`ulimit -v`), against which they count in full
//! although few of their pages are ever touched.

use std::thread::Builder;

/// The stack of every thread where there is no cap.
const FULL_STACK: u64 = 1 << 30;

/// How much of a cap is set aside for each job. Its two [`roomy_thread`]s take a quarter of that.
const SPACE_PER_JOB: u64 = 128 << 20;

/// The most bytes that this process may map.
pub(super) fn cap() -> Option<u64> {
    // `ulimit -d` counts stacks and heap too.
    let limits = [libc::RLIMIT_AS, libc::RLIMIT_DATA].into_iter().filter_map(|resource| {
        let mut limit = libc::rlimit { rlim_cur: 0, rlim_max: 0 };
        // SAFETY: the pointer is to a live `rlimit`.
        let is_known = unsafe { libc::getrlimit(resource, &raw mut limit) } == 0;
        (is_known && limit.rlim_cur != libc::RLIM_INFINITY).then_some(limit.rlim_cur)
    });
    limits.min()
}

/// A thread that can copy, encode and drop whatever an accepted input becomes.
pub fn roomy_thread() -> Builder {
    with_stack(cap().map(|_| SPACE_PER_JOB / 8))
}

/// A thread that can also compile and solve, which takes far larger frames. Under a cap it gets a
/// sixth of the space that is left, which at 1 GB covers the deepest input that is accepted.
pub(crate) fn deep_thread() -> Builder {
    let mapped = || memory_stats::memory_stats().map_or(0, |used| used.virtual_mem as u64);
    with_stack(cap().map(|cap| cap.saturating_sub(mapped()) / 6))
}

fn with_stack(bytes: Option<u64>) -> Builder {
    Builder::new().stack_size(bytes.unwrap_or(FULL_STACK).min(FULL_STACK) as usize)
}

/// As many of the `wanted` jobs as there is room for, and at least one.
pub(crate) fn affordable_jobs(wanted: usize) -> usize {
    cap().map_or(wanted, |cap| wanted.min((cap / SPACE_PER_JOB) as usize)).max(1)
}
