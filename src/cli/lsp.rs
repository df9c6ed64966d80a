//! `hornpipe lsp`

use std::path::{self, PathBuf};

use clap::Args;
use hornpipe::Worker;
use hornpipe::report::Status;
use itertools::Itertools;

use super::common::{Definitions, Meaning, Resources};
use crate::lsp::{Settings, serve, tidy};

#[derive(Args)]
#[command(mut_arg("timeout", |arg| {
    arg.default_value("10").help("Wall-clock limit for each version of a document")
}))]
pub(crate) struct Lsp {
    #[command(flatten)]
    meaning: Meaning,
    #[command(flatten)]
    definitions: Definitions,
    /// Also show that every loop and every recursion ends
    #[arg(long)]
    termination: bool,
    #[command(flatten)]
    resources: Resources,
    /// Talk on standard input and output, as is always done; some editors pass this
    #[arg(long)]
    stdio: bool,
}

impl Lsp {
    pub(crate) fn execute(self, worker: Worker) -> anyhow::Result<Status> {
        let absolute = |file: PathBuf| path::absolute(file).map(|file| tidy(&file));
        let settings = Settings {
            budget: self.resources.budget(),
            termination: self.termination,
            int63: self.meaning.int63,
            entry: self.meaning.entry,
            modules: self.meaning.with.into_iter().map(absolute).try_collect()?,
            definitions: self.definitions.defs.map(absolute).transpose()?,
            summary: true,
        };
        // The protocol wants the status 1 from a server that ends without a `shutdown`.
        Ok(match serve(self.resources.verifier(worker), settings) {
            Ok(true) => Status::Success,
            Ok(false) => Status::Refuted,
            Err(error) => crate::complain(&error.into(), Status::Rejected),
        })
    }
}
