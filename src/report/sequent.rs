//! What is said about sequents, and about a concrete heap.

use hornpipe_check::satisfaction::{Algorithm, Class, Fault};
use hornpipe_logic::{Cause, Outcome};
use serde::Serialize;

use super::text::{BAD, DOUBTFUL, GOOD, count, equation};
use super::{Page, Results, Status};
use crate::sequent::{CounterModel, HeapCell, ProofGraph, Verdict};

/// The most cells of a counter-model that are shown. JSON and `--proof` have them all.
const CELLS_SHOWN: usize = 24;

/// The sequents of one input.
#[derive(Clone, Debug, Serialize)]
pub struct SequentsReport {
    verdict: Standing,
    goals: Vec<SequentReport>,
}

/// One sequent.
#[derive(Clone, Debug, Serialize)]
pub struct SequentReport {
    line: usize,
    sequent: String,
    verdict: Standing,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    frames: Vec<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    counter_model: Option<CounterModel>,
    #[serde(skip_serializing_if = "Option::is_none")]
    reason: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    warning: Option<String>,
}

/// Of several, the greatest counts.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
enum Standing {
    Proved,
    Unknown,
    Refuted,
}

impl SequentReport {
    /// The verdict on `sequent`, which stands on `line`.
    pub fn new(line: usize, sequent: String, verdict: Verdict) -> Self {
        let (frames, counter_model, reason, warning) = Default::default();
        let bare = Self {
            line,
            sequent,
            verdict: Standing::Unknown,
            frames,
            counter_model,
            reason,
            warning,
        };
        match verdict {
            Outcome::Proved(ProofGraph { frames, warning, .. }) => {
                Self { verdict: Standing::Proved, frames, warning, ..bare }
            }
            Outcome::Refuted(model) => {
                Self { verdict: Standing::Refuted, counter_model: Some(model), ..bare }
            }
            Outcome::Unknown(cause) => Self { reason: Some(cause.to_string()), ..bare },
        }
    }

    fn show_details(&self, page: &mut Page) {
        if let Some(warning) = &self.warning {
            page.headline(DOUBTFUL, "Warning", warning);
        }
        page.details("why", self.reason.clone());
        page.details("rest", self.frames.clone());
        let Some(CounterModel { stack, heap, trace, residue }) = &self.counter_model else {
            return;
        };
        page.details("with", stack.iter().map(equation));
        page.details("on", trace.clone()).details("rest", residue.clone());
        heap.iter().for_each(|heap| page.heap(heap));
    }
}

impl Page {
    /// A line of details with the first cells of `heap`.
    pub(super) fn heap(&mut self, heap: &[HeapCell]) {
        let rest = match heap.len() {
            0 => Some("empty".into()),
            cells => (cells > CELLS_SHOWN).then(|| format!("and {} more", cells - CELLS_SHOWN)),
        };
        self.details("heap", heap.iter().take(CELLS_SHOWN).map(ToString::to_string).chain(rest));
    }
}

impl FromIterator<SequentReport> for SequentsReport {
    fn from_iter<I: IntoIterator<Item = SequentReport>>(goals: I) -> Self {
        let goals: Vec<_> = goals.into_iter().collect();
        Self {
            verdict: goals.iter().map(|goal| goal.verdict).fold(Standing::Proved, Ord::max),
            goals,
        }
    }
}

impl Standing {
    fn announce(self, page: &mut Page, subject: &str, rest: &str) {
        match self {
            Self::Proved => page.summary(subject, GOOD, "proved", rest),
            Self::Unknown => page.summary(subject, DOUBTFUL, "unknown", rest),
            Self::Refuted => page.summary(subject, BAD, "refuted", rest),
        }
    }
}

impl Results for SequentsReport {
    fn status(&self) -> Status {
        match self.verdict {
            Standing::Proved => Status::Success,
            Standing::Unknown => Status::Unknown,
            Standing::Refuted => Status::Refuted,
        }
    }

    fn show(&self, page: &mut Page, file: &str, time: &str) {
        if let [goal] = &self.goals[..] {
            goal.verdict.announce(page, file, &format!("({}) in {time}", goal.sequent));
            return goal.show_details(page);
        }
        for goal in &self.goals {
            goal.verdict.announce(
                page,
                &format!("{file}:{}", goal.line),
                &format!("({})", goal.sequent),
            );
            goal.show_details(page);
        }
        let proved = self.goals.iter().filter(|goal| goal.verdict == Standing::Proved).count();
        let all = count(self.goals.len(), "sequent");
        self.verdict.announce(page, file, &format!("({proved} of {all} proved) in {time}"));
    }
}

/// Whether a concrete heap satisfies a formula.
#[derive(Clone, Debug, Serialize)]
pub struct HeapReport {
    #[serde(flatten)]
    verdict: Satisfaction,
    cells: usize,
    class: Vec<&'static str>,
    algorithm: &'static str,
}

#[derive(Clone, Debug, Serialize)]
#[serde(tag = "verdict", rename_all = "snake_case")]
enum Satisfaction {
    Holds,
    Fails { message: String, address: Option<String> },
    Unknown { reason: String },
}

impl HeapReport {
    /// What `algorithm` found of a heap with so many cells.
    pub fn new(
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

impl Results for HeapReport {
    fn status(&self) -> Status {
        match self.verdict {
            Satisfaction::Holds => Status::Success,
            Satisfaction::Fails { .. } => Status::Refuted,
            Satisfaction::Unknown { .. } => Status::Unknown,
        }
    }

    fn show(&self, page: &mut Page, file: &str, time: &str) {
        let class = if self.class.is_empty() { "general".into() } else { self.class.join("+") };
        let rest =
            format!("({}, {class}, {}) in {time}", count(self.cells, "cell"), self.algorithm);
        let (style, word, why) = match &self.verdict {
            Satisfaction::Holds => (GOOD, "holds", None),
            Satisfaction::Fails { message, .. } => (BAD, "fails", Some(message)),
            Satisfaction::Unknown { reason } => (DOUBTFUL, "unknown", Some(reason)),
        };
        page.summary(file, style, word, &rest);
        page.details("why", why.cloned());
    }
}
