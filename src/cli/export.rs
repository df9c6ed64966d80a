//! `hornpipe export`

use std::path::PathBuf;

use clap::{Args, ValueEnum};
use hornpipe::project::Surroundings;
use hornpipe::report::{Page, Results, Status};
use hornpipe::{ExportOptions, Form, Input, Rung, Syntax, Verifier};
use serde::Serialize;

use super::common::{self, Common, Meaning};
use super::output::OutputFile;

#[derive(Args)]
pub(crate) struct Export {
    /// An OCaml program, or a problem in Horus's syntax (`.inp` or `.hochc`)
    pub(super) file: PathBuf,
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
    pub(super) fn execute(&self, verifier: &Verifier) -> anyhow::Result<Status> {
        let inputs = || self.meaning.with.iter().chain([&self.file]);
        let output =
            self.output.as_ref().map(|path| OutputFile::new(path, inputs())).transpose()?;
        let syntax = match self.to {
            Target::Smtlib => Syntax::SmtLib,
            Target::Hochc => Syntax::Horus(Form::Clauses),
            Target::HochcProgram => Syntax::Horus(Form::Program),
        };
        let options =
            ExportOptions { syntax, rung: self.rung, only_assertions: self.only.is_some() };
        let program = self.meaning.program(&self.file, None);
        let task = self.common.task(verifier, &program.main).last(true);
        let linked = task.link(&program, Surroundings::default()).map(|linked| linked.program);
        if let (Ok(program), Some(file)) = (&linked, &output) {
            file.spare(program.modules.iter().map(Input::path))?;
        }
        let result = match (linked.and_then(|program| task.export(&program, options)), output) {
            (Ok(text), Some(file)) => Ok(file.write(text).map(|()| Written { clauses: None })?),
            (result, _) => result.map(|text| Written { clauses: Some(text) }),
        };
        Ok(self.common.show(&task.report(&program.main, result).without_attempts())?)
    }
}
