//! A `let` of a written tuple makes no tuple in OCaml: it matches each part as soon as that is
//! evaluated, from right to left, and inside any `try` around the tuple. Here the match comes last.

use hornpipe_core::Pattern;
use hornpipe_logic::Span;

use super::Elaborator;
use super::apply::without_annotations;
use crate::ocaml::ast::{Expr, ExprKind};
use crate::{Result, unsupported};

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
            match *result.kind {
                ExprKind::Tuple(_) if self.is_interleaved(pattern, result, &mut false) => {
                    return true;
                }
                ExprKind::Tuple(_) => has_tuple = true,
                ExprKind::Let(_, last)
                | ExprKind::LetModule(.., last)
                | ExprKind::LetException(_, last)
                | ExprKind::Open(_, last)
                | ExprKind::Sequence(_, last)
                | ExprKind::Annotated(last, _) => pending.push(last),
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
        match (pattern, *without_annotations(value).0.kind) {
            (Pattern::Tuple(patterns), ExprKind::Tuple(parts)) => {
                patterns.iter().zip(parts).any(|(it, part)| self.is_interleaved(it, *part, works))
            }
            _ if *works && !self.is_inert(pattern) => true,
            (_, kind) => {
                *works |= !matches!(kind, ExprKind::Constant(_) | ExprKind::Variable(_));
                false
            }
        }
    }
}
