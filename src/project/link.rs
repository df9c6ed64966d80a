//! The modules of a program, in the order of linking.

use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use hornpipe_logic::{Span, reached};
use hornpipe_syntax::{Source, Use};
use itertools::Itertools;
use rustc_hash::FxHashSet;

use crate::memory::with_room;
use crate::report::{Halt, Warning};
use crate::source::{self, Location, Sources};
use crate::{Input, Program, Task};

/// What is known of the files beside a program.
#[derive(Clone, Debug, Default)]
pub struct Surroundings {
    /// Whether they belong together, so that a `queue.ml` among them hides the library's `Queue`.
    pub is_project: bool,
    /// Texts that count in place of the files that they are named after, such as an editor's.
    pub unsaved: Vec<Source>,
}

/// A program whose files have all been found and read.
#[derive(Clone, Debug)]
pub struct Linked {
    /// Each of its modules comes after those that it uses, and before its `.mli` file. Where that
    /// of the main file decides the entries, it is the last of them.
    pub program: Program,
    /// The files beside it that it may have meant to use, but does not.
    pub warnings: Vec<Warning>,
}

impl Linked {
    /// Its files, the main one first.
    pub fn into_files(self) -> Vec<Source> {
        let Program { main, modules, definitions, .. } = self.program;
        let inputs = [main].into_iter().chain(modules).chain(definitions);
        inputs
            .filter_map(|input| if let Input::Text(it) = input { Some(it) } else { None })
            .collect()
    }
}

impl Task {
    /// Reads `program`, and adds the modules that it uses from the folder of its main file.
    pub fn link(&self, program: &Program, surroundings: Surroundings) -> Result<Linked, Halt> {
        let read = |input: &Input| Ok::<_, Halt>((input.path().to_owned(), self.read(input)?));
        let main = read(&program.main)?;
        let mut linked = Program { main: Input::Text(main.1.clone()), ..program.clone() };
        if !program.is_ocaml() {
            let definitions = program.definitions.as_ref().map(|it| self.read(it)).transpose()?;
            linked.definitions = definitions.map(Input::Text);
            return Ok(Linked { program: linked, warnings: Vec::new() });
        }
        let given: Vec<_> = program.modules.iter().map(read).try_collect()?;
        if let Some((_, file)) = given.iter().chain([&main]).find(|(_, file)| file.is_interface()) {
            return Err(Halt::rejected(format!(
                "{} is an interface; name its .ml file",
                file.name
            )));
        }
        self.limits.run(move || {
            let mut linker = Linker { surroundings, ..Linker::default() };
            for (path, source) in given {
                linker.done.insert(source.module());
                linker.files.extend(linker.with_interface(&path, source)?);
            }
            if is_ocaml(&main.0) {
                linker.link_main(&main.0, &main.1, linked.entry.is_some())?;
            }
            linked.modules = linker.files.into_iter().map(Input::Text).collect();
            Ok(Linked { program: linked, warnings: linker.warnings })
        })?
    }
}

/// The other files that linking may read for the file at `path`, as far as they can be linked.
pub(crate) fn files_beside(path: &Path) -> Vec<PathBuf> {
    let Some(source) = is_ocaml(path).then(|| source::read(path).ok()).flatten() else {
        return Vec::new();
    };
    let mut linker = Linker::default();
    let _ = with_room(|| linker.link_main(path, &source, false));
    let linked = linker.files.into_iter().map(|file| file.name.into());
    linked.chain(Some(path.with_extension("mli")).filter(|it| it.is_file())).collect()
}

#[derive(Default)]
struct Linker {
    surroundings: Surroundings,
    files: Vec<Source>,
    /// The modules that are linked, or that have no file.
    done: FxHashSet<String>,
    /// The modules that wait for those they use, each used by the one before it.
    open: Vec<String>,
    warnings: Vec<Warning>,
}

impl Linker {
    /// A file that needs nothing but the standard library may be a script among unrelated ones, such
    /// as a `queue.ml`. Unless something shows otherwise, it is read as `ocaml FILE` reads it.
    fn link_main(&mut self, main: &Path, source: &Source, has_entry: bool) -> Result<(), Halt> {
        // An interface that plays no part is read too, as a contract there must not seem proved.
        let interface = self.interface(main)?;
        let interface = interface.filter(|it| !has_entry && self.decides_entries(it, source));
        let mut beside = Vec::new();
        for (file, used) in needs([source].into_iter().chain(&interface)) {
            if !self.done.contains(&used.module) {
                beside.extend(self.find(main, &used.module)?.map(|(path, _)| (file, used, path)));
            }
        }
        let is_linked = self.surroundings.is_project
            || beside.iter().any(|(_, used, _)| !used.is_standard)
            || main.with_file_name("dune").is_file();
        self.open.push(source.module());
        let given = self.files.len();
        for (file, used, path) in beside {
            if is_linked {
                self.link_use(main, file, &used)?;
                continue;
            }
            let message = format!(
                "`{}` is taken from the standard library; to use {}, give it with `--with`",
                used.module,
                path.display()
            );
            self.warnings.push(Warning { message, location: place(file, used.span) });
        }
        let found = self.files.split_off(given);
        self.files
            .extend(in_dunes_order(&[source].into_iter().chain(&interface).collect_vec(), &found));
        self.files.extend(interface);
        Ok(())
    }

