//! Operator precedence. The grammar reads operands and operators in a row, and a [`Pending`]
//! stack gives them their shape.

use hornpipe_core::Integers;
use hornpipe_logic::Span;

use super::ast::{Constant, Expr, ExprKind, Logic, Name, Pattern, PatternKind};
use super::build::Builder;

/// What the grammar calls the `<->`, `**` and `|->` of contracts. No operator of OCaml has a space.
pub(super) const EQUIVALENCE: &str = " <->";
pub(super) const SEPARATION: &str = " **";
pub(super) const POINTS_TO: &str = " |->";

/// From loose to tight.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Level {
    Implication,
    Assignment,
    Alternative,
    Comma,
    Or,
    And,
    Separation,
    Not,
    PointsTo,
    Comparison,
    Append,
    Cons,
    Sum,
    Product,
    Power,
    Sign,
}

impl Level {
    fn of_infix(operator: &str) -> Self {
        match operator {
            "->" | EQUIVALENCE => Self::Implication,
            ":=" => Self::Assignment,
            "|" => Self::Alternative,
            "," => Self::Comma,
            "||" | "or" => Self::Or,
            "&&" | "&" => Self::And,
            SEPARATION => Self::Separation,
            POINTS_TO => Self::PointsTo,
            "::" => Self::Cons,
            "mod" | "land" | "lor" | "lxor" => Self::Product,
            "lsl" | "lsr" | "asr" => Self::Power,
            _ => match operator.as_bytes() {
                [b'*', b'*', ..] => Self::Power,
                [b'*' | b'/' | b'%', ..] => Self::Product,
                [b'+' | b'-', ..] => Self::Sum,
                [b'@' | b'^', ..] => Self::Append,
                _ => Self::Comparison,
            },
        }
    }

    fn associates_left(self) -> bool {
        matches!(self, Self::Alternative | Self::Comparison | Self::Sum | Self::Product)
    }
}

/// An expression or a pattern.
pub(super) trait Operand<'a>: Copy {
    /// Applies an operator to `operands`: one if it is prefix, and any number if it is `,` or `::`.
    fn combine(b: Builder<'a>, operator: Name<'a>, level: Level, operands: &[Self]) -> Self;
}

/// Operators that wait for their last operand, from loose to tight.
pub(crate) struct Pending<'a, T> {
    /// Each operator, with the position in `operands` of its first one.
    operators: Vec<(Name<'a>, Level, usize)>,
    operands: Vec<T>,
}

impl<T> Default for Pending<'_, T> {
    fn default() -> Self {
        Self { operators: Vec::new(), operands: Vec::new() }
    }
}

impl<'a, T: Operand<'a>> Pending<'a, T> {
    pub(super) fn prefix(mut self, operator: Name<'a>) -> Self {
        let level = if operator.text == "not" { Level::Not } else { Level::Sign };
        self.operators.push((operator, level, self.operands.len()));
        self
    }

    pub(super) fn infix(mut self, b: Builder<'a>, left: T, operator: Name<'a>) -> Self {
        let level = Level::of_infix(operator.text);
        let left = self.reduce(b, left, |top| top > level || top == level && top.associates_left());
        let continues_row = matches!(level, Level::Comma | Level::Cons)
            && self.operators.last().is_some_and(|(_, top, _)| *top == level);
        if !continues_row {
            self.operators.push((operator, level, self.operands.len()));
        }
        self.operands.push(left);
        self
    }

    pub(super) fn finish(mut self, b: Builder<'a>, last: T) -> T {
        self.reduce(b, last, |_| true)
    }

    fn reduce(&mut self, b: Builder<'a>, mut last: T, applies: impl Fn(Level) -> bool) -> T {
        while let Some((operator, level, first)) = self.operators.pop_if(|top| applies(top.1)) {
            self.operands.push(last);
            last = T::combine(b, operator, level, &self.operands[first..]);
            self.operands.truncate(first);
        }
        last
    }
}

/// The constant that a sign before `constant` makes, if it is a number of the right kind.
pub(super) fn signed<'a>(sign: &str, constant: Constant<'a>) -> Option<Constant<'a>> {
    match (sign, constant) {
        ("-", Constant::Int(value)) => Some(Constant::Int(Integers::truncate(-value))),
        ("-" | "-.", Constant::Float(value)) => Some(Constant::Float(-value)),
        ("+", Constant::Int(_)) | ("+" | "+.", Constant::Float(_)) => Some(constant),
        _ => None,
    }
}

impl<'a> Operand<'a> for Expr<'a> {
    fn combine(b: Builder<'a>, operator: Name<'a>, level: Level, operands: &[Self]) -> Self {
        let (first, last) = (operands[0], operands[operands.len() - 1]);
        let span = Span { start: first.span.start.min(operator.span.start), ..last.span };
        let kind = match level {
            Level::Comma => ExprKind::Tuple(b.slice(operands)),
            Level::Cons => ExprKind::List(b.slice(&operands[..operands.len() - 1]), Some(last)),
            Level::Separation => ExprKind::Logic(Logic::Separate(first, last)),
            Level::PointsTo => ExprKind::Logic(Logic::PointsTo(first, last)),
            Level::Not => ExprKind::Logic(Logic::Not(last)),
            Level::Implication if operator.text == "->" => {
                ExprKind::Logic(Logic::Implies(first, last))
            }
            Level::Implication => ExprKind::Logic(Logic::Equivalent(first, last)),
            Level::Sign => {
                if let ExprKind::Constant(constant) = *last.kind
                    && let Some(constant) = signed(operator.text, constant)
                {
                    ExprKind::Constant(constant)
                } else {
                    let text = b.arena.alloc_str(&format!("~{}", operator.text));
                    b.call(Name { text, ..operator }.into(), operands)
                }
            }
            _ => ExprKind::Infix(first, operator, last),
        };
        b.at(span, kind)
    }
}

impl<'a> Operand<'a> for Pattern<'a> {
    fn combine(b: Builder<'a>, _: Name<'a>, level: Level, operands: &[Self]) -> Self {
        let (first, last) = (operands[0], operands[operands.len() - 1]);
        let kind = match level {
            Level::Comma => PatternKind::Tuple(b.slice(operands)),
            Level::Cons => PatternKind::List(b.slice(&operands[..operands.len() - 1]), Some(last)),
            _ => PatternKind::Or(first, last),
        };
        b.at(Span { start: first.span.start, ..last.span }, kind)
    }
}
