//! Runs the back ends on one task, and works out what each has answered.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::time::Duration;

use hornpipe_logic::{Cause, smtlib};

use super::{Answer, Plan, Run, Task};
use crate::Verifier;
use crate::backend::keeper::{Finished, Job, Quota};
use crate::backend::response::Response;
use crate::backend::{Adapter, Backend, Keeper};
use crate::project::Kind;
use crate::queue::{self, Goal};
use crate::source::read_text;

/// Exporting and checking are not timed. They get a run's time limit, or this if it is more.
pub(super) const LEAST_UNTIMED: Duration = Duration::from_secs(10);

/// They get a run's memory too, or this.
pub(super) const LEAST_UNTIMED_MEGABYTES: u64 = 1024;

/// One slot for runs.
pub(super) struct Runner<'a> {
    plan: &'a Plan,
    verifier: &'a Verifier,
    host: &'a str,
    keeper: Keeper,
}

/// What the Horn back ends are given.
struct Clauses {
    script: String,
    /// `None` if they were exported, and so over-approximate the task.
    file: Option<PathBuf>,
}

/// An answer, whether it has been checked, and a note.
#[derive(Clone)]
struct Finding(Answer, bool, String);

impl Finding {
    fn unchecked(answer: Answer, note: impl Into<String>) -> Self {
        Self(answer, false, note.into())
    }
}

impl From<Cause> for Finding {
    fn from(cause: Cause) -> Self {
        match cause {
            Cause::Timeout => Self::unchecked(Answer::Timeout, ""),
            Cause::OutOfMemory => Self::unchecked(Answer::Memout, ""),
            Cause::Crashed(why) => Self::unchecked(Answer::Error, why),
            Cause::GaveUp(why) | Cause::Unconfirmed(why) => Self::unchecked(Answer::Unknown, why),
        }
    }
}

impl<'a> Runner<'a> {
    pub(super) fn new(plan: &'a Plan, verifier: &'a Verifier, host: &'a str) -> Self {
        Self { plan, verifier, host, keeper: Keeper::default() }
    }

    /// The runs of the back ends at `positions` on `task`. Each takes place when it is asked for.
    pub(super) fn runs(&mut self, task: &Task, positions: &[usize]) -> impl Iterator<Item = Run> {
        let (mut clauses, digest) = (None, task.digest());
        positions.iter().map(move |position| {
            let backend = &self.plan.backends[*position];
            let run = if backend.adapter == Adapter::Hornpipe {
                self.whole(task, backend)
            } else {
                match clauses.get_or_insert_with(|| self.clauses(task)) {
                    Ok(clauses) => self.horn(task, backend, clauses),
                    Err(verdict) => self.record(task, backend, verdict.clone(), None),
                }
            };
            Run { digest: Some(digest.clone()), ..run }
        })
    }

    fn whole(&mut self, task: &Task, backend: &Backend) -> Run {
        let has_engine = backend.command.iter().any(|word| word.starts_with("--engine"));
        if has_engine && (task.is_for("check-heap") || task.argument(&[Kind::Pointers]).is_some()) {
            let verdict = Finding::unchecked(Answer::Unsupported, "the task takes no `--engine`");
            return self.record(task, backend, verdict, None);
        }
        let limits = self.plan.limits;
        let mut command: Vec<_> =
            backend.words(limits.quota(), limits.cores).map(Into::into).collect();
        command.insert(1, task.arguments[0].clone());
        command.extend_from_slice(&task.arguments[1..]);
        let folder = task.folder.clone();
        let job = Job { command, folder, input: None, quota: limits.quota() };
        let finished = self.keeper.run(&job);
        let verdict = own_verdict(&finished, task.is_for("solve"));
        self.record(task, backend, verdict, Some((&job, &finished)))
    }

    fn horn(&mut self, task: &Task, backend: &Backend, Clauses { script, file }: &Clauses) -> Run {
        let limits = self.plan.limits;
        let job = backend.job(script, file.clone(), limits.quota(), limits.cores);
        let finished = self.keeper.run(&job);
        let verdict = match finished.response() {
            _ if backend.adapter.is_hornpipe() => own_verdict(&finished, true),
            Response::Verdict(word, printed) => self.confirm(word, script, printed),
            Response::Unknown => Finding::unchecked(Answer::Unknown, ""),
            Response::Stopped(cause) => cause.into(),
        };
        let verdict = match (file, verdict) {
            (None, Finding(Answer::Sat, checked, note)) => Finding(Answer::Proved, checked, note),
            (None, Finding(Answer::Unsat, ..)) => {
                Finding::unchecked(Answer::Unknown, "unsat, on clauses that over-approximate")
            }
            (_, verdict) => verdict,
        };
        self.record(task, backend, verdict, Some((&job, &finished)))
    }

