//! Each kind of suite.

use std::collections::BTreeSet;
use std::os::unix::ffi::OsStrExt;

use super::RESULTS;
use crate::harness::{Folder, read, tests};

#[test]
fn the_binary_carries_its_own_suite() {
    let folder = Folder::new();
    folder.bench(&["--only=numbers/backoff.ml"]).expect(0);
    assert_eq!(folder.runs(&["suite", "expected", "answer"]), ["benchmarks proved proved"]);
    assert_eq!(std::fs::read_dir(folder.path("")).unwrap().count(), 1);
}

#[test]
fn the_own_suite_lists_exactly_its_problems() {
    let table = read("../benchmarks/cases.tsv");
    let listed: BTreeSet<_> =
        table.lines().skip(1).filter_map(|row| row.split('\t').next()).collect();
    let root = tests().join("../benchmarks");
    let files =
        glob::glob(&format!("{}/*/*", glob::Pattern::escape(root.to_str().unwrap()))).unwrap();
    let names = files.map(|file| file.unwrap().strip_prefix(&root).unwrap().display().to_string());
    let problems: BTreeSet<_> = names.filter(|name| !name.ends_with(".defs")).collect();
    assert_eq!(listed, problems.iter().map(String::as_str).collect());
    assert!(listed.len() >= 100);
}

#[test]
fn a_folder_is_searched_for_every_kind_of_problem() {
    let folder = Folder::new()
        .with("all/-dash.ml", "let main x = assert (x > 0)")
        .with("all/notes.txt", "")
        .with("all/.hidden/a.ml", "")
        .with("all/_build/default/a.ml", "")
        .with("all/heap/shapes.defs", read("sequents/shapes.defs"))
        .with("all/heap/a.tst", read("sequents/shapes.tst"))
        .with("all/heap/b.smt2", read("sequents/append.smt2"))
        .with(
            "all/listed/cases.tsv",
            "\u{feff}case\texpected\targs\r\nquoted\trejected\tverify 'a b.ml'\r\n",
        )
        .with("all/listed/a b.ml", "let");
    std::os::unix::fs::symlink("..", folder.path("all/heap/round")).unwrap();
    let latin =
        std::path::Path::new(&folder.path("all")).join(std::ffi::OsStr::from_bytes(b"\xe9.smt2"));
    std::fs::write(latin, read("problems/double.smt2")).unwrap();
    folder.bench(&["all", "./all/", "-bhornpipe", "-bz3", "-j2", "--timeout=60"]).expect(0);
    assert_eq!(
        folder.runs(&["backend", "case", "answer"]),
        [
            "hornpipe -dash.ml refuted",
            "hornpipe \\xe9.smt2 sat",
            "hornpipe heap/a.tst proved",
            "hornpipe heap/b.smt2 unsat",
            "hornpipe listed/quoted rejected",
            "z3 -dash.ml unknown",
            "z3 \\xe9.smt2 sat",
            "z3 heap/a.tst unsupported",
            "z3 heap/b.smt2 unsupported",
            "z3 listed/quoted unsupported",
        ]
    );
}

#[test]
fn a_set_takes_its_verdicts_from_task_definitions() {
    let definition = |input: &str, verdict: &str| {
        format!(
            "format_version: '2.0'\ninput_files: {input}\nproperties:\n  - property_file: ../check-sat.prp\n{verdict}"
        )
    };
    let folder = Folder::new()
        .with_suite()
        .with("[x]/lia.set", "# A comment.\n\nLIA/*.yml\nLIA/a.yml\n")
        .with("[x]/LIA/a.smt2", read("problems/double.smt2"))
        .with("[x]/LIA/a.yml", definition("a.smt2", "    expected_verdict: true"))
        .with(
            "[x]/LIA/b.yml",
            definition("['../../suite/un*.smt2']", "    expected_verdict: false"),
        )
        .with("[x]/LIA/c.yml", definition("a.smt2", ""));
    folder.bench(&["[x]/lia.set", "[x]/LIA"]).expect(0);
    assert_eq!(
        folder.runs(&["suite", "case", "expected", "answer"]),
        [
            "LIA a.smt2 sat sat",
            "lia.set LIA/a.yml sat sat",
            "lia.set LIA/b.yml unsat unsat",
            "lia.set LIA/c.yml null sat"
        ]
    );
}

