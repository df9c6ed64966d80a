//! The checks and wordings that several readers share.

use hornpipe_logic::{Diagnostic, Span};
use rustc_hash::FxHashSet;

use crate::ocaml::ast;
use crate::{MAX_FILE_SIZE, MAX_NESTING, Result};

/// The refusal of a construct, by its name.
pub(crate) fn unsupported(span: Span, what: &str) -> Diagnostic {
    Diagnostic::new(span, format!("{what} is not supported"))
}

pub(crate) fn check_size(file: u32, text: &[u8]) -> Result<()> {
    if text.len() <= MAX_FILE_SIZE {
        return Ok(());
    }
    let message = format!("the file is larger than {} MiB", MAX_FILE_SIZE >> 20);
    Err(Diagnostic::new(Span { file, ..Span::default() }, message))
}

pub(crate) fn check_depth(depth: usize, span: Span) -> Result<()> {
    if depth <= MAX_NESTING {
        return Ok(());
    }
    Err(Diagnostic::new(span, format!("this is nested more than {MAX_NESTING} levels deep")))
}

/// Rejects the second of two equal names.
pub(crate) fn distinct<'a>(
    what: &str,
    names: impl IntoIterator<Item = ast::Name<'a>>,
) -> Result<()> {
    let mut seen = FxHashSet::default();
    match names.into_iter().find(|name| name.text != "_" && !seen.insert(name.text)) {
        Some(ast::Name { text, span }) => {
            Err(Diagnostic::new(span, format!("the {what} `{text}` appears twice")))
        }
        None => Ok(()),
    }
}

/// `count` and a noun that agrees with it.
pub(crate) fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

/// The complaint about the character that starts `span`, which may well be invisible.
pub(crate) fn illegal_character(text: &[u8], span: Span) -> Diagnostic {
    let rest = &text[span.start as usize..];
    let character = rest.utf8_chunks().next().and_then(|chunk| chunk.valid().chars().next());
    let message = match character {
        Some(ascii @ '!'..='~') => format!("illegal character `{ascii}`"),
        Some(other) => format!("illegal character U+{:04X}", u32::from(other)),
        None => format!("illegal byte 0x{:02X}", rest[0]),
    };
    let end = span.start + character.map_or(1, char::len_utf8) as u32;
    Diagnostic::new(Span { end, ..span }, message)
}
