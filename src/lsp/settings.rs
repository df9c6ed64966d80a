//! What the user has set: on the command line, and then in the editor.

use std::path::{Path, PathBuf};
use std::time::Duration;

use hornpipe::Budget;
use serde::Deserialize;
use serde_json::Value;

use super::uri;

/// The key under which the editor's configuration has the settings.
const SECTION: &str = "hornpipe";

/// How documents are checked. The paths are absolute.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Settings {
    pub(crate) budget: Budget,
    pub(crate) termination: bool,
    pub(crate) int63: bool,
    pub(crate) entry: Option<String>,
    pub(crate) modules: Vec<PathBuf>,
    pub(crate) definitions: Option<PathBuf>,
    /// Whether the first line gets a hint with the verdict.
    pub(crate) summary: bool,
}

/// The settings that the editor gives, by their names there.
#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Given {
    timeout: Option<f64>,
    termination: Option<bool>,
    int63: Option<bool>,
    entry: Option<String>,
    with: Option<Vec<PathBuf>>,
    defs: Option<PathBuf>,
    summary: Option<bool>,
}

/// Our part of the editor's whole configuration.
pub(super) fn section(configuration: &Value) -> &Value {
    &configuration[SECTION]
}

impl Settings {
    /// These settings, but for those that are `given`. Relative paths there start at `root`.
    pub(super) fn overridden(&self, given: &Value, root: &Path) -> Result<Self, String> {
        let given = Option::<Given>::deserialize(given)
            .map_err(|error| format!("the settings are ignored: {error}"))?;
        let (given, old) = (given.unwrap_or_default(), self.clone());
        let time = match given.timeout {
            None => old.budget.time,
            Some(seconds) if seconds > 0.0 => {
                Duration::try_from_secs_f64(seconds).unwrap_or(Duration::MAX)
            }
            Some(_) => {
                return Err(
                    "the settings are ignored: `timeout` must be a positive number of seconds"
                        .into(),
                );
            }
        };
        let resolve = |path: PathBuf| uri::tidy(&root.join(path));
        Ok(Self {
            budget: Budget { time, ..old.budget },
            termination: given.termination.unwrap_or(old.termination),
            int63: given.int63.unwrap_or(old.int63),
            entry: given.entry.or(old.entry),
            modules: given.with.map_or(old.modules, |all| all.into_iter().map(resolve).collect()),
            definitions: given.defs.map(resolve).or(old.definitions),
            summary: given.summary.unwrap_or(old.summary),
        })
    }
}
