//! The example works by itself: it is its own worker, and it finds Z3 with no help.

use std::process::Command;

#[test]
fn it_prints_what_the_docs_show() {
    let ran = Command::new(env!("CARGO_BIN_EXE_grader")).env_clear().output().unwrap();
    assert!(ran.status.success(), "{ran:?}");
    assert_eq!(String::from_utf8(ran.stdout).unwrap(), include_str!("output.txt"));
}
