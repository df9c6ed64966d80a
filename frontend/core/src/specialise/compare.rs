//! Equality and order. Where terms cannot tell, the answer is left open.

use hornpipe_logic::heap::nil;
use hornpipe_logic::{Op, Term};

use super::graph::Path;
use super::layout::Layout;
use super::value::{Functions, Kind, Value};
use super::{Result, Specialiser};
use crate::{Primitive, Type, TypeId};

/// How cells are compared.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Cells {
    ByAddress,
    ByContent,
}

impl Specialiser<'_> {
    pub(super) fn equal(
        &mut self,
        a: &Value,
        b: &Value,
        cells: Cells,
        path: &mut Path,
    ) -> Result<Term> {
        let (a, b) = (&self.content(a, path), &self.content(b, path));
        let mut conjuncts = Vec::new();
        match (&a.kind, &b.kind) {
            (Kind::Block(left, _), Kind::Block(right, _)) if left != right => {
                return Ok(false.into());
            }
            (Kind::Block(_, left), Kind::Block(_, right)) => {
                for (left, right) in left.iter().zip(right.iter()) {
                    conjuncts.push(self.equal(left, right, cells, path)?);
                }
            }
            (Kind::Block(Some(constructor), parts), _) => {
                conjuncts.push(self.has_constructor(b, *constructor, path)?);
                for (position, part) in parts.iter().enumerate() {
                    let other = self.read(b, *constructor, position, None, path)?;
                    conjuncts.push(self.equal(part, &other, cells, path)?);
                }
                // One equation says the same, and is easier to use.
                if let Some(equation) = self.equation(a, b, cells) {
                    return Ok(equation);
                }
            }
            (_, Kind::Block(Some(_), _)) => return self.equal(b, a, cells, path).map(flipped),
            _ => match self.equation(a, b, cells) {
                Some(equation) => return Ok(equation),
                None if cells == Cells::ByContent => return self.open_comparison(a.ty, path),
                None => return Ok(self.graph.any_truth(path)),
            },
        }
        Ok(Term::and(conjuncts))
    }

    /// The equation between the terms of `a` and `b`, if it means that they are equal.
    fn equation(&mut self, a: &Value, b: &Value, cells: Cells) -> Option<Term> {
        let is_told = self.is_immediate(a)
            || self.is_immediate(b)
            || self.layouts.is_exact(a.ty)
                && (cells == Cells::ByAddress || !self.layouts.holds_cells(a.ty));
        if !is_told || self.layouts.of(a.ty) == Layout::Nothing {
            return None;
        }
        let terms = self.flatten(a).into_iter().zip(self.flatten(b));
        Some(Term::and(terms.map(|(a, b)| a.equals(&b))))
    }

    /// Whether `value` is known not to be a block.
    fn is_immediate(&mut self, value: &Value) -> bool {
        match (&value.kind, self.layouts.of(value.ty), &self.layouts.types[value.ty]) {
            (_, _, Type::Int | Type::Char | Type::Bool) => true,
            (Kind::Block(_, parts), ..) => parts.is_empty(),
            (Kind::Term(term), Layout::Cell { .. } | Layout::Link(..), _) => *term == nil(),
            (Kind::Term(term), Layout::Data(_), Type::Data(data, _)) => {
                matches!(term.as_app(), Some((Op::Construct(known), _))
                    if self.layouts.types.datatypes[*data].constructors[known.index as usize].fields.is_empty())
                    || self.layouts.constructors(*data).1.is_empty()
            }
            _ => false,
        }
    }

    /// `a == b`
    pub(super) fn same(&mut self, a: &Value, b: &Value, path: &mut Path) -> Result<Term> {
        let identity = |value: &Value| match &value.kind {
            Kind::Block(_, parts) => {
                parts.iter().find(|it| matches!(it.kind, Kind::Field(_))).cloned()
            }
            _ => None,
        };
        let is_cell = matches!(self.layouts.of(a.ty), Layout::Cell { .. });
        match (identity(a), identity(b)) {
            (Some(left), Some(right)) => Ok((left == right).into()),
            _ if is_cell || self.is_immediate(a) || self.is_immediate(b) => {
                self.equal(a, b, Cells::ByAddress, path)
            }
            _ => Ok(self.graph.any_truth(path)),
        }
    }

    /// `a < b` and the like, or `compare a b`, which has type `ty`.
    pub(super) fn order(
        &mut self,
        primitive: Primitive,
        a: &Value,
        b: &Value,
        ty: TypeId,
        path: &mut Path,
    ) -> Result<Value> {
        let number = |value: &Value| match (&value.kind, &self.layouts.types[value.ty]) {
            (Kind::Term(term), Type::Int | Type::Char | Type::Bool) => Some(term.to_number()),
            _ => None,
        };
        let Some((a, b)) = number(a).zip(number(b)) else {
            self.open_comparison(a.ty, path)?;
            return Ok(self.arbitrary(ty, Functions::Unknown, path));
        };
        let term = self.source.integers.operation(primitive, &a, &b);
        let term = term.expect("an order is an operation on integers");
        Ok(Value::of_term(ty, term))
    }

    /// Any answer, provided that looking into values of type `ty` can neither fail nor go on for ever.
    fn open_comparison(&mut self, ty: TypeId, path: &mut Path) -> Result<Term> {
        if self.layouts.holds_cells(ty) {
            return Err(self.refuse("a comparison of the contents of cells"));
        }
        if self.layouts.may_be_cyclic(ty) {
            return Err(self.refuse("a comparison of values that may be cyclic"));
        }
        Ok(self.graph.any_truth(path))
    }
}

/// An equation with its sides as the author had them.
fn flipped(formula: Term) -> Term {
    match formula.as_app() {
        Some((Op::Eq, [left, right])) => right.equals(left),
        _ => formula,
    }
}
