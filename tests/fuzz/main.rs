//! Feeds every reader seeded mutants of the project's own samples. See `docs/limits.md`.

mod bench;
mod mutation;
mod readers;

use std::ops::Range;
use std::panic::{RefUnwindSafe, catch_unwind};
use std::path::Path;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::Duration;

use hornpipe::internals::roomy_thread;
use walkdir::WalkDir;

/// A reader that takes this long over a few kilobytes is taken to hang.
const HANG: Duration = Duration::from_secs(120);

/// Larger samples only slow the search.
const LARGEST_SAMPLE: u64 = 8_000;

fn setting(name: &str, default: u64) -> u64 {
    std::env::var(name).map_or(default, |text| text.parse().expect(name))
}

/// The seeds of the mutants that each reader gets.
fn seeds() -> Range<u64> {
    let first = setting("HORNPIPE_FUZZ_SEED", 0);
    first..first + setting("HORNPIPE_FUZZ_COUNT", 300)
}

fn project() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR"))
}

fn own(path: &str) -> Vec<u8> {
    std::fs::read(project().join(path)).unwrap()
}

/// The small files with one of these `extensions`: those of a corpus, if one is named and has any,
/// or else the project's.
fn samples(extensions: &[&str]) -> Vec<Vec<u8>> {
    let found = std::env::var("HORNPIPE_FUZZ_CORPUS").map(|it| samples_in(&it, extensions));
    found.ok().filter(|found| !found.is_empty()).unwrap_or_else(|| {
        let folders = ["benchmarks", "examples", "tests", "frontend/syntax/tests"];
        folders.iter().flat_map(|folder| samples_in(folder, extensions)).collect()
    })
}

fn samples_in(folder: &str, extensions: &[&str]) -> Vec<Vec<u8>> {
    let entries = WalkDir::new(project().join(folder)).sort_by_file_name().into_iter();
    entries
        .map(|entry| entry.unwrap().into_path())
        .filter(|path| extensions.iter().any(|it| path.extension() == Some(it.as_ref())))
        .filter(|path| path.metadata().unwrap().len() <= LARGEST_SAMPLE)
        .map(|path| std::fs::read(path).unwrap())
        .collect()
}

/// Gives mutants of `samples` to `read`, which says whether it accepts one, and panics at a fault.
fn fuzz(
    name: &str,
    samples: Vec<Vec<u8>>,
    read: impl Fn(&[u8]) -> bool + RefUnwindSafe + Send + 'static,
) {
    let ((give, mutants), (report, outcomes)) = (mpsc::channel::<Vec<u8>>(), mpsc::channel());
    let serve = move || {
        mutants.iter().try_for_each(|mutant| report.send(catch_unwind(|| read(&mutant)).ok()))
    };
    roomy_thread().name(name.into()).spawn(serve).unwrap();
    let (mut accepted, mut faults) = (0, Vec::new());
    for seed in seeds() {
        let mutant = mutation::mutant(&samples, seed);
        give.send(mutant.clone()).unwrap();
        match outcomes.recv_timeout(HANG) {
            Ok(Some(is_accepted)) => accepted += u64::from(is_accepted),
            Ok(None) => faults.push(keep(name, seed, &mutant)),
            Err(RecvTimeoutError::Timeout) => panic!("a hang on {}", keep(name, seed, &mutant)),
            Err(RecvTimeoutError::Disconnected) => unreachable!("panics are caught"),
        }
    }
    let count = seeds().end - seeds().start;
    println!("{name}: {count} mutants of {} samples, {accepted} accepted", samples.len());
    assert!(faults.is_empty(), "{} faults:\n{}", faults.len(), faults.join("\n"));
    assert!(0 < accepted && accepted < count, "the mutants were all taken alike");
}

/// Saves a mutant, and gives its path.
fn keep(name: &str, seed: u64, mutant: &[u8]) -> String {
    let path = Path::new(env!("CARGO_TARGET_TMPDIR")).join(format!("fuzz-{name}-{seed}"));
    std::fs::write(&path, mutant).unwrap();
    path.display().to_string()
}
