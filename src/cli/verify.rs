//! `hornpipe verify`

use std::io;
use std::path::{Path, PathBuf};

use anyhow::ensure;
use clap::Args;
use hornpipe::evidence::Outcome;
use hornpipe::project::{Kind, Linked, Surroundings, Target, targets};
use hornpipe::report::{Examined, Findings, ProgramReport, Report, Status, Survey};
use hornpipe::{Program, Task, Verifier, VerifyOptions};

use super::artifacts::{Artifacts, Evidence};
use super::backend::Delegate;
use super::batch::{self, Batch};
use super::common::{Common, Definitions, Engine, Meaning};
use super::output::{self, wants_colour};

#[derive(Args)]
#[command(mut_arg("format", batch::with_sarif))]
pub(crate) struct Verify {
    /// The programs (.ml, .wl or .wl2), or folders of them
    #[arg(required = true, value_name = "FILE")]
    pub(super) files: Vec<PathBuf>,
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
    #[command(flatten)]
    engine: Engine,
    #[command(flatten)]
    delegate: Delegate,
    #[command(flatten)]
    artifacts: Artifacts,
    #[command(flatten)]
    pub(super) common: Common,
}

impl Verify {
    fn program(&self, file: &Path) -> Program {
        self.meaning.program(file, self.definitions.input())
    }

    /// Whether some argument may be an OCaml program.
    pub(super) fn has_ocaml(&self) -> bool {
        self.files.iter().any(|file| self.program(file).is_ocaml())
    }

    pub(super) fn execute(&self, verifier: &Verifier) -> anyhow::Result<Status> {
        let targets = targets(&self.files, Kind::PROGRAMS, &self.meaning.with);
        self.refuse_idle_options(&targets)?;
        self.delegate.install(verifier, &self.common)?;
        let inputs = targets.iter().map(|target| &target.path).chain(&self.meaning.with);
        let inputs = inputs.chain(&self.definitions.defs).chain(&self.delegate.config);
        let outputs =
            self.artifacts.open(targets.len(), &Vec::from_iter(inputs.map(PathBuf::as_path)))?;
        let work = |target: &Target| {
            let libraries = target.libraries.clone();
            let program = Program { libraries, ..self.program(&target.path) };
            let task = self.common.task(verifier, &program.main).last(targets.len() == 1);
            self.examine(task, &program, target, outputs.has_page())
        };
        let mut batch = Batch::new(self.common.format, targets.len())?;
        let (mut survey, mut all) = (batch.is_text_of_several().then(Survey::default), Vec::new());
        verifier.each(&targets, work, |(examined, evidence)| {
            let report = self.as_asked(&examined.report);
            batch.show(&report, |colour| match &mut survey {
                Some(survey) => survey.text(&report, colour),
                None => report.text(colour),
            })?;
            evidence.map_or(Ok(()), |evidence| outputs.write_evidence(&examined, evidence))?;
            all.extend((outputs.has_page() || batch.sarif.is_some()).then_some(examined));
            anyhow::Ok(())
        })?;
        if let Some(survey) = survey {
            output::print(survey.unused(wants_colour(io::stdout())))?;
        }
        outputs.write_page(&all)?;
        batch.sarif.iter_mut().for_each(|log| log.add_programs(&all));
        Ok(batch.finish("program", Status::verdict)?)
    }

    /// Links and verifies one program. There is no evidence if it has no results.
    fn examine(
        &self,
        task: Task,
        program: &Program,
        target: &Target,
        wants_proof: bool,
    ) -> (Examined, Option<Evidence>) {
        let surroundings = Surroundings { is_project: target.is_in_folder, ..Default::default() };
        let linked = target.fault.clone().map_or_else(|| task.link(program, surroundings), Err);
        let (mut files, mut proof, mut evidence) = (Vec::new(), None, None);
        let result = linked.and_then(|mut linked: Linked| {
            let found = task.verify(&linked.program, self.options());
            let warnings = std::mem::take(&mut linked.warnings);
            files = linked.into_files();
            let mut found = found?;
            evidence = Some(self.artifacts.evidence(&program.main.name(), &found));
            if let Some(Outcome::Proved(graph)) = wants_proof.then(|| found.proof()).flatten() {
                proof = Some(graph);
            }
            found.report.warnings.extend(warnings);
            Ok(found.report)
        });
        (
            Examined { report: self.engine.report(task, &program.main, result), files, proof },
            evidence,
        )
    }

    fn options(&self) -> VerifyOptions {
        self.artifacts.extend(VerifyOptions {
            termination: self.termination,
            types: self.types,
            invariants: self.invariants,
            effects: self.effects,
            engine: self.engine.strategy.or(self.delegate.strategy()),
            ..VerifyOptions::default()
        })
    }

    /// `report`, without what was collected only for the page.
    fn as_asked(&self, report: &Report<ProgramReport>) -> Report<ProgramReport> {
        let mut report = report.clone();
        if let Findings::Found(results) = &mut report.result {
            results.typings.retain(|_| self.types);
            results.invariants.retain(|_| self.invariants);
            results.effects.take_if(|_| !self.effects);
            results.shows_measures = self.types || self.invariants;
        }
        report
    }

    /// Refuses an option that no input has a use for.
    fn refuse_idle_options(&self, targets: &[Target]) -> anyhow::Result<()> {
        let has = |is_ocaml| {
            targets
                .iter()
                .any(|it| it.fault.is_some() || self.program(&it.path).is_ocaml() == is_ocaml)
        };
        let for_ocaml = [
            ("--int63", self.meaning.int63),
            ("--with", !self.meaning.with.is_empty()),
            ("--types", self.types),
            ("--effects", self.effects),
            ("--reproducer", self.artifacts.reproducer.is_some()),
            ("--certificate", self.artifacts.certificate.is_some()),
            ("--engine", self.engine.strategy.is_some()),
        ];
        for (option, is_given) in for_ocaml {
            ensure!(!is_given || has(true), "`{option}` applies only to OCaml");
        }
        ensure!(
            self.definitions.defs.is_none() || has(false),
            "`--defs` applies only to pointer programs"
        );
        Ok(())
    }
}
