//! Signatures. Each use elaborates a signature's text against the module that must match it.
//!
//! An abstract type is declared as equal to the module's own while the values are compared, and
//! that equation is hidden afterwards.

use std::cell::Cell;
use std::rc::Rc;

use hornpipe_core::DataId;
use hornpipe_logic::{Diagnostic, Span};

use super::Elaborator;
use super::scope::{Module, Names, Referent, Scope};
use crate::Result;
use crate::infer::{Constructor, Meaning};
use crate::ocaml::ast::{self, SignatureKind, SpecificationKind};

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Sealing {
    /// `M : S`, which makes abstract types new.
    Opaque,
    /// The types stay what they are, as those of a functor's argument do.
    Transparent,
}

/// A `with type` on its way to the declaration that it is about.
#[derive(Clone)]
struct Constraint<'a> {
    syntax: &'a ast::TypeConstraint<'a>,
    /// The modules that are still to be entered.
    modules: &'a [&'a str],
    scope: Scope<'a>,
    used: &'a Cell<bool>,
}

/// What a signature is compared with.
#[derive(Clone, Copy)]
struct Subject<'s, 'a> {
    /// None stands for an arbitrary module with the signature.
    module: Option<&'s Scope<'a>>,
    span: Span,
}

impl<'a> Subject<'_, 'a> {
    fn mismatch(self, detail: impl std::fmt::Display) -> Diagnostic {
        Diagnostic::new(self.span, format!("this module does not match its signature: {detail}"))
    }

    fn member<T: Clone>(
        self,
        what: &str,
        name: ast::Name,
        select: for<'s> fn(&'s Scope<'a>) -> &'s Names<'a, T>,
    ) -> Result<Option<T>> {
        let missing = || self.mismatch(format_args!("it has no {what} `{}`", name.text));
        self.module
            .map(|module| select(module).get(name.text).cloned().ok_or_else(missing))
            .transpose()
    }
}

