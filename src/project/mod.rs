//! Finds what to work on: the programs in a folder, and the modules of each.

mod kind;
mod link;
mod plan;
mod walk;

use std::collections::hash_map::Entry;
use std::path::{Path, PathBuf};

use itertools::Itertools;
use rustc_hash::{FxHashMap, FxHashSet};

pub use hornpipe_syntax::Library;

pub use self::kind::Kind;
pub(crate) use self::link::files_beside;
pub use self::link::{Linked, Surroundings};
use crate::report::Halt;
use crate::source::STANDARD_INPUT;

/// A file to work on.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Target {
    /// Its path, which starts with the argument that led to it.
    pub path: PathBuf,
    /// Whether it was found in a folder, as opposed to named.
    pub is_in_folder: bool,
    /// What to give its [`Program`](crate::Program) as `libraries`.
    pub libraries: Vec<Library>,
    /// Why there is nothing to read, if the search has shown that.
    pub fault: Option<Halt>,
}

impl Target {
    fn named(path: &Path) -> Self {
        Self { is_in_folder: false, ..Self::found(path, None) }
    }

    fn found(path: &Path, fault: Option<Halt>) -> Self {
        Self { path: path.into(), is_in_folder: true, libraries: Vec::new(), fault }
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
                    earlier.libraries.extend(target.libraries);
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
    let found = plan::programs(files, given);
    if !found.is_empty() {
        return found;
    }
    let extensions = Kind::extensions(kinds).join(", .");
    let fault = format!("the folder has nothing to work on (.{extensions})");
    vec![(Target::found(folder, Some(Halt::rejected(fault))), false)]
}

fn identity(path: &Path) -> PathBuf {
    path.canonicalize().unwrap_or_else(|_| path.to_owned())
}

/// The folder that holds `path`.
pub fn folder_of(path: &Path) -> &Path {
    path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."))
}
