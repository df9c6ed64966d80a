//! The cards under a line: how a check fails, or why it is unknown.

use std::collections::BTreeSet;

use hornpipe_logic::counted;
use itertools::Itertools;
use maud::{Markup, html};
use rustc_hash::FxHashSet;

use super::{Page, glyph, heap};
use crate::report::check::Standing;
use crate::report::dossier::{File, Merged};
use crate::report::{CheckResult, Chosen, Counterexample, Cycle, Named, Taken};

/// The most choices that are listed. JSON has them all.
const CHOICES_SHOWN: usize = 200;
/// The most steps that are listed before the others are unfolded.
const STEPS_SHOWN: usize = 16;
/// The most events of a trace that are shown, if they do not repeat.
const EVENTS_SHOWN: usize = 200;

/// The numbers of the checks of `file` that have a card. One gap in a proof can leave all the checks
/// around it unknown, so each reason gets only one, and those that were set aside get none.
pub(super) fn with_cards(file: &File) -> BTreeSet<usize> {
    let mut reasons = FxHashSet::default();
    let checks = file.checks.iter().map(Merged::first);
    let has_card = checks.positions(|check| match &check.result {
        CheckResult::Fails(_) => true,
        CheckResult::Unknown(why) => !why.is_cut_short && reasons.insert(&why.reason),
        CheckResult::Proved { .. } | CheckResult::Unused => false,
    });
    has_card.collect()
}

pub(super) fn remark(standing: Standing, word: &str, message: &str) -> Markup {
    html! { p.card.(standing.name()) { b { (word) ": " } (message) } }
}

impl Page<'_> {
    pub(super) fn card(&self, merged: &Merged, id: &str) -> Markup {
        let (check, standing) = (merged.first(), merged.first().standing());
        let file = &*check.location.file;
        html! {
            details.card.(standing.name()) open {
                summary { b { (glyph(standing)) " " (check.headline()) } }
                div id=(id) {
                    @for (program, check) in &merged.0 {
                        dl {
                            @if *program != file { dt { "Program" } dd { (program) } }
                            @if let Some(clause) = &check.clause {
                                dt { "Precondition" }
                                dd { code { (clause.excerpt.text.trim()) } " " (self.link(clause, file)) }
                            }
                            @match &check.result {
                                CheckResult::Fails(run) => { (start(run)) (self.run(run, file)) }
                                CheckResult::Unknown(why) => {
                                    dt { "Why" } dd { (why.reason) }
                                    dt { "Help" } dd { (why.help) }
                                }
                                CheckResult::Proved { .. } | CheckResult::Unused => {}
                            }
                        }
                    }
                }
            }
        }
    }

    fn run(&self, run: &Counterexample, file: &str) -> Markup {
        let (earlier, last) = run.steps.split_at(run.steps.len().saturating_sub(STEPS_SHOWN));
        let steps = |steps: &[Taken]| {
            html! { ol.path { @for it in steps { li { code { (it.step) } " " (self.link(&it.location, file)) } } } }
        };
        html! {
            @if !run.choices.is_empty() { dt { "Choices" } dd { (self.choices(&run.choices, file)) } }
            @if !run.calls.is_empty() {
                dt { "Calls" }
                dd { ol.path { @for frame in &run.calls {
                    @if frame.omitted_before > 0 {
                        li.gap { (counted(frame.omitted_before as usize, "more call")) }
                    }
                    li { code { (frame.call) } " " (self.link(&frame.location, file)) }
                } } }
            }
            @if !last.is_empty() {
                dt { "Steps" }
                dd {
                    @if !earlier.is_empty() {
                        details {
                            summary {
                                (counted(earlier.len(), "earlier step"))
                                @if run.has_earlier_steps { ", before which there are more" }
                            }
                            (steps(earlier))
                        }
                    }
                    (steps(last))
                }
            }
            @if let Some(cycle) = &run.cycle { (self.lasso(cycle, file)) }
            @if let Some(events) = &run.trace { dt { "Trace" } dd { (trace(&events.text(EVENTS_SHOWN))) } }
            (row("At the failure", run.state.iter().map(Named::to_string)))
            @if let Some(exception) = &run.exception { (row("Raises", [exception.clone()])) }
            @for note in run.notes() { dt { "Note" } dd { (note) } }
        }
    }

    fn choices(&self, choices: &[Chosen], file: &str) -> Markup {
        html! {
            ol.choices {
                @for choice in choices.iter().take(CHOICES_SHOWN) {
                    li { code { (choice) } " " (self.link(&choice.location, file)) }
                }
                @if choices.len() > CHOICES_SHOWN { li { "and " (choices.len() - CHOICES_SHOWN) " more" } }
            }
        }
    }

    fn lasso(&self, cycle: &Cycle, file: &str) -> Markup {
        html! {
            dt { "For ever" }
            dd {
                .lasso {
                    div { code { (cycle.head) } " repeats " (self.link(&cycle.location, file)) }
                    @if let Some(invariant) = cycle.invariant() { div { code { (invariant) } } }
                    @if !cycle.choices.is_empty() { (self.choices(&cycle.choices, file)) }
                    @for Named { name, value } in &cycle.updates {
                        div { code { (name) } " becomes " code { (value) } }
                    }
                }
            }
            @if let Some(events) = &cycle.trace { dt { "Trace" } dd { (trace(events)) } }
        }
    }
}

/// The entry, and the state in which it is called.
fn start(run: &Counterexample) -> Markup {
    let initially = || run.initially.iter();
    let shared = run.shared.iter().map(|it| format!("{} {it}", run.binder()));
    let assignments = initially().flat_map(|state| state.assignments.clone());
    html! {
        (row("Given", shared.chain(assignments)))
        @if let Some(events) = &run.history { dt { "History" } dd { (trace(&events.text(EVENTS_SHOWN))) } }
        dt { "Entry" }
        dd { @match &run.call { Some(call) => code { (call) }, None => "the top level" } }
        (row("Ghosts", initially().flat_map(|state| &state.ghosts).map(Named::to_string)))
        @if let Some(drawing) = run.start.as_ref().and_then(heap::drawing) {
            dt { "Initial heap" } dd { (drawing) }
        }
    }
}

/// Lines of code under a label, unless there are none.
fn row(label: &str, lines: impl IntoIterator<Item = String>) -> Markup {
    let mut lines = lines.into_iter().peekable();
    html! {
        @if lines.peek().is_some() { dt { (label) } dd { @for line in lines { div { code { (line) } } } } }
    }
}

/// A trace in the syntax of contracts, with a box for each event or power.
fn trace(text: &str) -> Markup {
    let (mut pieces, mut depth) = (Vec::<String>::new(), 0);
    for part in text.split(" . ") {
        match pieces.last_mut() {
            Some(open) if depth > 0 => *open += &format!(" . {part}"),
            _ => pieces.push(part.into()),
        }
        depth = (depth + part.matches('(').count()).saturating_sub(part.matches(')').count());
    }
    html! {
        ol.trace { @for piece in pieces { li.endless[piece.ends_with("^w")] { code { (piece) } } } }
    }
}
