//! Takes results as they come, shows the progress, and listens for Ctrl-C.

use std::io::{self, Write};
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::{Duration, Instant};

use anyhow::Result;
use indicatif::{HumanDuration, ProgressBar, ProgressStyle};
use signal_hook::consts::{SIGINT, SIGTERM};

use super::{Journal, Workspace};
use crate::queue::exit_now;

/// How often an executor calls [`Collector::tick`].
pub(super) const TICK: Duration = Duration::from_millis(100);

/// How often the progress is written where no bar can be drawn.
const LOG_INTERVAL: Duration = Duration::from_secs(30);

/// Where an executor puts its results.
pub struct Collector<'a> {
    pub(super) journal: &'a mut Journal,
    pub(super) workspace: &'a Workspace,
    bar: ProgressBar,
    /// How many runs the journal had at the start, and how many of those belong to the plan.
    earlier: usize,
    head_start: u64,
    last_logged: Instant,
    /// The signal that has asked the process to end, or zero.
    signal: Arc<AtomicUsize>,
}

impl<'a> Collector<'a> {
    /// For a plan of `total` runs, of which `left` are not in the journal.
    pub fn new(
        journal: &'a mut Journal,
        workspace: &'a Workspace,
        total: usize,
        left: usize,
    ) -> Result<Self> {
        let signal = Arc::default();
        for number in [SIGINT, SIGTERM] {
            signal_hook::flag::register_usize(number, Arc::clone(&signal), number as usize)?;
        }
        let style = ProgressStyle::with_template("{bar:30} {pos}/{len} runs, {elapsed}{msg}")?;
        let head_start = (total - left) as u64;
        let bar = ProgressBar::new(total as u64).with_style(style).with_position(head_start);
        Ok(Self {
            earlier: journal.runs(),
            journal,
            workspace,
            bar,
            head_start,
            last_logged: Instant::now(),
            signal,
        })
    }

    /// Brings the progress up to date.
    pub(super) fn tick(&mut self) {
        let done = self.head_start + (self.journal.runs() - self.earlier) as u64;
        let total = self.bar.length().unwrap_or_default();
        self.bar.set_position(done);
        // Runs differ too much for the latest ones to say more than the mean does.
        let estimate = (done > self.head_start).then(|| {
            let share = total.saturating_sub(done) as f64 / (done - self.head_start) as f64;
            format!(", about {} left", HumanDuration(self.bar.elapsed().mul_f64(share)))
        });
        let estimate = estimate.unwrap_or_default();
        if self.bar.is_hidden() && self.last_logged.elapsed() >= LOG_INTERVAL {
            self.last_logged = Instant::now();
            self.say(&format!("{done}/{total} runs{estimate}"));
        }
        self.bar.set_message(estimate);
    }

    pub(super) fn say(&self, message: &str) {
        self.bar.suspend(|| writeln!(io::stderr(), "{message}").ok());
    }

    pub(super) fn is_interrupted(&self) -> bool {
        self.signal.load(Ordering::Relaxed) != 0
    }

    /// Ends the process as the signal would have. The keepers end the runs in progress.
    pub(super) fn abandon(&self) -> ! {
        self.bar.finish_and_clear();
        self.workspace.tidy();
        let path = self.journal.path().display();
        self.say(&format!("Interrupted. The same command with `--resume` goes on with {path}."));
        exit_now(128 + self.signal.load(Ordering::Relaxed) as i32)
    }
}

impl Drop for Collector<'_> {
    fn drop(&mut self) {
        self.bar.finish_and_clear();
    }
}
