//! What happens when processes die or pipes close.

use std::fs;
use std::io::{Read, Write};
use std::os::unix::process::ExitStatusExt;
use std::process::{Child, Command, Stdio};
use std::time::Duration;

use crate::harness::{BINARY, read};

fn start(arguments: &[&str]) -> Child {
    let mut command = Command::new(BINARY);
    command.args(arguments).stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
    command.spawn().unwrap()
}

fn feed(child: &mut Child, script: &str) {
    child.stdin.take().unwrap().write_all(script.as_bytes()).unwrap();
}

/// Waits until `count` children of `parent` have each had a tenth of a second of processor time.
pub(crate) fn busy_workers(parent: &mut Child, count: usize) -> Vec<u32> {
    loop {
        assert_eq!(parent.try_wait().unwrap(), None, "it ended before its workers were busy");
        let busy = fs::read_dir("/proc").unwrap().filter_map(|entry| {
            let pid: u32 = entry.ok()?.file_name().to_str()?.parse().ok()?;
            let status = fs::read_to_string(format!("/proc/{pid}/stat")).ok()?;
            let fields: Vec<_> = status.rsplit_once(") ")?.1.split(' ').collect();
            let (its_parent, ticks): (u32, u64) =
                (fields[1].parse().ok()?, fields[11].parse().ok()?);
            (its_parent == parent.id() && ticks >= 10).then_some(pid)
        });
        match busy.collect::<Vec<_>>() {
            workers if workers.len() >= count => return workers,
            _ => std::thread::sleep(Duration::from_millis(20)),
        }
    }
}

pub(crate) fn signal(pid: u32, signal: i32) {
    // SAFETY: `kill` takes no pointers.
    assert_eq!(unsafe { libc::kill(pid as libc::pid_t, signal) }, 0);
}

#[test]
fn no_worker_outlives_its_parent() {
    for ending in [libc::SIGTERM, libc::SIGKILL] {
        let mut parent = start(&["solve", "--jobs", "2", "--timeout", "86400"]);
        feed(&mut parent, &read("problems/ackermann.smt2"));
        busy_workers(&mut parent, 2);
        signal(parent.id(), ending);
        // Workers share standard error, so it closes only when the last of them is gone.
        parent.stderr.take().unwrap().read_to_end(&mut Vec::new()).unwrap();
        assert_eq!(parent.wait().unwrap().signal(), Some(ending));
    }
}

#[test]
fn a_crash_costs_its_own_obligation_alone() {
    let mut parent = start(&["solve", "--engine", "spacer", "--timeout", "86400"]);
    let (endless, easy) = (read("problems/ackermann.smt2"), read("problems/double.smt2"));
    feed(&mut parent, &format!("{endless}(reset){easy}"));
    signal(busy_workers(&mut parent, 1)[0], libc::SIGKILL);
    let output = parent.wait_with_output().unwrap();
    assert_eq!(String::from_utf8_lossy(&output.stdout), "unknown\nsat\n");
    assert!(String::from_utf8_lossy(&output.stderr).contains("the worker crashed"));
}

#[test]
fn the_deadline_holds_while_the_input_never_ends() {
    let mut parent = start(&["verify", "-", "--timeout", "0.1"]);
    let _open = parent.stdin.take();
    assert_eq!(parent.wait().unwrap().code(), Some(3));
}

#[test]
fn a_closed_pipe_ends_the_run_quietly() {
    // Other tests start processes too, and these hold a copy of every pipe for a moment. The
    // answers fill the pipe, so writing them cannot end before it is really closed.
    let mut parent = start(&["solve"]);
    drop(parent.stdout.take());
    feed(&mut parent, &format!("(echo \"{}\")(check-sat)", "x".repeat(1 << 20)));
    let output = parent.wait_with_output().unwrap();
    assert_eq!((output.status.code(), output.stderr), (Some(141), vec![]));
}
