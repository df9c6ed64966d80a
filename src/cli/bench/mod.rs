//! `hornpipe bench`

mod reports;

use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, Result, bail, ensure};
use clap::{Args, Subcommand, ValueEnum};
use hornpipe::Verifier;
use hornpipe::backend::{Backend, Catalogue, Keeper};

use hornpipe::bench::{
    Claim, Collector, Plan, RunLimits, Table, Task, Workspace, run_locally, slurm, suite,
};
use hornpipe::report::Status;
use itertools::Itertools;

use self::reports::{Compare, Report, Reports};
use super::common::{self, Common};
use super::output;

#[derive(Args)]
#[command(
    args_conflicts_with_subcommands = true,
    mut_arg("timeout", |arg| arg.default_value("10").help("Wall-clock limit for each run")),
    mut_arg("jobs", |arg| arg.default_value("1").help("Tasks to work on at once")),
    mut_arg("memory", |arg| arg.help("Limit on the resident memory of a run's processes together")),
    mut_arg("format", |arg| arg.help("How to write the summary")),
)]
pub(crate) struct Bench {
    #[command(subcommand)]
    action: Option<Action>,
    /// Folders, tables such as cases.tsv, BenchExec sets, or single files [default: hornpipe's own suite]
    #[arg(value_name = "SUITE")]
    suites: Vec<PathBuf>,
    /// hornpipe, hornpipe-horn, z3, eldarica, golem or hoice, as NAME[:SETTING][@PROGRAM]; or an entry of --config
    #[arg(long = "backend", short, value_name = "NAME", default_value = "hornpipe")]
    backends: Vec<String>,
    /// A TOML file that defines more back ends
    #[arg(long, value_name = "FILE")]
    config: Option<PathBuf>,
    /// Run only the tasks whose names contain this
    #[arg(long, value_name = "TEXT")]
    only: Option<String>,
    /// Run only every Nth task
    #[arg(long, value_name = "N", default_value = "1")]
    every: NonZeroUsize,
    /// Where to append the results [default: the next of results-1.jsonl, results-2.jsonl, ...]
    #[arg(long, short = 'o', visible_alias = "output", value_name = "FILE")]
    results: Option<PathBuf>,
    /// Go on with the results file, and do only the runs that it lacks
    #[arg(long)]
    resume: bool,
    /// Where the runs take place
    #[arg(long, value_enum, default_value_t = Executor::Local)]
    executor: Executor,
    /// Tasks in each element of a Slurm job array
    #[arg(long, value_name = "N", default_value = "10")]
    batch: NonZeroUsize,
    /// An argument for sbatch, such as --sbatch=--partition=long
    #[arg(long, value_name = "ARGUMENT", allow_hyphen_values = true)]
    sbatch: Vec<String>,
    #[command(flatten)]
    reports: Reports,
    #[command(flatten)]
    pub(super) common: Common,
    /// Cores for each run [default: an even share of this machine's; with Slurm, 1]
    #[arg(long, value_name = "N")]
    cores: Option<NonZeroUsize>,
    /// Limit on the CPU time of a run's processes together [default: the timeout for each core]
    #[arg(long, value_name = "SECONDS", value_parser = common::seconds)]
    cpu: Option<Duration>,
}

#[derive(Subcommand)]
enum Action {
    /// Make tables and plots from results files
    Report(Box<Report>),
    /// List what has become worse from one results file to another, and exit 1 if anything has
    Compare(Compare),
    /// Be one element of a Slurm job array
    #[command(hide = true)]
    Element { plan: PathBuf },
}

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
enum Executor {
    /// On this machine
    Local,
    /// As a Slurm job array, on nodes that share this folder
    Slurm,
}

impl Bench {
    pub(super) fn execute(&self, verifier: &Verifier) -> Result<Status> {
        match &self.action {
            Some(Action::Report(report)) => report.execute(),
            Some(Action::Compare(compare)) => compare.execute(),
            Some(Action::Element { plan }) => {
                slurm::element(plan, verifier).map(|()| Status::Success)
            }
            None => {
                let results =
                    self.results.clone().map_or_else(|| numbered_results(self.resume), Ok)?;
                self.run(&results, verifier)
            }
        }
    }

