//! The open documents: what changes them, and what is done for them next.

use std::cmp::Reverse;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Instant;

use itertools::Itertools;
use lsp_server::RequestId;
use lsp_types::notification::PublishDiagnostics;
use lsp_types::{
    DidChangeTextDocumentParams, ProgressToken, PublishDiagnosticsParams, TextDocumentItem,
    TextDocumentPositionParams, Uri,
};
use serde_json::Value;

use super::analysis::Stage;
use super::capabilities::Agreed;
use super::client::Client;
use super::document::Document;
use super::job::{JobId, Jobs, Update, Work};
use super::progress::{self, Activity};
use super::settings::Settings;
use super::subject::{File, Subject};
use super::text::Text;
use super::uri;

/// So many checks may run at once, also with fewer cores, so that a hard one holds up no other.
const FEWEST_CHECKS: usize = 4;

pub(super) struct Workspace {
    pub(super) agreed: Agreed,
    /// Where relative paths start.
    root: PathBuf,
    /// Those that the editor's configuration overrides.
    defaults: Settings,
    settings: Settings,
    documents: Vec<Document>,
}

impl Workspace {
    pub(super) fn new(agreed: Agreed, root: PathBuf, settings: Settings) -> Self {
        Self { agreed, root, defaults: settings.clone(), settings, documents: Vec::new() }
    }

    pub(super) fn configure(&mut self, given: &Value) -> Result<(), String> {
        let settings = self.defaults.overridden(given, &self.root)?;
        if settings != self.settings {
            self.settings = settings;
            self.documents.iter_mut().for_each(Document::invalidate);
        }
        Ok(())
    }

    pub(super) fn open(&mut self, item: TextDocumentItem, client: &mut Client) {
        self.remove(&item.uri).into_iter().for_each(|old| old.retire(client));
        let file = File::new(item.uri, Text::new(item.text, self.agreed.encoding));
        self.file_came_or_went(file.path());
        self.documents.push(Document::new(file, item.version, false));
    }

    pub(super) fn change(&mut self, params: DidChangeTextDocumentParams, client: &mut Client) {
        let DidChangeTextDocumentParams { text_document: changed, content_changes } = params;
        let Some(old) = self.remove(&changed.uri) else { return };
        let text = content_changes.into_iter().fold(old.file.text.clone(), Text::edited);
        old.retire(client);
        let file = File::new(changed.uri, text);
        self.invalidate(|other| other.analysis.may_use(file.path()));
        self.documents.push(Document::new(file, changed.version, true));
    }

    pub(super) fn close(&mut self, uri: Uri, client: &mut Client) {
        let Some(old) = self.remove(&uri) else { return };
        self.file_came_or_went(old.file.path());
        old.retire(client);
        client.notify::<PublishDiagnostics>(PublishDiagnosticsParams::new(uri, Vec::new(), None));
    }

    /// Another program has written or removed a file.
    pub(super) fn change_on_disk(&mut self, uri: &Uri) {
        let path = uri::path(uri);
        if self.documents.iter().all(|document| document.file.path() != path) {
            self.file_came_or_went(&path);
        }
    }

    pub(super) fn shut_down(self, client: &mut Client) {
        self.documents.into_iter().for_each(|document| document.retire(client));
    }

    pub(super) fn hover(
        &mut self,
        id: RequestId,
        at: TextDocumentPositionParams,
        client: &mut Client,
    ) {
        match self.programs().find(|document| document.file.uri == at.text_document.uri) {
            Some(document) => document.hover(id, at.position),
            None => client.answer(id, ()),
        }
    }

    pub(super) fn cancel_request(&mut self, id: &RequestId, client: &mut Client) {
        self.programs().for_each(|document| document.cancel(id, client));
    }

    /// Stops the check whose indicator has this token.
    pub(super) fn stop(&mut self, token: &ProgressToken) {
        let mut analyses = self.programs().map(|document| &mut document.analysis);
        if let Some(it) =
            analyses.find(|it| it.check.job().map(progress::token).as_ref() == Some(token))
        {
            it.stop();
        }
    }

