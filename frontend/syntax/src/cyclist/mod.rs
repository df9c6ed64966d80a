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
use hornpipe_logic::{Diagnostic, fol};
use indexmap::{IndexMap, IndexSet};
use rustc_hash::FxBuildHasher;

use self::ast::{Block, Call, Formula, Word};
pub use self::model::read_model;
pub use self::program::{Compiled, Options};
pub use crate::text::Text;
use crate::{Result, check_size, counted};

/// A file of definitions. One is checked only when a goal reaches it.
#[derive(Debug, Default)]
pub struct Library<'a> {
    blocks: IndexMap<&'a str, Block<'a>, FxBuildHasher>,
}

impl<'a> Library<'a> {
    /// Reads a `.defs` file.
    pub fn read(text: Text<'a>) -> Result<Self> {
        check_size(text.place())?;
        let parsed = formulas::DefinitionsParser::new().parse(text, lexer::tokens(text));
        let mut library = Self::default();
        for block in parsed.map_err(|error| text.explain(error))? {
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
        check_size(text.place())?;
        let parsed = formulas::ProgramParser::new().parse(text, lexer::program_tokens(text));
        program::compile(self, &parsed.map_err(|error| text.explain(error))?, options)
    }

    /// Reads a formula of separation logic whose free variables are on the stack of `snapshot`.
    pub fn query(&self, text: Text, snapshot: &Snapshot) -> Result<Query> {
        let parsed = formulas::FormulaParser::new().parse(text, lexer::tokens(text));
        separation::query(self, &parsed.map_err(|error| text.explain(error))?, snapshot)
    }
}

fn sequent(text: Text) -> Result<(Formula, Formula)> {
    check_size(text.place())?;
    let parsed = formulas::SequentParser::new().parse(text, lexer::tokens(text));
    parsed.map_err(|error| text.explain(error))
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
            let hint = if self.library.blocks.is_empty() {
                "; give definitions with `--defs`"
            } else {
                ""
            };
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
    reject(word, &format!("takes {}, but is given {given}", counted(arity, "argument")))
}

fn forbid_label(label: Option<Word>) -> Result<()> {
    let complaint =
        "is a label; only the entailments and contracts of separation logic can have labels";
    label.map_or(Ok(()), |label| Err(reject(label, complaint)))
}
