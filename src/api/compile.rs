//! From the inputs of a program to what the engines take.

use std::sync::Arc;

use hornpipe_syntax::cyclist::{self, Compiled, Library, Text};
use itertools::Itertools;

use super::{Input, Program, Task};
use crate::queue::{Answer, Goal};
use crate::report::Halt;
use crate::source::Sources;

impl Task {
    /// The modules of an OCaml program, then its main file.
    pub(super) fn read_ocaml(&self, program: &Program) -> Result<Sources, Halt> {
        let inputs = program.modules.iter().chain([&program.main]);
        Ok(Sources::new(inputs.map(|input| self.read(input)).try_collect()?))
    }

    pub(super) fn compile_ocaml(
        &self,
        program: &Program,
    ) -> Result<(Arc<hornpipe_core::Program>, Sources), Halt> {
        let sources = self.read_ocaml(program)?;
        let goal = Goal::Compile(sources.files().to_vec(), program.options());
        match self.queue.prepare(goal, self.limits)? {
            Answer::Program(Ok(compiled)) => Ok((compiled, sources)),
            Answer::Program(Err(error)) => Err(Halt::located(error, &sources)),
            other => Err(other.out_of_place().into()),
        }
    }

    /// The sources are the program, its definitions, and then the `model`.
    pub(super) fn compile_pointers(
        &self,
        program: &Program,
        model: Option<&Input>,
        termination: bool,
    ) -> Result<(Compiled, Sources), Halt> {
        let mut files =
            vec![self.read(&program.main)?, self.read_optional(program.definitions.as_ref())?];
        files.extend(model.map(|model| self.read(model)).transpose()?);
        let sources = Sources::new(files);
        let options = cyclist::Options { entry: program.entry.clone(), termination };
        self.limits.run(move || {
            let library = Library::read(text(&sources, 1));
            match library.and_then(|library| library.program(text(&sources, 0), &options)) {
                Ok(compiled) => Ok((compiled, sources)),
                Err(error) => Err(Halt::located(error, &sources)),
            }
        })?
    }
}

/// One of `sources`, for the readers of Cyclist's formats.
pub(super) fn text(sources: &Sources, file: u32) -> Text<'_> {
    Text::new(file, &sources.files()[file as usize].bytes)
}
