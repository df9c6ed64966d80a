//! What is said about Cyclist's programs and their runs.

use hornpipe_check::execution::{Failure, Fault, Step};
use hornpipe_core::{Check, CheckKind};
use hornpipe_logic::counted;
use hornpipe_logic::heap::Constant;
use hornpipe_logic::pointer::{
    Action, Cells, Command, Operation, Procedure, Program, Start, Syntax,
};
use itertools::Itertools;

use super::{
    CheckReport, CheckResult, Chosen, Counterexample, Explanation, Frame, Inferred, Named,
    ProgramReport, Taken,
};
use crate::pointer::{Decision, Discovery, Prover, Verified, discoveries};
use crate::sequent::{CounterModel, HeapCell};
use crate::source::{Location, Sources};

impl ProgramReport {
    /// Puts `verified` into words.
    pub(crate) fn of_pointers(verified: &Verified, sources: &Sources) -> Self {
        let checks = verified.checks.iter().zip(&verified.decisions);
        let checks = checks.sorted_by_key(|(check, _)| check.span).map(|(check, decision)| {
            let result = match decision {
                Decision::Proved(method) => CheckResult::Proved { by: method.name() },
                Decision::Fails(start, failure) => {
                    let program = verified.prover.program();
                    return CheckReport::of_pointers(program, check, start, failure, sources);
                }
                Decision::Unused => CheckResult::Unused,
                Decision::Unknown(doubt) => CheckResult::Unknown(Explanation::new(doubt, sources)),
            };
            CheckReport::new(check, result, sources)
        });
        Self::of(checks.collect(), None)
    }

    /// Adds what `prover` has found out.
    pub(crate) fn add_invariants(&mut self, prover: &Prover, syntax: Syntax, sources: &Sources) {
        let located = |Discovery { subject, span, clauses }| Inferred {
            subject,
            location: span.map(|span| sources.locate(span)),
            clauses,
        };
        self.invariants.extend(discoveries(prover, syntax).into_iter().map(located));
    }
}

impl CheckReport {
    /// The report on `check`, at which the run from `start` ends in `failure`.
    pub(crate) fn of_pointers(
        program: &Program,
        check: &Check,
        start: &Start,
        failure: &Failure,
        sources: &Sources,
    ) -> Self {
        let story = Story { program, sources };
        let first = &program.procedures[start.procedure];
        let state = CounterModel::of_state(first, &start.stack, &start.cells);
        let CounterModel { mut stack, heap, .. } = state.clone();
        let ghosts = stack.split_off(first.arity);
        let frame =
            |step| Frame { call: story.step(step), location: story.place(step), omitted_before: 0 };
        let guess = |(variable, step): &(u32, Step)| Chosen {
            source: story.procedure(step).variables[*variable as usize].name.to_string(),
            value: step.values.iter().join(", "),
            location: story.place(step),
        };
        let steps = failure.steps.iter().filter(|step| story.is_worth_telling(step));
        let steps = steps.map(|step| Taken { step: story.step(step), location: story.place(step) });
        let run = Counterexample {
            cycle: None,
            message: story.message(&check.kind, &failure.fault),
            exception: None,
            call: Some(format!("{}({})", first.name, stack.iter().join(", "))),
            shared: ghosts,
            heap,
            start: Some(state),
            initially: None,
            history: None,
            trace: None,
            state: Vec::new(),
            choices: failure.guesses.iter().map(guess).collect(),
            calls: failure.calls.iter().map(frame).collect(),
            steps: steps.collect(),
            has_earlier_steps: failure.omitted > 0,
            needs_big_integers: false,
        };
        Self::new(check, CheckResult::Fails(Box::new(run)), sources)
    }
}

