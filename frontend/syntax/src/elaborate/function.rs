//! Function literals. Parameters join one [`ExprKind::Function`] unless work is done between them.

use hornpipe_core::{ExprId, ExprKind, Pattern, VarId};
use hornpipe_logic::Span;

use super::Elaborator;
use super::binding::{has_constructor, unannotated};
use super::draft::{arm, binder};
use crate::Result;
use crate::infer::Ty;
use crate::ocaml::ast::{self, ExprKind as Syntax, Label, PatternKind};

fn is_function(expr: ast::Expr) -> bool {
    match *expr.kind {
        Syntax::Annotated(inner, _) => is_function(inner),
        kind => matches!(kind, Syntax::Fun(..) | Syntax::Function(_)),
    }
}

/// An optional parameter's default. OCaml puts it off past the parameters that are written next,
/// by one `fun` or by several, as long as their patterns are simple.
struct Pending {
    value: ExprId,
    pattern: Pattern,
    span: Span,
    /// The place that a `Match_failure` names.
    reported: u32,
    /// Whether it makes no difference when it is evaluated.
    is_inert: bool,
}

impl<'a> Elaborator<'a> {
    pub(super) fn fun(
        &mut self,
        parameters: &'a [ast::Parameter<'a>],
        body: ast::Expr<'a>,
        expected: Ty,
    ) -> Result<ExprId> {
        self.scoped(|this| this.parameters(parameters, body, expected, Vec::new()))
    }

    /// `function cases`
    pub(super) fn function(&mut self, cases: &'a [ast::Case<'a>], expected: Ty) -> Result<ExprId> {
        self.scoped(|this| this.cases(cases, expected, Vec::new()))
    }

    fn parameters(
        &mut self,
        parameters: &'a [ast::Parameter<'a>],
        body: ast::Expr<'a>,
        expected: Ty,
        mut pending: Vec<Pending>,
    ) -> Result<ExprId> {
        let Some((parameter, rest)) = parameters.split_first() else {
            return self.body(body, expected, pending);
        };
        let (passed, result) = self.expect_arrow(parameter.label, expected)?;
        let default = parameter.default.map(|default| self.default(default, passed)).transpose()?;
        let ty = default.map_or(passed, |default| self.type_of(default));
        let mut pattern = self.bind_pattern(parameter.pattern, ty)?;
        if let Some(default) = parameter.default {
            self.refuse_early_match(&pattern, parameter.pattern.span, default)?;
        }
        let passes_on = match default {
            Some(default) => {
                let var = self.temporary(parameter.label.name().unwrap_or_default(), passed);
                let pattern = std::mem::replace(&mut pattern, binder(var));
                let is_inert = !self.computes(default)
                    && !self.draft.types.is_mutable(ty)
                    && self.is_inert(&pattern);
                let (value, span) = (self.or_default(var, default), parameter.pattern.span);
                let is_match = has_constructor(parameter.pattern);
                let reported =
                    if is_match { self.here } else { unannotated(parameter.pattern).span }.start;
                pending.push(Pending { value, pattern, span, reported, is_inert });
                !is_match
            }
            None => self.is_simple(parameter.pattern, &pattern),
        };
        let is_due = !passes_on && pending.iter().any(|default| !default.is_inert);
        let due = if is_due { std::mem::take(&mut pending) } else { Vec::new() };
        let span =
            Span { start: rest.first().map_or(body.span.start, |next| next.start), ..self.here };
        let inner = self.at(span, |this| this.parameters(rest, body, result, pending))?;

        // OCaml matches a pattern as soon as its argument comes.
        let joins = !is_due && self.is_inert(&pattern);
        let (mut variables, inner) = match &mut self.draft.exprs[inner].kind {
            ExprKind::Function(later, inner) if joins => (std::mem::take(later), *inner),
            _ => (Vec::new(), inner),
        };
        let (var, inner) = self.receive(pattern, passed, parameter.pattern.span, inner);
        let inner = self.after_defaults(due, inner);
        variables.insert(0, var);
        Ok(self.build(ExprKind::Function(variables, inner), expected))
    }

    /// To OCaml `(x : t)` is an alias, which is not simple.
    fn is_simple(&self, syntax: ast::Pattern, pattern: &Pattern) -> bool {
        match (*syntax.kind, pattern) {
            (PatternKind::Any | PatternKind::Variable(_) | PatternKind::Tuple([]), _) => true,
            (PatternKind::Annotated(inner, _), _) => {
                !matches!(inner.kind, PatternKind::Variable(_)) && self.is_simple(inner, pattern)
            }
            (PatternKind::Tuple(written), Pattern::Tuple(parts)) => {
                written.iter().zip(parts).all(|(syntax, part)| self.is_simple(*syntax, part))
            }
            (PatternKind::Construct(_, None), _) => self.is_irrefutable(pattern),
            _ => false,
        }
    }

    fn body(&mut self, body: ast::Expr<'a>, expected: Ty, pending: Vec<Pending>) -> Result<ExprId> {
        if pending.is_empty() || !is_function(body) {
            let body = self.expr(body, expected)?;
            return Ok(self.after_defaults(pending, body));
        }
        self.at(body.span, |this| match *body.kind {
            Syntax::Annotated(inner, annotation) => {
                let ty = this.type_expr(annotation)?;
                this.expect(ty, expected)?;
                this.body(inner, expected, pending)
            }
            Syntax::Function(cases) => this.cases(cases, expected, pending),
            Syntax::Fun(parameters, body) => this.parameters(parameters, body, expected, pending),
            _ => unreachable!("the body is a function"),
        })
    }

    fn after_defaults(&mut self, pending: Vec<Pending>, body: ExprId) -> ExprId {
        pending.into_iter().rfold(body, |body, Pending { value, pattern, span, reported, .. }| {
            let whole = self.here;
            self.here.start = reported;
            let body = self.destructure(value, pattern, span, body);
            self.here = whole;
            body
        })
    }

    /// The variable that takes an argument, and `body` after the argument is matched.
    fn receive(&mut self, pattern: Pattern, ty: Ty, span: Span, body: ExprId) -> (VarId, ExprId) {
        let (var, rest) = match pattern {
            Pattern::Bind(var, rest) => (var, *rest),
            _ => (self.temporary("argument", ty), pattern),
        };
        if super::pattern::is_trivial(&rest) {
            return (var, body);
        }
        let value = self.var(var);
        (var, self.destructure(value, rest, span, body))
    }

    fn default(&mut self, default: ast::Expr<'a>, passed: Ty) -> Result<ExprId> {
        let ty = self.types().fresh();
        let option = self.option_type(ty);
        self.expect(option, passed)?;
        self.expr(default, ty)
    }

    /// `match passed with Some given -> given | None -> default`
    fn or_default(&mut self, passed: VarId, default: ExprId) -> ExprId {
        let given = self.temporary("given", self.type_of(default));
        let some = Pattern::Construct(self.library.constructor("Some"), vec![binder(given)]);
        let arms = vec![arm(some, self.var(given)), arm(Pattern::Any, default)];
        let passed = self.var(passed);
        self.match_with(passed, arms)
    }

    fn cases(
        &mut self,
        cases: &'a [ast::Case<'a>],
        expected: Ty,
        pending: Vec<Pending>,
    ) -> Result<ExprId> {
        if let [ast::Case { pattern, guard: None, body }] = *cases {
            return self.parameters(self.arena.alloc([pattern.into()]), body, expected, pending);
        }
        let (from, to) = self.expect_arrow(Label::None, expected)?;
        let var = self.temporary("argument", from);
        let arms = self.arms(cases, from, to)?;
        let value = self.var(var);
        let body = self.complete_match(value, arms, self.here);
        let body = self.after_defaults(pending, body);
        Ok(self.build(ExprKind::Function(vec![var], body), expected))
    }
}
