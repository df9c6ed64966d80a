//! Reports as text for people, in the style of OCaml's own messages.

mod check;
mod goal;
mod program;
mod survey;

use anstyle::{AnsiColor, Style};

pub use self::survey::{Survey, Totals};
use super::{Findings, Halt, Report, Status, TimedAttempt};
use crate::source::{Location, printable};

const GOOD: Style = AnsiColor::Green.on_default().bold();
const BAD: Style = AnsiColor::Red.on_default().bold();
const DOUBTFUL: Style = AnsiColor::Yellow.on_default().bold();
const STRONG: Style = Style::new().bold();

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
        let (mut page, time) = (Page::new(colour), duration(self.milliseconds));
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
    fn new(colour: bool) -> Self {
        Self { text: String::new(), colour }
    }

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

    fn headline(&mut self, style: Style, word: &str, message: &str) -> &mut Self {
        self.styled(style, word).plain(&format!(": {message}\n"))
    }

    /// A line of details under a headline, unless there are none.
    fn details(&mut self, label: &str, items: impl IntoIterator<Item = String>) -> &mut Self {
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

    fn summary(&mut self, file: &str, style: Style, verdict: &str, rest: &str) {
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
}

fn style(status: Status) -> Style {
    match status {
        Status::Success => GOOD,
        Status::Unknown => DOUBTFUL,
        Status::Refuted | Status::Rejected | Status::Internal => BAD,
    }
}

/// A time in words.
pub(super) fn duration(milliseconds: f64) -> String {
    if milliseconds < 1000.0 {
        format!("{milliseconds:.0} ms")
    } else {
        format!("{:.1} s", milliseconds / 1000.0)
    }
}
