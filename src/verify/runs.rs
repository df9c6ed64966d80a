//! What running a program can show: a failure, or safety if it can run in only one way.

use std::time::Instant;

use hornpipe_bugs::Finish;
use hornpipe_core::interpret::{Code, Concrete, Limits, Machine, Outcome, Question, Stop, Witness};
use hornpipe_core::{Program, Type};
use hornpipe_logic::CheckId;

use crate::queue::Searched;

/// About a millisecond's worth.
const QUICK_STEPS: u64 = 100_000;

/// Tries short runs on small inputs, without a solver.
pub(super) fn try_runs(
    program: &Program,
    open: &[CheckId],
    found: impl FnMut(Witness),
) -> Searched {
    if only_runs_return(program, QUICK_STEPS) {
        return Searched::OnlyRunsReturn;
    }
    hornpipe_bugs::quick(program, open, found);
    Searched::Unfinished
}

/// Looks for runs that fail at the `open` checks, until `deadline`.
pub(crate) fn search_runs(
    program: &Program,
    open: &[CheckId],
    deadline: Instant,
    found: impl FnMut(Witness),
) -> Searched {
    let milliseconds = deadline.saturating_duration_since(Instant::now()).as_millis() as u64;
    if only_runs_return(program, QUICK_STEPS * milliseconds / 4) {
        return Searched::OnlyRunsReturn;
    }
    match hornpipe_bugs::search(program, open, deadline, found) {
        Finish::Incomplete if Instant::now() >= deadline => Searched::Unfinished,
        _ => Searched::Finished,
    }
}

/// Whether each entry returns or exits within `steps`, having asked for no input and made no choice.
/// Those are then all the runs that there are, so no check can fail.
fn only_runs_return(program: &Program, steps: u64) -> bool {
    // An input such as a `unit ref` takes no question to build, yet may be one of the program's own.
    let mut inputs = program.entries.iter().flat_map(|entry| &entry.inputs);
    if inputs.any(|input| program.types[program[input.var].ty] != Type::Tuple(vec![])) {
        return false;
    }
    // A run tries one way to meet a heap's `requires`, or several `after`, and there may be others.
    if program.has_heap_contract() || program.specifications.iter().any(|it| it.after.len() > 1) {
        return false;
    }
    let code = Code::new(program);
    let limits = Limits { steps, cells: 1 << 22, ..Limits::default() };
    let returns = |entry| {
        let mut machine = Machine::new(&code, Concrete(|_: &Question| None));
        matches!(machine.run(entry, limits), Outcome::Returned | Outcome::Stopped(Stop::Exited))
    };
    match program.entries.len() {
        0 => returns(None),
        count => (0..count).map(Some).all(returns),
    }
}

#[cfg(test)]
mod tests {
    use hornpipe_syntax::{Options, Source, compile};

    use super::*;

    #[test]
    fn only_a_program_without_inputs_or_choices_has_one_run() {
        for (text, has_one_run) in [
            ("let main () = assert (List.rev [1; 2] = [2; 1])", true),
            ("let main () = assert (List.rev [1; 2] = [1; 2])", false),
            ("let main () = assert (Random.bool () || true)", false),
            ("let own = ref () let main (given : unit ref) = assert (given != own)", false),
        ] {
            let source = Source { name: "test.ml".into(), bytes: text.into() };
            let program = compile(&[source], &Options::default()).unwrap();
            assert_eq!(only_runs_return(&program, QUICK_STEPS), has_one_run, "{text}");
        }
    }
}
