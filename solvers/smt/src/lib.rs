//! The binding to Z3.
