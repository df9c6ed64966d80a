//! Constants, and the evaluation of terms.

use std::collections::BTreeMap;
use std::sync::Arc;

use dashu_int::ops::{DivEuclid, RemEuclid};

use crate::{ConstructorId, FunctionId, Int, Kind, Op, Sort, Term, Var};

/// A constant. Two values are equal exactly when they mean the same.
///
/// Reals, bit-vectors and arrays with other indices than integers have none.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Value {
    /// A Boolean.
    Bool(bool),
    /// An integer.
    Int(Int),
    /// A constructor and its fields.
    Data(ConstructorId, Arc<[Value]>),
    /// An array.
    Array(Arc<ArrayValue>),
}

/// A map from the integers that is constant but for a few of them.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct ArrayValue {
    default: Value,
    /// None of these equals the default.
    cells: BTreeMap<Int, Value>,
}

impl Value {
    /// The Boolean that it is.
    pub fn as_bool(&self) -> Option<bool> {
        match self {
            Value::Bool(value) => Some(*value),
            _ => None,
        }
    }

    /// The integer that it is.
    pub fn as_int(&self) -> Option<&Int> {
        match self {
            Value::Int(value) => Some(value),
            _ => None,
        }
    }

    /// The term that denotes it.
    pub fn to_term(&self) -> Term {
        match self {
            Value::Bool(value) => (*value).into(),
            Value::Int(value) => Term::int(value.clone()),
            Value::Data(constructor, fields) => {
                Term::construct(*constructor, fields.iter().map(Value::to_term).collect())
            }
            Value::Array(array) => array.cells.iter().fold(
                Term::const_array(Sort::Int, &array.default.to_term()),
                |rest, (index, value)| rest.store(&Term::int(index.clone()), &value.to_term()),
            ),
        }
    }
}

impl Term {
    /// Its value when variable number `i` is `values[i]`; see [`Term::evaluate_with`].
    pub fn evaluate(&self, values: &[Value]) -> Option<Value> {
        self.evaluate_with(&|var| values.get(var.id as usize).cloned())
    }

    /// Its value, unless that depends on a variable without one, on something that SMT-LIB leaves
    /// unspecified, or on a quantifier, a call or a theory operator.
    ///
    /// A connective has a value as soon as its known operands decide it.
    pub fn evaluate_with(&self, value_of: &impl Fn(&Var) -> Option<Value>) -> Option<Value> {
        self.evaluate_calling(value_of, &|_, _| None)
    }

    /// The same, where `call` gives the results of calls.
    pub fn evaluate_calling(
        &self,
        value_of: &impl Fn(&Var) -> Option<Value>,
        call: &impl Fn(FunctionId, &[Value]) -> Option<Value>,
    ) -> Option<Value> {
        let (op, operands) = match self.kind() {
            Kind::Bool(value) => return Some(Value::Bool(*value)),
            Kind::Int(value) => return Some(Value::Int(value.clone())),
            Kind::Var(var) => return value_of(var),
            Kind::Quantified(..) => return None,
            Kind::App(op, operands) => (op, operands.as_slice()),
        };
        let value = |term: &Term| term.evaluate_calling(value_of, call);
        let truth = |term: &Term| value(term)?.as_bool();
        let int = |term: &Term| match value(term)? {
            Value::Int(value) => Some(value),
            _ => None,
        };
        let divisor = |term: &Term| int(term).filter(|value| !value.is_zero());
        let array = |term: &Term| match value(term)? {
            Value::Array(array) => Some(array),
            _ => None,
        };
        Some(match (op, operands) {
            (Op::Not, [a]) => Value::Bool(!truth(a)?),
            (Op::And, _) => Value::Bool(connect(false, operands.iter().map(truth))?),
            (Op::Or, _) => Value::Bool(connect(true, operands.iter().map(truth))?),
            (Op::Ite, [condition, yes, no]) => value(if truth(condition)? { yes } else { no })?,
            (Op::Eq, [a, b]) => Value::Bool(value(a)? == value(b)?),
            (Op::Le, [a, b]) => Value::Bool(int(a)? <= int(b)?),
            (Op::Add, _) => {
                Value::Int(operands.iter().try_fold(Int::ZERO, |s, a| Some(s + int(a)?))?)
            }
            (Op::Mul, [a, b]) => Value::Int(int(a)? * int(b)?),
            (Op::Div, [a, b]) => Value::Int(int(a)?.div_euclid(divisor(b)?)),
            (Op::Mod, [a, b]) => Value::Int(int(a)?.rem_euclid(divisor(b)?).into()),
            (Op::Select, [a, index]) => {
                let array = array(a)?;
                array.cells.get(&int(index)?).unwrap_or(&array.default).clone()
            }
            (Op::Store, [a, index, element]) => {
                let (mut array, index, element) = (array(a)?, int(index)?, value(element)?);
                let ArrayValue { default, cells } = Arc::make_mut(&mut array);
                if element == *default {
                    cells.remove(&index);
                } else {
                    cells.insert(index, element);
                }
                Value::Array(array)
            }
            (Op::ConstArray, [a]) if matches!(self.sort(), Sort::Array(s) if s.0 == Sort::Int) => {
                Value::Array(Arc::new(ArrayValue { default: value(a)?, cells: BTreeMap::new() }))
            }
            (Op::Construct(constructor), _) => {
                Value::Data(*constructor, operands.iter().map(value).collect::<Option<_>>()?)
            }
            (Op::Call(id), _) => {
                call(*id, &operands.iter().map(value).collect::<Option<Vec<_>>>()?)?
            }
            (Op::Is(wanted), [a]) => {
                Value::Bool(matches!(value(a)?, Value::Data(actual, _) if actual == *wanted))
            }
            (Op::Field(wanted, field), [a]) => match value(a)? {
                Value::Data(actual, fields) if actual == *wanted => {
                    fields.get(*field as usize)?.clone()
                }
                _ => return None,
            },
            _ => return None,
        })
    }
}

/// `decisive` if an operand is, its opposite if all are, and otherwise unknown.
fn connect(decisive: bool, operands: impl Iterator<Item = Option<bool>>) -> Option<bool> {
    let mut result = Some(!decisive);
    for operand in operands {
        match operand {
            Some(value) if value == decisive => return operand,
            Some(_) => {}
            None => result = None,
        }
    }
    result
}

#[cfg(test)]
mod tests {
    use super::*;

    fn int(value: i64) -> Value {
        Value::Int(value.into())
    }

    #[test]
    fn division_is_euclidean_and_unspecified_at_zero() {
        let [x, y] = [0, 1].map(|id| Term::var(id, Sort::Int));
        assert_eq!(x.div(&y).evaluate(&[int(-7), int(2)]), Some(int(-4)));
        assert_eq!(x.modulo(&y).evaluate(&[int(-7), int(-2)]), Some(int(1)));
        assert_eq!(x.div(&y).evaluate(&[int(1), int(0)]), None);
        let guarded = Term::or([x.div(&y).le(&x), y.equals(&Term::int(0))]);
        assert_eq!(guarded.evaluate(&[int(1), int(0)]), Some(Value::Bool(true)));
    }

    #[test]
    fn arrays_are_compared_by_their_contents() {
        let zeros = Term::const_array(Sort::Int, &Term::int(0));
        let written = zeros.store(&Term::int(3), &Term::var(0, Sort::Int));
        assert_eq!(written.equals(&zeros).evaluate(&[int(0)]), Some(Value::Bool(true)));
        assert_eq!(written.equals(&zeros).evaluate(&[int(1)]), Some(Value::Bool(false)));
    }
}
