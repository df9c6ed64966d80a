//! The folder that lies beside a results file while runs are going on.

use std::fs;
use std::io;
use std::path::{self, Path, PathBuf};

use anyhow::{Context, Result};
use include_dir::{Dir, include_dir};

use super::{Task, suite};

const SUITE: &str = "benchmarks";

/// The project's own suite, so that an installed binary has it too.
static BENCHMARKS: Dir = include_dir!("$CARGO_MANIFEST_DIR/benchmarks");

/// A cluster's nodes can reach it as they can the results, and `--resume` finds it again.
#[derive(Debug)]
pub struct Workspace(PathBuf);

impl Workspace {
    /// The one for `results`. It is not made until something is put in it.
    pub fn beside(results: &Path) -> io::Result<Self> {
        Ok(Self(path::absolute(results)?.with_added_extension("hornpipe-work")))
    }

    /// The tasks of the project's own suite, as they will be once it has been unpacked.
    pub fn benchmarks(&self) -> Result<Vec<Task>> {
        let table = BENCHMARKS.get_file(suite::TABLE).and_then(|file| file.contents_utf8());
        let table = table.expect("the suite has its table");
        suite::cases(table, SUITE, &self.0.join(SUITE), Path::new(""))
    }

    /// Writes the files of that suite.
    pub fn unpack_benchmarks(&self) -> Result<()> {
        let folder = self.0.join(SUITE);
        let unpack = |file: &include_dir::File| {
            let path = folder.join(file.path());
            // A job of an earlier session may be reading it.
            if fs::read(&path).ok().as_deref() != Some(file.contents()) {
                fs::create_dir_all(suite::parent_of(&path))?;
                fs::write(path, file.contents())?;
            }
            io::Result::Ok(())
        };
        let mut folders = vec![&BENCHMARKS];
        while let Some(next) = folders.pop() {
            folders.extend(next.dirs());
            next.files()
                .try_for_each(unpack)
                .with_context(|| format!("cannot write {}", folder.display()))?;
        }
        Ok(())
    }

    pub(super) fn slurm(&self) -> PathBuf {
        self.0.join("slurm")
    }

    /// Removes it, unless a Slurm job may still need it or has left something in it.
    pub fn tidy(&self) {
        if !self.slurm().exists() {
            fs::remove_dir_all(&self.0).ok();
        }
    }
}
