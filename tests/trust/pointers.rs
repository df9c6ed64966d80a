//! The pointer prover against small edits of safe programs, in Cyclist's language and in OCaml.
//!
//! The prover runs by itself. In `verify`, a failing run would end its work early.

use std::collections::BTreeSet;
use std::num::NonZeroUsize;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, Instant};

use fastrand::Rng;
use hornpipe::internals::{Detail, Gap, Limits, Pool, Prover, Queue};
use hornpipe_core::{Aspect, Inlining, specialise};
use hornpipe_logic::pointer::Program;
use hornpipe_logic::{Cause, CheckId};
use hornpipe_syntax::cyclist::{Library, Options, Text};
use itertools::Itertools;

use crate::{failures, files, seeds, setting, try_compile};

/// How far from a word, in bytes, the word that replaces it may be found.
const REACH: usize = 200;
/// How many mutants are drawn, at most, for each that is wanted.
const DRAWS: usize = 400;

/// Signs that may be replaced, in either language.
const SWAPS: [(&str, &str); 10] = [
    ("!=", "="),
    ("!=", "=="),
    ("=", "!="),
    ("==", "!="),
    ("<>", "="),
    ("<=", "<"),
    ("<", "<="),
    ("<", ">"),
    (">", "<"),
    ("+", "-"),
];

/// Where the words of `text` are, or else its runs of signs.
fn tokens(text: &str, is_part: fn(char) -> bool) -> Vec<Range<usize>> {
    let runs = text.char_indices().chunk_by(|(_, character)| is_part(*character));
    let runs = runs.into_iter().filter(|(is_token, _)| *is_token).filter_map(|(_, run)| {
        let (first, last) = run.map(|(at, _)| at).minmax().into_option()?;
        Some(first..last + 1)
    });
    runs.collect()
}

/// Replaces a word by one near it or a sign by another, or drops, repeats or moves a line.
fn edit(text: &str, random: &mut Rng) -> Option<String> {
    let replaced =
        |place: Range<usize>, new| Some([&text[..place.start], new, &text[place.end..]].concat());
    match random.u8(..8) {
        0..4 => {
            let words = tokens(text, |it| it.is_ascii_alphanumeric() || "_'".contains(it));
            let old = random.choice(&words)?;
            let near = words.iter().filter(|it| it.start.abs_diff(old.start) < REACH);
            let near = near.map(|it| &text[it.clone()]).chain(["nil", "*"]).unique().collect_vec();
            replaced(old.clone(), random.choice(near)?)
        }
        4 => {
            let old = random.choice(tokens(text, |it| "!=<>+:-".contains(it)))?;
            let swaps = SWAPS.iter().filter(|swap| *swap.0 == text[old.clone()]).collect_vec();
            replaced(old, random.choice(swaps)?.1)
        }
        kind => {
            let mut lines = text.lines().collect_vec();
            let line = random.choice(1..lines.len())?;
            match kind {
                5 => _ = lines.remove(line),
                6 => lines.insert(line, lines[line]),
                _ => lines.swap(line - 1, line),
            }
            Some(lines.join("\n"))
        }
    }
}

/// A pointer program, and the checks of it that some run fails.
type Mutant = (Program, BTreeSet<CheckId>);

#[derive(Debug, Default)]
struct Tally {
    failing_mutants: usize,
    failing_checks: usize,
    /// Failing checks on which the prover was cut short, and so shows little.
    out_of_time: usize,
    /// Mutants that no run failed, and how many of those are proved.
    other_mutants: usize,
    proved: usize,
}

