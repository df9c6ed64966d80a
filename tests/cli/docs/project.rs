//! The files of the project.

use std::fs;
use std::path::Path;
use std::sync::LazyLock;

use walkdir::{DirEntry, WalkDir};

pub(super) const ROOT: &str = env!("CARGO_MANIFEST_DIR");

/// Every text file of the project.
pub(super) static FILES: LazyLock<Vec<File>> = LazyLock::new(|| files(Path::new(ROOT)));

pub(super) struct File {
    /// The path from the folder that was listed.
    pub(super) name: String,
    pub(super) text: String,
}

/// The text files under `folder`, without what a build or a tool has left there.
pub(super) fn files(folder: &Path) -> Vec<File> {
    let is_source = |entry: &DirEntry| {
        let name = entry.file_name().to_string_lossy();
        let is_made = name.starts_with(['.', '_']) || name == "target" || name == "node_modules";
        entry.depth() == 0 || name == ".ci" || !is_made
    };
    let entries = WalkDir::new(folder).sort_by_file_name().into_iter().filter_entry(is_source);
    let read = |entry: DirEntry| {
        let name = entry.path().strip_prefix(folder).unwrap().display().to_string();
        Some(File { name, text: fs::read_to_string(entry.path()).ok()? })
    };
    entries.map(Result::unwrap).filter_map(read).collect()
}

pub(super) fn text(name: &str) -> &'static str {
    &FILES.iter().find(|file| file.name == name).unwrap_or_else(|| panic!("no {name}")).text
}
