//! The caps on memory that are set from outside, and what happens on reaching one.

mod address_space;
mod exhaustion;
mod group;
mod room;
mod spare;

pub use self::address_space::roomy_thread;
pub(crate) use self::address_space::{affordable_jobs, deep_thread};
pub use self::exhaustion::heed_memory_caps;
pub(crate) use self::exhaustion::{Role, allocation_failed, heed_as, stopping_if_exhausted};
pub(crate) use self::group::{kills_for_memory, volunteer_for_killing};
pub(crate) use self::room::{Deep, with_room};
pub(crate) use self::spare::detach;

/// The memory that this process has in use.
pub(crate) fn resident_bytes() -> u64 {
    memory_stats::memory_stats().map_or(0, |used| used.physical_mem as u64)
}

/// Whether this process has more than `bytes` resident, or is about to reach a cap.
pub(crate) fn uses_more_than(bytes: u64) -> bool {
    /// About what can be allocated before the next look.
    const MARGIN: u64 = 32 << 20;
    let nears = |used: usize, cap: Option<u64>| cap.is_some_and(|cap| used as u64 + MARGIN > cap);
    memory_stats::memory_stats().is_some_and(|used| {
        used.physical_mem as u64 > bytes
            || nears(used.physical_mem, group::cap())
            || nears(used.virtual_mem, address_space::cap())
    })
}
