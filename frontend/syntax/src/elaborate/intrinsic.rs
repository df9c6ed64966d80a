//! Externals. A call of one is expanded in line, with a check of its own if it can fail.

use hornpipe_core::Opaque::*;
use hornpipe_core::Primitive::{self, *};
use hornpipe_core::{
    Binding, CheckKind, Chooser, ConstructorId, ExprId, ExprKind, Integers, Literal, Origin,
    Pattern, VarId,
};
use hornpipe_logic::Span;

use super::Elaborator;
use super::draft::{arm, binder};
use super::scope::Referent;
use crate::infer::{INT, Meaning, STRING, Shape, Ty, UNIT};
use crate::ocaml::ast::{self, Label, TypeKind};
use crate::{Result, unsupported};

#[derive(Clone, Copy)]
pub(super) struct Intrinsic<'a> {
    /// Its name, with its module's.
    pub name: &'a str,
    /// What the library says that it does, such as `%add`.
    pub primitive: &'a str,
    pub arity: usize,
    /// Whether it is known as an external. Through a `val` it is called like any function, after
    /// all its arguments are evaluated from right to left.
    pub is_external: bool,
    declaration: Span,
}

impl Intrinsic<'_> {
    /// Whether a call can be expanded with the arguments in place.
    pub(super) fn expands_in_place(self) -> bool {
        self.is_external || !matches!(self.primitive, "%and" | "%or" | "%pipe" | "%apply")
    }
}

/// What every external of the user's does.
const ANY_VALUE: &str = "%external";

/// The externals that are one primitive of the core language.
fn total(primitive: &str) -> Option<Primitive> {
    Some(match primitive {
        "%add" => Add,
        "%subtract" => Subtract,
        "%multiply" => Multiply,
        "%not" => Not,
        "%less" => Less,
        "%less_equal" => LessEqual,
        "%greater" => Greater,
        "%greater_equal" => GreaterEqual,
        "%compare" => Compare,
        "%identity" => Identity,
        "%event" => Event,
        "%array_length" => ArrayLength,
        "%string_length" => StringLength,
        "%concat" => StringConcat,
        "%unchecked_array_make" => ArrayMake,
        "%unchecked_array_get" => ArrayGet,
        "%unchecked_array_set" => ArraySet,
        "%unchecked_string_get" => StringGet,
        "%unchecked_string_make" => StringMake,
        "%unchecked_string_sub" => StringSub,
        _ => Opaque(match primitive {
            "%land" => Land,
            "%lor" => Lor,
            "%lxor" => Lxor,
            "%lsl" => Lsl,
            "%lsr" => Lsr,
            "%asr" => Asr,
            "%float_add" => FloatAdd,
            "%float_subtract" => FloatSubtract,
            "%float_multiply" => FloatMultiply,
            "%float_divide" => FloatDivide,
            "%float_power" => FloatPower,
            "%float_negate" => FloatNegate,
            "%abs_float" => AbsFloat,
            "%sqrt" => Sqrt,
            "%exp" => Exp,
            "%log" => Log,
            "%sin" => Sin,
            "%cos" => Cos,
            "%tan" => Tan,
            "%asin" => Asin,
            "%acos" => Acos,
            "%atan" => Atan,
            "%log10" => Log10,
            "%atan2" => Atan2,
            "%mod_float" => ModFloat,
            "%round" => Round,
            "%floor" => Floor,
            "%ceil" => Ceil,
            "%float_of_int" => FloatOfInt,
            "%int_of_float" => IntOfFloat,
            "%string_of_int" => StringOfInt,
            "%string_of_float" => StringOfFloat,
            _ => return None,
        }),
    })
}

