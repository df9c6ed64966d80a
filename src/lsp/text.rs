//! The text of a file, and the two ways to name a place in it.
//!
//! Reports count as OCaml does: a line feed ends a line, columns are bytes, and a byte-order
//! mark is not there. The protocol also ends a line at a lone carriage return, and counts columns
//! in the units of the encoding that was agreed.

use std::borrow::Cow;

use hornpipe::source::{Location, boundary, line_starts, mark_length};
use lsp_types::{Position, PositionEncodingKind, Range, TextDocumentContentChangeEvent};

/// The unit of the protocol's columns.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Encoding {
    Utf8,
    Utf16,
    Utf32,
}

impl Encoding {
    /// The one that the client likes best. All clients know UTF-16.
    pub(super) fn choose(offered: &[PositionEncodingKind]) -> Self {
        let all = [Self::Utf8, Self::Utf16, Self::Utf32];
        let known = |kind: &PositionEncodingKind| all.into_iter().find(|it| it.kind() == *kind);
        offered.iter().find_map(known).unwrap_or(Self::Utf16)
    }

    pub(super) fn kind(self) -> PositionEncodingKind {
        match self {
            Self::Utf8 => PositionEncodingKind::UTF8,
            Self::Utf16 => PositionEncodingKind::UTF16,
            Self::Utf32 => PositionEncodingKind::UTF32,
        }
    }

    fn width(self, character: char) -> usize {
        match self {
            Self::Utf8 => character.len_utf8(),
            Self::Utf16 => character.len_utf16(),
            Self::Utf32 => 1,
        }
    }
}

/// A line and a column, as a [`Location`] has them.
pub(super) type Point = (usize, usize);

pub(super) fn start_of(location: &Location) -> Point {
    (location.line, location.column)
}

pub(super) fn end_of(location: &Location) -> Point {
    (location.end_line, location.end_column)
}

/// A file's contents. Those from the client are UTF-8; those from the disk need not be.
#[derive(Clone, Debug)]
pub(super) struct Text {
    bytes: Vec<u8>,
    encoding: Encoding,
    /// Where each of the protocol's lines starts.
    lines: Vec<usize>,
    /// Where each of OCaml's does.
    ocaml_lines: Vec<usize>,
}

impl Text {
    pub(super) fn new(bytes: impl Into<Vec<u8>>, encoding: Encoding) -> Self {
        let bytes = bytes.into();
        let (mut lines, mut ocaml_lines) = (vec![0], line_starts(&bytes));
        ocaml_lines[0] = mark_length(&bytes);
        for (byte, next) in bytes.iter().zip(1..) {
            if *byte == b'\n' || *byte == b'\r' && bytes.get(next) != Some(&b'\n') {
                lines.push(next);
            }
        }
        Self { bytes, encoding, lines, ocaml_lines }
    }

    pub(super) fn bytes(&self) -> &[u8] {
        &self.bytes
    }

    /// The text after `change`.
    pub(super) fn edited(self, change: TextDocumentContentChangeEvent) -> Self {
        let Some(range) = change.range else { return Self::new(change.text, self.encoding) };
        let (start, end) = (self.offset(range.start), self.offset(range.end));
        let (before, after) = (&self.bytes[..start.min(end)], &self.bytes[start.max(end)..]);
        Self::new([before, change.text.as_bytes(), after].concat(), self.encoding)
    }

    /// The protocol's name for a place in a report.
    pub(super) fn range(&self, location: &Location) -> Range {
        Range::new(self.position(start_of(location)), self.position(end_of(location)))
    }

    /// A report's name for the protocol's `position`.
    pub(super) fn point(&self, position: Position) -> Point {
        let offset = self.offset(position).max(self.ocaml_lines[0]);
        let line = self.ocaml_lines.partition_point(|start| *start <= offset);
        (line, offset - self.ocaml_lines[line - 1])
    }

    /// The lower-case letters around `point`.
    pub(super) fn letters_at(&self, point: Point) -> &[u8] {
        let (before, after) = self.bytes.split_at(self.offset_of(point));
        let left = before.iter().rev().take_while(|byte| byte.is_ascii_lowercase()).count();
        let right = after.iter().take_while(|byte| byte.is_ascii_lowercase()).count();
        &self.bytes[before.len() - left..before.len() + right]
    }

    /// The first blank from `point` on.
    pub(super) fn end_of_word(&self, point: Point) -> Point {
        let rest = self.bytes[self.offset_of(point)..].iter();
        (point.0, point.1 + rest.take_while(|byte| !byte.is_ascii_whitespace()).count())
    }

    pub(super) fn position(&self, point: Point) -> Position {
        let offset = self.offset_of(point);
        let line = self.lines.partition_point(|start| *start <= offset) - 1;
        let content = self.content(line);
        // A report may point at a single byte of a character, which then counts as a whole.
        let end = boundary(&self.bytes[..content.end], offset);
        let before = self.decode(content.start..end);
        let column: usize = before.chars().map(|it| self.encoding.width(it)).sum();
        Position::new(line as u32, column as u32)
    }

