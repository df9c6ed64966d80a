//! Reports as text for people, in the style of OCaml's own messages.

use anstyle::{AnsiColor, Style};
use itertools::Itertools;

use super::breach::EVENTS_SHOWN;
use super::{
    CheckReport, CheckResult, Counterexample, Events, Explanation, Findings, GoalReport, Halt,
    Inferred, Named, ProgramReport, Report, RunEnding, RunReport, Status, TimedAttempt, Typing,
    Verdict, Warning,
};
use crate::source::{Location, printable};

pub(super) const GOOD: Style = AnsiColor::Green.on_default().bold();
pub(super) const BAD: Style = AnsiColor::Red.on_default().bold();
pub(super) const DOUBTFUL: Style = AnsiColor::Yellow.on_default().bold();
const STRONG: Style = Style::new().bold();

/// The most choices that are shown. JSON has them all.
const CHOICES_SHOWN: usize = 12;
/// The most steps of a run that are shown.
const STEPS_SHOWN: usize = 16;
/// The most checks that are shown in full when they are unknown for one reason.
const ALIKE_SHOWN: usize = 3;
/// The width past which a list goes on in a new line.
const WIDTH: usize = 100;
const INDENT: &str = "       ";

/// Text that is being put together.
#[derive(Debug)]
pub struct Page {
    text: String,
    colour: bool,
}

/// Results that can be shown.
pub trait Results {
    /// The status to end with.
    fn status(&self) -> Status;

    /// Writes the results for `file`, which took `time`.
    fn show(&self, page: &mut Page, file: &str, time: &str);
}

impl<T: Results> Report<T> {
    /// The status to end with.
    pub fn status(&self) -> Status {
        match &self.result {
            Findings::Found(results) => results.status(),
            Findings::Halted(halt) => halt.status(),
        }
    }

    /// The report as text.
    pub fn text(&self, colour: bool) -> String {
        let mut page = Page { text: String::new(), colour };
        let time = if self.milliseconds < 1000.0 {
            format!("{:.0} ms", self.milliseconds)
        } else {
            format!("{:.1} s", self.milliseconds / 1000.0)
        };
        match &self.result {
            Findings::Found(results) => results.show(&mut page, &self.file, &time),
            Findings::Halted(halt) => page.halt(halt, &self.file, &time),
        }
        page.text
    }
}

impl<T> Report<T> {
    /// A line for each attempt: when it began, how long it took, and what came of it.
    pub fn timeline(&self) -> String {
        let line = |TimedAttempt { title, result, start, milliseconds }: &TimedAttempt| {
            format!("{start:8.1} ms {milliseconds:+9.1} ms  {title}: {result}\n")
        };
        self.attempts.iter().map(line).collect()
    }
}

impl Page {
    /// Adds text.
    pub fn plain(&mut self, text: &str) -> &mut Self {
        self.text += &printable(text);
        self
    }

    fn styled(&mut self, style: Style, text: &str) -> &mut Self {
        let style = if self.colour { style } else { Style::new() };
        self.text += &format!("{style}{}{style:#}", printable(text));
        self
    }

    /// A place, with its line of source.
    fn place(&mut self, location: &Location, style: Style) -> &mut Self {
        let margin = format!("{} | ", location.line);
        self.styled(STRONG, &format!("{location}:"));
        self.plain(&format!("\n{margin}{}\n", location.excerpt.text));
        self.plain(&" ".repeat(margin.len())).styled(style, &location.excerpt.underline).plain("\n")
    }

    pub(super) fn headline(&mut self, style: Style, word: &str, message: &str) -> &mut Self {
        self.styled(style, word).plain(&format!(": {message}\n"))
    }

