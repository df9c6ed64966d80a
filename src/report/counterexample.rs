//! What is said about a failing run.

use hornpipe_core::interpret::{Choice, Failure, Source};
use hornpipe_core::{CheckKind, Chooser, Program};
use hornpipe_logic::Name;
use itertools::Itertools;
use serde::{Deserialize, Serialize};

use super::{CheckReport, CheckResult, Events, Initially, breach};
use crate::sequent::{CounterModel, HeapCell};
use crate::source::{Location, Sources};

/// A failing run. Its values are in OCaml's syntax.
#[derive(Clone, Debug, Serialize)]
pub struct Counterexample {
    /// What goes wrong.
    pub message: String,
    /// The exception that escapes. A broken contract has none.
    pub exception: Option<String>,
    /// The call of the entry. `None` if the top level fails.
    pub call: Option<String>,
    /// Mutable values that the arguments share.
    pub shared: Vec<Named>,
    /// The initial heap of a pointer program.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub heap: Option<Vec<HeapCell>>,
    /// The variables and cells that the entry starts with, for a drawing.
    #[serde(skip)]
    pub start: Option<CounterModel>,
    /// The rest of the initial state, if the entry has a heap contract.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub initially: Option<Initially>,
    /// The events before the entry, if it has an `after` clause that needs some.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub history: Option<Events>,
    /// The events of the run, if there are any.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub trace: Option<Events>,
    /// The variables of a heap formula that fails, as they are at the failure.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub state: Vec<Named>,
    /// The nondeterministic choices, in order.
    pub choices: Vec<Chosen>,
    /// The calls that lead from the entry to the failure.
    pub calls: Vec<Frame>,
    /// What a pointer program does on the way.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub steps: Vec<Taken>,
    /// Whether those are only the last steps of a long run.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub has_earlier_steps: bool,
    /// What the run repeats after those calls, if it never ends.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub cycle: Option<super::Cycle>,
    /// Whether the run needs integers beyond 63 bits.
    pub needs_big_integers: bool,
}

impl Counterexample {
    /// The keyword that defines the shared values.
    pub(super) fn binder(&self) -> &'static str {
        if self.initially.iter().any(|state| state.is_cyclic) { "let rec" } else { "let" }
    }

    /// What is unusual about the run.
    pub(super) fn notes(&self) -> impl Iterator<Item = String> {
        let foreign = self.initially.iter().flat_map(|state| &state.foreign);
        let big = "this needs integers beyond 63 bits; --int63 gives OCaml's own";
        (foreign.map(|cell| format!("`requires` does not own {cell}")))
            .chain(self.needs_big_integers.then(|| big.into()))
    }
}

/// A value or a type, with its name.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Named {
    /// The name.
    pub name: Name,
    /// The value.
    pub value: String,
}

impl From<(Name, String)> for Named {
    fn from((name, value): (Name, String)) -> Self {
        Self { name, value }
    }
}

impl std::fmt::Display for Named {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{} = {}", self.name, self.value)
    }
}

/// A nondeterministic choice.
#[derive(Clone, Debug, Serialize)]
pub struct Chosen {
    /// What asks for it, such as `read_int ()`.
    pub source: String,
    /// What it gets.
    pub value: String,
    /// Where.
    pub location: Location,
}

impl std::fmt::Display for Chosen {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{} = {}", self.source, self.value)
    }
}

/// A call on the way to a failure.
#[derive(Clone, Debug, Serialize)]
pub struct Frame {
    /// The function and its arguments.
    pub call: String,
    /// Where.
    pub location: Location,
    /// How many calls before this one are left out.
    pub omitted_before: u64,
}

/// A step on the way to a failure.
#[derive(Clone, Debug, Serialize)]
pub struct Taken {
    /// What it does, in terms of values.
    pub step: String,
    /// Where.
    pub location: Location,
}

