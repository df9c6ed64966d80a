//! Applications. Labelled arguments are put in the order of the function's type, so that labels
//! can be forgotten.

use std::collections::VecDeque;

use hornpipe_core::{ExprId, ExprKind};

use super::Elaborator;
use super::scope::{Known, Referent};
use crate::infer::{Shape, Ty};
use crate::ocaml::ast::{self, ExprKind as Syntax, Label};
use crate::{Result, counted};

/// A parameter of the function's type, and what the application gives it.
#[derive(Clone, Copy)]
struct Slot<'a, Given> {
    label: Label<'a>,
    ty: Ty,
    given: Given,
}

#[derive(Clone, Copy)]
enum Supply<'a> {
    Argument(ast::Argument<'a>),
    /// An optional parameter that a later argument passes over.
    Default,
    /// A parameter that the result still takes.
    Omitted,
}

/// Whether OCaml finds the type of `expr` without regard to the one that is expected.
fn is_inferred(expr: ast::Expr) -> bool {
    match *expr.kind {
        Syntax::Variable(_) | Syntax::Apply(..) | Syntax::Infix(..) => true,
        Syntax::Field(..) | Syntax::Annotated(..) => true,
        Syntax::Sequence(_, last) | Syntax::Open(_, last) => is_inferred(last),
        _ => false,
    }
}

pub(super) fn without_annotations(mut expr: ast::Expr) -> (ast::Expr, Vec<ast::Type>) {
    let mut annotations = Vec::new();
    while let Syntax::Annotated(inner, annotation) = *expr.kind {
        annotations.push(annotation);
        expr = inner;
    }
    (expr, annotations)
}

impl<'a> Elaborator<'a> {
    pub(super) fn infix(
        &mut self,
        left: ast::Expr<'a>,
        operator: ast::Name<'a>,
        right: ast::Expr<'a>,
    ) -> Result<ExprId> {
        match self.chain_link(left, operator) {
            Some(middle) => {
                let (first, second) = (self.infer(left)?, self.binary(middle, operator, right)?);
                Ok(self.and(first, second))
            }
            None => self.binary(left, operator, right),
        }
    }

    fn binary(
        &mut self,
        left: ast::Expr<'a>,
        operator: ast::Name<'a>,
        right: ast::Expr<'a>,
    ) -> Result<ExprId> {
        let kind = self.arena.alloc(Syntax::Variable(operator.into()));
        let head = ast::Expr { kind, span: operator.span };
        self.application(head, &[(Label::None, left), (Label::None, right)])
    }

    pub(super) fn paired(
        &mut self,
        left: ast::Expr<'a>,
        operator: ast::Name<'a>,
        right: ast::Expr<'a>,
    ) -> Result<ExprId> {
        let function = self.find_value(operator.into()).and_then(|known| self.reference(known))?;
        let arguments = [(Label::None, left), (Label::None, right)];
        let (mut slots, result) = self.supply(self.type_of(function), &arguments)?;
        let mut bindings = Vec::new();
        for given in slots.iter_mut().filter_map(|slot| slot.given.as_mut()) {
            *given = self.share("operand", *given, &mut bindings);
        }
        let call = self.fill(function, &slots, result);
        Ok(self.let_in(bindings, call))
    }

