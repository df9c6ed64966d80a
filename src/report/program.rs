//! What is said about a program as a whole.

use hornpipe_core::{Check, Integers, Program};
use hornpipe_logic::hochc::Typed;
use hornpipe_logic::{Diagnostic, Name};
use itertools::Itertools;
use serde::Serialize;

use super::{CheckReport, CheckResult, Explanation};
use crate::Limits;
use crate::queue::Queue;
use crate::source::{Location, Sources};
use crate::verify::{Decision, Part, Verified};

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

/// Something that the proof about the heap has found, such as a loop invariant.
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
    pub(crate) fn all(program: &Program, sources: &Sources) -> Vec<Self> {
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
    pub types: Vec<FunctionType>,
    /// Why the types could not be had.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub missing: Option<String>,
}

/// A refinement type of a function.
#[derive(Clone, Debug, Serialize)]
pub struct FunctionType {
    /// The function.
    pub name: Name,
    /// The type.
    pub value: String,
    /// The function's name, where it is defined.
    pub location: Location,
}

impl FunctionType {
    fn new(Typed { name, span, ty }: Typed, sources: &Sources) -> Option<Self> {
        Some(Self { name, value: ty, location: sources.locate(span?) })
    }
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

impl ProgramReport {
    /// Puts `verified` into words.
    pub(crate) fn new(verified: &Verified, sources: &Sources) -> Self {
        let report = |(check, decision, program): (&Check, &Decision, &Program)| {
            let result = match decision {
                Decision::Proved(basis) => CheckResult::Proved { by: basis.name() },
                Decision::Fails(_, failure) => {
                    return CheckReport::failed(program, failure, sources);
                }
                Decision::Diverges(found) => return CheckReport::diverges(program, found, sources),
                Decision::Unused => CheckResult::Unused,
                Decision::Unknown(doubt) => CheckResult::Unknown(Explanation::new(doubt, sources)),
            };
            CheckReport::new(check, result, sources)
        };
        let (program, checks) = (&*verified.program, verified.checks().into_iter().map(report));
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
    pub(crate) fn add_types(
        &mut self,
        part: &Part,
        sources: &Sources,
        queue: &Queue,
        limits: Limits,
    ) {
        for proof in &part.proofs {
            let spans = proof.checks.iter().map(|check| part.program.checks[*check].span);
            let proves = spans.sorted().map(|span| sources.locate(span)).collect();
            let (types, missing) = match part.types(proof, queue, limits) {
                Ok(types) => (
                    types.into_iter().filter_map(|it| FunctionType::new(it, sources)).collect(),
                    None,
                ),
                Err(cause) => (Vec::new(), Some(cause.to_string())),
            };
            self.typings.push(Typing { proves, types, missing });
        }
    }
}
