//! The files that `bench` reads.

use std::path::PathBuf;

use hornpipe::backend::Catalogue;
use hornpipe::bench::report::{self, Sheet, Summary};
use hornpipe::bench::{Comparison, Table, Tolerance, suite};

use crate::{fuzz, own, samples};

/// Gives `read` the path of each mutant, which has this `name` and some problems beside it.
fn fuzz_file(name: &'static str, samples: Vec<Vec<u8>>, read: fn(PathBuf) -> bool) {
    let folder = tempfile::tempdir().unwrap();
    for problem in ["a.ml", "b.smt2", "c.defs", "d.tst"] {
        std::fs::write(folder.path().join(problem), "").unwrap();
    }
    let path = folder.path().join(name);
    fuzz(name, samples, move |text| {
        std::fs::write(&path, text).unwrap();
        read(path.clone())
    });
}

fn sample(name: &str) -> Vec<Vec<u8>> {
    vec![own(&format!("tests/fuzz/samples/{name}"))]
}

/// Every report can be made of results that are accepted.
fn results(path: PathBuf) -> bool {
    let Ok(table) = Table::read(&[path]) else { return false };
    let summary = Summary::new(&table);
    for sheet in [summary.sheet(true), Sheet::of_runs(&table)] {
        drop((sheet.text(), sheet.csv(), sheet.markdown(), sheet.latex()));
    }
    drop((summary.text(), report::html(&table)));
    Comparison::new(&table, &table, Tolerance { factor: 2.0, seconds: 0.1 }).is_ok()
}

#[test]
fn results_files() {
    fuzz_file("results.jsonl", samples(&["jsonl"]), results);
}

#[test]
fn configurations() {
    fuzz_file("backends.toml", sample("backends.toml"), |path| Catalogue::new(Some(&path)).is_ok());
}

#[test]
fn tables_of_cases() {
    fuzz_file("table.tsv", sample("table.tsv"), |path| suite::read(&[path]).is_ok());
}

#[test]
fn task_definitions() {
    fuzz_file("task.yml", sample("task.yml"), |path| suite::read(&[path]).is_ok());
}
