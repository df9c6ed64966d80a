//! What a file holds, going by its name.

use std::path::Path;

/// A kind of input.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    /// An OCaml program or module.
    Ocaml,
    /// The interface of an OCaml module.
    Interface,
    /// One of Cyclist's pointer programs.
    Pointers,
    /// An SMT-LIB script.
    Script,
    /// A higher-order Horn problem, in Horus's syntax.
    Horus,
    /// Sequents, in Cyclist's syntax.
    Sequents,
    /// Entailments between effects.
    Effects,
    /// Inductive definitions.
    Definitions,
    /// A concrete stack and heap.
    Heap,
}

const EXTENSIONS: [(&str, Kind); 11] = [
    ("ml", Kind::Ocaml),
    ("mli", Kind::Interface),
    ("wl", Kind::Pointers),
    ("wl2", Kind::Pointers),
    ("smt2", Kind::Script),
    ("hochc", Kind::Horus),
    ("inp", Kind::Horus),
    ("tst", Kind::Sequents),
    ("ee", Kind::Effects),
    ("defs", Kind::Definitions),
    ("mdl", Kind::Heap),
];

impl Kind {
    /// Those that are verified.
    pub const PROGRAMS: &[Self] = &[Self::Ocaml, Self::Pointers];
    /// Those that are proved.
    pub const PROBLEMS: &[Self] = &[Self::Horus, Self::Sequents, Self::Effects];

    /// The kind that the extension of `path` names, in upper or lower case.
    pub fn of(path: impl AsRef<Path>) -> Option<Self> {
        let extension = path.as_ref().extension()?;
        EXTENSIONS.iter().find(|(it, _)| extension.eq_ignore_ascii_case(it)).map(|(_, kind)| *kind)
    }

    /// Whether `path` is of one of `kinds`.
    pub fn is_among(path: impl AsRef<Path>, kinds: &[Self]) -> bool {
        Self::of(path).is_some_and(|kind| kinds.contains(&kind))
    }

    pub(super) fn extensions(kinds: &[Self]) -> impl Iterator<Item = &'static str> {
        EXTENSIONS.iter().filter(|(_, kind)| kinds.contains(kind)).map(|(it, _)| *it)
    }
}
