//! What is said when there is no answer.

use hornpipe_logic::Cause;
use serde::Serialize;

use crate::ladder::Doubt;
use crate::source::Sources;

/// Why there is no answer.
#[derive(Clone, Debug, Serialize)]
pub struct Explanation {
    /// What stood in the way.
    pub reason: String,
    /// What would help.
    pub help: &'static str,
    /// Whether it is only that another check fails.
    #[serde(skip)]
    pub is_cut_short: bool,
}

impl Explanation {
    /// Puts `doubt` into words.
    pub(crate) fn new(doubt: &Doubt, sources: &Sources) -> Self {
        let (reason, help) = match doubt {
            Doubt::Unsolved(cause) => (cause.to_string(), help(cause)),
            Doubt::Untranslatable(diagnostic) => (
                format!("{} ({})", diagnostic.message, sources.locate(diagnostic.span)),
                "write that part of the program in another way",
            ),
            Doubt::Derivable => (
                "the clauses let it fail, but no failing run was found".into(),
                "it may rest on what proofs do not track, such as floats and bit operations, or \
                 fail only on a very long run",
            ),
            Doubt::Heap(reason) => (
                reason.clone(),
                "mend any failure first; then a contract for a helper, or a stronger one",
            ),
            Doubt::Assumes(span) => (
                format!("its proof assumes another check ({})", sources.locate(*span)),
                "settle that one first",
            ),
            Doubt::CutShort => (
                "it was set aside, as another check fails".into(),
                "mend that failure and verify again",
            ),
        };
        Self { reason, help, is_cut_short: *doubt == Doubt::CutShort }
    }
}

fn help(cause: &Cause) -> &'static str {
    match cause {
        Cause::Timeout => "a longer --timeout, or a simpler or stronger claim",
        Cause::OutOfMemory => "a higher --memory",
        Cause::GaveUp(_) => "a simpler or stronger claim, in linear arithmetic if it can be",
        Cause::Unconfirmed(_) | Cause::Crashed(_) => {
            "another --engine or --backend may avoid this fault of a solver; please report it"
        }
    }
}
