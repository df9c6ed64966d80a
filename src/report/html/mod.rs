//! One page that shows the sources with all that is known of them. It needs no other file.

mod finding;
mod heap;
mod inferred;
mod proof;
mod source;

use std::collections::BTreeSet;

use hornpipe_logic::counted;
use maud::{DOCTYPE, Markup, PreEscaped, html};

use self::source::Notes;
use super::check::Standing;
use super::dossier::{Dossier, Merged};
use super::text::duration;
use super::{Examined, Findings, Status};
use crate::source::{Location, printable};

/// Nothing may be fetched, whatever the page comes to hold.
const POLICY: &str =
    "default-src 'none'; style-src 'unsafe-inline'; script-src 'unsafe-inline'; img-src data:";

/// Of more programs than this, the safe ones start folded.
const FEW: usize = 3;
/// The most problems that are listed at the top.
const PROBLEMS_SHOWN: usize = 25;

/// The head of a page that needs no other file.
pub(crate) fn head(title: &str, css: &'static str) -> Markup {
    html! {
        head {
            meta charset="utf-8";
            meta name="viewport" content="width=device-width, initial-scale=1";
            meta http-equiv="Content-Security-Policy" content=(POLICY);
            link rel="icon" href="data:,";
            title { (title) }
            style { (PreEscaped(css)) }
        }
    }
}

/// The page for some programs.
pub fn html(programs: &[Examined]) -> String {
    let dossier = Dossier::new(programs);
    let cards = dossier.files.iter().map(finding::with_cards).collect();
    let page = Page { programs, dossier, cards };
    printable(&page.document().into_string())
}

struct Page<'a> {
    programs: &'a [Examined],
    dossier: Dossier<'a>,
    /// For each file, the numbers of the checks that have a card.
    cards: Vec<BTreeSet<usize>>,
}

