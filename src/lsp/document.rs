//! A document that is open, and the hovers that wait for its analysis.

use std::sync::Arc;
use std::time::{Duration, Instant};

use lsp_server::{ErrorCode, RequestId};
use lsp_types::{MarkupKind, Position};

use super::analysis::{Analysis, Stage};
use super::client::Client;
use super::hover::Cursor;
use super::job::Work;
use super::subject::File;

/// How long a hover waits for more than the plain type. It then says that there is more to come.
const PATIENCE: Duration = Duration::from_secs(1);

pub(super) struct Document {
    pub(super) file: Arc<File>,
    pub(super) version: i32,
    pub(super) analysis: Analysis,
    hovers: Vec<WaitingHover>,
    /// Whether a hover has had a use for inference, which is not done otherwise.
    wants_inference: bool,
}

struct WaitingHover {
    id: RequestId,
    position: Position,
    deadline: Instant,
}

impl Document {
    pub(super) fn new(file: File, version: i32, is_urgent: bool) -> Self {
        let (file, analysis) = (Arc::new(file), Analysis::new(is_urgent));
        Self { file, version, analysis, hovers: Vec::new(), wants_inference: false }
    }

    /// Starts afresh, as something other than its own text has changed.
    pub(super) fn invalidate(&mut self) {
        (self.analysis, self.wants_inference) = (Analysis::new(false), false);
    }

    /// Answers the hovers, which are about a text that is gone.
    pub(super) fn retire(self, client: &mut Client) {
        for hover in self.hovers {
            client.refuse(hover.id, ErrorCode::ContentModified, "the document has changed");
        }
    }

    pub(super) fn hover(&mut self, id: RequestId, position: Position) {
        // A check that has been going on for long is not waited for again at each hover.
        let is_checked = self.analysis.check.done().is_some();
        let since = if is_checked { Instant::now() } else { self.analysis.created };
        self.hovers.push(WaitingHover { id, position, deadline: since + PATIENCE });
    }

    /// Drops the request, if it waits here, and the inference that only it has waited for.
    pub(super) fn cancel(&mut self, id: &RequestId, client: &mut Client) {
        let Some(index) = self.hovers.iter().position(|hover| hover.id == *id) else { return };
        client.refuse(self.hovers.remove(index).id, ErrorCode::RequestCanceled, "it was cancelled");
        if self.hovers.is_empty() && self.analysis.inference.done().is_none() {
            (self.analysis.inference, self.wants_inference) = (Stage::Waiting, false);
        }
    }

    /// Answers the hovers that have nothing more to wait for, or no more time.
    pub(super) fn answer_hovers(&mut self, now: Instant, kind: &MarkupKind, client: &mut Client) {
        let Self { file, analysis, hovers, wants_inference, .. } = self;
        if analysis.definitions.done().is_none() {
            return;
        }
        hovers.retain(|hover| {
            let cursor = Cursor::new(file, analysis, hover.position);
            let lacks_inference = cursor.wants_inference() && analysis.inference.done().is_none();
            *wants_inference |= lacks_inference;
            let waits =
                now < hover.deadline && (lacks_inference || analysis.check.done().is_none());
            if !waits {
                client.answer(hover.id.clone(), cursor.hover(kind.clone()));
            }
            waits
        });
    }

    /// What hovers need next. Inference comes after the check, so that it delays no diagnostic.
    pub(super) fn work_for_hovers(&self) -> Option<Work> {
        let Analysis { check, definitions, inference, .. } = &self.analysis;
        if definitions.is_waiting() && !self.hovers.is_empty() {
            return Some(Work::Resolve);
        }
        let is_ready = check.done().is_some() && !self.analysis.is_rejected();
        (self.wants_inference && inference.is_waiting() && is_ready).then_some(Work::Infer)
    }

    /// The times at which something may have to be done.
    pub(super) fn alarms(&self) -> impl Iterator<Item = Instant> {
        let is_checking = self.file.is_program() && self.analysis.check.done().is_none();
        let check = is_checking.then(|| [self.analysis.due(), self.analysis.slow()]);
        check.into_iter().flatten().chain(self.hovers.iter().map(|hover| hover.deadline))
    }
}
