//! Arithmetic, arrays, strings and floats.

use dashu_int::ops::{BitTest, UnsignedAbs};
use hornpipe_logic::Int;

use super::domain::{Domain, Expected, Operand};
use super::machine::{ILL_FORMED, Machine, Stop, Undetermined};
use super::print::format_float;
use super::value::{Block, Data, Value};
use crate::{Integers, Opaque, Primitive};

const BITS: Stop = Stop::Undetermined(Undetermined::Bits);
const NAN: Stop = Stop::Undetermined(Undetermined::Nan);

impl<D: Domain> Machine<'_, D> {
    #[inline(always)]
    pub(super) fn primitive(&mut self, primitive: Primitive) -> Result<Value<D::Symbol>, Stop> {
        let a = self.pop();
        match primitive {
            Primitive::Add
            | Primitive::Subtract
            | Primitive::Multiply
            | Primitive::Divide
            | Primitive::Remainder => {
                let b = self.pop();
                let data = self.arithmetic(primitive, a.data, b.data)?;
                Ok(self.derived(data, primitive, [a, b]))
            }
            Primitive::Equal
            | Primitive::Less
            | Primitive::LessEqual
            | Primitive::Greater
            | Primitive::GreaterEqual
            | Primitive::Compare => {
                let b = self.pop();
                self.relate(primitive, a, b)
            }
            Primitive::Not => {
                Ok(self.derived(Data::Bool(a.data.scalar() == Some(0)), primitive, [a]))
            }
            Primitive::Same => {
                let b = self.pop();
                self.same(a, b)
            }
            Primitive::Identity => Ok(a),
            Primitive::Identical => {
                let b = self.pop();
                self.identical(a, b)
            }
            Primitive::Event | Primitive::Free => Err(ILL_FORMED),
            Primitive::Opaque(operation) => self.opaque(operation, a),
            _ => self.sequence(primitive, a),
        }
    }

    /// The result of `primitive`, with a symbol if an operand has one.
    #[inline(always)]
    pub(super) fn derived<const N: usize>(
        &mut self,
        data: Data,
        primitive: Primitive,
        operands: [Value<D::Symbol>; N],
    ) -> Value<D::Symbol> {
        if operands.iter().all(|operand| operand.symbol.is_none()) {
            return data.into();
        }
        let operands = operands.map(|Value { data, symbol }| Operand {
            value: self.heap.integer(data).unwrap_or_default(),
            symbol,
        });
        Value { data, symbol: self.domain.derive(primitive, &operands) }
    }

    /// The value of an index or a length, on which the run then depends.
    pub(super) fn pinned(&mut self, value: Value<D::Symbol>) -> Result<i64, Stop> {
        let scalar = value.data.scalar().ok_or(ILL_FORMED)?;
        if let Some(symbol) = value.symbol {
            self.domain.decide(symbol, scalar, self.site());
        }
        Ok(scalar)
    }

    pub(super) fn convert(&mut self, to_char: bool) -> Result<Value<D::Symbol>, Stop> {
        let operand = self.pop();
        let data = match operand.data {
            Data::Int(code) if to_char => Data::Char(code.try_into().map_err(|_| ILL_FORMED)?),
            Data::Char(code) if !to_char => Data::Int(code.into()),
            other => other,
        };
        Ok(Value { data, ..operand })
    }

    #[inline(always)]
    fn arithmetic(&mut self, primitive: Primitive, a: Data, b: Data) -> Result<Data, Stop> {
        if let (Data::Int(a), Data::Int(b)) = (a, b) {
            let (result, overflowed) = match primitive {
                Primitive::Add => a.overflowing_add(b),
                Primitive::Subtract => a.overflowing_sub(b),
                Primitive::Multiply => a.overflowing_mul(b),
                _ if b == 0 => return Err(ILL_FORMED),
                Primitive::Divide => a.overflowing_div(b),
                _ => a.overflowing_rem(b),
            };
            match self.integers {
                Integers::Wrapping => return Ok(Data::Int(Integers::truncate(result))),
                Integers::Mathematical if !overflowed => return Ok(Data::Int(result)),
                Integers::Mathematical => {}
            }
        }
        self.big_arithmetic(primitive, a, b)
    }

    #[cold]
    fn big_arithmetic(&mut self, primitive: Primitive, a: Data, b: Data) -> Result<Data, Stop> {
        let (a, b) = self.heap.integer(a).zip(self.heap.integer(b)).ok_or(ILL_FORMED)?;
        self.charge(words(&a) as u64 * words(&b) as u64)?;
        self.integer(match primitive {
            Primitive::Add => a + b,
            Primitive::Subtract => a - b,
            Primitive::Multiply => a * b,
            _ if b.is_zero() => return Err(ILL_FORMED),
            Primitive::Divide => a / b,
            _ => a % b,
        })
    }

    pub(super) fn integer(&mut self, value: Int) -> Result<Data, Stop> {
        if let Ok(small) = i64::try_from(&value) {
            return Ok(Data::Int(small));
        }
        self.reserve(words(&value) + 2)?;
        self.heap.big.push(value);
        Ok(Data::Big(self.heap.big.len() as u32 - 1))
    }

    /// The operations on arrays and strings, given their first operand.
    fn sequence(
        &mut self,
        primitive: Primitive,
        first: Value<D::Symbol>,
    ) -> Result<Value<D::Symbol>, Stop> {
        match primitive {
            Primitive::ArrayLength | Primitive::StringLength => length(first),
            Primitive::ArrayMake | Primitive::StringMake => {
                let len = first.data.scalar().ok_or(Stop::Allocation)?;
                let element = self.pop();
                let block = self.fill(len.try_into().map_err(|_| ILL_FORMED)?, element)?;
                let is_array = primitive == Primitive::ArrayMake;
                let data = if is_array { Data::Array(block) } else { Data::String(block) };
                Ok(Value { data, symbol: first.symbol })
            }
            Primitive::ArrayGet | Primitive::StringGet => {
                let cell = self.indexed(first)?;
                Ok(self.heap.cells[cell])
            }
            Primitive::ArraySet => {
                let cell = self.indexed(first)?;
                self.heap.cells[cell] = self.pop();
                Ok(Data::UNIT.into())
            }
            Primitive::StringConcat => {
                let second = self.pop();
                let (left, right) = (elements(first)?, elements(second)?);
                let offset = Data::Int(self.pinned(length(first)?)?).into();
                let block = self.reserve(left.range().len() + right.range().len())?;
                self.heap.cells.extend_from_within(left.range());
                self.heap.cells.extend_from_within(right.range());
                Ok(self.derived(Data::String(block), Primitive::Add, [offset, length(second)?]))
            }
            Primitive::StringSub => {
                let (start, len, whole) = (self.pop(), self.pop(), elements(first)?);
                let small = |value: Option<i64>| u32::try_from(value?).ok();
                let (start, count) = small(self.pinned(start).ok())
                    .zip(small(len.data.scalar()))
                    .filter(|&(start, count)| start.saturating_add(count) <= whole.len)
                    .ok_or(ILL_FORMED)?;
                let part = Block { start: whole.start + start, len: count };
                Ok(Value { data: Data::String(part), symbol: len.symbol })
            }
            _ => unreachable!("not an operation on sequences"),
        }
    }

    /// The cell of `sequence` at the index on top of the stack.
    fn indexed(&mut self, sequence: Value<D::Symbol>) -> Result<usize, Stop> {
        let index = self.pop();
        elements(sequence)?.cell(self.pinned(index)?).ok_or(ILL_FORMED)
    }

    fn opaque(&mut self, operation: Opaque, a: Value<D::Symbol>) -> Result<Value<D::Symbol>, Stop> {
        use Opaque::*;
        let primitive = Primitive::Opaque(operation);
        let data = match operation {
            Land | Lor | Lxor | Lsl | Lsr | Asr => {
                let b = self.pop();
                let data = Data::Int(self.bitwise(operation, a.data, b.data)?);
                return Ok(self.derived(data, primitive, [a, b]));
            }
            FloatAdd => Data::Float(float(a)? + float(self.pop())?),
            FloatSubtract => Data::Float(float(a)? - float(self.pop())?),
            FloatMultiply => Data::Float(float(a)? * float(self.pop())?),
            FloatDivide => Data::Float(float(a)? / float(self.pop())?),
            FloatPower => {
                let (base, exponent) = (float(a)?, float(self.pop())?);
                let power = base.powf(exponent);
                // Only a quiet `nan` can give 1, and before OCaml 5.1 `Stdlib.nan` is signalling.
                if (base.is_nan() || exponent.is_nan()) && !power.is_nan() {
                    return Err(NAN);
                }
                Data::Float(power)
            }
            FloatNegate => Data::Float(-float(a)?),
            AbsFloat => Data::Float(float(a)?.abs()),
            Sqrt => Data::Float(float(a)?.sqrt()),
            Exp => Data::Float(float(a)?.exp()),
            Log => Data::Float(float(a)?.ln()),
            Sin => Data::Float(float(a)?.sin()),
            Cos => Data::Float(float(a)?.cos()),
            Tan => Data::Float(float(a)?.tan()),
            Asin => Data::Float(float(a)?.asin()),
            Acos => Data::Float(float(a)?.acos()),
            Atan => Data::Float(float(a)?.atan()),
            Log10 => Data::Float(float(a)?.log10()),
            Atan2 => Data::Float(float(a)?.atan2(float(self.pop())?)),
            ModFloat => Data::Float(float(a)? % float(self.pop())?),
            Round => Data::Float(float(a)?.round()),
            Floor => Data::Float(float(a)?.floor()),
            Ceil => Data::Float(float(a)?.ceil()),
            FloatOfInt => Data::Float(machine_integer(a.data)? as f64),
            IntOfFloat if float(a)?.is_nan() => return Err(NAN),
            IntOfFloat => Data::Int(machine_integer(Data::Int(float(a)? as i64))?),
            StringOfInt => {
                let value = self.heap.integer(a.data).ok_or(ILL_FORMED)?;
                self.charge((words(&value) as u64).pow(2))?;
                self.string(&value.to_string())?
            }
            StringOfFloat => self.string(&format_float(float(a)?).ok_or(NAN)?)?,
            FormatFloat => {
                let (digits, value) = (machine_integer(a.data)? as usize, float(self.pop())?);
                self.string(&(!value.is_nan()).then(|| format!("{value:.digits$}")).ok_or(NAN)?)?
            }
        };
        Ok(self.derived(data, primitive, [a]))
    }

    fn bitwise(&self, operation: Opaque, a: Data, b: Data) -> Result<i64, Stop> {
        let (a, b) = (machine_integer(a)?, machine_integer(b)?);
        let shift = if (0..=63).contains(&b) { Ok(b as u32) } else { Err(BITS) };
        Ok(match operation {
            Opaque::Land => a & b,
            Opaque::Lor => a | b,
            Opaque::Lxor => a ^ b,
            Opaque::Asr => a >> shift?,
            Opaque::Lsr => Integers::truncate((a & i64::MAX) >> shift?),
            _ => {
                let shifted = Integers::truncate(a << shift?);
                if self.integers == Integers::Mathematical && shifted >> shift? != a {
                    return Err(BITS);
                }
                shifted
            }
        })
    }

    fn string(&mut self, text: &str) -> Result<Data, Stop> {
        let block = self.reserve(text.len())?;
        self.heap.cells.extend(text.bytes().map(|byte| Value::from(Data::Char(byte))));
        Ok(Data::String(block))
    }
}

fn words(value: &Int) -> usize {
    value.unsigned_abs().bit_len() / 64 + 1
}

fn machine_integer(data: Data) -> Result<i64, Stop> {
    data.scalar().filter(|value| Expected::MACHINE_INTEGERS.contains(value)).ok_or(BITS)
}

fn float<S>(value: Value<S>) -> Result<f64, Stop> {
    match value.data {
        Data::Float(value) => Ok(value),
        _ => Err(ILL_FORMED),
    }
}

fn elements<S>(sequence: Value<S>) -> Result<Block, Stop> {
    sequence.data.block().ok_or(ILL_FORMED)
}

/// The length of an array or a string, which takes over its symbol.
pub(super) fn length<S: Copy>(sequence: Value<S>) -> Result<Value<S>, Stop> {
    Ok(Value { data: Data::Int(elements(sequence)?.len.into()), symbol: sequence.symbol })
}
