//! What is said about a higher-order Horn problem, and about a single run.

use serde::Serialize;

use super::{CheckReport, Events, Explanation, Named, Warning};
use crate::prove::Conclusion;
use crate::source::Sources;

/// Whether a problem's goal can hold.
#[derive(Clone, Debug, Serialize)]
#[serde(tag = "verdict", rename_all = "snake_case")]
pub enum GoalReport {
    /// It cannot.
    Proved {
        /// The rung whose clauses show it.
        by: &'static str,
        /// Its relations and their refinement types, if they were asked for.
        #[serde(skip_serializing_if = "Option::is_none")]
        types: Option<Vec<Named>>,
    },
    /// It does.
    Refuted {
        /// The values of its outermost variables.
        witness: Vec<Named>,
    },
    /// Neither was shown.
    Unknown(Explanation),
}

impl GoalReport {
    /// Puts `conclusion` into words.
    pub(crate) fn new(conclusion: Conclusion, sources: &Sources) -> Self {
        match conclusion {
            Conclusion::Proved(rung, types) => Self::Proved {
                by: rung.name(),
                types: types.map(|types| types.into_iter().map(Named::from).collect()),
            },
            Conclusion::Refuted(values) => {
                Self::Refuted { witness: values.into_iter().map(Named::from).collect() }
            }
            Conclusion::Unknown(doubt) => Self::Unknown(Explanation::new(&doubt, sources)),
        }
    }
}

/// How a run ends.
#[derive(Clone, Debug, Serialize)]
#[serde(tag = "verdict", rename_all = "snake_case")]
pub enum RunEnding {
    /// With a value.
    Returned {
        /// The value, in OCaml's syntax.
        value: String,
    },
    /// With a call of `exit`.
    Exited,
    /// With a failure.
    Failed {
        /// The check that fails.
        check: Box<CheckReport>,
    },
    /// With neither, at a limit or at something that is not determined.
    Unknown {
        /// Which.
        message: String,
    },
}

/// What a run does.
#[derive(Clone, Debug, Serialize)]
pub struct RunReport {
    /// How it ends.
    #[serde(flatten)]
    pub ending: RunEnding,
    /// Its events, if there are any.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub trace: Option<Events>,
    /// What is allowed but probably a mistake.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub warnings: Vec<Warning>,
}

impl From<RunEnding> for RunReport {
    fn from(ending: RunEnding) -> Self {
        Self { ending, trace: None, warnings: Vec::new() }
    }
}
