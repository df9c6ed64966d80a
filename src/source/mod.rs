//! Input files, and places in them as OCaml's tools write them.

mod place;
mod text;

use std::fs::File;
use std::io::{self, Read};
use std::os::fd::AsFd;
use std::path::Path;

pub use hornpipe_syntax::Source;

pub use self::place::{Excerpt, Location, Sources, boundary, line_starts};
pub use self::text::{one_line, printable, uri_path};

/// The path that stands for standard input.
pub const STANDARD_INPUT: &str = "-";

const MAX_BYTES: u64 = 128 << 20;

/// Reads a file, or standard input, without its byte-order mark.
pub(crate) fn read(path: &Path) -> io::Result<Source> {
    let input = if path == Path::new(STANDARD_INPUT) {
        File::from(io::stdin().as_fd().try_clone_to_owned()?)
    } else {
        File::open(path)?
    };
    // A pipe or a device states no size, and shows only by being read that it has too much.
    let mut bytes = Vec::with_capacity(check_size(input.metadata()?.len())?);
    input.take(MAX_BYTES + 1).read_to_end(&mut bytes)?;
    accept(Source { name: path.display().to_string(), bytes })
}

/// Takes off the byte-order mark, and refuses what no reader could take.
pub(crate) fn accept(Source { name, mut bytes }: Source) -> io::Result<Source> {
    check_size(bytes.len() as u64)?;
    if is_utf_16(&bytes) {
        return Err(io::Error::other("it is UTF-16, or no text at all; save it as UTF-8"));
    }
    bytes.drain(..mark_length(&bytes));
    Ok(Source { name, bytes })
}

/// The length of the byte-order mark that `bytes` start with, or zero.
pub fn mark_length(bytes: &[u8]) -> usize {
    let mark = "\u{feff}".as_bytes();
    if bytes.starts_with(mark) { mark.len() } else { 0 }
}

/// Whether `bytes` start as that does, with or without its byte-order mark.
pub(crate) fn is_utf_16(bytes: &[u8]) -> bool {
    matches!(bytes, [0xff, 0xfe, ..] | [0xfe, 0xff, ..] | [0, ..] | [_, 0, ..])
}

fn check_size(bytes: u64) -> io::Result<usize> {
    if bytes > MAX_BYTES {
        return Err(io::Error::other(format!("it is larger than {} MiB", MAX_BYTES >> 20)));
    }
    Ok(bytes as usize)
}

/// Reads a file as [`read`] does, and decodes it.
pub(crate) fn read_text(path: &Path) -> io::Result<String> {
    Ok(String::from_utf8_lossy(&read(path)?.bytes).into_owned())
}
