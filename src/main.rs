//! The `hornpipe` command.

mod cli;

use clap::Parser;
use hornpipe::backend::{KEEPER_ARGUMENT, keep};
use hornpipe::queue::{WORKER_ARGUMENT, exit_now, serve};
use hornpipe::report::Status;
use hornpipe::{no_thread, roomy_thread};

use crate::cli::{Cli, Command, Request, manual, output};

fn main() {
    if std::env::args_os().nth(1).is_some_and(|argument| argument == WORKER_ARGUMENT) {
        serve();
    }
    if std::env::args_os().nth(1).is_some_and(|argument| argument == KEEPER_ARGUMENT) {
        keep();
    }
    let written = |result: std::io::Result<()>| Ok(result.map(|()| Status::Success)?);
    let status = match Cli::parse().request {
        // SAFETY: no thread has been started yet.
        Request::Work(command) => unsafe { execute(*command) },
        Request::Completions { shell } => written(manual::completions(shell)),
        Request::Manual => written(manual::manual()),
    };
    // Threads that were abandoned at a deadline may still be running.
    exit_now(status.unwrap_or_else(|error| complain(&error, Status::Internal)).code());
}

/// # Safety
/// The process must have one thread.
unsafe fn execute(command: Command) -> anyhow::Result<Status> {
    // SAFETY: passed on to the caller.
    let queue = unsafe { command.common().start_queue(command.start()) }?;
    let thread = roomy_thread().spawn(move || {
        command.execute(&queue).unwrap_or_else(|error| complain(&error, Status::Rejected))
    });
    // A panic has been reported already.
    Ok(thread.map_err(no_thread)?.join().unwrap_or(Status::Internal))
}

fn complain(error: &anyhow::Error, status: Status) -> Status {
    output::remark(&format!("Error: {error:#}\n"));
    status
}
