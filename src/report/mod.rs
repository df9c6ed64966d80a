//! What is said about an input, as data. It serialises to the JSON of `docs/json.md`.

mod breach;
mod check;
mod counterexample;
mod dossier;
mod effects;
mod explanation;
mod goal;
mod html;
mod listing;
mod pointer;
mod program;
mod sarif;
mod sequent;
mod termination;
mod text;

use std::path::Path;
use std::time::Instant;

use hornpipe_logic::{Cause, Diagnostic};
use serde::Serialize;

pub use self::breach::{Events, Initially};
pub use self::check::{CheckReport, CheckResult};
pub use self::counterexample::{Chosen, Counterexample, Frame, Named, Taken};
pub use self::dossier::Examined;
pub use self::effects::{EffectReport, Effects};
pub use self::explanation::Explanation;
pub use self::goal::{GoalReport, RunEnding, RunReport};
pub(crate) use self::html::head;
pub use self::html::html;
pub use self::program::{FunctionType, Inferred, ProgramReport, Typing, Verdict, Warning};
pub use self::sarif::Sarif;
pub use self::sequent::{HeapReport, SequentReport, SequentsReport};
pub use self::termination::{Cycle, Measured};
pub use self::text::{Page, Results, Survey, Totals};
use crate::queue::Attempt;
use crate::source::{Location, Sources};

/// The version of the JSON format. Adding a field does not change it.
pub const FORMAT_VERSION: u32 = 1;

/// How a command ends. Of several, the greatest counts.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Status {
    /// Proved, answered, run or written.
    Success,
    /// There is no answer.
    Unknown,
    /// Refuted, or failed.
    Refuted,
    /// The input or the usage is rejected.
    Rejected,
    /// hornpipe is at fault.
    Internal,
}

impl Status {
    /// The process's exit status.
    pub fn code(self) -> i32 {
        match self {
            Self::Success => 0,
            Self::Refuted => 1,
            Self::Rejected => 2,
            Self::Unknown => 3,
            Self::Internal => 4,
        }
    }

    /// What it says of a program.
    pub fn verdict(self) -> &'static str {
        match self {
            Self::Success => "safe",
            Self::Refuted => "unsafe",
            other => other.answer(),
        }
    }

    /// What it says of a goal.
    pub fn answer(self) -> &'static str {
        match self {
            Self::Success => "proved",
            Self::Refuted => "refuted",
            Self::Rejected => "rejected",
            Self::Unknown => "unknown",
            Self::Internal => "internal error",
        }
    }
}

/// All that is said about one input.
#[derive(Clone, Debug, Serialize)]
pub struct Report<T> {
    version: u32,
    /// The input, as it was named.
    pub file: String,
    /// What was found, or why nothing was.
    #[serde(flatten)]
    pub result: Findings<T>,
    /// The wall-clock time that it took.
    pub milliseconds: f64,
    /// Where the time went.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub attempts: Vec<TimedAttempt>,
}

/// The body of a [`Report`].
#[derive(Clone, Debug, Serialize)]
#[serde(untagged)]
pub enum Findings<T> {
    /// The command's own results.
    Found(T),
    /// It did not get that far.
    Halted(Halt),
}

impl<T> Report<T> {
    /// The report on work that began at `started` and ends now.
    pub(crate) fn new(
        file: &Path,
        started: Instant,
        result: Result<T, Halt>,
        attempts: Vec<Attempt>,
    ) -> Self {
        let milliseconds = |time: std::time::Duration| time.as_micros() as f64 / 1e3;
        let timed = |attempt: Attempt| TimedAttempt {
            title: attempt.title,
            result: attempt.result,
            start: milliseconds(attempt.started - started),
            milliseconds: milliseconds(attempt.time),
        };
        Self {
            version: FORMAT_VERSION,
            file: file.display().to_string(),
            result: result.map_or_else(Findings::Halted, Findings::Found),
            milliseconds: milliseconds(started.elapsed()),
            attempts: attempts.into_iter().map(timed).collect(),
        }
    }

    /// The same, without saying where the time went.
    pub fn without_attempts(self) -> Self {
        Self { attempts: Vec::new(), ..self }
    }
}

/// An [`Attempt`], timed from the start of its input.
#[derive(Clone, Debug, Serialize)]
pub struct TimedAttempt {
    /// What was asked.
    pub title: String,
    /// What came of it.
    pub result: String,
    /// When it began, in milliseconds.
    pub start: f64,
    /// How long it took.
    pub milliseconds: f64,
}

/// Why an input has no results at all.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[serde(tag = "verdict", rename_all = "snake_case")]
pub enum Halt {
    /// The input is at fault.
    Rejected {
        /// What is wrong.
        message: String,
        /// Where, unless it is the file as a whole.
        location: Option<Box<Location>>,
    },
    /// A limit was reached first.
    Unknown {
        /// Which one.
        message: String,
    },
    /// hornpipe is at fault.
    InternalError {
        /// What went wrong.
        message: String,
    },
}

impl Halt {
    /// A complaint about a place in `sources`.
    pub fn located(diagnostic: Diagnostic, sources: &Sources) -> Self {
        let location = Some(Box::new(sources.locate(diagnostic.span)));
        Self::Rejected { message: diagnostic.message, location }
    }

    /// A complaint that has no place.
    pub fn rejected(message: impl Into<String>) -> Self {
        Self::Rejected { message: message.into(), location: None }
    }

    /// The complaint about a file that cannot be read.
    pub(crate) fn unreadable(path: &Path, cause: impl std::fmt::Display) -> Self {
        Self::rejected(format!("cannot read {}: {cause}", path.display()))
    }

    /// The place that is at fault, if there is one.
    pub fn location(&self) -> Option<&Location> {
        match self {
            Self::Rejected { location, .. } => location.as_deref(),
            Self::Unknown { .. } | Self::InternalError { .. } => None,
        }
    }

    /// What has happened.
    pub fn message(&self) -> &str {
        let (Self::Rejected { message, .. }
        | Self::Unknown { message }
        | Self::InternalError { message }) = self;
        message
    }

    /// The status to end with.
    pub fn status(&self) -> Status {
        match self {
            Self::Rejected { .. } => Status::Rejected,
            Self::Unknown { .. } => Status::Unknown,
            Self::InternalError { .. } => Status::Internal,
        }
    }
}

impl std::fmt::Display for Halt {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.location().map_or(Ok(()), |place| write!(f, "{place}: "))?;
        f.write_str(self.message())
    }
}

impl std::error::Error for Halt {}

impl From<Cause> for Halt {
    fn from(cause: Cause) -> Self {
        match cause {
            Cause::Crashed(message) => Self::InternalError { message },
            cause => Self::Unknown { message: cause.to_string() },
        }
    }
}
