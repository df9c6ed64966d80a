//! `hornpipe export`

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Instant;

use clap::{Args, ValueEnum};
use hornpipe::ladder::{Rung, Subject};
use hornpipe::queue::{Answer, Goal, Queue, Syntax};
use hornpipe::report::{Halt, Page, Report, Results, Status};
use hornpipe::source::Sources;
use hornpipe::{Limits, compile};
use hornpipe_core::{Aspect, Program};
use hornpipe_logic::Diagnostic;
use hornpipe_logic::hochc::Form;
use serde::Serialize;

use super::common::{self, Common, Meaning};
use super::output::OutputFile;

#[derive(Args)]
pub(crate) struct Export {
    /// An OCaml program, or a problem in Horus's syntax (`.inp` or `.hochc`)
    file: PathBuf,
    /// Which clauses to write
    #[arg(long, value_enum, default_value_t = Target::Smtlib)]
    to: Target,
    /// Which way of making clauses to use
    #[arg(long, default_value_t = Rung::EXPORTED, value_parser = common::one_of::<Rung>(Rung::all().map(Rung::name)))]
    rung: Rung,
    /// Write only this part of the program's goals
    #[arg(long, value_enum, value_name = "PART")]
    only: Option<Part>,
    /// Write to this file instead of standard output
    #[arg(long, short, value_name = "FILE")]
    output: Option<PathBuf>,
    #[command(flatten)]
    meaning: Meaning,
    #[command(flatten)]
    pub(super) common: Common,
}

#[derive(Clone, Copy, ValueEnum)]
enum Target {
    /// First-order clauses, in CHC-COMP's fragment of SMT-LIB
    Smtlib,
    /// Higher-order clauses, in Horus's syntax
    Hochc,
    /// The same as one lambda term for each relation
    HochcProgram,
}

#[derive(Clone, Copy, ValueEnum)]
enum Part {
    /// The goals that are Horn: all but those of cells, and of heap and temporal contracts
    Assertions,
}

#[derive(Serialize)]
#[serde(tag = "verdict", rename = "written")]
struct Written {
    /// `None` if they went to a file.
    clauses: Option<String>,
}

impl Results for Written {
    fn status(&self) -> Status {
        Status::Success
    }

    fn show(&self, page: &mut Page, _: &str, _: &str) {
        page.plain(self.clauses.as_deref().unwrap_or_default());
    }
}

impl Export {
    pub(super) fn execute(&self, queue: &Queue) -> anyhow::Result<Status> {
        let inputs = || self.meaning.with.iter().chain([&self.file]);
        let output =
            self.output.as_ref().map(|path| OutputFile::new(path, inputs())).transpose()?;
        let started = Instant::now();
        let result = match (self.clauses(queue, self.common.limits(started)), output) {
            (Ok(text), Some(file)) => Ok(file.write(text).map(|()| Written { clauses: None })?),
            (result, _) => result.map(|text| Written { clauses: Some(text) }),
        };
        Ok(self.common.show(&Report::new(&self.file, started, result, Vec::new()))?)
    }

    /// Refuses a program of which the clauses would silently leave out a goal.
    fn admit(&self, program: &Program) -> Result<(), Diagnostic> {
        let others = program.checks.iter().filter(|c| c.kind.aspect() != Aspect::Assertions);
        match (self.only, others.map(|check| check.span).min()) {
            (None, Some(span)) => Err(Diagnostic::new(
                span,
                "this heap or temporal goal is not a Horn problem; `--only assertions` exports the \
                 other goals",
            )),
            _ => Ok(()),
        }
    }

    fn clauses(&self, queue: &Queue, limits: Limits) -> Result<String, Halt> {
        let is_horus = self.file.extension().is_some_and(|end| end == "inp" || end == "hochc");
        let (sources, subject) = if is_horus {
            let source = common::read(&self.file, limits)?;
            let subject = Subject::Horus(source.bytes.as_slice().into());
            (Arc::new(Sources::new(vec![source])), subject)
        } else {
            let sources = self.meaning.read(&self.file, limits)?;
            let program = compile(&sources, &self.meaning.options(), limits)?;
            self.admit(&program).map_err(|refusal| Halt::located(refusal, &sources))?;
            (sources, Subject::Program(program))
        };
        let syntax = match self.to {
            Target::Smtlib => Syntax::SmtLib,
            Target::Hochc => Syntax::Horus(Form::Clauses),
            Target::HochcProgram => Syntax::Horus(Form::Program),
        };
        match queue.ask(Goal::Export(subject, self.rung, syntax), limits)? {
            Answer::Text(text) => text.map_err(|diagnostic| Halt::located(diagnostic, &sources)),
            other => Err(other.out_of_place().into()),
        }
    }
}
