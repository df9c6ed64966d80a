//! The text of a file, with its checks marked and notes between its lines.

use std::cmp::Reverse;
use std::collections::BTreeSet;
use std::ops::Range;

use itertools::Itertools;
use maud::{Markup, html};
use rustc_hash::{FxHashMap, FxHashSet};

use super::{Page, check_id, finding, glyph};
use crate::report::check::Standing;
use crate::report::dossier::File;
use crate::report::{CheckReport, CheckResult, Findings, Halt};
use crate::source::Location;

/// Lines come in blocks, which a browser need not lay out while they are out of sight.
const BLOCK: usize = 200;

/// What stands under each line, by its file and its number.
#[derive(Default)]
pub(super) struct Notes {
    under: FxHashMap<(usize, usize), Vec<Markup>>,
    /// The places at which programs are rejected, by their file.
    faults: FxHashMap<String, Vec<Location>>,
    /// Programs that share a module may well say the same about it.
    said: FxHashSet<(usize, usize, String)>,
}

impl Notes {
    pub(super) fn new(page: &Page) -> Self {
        let mut notes = Self::default();
        for program in page.programs {
            match &program.report.result {
                Findings::Found(results) => {
                    for warning in &results.warnings {
                        let card = finding::remark(Standing::Unknown, "Warning", &warning.message);
                        notes.add(page, &warning.location, card);
                    }
                    super::inferred::placed(results).for_each(|(at, it)| notes.add(page, &at, it));
                }
                Findings::Halted(Halt::Rejected { message, location: Some(place) }) => {
                    notes.faults.entry(place.file.clone()).or_default().push(*place.clone());
                    notes.add(page, place, finding::remark(Standing::Fails, "Rejected", message));
                }
                Findings::Halted(_) => {}
            }
        }
        for (id, merged) in page.carded() {
            notes.add(page, &merged.first().location, page.card(merged, &id));
        }
        notes
    }

    fn add(&mut self, page: &Page, place: &Location, note: Markup) {
        let Some(file) = page.dossier.position(&place.file) else { return };
        if self.said.insert((file, place.line, note.0.clone())) {
            self.under.entry((file, place.line)).or_default().push(note);
        }
    }
}

/// Cuts a text wherever a range starts or ends, so that ranges may nest and overlap in any way.
struct Marker<'a> {
    bytes: &'a [u8],
    /// Where each range starts and where it ends, the last in the text first.
    changes: Vec<(usize, Covering)>,
    covering: BTreeSet<Covering>,
    /// How many of those have each standing.
    counts: [usize; 4],
}

/// A range's length, its standing and its number, so that the innermost comes first.
type Covering = (usize, Reverse<Standing>, usize);

impl<'a> Marker<'a> {
    fn new(bytes: &'a [u8], ranges: impl Iterator<Item = (Range<usize>, Standing)>) -> Self {
        let changes = ranges.enumerate().flat_map(|(number, (range, standing))| {
            [range.start, range.end]
                .map(|offset| (offset, (range.len(), Reverse(standing), number)))
        });
        let changes = changes.sorted().rev().collect();
        Self { bytes, changes, covering: BTreeSet::new(), counts: [0; 4] }
    }

    /// Moves on to `offset`, and gives the place of the next change.
    fn advance(&mut self, offset: usize) -> usize {
        while let Some((_, range)) = self.changes.pop_if(|(at, _)| *at <= offset) {
            let count = &mut self.counts[range.1.0 as usize];
            if self.covering.remove(&range) {
                *count -= 1;
            } else {
                self.covering.insert(range);
                *count += 1;
            }
        }
        self.changes.last().map_or(usize::MAX, |(at, _)| *at)
    }

    /// The next line. A piece has the colour of its innermost range, and is underlined for the worst.
    fn line(&mut self, line: Range<usize>) -> Markup {
        let bytes = self.bytes;
        let text = |range| String::from_utf8_lossy(&bytes[range]);
        let mut start = line.end - bytes[line.clone()].trim_ascii_start().len();
        let mut marked = html! { (text(line.start..start)) };
        while start < line.end {
            let end = self.advance(start).min(line.end);
            let worst = Standing::ALL.into_iter().rfind(|it| self.counts[*it as usize] > 0);
            marked.0 += &html! {
                @if let (Some((_, Reverse(inner), _)), Some(worst)) = (self.covering.first(), worst) {
                    mark.(inner.name()).nested[self.covering.len() > 1]
                        data-in=[(worst > *inner).then(|| worst.name())] { (text(start..end)) }
                } @else {
                    (text(start..end))
                }
            }
            .0;
            start = end;
        }
        marked
    }
}

