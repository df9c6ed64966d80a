//! Writes the clauses of a program.

use hornpipe_core::Aspect;
use hornpipe_logic::Diagnostic;

use super::{Program, Task};
use crate::ladder::{Rung, Subject};
use crate::project::Kind;
use crate::queue::{Answer, Goal, Syntax};
use crate::report::Halt;
use crate::source::Sources;

/// Which clauses [`Task::export`] writes.
#[derive(Clone, Copy, Debug)]
pub struct ExportOptions {
    /// How they are written.
    pub syntax: Syntax,
    /// How they are made.
    pub rung: Rung,
    /// Whether goals that are not Horn are left out. Otherwise a program that has one is rejected.
    pub only_assertions: bool,
}

impl Default for ExportOptions {
    fn default() -> Self {
        Self { syntax: Syntax::SmtLib, rung: Rung::EXPORTED, only_assertions: false }
    }
}

impl Task {
    /// The Horn clauses of an OCaml program, or of a problem in Horus's syntax.
    pub fn export(&self, program: &Program, options: ExportOptions) -> Result<String, Halt> {
        self.work(|| {
            let (subject, sources) = if Kind::of(program.main.path()) == Some(Kind::Horus) {
                let source = self.read(&program.main)?;
                (Subject::Horus(source.bytes.as_slice().into()), Sources::new(vec![source]))
            } else {
                let (compiled, sources) = self.compile_ocaml(program)?;
                if !options.only_assertions {
                    admit(&compiled).map_err(|refusal| Halt::located(refusal, &sources))?;
                }
                (Subject::Program(compiled), sources)
            };
            match self
                .queue
                .ask(Goal::Export(subject, options.rung, options.syntax), self.limits)?
            {
                Answer::Text(text) => {
                    text.map_err(|diagnostic| Halt::located(diagnostic, &sources))
                }
                other => Err(other.out_of_place().into()),
            }
        })
    }
}

/// Refuses a program of which the clauses would silently leave out a goal.
fn admit(program: &hornpipe_core::Program) -> Result<(), Diagnostic> {
    let others = program.checks.iter().filter(|check| check.kind.aspect() != Aspect::Assertions);
    let message = "this heap or temporal goal is not a Horn problem; `--only assertions` exports \
                   the other goals";
    others.map(|check| check.span).min().map_or(Ok(()), |span| Err(Diagnostic::new(span, message)))
}
