//! Runs programs, and makes what they print comparable.

use std::fs;
use std::path::{Path, PathBuf};

use assert_cmd::Command;
use tempfile::TempDir;

pub(crate) const BINARY: &str = env!("CARGO_BIN_EXE_hornpipe");

/// The folder that commands run in, unless they are given a [`Folder`].
pub(crate) fn tests() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests")
}

pub(crate) fn read(path: &str) -> String {
    fs::read_to_string(tests().join(path)).unwrap()
}

/// Each safe program in `tests/programs`, with its broken twin.
pub(crate) fn twins() -> Vec<(String, String)> {
    let files = fs::read_dir(tests().join("programs")).unwrap();
    let mut names: Vec<_> =
        files.map(|file| format!("programs/{}", file.unwrap().file_name().display())).collect();
    names.sort();
    let count = names.len();
    let safe = names.into_iter().filter(|name| !name.ends_with("_broken.ml"));
    let twins: Vec<_> =
        safe.map(|name| (name.clone(), name.replace(".ml", "_broken.ml"))).collect();
    assert_eq!(2 * twins.len(), count, "every program has a twin");
    twins
}

/// How a process ended, and what it printed.
#[derive(Debug, PartialEq)]
pub(crate) struct Ran {
    pub(crate) status: i32,
    pub(crate) stdout: String,
    pub(crate) stderr: String,
}

impl Ran {
    fn new(
        program: &str,
        folder: &Path,
        arguments: &[&str],
        input: &[u8],
    ) -> std::io::Result<Self> {
        let output = Command::new(program)
            .current_dir(folder)
            .args(arguments)
            .write_stdin(input)
            .output()?;
        let text = |bytes: &[u8]| String::from_utf8_lossy(bytes).lines().map(timeless).collect();
        let status = output.status.code().expect("it is not ended by a signal");
        Ok(Self { status, stdout: text(&output.stdout), stderr: text(&output.stderr) })
    }

    /// What it printed on standard output, which must come with this status.
    #[track_caller]
    pub(crate) fn expect(self, status: i32) -> String {
        assert_eq!(self.status, status, "{}{}", self.stdout, self.stderr);
        self.stdout
    }

    /// The message with which the input was rejected.
    #[track_caller]
    pub(crate) fn rejection(self) -> String {
        assert_eq!((self.status, self.stdout.as_str()), (2, ""), "{}", self.stderr);
        self.stderr
    }

    /// The one JSON object that it printed, without its time.
    #[track_caller]
    pub(crate) fn json(self, status: i32) -> serde_json::Value {
        let mut report: serde_json::Value = serde_json::from_str(&self.expect(status)).unwrap();
        assert!(report.as_object_mut().unwrap().remove("milliseconds").unwrap().is_number());
        report
    }
}

/// A line without the time that ends a summary.
fn timeless(line: &str) -> String {
    let is_time = |text: &str| {
        let number = text.strip_suffix(" ms").or(text.strip_suffix(" s"));
        number.is_some_and(|number| number.parse::<f64>().is_ok())
    };
    let start = line.rsplit_once(" in ").filter(|(_, time)| is_time(time)).map(|(start, _)| start);
    format!("{}\n", start.unwrap_or(line))
}

pub(crate) fn hornpipe(arguments: &[&str]) -> Ran {
    piped(arguments, "")
}

pub(crate) fn piped(arguments: &[&str], input: impl AsRef<[u8]>) -> Ran {
    Ran::new(BINARY, &tests(), arguments, input.as_ref()).unwrap()
}

/// Runs another program on `input`, or says that it is not installed.
pub(crate) fn tool(program: &str, arguments: &[&str], input: impl AsRef<[u8]>) -> Option<Ran> {
    hornpipe_test_tools::if_installed(
        program,
        Ran::new(program, &tests(), arguments, input.as_ref()),
    )
}

/// A temporary folder to run in.
pub(crate) struct Folder(TempDir);

impl Folder {
    pub(crate) fn new() -> Self {
        Self(TempDir::new().unwrap())
    }

    pub(crate) fn with(self, name: &str, contents: impl AsRef<[u8]>) -> Self {
        self.write(name, contents);
        self
    }

    pub(crate) fn write(&self, name: &str, contents: impl AsRef<[u8]>) {
        fs::create_dir_all(Path::new(&self.path(name)).parent().unwrap()).unwrap();
        fs::write(self.path(name), contents).unwrap();
    }

    pub(crate) fn path(&self, name: &str) -> String {
        self.0.path().join(name).display().to_string()
    }

    pub(crate) fn read(&self, name: &str) -> Option<String> {
        fs::read_to_string(self.path(name)).ok()
    }

    pub(crate) fn hornpipe(&self, arguments: &[&str]) -> Ran {
        Ran::new(BINARY, self.0.path(), arguments, b"").unwrap()
    }
}

impl AsRef<Path> for Folder {
    fn as_ref(&self) -> &Path {
        self.0.path()
    }
}

/// Verifies `program` as the file `a.ml`.
pub(crate) fn verify(program: impl AsRef<[u8]>, options: &[&str]) -> Ran {
    Folder::new().with("a.ml", program).hornpipe(&[&["verify", "a.ml"], options].concat())
}
