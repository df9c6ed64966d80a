//! What the readers of Horus's, Cyclist's and effects' formats share: a stretch of a file, its
//! tokens, and the words for a syntax error.

use hornpipe_logic::{Diagnostic, Span, illegal_character};
use itertools::Itertools;
use lalrpop_util::ParseError;
use logos::Logos;

use crate::Result;

/// A token, between the offsets of its start and its end.
pub(crate) type Located<T> = (u32, T, u32);

/// A stretch of an input file.
#[derive(Clone, Copy, Debug)]
pub struct Text<'a> {
    file: u32,
    /// The file, up to the end of the stretch.
    bytes: &'a [u8],
    start: u32,
}

impl<'a> Text<'a> {
    /// The whole of file number `file`, which has less than 4 GB.
    pub fn new(file: u32, bytes: &'a [u8]) -> Self {
        Self { file, bytes, start: 0 }
    }

    /// Its lines, without those that have only blanks and comments.
    pub fn lines(self) -> impl Iterator<Item = Text<'a>> {
        let mut end = self.start as usize;
        let lines = self.contents().split_inclusive(|byte| matches!(byte, b'\r' | b'\n')).map(
            move |line| {
                let start = end + line.len() - line.trim_ascii_start().len();
                end += line.len();
                let bytes = &self.bytes[..start + line.trim_ascii().len()];
                Self { bytes, start: start as u32, ..self }
            },
        );
        lines.filter(|line| !matches!(line.contents(), [] | [b'#', ..]))
    }

    /// Its place.
    pub fn place(self) -> Span {
        self.span(self.start, self.bytes.len() as u32)
    }

    /// What it says, on one line.
    pub fn without_comments(self) -> String {
        let text = String::from_utf8_lossy(self.contents());
        let lines = text.split(['\r', '\n']).flat_map(|line| line.split('#').next());
        lines.flat_map(str::split_whitespace).join(" ")
    }

    fn contents(self) -> &'a [u8] {
        &self.bytes[self.start as usize..]
    }

    pub(crate) fn span(self, start: u32, end: u32) -> Span {
        Span { file: self.file, start, end }
    }

    pub(crate) fn spelling(self, start: u32, end: u32) -> &'a str {
        str::from_utf8(&self.bytes[start as usize..end as usize]).expect("tokens are UTF-8")
    }

    /// Its tokens, as `admit` passes them on or rejects them.
    pub(crate) fn tokens<T: Logos<'a, Source = [u8], Extras = ()>>(
        self,
        mut admit: impl FnMut(T, Span) -> Result<T>,
    ) -> impl Iterator<Item = Result<Located<T>>> {
        T::lexer(self.contents()).spanned().map(move |(token, range)| {
            let span = self.span(self.start + range.start as u32, self.start + range.end as u32);
            let token = token.map_err(|_| illegal_character(self.bytes, span))?;
            Ok((span.start, admit(token, span)?, span.end))
        })
    }

    /// Puts a parser's complaint about it into words.
    pub(crate) fn explain<T>(self, error: ParseError<u32, T, Diagnostic>) -> Diagnostic {
        let (start, end, expected) = match error {
            ParseError::User { error } => return error,
            ParseError::UnrecognizedToken { token: (start, _, end), expected } => {
                (start, end, expected)
            }
            ParseError::UnrecognizedEof { location, expected } => {
                (location.max(self.start), location.max(self.start), expected)
            }
            ParseError::ExtraToken { token: (start, _, end) } => (start, end, Vec::new()),
            ParseError::InvalidToken { location } => (location, location, Vec::new()),
        };
        let mut message = match self.spelling(start, end) {
            "" => "syntax error: the text ends too early".to_owned(),
            found => format!("syntax error: unexpected `{found}`"),
        };
        let mut expected = expected.iter().map(|quoted| match quoted.trim_matches('"') {
            words if words.contains(' ') => words.to_owned(),
            sign => format!("`{}`", sign.replace("\\\\", "\\")),
        });
        if (1..=5).contains(&expected.len()) {
            message += &format!("; expected {}", expected.join(" or "));
        }
        Diagnostic::new(self.span(start, end), message)
    }
}
