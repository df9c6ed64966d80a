//! Splits a predicate by an argument that takes only a few values.

use hornpipe_logic::{Atom, Clause, PredicateId, Sort, Term};
use itertools::Itertools;

use crate::draft::{Draft, Occurrences, Rule};
use crate::way_back::Definition;

/// How many predicates one may become, unless its uses ask for most of the values one by one.
const MOST_VALUES: usize = 32;

/// How many uses may then take any value, as the last arm of a match does.
const MOST_OPEN_USES: usize = 4;

/// How many cases one rule may have, unless there are more values.
const MOST_CASES: usize = 256;

fn is_constant(term: &Term) -> bool {
    term.as_bool().is_some() || term.as_int().is_some()
}

impl Draft {
    /// Splits predicates that share no rule, each by one argument.
    pub(crate) fn split_on_arguments(&mut self) -> bool {
        let occurrences = self.occurrences();
        let mut replaced: Vec<Option<Vec<Rule>>> = vec![None; self.rules.len()];
        for id in self.live() {
            let Occurrences { heads, bodies } = &occurrences[id];
            let places = heads.iter().merge(bodies).dedup().copied().collect_vec();
            if places.iter().all(|place| replaced[*place].is_none())
                && let Some(cases) =
                    (0..self.parameters(id).len()).find_map(|i| self.split(id, i, &places))
            {
                places.iter().zip(cases).for_each(|(place, rules)| replaced[*place] = Some(rules));
            }
        }
        self.splice(replaced)
    }

    /// The values of an argument in order, if each rule sets it to a constant or leaves it unchanged,
    /// or if it is a Boolean that each use fixes.
    fn values(&self, id: PredicateId, position: usize, places: &[usize]) -> Option<Vec<Term>> {
        let clauses = || places.iter().map(|place| &self.rules[*place].clause);
        let argument =
            |atom: &Atom| (atom.predicate == id).then(|| atom.arguments[position].clone());
        if self.parameters(id)[position].sort == Sort::Bool
            && clauses().flat_map(|c| &c.body).filter_map(argument).all(|term| is_constant(&term))
        {
            return Some(vec![false.into(), true.into()]);
        }
        let set = clauses().filter_map(|clause| {
            let value = argument(clause.head.atom()?)?;
            (!clause.body.iter().filter_map(argument).contains(&value)).then_some(value)
        });
        let values: Vec<_> =
            set.map(|value| is_constant(&value).then_some(value)).collect::<Option<_>>()?;
        let values = values.into_iter().sorted().dedup().collect_vec();
        let is_asked_for = || {
            let uses = clauses().flat_map(|c| &c.body).filter_map(argument);
            let (fixed, open): (Vec<_>, Vec<_>) = uses.partition(is_constant);
            open.len() <= MOST_OPEN_USES && 2 * fixed.iter().unique().count() >= values.len()
        };
        (values.len() >= 2 && (values.len() <= MOST_VALUES || is_asked_for())).then_some(values)
    }

    /// Splits `id` by the argument at `position`, and returns the cases of the rules at `places`.
    fn split(
        &mut self,
        id: PredicateId,
        position: usize,
        places: &[usize],
    ) -> Option<Vec<Vec<Rule>>> {
        let values = self.values(id, position, places)?;
        let first = self.back.predicates.next_idx();
        let (mut cases, most_cases) = (Vec::new(), MOST_CASES.max(values.len()));
        for rule in places.iter().map(|place| &self.rules[*place]) {
            let options = rule.clause.atoms().filter(|atom| atom.predicate == id).map(|atom| {
                match &atom.arguments[position] {
                    fixed if is_constant(fixed) => Vec::from_iter(values.binary_search(fixed).ok()),
                    _ => (0..values.len()).collect(),
                }
            });
            let choices = options.multi_cartesian_product().take(most_cases + 1).collect_vec();
            if choices.len() > most_cases {
                return None;
            }
            let case = |choice: Vec<usize>| {
                let parts = choice.into_iter().map(|number| (first + number, &values[number]));
                rule.with(specialise(&rule.clause, id, position, parts)).tidy(self.datatypes())
            };
            cases.push(choices.into_iter().filter_map(case).collect_vec());
        }
        let old = places.iter().map(|place| self.rules[*place].size()).sum();
        if !self.afford(old, cases.iter().flatten().map(Rule::size).sum()) {
            return None;
        }
        let parameter = Term::var(position as u32, self.parameters(id)[position].sort.clone());
        let parts = values
            .iter()
            .map(|v| self.derive(id, parameter.equals(v), self.select(id, |i| i != position)));
        let definition = Definition::Strongest(parts.collect());
        self.define(id, definition);
        Some(cases)
    }
}

/// The clause in which the atoms of `id` have, in order, the given predicates and values.
fn specialise<'a>(
    clause: &Clause,
    id: PredicateId,
    position: usize,
    parts: impl Iterator<Item = (PredicateId, &'a Term)>,
) -> Clause {
    let mut clause = clause.clone();
    let constraint = clause.constraint.clone();
    let atoms = clause.atoms_mut().filter(|atom| atom.predicate == id);
    let equations = atoms.zip(parts).map(|(atom, (predicate, value))| {
        atom.predicate = predicate;
        atom.arguments.remove(position).equals(value)
    });
    clause.constraint = Term::and(equations.chain([constraint]));
    clause
}