impl Page<'_> {
    pub(super) fn listing(&self, file: usize, notes: &mut Notes) -> Markup {
        let File { listing, checks } = &self.dossier.files[file];
        let checks = || checks.iter().map(|merged| merged.first());
        let faults = notes.faults.remove(&listing.source.name).unwrap_or_default();
        let faults = faults.iter().map(|place| (place, Standing::Fails));
        let ranges = checks().map(|check| (&check.location, check.standing())).chain(faults);
        let ranges = ranges.map(|(place, standing)| (listing.range(place), standing));
        let mut marker = Marker::new(&listing.source.bytes, ranges);
        let mut chips = checks().enumerate().peekable();
        let mut lines = listing.lines().collect_vec();
        // The end of the file is a place too.
        let last = notes.under.contains_key(&(file, lines.len() + 1));
        lines.extend(last.then_some(listing.source.bytes.len()..listing.source.bytes.len()));
        html! {
            .source {
                @for block in &lines.into_iter().zip(1..).chunks(BLOCK) {
                    .block {
                        @for (line, number) in block {
                            .line #{ "f" (file) "-" (number) } data-line=(number) {
                                code { (marker.line(line)) }
                                @for (position, check) in chips.peeking_take_while(|(_, it)| it.location.line == number) {
                                    @let [start, end] = listing.utf16_columns(&check.location);
                                    a.chip.(check.standing().name()) href={ "#" (check_id(file, position)) }
                                        title={ (check.standing().name()) ": " (check.headline()) }
                                        data-range={ (start) " " (check.location.end_line) " " (end) }
                                        { (glyph(check.standing())) " " (label(check)) }
                                }
                            }
                            @for note in notes.under.remove(&(file, number)).unwrap_or_default() { (note) }
                        }
                    }
                }
            }
        }
    }

    /// Every check of a file. A chip leads here unless its check has a card.
    pub(super) fn table(&self, file: usize) -> Markup {
        let File { listing, checks } = &self.dossier.files[file];
        let rows = checks.iter().map(|merged| merged.first()).enumerate();
        html! {
            @if !checks.is_empty() {
                details.checks {
                    summary { "All checks (" (checks.len()) ")" }
                    table {
                        thead { tr { th { "Place" } th { "Result" } th { "Claim" } th { "Evidence" } } }
                        @for (number, check) in rows {
                            @let standing = check.standing();
                            tr id=[(!self.cards[file].contains(&number)).then(|| check_id(file, number))] {
                                td { (self.link(&check.location, &listing.source.name)) }
                                td.(standing.name()) { (glyph(standing)) " " (standing.name()) }
                                td { (check.claim) }
                                td {
                                    @match &check.result {
                                        CheckResult::Proved { by } => { "by " (by) }
                                        CheckResult::Unknown(why) => (why.reason),
                                        CheckResult::Fails(_) | CheckResult::Unused => (check.headline()),
                                    }
                                }
                            }
                        }
                    }
                }
            }
        }
    }
}

/// A short name for the kind of `check`.
fn label(check: &CheckReport) -> &str {
    match check.kind {
        "missing_case" => "match",
        "division_by_zero" => "division",
        "index_out_of_bounds" => "index",
        kind => kind,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn ranges_may_nest_overlap_span_lines_and_be_empty() {
        let ranges = [
            (1..10, Standing::Fails),
            (2..3, Standing::Proved),
            (9..11, Standing::Unknown),
            (0..0, Standing::Unused),
        ];
        let mut marker = Marker::new(b"ab<d\n  efghi", ranges.into_iter());
        assert_eq!(
            marker.line(0..4).0,
            r#"a<mark class="fails">b</mark><mark class="proved nested" data-in="fails">&lt;</mark><mark class="fails">d</mark>"#
        );
        assert_eq!(
            marker.line(5..12).0,
            r#"  <mark class="fails">ef</mark><mark class="unknown nested" data-in="fails">g</mark><mark class="unknown">h</mark>i"#
        );
    }
}
