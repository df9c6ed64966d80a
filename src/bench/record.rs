//! The lines of a results file. Users keep these files: `docs/bench.md` fixes their format.

use std::fmt;
use std::fs;
use std::time::{Duration, SystemTime};

use hornpipe_logic::counted;
use itertools::Itertools;
use serde::{Deserialize, Serialize};

use super::Plan;
use crate::backend::keeper::Quota;

/// Adding a field, or a kind of line, does not change it.
pub(super) const VERSION: u32 = 1;

/// One line, which holds one record.
#[derive(Debug, Serialize, Deserialize)]
pub(super) struct Line {
    pub(super) version: u32,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) session: Option<Session>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) machine: Option<Machine>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) run: Option<Run>,
}

impl Line {
    const EMPTY: Self = Self { version: VERSION, session: None, machine: None, run: None };

    pub(super) fn encode(&self) -> Vec<u8> {
        let mut bytes = serde_json::to_vec(self).expect("plain data can be serialised");
        bytes.push(b'\n');
        bytes
    }
}

impl From<Session> for Line {
    fn from(session: Session) -> Self {
        Self { session: Some(session), ..Self::EMPTY }
    }
}

impl From<Machine> for Line {
    fn from(machine: Machine) -> Self {
        Self { machine: Some(machine), ..Self::EMPTY }
    }
}

impl From<Run> for Line {
    fn from(run: Run) -> Self {
        Self { run: Some(run), ..Self::EMPTY }
    }
}

/// One call of `hornpipe bench`.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Session {
    /// When it began, in seconds since 1970.
    pub(super) started: u64,
    /// hornpipe's version.
    pub(super) hornpipe: String,
    /// Its command line.
    pub(super) command: Vec<String>,
    /// The names of its suites.
    pub(super) suites: Vec<String>,
    /// The limits on each run.
    pub(super) limits: RunLimits,
    /// The back ends.
    pub(super) backends: Vec<Solver>,
    /// The number of runs that it asks for, with those that were done before.
    pub(super) planned: usize,
}

impl Session {
    /// This process, about to carry out `plan`.
    pub(super) fn new(plan: &Plan) -> Self {
        let solvers = plan.backends.iter().map(|backend| Solver {
            name: backend.name.clone(),
            version: backend.version.clone(),
            command: backend.command.clone(),
        });
        Self {
            started: SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().as_secs(),
            hornpipe: env!("CARGO_PKG_VERSION").into(),
            command: std::env::args_os().map(|word| word.to_string_lossy().into()).collect(),
            suites: plan.pending.iter().map(|(task, _)| &task.suite).unique().cloned().collect(),
            limits: plan.limits,
            backends: solvers.collect(),
            planned: plan.runs(),
        }
    }
}

/// What all the processes of one run may use together.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct RunLimits {
    /// Wall-clock time.
    pub wall_seconds: f64,
    /// CPU time.
    pub cpu_seconds: f64,
    /// Resident memory.
    pub memory_mb: u64,
    /// The cores that a back end is told it has.
    pub cores: usize,
}

impl RunLimits {
    pub(super) fn quota(self) -> Quota {
        let [wall, cpu] = [self.wall_seconds, self.cpu_seconds].map(Duration::from_secs_f64);
        Quota { wall, cpu, memory: self.memory_mb << 20 }
    }
}

impl fmt::Display for RunLimits {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { wall_seconds, cpu_seconds, memory_mb, cores } = self;
        let cores = counted(*cores, "core");
        write!(f, "{wall_seconds} s wall clock, {cpu_seconds} s CPU, {memory_mb} MB, {cores}")
    }
}

/// A back end, as it is recorded.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(super) struct Solver {
    /// What the user calls it.
    pub(super) name: String,
    /// What it says its version is.
    pub(super) version: String,
    /// The program and its arguments, with placeholders.
    pub(super) command: Vec<String>,
}

