//! Cyclist's formats: definitions, sequents of two logics, formulas, programs and heaps.

mod ast;
mod commands;
mod first_order;
mod lexer;
mod model;
mod program;
mod separation;

lalrpop_util::lalrpop_mod!(
    #[allow(clippy::all, unreachable_pub, unused_imports)]
    formulas,
    "/cyclist/formulas.rs"
);
lalrpop_util::lalrpop_mod!(
    #[allow(clippy::all, unreachable_pub)]
    models,
    "/cyclist/models.rs"
);

use hornpipe_logic::heap::{Entailment, Query, Snapshot};
use hornpipe_logic::{Diagnostic, Span, fol};
use indexmap::{IndexMap, IndexSet};
use itertools::Itertools;
use rustc_hash::FxBuildHasher;

use self::ast::{Block, Call, Formula, Word};
pub(crate) use self::lexer::explain;
pub use self::model::read_model;
pub use self::program::{Compiled, Options};
use crate::check_size;

type Result<T> = std::result::Result<T, Diagnostic>;

/// A stretch of an input file.
#[derive(Clone, Copy, Debug)]
pub struct Text<'a> {
    file: u32,
    /// The file, up to the end of the stretch.
    bytes: &'a [u8],
    start: u32,
}

impl<'a> Text<'a> {
    /// The whole of file number `file`, which has less than 4 GB.
    pub fn new(file: u32, bytes: &'a [u8]) -> Self {
        Self { file, bytes, start: 0 }
    }

    /// Its lines, without those that have only blanks and comments.
    pub fn lines(self) -> impl Iterator<Item = Text<'a>> {
        let mut end = self.start as usize;
        let lines = self.contents().split_inclusive(|byte| matches!(byte, b'\r' | b'\n')).map(
            move |line| {
                let start = end + line.len() - line.trim_ascii_start().len();
                end += line.len();
                let bytes = &self.bytes[..start + line.trim_ascii().len()];
                Self { bytes, start: start as u32, ..self }
            },
        );
        lines.filter(|line| lexer::tokens(*line).next().is_some())
    }

    /// Its place.
    pub fn place(self) -> Span {
        self.span(self.start, self.bytes.len() as u32)
    }

    /// What it says, on one line.
    pub fn without_comments(self) -> String {
        let text = String::from_utf8_lossy(self.contents());
        let lines = text.split(['\r', '\n']).flat_map(|line| line.split('#').next());
        lines.flat_map(str::split_whitespace).join(" ")
    }

    pub(crate) fn contents(self) -> &'a [u8] {
        &self.bytes[self.start as usize..]
    }

    pub(crate) fn span(self, start: u32, end: u32) -> Span {
        Span { file: self.file, start, end }
    }

    pub(crate) fn spelling(self, start: u32, end: u32) -> &'a str {
        str::from_utf8(&self.bytes[start as usize..end as usize]).expect("tokens are ASCII")
    }
}

/// A file of definitions. One is checked only when a goal reaches it.
#[derive(Debug, Default)]
pub struct Library<'a> {
    blocks: IndexMap<&'a str, Block<'a>, FxBuildHasher>,
}

impl<'a> Library<'a> {
    /// Reads a `.defs` file.
    pub fn read(text: Text<'a>) -> Result<Self> {
        let parsed = formulas::DefinitionsParser::new().parse(text, lexer::tokens(text));
        let mut library = Self::default();
        for block in parsed.map_err(|error| lexer::explain(text, error))? {
            let name = block.name;
            if library.blocks.insert(name.text, block).is_some() {
                return Err(reject(name, "is defined twice; give all its rules in one block"));
            }
        }
        Ok(library)
    }

    /// Reads `left |- right` in separation logic.
    pub fn entailment(&self, text: Text) -> Result<Entailment> {
        let (left, right) = sequent(text)?;
        separation::entailment(self, &left, &right)
    }

    /// Reads `left |- right` in first-order logic.
    pub fn problem(&self, text: Text) -> Result<fol::Problem> {
        let (left, right) = sequent(text)?;
        first_order::problem(self, &left, &right)
    }

    /// Reads a `.wl` or `.wl2` program.
    pub fn program(&self, text: Text, options: &Options) -> Result<Compiled> {
        check_size(text.file, text.bytes)?;
        let parsed = formulas::ProgramParser::new().parse(text, lexer::program_tokens(text));
        program::compile(self, &parsed.map_err(|error| lexer::explain(text, error))?, options)
    }

    /// Reads a formula of separation logic whose free variables are on the stack of `snapshot`.
    pub fn query(&self, text: Text, snapshot: &Snapshot) -> Result<Query> {
        let parsed = formulas::FormulaParser::new().parse(text, lexer::tokens(text));
        separation::query(self, &parsed.map_err(|error| lexer::explain(text, error))?, snapshot)
    }
}

fn sequent(text: Text) -> Result<(Formula, Formula)> {
    let parsed = formulas::SequentParser::new().parse(text, lexer::tokens(text));
    parsed.map_err(|error| lexer::explain(text, error))
}

/// Numbers the definitions of a library in the order in which a goal reaches them.
struct Reached<'a> {
    library: &'a Library<'a>,
    positions: IndexSet<usize, FxBuildHasher>,
}

impl<'a> Reached<'a> {
    fn new(library: &'a Library<'a>) -> Self {
        Self { library, positions: IndexSet::default() }
    }

    /// The number of the predicate that `call` applies.
    fn resolve(&mut self, call: &Call) -> Result<usize> {
        let Some((position, _, block)) = self.library.blocks.get_full(call.predicate.text) else {
            let hint =
                if self.library.blocks.is_empty() { "; no definitions were given" } else { "" };
            return Err(reject(call.predicate, &format!("is not a defined predicate{hint}")));
        };
        let (arity, given) = (block.rules[0].head.arguments.len(), call.arguments.len());
        if given != arity {
            return Err(wrong_arity(call.predicate, arity, given));
        }
        Ok(self.positions.insert_full(position).0)
    }

    /// The definition with this number, once its heads are found to agree.
    fn block(&mut self, number: usize) -> Result<Option<&'a Block<'a>>> {
        let Some(&position) = self.positions.get_index(number) else { return Ok(None) };
        let block = &self.library.blocks[position];
        for head in block.rules.iter().map(|rule| &rule.head) {
            if head.predicate.text != block.name.text {
                let complaint = format!("cannot be the head of a rule of `{}`", block.name.text);
                return Err(reject(head.predicate, &complaint));
            }
            forbid_label(head.label)?;
            self.resolve(head)?;
        }
        Ok(Some(block))
    }
}

fn reject(word: Word, complaint: &str) -> Diagnostic {
    Diagnostic::new(word.span, format!("`{}` {complaint}", word.text))
}

fn wrong_arity(word: Word, arity: usize, given: usize) -> Diagnostic {
    let plural = if arity == 1 { "" } else { "s" };
    reject(word, &format!("takes {arity} argument{plural}, but is given {given}"))
}

fn forbid_label(label: Option<Word>) -> Result<()> {
    let complaint =
        "is a label; only the entailments and contracts of separation logic can have labels";
    label.map_or(Ok(()), |label| Err(reject(label, complaint)))
}