    fn offset_of(&self, (line, column): Point) -> usize {
        let start = self.ocaml_lines.get(line - 1);
        start.map_or(usize::MAX, |start| start + column).min(self.bytes.len())
    }

    /// A position past the end of its line, or of the text, stands for that end.
    fn offset(&self, Position { line, character }: Position) -> usize {
        if line as usize >= self.lines.len() {
            return self.bytes.len();
        }
        let (content, mut column) = (self.content(line as usize), 0);
        let found = self.decode(content.clone()).char_indices().find(|(_, it)| {
            column += self.encoding.width(*it);
            column > character as usize
        });
        found.map_or(content.end, |(offset, _)| content.start + offset)
    }

    /// One of the protocol's lines, without its ending.
    fn content(&self, line: usize) -> std::ops::Range<usize> {
        let end = match self.lines.get(line + 1) {
            Some(next) if self.bytes[..*next].ends_with(b"\r\n") => next - 2,
            Some(next) => next - 1,
            None => self.bytes.len(),
        };
        self.lines[line]..end
    }

    fn decode(&self, range: std::ops::Range<usize>) -> Cow<'_, str> {
        String::from_utf8_lossy(&self.bytes[range])
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const ENCODINGS: [Encoding; 3] = [Encoding::Utf8, Encoding::Utf16, Encoding::Utf32];

    fn change(start: Position, end: Position, text: &str) -> TextDocumentContentChangeEvent {
        let range = Some(Range::new(start, end));
        TextDocumentContentChangeEvent { range, range_length: None, text: text.into() }
    }

    #[test]
    fn columns_count_the_units_of_the_encoding() {
        for (encoding, column) in ENCODINGS.into_iter().zip([9, 4, 3]) {
            let text = Text::new("\né日🐫x", encoding);
            assert_eq!(text.position((2, 9)), Position::new(1, column));
            assert_eq!(text.point(Position::new(1, column)), (2, 9));
        }
    }

    #[test]
    fn only_the_protocol_counts_a_mark_and_a_lone_carriage_return() {
        let text = Text::new("\u{feff}a\rb\r\nc", Encoding::Utf16);
        for (point, (line, column)) in [((1, 0), (0, 1)), ((1, 2), (1, 0)), ((2, 1), (2, 1))] {
            assert_eq!(text.position(point), Position::new(line, column));
            assert_eq!(text.point(Position::new(line, column)), point);
        }
        assert_eq!(text.point(Position::new(0, 0)), (1, 0));
    }

    #[test]
    fn places_that_do_not_exist_move_to_the_nearest() {
        let text = Text::new("🐫\r\nb", Encoding::Utf16);
        assert_eq!(text.point(Position::new(0, 1)), (1, 0));
        assert_eq!(text.point(Position::new(0, u32::MAX)), (1, 4));
        assert_eq!(text.point(Position::new(7, 0)), (2, 1));
        assert_eq!(text.position((1, 1)), Position::new(0, 2));
        assert_eq!(text.position((1, 5)), Position::new(0, 2));
        assert_eq!(text.position((9, 9)), Position::new(1, 1));
    }

    #[test]
    fn a_latin_1_letter_is_one_column() {
        let text = Text::new(b"(* \xe9t\xe9 *) x", Encoding::Utf16);
        assert_eq!(text.position((1, 10)), Position::new(0, 10));
    }

    #[test]
    fn edits_agree_with_those_of_a_plain_string() {
        const PIECES: [&str; 8] = ["a", " ", "é", "日", "🐫", "\n", "\r\n", "\r"];
        let mut random = fastrand::Rng::with_seed(1);
        for encoding in ENCODINGS {
            let (mut text, mut model) = (Text::new("", encoding), String::new());
            for _ in 0..300 {
                let places = (0..=model.len()).filter(|at| model.is_char_boundary(*at));
                let splits_ending =
                    |at: &usize| model[..*at].ends_with('\r') && model[*at..].starts_with('\n');
                let places: Vec<_> = places.filter(|at| !splits_ending(at)).collect();
                let first = random.usize(..places.len());
                let last = (first + random.usize(..3)).min(places.len() - 1);
                let [start, end] = [first, last].map(|index| {
                    let before = model[..places[index]].replace("\r\n", "\n").replace('\r', "\n");
                    let line = before.rsplit('\n').next().unwrap();
                    let column = match encoding {
                        Encoding::Utf8 => line.len(),
                        Encoding::Utf16 => line.encode_utf16().count(),
                        Encoding::Utf32 => line.chars().count(),
                    };
                    Position::new(before.matches('\n').count() as u32, column as u32)
                });
                assert_eq!(text.position(text.point(start)), start);
                let new: String =
                    (0..random.usize(..4)).map(|_| PIECES[random.usize(..8)]).collect();
                text = text.edited(change(start, end, &new));
                model.replace_range(places[first]..places[last], &new);
                assert_eq!(text.bytes(), model.as_bytes());
            }
        }
    }
}
