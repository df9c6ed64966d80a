//! Standard output and output files.

use std::fs::{self, Permissions};
use std::io::{self, IsTerminal, Write};
use std::os::fd::AsFd;
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::path::{Path, PathBuf};

use anyhow::{Context, bail};
use hornpipe::internals::exit_now;

/// The status of a process that SIGPIPE ends, so that a cut-off run never looks like a proof.
const CLOSED_PIPE: i32 = 128 + libc::SIGPIPE;

/// Writes to standard output, and ends the program quietly if nobody reads it any more.
pub(crate) fn print(text: impl AsRef<[u8]>) -> io::Result<()> {
    let mut stdout = io::stdout().lock();
    match stdout.write_all(text.as_ref()).and_then(|()| stdout.flush()) {
        Err(error) if error.kind() == io::ErrorKind::BrokenPipe => exit_now(CLOSED_PIPE),
        Err(error) => Err(io::Error::other(format!("cannot write to standard output: {error}"))),
        Ok(()) => Ok(()),
    }
}

/// Writes to standard error, where a failure has nowhere to be reported.
pub(crate) fn remark(text: &str) {
    io::stderr().write_all(text.as_bytes()).ok();
}

/// Whether text for `stream` should be coloured.
pub(crate) fn wants_colour(stream: impl IsTerminal) -> bool {
    stream.is_terminal() && std::env::var_os("NO_COLOR").is_none_or(|value| value.is_empty())
}

/// A file that may be written.
pub(crate) struct OutputFile(PathBuf);

impl OutputFile {
    /// Refuses, before any work is done, a path that cannot be written or that is an input.
    pub(crate) fn new<'a>(
        path: &Path,
        inputs: impl IntoIterator<Item = &'a PathBuf>,
    ) -> anyhow::Result<Self> {
        if let Some(output) = identity(fs::metadata(path))
            && inputs.into_iter().any(|input| identity(fs::metadata(input)) == Some(output))
        {
            bail!("cannot write {}: it is an input", path.display());
        }
        if path.is_dir() {
            bail!("cannot write {}: it is a folder", path.display());
        }
        if !folder_of(path).is_dir() {
            bail!("cannot write {}: its folder does not exist", path.display());
        }
        Ok(Self(path.to_owned()))
    }

    /// Writes the file whole, or leaves it as it was.
    pub(crate) fn write(&self, contents: impl AsRef<[u8]>) -> anyhow::Result<()> {
        replace(&self.0, contents.as_ref())
            .with_context(|| format!("cannot write {}", self.0.display()))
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
    let mut stdout = fs::File::from(io::stdout().as_fd().try_clone_to_owned()?);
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

fn folder_of(path: &Path) -> &Path {
    path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."))
}