    /// Takes what a job has found, unless it has been cancelled since.
    pub(super) fn record(&mut self, job: JobId, update: Update) {
        if let Some(document) = self.programs().find(|document| document.analysis.has_job(job)) {
            document.analysis.record(job, update);
        }
    }

    /// Publishes, answers and starts all that is due.
    pub(super) fn advance(&mut self, now: Instant, jobs: &mut Jobs, client: &mut Client) {
        let (summary, markup) = (self.settings.summary, self.agreed.markup.clone());
        for document in self.programs() {
            let Document { file, version, analysis, .. } = document;
            if let Some(diagnostics) = analysis.news(now, &file.text, summary) {
                let params =
                    PublishDiagnosticsParams::new(file.uri.clone(), diagnostics, Some(*version));
                client.notify::<PublishDiagnostics>(params);
            }
            document.answer_hovers(now, &markup, client);
        }
        for index in self.checks_to_start(now, jobs.slots().max(FEWEST_CHECKS)) {
            self.start(index, Work::Check, jobs);
        }
        for index in 0..self.documents.len() {
            if let Some(work) = self.documents[index].work_for_hovers() {
                self.start(index, work, jobs);
            }
        }
    }

    /// When [`Self::advance`] may next have something to do, if nothing happens before.
    pub(super) fn next_alarm(&self, now: Instant) -> Option<Instant> {
        self.documents.iter().flat_map(Document::alarms).filter(|alarm| *alarm > now).min()
    }

    /// The checks that take long enough for an indicator.
    pub(super) fn activities(&self, now: Instant) -> Vec<Activity> {
        let slow = self.documents.iter().filter(|document| document.analysis.slow() <= now);
        let activity = |Document { file, analysis, .. }: &Document| {
            let title = format!("Verifying {}", file.path().file_name()?.display());
            Some(Activity { job: analysis.check.job()?, title, tally: analysis.tally })
        };
        slow.filter_map(activity).collect()
    }

    /// An editor may open all its files at once. They then take turns, the latest first, but the one
    /// in which the user types never waits.
    fn checks_to_start(&self, now: Instant, most: usize) -> Vec<usize> {
        let running = self.documents.iter().filter(|it| it.analysis.check.job().is_some()).count();
        let due =
            self.documents.iter().enumerate().filter(|(_, Document { file, analysis, .. })| {
                file.is_program() && analysis.check.is_waiting() && analysis.due() <= now
            });
        let queue = due.sorted_by_key(|(index, it)| Reverse((it.analysis.is_urgent, *index)));
        let starting =
            queue.zip(running..).filter(|((_, it), ahead)| it.analysis.is_urgent || *ahead < most);
        starting.map(|((index, _), _)| index).collect()
    }

    fn start(&mut self, index: usize, work: Work, jobs: &mut Jobs) {
        let subject = Subject {
            main: Arc::clone(&self.documents[index].file),
            open: self.documents.iter().map(|document| Arc::clone(&document.file)).collect(),
            settings: self.settings.clone(),
            encoding: self.agreed.encoding,
        };
        let (job, analysis) = (jobs.start(work, subject), &mut self.documents[index].analysis);
        match work {
            Work::Check => analysis.check = Stage::Running(job),
            Work::Resolve => analysis.definitions = Stage::Running(job),
            Work::Infer => analysis.inference = Stage::Running(job),
        }
    }

    /// It may also be a module that a document beside it has been missing.
    fn file_came_or_went(&mut self, path: &Path) {
        self.invalidate(|Document { file, analysis, .. }| {
            analysis.may_use(path)
                || analysis.is_rejected() && file.path().parent() == path.parent()
        });
    }

    /// A document that has not been read yet keeps its turn.
    fn invalidate(&mut self, is_affected: impl Fn(&Document) -> bool) {
        let started = self.programs().filter(|document| document.analysis.has_started());
        started.filter(|document| is_affected(document)).for_each(Document::invalidate);
    }

    fn programs(&mut self) -> impl Iterator<Item = &mut Document> {
        self.documents.iter_mut().filter(|document| document.file.is_program())
    }

    fn remove(&mut self, uri: &Uri) -> Option<Document> {
        let index = self.documents.iter().position(|document| document.file.uri == *uri)?;
        Some(self.documents.remove(index))
    }
}
