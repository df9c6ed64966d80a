//! Messages on standard input and output.
//!
//! The reader of `lsp_server` cannot go on after a message that it does not understand, and has no
//! way to write the answer that JSON-RPC wants then.

use std::io::{self, BufRead, Read, Write};

use lsp_server::{ErrorCode, Message};
use serde_json::{Value, json};

/// The most bytes of one message. Escapes can make a file six times as long.
const LONGEST_MESSAGE: u64 = 128 << 20;
const LONGEST_HEADER: u64 = 1024;

/// A message that means nothing in JSON-RPC.
#[derive(Debug)]
pub(super) struct Malformed {
    /// Null if it has none.
    id: Value,
    code: ErrorCode,
    reason: String,
}

impl Malformed {
    /// Writes the error that answers it.
    pub(super) fn answer(self, output: &mut impl Write) -> io::Result<()> {
        let error = json!({ "code": self.code as i32, "message": self.reason });
        let text = json!({ "jsonrpc": "2.0", "id": self.id, "error": error }).to_string();
        write!(output, "Content-Length: {}\r\n\r\n{text}", text.len())?;
        output.flush()
    }
}

/// The next message, or `None` at the end of the input. After an error, the start of the next
/// message cannot be found.
pub(super) fn read(input: &mut impl BufRead) -> io::Result<Option<Result<Message, Malformed>>> {
    let Some(length) = read_headers(input)? else { return Ok(None) };
    let (mut content, mut bytes) = (input.take(length), Vec::new());
    if length > LONGEST_MESSAGE {
        io::copy(&mut content, &mut io::sink())?;
        let reason = format!("a message may have at most {} MB", LONGEST_MESSAGE >> 20);
        let code = ErrorCode::InvalidRequest;
        return Ok(Some(Err(Malformed { id: Value::Null, code, reason })));
    }
    content.read_to_end(&mut bytes)?;
    Ok((content.limit() == 0).then(|| parse(&String::from_utf8_lossy(&bytes))))
}

/// The length of the content.
fn read_headers(input: &mut impl BufRead) -> io::Result<Option<u64>> {
    let mut length = None;
    loop {
        let mut line = String::new();
        if input.take(LONGEST_HEADER).read_line(&mut line)? == 0 {
            return Ok(None);
        }
        match line.trim().split_once(':') {
            Some((name, value)) if name.eq_ignore_ascii_case("Content-Length") => {
                length = value.trim().parse().ok();
            }
            Some((name, _)) if name.starts_with(char::is_alphabetic) => {}
            None if line.trim().is_empty() && length.is_some() => return Ok(length),
            _ => return Err(io::Error::other("a message has no valid `Content-Length` header")),
        }
    }
}

fn parse(text: &str) -> Result<Message, Malformed> {
    let value: Value = serde_json::from_str(text).map_err(|error| Malformed {
        id: Value::Null,
        code: ErrorCode::ParseError,
        reason: error.to_string(),
    })?;
    let (id, is_object) = (value.get("id").cloned(), value.is_object());
    match serde_json::from_value(value) {
        // That is what a request with an unfit id is read as.
        Ok(Message::Notification(_)) if id.is_some() => {}
        Ok(message) if is_object => return Ok(message),
        _ => {}
    }
    Err(Malformed {
        id: id.filter(|id| id.is_string() || id.is_number()).unwrap_or_default(),
        code: ErrorCode::InvalidRequest,
        reason: "this is no request, response or notification".into(),
    })
}
