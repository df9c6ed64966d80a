//! A results file: read whole, and only ever appended to.

use std::collections::hash_map::Entry;
use std::fs::{File, TryLockError};
use std::io::{self, BufRead, BufReader, Read, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow, bail, ensure};
use rustc_hash::FxHashMap;
use serde::Deserialize;

use super::record::{Line, VERSION};
use super::{Answer, Machine, Plan, Run, Session, Task};
use crate::source::{is_utf_16, mark_length, one_line};

/// How every line that hornpipe writes begins.
const OPENING: &[u8] = b"{\"version\":";

/// No line is as long as this, so a file that has such a line is something else.
const LINE_BYTES: u64 = 16 << 20;

/// What a results file says.
#[derive(Debug, Default)]
pub(super) struct Contents {
    pub(super) sessions: Vec<Session>,
    pub(super) machines: Vec<Machine>,
    pub(super) runs: Vec<Run>,
    /// The length of the file without a half-written last line.
    whole_bytes: u64,
    lacks_newline: bool,
}

impl Contents {
    pub(super) fn read(input: impl Read) -> Result<Self> {
        let (mut contents, mut input, mut bytes) = (Self::default(), BufReader::new(input), vec![]);
        for number in 1.. {
            bytes.clear();
            if input.by_ref().take(LINE_BYTES).read_until(b'\n', &mut bytes)? == 0 {
                break;
            }
            let text = content(&bytes);
            let lacks_newline = !bytes.ends_with(b"\n");
            let begins_well = text.iter().zip(OPENING).all(|(found, wanted)| found == wanted);
            match parse(text) {
                Ok(Line { session, machine, run, .. }) => {
                    contents.sessions.extend(session);
                    contents.machines.extend(machine);
                    contents.runs.extend(run);
                }
                Err(_) if text.is_empty() => {}
                Err(Fault::Json(error)) if lacks_newline && error.is_eof() && begins_well => break,
                Err(_) if is_utf_16(&bytes) => bail!("it is UTF-16; save it as UTF-8"),
                Err(Fault::Json(error)) => bail!("line {number} is not a result: {error}"),
                Err(Fault::Version(version)) => bail!(
                    "line {number} has version {version} of the format, and this hornpipe reads \
                     version {VERSION}"
                ),
            }
            contents.whole_bytes += bytes.len() as u64;
            contents.lacks_newline = lacks_newline;
        }
        Ok(contents)
    }
}

enum Fault {
    Json(serde_json::Error),
    Version(u32),
}

fn parse(text: &[u8]) -> Result<Line, Fault> {
    #[derive(Deserialize)]
    struct Versioned {
        version: u32,
    }
    match serde_json::from_slice::<Line>(text) {
        Ok(line) if line.version == VERSION => Ok(line),
        Ok(line) => Err(Fault::Version(line.version)),
        Err(error) => Err(match serde_json::from_slice(text) {
            Ok(Versioned { version }) if version != VERSION => Fault::Version(version),
            _ => Fault::Json(error),
        }),
    }
}

/// Whether there is a file at `path` that begins as results do, in any version of their format.
pub fn is_results_file(path: &Path) -> bool {
    let first = || {
        let line = BufReader::new(File::open(path).ok()?).take(LINE_BYTES).split(b'\n').next()?;
        serde_json::from_slice::<serde_json::Value>(content(&line.ok()?)).ok()
    };
    path.is_file() && first().is_some_and(|line| line.get("session").is_some())
}

/// A line without what an editor may have put around it.
fn content(line: &[u8]) -> &[u8] {
    line[mark_length(line)..].trim_ascii()
}

/// A results file that this process alone is adding to.
#[derive(Debug)]
pub struct Journal {
    path: PathBuf,
    file: File,
    /// The digest and the label of each run, by its suite, its case and its back end.
    done: FxHashMap<[String; 3], (Option<String>, Option<Answer>)>,
    machines: Vec<Machine>,
    is_resumed: bool,
}

/// A results file that no other hornpipe can take, and that has not been changed yet.
#[derive(Debug)]
pub struct Claim {
    path: PathBuf,
    file: File,
}

impl Claim {
    /// Takes a new file or, if `resume` is set, one that may exist.
    pub fn new(path: &Path, resume: bool) -> Result<Self> {
        let name = path.display();
        ensure!(path.is_file() || !path.exists(), "cannot write {name}: it is not a plain file");
        let opened =
            File::options().read(true).append(true).create(resume).create_new(!resume).open(path);
        let file = opened.map_err(|error| match error.kind() {
            io::ErrorKind::AlreadyExists => {
                anyhow!("{name} exists; give `--resume` to go on with it, or name another file")
            }
            _ => anyhow!("cannot write {name}: {error}"),
        })?;
        // Some cluster file systems have no locks, which is no reason to refuse.
        if let Err(TryLockError::WouldBlock) = file.try_lock() {
            bail!("another hornpipe is writing to {name}");
        }
        Ok(Self { path: path.into(), file })
    }

