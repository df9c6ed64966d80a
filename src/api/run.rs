//! Interprets an OCaml program.

use hornpipe_core::Chooser;
use hornpipe_core::interpret::{self, Ending, Expected, Question, Source as Asker, Stop};
use hornpipe_logic::Int;

use super::{Program, Task};
use crate::report::{CheckReport, Events, Halt, RunEnding, RunReport, Warning};
use crate::source::{Source, Sources};

/// Integers that nothing bounds are drawn from this far on either side of zero.
const SPREAD: i64 = 100;

/// More than any machine takes.
const MOST_STEPS_PER_NANOSECOND: u64 = 2;

impl Task {
    /// Runs the top level of an OCaml program and calls its entry, checking contracts on the way.
    ///
    /// Each argument is an OCaml expression. `read_int ()` reads standard input, and `seed` decides
    /// all other choices.
    pub fn run(
        &self,
        program: &Program,
        arguments: &[String],
        seed: u64,
    ) -> Result<RunReport, Halt> {
        let files = self.read_ocaml(program)?.files().to_vec();
        let (options, arguments) = (program.options(), arguments.to_vec());
        // A run that is abandoned at the deadline must end by itself, unless the process does.
        let steps = match self.queue.is_last {
            true => u64::MAX,
            false => self.limits.remaining().as_nanos() as u64 * MOST_STEPS_PER_NANOSECOND,
        };
        self.limits.run(move || {
            let program = hornpipe_syntax::compile_call(&files, &options, &arguments);
            let written = arguments.iter().filter(|text| !hornpipe_syntax::is_definition(text));
            let written = written.map(|text| as_argument(text)).collect();
            let arguments = arguments.into_iter().zip(1..).map(|(text, number)| Source {
                name: format!("argument {number}"),
                bytes: text.into(),
            });
            let sources = Sources::new(files.into_iter().chain(arguments).collect());
            let program = program.map_err(|diagnostic| Halt::located(diagnostic, &sources))?;

            let entry = (!program.entries.is_empty()).then_some(0);
            let limits = interpret::Limits { steps, ..Default::default() };
            let mut random = fastrand::Rng::with_seed(seed);
            let source = |asked: &Question| answer(asked, &mut random);
            let (ending, trace) = interpret::run_with_trace(&program, entry, limits, source);
            let ending = match ending {
                Ending::Returned(value) => RunEnding::Returned { value },
                Ending::Failed(mut failure, _) => {
                    // The arguments are part of the program here, not inputs to it.
                    failure.entry.iter_mut().for_each(|call| call.arguments.clone_from(&written));
                    let check = Box::new(CheckReport::failed(&program, &failure, &sources));
                    RunEnding::Failed { check }
                }
                Ending::Stopped(Stop::Exited) => RunEnding::Exited,
                Ending::Stopped(Stop::Unanswered) => {
                    return Err(Halt::rejected("read_int finds no integer on standard input"));
                }
                Ending::Stopped(stop @ Stop::Discarded) => {
                    return Err(Halt::rejected(stop.to_string()));
                }
                Ending::Stopped(stop) => RunEnding::Unknown { message: stop.to_string() },
            };
            let (trace, warnings) = (Events::new(&trace), Warning::all(&program, &sources));
            Ok(RunReport { ending, trace, warnings })
        })?
    }
}

/// An expression as it is written after a function.
fn as_argument(text: &str) -> String {
    let is_atom = text.starts_with(['~', '?']) || text.chars().all(char::is_alphanumeric);
    if is_atom { text.into() } else { format!("({text})") }
}

fn answer(question: &Question, random: &mut fastrand::Rng) -> Option<Int> {
    if *question.source == Asker::Chooser(Chooser::ReadInt) {
        return std::io::stdin().lines().next()?.ok()?.trim().parse().ok();
    }
    Some(Int::from(match question.expected {
        Expected::Int => random.i64(-SPREAD..=SPREAD),
        Expected::Below(bound) => random.i64(0..bound),
        Expected::Bool => random.i64(0..=1),
        Expected::Char => random.alphanumeric() as i64,
        Expected::Float => random.f64().to_bits() as i64,
        Expected::Length => random.i64(0..8),
        Expected::Constructor(_) | Expected::Alias(_) => 0,
    }))
}
