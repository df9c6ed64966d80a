//! Quantifiers: a choice where the search for failures can pick the witness, and else a loop.

use hornpipe_core::{Binding, Chooser, ExprId, ExprKind, Primitive};

use super::Elaborator;
use super::expr::LoopStep;
use super::formula::Polarity;
use super::scope::{Scope, Value};
use crate::infer::{BOOL, INT, Ty};
use crate::ocaml::ast::{self, Binder, ExprKind as Syntax, Logic, Path, Quantifier};
use crate::{Result, unsupported};

/// The values that a loop tries.
struct Range {
    /// What must hold before the bounds may be evaluated. Otherwise there is no value to try.
    guard: Option<ExprId>,
    first: ExprId,
    last: ExprId,
}

fn name_of<'a>(expr: ast::Expr<'a>) -> Option<&'a str> {
    match expr.kind {
        Syntax::Variable(Path { modules: [], name, .. }) => Some(name),
        _ => None,
    }
}

/// The binder that `expr` is, if it is one.
fn binder_in<'a>(expr: ast::Expr<'a>, binders: &[Binder]) -> Option<&'a str> {
    name_of(expr).filter(|name| binders.iter().any(|(binder, _)| binder.text == *name))
}

/// The pairs `(near, far)` that a condition puts in increasing order, or decreasing if not `rising`.
fn inequalities<'a>(
    condition: ast::Expr<'a>,
    rising: bool,
    scope: &Scope,
) -> Vec<(ast::Expr<'a>, ast::Expr<'a>)> {
    let Syntax::Infix(left, operator, right) = *condition.kind else { return Vec::new() };
    let (left, right) = if rising { (left, right) } else { (right, left) };
    match operator.text {
        name if !matches!(scope.values.get(name), Some(Value::Library(_))) => Vec::new(),
        "<" | "<=" => vec![(left, right)],
        ">" | ">=" => vec![(right, left)],
        "=" => vec![(left, right), (right, left)],
        _ => Vec::new(),
    }
}

