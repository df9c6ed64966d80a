//! Checks and their counterexamples, as text.

use hornpipe_logic::counted;
use itertools::Itertools;

use super::{BAD, DOUBTFUL, Page, STRONG};
use crate::report::breach::EVENTS_SHOWN;
use crate::report::{CheckReport, CheckResult, Counterexample, Cycle, Events, Explanation, Named};
use crate::sequent::HeapCell;
use crate::source::Location;

/// The most choices that are shown. JSON has them all.
const CHOICES_SHOWN: usize = 12;
/// The most steps of a run that are shown.
const STEPS_SHOWN: usize = 16;
/// The most checks that are shown in full when they are unknown for one reason.
const ALIKE_SHOWN: usize = 3;
/// The most lines that are named for the others.
const LINES_SHOWN: usize = 24;
/// The most cells of a counter-model that are shown. JSON and `--proof` have them all.
const CELLS_SHOWN: usize = 24;

impl CheckReport {
    /// Its [headline](Self::headline), and under that the failing run or why it is unknown.
    pub fn text(&self) -> String {
        let mut page = Page::new(false);
        page.plain(&self.headline()).plain("\n").evidence(self);
        page.text.trim_end().into()
    }
}

impl Page {
    /// One gap in a proof can leave all the checks around it unknown, so of many that have the same
    /// reason only the first is shown in full.
    pub(super) fn checks(&mut self, checks: &[&CheckReport]) {
        fn reason(check: &CheckReport) -> Option<(&str, &str)> {
            match &check.result {
                CheckResult::Unknown(why) if !why.is_cut_short => {
                    Some((&check.location.file, &why.reason))
                }
                _ => None,
            }
        }
        let alike = checks.iter().copied().into_group_map_by(|check| reason(check));
        for &check in checks {
            match &alike[&reason(check)][..] {
                [first, others @ ..] if reason(check).is_some() && others.len() >= ALIKE_SHOWN => {
                    if std::ptr::eq(check, *first) {
                        let mut lines =
                            others.iter().map(|it| format!("line {}", it.location.line)).dedup();
                        let shown = lines.by_ref().take(LINES_SHOWN).collect_vec();
                        let rest = lines.next().map(|_| "...".to_owned());
                        let count = format!("{} more checks", others.len());
                        self.check(check);
                        self.details("also", [count].into_iter().chain(shown).chain(rest));
                    }
                }
                _ => self.check(check),
            }
        }
    }

    pub(super) fn check(&mut self, check: &CheckReport) {
        let (style, word) = match check.result {
            // The summary counts those that got little time, which would hide the failure.
            _ if check.is_cut_short() => return,
            CheckResult::Proved { .. } => return,
            CheckResult::Unused => {
                self.styled(STRONG, &format!("{}:", check.location)).plain("\n");
                self.headline(STRONG, "Unused", &check.headline());
                return;
            }
            CheckResult::Fails(_) => (BAD, "Error"),
            CheckResult::Unknown(_) => (DOUBTFUL, "Unknown"),
        };
        self.place(&check.location, style).headline(style, word, &check.headline()).evidence(check);
        if let Some(clause) = &check.clause {
            self.place(clause, STRONG).plain("  This is the precondition.\n");
        }
    }

    fn evidence(&mut self, check: &CheckReport) {
        match &check.result {
            CheckResult::Fails(run) => self.counterexample(run, &check.location.file),
            CheckResult::Unknown(explanation) => self.explanation(explanation),
            CheckResult::Proved { .. } | CheckResult::Unused => {}
        }
    }

    fn counterexample(&mut self, run: &Counterexample, file: &str) {
        self.start(run);
        let choices = run.choices.iter().take(CHOICES_SHOWN);
        let choices = choices.map(|c| format!("{c} {}", at(&c.location, file)));
        let more = run.choices.len().checked_sub(CHOICES_SHOWN).filter(|count| *count > 0);
        let calls = run.calls.iter().flat_map(|frame| {
            let omitted = frame.omitted_before;
            let gap = (omitted > 0).then(|| format!("... {}", counted(omitted as usize, "call")));
            gap.into_iter().chain([format!("{} {}", frame.call, at(&frame.location, file))])
        });
        let hidden = run.steps.len().saturating_sub(STEPS_SHOWN);
        let steps =
            run.steps[hidden..].iter().map(|it| format!("{} {}", it.step, at(&it.location, file)));
        let earlier = (hidden > 0 || run.has_earlier_steps).then(|| "...".to_owned());
        self.details("with", choices.chain(more.map(|more| format!("and {more} more"))))
            .details("via", calls)
            .details("run", earlier.into_iter().chain(steps))
            .details("emit", run.trace.iter().map(abridged))
            .details("then", run.state.iter().map(Named::to_string))
            .details("note", run.notes());
        run.cycle.iter().for_each(|cycle| self.cycle(cycle, file));
    }

    /// The entry, and the state in which it is called.
    fn start(&mut self, run: &Counterexample) {
        let initially = || run.initially.iter();
        self.details(run.binder(), run.shared.iter().map(Named::to_string))
            .details("set", initially().flat_map(|state| state.assignments.clone()))
            .details("past", run.history.iter().map(abridged))
            .details("on", run.call.clone())
            .details("for", initially().flat_map(|state| &state.ghosts).map(Named::to_string));
        run.heap.iter().for_each(|heap| self.heap(heap));
    }

    fn cycle(&mut self, cycle: &Cycle, file: &str) {
        let head = format!("{} {} repeats for ever", cycle.head, at(&cycle.location, file));
        let choices = cycle.choices.iter();
        let choices = choices.map(|c| format!("{c} {}", at(&c.location, file)));
        let updates = cycle.updates.iter().map(|it| format!("{} becomes {}", it.name, it.value));
        self.details("loop", [head])
            .details("turn", choices.chain(updates))
            .details("as", cycle.invariant())
            .details("emit", cycle.trace.clone());
    }

    /// A line of details with the first cells of `heap`.
    pub(super) fn heap(&mut self, heap: &[HeapCell]) {
        let rest = match heap.len() {
            0 => Some("empty".into()),
            cells => (cells > CELLS_SHOWN).then(|| format!("and {} more", cells - CELLS_SHOWN)),
        };
        self.details("heap", heap.iter().take(CELLS_SHOWN).map(ToString::to_string).chain(rest));
    }

    pub(super) fn explanation(&mut self, Explanation { reason, help, .. }: &Explanation) {
        self.details("why", [reason.clone()]).details("help", [help.to_string()]);
    }
}

fn abridged(events: &Events) -> String {
    events.text(EVENTS_SHOWN)
}

/// Where `place` is, for someone who is looking at `file`.
fn at(place: &Location, file: &str) -> String {
    let other = if place.file == file { String::new() } else { format!("{}, ", place.file) };
    format!("({other}line {})", place.line)
}
