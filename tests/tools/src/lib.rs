//! Runs the programs that tests compare with. Where one is absent, there is a notice and no result.

use std::io::{self, Write};
use std::process::Output;

use assert_cmd::Command;

/// Says what a test has left out.
pub fn skip(reason: &str) {
    // The test runner would hide what `eprintln!` prints.
    writeln!(io::stderr(), "skipped: {reason}").ok();
}

/// What came of running `program`, unless it is not installed.
pub fn if_installed<T>(program: &str, ran: io::Result<T>) -> Option<T> {
    if ran.as_ref().is_err_and(|error| error.kind() == io::ErrorKind::NotFound) {
        skip(&format!("`{program}` is not installed"));
        return None;
    }
    Some(ran.unwrap())
}

/// What `program` prints on standard output.
pub fn printed(program: &str, arguments: &[&str], input: &str) -> Option<String> {
    let ran = Command::new(program).args(arguments).write_stdin(input).output();
    Some(String::from_utf8(if_installed(program, ran)?.stdout).unwrap())
}

/// Runs `script` with `ocaml` as the file `a.ml`, without warnings.
pub fn ocaml(script: impl AsRef<[u8]>) -> Option<Output> {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("a.ml"), script).unwrap();
    let ran = Command::new("ocaml").args(["-w", "-a", "a.ml"]).current_dir(&folder).output();
    if_installed("ocaml", ran)
}
