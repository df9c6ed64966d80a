//! The command line.

mod common;
pub(crate) mod output;
mod solve;

use clap::{Parser, Subcommand};
use hornpipe::queue::Queue;
use hornpipe::report::Status;

use self::common::Common;

/// An automatic verifier for OCaml, and a solver for constrained Horn clauses.
#[derive(Parser)]
#[command(version, after_help = EXIT_STATUSES)]
pub(crate) struct Cli {
    #[command(subcommand)]
    pub(crate) command: Command,
}

const EXIT_STATUSES: &str =
    "Exit status: 0 proved, 1 refuted, 2 input or usage rejected, 3 unknown, 4 internal error.";

#[derive(Subcommand)]
pub(crate) enum Command {
    /// Answer an SMT-LIB script of Horn clauses, as a solver does
    Solve(solve::Solve),
}

impl Command {
    pub(crate) fn common(&self) -> &Common {
        match self {
            Self::Solve(command) => &command.common,
        }
    }

    pub(crate) fn execute(&self, queue: &Queue) -> anyhow::Result<Status> {
        match self {
            Self::Solve(command) => command.execute(queue),
        }
    }
}
