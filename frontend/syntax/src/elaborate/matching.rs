//! `match` and `try`.

use hornpipe_core::{Arm, Binding, CheckKind, ExprId, ExprKind, Pattern};
use hornpipe_logic::Span;
use itertools::{Either, Itertools};

use super::Elaborator;
use super::behaviour::Cell;
use super::draft::{arm, binder};
use super::exhaustive::is_exhaustive;
use crate::Result;
use crate::infer::{BOOL, EXN, Store, Ty};
use crate::ocaml::ast::{self, ExprKind as Syntax, PatternKind};

/// Collects the mutable places that a pattern looks at.
pub(super) fn cells_read(types: &Store, pattern: &Pattern, read: &mut Vec<Cell>) {
    match pattern {
        Pattern::Any | Pattern::Literal(_) | Pattern::Range(..) => {}
        Pattern::Bind(_, inner) => cells_read(types, inner, read),
        Pattern::Or(left, right) => {
            [left, right].into_iter().for_each(|side| cells_read(types, side, read))
        }
        Pattern::Tuple(parts) => parts.iter().for_each(|part| cells_read(types, part, read)),
        Pattern::Array(parts) => {
            read.push(Cell::Element);
            parts.iter().for_each(|part| cells_read(types, part, read));
        }
        Pattern::Construct(id, parts) => {
            for (position, part) in parts.iter().enumerate() {
                if types.constructor(*id).fields[position].mutable && !matches!(part, Pattern::Any)
                {
                    read.push(Cell::Field(*id, position));
                }
                cells_read(types, part, read);
            }
        }
    }
}

