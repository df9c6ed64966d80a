//! Makes a model fit to be read.

use std::time::Instant;

use hornpipe_logic::{Model, System};

/// A model of `system` with small formulas, made from `model`.
pub fn tidy(_system: &System, model: &Model, _deadline: Instant) -> Model {
    model.clone()
}
