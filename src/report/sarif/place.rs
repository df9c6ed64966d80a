//! SARIF's locations and messages.

use std::path::{Component, PathBuf};

use serde_json::{Value, json};

use crate::report::dossier::Dossier;
use crate::source::{Location, uri_path};

/// The name of the folder that relative URIs start from.
const BASE: &str = "%SRCROOT%";

/// The folder that the command runs in.
#[derive(Debug)]
pub(super) struct Root(pub(super) PathBuf);

impl Root {
    pub(super) fn bases(&self) -> Value {
        json!({ BASE: { "uri": format!("file://{}", uri_path(&self.0.join(""))) } })
    }

    /// Relative wherever it can be, since that is how a repository's host finds the file.
    pub(super) fn artifact(&self, file: &str) -> Value {
        let mut path: PathBuf = self.0.join(file).components().collect();
        if path.components().any(|part| part == Component::ParentDir) {
            path = path.canonicalize().unwrap_or(path);
        }
        match path.strip_prefix(&self.0) {
            Ok(below) => json!({ "uri": uri_path(below), "uriBaseId": BASE }),
            Err(_) => json!({ "uri": format!("file://{}", uri_path(&path)) }),
        }
    }

    pub(super) fn line(&self, file: &str, line: usize) -> Value {
        self.region(file, json!({ "startLine": line }))
    }

    /// Columns take the file's text, so a file that is not in `dossier` gets only lines.
    pub(super) fn place(&self, place: &Location, dossier: &Dossier) -> Value {
        let mut region = json!({ "startLine": place.line, "endLine": place.end_line });
        if let Some(file) = dossier.position(&place.file) {
            let [start, end] = dossier.files[file].listing.utf16_columns(place);
            region["startColumn"] = (start + 1).into();
            region["endColumn"] = (end + 1).into();
        }
        self.region(&place.file, region)
    }

    fn region(&self, file: &str, region: Value) -> Value {
        json!({ "physicalLocation": { "artifactLocation": self.artifact(file), "region": region } })
    }
}

/// Braces start placeholders, so they are doubled. `[a](b)` is a link, for which the standard has no
/// escape, so an invisible word joiner breaks it.
pub(super) fn message(text: &str) -> Value {
    json!({ "text": text.replace('{', "{{").replace('}', "}}").replace("](", "]\u{2060}(") })
}
