//! Interprets one of Cyclist's programs.

use hornpipe_check::execution::{Ending, Interpreter, Question, Stop};
use hornpipe_logic::heap::{Constant, Role, Slot, Snapshot};
use hornpipe_logic::pointer::{Procedure, Start};
use hornpipe_syntax::cyclist::{Compiled, read_model};

use super::compile::text;
use super::{Input, Program, Task};
use crate::report::{CheckReport, Halt, RunEnding, RunReport};
use crate::sequent::CounterModel;

impl Task {
    /// Runs the entry of a pointer program, or else `main`, or else its only procedure, on the stack
    /// and heap in `model`. `seed` decides its choices.
    pub fn run_pointers(
        &self,
        program: &Program,
        model: Option<&Input>,
        seed: u64,
    ) -> Result<RunReport, Halt> {
        let (entry, has_model) = (program.entry.clone(), model.is_some());
        let (Compiled { program, checks, .. }, sources) =
            self.compile_pointers(program, model, false)?;
        let deadline = self.limits.deadline;
        self.limits.run(move || {
            let snapshot = has_model.then(|| read_model(text(&sources, 2))).transpose();
            let snapshot =
                snapshot.map_err(|error| Halt::located(error, &sources))?.unwrap_or_default();
            let (name, procedures) = (entry.as_deref().unwrap_or("main"), &program.procedures);
            let only = (procedures.len() == 1).then(|| procedures.last_idx());
            let id = procedures.rposition(|it| *it.name == *name).or(only).ok_or_else(|| {
                Halt::rejected("there is no `main`; name the procedure to run with `--entry`")
            })?;
            let (procedure, mut random) = (&procedures[id], fastrand::Rng::with_seed(seed));
            let start = Start {
                procedure: id,
                stack: stack(procedure, &snapshot)?,
                cells: snapshot.to_cells(),
            };
            let interpreter = Interpreter::new(&program, deadline);
            let ending = interpreter.run(&start, &mut |question| match question {
                Question::Branch(count) => Some(random.u64(..count)),
                other => Some(other.plainest()),
            });
            match ending {
                Ending::Finished(stack, cells) => {
                    let mut state = CounterModel::of_state(procedure, &stack, &cells);
                    // Those are the reader's own variables.
                    state.stack.retain(|variable| !variable.name.starts_with('?'));
                    Ok(RunEnding::Returned { value: state.text().trim_end().into() }.into())
                }
                Ending::Failed(failure) => {
                    let check = &checks[failure.check];
                    let check =
                        CheckReport::of_pointers(&program, check, &start, &failure, &sources);
                    Ok(RunEnding::Failed { check: Box::new(check) }.into())
                }
                Ending::Stopped(Stop::Undecided(cause)) => Err(cause.into()),
                Ending::Stopped(stop) => Err(Halt::rejected(stop.to_string())),
            }
        })?
    }
}

/// The values that the model's stack gives to the parameters and ghosts of `procedure`.
fn stack(procedure: &Procedure, snapshot: &Snapshot) -> Result<Vec<Option<Constant>>, Halt> {
    let value = |(id, Slot { name, role, .. }): (usize, &Slot)| match snapshot.stack.get(name) {
        Some(value) if *role != Role::Label && !name.ends_with('\'') => {
            Ok(Some(snapshot.constant(*value)))
        }
        None if id < procedure.arity => Err(Halt::rejected(format!(
            "the parameter `{name}` of `{}` needs a value on the stack of a .mdl file",
            procedure.name
        ))),
        _ => Ok(None),
    };
    procedure.variables.iter().enumerate().map(value).collect()
}
