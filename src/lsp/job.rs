//! Work that goes on while the server answers messages. Each job has a thread and a [`Task`].

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::PathBuf;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::Sender;
use std::sync::{Arc, Mutex, OnceLock};
use std::time::{Duration, Instant};

use hornpipe::internals::{no_thread, roomy_thread};
use hornpipe::report::{Halt, ProgramReport};
use hornpipe::{Budget, Definition, Observer, Progress, Tally, Task, Verifier, VerifyOptions};
use lsp_types::Diagnostic;

use super::diagnostics::Marker;
use super::server::Event;
use super::subject::Subject;

/// The most time for types, invariants and effects. A check that stays unknown takes all of it.
const INFERENCE_TIME: Duration = Duration::from_secs(5);

/// Interim reports may take this long, and beyond that a tenth of the time.
const INTERIM_ALLOWANCE: Duration = Duration::from_millis(50);

pub(super) type JobId = u64;

/// What a job is to find out.
#[derive(Clone, Copy)]
pub(super) enum Work {
    /// The result of each check.
    Check,
    /// What each name stands for.
    Resolve,
    /// Types, invariants and effects.
    Infer,
}

/// What a job has found out.
pub(super) enum Update {
    /// The other files of the program.
    Linked(Vec<PathBuf>),
    /// More checks are settled.
    Advanced(Tally, Option<Results>),
    Checked(Results),
    /// There are none if the program is rejected.
    Resolved(Vec<Definition>),
    Inferred(Result<Box<ProgramReport>, Halt>),
}

/// What is known of the checks of a document.
#[derive(Default)]
pub(super) struct Results {
    /// `None` if it did not come that far.
    pub(super) report: Option<Box<ProgramReport>>,
    pub(super) diagnostics: Vec<Diagnostic>,
}

/// A job that is running. Dropping this cancels it.
pub(super) struct Job {
    pub(super) id: JobId,
    is_cancelled: Arc<AtomicBool>,
}

impl Job {
    pub(super) fn new(id: JobId) -> Self {
        Self { id, is_cancelled: Arc::default() }
    }
}

impl Drop for Job {
    fn drop(&mut self) {
        self.is_cancelled.store(true, Ordering::Relaxed);
    }
}

/// Starts jobs. They share one verifier, and so its workers and what it remembers.
pub(super) struct Jobs {
    verifier: Arc<Verifier>,
    events: Sender<Event>,
    started: JobId,
}

impl Jobs {
    pub(super) fn new(verifier: Verifier, events: Sender<Event>) -> Self {
        Self { verifier: Arc::new(verifier), events, started: 0 }
    }

    pub(super) fn slots(&self) -> usize {
        self.verifier.jobs()
    }

    pub(super) fn start(&mut self, work: Work, subject: Subject) -> Job {
        self.started += 1;
        let job = Job::new(self.started);
        let run = Arc::new(Run {
            id: job.id,
            is_cancelled: Arc::clone(&job.is_cancelled),
            events: self.events.clone(),
            subject,
            marker: OnceLock::new(),
            started: Instant::now(),
            reporting: Mutex::default(),
        });
        let (verifier, shared) = (Arc::clone(&self.verifier), Arc::clone(&run));
        if let Err(error) = roomy_thread().spawn(move || shared.complete(work, &verifier)) {
            run.halt(work, Halt::InternalError { message: no_thread(error).to_string() });
        }
        job
    }
}

/// A job, as its own thread sees it.
struct Run {
    id: JobId,
    is_cancelled: Arc<AtomicBool>,
    events: Sender<Event>,
    subject: Subject,
    /// Set once the files of a check are known.
    marker: OnceLock<Marker>,
    started: Instant,
    /// The time that has gone into interim reports.
    reporting: Mutex<Duration>,
}

impl Run {
    /// Sends exactly one final update, whatever happens.
    fn complete(self: Arc<Self>, work: Work, verifier: &Verifier) {
        let Budget { time, memory } = self.subject.settings.budget;
        let time = if matches!(work, Work::Infer) { time.min(INFERENCE_TIME) } else { time };
        let attempt = || {
            let task = verifier.task(Budget { time, memory }).observed(self.clone());
            match work {
                Work::Check => self.check(&task),
                Work::Resolve => self.resolve(&task),
                Work::Infer => self.infer(&task),
            }
        };
        match catch_unwind(AssertUnwindSafe(attempt)) {
            Ok(Ok(update)) => self.send(update),
            Ok(Err(halt)) => self.halt(work, halt),
            Err(_) => self.halt(work, Halt::InternalError { message: "a thread panicked".into() }),
        }
    }

    fn check(&self, task: &Task) -> Result<Update, Halt> {
        let linked = self.subject.link(task)?;
        let others = self.subject.others(&linked.program);
        self.send(Update::Linked(others.iter().map(|file| file.path().into()).collect()));
        let main = Arc::clone(&self.subject.main);
        let marker = self.marker.get_or_init(|| Marker::new(main, others, linked.warnings));
        let termination = self.subject.settings.termination;
        let found =
            task.verify(&linked.program, VerifyOptions { termination, ..Default::default() })?;
        let diagnostics = marker.all(&found.report);
        Ok(Update::Checked(Results { report: Some(found.report.into()), diagnostics }))
    }

    fn resolve(&self, task: &Task) -> Result<Update, Halt> {
        task.definitions(&self.subject.link(task)?.program).map(Update::Resolved)
    }

    fn infer(&self, task: &Task) -> Result<Update, Halt> {
        let linked = self.subject.link(task)?;
        // Events come only from an external of this name.
        let has_events = (linked.clone().into_files().iter())
            .any(|file| String::from_utf8_lossy(&file.bytes).contains("event"));
        let options = VerifyOptions {
            types: true,
            invariants: true,
            effects: has_events,
            ..Default::default()
        };
        Ok(Update::Inferred(Ok(task.verify(&linked.program, options)?.report.into())))
    }

    fn halt(&self, work: Work, halt: Halt) {
        self.send(match work {
            Work::Check => {
                let Subject { main, open, .. } = &self.subject;
                let unlinked = || Marker::new(Arc::clone(main), open.clone(), Vec::new());
                let diagnostics = vec![self.marker.get_or_init(unlinked).halt(&halt)];
                Update::Checked(Results { report: None, diagnostics })
            }
            Work::Resolve => Update::Resolved(Vec::new()),
            Work::Infer => Update::Inferred(Err(halt)),
        });
    }

    fn send(&self, update: Update) {
        self.events.send(Event::Update(self.id, update)).ok();
    }

    /// A report takes time for every check, and there may be as many reports as checks.
    fn interim(&self, progress: &Progress) -> Option<Results> {
        let (marker, mut spent) = (self.marker.get()?, self.reporting.lock().ok()?);
        if *spent > INTERIM_ALLOWANCE + self.started.elapsed() / 10 {
            return None;
        }
        let started = Instant::now();
        let report = progress.report()?;
        let diagnostics = marker.settled(&report);
        *spent += started.elapsed();
        Some(Results { report: Some(report.into()), diagnostics })
    }
}

impl Observer for Run {
    fn is_cancelled(&self) -> bool {
        self.is_cancelled.load(Ordering::Relaxed)
    }

    fn progress(&self, progress: &Progress) {
        if !self.is_cancelled() {
            self.send(Update::Advanced(progress.tally, self.interim(progress)));
        }
    }
}