impl CheckReport {
    /// The report on the check at which `failure` ends.
    pub(crate) fn failed(program: &Program, failure: &Failure, sources: &Sources) -> Self {
        let check = &program.checks[failure.check];
        let frames = failure.calls.iter().map(|call| Frame {
            call: call.invocation.to_string(),
            location: sources.locate(call.span),
            omitted_before: call.omitted_before,
        });
        let shared = (failure.shared.iter())
            .map(|(name, value)| Named { name: name.as_str().into(), value: value.clone() });
        let all_named =
            |values: &[(Name, String)]| values.iter().cloned().map(Named::from).collect();
        let initially = failure.heap.as_ref().map(|heap| Initially {
            ghosts: all_named(&heap.ghosts),
            is_cyclic: heap.is_cyclic,
            assignments: heap.assignments.clone(),
            foreign: heap.foreign.clone(),
        });
        let plain = message(&check.kind, failure);
        let run = Counterexample {
            cycle: None,
            message: breach::message(program, failure, sources, &plain).unwrap_or(plain),
            initially,
            history: Events::new(&failure.history),
            trace: Events::new(&failure.trace),
            state: all_named(&failure.state),
            exception: failure.exception.clone(),
            call: failure.entry.as_ref().map(ToString::to_string),
            shared: shared.collect(),
            choices: failure
                .choices
                .iter()
                .filter_map(|choice| Chosen::new(choice, sources))
                .collect(),
            calls: frames.collect(),
            heap: None,
            start: failure.heap.as_ref().map(CounterModel::from),
            steps: Vec::new(),
            has_earlier_steps: false,
            needs_big_integers: failure.needs_big_integers,
        };
        Self::new(check, CheckResult::Fails(Box::new(run)), sources)
    }
}

fn message(kind: &CheckKind, failure: &Failure) -> String {
    let exception = failure.exception.as_deref().unwrap_or_default();
    let what = match kind {
        CheckKind::Assertion => "assertion fails".into(),
        CheckKind::MissingCase => "no case matches".into(),
        CheckKind::DivisionByZero => "division by zero".into(),
        CheckKind::IndexOutOfBounds => "index out of bounds".into(),
        CheckKind::Raise => format!("exception {exception} escapes"),
        CheckKind::Library(name) => format!("{name} raises {exception}"),
        CheckKind::Requires(_) | CheckKind::HeapRequires(_) => {
            "the call breaks a precondition".into()
        }
        CheckKind::Ensures | CheckKind::HeapEnsures => "postcondition fails".into(),
        CheckKind::Access => "the cell may not be used".into(),
        CheckKind::Free => "the cell may not be freed".into(),
        CheckKind::Leak => "a cell is leaked".into(),
        CheckKind::After(_) => "the call does not come after the events that it needs".into(),
        CheckKind::Emits => "the trace is not in the effect".into(),
        CheckKind::Satisfies => "the trace does not satisfy the formula".into(),
        CheckKind::Termination => "it does not terminate".into(),
    };
    let details = failure.details.iter().map(|(name, value)| format!("{name} {value}")).join(", ");
    if details.is_empty() { what } else { format!("{what} ({details})") }
}

impl Chosen {
    pub(super) fn new(choice: &Choice, sources: &Sources) -> Option<Self> {
        let (value, location) = (choice.value.clone(), sources.locate(choice.span));
        Some(Self { source: chooser(&choice.source)?, value, location })
    }
}

/// What asks for a value, unless the user's program has no such thing.
fn chooser(source: &Source) -> Option<String> {
    let name = match source {
        Source::Argument => "argument",
        Source::Function => "<fun>",
        Source::Chooser(Chooser::ReadInt) => "read_int",
        Source::Chooser(Chooser::RandomBool) => "Random.bool",
        Source::Chooser(Chooser::RandomInt) => "Random.int",
        Source::Chooser(Chooser::External(name)) => name,
        Source::Chooser(Chooser::Contract) => "quantifier",
        Source::Ghost | Source::Chooser(Chooser::Aside | Chooser::Placeholder) => return None,
    };
    Some(name.into())
}