    /// A line of details under a headline, unless there are none.
    pub(super) fn details(
        &mut self,
        label: &str,
        items: impl IntoIterator<Item = String>,
    ) -> &mut Self {
        let mut lines: Vec<String> = Vec::new();
        for item in items {
            match lines.last_mut() {
                Some(line) if INDENT.len() + line.len() + item.len() + 3 <= WIDTH => {
                    *line += &format!(", {item}");
                }
                _ => lines.push(item),
            }
        }
        if lines.is_empty() {
            return self;
        }
        self.plain(&format!("  {label:4} {}\n", lines.join(&format!(",\n{INDENT}"))))
    }

    pub(super) fn summary(&mut self, file: &str, style: Style, verdict: &str, rest: &str) {
        self.plain(&format!("{file}: ")).styled(style, verdict).plain(&format!(" {rest}\n"));
    }

    fn halt(&mut self, halt: &Halt, file: &str, time: &str) {
        match halt {
            Halt::Rejected { message, location: Some(location) } => {
                self.place(location, BAD).headline(BAD, "Error", message);
            }
            Halt::Rejected { message, location: None } => {
                self.styled(STRONG, &format!("File \"{file}\", line 1:")).plain("\n");
                self.headline(BAD, "Error", message);
            }
            Halt::Unknown { message } => {
                self.summary(file, DOUBTFUL, "unknown", &format!("({message}) in {time}"));
            }
            Halt::InternalError { message } => {
                self.summary(
                    file,
                    BAD,
                    "internal error",
                    &format!("({message}); please report it"),
                );
            }
        }
    }

    fn typing(&mut self, Typing { proves, types, missing }: &Typing, is_single: bool) {
        if !is_single {
            let places = proves.iter().map(|at| format!("{}:{}", at.line, at.column)).dedup();
            self.plain(&format!(
                "(* These types prove the checks at {}. *)\n",
                places.format(", ")
            ));
        }
        if let Some(reason) = missing {
            self.plain(&format!("(* The types cannot be shown: {reason}. *)\n"));
        }
        for Named { name, value } in types {
            self.plain("val ").styled(STRONG, name).plain(&format!(" : {value}\n"));
        }
    }

    pub(super) fn inferred(&mut self, Inferred { subject, location, clauses }: &Inferred) {
        let line = location.iter().map(|at| format!(" (line {})", at.line)).join("");
        self.styled(STRONG, &format!("{subject}{line}:")).plain("\n");
        clauses.iter().for_each(|clause| _ = self.plain(&format!("  {clause}\n")));
    }

    fn warning(&mut self, Warning { message, location }: &Warning) {
        self.place(location, DOUBTFUL).headline(DOUBTFUL, "Warning", message);
    }

    /// One gap in a proof can leave all the checks around it unknown, so of many that have the same
    /// reason only the first is shown in full.
    fn checks(&mut self, checks: &[CheckReport]) {
        fn reason(check: &CheckReport) -> Option<(&str, &str)> {
            match &check.result {
                CheckResult::Unknown(why) if !why.is_cut_short => {
                    Some((&check.location.file, &why.reason))
                }
                _ => None,
            }
        }
        let alike = checks.iter().into_group_map_by(|check| reason(check));
        for check in checks {
            match &alike[&reason(check)][..] {
                [first, others @ ..] if reason(check).is_some() && others.len() >= ALIKE_SHOWN => {
                    if std::ptr::eq(check, *first) {
                        let lines = others.iter().map(|it| it.location.line).dedup();
                        let count = format!("{} more checks", others.len());
                        self.check(check);
                        self.details(
                            "also",
                            [count].into_iter().chain(lines.map(|line| format!("line {line}"))),
                        );
                    }
                }
                _ => self.check(check),
            }
        }
    }

