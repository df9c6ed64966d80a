//! Stand-ins that misbehave, within bounds of their own: none lives longer than a minute.

use super::{eventually, is_running, signal_group};
use crate::harness::Folder;

/// Starts a process that notes its number, and waits until it has.
fn helper(wrapper: &str, work: &str) -> String {
    format!(
        "{wrapper} sh -c 'echo $$ >> pids; : > ready; exec {work}' &\nuntil rm ready 2>&-; do :; done\n"
    )
}

/// Runs `body` between two good runs, and gives its answer and how it ended.
fn contained(body: &str, limits: &[&str]) -> String {
    let folder =
        Folder::new().with_tasks(1).with_solver("hostile", &format!("echo $$ >> pids\n{body}"));
    let folder = folder.with_solver("before", "echo unsat").with_solver("after", "echo unsat");
    folder.bench(&[&["suite", "-bbefore", "-bhostile", "-bafter"], limits].concat()).expect(0);
    let runs = folder.runs(&["backend", "answer", "ending"]);
    assert_eq!(runs[..2], ["after unsat exit status: 0", "before unsat exit status: 0"]);
    assert!(!folder.log("pids").iter().any(|pid| is_running(pid)));
    assert!(folder.read(super::RESULTS).unwrap().len() < 5000);
    runs[2].replace("hostile ", "")
}

#[test]
fn a_hang_is_ended_with_all_that_it_started() {
    let body =
        format!("trap '' TERM\n{}{}sleep 60", helper("", "sleep 60"), helper("setsid", "sleep 60"));
    assert_eq!(contained(&body, &["--timeout=1"]), "timeout the wall-clock limit was reached");
}

#[test]
fn a_process_that_leaves_the_group_does_not_outlive_the_answer() {
    let body = format!("({})\necho unsat", helper("setsid", "sleep 60"));
    assert_eq!(contained(&body, &["--timeout=30"]), "unsat exit status: 0");
}

#[test]
fn cpu_time_counts_wherever_it_is_spent() {
    let body = format!("({})\nsleep 60", helper("setsid", "timeout 60 md5sum /dev/zero"));
    assert_eq!(
        contained(&body, &["--timeout=50", "--cpu=0.2"]),
        "timeout the CPU limit was reached"
    );
}

#[test]
fn memory_is_summed_over_the_processes() {
    // Each keeps 20 MB, as nobody reads what it has to write.
    let holder = "setsid dd if=/dev/zero bs=20M count=1 2>&- | sleep 60 &\n";
    let ending = contained(&(holder.repeat(3) + "wait"), &["--timeout=50", "--memory=50"]);
    assert_eq!(ending, "memout the memory limit was reached");
}

#[test]
fn a_flood_is_cut_off() {
    let ending = contained("echo sat; yes | head -c 70000000 >&2", &["--timeout=50"]);
    assert_eq!(ending, "error it printed more than 64 MB");
}

#[test]
fn a_crowd_of_processes_is_stopped() {
    let body = "for _ in $(seq 520); do sleep 60 & echo $! >> pids; done; wait";
    assert_eq!(contained(body, &["--timeout=50"]), "error it had more than 512 processes");
}

#[test]
fn rubbish_and_crashes_are_errors() {
    assert_eq!(contained(r"printf '\377\0\033[2J(((sat\n'", &[]), "error exit status: 0");
    assert_eq!(contained("kill -KILL 0", &[]), "error signal: 9 (SIGKILL)");
}

#[test]
fn nothing_outlives_a_bench_that_is_killed_or_interrupted() {
    for (signal, status) in [(libc::SIGKILL, None), (libc::SIGINT, Some(130))] {
        let body = format!("{}echo $$ >> pids; exec sleep 60", helper("setsid", "sleep 60"));
        let folder = Folder::new().with_tasks(1).with_solver("slow", &body);
        let mut bench = folder.start_bench(&["suite", "-bslow", "--timeout=100"]);
        eventually(|| folder.log("pids").len() == 2);
        signal_group(&bench, signal);
        assert_eq!(bench.wait().unwrap().code(), status);
        eventually(|| !folder.log("pids").iter().any(|pid| is_running(pid)));
        assert_eq!(folder.runs(&["answer"]), [""; 0]);
    }
}
