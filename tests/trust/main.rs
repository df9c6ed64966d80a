//! Tests the trusted parts against OCaml and against each other. See `docs/trust.md`.

mod assertions;
mod generator;
mod mutation;
mod ocaml;
mod pointers;
mod proofs;

use std::ops::Range;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use hornpipe_core::Program;
use hornpipe_core::interpret::{Limits, Witness};
use hornpipe_syntax::{Options, Source};
use walkdir::WalkDir;

/// The name under which every program is compiled.
const FILE: &str = "case.ml";
/// Enough for nearly every generated program, and little enough for OCaml's stack.
const LIMITS: Limits = Limits { steps: 200_000, depth: 10_000, cells: 200_000 };

fn setting(name: &str, default: u64) -> u64 {
    std::env::var(name).map_or(default, |text| text.parse().expect(name))
}

/// The seeds of the programs that a test goes through.
fn seeds() -> Range<u64> {
    let first = setting("HORNPIPE_TRUST_SEED", 0);
    first..first + setting("HORNPIPE_TRUST_COUNT", 24)
}

/// The files in and under `folder` that have one of these `extensions`.
fn files(folder: &Path, extensions: &[&str]) -> Vec<PathBuf> {
    let all =
        WalkDir::new(folder).sort_by_file_name().into_iter().map(|it| it.unwrap().into_path());
    all.filter(|path| extensions.iter().any(|it| path.extension() == Some(it.as_ref()))).collect()
}

fn ocaml_files(folder: &Path) -> Vec<PathBuf> {
    files(folder, &["ml"])
}

fn try_compile(text: &str, options: &Options) -> Result<Program, String> {
    let source = Source { name: FILE.to_owned(), bytes: text.into() };
    hornpipe_syntax::compile(&[source], options).map_err(|error| {
        let place = text.get(error.span.start as usize..error.span.end as usize);
        format!("{error}, at `{}`", place.unwrap_or_default())
    })
}

fn compile(text: &str, options: &Options) -> Program {
    try_compile(text, options).unwrap_or_else(|error| panic!("{error}, in\n{text}"))
}

/// A witness for each check that a brief search breaks.
fn failures(program: &Program) -> Vec<Witness> {
    failures_within(program, Duration::from_millis(10))
}

fn failures_within(program: &Program, time: Duration) -> Vec<Witness> {
    let mut found = Vec::new();
    let mut open: Vec<_> = program.checks.indices().collect();
    hornpipe_bugs::quick(program, &open, |witness| found.push(witness));
    open.retain(|&check| found.iter().all(|witness| witness.check != check));
    hornpipe_bugs::search(program, &open, Instant::now() + time, |witness| found.push(witness));
    found
}

/// Runs a test with the large stack that the product has. The test lists what it finds wrong.
fn run(test: impl FnOnce(&mut Vec<String>) + Send) {
    let mut faults = Vec::new();
    std::thread::scope(|scope| {
        let thread = std::thread::Builder::new().stack_size(1 << 30);
        thread.spawn_scoped(scope, || test(&mut faults)).expect("a thread starts");
    });
    faults.sort_by_key(String::len);
    assert!(
        faults.is_empty(),
        "{} faults, shortest first:\n\n{}",
        faults.len(),
        faults.join("\n\n")
    );
}
