//! The files that `verify` writes.

use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use clap::Args;
use hornpipe::evidence::{Layout, render};
use hornpipe::project::Kind;
use hornpipe::report::{Examined, html};
use hornpipe::{Verification, VerifyOptions};
use itertools::Itertools;

use super::output::{self, OutputFile};

/// A report is never named like this, but a source that was meant as an argument is.
const SOURCES: &[Kind] = &[Kind::Ocaml, Kind::Interface, Kind::Pointers, Kind::Definitions];

#[derive(Args)]
#[command(next_help_heading = "Files to write")]
pub(super) struct Artifacts {
    /// Write a page that shows the sources with their checks, types, proofs and counterexamples
    #[arg(long, value_name = "FILE.html")]
    report: Option<PathBuf>,
    /// If a check fails, write an OCaml script that fails there too
    #[arg(long, value_name = "FILE")]
    pub(super) reproducer: Option<PathBuf>,
    /// If the program is safe, write the proof as SMT-LIB for another solver to check
    #[arg(long, value_name = "FILE")]
    pub(super) certificate: Option<PathBuf>,
    /// Write the cyclic proof, or the heap on which a check fails: JSON to a .json file, Graphviz
    /// to a .dot file, else text
    #[arg(long, value_name = "FILE")]
    proof: Option<PathBuf>,
}

/// The reproducer, the certificate and the proof, where they were asked for and exist.
pub(super) type Evidence = [Option<Vec<u8>>; 3];

/// Those of the files that were asked for.
pub(super) struct Outputs {
    report: Option<OutputFile>,
    evidence: [Option<OutputFile>; 3],
}

impl Artifacts {
    /// `options`, with all that the files need besides.
    pub(super) fn extend(&self, options: VerifyOptions) -> VerifyOptions {
        let has_page = self.report.is_some();
        VerifyOptions {
            types: options.types || has_page,
            invariants: options.invariants || has_page,
            effects: options.effects || has_page,
            proof: self.proof.is_some() || has_page,
            certificate: self.certificate.is_some(),
            ..options
        }
    }

    /// Refuses what could not be written for so many programs, before any work is done.
    pub(super) fn open(&self, programs: usize, inputs: &[&Path]) -> Result<Outputs> {
        let open = |path: &Option<PathBuf>| {
            path.as_ref().map(|it| OutputFile::new(it, inputs)).transpose()
        };
        let evidence = [open(&self.reproducer)?, open(&self.certificate)?, open(&self.proof)?];
        let outputs = Outputs { report: open(&self.report)?, evidence };
        ensure!(
            programs == 1 || outputs.evidence.iter().all(Option::is_none),
            "--reproducer, --certificate and --proof take a single program"
        );
        if let Some(file) = outputs.all().duplicates_by(|file| file.destination()).next() {
            anyhow::bail!("cannot write {file}: two outputs name it");
        }
        if let Some(file) = &outputs.report {
            ensure!(
                !Kind::is_among(file.destination(), SOURCES),
                "cannot write {file}: `--report` takes the name of a page, not of a source"
            );
        }
        Ok(outputs)
    }

    pub(super) fn evidence(&self, name: &str, found: &Verification) -> Evidence {
        let draw = |layout| Some(render(name, &found.proof()?, layout).into());
        [
            self.reproducer.as_ref().and_then(|_| found.reproducer()),
            self.certificate.as_ref().and_then(|_| found.certificate()).map(Vec::from),
            self.proof.as_deref().map(Layout::of).and_then(draw),
        ]
    }
}

impl Outputs {
    fn all(&self) -> impl Iterator<Item = &OutputFile> {
        self.evidence.iter().chain([&self.report]).flatten()
    }

    pub(super) fn has_page(&self) -> bool {
        self.report.is_some()
    }

    /// The modules of `program` have only now turned out to be inputs.
    pub(super) fn write_evidence(&self, program: &Examined, evidence: Evidence) -> Result<()> {
        self.all().try_for_each(|file| file.spare(program.files.iter().map(|it| &it.name)))?;
        for (file, contents) in self.evidence.iter().zip(evidence) {
            match (file, contents) {
                (Some(file), Some(contents)) => file.write(contents)?,
                (Some(file), None) => {
                    output::remark(&format!("There is nothing to write to {file}.\n"))
                }
                (None, _) => {}
            }
        }
        Ok(())
    }

    pub(super) fn write_page(&self, programs: &[Examined]) -> Result<()> {
        self.report.as_ref().map_or(Ok(()), |file| file.write(html(programs)))
    }
}
