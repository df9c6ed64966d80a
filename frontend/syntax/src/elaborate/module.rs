//! Files, structures and functors. Modules leave no trace but the names of their definitions, and
//! a functor's body is elaborated again for each application.

use std::rc::Rc;

use hornpipe_core::{DataId, Variable};
use hornpipe_logic::Diagnostic;

use super::Elaborator;
use super::binding::Step;
use super::declare::TypeVariables;
use super::scope::{Closure, Known, Module, Referent, Scope, Value};
use super::signature::Sealing;
use crate::infer::Shape;
use crate::ocaml::ast::{self, ItemKind, ModuleKind};
use crate::ocaml::{parse_file, parse_interface};
use crate::{Result, Source, distinct, unsupported};

/// The last file of a program.
pub(super) struct MainFile<'a> {
    pub file: u32,
    pub items: &'a [ast::Item<'a>],
    pub exports: Scope<'a>,
    /// What its `.mli` file shows of those. The types that it hides stand for their definitions, as
    /// the file's own functions may make any value of those.
    pub interface: Option<Rc<Scope<'a>>>,
    /// The scope that it starts in, which has the other files.
    pub outside: Scope<'a>,
}

/// A structure may not define one type, module, signature or exception twice.
fn check_distinct(items: &[ast::Item]) -> Result<()> {
    let [mut types, mut modules, mut signatures, mut exceptions] = [const { Vec::new() }; 4];
    for item in items {
        match *item.kind {
            ItemKind::Types(group) => types.extend(group.each.iter().map(|each| each.name)),
            ItemKind::Module(name, _) => modules.push(name),
            ItemKind::Signature(name, _) => signatures.push(name),
            ItemKind::Exception(ast::ConstructorDeclaration { name, .. })
            | ItemKind::ExceptionAlias(name, _) => exceptions.push(name),
            _ => {}
        }
    }
    [("type", types), ("module", modules), ("module type", signatures), ("exception", exceptions)]
        .into_iter()
        .try_for_each(|(what, names)| distinct(what, names))
}

