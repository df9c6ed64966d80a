//! What is said about sequents, and about a concrete heap.

use hornpipe_check::satisfaction::{Algorithm, Class, Fault};
use hornpipe_logic::{Cause, Outcome};
use serde::Serialize;

use crate::sequent::{CounterModel, ProofGraph, Verdict};

/// The sequents of one input.
#[derive(Clone, Debug, Serialize)]
pub struct SequentsReport {
    pub(super) verdict: Answer,
    pub(super) goals: Vec<SequentReport>,
}

/// One sequent.
#[derive(Clone, Debug, Serialize)]
pub struct SequentReport {
    pub(super) line: usize,
    pub(super) sequent: String,
    pub(super) verdict: Answer,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub(super) frames: Vec<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) counter_model: Option<CounterModel>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) reason: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) warning: Option<String>,
}

/// Of several, the greatest counts.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Answer {
    Proved,
    Unknown,
    Refuted,
}

impl SequentReport {
    /// The verdict on `sequent`, which stands on `line`.
    pub(crate) fn new(line: usize, sequent: String, verdict: Verdict) -> Self {
        let (frames, counter_model, reason, warning) = Default::default();
        let bare = Self {
            line,
            sequent,
            verdict: Answer::Unknown,
            frames,
            counter_model,
            reason,
            warning,
        };
        match verdict {
            Outcome::Proved(ProofGraph { frames, warning, .. }) => {
                Self { verdict: Answer::Proved, frames, warning, ..bare }
            }
            Outcome::Refuted(model) => {
                Self { verdict: Answer::Refuted, counter_model: Some(model), ..bare }
            }
            Outcome::Unknown(cause) => Self { reason: Some(cause.to_string()), ..bare },
        }
    }
}

impl FromIterator<SequentReport> for SequentsReport {
    fn from_iter<I: IntoIterator<Item = SequentReport>>(goals: I) -> Self {
        let goals: Vec<_> = goals.into_iter().collect();
        Self {
            verdict: goals.iter().map(|goal| goal.verdict).fold(Answer::Proved, Ord::max),
            goals,
        }
    }
}

/// Whether a concrete heap satisfies a formula.
#[derive(Clone, Debug, Serialize)]
pub struct HeapReport {
    #[serde(flatten)]
    pub(super) verdict: Satisfaction,
    pub(super) cells: usize,
    pub(super) class: Vec<&'static str>,
    pub(super) algorithm: &'static str,
}

#[derive(Clone, Debug, Serialize)]
#[serde(tag = "verdict", rename_all = "snake_case")]
pub(super) enum Satisfaction {
    Holds,
    Fails { message: String, address: Option<String> },
    Unknown { reason: String },
}

impl HeapReport {
    /// What `algorithm` found of a heap with so many cells.
    pub(crate) fn new(
        cells: usize,
        class: Class,
        algorithm: Algorithm,
        found: Result<Option<Fault>, Cause>,
    ) -> Self {
        let verdict = match found {
            Ok(None) => Satisfaction::Holds,
            Ok(Some(Fault { address, message })) => {
                Satisfaction::Fails { message, address: address.map(|address| address.to_string()) }
            }
            Err(cause) => Satisfaction::Unknown { reason: cause.to_string() },
        };
        Self { verdict, cells, class: class.names(), algorithm: algorithm.name() }
    }
}
