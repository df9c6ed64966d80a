//! Stand-ins for the parts of the front end that are not there yet.

use std::collections::BTreeSet;

use hornpipe_core::Program;
use hornpipe_logic::hochc::{Problem, Typing};
use hornpipe_logic::{CheckId, Diagnostic, Model, Name, Span};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Encoding {
    Refined,
    Measured,
    Exact,
}

pub(crate) struct Translation {
    pub(crate) problem: Problem,
    pub(crate) used_checks: BTreeSet<CheckId>,
}

impl Translation {
    pub(crate) fn types(&self, _: &[Typing], _: &Model) -> Vec<(Name, String)> {
        Vec::new()
    }
}

pub(crate) fn translate(_: &Program, _: Encoding) -> Result<Translation, Diagnostic> {
    Err(Diagnostic::new(Span::default(), "programs are not translated yet"))
}

pub(crate) fn read_horus(_: &[u8]) -> Result<Problem, Diagnostic> {
    Err(Diagnostic::new(Span::default(), "Horus's syntax is not read yet"))
}
