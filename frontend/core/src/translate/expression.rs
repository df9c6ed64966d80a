//! The translation of expressions.

use hornpipe_logic::Term;

use super::Translator;
use super::path::{Exit, Path};
use super::value::Value;
use crate::{Binding, ExprId, ExprKind, Literal};

impl Translator<'_> {
    /// Every way in which `expr` returns.
    pub(super) fn exits(&mut self, expr: ExprId, mut path: Path) -> Vec<Exit> {
        match &self.program[expr].kind {
            ExprKind::Let(bindings, body) => match self.bindings(bindings, false, &mut path) {
                Some(()) => self.exits(*body, path),
                None => vec![],
            },
            ExprKind::If(condition, yes, no) => {
                let (holds, fails) = self.condition(*condition, path);
                let sides = [(*yes, holds), (*no, fails)].into_iter();
                sides.filter_map(|(side, path)| Some(self.exits(side, path?))).flatten().collect()
            }
            ExprKind::Match(scrutinee, arms) => match self.value(*scrutinee, &mut path) {
                Some(value) => self.arms(arms, &value, self.flow.expr(*scrutinee), path).0,
                None => vec![],
            },
            ExprKind::Try(body, arms) => {
                let mark = self.mark(&mut path);
                let outer = std::mem::take(&mut self.raised);
                let mut exits = self.exits(*body, path);
                let raised = std::mem::replace(&mut self.raised, outer);
                if let Some(Exit { value, path }) = self.join(&mark, raised) {
                    let (handled, unmatched) = self.arms(arms, &value[1], self.flow.exn, path);
                    exits.extend(handled);
                    self.raised.extend(
                        unmatched.into_iter().map(|path| Exit { value: value.clone(), path }),
                    );
                }
                exits
            }
            _ => self
                .operation(expr, &mut path)
                .map(|value| Exit { value, path })
                .into_iter()
                .collect(),
        }
    }

    /// The value of `expr`, with `path` moved past it; or nothing if it never returns.
    pub(super) fn value(&mut self, expr: ExprId, path: &mut Path) -> Option<Value> {
        use ExprKind::{If, Let, Match, Try};
        let value = if let Let(..) | If(..) | Match(..) | Try(..) = self.program[expr].kind {
            let mark = self.mark(path);
            let exits = self.exits(expr, path.clone());
            let joined = self.join(&mark, exits)?;
            *path = joined.path;
            joined.value
        } else {
            self.operation(expr, path)?
        };
        Some(self.abbreviate("v", value, path))
    }

    /// The values of operands, which are evaluated from last to first.
    pub(super) fn operands(&mut self, operands: &[ExprId], path: &mut Path) -> Option<Vec<Value>> {
        let values = operands.iter().rev().map(|operand| self.value(*operand, path));
        let mut values = values.collect::<Option<Vec<_>>>()?;
        values.reverse();
        Some(values)
    }

    /// The paths on which `condition` holds and fails.
    pub(super) fn condition(
        &mut self,
        condition: ExprId,
        mut path: Path,
    ) -> (Option<Path>, Option<Path>) {
        let mark = self.mark(&mut path);
        let exits = self.exits(condition, path);
        let exits = self.merge(&mark, exits).map_or_else(|exits| exits, Vec::from_iter);
        let (mut holds, mut fails) = (Vec::new(), Vec::new());
        for Exit { value, path } in exits {
            let (yes, no) = self.branch(value.term(), path);
            holds.extend(yes);
            fails.extend(no);
        }
        (self.join_paths(&mark, holds), self.join_paths(&mark, fails))
    }

    pub(super) fn bindings(
        &mut self,
        bindings: &[Binding],
        at_top_level: bool,
        path: &mut Path,
    ) -> Option<()> {
        for binding in bindings {
            match *binding {
                Binding::Value(var, expr)
                    if let ExprKind::Function(..) = self.program[expr].kind =>
                {
                    if at_top_level {
                        self.relations(&[(var, expr)]);
                    } else {
                        let closure = self.closure(expr, &self.program[var].name, path);
                        self.values.insert(var, closure);
                    }
                }
                Binding::Value(var, expr) => {
                    let value = self.value(expr, path)?;
                    self.values.insert(var, value);
                }
                Binding::Recursive(ref functions) => self.relations(functions),
            }
        }
        Some(())
    }

    /// An expression that does not branch.
    fn operation(&mut self, expr: ExprId, path: &mut Path) -> Option<Value> {
        let node = self.flow.expr(expr);
        Some(match &self.program[expr].kind {
            ExprKind::Literal(literal) => self.literal(literal, path),
            ExprKind::Var(var) => self.values[var].clone(),
            ExprKind::Function(..) => self.closure(expr, "fun", path),
            ExprKind::Apply(function, arguments) => self.application(*function, arguments, path)?,
            ExprKind::Primitive(primitive, operands) => {
                let values = self.operands(operands, path)?;
                self.primitive(*primitive, &values, self.flow.expr(operands[0]), node, path)
            }
            ExprKind::Tuple(parts) => self.operands(parts, path)?.into_iter().collect(),
            ExprKind::Construct(constructor, fields) => {
                let fields = self.operands(fields, path)?;
                self.construct(node, *constructor, &fields, path)
            }
            ExprKind::Array(elements) => {
                let elements = self.operands(elements, path)?;
                self.array_literal(node, &elements, path)
            }
            &ExprKind::GetField(block, constructor, field) => {
                let (value, node) = (self.value(block, path)?, self.flow.expr(block));
                let block = self.block(node, &value, constructor, path);
                self.field(node, constructor, &block, field, path)
            }
            &ExprKind::SetField { block, constructor, field, value } => {
                let (values, node) = (self.operands(&[block, value], path)?, self.flow.expr(block));
                let block = self.block(node, &values[0], constructor, path);
                self.write(&self.field_cell(node, constructor, &block, field), &values[1], path);
                Value::unit()
            }
            ExprKind::Raise(exception, blame) => {
                let value = self.value(*exception, path)?;
                if self.flow.handlers.may_catch(&self.program[*exception].kind) {
                    let value = [Term::int(blame.check.raw()).into(), value].into_iter().collect();
                    self.raised.push(Exit { value, path: path.clone() });
                } else {
                    self.fail(blame.check, path);
                }
                return None;
            }
            ExprKind::Violate(blame) => {
                self.fail(blame.check, path);
                return None;
            }
            ExprKind::Discard | ExprKind::Exit => return None,
            ExprKind::Choose(_) => self.arbitrary(node, "choice", path),
            ExprKind::Let(..) | ExprKind::If(..) | ExprKind::Match(..) | ExprKind::Try(..) => {
                unreachable!("these branch")
            }
            ExprKind::Specified(..) | ExprKind::Guarded(..) => {
                unreachable!("instantiation drops specifications")
            }
        })
    }

    pub(super) fn literal(&mut self, literal: &Literal, path: &mut Path) -> Value {
        match literal {
            Literal::Int(value) => Term::int(*value).into(),
            Literal::Bool(value) => Term::from(*value).into(),
            Literal::String(bytes) => self.string_literal(bytes, path),
            Literal::Float(_) => Value::unit(),
        }
    }
}