impl<'a> Elaborator<'a> {
    pub(super) fn external(
        &mut self,
        name: ast::Name<'a>,
        ty: ast::Type<'a>,
        primitive: &'a [u8],
    ) -> Result<()> {
        let scheme = self.declared_scheme(ty)?;
        let arrows = std::iter::successors(Some(ty), |ty| match *ty.kind {
            TypeKind::Arrow(_, _, to) => Some(to),
            _ => None,
        });
        let arity = arrows.count() - 1;
        let primitive = match self.context.origin {
            Origin::Library => str::from_utf8(primitive).unwrap_or_default(),
            _ if name.text == "event" => self.check_event(scheme.ty, arity).map(|()| "%event")?,
            _ if name.text == "free" => self.declare_free(scheme.ty, arity).map(|()| "%free")?,
            _ => self.check_external(scheme.ty, arity, primitive).map(|()| ANY_VALUE)?,
        };
        let intrinsic = Intrinsic {
            name: self.qualified(name.text),
            primitive,
            arity,
            is_external: true,
            declaration: self.here,
        };
        let value = self.value(scheme, Referent::Intrinsic(intrinsic));
        self.define(|scope| _ = scope.values.insert(name.text, value));
        Ok(())
    }

    fn check_event(&mut self, ty: Ty, arity: usize) -> Result<()> {
        let wanted = self.types().arrow(Label::None, STRING, UNIT);
        if arity == 1 && self.types().unify(ty, wanted).is_ok() {
            return Ok(());
        }
        self.error("the external `event` must have the type `string -> unit`")
    }

    fn check_external(&mut self, ty: Ty, arity: usize, primitive: &[u8]) -> Result<()> {
        let (parameters, result) = self.types().uncurry(ty);
        let is_base = match self.types().shape(result) {
            Shape::Named(id, _) => {
                matches!(self.draft.types.declarations[id].meaning, Meaning::Base(_))
            }
            shape => matches!(shape, Shape::Tuple([])),
        };
        let what = match arity {
            0 => return self.error("an external must be a function"),
            // These have a meaning of their own, which is not to give any value.
            _ if primitive != b"%ignore"
                && (primitive.starts_with(b"%") || primitive.starts_with(b"caml_")) =>
            {
                "an external that names one of OCaml's own primitives"
            }
            _ if !is_base || parameters.len() != arity => {
                "an external whose result is not of a base type"
            }
            _ if parameters.iter().any(|(label, _)| label.name().is_some()) => {
                "an external with labels"
            }
            _ => return Ok(()),
        };
        Err(unsupported(self.here, what))
    }

    /// An intrinsic that is not given all its arguments: `fun x y -> intrinsic x y`.
    pub(super) fn intrinsic_value(&mut self, intrinsic: Intrinsic<'a>, ty: Ty) -> Result<ExprId> {
        if intrinsic.takes_format() {
            return self.formatted(intrinsic, &[]);
        }
        let (parameters, result) = self.parameters_for(ty, intrinsic.arity)?;
        let operands = self.vars(&parameters);
        let body = self.expand(intrinsic, &operands, result);
        Ok(if parameters.is_empty() {
            body
        } else {
            self.build(ExprKind::Function(parameters, body), ty)
        })
    }

    /// Variables for the first arguments of a function of type `ty`, and the type that is left.
    pub(super) fn parameters_for(&mut self, ty: Ty, arity: usize) -> Result<(Vec<VarId>, Ty)> {
        let (mut parameters, mut result) = (Vec::new(), ty);
        for _ in 0..arity {
            let Shape::Arrow(_, from, to) = self.types().shape(result) else {
                return Err(unsupported(self.here, "an external whose type a signature hides"));
            };
            parameters.push(self.temporary("operand", from));
            result = to;
        }
        Ok((parameters, result))
    }

    /// A call with all its operands, and a result of type `ty`.
    pub(super) fn expand(
        &mut self,
        intrinsic: Intrinsic<'a>,
        operands: &[ExprId],
        ty: Ty,
    ) -> ExprId {
        if let Some(primitive) = total(intrinsic.primitive) {
            return self.primitive(primitive, operands, ty);
        }
        let expansion = self.expand_direct(intrinsic, operands, ty).unwrap_or_else(|| {
            let mut bindings = Vec::new();
            let shared = self.share_all(operands, &mut bindings);
            let body = self.expand_shared(intrinsic, &shared, ty, &mut bindings);
            self.let_in(bindings, body)
        });
        // A signature may have given `int` an abstract name.
        self.draft.exprs[expansion].ty = ty;
        expansion
    }

