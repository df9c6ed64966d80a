//! BenchExec's sets and task definitions.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use itertools::Itertools;
use serde::Deserialize;

use super::suite::{self, parent_of};
use super::task::{self, Task};
use crate::source::read_text;

#[derive(Deserialize)]
struct Definition {
    input_files: Patterns,
    #[serde(default)]
    properties: Vec<Property>,
}

#[derive(Deserialize)]
#[serde(untagged, expecting = "expected a file name, or a list of them")]
enum Patterns {
    One(String),
    Several(Vec<String>),
}

#[derive(Deserialize)]
struct Property {
    property_file: PathBuf,
    expected_verdict: Option<bool>,
}

/// The files that the patterns of a `.set` file match.
pub(super) fn members(set: &Path) -> Result<Vec<PathBuf>> {
    let contents = read_text(set)?;
    let lines = contents.lines().map(str::trim);
    let patterns = lines
        .filter(|line| !line.is_empty() && !line.starts_with(['#']) && !line.starts_with("//"));
    expand(patterns, parent_of(set))
}

fn expand<'a>(patterns: impl Iterator<Item = &'a str>, folder: &Path) -> Result<Vec<PathBuf>> {
    let start = PathBuf::from(glob::Pattern::escape(&folder.to_string_lossy()));
    let mut files = Vec::new();
    for pattern in patterns {
        let before = files.len();
        for file in glob::glob(&start.join(pattern).to_string_lossy())? {
            files.push(file?);
        }
        ensure!(files.len() > before, "`{pattern}` matches no file");
    }
    Ok(files.into_iter().unique().collect())
}

/// A task for each property of the definition at `path`.
pub(super) fn tasks(path: &Path, suite: &str, case: &str) -> Result<Vec<Task>> {
    read(path, suite, case).with_context(|| format!("in {}", path.display()))
}

fn read(path: &Path, suite: &str, case: &str) -> Result<Vec<Task>> {
    let Definition { input_files, properties } = serde_yaml_ng::from_str(&read_text(path)?)?;
    let patterns = match input_files {
        Patterns::One(pattern) => vec![pattern],
        Patterns::Several(patterns) => patterns,
    };
    let files = expand(patterns.iter().map(String::as_str), parent_of(path))?;
    let arguments = task::arguments(&files).context("its input is of no known kind")?;

    let folder = parent_of(path).into();
    let plain = Task { suite: suite.into(), case: case.into(), expected: None, folder, arguments };
    let [holds, fails] = plain.verdicts();
    let with_property = |Property { property_file, expected_verdict }: &Property| {
        let name = suite::text(property_file.file_stem().unwrap_or_default().as_ref());
        let expected = expected_verdict.map(|verdict| if verdict { holds } else { fails });
        let mut task = Task { expected, ..plain.clone() };
        if name.contains("termination") {
            task.arguments.push("--termination".into());
        }
        if properties.len() > 1 {
            task.case = format!("{case}:{name}");
        }
        task
    };
    Ok(if properties.is_empty() {
        vec![plain]
    } else {
        properties.iter().map(with_property).collect()
    })
}
