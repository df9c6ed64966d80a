//! Times the library on the files that are named: once with a new verifier, and once more with it.

use std::error::Error;
use std::time::Instant;

use hornpipe::report::Halt;
use hornpipe::{Budget, Input, Program, SolveOptions, Task, Verifier, VerifyOptions, Worker};

fn main() -> Result<(), Box<dyn Error>> {
    let worker = Worker::this_program()?;
    // Cargo adds `--bench`.
    for file in std::env::args().skip(1).filter(|argument| !argument.starts_with("--")) {
        let verifier = Verifier::new(worker.clone());
        for turn in ["first", "again"] {
            let started = Instant::now();
            let answer = answer(&verifier.task(Budget::default()), &file)?;
            println!("{file}, {turn}: {answer} in {:.3} s", started.elapsed().as_secs_f64());
        }
    }
    Ok(())
}

fn answer(task: &Task, file: &str) -> Result<String, Halt> {
    let input = Input::file(file);
    Ok(if file.ends_with(".smt2") {
        task.solve(&input, SolveOptions::default())?.answers[0].answer.to_string()
    } else {
        format!("{:?}", task.verify(&Program::new(input), VerifyOptions::default())?.report.verdict)
    })
}