impl<'a> Elaborator<'a> {
    /// The view of `module` through a signature.
    pub(super) fn seal(
        &mut self,
        module: Option<&Scope<'a>>,
        signature: ast::Signature<'a>,
        sealing: Sealing,
    ) -> Result<Module<'a>> {
        let mut abstracted = Vec::new();
        let mut view =
            self.view(Subject { module, span: self.here }, signature, &[], &mut abstracted)?;
        // A signature has no way to list them.
        view.predicates = module.map(|module| module.predicates.clone()).unwrap_or_default();
        for id in abstracted {
            self.draft.types.declarations[id].hidden = sealing == Sealing::Opaque;
        }
        Ok(Module::Structure(Rc::new(view)))
    }

    fn view(
        &mut self,
        subject: Subject<'_, 'a>,
        signature: ast::Signature<'a>,
        constraints: &[Constraint<'a>],
        abstracted: &mut Vec<DataId>,
    ) -> Result<Scope<'a>> {
        self.at(signature.span, |this| match *signature.kind {
            SignatureKind::Path(path) => {
                let named = this.find("module type", path, |scope| &scope.signatures)?;
                this.within(named.scope.clone(), |this| {
                    this.view(subject, named.syntax, constraints, abstracted)
                })
            }
            SignatureKind::With(inner, added) => {
                let pending = |syntax: &'a ast::TypeConstraint<'a>| Constraint {
                    syntax,
                    modules: syntax.path.modules,
                    scope: this.context.scope.clone(),
                    used: this.arena.alloc(Cell::new(false)),
                };
                let all: Vec<_> =
                    added.iter().map(pending).chain(constraints.iter().cloned()).collect();
                let view = this.view(subject, inner, &all, abstracted)?;
                match all[..added.len()].iter().find(|constraint| !constraint.used.get()) {
                    Some(Constraint { syntax: ast::TypeConstraint { path, .. }, .. }) => Err(
                        Diagnostic::new(path.span, format!("the signature has no type `{path}`")),
                    ),
                    None => Ok(view),
                }
            }
            SignatureKind::Specifications(each) => this.enclosed(|this| {
                each.iter().try_for_each(|specification| {
                    this.at(specification.span, |this| {
                        this.specification(subject, *specification, constraints, abstracted)
                    })
                })
            }),
        })
    }

    fn specification(
        &mut self,
        subject: Subject<'_, 'a>,
        specification: ast::Specification<'a>,
        constraints: &[Constraint<'a>],
        abstracted: &mut Vec<DataId>,
    ) -> Result<()> {
        match *specification.kind {
            SpecificationKind::Value(name, ty) => self.specify_value(subject, name, ty, false)?,
            SpecificationKind::External(name, ty) => self.specify_value(subject, name, ty, true)?,
            SpecificationKind::Types(group) => {
                self.specify_types(subject, group, constraints, abstracted)?
            }
            SpecificationKind::Exception(syntax) => self.specify_exception(subject, &syntax)?,
            SpecificationKind::Module(name, signature) => {
                let module = subject.member("module", name, |scope| &scope.modules)?;
                let contents = module.map(|module| self.contents(module)).transpose()?;
                let subject = Subject { module: contents.as_deref(), ..subject };
                let enter = |constraint: &Constraint<'a>| {
                    let modules = constraint.modules.strip_prefix(&[name.text])?;
                    Some(Constraint { modules, ..constraint.clone() })
                };
                let constraints: Vec<_> = constraints.iter().filter_map(enter).collect();
                let view = self.inside(name.text, |this| {
                    this.view(subject, signature, &constraints, abstracted)
                })?;
                let module = Module::Structure(Rc::new(view));
                self.define(|scope| _ = scope.modules.insert(name.text, module.clone()));
            }
            SpecificationKind::Open(module) => self.open(module)?,
            SpecificationKind::Include(signature) => {
                let view = self.view(subject, signature, constraints, abstracted)?;
                self.define(|scope| scope.open(&view));
            }
        }
        Ok(())
    }

    fn specify_value(
        &mut self,
        subject: Subject<'_, 'a>,
        name: ast::Name<'a>,
        ty: ast::Type<'a>,
        is_external: bool,
    ) -> Result<()> {
        let scheme = self.declared_scheme(ty)?;
        let referent = match subject.member("value", name, |scope| &scope.values)? {
            None => Referent::Variable(self.temporary(name.text, scheme.ty)),
            Some(value) => {
                let known = self.known(value, name.into())?;
                let types = self.types();
                let shown = types.show([known.scheme.ty, scheme.ty]);
                let instance = types.instantiate(known.scheme);
                // An unknown that was not generalised may not become one of the signature's variables.
                if types.unify(instance, scheme.ty).is_err()
                    || types
                        .parts(known.scheme.ty)
                        .iter()
                        .any(|part| scheme.variables.contains(part))
                {
                    let (name, [actual, wanted]) = (name.text, shown);
                    return Err(subject
                        .mismatch(format_args!("`{name}` has type `{actual}`, not `{wanted}`")));
                }
                let mut referent = known.referent;
                match &mut referent {
                    Referent::Intrinsic(intrinsic) => intrinsic.is_external &= is_external,
                    _ if is_external => {
                        return Err(
                            subject.mismatch(format_args!("`{}` is not an external", name.text))
                        );
                    }
                    _ => {}
                }
                referent
            }
        };
        let value = self.value(scheme, referent);
        self.define(|scope| _ = scope.values.insert(name.text, value));
        Ok(())
    }

    fn specify_exception(
        &mut self,
        subject: Subject<'_, 'a>,
        syntax: &ast::ConstructorDeclaration<'a>,
    ) -> Result<()> {
        let exception = match subject
            .member("exception", syntax.name, |scope| &scope.constructors)?
        {
            None => self.exception(syntax)?,
            Some(actual) => {
                let specified =
                    self.with_parameters(&[], &[], |this| this.constructor(actual.id, syntax))?;
                let renamed = Constructor { name: specified.name, ..*actual };
                if actual.owner != DataId::EXN || !self.same_constructor(specified, &renamed, &[]) {
                    return Err(subject
                        .mismatch(format_args!("the exception `{}` differs", syntax.name.text)));
                }
                self.arena.alloc(Constructor { stamp: actual.stamp, ..*specified })
            }
        };
        self.define(|scope| scope.add_constructor(exception));
        Ok(())
    }

    fn specify_types(
        &mut self,
        subject: Subject<'_, 'a>,
        group: ast::TypeDeclarations<'a>,
        constraints: &[Constraint<'a>],
        abstracted: &mut Vec<DataId>,
    ) -> Result<()> {
        let ids = self.declare_types(group)?;
        let mut obligations = Vec::new();
        for (syntax, &id) in group.each.iter().zip(&ids) {
            let name = syntax.name;
            for constraint in constraints {
                if constraint.modules.is_empty() && constraint.syntax.path.name == name.text {
                    self.at(constraint.syntax.path.span, |this| this.constrain(id, constraint))?;
                }
            }
            let Some(actual) =
                subject.member("type", name, |scope| &scope.types).or_else(|missing| {
                    // A type that `:=` removed need not exist.
                    if self.context.exports.types.contains_key(name.text) {
                        Err(missing)
                    } else {
                        Ok(None)
                    }
                })?
            else {
                continue;
            };
            let types = self.types();
            let (ours, theirs) = (&types.declarations[id], &types.declarations[actual]);
            let less_covariant = syntax
                .parameters
                .iter()
                .zip(&theirs.covariant)
                .any(|(our, their)| our.covariant && !their);
            if ours.parameters.len() != theirs.parameters.len() || less_covariant {
                return Err(subject
                    .mismatch(format_args!("the parameters of the type `{}` differ", name.text)));
            }
            let actual = types.named(actual, ours.parameters);
            if !matches!(types.declarations[id].meaning, Meaning::Equal(_)) {
                types.declarations[id].meaning = Meaning::Equal(actual);
                abstracted.push(id);
            }
            obligations.push((syntax, id, actual));
        }
        // Only now is each type of the group equal to its counterpart.
        for (syntax, id, actual) in obligations {
            let specified = self.types().generic(id);
            if self.types().unify(specified, actual).is_err()
                || syntax.definition.is_some() && self.check_repeats(id, actual).is_err()
            {
                return Err(
                    subject.mismatch(format_args!("the type `{}` differs", syntax.name.text))
                );
            }
        }
        Ok(())
    }

    fn constrain(&mut self, id: DataId, constraint: &Constraint<'a>) -> Result<()> {
        let ast::TypeConstraint { path, parameters: names, manifest, destructive } =
            *constraint.syntax;
        constraint.used.set(true);
        let parameters = self.draft.types.declarations[id].parameters;
        if names.len() != parameters.len() {
            return self.error(format!("the signature gives `{path}` other parameters"));
        }
        let manifest = self.within(constraint.scope.clone(), |this| {
            this.with_parameters(names, parameters, |this| this.type_expr(manifest))
        })?;
        match self.draft.types.declarations[id].meaning {
            Meaning::Equal(known) => self.agree("this constraint", manifest, known)?,
            _ => self.draft.types.declarations[id].meaning = Meaning::Equal(manifest),
        }
        if !self.draft.types.declarations[id].constructors.is_empty() {
            self.check_repeats(id, manifest)?;
        }
        if destructive {
            self.context.exports.types.remove(path.name);
        }
        Ok(())
    }
}
