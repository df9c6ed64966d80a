//! Which files of a folder are programs, and which are their modules.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use hornpipe_syntax::{Library, Outline};
use petgraph::Direction::Incoming;
use petgraph::graphmap::DiGraphMap;
use petgraph::visit::{Dfs, DfsPostOrder};
use rustc_hash::{FxHashMap, FxHashSet};

use super::{Target, link};
use crate::source::{self, Source};

/// The programs among `files`, in order, each with whether it needs no module beside it. Every
/// other file is empty, or a module of one of them.
pub(super) fn programs(mut files: Vec<Target>, given: &[PathBuf]) -> Vec<(Target, bool)> {
    let plan = Plan::new(&files, given);
    let mut mains = plan.mains();
    // What a program with its own entries uses is no library, so those claim their modules first.
    mains.sort_by_key(|main| (!plan.units[*main].outline.has_entries, *main));
    let mut linked = Dfs::empty(&plan.uses);
    for &main in &mains {
        let claimed = plan.link(main, &mut linked);
        if !plan.units[main].outline.has_entries && !claimed.is_empty() {
            let own =
                plan.link(main, &mut Dfs::empty(&plan.uses)).into_iter().chain([main]).collect();
            let libraries =
                claimed.into_iter().filter_map(|it| plan.library(it, &files[it].path, &own));
            files[main].libraries = libraries.collect();
        }
    }
    let mains: FxHashSet<_> = mains.into_iter().collect();
    let all = files.into_iter().zip(&plan.units).enumerate();
    let kept = all.filter(|(file, (_, unit))| mains.contains(file) && !unit.outline.is_empty);
    kept.map(|(_, (target, unit))| (target, unit.needs.is_empty())).collect()
}

/// Files are known by their positions.
struct Plan {
    units: Vec<Unit>,
    /// From each file to those that it or its interface uses.
    uses: DiGraphMap<usize, ()>,
}

/// A file that cannot be read or parsed needs nothing, and is rejected when its turn comes.
#[derive(Default)]
struct Unit {
    outline: Outline,
    /// The files that it uses as a main file. Those of its interface count unless it has entries.
    needs: Vec<usize>,
    /// The modules that it names and that are files, or with `None` the standard library's.
    found: FxHashMap<String, Option<usize>>,
}

impl Unit {
    /// The names of the values that it may take from `file`.
    fn taken(&self, file: usize) -> impl Iterator<Item = &String> {
        self.outline.values.iter().filter_map(move |(module, name)| {
            let owner = module.as_ref().and_then(|module| self.found.get(module));
            owner.is_none_or(|owner| *owner == Some(file)).then_some(name)
        })
    }
}

impl Plan {
    fn new(files: &[Target], given: &[PathBuf]) -> Self {
        let positions: FxHashMap<_, _> = files.iter().map(|file| &file.path).zip(0..).collect();
        let hidden: FxHashSet<_> = given.iter().map(|path| Source::module_of(path)).collect();
        let read = |path: &Path| {
            let outline = path.is_file().then(|| source::read(path).ok()?.outline().ok())??;
            let wanted = outline.uses.iter().filter(|used| !hidden.contains(&used.module));
            let (mut needs, mut found) = (Vec::new(), FxHashMap::default());
            for used in wanted {
                let file = link::candidates(path, &used.module).find_map(|it| positions.get(&it));
                needs.extend(file);
                if file.is_some() || used.is_standard {
                    found.insert(used.module.clone(), file.copied());
                }
            }
            Some(Unit { needs, found, outline })
        };
        let mut plan = Self { units: Vec::new(), uses: DiGraphMap::new() };
        for (file, Target { path, .. }) in files.iter().enumerate() {
            let [mut unit, interface] = ["ml", "mli"].map(|extension| {
                link::is_ocaml(path)
                    .then(|| read(&path.with_extension(extension)))
                    .flatten()
                    .unwrap_or_default()
            });
            plan.uses.add_node(file);
            plan.uses.extend(unit.needs.iter().chain(&interface.needs).map(|used| (file, *used)));
            if !unit.outline.has_entries {
                unit.needs.extend(interface.needs);
            }
            plan.units.push(unit);
        }
        plan
    }

    /// The files that no earlier one links, where users come first. That takes one file of a cycle
    /// that nothing else uses, and linking then refuses it.
    fn mains(&self) -> Vec<usize> {
        let (mut walk, mut used_first) = (DfsPostOrder::empty(&self.uses), Vec::new());
        for file in 0..self.units.len() {
            walk.move_to(file);
            used_first.extend(std::iter::from_fn(|| walk.next(&self.uses)));
        }
        let (mut linked, mut mains) = (Dfs::empty(&self.uses), Vec::new());
        for file in used_first.into_iter().rev() {
            if !linked.discovered.contains(&file) {
                self.link(file, &mut linked);
                mains.push(file);
            }
        }
        mains
    }

    /// The modules of the program `main` that are not yet `linked`.
    fn link(&self, main: usize, linked: &mut Walk) -> Vec<usize> {
        linked.stack.clone_from(&self.units[main].needs);
        std::iter::from_fn(|| linked.next(&self.uses)).collect()
    }

    /// The module `file` as a library, within the program whose files are `own`.
    fn library(&self, file: usize, path: &Path, own: &FxHashSet<usize>) -> Option<Library> {
        let (mut used, mut seen, mut holders) = (BTreeSet::new(), FxHashSet::default(), vec![file]);
        while let Some(holder) = holders.pop() {
            for user in self.uses.neighbors_directed(holder, Incoming) {
                let unit = &self.units[user];
                used.extend(unit.taken(holder).filter(|_| !own.contains(&user)).cloned());
                holders.extend((unit.outline.passes_on && seen.insert(user)).then_some(user));
            }
        }
        (!self.units[file].outline.is_script)
            .then(|| Library { module: Source::module_of(path), used })
    }
}

type Walk = Dfs<usize, <DiGraphMap<usize, ()> as petgraph::visit::Visitable>::Map>;
