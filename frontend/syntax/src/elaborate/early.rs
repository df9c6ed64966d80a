//! A `let` of a written tuple makes no tuple in OCaml: it matches each part as soon as that is
//! evaluated, from right to left, and inside any `try` around the tuple. Here the match comes last.

use hornpipe_core::Pattern;
use hornpipe_logic::Span;

use super::Elaborator;
use crate::ocaml::ast::{Expr, ExprKind, Name};
use crate::{Result, unsupported};

/// `expr` without what OCaml compiles to nothing: annotations, `open` and `Fun.id`.
fn bare(expr: Expr) -> Expr {
    let is_id = |it: Expr| matches!(bare(it).kind, ExprKind::Variable(path) if path.name == "id");
    match *expr.kind {
        ExprKind::Annotated(inner, _) | ExprKind::Open(_, inner) => bare(inner),
        ExprKind::Apply(function, &[(_, inner)])
        | ExprKind::Infix(function, Name { text: "@@", .. }, inner)
        | ExprKind::Infix(inner, Name { text: "|>", .. }, function)
            if is_id(function) =>
        {
            bare(inner)
        }
        _ => expr,
    }
}

/// Whether it plainly does nothing but read.
fn is_idle(expr: Expr) -> bool {
    match *bare(expr).kind {
        ExprKind::Field(inner, _) | ExprKind::Construct(_, Some(inner)) => is_idle(inner),
        kind => matches!(
            kind,
            ExprKind::Constant(_)
                | ExprKind::Variable(_)
                | ExprKind::Construct(..)
                | ExprKind::List([], None)
        ),
    }
}

impl Elaborator<'_> {
    /// Refuses `let pattern = value`, with the pattern at `span`, if that may make a difference.
    pub(super) fn refuse_early_match(
        &self,
        pattern: &Pattern,
        span: Span,
        value: Expr,
    ) -> Result<()> {
        let what = "a `let` that can tell when it matches the parts of a written tuple";
        if self.is_matched_early(pattern, value) { Err(unsupported(span, what)) } else { Ok(()) }
    }

    fn is_matched_early(&self, pattern: &Pattern, value: Expr) -> bool {
        if !matches!(pattern, Pattern::Tuple(_)) || self.is_inert(pattern) {
            return false;
        }
        let (mut pending, mut has_handler, mut has_tuple) = (vec![value], false, false);
        while let Some(result) = pending.pop() {
            match *bare(result).kind {
                ExprKind::Tuple(_) if self.is_interleaved(pattern, result, &mut false) => {
                    return true;
                }
                ExprKind::Tuple(_) => has_tuple = true,
                ExprKind::Let(_, last)
                | ExprKind::LetModule(.., last)
                | ExprKind::LetException(_, last)
                | ExprKind::Sequence(_, last) => pending.push(last),
                ExprKind::If(_, yes, no) => pending.extend([yes].into_iter().chain(no)),
                ExprKind::Match(_, cases) => pending.extend(cases.iter().map(|case| case.body)),
                ExprKind::Try(body, cases) => {
                    has_handler = true;
                    pending.extend(cases.iter().map(|case| case.body).chain([body]));
                }
                _ => {}
            }
        }
        has_tuple && has_handler
    }

    /// Whether a part that may fail or read a cell has work to its left. `works` says if any has.
    fn is_interleaved(&self, pattern: &Pattern, value: Expr, works: &mut bool) -> bool {
        match (pattern, *bare(value).kind) {
            (Pattern::Tuple(patterns), ExprKind::Tuple(parts)) => {
                patterns.iter().zip(parts).any(|(it, part)| self.is_interleaved(it, *part, works))
            }
            _ if *works && !self.is_inert(pattern) => true,
            _ => {
                *works |= !is_idle(value);
                false
            }
        }
    }
}
