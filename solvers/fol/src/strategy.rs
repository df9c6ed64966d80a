//! Which rules to try at a goal.
//!
//! Parts of a goal that share no variable are proved one by one.

use hornpipe_check::fol::{Premises, is_known, premises};
use hornpipe_cyclic::{Logic, Premise};
use hornpipe_logic::fol::{
    Atom, Predicate, Problem, Production, Rule, Sequent, Term, Unifier, fresh_ids,
};
use itertools::Itertools;
use rustc_hash::FxHashMap;

use crate::resolve::{Derivation, derive};
use crate::{conjecture, examples, link};

pub(crate) type Inference = hornpipe_cyclic::Inference<Sequent, Rule>;

/// Steps are forced only in sequents up to this size, or some multiple of the goal's, since
/// unfolding one atom can make another grow.
const FORCED_SIZE: usize = 400;
/// The table of tests is emptied when it reaches this size.
const TESTS_KEPT: usize = 1 << 17;

pub(crate) struct Strategy<'a> {
    pub(crate) problem: &'a Problem,
    forced_size: usize,
    plausible: FxHashMap<Sequent, bool>,
}

impl<'a> Strategy<'a> {
    pub(crate) fn new(problem: &'a Problem) -> Self {
        let forced_size = FORCED_SIZE.max(size(&problem.goal).saturating_pow(2));
        Self { problem, forced_size, plausible: FxHashMap::default() }
    }

    pub(crate) fn is_plausible(&mut self, sequent: &Sequent) -> bool {
        if let Some(known) = self.plausible.get(sequent) {
            return *known;
        }
        if self.plausible.len() == TESTS_KEPT {
            self.plausible.clear();
        }
        let is_plausible = examples::is_plausible(self.problem, sequent);
        self.plausible.insert(sequent.clone(), is_plausible);
        is_plausible
    }

    fn premises(&self, goal: &Sequent, rule: &Rule) -> Premises {
        premises(self.problem, goal, rule).expect("only rules that apply are chosen")
    }

    fn apply(&self, goal: &Sequent, rule: Rule) -> Inference {
        let premises = self.premises(goal, &rule).into_iter();
        Inference::new(rule, premises.map(|(goal, trace)| Premise::goal(goal, trace)).collect())
    }

    /// The productions that might give `atom`, and whether each does so whatever its variables are.
    fn ways(&self, atom: &Atom) -> Vec<Way> {
        let Some(relation) = atom.relation() else { return Vec::new() };
        let (free, existentials) = fresh_ids([atom]);
        let (atom, first) = (atom.open(free), free + existentials);
        let way = |production: &Production| {
            let (head, body) = production.instance(relation, |id| Term::Var(first + id));
            let mut unifier = Unifier::default();
            unifier.unify_atoms(&atom, &head).then(|| {
                let mut calls = body.iter().filter(|atom| atom.relation().is_some());
                Way {
                    matches: Unifier::binding_from(free).unify_atoms(&atom, &head),
                    shrinks: calls.all(|call| unifier.apply(call).size() < atom.size()),
                }
            })
        };
        self.problem.relations[relation].productions.iter().filter_map(way).collect()
    }

    /// Whether taking `atom` apart is mere computation.
    fn has_one_case(&self, atom: &Atom) -> bool {
        matches!(self.ways(atom)[..], [] | [Way { shrinks: true, .. }])
    }
}

struct Way {
    matches: bool,
    /// Whether the atoms of its body are smaller than what it gives.
    shrinks: bool,
}

