//! Expressions: the dispatch on their forms, variables, and control flow.

use hornpipe_core::{CheckKind, ExprId, ExprKind, Integers, Literal, Primitive, Variable};

use super::Elaborator;
use super::apply::without_annotations;
use super::binding::Step;
use super::scope::{Known, Referent};
use crate::Result;
use crate::infer::{BOOL, CHAR, FLOAT, INT, STRING, Shape, Ty, UNIT};
use crate::ocaml::ast::{self, Constant, ExprKind as Syntax, Label};

/// The call with which a loop over a range goes round again.
pub(super) struct LoopStep {
    pub again: ExprId,
    pub counter: ExprId,
    pub last: ExprId,
    /// The loop's value once it has passed `last`.
    pub stop: ExprId,
}

pub(super) fn literal(constant: Constant) -> (Literal, Ty) {
    match constant {
        Constant::Int(value) => (Literal::Int(value), INT),
        Constant::Bool(value) => (Literal::Bool(value), BOOL),
        Constant::Char(code) => (Literal::Int(code.into()), CHAR),
        Constant::Float(value) => (Literal::Float(value), FLOAT),
        Constant::String(bytes) => (Literal::String(bytes.into()), STRING),
    }
}

impl<'a> Elaborator<'a> {
    /// Elaborates an expression that may have any type.
    pub(super) fn infer(&mut self, expr: ast::Expr<'a>) -> Result<ExprId> {
        let ty = self.types().fresh();
        self.expr(expr, ty)
    }

    /// Elaborates an expression that must have the type `expected`.
    pub(super) fn expr(&mut self, expr: ast::Expr<'a>, expected: Ty) -> Result<ExprId> {
        let elaborated = self.expr_or_inline_record(expr, expected)?;
        if self.draft.types.is_inline_record(expected) {
            self.here = expr.span;
            return self.error("an inline record cannot be used apart from its constructor");
        }
        Ok(elaborated)
    }

    pub(super) fn expr_or_inline_record(
        &mut self,
        expr: ast::Expr<'a>,
        expected: Ty,
    ) -> Result<ExprId> {
        self.at(expr.span, |this| {
            let elaborated = this.form(expr, expected)?;
            this.expect(this.type_of(elaborated), expected)?;
            Ok(elaborated)
        })
    }

    /// Each form may use `expected` as a hint, and leaves it to the caller to enforce it.
    fn form(&mut self, expr: ast::Expr<'a>, expected: Ty) -> Result<ExprId> {
        match *expr.kind {
            Syntax::Constant(constant) => {
                let (literal, ty) = literal(constant);
                Ok(self.build(ExprKind::Literal(literal), ty))
            }
            Syntax::Variable(_) if self.context.clause.is_some() && self.is_heap_atom(expr) => {
                self.misplaced_heap()
            }
            Syntax::Variable(path) => self.find_value(path).and_then(|known| self.reference(known)),
            Syntax::Apply(head, arguments) => self.application(head, arguments),
            Syntax::Infix(left, operator, right) => self.infix(left, operator, right),
            Syntax::Paired(left, operator, right) => self.paired(left, operator, right),
            Syntax::Fun(parameters, body) => self.fun(parameters, body, expected),
            Syntax::Function(cases) => self.function(cases, expected),
            Syntax::Let(..)
            | Syntax::Sequence(..)
            | Syntax::LetModule(..)
            | Syntax::LetException(..)
            | Syntax::Open(..) => self.scoped(|this| this.block(expr, expected)),
            Syntax::If(test, yes, no) => self.conditional(test, yes, no, expected),
            Syntax::Match(value, cases) => self.match_expr(value, cases, expected),
            Syntax::Try(body, cases) => self.try_expr(body, cases, expected),
            Syntax::While(test, body) => self.while_loop(test, body),
            Syntax::For(for_loop) => self.for_loop(for_loop),
            Syntax::Assert(condition) => self.assertion(condition, expected),
            Syntax::Lazy(body) => self.lazy(body),
            Syntax::Tuple(parts) => self.tuple_expr(parts, expected),
            Syntax::List(elements, tail) => self.list(elements, tail, expected),
            Syntax::Array(elements) => self.array(elements, expected),
            Syntax::Construct(path, argument) => self.constructor_expr(path, argument, expected),
            Syntax::Record(base, fields) => self.record(base, fields, expected),
            Syntax::Field(record, label) => self.get_field(record, label),
            Syntax::SetField(record, label, value) => self.set_field(record, label, value),
            Syntax::Annotated(inner, annotation) => {
                let ty = self.type_expr(annotation)?;
                self.argument(inner, ty)
            }
            Syntax::Logic(logic) => self.logic_term(expr, logic),
        }
    }