impl Page<'_> {
    fn document(&self) -> Markup {
        let statuses = self.programs.iter().map(|program| program.report.status());
        let status = statuses.max().unwrap_or(Status::Success);
        let subject = match self.programs {
            [only] => only.report.file.clone(),
            all => counted(all.len(), "program"),
        };
        let (mut notes, mut shown) = (Notes::new(self), 0);
        html! {
            (DOCTYPE)
            html lang="en" {
                (head(&format!("{subject}: {}", status.verdict()), include_str!("page.css")))
                body {
                    header {
                        h1 { (subject) " " (badge(status)) }
                        (self.counts())
                        (self.programs())
                        (self.problems())
                    }
                    main {
                        @for (number, program) in self.programs.iter().enumerate() {
                            (self.program(number, program, &mut shown, &mut notes))
                        }
                    }
                    footer { "hornpipe " (env!("CARGO_PKG_VERSION")) }
                    script { (PreEscaped(include_str!("page.js"))) }
                }
            }
        }
    }

    /// It is also the key to the marks.
    fn counts(&self) -> Markup {
        let counts = Standing::count(self.dossier.checks());
        html! {
            ul.counts aria-label="Checks" {
                @for standing in Standing::ALL.into_iter().rev() {
                    @let number = counts[standing as usize];
                    @let word = if standing == Standing::Fails { "failing" } else { standing.name() };
                    li.chip.(standing.name()).none[number == 0] { (glyph(standing)) " " (number) " " (word) }
                }
            }
        }
    }

    fn programs(&self) -> Markup {
        html! {
            @if self.programs.len() > 1 {
                table #programs {
                    thead { tr { th { "Program" } th { "Verdict" } th { "Checks" } th.time { "Time" } } }
                    @for (number, program) in self.programs.iter().enumerate() {
                        tr {
                            td { a href={ "#p" (number) } { (program.report.file) } }
                            td { (badge(program.report.status())) }
                            td { (outcome(program)) }
                            td.time { (duration(program.report.milliseconds)) }
                        }
                    }
                }
            }
        }
    }

    /// The checks that have a card, each with its id.
    fn carded(&self) -> impl Iterator<Item = (String, &Merged<'_>)> {
        self.cards.iter().zip(&self.dossier.files).enumerate().flat_map(
            |(position, (cards, file))| {
                cards.iter().map(move |number| (check_id(position, *number), &file.checks[*number]))
            },
        )
    }

    /// Failures first, as other checks may be unknown only because of them.
    fn problems(&self) -> Markup {
        let mut problems =
            self.carded().map(|(id, merged)| (id, merged.first())).collect::<Vec<_>>();
        problems.sort_by_key(|(_, check)| std::cmp::Reverse(check.standing()));
        html! {
            @if !problems.is_empty() {
                nav #problems aria-label="Problems" {
                    ul {
                        @for (id, check) in problems.iter().take(PROBLEMS_SHOWN) {
                            li.(check.standing().name()) {
                                b aria-hidden="true" { (glyph(check.standing())) } " "
                                a href={ "#" (id) } { (check.headline()) } " "
                                small { (check.location.file) ":" (check.location.line) }
                            }
                        }
                        @if problems.len() > PROBLEMS_SHOWN {
                            li { "and " (problems.len() - PROBLEMS_SHOWN) " more" }
                        }
                    }
                }
            }
        }
    }

    /// Each file stands under the first program that has it. Those before `shown` have their place.
    fn program(
        &self,
        number: usize,
        program: &Examined,
        shown: &mut usize,
        notes: &mut Notes,
    ) -> Markup {
        let (report, status) = (&program.report, program.report.status());
        let files = program.files.iter().filter_map(|source| self.dossier.position(&source.name));
        let (earlier, own): (Vec<_>, Vec<_>) = files.partition(|file| file < shown);
        *shown = own.iter().fold(*shown, |shown, file| shown.max(file + 1));
        let name = |file: usize| &self.dossier.files[file].listing.source.name;
        html! {
            details.program open[status != Status::Success || self.programs.len() <= FEW] {
                summary { h2 { (report.file) } " " (badge(status)) }
                p.aside #{ "p" (number) } {
                    (outcome(program)) " (" (duration(report.milliseconds)) ")"
                    @for (position, file) in earlier.into_iter().enumerate() {
                        (if position == 0 { ". Shown above: " } else { ", " })
                        a href={ "#f" (file) } { (name(file)) }
                    }
                }
                @for file in own {
                    section.file #{ "f" (file) } {
                        @if *name(file) != report.file { h3 { (name(file)) } }
                        (self.listing(file, notes))
                        (self.table(file))
                    }
                }
                @if let Some(results) = program.results() { (inferred::unplaced(results)) }
                @if let Some(graph) = &program.proof { (proof::section(graph, number)) }
            }
        }
    }

    /// A link to the line of `place`, for someone who is looking at the file `from`.
    fn link(&self, place: &Location, from: &str) -> Markup {
        let target =
            self.dossier.position(&place.file).map(|file| format!("#f{file}-{}", place.line));
        html! {
            a.at href=[target] { @if place.file != from { (place.file) ", " } "line " (place.line) }
        }
    }
}

fn outcome(program: &Examined) -> String {
    match &program.report.result {
        Findings::Found(results) => results.tally(),
        Findings::Halted(halt) => halt.message().into(),
    }
}

fn badge(status: Status) -> Markup {
    let standing = match status {
        Status::Success => Standing::Proved,
        Status::Unknown => Standing::Unknown,
        Status::Refuted | Status::Rejected | Status::Internal => Standing::Fails,
    };
    html! { span.badge.(standing.name()) { (status.verdict()) } }
}

/// Colour is never the only sign of a result.
fn glyph(standing: Standing) -> &'static str {
    match standing {
        Standing::Unused => "○",
        Standing::Proved => "✓",
        Standing::Unknown => "?",
        Standing::Fails => "✗",
    }
}

fn check_id(file: usize, number: usize) -> String {
    format!("c{file}-{number}")
}

/// The first `most` characters of `text`, for a drawing.
fn clipped(text: &str, most: usize) -> String {
    match text.char_indices().nth(most) {
        Some((end, _)) => format!("{}…", &text[..end]),
        None => text.into(),
    }
}

/// The width of `text` in the font of drawings, in pixels.
fn width(text: &str) -> usize {
    unicode_width::UnicodeWidthStr::width(text) * 8
}

/// The head of an arrow that points right at (`x`, `y`).
fn arrowhead(x: usize, y: usize) -> Markup {
    html! { path.head d=(format!("M{x} {y}l-8 -4v8z")) {} }
}
