//! The first-order Horn engine.