#[test]
fn each_property_is_a_task() {
    let definition = "input_files: a.ml
properties:
  - {property_file: safety.prp, expected_verdict: true}
  - {property_file: termination.prp, expected_verdict: false}";
    let folder = Folder::new()
        .with("a.yml", definition)
        .with("a.ml", "let rec main (x : int) : unit = main x");
    folder.bench(&["a.yml", "-bhornpipe", "-bz3", "--timeout=60"]).expect(0);
    assert_eq!(
        folder.runs(&["case", "backend", "answer"]),
        [
            "a.yml:safety hornpipe proved",
            "a.yml:safety z3 proved",
            "a.yml:termination hornpipe refuted",
            "a.yml:termination z3 unsupported"
        ]
    );
}

#[test]
fn suites_of_the_same_name_are_told_apart() {
    let folder = Folder::new().with("a/s/1.smt2", "(check-sat)").with("b/s/1.smt2", "(check-sat)");
    folder.bench(&["a/s", "b/s"]).expect(0);
    assert_eq!(folder.runs(&["suite"]), ["a/s", "b/s"]);
}

#[test]
fn a_faulty_suite_is_refused_before_any_run() {
    let table = |rows: &str| format!("case\texpected\targs\n{rows}");
    for (name, contents, words) in [
        ("a.tsv", table("a\tsafe\tverify a.ml"), "expects `safe`"),
        ("a.tsv", table("a\tproved\tverify 'a.ml"), "open quote"),
        ("a.tsv", table("a\topen\tverify a.ml\na\topen\tverify b.ml"), "two tasks called `a`"),
        ("a.tsv", table("a\tproved\tsolve a.smt2"), "not sat, unsat, rejected or open"),
        ("a.tsv", table("a\tproved\texport a.ml"), "must start with one of"),
        ("a.tsv", table(""), "has no tasks"),
        ("a.tsv", "name\tverdict\na\tb".into(), "missing field `case`"),
        ("a.set", "gone/*.yml".into(), "matches no file"),
        ("a.yml", "input_files: 3".into(), "expected a file name"),
        ("a.txt", String::new(), "of no known kind"),
    ] {
        let folder = Folder::new().with(name, contents);
        let complaint = folder.bench(&[name]).rejection();
        assert!(complaint.contains(words), "{complaint}");
        assert_eq!(folder.read(RESULTS), None);
    }
}

#[test]
fn single_files_make_a_suite_with_their_folder() {
    let folder = Folder::new().with_tasks(3);
    folder.bench(&["suite/0.smt2", "suite/2.smt2"]).expect(0);
    assert_eq!(folder.runs(&["suite", "case"]), ["suite 0.smt2", "suite 2.smt2"]);
    folder.bench(&["suite/1.smt2", "suite", "--resume"]).expect(0);
    assert_eq!(folder.runs(&["case"]), ["0.smt2", "1.smt2", "2.smt2"]);
}

#[test]
fn a_label_that_cannot_be_read_is_not_dropped() {
    let folder =
        Folder::new().with_tasks(1).with("suite/0.yml", "input_files: 0.smt2\nproperties: 1");
    assert!(folder.bench(&["suite"]).rejection().contains("0.yml"));
}

#[test]
fn a_task_that_a_back_end_cannot_be_given_is_no_error_of_it() {
    let folder = Folder::new().with("s/a.wl", "fields: next; precondition: emp; skip");
    folder.bench(&["s", "-bhornpipe", "-bhornpipe:guess"]).expect(0);
    assert_eq!(
        folder.runs(&["backend", "answer"]),
        ["hornpipe proved", "hornpipe:guess unsupported"]
    );
}