    /// Checks, in a worker, the model that follows an external solver's verdict.
    fn confirm(&self, word: &str, script: &str, printed: &str) -> Finding {
        let answer = if word == "sat" { Answer::Sat } else { Answer::Unsat };
        if answer == Answer::Unsat && !printed.contains("define-fun") {
            return Finding::unchecked(answer, "refutations are not checked");
        } else if printed.trim().is_empty() {
            return Finding::unchecked(answer, "no model was printed");
        }
        let Quota { wall, memory, .. } = self.untimed();
        let goal = Goal::Confirm { script: script.into(), printed: printed.into() };
        let task = self.verifier.task(crate::Budget { time: wall, memory });
        let why = match task.queue.ask(goal, task.limits) {
            Ok(queue::Answer::Confirmed(Ok(meant))) if meant == word => {
                return Finding(answer, true, String::new());
            }
            Ok(queue::Answer::Confirmed(Ok(meant))) => format!("its model shows `{meant}`"),
            Ok(queue::Answer::Confirmed(Err(Cause::Unconfirmed(why)))) => why,
            Ok(other) => format!("in checking the model, {other}"),
            Err(cause) => format!("in checking the model, {cause}"),
        };
        Finding::unchecked(answer, why)
    }

    fn untimed(&self) -> Quota {
        let Quota { wall, memory, .. } = self.plan.limits.quota();
        let memory = memory.max(LEAST_UNTIMED_MEGABYTES << 20);
        Quota { wall: wall.max(LEAST_UNTIMED), cpu: Duration::MAX, memory }
    }

    fn clauses(&mut self, task: &Task) -> Result<Clauses, Finding> {
        let unsupported = |why: &str| Err(Finding::unchecked(Answer::Unsupported, why));
        let rest = &task.arguments[1..];
        if task.is_for("solve")
            && let Some(file) = task.argument(&[Kind::Script]).or(rest.first())
        {
            let file = Path::new(&task.folder).join(file);
            let script = read_text(&file).map_err(|error| {
                Cause::Crashed(format!("cannot read {}: {error}", file.display()))
            })?;
            return match smtlib::is_heap_script(&script) {
                true => unsupported("separation logic is not Horn"),
                false => Ok(Clauses { script, file: Some(file) }),
            };
        }
        if rest.iter().any(|word| word == "--termination") {
            unsupported("termination is not Horn")
        } else if task.argument(&[Kind::Ocaml, Kind::Horus]).is_some() {
            self.export(task, rest)
        } else {
            unsupported("the task has no Horn clauses")
        }
    }

    fn export(&mut self, task: &Task, arguments: &[OsString]) -> Result<Clauses, Finding> {
        let program = std::env::current_exe().map_err(|error| Cause::Crashed(error.to_string()))?;
        let quota = self.untimed();
        let limits = [
            format!("--timeout={}", quota.wall.as_secs_f64()),
            format!("--memory={}", quota.memory >> 20),
        ];
        let command =
            [&[program.into(), "export".into()], arguments, &limits.map(Into::into)].concat();
        let finished =
            self.keeper.run(&Job { command, folder: task.folder.clone(), input: None, quota });
        match finished.ending.code() {
            Some(0) => Ok(Clauses { script: finished.stdout, file: None }),
            // That is no error of the back end, which has not been run.
            _ => Err(Finding::unchecked(Answer::Unsupported, finished.failure("no export"))),
        }
    }

    fn record(
        &self,
        task: &Task,
        backend: &Backend,
        Finding(answer, checked, note): Finding,
        ran: Option<(&Job, &Finished)>,
    ) -> Run {
        let used = ran.map(|(_, finished)| finished.used).unwrap_or_default();
        let seconds = |time: Duration| time.as_micros() as f64 / 1e6;
        Run {
            suite: task.suite.clone(),
            case: task.case.clone(),
            expected: task.expected,
            digest: None,
            backend: backend.name.clone(),
            answer,
            checked,
            note,
            wall_seconds: seconds(used.wall),
            cpu_seconds: seconds(used.cpu),
            memory_mb: ((used.memory * 10) >> 20) as f64 / 10.0,
            ending: ran.map_or("not started".into(), |(_, finished)| finished.ending.to_string()),
            command: ran.map(|(job, _)| job.shown()).unwrap_or_default(),
            host: self.host.into(),
        }
    }
}

/// What hornpipe has answered: by its exit status or, as a solver, by its last verdict.
fn own_verdict(finished: &Finished, is_solver: bool) -> Finding {
    if let Some(cause) = finished.limit() {
        return cause.into();
    }
    let mut lines = finished.stdout.lines().rev();
    let last = lines.find(|line| ["sat", "unsat", "unknown"].contains(line));
    let checked = |answer| Finding(answer, true, String::new());
    match (finished.ending.code(), is_solver, last) {
        (Some(0), true, Some("sat")) => checked(Answer::Sat),
        (Some(0), true, Some("unsat")) => checked(Answer::Unsat),
        (Some(0), false, _) => checked(Answer::Proved),
        (Some(1), false, _) => checked(Answer::Refuted),
        (Some(2), ..) => Finding::unchecked(Answer::Rejected, finished.excerpt()),
        (Some(0), true, Some(_)) | (Some(3), ..) => {
            // hornpipe stops itself at the limits, a moment before the keeper would.
            let says = |cause: &Cause| {
                [&finished.stdout, &finished.stderr]
                    .iter()
                    .any(|text| text.contains(&cause.to_string()))
            };
            let limit = [Cause::OutOfMemory, Cause::Timeout].into_iter().find(says);
            limit.unwrap_or(Cause::GaveUp(finished.excerpt())).into()
        }
        _ => Finding::unchecked(Answer::Error, finished.failure("no verdict")),
    }
}
