//! What names mean.

use std::rc::Rc;

use hornpipe_core::{DataId, VarId};
use hornpipe_logic::Diagnostic;
use rustc_hash::FxBuildHasher;

use super::Elaborator;
use super::intrinsic::Intrinsic;
use super::library::{DefinitionId, ModuleId};
use super::pattern::Alias;
use super::predicate::KnownPredicate;
use crate::infer::{Constructor, Scheme};
use crate::ocaml::ast::{self, Path};
use crate::{Result, suggestion, unsupported};

pub(super) type Names<'a, T> = im::GenericHashMap<&'a str, T, FxBuildHasher, im::shared_ptr::RcK>;

/// The names in force at some point, or those that a module defines. Copies are cheap.
#[derive(Clone, Default)]
pub(super) struct Scope<'a> {
    pub values: Names<'a, Value<'a>>,
    pub types: Names<'a, DataId>,
    pub constructors: Names<'a, &'a Constructor<'a>>,
    /// The records that have a field of each name, the latest last.
    pub fields: Names<'a, im::Vector<&'a Constructor<'a>>>,
    pub modules: Names<'a, Module<'a>>,
    /// Only formulas see these, so a comment cannot hide a value from the program.
    pub predicates: Names<'a, KnownPredicate<'a>>,
    pub signatures: Names<'a, Rc<Closure<'a, ast::Signature<'a>>>>,
}

#[derive(Clone, Copy)]
pub(super) enum Value<'a> {
    Known(&'a Known<'a>),
    /// A library definition, which is read when it is first used.
    Library(DefinitionId),
    /// A name that cannot be used, and why.
    Refused(&'static str),
}

#[derive(Clone, Copy)]
pub(super) struct Known<'a> {
    pub scheme: Scheme<'a>,
    pub referent: Referent<'a>,
}

#[derive(Clone, Copy)]
pub(super) enum Referent<'a> {
    Variable(VarId),
    Alias(Alias<'a>),
    Intrinsic(Intrinsic<'a>),
}

#[derive(Clone)]
pub(super) enum Module<'a> {
    Structure(Rc<Scope<'a>>),
    Functor(Rc<Closure<'a, (ast::FunctorParameter<'a>, ast::Module<'a>)>>),
    /// A library module, which is read when it is first used.
    Library(ModuleId),
    /// `Map.Make` or `Set.Make`: the signature of its parameter, and its name and text.
    LibraryFunctor(ast::Signature<'a>, &'static (&'static str, &'static str)),
    /// One that the library model leaves out.
    Absent,
}

/// Syntax that is elaborated anew at each use, in the scope where it was written.
pub(super) struct Closure<'a, T> {
    pub syntax: T,
    pub scope: Scope<'a>,
}

impl<'a> Scope<'a> {
    /// Adds the names of `other`, which hide those already here.
    pub(super) fn open(&mut self, other: &Self) {
        fn extend<'a, T: Clone>(names: &mut Names<'a, T>, more: &Names<'a, T>) {
            names.extend(more.iter().map(|(name, meaning)| (*name, meaning.clone())));
        }
        extend(&mut self.values, &other.values);
        extend(&mut self.types, &other.types);
        extend(&mut self.constructors, &other.constructors);
        extend(&mut self.modules, &other.modules);
        extend(&mut self.predicates, &other.predicates);
        extend(&mut self.signatures, &other.signatures);
        for (label, records) in &other.fields {
            self.fields.entry(label).or_default().append(records.clone());
        }
    }

    /// Adds a constructor, or the fields of a record.
    pub(super) fn add_constructor(&mut self, constructor: &'a Constructor<'a>) {
        match constructor.name {
            Some(name) => _ = self.constructors.insert(name, constructor),
            None => {
                for label in constructor.fields.iter().filter_map(|field| field.label) {
                    self.fields.entry(label).or_default().push_back(constructor);
                }
            }
        }
    }
}

impl<'a> Elaborator<'a> {
    /// Adds a name to the current structure, and so to the scope.
    pub(super) fn define(&mut self, add: impl Fn(&mut Scope<'a>)) {
        add(&mut self.context.scope);
        add(&mut self.context.exports);
    }

    pub(super) fn value(&self, scheme: Scheme<'a>, referent: Referent<'a>) -> Value<'a> {
        Value::Known(self.arena.alloc(Known { scheme, referent }))
    }

    /// Looks `path` up among the names that `select` picks from a scope.
    pub(super) fn find<T: Clone>(
        &mut self,
        what: &str,
        path: Path<'a>,
        select: for<'s> fn(&'s Scope<'a>) -> &'s Names<'a, T>,
    ) -> Result<T> {
        let contents;
        let names = match path.modules.split_last() {
            None => select(&self.context.scope),
            Some((name, modules)) => {
                let module = self.find_module(Path { modules, name, ..path })?;
                contents = self.at(path.span, |this| this.contents(module))?;
                select(&contents)
            }
        };
        names.get(path.name).cloned().ok_or_else(|| match (what, path.modules) {
            ("module" | "type", [] | ["Stdlib"]) if self.library.lacks(path.name) => {
                unsupported(path.span, &format!("the {what} `{path}`"))
            }
            _ => {
                let hint = suggestion(path.name, names.keys().copied());
                Diagnostic::new(path.span, format!("unbound {what} `{path}`{hint}"))
            }
        })
    }

    pub(super) fn find_module(&mut self, path: Path<'a>) -> Result<Module<'a>> {
        match self.find("module", path, |scope| &scope.modules)? {
            Module::Absent => Err(unsupported(path.span, &format!("the module `{path}`"))),
            module => Ok(module),
        }
    }

    pub(super) fn find_value(&mut self, path: Path<'a>) -> Result<&'a Known<'a>> {
        let value = self.find("value", path, |scope| &scope.values)?;
        self.known(value, path)
    }

    /// What `value` is, given that `path` names it.
    pub(super) fn known(&mut self, value: Value<'a>, path: Path) -> Result<&'a Known<'a>> {
        match value {
            Value::Known(known) => Ok(known),
            Value::Library(definition) => self.load_definition(definition),
            Value::Refused(why) => Err(Diagnostic::new(path.span, format!("`{path}` {why}"))),
        }
    }

    /// The names that a module defines.
    pub(super) fn contents(&mut self, module: Module<'a>) -> Result<Rc<Scope<'a>>> {
        match module {
            Module::Structure(scope) => Ok(scope),
            Module::Library(id) => self.load_module(id),
            Module::Absent => {
                Err(unsupported(self.here, "a module that the library model leaves out"))
            }
            Module::Functor(_) | Module::LibraryFunctor(..) => {
                self.error("this is a functor, which must first be applied")
            }
        }
    }
}
