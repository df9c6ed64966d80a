//! The library model, which is read no further than a program uses it.
//!
//! In its files, a definition starts in the first column and may use any other, in any order. A
//! module is indexed when it is first named, and a value is parsed and checked when first used.

use std::rc::Rc;

use hornpipe_core::{ConstructorId, DataId, ExprId, Origin, VarId};
use hornpipe_logic::Span;
use index_vec::IndexVec;
use rustc_hash::FxHashMap;

use super::draft::LibraryDefinition;
use super::scope::{Known, Module, Referent, Scope, Value};
use super::signature::Sealing;
use super::{Context, Elaborator};
use crate::infer::Ty;
use crate::ocaml::ast::{Label, Path, Signature};
use crate::ocaml::parse_file;
use crate::{Result, unsupported};

macro_rules! modules {
    ($($name:literal: $file:literal),* $(,)?) => {
        &[$(($name, include_str!(concat!("../../library/", $file, ".ml")))),*]
    };
}

/// The first is always open, and the last [`HIDDEN`] are only for the library itself.
const MODULES: &[(&str, &str)] = modules![
    "Stdlib": "stdlib", "Array": "array", "Bool": "bool", "Buffer": "buffer", "Bytes": "bytes",
    "Char": "char", "Either": "either", "Float": "float", "Fun": "fun", "Hashtbl": "hashtbl",
    "Int": "int", "Lazy": "lazy", "List": "list", "Map": "ordered", "Option": "option",
    "Printf": "printf", "Queue": "queue", "Random": "random", "Result": "result", "Seq": "seq",
    "Set": "ordered", "Stack": "stack", "String": "string", "Sys": "sys", "Internal": "internal",
    "Sorting": "sorting", "Tree": "tree",
];
const HIDDEN: usize = 3;
/// What takes the place of some definitions in a module's exact model.
const EXACT: &[(&str, &str)] = modules![
    "Array": "exact/array", "List": "exact/list", "Map": "exact/map", "Queue": "exact/queue",
    "Set": "exact/set",
];
/// The bodies of `Map.Make` and `Set.Make`.
const FUNCTORS: &[(&str, &str)] = modules!["Map": "map", "Set": "set"];
const STDLIB: ModuleId = ModuleId::from_raw_unchecked(0);

/// The modules whose type `t` is abstract, and modelled by a record.
const ABSTRACT: [&str; 6] = ["Buffer", "Bytes", "Hashtbl", "Lazy", "Queue", "Stack"];

/// The rest of OCaml's standard library.
const ABSENT_MODULES: &str = "Arg ArrayLabels Atomic Bigarray BytesLabels Callback Complex \
    Digest Ephemeron Filename Format Gc Genlex Int32 Int64 Lexing ListLabels Marshal \
    MoreLabels Nativeint Obj Oo Parsing Pervasives Printexc Scanf StdLabels Stream \
    StringLabels Uchar Unit Weak";

/// The rest of `Stdlib`'s types.
const ABSENT_TYPES: &str = "bytes floatarray format format4 format6 fpclass in_channel \
    int32 int64 lazy_t nativeint open_flag";

/// Starts the comment that lists the values and modules that a model leaves out. They are in
/// scope all the same, so that they hide what they would hide in OCaml.
const ABSENT_VALUES: &str = "(* Not modelled:";

/// The file of the spans inside the library, which linking replaces.
const FILE: u32 = u32::MAX;

/// Whether OCaml's standard library has a module of this name.
pub(crate) fn is_standard(module: &str) -> bool {
    let modelled = MODULES[..MODULES.len() - HIDDEN].iter().map(|(name, _)| *name);
    modelled.chain(ABSENT_MODULES.split(' ')).any(|name| name == module)
}

index_vec::define_index_type! { pub(super) struct ModuleId = u32; }
index_vec::define_index_type! { pub(super) struct DefinitionId = u32; }

#[derive(Default)]
pub(super) struct Library<'a> {
    modules: FxHashMap<ModuleId, Loaded<'a>>,
    definitions: IndexVec<DefinitionId, Definition<'a>>,
    /// The abstract types, each with its module's name.
    owners: FxHashMap<DataId, &'static str>,
    /// The modules whose exact model is used.
    exact: Vec<&'static str>,
}

