//! Obeys an SMT-LIB script of Horn clauses or of separation logic.

use std::fmt;
use std::sync::Arc;
use std::time::{Duration, Instant};

use hornpipe_chc::Strategy;
use hornpipe_logic::heap::Entailment;
use hornpipe_logic::smtlib::{self, Problem};
use hornpipe_logic::{Cause, Diagnostic, HornOutcome, Outcome, Span, System};
use serde::Serialize;

use super::{Input, Task};
use crate::limits::Limits;
use crate::report::Halt;
use crate::sequent::{Detail, Sequent, Verdict, decide};
use crate::solve::solve;
use crate::source::{Source, Sources};

/// What is wanted of [`Task::solve`], beyond what the script asks for.
#[derive(Clone, Copy, Debug, Default)]
pub struct SolveOptions {
    /// A model of satisfiable clauses, or a stack and heap.
    pub model: bool,
    /// A ground derivation for unsatisfiable clauses, or a cyclic proof.
    pub refutation: bool,
    /// [`Said::Evidence`]. A script of Horn clauses, which has none, is then rejected.
    pub heap_evidence: bool,
    /// The one strategy that the Horn engine may use.
    pub engine: Option<Strategy>,
}

/// The answers to a script.
#[derive(Clone, Debug, Serialize)]
pub struct Responses {
    /// One for each `check-sat` or `query`.
    pub answers: Vec<Response>,
}

/// The answer to one `check-sat` or `query`.
#[derive(Clone, Debug, Serialize)]
pub struct Response {
    /// The word that a solver prints.
    pub answer: Satisfiability,
    /// Why it is unknown.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reason: Option<String>,
    /// The model, if one was asked for.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub model: Option<String>,
    /// The refutation, if one was asked for.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub refutation: Option<String>,
}

/// What SMT-LIB calls a `check_sat_response`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Satisfiability {
    /// There is a model, which has been checked; for a `query`, it can be derived.
    Sat,
    /// There is a refutation, which has been checked; for a `query`, it cannot be derived.
    Unsat,
    /// Neither was found.
    Unknown,
}

impl fmt::Display for Satisfiability {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Sat => "sat",
            Self::Unsat => "unsat",
            Self::Unknown => "unknown",
        })
    }
}

