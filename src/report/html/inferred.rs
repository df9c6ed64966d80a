//! What the proofs have found out: types, invariants, effects and measures.

use itertools::Itertools;
use maud::{Markup, html};

use crate::report::{FunctionType, Inferred, Measured, ProgramReport};
use crate::source::Location;

/// What is about one line, and stands under it.
pub(super) fn placed(results: &ProgramReport) -> impl Iterator<Item = (Location, Markup)> {
    let about = |subject, location: &Location, clause| Inferred {
        subject,
        location: Some(location.clone()),
        clauses: vec![clause],
    };
    let types = results.typings.iter().flat_map(|typing| &typing.types);
    let types = types.map(move |FunctionType { name, value, location }| {
        about(format!("val {name}"), location, format!(": {value}"))
    });
    let measures = results.measures.iter().map(move |Measured { name, location, measure }| {
        about(name.to_string(), location, format!("ends by {measure}"))
    });
    let effects = results.effects.iter().flat_map(|effects| effects.clauses());
    let all = types.chain(results.invariants.iter().cloned()).chain(effects).chain(measures);
    all.filter_map(|inferred| Some((inferred.location.clone()?, note(&inferred))))
}

/// What is about the program as a whole.
pub(super) fn unplaced(results: &ProgramReport) -> Markup {
    let general = results.invariants.iter().filter(|it| it.location.is_none()).collect_vec();
    let types = results.typings.iter().filter_map(|it| Some(("types", it.missing.as_ref()?)));
    let effects = results.effects.iter().filter_map(|it| Some(("effects", it.missing.as_ref()?)));
    html! {
        @if !general.is_empty() { h3 { "Found on the way" } }
        @for inferred in general { (note(inferred)) }
        @for (what, reason) in types.chain(effects).unique() {
            p.aside { "The " (what) " cannot be shown: " (reason) "." }
        }
    }
}

fn note(Inferred { subject, clauses, .. }: &Inferred) -> Markup {
    html! { .note { b { (subject) } " " pre { (clauses.join("\n")) } } }
}
