//! `after`, `emits` and `satisfies`.

use hornpipe_core::{ExprId, Traces};
use hornpipe_logic::effect::{Case, Events, event_name};
use hornpipe_logic::ltl::Ltl;
use hornpipe_logic::{Sort, Span, Term};
use itertools::Itertools;

use super::Elaborator;
use crate::Result;
use crate::infer::INT;
use crate::ocaml::ast::{self, Constant, EffectKind, Exponent, ExprKind as Syntax};
use crate::ocaml::build::Builder;
use crate::ocaml::temporal::{self, Unread};

impl<'a> Elaborator<'a> {
    /// The effect of the clause at `span`.
    pub(super) fn traces(&mut self, syntax: ast::Effect<'a>, span: Span) -> Result<Traces> {
        let cases = match syntax.kind {
            EffectKind::Union(cases) if cases.iter().any(is_guarded) => *cases,
            _ => std::slice::from_ref(&syntax),
        };
        let mut terms = Vec::new();
        let effect = cases.iter().map(|case| self.guarded_case(*case, &mut terms)).try_collect()?;
        Ok(Traces { effect, terms, span })
    }

    fn guarded_case(
        &mut self,
        mut syntax: ast::Effect<'a>,
        terms: &mut Vec<ExprId>,
    ) -> Result<Case> {
        let mut guards = Vec::new();
        while let EffectKind::Guarded(guard, inner) = *syntax.kind {
            guards.push(stand_in(self.fact(guard)?, Sort::Bool, terms));
            syntax = inner;
        }
        Ok(Case::new(Term::and(guards), self.events(syntax, terms)?))
    }

    fn events(&mut self, syntax: ast::Effect<'a>, terms: &mut Vec<ExprId>) -> Result<Events> {
        let mut all = |this: &mut Self, parts: &[ast::Effect<'a>]| -> Result<Vec<_>> {
            this.at(syntax.span, |this| this.descend(parts.len()))?;
            parts.iter().map(|part| this.events(*part, terms)).collect()
        };
        Ok(match *syntax.kind {
            EffectKind::Event(name) => {
                self.draft.named_events.push((event_name(name), syntax.span));
                Events::event(event_name(name))
            }
            EffectKind::Any => Events::any(),
            EffectKind::Sequence(parts) => Events::sequence(all(self, parts)?),
            EffectKind::Union(parts) => Events::union(all(self, parts)?),
            EffectKind::Power(body, Exponent::Star) => self.events(body, terms)?.star(),
            EffectKind::Power(body, Exponent::Omega) => self.events(body, terms)?.omega(),
            EffectKind::Power(body, Exponent::Count(count)) => {
                self.events(body, terms)?.power(&self.exponent(count, terms)?)
            }
            EffectKind::Guarded(..) => {
                let Case { guard, events, .. } = self.guarded_case(syntax, terms)?;
                Events::when(guard).then(&events)
            }
        })
    }

    fn exponent(&mut self, count: ast::Expr<'a>, terms: &mut Vec<ExprId>) -> Result<Term> {
        if let Syntax::Constant(Constant::Int(count)) = *count.kind {
            return Ok(Term::int(count));
        }
        let code = self.expr(count, INT)?;
        Ok(stand_in(self.data_term(code, count.span), Sort::Int, terms))
    }

    pub(super) fn temporal_formula(&mut self, clause: Unread<'a>) -> Result<Ltl> {
        let builder = Builder { arena: self.arena, file: self.here.file, attributes: &[] };
        let (formula, events) = temporal::formula(builder, clause)?;
        let events = events.into_iter().map(|(name, span)| (event_name(name), span));
        self.draft.named_events.extend(events);
        Ok(formula)
    }
}

fn is_guarded(effect: &ast::Effect) -> bool {
    matches!(effect.kind, EffectKind::Guarded(..))
}

/// The variable that stands for `term` in an effect.
fn stand_in(term: ExprId, sort: Sort, terms: &mut Vec<ExprId>) -> Term {
    terms.push(term);
    Term::var(terms.len() as u32 - 1, sort)
}
