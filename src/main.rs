//! The `hornpipe` command.

mod cli;

use std::convert::Infallible;
use std::thread::JoinHandle;

use anyhow::Context;
use clap::Parser;
use hornpipe::queue::{Queue, WORKER_ARGUMENT, exit_now, serve};
use hornpipe::report::Status;
use hornpipe::roomy_thread;

use crate::cli::{Cli, Command, output};

fn main() {
    if std::env::args_os().nth(1).is_some_and(|argument| argument == WORKER_ARGUMENT) {
        serve();
    }
    let command = Cli::parse().command;
    // SAFETY: no thread has been started yet.
    let status = match unsafe { command.common().start_queue() } {
        // Workers end when their sockets close, so the queue is never dropped or waited for.
        Ok(queue) => execute(command, Box::leak(Box::new(queue))),
        Err(error) => complain(&error, Status::Internal),
    };
    exit_now(status.code());
}

fn execute(command: Command, queue: &'static Queue) -> Status {
    let thread = roomy_thread().spawn(move || -> Infallible {
        let result = command.execute(queue);
        exit_now(result.unwrap_or_else(|error| complain(&error, Status::Rejected)).code())
    });
    // The thread comes back only by panicking, which it has already reported.
    match thread.context("cannot start a thread").map(JoinHandle::join) {
        Ok(Err(_)) => Status::Internal,
        Err(error) => complain(&error, Status::Internal),
    }
}

fn complain(error: &anyhow::Error, status: Status) -> Status {
    output::remark(&format!("Error: {error:#}\n"));
    status
}