/// Has the prover try mutants of `originals`, which `judge` compiles and runs.
fn challenge(
    originals: &[PathBuf],
    judge: impl Fn(&str) -> Option<Mutant>,
    faults: &mut Vec<String>,
) {
    let originals = originals.iter().filter(|path| !path.to_string_lossy().contains("_broken"));
    let originals =
        originals.map(|path| (path, std::fs::read_to_string(path).unwrap())).collect_vec();
    let (mut random, wanted) = (Rng::with_seed(seeds().start), seeds().count());
    let drawn = (0..wanted * DRAWS).filter_map(|_| {
        let (path, original) = random.choice(&originals)?;
        let edits = 1 + random.usize(..4) / 3;
        let text = (0..edits).try_fold(original.clone(), |text, _| edit(&text, &mut random))?;
        Some((path, text))
    });
    let mutants = drawn.unique().filter_map(|(path, text)| Some((path, judge(&text)?, text)));
    let (queue, mut tally) = (
        Queue::new(
            Pool::new(env!("CARGO_BIN_EXE_hornpipe").into(), Some(NonZeroUsize::MIN)).into(),
        ),
        Tally::default(),
    );
    for (path, (program, failing), text) in mutants {
        // A few of the others show that the prover can prove something.
        if failing.is_empty() && 2 * tally.other_mutants > tally.failing_mutants {
            continue;
        }
        let mut prover = Prover::new(Arc::new(program), Detail::Verdict);
        let time = Duration::from_millis(setting("HORNPIPE_TRUST_MILLISECONDS", 200));
        queue.run(&mut prover, Limits::new(time, 1 << 30));
        let checks = prover.program().checks();
        let mut complain = |what| faults.push(format!("{}: {what}, in\n{text}", path.display()));
        for (check, result) in checks.iter().map(|check| (check, prover.result(*check))) {
            match result {
                Ok(method) if failing.contains(check) => {
                    complain(format!("{check:?} fails, yet {method:?} prove it"));
                }
                Err(Gap::Unsolved(cause @ (Cause::Crashed(_) | Cause::Unconfirmed(_)))) => {
                    complain(cause.to_string());
                    break;
                }
                Err(Gap::Unsolved(Cause::Timeout)) if failing.contains(check) => {
                    tally.out_of_time += 1
                }
                _ => {}
            }
        }
        if let Some(lost) = failing.difference(&checks).next() {
            complain(format!("{lost:?} fails, yet the pointer program does not have it"));
        }
        tally.failing_checks += failing.len();
        tally.failing_mutants += usize::from(!failing.is_empty());
        tally.other_mutants += usize::from(failing.is_empty());
        tally.proved += usize::from(checks.iter().all(|check| prover.result(*check).is_ok()));
        if tally.failing_mutants == wanted {
            break;
        }
    }
    println!("mutants of {} programs: {tally:?}", originals.len());
    assert_eq!(tally.failing_mutants, wanted);
}

fn folder(variable: &str, examples: &str) -> PathBuf {
    let examples = Path::new(env!("CARGO_MANIFEST_DIR")).join("examples").join(examples);
    std::env::var_os(variable).map_or(examples, PathBuf::from)
}

#[test]
fn no_failing_pointer_program_is_proved() {
    let folder = folder("HORNPIPE_TRUST_POINTERS", "pointer");
    let definitions = std::fs::read(&files(&folder, &["defs"])[0]).unwrap();
    let library = Library::read(Text::new(1, &definitions)).unwrap();
    let judge = |text: &str| {
        let options = Options { entry: None, termination: true };
        let program = library.program(Text::new(0, text.as_bytes()), &options).ok()?.program;
        let (runs, _) = hornpipe_heap::find_failures(
            &program,
            &Default::default(),
            Instant::now() + Duration::from_millis(50),
        );
        Some((program, runs.iter().map(|run| run.check).collect()))
    };
    crate::run(|faults| challenge(&files(&folder, &["wl", "wl2"]), judge, faults));
}

#[test]
fn no_failing_heap_program_is_proved() {
    let judge = |text: &str| {
        let program = try_compile(text, &Default::default()).ok()?;
        let failing = failures(&program).into_iter().map(|witness| witness.check);
        let failing =
            failing.filter(|check| program.checks[*check].kind.aspect() != Aspect::Temporal);
        Some((specialise(&program, Inlining::Eager).ok()?, failing.collect()))
    };
    let originals = files(&folder("HORNPIPE_TRUST_HEAP", "heap"), &["ml"]);
    crate::run(|faults| challenge(&originals, judge, faults));
}
