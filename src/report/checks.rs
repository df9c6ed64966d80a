//! What is said about the checks of a program.

use hornpipe_core::interpret::{Choice, Failure, Source};
use hornpipe_core::{Check, CheckKind, Chooser, Integers, Program};
use hornpipe_logic::{Cause, CheckId, Diagnostic, Name};
use itertools::Itertools;
use serde::{Deserialize, Serialize};

use super::{Events, Initially, breach};
use crate::Limits;
use crate::ladder::Doubt;
use crate::queue::Queue;
use crate::sequent::HeapCell;
use crate::source::{Location, Sources};
use crate::verify::{Decision, Verified};

/// The results for a program.
#[derive(Clone, Debug, Serialize)]
pub struct ProgramReport {
    /// What they come to.
    pub verdict: Verdict,
    /// `mathematical` or `63-bit`, in a language that has them.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub integers: Option<&'static str>,
    /// Its checks, in the order of the sources.
    pub checks: Vec<CheckReport>,
    /// The measures by which its loops and recursions end.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub measures: Vec<super::Measured>,
    /// Whether the text shows them too.
    #[serde(skip)]
    pub shows_measures: bool,
    /// What is allowed but probably a mistake.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub warnings: Vec<Warning>,
    /// The types that each proof gives, if they were asked for.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub typings: Vec<Typing>,
    /// What the proof of the heap's checks found out, if that was asked for.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub invariants: Vec<Inferred>,
    /// The effects of its functions, if they were asked for.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub effects: Option<super::Effects>,
}

/// A [`Discovery`](crate::pointer::Discovery), with its place.
#[derive(Clone, Debug, Serialize)]
pub struct Inferred {
    /// What it is about.
    pub subject: String,
    /// Where that is, if it is in the source.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub location: Option<Location>,
    /// Lines that could stand in the source.
    pub clauses: Vec<String>,
}

/// Something that is allowed but probably a mistake.
#[derive(Clone, Debug, Serialize)]
pub struct Warning {
    /// What it is.
    pub message: String,
    /// Where.
    pub location: Location,
}

impl Warning {
    /// Those of a program.
    pub fn all(program: &Program, sources: &Sources) -> Vec<Self> {
        let locate = |warning: &Diagnostic| Self {
            message: warning.message.clone(),
            location: sources.locate(warning.span),
        };
        program.warnings.iter().map(locate).collect()
    }
}

/// Refinement types that together prove some checks.
#[derive(Clone, Debug, Serialize)]
pub struct Typing {
    /// Those checks.
    pub proves: Vec<Location>,
    /// Functions and their types. A function may have several, or none if it was unfolded.
    pub types: Vec<Named>,
    /// Why the types could not be had.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub missing: Option<String>,
}

/// What a program's checks come to.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Verdict {
    /// Each is proved or unused.
    Safe,
    /// One fails.
    Unsafe,
    /// None is known to fail, but one is not proved.
    Unknown,
}

/// One check and its result.
#[derive(Clone, Debug, Serialize)]
pub struct CheckReport {
    /// How it can fail, as an identifier.
    pub kind: &'static str,
    /// What must hold there, in words.
    pub claim: String,
    /// Where it is.
    pub location: Location,
    /// The `requires` or `after` clause that a call must meet.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub clause: Option<Location>,
    /// Its result.
    #[serde(flatten)]
    pub result: CheckResult,
}

/// The result of a check.
#[derive(Clone, Debug, Serialize)]
#[serde(tag = "result", rename_all = "snake_case")]
pub enum CheckResult {
    /// It never fails.
    Proved {
        /// The rung whose clauses show it, or `run`.
        by: &'static str,
    },
    /// This run fails there.
    Fails(Box<Counterexample>),
    /// No entry can call the function that it is in.
    Unused,
    /// Neither a proof nor a failing run was found.
    Unknown(Explanation),
}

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

/// Why there is no answer.
#[derive(Clone, Debug, Serialize)]
pub struct Explanation {
    /// What stood in the way.
    pub reason: String,
    /// What would help.
    pub help: &'static str,
    /// Whether it is only that another check fails.
    #[serde(skip)]
    pub is_cut_short: bool,
}

impl ProgramReport {
    /// Puts `verified` into words.
    pub fn new(verified: &Verified, sources: &Sources) -> Self {
        let program = &*verified.program;
        let report = |(check, decision): (CheckId, &Decision)| {
            let result = match decision {
                Decision::Proved(basis) => CheckResult::Proved { by: basis.name() },
                Decision::Fails(_, failure) => {
                    return CheckReport::failed(program, failure, sources);
                }
                Decision::Diverges(found) => return CheckReport::diverges(program, found, sources),
                Decision::Unused => CheckResult::Unused,
                Decision::Unknown(doubt) => CheckResult::Unknown(Explanation::new(doubt, sources)),
            };
            CheckReport::new(&program.checks[check], result, sources)
        };
        let decisions = verified.decisions.iter_enumerated();
        let checks = decisions.sorted_by_key(|(check, _)| program.checks[*check].span).map(report);
        let integers = match program.integers {
            Integers::Mathematical => "mathematical",
            Integers::Wrapping => "63-bit",
        };
        Self {
            measures: super::Measured::all(verified, sources),
            warnings: Warning::all(program, sources),
            ..Self::of(checks.collect(), Some(integers))
        }
    }

