//! `hornpipe verify`

use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use anyhow::ensure;
use clap::Args;
use hornpipe::pointer::Dialect;
use hornpipe::queue::{Attempt, Queue};
use hornpipe::report::{Effects, Halt, ProgramReport, Status};
use hornpipe::sequent::{Detail, Layout, Verdict, render};
use hornpipe::{Limits, Tactics, compile, compile_in_worker, pointer, temporal, verify};
use hornpipe_syntax::cyclist;

use super::backend::Delegate;
use super::common::{Common, Engine, Meaning};
use super::output::{self, OutputFile};
use super::pointers::Pointers;

/// How long past the deadline types may still be put into words.
const LATE_TYPES: Duration = Duration::from_millis(250);

#[derive(Args)]
pub(crate) struct Verify {
    /// The programs (.ml, .wl or .wl2), each verified by itself
    #[arg(required = true, value_name = "FILE")]
    files: Vec<PathBuf>,
    #[command(flatten)]
    meaning: Meaning,
    #[command(flatten)]
    pointers: Pointers,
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

/// What goes into each of the files that were asked for, where there is anything.
#[derive(Default)]
struct Evidence {
    reproducer: Option<Vec<u8>>,
    certificate: Option<Vec<u8>>,
    proof: Option<Vec<u8>>,
}

impl Verify {
    /// Whether some input is an OCaml program.
    pub(super) fn has_ocaml(&self) -> bool {
        !self.files.iter().all(|file| self.pointers.are_in(file))
    }

    pub(super) fn execute(&self, queue: &Queue) -> anyhow::Result<Status> {
        self.refuse_idle_options()?;
        self.delegate.install(queue, &self.common)?;
        let output_file = |path: &Option<PathBuf>| {
            let Some(path) = path else { return Ok(None) };
            let complaint = "--reproducer, --certificate and --proof take a single program";
            ensure!(self.files.len() == 1, complaint);
            let inputs = self.files.iter().chain(&self.meaning.with).chain(&self.pointers.defs);
            OutputFile::new(path, inputs).map(Some)
        };
        let outputs = [
            output_file(&self.reproducer)?,
            output_file(&self.certificate)?,
            output_file(&self.proof)?,
        ];
        let work = |file: &PathBuf| {
            let (started, mut attempts) = (Instant::now(), Vec::new());
            let verify = if self.pointers.are_in(file) { Self::pointers } else { Self::ocaml };
            let (result, evidence) =
                match verify(self, file, queue, self.common.limits(started), &mut attempts) {
                    Ok((results, evidence)) => (Ok(results), Some(evidence)),
                    Err(halt) => (Err(halt), None),
                };
            (self.engine.report(file, started, result, attempts), evidence)
        };
        let mut status = Status::Success;
        queue.each(&self.files, work, |(report, evidence)| {
            status = status.max(self.common.show(&report)?);
            let Some(Evidence { reproducer, certificate, proof }) = evidence else { return Ok(()) };
            for (file, contents) in outputs.iter().zip([reproducer, certificate, proof]) {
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
        let has_pointers = self.files.iter().any(|file| self.pointers.are_in(file));
        ensure!(
            self.pointers.defs.is_none() || has_pointers,
            "`--defs` applies only to pointer programs"
        );
        Ok(())
    }

    fn detail(&self) -> Detail {
        if self.proof.is_some() { Detail::Full } else { Detail::Verdict }
    }

    /// What `--proof` writes about `file`.
    fn drawn(&self, file: &Path, verdict: impl FnOnce() -> Option<Verdict>) -> Option<Vec<u8>> {
        let layout = Layout::of(self.proof.as_ref()?);
        Some(render(&file.display().to_string(), &verdict()?, layout).into())
    }

    fn pointers(
        &self,
        file: &Path,
        queue: &Queue,
        limits: Limits,
        attempts: &mut Vec<Attempt>,
    ) -> Result<(ProgramReport, Evidence), Halt> {
        let options =
            cyclist::Options { entry: self.meaning.entry.clone(), termination: self.termination };
        let (compiled, sources) = self.pointers.compile(file, None, options, limits)?;
        let verified = pointer::verify(queue, compiled, self.detail(), limits, attempts)?;
        let mut results = ProgramReport::of_pointers(&verified, &sources);
        if self.invariants {
            results.add_invariants(&verified.prover, Dialect::Cyclist, &sources);
        }
        let proof = self.drawn(file, || Some(verified.evidence()));
        Ok((results, Evidence { proof, ..Evidence::default() }))
    }

    fn ocaml(
        &self,
        file: &Path,
        queue: &Queue,
        limits: Limits,
        attempts: &mut Vec<Attempt>,
    ) -> Result<(ProgramReport, Evidence), Halt> {
        let sources = self.meaning.read(file, limits)?;
        let program = match self.files.len() {
            1 => compile(&sources, &self.meaning.options(), limits)?,
            _ => compile_in_worker(queue, &sources, &self.meaning.options(), limits)?,
        };
        let tactics = Tactics {
            termination: self.termination,
            engine: self.engine.strategy.or(self.delegate.strategy()),
            types: self.types,
            certificate: self.certificate.is_some(),
            detail: self.detail(),
        };
        // Inference goes first, since a check that stays unknown takes all the time there is.
        let halfway = Limits { deadline: limits.deadline - limits.remaining() / 2, ..limits };
        let effects = self.effects.then(|| temporal::effects(queue, &program, halfway, attempts));
        let verified = verify(queue, program, tactics, limits, attempts)?;
        let mut results = ProgramReport::new(&verified, &sources);
        results.shows_measures = self.types || self.invariants;
        results.effects = effects.map(|effects| Effects::new(effects, &sources));
        if self.types {
            results.add_types(&verified, &sources, queue, limits.extended(LATE_TYPES));
        }
        if let Some(prover) = verified.heap.as_ref().filter(|_| self.invariants) {
            results.add_invariants(prover, Dialect::OCaml(&verified.program), &sources);
        }
        let evidence = Evidence {
            reproducer: self.reproducer.as_ref().and_then(|_| verified.reproducer(&sources)),
            certificate: self
                .certificate
                .as_ref()
                .and_then(|_| verified.certificate())
                .map(Vec::from),
            proof: self.drawn(file, || verified.evidence()),
        };
        Ok((results, evidence))
    }
}