    /// Begins a session for `plan`, unless that does not fit what the file has.
    pub fn begin(self, plan: &Plan) -> Result<Journal> {
        let Self { path, file } = self;
        let journal = Journal::take_up(&path, file, plan);
        journal.with_context(|| format!("cannot go on with {}", path.display()))
    }
}

impl Journal {
    fn take_up(path: &Path, file: File, plan: &Plan) -> Result<Self> {
        let session = Session::new(plan);
        let Contents { sessions, machines, runs, whole_bytes, lacks_newline } =
            Contents::read(&file)?;
        ensure!(whole_bytes == 0 || !sessions.is_empty(), "it is not a results file");
        sessions.iter().try_for_each(|earlier| agree(earlier, &session))?;
        // A bare `--resume` would otherwise add the default suite to some other experiment.
        if let Some(Session { suites, command, .. }) = sessions.last() {
            let command = shlex::try_join(command.iter().map(String::as_str))?;
            let goes_on = suites.iter().any(|suite| session.suites.contains(suite));
            ensure!(
                goes_on,
                "it has other suites; repeat `{}` with `--resume`",
                one_line(&command)
            );
        }
        let entry = |run: Run| ([run.suite, run.case, run.backend], (run.digest, run.expected));
        let (done, is_resumed) = (runs.into_iter().map(entry).collect(), !sessions.is_empty());
        let mut journal = Self { path: path.into(), file, done, machines, is_resumed };
        plan.pending.iter().try_for_each(|(task, _)| journal.check_unchanged(task, &sessions))?;
        journal.file.set_len(whole_bytes)?;
        if lacks_newline {
            journal.file.write_all(b"\n")?;
        }
        journal.append(&session.into())?;
        Ok(journal)
    }

    /// The runs that the file has must not pass for results on another problem of the same name.
    fn check_unchanged(&self, task: &Task, sessions: &[Session]) -> Result<()> {
        let mut backends = sessions.iter().flat_map(|session| &session.backends);
        let earlier = backends.find_map(|backend| self.done.get(&key(task, &backend.name)));
        let Some((digest, label)) = earlier else { return Ok(()) };
        let has_same_files = digest.as_ref().is_none_or(|digest| *digest == task.digest());
        let has_same_label = label.zip(task.expected).is_none_or(|(old, new)| old == new);
        ensure!(
            has_same_files && has_same_label,
            "{} has changed since it was run; name another results file",
            one_line(&task.name())
        );
        Ok(())
    }

    /// The file.
    pub(super) fn path(&self) -> &Path {
        &self.path
    }

    /// Whether an earlier session began the file.
    pub(super) fn is_resumed(&self) -> bool {
        self.is_resumed
    }

    pub(super) fn has(&self, task: &Task, backend: &str) -> bool {
        self.done.contains_key(&key(task, backend))
    }

    pub(super) fn runs(&self) -> usize {
        self.done.len()
    }

    /// Appends the run, unless the file has it.
    pub(super) fn add_run(&mut self, run: Run) -> Result<()> {
        let key = [&run.suite, &run.case, &run.backend].map(String::clone);
        if let Entry::Vacant(entry) = self.done.entry(key) {
            entry.insert((run.digest.clone(), run.expected));
            self.append(&run.into())?;
        }
        Ok(())
    }

    pub(super) fn add_machine(&mut self, machine: Machine) -> Result<()> {
        if !self.machines.contains(&machine) {
            self.machines.push(machine.clone());
            self.append(&machine.into())?;
        }
        Ok(())
    }

    fn append(&mut self, line: &Line) -> Result<()> {
        let written = self.file.write_all(&line.encode());
        written.with_context(|| format!("cannot write {}", self.path.display()))
    }
}

fn key(task: &Task, backend: &str) -> [String; 3] {
    [&task.suite, &task.case, backend].map(String::from)
}

/// Runs of one file must be comparable.
fn agree(earlier: &Session, now: &Session) -> Result<()> {
    ensure!(earlier.limits == now.limits, "its limits are {}, not {}", earlier.limits, now.limits);
    for new in &now.backends {
        if let Some(old) = earlier.backends.iter().find(|old| old.name == new.name && *old != new) {
            let [before, after] =
                [old, new].map(|s| format!("`{}` ({})", s.command.join(" "), s.version));
            bail!("its back end `{}` is {before}, not {after}", new.name);
        }
    }
    Ok(())
}
