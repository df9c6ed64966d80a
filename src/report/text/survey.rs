//! What the text about several inputs has beyond that about each.

use std::collections::BTreeMap;
use std::time::Duration;

use hornpipe_logic::counted;
use itertools::Itertools;
use rustc_hash::FxHashSet;

use super::{BAD, Page, duration, style};
use crate::report::check::Standing;
use crate::report::{CheckReport, Findings, Halt, ProgramReport, Report, Status};

/// Reports on several programs in turn, without saying the same about a shared module twice.
#[derive(Debug, Default)]
pub struct Survey {
    said: FxHashSet<String>,
    /// The checks that some program uses.
    used: FxHashSet<String>,
    /// The checks of modules that some program does not use.
    unused: Vec<CheckReport>,
}

impl Survey {
    /// The text for the next program. Its modules' unused checks wait for [`Self::unused`].
    pub fn text(&mut self, report: &Report<ProgramReport>, colour: bool) -> String {
        let (mut page, file) = (Page::new(colour), &report.file);
        match &report.result {
            Findings::Found(program) => {
                self.show(program, &mut page, file, &duration(report.milliseconds));
            }
            Findings::Halted(Halt::Rejected { message, location: Some(place) })
                if !self.said.insert(format!("{place} {message}")) =>
            {
                page.summary(file, BAD, "rejected", &format!("(see {} above)", place.file));
            }
            Findings::Halted(_) => return report.text(colour),
        }
        page.text
    }

    fn show(&mut self, program: &ProgramReport, page: &mut Page, file: &str, time: &str) {
        for warning in &program.warnings {
            if self.said.insert(format!("{} {}", warning.location, warning.message)) {
                page.warning(warning);
            }
        }
        let (mut shown, mut repeated) = (Vec::new(), Vec::new());
        for check in &program.checks {
            if check.standing() != Standing::Unused {
                self.used.insert(check.identity());
            }
            match check.standing() {
                _ if check.location.file == file || check.is_cut_short() => shown.push(check),
                Standing::Proved => {}
                Standing::Unused => self.unused.push(check.clone()),
                // Another program's way to the same failure is another fault.
                _ if self.said.insert(check.identity() + &check.text()) => shown.push(check),
                _ => repeated.push(format!("{} above", check.location.file)),
            }
        }
        program.show_with(&shown, page, file, time);
        page.details("see", repeated.into_iter().dedup());
    }

    /// The text for the checks of modules that none of the programs uses.
    pub fn unused(mut self, colour: bool) -> String {
        let mut page = Page::new(colour);
        let unused = self.unused.iter().filter(|check| self.used.insert(check.identity()));
        unused.for_each(|check| page.check(check));
        page.text
    }
}

/// How many inputs have ended in each way.
#[derive(Clone, Debug, Default)]
pub struct Totals(BTreeMap<Status, usize>);

impl Totals {
    /// Counts an input.
    pub fn add(&mut self, status: Status) {
        *self.0.entry(status).or_default() += 1;
    }

    /// The status to end with.
    pub fn status(&self) -> Status {
        self.0.last_key_value().map_or(Status::Success, |(status, _)| *status)
    }

    /// Such as `3 programs: 1 unsafe, 2 safe in 20 ms`, where `word` names the verdicts.
    pub fn text(
        &self,
        noun: &str,
        word: fn(Status) -> &'static str,
        time: Duration,
        colour: bool,
    ) -> String {
        let mut page = Page::new(colour);
        page.plain(&counted(self.0.values().sum(), noun));
        for (position, (status, number)) in self.0.iter().rev().enumerate() {
            page.plain(if position == 0 { ": " } else { ", " });
            page.styled(style(*status), &format!("{number} {}", word(*status)));
        }
        page.plain(&format!(" in {}\n", duration(time.as_secs_f64() * 1e3)));
        page.text
    }
}
