//! The OCaml front end, from text to a run in the interpreter. Where OCaml is installed, it has
//! the last word on what these tests expect.

mod contracts;
mod lowering;
mod meaning;
mod rejection;
mod specifications;
mod well_formed;

use std::path::Path;

use hornpipe_core::Program;
use hornpipe_core::interpret::{self, Ending, Limits};
use hornpipe_logic::Span;
use hornpipe_syntax::{Options, Source, compile, compile_call};

fn source(name: &str, text: &str) -> Source {
    Source { name: name.to_owned(), bytes: text.into() }
}

fn text_at(text: &str, span: Span) -> &str {
    &text[span.start as usize..span.end as usize]
}

fn program(text: &str) -> Program {
    let compiled = compile(&[source("a.ml", text)], &Options::default());
    let program = compiled
        .unwrap_or_else(|error| panic!("{error} at `{}` in {text}", text_at(text, error.span)));
    well_formed::assert_well_formed(&program);
    program
}

/// Runs the first entry, if there is one, with these inputs and choices.
fn run(program: &Program, answers: &[i64]) -> Ending {
    let (entry, mut answers) = ((!program.entries.is_empty()).then_some(0), answers.iter());
    interpret::run(program, entry, Limits::default(), |_| answers.next().map(|n| (*n).into()))
}

/// The value that a run returns, or else the text of the check that fails.
fn outcome(text: &str, program: &Program, answers: &[i64]) -> String {
    match run(program, answers) {
        Ending::Returned(value) => value,
        Ending::Failed(failure, _) => {
            format!("fails at {}", text_at(text, program.checks[failure.check].span))
        }
        stopped => format!("{stopped:?}"),
    }
}

/// The outcome of `main` on these arguments.
fn call(text: &str, arguments: &[&str]) -> String {
    let arguments: Vec<_> = arguments.iter().map(|argument| argument.to_string()).collect();
    match compile_call(&[source("a.ml", text)], &Options::default(), &arguments) {
        Ok(program) => {
            well_formed::assert_well_formed(&program);
            outcome(text, &program, &[])
        }
        Err(error) => format!("rejected: {error}"),
    }
}

/// Runs `text` with OCaml, if that is installed, and returns its complaint.
fn ocaml(text: &str) -> Option<Result<(), String>> {
    let output = hornpipe_test_tools::ocaml(text)?;
    Some(if output.status.success() {
        Ok(())
    } else {
        Err(String::from_utf8_lossy(&output.stderr).into())
    })
}

fn read(path: impl AsRef<Path>) -> String {
    std::fs::read_to_string(Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/ocaml").join(path))
        .unwrap()
}

/// Runs `work` on a stack as large as the one that the binary gives the front end.
fn on_large_stack(work: impl FnOnce() + Send + 'static) {
    std::thread::Builder::new().stack_size(1 << 30).spawn(work).unwrap().join().unwrap();
}
