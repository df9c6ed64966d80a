//! Finds the instances of an ancestor that a goal can use as its induction hypothesis.

use hornpipe_check::fol::use_lemma;
use hornpipe_cyclic::Premise;
use hornpipe_logic::TracePair;
use hornpipe_logic::fol::{Atom, Problem, Rule, Sequent, Term, Unifier};
use itertools::Itertools;

use crate::resolve::derive;
use crate::strategy::{Inference, closing_rule, fresh_atoms};

/// The most instances of one companion that are considered.
const INSTANCES: usize = 48;

pub(crate) fn links(problem: &Problem, goal: &Sequent, companion: &Sequent) -> Vec<Inference> {
    let instances = instances(problem, goal, companion).into_iter();
    let links = instances.filter_map(|values| {
        let mut is_traced = false;
        let link = using(problem, goal, companion, values, |trace| {
            is_traced = !trace.is_empty();
            Premise::companion(trace)
        });
        link.filter(|_| is_traced)
    });
    links.collect()
}

/// Uses `lemma` at `values`, unless that does not apply or tells nothing new. It costs nothing if
/// it finishes the proof, or gives just atoms that the goal wants.
pub(crate) fn using(
    problem: &Problem,
    goal: &Sequent,
    lemma: &Sequent,
    values: Vec<Term>,
    justify: impl FnOnce(Vec<TracePair>) -> Premise<Sequent, Rule>,
) -> Option<Inference> {
    let at_values =
        |case: &Vec<Atom>| case.iter().map(|atom| atom.instantiate(&values)).collect_vec();
    let facts = derive(problem, &goal.left[0], &at_values(&lemma.left[0])).ok()?.facts;
    if lemma.right.iter().any(|case| derive(problem, &goal.left[0], &at_values(case)).is_ok()) {
        return None;
    }
    let mut premises = use_lemma(problem, goal, lemma, &values, &facts).ok()?.into_iter();
    let first = justify(premises.next()?.1);
    let is_wanted = |atom: &Atom| goal.right.iter().flatten().contains(atom);
    let is_free = lemma.right.iter().flat_map(at_values).all(|atom| is_wanted(&atom))
        || premises.as_slice().iter().all(|(rest, _)| closing_rule(problem, rest).is_some());
    let rest = premises.map(|(sequent, trace)| Premise::goal(sequent, trace));
    let inference =
        Inference::new(Rule::Use { values, facts }, [first].into_iter().chain(rest).collect());
    Some(inference.costing(u32::from(!is_free)))
}

/// Values for the companion's variables: first those under which it gives an atom that the goal
/// wants, then those under which it merely applies.
fn instances(problem: &Problem, goal: &Sequent, companion: &Sequent) -> Vec<Vec<Term>> {
    let (first, count) = (goal.fresh_id(), companion.fresh_id());
    let renaming = (first..first + count).map(Term::Var).collect_vec();
    let rename = |atom: &Atom| atom.instantiate(&renaming).open(first + count);
    let needed = fresh_atoms(problem, &companion.left[0]).map(|at| rename(&companion.left[0][at]));
    let needed = needed.sorted_by_key(|atom| usize::MAX - atom.terms.len()).collect_vec();
    let mut matcher = Matcher {
        given: &goal.left[0],
        unifier: Unifier::binding_from(first),
        first,
        renaming: &renaming,
        found: Vec::new(),
    };
    for offered in companion.right.iter().flatten().map(rename) {
        for wanted in goal.right.iter().flatten() {
            if matcher.unifier.unify_atoms(&offered, wanted) {
                matcher.extend(&needed);
            }
            matcher.unifier.undo(0);
        }
    }
    matcher.extend(&needed);
    matcher.found
}

struct Matcher<'a> {
    given: &'a [Atom],
    unifier: Unifier,
    /// The companion's variables are numbered from here.
    first: u32,
    renaming: &'a [Term],
    found: Vec<Vec<Term>>,
}

impl Matcher<'_> {
    fn extend(&mut self, needed: &[Atom]) {
        if self.found.len() >= INSTANCES {
            return;
        }
        let Some((atom, rest)) = needed.split_first() else { return self.finish() };
        let mut is_open = |term: &Term| matches!(term, Term::Var(id) if *id >= self.first);
        if !self.unifier.apply(atom).terms.iter().any(|term| term.any(&mut is_open)) {
            // It need not be assumed, as it may be derived.
            return self.extend(rest);
        }
        let mark = self.unifier.mark();
        for given in self.given.iter().rev() {
            if self.unifier.unify_atoms(atom, given) {
                self.extend(rest);
            }
            self.unifier.undo(mark);
        }
    }

    /// A variable that nothing fixes stands for itself.
    fn finish(&mut self) {
        let value = |variable| {
            self.unifier.resolve(variable).replace(&mut |term| match term {
                Term::Var(id) => id.checked_sub(self.first).map(Term::Var),
                _ => None,
            })
        };
        let values = self.renaming.iter().map(value).collect();
        if !self.found.contains(&values) {
            self.found.push(values);
        }
    }
}
