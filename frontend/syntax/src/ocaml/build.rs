//! What the grammar's actions do: allocate nodes, and expand the forms that OCaml defines as
//! abbreviations of others.

use bumpalo::Bump;
use hornpipe_logic::{Diagnostic, Span};
use lalrpop_util::ParseError;

use super::ast::*;
use super::lexer::Token;

pub(super) type Fallible<'a, T> = Result<T, ParseError<u32, Token<'a>, Diagnostic>>;

#[derive(Clone, Copy)]
pub(crate) struct Builder<'a> {
    pub arena: &'a Bump,
    pub file: u32,
    /// In order, where each `let[@...]` starts, and where each thing that `[@@...]` follows ends.
    pub attributes: &'a [u32],
}

/// `first`, then `last`.
pub(crate) fn append<T>(mut first: Vec<T>, last: T) -> Vec<T> {
    first.push(last);
    first
}

impl<'a> Builder<'a> {
    pub(crate) fn span(self, start: u32, end: u32) -> Span {
        Span { file: self.file, start, end }
    }

    pub(crate) fn at<Kind>(self, span: Span, kind: Kind) -> Node<'a, Kind> {
        Node { kind: self.arena.alloc(kind), span }
    }

    pub(crate) fn slice<T: Copy>(self, items: &[T]) -> &'a [T] {
        self.arena.alloc_slice_copy(items)
    }

    pub(super) fn error<T>(self, span: Span, message: &str) -> Fallible<'a, T> {
        Err(Diagnostic::new(span, format!("syntax error: {message}")).into())
    }

    pub(super) fn variable(self, path: Path<'a>) -> Expr<'a> {
        self.at(path.span, ExprKind::Variable(path))
    }

    /// The variable that a field or label of this name abbreviates.
    pub(super) fn punned(self, path: Path<'a>) -> Expr<'a> {
        self.variable(Path { modules: &[], ..path })
    }

    pub(super) fn binder(self, name: Name<'a>) -> Pattern<'a> {
        self.at(name.span, PatternKind::Variable(name))
    }

    pub(super) fn call(self, function: Path<'a>, arguments: &[Expr<'a>]) -> ExprKind<'a> {
        let arguments = arguments.iter().map(|argument| (Label::None, *argument));
        ExprKind::Apply(self.variable(function), self.arena.alloc_slice_fill_iter(arguments))
    }

    pub(super) fn apply(
        self,
        head: Expr<'a>,
        arguments: &[Argument<'a>],
    ) -> Fallible<'a, ExprKind<'a>> {
        match (*head.kind, arguments) {
            (ExprKind::Construct(path, None), [(Label::None, argument)])
                if path.span == head.span =>
            {
                Ok(ExprKind::Construct(path, Some(*argument)))
            }
            (ExprKind::Construct(path, None), _) if path.span == head.span => {
                self.error(head.span, &format!("write the arguments as in `{path} (a, b)`"))
            }
            _ => Ok(ExprKind::Apply(head, self.slice(arguments))),
        }
    }

    /// `a.(i)` and `s.[i]` call whatever `Array.get` and `String.get` are in scope.
    pub(super) fn indexed(
        self,
        span: Span,
        module: &'static str,
        name: &'static str,
        operands: &[Expr<'a>],
    ) -> ExprKind<'a> {
        self.call(Path { modules: self.slice(&[module]), name, span }, operands)
    }

    pub(super) fn sequence(self, expressions: &[Expr<'a>]) -> Expr<'a> {
        let (statements, last) = (&expressions[..expressions.len() - 1], expressions.len() - 1);
        let result = expressions[last];
        let Some(first) = statements.first() else { return result };
        let span = Span { start: first.span.start, ..result.span };
        self.at(span, ExprKind::Sequence(self.slice(statements), result))
    }

    pub(super) fn annotated(self, expr: Expr<'a>, ty: Option<Type<'a>>) -> Expr<'a> {
        ty.map_or(expr, |ty| self.at(expr.span, ExprKind::Annotated(expr, ty)))
    }

    pub(super) fn annotated_pattern(self, inner: Pattern<'a>, ty: Option<Type<'a>>) -> Pattern<'a> {
        ty.map_or(inner, |ty| self.at(inner.span, PatternKind::Annotated(inner, ty)))
    }

    pub(super) fn bindings(
        self,
        span: Span,
        recursive: bool,
        each: &[Binding<'a>],
    ) -> Bindings<'a> {
        let has_attribute =
            [span.start, span.end].iter().any(|at| self.attributes.binary_search(at).is_ok());
        Bindings { recursive, has_attribute, each: self.slice(each) }
    }

    /// The value of `let f parameters : result = body`.
    pub(super) fn function(
        self,
        parameters: &[Parameter<'a>],
        result: Option<Type<'a>>,
        body: Expr<'a>,
    ) -> Expr<'a> {
        let span = Span { start: parameters[0].start, ..body.span };
        self.at(span, ExprKind::Fun(self.slice(parameters), self.annotated(body, result)))
    }

    /// `M.N.(body)`
    pub(super) fn open(self, span: Span, modules: &[&'a str], body: Expr<'a>) -> ExprKind<'a> {
        let (name, modules) = (modules[modules.len() - 1], &modules[..modules.len() - 1]);
        let path = Path { modules: self.slice(modules), name, span };
        ExprKind::Open(self.at(span, ModuleKind::Path(path)), body)
    }

    /// `let* p = a and* q = b in body` is `( let* ) (( and* ) a b) (fun (p, q) -> body)`.
    pub(super) fn let_operator(
        self,
        (operator, mut pattern, mut value): (Name<'a>, Pattern<'a>, Expr<'a>),
        others: Vec<(Name<'a>, Pattern<'a>, Expr<'a>)>,
        body: Expr<'a>,
    ) -> ExprKind<'a> {
        for (and, next_pattern, next_value) in others {
            let pair = PatternKind::Tuple(self.slice(&[pattern, next_pattern]));
            pattern = self.at(Span { start: pattern.span.start, ..next_pattern.span }, pair);
            value = self.at(and.span, ExprKind::Paired(value, and, next_value));
        }
        // A `Match_failure` of this function names the place of its body.
        let rest = self.at(body.span, ExprKind::Fun(self.slice(&[pattern.into()]), body));
        self.call(operator.into(), &[value, rest])
    }

    /// The value of `module M parameters : result = body`.
    pub(super) fn functor(
        self,
        parameters: &[FunctorParameter<'a>],
        result: Option<Signature<'a>>,
        body: Module<'a>,
    ) -> Module<'a> {
        let sealed = result.map_or(body, |to| self.at(body.span, ModuleKind::Sealed(body, to)));
        let wrap =
            |inner, parameter: &_| self.at(body.span, ModuleKind::Functor(*parameter, inner));
        parameters.iter().rfold(sealed, wrap)
    }
}
