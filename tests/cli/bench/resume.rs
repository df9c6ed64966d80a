//! Results files are only ever added to.

use super::{RESULTS, eventually, signal_group};
use crate::harness::{Folder, read};

const ARGUMENTS: [&str; 3] = ["suite", "-bcounter", "--resume"];

/// Its solver notes each call, and waits at the fourth task for as long as `gate` exists.
fn folder() -> Folder {
    let body = "basename $1 .smt2 >> calls; case $1 in */3.smt2) [ -e gate ] && sleep 60;; esac; echo unsat";
    Folder::new().with_tasks(5).with_solver("counter", body)
}

#[test]
fn nothing_is_lost_or_repeated_after_a_kill() {
    let folder = folder().with("gate", "");
    let mut bench = folder.start_bench(&ARGUMENTS[..2]);
    eventually(|| folder.log("calls").len() == 4 && folder.log(RESULTS).len() == 5);
    assert!(folder.bench(&ARGUMENTS).rejection().contains("another hornpipe is writing"));
    signal_group(&bench, libc::SIGKILL);
    bench.wait().unwrap();
    assert!(folder.hornpipe(&["bench", "report", RESULTS]).expect(0).contains("has 2 runs to do"));
    std::fs::remove_file(folder.path("gate")).unwrap();
    folder.bench(&ARGUMENTS).expect(0);
    assert_eq!(folder.runs(&["case"]), ["0.smt2", "1.smt2", "2.smt2", "3.smt2", "4.smt2"]);
    assert_eq!(folder.log("calls"), ["0", "1", "2", "3", "3", "4"]);
}

#[test]
fn a_file_may_end_anywhere() {
    let finished = folder();
    finished.bench(&ARGUMENTS).expect(0);
    let whole = finished.read(RESULTS).unwrap();
    let mut folder = finished;
    for (length, repeated) in [(0, 5), (7, 5), (whole.len() - 40, 1), (whole.len() - 1, 0)] {
        folder = folder.with(RESULTS, &whole[..length]).with("calls", "");
        folder.bench(&ARGUMENTS).expect(0);
        assert_eq!((folder.runs(&["case"]).len(), folder.log("calls").len()), (5, repeated));
        let kept = whole[..length].rfind('\n').unwrap_or(0);
        assert!(folder.read(RESULTS).unwrap().starts_with(&whole[..kept]));
    }
}

#[test]
fn a_file_that_cannot_be_resumed_is_left_as_it_is() {
    let mut folder = folder();
    folder.bench(&ARGUMENTS).expect(0);
    let good = folder.read(RESULTS).unwrap();
    let cases: [(&str, &[&str], &str); 9] = [
        (&good, &["--resume"], "it has other suites; repeat"),
        (&good, &ARGUMENTS[..2], "give `--resume`"),
        (&good, &["suite", "--resume", "--timeout=3"], "its limits are 10 s"),
        (&good, &["suite", "--resume", "--csv", "./results.jsonl"], "it holds results"),
        (&good.replace("\"unknown\"", "\"0.9\""), &ARGUMENTS, "its back end `counter`"),
        (&good.replace("\"version\":1", "\"version\":2"), &ARGUMENTS, "version 2 of the format"),
        (&good.replacen("\"run\":{", "", 1), &ARGUMENTS, "line 3"),
        ("my notes", &ARGUMENTS, "line 1"),
        ("{\"version\":1}\n", &ARGUMENTS, "not a results file"),
    ];
    for (contents, arguments, words) in cases {
        folder = folder.with(RESULTS, contents);
        let complaint = folder.bench(arguments).rejection();
        assert!(complaint.contains(words), "{complaint}");
        assert_eq!(folder.read(RESULTS).unwrap(), contents);
    }
}

#[test]
fn a_file_of_version_one_can_be_added_to() {
    let old = read("results/version-1.jsonl");
    let folder = folder().with(RESULTS, &old);
    let summary = folder.bench(&[&ARGUMENTS[..], &["--timeout=2", "--cores=2"]].concat()).expect(0);
    assert!(summary.contains("Version of liar") && summary.contains("Version of counter"));
    assert!(folder.read(RESULTS).unwrap().starts_with(&old));
    assert_eq!(folder.records("run").len(), 18 + 5);
}