    /// The expansions that evaluate each operand once, in the right order.
    fn expand_direct(
        &mut self,
        intrinsic: Intrinsic,
        operands: &[ExprId],
        ty: Ty,
    ) -> Option<ExprId> {
        Some(match (intrinsic.primitive, operands) {
            ("%free", &[cell]) => {
                self.freed(self.type_of(cell));
                self.primitive(Free, operands, ty)
            }
            ("%and", &[a, b]) => self.and(a, b),
            ("%or", &[a, b]) => self.or(a, b),
            ("%equal", &[a, b]) => self.equality(Equal, a, b),
            ("%alike", &[a, b]) => {
                let test = self.test(Equal, a, b);
                self.lookups.push((test, [a, b]));
                test
            }
            ("%same", &[a, b]) => self.equality(Same, a, b),
            ("%unequal" | "%not_same", &[a, b]) => {
                let equal = self.equality(
                    if intrinsic.primitive == "%unequal" { Equal } else { Same },
                    a,
                    b,
                );
                self.not(equal)
            }
            ("%negate", &[a]) => {
                let zero = self.int(0);
                self.primitive(Subtract, &[zero, a], INT)
            }
            ("%succ", &[a]) => self.offset(Add, a, 1),
            ("%pred", &[a]) => self.offset(Subtract, a, 1),
            ("%max_int" | "%min_int", []) => {
                self.draft.integers = Integers::Wrapping;
                self.int(if intrinsic.primitive == "%max_int" {
                    Integers::MAX
                } else {
                    Integers::MIN
                })
            }
            ("%stdout", []) => self.build(ExprKind::Literal(Literal::Int(1)), ty),
            ("%stderr", []) => self.build(ExprKind::Literal(Literal::Int(2)), ty),
            ("%apply", &[function, argument]) | ("%pipe", &[argument, function]) => {
                self.call(function, vec![argument], ty)
            }
            ("%fst" | "%snd", &[pair]) => {
                let part = self.temporary("part", ty);
                let mut parts = vec![Pattern::Any; 2];
                parts[usize::from(intrinsic.primitive == "%snd")] = binder(part);
                let arms = vec![arm(Pattern::Tuple(parts), self.var(part))];
                self.match_with(pair, arms)
            }
            ("%ref", &[value]) => {
                self.build(ExprKind::Construct(self.reference_cell(), vec![value]), ty)
            }
            ("%get", &[cell]) => self.build(ExprKind::GetField(cell, self.reference_cell(), 0), ty),
            ("%set", &[cell, value]) => self.assign_cell(cell, value, ty),
            ("%raise", &[exception]) => {
                let blame = self.blame(CheckKind::Raise, &[]);
                self.build(ExprKind::Raise(exception, blame), ty)
            }
            ("%failwith" | "%invalid_arg", &[message]) => {
                let name =
                    if intrinsic.primitive == "%failwith" { "Failure" } else { "Invalid_argument" };
                let blame = self.blame(CheckKind::Raise, &[]);
                self.raise(name, vec![message], blame, ty)
            }
            ("%ignore", _) => {
                let unit = self.unit();
                self.after(operands, unit)
            }
            ("%exit" | "%read_int" | "%random_bool" | ANY_VALUE, _) => {
                let kind = match intrinsic.primitive {
                    "%exit" => ExprKind::Exit,
                    "%read_int" => ExprKind::Choose(Chooser::ReadInt),
                    "%random_bool" => ExprKind::Choose(Chooser::RandomBool),
                    _ => ExprKind::Choose(Chooser::External(intrinsic.name.into())),
                };
                let result = self.build(kind, ty);
                if intrinsic.primitive == ANY_VALUE {
                    // A reproducer rewrites the declaration.
                    self.draft.exprs[result].span = intrinsic.declaration;
                }
                self.after(operands, result)
            }
            _ => return None,
        })
    }

