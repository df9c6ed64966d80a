//! Runs the `hornpipe` binary as its users do.

mod bad_input;
#[cfg(target_os = "linux")]
mod bench;
mod budgets;
mod cells;
mod check_heap;
mod contents;
mod docs;
mod effects;
mod endless;
mod evidence;
mod examples;
mod folders;
mod harness;
mod installed;
mod json;
mod library;
#[cfg(target_os = "linux")]
mod limits;
mod lsp;
mod names;
mod outputs;
mod pointers;
#[cfg(target_os = "linux")]
mod processes;
mod prove;
mod queue;
mod reuse;
mod run;
#[cfg(target_os = "linux")]
mod saved;
mod sequents;
mod solve;
mod temporal;
mod termination;
mod verify;
