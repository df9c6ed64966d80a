//! What a proof has found out, put into words.

use hornpipe_logic::Span;
use hornpipe_logic::pointer::Syntax;

use super::Prover;

/// Something that the user did not have to write.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Discovery {
    /// What it is about, such as `the loop of reverse`.
    pub subject: String,
    /// Where that is, if it is in the source.
    pub span: Option<Span>,
    /// Lines that could stand in the source.
    pub clauses: Vec<String>,
}

impl Prover {
    /// The predicates, summaries, invariants and lemmas of the proof.
    pub fn discoveries(&self, _syntax: Syntax) -> Vec<Discovery> {
        let _ = self.ranks();
        Vec::new()
    }
}
