//! The checks and wordings that several readers share.

use hornpipe_logic::{Diagnostic, Span};
use rustc_hash::FxHashSet;

use crate::ocaml::ast;
use crate::{MAX_FILE_SIZE, Result};

/// The refusal of a construct, by its name.
pub(crate) fn unsupported(span: Span, what: &str) -> Diagnostic {
    Diagnostic::new(span, format!("{what} is not supported"))
}

/// Rejects the text at `place` if it is too long.
pub(crate) fn check_size(place: Span) -> Result<()> {
    if (place.end - place.start) as usize <= MAX_FILE_SIZE {
        return Ok(());
    }
    let message = format!("this text is larger than {} MiB", MAX_FILE_SIZE >> 20);
    Err(Diagnostic::new(Span { end: place.start, ..place }, message))
}

/// Rejects the second of two equal names.
pub(crate) fn distinct<'a>(
    what: &str,
    names: impl IntoIterator<Item = ast::Name<'a>>,
) -> Result<()> {
    let mut seen = FxHashSet::default();
    match names.into_iter().find(|name| name.text != "_" && !seen.insert(name.text)) {
        Some(ast::Name { text, span }) => {
            Err(Diagnostic::new(span, format!("the {what} `{text}` appears twice")))
        }
        None => Ok(()),
    }
}

/// A hint at the one of `known` that `name` is most like, if it is a slip or two away.
pub(crate) fn suggestion<'a>(name: &str, known: impl IntoIterator<Item = &'a str>) -> String {
    // The distance takes quadratic time.
    if name.len() > 100 {
        return String::new();
    }
    let slips = (name.len().saturating_sub(1) / 3).min(2);
    let near = known.into_iter().filter(|other| other.len().abs_diff(name.len()) <= slips);
    match near.map(|other| (strsim::osa_distance(name, other), other)).min() {
        Some((distance, other)) if distance <= slips => {
            format!("; did you mean `{other}`?")
        }
        _ => String::new(),
    }
}
