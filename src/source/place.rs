//! Places in files, as OCaml's tools write them.

use std::sync::OnceLock;

use hornpipe_logic::Span;
use serde::Serialize;
use unicode_width::UnicodeWidthStr;

use super::{Source, printable};

/// How many bytes of a long line are shown before a place, and from its start.
const EXCERPT_REACH: usize = 120;

/// A range in a file. Lines count from 1, and columns count bytes from 0.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Location {
    /// The file, as it was named.
    pub file: String,
    /// The first line.
    pub line: usize,
    /// Where the range starts in the first line.
    pub column: usize,
    /// The last line.
    pub end_line: usize,
    /// Where it ends in the last line.
    pub end_column: usize,
    /// The first line, for showing.
    #[serde(skip)]
    pub excerpt: Excerpt,
}

impl std::fmt::Display for Location {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let Self { file, line, column, end_line, end_column, .. } = self;
        let lines = if line == end_line {
            format!("line {line}")
        } else {
            format!("lines {line}-{end_line}")
        };
        write!(f, "File \"{file}\", {lines}, characters {column}-{end_column}")
    }
}

/// A line of source, and a line to print under it that marks a range.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Excerpt {
    /// The line, shortened if it is very long.
    pub text: String,
    /// Blanks, then carets.
    pub underline: String,
}

impl Excerpt {
    fn new(line: &[u8], start: usize, end: usize) -> Self {
        let line = line.trim_ascii_end();
        let (from, to) = (start.saturating_sub(EXCERPT_REACH), start + EXCERPT_REACH);
        let boundary = |at| boundary(line, at);
        let part =
            |from, to| printable(&String::from_utf8_lossy(&line[boundary(from)..boundary(to)]));
        let ellipsis = |cut| if cut { "..." } else { "" };
        let before = ellipsis(from > 0).to_string() + &part(from, start);
        let marked = part(start, end.min(to));
        let after = part(end.min(to), to) + ellipsis(to < line.len());
        // Tabs are kept, so that the carets line up however wide a tab is shown.
        let blanks: Vec<_> = before.split('\t').map(|run| " ".repeat(run.width())).collect();
        let underline = blanks.join("\t") + &"^".repeat(marked.width().max(1));
        Self { text: before + &marked + &after, underline }
    }
}

/// The first position from `at` on that is not inside a character, or else the end.
pub fn boundary(bytes: &[u8], at: usize) -> usize {
    (at..bytes.len()).find(|at| bytes[*at] & 0xc0 != 0x80).unwrap_or(bytes.len())
}

/// Where each line of a [`Location`] starts. As in OCaml only a line feed ends one, unless the file
/// has carriage returns in place of all of them.
pub fn line_starts(bytes: &[u8]) -> Vec<usize> {
    let end = if bytes.contains(&b'\n') { b'\n' } else { b'\r' };
    let ends = bytes.iter().zip(1..).filter(|(byte, _)| **byte == end);
    [0].into_iter().chain(ends.map(|(_, next)| next)).collect()
}

/// The files that were given together, in the order that [`Span::file`] counts.
#[derive(Debug)]
pub struct Sources {
    files: Vec<Source>,
    line_starts: Vec<OnceLock<Vec<usize>>>,
}

impl Sources {
    /// Holds `files`.
    pub fn new(files: Vec<Source>) -> Self {
        Self { line_starts: vec![OnceLock::new(); files.len()], files }
    }

    /// The files.
    pub fn files(&self) -> &[Source] {
        &self.files
    }

    /// The lines and columns of `span`.
    pub fn locate(&self, span: Span) -> Location {
        let Source { name, bytes } = &self.files[span.file as usize];
        let starts = self.line_starts[span.file as usize].get_or_init(|| line_starts(bytes));
        let position = |offset: u32| {
            let line = starts.partition_point(|start| *start <= offset as usize);
            (line, offset as usize - starts[line - 1])
        };
        let ((line, column), (end_line, end_column)) = (position(span.start), position(span.end));
        let text = &bytes[starts[line - 1]..starts.get(line).map_or(bytes.len(), |next| *next)];
        let length = span.end.saturating_sub(span.start) as usize;
        let excerpt = Excerpt::new(text, column, column + length);
        Location { file: name.clone(), line, column, end_line, end_column, excerpt }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn shown(bytes: &[u8], start: u32, end: u32) -> [String; 3] {
        let sources = Sources::new(vec![Source { name: "a.ml".into(), bytes: bytes.to_vec() }]);
        let location = sources.locate(Span { file: 0, start, end });
        [location.to_string(), location.excerpt.text, location.excerpt.underline]
    }

    #[test]
    fn carets_line_up_under_tabs_and_wide_characters() {
        assert_eq!(
            shown("x\r\n\t(* 日 *) bad;\r\n".as_bytes(), 14, 17),
            ["File \"a.ml\", line 2, characters 11-14", "\t(* 日 *) bad;", "\t         ^^^"]
        );
    }

    #[test]
    fn a_range_over_several_lines_marks_the_first() {
        assert_eq!(
            shown(b"a match\nwith b", 2, 12),
            ["File \"a.ml\", lines 1-2, characters 2-4", "a match", "  ^^^^^"]
        );
    }

    #[test]
    fn a_carriage_return_ends_a_line_only_in_a_file_without_line_feeds() {
        assert_eq!(line_starts(b"a\rb\r"), [0, 2, 4]);
        assert_eq!(line_starts(b"a\rb\r\nc"), [0, 5]);
    }

    #[test]
    fn a_character_is_not_cut_in_two() {
        assert_eq!(shown("x é y".as_bytes(), 2, 3)[1..], ["x é y", "  ^"]);
    }

    #[test]
    fn the_end_of_a_file_is_a_place() {
        assert_eq!(shown(b"", 0, 0), ["File \"a.ml\", line 1, characters 0-0", "", "^"]);
        assert_eq!(shown(b"let\n", 4, 4), ["File \"a.ml\", line 2, characters 0-0", "", "^"]);
    }

    #[test]
    fn long_lines_are_cut_and_control_characters_are_not_shown() {
        let [_, text, underline] = shown(&[b'x'; 10_000], 5000, 5001);
        assert_eq!((text.len(), underline.len()), (246, 124));
        assert_eq!(shown(b"\x1b[2J\xe9 x", 6, 7)[1], "\u{fffd}[2J\u{fffd} x");
    }
}
