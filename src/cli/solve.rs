//! `hornpipe solve`

use std::io;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Instant;

use clap::Args;
use hornpipe::Limits;
use hornpipe::queue::{Attempt, Queue};
use hornpipe::report::{Findings, Halt, Status};
use hornpipe::source::{STANDARD_INPUT, Sources, printable};
use hornpipe_logic::smtlib::{self, Command, Problem};
use hornpipe_logic::{Diagnostic, HornOutcome, Outcome, Span, System};
use hornpipe_syntax::Source;
use serde::Serialize;

use super::common::{self, Common, Engine, Format};
use super::output;

#[derive(Args)]
pub(crate) struct Solve {
    /// The script; `-` is standard input
    #[arg(default_value = STANDARD_INPUT)]
    file: PathBuf,
    /// Print a model of satisfiable clauses
    #[arg(long)]
    model: bool,
    /// Print a ground derivation for unsatisfiable clauses
    #[arg(long)]
    refutation: bool,
    #[command(flatten)]
    engine: Engine,
    #[command(flatten)]
    pub(super) common: Common,
}

#[derive(Default, Serialize)]
struct Responses {
    answers: Vec<Response>,
}

/// The answer to one `check-sat` or `query`.
#[derive(Serialize)]
struct Response {
    answer: &'static str,
    #[serde(skip_serializing_if = "Option::is_none")]
    reason: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    model: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    refutation: Option<String>,
}

impl Solve {
    pub(super) fn execute(&self, queue: &Queue) -> anyhow::Result<Status> {
        let started = Instant::now();
        let limits = self.common.limits(started);
        let mut session =
            Session { options: self, latest: None, answers: vec![], attempts: vec![] };
        let result = match self.read(limits) {
            Ok((sources, commands)) => {
                session.obey(commands, &sources, queue, limits)?;
                Ok(Responses { answers: session.answers })
            }
            Err(halt) => Err(halt),
        };
        // The process is about to end, and freeing a large system would take it past the deadline.
        std::mem::forget(session.latest);
        let report = self.engine.report(&self.file, started, result, session.attempts);
        match self.common.format {
            Format::Json => common::print_json(&report)?,
            Format::Text => output::remark(&report.timeline()),
        }
        match &report.result {
            Findings::Found(_) => Ok(Status::Success),
            Findings::Halted(halt) => Ok(self.halt(halt)?),
        }
    }

    fn read(&self, limits: Limits) -> Result<(Sources, Vec<Command>), Halt> {
        let Source { name, bytes } = common::read(&self.file, limits)?;
        limits.run(move || {
            let text = String::from_utf8_lossy(&bytes).into_owned();
            let commands = smtlib::read(&text, 0).and_then(|commands| {
                let end = text.trim_end().len() as u32;
                let at_end = Span { file: 0, start: end, end };
                (commands.iter().any(is_problem).then_some(commands))
                    .ok_or_else(|| Diagnostic::new(at_end, "the script has no `(check-sat)`"))
            });
            let sources = Sources::new(vec![Source { name, bytes: text.into() }]);
            let commands = commands.map_err(|error| Halt::located(error, &sources))?;
            Ok((sources, commands))
        })?
    }

    fn halt(&self, halt: &Halt) -> io::Result<Status> {
        match halt {
            Halt::Rejected { message, location: Some(place) } => {
                self.say(&error(&format!("{place}: {message}")))?;
            }
            Halt::Rejected { message, .. } | Halt::InternalError { message } => {
                self.say(&error(message))?;
            }
            Halt::Unknown { message } => {
                self.say_unknown(message)?;
                return Ok(Status::Success);
            }
        }
        Ok(halt.status())
    }

    /// Responds as a solver does, unless JSON is wanted.
    fn say(&self, text: &str) -> io::Result<()> {
        if self.common.format == Format::Text { output::print(text) } else { Ok(()) }
    }

    fn say_unknown(&self, reason: &str) -> io::Result<()> {
        self.say("unknown\n")?;
        output::remark(&format!("; {reason}\n"));
        Ok(())
    }
}

