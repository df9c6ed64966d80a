//! These need a cluster of their own: `scripts/local-slurm cargo test --test cli slurm -- --ignored`.

use super::{RESULTS, eventually, is_running, signal_group};
use crate::harness::{Folder, read, tool};

const SLURM: [&str; 3] = ["suite", "--executor=slurm", "--cores=1"];

/// Notes each call with its job. The first one on the second task does `trouble`.
fn folder(trouble: &str) -> Folder {
    let body = format!(
        "echo $SLURM_ARRAY_JOB_ID >> jobs; basename $1 .smt2 >> calls
         case $1 in */1.smt2) mkdir once && {{ {trouble}; echo $$ >> pids; exec sleep 60; }};; esac
         echo unsat"
    );
    Folder::new().with_tasks(3).with_solver("solver", &body)
}

fn is_queued(job: &str) -> bool {
    let queued = tool("squeue", &["--noheader", "--format=%F"], "").unwrap().expect(0);
    queued.lines().any(|line| line == job)
}

fn assert_complete(folder: &Folder) {
    assert_eq!(folder.runs(&["case", "answer"]), ["0.smt2 unsat", "1.smt2 unsat", "2.smt2 unsat"]);
    assert_eq!(folder.log("calls").iter().filter(|task| *task == "0").count(), 1);
    assert!(!folder.log("pids").iter().any(|pid| is_running(pid)));
    assert!(!std::path::Path::new(&folder.path("results.jsonl.hornpipe-work")).exists());
}

#[test]
#[ignore = "needs Slurm"]
fn a_cluster_gives_the_results_of_a_local_run() {
    let [local, cluster] = [&SLURM[..1], &SLURM].map(|arguments| {
        let folder = Folder::new().with_suite().with("sum.ml", read("programs/sum.ml"));
        let more = ["sum.ml", "-bhornpipe", "-bz3", "--batch=2", "--timeout=30"];
        folder.bench(&[arguments, &more].concat()).expect(0);
        (folder.runs(&["case", "backend", "answer", "checked"]), folder.records("machine"))
    });
    assert_eq!(local.0.len(), 6);
    assert_eq!(local, cluster);
}

#[test]
#[ignore = "needs Slurm"]
fn a_lost_element_is_submitted_again() {
    let folder = folder("scancel ${SLURM_ARRAY_JOB_ID}_$SLURM_ARRAY_TASK_ID");
    let ran = folder.bench(&[&SLURM[..], &["-bsolver", "--timeout=50"]].concat());
    assert!(ran.stderr.contains("2 runs that had been lost"), "{}", ran.stderr);
    ran.expect(0);
    assert_complete(&folder);
}

#[test]
#[ignore = "needs Slurm"]
fn ctrl_c_cancels_the_job_and_a_kill_leaves_that_to_the_next_session() {
    for signal in [libc::SIGINT, libc::SIGKILL] {
        let folder = folder(":");
        let arguments = [&SLURM[..], &["-bsolver", "--timeout=50", "--resume"]].concat();
        let mut bench = folder.start_bench(&arguments);
        eventually(|| folder.log("pids").len() == 1);
        signal_group(&bench, signal);
        let (status, job) = (bench.wait().unwrap(), folder.log("jobs").remove(0));
        if signal == libc::SIGINT {
            assert_eq!(status.code(), Some(130));
            assert_eq!(folder.runs(&["case"]), ["0.smt2"]);
            eventually(|| !is_queued(&job));
        }
        folder.bench(&arguments).expect(0);
        assert!(!is_queued(&job));
        assert_complete(&folder);
    }
}

#[test]
#[ignore = "needs Slurm"]
fn runs_that_are_always_lost_are_given_up() {
    let body = "scancel ${SLURM_ARRAY_JOB_ID}_$SLURM_ARRAY_TASK_ID; exec sleep 60";
    let folder = Folder::new().with_tasks(1).with_solver("solver", body);
    let summary = folder.bench(&[&SLURM[..], &["-bsolver", "--timeout=50"]].concat()).expect(3);
    assert!(summary.contains("has 1 run to do"), "{summary}");
}

#[test]
#[ignore = "needs Slurm"]
fn a_refusal_by_slurm_is_passed_on() {
    let folder = folder(":");
    let complaint =
        folder.bench(&[&SLURM[..], &["--sbatch=--partition=none"]].concat()).rejection();
    assert!(complaint.contains("invalid partition"), "{complaint}");
    assert_eq!(folder.log(RESULTS).len(), 1);
}
