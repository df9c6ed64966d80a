//! Application: a function is inlined, becomes a loop, or is called as a procedure.

use std::rc::Rc;

use hornpipe_logic::heap::Slot;
use hornpipe_logic::pointer::{Loop, Point};
use hornpipe_logic::{CheckId, List, Op, Sort, Span, Term};
use itertools::Itertools;

use super::expression::Outcomes;
use super::graph::{Mode, Path};
use super::layout::Layout;
use super::scopes::Recursion;
use super::shape::{Constants, Head, Holes};
use super::value::{Closure, Environment, Functions, Kind, Value};
use super::{Inlining, Result, Specialiser};
use crate::{CallSite, ExprId, ExprKind, ListFunction, Origin, Type, TypeId, VarId};

/// How deeply one function may be nested in itself, each time on arguments of another shape.
const NESTING_LIMIT: usize = 12;
/// A procedure with more commands than this calls what it could have inlined.
const INLINING_LIMIT: usize = 4_000;

impl Specialiser<'_> {
    pub(super) fn application(
        &mut self,
        expr: ExprId,
        site: Option<&CallSite>,
        environment: &Environment,
        path: Path,
    ) -> Result<Outcomes> {
        let operands = self.source[expr].kind.children();
        let mut outcomes = Vec::new();
        for (path, values) in self.operands(&operands, environment, path)? {
            match &values[0].kind {
                Kind::Closure(it)
                    if self.scopes.turns.contains(&expr) && !self.graph.heads.is_empty() =>
                {
                    self.turn(it.function, &values[1..], path);
                }
                _ => outcomes.extend(self.apply(&values[0], &values[1..], site, path)?),
            }
        }
        Ok(outcomes)
    }

    pub(super) fn apply(
        &mut self,
        function: &Value,
        arguments: &[Value],
        site: Option<&CallSite>,
        mut path: Path,
    ) -> Result<Outcomes> {
        if arguments.is_empty() {
            return Ok(vec![(path, function.clone())]);
        }
        let closure = match &function.kind {
            Kind::Closure(closure) => closure,
            Kind::Harmless => {
                self.flatten_all(arguments);
                let ty = self.result_type(function.ty, arguments.len());
                let value = self.arbitrary(ty, Functions::Harmless, &mut path);
                return Ok(vec![(path, value)]);
            }
            Kind::Term(term) if let Layout::Data(datatype) = self.layouts.of(function.ty) => {
                return self.dispatch(function, term, datatype, arguments, path);
            }
            _ => {
                self.has_learnt |= self.lessons.stored.insert(function.ty);
                return Err(self.refuse("a call of a function that is not known"));
            }
        };
        let missing = self.definition(closure.function).0.len() - closure.arguments.len();
        let (now, later) = arguments.split_at(missing.min(arguments.len()));
        let closure =
            Closure { arguments: [&closure.arguments, now].concat(), ..Closure::clone(closure) };
        let ty = self.result_type(function.ty, now.len());
        if now.len() < missing {
            return Ok(vec![(path, Value { ty, kind: Kind::Closure(Rc::new(closure)) })]);
        }
        let mut outcomes = Vec::new();
        for (path, result) in self.call(&closure, ty, site, path)? {
            outcomes.extend(self.apply(&result, later, None, path)?);
        }
        Ok(outcomes)
    }

    fn result_type(&self, function: TypeId, arguments: usize) -> TypeId {
        (0..arguments).fold(function, |ty, _| match self.layouts.types[ty] {
            Type::Arrow(_, result) => result,
            _ => ty,
        })
    }

    /// The parameters and the body.
    pub(super) fn definition(&self, function: ExprId) -> (Vec<VarId>, ExprId) {
        match &self.source[function].kind {
            ExprKind::Function(parameters, body) => (parameters.clone(), *body),
            _ => unreachable!("closures are made of functions"),
        }
    }

    /// Calls a closure that has all its arguments, and whose result has type `ty`.
    fn call(
        &mut self,
        closure: &Closure,
        ty: TypeId,
        site: Option<&CallSite>,
        path: Path,
    ) -> Result<Outcomes> {
        if let Some(value) = self.list_operation(closure, ty) {
            return Ok(vec![(path, value)]);
        }
        let scope = &self.scopes.functions[&closure.function];
        let is_users = scope.is_top_level
            && scope.name.is_some_and(|var| self.source[var].origin == Origin::User);
        let is_worth_a_procedure = self.inlining == Inlining::Sparing && is_users
            || self.graph.commands.len() > INLINING_LIMIT;
        let is_code = self.graph.mode == Mode::Code;
        // A function that is data may be part of any recursion.
        let may_recurse =
            !self.lessons.stored.is_empty() && self.building.contains(&closure.function);
        let is_kept = self.source.specification_of(closure.function).is_some()
            || may_recurse
            || is_code && is_worth_a_procedure && self.layouts.is_exact(ty);
        let may_loop = is_code && !self.lessons.not_loops.contains(&closure.function);
        match scope.recursion {
            Recursion::None if !is_kept => self.enter(closure, path),
            Recursion::Tail if !is_kept && may_loop => self.repeat(closure, path),
            _ => self.call_procedure(closure, ty, site, path),
        }
    }

    fn list_operation(&mut self, closure: &Closure, ty: TypeId) -> Option<Value> {
        let operation =
            self.source.list_function(self.scopes.functions[&closure.function].name?)?;
        let is_lossless = self.layouts.is_exact(closure.arguments[0].ty);
        let list = self.layouts.list(closure.arguments[0].ty).filter(|_| is_lossless)?;
        let function = match operation {
            ListFunction::Append => list.append(&mut self.functions),
            ListFunction::Reverse => list.rev(&mut self.functions),
            ListFunction::Length => list.length(&mut self.functions),
        };
        let (operands, sort) =
            (self.flatten_all(&closure.arguments), self.functions[function].result.clone());
        Some(Value::of_term(ty, Term::app(Op::Call(function), operands, sort)))
    }

    /// What the body of a closure sees.
    pub(super) fn environment(&mut self, closure: &Closure) -> Environment {
        let mut environment =
            Environment { types: closure.types.clone(), ..Environment::default() };
        let captures = self.scopes.captures(self.source, closure.function);
        let variables =
            self.definition(closure.function).0.into_iter().chain(captures.iter().copied());
        for (var, value) in variables.zip(closure.arguments.iter().chain(&closure.captured)) {
            self.bind(var, value.clone(), &mut environment);
        }
        environment
    }

    /// Evaluates the body here.
    pub(super) fn enter(&mut self, closure: &Closure, path: Path) -> Result<Outcomes> {
        if self.building.iter().filter(|outer| **outer == closure.function).count() > NESTING_LIMIT
        {
            self.has_learnt |= self.lessons.growing.insert(closure.function);
            return Err(self.refuse("a recursion that makes ever larger closures"));
        }
        let environment = self.environment(closure);
        self.building.push(closure.function);
        let outcomes = self.evaluate(self.definition(closure.function).1, &environment, path)?;
        self.building.pop();
        Ok(outcomes)
    }

    /// Evaluates the body as that of a loop, over its arguments and every field.
    fn repeat(&mut self, closure: &Closure, path: Path) -> Result<Outcomes> {
        let mut holes = Holes::default();
        let shapes = self.shapes(&closure.arguments, Constants::Vary, &mut holes);
        let fields = path.fields.keys().copied().collect_vec();
        let name = self.scopes.functions[&closure.function].name;
        if name.is_some_and(|var| self.source[var].origin == Origin::Library) {
            // The user has no name for the part of a list that the library has yet to walk.
            let is_list = |slot: &&mut Slot| match slot.role.sort() {
                Sort::Data(datatype) => List::of(datatype, &self.layouts.datatypes).is_some(),
                _ => false,
            };
            holes
                .slots
                .iter_mut()
                .rfind(is_list)
                .into_iter()
                .for_each(|it| it.name = "rest".into());
        }
        let slots = holes.slots.into_iter().chain(self.field_slots(&fields));
        let variables = slots.map(|slot| self.graph.variable(slot)).collect_vec();
        let mut terms = variables.iter().cloned().map(Term::from).collect_vec();
        let mut body = self.graph.start();
        self.set_fields(&fields, &mut terms.split_off(holes.terms.len()).into_iter(), &mut body);
        let arguments = shapes.iter().map(|shape| shape.instantiate(&terms)).collect();
        self.graph.loops.push(self.describe_loop(closure.function, body.point));
        self.graph.heads.push(Head { point: body.point, shapes, fields, variables });
        self.turn(closure.function, &closure.arguments, path);
        let outcomes = self.enter(&Closure { arguments, ..closure.clone() }, body)?;
        self.graph.heads.pop();
        Ok(outcomes)
    }

    /// The loop that `function` becomes. One of the library is placed in the user's code.
    fn describe_loop(&self, function: ExprId, head: Point) -> Loop {
        let (span, termination) = self.identity(function);
        let mut nest = self.building.iter().chain([&function]).rev();
        let owner = nest.find_map(|it| self.scopes.functions[it].owner).map(|it| &self.source[it]);
        let places = [span, self.graph.here].into_iter().chain(owner.map(|it| it.span));
        let placed = { places }.find(|place| owner.is_none_or(|it| it.span.file == place.file));
        Loop {
            head,
            span: placed.unwrap_or(span),
            owner: owner.map(|it| it.name.clone()),
            termination,
        }
    }

    /// Goes to the head of the innermost loop.
    fn turn(&mut self, function: ExprId, arguments: &[Value], path: Path) {
        let mut holes = Holes::default();
        let shapes = self.shapes(arguments, Constants::Vary, &mut holes);
        let Some(head) = self.graph.heads.last().filter(|head| head.shapes == shapes) else {
            self.has_learnt |= self.lessons.not_loops.insert(function);
            return;
        };
        let terms = holes.terms.into_iter().chain(path.contents(&head.fields));
        self.graph.jump(head.variables.iter().cloned().zip(terms).collect(), head.point, path);
    }

    /// Where a function is defined, and the check that it ends. Functions that are data can recurse
    /// where no check is, so then none is passed on.
    pub(super) fn identity(&self, function: ExprId) -> (Span, Option<CheckId>) {
        match self.scopes.functions[&function].name {
            Some(var) => (
                self.source[var].span,
                self.source[var].termination.filter(|_| self.lessons.stored.is_empty()),
            ),
            None => (self.source[function].span, None),
        }
    }
}