    fn check(&mut self, check: &CheckReport) {
        let CheckReport { claim, location, clause, result, .. } = check;
        match result {
            // The summary counts those that got little time, which would hide the failure.
            CheckResult::Proved { .. }
            | CheckResult::Unknown(Explanation { is_cut_short: true, .. }) => return,
            CheckResult::Unused => {
                self.styled(STRONG, &format!("{location}:")).plain("\n");
                self.headline(
                    STRONG,
                    "Unused",
                    "no entry calls the function that this check is in",
                );
                return;
            }
            CheckResult::Fails(run) => {
                self.place(location, BAD).headline(BAD, "Error", &run.message);
                self.counterexample(run, &location.file);
            }
            CheckResult::Unknown(explanation) => {
                self.place(location, DOUBTFUL);
                self.headline(DOUBTFUL, "Unknown", &format!("cannot tell whether {claim}"));
                self.explanation(explanation);
            }
        }
        if let Some(clause) = clause {
            self.place(clause, STRONG).plain("  This is the precondition.\n");
        }
    }

    fn counterexample(&mut self, run: &Counterexample, file: &str) {
        let at = |place: &Location| {
            let other =
                if place.file == file { String::new() } else { format!("{}, ", place.file) };
            format!("({other}line {})", place.line)
        };
        let choices = run.choices.iter().take(CHOICES_SHOWN);
        let choices = choices.map(|c| format!("{} = {} {}", c.source, c.value, at(&c.location)));
        let more = run.choices.len().checked_sub(CHOICES_SHOWN).filter(|count| *count > 0);
        let calls = run.calls.iter().flat_map(|frame| {
            let omitted = frame.omitted_before;
            let gap = (omitted > 0).then(|| format!("... {}", count(omitted as usize, "call")));
            gap.into_iter().chain([format!("{} {}", frame.call, at(&frame.location))])
        });
        let hidden = run.steps.len().saturating_sub(STEPS_SHOWN);
        let steps =
            run.steps[hidden..].iter().map(|it| format!("{} {}", it.step, at(&it.location)));
        let earlier = (hidden > 0 || run.has_earlier_steps).then(|| "...".to_owned());
        let big = "this needs integers beyond 63 bits; --int63 gives OCaml's own";
        let initially = || run.initially.iter();
        let keyword = if initially().any(|state| state.is_cyclic) { "let rec" } else { "let" };
        let foreign = initially().flat_map(|state| &state.foreign);
        let foreign = foreign.map(|cell| format!("`requires` does not own {cell}"));
        let text = |events: &Events| events.text(EVENTS_SHOWN);
        self.details(keyword, run.shared.iter().map(equation))
            .details("set", initially().flat_map(|state| state.assignments.clone()))
            .details("past", run.history.iter().map(text))
            .details("on", run.call.clone())
            .details("for", initially().flat_map(|state| &state.ghosts).map(equation));
        run.heap.iter().for_each(|heap| self.heap(heap));
        self.details("with", choices.chain(more.map(|more| format!("and {more} more"))))
            .details("via", calls)
            .details("run", earlier.into_iter().chain(steps))
            .details("emit", run.trace.iter().map(text))
            .details("then", run.state.iter().map(equation))
            .details("note", foreign)
            .details("note", run.needs_big_integers.then(|| big.into()));
        run.cycle.iter().for_each(|cycle| cycle.show(self));
    }

    fn explanation(&mut self, Explanation { reason, help, .. }: &Explanation) {
        self.details("why", [reason.clone()]).details("help", [help.to_string()]);
    }
}

impl Results for ProgramReport {
    fn status(&self) -> Status {
        match self.verdict {
            Verdict::Safe => Status::Success,
            Verdict::Unsafe => Status::Refuted,
            Verdict::Unknown => Status::Unknown,
        }
    }

    fn show(&self, page: &mut Page, file: &str, time: &str) {
        self.warnings.iter().for_each(|warning| page.warning(warning));
        let is_single = self.typings.len() == 1 && self.verdict == Verdict::Safe;
        self.typings.iter().for_each(|typing| page.typing(typing, is_single));
        self.invariants.iter().for_each(|inferred| page.inferred(inferred));
        self.effects.iter().for_each(|effects| effects.show(page));
        self.measures
            .iter()
            .filter(|_| self.shows_measures)
            .for_each(|measured| measured.show(page));
        page.checks(&self.checks);
        let (style, verdict) = match self.verdict {
            Verdict::Safe => (GOOD, "safe"),
            Verdict::Unsafe => (BAD, "unsafe"),
            Verdict::Unknown => (DOUBTFUL, "unknown"),
        };
        page.summary(file, style, verdict, &format!("({}) in {time}", self.tally()));
    }
}

