//! What the proofs have found out: types, invariants, effects and measures.

use maud::{Markup, html};

use super::Page;
use crate::report::{Inferred, Measured, ProgramReport, Typing};
use crate::source::Location;

/// What is about one line, and stands under it.
pub(super) fn placed(results: &ProgramReport) -> impl Iterator<Item = (Location, Markup)> {
    let invariants = results.invariants.iter().cloned().map(|it| ("invariant", it));
    let effects = results.effects.iter().flat_map(|it| it.clauses()).map(|it| ("effect", it));
    let measures = results.measures.iter().map(|Measured { name, location, measure }| {
        let (subject, clauses) = (name.to_string(), vec![format!("ends by {measure}")]);
        ("measure", Inferred { subject, location: Some(location.clone()), clauses })
    });
    invariants.chain(effects).chain(measures).filter_map(|(class, inferred)| {
        let Inferred { subject, location, clauses } = inferred;
        Some((location?, html! { .note.(class) { b { (subject) } pre { (clauses.join("\n")) } } }))
    })
}

impl Page<'_> {
    /// What is about the program in `file` as a whole.
    pub(super) fn unplaced(&self, results: &ProgramReport, file: &str) -> Markup {
        let has_content = |it: &&Typing| !it.types.is_empty() || it.missing.is_some();
        let typings: Vec<_> = results.typings.iter().filter(has_content).collect();
        let general: Vec<_> =
            results.invariants.iter().filter(|it| it.location.is_none()).collect();
        html! {
            @if !typings.is_empty() { h3 { "Types" } }
            @for Typing { proves, types, missing } in typings {
                details.typing open {
                    summary {
                        "These prove " (crate::report::count(proves.len(), "check"))
                        @if results.typings.len() > 1 {
                            @for place in proves { ", " (self.link(place, file)) }
                        }
                    }
                    @if let Some(reason) = missing { p { "They cannot be shown: " (reason) "." } }
                    pre { @for it in types { "val " b { (it.name) } " : " (it.value) "\n" } }
                }
            }
            @if !general.is_empty() { h3 { "Found on the way" } }
            @for Inferred { subject, clauses, .. } in general {
                .note { b { (subject) } pre { (clauses.join("\n")) } }
            }
            @if let Some(reason) = results.effects.as_ref().and_then(|it| it.missing.as_ref()) {
                p.aside { "The effects cannot be shown: " (reason) "." }
            }
        }
    }
}
