//! `hornpipe solve`

use std::io;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Instant;

use clap::Args;
use hornpipe::Limits;
use hornpipe::queue::{Attempt, Queue};
use hornpipe::report::{Findings, Halt, Status};
use hornpipe::sequent::{Detail, Layout, Sequent, Verdict, decide, render};
use hornpipe::source::{STANDARD_INPUT, Sources, printable};
use hornpipe_logic::heap::Entailment;
use hornpipe_logic::smtlib::{self, Problem};
use hornpipe_logic::{Diagnostic, HornOutcome, Outcome, Span, System};
use hornpipe_syntax::Source;
use serde::Serialize;

use super::common::{self, Common, Engine, Format};
use super::output::{self, OutputFile};

type Command = smtlib::Command<Question>;

/// What a `check-sat` or a `query` asks.
enum Question {
    Horn(Problem),
    /// Holds exactly when the assertions are unsatisfiable.
    Heap(Entailment),
}

/// A question with its outcome.
enum Answered {
    Horn(Arc<System>, HornOutcome),
    Heap(Verdict),
}

#[derive(Args)]
pub(crate) struct Solve {
    /// The script; `-` is standard input
    #[arg(default_value = STANDARD_INPUT)]
    file: PathBuf,
    /// Print a model of satisfiable clauses, or a stack and heap
    #[arg(long)]
    model: bool,
    /// Print a ground derivation for unsatisfiable clauses, or a cyclic proof
    #[arg(long)]
    refutation: bool,
    /// For separation logic, write proofs and heaps: JSON to a .json file, Graphviz to a .dot file, else text
    #[arg(long, value_name = "FILE")]
    proof: Option<PathBuf>,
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
        let output =
            self.proof.as_ref().map(|path| OutputFile::new(path, [&self.file])).transpose()?;
        let mut session = Session {
            options: self,
            latest: None,
            answers: vec![],
            attempts: vec![],
            evidence: String::new(),
        };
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
        if let Some(output) = output.filter(|_| !session.evidence.is_empty()) {
            output.write(session.evidence)?;
        }
        match &report.result {
            Findings::Found(_) => Ok(Status::Success),
            Findings::Halted(halt) => Ok(self.halt(halt)?),
        }
    }

    fn read(&self, limits: Limits) -> Result<(Sources, Vec<Command>), Halt> {
        let Source { name, bytes } = common::read(&self.file, limits)?;
        let wants_proof = self.proof.is_some();
        limits.run(move || {
            let text = String::from_utf8_lossy(&bytes).into_owned();
            let commands = if smtlib::is_heap_script(&text) {
                smtlib::read_heap(&text, 0).map(|commands| asking(commands, Question::Heap))
            } else if wants_proof {
                let hint = "for Horn clauses, give `--model` or `--refutation`";
                return Err(Halt::rejected(format!("`--proof` is for separation logic; {hint}")));
            } else {
                smtlib::read(&text, 0).map(|commands| asking(commands, Question::Horn))
            };
            let commands = commands.and_then(|commands| {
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
    latest: Option<Answered>,
    answers: Vec<Response>,
    attempts: Vec<Attempt>,
    /// What `--proof` is to write.
    evidence: String,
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
        let Solve { model, refutation, proof, .. } = self.options;
        let shows =
            |command: &Command| matches!(command, Command::GetModel(_) | Command::GetProof(_));
        let shows_evidence = *model || *refutation || proof.is_some() || commands.iter().any(shows);
        let detail = if shows_evidence { Detail::Full } else { Detail::Verdict };
        for command in commands {
            match command {
                Command::Solve(question) => {
                    // A hard problem must leave time for those after it.
                    let deadline = Instant::now() + limits.remaining() / unanswered;
                    self.solve(question, detail, queue, Limits { deadline, ..limits })?;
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

    fn solve(
        &mut self,
        question: Question,
        detail: Detail,
        queue: &Queue,
        limits: Limits,
    ) -> io::Result<()> {
        let options = self.options;
        let ((answer, reason), answered, attempts) = match question {
            Question::Horn(Problem { system, sense, .. }) => {
                let system = Arc::new(system);
                let (outcome, attempts) =
                    hornpipe::solve(queue, &system, options.engine.strategy, limits);
                let words = [true, false].map(|has_model| sense.answer(has_model));
                (answer(&outcome, words), Answered::Horn(system, outcome), attempts)
            }
            Question::Heap(goal) => {
                let (mut verdicts, attempts) =
                    decide(queue, &[Sequent::Heap(goal.into())], detail, limits);
                let verdict = verdicts.remove(0);
                if let Some(path) = &options.proof {
                    let title = format!("the entailment of check-sat {}", self.answers.len() + 1);
                    self.evidence += &render(&title, &verdict, Layout::of(path));
                }
                (answer(&verdict, ["unsat", "sat"]), Answered::Heap(verdict), attempts)
            }
        };
        match &reason {
            Some(reason) => options.say_unknown(reason)?,
            None => options.say(&format!("{answer}\n"))?,
        }
        self.attempts.extend(attempts);
        self.answers.push(Response { answer, reason, model: None, refutation: None });
        self.latest = Some(answered);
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
        let model = match &self.latest {
            Some(Answered::Horn(system, Outcome::Proved(model))) => {
                smtlib::write_model(system, model)
            }
            Some(Answered::Heap(Outcome::Refuted(model))) => model.text(),
            _ => return Ok(false),
        };
        self.show_once(model, |response| &mut response.model)
    }

    /// The same for the latest refutation.
    fn show_refutation(&mut self) -> io::Result<bool> {
        let refutation = match &self.latest {
            Some(Answered::Horn(system, Outcome::Refuted(steps))) => {
                smtlib::write_derivation(system, steps)
            }
            Some(Answered::Heap(Outcome::Proved(proof))) => proof.text(),
            _ => return Ok(false),
        };
        self.show_once(refutation, |response| &mut response.refutation)
    }

    fn show_once(
        &mut self,
        text: String,
        field: fn(&mut Response) -> &mut Option<String>,
    ) -> io::Result<bool> {
        if let Some(shown @ None) = self.answers.last_mut().map(field) {
            self.options.say(shown.insert(text))?;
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

fn asking<P>(commands: Vec<smtlib::Command<P>>, question: fn(P) -> Question) -> Vec<Command> {
    commands.into_iter().map(|command| command.map(question)).collect()
}

/// The word for an outcome, given those for proved and for refuted, and the reason if it is unknown.
fn answer<P, W>(
    outcome: &Outcome<P, W>,
    [proved, refuted]: [&'static str; 2],
) -> (&'static str, Option<String>) {
    match outcome {
        Outcome::Proved(_) => (proved, None),
        Outcome::Refuted(_) => (refuted, None),
        Outcome::Unknown(cause) => ("unknown", Some(cause.to_string())),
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
