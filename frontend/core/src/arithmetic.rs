//! The range of `int`, and its arithmetic as terms.

use hornpipe_logic::{Int, Term};

use crate::{Integers, Primitive};

impl Integers {
    /// `min_int`
    pub const MIN: i64 = -(1 << 62);
    /// `max_int`
    pub const MAX: i64 = (1 << 62) - 1;

    /// Keeps 63 bits, the highest of which is the sign.
    pub fn truncate(value: i64) -> i64 {
        (value << 1) >> 1
    }

    /// The result of `primitive`, if it is one of the five operations.
    pub(crate) fn arithmetic(self, primitive: Primitive, a: &Term, b: &Term) -> Option<Term> {
        Some(match primitive {
            Primitive::Add => self.wrap_once(a.plus(b)),
            Primitive::Subtract => self.wrap_once(a.minus(b)),
            Primitive::Multiply => self.wrap(a.times(b)),
            Primitive::Divide => self.wrap_once(a.truncated_div(b)),
            Primitive::Remainder => a.truncated_mod(b),
            _ => return None,
        })
    }

    /// The result of `primitive` on two integers, if it is arithmetic or a comparison.
    pub(crate) fn operation(self, primitive: Primitive, a: &Term, b: &Term) -> Option<Term> {
        Some(match primitive {
            Primitive::Equal | Primitive::Same => a.equals(b),
            Primitive::Less => a.lt(b),
            Primitive::LessEqual => a.le(b),
            Primitive::Greater => b.lt(a),
            Primitive::GreaterEqual => b.le(a),
            Primitive::Compare => {
                a.lt(b).ite(&Term::int(-1), &b.lt(a).ite(&Term::int(1), &Term::int(0)))
            }
            _ => return self.arithmetic(primitive, a, b),
        })
    }

    /// Brings a result into range.
    fn wrap(self, value: Term) -> Term {
        if self == Self::Mathematical {
            return value;
        }
        let min = Term::int(Self::MIN);
        value.minus(&min).modulo(&Term::int(Int::ONE << 63)).plus(&min)
    }

    /// The same without division, for a result that overflows at most once.
    fn wrap_once(self, value: Term) -> Term {
        if self == Self::Mathematical {
            return value;
        }
        let range = Term::int(Int::ONE << 63);
        let raised = Term::int(Self::MIN).le(&value).ite(&value, &value.plus(&range));
        value.le(&Term::int(Self::MAX)).ite(&raised, &value.minus(&range))
    }
}
