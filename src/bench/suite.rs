//! From folders, tables and sets to tasks.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use itertools::Itertools;
use rustc_hash::{FxHashMap, FxHashSet};
use serde::Deserialize;

use super::task::{COMMANDS, arguments};
use super::{Answer, Task, benchexec};
use crate::project::Kind;
use crate::source::read_text;

pub(super) const TABLE: &str = "cases.tsv";

/// The kinds of file that use inductive definitions.
const NEED_DEFINITIONS: &[Kind] = &[Kind::Pointers, Kind::Sequents];

/// The tasks of the suites at `paths`, each once.
pub fn read(paths: &[PathBuf]) -> Result<Vec<Task>> {
    let found = paths
        .iter()
        .map(|path| path.canonicalize().with_context(|| format!("cannot read {}", path.display())));
    let roots: Vec<PathBuf> = found.process_results(|roots| roots.unique().collect())?;
    let names = names(roots.iter().map(|root| home(root)).unique().collect());
    let mut reader = Reader::default();
    for root in &roots {
        let before = reader.tasks.len();
        let read = reader.suite(root, &names[home(root)]);
        read.with_context(|| format!("cannot read the suite {}", root.display()))?;
        ensure!(reader.tasks.len() > before, "the suite {} has no tasks", root.display());
        if let Some(case) = reader.tasks[before..].iter().map(|it| &it.case).duplicates().next() {
            bail!("the suite {} has two tasks called `{case}`", root.display());
        }
    }
    // A file may be named beside its folder.
    Ok(reader.tasks.into_iter().unique_by(|task| (task.suite.clone(), task.case.clone())).collect())
}

/// What a suite is named after. Single problems count as a part of their folder, so that those
/// which a shell's `*` lists make one suite.
fn home(root: &Path) -> &Path {
    let is_list = has_extension(root, &["tsv", "set"]) && !root.ends_with(TABLE);
    if is_list || root.is_dir() { root } else { parent_of(root) }
}

/// The shortest end of each path that no other has. It does not depend on the current folder.
fn names(homes: Vec<&Path>) -> FxHashMap<&Path, String> {
    fn ends(path: &Path) -> impl Iterator<Item = &Path> {
        path.ancestors().skip(1).filter_map(|start| path.strip_prefix(start).ok())
    }
    let sharers = homes.iter().flat_map(|home| ends(home)).counts();
    let name = |home| text(ends(home).find(|end| sharers[end] == 1).unwrap_or(home));
    homes.iter().map(|home| (*home, name(home))).collect()
}

/// A path as text. Bytes that are not UTF-8 are written out, so that names stay distinct.
pub(super) fn text(path: &Path) -> String {
    let chunks = path.as_os_str().as_encoded_bytes().utf8_chunks();
    chunks.map(|chunk| format!("{}{}", chunk.valid(), chunk.invalid().escape_ascii())).collect()
}

#[derive(Default)]
struct Reader {
    tasks: Vec<Task>,
    /// The name of the suite that is being read.
    suite: String,
    /// Its folders so far, as links may lead round in a circle.
    visited: FxHashSet<PathBuf>,
    /// Each folder's one file of definitions.
    definitions: FxHashMap<PathBuf, Option<PathBuf>>,
}

impl Reader {
    fn suite(&mut self, root: &Path, name: &str) -> Result<()> {
        self.suite = name.into();
        self.visited.clear();
        if root.is_dir() {
            return self.folder(root, root);
        } else if has_extension(root, &["tsv"]) {
            return self.table(root, Path::new(""));
        }
        let files = match has_extension(root, &["set"]) {
            true => benchexec::members(root)?,
            false => vec![root.to_owned()],
        };
        for file in &files {
            let case = file.strip_prefix(parent_of(root)).unwrap_or(file);
            if has_extension(file, &["yml", "yaml"]) {
                self.tasks.extend(benchexec::tasks(file, &self.suite, &text(case))?);
            } else {
                ensure!(self.file(file, case)?, "{} is of no known kind", file.display());
            }
        }
        Ok(())
    }