/// What a script brings about, as soon as it does.
#[derive(Clone, Copy, Debug)]
pub enum Said<'a> {
    /// An answer, with the reason if it is unknown.
    Answer(Satisfiability, Option<&'a str>),
    /// A model, a refutation or an `echo`, with its line break.
    Text(&'a str),
    /// The key and the value of a `get-info`; `None` if it is not supported.
    Info(&'a str, Option<&'a str>),
    /// Why a command could not be obeyed.
    Error(&'a str),
    /// The proof or the heap for the `check-sat` of this number, which counts from 1.
    Evidence(usize, &'a Verdict),
}

/// Of many problems most need far less than an even share, so one may take this much regardless.
const LEAST_SHARE: Duration = Duration::from_millis(250);
/// How long past the deadline a model or a refutation may take to write.
const LATE_EVIDENCE: Duration = Duration::from_millis(250);

type Command = smtlib::Command<Question>;

/// What a `check-sat` or a `query` asks.
enum Question {
    Horn(Problem),
    /// Holds exactly when the assertions are unsatisfiable.
    Heap(Entailment),
}

/// A question with its outcome.
enum Answered {
    Horn(Arc<System>, Arc<HornOutcome>),
    Heap(Verdict),
}

impl Task {
    /// Answers each `check-sat` or `query` of an SMT-LIB script. They divide the time evenly.
    pub fn solve(&self, script: &Input, options: SolveOptions) -> Result<Responses, Halt> {
        self.solve_aloud(script, options, &mut |_| {})
    }

    /// The same, and `listener` hears what a solver would print.
    pub fn solve_aloud(
        &self,
        script: &Input,
        options: SolveOptions,
        listener: &mut (dyn FnMut(Said) + Send),
    ) -> Result<Responses, Halt> {
        self.work(|| {
            let (sources, commands) = self.read_script(script, options.heap_evidence)?;
            let mut session =
                Session { task: self, options, listener, latest: None, answers: vec![] };
            session.obey(commands, &sources);
            if self.queue.is_last {
                // Freeing a large system would take the process past its deadline.
                std::mem::forget(session.latest);
            }
            Ok(Responses { answers: session.answers })
        })
    }

    fn read_script(
        &self,
        script: &Input,
        wants_proof: bool,
    ) -> Result<(Sources, Vec<Command>), Halt> {
        let Source { name, bytes } = self.read(script)?;
        self.limits.run(move || {
            let text = String::from_utf8(bytes)
                .unwrap_or_else(|error| String::from_utf8_lossy(error.as_bytes()).into_owned());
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
}

/// A script that is being obeyed.
struct Session<'a> {
    task: &'a Task,
    options: SolveOptions,
    listener: &'a mut dyn FnMut(Said),
    latest: Option<Answered>,
    answers: Vec<Response>,
}

impl Session<'_> {
    fn obey(&mut self, commands: Vec<Command>, sources: &Sources) {
        let mut unanswered = commands.iter().filter(|command| is_problem(command)).count() as u32;
        let missing = |span, what| format!("{}: there is no {what}", sources.locate(span));
        let SolveOptions { model, refutation, heap_evidence, .. } = self.options;
        let shows =
            |command: &Command| matches!(command, Command::GetModel(_) | Command::GetProof(_));
        let shows_evidence = model || refutation || heap_evidence || commands.iter().any(shows);
        let detail = if shows_evidence { Detail::Full } else { Detail::Verdict };
        let limits = self.task.limits;
        for command in commands {
            match command {
                Command::Solve(question) => {
                    // A hard problem must leave time for those after it.
                    let least = LEAST_SHARE.min(limits.remaining() / 4);
                    let deadline = Instant::now() + least.max(limits.remaining() / unanswered);
                    self.solve(question, detail, Limits { deadline, ..limits });
                    unanswered -= 1;
                }
                Command::GetModel(span) => {
                    if !self.show_model() {
                        (self.listener)(Said::Error(&missing(span, "model")));
                    }
                }
                Command::GetProof(span) => {
                    if !self.show_refutation() {
                        (self.listener)(Said::Error(&missing(span, "refutation")));
                    }
                }
                Command::GetInfo(key) => self.show_info(&key),
                Command::Echo(text) => (self.listener)(Said::Text(&format!("{text}\n"))),
            }
        }
    }

    fn solve(&mut self, question: Question, detail: Detail, limits: Limits) {
        let queue = &self.task.queue;
        let (response, answered) = match question {
            Question::Horn(Problem { system, sense, .. }) => {
                let system = Arc::new(system);
                let outcome = solve(queue, &system, self.options.engine, limits);
                (
                    Response::new(&outcome, sense.answer(true) == "sat"),
                    Answered::Horn(system, Arc::new(outcome)),
                )
            }
            Question::Heap(goal) => {
                let verdict =
                    decide(queue, &[Sequent::Heap(goal.into())], detail, limits).remove(0);
                if self.options.heap_evidence {
                    (self.listener)(Said::Evidence(self.answers.len() + 1, &verdict));
                }
                (Response::new(&verdict, false), Answered::Heap(verdict))
            }
        };
        (self.listener)(Said::Answer(response.answer, response.reason.as_deref()));
        self.answers.push(response);
        self.latest = Some(answered);
        if self.options.model {
            self.show_model();
        }
        if self.options.refutation {
            self.show_refutation();
        }
    }

    /// Shows the latest model unless it has been shown, and says whether there is one.
    fn show_model(&mut self) -> bool {
        let model = match &self.latest {
            Some(Answered::Horn(system, outcome)) if matches!(**outcome, Outcome::Proved(_)) => {
                self.written(system, outcome)
            }
            Some(Answered::Heap(Outcome::Refuted(model))) => Ok(model.text()),
            _ => return false,
        };
        self.show_once(model, |response| &mut response.model);
        true
    }

    /// The same for the latest refutation.
    fn show_refutation(&mut self) -> bool {
        let refutation = match &self.latest {
            Some(Answered::Horn(system, outcome)) if matches!(**outcome, Outcome::Refuted(_)) => {
                self.written(system, outcome)
            }
            Some(Answered::Heap(Outcome::Proved(proof))) => Ok(proof.text()),
            _ => return false,
        };
        self.show_once(refutation, |response| &mut response.refutation);
        true
    }

    /// The evidence as text, which can be far larger than the problem.
    fn written(&self, system: &Arc<System>, outcome: &Arc<HornOutcome>) -> Result<String, Cause> {
        let (system, outcome) = (Arc::clone(system), Arc::clone(outcome));
        let limits = self.task.limits;
        Limits { deadline: limits.deadline + LATE_EVIDENCE, ..limits }.run(
            move || match &*outcome {
                Outcome::Proved(model) => Ok(smtlib::write_model(&system, model)),
                Outcome::Refuted(steps) => Ok(smtlib::write_derivation(&system, steps)),
                Outcome::Unknown(cause) => Err(cause.clone()),
            },
        )?
    }

    fn show_once(
        &mut self,
        text: Result<String, Cause>,
        field: fn(&mut Response) -> &mut Option<String>,
    ) {
        match (self.answers.last_mut().map(field), text) {
            (Some(shown @ None), Ok(text)) => (self.listener)(Said::Text(shown.insert(text))),
            (Some(None), Err(cause)) => {
                (self.listener)(Said::Error(&format!("the evidence was not written: {cause}")));
            }
            _ => {}
        }
    }

    fn show_info(&mut self, key: &str) {
        let reason = self.answers.last().and_then(|last| last.reason.as_deref());
        let value = match key {
            ":name" => Some("hornpipe"),
            ":version" => Some(env!("CARGO_PKG_VERSION")),
            ":reason-unknown" => Some(reason.unwrap_or_default()),
            _ => None,
        };
        (self.listener)(Said::Info(key, value));
    }
}

impl Response {
    fn new<P, W>(outcome: &Outcome<P, W>, proof_is_sat: bool) -> Self {
        let word = |is_sat| if is_sat { Satisfiability::Sat } else { Satisfiability::Unsat };
        let (answer, reason) = match outcome {
            Outcome::Proved(_) => (word(proof_is_sat), None),
            Outcome::Refuted(_) => (word(!proof_is_sat), None),
            Outcome::Unknown(cause) => (Satisfiability::Unknown, Some(cause.to_string())),
        };
        Self { answer, reason, model: None, refutation: None }
    }
}

fn asking<P>(commands: Vec<smtlib::Command<P>>, question: fn(P) -> Question) -> Vec<Command> {
    commands.into_iter().map(|command| command.map(question)).collect()
}

fn is_problem(command: &Command) -> bool {
    matches!(command, Command::Solve(_))
}
