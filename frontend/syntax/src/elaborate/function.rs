//! Function literals. Parameters join one [`ExprKind::Function`] unless work is done between them.

use hornpipe_core::{ExprId, ExprKind, Pattern, VarId};
use hornpipe_logic::Span;

use super::Elaborator;
use super::draft::{arm, binder};
use crate::Result;
use crate::infer::Ty;
use crate::ocaml::ast::{self, Label};

impl<'a> Elaborator<'a> {
    pub(super) fn fun(
        &mut self,
        parameters: &'a [ast::Parameter<'a>],
        body: ast::Expr<'a>,
        expected: Ty,
    ) -> Result<ExprId> {
        self.scoped(|this| this.parameters(parameters, body, expected))
    }

    fn parameters(
        &mut self,
        parameters: &'a [ast::Parameter<'a>],
        body: ast::Expr<'a>,
        expected: Ty,
    ) -> Result<ExprId> {
        let Some((parameter, rest)) = parameters.split_first() else {
            return self.expr(body, expected);
        };
        let (passed, result) = self.expect_arrow(parameter.label, expected)?;
        let default = parameter.default.map(|default| self.default(default, passed)).transpose()?;
        let ty = default.map_or(passed, |default| self.type_of(default));
        let pattern = self.bind_pattern(parameter.pattern, ty)?;
        let rest_span = rest.first().map_or(body.span, |next| next.pattern.span);
        let span = Span { start: rest_span.start, ..self.here };
        let inner = self.at(span, |this| this.parameters(rest, body, result))?;

        // OCaml matches a pattern as soon as its argument comes, and puts defaults off until the last.
        let (mut variables, inner) = match self.kind(inner) {
            ExprKind::Function(later, inner) if default.is_some() || self.is_inert(&pattern) => {
                (later.clone(), *inner)
            }
            _ => (Vec::new(), inner),
        };
        let (var, inner) = match default {
            Some(default) => {
                let var = self.temporary(parameter.label.name().unwrap_or_default(), passed);
                let value = self.or_default(var, default);
                (var, self.destructure(value, pattern, parameter.pattern.span, inner))
            }
            None => self.receive(pattern, ty, parameter.pattern.span, inner),
        };
        variables.insert(0, var);
        Ok(self.build(ExprKind::Function(variables, inner), expected))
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

    /// `function cases`
    pub(super) fn function(&mut self, cases: &'a [ast::Case<'a>], expected: Ty) -> Result<ExprId> {
        if let [ast::Case { pattern, guard: None, body }] = *cases {
            let parameter = ast::Parameter { label: Label::None, pattern, default: None };
            return self.fun(self.arena.alloc([parameter]), body, expected);
        }
        let (from, to) = self.expect_arrow(Label::None, expected)?;
        let var = self.temporary("argument", from);
        let arms = self.arms(cases, from, to)?;
        let value = self.var(var);
        let body = self.complete_match(value, arms, self.here);
        Ok(self.build(ExprKind::Function(vec![var], body), expected))
    }
}
