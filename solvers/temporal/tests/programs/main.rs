//! The verifier of traces, on OCaml programs.

mod inference;
mod random;
mod twins;

use std::time::{Duration, Instant};

use hornpipe_chc::Strategy;
use hornpipe_core::{Aspect, Inlining, specialise};
use hornpipe_logic::pointer::Program;
use hornpipe_logic::{Cause, CheckId, HornOutcome, System};
use hornpipe_syntax::Source;
use hornpipe_temporal::program::{Proved, prove};

fn deadline() -> Instant {
    Instant::now() + Duration::from_secs(600)
}

fn horn(system: &System, deadline: Instant) -> HornOutcome {
    hornpipe_chc::solve(system, Strategy::Auto, deadline).0
}

/// The specialised program, and its temporal checks.
fn compile(text: &str, inlining: Inlining) -> (Program, Vec<CheckId>) {
    let text = format!("external event : string -> unit = \"%ignore\"\n{text}");
    let source = Source { name: "a.ml".into(), bytes: text.clone().into_bytes() };
    let program = hornpipe_syntax::compile(&[source], &Default::default())
        .unwrap_or_else(|fault| panic!("{fault} in\n{text}"));
    (specialise(&program, inlining).unwrap(), program.checks_of(Aspect::Temporal).collect())
}

/// The proof of each temporal check.
fn prove_all(text: &str) -> Result<Vec<Proved>, Cause> {
    let (program, checks) = compile(text, Inlining::Eager);
    assert!(!checks.is_empty(), "nothing to prove in\n{text}");
    checks.into_iter().map(|check| prove(&program, &[check], deadline(), &mut horn)).collect()
}
