//! The constants of a system that invariants may mention.

use std::collections::BTreeSet;

use dashu_int::ops::Abs;
use hornpipe_logic::hull::gcd;
use hornpipe_logic::{Int, Op, PredicateId, System};
use index_vec::IndexVec;

use super::hints::Hints;
use super::level::Level;

/// Only the smallest are used.
const MAX_THRESHOLDS: usize = 16;
const MAX_MODULI: usize = 5;

pub(super) struct Numbers {
    /// Congruences may be modulo any divisor of this.
    pub(super) modulus: Int,
    /// Where the bounds of any feature may rest.
    pub(super) thresholds: Vec<Int>,
}

impl Numbers {
    pub(super) fn new(
        level: &Level,
        system: &System,
        hints: &IndexVec<PredicateId, Hints>,
    ) -> Self {
        let (mut constants, mut moduli) = (BTreeSet::new(), BTreeSet::new());
        for term in system.clauses.iter().flat_map(|clause| clause.terms()) {
            term.visit(&mut |part| match part.as_app() {
                Some((Op::Mod, [_, n])) if !level.is_linear => {
                    moduli.extend(n.as_int().map(Abs::abs))
                }
                Some((Op::Div, [_, n]) | (Op::Mul, [n, _])) if level.congruences => {
                    moduli.extend(n.as_int().map(Abs::abs));
                }
                None if level.all_constants => constants.extend(part.as_int().map(Abs::abs)),
                _ => {}
            });
        }
        if level.congruences {
            moduli.insert(Int::from(2));
            moduli.extend(hints.iter().flat_map(|h| h.strides.values()).flatten().map(Abs::abs));
        }
        let moduli = moduli.into_iter().filter(|n| *n > Int::ONE).take(MAX_MODULI);
        Numbers {
            modulus: moduli.fold(Int::ONE, |multiple, n| &multiple * &n / gcd(&multiple, &n)),
            thresholds: constants.into_iter().take(MAX_THRESHOLDS).flat_map(|c| [-&c, c]).collect(),
        }
    }
}
