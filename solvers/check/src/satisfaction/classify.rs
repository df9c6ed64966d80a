//! The properties of definitions that make checking cheap.

use std::fmt;

use hornpipe_logic::heap::NIL;
use itertools::Itertools;
use petgraph::algo::is_cyclic_directed;
use petgraph::graph::DiGraph;

use super::program::{Clause, Form, Program};
use super::store::{Entry, Store};

/// Which of the three properties a formula and the definitions that it reaches have.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Class {
    /// MEM: every recursion passes through a rule that has a cell.
    pub consumes_memory: bool,
    /// CV: in every rule, the parameters fix the other variables through equations and cells.
    pub is_constructive: bool,
    /// DET: the equations, disequations and cells of two rules for one predicate exclude each other.
    pub is_deterministic: bool,
}

impl Class {
    pub(super) fn of(program: &Program) -> Self {
        let free = program.clauses.iter().filter(|clause| clause.all(Form::Cell).next().is_none());
        let free_calls =
            free.flat_map(|clause| clause.calls().map(|(_, to)| (clause.shape.raw(), to.raw())));
        let mut definitions = program.clauses.chunk_by(|a, b| a.shape == b.shape);
        Self {
            consumes_memory: !is_cyclic_directed(&DiGraph::<(), ()>::from_edges(free_calls)),
            is_constructive: program.clauses.iter().all(|clause| clause.is_constructive),
            is_deterministic: definitions.all(|rules| {
                // The formula's own cases are tried one after the other.
                rules[0].shape == program.query.formula
                    || rules.iter().tuple_combinations().all(|(a, b)| !can_both_fit(a, b))
            }),
        }
    }

    /// The short names of the properties that it has.
    pub fn names(self) -> Vec<&'static str> {
        let all = [
            ("MEM", self.consumes_memory),
            ("CV", self.is_constructive),
            ("DET", self.is_deterministic),
        ];
        all.into_iter().filter_map(|(name, holds)| holds.then_some(name)).collect()
    }
}

impl fmt::Display for Class {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let names = self.names();
        f.write_str(&if names.is_empty() { "general".into() } else { names.join("+") })
    }
}

/// Whether some arguments and heap meet all but the calls of both clauses.
fn can_both_fit(first: &Clause, second: &Clause) -> bool {
    let mut store = Store::default();
    let shared = store.frame(&[], first.arity);
    let arguments = (0..first.arity as u32).map(|n| store.get(shared, Some(n))).collect_vec();
    let (Some(left), Some(right)) =
        (assume(&mut store, first, &arguments), assume(&mut store, second, &arguments))
    else {
        return false;
    };
    // Cells at one address have the same fields, which may in turn be the addresses of others.
    let mut pairs = left.iter().cartesian_product(&right).collect_vec();
    while let Some(found) =
        pairs.iter().position(|(a, b)| store.resolve(a[0]) == store.resolve(b[0]))
    {
        let (a, b) = pairs.swap_remove(found);
        if a.len() != b.len() || !a.iter().zip(b).all(|(a, b)| store.same(*a, *b)) {
            return false;
        }
    }
    true
}

/// Adds what a clause says of values, if that is consistent, and gives the operands of its cells.
fn assume(store: &mut Store, clause: &Clause, arguments: &[Entry]) -> Option<Vec<Vec<Entry>>> {
    let frame = store.frame(arguments, clause.variables);
    let mut cells: Vec<Vec<Entry>> = Vec::new();
    for atom in &clause.atoms {
        let entries = atom.operands.iter().map(|operand| store.get(frame, *operand)).collect_vec();
        let is_consistent = match atom.form {
            Form::Same => store.same(entries[0], entries[1]),
            Form::Differ => store.differ(entries[0], entries[1]),
            Form::Cell => {
                let mut others = cells.iter().map(|cell| cell[0]).chain([Entry::Known(NIL)]);
                let is_apart = others.all(|other| store.differ(entries[0], other));
                cells.push(entries);
                is_apart
            }
            Form::Call(_) => true,
        };
        if !is_consistent {
            return None;
        }
    }
    Some(cells)
}