    /// The expansions that use their operands more than once.
    fn expand_shared(
        &mut self,
        intrinsic: Intrinsic,
        operands: &[ExprId],
        ty: Ty,
        bindings: &mut Vec<Binding>,
    ) -> ExprId {
        match (intrinsic.primitive, operands) {
            ("%min" | "%max", &[a, b]) => {
                let first = self.test(
                    if intrinsic.primitive == "%min" { LessEqual } else { GreaterEqual },
                    a,
                    b,
                );
                self.if_else(first, a, b)
            }
            ("%abs", &[a]) => {
                let zero = self.int(0);
                let (positive, negated) =
                    (self.test(GreaterEqual, a, zero), self.primitive(Subtract, &[zero, a], INT));
                self.if_else(positive, a, negated)
            }
            ("%incr" | "%decr", &[cell]) => {
                let old = self.build(ExprKind::GetField(cell, self.reference_cell(), 0), INT);
                let new = self.offset(
                    if intrinsic.primitive == "%incr" { Add } else { Subtract },
                    old,
                    1,
                );
                self.assign_cell(cell, new, ty)
            }
            ("%divide", &[a, b]) => self.division(Divide, a, b),
            ("%remainder", &[a, b]) => self.division(Remainder, a, b),
            ("%array_get", _) => self.indexing(ArrayGet, ArrayLength, operands, ty, bindings),
            ("%array_set", _) => self.indexing(ArraySet, ArrayLength, operands, ty, bindings),
            ("%string_get", _) => self.indexing(StringGet, StringLength, operands, ty, bindings),
            ("%unsafe_array_get" | "%unsafe_array_set" | "%unsafe_string_get", _) => {
                let checked = match intrinsic.primitive {
                    "%unsafe_array_get" => {
                        self.indexing(ArrayGet, ArrayLength, operands, ty, bindings)
                    }
                    "%unsafe_array_set" => {
                        self.indexing(ArraySet, ArrayLength, operands, ty, bindings)
                    }
                    _ => self.indexing(StringGet, StringLength, operands, ty, bindings),
                };
                // Out of bounds these have no meaning, so there is no exception to handle.
                if let ExprKind::If(_, failure, _) = *self.kind(checked)
                    && let ExprKind::Raise(_, blame) = self.kind(failure)
                {
                    self.draft.exprs[failure].kind = ExprKind::Violate(blame.clone());
                }
                checked
            }
            ("%array_make", &[length, _]) => {
                let made = self.primitive(ArrayMake, operands, ty);
                self.at_least(0, length, ("Array.make", "length"), made, bindings)
            }
            ("%random_int", &[bound]) => self.random_int(bound, bindings),
            (primitive, _) => {
                unreachable!("the library declares `{primitive}`, which has no expansion")
            }
        }
    }

    /// Evaluates operands for their effects alone, then `result`.
    fn after(&mut self, operands: &[ExprId], result: ExprId) -> ExprId {
        let mut statements = Vec::new();
        for operand in operands.iter().rev() {
            match self.kind(*operand) {
                ExprKind::Literal(_) => {}
                ExprKind::Tuple(parts) if parts.is_empty() => {}
                _ => statements.push(self.statement(*operand)),
            }
        }
        self.let_in(statements, result)
    }

    pub(super) fn reference_cell(&self) -> ConstructorId {
        self.library.record("contents")
    }

    fn assign_cell(&mut self, block: ExprId, value: ExprId, ty: Ty) -> ExprId {
        self.build(
            ExprKind::SetField { block, constructor: self.reference_cell(), field: 0, value },
            ty,
        )
    }

    /// A comparison with `[]` or `None` is a match, which is right even if the value holds functions.
    fn equality(&mut self, comparison: Primitive, a: ExprId, b: ExprId) -> ExprId {
        for (value, constant) in [(a, b), (b, a)] {
            if let ExprKind::Construct(id, fields) = self.kind(constant)
                && fields.is_empty()
            {
                let pattern = Pattern::Construct(*id, Vec::new());
                let arms = vec![arm(pattern, self.bool(true)), arm(Pattern::Any, self.bool(false))];
                return self.match_with(value, arms);
            }
        }
        let test = self.test(comparison, a, b);
        if comparison == Equal && self.context.clause.is_some() {
            self.draft.identities.insert(test);
        }
        test
    }
}
