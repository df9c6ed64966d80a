//! The commands that a script of either logic may give.

use super::Problem;
use super::sexp::{Form, Sexp};
use crate::Span;

/// A command that calls for an answer.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Command<P = Problem> {
    /// `check-sat`, or Z3's `query`.
    Solve(P),
    /// `get-model`, for the latest problem.
    GetModel(Span),
    /// `get-proof`, for the latest problem.
    GetProof(Span),
    /// `get-info`, with its keyword, such as `:reason-unknown`.
    GetInfo(String),
    /// `echo`, with its string as written, in quotes.
    Echo(String),
}

impl<P> Command<P> {
    /// The command that `sexp` is, if it asks about something else than satisfiability.
    pub(super) fn inquiry(sexp: &Sexp) -> Option<Self> {
        Some(match sexp.as_call()? {
            ("get-model", []) => Self::GetModel(sexp.span),
            ("get-proof", []) => Self::GetProof(sexp.span),
            ("get-info", [Sexp { form: Form::Keyword(key), .. }]) => Self::GetInfo((*key).into()),
            ("echo", [Sexp { form: Form::Text(text), .. }]) => Self::Echo((*text).into()),
            _ => return None,
        })
    }

    /// The same command, about a changed problem.
    pub fn map<Q>(self, change: impl FnOnce(P) -> Q) -> Command<Q> {
        match self {
            Self::Solve(problem) => Command::Solve(change(problem)),
            Self::GetModel(span) => Command::GetModel(span),
            Self::GetProof(span) => Command::GetProof(span),
            Self::GetInfo(key) => Command::GetInfo(key),
            Self::Echo(text) => Command::Echo(text),
        }
    }
}