impl<'a> Elaborator<'a> {
    pub(super) fn quantified(
        &mut self,
        quantifier: Quantifier,
        binders: &[Binder<'a>],
        mut body: ast::Expr<'a>,
        polarity: Polarity,
    ) -> Result<ExprId> {
        let mut binders = binders.to_vec();
        while let Syntax::Logic(Logic::Quantified(same, more, inner)) = *body.kind
            && same == quantifier
        {
            binders.extend(more);
            body = inner;
        }
        self.descend(binders.len())?;
        let chosen =
            if quantifier == Quantifier::Forall { Polarity::Asserted } else { Polarity::Assumed };
        if polarity != chosen {
            let mut conditions = Vec::new();
            self.collect_conditions(quantifier, body, &mut conditions);
            return self.enumerate(quantifier, &binders, &conditions, body, polarity);
        }
        let mut choices = Vec::new();
        for (name, annotation) in binders {
            let ty = self.binder_type(annotation)?;
            let choice = self.build(ExprKind::Choose(Chooser::Contract), ty);
            choices.push(Binding::Value(self.bind_name(name, ty), choice));
        }
        let body = self.formula(body, polarity)?;
        Ok(self.let_in(choices, body))
    }

    pub(super) fn binder_type(&mut self, annotation: Option<ast::Type<'a>>) -> Result<Ty> {
        match annotation {
            Some(annotation) => self.type_expr(annotation),
            None => Ok(self.types().fresh()),
        }
    }

    /// Collects, in their order, conditions without which `body` cannot decide its quantifier.
    fn collect_conditions(
        &self,
        quantifier: Quantifier,
        body: ast::Expr<'a>,
        conditions: &mut Vec<ast::Expr<'a>>,
    ) {
        match (quantifier, *body.kind) {
            (Quantifier::Forall, Syntax::Logic(Logic::Implies(condition, rest))) => {
                self.collect_conditions(Quantifier::Exists, condition, conditions);
                self.collect_conditions(quantifier, rest, conditions);
            }
            (Quantifier::Forall, _) => {}
            (_, Syntax::Infix(a, ast::Name { text: "&&", .. }, b)) => {
                self.collect_conditions(quantifier, a, conditions);
                self.collect_conditions(quantifier, b, conditions);
            }
            (_, Syntax::Infix(left, operator, right)) => match self.chain_link(left, operator) {
                Some(middle) => {
                    self.collect_conditions(quantifier, left, conditions);
                    let kind = self.arena.alloc(Syntax::Infix(middle, operator, right));
                    conditions.push(ast::Expr { kind, ..body });
                }
                None => conditions.push(body),
            },
            _ => conditions.push(body),
        }
    }

    /// Loops over each variable in turn, from its lower to its upper bound.
    fn enumerate(
        &mut self,
        quantifier: Quantifier,
        binders: &[Binder<'a>],
        conditions: &[ast::Expr<'a>],
        body: ast::Expr<'a>,
        polarity: Polarity,
    ) -> Result<ExprId> {
        let Some((&(name, annotation), later)) = binders.split_first() else {
            return self.formula(body, polarity);
        };
        let Range { guard, first, last } = self.range(conditions, binders)?;
        let ty = self.binder_type(annotation)?;
        self.at(name.span, |this| this.agree("this variable", ty, INT))?;
        let mut limit = Vec::new();
        let (last, var) = (self.share("last", last, &mut limit), self.bind_name(name, INT));
        let here = self.enumerate(quantifier, later, conditions, body, polarity)?;
        let universal = quantifier == Quantifier::Forall;
        let (name, stop) = (quantifier.word(), self.bool(universal));
        let run = self.recursion(name, (var, first), BOOL, |this, itself| {
            let counter = this.var(var);
            let within = this.test(Primitive::LessEqual, counter, last);
            let next = this.offset(Primitive::Add, counter, 1);
            let again = this.call(itself, vec![next], BOOL);
            this.loop_steps.push(LoopStep { again, counter, last, stop });
            let all = if universal { this.and(here, again) } else { this.or(here, again) };
            this.if_else(within, all, stop)
        });
        let run = self.let_in(limit, run);
        Ok(guard.map_or(run, |guard| self.if_else(guard, run, stop)))
    }

    /// The range of the first of `binders`.
    fn range(&mut self, conditions: &[ast::Expr<'a>], binders: &[Binder<'a>]) -> Result<Range> {
        let name = binders[0].0;
        let mut scope = self.context.scope.clone();
        let unbound = Value::Refused("is not yet bound");
        scope.values.extend(binders.iter().map(|(name, _)| (name.text, unbound)));
        let start = self.draft.exprs.next_idx();
        let (bounds, raises) = self.observe(|this| {
            [false, true].map(|rising| this.bound(conditions, binders, rising, &scope))
        });
        let [Some((first, low)), Some((last, high))] = bounds else {
            let what = format!(
                "in this position, a quantifier with no range such as `0 <= {} < n`",
                name.text
            );
            return Err(unsupported(name.span, &what));
        };
        let may_fail = raises || self.may_stop(start);
        let before = &conditions[..low.max(high)];
        if !may_fail && !self.may_raise(before, binders)? {
            return Ok(Range { guard: None, first, last });
        }
        // The bounds wait for the conditions that are written before them.
        let mut guards = Vec::new();
        for (position, condition) in before.iter().enumerate() {
            let links = inequalities(*condition, true, &scope).into_iter().any(|(near, far)| {
                binder_in(near, binders).is_some() && binder_in(far, binders).is_some()
            });
            match self.within(scope.clone(), |this| this.formula(*condition, Polarity::Both)) {
                Ok(guard) => guards.push(guard),
                Err(_) if links || position == low.min(high) => {}
                Err(_) => {
                    let what =
                        format!("this condition before a bound on `{}` that may fail", name.text);
                    let what = if may_fail {
                        &what
                    } else {
                        "a condition before a range, where one may fail,"
                    };
                    return Err(unsupported(condition.span, what));
                }
            }
        }
        Ok(Range { guard: guards.into_iter().reduce(|a, b| self.and(a, b)), first, last })
    }

    /// Whether the expressions from `start` on may fail other than by raising, or may not end.
    fn may_stop(&self, start: ExprId) -> bool {
        self.draft.exprs[start..].iter().any(|expr| match &expr.kind {
            ExprKind::Var(var) => {
                !self.draft.library.contains_key(var) && self.draft.types.holds_function(expr.ty)
            }
            kind => {
                matches!(kind, ExprKind::GetField(..) | ExprKind::Match(..) | ExprKind::Violate(_))
            }
        })
    }

    /// Whether one of `conditions` may raise, on any values of `binders`.
    fn may_raise(&mut self, conditions: &[ast::Expr<'a>], binders: &[Binder<'a>]) -> Result<bool> {
        let (checked, raises) = self.observe(|this| {
            this.scoped(|this| {
                binders.iter().for_each(|(name, _)| _ = this.bind_name(*name, INT));
                conditions.iter().try_for_each(|it| this.formula(*it, Polarity::Both).map(drop))
            })
        });
        checked.map(|()| raises)
    }

    /// An upper bound if `rising`, and else a lower one, on the first of `binders`. It mentions none
    /// of them, but may hold by way of the others. Also returns the position of its condition.
    fn bound(
        &mut self,
        conditions: &[ast::Expr<'a>],
        binders: &[Binder<'a>],
        rising: bool,
        scope: &Scope<'a>,
    ) -> Option<(ExprId, usize)> {
        let (mut beyond, mut next) = (vec![binders[0].0.text], 0);
        while let Some(&variable) = beyond.get(next) {
            next += 1;
            for (position, condition) in conditions.iter().enumerate() {
                let pairs = inequalities(*condition, rising, scope).into_iter();
                for (_, far) in pairs.filter(|(near, _)| name_of(*near) == Some(variable)) {
                    if let Some(other) = binder_in(far, binders) {
                        beyond.extend((!beyond.contains(&other)).then_some(other));
                    } else if let Ok(bound) = self.within(scope.clone(), |this| this.expr(far, INT))
                    {
                        return Some((bound, position));
                    }
                }
            }
        }
        None
    }
}
