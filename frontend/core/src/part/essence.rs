//! What is left of a program when it no longer matters where in the sources things stand.

use std::collections::BTreeSet;

use hornpipe_logic::Span;
use itertools::Itertools;

use crate::{CheckKind, ConstructorId, ExprId, ExprKind, Literal, Pattern, Program};

impl Program {
    /// A program for comparing, not for running. Where two have the same essence, their checks of
    /// the same number have the same results.
    pub fn essence(&self) -> Program {
        let mut essence = Program { warnings: Vec::new(), ..self.clone() };
        let spans = essence.spans().map(|span| *span).sorted_unstable().dedup().collect_vec();
        for span in essence.spans() {
            let rank = spans.partition_point(|other| other < span) as u32;
            *span = Span { file: 0, start: rank, end: rank };
        }
        for place in self.unseen_places() {
            essence.exprs[place].kind = ExprKind::Literal(Literal::Int(0));
        }
        essence
    }

    fn spans(&mut self) -> impl Iterator<Item = &mut Span> {
        let checks = self.checks.iter_mut().flat_map(|check| {
            let clause = match &mut check.kind {
                CheckKind::Requires(it) | CheckKind::HeapRequires(it) | CheckKind::After(it) => {
                    Some(it)
                }
                _ => None,
            };
            clause.into_iter().chain([&mut check.span])
        });
        let specifications = self.specifications.iter_mut().flat_map(|it| {
            let traces = it.after.iter_mut().chain(it.emits.iter_mut().map(|emits| &mut emits.0));
            traces.map(|traces| &mut traces.span).chain([&mut it.span])
        });
        (self.exprs.iter_mut().map(|expr| &mut expr.span))
            .chain(self.variables.iter_mut().map(|variable| &mut variable.span))
            .chain(self.predicates.iter_mut().map(|predicate| &mut predicate.span))
            .chain(checks)
            .chain(specifications)
    }

    /// The file names, lines and columns that `Assert_failure` and `Match_failure` carry, unless a
    /// handler could look at them.
    fn unseen_places(&self) -> Vec<ExprId> {
        let handlers = self.exprs.iter().filter(|expr| matches!(expr.kind, ExprKind::Try(..)));
        let mut opened = BTreeSet::new();
        let mut arms = handlers.flat_map(|handler| handler.kind.arms());
        if !arms.all(|arm| opens_only(&arm.pattern, &mut opened)) {
            return Vec::new();
        }
        let place = |kind: &ExprKind| {
            let ExprKind::Raise(exception, blame) = kind else { return None };
            let ExprKind::Construct(constructor, fields) = &self[*exception].kind else {
                return None;
            };
            let is_implicit = matches!(
                self.checks[blame.check].kind,
                CheckKind::Assertion | CheckKind::MissingCase
            );
            fields.first().copied().filter(|_| is_implicit && !opened.contains(constructor))
        };
        let places = self.exprs.iter().filter_map(|expr| place(&expr.kind));
        let parts = places.flat_map(|place| self[place].kind.children());
        parts.filter(|part| matches!(self[*part].kind, ExprKind::Literal(_))).collect()
    }
}

/// Adds the exceptions that a handler's pattern looks into, and says whether it can reach no others.
fn opens_only(pattern: &Pattern, opened: &mut BTreeSet<ConstructorId>) -> bool {
    match pattern {
        Pattern::Any => true,
        Pattern::Construct(constructor, _) => {
            opened.insert(*constructor);
            true
        }
        Pattern::Or(left, right) => opens_only(left, opened) && opens_only(right, opened),
        _ => false,
    }
}
