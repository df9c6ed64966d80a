//! Searches for failing runs.

mod reproducer;

pub use reproducer::reproducer;
