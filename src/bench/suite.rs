//! From folders, tables and sets to tasks.

use std::ffi::OsString;
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use itertools::Itertools;
use rustc_hash::FxHashSet;
use serde::{Deserialize, Serialize};

use super::{Answer, benchexec};
use crate::source::read_text;

pub(super) const TABLE: &str = "cases.tsv";

/// The command that takes each kind of file.
const COMMANDS: [(&str, &[&str]); 3] = [
    ("solve", &["smt2"]),
    ("verify", &["ml", "wl", "wl2"]),
    ("prove", &["hochc", "inp", "tst", "ee"]),
];

/// The kinds of file that use inductive definitions.
const NEED_DEFINITIONS: [&str; 3] = ["wl", "wl2", "tst"];

/// One problem.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Task {
    /// The suite's name.
    pub suite: String,
    /// Its name in the suite.
    pub case: String,
    /// Its label.
    pub(super) expected: Option<Answer>,
    /// Where its arguments start from.
    pub(super) folder: OsString,
    /// How hornpipe is called on it.
    pub(super) arguments: Vec<OsString>,
}

impl Task {
    /// The paths that its arguments may stand for.
    pub fn files(&self) -> impl Iterator<Item = PathBuf> {
        self.arguments[1..].iter().map(|word| Path::new(&self.folder).join(word))
    }
}

/// The tasks of the suites at `paths`, each once.
pub fn read(paths: &[PathBuf]) -> Result<Vec<Task>> {
    let found = paths
        .iter()
        .map(|path| path.canonicalize().with_context(|| format!("cannot read {}", path.display())));
    let roots: Vec<PathBuf> = found.process_results(|roots| roots.unique().collect())?;
    let mut tasks = Vec::new();
    for root in &roots {
        let (suite, before) = (name(root, &roots), tasks.len());
        let mut reader = Reader { suite, root, tasks: &mut tasks, visited: FxHashSet::default() };
        reader.read().with_context(|| format!("cannot read the suite {}", root.display()))?;
        ensure!(tasks.len() > before, "the suite {} has no tasks", root.display());
    }
    if let Some((suite, case)) = tasks.iter().map(|t| (&t.suite, &t.case)).duplicates().next() {
        bail!("the suite {suite} has two tasks called `{case}`");
    }
    Ok(tasks)
}

/// The shortest end of a suite's path that no other has. It does not depend on the current folder.
fn name(root: &Path, roots: &[PathBuf]) -> String {
    let home = |path: &'_ Path| match path.parent() {
        Some(folder) if path.ends_with(TABLE) => folder.to_owned(),
        _ => path.to_owned(),
    };
    let own = home(root);
    let ends = own.ancestors().skip(1).filter_map(|start| own.strip_prefix(start).ok());
    let mut unshared =
        ends.filter(|end| roots.iter().all(|other| other == root || !home(other).ends_with(end)));
    text(unshared.next().unwrap_or(&own))
}

/// A path as text. Bytes that are not UTF-8 are written out, so that names stay distinct.
pub(super) fn text(path: &Path) -> String {
    let chunks = path.as_os_str().as_encoded_bytes().utf8_chunks();
    chunks.map(|chunk| format!("{}{}", chunk.valid(), chunk.invalid().escape_ascii())).collect()
}

pub(super) fn has_extension(path: impl AsRef<Path>, extensions: &[&str]) -> bool {
    path.as_ref().extension().is_some_and(|found| extensions.iter().any(|wanted| found == *wanted))
}

/// How hornpipe is called on some files: definitions, modules in order, and the problem.
pub(super) fn arguments(files: &[PathBuf]) -> Option<Vec<OsString>> {
    let (definitions, sources): (Vec<_>, Vec<_>) =
        files.iter().partition(|file| has_extension(file, &["defs"]));
    let (problem, modules) = sources.split_last()?;
    let (command, _) = COMMANDS.iter().find(|(_, ends)| has_extension(problem, ends))?;
    let options = definitions.iter().map(|file| ("--defs", file));
    let options = options.chain(modules.iter().map(|file| ("--with", file)));
    let options = options.flat_map(|(option, file)| [option.into(), file.into()]);
    Some([command.into(), problem.into()].into_iter().chain(options).collect())
}

struct Reader<'a> {
    suite: String,
    root: &'a Path,
    tasks: &'a mut Vec<Task>,
    /// Links may lead round in a circle.
    visited: FxHashSet<PathBuf>,
}

