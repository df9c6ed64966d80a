//! Makes a program monomorphic, and drops its specifications and the functions that nothing uses.
//!
//! A polymorphic definition gets a copy for each type at which it is used. In a program with
//! mutable state, a function through which cells can pass is copied to each use instead, so that
//! the cells of one caller are not confused with those of another.

use std::cell::RefCell;
use std::rc::Rc;

use hornpipe_logic::{Diagnostic, Span};
use indexmap::IndexMap;
use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};

use super::shapes::is_plain;
use crate::{
    Arm, Binding, Blame, DataId, Entry, Expr, ExprId, ExprKind, Input, Pattern, Primitive, Program,
    Type, TypeId, TypeVar, Types, VarId, Variable,
};

/// Copying to each use stops when the program has grown by this many expressions.
const EXPANSION_BUDGET: usize = 30_000;
/// Polymorphism alone can make a program exponentially larger.
const GROWTH_LIMIT: usize = 2_000_000;

pub(super) fn instantiate(source: &Program) -> Result<Program, Diagnostic> {
    refuse_unseen_heaps(source)?;
    let target = Program {
        types: source.types.clone(),
        checks: source.checks.clone(),
        integers: source.integers,
        ..Program::default()
    };
    let has_state = source.exprs.iter().any(|e| source.types.is_mutable(&source.types[e.ty]));
    let mut pass = Pass { source, target, has_state };
    let (top_level, entries) =
        pass.bindings(&source.top_level, &Scope::default(), |pass, scope| {
            source.entries.iter().map(|entry| pass.entry(entry, scope)).collect()
        })?;
    Ok(Program { top_level, entries, ..pass.target })
}

/// The entry of a heap contract starts from any heap that meets `requires`. The clauses would miss
/// those with a cycle of immutable links, and those in which the top level's cells have changed.
fn refuse_unseen_heaps(program: &Program) -> Result<(), Diagnostic> {
    let specifications = program.entries.iter().filter_map(|entry| entry.specification);
    let mut specifications = specifications.map(|id| &program.specifications[id]);
    let Some(contract) = specifications.find(|each| each.heap.is_some()) else { return Ok(()) };
    let types = &program.types;
    if types.datatypes.indices().any(|data| may_form_immutable_cycle(types, data)) {
        return Err(Diagnostic::new(contract.span, "cells whose links are not mutable"));
    }
    // Only what is computed can make a cell, and a closure need not show one in its type.
    let leads_to_cell = |ty: &Type| match ty {
        Type::Data(data, _) => types.cells.contains(data),
        other => matches!(other, Type::Arrow(..)),
    };
    let globals = program.top_level.iter().flat_map(Binding::definitions);
    let mut computed =
        globals.filter(|(_, it)| !program.is_value(*it)).map(|(var, _)| &program[var]);
    match computed.find(|var| !types.cells.is_empty() && types.contains(var.ty, leads_to_cell)) {
        Some(global) => Err(Diagnostic::new(global.span, "a global that may hold cells")),
        None => Ok(()),
    }
}

/// Whether immutable fields alone may lead from a value of a datatype back to it, by way of a cell.
/// A cell with type parameters may hold the datatype though its declaration does not name it.
fn may_form_immutable_cycle(types: &Types, data: DataId) -> bool {
    let links = |data: DataId| {
        let fields = types.datatypes[data].constructors.iter().flat_map(|each| &each.fields);
        fields.filter(|field| !field.mutable).map(|field| field.ty)
    };
    let (mut pending, mut seen) = (Vec::from_iter(links(data)), FxHashSet::default());
    let (mut returns, mut meets_cell) = (false, types.cells.contains(&data));
    while let Some(ty) = pending.pop() {
        match &types[ty] {
            _ if !seen.insert(ty) => {}
            Type::Data(other, arguments) => {
                returns |= *other == data;
                meets_cell |= types.cells.contains(other) && !arguments.is_empty();
                pending.extend(links(*other).chain(arguments.clone()));
            }
            Type::Tuple(parts) => pending.extend(parts),
            _ => {}
        }
    }
    returns && meets_cell
}

#[derive(Clone, Default)]
struct Scope<'a> {
    variables: im::OrdMap<VarId, Meaning<'a>>,
    types: im::OrdMap<TypeVar, TypeId>,
}

