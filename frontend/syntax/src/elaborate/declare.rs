//! Type expressions, and declarations of types and exceptions.

use hornpipe_core::{Binding, ConstructorId, DataId};
use hornpipe_logic::Diagnostic;
use itertools::Itertools;
use petgraph::algo::toposort;
use petgraph::graph::{DiGraph, NodeIndex};

use super::Elaborator;
use crate::infer::{Constructor, Field, INT, Meaning, Scheme, Shape, Ty};
use crate::ocaml::ast::{self, Definition, Payload, TypeKind};
use crate::{Result, counted, distinct, unsupported};

/// The named type variables in scope.
pub(super) struct TypeVariables<'a> {
    named: Vec<(&'a str, Ty)>,
    /// The level of a variable that is met for the first time, unless that is an error.
    level: Option<u32>,
}

impl<'a> TypeVariables<'a> {
    /// In an annotation, `'a` is one unknown throughout an item of a structure at this level.
    pub(super) fn of_item(level: u32) -> Self {
        Self { named: Vec::new(), level: Some(level + 1) }
    }

    /// Binds variables until the result is given to [`Self::unshadow`].
    pub(super) fn shadow(&mut self, names: &[&'a str], types: &[Ty]) -> std::ops::Range<usize> {
        let start = self.named.len();
        self.named.extend(names.iter().copied().zip(types.iter().copied()));
        start..self.named.len()
    }

    pub(super) fn unshadow(&mut self, shadowing: std::ops::Range<usize>) {
        self.named.drain(shadowing);
    }
}

impl<'a> Elaborator<'a> {
    pub(super) fn type_expr(&mut self, ty: ast::Type<'a>) -> Result<Ty> {
        self.at(ty.span, |this| match *ty.kind {
            TypeKind::Any if this.context.type_variables.level.is_some() => {
                Ok(this.types().fresh())
            }
            TypeKind::Any => this.error("a declaration cannot leave a type out with `_`"),
            TypeKind::Variable(name) => this.type_variable(name),
            TypeKind::Arrow(label, from, to) => {
                let (from, to) = (this.type_expr(from)?, this.type_expr(to)?);
                let from = if label.is_optional() { this.option_type(from) } else { from };
                Ok(this.types().arrow(label, from, to))
            }
            TypeKind::Tuple(parts) => {
                let parts = this.type_exprs(parts)?;
                Ok(this.types().tuple(&parts))
            }
            TypeKind::Named(path, arguments) => {
                let id = this.find("type", path, |scope| &scope.types)?;
                let wanted = this.draft.types.declarations[id].parameters.len();
                if wanted != arguments.len() {
                    let (wanted, given) = (counted(wanted, "argument"), arguments.len());
                    return this
                        .error(format!("the type `{path}` takes {wanted} but is given {given}"));
                }
                let arguments = this.type_exprs(arguments)?;
                Ok(this.types().named(id, &arguments))
            }
        })
    }

