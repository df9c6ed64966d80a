//! Type-checks a syntax tree and lowers it to a [`Draft`] of the core program, in one pass.
//!
//! The type that is expected of an expression is pushed into it, as OCaml does, since that decides
//! which record or variant a name belongs to and which arguments a function takes.

mod apply;
mod behaviour;
mod binding;
mod cell;
mod comparison;
mod contract;
mod cyclic;
mod data;
mod declare;
mod draft;
mod early;
mod entry;
mod exhaustive;
mod expr;
mod fidelity;
mod format;
mod formula;
mod function;
mod heap;
mod interference;
mod intrinsic;
mod library;
mod matching;
mod module;
mod old;
mod order;
mod partial;
mod pattern;
mod predicate;
mod quantifier;
mod scope;
mod signature;
mod specification;
mod temporal;
mod termination;

use bumpalo::Bump;
use hornpipe_core::{Binding, DataId, ExprId, Origin, SpecificationId, VarId};
use hornpipe_logic::{Diagnostic, Span, check_depth};
use rustc_hash::{FxHashMap, FxHashSet};

use self::behaviour::Functions;
pub(crate) use self::comparison::is_comparison;
pub(crate) use self::draft::Draft;
pub(crate) use self::entry::is_script;
pub(crate) use self::library::is_standard;
pub(crate) use self::pattern::{for_each_binder, subpatterns};
use self::scope::Scope;
use crate::infer::{Clash, MAX_PARTS, Store, Ty};
use crate::{Options, Result, Source};

/// How many parts all types may have together. This also bounds the copying of functors.
const MAX_TYPE_PARTS: usize = 8_000_000;

/// Elaborates a program, whose entry is a call on `arguments` if there are any to give.
pub(crate) fn elaborate<'a>(
    arena: &'a Bump,
    sources: &'a [Source],
    options: &'a Options,
    arguments: Option<&'a [String]>,
) -> Result<Draft<'a>> {
    let mut exact = Vec::new();
    loop {
        let (draft, distinguished) = attempt(arena, sources, options, arguments, &exact)?;
        if distinguished.iter().all(|module| exact.contains(module)) {
            return Ok(draft);
        }
        exact.extend(distinguished);
    }
}

/// Elaborates a program with the exact model of some library modules. Also returns the modules
/// that need theirs.
fn attempt<'a>(
    arena: &'a Bump,
    sources: &'a [Source],
    options: &'a Options,
    arguments: Option<&'a [String]>,
    exact: &[&'static str],
) -> Result<(Draft<'a>, Vec<&'static str>)> {
    let mut elaborator = Elaborator {
        arena,
        sources,
        draft: Draft::new(Store::new(arena), options),
        context: Context::new(Scope::default(), "", Origin::User),
        here: Span::default(),
        depth: 0,
        library: library::Library::new(exact),
        line_starts: FxHashMap::default(),
        raising: FxHashSet::default(),
        allocations: FxHashSet::default(),
        aliases: Vec::new(),
        loop_steps: Vec::new(),
        contracts: Vec::new(),
        unguarded: FxHashSet::default(),
        terms: Vec::new(),
        lookups: Vec::new(),
        uncopied: Vec::new(),
        local_exception: None,
        cell_types: Vec::new(),
        leak_checks: Vec::new(),
        copies: Vec::new(),
    };
    elaborator.open_stdlib()?;
    let main = elaborator.files()?;

    match arguments {
        Some(arguments) => elaborator.call_entry(&main, options, arguments)?,
        None => elaborator.entries(&main, options)?,
    }
    elaborator.types().reveal();
    elaborator.settle_cells()?;
    elaborator.guard_references()?;
    elaborator.check_comparisons()?;
    elaborator.admit_witnesses()?;
    elaborator.check_uncopied()?;
    elaborator.settle_lookups();

    let data = elaborator.terms.iter().filter(|term| term.role == interference::Role::Data);
    let functions = Functions::new(&elaborator.draft, data.map(|term| term.code));
    interference::check_guards(&functions)?;
    let endless = interference::check_terms(&functions, &elaborator.terms)?;
    let distinguished = fidelity::distinguished(&functions, &elaborator.library);
    // A single run is left to run for ever.
    if arguments.is_none() {
        endless.into_iter().for_each(|check| elaborator.set_aside(check));
    }
    elaborator.convert_aliases();
    elaborator.stop_loops_at_overflow();
    Ok((elaborator.draft, distinguished))
}