impl Reader<'_> {
    fn read(&mut self) -> Result<()> {
        let root = self.root;
        if root.is_dir() {
            return self.folder(root);
        } else if has_extension(root, &["tsv"]) {
            return self.table(root, Path::new(""));
        }
        let files = match has_extension(root, &["set"]) {
            true => benchexec::members(root)?,
            false => vec![root.to_owned()],
        };
        for file in &files {
            let case = file.strip_prefix(folder_of(root)).unwrap_or(file);
            if has_extension(file, &["yml", "yaml"]) {
                let defined = benchexec::tasks(file, &self.suite, &text(case));
                self.tasks.extend(defined.with_context(|| format!("in {}", file.display()))?);
            } else {
                let definitions = definitions(&entries(folder_of(file))?);
                ensure!(
                    self.file(file, case, definitions),
                    "{} is of no known kind",
                    file.display()
                );
            }
        }
        Ok(())
    }

    fn folder(&mut self, folder: &Path) -> Result<()> {
        if !self.visited.insert(folder.canonicalize()?) {
            return Ok(());
        }
        let (root, table) = (self.root, folder.join(TABLE));
        if table.is_file() {
            return self.table(&table, folder.strip_prefix(root)?);
        }
        let entries = entries(folder)?;
        let definitions = definitions(&entries);
        for entry in &entries {
            if entry.is_dir() {
                self.folder(entry)?;
            } else if entry.is_file() {
                self.file(entry, entry.strip_prefix(root)?, definitions.clone());
            }
        }
        Ok(())
    }

    /// Adds a file if it is of a known kind. A task definition beside it gives its label.
    fn file(&mut self, file: &Path, case: &Path, definitions: Option<PathBuf>) -> bool {
        let definitions = definitions.filter(|_| has_extension(file, &NEED_DEFINITIONS));
        let files = definitions.into_iter().chain([file.to_owned()]).collect_vec();
        let Some(arguments) = arguments(&files) else { return false };
        let defined = benchexec::tasks(&file.with_extension("yml"), "", "").unwrap_or_default();
        let same = defined.into_iter().find(|task| task.arguments == arguments);
        self.tasks.push(Task {
            suite: self.suite.clone(),
            case: text(case),
            expected: same.and_then(|task| task.expected),
            folder: folder_of(file).into(),
            arguments,
        });
        true
    }

    fn table(&mut self, table: &Path, prefix: &Path) -> Result<()> {
        let tasks = cases(&read_text(table)?, &self.suite, folder_of(table), prefix);
        self.tasks.extend(tasks.with_context(|| format!("in {}", table.display()))?);
        Ok(())
    }
}

/// The tasks of a table in `folder`, which lies at `prefix` in the suite.
pub(super) fn cases(table: &str, suite: &str, folder: &Path, prefix: &Path) -> Result<Vec<Task>> {
    #[derive(Deserialize)]
    struct Row {
        case: String,
        expected: String,
        args: String,
    }
    let task = |row: csv::Result<Row>| {
        let Row { case, expected, args } = row?;
        let label = Answer::label(&expected);
        if label.is_none() && !["open", ""].contains(&&*expected) {
            let labels = Answer::LABELS.map(Answer::name).join(", ");
            bail!("the case `{case}` expects `{expected}`, which is not {labels} or open");
        }
        let words = shlex::split(&args).filter(|words| !words.is_empty());
        let words = words
            .with_context(|| format!("the case `{case}` has no arguments, or an open quote"))?;
        Ok(Task {
            suite: suite.into(),
            case: text(&prefix.join(&case)),
            expected: label,
            folder: folder.into(),
            arguments: words.into_iter().map(Into::into).collect(),
        })
    };
    let mut format = csv::ReaderBuilder::new();
    format.delimiter(b'\t').quoting(false).flexible(true);
    format.from_reader(table.as_bytes()).deserialize().map(task).collect()
}

pub(super) fn folder_of(file: &Path) -> &Path {
    file.parent().unwrap_or(file)
}

/// What a folder holds, in order and without hidden entries.
fn entries(folder: &Path) -> Result<Vec<PathBuf>> {
    let listed = fs::read_dir(folder).with_context(|| format!("in {}", folder.display()))?;
    let shown = listed.filter_ok(|entry| !entry.file_name().as_encoded_bytes().starts_with(b"."));
    Ok(shown.map_ok(|entry| entry.path()).process_results(|paths| paths.sorted().collect())?)
}

/// The one file of definitions among `entries`.
fn definitions(entries: &[PathBuf]) -> Option<PathBuf> {
    entries.iter().filter(|entry| has_extension(entry, &["defs"])).exactly_one().ok().cloned()
}
