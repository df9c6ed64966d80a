//! One problem, and how hornpipe is called on it.

use std::ffi::OsString;
use std::fs;
use std::hash::Hasher;
use std::path::{Path, PathBuf};

use itertools::Itertools;
use serde::{Deserialize, Serialize};

use super::Answer;
use crate::project::{Kind, files_beside};

/// The commands that decide something, and the kinds of file that are problems for each.
pub(super) const COMMANDS: [(&str, &[Kind]); 4] = [
    ("solve", &[Kind::Script]),
    ("verify", Kind::PROGRAMS),
    ("prove", Kind::PROBLEMS),
    ("check-heap", &[]),
];

/// One problem.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Task {
    /// The suite's name.
    pub(super) suite: String,
    /// Its name in the suite.
    pub(super) case: String,
    /// Its label.
    pub(super) expected: Option<Answer>,
    /// Where its arguments start from.
    pub(super) folder: OsString,
    /// How hornpipe is called on it, starting with one of the [`COMMANDS`].
    pub(super) arguments: Vec<OsString>,
}

impl Task {
    /// What reports call it.
    pub fn name(&self) -> String {
        format!("{}/{}", self.suite, self.case)
    }

    /// The files that its arguments name.
    pub fn files(&self) -> impl Iterator<Item = PathBuf> {
        let values = self.arguments[1..].iter().map(|word| {
            let option = word.to_str().filter(|word| word.starts_with("--"));
            option.and_then(|it| it.split_once('=')).map_or(&**word, |(_, value)| value.as_ref())
        });
        values.map(|value| Path::new(&self.folder).join(value)).filter(|path| path.is_file())
    }

    /// Tells one content of those files, and of their modules and interfaces, from another.
    pub(super) fn digest(&self) -> String {
        let (mut hasher, named) = (fnv::FnvHasher::default(), self.files().collect_vec());
        let beside = named.iter().flat_map(|file| files_beside(file)).unique();
        for file in named.iter().cloned().chain(beside.filter(|file| !named.contains(file))) {
            hasher.write(&fs::read(file).unwrap_or_default());
        }
        format!("{:016x}", hasher.finish())
    }

    pub(super) fn is_for(&self, command: &str) -> bool {
        self.arguments[0] == command
    }

    /// Its first argument that is a file of one of these kinds.
    pub(super) fn argument(&self, kinds: &[Kind]) -> Option<&OsString> {
        self.arguments.iter().find(|word| Kind::is_among(word, kinds))
    }

    /// What is answered if it holds, and if it does not.
    pub(super) fn verdicts(&self) -> [Answer; 2] {
        match self.is_for("solve") {
            true => [Answer::Sat, Answer::Unsat],
            false => [Answer::Proved, Answer::Refuted],
        }
    }
}

/// How hornpipe is called on some files: definitions, modules in order, and the problem.
pub(super) fn arguments(files: &[PathBuf]) -> Option<Vec<OsString>> {
    let (definitions, sources): (Vec<_>, Vec<_>) =
        files.iter().partition(|file| Kind::of(file) == Some(Kind::Definitions));
    let (problem, modules) = sources.split_last()?;
    let (command, _) = COMMANDS.iter().find(|(_, kinds)| Kind::is_among(problem, kinds))?;
    let options = definitions.iter().map(|file| ("--defs", file));
    let options = options.chain(modules.iter().map(|file| ("--with", file)));
    let options = options.flat_map(|(option, file)| [option.into(), file.into()]);
    Some([command.into(), problem.into()].into_iter().chain(options).collect())
}