#[test]
fn results_without_a_name_are_numbered() {
    let folder = folder();
    let arguments = ["bench", "suite", "-bcounter", "--config=solvers.toml", "--resume"];
    folder.hornpipe(&arguments).rejection();
    for (words, name) in [(4, "results-1"), (4, "results-2"), (5, "results-2")] {
        assert!(folder.hornpipe(&arguments[..words]).stderr.contains(name));
    }
    assert_eq!(folder.log("calls").len(), 10);
    let overwriting = ["bench", "report", "results-1.jsonl", "--html", "results-2.jsonl"];
    assert!(folder.hornpipe(&overwriting).rejection().contains("it holds results"));
}

#[test]
fn results_do_not_pass_for_those_of_a_changed_task() {
    let folder = Folder::new().with_suite().with_solver("counter", "echo unsat");
    folder.bench(&ARGUMENTS).expect(0);
    let results = folder.read(RESULTS);
    for (name, old, new) in [("safe.smt2", "0", "1"), ("cases.tsv", "\tsat", "\tunsat")] {
        let name = format!("suite/{name}");
        let text = folder.read(&name).unwrap();
        folder.write(&name, text.replace(old, new));
        assert!(folder.bench(&ARGUMENTS).rejection().contains("suite/safe has changed"));
        assert_eq!(folder.read(RESULTS), results);
        folder.write(&name, text);
    }
    folder.bench(&ARGUMENTS).expect(0);
}

#[test]
fn a_task_changes_with_the_modules_that_are_found_for_it() {
    let folder = Folder::new()
        .with("suite/cases.tsv", "case\texpected\targs\na\tproved\tverify a.ml\n")
        .with("suite/a.ml", "let () = assert (Near.x = 1)");
    let modules =
        [("near.ml", "let x = Far.x"), ("near.mli", "val x : int"), ("far.ml", "let x = 1")];
    modules.iter().for_each(|(name, text)| folder.write(&format!("suite/{name}"), text));
    let arguments = ["suite", "-bhornpipe", "--resume"];
    folder.bench(&arguments).expect(0);
    for (name, text) in modules {
        folder.write(&format!("suite/{name}"), format!("{text} (* changed *)"));
        assert!(folder.bench(&arguments).rejection().contains("suite/a has changed"), "{name}");
        folder.write(&format!("suite/{name}"), text);
    }
    folder.write("suite/unrelated.ml", "let x = 2");
    folder.bench(&arguments).expect(0);
}

#[test]
fn the_runs_of_another_back_end_do_not_make_a_file_complete() {
    let folder = folder().with_solver("other", "echo unsat");
    folder.bench(&["suite", "-bother"]).expect(0);
    folder.bench(&ARGUMENTS).expect(0);
    let lines = folder.log(RESULTS);
    folder.write(RESULTS, lines[..lines.len() - 2].join("\n"));
    assert!(folder.hornpipe(&["bench", "report", RESULTS]).expect(0).contains("has 2 runs to do"));
}

#[test]
fn a_report_replaces_neither_a_solver_nor_results_of_a_later_version() {
    let folder = folder().with("later.jsonl", "{\"version\":2,\"session\":[]}\n");
    for (file, words) in [("counter", "it is an input"), ("later.jsonl", "it holds results")] {
        assert!(folder.bench(&["suite", "-bcounter", "--csv", file]).rejection().contains(words));
    }
}

#[test]
fn a_report_does_not_lead_to_the_results_that_are_yet_to_come() {
    let folder = folder();
    std::os::unix::fs::symlink(RESULTS, folder.path("link.csv")).unwrap();
    for report in ["./results.jsonl", "link.csv"] {
        let complaint = folder.bench(&["suite", "-bcounter", "--csv", report]).rejection();
        assert!(complaint.contains("named twice"), "{complaint}");
    }
}
