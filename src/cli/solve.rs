//! `hornpipe solve`

use std::io;
use std::path::PathBuf;

use clap::Args;
use hornpipe::evidence::{Layout, render};
use hornpipe::report::{Findings, Halt, Status};
use hornpipe::source::{STANDARD_INPUT, printable};
use hornpipe::{Input, Said, Satisfiability, SolveOptions, Verifier};

use super::common::{Common, Engine, Format};
use super::output::{self, OutputFile};

#[derive(Args)]
pub(crate) struct Solve {
    /// The script; `-` is standard input
    #[arg(default_value = STANDARD_INPUT)]
    pub(super) file: PathBuf,
    /// Print a model of satisfiable clauses, or a stack and heap
    #[arg(long)]
    model: bool,
    /// Print a ground derivation for unsatisfiable clauses, or a cyclic proof
    #[arg(long)]
    refutation: bool,
    /// For separation logic, write proofs and heaps: JSON to a .json file, Graphviz to a .dot file, else text
    #[arg(long, value_name = "FILE")]
    proof: Option<PathBuf>,
    #[command(flatten)]
    engine: Engine,
    #[command(flatten)]
    pub(super) common: Common,
}

impl Solve {
    pub(super) fn execute(&self, verifier: &Verifier) -> anyhow::Result<Status> {
        let output =
            self.proof.as_ref().map(|path| OutputFile::new(path, [&self.file])).transpose()?;
        let options = SolveOptions {
            model: self.model,
            refutation: self.refutation,
            heap_evidence: output.is_some(),
            engine: self.engine.strategy,
        };
        let script = Input::file(&self.file);
        let task = self.common.task(verifier, &script).last(true);
        let (mut evidence, mut printed) = (String::new(), Ok(()));
        let result = task.solve_aloud(&script, options, &mut |said| match (said, &self.proof) {
            (Said::Evidence(number, verdict), Some(path)) => {
                let title = format!("the entailment of check-sat {number}");
                evidence += &render(&title, verdict, Layout::of(path));
            }
            _ if printed.is_ok() => printed = self.say(said),
            _ => {}
        });
        printed?;
        let report = self.engine.report(task, &script, result);
        // As text, all has been said.
        self.common.format.show(&report, |_| String::new())?;
        if let Some(output) = output.filter(|_| !evidence.is_empty()) {
            output.write(evidence)?;
        }
        match &report.result {
            Findings::Found(_) => Ok(Status::Success),
            Findings::Halted(halt) => Ok(self.halt(halt)?),
        }
    }

    fn halt(&self, halt: &Halt) -> io::Result<Status> {
        match halt {
            Halt::Rejected { .. } | Halt::InternalError { .. } => {
                self.say(Said::Error(&halt.to_string()))?
            }
            Halt::Unknown { message } => {
                self.say(Said::Answer(Satisfiability::Unknown, Some(message)))?;
                return Ok(Status::Success);
            }
        }
        Ok(halt.status())
    }

    /// Responds as a solver does, unless JSON is wanted.
    fn say(&self, said: Said) -> io::Result<()> {
        if self.common.format == Format::Text {
            match said {
                Said::Answer(answer, _) => output::print(format!("{answer}\n"))?,
                Said::Text(text) => output::print(text)?,
                Said::Info(key, Some(value)) => {
                    output::print(format!("({key} {})\n", quoted(value)))?
                }
                Said::Info(_, None) => output::print("unsupported\n")?,
                Said::Error(message) => output::print(format!("(error {})\n", quoted(message)))?,
                Said::Evidence(..) => {}
            }
        }
        if let Said::Answer(_, Some(reason)) = said {
            output::remark(&format!("; {reason}\n"));
        }
        Ok(())
    }
}

/// An SMT-LIB string on one line, so that no part of it can be taken for an answer.
fn quoted(text: &str) -> String {
    format!("\"{}\"", printable(text).replace('"', "\"\"").replace('\n', " "))
}
