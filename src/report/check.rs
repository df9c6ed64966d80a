//! What is said about one check.

use hornpipe_core::{Check, CheckKind};
use serde::Serialize;

use super::{Counterexample, Explanation};
use crate::source::{Location, Sources};

/// One check and its result.
#[derive(Clone, Debug, Serialize)]
pub struct CheckReport {
    /// How it can fail, as an identifier.
    pub kind: &'static str,
    /// What must hold there, in words.
    pub claim: String,
    /// Where it is.
    pub location: Location,
    /// The `requires` or `after` clause that a call must meet.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub clause: Option<Location>,
    /// Its result.
    #[serde(flatten)]
    pub result: CheckResult,
}

/// The result of a check.
#[derive(Clone, Debug, Serialize)]
#[serde(tag = "result", rename_all = "snake_case")]
pub enum CheckResult {
    /// It never fails.
    Proved {
        /// The rung whose clauses show it, or `run`.
        by: &'static str,
    },
    /// This run fails there.
    Fails(Box<Counterexample>),
    /// No entry can call the function that it is in.
    Unused,
    /// Neither a proof nor a failing run was found.
    Unknown(Explanation),
}

/// A [`CheckResult`] without its evidence. Of several, the greatest counts.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Standing {
    Unused,
    Proved,
    Unknown,
    Fails,
}

impl Standing {
    pub(super) const ALL: [Self; 4] = [Self::Unused, Self::Proved, Self::Unknown, Self::Fails];

    pub(super) fn name(self) -> &'static str {
        match self {
            Self::Unused => "unused",
            Self::Proved => "proved",
            Self::Unknown => "unknown",
            Self::Fails => "fails",
        }
    }

    /// How many of `checks` have each standing, in the order of [`Self::ALL`].
    pub(super) fn count<'a>(checks: impl IntoIterator<Item = &'a CheckReport>) -> [usize; 4] {
        let mut counts = [0; 4];
        checks.into_iter().for_each(|check| counts[check.standing() as usize] += 1);
        counts
    }
}

impl CheckReport {
    pub(super) fn new(check: &Check, result: CheckResult, sources: &Sources) -> Self {
        let (kind, claim) = match &check.kind {
            CheckKind::Assertion => ("assertion", "the assertion holds".into()),
            CheckKind::MissingCase => ("missing_case", "some case matches".into()),
            CheckKind::DivisionByZero => ("division_by_zero", "the divisor is not zero".into()),
            CheckKind::IndexOutOfBounds => ("index_out_of_bounds", "the index is in bounds".into()),
            CheckKind::Raise => ("raise", "the exception does not escape".into()),
            CheckKind::Library(name) => ("library", format!("no exception escapes from {name}")),
            CheckKind::Requires(_) | CheckKind::HeapRequires(_) => {
                ("requires", "the call meets its precondition".into())
            }
            CheckKind::Ensures | CheckKind::HeapEnsures => {
                ("ensures", "the postcondition holds".into())
            }
            CheckKind::Access => ("access", "the cell may be used".into()),
            CheckKind::Free => ("free", "the cell may be freed".into()),
            CheckKind::Leak => ("leak", "no cell is leaked".into()),
            CheckKind::After(_) => ("after", "the call comes after the right events".into()),
            CheckKind::Emits => ("emits", "every trace is in the effect".into()),
            CheckKind::Satisfies => ("satisfies", "every trace satisfies the formula".into()),
            CheckKind::Termination => ("termination", "it terminates".into()),
        };
        let clause = match check.kind {
            CheckKind::Requires(clause)
            | CheckKind::HeapRequires(clause)
            | CheckKind::After(clause) => Some(sources.locate(clause)),
            _ => None,
        };
        Self { kind, claim, location: sources.locate(check.span), clause, result }
    }

    pub(super) fn standing(&self) -> Standing {
        match self.result {
            CheckResult::Unused => Standing::Unused,
            CheckResult::Proved { .. } => Standing::Proved,
            CheckResult::Unknown(_) => Standing::Unknown,
            CheckResult::Fails(_) => Standing::Fails,
        }
    }

    /// Whether it is unknown only because another check fails.
    pub(super) fn is_cut_short(&self) -> bool {
        matches!(self.result, CheckResult::Unknown(Explanation { is_cut_short: true, .. }))
    }

    /// Its result in one line, such as `division by zero`.
    pub fn headline(&self) -> String {
        match &self.result {
            CheckResult::Proved { .. } => self.claim.clone(),
            CheckResult::Fails(run) => run.message.clone(),
            CheckResult::Unused => "no entry calls the function that this check is in".into(),
            CheckResult::Unknown(_) => format!("cannot tell whether {}", self.claim),
        }
    }

    /// What is the same for this check in every program that its file is part of.
    pub(super) fn identity(&self) -> String {
        let clause = self.clause.as_ref().map(ToString::to_string).unwrap_or_default();
        format!("{} {} {clause}", self.location, self.claim)
    }
}
