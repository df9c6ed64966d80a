//! Runs the `hornpipe` binary as its users do.

mod harness;
#[cfg(target_os = "linux")]
mod processes;
mod queue;
mod solve;
