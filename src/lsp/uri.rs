//! Between the protocol's URIs and paths.

use std::ffi::OsString;
use std::os::unix::ffi::OsStringExt;
use std::path::{Component, Path, PathBuf};

use hornpipe::source::uri_path;
use lsp_types::Uri;
use percent_encoding::percent_decode_str;

/// The file that `uri` names. With another scheme, such as `untitled`, it is in a folder that does
/// not exist, so that no file is taken to be its module.
pub(super) fn path(uri: &Uri) -> PathBuf {
    let mut path = match uri.scheme().filter(|scheme| !scheme.eq_lowercase("file")) {
        Some(scheme) => format!("{scheme}:/").into_bytes(),
        None => Vec::new(),
    };
    path.extend(percent_decode_str(uri.path().as_str()));
    OsString::from_vec(path).into()
}

/// An absolute path as an editor would write it, without `..`.
pub(crate) fn tidy(path: &Path) -> PathBuf {
    let mut tidied = PathBuf::new();
    for component in path.components() {
        match component {
            Component::ParentDir => _ = tidied.pop(),
            other => tidied.push(other),
        }
    }
    tidied
}

/// The URI of an absolute path.
pub(super) fn of(path: &Path) -> Option<Uri> {
    format!("file://{}", uri_path(path)).parse().ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn spaces_and_accents_are_escaped_and_come_back() {
        let file = Path::new("/a b/été#1?%.ml");
        let uri = of(file).unwrap();
        assert_eq!(uri.as_str(), "file:///a%20b/%C3%A9t%C3%A9%231%3F%25.ml");
        assert_eq!(path(&uri), file);
    }

    #[test]
    fn other_schemes_name_no_file() {
        let uri = "git:/home/a.ml?HEAD".parse().unwrap();
        assert_eq!(path(&uri), Path::new("git:/home/a.ml"));
    }
}
