//! Small systems written as text.

use std::time::{Duration, Instant};

use hornpipe_logic::System;
use hornpipe_logic::smtlib::{Command, read};

/// A deadline that no test should meet.
pub(crate) fn much_later() -> Instant {
    Instant::now() + Duration::from_secs(120)
}

/// The system with these declarations and implications, over integer variables `a` to `z`.
pub(crate) fn system(declarations: &str, clauses: &[impl AsRef<str>]) -> System {
    let variables: String = ('a'..='z').map(|name| format!("({name} Int)")).collect();
    let quantify = |clause: &str| format!("(assert (forall ({variables}) (=> {clause})))\n");
    let clauses: String = clauses.iter().map(|clause| quantify(clause.as_ref())).collect();
    let script = format!("(set-logic HORN) {declarations}\n{clauses}(check-sat)");
    match read(&script, 0).map(|commands| commands.into_iter().next()) {
        Ok(Some(Command::Solve(problem))) => problem.system,
        _ => panic!("unreadable: {script}"),
    }
}
