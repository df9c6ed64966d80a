//! The life of the server, from `initialize` to `exit`, and the methods that it knows.

use std::io;
use std::path::PathBuf;
use std::sync::mpsc::Receiver;
use std::time::{Duration, Instant};

use lsp_server::{ErrorCode, Message, Notification, Request, RequestId};
use lsp_types::notification::{
    Cancel, DidChangeConfiguration, DidChangeTextDocument, DidChangeWatchedFiles,
    DidCloseTextDocument, DidOpenTextDocument, Exit, Initialized, Notification as _,
    WorkDoneProgressCancel,
};
use lsp_types::request::{HoverRequest, Initialize, RegisterCapability, Request as _, Shutdown};
use lsp_types::{
    DidChangeConfigurationParams, DidChangeWatchedFilesParams, DidCloseTextDocumentParams,
    DidOpenTextDocumentParams, InitializeParams, WorkDoneProgressCancelParams,
};
use serde::Deserialize;
use serde_json::from_value;

use super::capabilities::{self, Agreed};
use super::client::Client;
use super::job::{JobId, Jobs, Update};
use super::progress::Indicators;
use super::settings::{self, Settings};
use super::transport::Malformed;
use super::uri;
use super::workspace::Workspace;

/// How often to look whether the editor is still there. Another process may hold its end of the pipe.
const EDITOR_POLL: Duration = Duration::from_secs(1);

/// Something for the server to act on.
pub(super) enum Event {
    Message(Result<Message, Malformed>),
    Update(JobId, Update),
    /// There will be no more messages.
    End(io::Result<()>),
}

enum Phase {
    /// With the settings of the command line.
    Starting(Settings),
    Serving(Box<Workspace>),
    ShutDown,
}

pub(super) struct Server {
    phase: Phase,
    client: Client,
    jobs: Jobs,
    indicators: Indicators,
    /// The editor's process, if it can be seen from here.
    editor: Option<libc::pid_t>,
}

/// Why a request has no result.
struct Refusal(ErrorCode, String);

impl From<serde_json::Error> for Refusal {
    fn from(error: serde_json::Error) -> Self {
        Self(ErrorCode::InvalidParams, error.to_string())
    }
}

impl Server {
    pub(super) fn new(jobs: Jobs, settings: Settings) -> Self {
        let (client, indicators) = (Client::new(), Indicators::default());
        Self { phase: Phase::Starting(settings), client, jobs, indicators, editor: None }
    }

