//! Recognises the functions that are plainly orders: total, consistent and without effects.

use hornpipe_core::Primitive::{Compare, Identity, StringLength, Subtract};
use hornpipe_core::{ExprId, ExprKind, Integers, Pattern, VarId};
use rustc_hash::FxHashMap;

use super::behaviour::Functions;
use crate::infer::Shape;

/// How much is known of a function that may be an order, from least to most.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
pub(super) enum Order {
    Unknown,
    /// It compares the same part of both arguments, which may be mutable.
    Consistent,
    /// Moreover, its arguments cannot change.
    Lasting,
    /// Moreover, nothing tells apart the values that it finds equal.
    Strict,
}

pub(super) fn classify(functions: &Functions, order: ExprId) -> Order {
    let (types, ty) = (&functions.draft.types, functions.draft.exprs[order].ty);
    let is_open =
        || types.parts(ty).iter().any(|part| matches!(types.written(*part), Shape::Rigid));
    match compared_part(functions, order) {
        None => Order::Unknown,
        Some(_) if types.is_mutable(ty) || is_open() => Order::Consistent,
        Some(steps) if !steps.is_empty() || types.holds_float(ty) => Order::Lasting,
        Some(_) => Order::Strict,
    }
}

/// The way from an argument to a part of it: the position of each field, or 0 for a length.
type Steps = Vec<usize>;

/// The part of its arguments that `order` applies `compare` or the like to, in either direction.
fn compared_part(functions: &Functions, order: ExprId) -> Option<Steps> {
    let (&[a, b], body) = functions.definition(order)? else { return None };
    let variables = [(a, (a, Steps::new())), (b, (b, Steps::new()))].into_iter().collect();
    let mut parts = Parts { functions, variables };
    let (inner, operands) = match parts.after_matches(body)? {
        ExprKind::Primitive(Compare, operands) => (Steps::new(), operands),
        ExprKind::Primitive(Subtract, operands)
            if functions.draft.integers == Integers::Mathematical =>
        {
            (Steps::new(), operands)
        }
        ExprKind::Apply(inner, operands) => (compared_part(functions, *inner)?, operands),
        _ => return None,
    };
    let &[left, right] = &operands[..] else { return None };
    let ((first, steps), (second, same)) = (parts.of(left)?, parts.of(right)?);
    (first != second && steps == same).then(|| [steps, inner].concat())
}

/// The variables that hold a part of an argument.
struct Parts<'f, 'd, 'a> {
    functions: &'f Functions<'d, 'a>,
    variables: FxHashMap<VarId, (VarId, Steps)>,
}

impl<'d> Parts<'_, 'd, '_> {
    /// What `expr` does once it has taken the arguments apart.
    fn after_matches(&mut self, expr: ExprId) -> Option<&'d ExprKind> {
        match &self.functions.draft.exprs[expr].kind {
            ExprKind::Match(value, arms) if arms.len() == 1 => {
                let (argument, steps) = self.of(*value)?;
                self.bind(&arms[0].pattern, argument, steps);
                self.after_matches(arms[0].body)
            }
            kind => Some(kind),
        }
    }

    fn of(&mut self, expr: ExprId) -> Option<(VarId, Steps)> {
        let (whole, step) = match self.after_matches(expr)? {
            ExprKind::Var(var) => return self.variables.get(var).cloned(),
            ExprKind::Primitive(Identity, operands) => return self.of(operands[0]),
            ExprKind::Primitive(StringLength, operands) => (operands[0], 0),
            ExprKind::GetField(record, _, field) => (*record, *field),
            _ => return None,
        };
        let (argument, steps) = self.of(whole)?;
        Some((argument, [steps, vec![step]].concat()))
    }

    fn bind(&mut self, pattern: &Pattern, argument: VarId, steps: Steps) {
        match pattern {
            Pattern::Bind(var, inner) => {
                self.variables.insert(*var, (argument, steps.clone()));
                self.bind(inner, argument, steps);
            }
            Pattern::Tuple(parts) | Pattern::Construct(_, parts) => {
                for (position, part) in parts.iter().enumerate() {
                    self.bind(part, argument, [&steps[..], &[position]].concat());
                }
            }
            _ => {}
        }
    }
}
