//! The worker protocol. Each message is a length followed by that many bytes of `postcard`.
//!
//! The queue sends a [`Budget`] and a [`Goal`](super::Goal); the worker sends any number of
//! findings and questions, then one answer, and waits for more. After a question it waits for the
//! outcome. Closing the socket ends the worker at once.

use std::io::{self, Read, Write};
use std::sync::Arc;
use std::time::Duration;

use hornpipe_logic::System;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::{Answer, Finding};

/// The exit status of a worker that went past its memory limit.
pub(crate) const OUT_OF_MEMORY: i32 = 75;

/// What a worker may spend on one goal.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct Budget {
    pub(super) time: Duration,
    pub(super) memory: u64,
}

/// Horn clauses that an engine puts on the queue in mid-search.
#[derive(Debug, Serialize, Deserialize)]
pub(super) struct Question {
    pub(super) system: Arc<System>,
    pub(super) time: Duration,
}

/// What a worker sends.
#[derive(Debug, Serialize, Deserialize)]
pub(super) enum Message {
    Finding(Finding),
    Question(Question),
    Answer(Answer),
}

const HEADER: usize = size_of::<u64>();

/// A whole message, ready to be written.
pub(crate) fn encode(value: &impl Serialize) -> Vec<u8> {
    let mut message =
        postcard::to_extend(value, vec![0; HEADER]).expect("plain data can be serialised");
    let length = (message.len() - HEADER) as u64;
    message[..HEADER].copy_from_slice(&length.to_le_bytes());
    message
}

pub(crate) fn send(mut stream: impl Write, value: &impl Serialize) -> io::Result<()> {
    stream.write_all(&encode(value))
}

pub(crate) fn receive<T: DeserializeOwned>(mut stream: impl Read) -> io::Result<T> {
    let mut header = [0; HEADER];
    stream.read_exact(&mut header)?;
    let mut body = Vec::new();
    stream.take(u64::from_le_bytes(header)).read_to_end(&mut body)?;
    postcard::from_bytes(&body).map_err(io::Error::other)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn messages_arrive_whole_or_not_at_all() {
        let budget = Budget { time: Duration::from_millis(1500), memory: 1 << 40 };
        let bytes = [encode(&budget), encode(&"next")].concat();
        let mut stream = &bytes[..];
        assert_eq!(receive::<Budget>(&mut stream).unwrap(), budget);
        assert_eq!(receive::<String>(&mut stream).unwrap(), "next");
        for cut in 0..encode(&budget).len() {
            assert!(receive::<Budget>(&bytes[..cut]).is_err());
        }
    }
}
