//! The command line.

mod advice;
mod artifacts;
mod backend;
mod batch;
mod bench;
mod check_heap;
mod common;
mod export;
mod lsp;
pub(crate) mod manual;
pub(crate) mod output;
mod prove;
mod run;
mod sequents;
mod solve;
mod status;
mod verify;

use std::path::PathBuf;
use std::slice;

use clap::{Parser, Subcommand};
use hornpipe::Verifier;
use hornpipe::internals::Start;
use hornpipe::project::Kind;
use hornpipe::report::Status;

use self::common::Common;

/// An automatic verifier for OCaml, and a solver for constrained Horn clauses.
#[derive(Parser)]
#[command(version, after_help = EXIT_STATUSES)]
pub(crate) struct Cli {
    #[command(subcommand)]
    pub(crate) request: Request,
}

const EXIT_STATUSES: &str =
    "Exit status: 0 proved, 1 refuted, 2 input or usage rejected, 3 unknown, 4 internal error.";

#[derive(Subcommand)]
pub(crate) enum Request {
    #[command(flatten)]
    Work(Box<Command>),
    /// Check programs in an editor as they are typed, through the Language Server Protocol
    Lsp(lsp::Lsp),
    /// Write the completions for a shell
    Completions { shell: clap_complete::Shell },
    /// Write the manual page, for `man`
    Manual,
}

/// The commands that have inputs and limits.
#[derive(Subcommand)]
pub(crate) enum Command {
    /// Prove that OCaml programs and pointer programs cannot fail, or show inputs on which they do
    Verify(verify::Verify),
    /// Write the Horn clauses of a program
    Export(export::Export),
    /// Answer an SMT-LIB script of Horn clauses or separation logic, as a solver does
    Solve(solve::Solve),
    /// Decide higher-order Horn problems, sequents with inductive definitions, and entailments between effects
    Prove(prove::Prove),
    /// Decide whether a concrete heap satisfies a formula of separation logic
    CheckHeap(check_heap::CheckHeap),
    /// Interpret a program, checking its contracts as it goes
    Run(run::Run),
    /// Compare back ends over suites of problems, and make tables and plots
    Bench(Box<bench::Bench>),
}

impl Command {
    pub(crate) fn common(&self) -> &Common {
        match self {
            Self::Verify(command) => &command.common,
            Self::Export(command) => &command.common,
            Self::Solve(command) => &command.common,
            Self::Prove(command) => &command.common,
            Self::CheckHeap(command) => &command.common,
            Self::Run(command) => &command.common,
            Self::Bench(command) => &command.common,
        }
    }

    /// A script shows only when it is read whether it needs Z3.
    pub(crate) fn start(&self) -> Start {
        match self {
            Self::Solve(_) | Self::CheckHeap(_) | Self::Bench(_) => Start::Cold,
            Self::Prove(command) if !command.has_clauses() => Start::Cold,
            Self::Verify(command) if !command.has_ocaml() => Start::Cold,
            _ => Start::Warm,
        }
    }

    /// After a rejection, says what the files are for that this command does not take.
    pub(crate) fn advise(&self) {
        let (files, taken): (&[PathBuf], &[Kind]) = match self {
            Self::Verify(command) => (&command.files, Kind::PROGRAMS),
            Self::Export(command) => (slice::from_ref(&command.file), &[Kind::Ocaml, Kind::Horus]),
            Self::Solve(command) => (slice::from_ref(&command.file), &[Kind::Script]),
            Self::Prove(command) => (&command.files, Kind::PROBLEMS),
            Self::CheckHeap(command) => (slice::from_ref(&command.model), &[Kind::Heap]),
            Self::Run(command) => (slice::from_ref(&command.file), Kind::PROGRAMS),
            Self::Bench(_) => return,
        };
        advice::advise(files, taken);
    }

    pub(crate) fn execute(&self, verifier: &Verifier) -> anyhow::Result<Status> {
        match self {
            Self::Verify(command) => command.execute(verifier),
            Self::Export(command) => command.execute(verifier),
            Self::Solve(command) => command.execute(verifier),
            Self::Prove(command) => command.execute(verifier),
            Self::CheckHeap(command) => command.execute(verifier),
            Self::Run(command) => command.execute(verifier),
            Self::Bench(command) => command.execute(verifier),
        }
    }
}
