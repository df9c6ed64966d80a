//! Stand-ins for the parts of the front end that are not there yet.

use hornpipe_logic::hochc::Problem;
use hornpipe_logic::{Diagnostic, Span};

pub(crate) fn read_horus(_: &[u8]) -> Result<Problem, Diagnostic> {
    Err(Diagnostic::new(Span::default(), "Horus's syntax is not read yet"))
}