/// A script that is being obeyed.
struct Session<'a> {
    options: &'a Solve,
    latest: Option<(Arc<System>, HornOutcome)>,
    answers: Vec<Response>,
    attempts: Vec<Attempt>,
}

impl Session<'_> {
    fn obey(
        &mut self,
        commands: Vec<Command>,
        sources: &Sources,
        queue: &Queue,
        limits: Limits,
    ) -> io::Result<()> {
        let mut unanswered = commands.iter().filter(|command| is_problem(command)).count() as u32;
        let missing = |span, what| error(&format!("{}: there is no {what}", sources.locate(span)));
        for command in commands {
            match command {
                Command::Solve(problem) => {
                    // A hard problem must leave time for those after it.
                    let deadline = Instant::now() + limits.remaining() / unanswered;
                    self.solve(problem, queue, Limits { deadline, ..limits })?;
                    unanswered -= 1;
                }
                Command::GetModel(span) => {
                    if !self.show_model()? {
                        self.options.say(&missing(span, "model"))?;
                    }
                }
                Command::GetProof(span) => {
                    if !self.show_refutation()? {
                        self.options.say(&missing(span, "refutation"))?;
                    }
                }
                Command::GetInfo(key) => self.options.say(&self.info(&key))?,
                Command::Echo(text) => self.options.say(&format!("{text}\n"))?,
            }
        }
        Ok(())
    }

    fn solve(&mut self, problem: Problem, queue: &Queue, limits: Limits) -> io::Result<()> {
        let options = self.options;
        let system = Arc::new(problem.system);
        let (outcome, attempts) = hornpipe::solve(queue, &system, options.engine.strategy, limits);
        let (answer, reason) = match &outcome {
            Outcome::Proved(_) => (problem.sense.answer(true), None),
            Outcome::Refuted(_) => (problem.sense.answer(false), None),
            Outcome::Unknown(cause) => ("unknown", Some(cause.to_string())),
        };
        match &reason {
            Some(reason) => options.say_unknown(reason)?,
            None => options.say(&format!("{answer}\n"))?,
        }
        self.attempts.extend(attempts);
        self.answers.push(Response { answer, reason, model: None, refutation: None });
        self.latest = Some((system, outcome));
        if options.model {
            self.show_model()?;
        }
        if options.refutation {
            self.show_refutation()?;
        }
        Ok(())
    }

    /// Prints the latest model unless it has been printed, and says whether there is one.
    fn show_model(&mut self) -> io::Result<bool> {
        let (Some((system, Outcome::Proved(model))), Some(response)) =
            (&self.latest, self.answers.last_mut())
        else {
            return Ok(false);
        };
        if response.model.is_none() {
            self.options.say(response.model.insert(smtlib::write_model(system, model)))?;
        }
        Ok(true)
    }

    /// The same for the latest refutation.
    fn show_refutation(&mut self) -> io::Result<bool> {
        let (Some((system, Outcome::Refuted(steps))), Some(response)) =
            (&self.latest, self.answers.last_mut())
        else {
            return Ok(false);
        };
        if response.refutation.is_none() {
            self.options
                .say(response.refutation.insert(smtlib::write_derivation(system, steps)))?;
        }
        Ok(true)
    }

    fn info(&self, key: &str) -> String {
        let value = match key {
            ":name" => "hornpipe",
            ":version" => env!("CARGO_PKG_VERSION"),
            ":reason-unknown" => {
                self.answers.last().and_then(|last| last.reason.as_deref()).unwrap_or_default()
            }
            _ => return "unsupported\n".into(),
        };
        format!("({key} {})\n", quoted(value))
    }
}

fn is_problem(command: &Command) -> bool {
    matches!(command, Command::Solve(_))
}

fn error(message: &str) -> String {
    format!("(error {})\n", quoted(message))
}

/// An SMT-LIB string on one line, so that no part of it can be taken for an answer.
fn quoted(text: &str) -> String {
    format!("\"{}\"", printable(text).replace('"', "\"\"").replace('\n', " "))
}
