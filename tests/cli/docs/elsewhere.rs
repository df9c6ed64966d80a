//! The few commands that a test cannot run, and the search for any other that is not run.

use itertools::Itertools;
use regex_lite::Regex;

use super::page::{self, Kind, Page, Part};
use super::{assert_none, names, project};

enum Reason {
    /// `.ci/run` runs it, in a line that has this text.
    Ci(&'static str),
    /// It needs the benchmark corpus, which is not a part of the project.
    Corpus,
}

use Reason::{Ci, Corpus};

const COMMANDS: &[(&str, Reason)] = &[
    ("cargo install --locked --path .", Ci("cargo install --debug --locked")),
    ("cargo install --locked --git URL hornpipe", Ci("--git \"file://$tools/origin\" hornpipe")),
    ("cargo test --workspace", Ci("cargo test --workspace --locked")),
    ("cargo bench --bench library --", Ci("cargo bench --locked --bench library --")),
    ("scripts/package", Ci("step scripts/package")),
    (
        "scripts/local-slurm cargo test --test cli slurm -- --ignored",
        Ci("scripts/local-slurm cargo test --workspace --locked --test cli slurm -- --ignored"),
    ),
    (
        "HORNPIPE_TRUST_COUNT=300 cargo test --release --test trust -- --nocapture",
        Ci("cargo test --release --locked --test trust -- --nocapture"),
    ),
    ("../shared/score SUITE --timeout 10 [--z3 PATH/TO/z3]", Ci("step ../shared/score --timeout")),
    (
        r#"for f in ../shared/corpus/pointer/table/*.wl2; do perl -0pe 's/assert\s*(\((?:[^()]|(?1))*\))/skip/g' "$f" | hornpipe verify - --defs ../shared/corpus/pointer/defs/sl.defs --termination; done"#,
        Corpus,
    ),
    ("hornpipe verify ../shared/corpus/hopv/*/*.ml", Corpus),
    (
        "hornpipe bench ../shared/corpus/chc --backend hornpipe --backend z3 --cactus docs/cactus.svg",
        Corpus,
    ),
];

#[test]
fn the_exceptions_are_shown_and_have_their_reasons() {
    let pages = page::all().collect_vec();
    assert_none(COMMANDS.iter().filter_map(|(command, reason)| {
        let fault = match reason {
            _ if !pages.iter().any(|page| page.text.contains(command)) => "no page shows it".into(),
            Ci(text) if !project::text(".ci/run").contains(text) => "CI does not run it".into(),
            Corpus if !command.contains("../shared/") => "it does not use the corpus".into(),
            Corpus | Ci(_) => names::check_usage(command).err()?,
        };
        Some(format!("`{command}`: {fault}"))
    }));
}

/// The commands that `page` shows outside its transcripts, unless they are exceptions.
pub(super) fn unrun(page: &Page) -> Vec<String> {
    // A whole command has a file or a number for hornpipe or a script, or an option for Cargo.
    // With placeholders in their place, as in `hornpipe run FILE`, it only says how to call one.
    let whole = Regex::new(concat!(
        r"^(\$ |(\w+=\S+ )*(",
        r"hornpipe [a-z-]+( \S+)* \S*[a-z*]\S*[./]\S*( |$)|",
        r"(scripts|\.\./shared)/\S+( \S+)* \d|",
        r"cargo \w+ -))",
    ))
    .unwrap();
    let mut commands: Vec<(&Part, &str)> = Vec::new();
    for block in &page.blocks {
        let lines = block.body.text.lines().map(|line| line.split(" # ").next().unwrap().trim());
        let is_command = |line: &&str| match block.kind {
            Kind::Commands => !line.is_empty(),
            Kind::Figure => whole.is_match(line),
            Kind::Transcript | Kind::File(_) | Kind::Excerpt | Kind::Indented => false,
        };
        commands.extend(lines.filter(is_command).map(|line| (&block.body, line)));
    }
    let spans = page.spans.iter().filter(|span| span.text != "$ " && whole.is_match(&span.text));
    commands.extend(spans.map(|span| (span, span.text.as_str())));
    commands.retain(|(_, line)| !COMMANDS.iter().any(|(command, _)| command == line));
    commands.iter().map(|(part, line)| page.fault(part, format!("nothing runs `{line}`"))).collect()
}
