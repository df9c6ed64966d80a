//! The library, in a program that is not `hornpipe`.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use hornpipe::report::{CheckResult, Halt, Verdict};
use hornpipe::{
    Budget, Input, Observer, Program, Progress, Satisfiability, SolveOptions, Verifier,
    VerifyOptions, Worker,
};

use crate::harness::{BINARY, read};

pub(crate) const AMPLE: Budget = Budget { time: Duration::from_secs(3600), memory: 1 << 40 };

pub(crate) fn verifier() -> Verifier {
    Verifier::new(Worker::at(BINARY))
}

pub(crate) fn program(text: &str) -> Program {
    Program::new(Input::text("a.ml", text))
}

fn verdict(text: &str, budget: Budget) -> Result<Verdict, Halt> {
    let found = verifier().task(budget).verify(&program(text), VerifyOptions::default())?;
    Ok(found.report.verdict)
}

#[test]
fn source_and_clauses_go_in_and_outcomes_come_out() {
    assert_eq!(verdict("\u{feff}let main x = assert (abs x >= 0)", AMPLE), Ok(Verdict::Safe));
    assert_eq!(verdict("let main x = assert (abs x > 0)", AMPLE), Ok(Verdict::Unsafe));
    let rejection = verdict("let main x = y", AMPLE).unwrap_err().to_string();
    assert!(rejection.starts_with("File \"a.ml\", line 1, characters 13-14: "), "{rejection}");

    let options = SolveOptions { model: true, ..SolveOptions::default() };
    for (name, answer) in
        [("double", Satisfiability::Sat), ("double_broken", Satisfiability::Unsat)]
    {
        let script = Input::text("a.smt2", read(&format!("problems/{name}.smt2")));
        let response = verifier().task(AMPLE).solve(&script, options).unwrap().answers.remove(0);
        assert_eq!(response.answer, answer);
        assert_eq!(response.model.is_some(), answer == Satisfiability::Sat);
    }
}

#[test]
fn a_worker_that_cannot_be_started_is_named() {
    let task = Verifier::new(Worker::at("/no/such/worker")).task(AMPLE);
    let halt = task.verify(&program("let x = 1"), VerifyOptions::default()).unwrap_err();
    assert!(halt.to_string().contains("cannot start /no/such/worker"), "{halt}");
}

#[test]
fn the_memory_of_the_host_does_not_count() {
    let held = std::hint::black_box(vec![1u8; 600 << 20]);
    let looping = program("let () = for _ = 1 to 300_000 do () done");
    let task = verifier().task(Budget { memory: 500 << 20, ..AMPLE });
    assert!(task.run(&looping, &[], 0).is_ok());
    drop(held);
}

#[test]
fn the_stack_of_the_host_is_not_used() {
    let nested =
        format!("{}(> x 0){}", "(and (> x 1) (or (> x 2) ".repeat(1500), "))".repeat(1500));
    let deep = format!("let main x = assert ({}x{} > x)", "1 + (".repeat(3000), ")".repeat(3000));
    let script = format!(
        "(declare-fun p (Int) Bool) (assert (forall ((x Int)) (=> {nested} (p x)))) (check-sat)"
    );
    let work = move || {
        let options = VerifyOptions { certificate: true, ..VerifyOptions::default() };
        let verifier = verifier();
        let found = verifier.task(AMPLE).verify(&program(&deep), options).unwrap();
        let solved = verifier.task(AMPLE).solve(&Input::text("a", script), SolveOptions::default());
        (found.certificate().is_some(), solved.unwrap().answers[0].answer)
    };
    let thread = std::thread::Builder::new().stack_size(128 << 10).spawn(work).unwrap();
    assert_eq!(thread.join().unwrap(), (true, Satisfiability::Sat));
}

/// Cancels once some check is proved, and keeps which were.
#[derive(Default)]
struct Impatient {
    has_seen_enough: AtomicBool,
    proved: Mutex<Vec<bool>>,
}

impl Observer for Impatient {
    fn is_cancelled(&self) -> bool {
        self.has_seen_enough.load(Ordering::Relaxed)
    }

    fn progress(&self, progress: &Progress) {
        let checks = progress.report().unwrap().checks;
        let proved = checks.iter().map(|it| matches!(it.result, CheckResult::Proved { .. }));
        *self.proved.lock().unwrap() = proved.collect();
        self.has_seen_enough.store(progress.tally.settled > 0, Ordering::Relaxed);
    }
}

#[test]
fn an_observer_sees_early_results_and_can_cancel_the_rest() {
    let text = "let main x y z =
        assert (abs x >= 0);
        if x > 0 && y > 0 && z > 0 then assert (x * x * x + y * y * y <> z * z * z)";
    let observer = Arc::new(Impatient::default());
    let task = verifier().task(AMPLE).observed(observer.clone());
    let halt = task.verify(&program(text), VerifyOptions::default()).unwrap_err();
    assert_eq!(halt.to_string(), "it was cancelled");
    assert_eq!(*observer.proved.lock().unwrap(), [true, false]);
}
