//! The terms of contracts: chains of comparisons, connectives, quantifiers and `old`.

use hornpipe_core::{
    Binding, CheckKind, Chooser, ExprId, ExprKind, Origin, Pattern, Primitive, VarId,
};

use super::Elaborator;
use super::draft::{Effects, arm, binder};
use super::scope::Value;
use crate::infer::{ARRAY, BOOL, INT, Meaning, Shape, Ty};
use crate::ocaml::ast::{self, ExprKind as Syntax, Label, Logic, Path, Quantifier};
use crate::{Result, unsupported};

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
    first_late: Option<VarId>,
    /// What `old` evaluates before the call.
    snapshots: Vec<Binding>,
    /// Whether it calls a function, such as an argument, of which nothing is known.
    pub calls_unknown: bool,
}

impl ClauseState {
    pub(super) fn postcondition(first_late: VarId) -> Self {
        Self { first_late: Some(first_late), ..Self::default() }
    }

    pub(super) fn into_snapshots(self) -> Vec<Binding> {
        self.snapshots
    }
}

type Binder<'a> = (ast::Name<'a>, Option<ast::Type<'a>>);

/// `low <= high`, as the condition of a quantifier implies it.
#[derive(Clone, Copy)]
struct Inequality<'a> {
    low: ast::Expr<'a>,
    high: ast::Expr<'a>,
}

fn is_comparison(operator: ast::Name) -> bool {
    matches!(operator.text, "<" | "<=" | "=" | "<>" | ">=" | ">")
}

fn name_of<'a>(expr: ast::Expr<'a>) -> Option<&'a str> {
    match expr.kind {
        Syntax::Variable(Path { modules: [], name, .. }) => Some(name),
        _ => None,
    }
}

impl<'a> Elaborator<'a> {
    /// Elaborates the condition of a clause.
    pub(super) fn clause(
        &mut self,
        condition: ast::Expr<'a>,
        polarity: Polarity,
        state: &mut ClauseState,
    ) -> Result<(ExprId, Effects)> {
        let start = self.draft.exprs.next_idx();
        self.context.clause = Some(std::mem::take(state));
        let (holds, effects) = self.scoped(|this| {
            if !this.context.scope.values.contains_key("rev") {
                let rev = this.library_value("List", "rev")?;
                this.context.scope.values.insert("rev", Value::Known(rev));
            }
            Ok(this.observe(|this| this.formula(condition, polarity)))
        })?;
        *state = self.context.clause.take().unwrap_or_default();
        let holds = holds?;
        if effects.acts {
            self.here = condition.span;
            return self.error("a contract cannot assign or choose, nor call a function that does");
        }
        state.calls_unknown =
            self.draft.exprs[start..].iter().any(|expr| matches!(expr.kind, ExprKind::Apply(..)));
        Ok((holds, effects))
    }

