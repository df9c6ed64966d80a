//! The queue's side of a worker process.

use std::fs::File;
use std::io::{self, Write};
use std::os::fd::{AsRawFd, OwnedFd};
use std::os::unix::net::UnixStream;
use std::os::unix::process::ExitStatusExt;
use std::path::Path;
use std::process::{Command, ExitStatus, Stdio};
use std::sync::LazyLock;

use hornpipe_logic::{Cause, HornOutcome};

use super::serve::{Start, serve_from};
use super::wire::{self, Budget, Message, Question};
use super::{Answer, Finding, Reply};
use crate::memory::kills_for_memory;

/// The argument that asks a program to be a worker. It carries the version, as the protocol is
/// not stable between versions.
pub(crate) const WORKER_ARGUMENT: &str = concat!("--worker-", env!("CARGO_PKG_VERSION"));

static KILLS_BEFORE_US: LazyLock<u64> = LazyLock::new(kills_for_memory);

/// A worker process, which is ended when this is dropped.
#[derive(Debug)]
pub(super) struct Worker {
    /// `None` once the process has been waited for, after which its number may be another's.
    pid: Option<libc::pid_t>,
    socket: UnixStream,
}

impl Worker {
    pub(super) fn spawn(program: &Path) -> io::Result<Self> {
        let (socket, theirs) = UnixStream::pair()?;
        let child = Command::new(program)
            .arg(WORKER_ARGUMENT)
            .stdin(OwnedFd::from(theirs))
            .stdout(Stdio::null())
            .spawn()?;
        Ok(Self { pid: Some(child.id() as libc::pid_t), socket })
    }

    /// Makes a worker from a copy of this process.
    ///
    /// # Safety
    /// The process must have one thread, and no other worker.
    pub(super) unsafe fn fork(start: Start) -> io::Result<Self> {
        let (socket, theirs) = UnixStream::pair()?;
        let null = File::options().write(true).open("/dev/null")?;
        // SAFETY: with one thread, the child inherits no lock that is held.
        match unsafe { libc::fork() } {
            -1 => Err(io::Error::last_os_error()),
            0 => {
                drop(socket);
                // SAFETY: both sources are open, and nothing borrows the standard streams.
                unsafe {
                    libc::dup2(theirs.as_raw_fd(), libc::STDIN_FILENO);
                    libc::dup2(null.as_raw_fd(), libc::STDOUT_FILENO);
                }
                serve_from(start)
            }
            pid => Ok(Self { pid: Some(pid), socket }),
        }
    }

    /// A second handle on the socket. Shutting it down ends the worker and interrupts [`Self::ask`].
    pub(super) fn line(&self) -> io::Result<UnixStream> {
        self.socket.try_clone()
    }

    /// Sends an encoded goal and waits for the answer. An error means that the worker is gone.
    pub(super) fn ask(
        &mut self,
        budget: Budget,
        goal: &[u8],
        notice: impl Fn(Finding),
        solve: impl Fn(Question) -> HornOutcome,
    ) -> Reply {
        self.converse(budget, goal, notice, solve).map_err(|error| match self.end() {
            Some(status)
                if status.signal() == Some(libc::SIGKILL)
                    && kills_for_memory() > *KILLS_BEFORE_US =>
            {
                Cause::OutOfMemory
            }
            Some(status) if status.code() == Some(wire::OUT_OF_MEMORY) => Cause::OutOfMemory,
            Some(status) => Cause::Crashed(status.to_string()),
            None => Cause::Crashed(error.to_string()),
        })
    }

    fn converse(
        &self,
        budget: Budget,
        goal: &[u8],
        notice: impl Fn(Finding),
        solve: impl Fn(Question) -> HornOutcome,
    ) -> io::Result<Answer> {
        wire::send(&self.socket, &budget)?;
        let sent = (&self.socket).write_all(goal);
        // Read while the first worker works, and long before any could run out of memory.
        LazyLock::force(&KILLS_BEFORE_US);
        sent?;
        loop {
            match wire::receive(&self.socket)? {
                Message::Finding(finding) => notice(finding),
                Message::Question(question) => wire::send(&self.socket, &solve(question))?,
                Message::Answer(answer) => return Ok(answer),
            }
        }
    }

    /// Whether the process is still there to be asked.
    pub(super) fn is_alive(&mut self) -> bool {
        self.wait(libc::WNOHANG);
        self.pid.is_some()
    }

    /// Ends the process without waiting for it.
    pub(super) fn kill(&self) {
        if let Some(pid) = self.pid {
            // SAFETY: the number is that of a child which has not been waited for.
            unsafe { libc::kill(pid, libc::SIGKILL) };
        }
    }

    fn end(&mut self) -> Option<ExitStatus> {
        self.kill();
        self.wait(0)
    }

    fn wait(&mut self, flags: libc::c_int) -> Option<ExitStatus> {
        let mut status = 0;
        // SAFETY: the pointer is to a live integer.
        let waited = unsafe { libc::waitpid(self.pid?, &raw mut status, flags) };
        if waited != 0 {
            self.pid = None;
        }
        (waited > 0).then(|| ExitStatus::from_raw(status))
    }
}

impl Drop for Worker {
    fn drop(&mut self) {
        self.end();
    }
}