    fn type_exprs(&mut self, types: &[ast::Type<'a>]) -> Result<Vec<Ty>> {
        types.iter().map(|ty| self.type_expr(*ty)).collect()
    }

    fn type_variable(&mut self, name: &'a str) -> Result<Ty> {
        let variables = &mut self.context.type_variables;
        match (variables.named.iter().rfind(|(other, _)| *other == name), variables.level) {
            (Some((_, ty)), _) => Ok(*ty),
            (None, Some(level)) => {
                let ty = self.draft.types.fresh_at(level);
                variables.named.push((name, ty));
                Ok(ty)
            }
            (None, None) => self.error(format!("unbound type variable `'{name}`")),
        }
    }

    pub(super) fn with_type_variables<T>(
        &mut self,
        variables: TypeVariables<'a>,
        work: impl FnOnce(&mut Self) -> Result<T>,
    ) -> Result<T> {
        let outer = std::mem::replace(&mut self.context.type_variables, variables);
        let result = work(self);
        self.context.type_variables = outer;
        result
    }

    /// Lets only the given parameters be used as type variables.
    pub(super) fn with_parameters<T>(
        &mut self,
        names: &[ast::TypeParameter<'a>],
        types: &[Ty],
        work: impl FnOnce(&mut Self) -> Result<T>,
    ) -> Result<T> {
        let named =
            names.iter().map(|parameter| parameter.name).zip(types.iter().copied()).collect();
        self.with_type_variables(TypeVariables { named, level: None }, work)
    }

    /// The type of a `val` or an `external`, in which every variable is arbitrary.
    pub(super) fn declared_scheme(&mut self, ty: ast::Type<'a>) -> Result<Scheme<'a>> {
        let variables = TypeVariables::of_item(self.draft.types.level);
        self.types().level += 1;
        let ty = self.with_type_variables(variables, |this| this.type_expr(ty));
        self.types().level -= 1;
        Ok(self.types().generalise(&[ty?])[0])
    }

    /// Declares a group of types, and defines their names, constructors and fields.
    pub(super) fn declare_types(
        &mut self,
        group: ast::TypeDeclarations<'a>,
    ) -> Result<Vec<DataId>> {
        distinct("type", group.each.iter().map(|declaration| declaration.name))?;
        let ids: Vec<_> = group.each.iter().map(|each| self.announce(each)).try_collect()?;
        let define_names = |this: &mut Self| {
            for (declaration, id) in group.each.iter().zip(&ids) {
                this.define(|scope| _ = scope.types.insert(declaration.name.text, *id));
            }
        };
        if group.recursive {
            define_names(self);
        }
        for (declaration, id) in group.each.iter().zip(&ids) {
            let parameters = self.draft.types.declarations[*id].parameters;
            self.with_parameters(declaration.parameters, parameters, |this| {
                this.define_type(*id, declaration)
            })?;
        }
        define_names(self);
        self.check_recursion(&ids, group.each)?;
        self.types().infer_variance(&ids);
        for (declaration, id) in group.each.iter().zip(&ids).rev() {
            self.at(declaration.name.span, |this| this.check_declaration(*id, declaration))?;
        }
        // Of two with one name, the first wins inside the module, and the last outside.
        let declared = ids.iter().flat_map(|id| &self.draft.types.declarations[*id].constructors);
        declared.clone().rev().for_each(|each| self.context.scope.add_constructor(each));
        declared.for_each(|each| self.context.exports.add_constructor(each));
        Ok(ids)
    }

    fn announce(&mut self, declaration: &ast::TypeDeclaration<'a>) -> Result<DataId> {
        let ast::TypeDeclaration { name, parameters, .. } = *declaration;
        distinct(
            "type parameter",
            parameters.iter().map(|each| ast::Name { text: each.name, ..name }),
        )?;
        let types: Vec<_> = parameters.iter().map(|_| self.types().rigid()).collect();
        let id = self.draft.types.declare(self.qualified(name.text), &types, Meaning::Abstract);
        self.draft.types.declarations[id].covariant =
            parameters.iter().map(|each| each.covariant).collect();
        Ok(id)
    }

    fn define_type(&mut self, data: DataId, syntax: &ast::TypeDeclaration<'a>) -> Result<()> {
        let constructors = match syntax.definition {
            None => Vec::new(),
            Some(Definition::Record(fields)) => {
                let (id, path) = (ConstructorId { data, index: 0 }, self.context.path);
                let fields = self.fields(Payload::Record(fields))?;
                vec![&*self.arena.alloc(Constructor {
                    name: None,
                    path,
                    id,
                    owner: data,
                    fields,
                    inline: None,
                    stamp: None,
                })]
            }
            Some(Definition::Variant(each)) => {
                distinct("constructor", each.iter().map(|constructor| constructor.name))?;
                let numbered = each.iter().enumerate();
                numbered
                    .map(|(index, each)| self.constructor(ConstructorId { data, index }, each))
                    .try_collect()?
            }
        };
        let meaning = match (syntax.manifest, syntax.definition) {
            (Some(manifest), _) => Meaning::Equal(self.type_expr(manifest)?),
            (None, Some(_)) => Meaning::Data,
            (None, None) => Meaning::Abstract,
        };
        let declaration = &mut self.draft.types.declarations[data];
        (declaration.meaning, declaration.constructors) = (meaning, constructors);
        Ok(())
    }

    fn fields(&mut self, payload: Payload<'a>) -> Result<&'a [Field<'a>]> {
        let declared: Vec<_> = match payload {
            Payload::Positional(types) => types.iter().map(|ty| (None, *ty, false)).collect(),
            Payload::Record(fields) => {
                distinct("field", fields.iter().map(|field| field.name))?;
                fields
                    .iter()
                    .map(|field| (Some(field.name.text), field.ty, field.mutable))
                    .collect()
            }
        };
        let fields = declared
            .into_iter()
            .map(|(label, ty, mutable)| Ok(Field { label, ty: self.type_expr(ty)?, mutable }));
        let fields = fields.collect::<Result<Vec<_>>>()?;
        Ok(self.arena.alloc_slice_copy(&fields))
    }

    pub(super) fn constructor(
        &mut self,
        id: ConstructorId,
        syntax: &ast::ConstructorDeclaration<'a>,
    ) -> Result<&'a Constructor<'a>> {
        let (name, path, fields) =
            (syntax.name.text, self.context.path, self.fields(syntax.payload)?);
        let mut constructor = Constructor {
            name: Some(name),
            path,
            id,
            owner: id.data,
            fields,
            inline: None,
            stamp: None,
        };
        if let Payload::Record(_) = syntax.payload {
            let (name, types) = (self.qualified(name), &mut self.draft.types);
            let (whole, parameters) =
                (types.generic(id.data), types.declarations[id.data].parameters);
            let owner = types.declare(name, parameters, Meaning::Equal(whole));
            let record = self.arena.alloc(Constructor { name: None, owner, ..constructor });
            types.declarations[owner].constructors.push(record);
            types.declarations[owner].hidden = true;
            constructor.inline = Some(owner);
        }
        Ok(self.arena.alloc(constructor))
    }

    /// Rejects an abbreviation that contains itself, and a type with infinitely many instances.
    fn check_recursion(&self, group: &[DataId], syntax: &[ast::TypeDeclaration]) -> Result<()> {
        let types = &self.draft.types;
        let members = |ty| {
            types.parts(ty).into_iter().filter_map(|part| match types.written(part) {
                Shape::Named(id, arguments) => Some((group.binary_search(&id).ok()?, arguments)),
                _ => None,
            })
        };
        let is_variable = |ty: &Ty| matches!(types.written(*ty), Shape::Rigid);
        let grows = |ty: &Ty| !is_variable(ty) && types.parts(*ty).iter().any(is_variable);
        let mut abbreviations = DiGraph::<(), ()>::new();
        group.iter().for_each(|_| _ = abbreviations.add_node(()));
        for (position, id) in group.iter().enumerate() {
            let declaration = &types.declarations[*id];
            let mut bodies: Vec<_> = declaration
                .constructors
                .iter()
                .flat_map(|each| each.fields)
                .map(|field| field.ty)
                .collect();
            if let Meaning::Equal(body) = declaration.meaning {
                bodies.push(body);
                for (used, _) in members(body) {
                    abbreviations.add_edge(NodeIndex::new(position), NodeIndex::new(used), ());
                }
            }
            if bodies
                .into_iter()
                .flat_map(members)
                .any(|(_, arguments)| arguments.iter().any(grows))
            {
                return Err(unsupported(
                    syntax[position].name.span,
                    "a non-regular recursive type",
                ));
            }
        }
        toposort(&abbreviations, None).map(drop).map_err(|cycle| {
            let name = syntax[cycle.node_id().index()].name;
            Diagnostic::new(name.span, format!("the type abbreviation `{}` is cyclic", name.text))
        })
    }

    fn check_declaration(&mut self, id: DataId, syntax: &ast::TypeDeclaration) -> Result<()> {
        let declaration = &self.draft.types.declarations[id];
        let claims = syntax.parameters.iter().zip(&declaration.covariant);
        if let Some((parameter, _)) =
            claims.into_iter().find(|(claim, holds)| claim.covariant && !**holds)
        {
            return self.error(format!("the parameter `'{}` is not covariant", parameter.name));
        }
        match declaration.meaning {
            Meaning::Equal(original) if syntax.definition.is_some() => {
                self.check_repeats(id, original)
            }
            _ if declaration
                .constructors
                .iter()
                .any(|each| matches!(each.name, Some("[]" | "::"))) =>
            {
                Err(unsupported(self.here, "a new type with the constructors of lists"))
            }
            _ => Ok(()),
        }
    }

    /// Requires the constructors of `id` to be exactly those of `original`.
    pub(super) fn check_repeats(&mut self, id: DataId, original: Ty) -> Result<()> {
        let declaration = &self.draft.types.declarations[id];
        let (name, parameters, ours) =
            (declaration.name, declaration.parameters, declaration.constructors.clone());
        let theirs = self.types().constructors_of(original).to_vec();
        let same_parameters = match self.types().shape(original) {
            Shape::Named(_, arguments) => arguments == parameters,
            _ => false,
        };
        let same = same_parameters
            && ours.len() == theirs.len()
            && ours
                .iter()
                .zip(theirs)
                .all(|(our, their)| self.same_constructor(our, their, parameters));
        if same {
            Ok(())
        } else {
            self.error(format!("the two definitions of the type `{name}` differ"))
        }
    }

    /// Whether two constructors look alike, when the type of the second has these `arguments`.
    pub(super) fn same_constructor(
        &mut self,
        ours: &Constructor,
        theirs: &Constructor,
        arguments: &[Ty],
    ) -> bool {
        let outline = |each: &Constructor| -> Vec<_> {
            each.fields
                .iter()
                .map(|field| (field.label.map(str::to_owned), field.mutable))
                .collect()
        };
        let types = self.types().field_types(theirs, arguments);
        (ours.name, outline(ours)) == (theirs.name, outline(theirs))
            && ours
                .fields
                .iter()
                .zip(types)
                .all(|(field, ty)| self.types().unify(field.ty, ty).is_ok())
    }

    /// A new exception, which is not yet in scope.
    pub(super) fn exception(
        &mut self,
        syntax: &ast::ConstructorDeclaration<'a>,
    ) -> Result<&'a Constructor<'a>> {
        let index = self.draft.types.declarations[DataId::EXN].constructors.len();
        let id = ConstructorId { data: DataId::EXN, index };
        // Its types may load a library module, with exceptions of its own, so its place is taken first.
        let placeholder = Constructor {
            name: None,
            path: "",
            id,
            owner: id.data,
            fields: &[],
            inline: None,
            stamp: None,
        };
        self.draft.types.declarations[DataId::EXN].constructors.push(self.arena.alloc(placeholder));
        let exception = self.with_parameters(&[], &[], |this| this.constructor(id, syntax))?;
        self.draft.types.declarations[DataId::EXN].constructors[index] = exception;
        Ok(exception)
    }

    /// An exception for all those that the program cannot name. It is one of a library module that
    /// the model lacks, so that OCaml can read a value that is shown, and it has many values.
    pub(super) fn foreign_exception(&mut self) -> ConstructorId {
        let exceptions = &mut self.draft.types.declarations[DataId::EXN].constructors;
        let id = ConstructorId { data: DataId::EXN, index: exceptions.len() };
        exceptions.push(self.arena.alloc(Constructor {
            name: Some("Bad"),
            path: "Arg.",
            id,
            owner: id.data,
            fields: &[Field { label: None, ty: crate::infer::STRING, mutable: false }],
            inline: None,
            stamp: None,
        }));
        id
    }

    /// Brings a `let exception` into scope, and returns the binding of its stamp.
    pub(super) fn local_exception(
        &mut self,
        syntax: &ast::ConstructorDeclaration<'a>,
    ) -> Result<Binding> {
        let exception = self.exception(syntax)?;
        if exception.inline.is_some() {
            return Err(unsupported(syntax.name.span, "a local exception with an inline record"));
        }
        self.local_exception = Some(syntax.name.span);
        let fields = [exception.fields, &[Field { label: None, ty: INT, mutable: false }]].concat();
        let stored = Constructor { fields: self.arena.alloc_slice_copy(&fields), ..*exception };
        self.draft.types.declarations[DataId::EXN].constructors[exception.id.index] =
            self.arena.alloc(stored);
        let (stamp, unit) = (self.temporary("stamp", INT), self.unit());
        self.context
            .scope
            .add_constructor(self.arena.alloc(Constructor { stamp: Some(stamp), ..*exception }));
        Ok(Binding::Value(stamp, self.call_library("Internal", "new_exception", &[unit])?))
    }
}