/// Where a definition of the library comes from.
pub(super) struct Provenance {
    /// `Set` or `Map` for what their functors make.
    pub module: &'static str,
    pub name: &'static str,
    /// The `compare` that such a functor was given.
    pub order: Option<ExprId>,
}

struct Loaded<'a> {
    exports: Rc<Scope<'a>>,
    /// The scope of its definitions.
    inside: Scope<'a>,
    path: &'a str,
    name: &'static str,
    order: Option<ExprId>,
}

struct Definition<'a> {
    module: ModuleId,
    name: &'static str,
    text: &'static str,
    known: Option<&'a Known<'a>>,
}

impl<'a> Library<'a> {
    pub(super) fn new(exact: &[&'static str]) -> Self {
        Self { exact: exact.to_vec(), ..Self::default() }
    }

    fn add(
        &mut self,
        (module, name): (ModuleId, &'static str),
        context: Context<'a>,
        order: Option<ExprId>,
    ) -> Rc<Scope<'a>> {
        let (exports, inside, path) = (Rc::new(context.exports), context.scope, context.path);
        self.modules.insert(module, Loaded { exports: exports.clone(), inside, path, name, order });
        exports
    }

    /// The paragraphs of a module, followed by those of its exact model if that is used.
    fn model(&self, name: &str, text: &'static str) -> Vec<&'static str> {
        let exact = EXACT.iter().filter(|(owner, _)| *owner == name && self.exact.contains(owner));
        paragraphs(text).chain(exact.flat_map(|(_, text)| paragraphs(text))).collect()
    }

    /// The definitions that have been read.
    pub(super) fn origins(&self) -> FxHashMap<VarId, Provenance> {
        let origin = |definition: &Definition| {
            let Referent::Variable(var) = definition.known?.referent else { return None };
            let Loaded { name: module, order, .. } = self.modules[&definition.module];
            Some((var, Provenance { module, name: definition.name, order }))
        };
        self.definitions.iter().filter_map(origin).collect()
    }

    /// Whether OCaml has a module or a type of this name that the model leaves out.
    pub(super) fn lacks(&self, name: &str) -> bool {
        [ABSENT_MODULES, ABSENT_TYPES]
            .iter()
            .flat_map(|names| names.split(' '))
            .any(|absent| absent == name)
    }

    /// The module of an abstract type of the library.
    pub(super) fn owner(&self, id: DataId) -> Option<&'static str> {
        self.owners.get(&id).copied()
    }

    /// A constructor that `Stdlib` defines.
    pub(super) fn constructor(&self, name: &str) -> ConstructorId {
        self.modules[&STDLIB].exports.constructors[name].id
    }

    /// The record that `Stdlib` defines with this field.
    pub(super) fn record(&self, label: &str) -> ConstructorId {
        self.modules[&STDLIB].exports.fields[label][0].id
    }
}

/// Whether a place is in the library.
pub(super) fn holds(span: Span) -> bool {
    span.file == FILE
}

/// Splits a library file before each line that starts in the first column.
fn paragraphs(mut text: &str) -> impl Iterator<Item = &str> {
    std::iter::from_fn(move || {
        let mut starts = text.match_indices('\n').map(|(end, _)| end + 1);
        let end = starts.find(|start| !text[*start..].starts_with([' ', '\n', '\r']));
        let paragraph;
        (paragraph, text) = text.split_at(end.unwrap_or(text.len()));
        (!paragraph.is_empty()).then_some(paragraph)
    })
}

/// The value that a paragraph defines.
fn defined_name(paragraph: &str) -> Option<&str> {
    let mut words = paragraph.split_ascii_whitespace();
    words.next().filter(|keyword| matches!(*keyword, "let" | "external"))?;
    words.find(|word| !matches!(*word, "rec" | "("))
}

impl<'a> Elaborator<'a> {
    /// Starts the scope with what every program can name.
    pub(super) fn open_stdlib(&mut self) -> Result<()> {
        self.context.scope = (*self.load_module(STDLIB)?).clone();
        Ok(())
    }