    fn lazy(&mut self, body: ast::Expr<'a>) -> Result<ExprId> {
        let value = self.infer(body)?;
        let is_ready = match *without_annotations(body).0.kind {
            // Unless an annotation has made it a call that leaves out optional arguments.
            Syntax::Variable(path) => {
                let types = [self.find_value(path)?.scheme.ty, self.type_of(value)];
                let shapes = types.map(|ty| self.types().shape(ty));
                !matches!(
                    shapes,
                    [Shape::Arrow(Label::Optional(_), ..), Shape::Arrow(Label::None, ..)]
                )
            }
            Syntax::Constant(_) | Syntax::Fun(..) | Syntax::Function(_) => true,
            kind => matches!(
                kind,
                Syntax::Construct(_, None) | Syntax::Tuple([]) | Syntax::List([], None)
            ),
        };
        if is_ready {
            return self.call_library("Lazy", "from_val", &[value]);
        }
        let parameter = self.temporary("_", UNIT);
        let compute = self.lambda(vec![parameter], value);
        self.call_library("Lazy", "from_fun", &[compute])
    }

    /// A use of a value, at a fresh instance of its type.
    pub(super) fn reference(&mut self, known: &Known<'a>) -> Result<ExprId> {
        let ty = self.types().instantiate(known.scheme);
        match known.referent {
            Referent::Variable(var) => Ok(self.build(ExprKind::Var(var), ty)),
            Referent::Alias(alias) => Ok(self.use_alias(alias, ty)),
            Referent::Intrinsic(intrinsic) => self.intrinsic_value(intrinsic, ty),
        }
    }

    /// A run of `let`s and statements, which becomes one flat `Let` however long it is.
    fn block(&mut self, mut expr: ast::Expr<'a>, expected: Ty) -> Result<ExprId> {
        let (whole, mut steps) = (self.here, Vec::new());
        loop {
            self.here = expr.span;
            expr = match *expr.kind {
                Syntax::Let(bindings, body) => {
                    self.local_bindings(bindings, &mut steps)?;
                    body
                }
                Syntax::Sequence(statements, result) => {
                    for statement in statements {
                        let statement = self.infer(*statement)?;
                        steps.push(Step::Bind(self.statement(statement)));
                    }
                    result
                }
                Syntax::LetModule(name, module, body) => {
                    let module = self.local_module(name.text, module, &mut steps)?;
                    self.context.scope.modules.insert(name.text, module);
                    body
                }
                Syntax::LetException(syntax, body) => {
                    steps.push(Step::Bind(self.local_exception(&syntax)?));
                    body
                }
                Syntax::Open(module, body) => {
                    let module = self.local_module("_", module, &mut steps)?;
                    let contents = self.contents(module)?;
                    self.context.scope.open(&contents);
                    body
                }
                _ => break,
            };
        }
        let result = self.expr(expr, expected)?;
        self.here = whole;
        Ok(self.after_steps(steps, result))
    }

