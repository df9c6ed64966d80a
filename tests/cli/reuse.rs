//! Large programs are verified in pieces, and a verifier that is kept reuses the unchanged ones.

use hornpipe::report::{CheckResult, Findings, ProgramReport, Verdict};
use hornpipe::{Verifier, VerifyOptions};
use itertools::Itertools;

use crate::harness::{Folder, read, tool};
use crate::library::{AMPLE, program, verifier};

/// The report, and the attempts for which a solver had to work.
fn verify(verifier: &Verifier, text: &str, termination: bool) -> (ProgramReport, Vec<String>) {
    let (task, program) = (verifier.task(AMPLE), program(text));
    let found = task.verify(&program, VerifyOptions { termination, ..VerifyOptions::default() });
    let report = task.report(&program.main, found.map(|found| found.report));
    let Findings::Found(results) = report.result else { panic!("{report:?}") };
    let solved = report.attempts.into_iter().filter(|it| it.result.starts_with("sat"));
    (results, solved.map(|attempt| attempt.title).collect())
}

/// Functions `f0`, `f1`, ..., each with a loop and a check, and `step` for all of them to use.
fn functions(count: usize) -> String {
    let one = |n| {
        format!(
            "let rec sum{n} n = if n <= 0 then {n} else step (sum{n} (n - 1))\n\
             let f{n} n = assert (sum{n} n >= {n})\n"
        )
    };
    "let step x = x + 1\n".to_string() + &(0..count).map(one).join("")
}

/// The same under one entry.
fn under_main(count: usize) -> String {
    functions(count)
        + "let main () = "
        + &(0..count).map(|n| format!("f{n} (read_int ())")).join("; ")
}

fn failing_lines(report: &ProgramReport) -> Vec<usize> {
    let failing =
        report.checks.iter().filter(|check| matches!(check.result, CheckResult::Fails(_)));
    failing.map(|check| check.location.line).collect()
}

#[test]
fn only_what_an_edit_touches_is_solved_again() {
    for text in [functions(40), under_main(24)] {
        let verifier = verifier();
        let (report, solved) = verify(&verifier, &text, false);
        assert_eq!(report.verdict, Verdict::Safe);
        assert!(solved.len() >= 24, "{solved:?}");

        let moved = format!("(* Two more\n lines. *)\n{text}");
        let (report, solved) = verify(&verifier, &moved, false);
        assert_eq!((report.verdict, report.checks[0].location.line), (Verdict::Safe, 5));
        assert_eq!(solved, [""; 0]);

        let (report, solved) = verify(&verifier, &text.replace("then 7 ", "then 8 "), false);
        assert_eq!(report.verdict, Verdict::Safe);
        assert!((1..=4).contains(&solved.len()), "{solved:?}");
    }
}

#[test]
fn an_edit_that_breaks_a_check_is_seen_wherever_it_is() {
    for text in [functions(40), under_main(24)] {
        let verifier = verifier();
        verify(&verifier, &text, false);
        let broken = text.replace("then 7 ", "then 6 ");
        assert_eq!(failing_lines(&verify(&verifier, &broken, false).0), [17]);
        assert_eq!(failing_lines(&verify(&verifier, &format!("\n{broken}"), false).0), [18]);
        let (report, _) = verify(&verifier, &text.replace("x + 1", "x - 1"), false);
        assert_eq!(report.verdict, Verdict::Unsafe);
        assert_eq!(verify(&verifier, &text, false).0.verdict, Verdict::Safe);
    }
}

#[test]
fn a_line_number_that_the_program_looks_at_is_part_of_it() {
    let by_pattern = "Assert_failure (_, line, _) -> line = 1";
    for handler in [by_pattern, "e -> e = Assert_failure (\"a.ml\", 1, 26)"] {
        let text = format!("let main () = assert (try assert (1 = 2); true with {handler})");
        let verifier = verifier();
        assert_eq!(verify(&verifier, &text, false).0.verdict, Verdict::Safe);
        assert_eq!(verify(&verifier, &format!("\n{text}"), false).0.verdict, Verdict::Unsafe);
    }
}

#[test]
fn a_check_counts_as_proved_only_if_it_is_so_for_every_entry() {
    let shared = "let half n = assert (n >= 0); n / 2\nlet careful n = half (abs n)\n";
    let text = format!("{shared}{}", functions(40));
    assert_eq!(verify(&verifier(), &text, false).0.verdict, Verdict::Safe);
    let (report, _) = verify(&verifier(), &format!("{text}let careless n = half n"), false);
    assert_eq!(failing_lines(&report), [1]);
}

#[test]
fn each_part_has_the_whole_top_level() {
    let text = format!("let limit = ref 1\n{}let check () = assert (!limit = 1)\n", functions(40));
    assert_eq!(verify(&verifier(), &text, false).0.verdict, Verdict::Safe);
    let (report, _) = verify(&verifier(), &format!("{text}let spoilt = (limit := 2; 0)"), false);
    assert_eq!(report.verdict, Verdict::Unsafe);
}

#[test]
fn termination_is_remembered_with_its_measures() {
    let (verifier, text) = (verifier(), functions(40));
    verify(&verifier, &text, false);
    for _ in 0..2 {
        let (report, _) = verify(&verifier, &text, true);
        assert_eq!((report.verdict, report.checks.len()), (Verdict::Safe, 80));
        assert_eq!(report.measures.len(), 40);
    }
    let (report, _) = verify(&verifier, &text.replace("sum7 (n - 1)", "sum7 n"), true);
    assert_eq!(failing_lines(&report), [16]);
}

#[test]
fn the_models_of_single_checks_are_one_model_of_all_the_clauses() {
    let folder = Folder::new().with("a.ml", under_main(24));
    let ran = folder.hornpipe(&["verify", "a.ml", "--stats", "--certificate", "out"]);
    assert!(ran.stderr.contains("check 24 in"), "{ran:?}");
    let certificate = folder.read("out").unwrap();
    let Some(checked) = tool("cvc5", &["--lang=smt2"], &certificate) else { return };
    assert_eq!(checked.expect(0), "unsat\n".repeat(certificate.matches("(check-sat)").count()));
}

#[test]
fn programs_of_300_lines_are_proved() {
    for name in ["toolkit", "weather", "depot"] {
        let (report, _) = verify(&verifier(), &read(&format!("editing/{name}.ml")), false);
        assert_eq!(report.verdict, Verdict::Safe, "{name}");
    }
}
