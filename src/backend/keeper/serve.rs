//! The keeper's side: starts a job, reads its output, and ends it at a limit.

use std::ffi::OsString;
use std::io::{self, PipeReader, Read};
use std::os::fd::{AsFd, AsRawFd, RawFd};
use std::os::unix::net::UnixStream;
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use signal_hook::consts::{SIGCHLD, SIGHUP, SIGINT, SIGTERM};
use signal_hook::low_level::pipe;

use super::family::{Census, Family};
use super::{Ending, FILE, Finished, Input, Job, OUTPUT_BYTES, PROCESSES, Quota};
use crate::queue::{exit_now, wire};

/// How often a job's processes are measured.
const POLL: Duration = Duration::from_millis(20);

/// Runs the jobs that arrive on standard input, which is a socket, until it is closed.
pub fn keep() -> ! {
    exit_now(i32::from(Post::new().and_then(Post::serve).is_err()))
}

/// All that a keeper listens to, besides its job.
struct Post {
    owner: UnixStream,
    /// Readable once a child has ended.
    deaths: UnixStream,
    /// Readable once the keeper has been told to end.
    dismissal: UnixStream,
    census: Census,
}

impl Post {
    fn new() -> io::Result<Self> {
        let listen = |signals: &[i32]| {
            let (reader, writer) = UnixStream::pair()?;
            for signal in signals {
                pipe::register(*signal, writer.try_clone()?)?;
            }
            io::Result::Ok(reader)
        };
        Ok(Self {
            owner: io::stdin().as_fd().try_clone_to_owned()?.into(),
            deaths: listen(&[SIGCHLD])?,
            dismissal: listen(&[SIGTERM, SIGINT, SIGHUP])?,
            census: Census::new()?,
        })
    }

    fn serve(mut self) -> io::Result<()> {
        loop {
            match readable([self.owner.as_raw_fd(), self.dismissal.as_raw_fd()], None) {
                [_, true] => return Ok(()),
                [false, _] => continue,
                [true, _] => {}
            }
            let job = wire::receive(&self.owner)?;
            match self.run(&job).unwrap_or_else(|error| Some(Finished::failed(&error))) {
                Some(finished) => wire::send(&self.owner, &finished)?,
                None => return Ok(()),
            }
        }
    }

    /// `None` if nobody wants the result any more.
    fn run(&mut self, job: &Job) -> io::Result<Option<Finished>> {
        let mut temporary = None;
        let file = match &job.input {
            None => None,
            Some(Input::File(path)) => Some(path.as_os_str()),
            Some(Input::Text(text)) => {
                let file =
                    tempfile::Builder::new().prefix("hornpipe").suffix(".smt2").tempfile()?;
                std::fs::write(&file, text)?;
                Some(temporary.insert(file).path().as_os_str())
            }
        };
        let words = job.command.iter().map(|word| match (word.to_str(), file) {
            (Some(word), Some(file)) => {
                word.split(FILE).map(OsString::from).collect::<Vec<_>>().join(file)
            }
            _ => word.clone(),
        });
        let words: Vec<_> = words.collect();
        let ((stdout, their_stdout), (stderr, their_stderr)) = (io::pipe()?, io::pipe()?);
        let mut command = Command::new(&words[0]);
        command.args(&words[1..]).current_dir(&job.folder);
        command.stdin(Stdio::null()).stdout(their_stdout).stderr(their_stderr);

        let mut streams = [stdout, stderr].map(Stream::new);
        let started = Instant::now();
        let mut family = Family::found(command)?;
        let ending = self.watch(&mut family, &mut streams, started, job.quota);
        let wall = started.elapsed();
        let (cpu, memory) = family.end();
        let Some(ending) = ending? else { return Ok(None) };
        for stream in &mut streams {
            while stream.bytes.len() <= OUTPUT_BYTES
                && readable([stream.fd()], Some(Duration::ZERO)) == [true]
            {
                stream.read()?;
            }
        }
        let used = Quota { wall, cpu, memory };
        // A job may pass a limit and end between two looks at it.
        let ending = excess(used, job.quota).unwrap_or(ending);
        let [stdout, stderr] = streams.map(|stream| stream.text(&ending));
        Ok(Some(Finished { ending, stdout, stderr, used }))
    }

