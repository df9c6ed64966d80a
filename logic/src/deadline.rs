//! Divides the time that is left.

use std::time::Instant;

/// The end of the first of `parts` equal parts of the time until `deadline`.
pub fn part_way(deadline: Instant, parts: usize) -> Instant {
    let now = Instant::now();
    now + deadline.saturating_duration_since(now) / parts as u32
}
