//! Failing runs: the evidence for one, and its explanation.

use std::fmt;

use hornpipe_logic::{CheckId, Int, Name, Span};
use serde::{Deserialize, Serialize};

use super::code::{Code, Instruction};
use super::contract::{Breach, InitialHeap};
use super::domain::{Concrete, Domain, Question, Source};
use super::machine::{Limits, Machine, Outcome, Stop};
use super::print::Audience;
use super::trace::{BRIEF, Tracer, WHOLE};
use crate::{Integers, Program};

/// The claim that a run fails.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Witness {
    /// The check that fails.
    pub check: CheckId,
    /// The position of the entry that is called after the top level.
    pub entry: Option<usize>,
    /// The answers to the run's [`Question`]s, in order, which spell its arguments and choices.
    pub answers: Vec<Int>,
    /// Enough for the run.
    pub limits: Limits,
}

impl Witness {
    /// A machine that gives these answers.
    pub fn machine<'c>(&'c self, code: &'c Code<'c>) -> Machine<'c, impl Domain + use<'c>> {
        let mut answers = self.answers.iter();
        Machine::new(code, Concrete(move |_: &Question| answers.next().cloned()))
    }

    /// Whether the same check fails with OCaml's own integers.
    pub fn fits_machine_integers(&self, code: &Code) -> bool {
        let mut machine = self.machine(code);
        machine.integers = Integers::Wrapping;
        let outcome = machine.run(self.entry, self.limits);
        matches!(outcome, Outcome::Failed { check, .. } if check == self.check)
    }
}

/// A failing run, with its values in OCaml's syntax.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Failure {
    /// The check that fails.
    pub check: CheckId,
    /// The exception that escapes, such as `Failure "pop"`. A broken contract has none.
    pub exception: Option<String>,
    /// Values that explain it, such as `index` and `length`.
    pub details: Vec<(Name, String)>,
    /// The entry with its arguments. `None` if the top level fails.
    pub entry: Option<Invocation>,
    /// Names for the mutable values that occur more than once among the arguments and choices.
    /// Each definition may use the ones before it, or any if [`InitialHeap::is_cyclic`].
    pub shared: Vec<(String, String)>,
    /// The choices, in order.
    pub choices: Vec<Choice>,
    /// The calls of the user's functions that lead from the entry to the failure, tail calls
    /// included. Mutable arguments are shown as they are at the failure.
    pub calls: Vec<Call>,
    /// Whether it takes integers beyond 63 bits, so that OCaml itself does not fail there.
    pub needs_big_integers: bool,
    /// What is wrong, if a cell is misused or a specification is broken.
    pub breach: Option<Breach>,
    /// The variables of a heap formula that fails, as they are at the failure, and the values that
    /// they share.
    pub state: Vec<(Name, String)>,
    /// The initial heap, if the entry has a heap contract.
    pub heap: Option<InitialHeap>,
    /// The events before the entry, if it has an `after` clause.
    pub history: Vec<Name>,
    /// The events of the run.
    pub trace: Vec<Name>,
}

/// A function with its arguments. It displays as `main 0 [||]`.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Invocation {
    /// The function.
    pub name: Name,
    /// Each argument, with its label and parentheses.
    pub arguments: Vec<String>,
}

impl fmt::Display for Invocation {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.name)?;
        self.arguments.iter().try_for_each(|argument| write!(f, " {argument}"))
    }
}

/// A call on the way to a failure.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Call {
    /// What was called.
    pub invocation: Invocation,
    /// Where.
    pub span: Span,
    /// How many calls between the previous one and this one are left out.
    pub omitted_before: u64,
}

/// A nondeterministic choice that a run made.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Choice {
    /// What asked for it.
    pub source: Source,
    /// Where.
    pub span: Span,
    /// What it got.
    pub value: String,
}

