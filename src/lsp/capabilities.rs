//! What the client and the server agree on at the start.

use lsp_types::notification::{DidChangeWatchedFiles, Notification};
use lsp_types::{
    ClientCapabilities, DidChangeWatchedFilesRegistrationOptions, FileSystemWatcher, GlobPattern,
    InitializeResult, MarkupKind, Registration, RegistrationParams, ServerCapabilities, ServerInfo,
    TextDocumentSyncKind, TextDocumentSyncOptions,
};

use super::text::Encoding;

/// The files that a program may read besides its own.
const WATCHED: &str = "**/*.{ml,mli,defs}";

pub(super) struct Agreed {
    pub(super) encoding: Encoding,
    pub(super) markup: MarkupKind,
    pub(super) shows_progress: bool,
    pub(super) watches_files: bool,
}

impl Agreed {
    pub(super) fn with(client: ClientCapabilities) -> Self {
        let encodings = client.general.and_then(|it| it.position_encodings).unwrap_or_default();
        let formats = client.text_document.and_then(|it| it.hover?.content_format);
        let watching = client.workspace.and_then(|it| it.did_change_watched_files);
        Self {
            encoding: Encoding::choose(&encodings),
            markup: formats.into_iter().flatten().next().unwrap_or(MarkupKind::PlainText),
            shows_progress: client.window.and_then(|it| it.work_done_progress) == Some(true),
            watches_files: watching.and_then(|it| it.dynamic_registration) == Some(true),
        }
    }

    /// The answer to `initialize`.
    pub(super) fn announcement(&self) -> InitializeResult {
        let sync = TextDocumentSyncOptions {
            open_close: Some(true),
            change: Some(TextDocumentSyncKind::INCREMENTAL),
            ..TextDocumentSyncOptions::default()
        };
        let version = Some(env!("CARGO_PKG_VERSION").into());
        InitializeResult {
            capabilities: ServerCapabilities {
                position_encoding: Some(self.encoding.kind()),
                text_document_sync: Some(sync.into()),
                hover_provider: Some(true.into()),
                ..ServerCapabilities::default()
            },
            server_info: Some(ServerInfo { name: "hornpipe".into(), version }),
        }
    }
}

/// Asks to be told when a module changes on the disk.
pub(super) fn watch_files() -> RegistrationParams {
    let watcher =
        FileSystemWatcher { glob_pattern: GlobPattern::String(WATCHED.into()), kind: None };
    let options = DidChangeWatchedFilesRegistrationOptions { watchers: vec![watcher] };
    let registration = Registration {
        id: "modules".into(),
        method: DidChangeWatchedFiles::METHOD.into(),
        register_options: serde_json::to_value(options).ok(),
    };
    RegistrationParams { registrations: vec![registration] }
}