impl<'a> Elaborator<'a> {
    /// The arms for values of type `from`. Like OCaml, types every pattern before any body.
    pub(super) fn arms(&mut self, cases: &[ast::Case<'a>], from: Ty, to: Ty) -> Result<Vec<Arm>> {
        let patterns: Vec<_> =
            cases.iter().map(|case| self.case_pattern(case.pattern, from)).try_collect()?;
        let arms = cases.iter().zip(patterns).map(|(case, (pattern, found))| {
            self.scoped(|this| {
                this.bring(&found.bound);
                let guard = case.guard.map(|guard| this.expr(guard, BOOL)).transpose()?;
                let guard = found.tests.into_iter().chain(guard).reduce(|a, b| this.and(a, b));
                Ok(Arm { pattern, guard, body: this.expr(case.body, to)? })
            })
        });
        arms.collect()
    }

    /// A match that raises `Match_failure` for what the arms leave out, with a check at `span`.
    pub(super) fn complete_match(
        &mut self,
        value: ExprId,
        mut arms: Vec<Arm>,
        span: Span,
    ) -> ExprId {
        let certain = arms.iter().filter(|arm| arm.guard.is_none()).map(|arm| &arm.pattern);
        if !is_exhaustive(&self.draft.types, certain) {
            let location = self.location(self.here);
            let whole = std::mem::replace(&mut self.here, span);
            let blame = self.blame(CheckKind::MissingCase, &[]);
            let failure =
                self.raise("Match_failure", vec![location], blame, self.type_of(arms[0].body));
            arms.push(arm(Pattern::Any, failure));
            self.here = whole;
        }
        self.match_with(value, arms)
    }

    /// `let pattern = value in body`, with the pattern at `span`.
    pub(super) fn destructure(
        &mut self,
        value: ExprId,
        pattern: Pattern,
        span: Span,
        body: ExprId,
    ) -> ExprId {
        match pattern {
            Pattern::Bind(var, inner) if matches!(*inner, Pattern::Any) => {
                self.let_in(vec![Binding::Value(var, value)], body)
            }
            _ => self.complete_match(value, vec![arm(pattern, body)], span),
        }
    }

    pub(super) fn is_irrefutable(&self, pattern: &Pattern) -> bool {
        is_exhaustive(&self.draft.types, std::iter::once(pattern))
    }

    /// Whether it makes no difference when a pattern is matched.
    pub(super) fn is_inert(&self, pattern: &Pattern) -> bool {
        let mut read = Vec::new();
        cells_read(&self.draft.types, pattern, &mut read);
        read.is_empty() && self.is_irrefutable(pattern)
    }

    /// Makes a tuple that is written just to be matched evaluate from left to right, as in OCaml.
    pub(super) fn left_to_right(&mut self, syntax: ast::Expr, value: ExprId) -> ExprId {
        match (*syntax.kind, self.kind(value).clone()) {
            (Syntax::Annotated(inner, _), _) => self.left_to_right(inner, value),
            (Syntax::Tuple(_), ExprKind::Tuple(parts)) => {
                let mut bindings = Vec::new();
                let parts =
                    parts.iter().map(|part| self.share("part", *part, &mut bindings)).collect();
                let tuple = self.tuple(parts);
                self.let_in(bindings, tuple)
            }
            _ => value,
        }
    }

    pub(super) fn match_expr(
        &mut self,
        syntax: ast::Expr<'a>,
        cases: &[ast::Case<'a>],
        expected: Ty,
    ) -> Result<ExprId> {
        let (cases, handlers): (Vec<_>, Vec<_>) =
            cases.iter().partition_map(|case| match self.exception_pattern(case.pattern) {
                Some(pattern) => Either::Right(ast::Case { pattern, ..*case }),
                None => Either::Left(*case),
            });
        if cases.is_empty() {
            return self.error("this `match` has no case for a value");
        }
        let value = self.infer(syntax)?;
        let arms = self.arms(&cases, self.type_of(value), expected)?;
        if handlers.is_empty() {
            let value = self.left_to_right(syntax, value);
            return Ok(self.complete_match(value, arms, self.here));
        }
        let handlers = self.arms(&handlers, EXN, expected)?;
        Ok(self.match_or_handle(value, arms, handlers, expected))
    }

    /// The `p` of `exception p`, or the `p | q` of `exception p | exception q`.
    fn exception_pattern(&self, pattern: ast::Pattern<'a>) -> Option<ast::Pattern<'a>> {
        match *pattern.kind {
            PatternKind::Exception(inner) => Some(inner),
            PatternKind::Or(left, right) => {
                let (right, left) = (self.exception_pattern(right)?, self.exception_pattern(left)?);
                Some(ast::Pattern {
                    kind: self.arena.alloc(PatternKind::Or(left, right)),
                    ..pattern
                })
            }
            _ => None,
        }
    }

    /// The arms must run outside the handlers, so this is
    /// `match (try Ok value with p -> Error handled) with Ok v -> (match v with arms) | Error r -> r`.
    fn match_or_handle(
        &mut self,
        value: ExprId,
        arms: Vec<Arm>,
        mut handlers: Vec<Arm>,
        ty: Ty,
    ) -> ExprId {
        let [ok, error] = ["Ok", "Error"].map(|name| self.library.constructor(name));
        let outcome = self.draft.types.named(ok.data, &[self.draft.exprs[value].ty, ty]);
        for handler in &mut handlers {
            handler.body = self.construct("Error", vec![handler.body], outcome);
        }
        let returned = self.construct("Ok", vec![value], outcome);
        let attempt = self.build(ExprKind::Try(returned, handlers), outcome);

        let (result, handled) =
            (self.temporary("value", self.type_of(value)), self.temporary("handled", ty));
        let matched = self.var(result);
        let arms = vec![
            arm(
                Pattern::Construct(ok, vec![binder(result)]),
                self.complete_match(matched, arms, self.here),
            ),
            arm(Pattern::Construct(error, vec![binder(handled)]), self.var(handled)),
        ];
        self.match_with(attempt, arms)
    }

    pub(super) fn try_expr(
        &mut self,
        body: ast::Expr<'a>,
        cases: &[ast::Case<'a>],
        expected: Ty,
    ) -> Result<ExprId> {
        let body = self.expr(body, expected)?;
        let handlers = self.arms(cases, EXN, expected)?;
        Ok(self.build(ExprKind::Try(body, handlers), expected))
    }
}