impl Logic for Strategy<'_> {
    type Sequent = Sequent;
    type Rule = Rule;

    const LEAST_COST: u32 = 1;

    fn forced(&mut self, goal: &Sequent) -> Option<Inference> {
        if !matches!(&self.premises(goal, &Rule::Split)[..], [(same, _)] if same == goal) {
            return Some(self.apply(goal, Rule::Split));
        }
        if let Some(rule) = closing_rule(self.problem, goal) {
            return Some(Inference::axiom(rule));
        }
        if size(goal) > self.forced_size {
            return None;
        }
        if let Some(inference) = conjecture::independent_part(self, goal) {
            return Some(inference);
        }
        let left = &goal.left[0];
        let computed = fresh_atoms(self.problem, left).find(|at| self.has_one_case(&left[*at]));
        let rule = computed.map(Rule::Cases).or_else(|| {
            let is_settled =
                |atom: &Atom| self.ways(atom).iter().all(|way| way.matches && way.shrinks);
            right_atoms(goal).find(|(_, atom)| is_settled(atom)).map(|(rule, _)| rule)
        });
        rule.map(|rule| self.apply(goal, rule))
    }

    fn is_hopeless(&mut self, goal: &Sequent) -> bool {
        !self.is_plausible(goal)
    }

    fn link(&mut self, goal: &Sequent, companion: &Sequent) -> Vec<Inference> {
        link::links(self.problem, goal, companion)
    }

    fn expand(&mut self, goal: &Sequent) -> Vec<Inference> {
        let left = &goal.left[0];
        // An atom that relates more variables is the likelier one to do induction on.
        let cases =
            fresh_atoms(self.problem, left).sorted_by_key(|at| usize::MAX - left[*at].terms.len());
        let unfolds =
            right_atoms(goal).filter(|(_, atom)| self.ways(atom).iter().any(|way| way.matches));
        let rules =
            unfolds.map(|(rule, _)| rule).chain(comparisons(goal)).chain(cases.map(Rule::Cases));
        let mut inferences = rules.map(|rule| self.apply(goal, rule)).collect_vec();
        inferences.extend(conjecture::lemmas(self, goal));
        inferences
    }

    fn is_companion(&self, sequent: &Sequent, rule: &Rule) -> bool {
        matches!(rule, Rule::Cases(at) if !self.has_one_case(&sequent.left[0][*at]))
    }
}

/// The instance of [`Rule::Derive`] that proves `goal`, if one is found.
pub(crate) fn closing_rule(problem: &Problem, goal: &Sequent) -> Option<Rule> {
    goal.right.iter().enumerate().find_map(|(case, wanted)| {
        let Derivation { witnesses, facts } = derive(problem, &goal.left[0], wanted).ok()?;
        Some(Rule::Derive { case, witnesses, facts })
    })
}

/// The positions of the relations' atoms that have not been taken apart: those that one production
/// does not give from the other atoms.
pub(crate) fn fresh_atoms(problem: &Problem, left: &[Atom]) -> impl Iterator<Item = usize> {
    let first = fresh_ids(left).0;
    left.iter().positions(move |atom| {
        let Some(relation) = atom.relation() else { return false };
        !problem.relations[relation].productions.iter().any(|production| {
            let (head, body) = production.instance(relation, |id| Term::Var(first + id));
            let mut unifier = Unifier::binding_from(first);
            unifier.unify_atoms(atom, &head) && is_among(&mut unifier, &body, left, atom)
        })
    })
}

fn is_among(unifier: &mut Unifier, body: &[Atom], left: &[Atom], except: &Atom) -> bool {
    let Some((atom, rest)) = body.split_first() else { return true };
    if atom.predicate == Predicate::Equal {
        return unifier.unify(&atom.terms[0], &atom.terms[1])
            && is_among(unifier, rest, left, except);
    }
    let mark = unifier.mark();
    left.iter().filter(|other| *other != except).any(|other| {
        unifier.undo(mark);
        unifier.unify_atoms(atom, other) && is_among(unifier, rest, left, except)
    })
}

/// A case split for each disequation that the right side wants and the left leaves open.
fn comparisons(goal: &Sequent) -> impl Iterator<Item = Rule> {
    let wanted = goal.right.iter().flatten().filter(|atom| atom.predicate == Predicate::Distinct);
    let open = wanted.filter(|atom| fresh_ids([*atom]).1 == 0 && !is_known(&goal.left[0], atom));
    open.unique().map(|atom| Rule::Compare(atom.terms[0].clone(), atom.terms[1].clone()))
}

/// The relations' atoms on the right, each with the rule that unfolds it.
fn right_atoms(goal: &Sequent) -> impl Iterator<Item = (Rule, &Atom)> {
    goal.right.iter().enumerate().flat_map(|(case, atoms)| {
        let defined = atoms.iter().enumerate().filter(|(_, atom)| atom.relation().is_some());
        defined.map(move |(position, atom)| (Rule::Unfold { case, atom: position }, atom))
    })
}

fn size(sequent: &Sequent) -> usize {
    sequent.atoms().map(|atom| atom.size() + 1).sum()
}