    fn watch(
        &mut self,
        family: &mut Family,
        streams: &mut [Stream; 2],
        started: Instant,
        quota: Quota,
    ) -> io::Result<Option<Ending>> {
        let mut next_look = POLL.min(quota.wall);
        loop {
            let own = [&self.owner, &self.dismissal, &self.deaths].map(AsRawFd::as_raw_fd);
            let [hung_up, dismissed, bereaved, out, err] = readable(
                [own[0], own[1], own[2], streams[0].fd(), streams[1].fd()],
                Some(next_look.saturating_sub(started.elapsed())),
            );
            if hung_up || dismissed {
                return Ok(None);
            }
            for (stream, _) in streams.iter_mut().zip([out, err]).filter(|(_, ready)| *ready) {
                stream.read()?;
            }
            if streams.iter().map(|stream| stream.bytes.len()).sum::<usize>() > OUTPUT_BYTES {
                return Ok(Some(Ending::Flooded));
            }
            if bereaved
                && self.deaths.read(&mut [0; 256])? > 0
                && let Some(status) = family.founder_status()
            {
                return Ok(Some(Ending::Exited(status)));
            }
            let wall = started.elapsed();
            if wall >= next_look {
                next_look = (wall + POLL).min(quota.wall);
                let (processes, cpu, memory) = family.measure(&mut self.census);
                let crowded = (processes > PROCESSES).then_some(Ending::TooManyProcesses);
                if let Some(ending) = crowded.or(excess(Quota { wall, cpu, memory }, quota)) {
                    return Ok(Some(ending));
                }
            }
        }
    }
}

fn excess(used: Quota, quota: Quota) -> Option<Ending> {
    let limits = [
        (used.memory > quota.memory, Ending::OutOfMemory),
        (used.wall >= quota.wall, Ending::OutOfTime),
        (used.cpu > quota.cpu, Ending::OutOfCpu),
    ];
    limits.into_iter().find_map(|(passed, ending)| passed.then_some(ending))
}

/// One of a job's outputs.
struct Stream {
    /// `None` at its end.
    pipe: Option<PipeReader>,
    bytes: Vec<u8>,
}

impl Stream {
    fn new(pipe: PipeReader) -> Self {
        Self { pipe: Some(pipe), bytes: Vec::new() }
    }

    /// `poll` skips a negative descriptor.
    fn fd(&self) -> RawFd {
        self.pipe.as_ref().map_or(-1, AsRawFd::as_raw_fd)
    }

    fn read(&mut self) -> io::Result<()> {
        let mut buffer = [0; 1 << 16];
        match self.pipe.as_ref().map_or(Ok(0), |mut pipe| pipe.read(&mut buffer))? {
            0 => self.pipe = None,
            count => self.bytes.extend_from_slice(&buffer[..count]),
        }
        Ok(())
    }

    /// Of a job that was stopped, the beginning is enough to show.
    fn text(mut self, ending: &Ending) -> String {
        if !matches!(ending, Ending::Exited(_)) {
            self.bytes.truncate(1 << 12);
        }
        String::from_utf8_lossy(&self.bytes).into_owned()
    }
}

/// Waits until some descriptors can be read or are closed, and says which. A signal ends the wait.
fn readable<const N: usize>(descriptors: [RawFd; N], wait: Option<Duration>) -> [bool; N] {
    let mut polled = descriptors.map(|fd| libc::pollfd { fd, events: libc::POLLIN, revents: 0 });
    let milliseconds = wait.map_or(-1, |wait| wait.as_micros().div_ceil(1000) as i32);
    // SAFETY: the pointer is to `N` live entries.
    unsafe { libc::poll(polled.as_mut_ptr(), N as libc::nfds_t, milliseconds) };
    polled.map(|entry| entry.revents != 0)
}
