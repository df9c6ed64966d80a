//! Tests on values: conditions, constructors, and OCaml's structural and physical comparison.

use std::cmp::Ordering;
use std::ops::Range;

use super::code::Tag;
use super::contract::CellComparison;
use super::domain::Domain;
use super::machine::{ILL_FORMED, Machine, Stop, Undetermined};
use super::primitive::length;
use super::value::{Block, Data, Value};
use crate::{DataId, Primitive};

/// The result of `relation` on operands in this order, where `None` is unordered.
#[inline(always)]
fn conclude(relation: Primitive, order: Option<Ordering>) -> Data {
    Data::Bool(match relation {
        Primitive::Equal => order == Some(Ordering::Equal),
        Primitive::Less => order == Some(Ordering::Less),
        Primitive::LessEqual => order.is_some_and(Ordering::is_le),
        Primitive::Greater => order == Some(Ordering::Greater),
        Primitive::GreaterEqual => order.is_some_and(Ordering::is_ge),
        _ => return Data::Int(order.map_or(0, |order| order as i64)),
    })
}

/// Cells that are still to be compared pairwise, and the order if they are all equal.
struct Rest {
    left: Range<usize>,
    right: Range<usize>,
    tie: Ordering,
}

impl<D: Domain> Machine<'_, D> {
    #[inline(always)]
    pub(super) fn holds(&mut self, condition: Value<D::Symbol>) -> bool {
        let holds = matches!(condition.data, Data::Bool(true));
        if let Some(symbol) = condition.symbol {
            self.domain.decide(symbol, holds.into(), self.site());
        }
        holds
    }

    #[inline(always)]
    pub(super) fn has_constructor(
        &mut self,
        value: Value<D::Symbol>,
        wanted: Tag,
    ) -> Result<bool, Stop> {
        let Data::Construct(tag, _) = value.data else { return Err(ILL_FORMED) };
        if value.symbol.is_some() {
            let operands = [self.answer_for(tag, value.symbol), self.answer_for(wanted, None)];
            let test = self.derived(Data::Bool(tag == wanted), Primitive::Equal, operands);
            self.holds(test);
        }
        Ok(tag == wanted)
    }

    /// The answer that picks a constructor, which is what the constructor's symbol stands for.
    fn answer_for(&self, tag: Tag, symbol: Option<D::Symbol>) -> Value<D::Symbol> {
        Value { data: Data::Int(self.code.constructors.answers[tag]), symbol }
    }

    /// Applies `=`, an ordering or `compare`.
    #[inline(always)]
    pub(super) fn relate(
        &mut self,
        relation: Primitive,
        a: Value<D::Symbol>,
        b: Value<D::Symbol>,
    ) -> Result<Value<D::Symbol>, Stop> {
        match self.scalar_order(a.data, b.data) {
            Some(order) => Ok(self.derived(conclude(relation, Some(order)), relation, [a, b])),
            None => Ok(conclude(relation, self.structural_order(relation, a, b)?).into()),
        }
    }

    /// `a = b` as contracts mean it: cells are compared by address, and each value equals itself.
    pub(super) fn identical(
        &mut self,
        a: Value<D::Symbol>,
        b: Value<D::Symbol>,
    ) -> Result<Value<D::Symbol>, Stop> {
        self.monitor.comparison = CellComparison::Addresses;
        let result = self.relate(Primitive::Equal, a, b);
        self.monitor.comparison = CellComparison::Contents;
        result
    }

    #[inline(always)]
    fn scalar_order(&self, a: Data, b: Data) -> Option<Ordering> {
        match (a, b) {
            (Data::Int(a), Data::Int(b)) => Some(a.cmp(&b)),
            _ => Some(self.heap.integer(a)?.cmp(&self.heap.integer(b)?)),
        }
    }

    /// Compares depth first, up to the first difference.
    fn structural_order(
        &mut self,
        relation: Primitive,
        a: Value<D::Symbol>,
        b: Value<D::Symbol>,
    ) -> Result<Option<Ordering>, Stop> {
        let mut pending = Vec::new();
        let mut order = self.shallow_order(relation, a, b, &mut pending)?;
        while let (Some(Ordering::Equal), Some(rest)) = (order, pending.last_mut()) {
            let (Some(left), Some(right)) = (rest.left.next(), rest.right.next()) else {
                order = pending.pop().map(|rest| rest.tie);
                continue;
            };
            if rest.left.is_empty() && rest.tie.is_eq() {
                pending.pop();
            }
            if pending.len() > self.heap.cells.len() {
                return Err(Stop::Depth);
            }
            self.charge(1)?;
            let (a, b) = (self.heap.cells[left], self.heap.cells[right]);
            order = self.shallow_order(relation, a, b, &mut pending)?;
        }
        Ok(order)
    }

    /// Compares the tops of two values, and leaves their parts in `pending`.
    fn shallow_order(
        &mut self,
        relation: Primitive,
        a: Value<D::Symbol>,
        b: Value<D::Symbol>,
        pending: &mut Vec<Rest>,
    ) -> Result<Option<Ordering>, Stop> {
        let mut descend = |left: Block, right: Block, tie| {
            if left.len > 0 || right.len > 0 {
                pending.push(Rest { left: left.range(), right: right.range(), tie });
            }
        };
        let by_address = self.monitor.comparison == CellComparison::Addresses;
        Ok(Some(match (a.data, b.data) {
            (Data::Float(a), Data::Float(b)) if relation == Primitive::Compare || by_address => {
                a.partial_cmp(&b).unwrap_or(b.is_nan().cmp(&a.is_nan()))
            }
            (Data::Float(a), Data::Float(b)) => return Ok(a.partial_cmp(&b)),
            (Data::Tuple(left), Data::Tuple(right)) => {
                descend(left, right, Ordering::Equal);
                Ordering::Equal
            }
            (Data::String(left), Data::String(right)) if relation != Primitive::Equal => {
                let tie = self.pinned(length(a)?)?.cmp(&self.pinned(length(b)?)?);
                descend(left, right, tie);
                Ordering::Equal
            }
            (Data::String(left), Data::String(right)) | (Data::Array(left), Data::Array(right)) => {
                let order = self.decided_order(relation, length(a)?, length(b)?)?;
                if order.is_eq() && a.symbol.is_some() && b.symbol.is_some() {
                    self.pinned(length(a)?)?;
                }
                descend(left, right, Ordering::Equal);
                order
            }
            (Data::Construct(first, left), Data::Construct(second, right)) => {
                self.pinned(self.answer_for(first, a.symbol))?;
                self.pinned(self.answer_for(second, b.symbol))?;
                let is_exception = self.code.constructors.ids[first].data == DataId::EXN;
                if is_exception && first != second && relation != Primitive::Equal {
                    return Err(Stop::Undetermined(Undetermined::ExceptionOrder));
                }
                let are_cells = self.code.constructors.is_cell[first] && right.len > 0;
                if by_address && (are_cells || left == right) {
                    return Ok(Some((left.start, first).cmp(&(right.start, second))));
                }
                if let (true, CellComparison::Checked(misuse @ None)) =
                    (are_cells, &mut self.monitor.comparison)
                {
                    let ownership = &self.monitor.ownership;
                    *misuse = ownership.check(left).and(ownership.check(right)).err();
                }
                descend(left, right, Ordering::Equal);
                // Constructors without arguments come first.
                (left.len > 0, first).cmp(&(right.len > 0, second))
            }
            (Data::Closure(f, left), Data::Closure(g, right))
                if by_address && (f, left) == (g, right) =>
            {
                Ordering::Equal
            }
            (Data::Partial(left), Data::Partial(right)) if by_address && left == right => {
                Ordering::Equal
            }
            (Data::Arbitrary(_), Data::Arbitrary(_)) if by_address => Ordering::Equal,
            (Data::Closure(..) | Data::Partial(_) | Data::Arbitrary(_), _) => {
                return Err(Stop::Undetermined(Undetermined::FunctionComparison));
            }
            _ => self.decided_order(relation, a, b)?,
        }))
    }

    /// The order of two scalars, on which the run depends as far as `relation` does.
    fn decided_order(
        &mut self,
        relation: Primitive,
        a: Value<D::Symbol>,
        b: Value<D::Symbol>,
    ) -> Result<Ordering, Stop> {
        let order = self.scalar_order(a.data, b.data).ok_or(ILL_FORMED)?;
        let equal = self.derived(Data::Bool(order.is_eq()), Primitive::Equal, [a, b]);
        if !self.holds(equal) && relation != Primitive::Equal {
            let less = self.derived(Data::Bool(order.is_lt()), Primitive::Less, [a, b]);
            self.holds(less);
        }
        Ok(order)
    }

    /// `a == b`. On immutable blocks OCaml promises only that it implies `compare a b = 0`.
    pub(super) fn same(
        &mut self,
        a: Value<D::Symbol>,
        b: Value<D::Symbol>,
    ) -> Result<Value<D::Symbol>, Stop> {
        if self.scalar_order(a.data, b.data).is_some() {
            return self.relate(Primitive::Equal, a, b);
        }
        let same = match (a.data, b.data) {
            (Data::Tuple(Block { len: 0, .. }), _) => true,
            (Data::Array(left), Data::Array(right)) => {
                let empty = Data::Int(0).into();
                self.decided_order(Primitive::Equal, length(a)?, length(b)?)?.is_eq()
                    && (self.decided_order(Primitive::Equal, length(a)?, empty)?.is_eq()
                        || left == right)
            }
            (Data::Construct(first, left), Data::Construct(second, right))
                if first != second
                    || left.len == 0
                    || self.code.is_mutable(first)
                    || self.code.constructors.is_cell[first] =>
            {
                self.pinned(self.answer_for(first, a.symbol))?;
                self.pinned(self.answer_for(second, b.symbol))?;
                first == second && (left.len == 0 || left == right)
            }
            _ if self.structural_order(Primitive::Compare, a, b)? == Some(Ordering::Equal) => {
                return Err(Stop::Undetermined(Undetermined::PhysicalEquality));
            }
            _ => false,
        };
        Ok(Data::Bool(same).into())
    }
}
