//! What goes with an installed binary: completions, the manual page, and a rule for dune.

use std::path::Path;

use crate::harness::{BINARY, Folder, Ran, hornpipe, read, tool};

#[test]
fn bash_completes_commands_and_options() {
    let script = hornpipe(&["completions", "bash"]).expect(0);
    let complete = |words: &[&str]| {
        let (line, last) = (words.join(" "), words.len() - 1);
        let call = format!("_hornpipe hornpipe {} {}", words[last], words[last - 1]);
        let input =
            format!("{script}\nCOMP_WORDS=({line}); COMP_CWORD={last}; {call}; echo $COMPREPLY");
        tool("bash", &[], input).map(|ran| ran.expect(0))
    };
    assert_eq!(complete(&["hornpipe", "ver"]).unwrap(), "verify\n");
    assert_eq!(complete(&["hornpipe", "verify", "--term"]).unwrap(), "--termination\n");
}

#[test]
fn the_manual_page_has_every_command_with_its_options() {
    let page = hornpipe(&["manual"]).expect(0);
    let Some(ran) = tool("groff", &["-man", "-Tascii", "-P-cbou", "-ww"], page) else { return };
    assert_eq!(ran.stderr, "");
    for part in ["HORNPIPE VERIFY", "--termination", "HORNPIPE CHECK-HEAP", "Exit status"] {
        assert!(ran.stdout.contains(part), "{part} in\n{}", ran.stdout);
    }
}

#[test]
fn dune_runs_the_verifier_and_shows_where_it_fails() {
    let example = |name| read(&format!("../examples/dune/{name}"));
    let names = ["dune", "dune-project", "main.ml", "ring.ml"];
    let folder = names.iter().fold(Folder::new(), |folder, name| folder.with(name, example(name)));
    let binaries = Path::new(BINARY).parent().unwrap().display();
    let path = format!("PATH={binaries}:{}", std::env::var("PATH").unwrap());
    let test = |root: &str| tool("env", &[&path, "dune", "test", "--root", root], "").unwrap();
    if tool("dune", &["--version"], "").is_none() {
        return;
    }
    assert_eq!(test(&folder.path("")).status, 0);
    let folder = folder.with("ring.ml", "let slot size position = position mod size");
    let Ran { status, stdout, stderr } = test(&folder.path(""));
    assert_eq!(status, 1);
    assert!((stdout + &stderr).contains("File \"main.ml\", line 2, characters 23-55:"));
}