impl ProgramReport {
    /// Such as `1 of 4 checks fails, 3 proved`.
    fn tally(&self) -> String {
        let (mut proved, mut failing, mut unused, mut unknown) = (0, 0, 0, 0);
        for check in &self.checks {
            *match check.result {
                CheckResult::Proved { .. } => &mut proved,
                CheckResult::Fails(_) => &mut failing,
                CheckResult::Unused => &mut unused,
                CheckResult::Unknown(_) => &mut unknown,
            } += 1;
        }
        let all = count(self.checks.len(), "check");
        let first = match self.verdict {
            Verdict::Safe if self.checks.is_empty() => return "nothing in it can fail".into(),
            Verdict::Safe => format!("{} proved", count(std::mem::take(&mut proved), "check")),
            Verdict::Unsafe if failing == 1 => format!("1 of {all} fails"),
            Verdict::Unsafe => format!("{failing} of {all} fail"),
            Verdict::Unknown => format!("{} of {all} unknown", std::mem::take(&mut unknown)),
        };
        let rest = [(proved, "proved"), (unknown, "unknown"), (unused, "unused")];
        let rest = rest.iter().filter(|(number, _)| *number > 0);
        let rest = rest.map(|(number, word)| format!("{number} {word}"));
        let tally = [first].into_iter().chain(rest).join(", ");
        match (self.verdict, self.integers) {
            (Verdict::Safe, Some(integers)) => format!("{tally}; integers are {integers}"),
            _ => tally,
        }
    }
}

impl Results for GoalReport {
    fn status(&self) -> Status {
        match self {
            Self::Proved { .. } => Status::Success,
            Self::Refuted { .. } => Status::Refuted,
            Self::Unknown(_) => Status::Unknown,
        }
    }

    fn show(&self, page: &mut Page, file: &str, time: &str) {
        match self {
            Self::Proved { types, .. } => {
                for Named { name, value } in types.iter().flatten() {
                    page.styled(STRONG, name).plain(&format!(" : {value}\n"));
                }
                page.summary(file, GOOD, "proved", &format!("(the goal cannot hold) in {time}"));
            }
            Self::Refuted { witness } => {
                page.summary(file, BAD, "refuted", &format!("(the goal holds) in {time}"));
                page.details("with", witness.iter().map(equation));
            }
            Self::Unknown(explanation) => {
                page.summary(file, DOUBTFUL, "unknown", &format!("in {time}"));
                page.explanation(explanation);
            }
        }
    }
}

impl Results for RunReport {
    fn status(&self) -> Status {
        match self.ending {
            RunEnding::Returned { .. } | RunEnding::Exited => Status::Success,
            RunEnding::Failed { .. } => Status::Refuted,
            RunEnding::Unknown { .. } => Status::Unknown,
        }
    }

    fn show(&self, page: &mut Page, file: &str, time: &str) {
        self.warnings.iter().for_each(|warning| page.warning(warning));
        let trace = |page: &mut Page, most| {
            let lines = self.trace.iter().map(|events| format!("trace: {}\n", events.text(most)));
            page.plain(&lines.collect::<String>());
        };
        match &self.ending {
            RunEnding::Returned { value } => {
                trace(page, usize::MAX);
                page.plain(value).plain("\n");
            }
            RunEnding::Exited => trace(page, usize::MAX),
            RunEnding::Failed { check } => page.check(check),
            RunEnding::Unknown { message } => {
                trace(page, EVENTS_SHOWN);
                page.halt(&Halt::Unknown { message: message.clone() }, file, time);
            }
        }
    }
}

pub(super) fn equation(Named { name, value }: &Named) -> String {
    format!("{name} = {value}")
}

pub(crate) fn count(number: usize, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}
