//! The terms of contracts: chains of comparisons and connectives.

use hornpipe_core::{Binding, ExprId, ExprKind, Primitive, VarId};

use super::Elaborator;
use super::scope::Value;
use crate::Result;
use crate::infer::{ARRAY, BOOL, Meaning, Shape};
use crate::ocaml::ast::{self, ExprKind as Syntax, Label, Logic, Path};

/// Which outcome of a formula the search for failures is after. It may choose the witness of a
/// quantifier that brings that outcome about; any other quantifier must try every value.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Polarity {
    /// A run fails if it is false.
    Asserted,
    /// A run goes on only if it is true.
    Assumed,
    Both,
}

impl Polarity {
    fn negated(self) -> Self {
        match self {
            Self::Asserted => Self::Assumed,
            Self::Assumed => Self::Asserted,
            Self::Both => Self::Both,
        }
    }
}

/// What the terms of a clause need to know, and what they report.
#[derive(Default)]
pub(super) struct ClauseState {
    /// In `ensures`: variables from this one on do not exist before the call.
    pub first_late: Option<VarId>,
    /// What `old` evaluates before the call.
    pub snapshots: Vec<Binding>,
    /// Whether it calls a function, such as an argument, of which nothing is known.
    pub calls_unknown: bool,
}

impl ClauseState {
    pub(super) fn postcondition(first_late: VarId) -> Self {
        Self { first_late: Some(first_late), ..Self::default() }
    }
}

fn is_comparison(operator: ast::Name) -> bool {
    matches!(operator.text, "<" | "<=" | "=" | "<>" | ">=" | ">")
}

impl<'a> Elaborator<'a> {
    /// Elaborates the condition of a clause. Also returns whether it may raise.
    pub(super) fn clause(
        &mut self,
        condition: ast::Expr<'a>,
        polarity: Polarity,
        state: &mut ClauseState,
    ) -> Result<(ExprId, bool)> {
        let start = self.draft.exprs.next_idx();
        let (holds, raises) =
            self.observe(|this| this.in_clause(state, |this| this.formula(condition, polarity)));
        state.calls_unknown =
            self.draft.exprs[start..].iter().any(|expr| matches!(expr.kind, ExprKind::Apply(..)));
        Ok((holds?, raises))
    }

    /// Works with the notations and names that only contracts have.
    pub(super) fn in_clause<T>(
        &mut self,
        state: &mut ClauseState,
        work: impl FnOnce(&mut Self) -> Result<T>,
    ) -> Result<T> {
        self.context.clause = Some(std::mem::take(state));
        let result = self.scoped(|this| {
            if !this.context.scope.values.contains_key("rev") {
                let rev = this.library_value("List", "rev")?;
                this.context.scope.values.insert("rev", Value::Known(rev));
            }
            work(this)
        });
        *state = self.context.clause.take().unwrap_or_default();
        result
    }

    pub(super) fn formula(&mut self, expr: ast::Expr<'a>, polarity: Polarity) -> Result<ExprId> {
        self.at(expr.span, |this| match *expr.kind {
            Syntax::Infix(a, ast::Name { text: operator @ ("&&" | "||"), .. }, b) => {
                let (a, b) = (this.formula(a, polarity)?, this.formula(b, polarity)?);
                Ok(if operator == "&&" { this.and(a, b) } else { this.or(a, b) })
            }
            Syntax::Logic(Logic::Not(a)) => {
                this.formula(a, polarity.negated()).map(|a| this.not(a))
            }
            Syntax::Logic(Logic::Implies(a, b)) => {
                let (a, b) = (this.formula(a, polarity.negated())?, this.formula(b, polarity)?);
                let vacuous = this.bool(true);
                Ok(this.if_else(a, b, vacuous))
            }
            Syntax::Logic(Logic::Equivalent(a, b)) => {
                let (a, b) = (this.formula(a, Polarity::Both)?, this.formula(b, Polarity::Both)?);
                Ok(this.test(Primitive::Equal, a, b))
            }
            Syntax::Logic(Logic::Quantified(quantifier, binders, body)) => {
                this.scoped(|this| this.quantified(quantifier, binders, body, polarity))
            }
            Syntax::If(test, yes, Some(no)) => {
                let test = this.expr(test, BOOL)?;
                let (yes, no) = (this.formula(yes, polarity)?, this.formula(no, polarity)?);
                Ok(this.if_else(test, yes, no))
            }
            _ => this.expr(expr, BOOL),
        })
    }

    /// A formula or `old` inside an ordinary expression.
    pub(super) fn logic_term(&mut self, expr: ast::Expr<'a>, logic: Logic<'a>) -> Result<ExprId> {
        match logic {
            Logic::Old(inner) => self.old(inner),
            Logic::Separate(..) | Logic::PointsTo(..) => self.misplaced_heap(),
            Logic::Wildcard => self.error("syntax error: unexpected `_`"),
            _ => self.formula(expr, Polarity::Both),
        }
    }

    /// The `b` of `a < b < c`, which in a contract means `a < b && b < c`.
    pub(super) fn chain_link(
        &self,
        left: ast::Expr<'a>,
        operator: ast::Name,
    ) -> Option<ast::Expr<'a>> {
        let Syntax::Infix(first, before, middle) = *left.kind else { return None };
        let bare = first.span.start == left.span.start;
        (self.context.clause.is_some() && bare && is_comparison(before) && is_comparison(operator))
            .then_some(middle)
    }

    /// In a contract, `length` measures lists, arrays and strings, unless the program defines it.
    pub(super) fn contract_length(
        &mut self,
        path: Path,
        arguments: &[ast::Argument<'a>],
    ) -> Result<Option<ExprId>> {
        let (Path { modules: [], name: "length", .. }, &[(Label::None, argument)]) =
            (path, arguments)
        else {
            return Ok(None);
        };
        if self.context.clause.is_none() || self.context.scope.values.contains_key("length") {
            return Ok(None);
        }
        let argument = self.infer(argument)?;
        let module = match self.draft.types.shape(self.draft.exprs[argument].ty) {
            Shape::Named(ARRAY, _) => "Array",
            Shape::Named(id, _)
                if matches!(self.draft.types.declarations[id].meaning, Meaning::Base(_)) =>
            {
                "String"
            }
            _ => "List",
        };
        self.call_library(module, "length", &[argument]).map(Some)
    }
}