    /// Whatever can be refused is refused before the results file is made.
    fn run(&self, results: &Path, verifier: &Verifier) -> Result<Status> {
        let backends = self.find_backends()?;
        if self.executor == Executor::Slurm {
            slurm::find()?;
        } else {
            ensure!(self.sbatch.is_empty(), "--sbatch needs `--executor slurm`");
        }
        let workspace = Workspace::beside(results)?;
        let tasks = self.tasks(&workspace)?;
        let inputs = tasks
            .iter()
            .flat_map(Task::files)
            .chain(self.suites.iter().chain(&self.config).cloned())
            .chain(backends.iter().map(|backend| backend.command[0].clone().into()));
        let names = backends.iter().map(|backend| &*backend.name).collect_vec();
        let outputs = self.reports.prepare(results, inputs, &names)?;
        let plan = Plan::new(self.limits(verifier.jobs()), backends, tasks);
        let claim = Claim::new(results, self.resume)?;
        let lost = self.carry_out(plan, claim, &workspace, verifier);
        workspace.tidy();
        let lost = lost?;
        outputs.write(&Table::read(&[results.into()])?, self.common.format)?;
        output::remark(&format!("The results are in {}.\n", results.display()));
        Ok(if lost == 0 { Status::Success } else { Status::Unknown })
    }

    /// Gives the number of runs that have no result.
    fn carry_out(
        &self,
        mut plan: Plan,
        claim: Claim,
        workspace: &Workspace,
        verifier: &Verifier,
    ) -> Result<usize> {
        if self.suites.is_empty() {
            workspace.unpack_benchmarks()?;
        }
        let journal = &mut claim.begin(&plan)?;
        slurm::recover(journal, workspace)?;
        let total = plan.runs();
        plan.skip_done(journal);
        let collector = &mut Collector::new(journal, workspace, total, plan.runs())?;
        match self.executor {
            Executor::Local => run_locally(&plan, verifier, collector).map(|()| 0),
            Executor::Slurm => {
                let options =
                    slurm::Options { batch: self.batch.get(), sbatch: self.sbatch.clone() };
                slurm::run(plan, &options, collector)
            }
        }
    }

    fn find_backends(&self) -> Result<Vec<Backend>> {
        let (catalogue, mut keeper) = (Catalogue::new(self.config.as_deref())?, Keeper::default());
        let found = self.backends.iter().unique().map(|name| catalogue.find(name, &mut keeper));
        let (backends, missing): (Vec<_>, Vec<_>) = found.partition_result();
        ensure!(
            missing.is_empty(),
            "{}",
            missing.iter().map(|error| format!("{error:#}")).join("\nError: ")
        );
        Ok(backends)
    }

    fn tasks(&self, workspace: &Workspace) -> Result<Vec<Task>> {
        let mut tasks = if self.suites.is_empty() {
            workspace.benchmarks()?
        } else {
            suite::read(&self.suites)?
        };
        if let Some(text) = &self.only {
            tasks.retain(|task| task.name().contains(text));
            ensure!(!tasks.is_empty(), "no task's name contains `{text}`");
        }
        Ok(tasks.into_iter().step_by(self.every.get()).collect())
    }

    fn limits(&self, jobs: usize) -> RunLimits {
        let cores = self.cores.map(NonZeroUsize::get).unwrap_or_else(|| match self.executor {
            Executor::Local => {
                std::thread::available_parallelism().map_or(1, |all| (all.get() / jobs).max(1))
            }
            Executor::Slurm => 1,
        });
        let wall_seconds = self.common.resources.timeout.as_secs_f64();
        let cpu = self
            .cpu
            .unwrap_or(self.common.resources.timeout.saturating_mul(cores.min(1 << 16) as u32));
        RunLimits {
            wall_seconds,
            cpu_seconds: cpu.as_secs_f64(),
            memory_mb: self.common.resources.memory.into(),
            cores,
        }
    }
}

/// The last of the numbered results files in this folder if it is to be resumed, or else the next.
fn numbered_results(resume: bool) -> Result<PathBuf> {
    let entries = std::fs::read_dir(".").context("cannot read the current folder")?.flatten();
    let numbers = entries.filter_map(|entry| {
        entry
            .file_name()
            .to_str()?
            .strip_prefix("results-")?
            .strip_suffix(".jsonl")?
            .parse::<u32>()
            .ok()
    });
    let number = match (numbers.max().map(u64::from), resume) {
        (Some(last), true) => last,
        (None, true) => bail!("there is nothing to resume here; name the file with `--results`"),
        (last, false) => last.unwrap_or(0) + 1,
    };
    Ok(format!("results-{number}.jsonl").into())
}
