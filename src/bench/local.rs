//! Carries out a plan on this machine.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::mpsc::{self, RecvTimeoutError};

use anyhow::Result;

use super::collect::TICK;
use super::runner::Runner;
use super::{Collector, Machine, Plan};
use crate::Verifier;

/// Works on as many tasks at once as `verifier` has jobs.
/// The back ends take turns on each, so they meet the same load.
pub fn run_locally(plan: &Plan, verifier: &Verifier, collector: &mut Collector) -> Result<()> {
    let machine = Machine::this();
    let (host, started) = (&machine.host.clone(), &AtomicUsize::new(0));
    collector.journal.add_machine(machine)?;
    std::thread::scope(|scope| {
        let (sender, runs) = mpsc::channel();
        for sender in std::iter::repeat_n(sender, verifier.jobs().min(plan.pending.len())) {
            std::thread::Builder::new().spawn_scoped(scope, move || {
                let mut runner = Runner::new(plan, verifier, host);
                let claim = || plan.pending.get(started.fetch_add(1, Ordering::Relaxed));
                std::iter::from_fn(claim).try_for_each(|(task, backends)| {
                    runner.runs(task, backends).try_for_each(|run| sender.send(run).ok())
                })
            })?;
        }
        loop {
            match runs.recv_timeout(TICK) {
                // The signal may have spoilt the run that has just come in.
                _ if collector.is_interrupted() => collector.abandon(),
                Ok(run) => collector.journal.add_run(run)?,
                Err(RecvTimeoutError::Timeout) => {}
                Err(RecvTimeoutError::Disconnected) => return Ok(()),
            }
            collector.tick();
        }
    })
}
