//! `(*@ predicate p x = ... and q y = ... *)`

use hornpipe_core::{Binding, Pattern, Predicate, PredicateId, VarId};
use hornpipe_logic::Diagnostic;
use itertools::Itertools;

use super::Elaborator;
use super::binding::type_variables;
use super::formula::{ClauseState, Polarity};
use super::heap::{any_part, application_in};
use super::scope::{Known, Referent};
use crate::infer::{Scheme, Ty};
use crate::ocaml::ast::{self, Path};
use crate::{Result, distinct, unsupported};

/// What the name of a predicate means.
#[derive(Clone, Copy)]
pub(super) enum KnownPredicate<'a> {
    Inductive(Inductive<'a>),
    /// It is neither recursive nor about cells, so it is a Boolean function that any term may call.
    Function(&'a Known<'a>),
}

#[derive(Clone, Copy)]
pub(super) struct Inductive<'a> {
    pub id: PredicateId,
    /// The types of its parameters, as a tuple.
    pub parameters: Scheme<'a>,
    /// Whether it may own cells.
    pub is_spatial: bool,
}

impl<'a> Elaborator<'a> {
    fn find_predicate(&mut self, path: Path<'a>) -> Option<KnownPredicate<'a>> {
        match path.modules {
            [] => self.context.scope.predicates.get(path.name).copied(),
            _ => self.find("predicate", path, |scope| &scope.predicates).ok(),
        }
    }

    /// The inductive predicate that a formula applies. A name alone is a value's if it can be.
    pub(super) fn inductive_in(&mut self, formula: ast::Expr<'a>) -> Option<Inductive<'a>> {
        let (path, arguments) = application_in(formula)?;
        let KnownPredicate::Inductive(predicate) = self.find_predicate(path)? else { return None };
        (!arguments.is_empty() || self.find_value(path).is_err()).then_some(predicate)
    }

    /// The function that an application names. In a contract, predicates come before values.
    pub(super) fn find_in_term(&mut self, path: Path<'a>) -> Result<&'a Known<'a>> {
        match self.context.clause.is_some().then(|| self.find_predicate(path)).flatten() {
            Some(KnownPredicate::Function(known)) => Ok(known),
            Some(KnownPredicate::Inductive(_)) => self.misplaced_heap(),
            None => self.find_value(path),
        }
    }

    pub(super) fn predicates(&mut self, group: &'a [ast::Predicate<'a>]) -> Result<()> {
        if self.context.inside_expression {
            return Err(unsupported(self.here, "a predicate in a local module"));
        }
        distinct("predicate", group.iter().map(|predicate| predicate.name))?;
        if let [only] = group
            && let Some(function) = self.predicate_as_function(only)
        {
            self.define(|scope| _ = scope.predicates.insert(only.name.text, function));
            return Ok(());
        }
        self.types().level += 1;
        let defined = self.scoped(|this| this.inductive_group(group));
        self.types().level -= 1;
        let defined = defined?;
        let types: Vec<_> = defined.iter().map(|predicate| predicate.parameters.ty).collect();
        let schemes = self.types().generalise(&types);
        for ((syntax, predicate), parameters) in group.iter().zip(defined).zip(schemes) {
            self.draft.predicates[predicate.id].generalised = type_variables(parameters);
            let known = KnownPredicate::Inductive(Inductive { parameters, ..predicate });
            self.define(|scope| _ = scope.predicates.insert(syntax.name.text, known));
        }
        Ok(())
    }

    /// The predicate as a function, if its body is a term.
    fn predicate_as_function(&mut self, syntax: &ast::Predicate<'a>) -> Option<KnownPredicate<'a>> {
        let is_itself =
            |part| application_in(part).is_some_and(|(path, _)| path.name == syntax.name.text);
        if syntax.parameters.is_empty()
            || any_part(syntax.body, |part| is_itself(part) || self.is_heap_atom(part))
        {
            return None;
        }
        self.types().level += 1;
        let function = self.scoped(|this| {
            let parameters = this.predicate_parameters(syntax)?;
            let (body, raises) =
                this.clause(syntax.body, Polarity::Both, &mut ClauseState::default())?;
            let body = this.data_term(body, syntax.body.span);
            Ok((this.lambda(parameters, body), raises))
        });
        self.types().level -= 1;
        let (function, raises) = function.ok()?;
        let scheme = self.draft.types.generalise(&[self.draft.exprs[function].ty])[0];
        let var = self.temporary(self.qualified(syntax.name.text), scheme.ty);
        self.draft.variables[var].generalised = type_variables(scheme);
        self.raising.extend(raises.then_some(var));
        self.context.emitted.push(Binding::Value(var, function));
        let known = Known { scheme, referent: Referent::Variable(var) };
        Some(KnownPredicate::Function(self.arena.alloc(known)))
    }

    /// Defines predicates whose types are not yet generalised.
    fn inductive_group(&mut self, group: &[ast::Predicate<'a>]) -> Result<Vec<Inductive<'a>>> {
        let is_spatial =
            group.iter().any(|each| any_part(each.body, |part| self.describes_cells(part)));
        let (mut defined, mut scopes) = (Vec::new(), Vec::new());
        for syntax in group {
            let (parameters, values) = self.scoped(|this| {
                Ok((this.predicate_parameters(syntax)?, this.context.scope.values.clone()))
            })?;
            let types: Vec<Ty> =
                parameters.iter().map(|var| self.draft.variables[*var].ty).collect();
            let id = self.draft.predicates.push(Predicate {
                name: self.qualified(syntax.name.text).into(),
                span: syntax.name.span,
                generalised: Vec::new(),
                parameters,
                cases: Vec::new(),
            });
            let predicate =
                Inductive { id, parameters: self.types().tuple(&types).into(), is_spatial };
            let known = KnownPredicate::Inductive(predicate);
            self.context.scope.predicates.insert(syntax.name.text, known);
            defined.push(predicate);
            scopes.push(values);
        }
        for ((syntax, predicate), values) in group.iter().zip(&defined).zip(scopes) {
            self.context.scope.values = values;
            let cases =
                self.as_data(&mut ClauseState::default(), |this| this.heap_formula(syntax.body))?;
            self.draft.predicates[predicate.id].cases = cases.each;
        }
        Ok(defined)
    }

    /// Brings the parameters into scope.
    fn predicate_parameters(&mut self, syntax: &ast::Predicate<'a>) -> Result<Vec<VarId>> {
        let mut names = Vec::new();
        let parameters = syntax.parameters.iter().map(|parameter| {
            let ty = self.types().fresh();
            match self.pattern(*parameter, ty)? {
                (Pattern::Any, _) => Ok(self.temporary("_", ty)),
                (Pattern::Bind(var, inner), bound) if matches!(*inner, Pattern::Any) => {
                    names.extend(bound.iter().map(|bound| bound.name));
                    self.bring(&bound);
                    Ok(var)
                }
                _ => Err(Diagnostic::new(parameter.span, "a predicate's parameter must be a name")),
            }
        });
        let parameters = parameters.try_collect()?;
        distinct("parameter", names).map(|()| parameters)
    }
}
