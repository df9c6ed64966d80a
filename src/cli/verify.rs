//! `hornpipe verify`

use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use anyhow::ensure;
use clap::Args;
use hornpipe::queue::{Attempt, Queue};
use hornpipe::report::{Halt, ProgramReport, Status};
use hornpipe::{Tactics, compile, compile_in_worker, verify};

use super::common::{Common, Engine, Meaning};
use super::output::{self, OutputFile};

/// How long past the deadline types may still be put into words.
const LATE_TYPES: Duration = Duration::from_millis(250);

#[derive(Args)]
pub(crate) struct Verify {
    /// The programs, each verified by itself
    #[arg(required = true, value_name = "FILE")]
    files: Vec<PathBuf>,
    #[command(flatten)]
    meaning: Meaning,
    /// Print the refinement types that the proof gives to functions
    #[arg(long)]
    types: bool,
    /// If a check fails, write an OCaml script that fails there too
    #[arg(long, value_name = "FILE")]
    reproducer: Option<PathBuf>,
    /// If the program is safe, write the proof as SMT-LIB for another solver to check
    #[arg(long, value_name = "FILE")]
    certificate: Option<PathBuf>,
    #[command(flatten)]
    engine: Engine,
    #[command(flatten)]
    pub(super) common: Common,
}

/// A file that was asked for, with what goes in it.
type Evidence<'a> = (&'a OutputFile, Option<Vec<u8>>);

impl Verify {
    pub(super) fn execute(&self, queue: &Queue) -> anyhow::Result<Status> {
        let output_file = |path: &PathBuf| {
            ensure!(self.files.len() == 1, "--reproducer and --certificate take a single program");
            OutputFile::new(path, self.files.iter().chain(&self.meaning.with))
        };
        let reproducer = self.reproducer.as_ref().map(output_file).transpose()?;
        let certificate = self.certificate.as_ref().map(output_file).transpose()?;
        let work = |file: &PathBuf| {
            let (started, mut attempts) = (Instant::now(), Vec::new());
            let outputs = [reproducer.as_ref(), certificate.as_ref()];
            let (result, evidence) = match self.verify(file, queue, started, outputs, &mut attempts)
            {
                Ok((results, evidence)) => (Ok(results), evidence),
                Err(halt) => (Err(halt), Vec::new()),
            };
            (self.engine.report(file, started, result, attempts), evidence)
        };
        let mut status = Status::Success;
        queue.each(&self.files, work, |(report, evidence)| {
            status = status.max(self.common.show(&report)?);
            for (file, contents) in evidence {
                match contents {
                    Some(contents) => file.write(contents)?,
                    None => output::remark(&format!("There is nothing to write to {file}.\n")),
                }
            }
            anyhow::Ok(())
        })?;
        Ok(status)
    }

    fn verify<'a>(
        &self,
        file: &Path,
        queue: &Queue,
        started: Instant,
        [reproducer, certificate]: [Option<&'a OutputFile>; 2],
        attempts: &mut Vec<Attempt>,
    ) -> Result<(ProgramReport, Vec<Evidence<'a>>), Halt> {
        let limits = self.common.limits(started);
        let sources = self.meaning.read(file, limits)?;
        let program = match self.files.len() {
            1 => compile(&sources, &self.meaning.options(), limits)?,
            _ => compile_in_worker(queue, &sources, &self.meaning.options(), limits)?,
        };
        let tactics = Tactics {
            engine: self.engine.strategy,
            types: self.types,
            certificate: certificate.is_some(),
        };
        let verified = verify(queue, program, tactics, limits, attempts)?;
        let mut results = ProgramReport::new(&verified, &sources);
        if self.types {
            results.add_types(&verified, &sources, queue, limits.extended(LATE_TYPES));
        }
        let evidence = [
            reproducer.map(|file| (file, verified.reproducer(&sources))),
            certificate.map(|file| (file, verified.certificate().map(Vec::from))),
        ];
        Ok((results, evidence.into_iter().flatten().collect()))
    }
}