    /// Whether the main file has no entries of its own, and `interface` can be read.
    fn decides_entries(&mut self, interface: &Source, main: &Source) -> bool {
        if !main.outline().is_ok_and(|outline| !outline.has_entries) {
            return false;
        }
        let Err(error) = interface.outline() else { return true };
        let message = format!("this interface is left out: {}", error.message);
        self.warnings.push(Warning { message, location: place(interface, error.span) });
        false
    }

    /// Links the module that `user`, the file at `path`, names.
    fn link_use(&mut self, path: &Path, user: &Source, used: &Use) -> Result<(), Halt> {
        if let Some(start) = self.open.iter().position(|open| *open == used.module) {
            let cycle = self.open[start..].iter().chain([&used.module]).join(" -> ");
            let message = format!("modules may not use each other in a cycle: {cycle}");
            return Err(Halt::Rejected { message, location: Some(place(user, used.span).into()) });
        }
        if !self.done.insert(used.module.clone()) {
            return Ok(());
        }
        let Some((path, source)) = self.find(path, &used.module)? else { return Ok(()) };
        let files = self.with_interface(&path, source)?;
        self.open.push(used.module.clone());
        for (file, used) in needs(&files) {
            self.link_use(&path, file, &used)?;
        }
        self.open.pop();
        self.files.extend(files);
        Ok(())
    }

    fn find(&self, user: &Path, module: &str) -> Result<Option<(PathBuf, Source)>, Halt> {
        let read = |path: PathBuf| Some(self.optional(&path).transpose()?.map(|it| (path, it)));
        candidates(user, module).find_map(read).transpose()
    }

    /// An interface decides what `open` brings into scope, so the program's meaning depends on it.
    fn with_interface(&self, path: &Path, source: Source) -> Result<Vec<Source>, Halt> {
        let interface = is_ocaml(path).then(|| self.interface(path));
        Ok([source].into_iter().chain(interface.transpose()?.flatten()).collect())
    }

    fn interface(&self, path: &Path) -> Result<Option<Source>, Halt> {
        let Some(interface) = self.optional(&path.with_extension("mli"))? else { return Ok(None) };
        match interface.misplaced_contract() {
            None => Ok(Some(interface)),
            Some(span) => Err(Halt::Rejected {
                message: "a contract in an interface is not supported; write it in the .ml file, \
                          after the definition of its function"
                    .into(),
                location: Some(place(&interface, span).into()),
            }),
        }
    }

    fn optional(&self, path: &Path) -> Result<Option<Source>, Halt> {
        let unsaved = self.surroundings.unsaved.iter().find(|it| Path::new(&it.name) == path);
        match unsaved.map_or_else(|| source::read(path), |it| source::accept(it.clone())) {
            Err(error)
                if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::InvalidFilename) =>
            {
                Ok(None)
            }
            result => result.map(Some).map_err(|error| Halt::unreadable(path, error)),
        }
    }
}

/// The other modules that a module's `files` name, in alphabetical order, each with the first file
/// that does. One that cannot be parsed is the compiler's to reject.
fn needs<'a>(files: impl IntoIterator<Item = &'a Source>) -> Vec<(&'a Source, Use)> {
    let all = files.into_iter().flat_map(|file| {
        let (own, uses) = (file.module(), file.outline().unwrap_or_default().uses);
        uses.into_iter().filter(move |used| used.module != own).map(move |used| (file, used))
    });
    let all = all.sorted_by(|a, b| a.1.module.cmp(&b.1.module));
    all.dedup_by(|a, b| a.1.module == b.1.module).collect()
}

/// Dune puts before each module, alphabetically, all that it uses and all that those show of others.
/// What a module shows is what its interface names, or its whole text if it has none.
fn in_dunes_order(main: &[&Source], found: &[Source]) -> Vec<Source> {
    let modules = found.iter().into_group_map_by(|file| file.module()).into_iter();
    let (names, files): (Vec<_>, Vec<_>) = modules.sorted_by(|a, b| a.0.cmp(&b.0)).unzip();
    if files.len() < 2 {
        return found.to_vec();
    }
    let named_in = |files: &[&Source]| {
        let uses = needs(files.iter().copied()).into_iter();
        uses.filter_map(|(_, used)| names.binary_search(&used.module).ok()).collect_vec()
    };
    let shown = files.iter().map(|files| named_in(&files[files.len() - 1..])).collect_vec();
    let before =
        |files: &[&Source]| reached(named_in(files), |it| shown[it].iter().copied()).into_iter();
    let (mut ordered, mut seen) = (Vec::new(), FxHashSet::default());
    let mut open = vec![(&[][..], before(main))];
    while let Some((own, earlier)) = open.last_mut() {
        match earlier.find(|it| seen.insert(*it)) {
            Some(next) => open.push((&files[next], before(&files[next]))),
            None => {
                ordered.extend(own.iter().copied().cloned());
                open.pop();
            }
        }
    }
    ordered
}

fn place(file: &Source, span: Span) -> Location {
    Sources::new(vec![file.clone()]).locate(span)
}

/// Where OCaml looks for a module that the file `user` names.
pub(super) fn candidates(user: &Path, module: &str) -> impl Iterator<Item = PathBuf> {
    let lower = module[..1].to_ascii_lowercase() + &module[1..];
    let paths = [&lower, module].map(|stem| user.with_file_name(format!("{stem}.ml")));
    paths.into_iter().filter(|path| *path != user.with_extension("ml"))
}

pub(super) fn is_ocaml(path: &Path) -> bool {
    path.extension().is_some_and(|extension| extension == "ml")
}
