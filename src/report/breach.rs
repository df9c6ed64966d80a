//! What is said about a misused cell, a broken specification, and a trace.

use hornpipe_core::interpret::{Breach, Failure, Misuse};
use hornpipe_core::{CheckKind, Program};
use hornpipe_logic::effect::{Trace, Word};
use hornpipe_logic::{CheckId, Name, counted};
use serde::Serialize;

use super::Named;
use crate::source::Sources;

/// The most events of one trace that a report holds.
const MOST_EVENTS: usize = 100_000;
/// The most events that a failure shows in text, if they do not repeat.
pub(super) const EVENTS_SHOWN: usize = 24;

/// Some events, in order.
#[derive(Clone, Debug, Default, Serialize)]
pub struct Events {
    /// The first of them.
    pub events: Vec<Name>,
    /// How many follow those.
    pub omitted: usize,
}

/// What an entry with a heap contract starts from, besides its arguments.
#[derive(Clone, Debug, Serialize)]
pub struct Initially {
    /// The values of the ghosts.
    pub ghosts: Vec<Named>,
    /// Whether the shared values are defined by `let rec`.
    pub is_cyclic: bool,
    /// The statements that put the top level's cells into this state.
    pub assignments: Vec<String>,
    /// The shared values that are cells which `requires` does not own.
    pub foreign: Vec<String>,
}

impl Events {
    /// `None` if there are no events.
    pub fn new(events: &[Name]) -> Option<Self> {
        let (first, rest) = events.split_at(events.len().min(MOST_EVENTS));
        (!events.is_empty()).then(|| Self { events: first.to_vec(), omitted: rest.len() })
    }

    /// In the syntax of contracts, with at most about `most` names.
    pub(super) fn text(&self, most: usize) -> String {
        let shown = abridged(&self.events, most);
        if self.omitted == 0 {
            shown
        } else {
            format!("{shown} . <{}>", counted(self.omitted, "event"))
        }
    }
}

/// A trace with its repetitions as powers, and without its middle if it is long even so.
fn abridged(events: &[Name], most: usize) -> String {
    let show = |events: &[Name]| {
        let pieces = events.iter().cloned().collect::<Word>().0.into_iter();
        let pieces = pieces.map(|piece| Trace::from(Word(vec![piece])).to_string());
        pieces.collect::<Vec<_>>().join(" . ")
    };
    let runs: Vec<_> = events.chunk_by(|a, b| a == b).map(<[Name]>::len).collect();
    match runs.len().checked_sub(most) {
        _ if events.is_empty() => "emp".into(),
        None | Some(0) => show(events),
        Some(left_out) => {
            let start: usize = runs[..most / 2].iter().sum();
            let end = start + runs[most / 2..][..left_out].iter().sum::<usize>();
            let middle = counted(end - start, "event");
            format!("{} . <{middle}> . {}", show(&events[..start]), show(&events[end..]))
        }
    }
}

/// What goes wrong, if `failure` is a breach. `plain` is what its kind of check says.
pub(super) fn message(
    program: &Program,
    failure: &Failure,
    sources: &Sources,
    plain: &str,
) -> Option<String> {
    let kind = &program.checks[failure.check].kind;
    let freed = |check: CheckId| {
        format!("was freed on line {}", sources.locate(program.checks[check].span).line)
    };
    Some(match (failure.breach?, kind) {
        (Breach::Misuse(Misuse::Freed(check)), CheckKind::Free) => {
            format!("double free (the cell {})", freed(check))
        }
        (Breach::Misuse(Misuse::Freed(check)), _) => {
            format!("use after free (the cell {})", freed(check))
        }
        (Breach::Misuse(Misuse::Constant), _) => "free of a constant, which is no cell".into(),
        (Breach::Misuse(_), CheckKind::Free) => {
            "free of a cell that `requires` does not own".into()
        }
        (Breach::Misuse(_), _) => "use of a cell that `requires` does not own".into(),
        (Breach::Unmet(None | Some(Misuse::Constant)), _) => plain.into(),
        (Breach::Unmet(Some(Misuse::Freed(check))), _) => {
            format!("{plain} (it needs a cell that {})", freed(check))
        }
        (Breach::Unmet(Some(Misuse::Foreign)), _) => {
            format!("{plain} (it needs a cell that `requires` does not own)")
        }
        (Breach::Unmet(Some(Misuse::Shared)), _) => format!("{plain} (it needs one cell twice)"),
        (Breach::Leak(cells), _) => {
            format!("leak (`ensures` leaves out {})", counted(cells, "cell"))
        }
        (Breach::History, _) if failure.history.is_empty() && failure.trace.is_empty() => {
            format!("{plain} (there has been no event)")
        }
        (Breach::History, _) => plain.into(),
        (Breach::Trace { start, has_ended }, _) => {
            let own = &failure.trace[start - failure.history.len()..];
            let what = match kind {
                _ if has_ended => plain,
                CheckKind::Emits if own.is_empty() => {
                    return Some("the effect has no trace".into());
                }
                CheckKind::Emits => "no trace of the effect starts like this",
                _ => "no trace that starts like this satisfies the formula",
            };
            match own.len() {
                0 => format!("{what} (the call emits nothing)"),
                all if all == failure.trace.len() => what.into(),
                _ => format!("{what} (the call emits {})", abridged(own, EVENTS_SHOWN)),
            }
        }
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_long_trace_keeps_its_ends_and_counts_the_rest() {
        let events = "A A A A B C D D E".split(' ').map(Name::from).collect::<Vec<_>>();
        assert_eq!(abridged(&events, 5), "A^4 . B . C . D . D . E");
        assert_eq!(abridged(&events, 2), "A^4 . <4 events> . E");
        assert_eq!(abridged(&[], 2), "emp");
    }
}