    fn formula(&mut self, expr: ast::Expr<'a>, polarity: Polarity) -> Result<ExprId> {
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

    fn quantified(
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
            let mut range = Vec::new();
            self.collect_range(quantifier, body, &mut range);
            return self.enumerate(quantifier, &binders, &range, body, polarity);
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

    fn binder_type(&mut self, annotation: Option<ast::Type<'a>>) -> Result<Ty> {
        match annotation {
            Some(annotation) => self.type_expr(annotation),
            None => Ok(self.types().fresh()),
        }
    }

    /// Collects inequalities outside of which `body` cannot decide its quantifier.
    fn collect_range(
        &self,
        quantifier: Quantifier,
        body: ast::Expr<'a>,
        range: &mut Vec<Inequality<'a>>,
    ) {
        match (quantifier, *body.kind) {
            (Quantifier::Forall, Syntax::Logic(Logic::Implies(condition, rest))) => {
                self.collect_range(Quantifier::Exists, condition, range);
                self.collect_range(quantifier, rest, range);
            }
            (Quantifier::Exists, Syntax::Infix(a, ast::Name { text: "&&", .. }, b)) => {
                self.collect_range(quantifier, a, range);
                self.collect_range(quantifier, b, range);
            }
            (Quantifier::Exists, Syntax::Infix(mut left, operator, right)) => {
                if let Some(middle) = self.chain_link(left, operator) {
                    self.collect_range(quantifier, left, range);
                    left = middle;
                }
                if matches!(operator.text, "<" | "<=" | "=") {
                    range.push(Inequality { low: left, high: right });
                }
                if matches!(operator.text, ">" | ">=" | "=") {
                    range.push(Inequality { low: right, high: left });
                }
            }
            _ => {}
        }
    }

    /// Loops over each variable in turn, from its lower to its upper bound.
    fn enumerate(
        &mut self,
        quantifier: Quantifier,
        binders: &[Binder<'a>],
        range: &[Inequality<'a>],
        body: ast::Expr<'a>,
        polarity: Polarity,
    ) -> Result<ExprId> {
        let Some((&(name, annotation), later)) = binders.split_first() else {
            return self.formula(body, polarity);
        };
        let reversed: Vec<_> =
            range.iter().map(|each| Inequality { low: each.high, high: each.low }).collect();
        let (Some(first), Some(last)) =
            (self.bound(&reversed, binders), self.bound(range, binders))
        else {
            let what = format!(
                "in this position, a quantifier with no range such as `0 <= {} < n`",
                name.text
            );
            return Err(unsupported(name.span, &what));
        };
        let ty = self.binder_type(annotation)?;
        self.at(name.span, |this| this.agree("this variable", ty, INT))?;
        let mut limit = Vec::new();
        let (last, var) = (self.share("last", last, &mut limit), self.bind_name(name, INT));
        let here = self.enumerate(quantifier, later, range, body, polarity)?;
        let universal = quantifier == Quantifier::Forall;
        let run = self.recursion(
            if universal { "forall" } else { "exists" },
            (var, first),
            BOOL,
            |this, itself| {
                let counter = this.var(var);
                let (within, next) = (
                    this.test(Primitive::LessEqual, counter, last),
                    this.offset(Primitive::Add, counter, 1),
                );
                let (rest, beyond) = (this.call(itself, vec![next], BOOL), this.bool(universal));
                let all = if universal { this.and(here, rest) } else { this.or(here, rest) };
                this.if_else(within, all, beyond)
            },
        );
        Ok(self.let_in(limit, run))
    }

    /// An upper bound on the first of `binders` that mentions none of them, perhaps by way of the others.
    fn bound(&mut self, range: &[Inequality<'a>], binders: &[Binder<'a>]) -> Option<ExprId> {
        let mut scope = self.context.scope.clone();
        scope.values.extend(
            binders.iter().map(|(name, _)| (name.text, Value::Refused("is not yet bound"))),
        );
        let (mut above, mut next) = (vec![binders[0].0.text], 0);
        while let Some(&variable) = above.get(next) {
            next += 1;
            for high in range
                .iter()
                .filter(|each| name_of(each.low) == Some(variable))
                .map(|each| each.high)
            {
                match name_of(high)
                    .filter(|name| binders.iter().any(|(binder, _)| binder.text == *name))
                {
                    Some(other) => above.extend((!above.contains(&other)).then_some(other)),
                    None => {
                        if let Ok(bound) = self.within(scope.clone(), |this| this.expr(high, INT)) {
                            return Some(bound);
                        }
                    }
                }
            }
        }
        None
    }

    /// The value that `syntax` had before the call.
    fn old(&mut self, syntax: ast::Expr<'a>) -> Result<ExprId> {
        let Some(first_late) = self.context.clause.as_ref().and_then(|state| state.first_late)
        else {
            return self.error("`old` can only be used in `ensures`");
        };
        let (start, first_own) = (self.draft.exprs.next_idx(), self.draft.variables.next_idx());
        let (term, effects) = self.observe(|this| this.infer(syntax));
        let term = term?;
        let mut free: Vec<_> = self.draft.uses(start, self.draft.exprs.next_idx()).collect();
        free.retain(|(_, var)| {
            *var < first_own && self.draft.variables[*var].origin != Origin::Library
        });

        let mut snapshots = Vec::new();
        let value = if free.iter().all(|(_, var)| *var < first_late)
            && !self.draft.types.is_mutable(self.type_of(term))
        {
            let calls = self.draft.exprs[start..]
                .iter()
                .any(|expr| matches!(expr.kind, ExprKind::Apply(..)));
            self.evaluated_before(term, effects.raises || calls, &mut snapshots)
        } else {
            // The term must wait for its variables, so it reads copies of what can change.
            for (reference, var) in free {
                let ty = self.type_of(reference);
                if self.draft.types.is_mutable(ty) || self.is_function(ty) {
                    let copy = self.shallow_copy(var, ty, var < first_late)?;
                    self.draft.exprs[reference].kind =
                        ExprKind::Var(self.hold("old", copy, &mut snapshots));
                }
            }
            term
        };
        if let Some(state) = &mut self.context.clause {
            state.snapshots.extend(snapshots);
        }
        Ok(value)
    }

    /// If `term` is `partial`, its failure is kept until its value is used, as a guard may avoid that.
    fn evaluated_before(
        &mut self,
        term: ExprId,
        partial: bool,
        snapshots: &mut Vec<Binding>,
    ) -> ExprId {
        if !partial {
            return self.share("old", term, snapshots);
        }
        let ty = self.type_of(term);
        let option = self.option_type(ty);
        let (some, none) = (
            self.construct("Some", vec![term], option),
            self.construct("None", Vec::new(), option),
        );
        let attempt = self.build(ExprKind::Try(some, vec![arm(Pattern::Any, none)]), option);
        let (attempt, value) = (self.share("old", attempt, snapshots), self.temporary("old", ty));
        let blame = self.blame(CheckKind::Raise, &[]);
        let arms = vec![
            arm(
                Pattern::Construct(self.library.constructor("Some"), vec![binder(value)]),
                self.var(value),
            ),
            arm(Pattern::Any, self.raise("Exit", Vec::new(), blame, ty)),
        ];
        self.match_with(attempt, arms)
    }

    /// A copy of an array or record whose parts cannot change, if it exists `before` the call.
    fn shallow_copy(&mut self, var: VarId, ty: Ty, before: bool) -> Result<ExprId> {
        let value = self.build(ExprKind::Var(var), ty);
        if let Shape::Named(id, arguments) = self.types().shape(ty)
            && before
        {
            if id == ARRAY && !self.draft.types.is_mutable(arguments[0]) {
                // Filling the copy is no effect that the program could see.
                let effects = self.context.effects;
                let copy = self.call_library("Array", "copy", &[value]);
                self.context.effects = effects;
                return copy;
            }
            if let [record] = self.draft.types.declarations[id].constructors[..] {
                let types = self.types().field_types(record, arguments);
                if !types.iter().any(|ty| self.draft.types.is_mutable(*ty)) {
                    let read =
                        |(field, ty)| self.build(ExprKind::GetField(value, record.id, field), ty);
                    let fields = types.into_iter().enumerate().map(read).collect();
                    return Ok(self.build(ExprKind::Construct(record.id, fields), ty));
                }
            }
        }
        let what =
            format!("an `old` that needs a deep copy of `{}`", self.draft.variables[var].name);
        Err(unsupported(self.here, &what))
    }
}