    pub(super) fn of(checks: Vec<CheckReport>, integers: Option<&'static str>) -> Self {
        let any = |test: fn(&CheckResult) -> bool| checks.iter().any(|check| test(&check.result));
        let verdict = if any(|result| matches!(result, CheckResult::Fails(_))) {
            Verdict::Unsafe
        } else if any(|result| matches!(result, CheckResult::Unknown(_))) {
            Verdict::Unknown
        } else {
            Verdict::Safe
        };
        Self {
            verdict,
            integers,
            checks,
            measures: Vec::new(),
            shows_measures: false,
            warnings: Vec::new(),
            typings: Vec::new(),
            invariants: Vec::new(),
            effects: None,
        }
    }

    /// Adds the types of each proof.
    pub fn add_types(
        &mut self,
        verified: &Verified,
        sources: &Sources,
        queue: &Queue,
        limits: Limits,
    ) {
        for proof in &verified.proofs {
            let spans = proof.checks.iter().map(|check| verified.program.checks[*check].span);
            let proves = spans.sorted().map(|span| sources.locate(span)).collect();
            let (types, missing) = match verified.types(proof, queue, limits) {
                Ok(types) => (types.into_iter().map(Named::from).collect(), None),
                Err(cause) => (Vec::new(), Some(cause.to_string())),
            };
            self.typings.push(Typing { proves, types, missing });
        }
    }
}

impl CheckReport {
    pub(super) fn new(check: &Check, result: CheckResult, sources: &Sources) -> Self {
        let (kind, claim) = match &check.kind {
            CheckKind::Assertion => ("assertion", "the assertion holds".into()),
            CheckKind::MissingCase => ("missing_case", "some case matches".into()),
            CheckKind::DivisionByZero => ("division_by_zero", "the divisor is not zero".into()),
            CheckKind::IndexOutOfBounds => ("index_out_of_bounds", "the index is in bounds".into()),
            CheckKind::Raise => ("raise", "the exception does not escape".into()),
            CheckKind::Library(name) => ("library", format!("no exception escapes from {name}")),
            CheckKind::Requires(_) | CheckKind::HeapRequires(_) => {
                ("requires", "the call meets its precondition".into())
            }
            CheckKind::Ensures | CheckKind::HeapEnsures => {
                ("ensures", "the postcondition holds".into())
            }
            CheckKind::Access => ("access", "the cell may be used".into()),
            CheckKind::Free => ("free", "the cell may be freed".into()),
            CheckKind::Leak => ("leak", "no cell is leaked".into()),
            CheckKind::After(_) => ("after", "the call comes after the right events".into()),
            CheckKind::Emits => ("emits", "every trace is in the effect".into()),
            CheckKind::Satisfies => ("satisfies", "every trace satisfies the formula".into()),
            CheckKind::Termination => ("termination", "it terminates".into()),
        };
        let clause = match check.kind {
            CheckKind::Requires(clause)
            | CheckKind::HeapRequires(clause)
            | CheckKind::After(clause) => Some(sources.locate(clause)),
            _ => None,
        };
        Self { kind, claim, location: sources.locate(check.span), clause, result }
    }

    /// The report on the check at which `failure` ends.
    pub fn failed(program: &Program, failure: &Failure, sources: &Sources) -> Self {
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

impl Explanation {
    /// Puts `doubt` into words.
    pub fn new(doubt: &Doubt, sources: &Sources) -> Self {
        let (reason, help) = match doubt {
            Doubt::Unsolved(cause) => (cause.to_string(), help(cause)),
            Doubt::Untranslatable(diagnostic) => (
                format!("{} ({})", diagnostic.message, sources.locate(diagnostic.span)),
                "write that part of the program in another way",
            ),
            Doubt::Derivable => (
                "the clauses let it fail, but no failing run was found".into(),
                "it may rest on what proofs do not track, such as floats and bit operations, or \
                 fail only on a very long run",
            ),
            Doubt::Heap(reason) => (
                reason.clone(),
                "mend any failure first; then a contract for a helper, or a stronger one",
            ),
            Doubt::Assumes(span) => (
                format!("its proof assumes another check ({})", sources.locate(*span)),
                "settle that one first",
            ),
            Doubt::CutShort => (
                "it was set aside, as another check fails".into(),
                "mend that failure and verify again",
            ),
        };
        Self { reason, help, is_cut_short: *doubt == Doubt::CutShort }
    }
}

fn help(cause: &Cause) -> &'static str {
    match cause {
        Cause::Timeout => "a longer --timeout, or a simpler or stronger claim",
        Cause::OutOfMemory => "a higher --memory",
        Cause::GaveUp(_) => "a simpler or stronger claim, in linear arithmetic if it can be",
        Cause::Unconfirmed(_) | Cause::Crashed(_) => {
            "another --engine or --backend may avoid this fault of a solver; please report it"
        }
    }
}
