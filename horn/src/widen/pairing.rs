//! Follows two predicates in step, so that one invariant can relate their facts.
//!
//! The rules of a pair use only what the checker's induction over two derivations may assume.

use std::sync::Arc;

use hornpipe_logic::{Atom, Clause, Head, PredicateId, Term};
use index_vec::IndexVec;
use indexmap::IndexSet;
use itertools::{Itertools, iproduct};
use rustc_hash::FxBuildHasher;

use crate::draft::{Draft, Rule};
use crate::way_back::Origin;

/// Past these, the product is not worth solving.
const MOST_PAIRS: usize = 60;
const MOST_RULES: usize = 600;

/// How a predicate takes part in recursion.
#[derive(Clone, Copy, Default)]
struct Role {
    /// Its strongly connected component.
    component: usize,
    recursive: bool,
    /// It leads to recursion, and is not merely the precondition of another predicate.
    followed: bool,
}

struct Product {
    roles: IndexVec<PredicateId, Role>,
    /// The pairs so far, whose predicates are numbered from `first`.
    pairs: IndexSet<[PredicateId; 2], FxBuildHasher>,
    first: PredicateId,
}

impl Draft {
    /// Pairs the premises of each clause that lead to recursion, if there are any.
    pub(super) fn pair(&mut self) -> bool {
        let occurrences = self.occurrences();
        let mut product = Product {
            roles: self.roles(),
            pairs: IndexSet::default(),
            first: self.back.predicates.next_idx(),
        };
        let mut clauses =
            self.rules.iter().map(|rule| product.with_paired_premises(&rule.clause)).collect_vec();
        let mut done = 0;
        while let Some(&pair) = product.pairs.get_index(done) {
            let [left, right] =
                pair.map(|id| occurrences[id].heads.iter().map(|place| &self.rules[*place].clause));
            if done == MOST_PAIRS
                || clauses.len() + left.len() * right.len() > self.rules.len() + MOST_RULES
            {
                return false;
            }
            clauses.extend(iproduct!(left, right).filter_map(|(a, b)| product.step(a, b)));
            done += 1;
        }
        for pair in &product.pairs {
            let [a, b] = pair.map(|id| self.back.predicates[id].clone());
            let id = self.declare(
                format!("{}*{}", a.name, b.name).into(),
                [a.parameters, b.parameters].concat(),
            );
            self.back.pairs.push((id, *pair));
        }
        let rule = |clause| {
            Rule { clause, origin: Arc::new(Origin::Approximate), steps: 1 }.tidy(self.datatypes())
        };
        self.rules = clauses.into_iter().filter_map(rule).collect();
        done > 0
    }

    fn roles(&self) -> IndexVec<PredicateId, Role> {
        let (occurrences, components) = (self.occurrences(), self.bottom_up());
        let bodies = |id: PredicateId| {
            occurrences[id].heads.iter().map(|place| &self.rules[*place].clause.body)
        };
        let mut roles = self.table(Role::default());
        for (component, members) in components.iter().enumerate() {
            let callees =
                || members.iter().flat_map(|id| bodies(*id)).flatten().map(|atom| atom.predicate);
            let recursive = members.len() > 1 || callees().contains(&members[0]);
            let followed = recursive || callees().any(|id| roles[id].followed);
            members.iter().for_each(|id| roles[*id] = Role { component, recursive, followed });
        }
        for id in self.live().into_iter().filter(|id| bodies(*id).len() > 1) {
            for atom in bodies(id).next().into_iter().flatten() {
                if bodies(id).all(|body| body.iter().any(|other| other.predicate == atom.predicate))
                    && bodies(id).flatten().any(|other| other.predicate == id)
                {
                    roles[atom.predicate].followed = false;
                }
            }
        }
        roles
    }
}

impl Product {
    fn atom(&mut self, a: &Atom, b: &Atom) -> Atom {
        let (a, b) = if a.predicate <= b.predicate { (a, b) } else { (b, a) };
        let (number, _) = self.pairs.insert_full([a.predicate, b.predicate]);
        Atom {
            predicate: self.first + number,
            arguments: [&a.arguments[..], &b.arguments].concat(),
        }
    }

    /// The atoms of `pairs`, and those of `atoms` that are in none.
    fn body<'a>(
        &mut self,
        atoms: impl Iterator<Item = &'a Atom>,
        pairs: &[(&Atom, &Atom)],
    ) -> Vec<Atom> {
        let alone = atoms.filter(|atom| !pairs.iter().any(|(a, b)| a == atom || b == atom));
        alone.cloned().chain(pairs.iter().map(|(a, b)| self.atom(a, b))).collect()
    }

    /// The premises that are followed: those that recurse, and the others.
    fn premises<'a>(&self, clause: &'a Clause) -> (Vec<&'a Atom>, Vec<&'a Atom>) {
        let own = clause.head.atom().map(|head| self.roles[head.predicate].component);
        let followed = clause.body.iter().filter(|atom| self.roles[atom.predicate].followed);
        followed.partition(|atom| Some(self.roles[atom.predicate].component) == own)
    }

    fn with_paired_premises(&mut self, clause: &Clause) -> Clause {
        let pairs = self.premises(clause).1.into_iter().tuple_combinations().collect_vec();
        Clause { body: self.body(clause.body.iter(), &pairs), ..clause.clone() }
    }

    /// The rule of a pair for two rules. A predicate that is not recursive steps alone; recursive
    /// ones step together for as long as both can.
    fn step(&mut self, left: &Clause, right: &Clause) -> Option<Clause> {
        let mut variables = Vec::new();
        let (left, right) = (left.append_to(&mut variables), right.append_to(&mut variables));
        let (a, b) = (left.head.atom()?, right.head.atom()?);
        let ((left_loops, left_calls), (right_loops, right_calls)) =
            (self.premises(&left), self.premises(&right));
        let recursive = |atom: &Atom| self.roles[atom.predicate].recursive;
        let (lefts, rights) = match (recursive(a), recursive(b)) {
            (false, true) => (left_calls.clone(), vec![b]),
            (true, false) => (vec![a], right_calls.clone()),
            _ if left_loops.is_empty() && right_loops.is_empty() => (Vec::new(), Vec::new()),
            _ if left_loops.is_empty() => (vec![a], right_loops),
            _ if right_loops.is_empty() => (left_loops, vec![b]),
            _ => (left_loops, right_loops),
        };
        let mut pairs = align(&lefts, &rights);
        if recursive(a) == recursive(b) {
            pairs.extend(align(&left_calls, &right_calls));
        }
        let body = self.body(left.body.iter().chain(&right.body), &pairs);
        let constraint = Term::and([left.constraint.clone(), right.constraint.clone()]);
        Some(Clause { variables, body, constraint, head: Head::Atom(self.atom(a, b)) })
    }
}

/// Pairs atoms in order if they are equally many, and otherwise each with each.
fn align<'a>(lefts: &[&'a Atom], rights: &[&'a Atom]) -> Vec<(&'a Atom, &'a Atom)> {
    let (a, b) = (lefts.iter().copied(), rights.iter().copied());
    if lefts.len() == rights.len() { a.zip(b).collect() } else { iproduct!(a, b).collect() }
}