#[derive(Clone)]
enum Meaning<'a> {
    Variable(VarId),
    Definition(Rc<Definition<'a>>),
}

/// The types of a definition's generalised variables.
type Arguments = Vec<(TypeVar, TypeId)>;

struct Definition<'a> {
    binding: &'a Binding,
    scope: Scope<'a>,
    /// The copies that uses have asked for, each with its variables.
    instances: RefCell<IndexMap<Arguments, Vec<VarId>, FxBuildHasher>>,
}

struct Pass<'a> {
    source: &'a Program,
    target: Program,
    has_state: bool,
}

impl<'a> Pass<'a> {
    fn ty(&mut self, ty: TypeId, scope: &Scope) -> TypeId {
        let int = self.target.types.intern(Type::Int);
        self.target.types.substitute(ty, &|var| Some(*scope.types.get(&var).unwrap_or(&int)))
    }

    fn copy_variable(&mut self, var: VarId, scope: &Scope) -> VarId {
        let ty = self.ty(self.source[var].ty, scope);
        self.target.variables.push(Variable { ty, generalised: vec![], ..self.source[var].clone() })
    }

    fn bind(&mut self, var: VarId, scope: &mut Scope) -> VarId {
        let copy = self.copy_variable(var, scope);
        scope.variables.insert(var, Meaning::Variable(copy));
        copy
    }

    fn entry(&mut self, entry: &Entry, scope: &Scope<'a>) -> Result<Entry, Diagnostic> {
        let mut scope = scope.clone();
        let inputs = entry.inputs.iter();
        let inputs = inputs.map(|i| Input { var: self.bind(i.var, &mut scope), ..i.clone() });
        let inputs = inputs.collect();
        let body = self.expr(entry.body, &scope)?;
        Ok(Entry { name: entry.name.clone(), inputs, body, specification: None })
    }

