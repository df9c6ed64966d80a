//! Reports on a results file of version 1, which every later hornpipe must read.

use insta::assert_snapshot;
use serde_json::{Value, json};

use crate::harness::{Folder, read};

fn folder() -> Folder {
    Folder::new().with("old.jsonl", read("results/version-1.jsonl"))
}

/// The results, after `change` has been applied to every run.
fn changed(change: impl Fn(&mut Value)) -> String {
    let line = |line: &str| {
        let mut record: Value = serde_json::from_str(line).unwrap();
        record.get_mut("run").map(&change);
        format!("{record}\n")
    };
    read("results/version-1.jsonl").lines().map(line).collect()
}

#[test]
fn every_table_has_the_same_figures() {
    let (folder, formats) = (folder(), ["csv", "csv-runs", "markdown", "latex"]);
    let options = formats.map(|format| format!("--{format}={format}"));
    let arguments =
        [&["bench", "report", "old.jsonl"], &options.each_ref().map(|o| &**o)[..]].concat();
    let terminal = folder.hornpipe(&arguments).expect(0);
    let files = formats.map(|format| folder.read(format).unwrap());
    assert_snapshot!(terminal + "\n" + &files.join("\n"));
}

#[test]
fn without_a_label_the_side_with_evidence_is_right() {
    let wrong = |results: String| {
        let folder = Folder::new().with("a.jsonl", results);
        let summary = folder.hornpipe(&["bench", "report", "a.jsonl", "--format=json"]).expect(0);
        let summary: Value = serde_json::from_str(&summary).unwrap();
        assert_eq!(summary["disagreements"].as_array().unwrap().len(), 1);
        [0, 1, 2].map(|column| summary["total"]["backends"][column]["wrong"].clone())
    };
    assert_eq!(wrong(changed(|run| run["expected"] = Value::Null)), [0, 0, 1]);
    let hearsay = |run: &mut Value| (run["expected"], run["checked"]) = (Value::Null, json!(false));
    assert_eq!(wrong(changed(hearsay)), [0, 0, 0]);
}

#[test]
fn plots_name_their_back_ends_as_text() {
    let results = read("results/version-1.jsonl").replace("\"liar\"", "\"<a&\\u0001>\"");
    let folder = Folder::new().with("a.jsonl", results);
    let plots = ["--cactus=c.svg", "--scatter=s.svg", "--pair", "z3", "<a&\u{1}>"];
    folder.hornpipe(&[&["bench", "report", "a.jsonl"], &plots[..]].concat()).expect(0);
    let [cactus, scatter] = ["c.svg", "s.svg"].map(|name| folder.read(name).unwrap());
    assert!(cactus.contains("&lt;a&amp;\u{fffd}&gt; (1)") && cactus.contains("virtual best (6)"));
    assert!(scatter.contains("&lt;a&amp;\u{fffd}&gt; (s)") && scatter.contains("z3 (s)"));
}

#[test]
fn results_without_any_solution_still_have_reports() {
    let session = read("results/version-1.jsonl").lines().next().unwrap().to_owned();
    for results in [changed(|run| run["answer"] = json!("timeout")), session] {
        let folder = Folder::new().with("a.jsonl", results);
        let report = ["bench", "report", "a.jsonl", "--html=a.html", "--scatter=a.svg"];
        assert!(!folder.hornpipe(&report).expect(0).contains("NaN"));
        assert!(folder.read("a.html").unwrap().contains("hornpipe (0)"));
    }
}

#[test]
fn several_files_make_one_report() {
    let folder = folder().with("new.jsonl", changed(|_| {}));
    let folder = folder.with("more.jsonl", changed(|run| run["suite"] = json!("more")));
    let report = |other| folder.hornpipe(&["bench", "report", "old.jsonl", other]).expect(0);
    assert!(report("new.jsonl").contains("z3 (new.jsonl)"));
    assert!(
        report("more.jsonl").lines().any(|line| line.starts_with("all ") && line.contains(" 12 "))
    );
}

#[test]
fn compare_lists_each_kind_of_regression() {
    let worse =
        changed(|run| match (run["backend"].as_str().unwrap(), run["case"].as_str().unwrap()) {
            ("hornpipe", "double.smt2") => run["answer"] = json!("timeout"),
            ("hornpipe", "double_broken.smt2") => run["answer"] = json!("sat"),
            ("hornpipe", "sum.ml") => run["wall_seconds"] = json!(0.9),
            ("hornpipe", "sum_broken.ml") => run["case"] = json!("renamed.ml"),
            ("z3", "double.smt2") => run["checked"] = json!(false),
            ("z3", "sum.ml") => run["wall_seconds"] = json!(0.4),
            ("z3", "sum_broken.ml") => run["answer"] = json!("error"),
            ("liar", "sum.ml") => run["answer"] = json!("proved"),
            _ => {}
        });
    let folder = folder().with("new.jsonl", worse);
    let compare = |new| folder.hornpipe(&["bench", "compare", "old.jsonl", new]);
    assert_snapshot!(compare("new.jsonl").expect(1));
    assert_eq!(compare("old.jsonl").expect(0), "0 regressions and 0 improvements in 18 runs\n");
    let folder = folder.with("new.jsonl", changed(|run| run["suite"] = json!("other")));
    let unrelated = folder.hornpipe(&["bench", "compare", "old.jsonl", "new.jsonl"]);
    assert!(unrelated.rejection().contains("no run in common"));
}

#[test]
fn compare_sees_an_answer_that_turns_round_and_a_wrong_one_on_a_new_task() {
    let unlabelled = |digest: &'static str, is_turned: bool| {
        changed(move |run| {
            (run["expected"], run["digest"]) = (Value::Null, json!(digest));
            if is_turned && run["case"] == "sum_broken.ml" && run["backend"] == "hornpipe" {
                run["answer"] = json!("proved");
            }
        })
    };
    let compare = |old: String, new: String| {
        let folder = Folder::new().with("old.jsonl", old).with("new.jsonl", new);
        folder.hornpipe(&["bench", "compare", "old.jsonl", "new.jsonl"])
    };
    let turned = compare(unlabelled("1", false), unlabelled("1", true)).expect(1);
    assert!(turned.contains("sum_broken.ml, hornpipe: refuted"), "{turned}");
    compare(unlabelled("1", false), unlabelled("2", true)).expect(0);

    let all = read("results/version-1.jsonl");
    let fewer = all.split_inclusive('\n').filter(|line| !line.contains("<img")).collect();
    assert!(compare(fewer, all).expect(1).contains("liar: not run -> wrong"));
}

#[test]
fn a_file_that_is_named_twice_counts_once() {
    let report = |files: &[&str]| folder().hornpipe(&[&["bench", "report"], files].concat());
    assert_eq!(report(&["old.jsonl", "./old.jsonl"]).expect(0), report(&["old.jsonl"]).expect(0));
}
