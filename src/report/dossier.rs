//! The results for several programs, sorted by the file that they are about.

use itertools::Itertools;
use rustc_hash::FxHashMap;

use super::listing::Listing;
use super::{CheckReport, Findings, ProgramReport, Report};
use crate::sequent::ProofGraph;
use crate::source::Source;

/// A report, with what [`html`](super::html) and [`Sarif`](super::Sarif) show beside it.
#[derive(Clone, Debug)]
pub struct Examined {
    /// The report.
    pub report: Report<ProgramReport>,
    /// The files that could be read, the main one first.
    pub files: Vec<Source>,
    /// The proof about the heap, if there is one.
    pub proof: Option<ProofGraph>,
}

impl Examined {
    pub(super) fn results(&self) -> Option<&ProgramReport> {
        match &self.report.result {
            Findings::Found(results) => Some(results),
            Findings::Halted(_) => None,
        }
    }
}

/// Each file once, however many programs it is part of.
#[derive(Default)]
pub(super) struct Dossier<'a> {
    pub(super) files: Vec<File<'a>>,
    positions: FxHashMap<&'a str, usize>,
}

pub(super) struct File<'a> {
    pub(super) listing: Listing<'a>,
    /// In the order of the text.
    pub(super) checks: Vec<Merged<'a>>,
}

/// One check, with the worst result that it has in any program. There are several only if the
/// evidence differs, each with the main file of the first program that has it.
pub(super) struct Merged<'a>(pub(super) Vec<(&'a str, &'a CheckReport)>);

impl<'a> Merged<'a> {
    fn new(all: Vec<(&'a str, &'a CheckReport)>) -> Self {
        let worst = all.into_iter().max_set_by_key(|(_, it)| (it.standing(), !it.is_cut_short()));
        Self(worst.into_iter().unique_by(|(_, check)| check.text()).collect())
    }

    pub(super) fn first(&self) -> &'a CheckReport {
        self.0[0].1
    }
}

impl<'a> Dossier<'a> {
    pub(super) fn new(programs: &'a [Examined]) -> Self {
        let mut dossier = Self::default();
        for source in programs.iter().flat_map(|it| &it.files).unique_by(|source| &source.name) {
            dossier.positions.insert(&source.name, dossier.files.len());
            dossier.files.push(File { listing: Listing::new(source), checks: Vec::new() });
        }
        let checks = programs.iter().flat_map(|program| {
            let checks = program.results().into_iter().flat_map(|results| &results.checks);
            checks.map(|check| (&*program.report.file, check))
        });
        let groups = checks.into_group_map_by(|(_, check)| check.identity()).into_iter();
        let groups = groups.sorted_by_cached_key(|(identity, all)| {
            let place = &all[0].1.location;
            (place.line, place.column, identity.clone())
        });
        for merged in groups.map(|(_, all)| Merged::new(all)) {
            if let Some(file) = dossier.position(&merged.first().location.file) {
                dossier.files[file].checks.push(merged);
            }
        }
        dossier
    }

    /// Where the file with this name is in [`Self::files`].
    pub(super) fn position(&self, name: &str) -> Option<usize> {
        self.positions.get(name).copied()
    }

    pub(super) fn checks(&self) -> impl Iterator<Item = &'a CheckReport> {
        self.files.iter().flat_map(|file| &file.checks).map(Merged::first)
    }
}
