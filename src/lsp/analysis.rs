//! What is known of one version of a document, and the work that adds to it.
//!
//! An edit drops the whole [`Analysis`]. That cancels its jobs, and leaves nothing stale to show.

use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use hornpipe::report::{Halt, ProgramReport};
use hornpipe::{Definition, Tally};
use lsp_types::Diagnostic;

use super::diagnostics;
use super::job::{Job, JobId, Results, Update};
use super::text::Text;

/// A check waits this long, as cancelling it costs a worker, and some edits come in bursts.
const DEBOUNCE: Duration = Duration::from_millis(10);

/// Until then the editor keeps the marks of the version before, unless a failure is found. A quick
/// check thus causes no flicker.
const QUIET: Duration = Duration::from_millis(300);

/// Something that a job finds out.
pub(super) enum Stage<T> {
    Waiting,
    Running(Job),
    Done(T),
}

impl<T> Stage<T> {
    pub(super) fn is_waiting(&self) -> bool {
        matches!(self, Self::Waiting)
    }

    pub(super) fn job(&self) -> Option<JobId> {
        if let Self::Running(job) = self { Some(job.id) } else { None }
    }

    pub(super) fn done(&self) -> Option<&T> {
        if let Self::Done(result) = self { Some(result) } else { None }
    }
}

/// How a check has ended.
#[derive(PartialEq)]
pub(super) enum Ending {
    Finished,
    /// By the user.
    Stopped,
}

pub(super) struct Analysis {
    pub(super) created: Instant,
    /// Whether the user has typed in this very document, and so is waiting for it.
    pub(super) is_urgent: bool,
    pub(super) check: Stage<Ending>,
    pub(super) tally: Tally,
    pub(super) results: Results,
    pub(super) definitions: Stage<Vec<Definition>>,
    pub(super) inference: Stage<Result<Box<ProgramReport>, Halt>>,
    /// The program's other files, once they are known.
    files: Option<Vec<PathBuf>>,
    is_published: bool,
}

impl Analysis {
    pub(super) fn new(is_urgent: bool) -> Self {
        Self {
            created: Instant::now(),
            is_urgent,
            check: Stage::Waiting,
            tally: Tally::default(),
            results: Results::default(),
            definitions: Stage::Waiting,
            inference: Stage::Waiting,
            files: None,
            is_published: false,
        }
    }

    /// When the check may start.
    pub(super) fn due(&self) -> Instant {
        self.created + DEBOUNCE
    }

    /// When a check that has not ended is worth showing.
    pub(super) fn slow(&self) -> Instant {
        self.created + QUIET
    }

    /// Whether it may rest on the text at `path`. A module's interface counts as the module.
    pub(super) fn may_use(&self, path: &Path) -> bool {
        let is_same = |file: &PathBuf| file.with_extension("") == path.with_extension("");
        self.files.as_ref().is_none_or(|files| files.iter().any(is_same))
    }

    pub(super) fn has_started(&self) -> bool {
        !self.check.is_waiting() || !self.definitions.is_waiting()
    }

    pub(super) fn is_rejected(&self) -> bool {
        self.check.done() == Some(&Ending::Finished) && self.results.report.is_none()
    }

    pub(super) fn has_job(&self, job: JobId) -> bool {
        [self.check.job(), self.definitions.job(), self.inference.job()].contains(&Some(job))
    }

    pub(super) fn record(&mut self, job: JobId, update: Update) {
        self.is_published &= self.check.job() != Some(job);
        match update {
            Update::Linked(files) => self.files = Some(files),
            Update::Advanced(tally, results) if self.check.job() == Some(job) => {
                self.tally = tally;
                if let Some(results) = results {
                    self.results = results;
                }
            }
            Update::Advanced(..) => {}
            Update::Checked(results) => {
                (self.check, self.results) = (Stage::Done(Ending::Finished), results);
            }
            Update::Resolved(definitions) => self.definitions = Stage::Done(definitions),
            Update::Inferred(result) => self.inference = Stage::Done(result),
        }
    }

    pub(super) fn stop(&mut self) {
        (self.check, self.is_published) = (Stage::Done(Ending::Stopped), false);
    }

    /// The diagnostics, if they are to be published now.
    pub(super) fn news(
        &mut self,
        now: Instant,
        text: &Text,
        summary: bool,
    ) -> Option<Vec<Diagnostic>> {
        let is_due = self.check.done().is_some() || self.tally.failing > 0 || self.slow() <= now;
        if !is_due || std::mem::replace(&mut self.is_published, true) {
            return None;
        }
        let hint = match self.check.done() {
            _ if !summary => None,
            None => Some(diagnostics::no_verdict("checking", self.tally, text)),
            Some(Ending::Stopped) => Some(diagnostics::no_verdict("stopped", self.tally, text)),
            Some(Ending::Finished) => {
                self.results.report.as_ref().map(|report| diagnostics::verdict(report, text))
            }
        };
        Some(self.results.diagnostics.iter().cloned().chain(hint).collect())
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::lsp::text::Encoding;

    fn running() -> Analysis {
        Analysis { check: Stage::Running(Job::new(1)), ..Analysis::new(true) }
    }

    fn news(analysis: &mut Analysis, now: Instant) -> Option<Vec<String>> {
        let diagnostics = analysis.news(now, &Text::new("", Encoding::Utf16), true)?;
        Some(diagnostics.into_iter().map(|it| it.message).collect())
    }

    #[test]
    fn a_failure_is_published_at_once_and_only_once() {
        let mut analysis = running();
        let (now, tally) = (analysis.created, Tally { settled: 1, failing: 1, total: 2 });
        let diagnostics = vec![Diagnostic { message: "it fails".into(), ..Diagnostic::default() }];
        analysis.record(1, Update::Advanced(tally, Some(Results { report: None, diagnostics })));
        assert_eq!(news(&mut analysis, now).unwrap(), ["it fails", "checking (1 of 2 settled)"]);
        assert_eq!(news(&mut analysis, now), None);
    }

    #[test]
    fn proofs_alone_are_published_only_when_the_check_is_slow() {
        let mut analysis = running();
        let (early, late) = (analysis.created, analysis.slow());
        analysis.record(1, Update::Advanced(Tally { settled: 1, failing: 0, total: 2 }, None));
        assert_eq!(news(&mut analysis, early), None);
        assert_eq!(news(&mut analysis, late).unwrap(), ["checking (1 of 2 settled)"]);
    }
}