/// How [`run`] ends.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Ending {
    /// With this value, in OCaml's syntax.
    Returned(String),
    /// With a failure, which the witness repeats.
    Failed(Box<Failure>, Witness),
    /// With neither.
    Stopped(Stop),
}

/// Runs the top level and then the entry at this position, with the answers that `source` gives.
pub fn run(
    program: &Program,
    entry: Option<usize>,
    limits: Limits,
    source: impl FnMut(&Question) -> Option<Int>,
) -> Ending {
    run_with_trace(program, entry, limits, source).0
}

/// Like [`run`], and also gives the events.
pub fn run_with_trace(
    program: &Program,
    entry: Option<usize>,
    limits: Limits,
    source: impl FnMut(&Question) -> Option<Int>,
) -> (Ending, Vec<Name>) {
    let code = Code::new(program);
    let mut machine = Machine::new(&code, Concrete(source));
    let outcome = machine.run(entry, limits);
    let trace = machine.monitor.trace.events.split_off(machine.monitor.trace.history);
    let ending = match outcome {
        Outcome::Returned => {
            let result = machine.pop().data;
            Ending::Returned(machine.expression(result))
        }
        Outcome::Stopped(stop) => Ending::Stopped(stop),
        Outcome::Failed { check, .. } => {
            let witness = Witness { check, entry, answers: machine.answers().to_vec(), limits };
            drop(machine);
            let failure = explain(&code, &witness, Audience::People).expect("runs repeat");
            Ending::Failed(Box::new(failure), witness)
        }
    };
    (ending, trace)
}

/// Runs a witness, whose entry must exist, and describes its failure. If the run does not fail
/// at the witness's check, returns what it does instead.
pub fn explain(code: &Code, witness: &Witness, audience: Audience) -> Result<Failure, Outcome> {
    let mut machine = witness.machine(code);
    let steps = match machine.run(witness.entry, witness.limits) {
        Outcome::Failed { check, step } if check == witness.check => step,
        other => return Err(other),
    };

    // Only now is it known which `raise` is the fatal one. A second run stops just before it.
    let tracer = Tracer::new(audience, &machine.inputs.shared);
    machine = witness.machine(code);
    machine.tracer = Some(tracer);
    machine.run(witness.entry, Limits { steps, ..witness.limits });
    let (details, exception) = match machine.next_instruction() {
        _ if machine.monitor.fault.is_some() => (&[][..], None),
        Instruction::Raise(site) => {
            (&code.sites[site as usize].details[..], Some(machine.pop().data))
        }
        Instruction::Violate(site) => (&code.sites[site as usize].details[..], None),
        _ => unreachable!("runs repeat"),
    };
    let values = machine.stack[machine.stack.len() - details.len()..].iter();
    let values = values.map(|value| machine.printer(BRIEF).print(value.data, false));
    Ok(Failure {
        exception: exception.map(|exception| machine.printer(WHOLE).print(exception, false)),
        details: details.iter().map(|(name, _)| name.clone()).zip(values).collect(),
        needs_big_integers: !witness.fits_machine_integers(code),
        ..machine.failure(witness.check)
    })
}

impl<D: Domain> Machine<'_, D> {
    /// The run so far, as a failure of `check` with no exception. It takes the machine's tracer.
    pub(super) fn failure(&mut self, check: CheckId) -> Failure {
        let mut tracer = self.tracer.take().expect("the run is traced");
        let (history, trace) = self.monitor.trace.events.split_at(self.monitor.trace.history);
        Failure {
            check,
            exception: None,
            details: Vec::new(),
            calls: self.calls(&mut tracer),
            entry: tracer.invocation,
            shared: tracer.definitions,
            choices: tracer.choices,
            needs_big_integers: false,
            breach: self.monitor.fault.as_ref().map(|fault| fault.breach),
            state: self.broken_state(&tracer.cells),
            heap: tracer.heap,
            history: history.to_vec(),
            trace: trace.to_vec(),
        }
    }
}
