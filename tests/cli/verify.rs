//! `hornpipe verify`

use serde_json::json;

use crate::harness::{Folder, Ran, hornpipe, read, twins, verify};

#[test]
fn safe_programs_are_proved() {
    let safe: Vec<_> = twins().into_iter().map(|(safe, _)| safe).collect();
    let arguments: Vec<_> = ["verify"].into_iter().chain(safe.iter().map(String::as_str)).collect();
    insta::assert_snapshot!(hornpipe(&arguments).expect(0));
}

#[test]
fn their_twins_are_refuted() {
    // The summaries are left out: what else is proved in the short time after a failure can vary.
    let errors = twins().into_iter().map(|(_, broken)| {
        let report = hornpipe(&["verify", &broken]).expect(1);
        let blocks = report.split_inclusive('\n').filter(|line| !line.starts_with(&broken));
        let blocks = blocks.collect::<String>().replace("\nFile ", "\n\0File ");
        blocks.split('\0').filter(|block| !block.contains("\nUnknown: ")).collect::<String>()
    });
    insta::assert_snapshot!(errors.collect::<Vec<_>>().join("\n"));
}

const MIXED: &str = "\
let unused x = assert (x > 0)
let main a b =
  if a > 0 then assert (a + 1 > 1);
  if a = 1 then assert (b <> 2);
  a / b
";

/// After a failure the other checks get little time, which a busy machine may not make use of.
fn verify_mixed(options: &[&str]) -> Ran {
    let mut runs = std::iter::repeat_with(|| verify(MIXED, options)).take(20);
    runs.find(|ran| !ran.stdout.contains("unknown")).unwrap()
}

#[test]
fn each_check_has_its_own_result() {
    insta::assert_snapshot!(verify_mixed(&[]).expect(1));
}

#[test]
fn json_has_every_check() {
    let mut report = verify_mixed(&["--format", "json"]).json(1);
    // Rungs race, so which of them proves a check can vary.
    assert!(std::mem::replace(&mut report["checks"][1]["by"], json!("a rung")).is_string());
    insta::assert_snapshot!(serde_json::to_string_pretty(&report).unwrap());
}

#[test]
fn unused_checks_leave_a_program_safe() {
    let report =
        verify("let unused () = assert false\nlet main () = ()", &["--format=json"]).json(0);
    assert_eq!(report["checks"][0]["result"], "unused");
}

#[test]
fn a_program_without_inputs_is_decided_by_its_run() {
    let program = |value| format!("let () = assert (12345 lxor 54321 = {value})");
    assert_eq!(verify(program(58376), &["--format=json"]).json(0)["checks"][0]["by"], "run");
    verify(program(58377), &[]).expect(1);
    verify("let () = assert (read_int () <> 58376)", &[]).expect(1);
}

#[test]
fn unknown_says_which_check_why_and_what_would_help() {
    let report =
        verify(read("problems/ackermann.ml"), &["--timeout", "2", "--format=json"]).json(3);
    let check = &report["checks"][0];
    assert_eq!((&check["result"], &check["location"]["line"]), (&json!("unknown"), &json!(3)));
    assert!(check["reason"].as_str().unwrap().contains("time limit"), "{check}");
    assert!(check["help"].as_str().unwrap().contains("--timeout"), "{check}");
}

#[test]
fn integers_wrap_on_request() {
    let program = "let main x = assert (x + 1 > x)";
    assert!(verify(program, &[]).expect(0).contains("integers are mathematical"));
    assert!(verify(program, &["--int63"]).expect(1).contains("main 4611686018427387903"));
}

#[test]
fn another_entry_can_be_named() {
    let program = "let invert x = 100 / x\nlet main () = invert 5";
    verify(program, &[]).expect(0);
    assert!(verify(program, &["--entry", "invert"]).expect(1).contains("invert 0"));
    assert!(verify(program, &["--entry", "absent"]).rejection().contains("absent"));
}

#[test]
fn a_failure_in_a_module_is_shown_in_its_own_file() {
    let folder = Folder::new()
        .with("ratio.ml", "let make a b = a / b\n")
        .with("safe.ml", "let main a = Ratio.make a 2\n")
        .with("broken.ml", "let main a = Ratio.make 2 a\n");
    folder.hornpipe(&["verify", "--with", "ratio.ml", "safe.ml"]).expect(0);
    insta::assert_snapshot!(
        folder.hornpipe(&["verify", "--with", "ratio.ml", "broken.ml"]).expect(1)
    );
}

#[test]
fn types_speak_of_the_programs_own_functions() {
    let report = hornpipe(&["verify", "programs/iter.ml", "--types"]).expect(0);
    assert!(report.contains("val add : ") && report.contains("val iter : "), "{report}");
}

#[test]
fn the_way_a_file_was_saved_makes_no_difference() {
    let program = read("programs/iter_broken.ml");
    let clean = verify(&program, &[]);
    assert_eq!(verify(program.replace('\n', "\r\n"), &[]), clean);
    assert_eq!(verify(format!("\u{feff}{program}"), &[]), clean);
    assert_eq!(verify([program.as_bytes(), b"(* caf\xe9 *)"].concat(), &[]), clean);
}
