//! The files below a folder.

use std::io;
use std::path::Path;

use itertools::Itertools;
use rustc_hash::FxHashSet;
use walkdir::{DirEntry, WalkDir};

use super::{Kind, Target, identity};
use crate::report::Halt;

/// The files of one of the `kinds`, and what cannot be read, in the order of their paths.
pub(super) fn files(folder: &Path, kinds: &[Kind]) -> Vec<Target> {
    let is_wanted = |path: &Path| !is_hidden(path) && Kind::is_among(path, kinds);
    let mut entered = FxHashSet::default();
    let enters = |entry: &DirEntry| {
        !entry.file_type().is_dir()
            || (entry.depth() == 0 || !is_skipped(entry.path()))
                && entered.insert(identity(entry.path()))
    };
    let walk = WalkDir::new(folder).follow_links(true).sort_by_file_name().into_iter();
    let found = walk.filter_entry(enters).filter_map(|entry| match entry {
        Ok(entry) if entry.file_type().is_dir() || !is_wanted(entry.path()) => None,
        Ok(entry) => {
            // A pipe would keep the reader waiting.
            let fault = (!entry.file_type().is_file()).then(|| "it is not a regular file".into());
            Some(target(entry.path(), fault))
        }
        Err(error) => {
            // A link back to a folder above is no I/O error, and hides nothing.
            let (path, cause) = (error.path().unwrap_or(folder), error.io_error()?);
            let leads_nowhere = cause.kind() == io::ErrorKind::NotFound
                || cause.raw_os_error() == Some(libc::ELOOP);
            let may_be_folder = !leads_nowhere && (path == folder || !is_skipped(path));
            (may_be_folder || is_wanted(path)).then(|| target(path, Some(cause.to_string())))
        }
    });
    // The walk puts errors first.
    found.sorted_by(|a, b| a.path.cmp(&b.path)).collect()
}

fn target(path: &Path, cause: Option<String>) -> Target {
    let path = path.strip_prefix(".").ok().filter(|rest| *rest != Path::new("")).unwrap_or(path);
    Target::found(path, cause.map(|cause| Halt::unreadable(path, cause)))
}

fn name(path: &Path) -> &[u8] {
    path.file_name().unwrap_or_default().as_encoded_bytes()
}

/// Among these are the lock files of Emacs, such as `.#main.ml`.
fn is_hidden(path: &Path) -> bool {
    name(path).starts_with(b".")
}

/// The folders that dune skips, such as `_build` and `_opam`, and npm's.
fn is_skipped(folder: &Path) -> bool {
    is_hidden(folder) || name(folder).starts_with(b"_") || name(folder) == b"node_modules"
}