impl CounterModel {
    /// The variables of `procedure` that have a value on `stack`, and `cells`.
    pub(crate) fn of_state(
        procedure: &Procedure,
        stack: &[Option<Constant>],
        cells: &Cells,
    ) -> Self {
        let named = procedure.variables.iter().zip(stack).filter_map(|(slot, value)| {
            Some(Named { name: slot.name.clone(), value: value.as_ref()?.to_string() })
        });
        let cells = cells.iter().map(|(address, fields)| HeapCell {
            address: address.to_string(),
            record: "".into(),
            fields: fields.iter().map(ToString::to_string).collect(),
        });
        Self { stack: named.collect(), heap: Some(cells.collect()), ..Self::default() }
    }
}

/// Puts the parts of a run into words.
struct Story<'a> {
    program: &'a Program,
    sources: &'a Sources,
}

impl Story<'_> {
    fn procedure(&self, step: &Step) -> &Procedure {
        &self.program.procedures[step.procedure]
    }

    fn command(&self, step: &Step) -> &Command {
        &self.procedure(step).commands[step.point]
    }

    fn place(&self, step: &Step) -> Location {
        self.sources.locate(self.command(step).span)
    }

    /// The contents of a new cell are told with the cell.
    fn is_worth_telling(&self, step: &Step) -> bool {
        match &self.command(step).action {
            Action::Do(Operation::Choose(_) | Operation::Hint(_), _) => false,
            Action::Do(Operation::Assign(pairs), _) => !pairs.is_empty(),
            _ => true,
        }
    }

    /// What a command did, in terms of values.
    fn step(&self, step: &Step) -> String {
        let printer = self.program.printer(&self.procedure(step).variables, Syntax::Cyclist);
        match (&self.command(step).action, &step.values[..]) {
            (Action::Do(Operation::Assign(pairs), _), [_, value]) => {
                format!("{} := {value}", printer.variable(&pairs[0].0))
            }
            (Action::Do(Operation::Load(var, _), _), [_, value]) => {
                format!("{} := {value}", printer.variable(var))
            }
            (Action::Do(Operation::Store(place, _), _), [address, value]) => {
                format!("{address}.{} := {value}", printer.field(place))
            }
            (Action::Do(Operation::Allocate(var, ..), _), [fields @ .., address]) => {
                let var = printer.variable(var);
                format!("{var} := new {address} |-> ({})", fields.iter().join(", "))
            }
            (Action::Do(Operation::Free(_), _), [address]) => format!("free({address})"),
            (Action::Branch(cases), _) if cases.iter().all(|it| it.0.as_bool() == Some(true)) => {
                format!("* is {}", step.case == 0)
            }
            (Action::Branch(cases), _) => printer.term(&cases[step.case].0),
            (Action::Call(call), arguments) => {
                let callee = &self.program.procedures[call.procedure];
                format!("{}({})", callee.name, arguments.iter().join(", "))
            }
            (action, _) => printer.action(action),
        }
    }

    fn message(&self, kind: &CheckKind, fault: &Fault) -> String {
        let is_free = *kind == CheckKind::Free;
        let verb = if is_free { "free" } else { "dereference" };
        match fault {
            Fault::Nil if is_free => "free of nil".into(),
            Fault::Nil => "nil dereference".into(),
            Fault::Freed(address, span) => {
                let what = if is_free { "double free" } else { "use after free" };
                format!("{what} ({address} was freed at line {})", self.sources.locate(*span).line)
            }
            Fault::Foreign(address) => {
                format!("{verb} of {address}, a cell that the precondition leaves to the caller")
            }
            Fault::Dangling(address) => format!("{verb} of the dangling pointer {address}"),
            Fault::Narrow(address) => format!("the cell at {address} has no such field"),
            Fault::Unmet(reason) if *kind == CheckKind::HeapEnsures => {
                format!("postcondition fails: {reason}")
            }
            Fault::Unmet(reason) => format!("the call breaks a precondition: {reason}"),
            Fault::Leak(reason) => format!("leak: {reason}"),
            Fault::Repeats(steps) => format!(
                "it does not terminate: the last {} can be repeated for ever",
                counted(*steps as usize, "step")
            ),
            Fault::Explicit => "the run fails".into(),
        }
    }
}
