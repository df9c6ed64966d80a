//! What is said to the client.

use std::io::{self, Stdout};

use lsp_server::{ErrorCode, Message, Notification, Request, RequestId, Response};
use lsp_types::notification::{self, ShowMessage};
use lsp_types::{MessageType, ShowMessageParams, request};
use serde::Serialize;

use super::transport::Malformed;

/// The editor, at the other end of standard output.
pub(super) struct Client {
    output: Stdout,
    requests: i32,
    is_gone: bool,
}

impl Client {
    pub(super) fn new() -> Self {
        Self { output: io::stdout(), requests: 0, is_gone: false }
    }

    /// Whether it has stopped reading.
    pub(super) fn is_gone(&self) -> bool {
        self.is_gone
    }

    pub(super) fn notify<N: notification::Notification>(&mut self, params: N::Params) {
        self.send(Notification::new(N::METHOD.into(), params));
    }

    /// Its response will carry the id that this gives.
    pub(super) fn request<R: request::Request>(&mut self, params: R::Params) -> RequestId {
        self.requests += 1;
        self.send(Request::new(self.requests.into(), R::METHOD.into(), params));
        self.requests.into()
    }

    pub(super) fn answer(&mut self, id: RequestId, result: impl Serialize) {
        self.send(Response::new_ok(id, result));
    }

    pub(super) fn refuse(&mut self, id: RequestId, code: ErrorCode, reason: impl Into<String>) {
        self.send(Response::new_err(id, code as i32, reason.into()));
    }

    pub(super) fn refuse_malformed(&mut self, message: Malformed) {
        self.is_gone |= message.answer(&mut self.output).is_err();
    }

    /// Tells the user of a fault that has no place in a document.
    pub(super) fn complain(&mut self, complaint: &str) {
        let message = format!("hornpipe: {complaint}");
        self.notify::<ShowMessage>(ShowMessageParams { typ: MessageType::ERROR, message });
    }

    fn send(&mut self, message: impl Into<Message>) {
        self.is_gone |= message.into().write(&mut self.output).is_err();
    }
}
