//! SARIF's rules: one for each kind of check, and one for each other kind of result.

use serde_json::{Value, json};

/// The name of each, what must hold, and how it can fail to.
const RULES: &[(&str, &str, &str)] = &[
    (
        "assertion",
        "Assertions hold",
        "An `assert` raises `Assert_failure` if its condition is false.",
    ),
    (
        "missing_case",
        "Some case matches",
        "A match raises `Match_failure` on a value that it has no case for.",
    ),
    (
        "division_by_zero",
        "Divisors are not zero",
        "`/` and `mod` raise `Division_by_zero` if the right operand is 0.",
    ),
    (
        "index_out_of_bounds",
        "Indices are in bounds",
        "An index must be at least 0, and less than the length.",
    ),
    (
        "raise",
        "Exceptions do not escape",
        "An exception needs a handler, or a `raises` clause that allows it.",
    ),
    (
        "library",
        "No exception escapes from the library",
        "A function such as `List.hd` raises on some arguments.",
    ),
    (
        "requires",
        "Calls meet preconditions",
        "The arguments and the heap must meet the callee's `requires` clause.",
    ),
    ("ensures", "Postconditions hold", "Each return must meet the function's `ensures` clause."),
    (
        "access",
        "Cells that are used exist",
        "A cell must be allocated, not yet freed, and owned by its user.",
    ),
    (
        "free",
        "Cells that are freed exist",
        "Only a cell that is allocated and owned may be freed, and only once.",
    ),
    ("leak", "No cell is leaked", "Each cell must be freed, or described by the postcondition."),
    (
        "after",
        "Calls come after the right events",
        "The events so far must end as the callee's `after` clause says.",
    ),
    (
        "emits",
        "Traces are in the effect",
        "The `emits` clause must contain the whole trace of every run.",
    ),
    (
        "satisfies",
        "Traces satisfy the formula",
        "The `satisfies` clause must hold of the trace of every run.",
    ),
    (
        "termination",
        "Loops and recursions end",
        "No input and no choices may keep it running for ever.",
    ),
    (
        UNUSED,
        "Checks are used",
        "No entry calls the function that the check is in, so nothing is known of it.",
    ),
    (WARNING, "The program says what was meant", "This is allowed, but it is probably a mistake."),
    (GOAL, "Goals cannot hold", "The goal of a Horn problem describes the bad state."),
    (SEQUENT, "Sequents hold", "Whatever satisfies the left side must satisfy the right side."),
];

pub(super) const UNUSED: &str = "unused";
pub(super) const WARNING: &str = "warning";
pub(super) const GOAL: &str = "goal";
pub(super) const SEQUENT: &str = "sequent";

/// The position of a rule among [`all`].
pub(super) fn position(id: &str) -> Option<usize> {
    RULES.iter().position(|(name, ..)| *name == id)
}

/// A viewer that knows nothing of `kind` shows an undecided result at its rule's level.
pub(super) fn all() -> Vec<Value> {
    let describe = |&(id, claim, detail): &(&str, &str, &str)| {
        json!({
            "id": id,
            "shortDescription": { "text": claim },
            "fullDescription": { "text": detail },
            "help": { "text": format!("{claim}. {detail}") },
            "defaultConfiguration": { "level": if id == UNUSED { "note" } else { "warning" } },
        })
    };
    RULES.iter().map(describe).collect()
}
