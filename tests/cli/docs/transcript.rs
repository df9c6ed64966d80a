//! Commands after `$ `, with the output that a page shows for them.

use std::path::Path;
use std::process::Command;

use itertools::Itertools;
use regex_lite::{Regex, escape};

use crate::harness::BINARY;

/// Follows the output of each command, before its exit status.
const SEPARATOR: char = '\x1e';

pub(super) struct Step {
    pub(super) command: String,
    pub(super) output: String,
}

/// A command goes on in the next line if it ends in `\`.
pub(super) fn parse(transcript: &str) -> Vec<Step> {
    let mut steps: Vec<Step> = Vec::new();
    for line in transcript.lines() {
        match (line.strip_prefix("$ "), steps.last_mut()) {
            (Some(command), _) => {
                steps.push(Step { command: command.to_owned(), output: String::new() });
            }
            (None, Some(step)) if step.command.ends_with('\\') => {
                step.command += &format!("\n{line}");
            }
            (None, step) => step.unwrap().output += &format!("{line}\n"),
        }
    }
    steps
}

pub(super) fn print(steps: &[Step]) -> String {
    steps.iter().map(|step| format!("$ {}\n{}", step.command, step.output)).join("")
}

/// Runs the steps in one shell. Those whose output is not as shown get the real one, and a
/// message each.
pub(super) fn replay(steps: &mut [Step], folder: &Path) -> Vec<String> {
    let after = format!("ended=$?; printf '{SEPARATOR}%d{SEPARATOR}' $ended; (exit $ended)");
    let script = steps.iter().map(|step| format!("{}\n{after}\n", step.command)).join("");
    let binaries = Path::new(BINARY).parent().unwrap().display();
    let ran = Command::new("bash")
        .args(["-c", &format!("exec 2>&1\n{script}")])
        .env("PATH", format!("{binaries}:{}", std::env::var("PATH").unwrap()))
        .env("LC_ALL", "C")
        .current_dir(folder)
        .output()
        .unwrap();
    let printed = String::from_utf8_lossy(&ran.stdout);
    let results: Vec<_> = printed.split(SEPARATOR).tuples().collect();
    if results.len() != steps.len() {
        return vec![format!("the shell stopped early:\n{printed}")];
    }
    let judge = |(step, (output, status)): (&mut Step, (&str, &str))| {
        let output =
            output.trim_end().lines().map(|line| format!("{}\n", line.trim_end())).join("");
        let hides_failure = status != "0" && step.output.trim() == "...";
        if !hides_failure && pattern(&step.output).is_match(&output) {
            return None;
        }
        let Step { command, output: shown } = step;
        let message =
            format!("`{command}` exits with {status} and prints\n{output}and not\n{shown}");
        *shown = output;
        Some(message)
    };
    steps.iter_mut().zip(results).filter_map(judge).collect()
}

/// Matches `shown`, where a time stands for any time, a line `...` for any lines, and `...` within
/// a line for any text.
fn pattern(shown: &str) -> Regex {
    const TIME: &str = r" *\b\d+(?:\.\d+)? m?s\b";
    let time = Regex::new(TIME).unwrap();
    let piece = |text| time.split(text).map(escape).join(TIME);
    let line = |line| match str::trim(line) {
        "..." => r"(?:.*\n)*".to_owned(),
        _ => line.trim_end().split("...").map(piece).join(".*") + r"\n",
    };
    Regex::new(&format!(r"\A{}\z", shown.trim_end().lines().map(line).join(""))).unwrap()
}

#[test]
fn only_times_and_elisions_may_differ() {
    let shown = pattern("a.ml: safe (1 check) in 9 ms\n  ...\nmain ... ends\n");
    assert!(shown.is_match("a.ml: safe (1 check) in 1.25 s\nx\ny\nmain 3 ends\n"));
    assert!(!shown.is_match("a.ml: safe (2 check) in 9 ms\nmain 3 ends\n"));
    assert!(!shown.is_match("a.ml: safe (1 check) in 9 ms\nmain 3 ends\nmore\n"));
    assert!(!pattern("").is_match("anything\n"));
}