/// A computer on which runs took place.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(super) struct Machine {
    /// Its name.
    pub(super) host: String,
    /// The model of its processor.
    pub(super) cpu: String,
    /// Its logical cores.
    pub(super) cores: u64,
    /// Its memory.
    pub(super) memory_mb: u64,
    /// Its kernel and architecture.
    pub(super) system: String,
}

impl Machine {
    pub(super) fn this() -> Self {
        // SAFETY: `utsname` is plain bytes, which `uname` fills with strings that end in zero.
        let [host, kernel, release, architecture] = unsafe {
            let mut name = std::mem::zeroed::<libc::utsname>();
            libc::uname(&raw mut name);
            [name.nodename, name.sysname, name.release, name.machine].map(|field| {
                std::ffi::CStr::from_ptr(field.as_ptr()).to_string_lossy().into_owned()
            })
        };
        let [cores, pages, page] =
            [libc::_SC_NPROCESSORS_ONLN, libc::_SC_PHYS_PAGES, libc::_SC_PAGESIZE]
                // SAFETY: `sysconf` only reads.
                .map(|name| unsafe { libc::sysconf(name) } as u64);
        let processors = fs::read_to_string("/proc/cpuinfo").unwrap_or_default();
        let model =
            processors.lines().find_map(|line| line.strip_prefix("model name")?.split_once(':'));
        Self {
            host,
            cpu: model.map_or(&*architecture, |(_, model)| model.trim()).into(),
            cores,
            memory_mb: (pages * page) >> 20,
            system: format!("{kernel} {release} {architecture}"),
        }
    }
}

/// One back end on one task.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Run {
    /// The task's suite.
    pub(super) suite: String,
    /// The task's name in it.
    pub(super) case: String,
    /// The task's label.
    pub(super) expected: Option<Answer>,
    /// Of the task's files. A file of results need not have it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(super) digest: Option<String>,
    /// The back end's name.
    pub(super) backend: String,
    /// What came of it.
    pub(super) answer: Answer,
    /// Whether evidence for the answer has passed a checker.
    pub(super) checked: bool,
    /// Why there is no answer, or why it is unconfirmed.
    pub(super) note: String,
    /// Wall-clock time.
    pub(super) wall_seconds: f64,
    /// The CPU time of all its processes.
    pub(super) cpu_seconds: f64,
    /// The peak of their resident memory.
    pub(super) memory_mb: f64,
    /// How the first process ended, or why it was stopped.
    pub(super) ending: String,
    /// The program and its arguments.
    pub(super) command: Vec<String>,
    /// The [`Machine`].
    pub(super) host: String,
}

/// What a run comes to. The first five can also be labels.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(super) enum Answer {
    /// The program is safe, or the goal holds.
    Proved,
    /// It is not, or does not.
    Refuted,
    /// The answer to an SMT-LIB script.
    Sat,
    /// The other one.
    Unsat,
    /// The input is at fault.
    Rejected,
    /// The back end gave up.
    Unknown,
    /// It reached the limit on wall-clock or CPU time.
    Timeout,
    /// It reached the limit on memory.
    Memout,
    /// It crashed, printed no verdict, or was stopped for another reason.
    Error,
    /// The task is not of a kind that the back end takes, so it was not run.
    Unsupported,
}

impl Answer {
    /// Those that can be labels.
    pub(super) const LABELS: [Self; 5] =
        [Self::Proved, Self::Refuted, Self::Sat, Self::Unsat, Self::Rejected];

    /// Whether it decides the task.
    pub(super) fn is_definite(self) -> bool {
        matches!(self, Self::Proved | Self::Refuted | Self::Sat | Self::Unsat)
    }

    pub(super) fn name(self) -> &'static str {
        match self {
            Self::Proved => "proved",
            Self::Refuted => "refuted",
            Self::Sat => "sat",
            Self::Unsat => "unsat",
            Self::Rejected => "rejected",
            Self::Unknown => "unknown",
            Self::Timeout => "timeout",
            Self::Memout => "memout",
            Self::Error => "error",
            Self::Unsupported => "unsupported",
        }
    }
}
