//! `hornpipe verify` and `hornpipe run`, on Cyclist's programs.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use clap::Args;
use hornpipe::Limits;
use hornpipe::report::{CheckReport, Halt, RunEnding, RunReport};
use hornpipe::sequent::CounterModel;
use hornpipe::source::Sources;
use hornpipe_check::execution::{Ending, Interpreter, Question, Stop};
use hornpipe_logic::heap::{Constant, Role, Slot, Snapshot};
use hornpipe_logic::pointer::{Procedure, Start};
use hornpipe_syntax::cyclist::{Compiled, Library, Options, Text, read_model};

use super::common;
use super::sequents::read_definitions;

#[derive(Args)]
pub(super) struct Pointers {
    /// The inductive definitions that .wl and .wl2 programs use
    #[arg(long, value_name = "FILE")]
    pub(super) defs: Option<PathBuf>,
}

impl Pointers {
    /// Whether `file` is one of Cyclist's programs, as opposed to one in OCaml.
    pub(super) fn are_in(&self, file: &Path) -> bool {
        match file.extension().unwrap_or_default().to_ascii_lowercase().to_str() {
            Some("wl" | "wl2") => true,
            Some("ml") => false,
            _ => self.defs.is_some(),
        }
    }

    /// The program in `file`. Its sources are that, the definitions, and then the `model`.
    pub(super) fn compile(
        &self,
        file: &Path,
        model: Option<&Path>,
        options: Options,
        limits: Limits,
    ) -> Result<(Compiled, Arc<Sources>), Halt> {
        let mut files =
            vec![common::read(file, limits)?, read_definitions(self.defs.as_deref(), limits)?];
        files.extend(model.map(|model| common::read(model, limits)).transpose()?);
        let sources = Arc::new(Sources::new(files));
        limits.run(move || {
            let library = Library::read(text(&sources, 1));
            match library.and_then(|library| library.program(text(&sources, 0), &options)) {
                Ok(compiled) => Ok((compiled, sources)),
                Err(error) => Err(Halt::located(error, &sources)),
            }
        })?
    }

    /// Runs the procedure `entry`, or else `main`, or else the only one, on the heap in `model`.
    pub(super) fn run(
        &self,
        file: &Path,
        model: Option<&Path>,
        entry: Option<String>,
        seed: u64,
        limits: Limits,
    ) -> Result<RunReport, Halt> {
        let options = Options { entry: entry.clone(), termination: false };
        let (Compiled { program, checks, .. }, sources) =
            self.compile(file, model, options, limits)?;
        let has_model = model.is_some();
        limits.run(move || {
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
            let interpreter = Interpreter::new(&program, limits.deadline);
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

fn text(sources: &Sources, file: u32) -> Text<'_> {
    Text::new(file, &sources.files()[file as usize].bytes)
}

/// The values that the model's stack gives to the parameters and ghosts of `procedure`.
fn stack(procedure: &Procedure, snapshot: &Snapshot) -> Result<Vec<Option<Constant>>, Halt> {
    let value = |(id, Slot { name, role }): (usize, &Slot)| match snapshot.stack.get(name) {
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