    /// Copies `body` first and then the bindings from last to first, so that all the uses of each
    /// are known when its turn comes.
    fn bindings<T>(
        &mut self,
        bindings: &'a [Binding],
        scope: &Scope<'a>,
        body: impl FnOnce(&mut Self, &Scope<'a>) -> Result<T, Diagnostic>,
    ) -> Result<(Vec<Binding>, T), Diagnostic> {
        let mut scope = scope.clone();
        let mut definitions = Vec::new();
        for binding in bindings {
            let instances = RefCell::default();
            let definition = Rc::new(Definition { binding, scope: scope.clone(), instances });
            for (var, _) in binding.definitions() {
                scope.variables.insert(var, Meaning::Definition(definition.clone()));
            }
            definitions.push(definition);
        }
        let body = body(self, &scope)?;
        let mut copies = Vec::new();
        for definition in definitions.iter().rev() {
            let mut instances = definition.instances.take();
            if let Binding::Value(var, value) = *definition.binding
                && !self.source.is_value(value)
            {
                if instances.len() > 1 {
                    let message = "a computed value that is used at several types";
                    return Err(Diagnostic::new(self.source[var].span, message));
                }
                let unused =
                    instances.is_empty().then(|| self.copy_variable(var, &definition.scope));
                instances.extend(unused.map(|copy| (vec![], vec![copy])));
            }
            for (arguments, variables) in instances {
                copies.push(self.instance(definition, &arguments, &variables)?);
            }
        }
        copies.reverse();
        Ok((copies, body))
    }

    fn instance(
        &mut self,
        definition: &Definition<'a>,
        arguments: &Arguments,
        variables: &[VarId],
    ) -> Result<Binding, Diagnostic> {
        let mut scope = definition.scope_at(arguments);
        Ok(match definition.binding {
            Binding::Value(_, value) => Binding::Value(variables[0], self.expr(*value, &scope)?),
            Binding::Recursive(functions) => {
                let pairs = || functions.iter().zip(variables);
                scope
                    .variables
                    .extend(pairs().map(|((var, _), new)| (*var, Meaning::Variable(*new))));
                let copies =
                    pairs().map(|((_, value), new)| Ok((*new, self.expr(*value, &scope)?)));
                Binding::Recursive(copies.collect::<Result<_, _>>()?)
            }
        })
    }

    /// A use of `var` at the type `ty`.
    fn mention(
        &mut self,
        var: VarId,
        ty: TypeId,
        scope: &Scope<'a>,
    ) -> Result<ExprKind, Diagnostic> {
        let definition = match &scope.variables[&var] {
            Meaning::Variable(copy) => return Ok(ExprKind::Var(*copy)),
            Meaning::Definition(definition) => definition,
        };
        let mut found = FxHashMap::default();
        self.target.types.match_type(self.source[var].ty, ty, &mut found);
        let generalised = self.source[var].generalised.iter();
        let arguments: Arguments = generalised.filter_map(|v| Some((*v, *found.get(v)?))).collect();
        let members = definition.binding.definitions();
        let position = members.iter().position(|(member, _)| *member == var).unwrap_or_default();
        let value = members[position].1;
        let inner = definition.scope_at(&arguments);
        let copy_members =
            |pass: &mut Self| members.iter().map(|(v, _)| pass.copy_variable(*v, &inner)).collect();
        if !self.should_expand(value, ty) {
            let mut instances = definition.instances.borrow_mut();
            let copies = instances.entry(arguments).or_insert_with(|| copy_members(self));
            return Ok(ExprKind::Var(copies[position]));
        }
        if let Binding::Value(..) = definition.binding {
            let copy = self.expr(value, &inner)?;
            return Ok(std::mem::replace(&mut self.target.exprs[copy].kind, ExprKind::Discard));
        }
        let copies: Vec<_> = copy_members(self);
        let binding = self.instance(definition, &arguments, &copies)?;
        let function = self.push(ExprKind::Var(copies[position]), ty, self.source[var].span);
        Ok(ExprKind::Let(vec![binding], function))
    }

    fn should_expand(&mut self, value: ExprId, mut ty: TypeId) -> bool {
        let has_room = self.target.exprs.len() < self.source.exprs.len() + EXPANSION_BUDGET;
        let parameters = match &self.source[value].kind {
            ExprKind::Function(parameters, _) if self.has_state && has_room => parameters,
            ExprKind::Array(parts) => return parts.is_empty(),
            _ => return false,
        };
        for _ in parameters {
            let Type::Arrow(from, to) = self.target.types[ty] else { break };
            if !is_plain(&self.target.types, from) {
                return true;
            }
            ty = to;
        }
        !is_plain(&self.target.types, ty)
    }

    fn push(&mut self, kind: ExprKind, ty: TypeId, span: Span) -> ExprId {
        self.target.exprs.push(Expr { kind, ty, span })
    }

    fn all(&mut self, parts: &[ExprId], scope: &Scope<'a>) -> Result<Vec<ExprId>, Diagnostic> {
        parts.iter().map(|part| self.expr(*part, scope)).collect()
    }

    fn expr(&mut self, id: ExprId, scope: &Scope<'a>) -> Result<ExprId, Diagnostic> {
        use ExprKind::*;
        let source = self.source;
        let Expr { kind, ty, span } = &source[id];
        if self.target.exprs.len() > source.exprs.len() + GROWTH_LIMIT {
            return Err(Diagnostic::new(*span, "polymorphic functions used at too many types"));
        }
        let ty = self.ty(*ty, scope);
        let without_details = |blame: &Blame| Blame { check: blame.check, details: vec![] };
        let kind = match kind {
            Literal(_) | Discard | Exit | Choose(_) => kind.clone(),
            Var(var) => self.mention(*var, ty, scope)?,
            Function(parameters, body) => {
                let mut scope = scope.clone();
                let parameters = parameters.iter().map(|p| self.bind(*p, &mut scope)).collect();
                Function(parameters, self.expr(*body, &scope)?)
            }
            Apply(function, arguments) => {
                let (function, arguments) =
                    (self.expr(*function, scope)?, self.all(arguments, scope)?);
                self.application(function, arguments, ty)
            }
            Specified(_, inner) | Guarded(_, inner) => return self.expr(*inner, scope),
            Primitive(crate::Primitive::Identical, parts) => {
                let parts = self.all(parts, scope)?;
                Primitive(self.identity_at(self.target[parts[0]].ty), parts)
            }
            Primitive(primitive, parts) => Primitive(*primitive, self.all(parts, scope)?),
            Let(bindings, body) => {
                let (bindings, body) =
                    self.bindings(bindings, scope, |pass, scope| pass.expr(*body, scope))?;
                Let(bindings, body)
            }
            If(condition, yes, no) => {
                If(self.expr(*condition, scope)?, self.expr(*yes, scope)?, self.expr(*no, scope)?)
            }
            Tuple(parts) => Tuple(self.all(parts, scope)?),
            Construct(constructor, parts) => Construct(*constructor, self.all(parts, scope)?),
            Array(parts) => Array(self.all(parts, scope)?),
            GetField(block, constructor, field) => {
                GetField(self.expr(*block, scope)?, *constructor, *field)
            }
            &SetField { block, constructor, field, value } => {
                let (block, value) = (self.expr(block, scope)?, self.expr(value, scope)?);
                SetField { block, constructor, field, value }
            }
            Match(value, arms) => Match(self.expr(*value, scope)?, self.arms(arms, scope)?),
            Try(body, arms) => Try(self.expr(*body, scope)?, self.arms(arms, scope)?),
            Raise(exception, blame) => Raise(self.expr(*exception, scope)?, without_details(blame)),
            Violate(blame) => Violate(without_details(blame)),
        };
        Ok(self.push(kind, ty, *span))
    }

    /// The plainest primitive that does what [`Primitive::Identical`] does at this type.
    fn identity_at(&self, ty: TypeId) -> Primitive {
        match &self.target.types[ty] {
            Type::Data(data, _) if self.target.types.cells.contains(data) => Primitive::Same,
            _ if self.target.types.may_hold_cell(ty) => Primitive::Identical,
            _ => Primitive::Equal,
        }
    }

    /// Turns the call of a function that stands in place into bindings, so that what it
    /// allocates belongs to the caller.
    fn application(&mut self, function: ExprId, arguments: Vec<ExprId>, ty: TypeId) -> ExprKind {
        let Expr { kind, span, .. } = self.target[function].clone();
        let (mut parameters, mut body) = match kind {
            ExprKind::Function(own, body) if own.len() <= arguments.len() => (own, body),
            _ => return ExprKind::Apply(function, arguments),
        };
        self.target.exprs[function].kind = ExprKind::Discard;
        let mut later = Vec::new();
        for argument in &arguments[parameters.len()..] {
            let ty = self.target[*argument].ty;
            let held =
                self.target.variables.push(Variable { ty, ..self.target[parameters[0]].clone() });
            parameters.push(held);
            later.push(self.push(ExprKind::Var(held), ty, span));
        }
        if !later.is_empty() {
            body = self.push(ExprKind::Apply(body, later), ty, span);
        }
        let bindings = parameters.into_iter().zip(arguments).rev();
        ExprKind::Let(bindings.map(|(var, value)| Binding::Value(var, value)).collect(), body)
    }

    fn arms(&mut self, arms: &[Arm], scope: &Scope<'a>) -> Result<Vec<Arm>, Diagnostic> {
        let copy = |arm: &Arm| {
            let mut scope = scope.clone();
            let variables = arm.pattern.variables().into_iter();
            let renaming = variables.map(|var| (var, self.bind(var, &mut scope))).collect();
            Ok(Arm {
                pattern: rename(&arm.pattern, &renaming),
                guard: arm.guard.map(|guard| self.expr(guard, &scope)).transpose()?,
                body: self.expr(arm.body, &scope)?,
            })
        };
        arms.iter().map(copy).collect()
    }
}

impl<'a> Definition<'a> {
    fn scope_at(&self, arguments: &Arguments) -> Scope<'a> {
        let mut scope = self.scope.clone();
        scope.types.extend(arguments.iter().copied());
        scope
    }
}

fn rename(pattern: &Pattern, renaming: &FxHashMap<VarId, VarId>) -> Pattern {
    let all = |parts: &[Pattern]| parts.iter().map(|part| rename(part, renaming)).collect();
    let boxed = |part| Box::new(rename(part, renaming));
    match pattern {
        Pattern::Any | Pattern::Literal(_) | Pattern::Range(..) => pattern.clone(),
        Pattern::Bind(var, inner) => Pattern::Bind(renaming[var], boxed(inner)),
        Pattern::Tuple(parts) => Pattern::Tuple(all(parts)),
        Pattern::Construct(constructor, parts) => Pattern::Construct(*constructor, all(parts)),
        Pattern::Array(parts) => Pattern::Array(all(parts)),
        Pattern::Or(left, right) => Pattern::Or(boxed(left), boxed(right)),
    }
}