    fn folder(&mut self, folder: &Path, root: &Path) -> Result<()> {
        if !self.visited.insert(folder.canonicalize()?) {
            return Ok(());
        }
        let table = folder.join(TABLE);
        if table.is_file() {
            return self.table(&table, folder.strip_prefix(root)?);
        }
        for entry in entries(folder)? {
            if entry.is_dir() {
                self.folder(&entry, root)?;
            } else if entry.is_file() {
                self.file(&entry, entry.strip_prefix(root)?)?;
            }
        }
        Ok(())
    }

    /// Adds a file, and says so, if it is of a known kind. A task definition beside it gives its
    /// label.
    fn file(&mut self, file: &Path, case: &Path) -> Result<bool> {
        let files = self.definitions(file)?.into_iter().chain([file.to_owned()]).collect_vec();
        let Some(arguments) = arguments(&files) else { return Ok(false) };
        let definition = file.with_extension("yml");
        let defined = definition.is_file().then(|| benchexec::tasks(&definition, "", ""));
        let same = defined.transpose()?.into_iter().flatten().find(|it| it.arguments == arguments);
        self.tasks.push(Task {
            suite: self.suite.clone(),
            case: text(case),
            expected: same.and_then(|task| task.expected),
            folder: parent_of(file).into(),
            arguments,
        });
        Ok(true)
    }

    /// The file of definitions beside `file`, if that needs one and there is exactly one.
    fn definitions(&mut self, file: &Path) -> Result<Option<PathBuf>> {
        if !Kind::is_among(file, NEED_DEFINITIONS) {
            return Ok(None);
        }
        let folder = parent_of(file);
        if !self.definitions.contains_key(folder) {
            let all =
                entries(folder)?.into_iter().filter(|it| Kind::of(it) == Some(Kind::Definitions));
            self.definitions.insert(folder.to_owned(), all.exactly_one().ok());
        }
        Ok(self.definitions[folder].clone())
    }

    fn table(&mut self, table: &Path, prefix: &Path) -> Result<()> {
        let tasks = cases(&read_text(table)?, &self.suite, parent_of(table), prefix);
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
        let words = shlex::split(&args);
        let words = words.with_context(|| format!("the case `{case}` has an open quote"))?;
        let commands = COMMANDS.map(|(command, _)| command);
        ensure!(
            words.first().is_some_and(|word| commands.contains(&&**word)),
            "the arguments of the case `{case}` must start with one of {}",
            commands.join(", ")
        );
        let task = Task {
            suite: suite.into(),
            case: text(&prefix.join(&case)),
            expected: None,
            folder: folder.into(),
            arguments: words.into_iter().map(Into::into).collect(),
        };
        let labels = task.verdicts().into_iter().chain([Answer::Rejected]);
        let label = labels.clone().find(|label| label.name() == expected);
        ensure!(
            label.is_some() || ["open", ""].contains(&&*expected),
            "the case `{case}` expects `{expected}`, which is not {} or open",
            labels.map(Answer::name).join(", ")
        );
        Ok(Task { expected: label, ..task })
    };
    let mut format = csv::ReaderBuilder::new();
    format.delimiter(b'\t').quoting(false).flexible(true);
    format.from_reader(table.as_bytes()).deserialize().map(task).collect()
}

pub(super) fn has_extension(path: &Path, extensions: &[&str]) -> bool {
    path.extension()
        .is_some_and(|found| extensions.iter().any(|wanted| found.eq_ignore_ascii_case(wanted)))
}

/// `file` without its name, which may leave nothing.
pub(super) fn parent_of(file: &Path) -> &Path {
    file.parent().unwrap_or(file)
}

/// What a folder holds, in order, without hidden entries and the copies that dune makes.
fn entries(folder: &Path) -> Result<Vec<PathBuf>> {
    let listed = fs::read_dir(folder).with_context(|| format!("in {}", folder.display()))?;
    let shown = listed.filter_ok(|entry| {
        !entry.file_name().as_encoded_bytes().starts_with(b".") && entry.file_name() != "_build"
    });
    Ok(shown.map_ok(|entry| entry.path()).process_results(|paths| paths.sorted().collect())?)
}
