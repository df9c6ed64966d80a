//! Finds what to work on: the programs in a folder, and the modules of each.

mod kind;
mod link;
mod walk;

use std::collections::hash_map::Entry;
use std::path::{Path, PathBuf};

use itertools::Itertools;
use petgraph::graphmap::DiGraphMap;
use petgraph::visit::{Dfs, DfsPostOrder};
use rustc_hash::{FxHashMap, FxHashSet};

pub use self::kind::Kind;
pub use self::link::{Linked, Surroundings};
use crate::report::Halt;
use crate::source::{self, STANDARD_INPUT, Source};

/// A file to work on.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Target {
    /// Its path, which starts with the argument that led to it.
    pub path: PathBuf,
    /// Whether it was found in a folder, as opposed to named.
    pub is_in_folder: bool,
    /// Why there is nothing to read, if the search has shown that.
    pub fault: Option<Halt>,
}

impl Target {
    /// A file that was named.
    pub fn named(path: impl Into<PathBuf>) -> Self {
        Self { path: path.into(), is_in_folder: false, fault: None }
    }
}

/// The files among `arguments`, and those of one of the `kinds` below the folders, each once.
///
/// Of a folder's `.ml` files, those that another uses as a module are left to
/// [`Task::link`](crate::Task::link). So are the modules `given` by hand. This parses on the caller's
/// thread, which needs a large stack for modules that are nested thousands deep.
pub fn targets(arguments: &[PathBuf], kinds: &[Kind], given: &[PathBuf]) -> Vec<Target> {
    let mut targets: Vec<Target> = Vec::new();
    let mut positions = FxHashMap::default();
    let mut standalone = FxHashSet::default();
    for argument in arguments {
        let found = if argument != Path::new(STANDARD_INPUT) && argument.is_dir() {
            programs(argument, kinds, given)
        } else {
            vec![(Target::named(argument), false)]
        };
        for (target, needs_no_module) in found {
            // A link to a file in another folder has other modules beside it.
            let file = identity(&target.path);
            match positions.entry((identity(folder_of(&target.path)), file.clone())) {
                Entry::Occupied(seen) => {
                    let earlier: &mut Target = &mut targets[*seen.get()];
                    earlier.is_in_folder |= target.is_in_folder;
                }
                Entry::Vacant(_) if needs_no_module && !standalone.insert(file) => {}
                Entry::Vacant(new) => {
                    new.insert(targets.len());
                    targets.push(target);
                }
            }
        }
    }
    targets
}

/// The programs below `folder`, in order, each with whether it needs no module beside it.
fn programs(folder: &Path, kinds: &[Kind], given: &[PathBuf]) -> Vec<(Target, bool)> {
    let by_hand: FxHashSet<_> = given.iter().map(|path| identity(path)).collect();
    let mut files = walk::files(folder, kinds);
    files.retain(|file| by_hand.is_empty() || !by_hand.contains(&identity(&file.path)));
    let needs = Needs::all(&files, given);
    let is_program = programs_among(&needs);
    let all = files.into_iter().zip(&needs).zip(is_program);
    let found: Vec<_> = all
        .filter(|((_, needs), is_program)| *is_program && !needs.is_empty_file)
        .map(|((file, needs), _)| (file, needs.of_code.is_empty()))
        .collect();
    if !found.is_empty() {
        return found;
    }
    let extensions = Kind::extensions(kinds).join(", .");
    let fault = format!("the folder has nothing to work on (.{extensions})");
    vec![(
        Target { path: folder.into(), is_in_folder: true, fault: Some(Halt::rejected(fault)) },
        false,
    )]
}

/// The positions of the files that one file uses.
#[derive(Default)]
struct Needs {
    of_code: Vec<usize>,
    /// These count only where the file is a module.
    of_interface: Vec<usize>,
    is_empty_file: bool,
}

impl Needs {
    /// A file that cannot be read or parsed needs nothing, and is rejected when its turn comes.
    fn all(files: &[Target], given: &[PathBuf]) -> Vec<Self> {
        let positions: FxHashMap<_, _> = files.iter().map(|file| &file.path).zip(0..).collect();
        let hidden: FxHashSet<_> = given.iter().map(|path| Source::module_of(path)).collect();
        let uses = |path: &Path| {
            let outline = path.is_file().then(|| source::read(path).ok()?.outline().ok())??;
            let wanted = outline.uses.iter().filter(|used| !hidden.contains(&used.module));
            let found = wanted.filter_map(|used| {
                link::candidates(path, &used.module).find_map(|it| positions.get(&it).copied())
            });
            Some((found.collect::<Vec<_>>(), outline.is_empty))
        };
        let needs = |Target { path, .. }: &Target| {
            let (of_code, is_empty_file) = link::is_ocaml(path).then(|| uses(path))??;
            let (of_interface, _) = uses(&path.with_extension("mli")).unwrap_or_default();
            Some(Self { of_code, of_interface, is_empty_file })
        };
        files.iter().map(|file| needs(file).unwrap_or_default()).collect()
    }
}

/// Which files must be programs, so that each of the others is a module of one. That takes one file
/// of a cycle that nothing else uses, and linking then refuses it.
fn programs_among(files: &[Needs]) -> Vec<bool> {
    let mut graph = DiGraphMap::<usize, ()>::new();
    for (file, needs) in files.iter().enumerate() {
        graph.add_node(file);
        graph.extend(needs.of_code.iter().chain(&needs.of_interface).map(|used| (file, *used)));
    }
    let (mut walk, mut used_first) = (DfsPostOrder::empty(&graph), Vec::new());
    for file in 0..files.len() {
        walk.move_to(file);
        used_first.extend(std::iter::from_fn(|| walk.next(&graph)));
    }
    let (mut linked, mut is_program) = (Dfs::empty(&graph), vec![false; files.len()]);
    for file in used_first.into_iter().rev() {
        if !linked.discovered.contains(&file) {
            is_program[file] = true;
            linked.stack.clone_from(&files[file].of_code);
            while linked.next(&graph).is_some() {}
        }
    }
    is_program
}

fn identity(path: &Path) -> PathBuf {
    path.canonicalize().unwrap_or_else(|_| path.to_owned())
}

/// The folder that holds `path`.
pub fn folder_of(path: &Path) -> &Path {
    path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."))
}
