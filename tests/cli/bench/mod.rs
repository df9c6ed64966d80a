//! `hornpipe bench`, and `verify --backend`.

mod backends;
mod containment;
mod reports;
mod resume;
mod slurm;
mod suites;

use std::fs::{self, Permissions};
use std::os::unix::fs::PermissionsExt;
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

use serde_json::Value;

use crate::harness::{BINARY, Folder, Ran, read};

const RESULTS: &str = "results.jsonl";

/// A model of `double.smt2`.
const MODEL: &str = "(define-fun double ((n Int) (r Int)) Bool (and (>= n 0) (= r (* 2 n))))";

impl Folder {
    /// With the labelled suite `suite`: `double.smt2` and its broken twin.
    fn with_suite(self) -> Self {
        let table =
            "case\texpected\targs\nsafe\tsat\tsolve safe.smt2\nunsafe\tunsat\tsolve unsafe.smt2\n";
        self.with("suite/cases.tsv", table)
            .with("suite/safe.smt2", read("problems/double.smt2"))
            .with("suite/unsafe.smt2", read("problems/double_broken.smt2"))
    }

    /// With the unlabelled suite `suite`, of so many scripts.
    fn with_tasks(self, count: usize) -> Self {
        (0..count)
            .fold(self, |folder, task| folder.with(&format!("suite/{task}.smt2"), "(check-sat)"))
    }

    fn with_script(self, name: &str, body: &str) -> Self {
        let folder = self.with(name, format!("#!/bin/sh\n{body}\n"));
        fs::set_permissions(folder.path(name), Permissions::from_mode(0o755)).unwrap();
        folder
    }

    /// With a stand-in solver, which is an entry of `solvers.toml` and runs in this folder.
    fn with_solver(self, name: &str, body: &str) -> Self {
        let earlier = self.read("solvers.toml").unwrap_or_default();
        let entry = format!("[{name}]\nprogram = \"./{name}\"\n");
        self.with("solvers.toml", earlier + &entry).with_script(name, body)
    }

    fn bench_arguments<'a>(&self, arguments: &[&'a str]) -> Vec<&'a str> {
        let config = self.read("solvers.toml").map(|_| "--config=solvers.toml");
        ["bench", "-o", RESULTS]
            .into_iter()
            .chain(config)
            .chain(arguments.iter().copied())
            .collect()
    }

    fn bench(&self, arguments: &[&str]) -> Ran {
        self.hornpipe(&self.bench_arguments(arguments))
    }

    /// Starts it as a shell would, in a process group of its own.
    fn start_bench(&self, arguments: &[&str]) -> Child {
        let mut command = Command::new(BINARY);
        command.args(self.bench_arguments(arguments)).current_dir(self.path("")).process_group(0);
        command.stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap()
    }

    /// The records of one kind in the results.
    fn records(&self, kind: &str) -> Vec<Value> {
        let results = self.read(RESULTS).unwrap_or_default();
        let lines = results.lines().map(|line| serde_json::from_str::<Value>(line).unwrap());
        lines.filter_map(|line| line.get(kind).cloned()).collect()
    }

    /// Some fields of each run, on a line, sorted.
    fn runs(&self, fields: &[&str]) -> Vec<String> {
        let word = |value: &Value| value.as_str().map_or(value.to_string(), String::from);
        let line = |run: &Value| {
            fields.iter().map(|field| word(&run[field])).collect::<Vec<_>>().join(" ")
        };
        let mut lines: Vec<_> = self.records("run").iter().map(line).collect();
        lines.sort();
        lines
    }

    /// The lines of a file that stand-ins append to.
    fn log(&self, name: &str) -> Vec<String> {
        self.read(name).unwrap_or_default().lines().map(String::from).collect()
    }
}

fn is_running(pid: &str) -> bool {
    fs::read_to_string(Path::new("/proc").join(pid).join("stat"))
        .is_ok_and(|stat| !stat.contains(") Z "))
}

fn signal_group(leader: &Child, signal: i32) {
    // SAFETY: the group is that of a child which has not been waited for.
    assert_eq!(unsafe { libc::kill(-(leader.id() as i32), signal) }, 0);
}

#[track_caller]
fn eventually(condition: impl Fn() -> bool) {
    let deadline = Instant::now() + Duration::from_secs(40);
    while !condition() {
        assert!(Instant::now() < deadline, "it never happened");
        std::thread::sleep(Duration::from_millis(10));
    }
}