    /// Serves until the client leaves. The result is whether it has asked for a shutdown first.
    pub(super) fn run(mut self, events: &Receiver<Event>) -> io::Result<bool> {
        'serving: while !self.client.is_gone() && self.editor.is_none_or(exists) {
            let patience = self.advance().map_or(EDITOR_POLL, |wait| wait.min(EDITOR_POLL));
            // All that has come is taken first, so that nothing is said of a text that is gone.
            for event in events.recv_timeout(patience).into_iter().chain(events.try_iter()) {
                match event {
                    Event::Message(Ok(Message::Notification(it))) if it.method == Exit::METHOD => {
                        break 'serving;
                    }
                    Event::Message(Ok(message)) => self.receive(message),
                    Event::Message(Err(malformed)) => self.client.refuse_malformed(malformed),
                    Event::Update(job, update) => {
                        if let Phase::Serving(workspace) = &mut self.phase {
                            workspace.record(job, update);
                        }
                    }
                    Event::End(Ok(())) => break 'serving,
                    Event::End(Err(error)) => return Err(error),
                }
            }
        }
        Ok(matches!(self.phase, Phase::ShutDown))
    }

    /// Does what is due, and gives the time until more is.
    fn advance(&mut self) -> Option<Duration> {
        let Phase::Serving(workspace) = &mut self.phase else { return None };
        let now = Instant::now();
        workspace.advance(now, &mut self.jobs, &mut self.client);
        if workspace.agreed.shows_progress {
            self.indicators.show(workspace.activities(now), &mut self.client);
        }
        Some(workspace.next_alarm(now)?.saturating_duration_since(Instant::now()))
    }

    fn receive(&mut self, message: Message) {
        match message {
            Message::Request(request) => {
                let id = request.id.clone();
                if let Err(Refusal(code, reason)) = self.request(request) {
                    self.client.refuse(id, code, reason);
                }
            }
            Message::Notification(notification) => {
                let method = notification.method.clone();
                if let Err(error) = self.notification(notification) {
                    self.client.complain(&format!("cannot follow `{method}`: {error}"));
                }
            }
            Message::Response(response) => self.indicators.receive(response, &mut self.client),
        }
    }

    fn request(&mut self, Request { id, method, params }: Request) -> Result<(), Refusal> {
        let refuse = |code, reason: &str| Err(Refusal(code, reason.into()));
        match (&mut self.phase, method.as_str()) {
            (Phase::Starting(settings), Initialize::METHOD) => {
                let settings = settings.clone();
                self.initialize(id, from_value(params)?, settings);
            }
            (Phase::Starting(_), _) => {
                return refuse(ErrorCode::ServerNotInitialized, "`initialize` must come first");
            }
            (Phase::ShutDown, _) => {
                return refuse(ErrorCode::InvalidRequest, "the server has shut down");
            }
            (_, Initialize::METHOD) => {
                return refuse(
                    ErrorCode::InvalidRequest,
                    "the server has been initialized already",
                );
            }
            (_, Shutdown::METHOD) => self.shut_down(id),
            (Phase::Serving(workspace), HoverRequest::METHOD) => {
                workspace.hover(id, from_value(params)?, &mut self.client);
            }
            _ => {
                return refuse(
                    ErrorCode::MethodNotFound,
                    &format!("there is no method `{method}`"),
                );
            }
        }
        Ok(())
    }

    /// The protocol says to ignore those that are unknown, early or late.
    fn notification(
        &mut self,
        Notification { method, params }: Notification,
    ) -> serde_json::Result<()> {
        let (Phase::Serving(workspace), client) = (&mut self.phase, &mut self.client) else {
            return Ok(());
        };
        match method.as_str() {
            Initialized::METHOD if workspace.agreed.watches_files => {
                client.request::<RegisterCapability>(capabilities::watch_files());
            }
            DidOpenTextDocument::METHOD => {
                workspace
                    .open(from_value::<DidOpenTextDocumentParams>(params)?.text_document, client);
            }
            DidChangeTextDocument::METHOD => workspace.change(from_value(params)?, client),
            DidCloseTextDocument::METHOD => {
                let closed = from_value::<DidCloseTextDocumentParams>(params)?.text_document;
                workspace.close(closed.uri, client);
            }
            DidChangeWatchedFiles::METHOD => {
                let changes = from_value::<DidChangeWatchedFilesParams>(params)?.changes;
                changes.iter().for_each(|change| workspace.change_on_disk(&change.uri));
            }
            DidChangeConfiguration::METHOD => {
                let all = from_value::<DidChangeConfigurationParams>(params)?.settings;
                if let Err(reason) = workspace.configure(settings::section(&all)) {
                    client.complain(&reason);
                }
            }
            Cancel::METHOD => {
                workspace.cancel_request(&RequestId::deserialize(&params["id"])?, client)
            }
            WorkDoneProgressCancel::METHOD => {
                workspace.stop(&from_value::<WorkDoneProgressCancelParams>(params)?.token);
            }
            _ => {}
        }
        Ok(())
    }

    fn initialize(&mut self, id: RequestId, params: InitializeParams, settings: Settings) {
        let root = root(&params);
        let agreed = Agreed::with(params.capabilities);
        self.client.answer(id, agreed.announcement());
        // From a container, the editor's process cannot be seen.
        let editor = params.process_id.and_then(|id| id.try_into().ok());
        self.editor = editor.filter(|id| *id > 0 && exists(*id));
        let options = params.initialization_options.unwrap_or_default();
        let settings = settings.overridden(&options, &root).unwrap_or_else(|reason| {
            self.client.complain(&reason);
            settings
        });
        self.phase = Phase::Serving(Workspace::new(agreed, root, settings).into());
    }

    fn shut_down(&mut self, id: RequestId) {
        if let Phase::Serving(workspace) = std::mem::replace(&mut self.phase, Phase::ShutDown) {
            workspace.shut_down(&mut self.client);
        }
        self.indicators.show(Vec::new(), &mut self.client);
        self.client.answer(id, ());
    }
}

/// The first folder of the workspace, or else the current one.
#[expect(deprecated, reason = "some clients give only `rootUri`")]
fn root(params: &InitializeParams) -> PathBuf {
    let folder = params.workspace_folders.iter().flatten().map(|folder| &folder.uri).next();
    let root = folder.or(params.root_uri.as_ref()).map(uri::path);
    root.unwrap_or_else(|| std::env::current_dir().unwrap_or_default())
}

fn exists(process: libc::pid_t) -> bool {
    // SAFETY: `kill` takes no pointers, and the signal 0 is not sent.
    let may_signal = unsafe { libc::kill(process, 0) } == 0;
    may_signal || io::Error::last_os_error().raw_os_error() != Some(libc::ESRCH)
}