    /// Works on the library, undisturbed by the user's code around the reference to it.
    fn in_library<T>(
        &mut self,
        scope: Scope<'a>,
        path: &'a str,
        work: impl FnOnce(&mut Self) -> Result<T>,
    ) -> Result<(T, Context<'a>)> {
        let outer =
            std::mem::replace(&mut self.context, Context::new(scope, path, Origin::Library));
        let level = std::mem::take(&mut self.types().level);
        let result = work(self);
        self.types().level = level;
        let inner = std::mem::replace(&mut self.context, outer);
        // Only a limit can stop the library's own text, and the user's reference is what reached it.
        result.map(|result| (result, inner)).or_else(|error| self.error(error.message))
    }

    pub(super) fn load_module(&mut self, module: ModuleId) -> Result<Rc<Scope<'a>>> {
        if let Some(loaded) = self.library.modules.get(&module) {
            return Ok(loaded.exports.clone());
        }
        let (name, text) = MODULES[module.index()];
        let (scope, path) = match self.library.modules.get(&STDLIB) {
            Some(stdlib) => (stdlib.inside.clone(), &*self.arena.alloc_str(&format!("{name}."))),
            None => (Scope::default(), ""),
        };
        let ((), mut context) = self.in_library(scope, path, |this| {
            if module == STDLIB {
                this.define_built_ins();
            }
            let is_functor = FUNCTORS.iter().any(|(owner, _)| *owner == name);
            let model = this.library.model(if is_functor { "" } else { name }, text);
            model.into_iter().try_for_each(|paragraph| this.index(module, paragraph))
        })?;
        if module != STDLIB {
            // The only other records are the models of abstract types.
            context.exports.fields.clear();
        }
        if ABSTRACT.contains(&name) {
            self.library.owners.insert(context.exports.types["t"], name);
        }
        if let Some(functor) = FUNCTORS.iter().find(|(owner, _)| *owner == name) {
            let parameter = context.exports.signatures["OrderedType"].syntax;
            context.exports.modules.insert("Make", Module::LibraryFunctor(parameter, functor));
        }
        Ok(self.library.add((module, name), context, None))
    }

