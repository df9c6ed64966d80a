//! The `hornpipe` command.

mod cli;
mod lsp;

use anyhow::Context;
use clap::Parser;
use hornpipe::Worker;
use hornpipe::internals::{exit_now, heed_memory_caps, no_thread, roomy_thread};
use hornpipe::report::Status;

use crate::cli::{Cli, Command, Request, manual, output};

fn main() {
    let worker = Worker::this_program().context("cannot find hornpipe's own program");
    heed_memory_caps();
    let written = |result: std::io::Result<()>| Ok(result.map(|()| Status::Success)?);
    let status = match Cli::parse().request {
        // SAFETY: no thread has been started yet.
        Request::Work(command) => worker.and_then(|worker| unsafe { execute(*command, worker) }),
        Request::Lsp(command) => worker.and_then(|worker| command.execute(worker)),
        Request::Completions { shell } => written(manual::completions(shell)),
        Request::Manual => written(manual::manual()),
    };
    // Threads that were abandoned at a deadline may still be running.
    exit_now(status.unwrap_or_else(|error| complain(&error, Status::Internal)).code());
}

/// # Safety
/// The process must have one thread.
unsafe fn execute(command: Command, worker: Worker) -> anyhow::Result<Status> {
    // SAFETY: passed on to the caller.
    let verifier = unsafe { command.common().verifier(worker, command.start()) }?;
    let thread = roomy_thread().spawn(move || {
        let status =
            command.execute(&verifier).unwrap_or_else(|error| complain(&error, Status::Rejected));
        if status == Status::Rejected {
            command.advise();
        }
        status
    });
    // A panic has been reported already.
    Ok(thread.map_err(no_thread)?.join().unwrap_or(Status::Internal))
}

fn complain(error: &anyhow::Error, status: Status) -> Status {
    output::remark(&format!("Error: {error:#}\n"));
    status
}
