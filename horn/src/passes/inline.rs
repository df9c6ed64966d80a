//! Removes predicates by resolving their rules with their uses.

use std::sync::Arc;

use hornpipe_logic::{Atom, Clause, Linear, Op, PredicateId, Sort, Term, VarSet};
use itertools::Itertools;

use crate::draft::{Draft, Occurrences, Rule};
use crate::way_back::{Definition, Origin, Supply};

/// Inlining makes no rule larger than this, unless one of its parts nearly was.
const LARGEST_RULE: usize = 500;

/// Nor does it gather more disjunctions and conditionals than this, which multiply as cases.
const MOST_CHOICES: usize = 10;

/// How many variables the way back may have to project from one rule.
const MOST_HIDDEN: usize = 5;

/// How many resolvents may be tried, beyond one for each rule that they replace.
const EXTRA_RESOLVENTS: usize = 8;

/// How much may be copied to see whether it simplifies, unless the rules are large themselves.
const MOST_COPYING: usize = 20_000;

impl Draft {
    /// Works in rounds that touch each rule once, so a chain is halved by each.
    pub(crate) fn inline(&mut self) {
        let mut declined = self.table(None);
        loop {
            let occurrences = self.occurrences();
            let mut candidates = self.live();
            candidates
                .sort_by_key(|id| occurrences[*id].heads.len() * occurrences[*id].bodies.len());
            let mut replaced: Vec<Option<Vec<Rule>>> = vec![None; self.rules.len()];
            for id in candidates {
                let Occurrences { heads, bodies } = &occurrences[id];
                let shape = Some((heads.len(), bodies.len()));
                if declined[id] == shape
                    || heads.iter().chain(bodies).any(|p| replaced[*p].is_some())
                {
                    continue;
                }
                match self.eliminate(id, &occurrences[id]) {
                    Some(resolvents) => {
                        heads.iter().for_each(|position| replaced[*position] = Some(Vec::new()));
                        bodies
                            .iter()
                            .zip(resolvents)
                            .for_each(|(p, rules)| replaced[*p] = Some(rules));
                    }
                    None => declined[id] = shape,
                }
            }
            if !self.splice(replaced) {
                return;
            }
        }
    }

    /// Defines `id` and returns the resolvents of each of its uses, if that is worth while.
    fn eliminate(&mut self, id: PredicateId, occurrences: &Occurrences) -> Option<Vec<Vec<Rule>>> {
        let [rules, uses] = [&occurrences.heads, &occurrences.bodies]
            .map(|positions| positions.iter().map(|position| &self.rules[*position]).collect_vec());
        let old = || rules.iter().chain(&uses);
        let count =
            |rule: &Rule| rule.clause.body.iter().filter(|atom| atom.predicate == id).count();
        let resolvents = uses.iter().map(|rule| rules.len().saturating_pow(count(rule) as u32));
        let resolvents = resolvents.fold(0, usize::saturating_add);
        if rules.iter().any(|rule| count(rule) > 0) || resolvents > old().count() + EXTRA_RESOLVENTS
        {
            return None;
        }
        let old_size: usize = old().map(|rule| rule.size()).sum();
        let copied = uses.len() * rules.iter().map(|rule| rule.size()).sum::<usize>();
        if copied > MOST_COPYING.max(8 * old_size) {
            return None;
        }
        let definition = choose_definition(id, &rules, &uses)?;
        let largest = old().map(|rule| rule.size() + 50).fold(LARGEST_RULE, usize::max);
        let most_choices = old().map(|rule| count_choices(rule) + 2).fold(MOST_CHOICES, usize::max);
        let most_steps = 4 * self.back.given.clauses.len() + 1000;
        let mut new = Vec::new();
        for user in &uses {
            let choices =
                std::iter::repeat_n(rules.iter().copied(), count(user)).multi_cartesian_product();
            let resolved =
                choices.filter_map(|choice| resolve(user, id, &choice).tidy(self.datatypes()));
            let fits = |rule: Rule| {
                let small = rule.size() <= largest && count_choices(&rule) <= most_choices;
                (small && rule.steps <= most_steps).then_some(rule)
            };
            new.push(resolved.map(fits).collect::<Option<Vec<_>>>()?);
        }
        self.afford(old_size, new.iter().flatten().map(Rule::size).sum()).then(|| {
            self.define(id, definition);
            new
        })
    }
}

fn count_choices(rule: &Rule) -> usize {
    let mut count = 0;
    let mut note = |term: &Term| match term.as_app() {
        Some((Op::Or, cases)) => count += cases.len() - 1,
        Some((Op::Ite, _)) => count += 1,
        _ => {}
    };
    rule.clause.terms().for_each(|term| term.visit(&mut note));
    count
}

