//! A small client. It waits for messages, never for a time.

use std::collections::VecDeque;
use std::io::{BufRead, BufReader, Read, Write};
use std::process::{Child, ChildStdin, ChildStdout, Command, Stdio};
use std::sync::mpsc::{self, RecvTimeoutError, Sender};
use std::time::Duration;

use serde_json::{Value, json};

use crate::harness::BINARY;

/// The document of tests that have only one.
pub(super) const A: &str = "file:///nowhere/a.ml";

pub(super) struct Editor {
    pub(super) server: Child,
    input: Option<ChildStdin>,
    output: BufReader<ChildStdout>,
    /// What has come while something else was awaited.
    pub(super) unread: VecDeque<Value>,
    /// The version that was sent last, to any document.
    pub(super) version: i64,
    requests: i64,
    _watchdog: Sender<()>,
}

impl Editor {
    /// With a server that has not been initialized, and has as good as no time limit.
    pub(super) fn launch(options: &[&str]) -> Self {
        let mut command = Command::new(BINARY);
        command.args(["lsp", "--stdio", "--timeout", "86400"]).args(options);
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        let mut server = command.spawn().unwrap();
        let (input, output) = (server.stdin.take(), BufReader::new(server.stdout.take().unwrap()));
        let _watchdog = watch(server.id());
        Self { server, input, output, unread: VecDeque::new(), version: 0, requests: 0, _watchdog }
    }

    pub(super) fn new() -> Self {
        Self::launch(&[]).initialized(json!({ "capabilities": {} }))
    }

    pub(super) fn with_settings(settings: Value) -> Self {
        Self::launch(&[])
            .initialized(json!({ "capabilities": {}, "initializationOptions": settings }))
    }

    pub(super) fn initialized(mut self, params: Value) -> Self {
        assert_eq!(self.ask("initialize", params)["result"]["serverInfo"]["name"], "hornpipe");
        self.notify("initialized", json!({}));
        self
    }

    pub(super) fn write(&mut self, bytes: &str) {
        self.input.as_ref().unwrap().write_all(bytes.as_bytes()).unwrap();
    }

    pub(super) fn send(&mut self, content: impl ToString) {
        let content = content.to_string();
        self.write(&format!("Content-Length: {}\r\n\r\n{content}", content.len()));
    }

    pub(super) fn notify(&mut self, method: &str, params: Value) {
        self.send(json!({ "jsonrpc": "2.0", "method": method, "params": params }));
    }

    /// Sends a request, and gives its id.
    pub(super) fn request(&mut self, method: &str, params: Value) -> i64 {
        self.requests += 1;
        let id = self.requests;
        self.send(json!({ "jsonrpc": "2.0", "id": id, "method": method, "params": params }));
        id
    }

    pub(super) fn response(&mut self, id: i64) -> Value {
        self.wait(|message| message["id"] == id && message.get("method").is_none())
    }

    pub(super) fn ask(&mut self, method: &str, params: Value) -> Value {
        let id = self.request(method, params);
        self.response(id)
    }

    /// Takes the first message that `is_wanted`.
    pub(super) fn wait(&mut self, is_wanted: impl Fn(&Value) -> bool) -> Value {
        loop {
            if let Some(index) = self.unread.iter().position(&is_wanted) {
                return self.unread.remove(index).unwrap();
            }
            let message = self.receive();
            self.unread.push_back(message);
        }
    }

    fn receive(&mut self) -> Value {
        let mut header = String::new();
        (0..2).for_each(|_| _ = self.output.read_line(&mut header).unwrap());
        let length = header.strip_prefix("Content-Length: ").expect("the server is still there");
        let mut content = vec![0; length.trim().parse().unwrap()];
        self.output.read_exact(&mut content).unwrap();
        serde_json::from_slice(&content).unwrap()
    }

    pub(super) fn open(&mut self, uri: &str, text: &str) -> &mut Self {
        self.version += 1;
        let item =
            json!({ "uri": uri, "languageId": "ocaml", "version": self.version, "text": text });
        self.notify("textDocument/didOpen", json!({ "textDocument": item }));
        self
    }

