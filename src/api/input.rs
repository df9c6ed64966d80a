//! What is to be read.

use std::path::{Path, PathBuf};

use crate::project::{Kind, Library};
use crate::source::Source;

/// A file, or text in its place.
#[derive(Clone, Debug)]
pub enum Input {
    /// The file at this path; `-` is standard input.
    File(PathBuf),
    /// Text with a file's name. The name gives the language, the module and the places in reports.
    Text(Source),
}

impl Input {
    /// The file at `path`.
    pub fn file(path: impl Into<PathBuf>) -> Self {
        Self::File(path.into())
    }

    /// `text`, as if it were in the file `name`.
    pub fn text(name: impl Into<String>, text: impl Into<Vec<u8>>) -> Self {
        Self::Text(Source { name: name.into(), bytes: text.into() })
    }

    /// Its path or its name.
    pub fn path(&self) -> &Path {
        match self {
            Self::File(path) => path,
            Self::Text(source) => source.name.as_ref(),
        }
    }

    /// What reports call it.
    pub fn name(&self) -> String {
        self.path().display().to_string()
    }
}

/// A program in OCaml or in Cyclist's pointer language, and what it means.
#[derive(Clone, Debug)]
pub struct Program {
    /// The main file.
    pub main: Input,
    /// The OCaml modules that it uses, in the order of linking.
    pub modules: Vec<Input>,
    /// The inductive definitions of a pointer program.
    pub definitions: Option<Input>,
    /// The modules whose unused functions are entries too, unless the main file has its own.
    pub libraries: Vec<Library>,
    /// The function to call in place of the usual entries.
    pub entry: Option<String>,
    /// Whether integers wrap at 63 bits, as OCaml's do.
    pub int63: bool,
}

impl Program {
    /// The program that `main` is by itself.
    pub fn new(main: Input) -> Self {
        Self {
            main,
            modules: Vec::new(),
            libraries: Vec::new(),
            definitions: None,
            entry: None,
            int63: false,
        }
    }

    /// Whether it is in OCaml: an `.ml` file, or any but a `.wl` or `.wl2` file without definitions.
    pub fn is_ocaml(&self) -> bool {
        match Kind::of(self.main.path()) {
            Some(Kind::Pointers) => false,
            Some(Kind::Ocaml) => true,
            _ => self.definitions.is_none(),
        }
    }

    pub(super) fn options(&self) -> hornpipe_syntax::Options {
        hornpipe_syntax::Options {
            entry: self.entry.clone(),
            int63: self.int63,
            libraries: self.libraries.clone(),
        }
    }
}
