//! Places in input files, and complaints about them.

use serde::{Deserialize, Serialize};

index_vec::define_index_type! {
    /// A place that can fail. Queries carry it, so that each check has a result of its own.
    pub struct CheckId = u32;
}

/// A range of bytes in one of the files that were given together.
#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize,
)]
pub struct Span {
    /// The file's position among them.
    pub file: u32,
    /// The offset of the first byte.
    pub start: u32,
    /// The offset after the last byte.
    pub end: u32,
}

/// Why an input is rejected.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error, Serialize, Deserialize)]
#[error("{message}")]
pub struct Diagnostic {
    /// The place at fault.
    pub span: Span,
    /// What is wrong there, and how to repair it where that is known.
    pub message: String,
}

impl Diagnostic {
    /// A complaint about `span`.
    pub fn new(span: Span, message: impl Into<String>) -> Self {
        Self { span, message: message.into() }
    }
}
