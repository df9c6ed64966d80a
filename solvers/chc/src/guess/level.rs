//! The attempts that guess and check makes, from cheap to dear.

use super::hints::Source;

/// How rich the templates of one attempt are.
#[derive(Clone, Copy, Debug)]
pub(super) struct Level {
    pub(super) name: &'static str,
    /// Whether its lemmas are kept even when they exclude no query.
    pub(super) is_foundation: bool,
    /// Whether it leaves out all that divides or multiplies, which is slow to check.
    pub(super) is_linear: bool,
    /// Predicates with more features get no bounds on sums of two, or of three.
    pub(super) pairs_up_to: usize,
    pub(super) triples_up_to: usize,
    /// How often a bound moves exactly before it is widened.
    pub(super) patience: u8,
    /// Whether strides and coefficients are moduli. The operands of `mod` always are.
    pub(super) congruences: bool,
    /// Whether to guess polynomial equations, and the facets of convex hulls.
    pub(super) from_samples: bool,
    /// Whether the constants of all clauses are thresholds for every feature.
    pub(super) all_constants: bool,
    pub(super) cases: Cases,
}

/// How points are divided into cases, each with a conjunction of its own.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Cases {
    /// Not at all.
    One,
    /// By all combinations of the outcomes of some tests.
    Joint(Tests),
    /// By each value of the counters that have few.
    Values,
    /// By what the queries test of a predicate. Nothing new is said of any other.
    Failures,
}

/// Which tests to divide by.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Tests {
    pub(super) count: usize,
    /// Through how many clauses an atom may have come.
    pub(super) distance: u8,
    /// The atoms to take first.
    pub(super) preferred: Source,
    /// Whether an equation divides into less, equal and greater.
    pub(super) three_way: bool,
}

/// Affine equations and the clauses' own atoms. Anything more is paid for in every case.
const LEAN: Level = Level {
    name: "",
    is_foundation: false,
    is_linear: false,
    pairs_up_to: 0,
    triples_up_to: 0,
    patience: 0,
    congruences: false,
    from_samples: false,
    all_constants: false,
    cases: Cases::One,
};

const GUARDS: Tests = Tests { count: 5, distance: 0, preferred: Source::Guard, three_way: false };

const CONJUNCTIONS: Level =
    Level { name: "conjunctions", is_foundation: true, pairs_up_to: 12, patience: 1, ..LEAN };

/// How many levels a brief search tries.
pub(super) const BRIEF_TURNS: usize = 5;

pub(super) const LADDER: &[Level] = &[
    Level { name: "linear", is_linear: true, ..CONJUNCTIONS },
    CONJUNCTIONS,
    Level { name: "guards", cases: Cases::Joint(GUARDS), ..LEAN },
    Level {
        name: "shapes",
        from_samples: true,
        cases: Cases::Joint(Tests { count: 3, ..GUARDS }),
        ..LEAN
    },
    Level { name: "failures", cases: Cases::Failures, ..LEAN },
    Level {
        name: "wide",
        pairs_up_to: 24,
        triples_up_to: 7,
        patience: 3,
        congruences: true,
        from_samples: true,
        all_constants: true,
        ..LEAN
    },
    Level { name: "values", cases: Cases::Values, ..LEAN },
    Level {
        name: "queries",
        cases: Cases::Joint(Tests {
            count: 6,
            distance: 1,
            preferred: Source::Query,
            three_way: true,
        }),
        ..LEAN
    },
    Level {
        name: "phases",
        pairs_up_to: 10,
        patience: 1,
        cases: Cases::Joint(Tests { count: 10, distance: 3, three_way: true, ..GUARDS }),
        congruences: true,
        ..LEAN
    },
];
