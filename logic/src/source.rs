//! Places in input files, and the complaints that every reader has about them.

use serde::{Deserialize, Serialize};

index_vec::define_index_type! {
    /// A place that can fail. Queries carry it, so that each check has a result of its own.
    pub struct CheckId = u32;
}

/// A range of bytes in one of the files that were given together.
#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize,
)]
pub struct Span {
    /// The file's position among them.
    pub file: u32,
    /// The offset of the first byte.
    pub start: u32,
    /// The offset after the last byte.
    pub end: u32,
}

/// Why an input is rejected.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error, Serialize, Deserialize)]
#[error("{message}")]
pub struct Diagnostic {
    /// The place at fault.
    pub span: Span,
    /// What is wrong there, and how to repair it where that is known.
    pub message: String,
}

impl Diagnostic {
    /// A complaint about `span`.
    pub fn new(span: Span, message: impl Into<String>) -> Self {
        Self { span, message: message.into() }
    }
}

/// How deeply an input of any format may nest.
pub const MAX_NESTING: usize = 20_000;

/// The most digits of an integer, which Z3 reads in quadratic time.
const MAX_DIGITS: usize = 10_000;

/// `count`, and a noun that agrees with it.
pub fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

/// Rejects what stands at `span` if `depth` is past [`MAX_NESTING`].
pub fn check_depth(depth: usize, span: Span) -> Result<(), Diagnostic> {
    if depth <= MAX_NESTING {
        return Ok(());
    }
    Err(Diagnostic::new(span, format!("this is nested more than {MAX_NESTING} levels deep")))
}

/// Rejects the number at `span` if it is too long.
pub fn check_digits(span: Span) -> Result<(), Diagnostic> {
    if (span.end - span.start) as usize <= MAX_DIGITS {
        return Ok(());
    }
    Err(Diagnostic::new(span, format!("this number has more than {MAX_DIGITS} digits")))
}

/// The complaint about the character of `text` that starts `span`, which may well be invisible.
pub fn illegal_character(text: &[u8], span: Span) -> Diagnostic {
    let rest = &text[span.start as usize..];
    let character = rest.utf8_chunks().next().and_then(|chunk| chunk.valid().chars().next());
    let message = match character {
        Some(ascii @ '!'..='~') => format!("illegal character `{ascii}`"),
        Some(visible) if remedy(visible).is_empty() && visible.escape_debug().len() == 1 => {
            format!("illegal character `{visible}`")
        }
        Some(other) => format!("illegal character U+{:04X}{}", u32::from(other), remedy(other)),
        None => format!("illegal byte 0x{:02X}, which is neither ASCII nor UTF-8", rest[0]),
    };
    let end = span.start + character.map_or(1, char::len_utf8) as u32;
    Diagnostic::new(Span { end, ..span }, message)
}

/// What to say of the characters that editors and web pages put in unasked.
fn remedy(character: char) -> &'static str {
    match character {
        '\u{1b}' => ", which starts a terminal's colour code",
        '\u{a0}' | '\u{2000}'..='\u{200a}' | '\u{202f}' | '\u{3000}' => {
            ", a non-breaking or typographic space; use a plain one"
        }
        '\u{2018}'..='\u{201f}' => ", a curly quote; use a straight one",
        '\u{2010}'..='\u{2015}' | '\u{2212}' => ", a typographic dash; use `-`",
        '\u{ad}' | '\u{200b}'..='\u{200f}' | '\u{2060}' => ", which is invisible; delete it",
        '\u{feff}' => ", a byte-order mark; delete it",
        char::REPLACEMENT_CHARACTER => ", which stands for bytes that are not UTF-8",
        _ => "",
    }
}
