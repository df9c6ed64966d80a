//! The declarations of a script of Horn clauses.

use index_vec::IndexVec;
use indexmap::IndexMap;
use itertools::Itertools;
use rustc_hash::FxBuildHasher;

use super::Result;
use super::datatypes::Sorts;
use super::elaborate::Elaborator;
use super::sexp::Sexp;
use crate::{Binder, Predicate, PredicateId, Sort};

/// Everything that a script has declared.
#[derive(Default)]
pub(super) struct Signature<'a> {
    pub(super) sorts: Sorts<'a>,
    pub(super) predicates: IndexVec<PredicateId, Predicate>,
    pub(super) symbols: IndexMap<&'a str, Symbol<'a>, FxBuildHasher>,
}

#[derive(Clone)]
pub(super) enum Symbol<'a> {
    Predicate(PredicateId),
    /// From `declare-var`: every rule quantifies over it.
    Variable(Sort),
    Function(Function<'a>),
}

/// From `define-fun`. It is read again for each call, so that calls share no bound variable.
#[derive(Clone)]
pub(super) struct Function<'a> {
    pub(super) parameters: Vec<(&'a str, Sort)>,
    pub(super) result: Sort,
    pub(super) body: Sexp<'a>,
    pub(super) horizon: Horizon,
}

/// How many declarations a term sees. A later one may hide a built-in name, but not from this term.
#[derive(Clone, Copy)]
pub(super) struct Horizon {
    symbols: usize,
    pub(super) datatypes: usize,
}

impl Horizon {
    pub(super) const ALL: Self = Self { symbols: usize::MAX, datatypes: usize::MAX };
}

/// How much had been declared at some point.
pub(super) struct Mark<'a> {
    sorts: Sorts<'a>,
    predicates: usize,
    symbols: usize,
}

impl<'a> Signature<'a> {
    pub(super) fn symbol(&self, name: &str, horizon: Horizon) -> Option<&Symbol<'a>> {
        let (position, _, symbol) = self.symbols.get_full(name)?;
        (position < horizon.symbols).then_some(symbol)
    }

    pub(super) fn mark(&self) -> Mark<'a> {
        let Self { sorts, predicates, symbols } = self;
        Mark { sorts: sorts.clone(), predicates: predicates.len(), symbols: symbols.len() }
    }

    /// Forgets what has been declared since `mark`.
    pub(super) fn go_back(&mut self, mark: &Mark<'a>) {
        self.sorts.clone_from(&mark.sorts);
        self.predicates.truncate(mark.predicates);
        self.symbols.truncate(mark.symbols);
    }

    pub(super) fn declaration(
        &mut self,
        whole: &Sexp,
        command: &str,
        parts: &[Sexp<'a>],
    ) -> Result<()> {
        match (command, parts) {
            ("declare-datatypes", [heads, bodies]) => self.sorts.declare_group(heads, bodies),
            ("declare-datatype", [name, body]) => self.sorts.declare_one(name, body),
            ("define-sort", _) if let Ok(parts) = parts.try_into() => self.sorts.define(parts),
            ("declare-rel", [name, sorts, ..]) => self.predicate(name, sorts.list()?),
            ("declare-fun", [name, _, result]) | ("declare-const", [name, result])
                if self.sorts.sort(result)? != Sort::Bool =>
            {
                Err(name
                    .error("not a Horn problem: only predicates, of sort Bool, can be declared"))
            }
            ("declare-fun", [name, sorts, _]) => self.predicate(name, sorts.list()?),
            ("declare-const", [name, _]) => self.predicate(name, &[]),
            ("declare-var", [name, sort]) => {
                let sort = self.sorts.sort(sort)?;
                self.declare(name, Symbol::Variable(sort))
            }
            ("define-fun", [name, parameters, result, body]) => {
                let parameters = self.sorts.binders(parameters)?;
                self.function(name, parameters, result, body)
            }
            ("define-const", [name, result, body]) => self.function(name, Vec::new(), result, body),
            ("declare-sort" | "define-fun-rec" | "define-funs-rec", _) => {
                Err(whole.error(format!("`{command}` is not supported in a Horn problem")))
            }
            _ => Err(whole.error(format!("`{command}` is not supported, or its parts are wrong"))),
        }
    }

    fn predicate(&mut self, name: &Sexp<'a>, sorts: &[Sexp<'a>]) -> Result<()> {
        let parameter = |(position, sort)| {
            self.sorts.sort(sort).map(|sort| Binder::new(format!("x{position}"), sort))
        };
        let parameters = sorts.iter().enumerate().map(parameter).try_collect()?;
        let predicate = self.predicates.push(Predicate { name: name.symbol()?.into(), parameters });
        self.declare(name, Symbol::Predicate(predicate))
    }

    fn function(
        &mut self,
        name: &Sexp<'a>,
        parameters: Vec<(&'a str, Sort)>,
        result: &Sexp<'a>,
        body: &Sexp<'a>,
    ) -> Result<()> {
        let horizon =
            Horizon { symbols: self.symbols.len(), datatypes: self.sorts.datatypes.len() };
        let function =
            Function { parameters, result: self.sorts.sort(result)?, body: body.clone(), horizon };
        Elaborator::new(self).check(&function)?;
        self.declare(name, Symbol::Function(function))
    }

    fn declare(&mut self, sexp: &Sexp<'a>, symbol: Symbol<'a>) -> Result<()> {
        let name = sexp.symbol()?;
        let taken = ["true", "false", "not", "and", "or", "=>", "=", "ite"].contains(&name)
            || self.sorts.constructors.contains_key(name)
            || self.sorts.selectors.contains_key(name);
        if taken || self.symbols.insert(name, symbol).is_some() {
            return Err(sexp.error(format!("`{name}` is already declared")));
        }
        Ok(())
    }
}
