//! The options that all commands share.

use std::num::NonZeroUsize;
use std::path::Path;
use std::time::{Duration, Instant};

use anyhow::Context;
use clap::builder::{PossibleValuesParser, TypedValueParser};
use clap::{Args, ValueEnum};
use hornpipe::queue::Queue;
use hornpipe::report::{Halt, Report};
use hornpipe::{Limits, source};
use hornpipe_chc::Strategy;
use hornpipe_syntax::Source;
use serde::Serialize;

use super::output;

/// A longer time limit is as good as none, and could overflow the clock.
const FOREVER: Duration = Duration::from_secs(365 * 24 * 3600);

#[derive(Args)]
#[command(next_help_heading = "Limits and format")]
pub(crate) struct Common {
    /// Wall-clock limit for each input
    #[arg(long, value_name = "SECONDS", default_value = "60", value_parser = seconds)]
    timeout: Duration,
    /// Workers to run at once [default: the number of cores]
    #[arg(long, short, value_name = "N")]
    jobs: Option<NonZeroUsize>,
    /// Limit on the resident memory of each process
    #[arg(long, value_name = "MB", default_value_t = 4096, value_parser = clap::value_parser!(u32).range(1..))]
    memory: u32,
    /// How to write results
    #[arg(long, value_enum, default_value_t = Format::Text)]
    pub(super) format: Format,
}

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
pub(super) enum Format {
    /// For people
    Text,
    /// One JSON object for each input, on a line of its own
    Json,
}

fn seconds(text: &str) -> Result<Duration, &'static str> {
    let seconds = text.parse::<f64>().ok().filter(|seconds| *seconds > 0.0);
    let seconds = seconds.ok_or("expected a positive number of seconds")?;
    Ok(Duration::from_secs_f64(seconds.min(FOREVER.as_secs_f64())))
}

impl Common {
    /// # Safety
    /// The process must have one thread.
    pub(crate) unsafe fn start_queue(&self) -> anyhow::Result<Queue> {
        let program = std::env::current_exe().context("cannot find hornpipe's own program")?;
        let jobs = self.jobs.or_else(|| std::thread::available_parallelism().ok());
        // SAFETY: passed on to the caller.
        unsafe { Queue::with_forked_worker(program, jobs.map_or(1, NonZeroUsize::get)) }
            .context("cannot start a worker")
    }

    /// The limits for an input on which work begins at `started`.
    pub(super) fn limits(&self, started: Instant) -> Limits {
        Limits { deadline: started + self.timeout, memory: u64::from(self.memory) << 20 }
    }
}

/// The options of commands that use the Horn engine.
#[derive(Args)]
pub(super) struct Engine {
    /// Use one strategy of the Horn engine alone
    #[arg(long = "engine", value_name = "NAME", value_parser = strategy())]
    pub(super) strategy: Option<Strategy>,
    /// Say what was tried, what answered, and where the time went
    #[arg(long)]
    pub(super) stats: bool,
}

fn strategy() -> impl TypedValueParser<Value = Strategy> {
    let names = Strategy::ALL.iter().map(|strategy| strategy.name());
    PossibleValuesParser::new(names).try_map(|name| name.parse())
}

/// Reads an input within the limits, as a pipe can keep a reader waiting for ever.
pub(super) fn read(path: &Path, limits: Limits) -> Result<Source, Halt> {
    let owned = path.to_owned();
    let source = limits.run(move || source::read(&owned))?;
    source.map_err(|error| Halt::rejected(format!("cannot read {}: {error}", path.display())))
}

pub(super) fn print_json(report: &Report<impl Serialize>) -> std::io::Result<()> {
    output::print(serde_json::to_string(report)? + "\n")
}
