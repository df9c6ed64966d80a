//! Transformations of Horn clauses, with no solver.

mod draft;
mod focus;
mod formula;
pub mod higher;
mod passes;
mod way_back;
mod widen;

pub use focus::{Focus, Lens, Sharpness, Union};
pub use passes::simplify;
pub use way_back::{Oracle, WayBack};
pub use widen::{Widening, widen};
