//! `hornpipe verify`

use std::path::PathBuf;

use anyhow::ensure;
use clap::Args;
use hornpipe::evidence::{Layout, render};
use hornpipe::report::Status;
use hornpipe::{Program, Verification, Verifier, VerifyOptions};

use super::backend::Delegate;
use super::common::{Common, Definitions, Engine, Meaning};
use super::output::{self, OutputFile};

#[derive(Args)]
pub(crate) struct Verify {
    /// The programs (.ml, .wl or .wl2), each verified by itself
    #[arg(required = true, value_name = "FILE")]
    files: Vec<PathBuf>,
    #[command(flatten)]
    meaning: Meaning,
    #[command(flatten)]
    definitions: Definitions,
    /// Also show that every loop and every recursion ends
    #[arg(long)]
    termination: bool,
    /// Print the refinement types that the proof gives to functions
    #[arg(long)]
    types: bool,
    /// Print the invariants, summaries and lemmas that the proof about the heap has found
    #[arg(long)]
    invariants: bool,
    /// Print the effect of each function that can emit an event
    #[arg(long)]
    effects: bool,
    /// If a check fails, write an OCaml script that fails there too
    #[arg(long, value_name = "FILE")]
    reproducer: Option<PathBuf>,
    /// If the program is safe, write the proof as SMT-LIB for another solver to check
    #[arg(long, value_name = "FILE")]
    certificate: Option<PathBuf>,
    /// Write the cyclic proof, or the heap on which a check fails: JSON to a .json file, Graphviz
    /// to a .dot file, else text
    #[arg(long, value_name = "FILE")]
    proof: Option<PathBuf>,
    #[command(flatten)]
    engine: Engine,
    #[command(flatten)]
    delegate: Delegate,
    #[command(flatten)]
    pub(super) common: Common,
}

impl Verify {
    fn programs(&self) -> impl Iterator<Item = Program> {
        self.files.iter().map(|file| self.meaning.program(file, self.definitions.input()))
    }

    /// Whether some input is an OCaml program.
    pub(super) fn has_ocaml(&self) -> bool {
        self.programs().any(|program| program.is_ocaml())
    }

    pub(super) fn execute(&self, verifier: &Verifier) -> anyhow::Result<Status> {
        self.refuse_idle_options()?;
        self.delegate.install(verifier, &self.common)?;
        let output_file = |path: &Option<PathBuf>| {
            let Some(path) = path else { return Ok(None) };
            let complaint = "--reproducer, --certificate and --proof take a single program";
            ensure!(self.files.len() == 1, complaint);
            let inputs = self.files.iter().chain(&self.meaning.with).chain(&self.definitions.defs);
            OutputFile::new(path, inputs).map(Some)
        };
        let outputs = [
            output_file(&self.reproducer)?,
            output_file(&self.certificate)?,
            output_file(&self.proof)?,
        ];
        let options = VerifyOptions {
            termination: self.termination,
            types: self.types,
            invariants: self.invariants,
            effects: self.effects,
            certificate: self.certificate.is_some(),
            proof: self.proof.is_some(),
            engine: self.engine.strategy.or(self.delegate.strategy()),
        };
        let work = |program: &Program| {
            let task = self.common.task(verifier).last(self.files.len() == 1);
            let found = task.verify(program, options);
            let evidence = found.as_ref().ok().map(|found| self.evidence(program, found));
            (self.engine.report(task, &program.main, found.map(|found| found.report)), evidence)
        };
        let mut status = Status::Success;
        verifier.each(&self.programs().collect::<Vec<_>>(), work, |(report, evidence)| {
            status = status.max(self.common.show(&report)?);
            let Some(evidence) = evidence else { return Ok(()) };
            for (file, contents) in outputs.iter().zip(evidence) {
                match (file, contents) {
                    (Some(file), Some(contents)) => file.write(contents)?,
                    (Some(file), None) => {
                        output::remark(&format!("There is nothing to write to {file}.\n"));
                    }
                    (None, _) => {}
                }
            }
            anyhow::Ok(())
        })?;
        Ok(status)
    }

    /// Refuses an option that no input has a use for.
    fn refuse_idle_options(&self) -> anyhow::Result<()> {
        let for_ocaml = [
            ("--int63", self.meaning.int63),
            ("--with", !self.meaning.with.is_empty()),
            ("--types", self.types),
            ("--effects", self.effects),
            ("--reproducer", self.reproducer.is_some()),
            ("--certificate", self.certificate.is_some()),
            ("--engine", self.engine.strategy.is_some()),
        ];
        for (option, is_given) in for_ocaml {
            ensure!(!is_given || self.has_ocaml(), "`{option}` applies only to OCaml");
        }
        let has_pointers = self.programs().any(|program| !program.is_ocaml());
        ensure!(
            self.definitions.defs.is_none() || has_pointers,
            "`--defs` applies only to pointer programs"
        );
        Ok(())
    }

    /// The reproducer, the certificate and the proof, where they were asked for and exist.
    fn evidence(&self, program: &Program, found: &Verification) -> [Option<Vec<u8>>; 3] {
        let draw = |layout| Some(render(&program.main.name(), &found.proof()?, layout).into());
        [
            self.reproducer.as_ref().and_then(|_| found.reproducer()),
            self.certificate.as_ref().and_then(|_| found.certificate()).map(Vec::from),
            self.proof.as_deref().map(Layout::of).and_then(draw),
        ]
    }
}
