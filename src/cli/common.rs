//! The options that all commands share.

use std::io;
use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};
use std::str::FromStr;
use std::time::Duration;

use anyhow::Context;
use clap::builder::{PossibleValuesParser, TypedValueParser};
use clap::{Args, ValueEnum};
use hornpipe::internals::{FOREVER, Start};
use hornpipe::report::{Findings, Halt, Report, Results, Status};
use hornpipe::{Budget, Input, Program, Strategy, Task, Verifier, Worker};
use serde::Serialize;

use super::output::{self, wants_colour};
use super::status;

#[derive(Args)]
#[command(next_help_heading = "Limits and format")]
pub(crate) struct Common {
    #[command(flatten)]
    pub(super) resources: Resources,
    /// How to write results
    #[arg(long, value_enum, default_value_t = Format::Text)]
    pub(super) format: Format,
}

/// The options that say what may be spent.
#[derive(Args)]
pub(super) struct Resources {
    /// Wall-clock limit for each input
    #[arg(long, value_name = "SECONDS", default_value = "60", value_parser = seconds)]
    pub(super) timeout: Duration,
    /// Workers to run at once [default: the number of cores]
    #[arg(long, short, value_name = "N")]
    jobs: Option<NonZeroUsize>,
    /// Limit on the resident memory of each process
    #[arg(long, value_name = "MB", default_value_t = 4096, value_parser = clap::value_parser!(u32).range(1..))]
    pub(super) memory: u32,
}

impl Resources {
    pub(super) fn verifier(&self, worker: Worker) -> Verifier {
        Verifier::with_jobs(worker, self.jobs)
    }

    pub(super) fn budget(&self) -> Budget {
        Budget { time: self.timeout, memory: u64::from(self.memory) << 20 }
    }
}

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
pub(super) enum Format {
    /// For people
    Text,
    /// One JSON object for each input, on a line of its own
    Json,
    /// Only the commands that ask for it [`with_sarif`](super::batch::with_sarif) have it.
    #[value(skip)]
    Sarif,
}

impl Format {
    /// Prints a report, which `text` puts into words with colour or without. Unless it is JSON, one
    /// without results goes to standard error.
    pub(super) fn show(
        self,
        report: &Report<impl Serialize>,
        text: impl FnOnce(bool) -> String,
    ) -> io::Result<()> {
        if self == Self::Json {
            return print_json(report);
        }
        output::remark(&report.timeline());
        match report.result {
            Findings::Found(_) if self == Self::Sarif => {}
            Findings::Found(_) => output::print(text(wants_colour(io::stdout())))?,
            Findings::Halted(_) => output::remark(&text(wants_colour(io::stderr()))),
        }
        Ok(())
    }
}

pub(super) fn seconds(text: &str) -> Result<Duration, &'static str> {
    let seconds = text.parse::<f64>().ok().filter(|seconds| *seconds > 0.0);
    let seconds = seconds.ok_or("expected a positive number of seconds")?;
    Ok(Duration::from_secs_f64(seconds.min(FOREVER.as_secs_f64())))
}

impl Common {
    /// # Safety
    /// The process must have one thread.
    pub(crate) unsafe fn verifier(&self, worker: Worker, start: Start) -> anyhow::Result<Verifier> {
        // SAFETY: passed on to the caller.
        unsafe { self.resources.verifier(worker).take_over_process(start) }
            .context("cannot start a worker")
    }

    pub(crate) fn budget(&self) -> Budget {
        self.resources.budget()
    }

    /// Begins the work on `input`, which the status line follows.
    pub(super) fn task(&self, verifier: &Verifier, input: &Input) -> Task {
        verifier.task(self.budget()).observed(status::watch(input.name()))
    }

    /// Prints the report of a command that has one input, and gives its status.
    pub(super) fn show(&self, report: &Report<impl Results + Serialize>) -> io::Result<Status> {
        self.format.show(report, |colour| report.text(colour)).map(|()| report.status())
    }
}

/// The options of commands that use the Horn engine.
#[derive(Args)]
pub(super) struct Engine {
    /// Use one strategy of the Horn engine alone
    #[arg(long = "engine", value_name = "NAME", value_parser = one_of::<Strategy>(Strategy::ALL.iter().map(|s| s.name())))]
    pub(super) strategy: Option<Strategy>,
    /// Say what was tried, what answered, and where the time went
    #[arg(long)]
    pub(super) stats: bool,
}

impl Engine {
    /// The report on `input`, with the attempts if they were asked for.
    pub(super) fn report<T>(
        &self,
        task: Task,
        input: &Input,
        result: Result<T, Halt>,
    ) -> Report<T> {
        let report = task.report(input, result);
        if self.stats { report } else { report.without_attempts() }
    }
}

/// The options that say what a program means.
#[derive(Args)]
pub(super) struct Meaning {
    /// Call this function in place of the usual entries
    #[arg(long, value_name = "NAME")]
    pub(super) entry: Option<String>,
    /// Let integers wrap at 63 bits, as OCaml's do
    #[arg(long)]
    pub(super) int63: bool,
    /// A module from another folder; repeat in the order of linking
    #[arg(long, value_name = "FILE")]
    pub(super) with: Vec<PathBuf>,
}

impl Meaning {
    pub(super) fn program(&self, file: &Path, definitions: Option<Input>) -> Program {
        Program {
            main: Input::file(file),
            modules: self.with.iter().map(Input::file).collect(),
            definitions,
            libraries: Vec::new(),
            entry: self.entry.clone(),
            int63: self.int63,
        }
    }
}

/// The option of commands that take pointer programs.
#[derive(Args)]
pub(super) struct Definitions {
    /// The inductive definitions that .wl and .wl2 programs use
    #[arg(long, value_name = "FILE")]
    pub(super) defs: Option<PathBuf>,
}

impl Definitions {
    pub(super) fn input(&self) -> Option<Input> {
        self.defs.as_ref().map(Input::file)
    }
}

/// A parser that lists `names` in the help and in its complaints.
pub(super) fn one_of<T: FromStr<Err = String> + Clone + Send + Sync + 'static>(
    names: impl IntoIterator<Item = &'static str>,
) -> impl TypedValueParser<Value = T> {
    PossibleValuesParser::new(names).try_map(|name| name.parse())
}

fn print_json(report: &Report<impl Serialize>) -> io::Result<()> {
    output::print(serde_json::to_string(report)? + "\n")
}