struct Elaborator<'a> {
    arena: &'a Bump,
    sources: &'a [Source],
    draft: Draft<'a>,
    context: Context<'a>,
    /// The innermost piece of syntax. What is built or refused now gets its place.
    here: Span,
    depth: usize,
    library: library::Library<'a>,
    /// For each file that has needed them.
    line_starts: FxHashMap<u32, Vec<u32>>,
    /// The named functions that may raise.
    raising: FxHashSet<VarId>,
    /// The record expressions that make something mutable.
    allocations: FxHashSet<Span>,
    /// The uses of `as` variables whose type may differ from that of the matched value.
    aliases: Vec<(ExprId, pattern::Alias<'a>)>,
    loop_steps: Vec<expr::LoopStep>,
    contracts: Vec<contract::Contracted<'a>>,
    /// References to functions whose `requires` is already checked or assumed.
    unguarded: FxHashSet<ExprId>,
    terms: Vec<interference::Term>,
    /// The library's tests of whether two values are alike, with their operands.
    lookups: Vec<(ExprId, [ExprId; 2])>,
    /// The types of the values that `old` takes not to change.
    uncopied: Vec<(Ty, Span)>,
    /// The place of some `let exception`.
    local_exception: Option<Span>,
    /// The types that a `free` takes or a `|->` describes.
    cell_types: Vec<cell::CellType>,
    /// The records that the code of an `old` copies.
    copies: Vec<(DataId, Span)>,
    /// Where each heap contract leaks, if the program turns out to declare `free`.
    leak_checks: Vec<(SpecificationId, Span)>,
}

/// What is set aside while a library definition is loaded.
struct Context<'a> {
    scope: Scope<'a>,
    /// What the current structure or signature has defined so far.
    exports: Scope<'a>,
    /// The definitions that the enclosing file or `let module` has made so far.
    emitted: Vec<Binding>,
    /// The enclosing modules, each with its dot.
    path: &'a str,
    origin: Origin,
    type_variables: declare::TypeVariables<'a>,
    /// Whether the expressions built since the last reset, or the functions they name, may raise.
    raises: bool,
    inside_expression: bool,
    clause: Option<formula::ClauseState>,
    /// Whether this is a term of a specification or predicate, which has no checks of its own.
    inside_data: bool,
}

impl<'a> Context<'a> {
    fn new(scope: Scope<'a>, path: &'a str, origin: Origin) -> Self {
        Self {
            scope,
            exports: Scope::default(),
            emitted: Vec::new(),
            path,
            origin,
            type_variables: declare::TypeVariables::of_item(0),
            raises: false,
            inside_expression: false,
            clause: None,
            inside_data: false,
        }
    }
}

impl<'a> Elaborator<'a> {
    fn types(&mut self) -> &mut Store<'a> {
        &mut self.draft.types
    }

    /// Works on the piece of syntax at `span`, one level deeper.
    fn at<T>(&mut self, span: Span, work: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        let outer = (std::mem::replace(&mut self.here, span), self.depth);
        let result = self.descend(1).and_then(|()| work(self));
        (self.here, self.depth) = outer;
        result
    }

    /// Counts levels of nesting, until the enclosing [`Self::at`] ends.
    fn descend(&mut self, levels: usize) -> Result<()> {
        self.depth += levels;
        check_depth(self.depth, self.here)?;
        if self.draft.types.size() > MAX_TYPE_PARTS {
            return self.error(format!("the types so far have more than {MAX_TYPE_PARTS} parts"));
        }
        Ok(())
    }

    /// Forgets the names that `work` brings into scope.
    fn scoped<T>(&mut self, work: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        self.within(self.context.scope.clone(), work)
    }

    fn within<T>(
        &mut self,
        scope: Scope<'a>,
        work: impl FnOnce(&mut Self) -> Result<T>,
    ) -> Result<T> {
        let outer = std::mem::replace(&mut self.context.scope, scope);
        let result = work(self);
        self.context.scope = outer;
        result
    }

    fn error<T>(&self, message: impl Into<String>) -> Result<T> {
        Err(Diagnostic::new(self.here, message))
    }

    /// Requires the current expression, of type `actual`, to have the type `expected`.
    fn expect(&mut self, actual: Ty, expected: Ty) -> Result<()> {
        self.agree("this expression", actual, expected)
    }

    fn agree(&mut self, subject: &str, actual: Ty, expected: Ty) -> Result<()> {
        let Err(clash) = self.types().unify(actual, expected) else { return Ok(()) };
        let [actual, expected] = self.types().show([actual, expected]);
        let reason = match clash {
            Clash::TooLarge => {
                return self.error(format!("this type has more than {MAX_PARTS} parts"));
            }
            Clash::Circular => ", and a type cannot contain itself",
            Clash::Different if actual == expected => ", which is another type of the same name",
            Clash::Different => "",
        };
        self.error(format!("{subject} has type `{actual}` but `{expected}` was expected{reason}"))
    }

    /// `name`, as the top level would write it.
    fn qualified(&self, name: &'a str) -> &'a str {
        match self.context.path {
            "" => name,
            path => self.arena.alloc_str(&format!("{path}{name}")),
        }
    }
}
