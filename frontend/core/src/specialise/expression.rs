//! Evaluates expressions, and leaves commands for what only a run can do.

use std::rc::Rc;

use hornpipe_logic::pointer::Action;
use hornpipe_logic::{CheckId, Term};

use super::graph::{Path, Raised};
use super::value::{Closure, Environment, Functions, Kind, Value};
use super::{Result, Specialiser};
use crate::caught::Caught;
use crate::{Arm, Binding, ExprId, ExprKind, Literal, TypeId, VarId};

/// The ways in which an expression can return.
pub(super) type Outcomes = Vec<(Path, Value)>;

impl Specialiser<'_> {
    pub(super) fn evaluate(
        &mut self,
        expr: ExprId,
        environment: &Environment,
        path: Path,
    ) -> Result<Outcomes> {
        let outer = std::mem::replace(&mut self.graph.here, self.source[expr].span);
        self.spend()?;
        let ty = self.layouts.concrete(self.source[expr].ty, &environment.types);
        let mut outcomes = self.by_kind(expr, ty, environment, path)?;
        outcomes.iter_mut().for_each(|(path, value)| self.keep_small(value, path));
        self.graph.here = outer;
        Ok(outcomes)
    }

    fn by_kind(
        &mut self,
        expr: ExprId,
        ty: TypeId,
        environment: &Environment,
        mut path: Path,
    ) -> Result<Outcomes> {
        let source = self.source;
        let check = source.accesses.get(&expr).copied();
        let value = match &source[expr].kind {
            ExprKind::Literal(literal) => self.literal(literal, ty),
            ExprKind::Var(var) => return self.mention(*var, ty, environment, path),
            ExprKind::Function(..) => self.closure(expr, ty, environment)?,
            ExprKind::Choose(_) => self.arbitrary(ty, Functions::Unknown, &mut path),
            ExprKind::Apply(..) => return self.application(expr, None, environment, path),
            ExprKind::Guarded(site, call) => {
                return self.application(*call, Some(site), environment, path);
            }
            ExprKind::Specified(_, body) => return self.evaluate(*body, environment, path),
            ExprKind::Let(bindings, body) => {
                return self.sequence(bindings, *body, environment, path);
            }
            ExprKind::If(condition, yes, no) => {
                let sides = self.condition(*condition, environment, path)?;
                let mut outcomes = Vec::new();
                for (paths, side) in sides.into_iter().zip([yes, no]) {
                    let Some(path) = self.meet(paths) else { continue };
                    outcomes.extend(self.evaluate(*side, environment, path)?);
                }
                return Ok(outcomes);
            }
            ExprKind::Match(subject, arms) => {
                let mut outcomes = Vec::new();
                for (path, value) in self.joined(*subject, environment, path)? {
                    outcomes.extend(self.arms(arms, &value, check, environment, path)?.0);
                }
                return Ok(outcomes);
            }
            ExprKind::Try(body, arms) => return self.handle(*body, arms, check, environment, path),
            ExprKind::Raise(exception, blame) => {
                for (path, exception) in self.evaluate(*exception, environment, path)? {
                    self.raise(exception, blame.check, path);
                }
                return Ok(Vec::new());
            }
            ExprKind::Violate(blame) => return self.halt(Action::Fail(blame.check), path),
            ExprKind::Discard => return self.halt(Action::Branch(Vec::new()), path),
            ExprKind::Exit => return self.halt(Action::Stop, path),
            kind => {
                let mut outcomes = Vec::new();
                for (path, values) in self.operands(&kind.children(), environment, path)? {
                    outcomes.extend(self.operation(expr, ty, values, path)?);
                }
                return Ok(outcomes);
            }
        };
        Ok(vec![(path, value)])
    }

    fn halt(&mut self, action: Action, path: Path) -> Result<Outcomes> {
        self.graph.end(action, path);
        Ok(Vec::new())
    }

    /// What an expression that first evaluates all its operands does with them.
    fn operation(
        &mut self,
        expr: ExprId,
        ty: TypeId,
        values: Vec<Value>,
        mut path: Path,
    ) -> Result<Outcomes> {
        let check = self.source.accesses.get(&expr).copied();
        let value = match self.source[expr].kind {
            ExprKind::Primitive(primitive, _) => {
                return self.primitive(primitive, &values, ty, check, path);
            }
            ExprKind::Construct(constructor, _) => {
                self.construct(expr, ty, constructor, values, &mut path)?
            }
            ExprKind::Array(_) => {
                self.flatten_all(&values);
                Value::of_term(ty, Term::int(values.len()))
            }
            ExprKind::GetField(_, constructor, field) => {
                self.read(&values[0], constructor, field, check, &mut path)?
            }
            ExprKind::SetField { constructor, field, .. } => {
                self.write(&values[0], constructor, field, &values[1], check, &mut path)?;
                Value::unit(ty)
            }
            _ => Value { ty, kind: Kind::Block(None, values.into()) },
        };
        Ok(vec![(path, value)])
    }

    pub(super) fn literal(&mut self, literal: &Literal, ty: TypeId) -> Value {
        let kind = match literal {
            Literal::Int(value) => Kind::Term(Term::int(*value)),
            Literal::Bool(value) => Kind::Term((*value).into()),
            Literal::String(bytes) => {
                Kind::Term(Term::int(self.strings.insert_full(bytes.clone()).0))
            }
            Literal::Float(_) => Kind::Unknown,
        };
        Value { ty, kind }
    }

    fn mention(
        &mut self,
        var: VarId,
        ty: TypeId,
        environment: &Environment,
        path: Path,
    ) -> Result<Outcomes> {
        if let Some(definition) = self.scopes.definitions.get(&var) {
            let mut environment = environment.clone();
            self.layouts.types.match_type(self.source[var].ty, ty, &mut environment.types);
            return self.evaluate(*definition, &environment, path);
        }
        let value = self.lookup(var, environment)?;
        if value.ty != ty && !self.source[var].generalised.is_empty() {
            return Err(self.refuse("a computed value that is used at several types"));
        }
        Ok(vec![(path, value)])
    }

    fn lookup(&self, var: VarId, environment: &Environment) -> Result<Value> {
        let missing = || self.refuse("a predicate that depends on a value that is computed");
        environment.values.get(&var).cloned().ok_or_else(missing)
    }

    fn closure(
        &mut self,
        function: ExprId,
        ty: TypeId,
        environment: &Environment,
    ) -> Result<Value> {
        let in_scope = self.scopes.functions[&function].type_variables.iter();
        let types = in_scope.filter_map(|var| Some((*var, *environment.types.get(var)?))).collect();
        let captures = self.scopes.captures(self.source, function);
        let captured =
            captures.iter().map(|var| self.lookup(*var, environment)).collect::<Result<_>>()?;
        let closure = Closure { function, types, captured, arguments: Vec::new() };
        Ok(Value { ty, kind: Kind::Closure(Rc::new(closure)) })
    }

    fn joined(&mut self, expr: ExprId, environment: &Environment, path: Path) -> Result<Outcomes> {
        let outcomes = self.evaluate(expr, environment, path)?;
        Ok(self.join(outcomes))
    }

    /// Evaluates `exprs` from last to first.
    pub(super) fn operands(
        &mut self,
        exprs: &[ExprId],
        environment: &Environment,
        path: Path,
    ) -> Result<Vec<(Path, Vec<Value>)>> {
        // Nothing follows a lone operand, so each of its paths can keep what it knows.
        let evaluate = if exprs.len() == 1 { Self::evaluate } else { Self::joined };
        let mut states = vec![(path, Vec::new())];
        for expr in exprs.iter().rev() {
            for (path, later) in std::mem::take(&mut states) {
                let outcomes = evaluate(self, *expr, environment, path)?.into_iter();
                states
                    .extend(outcomes.map(|(path, value)| (path, [&[value], &later[..]].concat())));
            }
        }
        Ok(states)
    }

    fn sequence(
        &mut self,
        bindings: &[Binding],
        body: ExprId,
        environment: &Environment,
        path: Path,
    ) -> Result<Outcomes> {
        let mut states = vec![(path, environment.clone())];
        for binding in bindings {
            for (path, environment) in std::mem::take(&mut states) {
                states.extend(self.binding(binding, environment, path)?);
            }
        }
        let mut outcomes = Vec::new();
        for (path, environment) in states {
            outcomes.extend(self.evaluate(body, &environment, path)?);
        }
        Ok(outcomes)
    }

    pub(super) fn binding(
        &mut self,
        binding: &Binding,
        environment: Environment,
        path: Path,
    ) -> Result<Vec<(Path, Environment)>> {
        match *binding {
            Binding::Value(var, value) if !self.scopes.definitions.contains_key(&var) => {
                let outcomes = self.joined(value, &environment, path)?;
                let bind = |(path, value)| {
                    let mut environment = environment.clone();
                    self.bind(var, value, &mut environment);
                    (path, environment)
                };
                Ok(outcomes.into_iter().map(bind).collect())
            }
            _ => Ok(vec![(path, environment)]),
        }
    }

    /// The paths on which `condition` is true, and those on which it is false.
    pub(super) fn condition(
        &mut self,
        condition: ExprId,
        environment: &Environment,
        path: Path,
    ) -> Result<[Vec<Path>; 2]> {
        let (mut holds, mut fails) = (Vec::new(), Vec::new());
        for (path, value) in self.evaluate(condition, environment, path)? {
            let truth = self.flatten(&value).remove(0);
            let (yes, no) = self.graph.split(truth, path);
            holds.extend(yes);
            fails.extend(no);
        }
        Ok([holds, fails])
    }

    pub(super) fn raise(&mut self, exception: Value, check: CheckId, path: Path) {
        let Caught { all, constructors } = &self.graph.caught;
        let is_named = match exception.kind {
            Kind::Block(Some(constructor), _) => constructors.contains(&constructor),
            _ => !constructors.is_empty(),
        };
        match *all || is_named {
            true => self.graph.raised.push(Raised { path, exception, check }),
            false => self.graph.end(Action::Fail(check), path),
        }
    }

    fn handle(
        &mut self,
        body: ExprId,
        arms: &[Arm],
        access: Option<CheckId>,
        environment: &Environment,
        path: Path,
    ) -> Result<Outcomes> {
        let (outer, earlier) = (self.graph.caught.clone(), self.graph.raised.len());
        arms.iter().for_each(|arm| self.graph.caught.add(&arm.pattern));
        let mut outcomes = self.evaluate(body, environment, path)?;
        self.graph.caught = outer;
        let mut by_check = std::collections::BTreeMap::<_, Outcomes>::new();
        for Raised { path, exception, check } in self.graph.raised.split_off(earlier) {
            by_check.entry(check).or_default().push((path, exception));
        }
        for (check, raised) in by_check {
            for (path, exception) in self.join(raised) {
                let (handled, unmatched) =
                    self.arms(arms, &exception, access, environment, path)?;
                outcomes.extend(handled);
                unmatched.into_iter().for_each(|path| self.raise(exception.clone(), check, path));
            }
        }
        Ok(outcomes)
    }
}