    /// Each application of a library functor is one more library module, with `Ord` in its scope.
    pub(super) fn instantiate(
        &mut self,
        parameter: Signature<'a>,
        &(name, body): &'static (&'static str, &'static str),
        argument: &Scope<'a>,
    ) -> Result<Module<'a>> {
        if self.context.inside_expression {
            return Err(unsupported(self.here, "a library functor inside an expression"));
        }
        let mut scope = self.library.modules[&STDLIB].inside.clone();
        let order = self.within(scope.clone(), |this| {
            this.inside("Ord", |this| this.seal(Some(argument), parameter, Sealing::Transparent))
        })?;
        scope.modules.insert("Ord", order);
        let path = Path { modules: &["Ord"], name: "compare", span: self.here };
        let compare = self.within(scope.clone(), |this| this.find_value(path))?;
        let compare = self.reference(compare)?;
        let module = ModuleId::new(MODULES.len() + self.library.modules.len());
        let ((), mut context) = self.in_library(scope, self.context.path, |this| {
            this.library
                .model(name, body)
                .into_iter()
                .try_for_each(|paragraph| this.index(module, paragraph))
        })?;
        context.exports.constructors.clear();
        let container = context.exports.types["t"];
        self.draft.types.declarations[container].hidden = true;
        self.library.owners.insert(container, name);
        Ok(Module::Structure(self.library.add((module, name), context, Some(compare))))
    }

    fn define_built_ins(&mut self) {
        for id in self.draft.types.declarations.indices() {
            let name = self.draft.types.declarations[id].name;
            self.define(|scope| _ = scope.types.insert(name, id));
        }
        for (id, (name, _)) in MODULES.iter().enumerate() {
            self.define(|scope| _ = scope.modules.insert(name, Module::Library(ModuleId::new(id))));
        }
        for (name, _) in &MODULES[MODULES.len() - HIDDEN..] {
            self.context.exports.modules.remove(name);
        }
    }

    fn index(&mut self, module: ModuleId, text: &'static str) -> Result<()> {
        if let Some(name) = defined_name(text) {
            let id = self.library.definitions.push(Definition { module, name, text, known: None });
            self.define(|scope| _ = scope.values.insert(name, Value::Library(id)));
        } else if let Some(names) = text.strip_prefix(ABSENT_VALUES) {
            for name in names.split_ascii_whitespace().take_while(|word| *word != "*)") {
                let refused = Value::Refused("is not supported: the library model leaves it out");
                match name.starts_with(char::is_uppercase) {
                    true => _ = self.context.exports.modules.insert(name, Module::Absent),
                    false => _ = self.context.exports.values.insert(name, refused),
                }
            }
        } else if !text.starts_with("(*") {
            self.items(parse_file(self.arena, FILE, text.as_bytes())?)?;
        }
        Ok(())
    }

    pub(super) fn load_definition(&mut self, id: DefinitionId) -> Result<&'a Known<'a>> {
        let Definition { module, name, text, known } = self.library.definitions[id];
        if let Some(known) = known {
            return Ok(known);
        }
        let Loaded { inside, path, .. } = &self.library.modules[&module];
        let (known, mut context) = self.in_library(inside.clone(), path, |this| {
            this.items(parse_file(this.arena, FILE, text.as_bytes())?)?;
            this.find_value(Path { modules: &[], name, span: this.here })
        })?;
        if let (Referent::Variable(var), Some(binding)) = (known.referent, context.emitted.pop()) {
            self.draft.library.insert(var, LibraryDefinition { binding, raises: context.raises });
        }
        self.library.definitions[id].known = Some(known);
        Ok(known)
    }

    /// A value of the library, whatever the user's code has done to its name.
    pub(super) fn library_value(
        &mut self,
        module: &'static str,
        name: &'static str,
    ) -> Result<&'a Known<'a>> {
        let path = Path { modules: self.arena.alloc([module]), name, span: self.here };
        self.within(self.library.modules[&STDLIB].inside.clone(), |this| this.find_value(path))
    }

    pub(super) fn call_library(
        &mut self,
        module: &'static str,
        name: &'static str,
        arguments: &[ExprId],
    ) -> Result<ExprId> {
        let known = self.library_value(module, name)?;
        let (function, result) = (self.reference(known)?, self.types().fresh());
        let wanted: Ty = arguments.iter().rfold(result, |to, argument| {
            self.draft.types.arrow(Label::None, self.draft.exprs[*argument].ty, to)
        });
        self.agree(&format!("`{module}.{name}`"), self.type_of(function), wanted)?;
        Ok(self.call(function, arguments.to_vec(), result))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{Options, Source, compile};

    /// A name that was missing would not hide the program's own under `open`.
    #[test]
    fn every_name_that_ocaml_has_is_modelled_or_refused() {
        for (module, _) in &MODULES[..MODULES.len() - HIDDEN] {
            let question = format!("#show_module {module};;");
            let Some(shown) = hornpipe_test_tools::printed("ocaml", &["-stdin"], &question) else {
                return;
            };
            assert!(shown.contains("\n    "), "{shown}");
            for line in shown.lines().filter_map(|line| line.strip_prefix("    ")) {
                let text = match line.split(' ').take(2).collect::<Vec<_>>()[..] {
                    ["val" | "external", name] if name != "(" => format!("let _ = {module}.{name}"),
                    ["module", name] if name != "type" => format!("module M = {module}.{name}"),
                    ["exception", name] => format!("exception E = {module}.{name}"),
                    _ => continue,
                };
                let source = Source { name: "a.ml".into(), bytes: text.into() };
                let error = compile(&[source], &Options::default()).err();
                assert!(
                    error.is_none_or(|it| !it.message.starts_with("unbound")),
                    "{module}: {line}"
                );
            }
        }
    }

    #[test]
    fn every_definition_compiles() {
        for (module, text) in &MODULES[..MODULES.len() - HIDDEN] {
            for name in
                paragraphs(text).filter_map(defined_name).filter(|name| !name.ends_with("printf"))
            {
                let is_word = crate::ocaml::is_identifier(name);
                let name = if is_word { name.to_owned() } else { format!("( {name} )") };
                let bytes = format!("let _ = {module}.{name}").into_bytes();
                let result = compile(&[Source { name: "a.ml".into(), bytes }], &Options::default());
                assert_eq!(result.err(), None, "{module}.{name}");
            }
        }
    }
}
