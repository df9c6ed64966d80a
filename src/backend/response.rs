//! Reads what a solver has printed. Only a whole line counts as a verdict, never an exit status.

use hornpipe_logic::Cause;
use itertools::Itertools;

use super::keeper::{Ending, Finished};
use crate::source::printable;

/// The most characters of a solver's output that go into a message or a result.
const EXCERPT: usize = 200;

/// What a solver says of a script.
#[derive(Debug, PartialEq, Eq)]
pub(crate) enum Response<'a> {
    /// `sat` or `unsat`, and what comes after it.
    Verdict(&'static str, &'a str),
    Unknown,
    /// It reached a limit, or failed in the way that [`Cause::Crashed`] describes.
    Stopped(Cause),
}

impl Finished {
    pub(crate) fn response(&self) -> Response<'_> {
        if let Some(cause) = self.limit() {
            return Response::Stopped(cause);
        }
        let mut end = 0;
        let verdicts = self.stdout.split_inclusive('\n').filter_map(|line| {
            end += line.len();
            let known = ["sat", "unsat", "unknown", "timeout"];
            Some((known.into_iter().find(|word| *word == line.trim_end())?, end))
        });
        match verdicts.unique_by(|(word, _)| *word).at_most_one() {
            Ok(Some(("unknown", _))) => Response::Unknown,
            Ok(Some(("timeout", _))) => Response::Stopped(Cause::Timeout),
            Ok(Some((word, end))) => Response::Verdict(word, &self.stdout[end..]),
            Ok(None) => Response::Stopped(Cause::Crashed(self.failure("no verdict"))),
            Err(_) => Response::Stopped(Cause::Crashed(self.failure("several verdicts"))),
        }
    }

    /// Why the job was stopped, if it did not end by itself.
    pub(crate) fn limit(&self) -> Option<Cause> {
        match &self.ending {
            Ending::Exited(_) => None,
            Ending::OutOfTime | Ending::OutOfCpu => Some(Cause::Timeout),
            Ending::OutOfMemory => Some(Cause::OutOfMemory),
            other => Some(Cause::Crashed(other.to_string())),
        }
    }

    /// `what` went wrong, with how the job ended and what it printed.
    pub(crate) fn failure(&self, what: &str) -> String {
        let output = self.excerpt();
        let colon = if output.is_empty() { "" } else { ": " };
        format!("{what} ({}){colon}{output}", self.ending)
    }

    /// The beginning of its complaint, or else of its output.
    pub(crate) fn excerpt(&self) -> String {
        excerpt(if self.stderr.trim().is_empty() { &self.stdout } else { &self.stderr })
    }
}

/// The beginning of `text`, on one line.
pub(crate) fn excerpt(text: &str) -> String {
    let words = text.split_whitespace().flat_map(|word| [' '].into_iter().chain(word.chars()));
    let mut characters = words.skip(1);
    let start: String = characters.by_ref().take(EXCERPT).collect();
    printable(&start) + if characters.next().is_some() { "..." } else { "" }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn printed(stdout: &str) -> Finished {
        let used = Default::default();
        Finished { ending: Ending::Exited(0), stdout: stdout.into(), stderr: String::new(), used }
    }

    #[test]
    fn only_a_whole_line_is_a_verdict() {
        let warned = printed("Warning: ignoring exit\r\nsat\r\n()\n");
        assert_eq!(warned.response(), Response::Verdict("sat", "()\n"));
        assert_eq!(printed("unsat").response(), Response::Verdict("unsat", ""));
        assert_eq!(printed("timeout\n").response(), Response::Stopped(Cause::Timeout));
        for rubbish in ["", "unsatisfactory\n", "it is sat\n", "sat\nunsat\n", "(error \"sat\")"] {
            let finished = printed(rubbish);
            assert!(matches!(finished.response(), Response::Stopped(Cause::Crashed(_))));
        }
    }

    #[test]
    fn an_excerpt_is_one_short_printable_line() {
        assert_eq!(excerpt(" a\n\tb\x1b[2J "), "a b\u{fffd}[2J");
        assert_eq!(excerpt(&"é".repeat(1000)), "é".repeat(EXCERPT) + "...");
    }
}
