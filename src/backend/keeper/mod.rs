//! Runs other programs within limits, and leaves nothing of them behind.
//!
//! A *keeper* is a process that runs one [`Job`] at a time. Orphans among the job's descendants
//! become its children, so none gets away by leaving its process group. It is a process of its own
//! so that it can still clean up after its owner has been killed.

mod family;
mod serve;

use std::ffi::OsString;
use std::fmt;
use std::io;
use std::net::Shutdown;
use std::os::fd::OwnedFd;
use std::os::unix::net::UnixStream;
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::process::{Child, Command, ExitStatus, Stdio};
use std::time::Duration;

use serde::{Deserialize, Serialize};

pub use self::serve::keep;
use crate::queue::wire;

/// The argument that asks the program to be a keeper, by calling [`keep`].
pub const KEEPER_ARGUMENT: &str = concat!("--keeper-", env!("CARGO_PKG_VERSION"));

/// Stands, in an argument, for the file that holds a job's [`Input`].
pub(crate) const FILE: &str = "{file}";

/// The most that a job may print, on both streams together.
const OUTPUT_BYTES: usize = 64 << 20;

/// The most processes that a job may have at once.
const PROCESSES: usize = 512;

/// What all the processes of a job may use together.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Quota {
    pub(crate) wall: Duration,
    pub(crate) cpu: Duration,
    /// Resident bytes.
    pub(crate) memory: u64,
}

/// A command to run.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Job {
    /// The program and its arguments.
    pub(crate) command: Vec<OsString>,
    pub(crate) folder: OsString,
    pub(crate) input: Option<Input>,
    pub(crate) quota: Quota,
}

/// An SMT-LIB script.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) enum Input {
    File(OsString),
    /// It lies in a temporary file for as long as the job runs.
    Text(String),
}

/// Why a job is over.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) enum Ending {
    /// Its first process ended, with this raw wait status.
    Exited(i32),
    OutOfTime,
    OutOfCpu,
    OutOfMemory,
    Flooded,
    TooManyProcesses,
    /// It could not be started or watched.
    Failed(String),
}

/// What came of a job.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Finished {
    pub(crate) ending: Ending,
    pub(crate) stdout: String,
    pub(crate) stderr: String,
    pub(crate) used: Quota,
}

impl Job {
    /// The command as text. A temporary file has no name yet, and keeps its placeholder.
    pub(crate) fn shown(&self) -> Vec<String> {
        let file = match &self.input {
            Some(Input::File(path)) => path.to_string_lossy(),
            _ => FILE.into(),
        };
        self.command.iter().map(|word| word.to_string_lossy().replace(FILE, &file)).collect()
    }
}

impl Ending {
    /// The exit status, if the job ended by itself and not by a signal.
    pub(crate) fn code(&self) -> Option<i32> {
        let Self::Exited(status) = self else { return None };
        ExitStatus::from_raw(*status).code()
    }
}

impl fmt::Display for Ending {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Exited(status) => ExitStatus::from_raw(*status).fmt(f),
            Self::OutOfTime => f.write_str("the wall-clock limit was reached"),
            Self::OutOfCpu => f.write_str("the CPU limit was reached"),
            Self::OutOfMemory => f.write_str("the memory limit was reached"),
            Self::Flooded => write!(f, "it printed more than {} MB", OUTPUT_BYTES >> 20),
            Self::TooManyProcesses => write!(f, "it had more than {PROCESSES} processes"),
            Self::Failed(why) => f.write_str(why),
        }
    }
}

impl Finished {
    fn failed(error: &io::Error) -> Self {
        Self {
            ending: Ending::Failed(format!("cannot run it: {error}")),
            stdout: String::new(),
            stderr: String::new(),
            used: Quota::default(),
        }
    }
}

/// The owner's side of a keeper, which is started when it is first needed.
#[derive(Debug, Default)]
pub struct Keeper(Option<Process>);

#[derive(Debug)]
struct Process {
    child: Child,
    socket: UnixStream,
}

impl Keeper {
    pub(crate) fn run(&mut self, job: &Job) -> Finished {
        self.ask(job).unwrap_or_else(|error| Finished::failed(&error))
    }

    fn ask(&mut self, job: &Job) -> io::Result<Finished> {
        let process = self.0.take().map_or_else(Process::spawn, Ok)?;
        wire::send(&process.socket, job)?;
        let finished =
            wire::receive(&process.socket).map_err(|_| io::Error::other("its keeper died"))?;
        self.0 = Some(process);
        Ok(finished)
    }
}

impl Process {
    fn spawn() -> io::Result<Self> {
        let (socket, theirs) = UnixStream::pair()?;
        let child = Command::new(std::env::current_exe()?)
            .arg(KEEPER_ARGUMENT)
            .stdin(OwnedFd::from(theirs))
            .stdout(Stdio::null())
            // What kills the owner's group must not kill the keeper.
            .process_group(0)
            .spawn()?;
        Ok(Self { child, socket })
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        self.socket.shutdown(Shutdown::Both).ok();
        self.child.wait().ok();
    }
}