    pub(super) fn edit(&mut self, uri: &str, changes: Value) -> &mut Self {
        self.version += 1;
        let document = json!({ "uri": uri, "version": self.version });
        let params = json!({ "textDocument": document, "contentChanges": changes });
        self.notify("textDocument/didChange", params);
        self
    }

    pub(super) fn replace(&mut self, uri: &str, text: &str) -> &mut Self {
        self.edit(uri, json!([{ "text": text }]))
    }

    pub(super) fn close(&mut self, uri: &str) -> &mut Self {
        self.notify("textDocument/didClose", json!({ "textDocument": { "uri": uri } }));
        self
    }

    pub(super) fn configure(&mut self, settings: Value) -> &mut Self {
        let params = json!({ "settings": { "hornpipe": settings } });
        self.notify("workspace/didChangeConfiguration", params);
        self
    }

    /// The next diagnostics for `uri`, with their version.
    pub(super) fn published(&mut self, uri: &str) -> Value {
        self.wait(|message| message["params"]["uri"] == uri)["params"].take()
    }

    /// The next diagnostics for `uri` that are not interim ones.
    pub(super) fn results(&mut self, uri: &str) -> Vec<Value> {
        loop {
            let diagnostics = self.published(uri)["diagnostics"].as_array().unwrap().clone();
            if diagnostics.iter().all(|it| it["code"] != "checking") {
                return diagnostics;
            }
        }
    }

    /// The code of the last of those.
    pub(super) fn verdict(&mut self, uri: &str) -> Value {
        self.results(uri).pop().unwrap()["code"].take()
    }

    pub(super) fn request_hover(&mut self, uri: &str, (line, character): (usize, usize)) -> i64 {
        let position = json!({ "line": line, "character": character });
        let params = json!({ "textDocument": { "uri": uri }, "position": position });
        self.request("textDocument/hover", params)
    }

    /// What a hover says now.
    pub(super) fn glance(&mut self, uri: &str, position: (usize, usize)) -> String {
        let id = self.request_hover(uri, position);
        let result = &self.response(id)["result"];
        result["contents"]["value"].as_str().unwrap_or_default().into()
    }

    /// What it says once there is no more to come.
    pub(super) fn hover(&mut self, uri: &str, position: (usize, usize)) -> String {
        let mut glances = std::iter::repeat_with(|| self.glance(uri, position));
        glances.find(|text| !text.contains("More ") && !text.contains("Checking ")).unwrap()
    }

    pub(super) fn hang_up(&mut self) {
        self.input = None;
    }

    /// The exit status, and standard error. The workers share that, so they are all gone too.
    pub(super) fn ending(&mut self) -> (Option<i32>, String) {
        let mut complaints = String::new();
        self.server.stderr.take().unwrap().read_to_string(&mut complaints).unwrap();
        (self.server.wait().unwrap().code(), complaints)
    }
}

impl Drop for Editor {
    fn drop(&mut self) {
        self.server.kill().ok();
        self.server.wait().ok();
    }
}

/// Ends the server unless the result is dropped in time, so that a test fails and does not hang.
fn watch(server: u32) -> Sender<()> {
    let (watchdog, dropped) = mpsc::channel();
    std::thread::spawn(move || {
        if dropped.recv_timeout(Duration::from_secs(300)) == Err(RecvTimeoutError::Timeout) {
            // SAFETY: `kill` takes no pointers.
            unsafe { libc::kill(server as libc::pid_t, libc::SIGTERM) };
        }
    });
    watchdog
}

/// Where `needle` first stands in `text`, which is ASCII.
pub(super) fn at(text: &str, needle: &str) -> (usize, usize) {
    let mut lines = text.lines().enumerate();
    lines.find_map(|(line, content)| Some((line, content.find(needle)?))).unwrap()
}

pub(super) fn range(line: usize, start: usize, end: usize) -> Value {
    json!({ "start": { "line": line, "character": start }, "end": { "line": line, "character": end } })
}

/// The range of the first `needle` in `text`.
pub(super) fn range_of(text: &str, needle: &str) -> Value {
    let (line, start) = at(text, needle);
    range(line, start, start + needle.len())
}
