//! What is said about runs that never end, and about the measures that rule them out.

use hornpipe_core::interpret::Divergence;
use hornpipe_core::{CheckKind, Program};
use hornpipe_logic::Name;
use itertools::Itertools;
use serde::Serialize;

use super::{CheckReport, CheckResult, Chosen, Named};
use crate::source::{Location, Sources};
use crate::verify::Verified;

/// The measures of one function or loop.
#[derive(Clone, Debug, Serialize)]
pub struct Measured {
    /// The function, or `while` or `for`.
    pub name: Name,
    /// The place of its check.
    pub location: Location,
    /// What falls from each activation to the next.
    pub measure: String,
}

/// What a run repeats for ever.
#[derive(Clone, Debug, Serialize)]
pub struct Cycle {
    /// The function or loop that starts each turn.
    pub head: Name,
    /// The call that closes a turn.
    pub location: Location,
    /// The recurrent set: what holds at the start of every turn.
    pub recurrent: String,
    /// The values after a turn of the variables that it changes and rests on.
    pub updates: Vec<Named>,
    /// The choices of each turn.
    pub choices: Vec<Chosen>,
    /// The trace of the call whose clause fails, or else of the run. `None` if it is empty.
    pub trace: Option<String>,
    /// Whether the cycle emits no event.
    pub is_silent: bool,
}

impl Cycle {
    /// The recurrent set in words, unless it says nothing.
    pub(super) fn invariant(&self) -> Option<String> {
        (self.recurrent != "true").then(|| format!("{} at every turn", self.recurrent))
    }
}

impl Measured {
    /// Those of all the termination checks that measures prove, in the order of the sources.
    pub(super) fn all(verified: &Verified, sources: &Sources) -> Vec<Self> {
        let mut all = Vec::new();
        for part in &verified.parts {
            for (check, arguments) in &part.arguments {
                let span = part.program.checks[*check].span;
                all.extend(arguments.iter().flat_map(|it| &it.measures).map(|it| (span, it)));
            }
        }
        let all = all.into_iter().unique().sorted_by_key(|(span, _)| *span);
        let measured = |(span, (name, measure)): (_, &(Name, String))| Self {
            name: name.clone(),
            location: sources.locate(span),
            measure: measure.clone(),
        };
        all.into_iter().map(measured).collect()
    }
}

impl CheckReport {
    /// The report on the check that a run fails by going on for ever.
    pub(super) fn diverges(program: &Program, found: &Divergence, sources: &Sources) -> Self {
        let mut report = Self::failed(program, &found.stem, sources);
        let CheckResult::Fails(run) = &mut report.result else { return report };
        run.message = match (&program.checks[found.stem.check].kind, found.is_silent) {
            (CheckKind::Termination, _) => "this run never ends".into(),
            (CheckKind::Emits, true) => {
                "this run goes on for ever in silence, which no effect allows".into()
            }
            _ => format!("this run never ends, and {}", run.message),
        };
        let update =
            |(name, value): &(String, String)| Named::from((name.as_str().into(), value.clone()));
        run.trace = None;
        run.cycle = Some(Cycle {
            head: found.head.clone(),
            location: sources.locate(found.call),
            recurrent: found.recurrent.clone(),
            updates: found.updates.iter().map(update).collect(),
            choices: found.choices.iter().filter_map(|it| Chosen::new(it, sources)).collect(),
            trace: found.trace.clone(),
            is_silent: found.is_silent,
        });
        report
    }
}