    fn conditional(
        &mut self,
        test: ast::Expr<'a>,
        yes: ast::Expr<'a>,
        no: Option<ast::Expr<'a>>,
        expected: Ty,
    ) -> Result<ExprId> {
        let test = self.expr(test, BOOL)?;
        let (yes, no) = match no {
            Some(no) => (self.expr(yes, expected)?, self.expr(no, expected)?),
            None => (self.expr(yes, UNIT)?, self.unit()),
        };
        Ok(self.if_else(test, yes, no))
    }

    fn assertion(&mut self, condition: ast::Expr<'a>, expected: Ty) -> Result<ExprId> {
        let never = matches!(condition.kind, Syntax::Constant(Constant::Bool(false)));
        let condition = self.expr(condition, BOOL)?;
        let (location, blame) = (self.location(self.here), self.blame(CheckKind::Assertion, &[]));
        let ty = if never { expected } else { UNIT };
        let failure = self.raise("Assert_failure", vec![location], blame, ty);
        if never {
            return Ok(failure);
        }
        let unit = self.unit();
        Ok(self.if_else(condition, unit, failure))
    }

    /// `if test then (body; again)`
    fn iteration(&mut self, test: ExprId, body: ExprId, again: ExprId) -> ExprId {
        let (body, stop) = (self.statement(body), self.unit());
        let go_on = self.let_in(vec![body], again);
        self.if_else(test, go_on, stop)
    }

    fn while_loop(&mut self, test: ast::Expr<'a>, body: ast::Expr<'a>) -> Result<ExprId> {
        let (test, body) = (self.expr(test, BOOL)?, self.infer(body)?);
        let (parameter, unit) = (self.temporary("_", UNIT), self.unit());
        Ok(self.recursion(Variable::WHILE, (parameter, unit), UNIT, |this, itself| {
            let again = this.call(itself, vec![unit], UNIT);
            this.iteration(test, body, again)
        }))
    }

    fn for_loop(&mut self, syntax: ast::ForLoop<'a>) -> Result<ExprId> {
        let (first, last) = (self.expr(syntax.first, INT)?, self.expr(syntax.last, INT)?);
        let mut bounds = Vec::new();
        let first = self.share("first", first, &mut bounds);
        let last = self.share("last", last, &mut bounds);
        let (var, body) = self
            .scoped(|this| Ok((this.bind_name(syntax.counter, INT), this.infer(syntax.body)?)))?;
        let (within, direction) = match syntax.upwards {
            true => (Primitive::LessEqual, Primitive::Add),
            false => (Primitive::GreaterEqual, Primitive::Subtract),
        };
        let run = self.recursion(Variable::FOR, (var, first), UNIT, |this, itself| {
            let counter = this.var(var);
            let (test, next) =
                (this.test(within, counter, last), this.offset(direction, counter, 1));
            let again = this.call(itself, vec![next], UNIT);
            let stop = this.unit();
            this.loop_steps.push(LoopStep { again, counter, last, stop });
            this.iteration(test, body, again)
        });
        Ok(self.let_in(bounds, run))
    }

    /// Where integers wrap, a loop up to `max_int` must stop before it counts past its bound.
    pub(super) fn stop_loops_at_overflow(&mut self) {
        if self.draft.integers == Integers::Wrapping {
            for LoopStep { again, counter, last, stop } in std::mem::take(&mut self.loop_steps) {
                self.replace(again, |this, again| {
                    let done = this.test(Primitive::Equal, counter, last);
                    this.if_else(done, stop, again)
                });
            }
        }
    }

    /// The arrow that `expected` must be, as the types of its parameter and its result.
    pub(super) fn expect_arrow(&mut self, label: Label<'a>, expected: Ty) -> Result<(Ty, Ty)> {
        let mut from = self.types().fresh();
        if label.is_optional() {
            from = self.option_type(from);
        }
        let to = self.types().fresh();
        let arrow = self.types().arrow(label, from, to);
        self.agree("this function", arrow, expected)?;
        Ok((from, to))
    }
}
