//! The first-order Horn engine.
//!
//! [`schedule`] says which strategies to try and for how long, and [`solve`] runs one of them.

mod engine;
mod graph;
mod guess;
mod oracle;
mod sample;
mod statistics;
mod strategy;
mod tidy;
mod unroll;
mod view;

pub use engine::solve;
pub use oracle::SmtOracle;
pub use statistics::{Phase, Statistics};
pub use strategy::{Slice, Strategy, schedule};
pub use tidy::tidy;
