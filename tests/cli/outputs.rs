//! What keeps the files that are written from harming others, and names from the input as text.

use std::os::unix::fs::symlink;

use crate::harness::{Folder, hornpipe, tool};

const UTIL: &str = "let bad = 7";

fn project() -> Folder {
    Folder::new().with("util.ml", UTIL).with("main.ml", "let main x = assert (x <> Util.bad)")
}

#[test]
fn no_output_goes_over_a_module_that_was_found() {
    let folder = project();
    symlink("util.ml", folder.path("link.html")).unwrap();
    for command in [
        "verify . --report util.ml",
        "verify . --report link.html",
        "verify --report util.ml missing.ml",
        "verify main.ml --reproducer util.ml",
        "verify . --reproducer ./link.html",
        "export main.ml -o util.ml",
    ] {
        let ran = folder.hornpipe(&command.split(' ').collect::<Vec<_>>());
        assert!(ran.status == 2 && ran.stderr.contains("cannot write"), "{command}: {ran:?}");
        assert_eq!(folder.read("util.ml").unwrap(), UTIL, "{command}");
    }
}

#[test]
fn two_outputs_may_not_name_one_file() {
    let folder = project().with("sub/keep", "");
    symlink("out", folder.path("link")).unwrap();
    for other in ["out", "sub/../out", "link"] {
        let ran = folder.hornpipe(&["verify", "main.ml", "--report", "out", "--reproducer", other]);
        assert!(ran.rejection().contains("two outputs name it"));
    }
    assert_eq!(folder.read("out"), None);
}

#[test]
fn a_page_adds_nothing_to_what_is_printed() {
    let folder = Folder::new();
    let page = folder.path("page.html");
    for format in ["--format=text", "--format=sarif"] {
        let verify = ["verify", "programs/iter.ml", "--termination", format];
        assert_eq!(hornpipe(&[&verify[..], &["--report", &page]].concat()), hornpipe(&verify));
    }
    let page = folder.read("page.html").unwrap();
    assert!(page.contains("val iter") && page.contains("ends by n"), "{page}");
}

#[test]
fn only_verify_and_prove_write_sarif() {
    for command in
        [&["solve"][..], &["export"], &["run"], &["check-heap"], &["bench"], &["bench", "report"]]
    {
        let message = hornpipe(&[command, &["--format", "sarif", "a"]].concat()).rejection();
        assert!(message.contains("invalid value 'sarif'") && message.contains("text, json"));
    }
}

#[test]
fn graphviz_shows_names_as_they_are() {
    let name = r#"a" -> v0 [color=red]; \N <b>&amp; }"#;
    let long = "y".repeat(20_000);
    let script = format!(
        "(declare-sort L 0) (declare-datatypes ((N 0)) (((c (next L))))) (declare-heap (L N))
         (declare-const |{}| L) (declare-const {long} L)
         (assert (pto |{0}| (c {long}))) (assert (not (_ emp L N))) (check-sat)",
        name.replace('\\', "")
    );
    let program = "let main () = ()\n(*@ main () requires emp ensures emp *)";
    let file = format!("{name}.ml");
    let folder = Folder::new().with("a.smt2", script).with(&file, program);
    folder.hornpipe(&["solve", "a.smt2", "--proof", "a.dot"]).expect(0);
    folder.hornpipe(&["verify", &file, "--proof", "b.dot"]).expect(0);
    for (dot, name) in [("a.dot", name.replace('\\', "")), ("b.dot", name.into())] {
        let Some(ran) = tool("dot", &["-Tjson", &folder.path(dot)], "") else { return };
        let drawn = format!("\"text\": {}", serde_json::to_string(&name).unwrap());
        assert!(ran.expect(0).contains(drawn.trim_end_matches('"')), "{dot}");
    }
}
