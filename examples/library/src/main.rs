//! Grades answers to an exercise by verifying each, and then solves some Horn clauses.

use std::error::Error;

use hornpipe::report::{CheckResult, Verdict};
use hornpipe::{Budget, Input, Program, SolveOptions, Verifier, VerifyOptions, Worker};

const CLAIM: &str = "let main n = assert (sum n >= n)";

const ANSWERS: [&str; 3] = [
    "let rec sum n = if n <= 0 then 0 else n + sum (n - 1)",
    "let rec sum n = if n <= 1 then 0 else n + sum (n - 1)",
    "let rec sum n = if n <= 0 then 0 else n +. sum (n - 1)",
];

const CLAUSES: &str = "
    (declare-fun even (Int) Bool)
    (assert (even 0))
    (assert (forall ((n Int)) (=> (even n) (even (+ n 2)))))
    (assert (not (even 7)))
    (check-sat)";

fn main() -> Result<(), Box<dyn Error>> {
    // This comes first, as the workers are copies of this program.
    let verifier = Verifier::new(Worker::this_program()?);
    for (number, answer) in (1..).zip(ANSWERS) {
        println!("answer {number}: {}", grade(&verifier, answer));
    }
    let task = verifier.task(Budget::default());
    let solved = task.solve(&Input::text("even.smt2", CLAUSES), SolveOptions::default())?;
    println!("clauses: {}", solved.answers[0].answer);
    Ok(())
}

fn grade(verifier: &Verifier, answer: &str) -> String {
    let program = Program::new(Input::text("answer.ml", format!("{answer}\n{CLAIM}")));
    let task = verifier.task(Budget::default());
    let report = match task.verify(&program, VerifyOptions::default()) {
        Ok(found) => found.report,
        Err(halt) => return halt.to_string(),
    };
    let failure = report.checks.iter().find_map(|check| match &check.result {
        CheckResult::Fails(run) => run.call.as_deref(),
        _ => None,
    });
    match report.verdict {
        Verdict::Safe => "right".into(),
        Verdict::Unsafe => format!("wrong on `{}`", failure.unwrap_or("the top level")),
        Verdict::Unknown => "not decided".into(),
    }
}
