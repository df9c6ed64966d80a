//! Reports as text for people, in the style of OCaml's own messages.

use itertools::Itertools;

use super::Report;

/// Writes reports as text.
#[derive(Clone, Copy, Debug)]
pub struct Painter;

impl<T> Report<T> {
    /// A line for each attempt: when it began, how long it took, and what came of it.
    pub fn timeline(&self) -> String {
        let lines = self.attempts.iter().format_with("", |attempt, line| {
            let super::TimedAttempt { goal, result, start, milliseconds } = attempt;
            line(&format_args!("{start:8.1} ms {milliseconds:+9.1} ms  {goal}: {result}\n"))
        });
        lines.to_string()
    }
}
