//! Runs the `hornpipe` binary as its users do.

mod bad_input;
mod evidence;
mod harness;
#[cfg(target_os = "linux")]
mod processes;
mod prove;
mod queue;
mod run;
mod solve;
mod verify;
