//! The attempts that guess and check makes, from cheap to dear.

/// How rich the templates of one attempt are.
#[derive(Clone, Copy, Debug)]
pub(super) struct Level {
    pub(super) name: &'static str,
    /// Predicates with more features get no bounds on sums of two, or of three.
    pub(super) pairs_up_to: usize,
    pub(super) triples_up_to: usize,
    /// How often a bound moves exactly before it is widened.
    pub(super) patience: u8,
    pub(super) congruences: bool,
    pub(super) polynomials: bool,
    /// Whether every constant in the clauses is a threshold for every feature.
    pub(super) all_constants: bool,
    pub(super) cases: Cases,
}

/// How points are divided into cases, each with a conjunction of its own.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Cases {
    /// Not at all.
    One,
    /// By all combinations of the outcomes of this many tests, which come from no further away.
    Joint { tests: usize, distance: u8 },
    /// By each of this many tests alone, which gives implications between atoms.
    Separate { tests: usize },
}

const CONJUNCTIONS: Level = Level {
    name: "conjunctions",
    pairs_up_to: 12,
    triples_up_to: 0,
    patience: 1,
    congruences: false,
    polynomials: false,
    all_constants: false,
    cases: Cases::One,
};

pub(super) const LADDER: &[Level] = &[
    CONJUNCTIONS,
    Level { name: "guards", cases: Cases::Joint { tests: 4, distance: 0 }, ..CONJUNCTIONS },
    Level {
        name: "rich",
        pairs_up_to: 24,
        triples_up_to: 7,
        patience: 3,
        congruences: true,
        polynomials: true,
        all_constants: true,
        ..CONJUNCTIONS
    },
    Level {
        name: "phases",
        cases: Cases::Joint { tests: 10, distance: 3 },
        congruences: true,
        ..CONJUNCTIONS
    },
    Level {
        name: "richguards",
        cases: Cases::Joint { tests: 5, distance: 3 },
        triples_up_to: 6,
        polynomials: true,
        patience: 2,
        ..CONJUNCTIONS
    },
    Level { name: "implications", cases: Cases::Separate { tests: 24 }, ..CONJUNCTIONS },
    Level { name: "many", cases: Cases::Joint { tests: 24, distance: 4 }, ..CONJUNCTIONS },
];
