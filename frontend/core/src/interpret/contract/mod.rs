//! Checks specifications as a run goes, and makes up the heaps and histories that entries start from.

mod calls;
mod clause;
mod compile;
mod decide;
mod events;
mod generate;
mod guess;
mod history;
mod initial;
mod monitor;
mod ownership;
mod progress;
mod satisfy;
mod shared;
mod store;

pub(super) use self::clause::Contracts;
pub use self::initial::{InitialHeap, ShownCell};
pub use self::monitor::{Breach, OpenCall};
pub(super) use self::monitor::{Monitor, Watch};
pub(super) use self::ownership::CellComparison;
pub use self::ownership::Misuse;
