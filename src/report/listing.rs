//! The text of a file, by lines and by the columns of other tools.

use std::ops::Range;

use itertools::Itertools;

use crate::source::{Location, Source, line_starts};

/// A file, indexed so that finding a place takes no longer in a long line than in a short one.
pub(super) struct Listing<'a> {
    pub(super) source: &'a Source,
    line_starts: Vec<usize>,
    /// The end of each character that is not ASCII, and by how much the bytes up to there outnumber
    /// their UTF-16 code units.
    surpluses: Vec<(usize, usize)>,
}

impl<'a> Listing<'a> {
    pub(super) fn new(source: &'a Source) -> Self {
        // Bytes that are no character are shown as one replacement character.
        let sizes = source.bytes.utf8_chunks().flat_map(|chunk| {
            let valid = chunk.valid().chars().map(|it| (it.len_utf8(), it.len_utf16()));
            valid.chain((!chunk.invalid().is_empty()).then_some((chunk.invalid().len(), 1)))
        });
        let (mut end, mut surplus, mut surpluses) = (0, 0, Vec::new());
        for (bytes, units) in sizes {
            (end, surplus) = (end + bytes, surplus + bytes - units);
            surpluses.extend((bytes > units).then_some((end, surplus)));
        }
        Self { source, line_starts: line_starts(&source.bytes), surpluses }
    }

    /// Each line, without its ending.
    pub(super) fn lines(&self) -> impl Iterator<Item = Range<usize>> {
        let bytes = &self.source.bytes;
        let starts = self.line_starts.iter().copied().filter(|start| *start < bytes.len());
        let lines = starts.chain([bytes.len()]).tuple_windows();
        lines.map(|(start, end)| start..start + bytes[start..end].trim_ascii_end().len())
    }

    fn offset(&self, line: usize, column: usize) -> usize {
        let end = self.source.bytes.len();
        self.line_starts.get(line - 1).map_or(end, |start| (start + column).min(end))
    }

    /// The bytes that `place` covers.
    pub(super) fn range(&self, place: &Location) -> Range<usize> {
        let start = self.offset(place.line, place.column);
        start..self.offset(place.end_line, place.end_column).max(start)
    }

    /// Where `place` starts and ends in its first and last line, in UTF-16 code units from 0.
    pub(super) fn utf16_columns(&self, place: &Location) -> [usize; 2] {
        let units = |offset: usize| {
            let before = self.surpluses.partition_point(|(end, _)| *end <= offset);
            offset - self.surpluses[..before].last().map_or(0, |(_, surplus)| *surplus)
        };
        [(place.line, place.column), (place.end_line, place.end_column)]
            .map(|(line, column)| units(self.offset(line, column)) - units(self.offset(line, 0)))
    }
}

#[cfg(test)]
mod tests {
    use hornpipe_logic::Span;

    use super::*;
    use crate::source::Sources;

    #[test]
    fn lines_are_those_of_locations() {
        for text in ["ab \n\ncd\n", "ab\r\n\ncd", "ab \r\rcd\r"] {
            let sources = Sources::new(vec![Source { name: "a".into(), bytes: text.into() }]);
            let listing = Listing::new(&sources.files()[0]);
            assert_eq!(listing.lines().map(|it| &text[it]).collect_vec(), ["ab", "", "cd"]);
            assert_eq!(listing.range(&sources.locate(Span { file: 0, start: 6, end: 7 })), 6..7);
        }
    }
}