/// `user` with its premises of predicate `id` replaced by the bodies of `rules`, in order.
fn resolve(user: &Rule, id: PredicateId, rules: &[&Rule]) -> Rule {
    let (mut variables, mut body) = (user.clause.variables.clone(), Vec::new());
    let (mut constraints, mut supplies) = (Vec::new(), Vec::new());
    let mut remaining = rules.iter();
    for atom in &user.clause.body {
        let Some(rule) = (atom.predicate == id).then(|| remaining.next()).flatten() else {
            supplies.push(Supply::Premise(body.len()));
            body.push(atom.clone());
            continue;
        };
        let copy = rule.clause.append_to(&mut variables);
        supplies
            .push(Supply::Clause(rule.origin.clone(), body.len()..body.len() + copy.body.len()));
        constraints
            .extend(copy.head.atom().map(|head| Term::all_equal(&atom.arguments, &head.arguments)));
        constraints.push(copy.constraint);
        body.extend(copy.body);
    }
    constraints.push(user.clause.constraint.clone());
    Rule {
        clause: Clause {
            variables,
            body,
            constraint: Term::and(constraints),
            head: user.clause.head.clone(),
        },
        origin: Arc::new(Origin::Composed(user.origin.clone(), supplies)),
        steps: user.steps + rules.iter().map(|rule| rule.steps).sum::<usize>(),
    }
}

/// The definition of `id` that needs the fewest quantifiers, if those are likely to be eliminated.
/// A model that kept them would be slow to check, or impossible.
fn choose_definition(id: PredicateId, rules: &[&Rule], uses: &[&Rule]) -> Option<Definition> {
    let cost = |rules: &[&Rule]| {
        // A long list of cases is as slow to check as a quantifier is to eliminate.
        rules.iter().try_fold(rules.len() / 16, |total, Rule { clause, .. }| {
            let atom = clause.atoms().filter(|atom| atom.predicate == id).exactly_one().ok()?;
            Some(total + hidden_variables(clause, atom)?)
        })
    };
    let clauses = |rules: &[&Rule]| rules.iter().map(|rule| rule.clause.clone()).collect();
    let strongest = cost(rules);
    match (strongest != Some(0)).then(|| cost(uses)).flatten() {
        Some(weakest) if strongest.is_none_or(|strongest| weakest < strongest) => {
            Some(Definition::Weakest(clauses(uses)))
        }
        _ => strongest.map(|_| Definition::Strongest(clauses(rules))),
    }
}

/// How many variables of `clause` the arguments of `atom` do not determine, provided that they
/// are few, and occur in linear arithmetic only.
fn hidden_variables(clause: &Clause, atom: &Atom) -> Option<usize> {
    let mut shown = VarSet::default();
    let (plain, compound): (Vec<_>, Vec<_>) =
        atom.arguments.iter().partition(|a| a.as_var().is_some());
    plain.into_iter().chain(compound).for_each(|argument| reveal(argument, &mut shown));
    let hidden = clause.variables.len() - shown.len();
    let mut is_hidden = |term: &Term| term.as_var().is_some_and(|var| !shown.contains(var));
    let mut is_hard = |term: &Term| match term.as_app() {
        None => !matches!(term.sort(), Sort::Int | Sort::Bool) && is_hidden(term),
        Some((Op::Not | Op::And | Op::Or | Op::Ite | Op::Eq | Op::Le | Op::Add, _)) => false,
        Some((Op::Mul, [factor, _])) if factor.as_int().is_some() => false,
        Some(_) => term.any(&mut is_hidden),
    };
    let easy =
        hidden == 0 || hidden <= MOST_HIDDEN && !clause.terms().any(|term| term.any(&mut is_hard));
    easy.then_some(hidden)
}

/// Adds the variables that the value of `term` determines, given those in `shown`.
fn reveal(term: &Term, shown: &mut VarSet) {
    match term.as_app() {
        None => shown.extend(term.as_var().cloned()),
        Some((Op::Not | Op::Construct(_), parts)) => {
            parts.iter().for_each(|part| reveal(part, shown))
        }
        Some((Op::Add | Op::Mul, _)) => {
            let form = Linear::of(term);
            let open = form.parts().iter().filter(|(part, _)| !part.vars().is_subset(shown));
            if let Ok((part, _)) = open.exactly_one() {
                shown.extend(part.as_var().cloned());
            }
        }
        Some(_) => {}
    }
}
