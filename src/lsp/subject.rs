//! What a job works on: one version of a document, with all that its meaning depends on.

use std::path::Path;
use std::sync::Arc;

use hornpipe::project::{Kind, Linked, Surroundings};
use hornpipe::report::Halt;
use hornpipe::source::Source;
use hornpipe::{Input, Program, Task};
use lsp_types::Uri;

use super::settings::Settings;
use super::text::{Encoding, Text};
use super::uri;

/// One version of a file.
#[derive(Debug)]
pub(super) struct File {
    pub(super) uri: Uri,
    /// What reports call it: its path, if it has one.
    pub(super) name: String,
    pub(super) text: Text,
}

impl File {
    pub(super) fn new(uri: Uri, text: Text) -> Self {
        Self { name: uri::path(&uri).display().to_string(), uri, text }
    }

    pub(super) fn path(&self) -> &Path {
        self.name.as_ref()
    }

    /// Editors also send interfaces, lexers and grammars. A file of no known kind is OCaml.
    pub(super) fn is_program(&self) -> bool {
        let is_for_generator = self.name.ends_with(".mll") || self.name.ends_with(".mly");
        !is_for_generator && Kind::of(self.path()).is_none_or(|kind| Kind::PROGRAMS.contains(&kind))
    }

    pub(super) fn is_ocaml(&self) -> bool {
        Kind::of(self.path()) != Some(Kind::Pointers)
    }

    fn source(&self) -> Source {
        Source { name: self.name.clone(), bytes: self.text.bytes().into() }
    }
}

/// A document, the others that are open, and the settings.
pub(super) struct Subject {
    pub(super) main: Arc<File>,
    pub(super) open: Vec<Arc<File>>,
    pub(super) settings: Settings,
    pub(super) encoding: Encoding,
}

impl Subject {
    /// Finds and reads the program's files. An open document counts in place of its file.
    pub(super) fn link(&self, task: &Task) -> Result<Linked, Halt> {
        let Settings { modules, definitions, entry, int63, .. } = &self.settings;
        let earlier = modules.iter().take_while(|module| *module != self.main.path());
        let mut program = Program {
            modules: earlier.map(|module| self.input(module)).collect(),
            int63: *int63,
            ..Program::new(Input::Text(self.main.source()))
        };
        // The entry is a function of the main file, and not of its modules.
        if program.modules.len() == modules.len() {
            program.entry.clone_from(entry);
        }
        if !self.main.is_ocaml() {
            program.modules.clear();
            program.definitions = definitions.as_ref().map(|path| self.input(path));
        }
        let unsaved = self.open.iter().map(|file| file.source()).collect();
        task.link(&program, Surroundings { unsaved, ..Surroundings::default() })
    }

    /// The files of `program` other than the main one.
    pub(super) fn others(&self, program: &Program) -> Vec<Arc<File>> {
        let file = |input: &Input| match (self.opened(input.path()), input) {
            (Some(file), _) => Some(Arc::clone(file)),
            (None, Input::Text(Source { bytes, .. })) => {
                let text = Text::new(bytes.clone(), self.encoding);
                Some(File { uri: uri::of(input.path())?, name: input.name(), text }.into())
            }
            (None, Input::File(_)) => None,
        };
        program.modules.iter().chain(&program.definitions).filter_map(file).collect()
    }

    fn input(&self, path: &Path) -> Input {
        self.opened(path).map_or_else(|| Input::file(path), |file| Input::Text(file.source()))
    }

    fn opened(&self, path: &Path) -> Option<&Arc<File>> {
        self.open.iter().find(|file| file.path() == path)
    }
}