    pub(super) fn application(
        &mut self,
        head: ast::Expr<'a>,
        arguments: &[ast::Argument<'a>],
    ) -> Result<ExprId> {
        let (bare, annotations) = without_annotations(head);
        if let Syntax::Variable(path) = *bare.kind {
            if annotations.is_empty()
                && let Some(length) = self.contract_length(path, arguments)?
            {
                return Ok(length);
            }
            let known = self.find_in_term(path)?;
            if let Some(expansion) = self.in_place(known, &annotations, arguments)? {
                return Ok(expansion);
            }
            if annotations.is_empty() {
                let function = self.at(head.span, |this| this.reference(known))?;
                return self.apply(function, arguments);
            }
        }
        let function = self.infer(head)?;
        self.apply(function, arguments)
    }

    /// The call of a primitive, where that differs from the call of a function: `&&` may skip an
    /// operand, and `|>` has another order. Annotations of the primitive do not change that.
    fn in_place(
        &mut self,
        known: &Known<'a>,
        annotations: &[ast::Type<'a>],
        arguments: &[ast::Argument<'a>],
    ) -> Result<Option<ExprId>> {
        let intrinsic = match known.referent {
            Referent::Intrinsic(intrinsic) if intrinsic.expands_in_place() => intrinsic,
            _ => return Ok(None),
        };
        if intrinsic.takes_format() {
            return annotations
                .is_empty()
                .then(|| self.formatted(intrinsic, arguments))
                .transpose();
        }
        if !(1..=arguments.len()).contains(&intrinsic.arity)
            || arguments.iter().any(|(label, _)| *label != Label::None)
        {
            return Ok(None);
        }
        let ty = self.types().instantiate(known.scheme);
        for annotation in annotations {
            let written = self.type_expr(*annotation)?;
            self.expect(ty, written)?;
        }
        if let ("%apply", &[(_, function), argument]) | ("%pipe", &[argument, (_, function)]) =
            (intrinsic.primitive, arguments)
            && is_inferred(function)
        {
            return self.application(function, &[argument]).map(Some);
        }
        let (slots, result) = self.supply(ty, arguments)?;
        let mut operands: Vec<_> = slots.iter().filter_map(|slot| slot.given).collect();
        let extra = operands.split_off(intrinsic.arity);
        let ty = self.arrows(&slots[intrinsic.arity..], result);
        let expansion = self.expand(intrinsic, &operands, ty);
        Ok(Some(self.call(expansion, extra, result)))
    }

    pub(super) fn apply(
        &mut self,
        function: ExprId,
        arguments: &[ast::Argument<'a>],
    ) -> Result<ExprId> {
        let (slots, result) = self.supply(self.type_of(function), arguments)?;
        Ok(self.fill(function, &slots, result))
    }

    /// Elaborates the arguments of a function of type `ty`. Returns the type left after the slots.
    fn supply(
        &mut self,
        ty: Ty,
        arguments: &[ast::Argument<'a>],
    ) -> Result<(Vec<Slot<'a, Option<ExprId>>>, Ty)> {
        let (assigned, result) = self.assign(ty, arguments)?;
        let mut slots = Vec::new();
        for Slot { label, ty, given } in assigned {
            let given = match given {
                Supply::Argument((Label::Named(_), argument)) if label.is_optional() => {
                    let inner = self.types().fresh();
                    let option = self.option_type(inner);
                    self.expect(option, ty)?;
                    let value = self.argument(argument, inner)?;
                    Some(self.construct("Some", vec![value], ty))
                }
                Supply::Argument((_, argument)) => Some(self.argument(argument, ty)?),
                Supply::Default => Some(self.construct("None", Vec::new(), ty)),
                Supply::Omitted => None,
            };
            slots.push(Slot { label, ty, given });
        }
        Ok((slots, result))
    }

    /// Decides which parameter each argument is for.
    fn assign(
        &mut self,
        function: Ty,
        arguments: &[ast::Argument<'a>],
    ) -> Result<(Vec<Slot<'a, Supply<'a>>>, Ty)> {
        let positional = self.may_omit_labels(function, arguments);
        let (mut pending, mut slots, mut rest) =
            (VecDeque::from(arguments.to_vec()), Vec::new(), function);
        while let Some(&(first, argument)) = pending.front() {
            let (label, (ty, result)) = match self.types().shape(rest) {
                Shape::Arrow(label, ..) if label != first && self.types().is_guess(rest) => {
                    let [ty] = self.types().show([function]);
                    return self.error(format!(
                        "other calls give this function the type `{ty}`; its labels can come in \
                         another order only if it has an annotation"
                    ));
                }
                Shape::Arrow(label, from, to) => (label, (from, to)),
                Shape::Unknown(_) => {
                    let ends = self.expect_arrow(first, rest)?;
                    self.types().mark_as_guess(rest);
                    (first, ends)
                }
                _ => return self.surplus(function, slots.len(), (first, argument)),
            };
            let wanted = if positional && !label.is_optional() { None } else { label.name() };
            let given = match pending.iter().position(|(label, _)| label.name() == wanted) {
                Some(position) => Supply::Argument(pending.remove(position).expect("it was found")),
                None if label.is_optional() && pending.iter().any(|(l, _)| *l == Label::None) => {
                    Supply::Default
                }
                None => Supply::Omitted,
            };
            slots.push(Slot { label, ty, given });
            rest = result;
        }
        Ok((slots, rest))
    }

    /// OCaml lets a full application go without labels.
    fn may_omit_labels(&mut self, function: Ty, arguments: &[ast::Argument]) -> bool {
        let (parameters, result) = self.types().uncurry(function);
        let required = parameters.iter().filter(|(label, _)| !label.is_optional()).count();
        required == arguments.len()
            && arguments.iter().all(|(label, _)| *label == Label::None)
            && !matches!(self.types().shape(result), Shape::Unknown(_))
    }

    fn surplus<T>(
        &mut self,
        function: Ty,
        taken: usize,
        (label, argument): ast::Argument,
    ) -> Result<T> {
        let [ty] = self.types().show([function]);
        if taken == 0 {
            return self
                .error(format!("a value of type `{ty}` is not a function, and cannot be applied"));
        }
        if label != Label::None {
            self.here = argument.span;
            return self.error(format!("a function of type `{ty}` takes no argument `{label}`"));
        }
        let most = counted(taken, "argument");
        self.error(format!(
            "a function of type `{ty}` is applied to more than {most}; is a `;` missing?"
        ))
    }

    fn arrows<Given>(&mut self, slots: &[Slot<'a, Given>], result: Ty) -> Ty {
        slots.iter().rfold(result, |to, slot| self.types().arrow(slot.label, slot.ty, to))
    }

    /// Applies `function` to the slots, with a closure for each that is omitted.
    fn fill(&mut self, function: ExprId, slots: &[Slot<'a, Option<ExprId>>], result: Ty) -> ExprId {
        let gap = slots.iter().position(|slot| slot.given.is_none()).unwrap_or(slots.len());
        // Optional arguments alone are not applied yet, nor even evaluated.
        let waits = gap < slots.len() && slots[..gap].iter().all(|slot| slot.label.is_optional());
        let (ready, waiting) = slots[..gap].split_at(if waits { 0 } else { gap });
        let ty = self.arrows(&slots[ready.len()..], result);
        let applied = self.call(function, ready.iter().filter_map(|slot| slot.given).collect(), ty);
        let Some((omitted, later)) = slots[gap..].split_first() else { return applied };

        // Like OCaml, evaluate what was given at once, the function first and then from left to right.
        let mut bindings = Vec::new();
        let function = self.share("function", applied, &mut bindings);
        let mut later = later.to_vec();
        for given in later.iter_mut().filter_map(|slot| slot.given.as_mut()) {
            *given = self.share("argument", *given, &mut bindings);
        }
        let parameter = self.temporary(omitted.label.name().unwrap_or("argument"), omitted.ty);
        let filled = Slot { given: Some(self.var(parameter)), ..*omitted };
        let body = self.fill(function, &[waiting, &[filled], &later].concat(), result);
        let ty = self.draft.types.arrow(omitted.label, omitted.ty, self.draft.exprs[body].ty);
        let closure = self.build(ExprKind::Function(vec![parameter], body), ty);
        self.let_in(bindings, closure)
    }

    /// Like [`Self::expr`], but a function loses its leading optional parameters where a plain one
    /// is expected.
    pub(super) fn argument(&mut self, argument: ast::Expr<'a>, expected: Ty) -> Result<ExprId> {
        let plain = matches!(self.types().shape(expected), Shape::Arrow(Label::None, ..));
        if !plain || !is_inferred(argument) {
            return self.expr(argument, expected);
        }
        let mut function = self.infer(argument)?;
        self.at(argument.span, |this| {
            let (mut ty, mut defaults) = (this.type_of(function), Vec::new());
            while let Shape::Arrow(Label::Optional(_), option, rest) = this.types().shape(ty) {
                defaults.push(this.construct("None", Vec::new(), option));
                ty = rest;
            }
            if let Shape::Arrow(Label::None, from, to) = this.types().shape(ty)
                && !defaults.is_empty()
            {
                let mut bindings = Vec::new();
                let shared = this.share("function", function, &mut bindings);
                let parameter = this.temporary("argument", from);
                defaults.push(this.var(parameter));
                let body = this.call(shared, defaults, to);
                let closure = this.lambda(vec![parameter], body);
                function = this.let_in(bindings, closure);
            }
            this.expect(this.type_of(function), expected)?;
            Ok(function)
        })
    }
}
