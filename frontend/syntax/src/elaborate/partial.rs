//! The externals that can fail, each with the check that guards it.

use hornpipe_core::Primitive::{self, *};
use hornpipe_core::{Binding, CheckKind, Chooser, ExprId, ExprKind, Literal};

use super::Elaborator;
use crate::infer::{INT, Ty};

impl Elaborator<'_> {
    fn literal_int(&self, expr: ExprId) -> Option<i64> {
        match self.kind(expr) {
            ExprKind::Literal(Literal::Int(value)) => Some(*value),
            _ => None,
        }
    }

    pub(super) fn division(&mut self, operation: Primitive, a: ExprId, b: ExprId) -> ExprId {
        let result = self.primitive(operation, &[a, b], INT);
        if self.literal_int(b).is_some_and(|divisor| divisor != 0) {
            return result;
        }
        let (zero, blame) = (self.int(0), self.blame(CheckKind::DivisionByZero, &[]));
        let (bad, failure) =
            (self.test(Equal, b, zero), self.raise("Division_by_zero", Vec::new(), blame, INT));
        self.if_else(bad, failure, result)
    }

    /// `index < 0 || index >= limit`
    fn outside(&mut self, index: ExprId, limit: ExprId) -> ExprId {
        let zero = self.int(0);
        let (below, above) = (self.test(Less, index, zero), self.test(GreaterEqual, index, limit));
        self.or(below, above)
    }

    pub(super) fn indexing(
        &mut self,
        access: Primitive,
        measure: Primitive,
        operands: &[ExprId],
        ty: Ty,
        bindings: &mut Vec<Binding>,
    ) -> ExprId {
        let index = self.hold("index", operands[1], bindings);
        let length = self.primitive(measure, &operands[..1], INT);
        let length = self.hold("length", length, bindings);
        let blame =
            self.blame(CheckKind::IndexOutOfBounds, &[("index", index), ("length", length)]);
        let (message, length) = (self.string(b"index out of bounds"), self.var(length));
        let (bad, failure) = (
            self.outside(operands[1], length),
            self.raise("Invalid_argument", vec![message], blame, ty),
        );
        let result = self.primitive(access, operands, ty);
        self.if_else(bad, failure, result)
    }

    /// `result`, unless an argument of a library function is below `least`.
    pub(super) fn at_least(
        &mut self,
        least: i64,
        argument: ExprId,
        (function, parameter): (&str, &str),
        result: ExprId,
        bindings: &mut Vec<Binding>,
    ) -> ExprId {
        if self.literal_int(argument).is_some_and(|value| value >= least) {
            return result;
        }
        let held = self.hold(parameter, argument, bindings);
        let blame = self.blame(CheckKind::Library(function.into()), &[(parameter, held)]);
        let (least, message) = (self.int(least), self.string(function.as_bytes()));
        let failure = self.raise("Invalid_argument", vec![message], blame, self.type_of(result));
        let bad = self.test(Less, argument, least);
        self.if_else(bad, failure, result)
    }

    pub(super) fn random_int(&mut self, bound: ExprId, bindings: &mut Vec<Binding>) -> ExprId {
        let any = self.build(ExprKind::Choose(Chooser::RandomInt), INT);
        if self.literal_int(bound) == Some(0) {
            return any;
        }
        let mut choice = Vec::new();
        let chosen = self.share("chosen", any, &mut choice);
        let zero = self.int(0);
        let (above, below) =
            (self.test(GreaterEqual, chosen, zero), self.test(Less, chosen, bound));
        let (good, discard) = (self.and(above, below), self.build(ExprKind::Discard, INT));
        let in_range = self.if_else(good, chosen, discard);
        let result = self.let_in(choice, in_range);
        self.at_least(1, bound, ("Random.int", "bound"), result, bindings)
    }
}
