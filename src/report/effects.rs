//! What is said about the effects of functions.

use hornpipe_logic::Name;
use hornpipe_temporal::program::Description;
use serde::Serialize;

use super::{Explanation, Inferred};
use crate::ladder::Doubt;
use crate::source::{Location, Sources};
use crate::temporal::FunctionEffect;

/// The effects of the functions of a program.
#[derive(Clone, Debug, Serialize)]
pub struct Effects {
    /// Those that can emit an event, in the order of the sources.
    pub functions: Vec<EffectReport>,
    /// Why none could be had.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub missing: Option<String>,
}

/// The effect of one function.
#[derive(Clone, Debug, Serialize)]
pub struct EffectReport {
    /// The function.
    pub name: Name,
    /// Where it is defined.
    pub location: Location,
    /// Its effect.
    #[serde(flatten)]
    pub effect: Option<Description>,
    /// Why none was proved.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub missing: Option<String>,
}

impl Effects {
    /// Puts the result of [`effects`](crate::temporal::effects) into words.
    pub(crate) fn new(result: Result<Vec<FunctionEffect>, Doubt>, sources: &Sources) -> Self {
        let report = |FunctionEffect { name, span, effect }| EffectReport {
            name,
            location: sources.locate(span),
            missing: effect.as_ref().err().map(ToString::to_string),
            effect: effect.ok(),
        };
        let missing = result.as_ref().err().map(|doubt| Explanation::new(doubt, sources).reason);
        Self { functions: result.into_iter().flatten().map(report).collect(), missing }
    }

    /// Each function's effect, as lines that could stand in the source.
    pub fn clauses(&self) -> impl Iterator<Item = Inferred> {
        self.functions.iter().map(|EffectReport { name, location, effect, missing }| {
            let unknown = missing.iter().map(|reason| format!("no effect was proved ({reason})"));
            let clauses = effect.iter().flat_map(lines).chain(unknown).collect();
            Inferred { subject: name.to_string(), location: Some(location.clone()), clauses }
        })
    }
}

/// The clause, and what it does not tell: which traces end in an exception, `exit` or silence.
fn lines(description: &Description) -> Vec<String> {
    let Description { emits, returns, raises, exits, falls_silent, .. } = description;
    let parts = [
        ("emits", Some(emits)),
        ("returns after", returns.as_ref().filter(|_| raises.is_some() || exits.is_some())),
        ("raises after", raises.as_ref()),
        ("exits after", exits.as_ref()),
        ("falls silent after", falls_silent.as_ref()),
    ];
    parts.into_iter().filter_map(|(label, effect)| Some(format!("{label} {}", effect?))).collect()
}
