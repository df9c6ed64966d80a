//! Standard output and output files.

use std::fs::{self, Permissions};
use std::io::{self, IsTerminal, Write};
use std::os::fd::AsFd;
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::path::{Path, PathBuf};

use anyhow::{Context, bail};
use hornpipe::internals::exit_now;
use hornpipe::project::folder_of;
use hornpipe::source::STANDARD_INPUT;

use super::status;

/// The status of a process that SIGPIPE ends, so that a cut-off run never looks like a proof.
const CLOSED_PIPE: i32 = 128 + libc::SIGPIPE;

/// Writes to standard output, and ends the program quietly if nobody reads it any more.
pub(crate) fn print(text: impl AsRef<[u8]>) -> io::Result<()> {
    let mut stdout = io::stdout().lock();
    match status::suspended(|| stdout.write_all(text.as_ref()).and_then(|()| stdout.flush())) {
        Err(error) if error.kind() == io::ErrorKind::BrokenPipe => exit_now(CLOSED_PIPE),
        Err(error) => Err(io::Error::other(format!("cannot write to standard output: {error}"))),
        Ok(()) => Ok(()),
    }
}

/// Writes to standard error, where a failure has nowhere to be reported.
pub(crate) fn remark(text: &str) {
    if !text.is_empty() {
        status::suspended(|| io::stderr().write_all(text.as_bytes())).ok();
    }
}

/// Whether text for `stream` should be coloured.
pub(crate) fn wants_colour(stream: impl IsTerminal) -> bool {
    status::can_style(stream) && std::env::var_os("NO_COLOR").is_none_or(|value| value.is_empty())
}

/// A file that may be written.
pub(crate) struct OutputFile(PathBuf);

impl OutputFile {
    /// Refuses, before any work is done, a path that cannot be written or that is an input.
    pub(crate) fn new(
        path: &Path,
        inputs: impl IntoIterator<Item: AsRef<Path>>,
    ) -> anyhow::Result<Self> {
        let file = Self(path.to_owned());
        file.spare(inputs)?;
        if path.is_dir() {
            bail!("cannot write {}: it is a folder", path.display());
        }
        if !folder_of(path).is_dir() {
            bail!("cannot write {}: its folder does not exist", path.display());
        }
        Ok(file)
    }

    /// Refuses to be one of `inputs`, under whatever name.
    pub(crate) fn spare(&self, inputs: impl IntoIterator<Item: AsRef<Path>>) -> anyhow::Result<()> {
        let Some(output) = identity(fs::metadata(&self.0)) else { return Ok(()) };
        let is_it = |input: &Path| match input == Path::new(STANDARD_INPUT) {
            true => {
                self.0.is_file()
                    && identity(open(io::stdin()).and_then(|it| it.metadata())) == Some(output)
            }
            false => identity(fs::metadata(input)) == Some(output),
        };
        if inputs.into_iter().any(|input| is_it(input.as_ref())) {
            bail!("cannot write {self}: it is an input");
        }
        Ok(())
    }

    /// Its path without links, which is the same however it is named.
    pub(crate) fn destination(&self) -> PathBuf {
        let path = follow_links(&self.0).unwrap_or_else(|_| self.0.clone());
        let folder = folder_of(&path).canonicalize().unwrap_or_default();
        folder.join(path.file_name().unwrap_or_default())
    }

    /// Writes the file whole, or leaves it as it was.
    pub(crate) fn write(&self, contents: impl AsRef<[u8]>) -> anyhow::Result<()> {
        match status::suspended(|| replace(&self.0, contents.as_ref())) {
            Err(error) if error.kind() == io::ErrorKind::BrokenPipe => exit_now(CLOSED_PIPE),
            result => result.with_context(|| format!("cannot write {self}")),
        }
    }
}

impl std::fmt::Display for OutputFile {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.0.display().fmt(f)
    }
}

fn replace(path: &Path, contents: &[u8]) -> io::Result<()> {
    // A device, a pipe or a link to one is written through, not replaced.
    if path.exists() && !path.is_file() {
        return fs::write(path, contents);
    }
    // So is a file that standard output goes to, which would lose what is printed afterwards.
    let mut stdout = open(io::stdout())?;
    if identity(fs::metadata(path)) == identity(stdout.metadata()) {
        return stdout.write_all(contents);
    }
    let path = follow_links(path)?;
    let usual = Permissions::from_mode(0o666);
    let mut file = tempfile::Builder::new().permissions(usual).tempfile_in(folder_of(&path))?;
    file.write_all(contents)?;
    file.persist(&path)?;
    Ok(())
}

/// Where `path` leads, whether or not there is a file yet. A link itself is never replaced.
fn follow_links(path: &Path) -> io::Result<PathBuf> {
    // This refuses a circle of links.
    path.try_exists()?;
    match fs::read_link(path) {
        Ok(target) => follow_links(&folder_of(path).join(target)),
        Err(_) => Ok(path.to_owned()),
    }
}

fn identity(file: io::Result<fs::Metadata>) -> Option<(u64, u64)> {
    file.ok().map(|file| (file.dev(), file.ino()))
}

fn open(stream: impl AsFd) -> io::Result<fs::File> {
    Ok(stream.as_fd().try_clone_to_owned()?.into())
}
