//! What is said about the place under the cursor.

use hornpipe::Definition;
use hornpipe::report::{CheckReport, CheckResult, Inferred, ProgramReport};
use hornpipe::source::Location;
use itertools::Itertools;
use lsp_types::{Hover, HoverContents, MarkupKind, Position};

use super::analysis::{Analysis, Ending, Stage};
use super::markup::{self, Block};
use super::subject::File;
use super::text::{Point, end_of, start_of};

/// The words that start a loop, or a function that has no name.
const KEYWORDS: [&[u8]; 4] = [b"for", b"while", b"fun", b"function"];

/// A place in a document, with what is known of that version.
pub(super) struct Cursor<'a> {
    file: &'a File,
    analysis: &'a Analysis,
    point: Point,
    /// The name under the cursor: what it stands for, and this occurrence of it.
    name: Option<(&'a Definition, &'a Location)>,
}

impl<'a> Cursor<'a> {
    pub(super) fn new(file: &'a File, analysis: &'a Analysis, position: Position) -> Self {
        let mut cursor = Self { file, analysis, point: file.text.point(position), name: None };
        let definitions = analysis.definitions.done().into_iter().flatten();
        let mut occurrences = definitions.flat_map(|definition| {
            [&definition.location]
                .into_iter()
                .chain(&definition.uses)
                .map(move |at| (definition, at))
        });
        cursor.name = occurrences.find(|(_, at)| cursor.is_in(at));
        cursor
    }

    /// Whether inference may have something to say here: of a function, or of a loop.
    pub(super) fn wants_inference(&self) -> bool {
        !self.analysis.is_rejected()
            && match self.name {
                Some((definition, _)) => definition.is_function,
                None => {
                    !self.file.is_ocaml()
                        || KEYWORDS.contains(&self.file.text.letters_at(self.point))
                }
            }
    }

    pub(super) fn hover(&self, kind: MarkupKind) -> Option<Hover> {
        let checks = self.checks();
        let blocks: Vec<_> = (self.types().into_iter().chain(self.facts()).chain(self.remark()))
            .chain(checks.iter().map(|check| Block::Verbatim(self.outcome(check))))
            .collect();
        let place = self.name.map(|(_, at)| at).or(checks.first().map(|check| &check.location));
        (!blocks.is_empty()).then(|| Hover {
            contents: HoverContents::Markup(markup::content(&blocks, kind)),
            range: place.map(|at| self.file.text.range(at)),
        })
    }

    fn inferred(&self) -> Option<&'a ProgramReport> {
        self.analysis.inference.done()?.as_deref().ok()
    }

    /// The refinement types of the name, or else its plain ones.
    fn types(&self) -> Option<Block> {
        let (Definition { name, types, .. }, _) = self.name?;
        let refined = self.refinements();
        let types = if refined.is_empty() { types.iter().collect() } else { refined };
        Some(Block::OCaml(types.iter().map(|ty| format!("val {name} : {ty}")).join("\n")))
    }

    /// A proof of other checks may give it a type that says nothing, which is then left out.
    fn refinements(&self) -> Vec<&'a String> {
        let typings = self.inferred().into_iter().flat_map(|report| &report.typings);
        let types = typings.flat_map(|typing| &typing.types);
        let types = types.filter(|it| self.is_on(&it.location)).map(|it| &it.value);
        types.unique().max_set_by_key(|ty| ty.contains('{'))
    }

    /// The summary or invariant, the effect, and the measure.
    fn facts(&self) -> Option<Block> {
        let inferred = self.inferred().into_iter().flat_map(|report| {
            let effects = report.effects.iter().flat_map(|effects| effects.clauses());
            report.invariants.iter().cloned().chain(effects)
        });
        let (placed, general): (Vec<_>, Vec<_>) = inferred.partition(|it| it.location.is_some());
        let is_here = |it: &Inferred| it.location.as_ref().is_some_and(|at| self.is_on(at));
        let mut lines: Vec<_> =
            placed.into_iter().filter(is_here).flat_map(|it| it.clauses).collect();
        let measures = self.analysis.results.report.iter().flat_map(|report| &report.measures);
        let measures = measures.filter(|it| self.is_on(&it.location));
        let predicates = predicates_in(&lines, general);
        lines.extend(measures.map(|it| format!("ends by {}", it.measure)).chain(predicates));
        (!lines.is_empty()).then(|| Block::OCaml(lines.join("\n")))
    }

    /// Why there may be less to say than the user expects.
    fn remark(&self) -> Option<Block> {
        let remark = match (&self.analysis.inference, self.analysis.check.done()) {
            _ if !self.wants_inference() => return None,
            (Stage::Done(_), _) if self.name.is_none() || !self.refinements().is_empty() => {
                return None;
            }
            (Stage::Done(Ok(_)), _) => "No proof gives it a refinement type.",
            (Stage::Done(Err(_)), _) => "No refinement type could be inferred within the limits.",
            (_, None) => "More will be inferred once the file has been checked.",
            (_, Some(_)) => "More is still being inferred.",
        };
        Some(Block::Remark(remark))
    }

    /// The innermost checks. One of several lines is found only on its first.
    fn checks(&self) -> Vec<&'a CheckReport> {
        let all = self.analysis.results.report.iter().flat_map(|report| &report.checks);
        let around = all.filter(|it| it.location.line == self.point.0 && self.is_in(&it.location));
        around
            .min_set_by_key(|it| (std::cmp::Reverse(start_of(&it.location)), end_of(&it.location)))
    }

    fn outcome(&self, check: &CheckReport) -> String {
        match (&check.result, self.analysis.check.done()) {
            (CheckResult::Proved { .. }, _) => format!("Proved: {}", check.text()),
            (CheckResult::Fails(_), _) => format!("Error: {}", check.text()),
            (CheckResult::Unused, _) => format!("Unused: {}", check.text()),
            (_, Some(Ending::Finished)) => format!("Unknown: {}", check.text()),
            (_, Some(Ending::Stopped)) => format!("Not checked: whether {}", check.claim),
            (_, None) => format!("Checking whether {}", check.claim),
        }
    }

    fn is_in(&self, at: &Location) -> bool {
        at.file == self.file.name && (start_of(at)..end_of(at)).contains(&self.point)
    }

    /// Whether the cursor is on the function or the loop that is `at` some place: on a use of its
    /// name, or on its first word.
    fn is_on(&self, at: &Location) -> bool {
        match self.name {
            Some((definition, _)) => definition.location == *at,
            None => self.is_in(at) && self.point < self.file.text.end_of_word(start_of(at)),
        }
    }
}

/// The definitions of the predicates that the proof has made up, if `clauses` name one of them.
fn predicates_in(clauses: &[String], general: Vec<Inferred>) -> Vec<String> {
    fn words(text: &str) -> impl Iterator<Item = &str> {
        text.split(|it: char| !it.is_alphanumeric() && it != '_')
    }
    let predicates = general.into_iter().filter(|it| it.subject == "predicates");
    let lines = predicates.flat_map(|it| it.clauses).collect_vec();
    let names = lines.iter().filter_map(|line| words(line.trim_start_matches("predicate ")).next());
    let names = names.filter(|name| !name.is_empty()).collect_vec();
    let is_named =
        clauses.iter().flat_map(|clause| words(clause)).any(|word| names.contains(&word));
    if is_named { lines } else { Vec::new() }
}
