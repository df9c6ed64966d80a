//! `hornpipe lsp`

use std::num::NonZeroUsize;
use std::path::{self, PathBuf};
use std::time::Duration;

use clap::Args;
use hornpipe::report::Status;
use hornpipe::{Budget, Verifier, Worker};
use itertools::Itertools;

use super::common::{Definitions, Meaning, seconds};
use crate::lsp::{Settings, serve, tidy};

#[derive(Args)]
pub(crate) struct Lsp {
    #[command(flatten)]
    meaning: Meaning,
    #[command(flatten)]
    definitions: Definitions,
    /// Also show that every loop and every recursion ends
    #[arg(long)]
    termination: bool,
    /// Wall-clock limit for each version of a document
    #[arg(long, value_name = "SECONDS", default_value = "10", value_parser = seconds)]
    timeout: Duration,
    /// Workers to run at once [default: the number of cores]
    #[arg(long, short, value_name = "N")]
    jobs: Option<NonZeroUsize>,
    /// Limit on the resident memory of each process
    #[arg(long, value_name = "MB", default_value_t = 4096, value_parser = clap::value_parser!(u32).range(1..))]
    memory: u32,
    /// Talk on standard input and output, as is always done; some editors pass this
    #[arg(long)]
    stdio: bool,
}

impl Lsp {
    pub(crate) fn execute(self, worker: Worker) -> anyhow::Result<Status> {
        let absolute = |file: PathBuf| path::absolute(file).map(|file| tidy(&file));
        let settings = Settings {
            budget: Budget { time: self.timeout, memory: u64::from(self.memory) << 20 },
            termination: self.termination,
            int63: self.meaning.int63,
            entry: self.meaning.entry,
            modules: self.meaning.with.into_iter().map(absolute).try_collect()?,
            definitions: self.definitions.defs.map(absolute).transpose()?,
            summary: true,
        };
        // The protocol wants the status 1 from a server that ends without a `shutdown`.
        Ok(match serve(Verifier::with_jobs(worker, self.jobs), settings) {
            Ok(true) => Status::Success,
            Ok(false) => Status::Refuted,
            Err(error) => crate::complain(&error.into(), Status::Rejected),
        })
    }
}
