//! Removes arguments that are constant, repeat another, or do not matter.

use std::collections::BTreeSet;

use hornpipe_logic::{Binder, Clause, PredicateId, Term, VarSet};
use index_vec::IndexVec;
use itertools::Itertools;
use rustc_hash::FxHashMap;

use crate::draft::Draft;
use crate::formula::{Purpose, Reducer, Role};
use crate::way_back::Definition;

/// What each argument of a predicate equals in all facts so far: a constant, or the first
/// parameter with the same value, which may be itself.
type Pattern = Vec<Term>;

fn is_own(pattern: &Pattern, position: usize) -> bool {
    pattern[position].as_var().is_some_and(|var| var.id as usize == position)
}

/// The most specific pattern that covers `known` and `arguments`.
fn generalise(known: &[Term], arguments: &[Term]) -> Pattern {
    let mut firsts = FxHashMap::default();
    let entry = |(pair @ (known, argument), position): ((&Term, &Term), u32)| {
        if known == argument && argument.fresh_id() == 0 && argument.evaluate(&[]).is_some() {
            return known.clone();
        }
        let key = (pair.0.clone(), pair.1.clone());
        Term::var(*firsts.entry(key).or_insert(position), argument.sort().clone())
    };
    known.iter().zip(arguments).zip(0..).map(entry).collect()
}

impl Draft {
    /// Propagates constants and equalities between arguments from the facts onwards.
    pub(crate) fn drop_determined_arguments(&mut self) -> bool {
        let occurrences = self.occurrences();
        let mut patterns = self.table(None::<Pattern>);
        let mut pending: BTreeSet<_> = (0..self.rules.len()).collect();
        while let Some(position) = pending.pop_first() {
            let clause = &self.rules[position].clause;
            let Some(head) = clause.head.atom() else { continue };
            let known = &patterns[head.predicate];
            if known.as_ref().is_some_and(|known| (0..known.len()).all(|i| is_own(known, i))) {
                continue;
            }
            let Some(arguments) = self.conclusion(clause, &patterns) else { continue };
            let pattern = Some(generalise(known.as_ref().unwrap_or(&arguments), &arguments));
            if pattern != *known {
                patterns[head.predicate] = pattern;
                pending.extend(&occurrences[head.predicate].bodies);
            }
        }
        let before = self.rules.len();
        self.keep_only(
            &patterns.iter().map(Option::is_some).collect(),
            Definition::Strongest(Vec::new()),
        );
        let mut replacements = Vec::new();
        for (id, pattern) in
            patterns.iter_enumerated().filter_map(|(id, p)| Some((id, p.as_ref()?)))
        {
            let kept = self.select(id, |position| is_own(pattern, position));
            if kept.len() < pattern.len() {
                let guard = Term::all_equal(&Binder::vars(self.parameters(id), 0), pattern);
                replacements.push(self.derive(id, guard, kept));
            }
        }
        self.replace(replacements) || self.rules.len() < before
    }

    /// The arguments of the head when the premises fit their patterns, unless they cannot.
    fn conclusion(
        &self,
        clause: &Clause,
        patterns: &IndexVec<PredicateId, Option<Pattern>>,
    ) -> Option<Vec<Term>> {
        let mut equations = Vec::new();
        for atom in &clause.body {
            let pattern = patterns[atom.predicate].as_ref()?.iter();
            equations.extend(
                pattern
                    .zip(&atom.arguments)
                    .map(|(p, a)| a.equals(&p.instantiate(&atom.arguments))),
            );
        }
        let (equations, mut arguments) =
            (Term::and(equations), clause.head.atom()?.arguments.clone());
        if equations.as_bool() == Some(true) {
            return Some(arguments);
        }
        let roles = vec![Role::Replaceable; clause.variables.len()];
        let formula = Term::and([equations, clause.constraint.clone()]);
        let rest = Reducer::new(self.datatypes(), Purpose::Constraint, roles)
            .reduce(&formula, &mut arguments);
        (rest.as_bool() != Some(false)).then_some(arguments)
    }

    /// Slices away the arguments whose values flow only into each other.
    pub(crate) fn drop_unused_arguments(&mut self) -> bool {
        let occurrences = self.occurrences();
        let mut used: IndexVec<PredicateId, _> =
            self.back.predicates.iter().map(|p| vec![false; p.parameters.len()]).collect();
        let mut pending: BTreeSet<_> = (0..self.rules.len()).collect();
        while let Some(position) = pending.pop_last() {
            let clause = &self.rules[position].clause;
            let significant = significant_variables(clause, &used);
            for atom in &clause.body {
                let mut changed = false;
                for (argument, used) in atom.arguments.iter().zip(&mut used[atom.predicate]) {
                    if !*used && argument.as_var().is_none_or(|var| significant.contains(var)) {
                        (*used, changed) = (true, true);
                    }
                }
                pending.extend(occurrences[atom.predicate].heads.iter().take_while(|_| changed));
            }
        }
        let sliced = self.live().into_iter().filter(|id| used[*id].contains(&false));
        let replacements = sliced
            .map(|id| self.derive(id, true.into(), self.select(id, |i| used[id][i])))
            .collect_vec();
        self.replace(replacements)
    }
}

/// The variables whose values the clause tests, or passes on in a used argument.
fn significant_variables(clause: &Clause, used: &IndexVec<PredicateId, Vec<bool>>) -> VarSet {
    let mut significant = clause.constraint.vars();
    if let Some(head) = clause.head.atom() {
        let passed = head.arguments.iter().zip(&used[head.predicate]).filter(|(_, used)| **used);
        passed.for_each(|(argument, _)| argument.collect_vars(&mut significant));
    }
    let mut seen = VarSet::default();
    for argument in clause.body.iter().flat_map(|atom| &atom.arguments) {
        if !argument.as_var().is_some_and(|var| seen.insert(var.clone())) {
            argument.collect_vars(&mut significant);
        }
    }
    significant
}