impl<'a> Elaborator<'a> {
    /// Elaborates every source. The scope is then the one at the end of the main file.
    pub(super) fn files(&mut self) -> Result<MainFile<'a>> {
        let Some((main, others)) = self.sources.split_last() else {
            return self.error("no file was given");
        };
        for (file, source) in (0..).zip(others) {
            if !source.is_interface() {
                let interface =
                    others.get(file as usize + 1).filter(|it| it.is_interface_of(source));
                let name = self.arena.alloc_str(&source.module());
                let module = self.inside(name, |this| this.module_file(file, source, interface))?;
                self.context.scope.modules.insert(name, module);
            }
        }
        let file = others.len() as u32;
        let items = parse_file(self.arena, file, &main.bytes)?;
        self.here.file = file;
        if items.is_empty() {
            return self.error("the file is empty: it has no definition to verify");
        }
        let outside = self.context.scope.clone();
        self.items(items)?;
        let exports = self.context.exports.clone();
        let interface = others.last().filter(|it| it.is_interface_of(main)).map(|interface| {
            self.within(outside.clone(), |this| {
                let sealed =
                    this.seal_by_file(&exports, file - 1, interface, Sealing::Transparent)?;
                this.contents(sealed)
            })
        });
        let interface = interface.transpose()?;
        self.check_generalised(interface.as_deref().unwrap_or(&exports))?;
        self.draft.top_level = std::mem::take(&mut self.context.emitted);
        Ok(MainFile { file, items, exports, interface, outside })
    }

    /// The module of an `.ml` file, as its `.mli` file shows it.
    fn module_file(
        &mut self,
        file: u32,
        source: &'a Source,
        interface: Option<&'a Source>,
    ) -> Result<Module<'a>> {
        let items = parse_file(self.arena, file, &source.bytes)?;
        let contents = self.enclosed(|this| this.items(items))?;
        match interface {
            Some(interface) => self.seal_by_file(&contents, file + 1, interface, Sealing::Opaque),
            None => Ok(Module::Structure(Rc::new(contents))),
        }
    }

    fn seal_by_file(
        &mut self,
        contents: &Scope<'a>,
        file: u32,
        interface: &'a Source,
        sealing: Sealing,
    ) -> Result<Module<'a>> {
        let signature = parse_interface(self.arena, file, &interface.bytes)?;
        self.at(signature.span, |this| this.seal(Some(contents), signature, sealing))
    }

    /// Like `ocamlc`, rejects a value of the main file whose type was left weak, as that of `ref []`.
    fn check_generalised(&mut self, exports: &Scope<'a>) -> Result<()> {
        let types = &self.draft.types;
        let weak = exports.values.values().filter_map(|value| {
            let Value::Known(Known { scheme, referent: Referent::Variable(var) }) = value else {
                return None;
            };
            let shapes = || types.parts(scheme.ty).into_iter().map(|part| types.written(part));
            // The model of `Lazy.t` is not covariant, so it leaves weak what OCaml does not.
            let is_lazy = |shape| matches!(shape, Shape::Named(id, _) if self.library.owner(id) == Some("Lazy"));
            (shapes().any(|shape| matches!(shape, Shape::Unknown(_))) && !shapes().any(is_lazy))
                .then_some(*var)
        });
        let Some(var) = weak.min() else { return Ok(()) };
        let Variable { name, ty, span, .. } = &self.draft.variables[var];
        let [ty] = types.show([*ty]);
        let message = format!(
            "the type of `{name}`, `{ty}`, has a variable that cannot be generalised; annotate it"
        );
        Err(Diagnostic::new(*span, message))
    }

    /// Works under the name of a module.
    pub(super) fn inside<T>(
        &mut self,
        name: &'a str,
        work: impl FnOnce(&mut Self) -> Result<T>,
    ) -> Result<T> {
        let path = self.arena.alloc_str(&format!("{}{name}.", self.context.path));
        let outer = std::mem::replace(&mut self.context.path, path);
        let result = work(self);
        self.context.path = outer;
        result
    }

    /// The names that `work` defines, which then go out of scope.
    pub(super) fn enclosed(
        &mut self,
        work: impl FnOnce(&mut Self) -> Result<()>,
    ) -> Result<Scope<'a>> {
        let outer = std::mem::take(&mut self.context.exports);
        let result = self.scoped(work);
        let exports = std::mem::replace(&mut self.context.exports, outer);
        result.map(|()| exports)
    }

    pub(super) fn items(&mut self, items: &'a [ast::Item<'a>]) -> Result<()> {
        check_distinct(items)?;
        items.iter().try_for_each(|item| {
            let variables = TypeVariables::of_item(self.draft.types.level);
            self.at(item.span, |this| this.with_type_variables(variables, |this| this.item(*item)))
        })
    }

    fn item(&mut self, item: ast::Item<'a>) -> Result<()> {
        match *item.kind {
            ItemKind::Let(bindings) => self.global_bindings(bindings)?,
            ItemKind::Expr(expr) => {
                let value = self.infer(expr)?;
                let statement = self.statement(value);
                self.context.emitted.push(statement);
            }
            ItemKind::External(name, ty, primitive) => self.external(name, ty, primitive)?,
            ItemKind::Types(group) => {
                self.declare_types(group)?.into_iter().for_each(|id| self.types().shorten(id));
            }
            ItemKind::Exception(_) if self.context.inside_expression => {
                return Err(unsupported(item.span, "an exception in a local module"));
            }
            ItemKind::Exception(syntax) => {
                let exception = self.exception(&syntax)?;
                self.define(|scope| scope.add_constructor(exception));
            }
            ItemKind::ExceptionAlias(name, path) => {
                let exception = self.find("exception", path, |scope| &scope.constructors)?;
                if exception.owner != DataId::EXN {
                    return Err(Diagnostic::new(
                        path.span,
                        format!("`{path}` is not an exception"),
                    ));
                }
                self.define(|scope| _ = scope.constructors.insert(name.text, exception));
            }
            ItemKind::Module(name, module) => {
                let module = self.inside(name.text, |this| this.module(module))?;
                self.define(|scope| _ = scope.modules.insert(name.text, module.clone()));
            }
            ItemKind::Signature(name, syntax) => {
                self.seal(None, syntax, Sealing::Opaque)?;
                let closure = Rc::new(Closure { syntax, scope: self.context.scope.clone() });
                self.define(|scope| _ = scope.signatures.insert(name.text, closure.clone()));
            }
            ItemKind::Predicates(group) => self.predicates(group)?,
            ItemKind::Open(module) => self.open(module)?,
            ItemKind::Include(module) => {
                let contents = self.structure(module)?;
                self.define(|scope| scope.open(&contents));
            }
        }
        Ok(())
    }

    pub(super) fn open(&mut self, module: ast::Module<'a>) -> Result<()> {
        let contents = self.structure(module)?;
        self.context.scope.open(&contents);
        Ok(())
    }

    /// A module inside an expression, whose definitions become steps of the block around it.
    pub(super) fn local_module(
        &mut self,
        name: &'a str,
        module: ast::Module<'a>,
        steps: &mut Vec<Step>,
    ) -> Result<Module<'a>> {
        let outer = std::mem::take(&mut self.context.emitted);
        let was_inside = std::mem::replace(&mut self.context.inside_expression, true);
        let module = self.inside(name, |this| this.module(module));
        self.context.inside_expression = was_inside;
        steps.extend(
            std::mem::replace(&mut self.context.emitted, outer).into_iter().map(Step::Bind),
        );
        module
    }

    fn structure(&mut self, syntax: ast::Module<'a>) -> Result<Rc<Scope<'a>>> {
        let module = self.module(syntax)?;
        self.at(syntax.span, |this| this.contents(module))
    }

    fn module(&mut self, module: ast::Module<'a>) -> Result<Module<'a>> {
        self.at(module.span, |this| match *module.kind {
            ModuleKind::Path(path) => this.find_module(path),
            ModuleKind::Structure(items) => {
                Ok(Module::Structure(Rc::new(this.enclosed(|this| this.items(items))?)))
            }
            ModuleKind::Sealed(inner, signature) => {
                let contents = this.structure(inner)?;
                this.seal(Some(&contents), signature, Sealing::Opaque)
            }
            ModuleKind::Functor(parameter, body) => {
                let functor =
                    Closure { syntax: (parameter, body), scope: this.context.scope.clone() };
                // The body must be right for any argument, and what it defines here is dropped.
                let (emitted, contracts) = (this.context.emitted.len(), this.contracts.len());
                let (specifications, leak_checks) =
                    (this.draft.specifications.len(), this.leak_checks.len());
                this.apply_functor(&functor, None)?;
                this.draft.specifications.truncate(specifications);
                this.leak_checks.truncate(leak_checks);
                this.context.emitted.truncate(emitted);
                this.contracts.truncate(contracts);
                Ok(Module::Functor(Rc::new(functor)))
            }
            ModuleKind::Apply(functor, argument) => {
                // As in any application, the argument is evaluated first.
                let (contents, functor) = (this.structure(argument)?, this.module(functor)?);
                this.at(argument.span, |this| match functor {
                    Module::Functor(functor) => this.apply_functor(&functor, Some(&contents)),
                    Module::LibraryFunctor(parameter, body) => {
                        this.instantiate(parameter, body, &contents)
                    }
                    _ => Err(Diagnostic::new(
                        module.span,
                        "this module is not a functor, and cannot be applied",
                    )),
                })
            }
        })
    }

    fn apply_functor(
        &mut self,
        functor: &Closure<'a, (ast::FunctorParameter<'a>, ast::Module<'a>)>,
        argument: Option<&Scope<'a>>,
    ) -> Result<Module<'a>> {
        let ((name, signature), body) = functor.syntax;
        self.within(functor.scope.clone(), |this| {
            let parameter = this
                .inside(name.text, |this| this.seal(argument, signature, Sealing::Transparent))?;
            this.context.scope.modules.insert(name.text, parameter);
            this.module(body)
        })
    }
}
