//! Work ends when it is no longer wanted, and no process is left behind.

use std::path::Path;
use std::process::{Command, Stdio};
use std::time::Duration;

use serde_json::{Value, json};

use super::editor::{A, Editor};
use super::{ENDLESS, SAFE};
use crate::processes::{busy_workers, signal};

fn at_work(mut editor: Editor) -> Editor {
    editor.open(A, ENDLESS);
    busy_workers(&mut editor.server, 1);
    editor
}

/// Waits until neither the server nor a worker has been running at ten looks in a row.
fn wait_for_rest(editor: &Editor) {
    let server = editor.server.id().to_string();
    let is_running = |process: &Path| {
        let status = std::fs::read_to_string(process.join("stat")).unwrap_or_default();
        let is_worker =
            status.rsplit_once(") ").and_then(|(_, it)| it.split(' ').nth(1)) == Some(&server);
        let threads = std::fs::read_dir(process.join("task")).into_iter().flatten().flatten();
        let mut states =
            threads.filter_map(|it| std::fs::read_to_string(it.path().join("stat")).ok());
        (is_worker || process.ends_with(&server)) && states.any(|state| state.contains(") R "))
    };
    let mut looks = 0;
    while looks < 10 {
        let mut processes = std::fs::read_dir("/proc").unwrap().flatten();
        looks = if processes.any(|it| is_running(&it.path())) { 0 } else { looks + 1 };
        std::thread::sleep(Duration::from_millis(10));
    }
}

#[test]
fn stale_work_is_cancelled() {
    let endings: [fn(&mut Editor); 3] = [
        |editor| assert_eq!(editor.replace(A, SAFE).verdict(A), "safe"),
        |editor| assert_eq!(editor.close(A).results(A), [] as [Value; 0]),
        |editor| assert_eq!(editor.ask("shutdown", Value::Null).get("error"), None),
    ];
    for end in endings {
        let mut editor = at_work(Editor::new());
        end(&mut editor);
        wait_for_rest(&editor);
        assert_eq!(editor.server.try_wait().unwrap(), None);
    }
}

#[test]
fn no_worker_outlives_the_server() {
    let mut editor = at_work(Editor::new());
    editor.hang_up();
    assert_eq!(editor.ending(), (Some(1), String::new()));
    let mut editor = at_work(Editor::new());
    signal(editor.server.id(), libc::SIGKILL);
    assert_eq!(editor.ending(), (None, String::new()));
}

#[test]
fn the_server_does_not_outlive_an_editor_whose_pipe_stays_open() {
    let mut process = Command::new("cat").stdin(Stdio::piped()).spawn().unwrap();
    let params = json!({ "capabilities": {}, "processId": process.id() });
    let mut editor = at_work(Editor::launch(&[]).initialized(params));
    process.wait().unwrap();
    assert_eq!(editor.ending(), (Some(1), String::new()));
}

#[test]
fn a_worker_that_crashes_does_not_harm_the_server() {
    let mut editor = Editor::new();
    editor.open(A, ENDLESS);
    let worker = busy_workers(&mut editor.server, 1)[0];
    // SAFETY: `kill` takes no pointers. It may fail, as the worker's slice may just have ended.
    unsafe { libc::kill(worker as libc::pid_t, libc::SIGKILL) };
    let other = "file:///nowhere/b.ml";
    assert_eq!(editor.close(A).open(other, SAFE).verdict(other), "safe");
}
