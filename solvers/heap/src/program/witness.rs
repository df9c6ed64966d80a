//! Finishes a match: finds values for what is still unknown, and tries the steps.
//!
//! An unknown label gets its least value. An unknown content gets the first of these that there is:
//! the value that the equations force, its value when the cell was unfolded, the value of the
//! caller's ghost of that name, or its bound.

use hornpipe_check::entailment::{Facts, Literal, State, solve_for};
use hornpipe_logic::heap::{Instance, Role, Step};
use hornpipe_logic::{Comparison, Int, Op, Relation, Term, Var, VarSet};
use itertools::Itertools;

use super::abstraction::Atom;
use super::consequence::{Found, Goal, Leftover, Search};
use crate::draft::choose_open;
use crate::matching::Match;

pub(super) enum Verdict {
    /// It holds if this formula about contents does.
    Yes(Box<Found>, Term),
    /// It may hold in each case of this step.
    Perhaps(Step),
    No,
}

/// A comparison of locations inside `term` that is not evident.
pub(super) fn open_test(facts: &Facts, term: &Term) -> Option<Term> {
    let mut found = None;
    term.any(&mut |it| {
        found = (facts.is_about_locations(it) && facts.truth(it).is_none()).then(|| it.clone());
        found.is_some()
    });
    found
}

/// The value of `var` at which `fact`, an inequality, is tight, and whether that is the least.
fn limit(var: &Var, fact: &Term) -> Option<(Term, bool)> {
    let comparison = Comparison::of(fact).filter(|it| it.relation() == Relation::Le)?;
    let is_least = *comparison.form().coefficient(&var.clone().into())? < Int::ZERO;
    Some((solve_for(var, &Comparison::new(comparison.form().clone(), Relation::Eq))?, is_least))
}

/// The part of a known value that `fact` equates with `var`.
fn selection(found: &Match, var: &Var, fact: &Term) -> Option<Term> {
    fn inside(pattern: &Term, value: &Term, var: &Var) -> Option<Term> {
        let Some((Op::Construct(id), fields)) = pattern.as_app() else {
            return (pattern.as_var() == Some(var)).then(|| value.clone());
        };
        let mut fields = fields.iter().zip(0..);
        fields.find_map(|(it, index)| inside(it, &value.field(*id, index, it.sort().clone()), var))
    }
    let [a, b] = Literal::of(fact).filter(|it| it.equal)?.sides;
    [(a, b), (b, a)]
        .into_iter()
        .filter(|it| found.is_known(it.1))
        .find_map(|it| inside(it.0, it.1, var))
}

impl Search<'_> {
    /// Whether `found`, which has all the atoms of goal number `index`, meets that.
    pub(super) fn conclude(&self, index: usize, found: Match) -> Verdict {
        let (goal, state) = (&self.goals[index], found.state);
        if let Some(verdict) = self.objection_to_leftovers(goal, &found) {
            return verdict;
        }
        let Some(mut found) = self.with_contents(goal, found) else { return Verdict::No };
        let owed = state.facts().resolve(&Term::and(found.take_contents()));
        let Some(mut found) = self.with_least_labels(found) else { return Verdict::No };
        let values = |found: &Match| [&goal.given[..], &found.values(goal.roles.len())].concat();
        let is_evident = |fact: &Term| {
            let fact = fact.instantiate(&values(&found));
            !found.is_known(&fact)
                || !state.facts().is_content(&fact)
                || state.facts().truth(&fact) == Some(true)
        };
        if owed.as_bool() == Some(false)
            || goal.is_inferred && !goal.heap.pure.iter().all(is_evident)
        {
            return Verdict::No;
        }
        match self.theory.prover.first_missing(&found) {
            Some(Some(fact)) if state.facts().is_about_locations(&fact) => {
                return Verdict::Perhaps(Step::Split(fact));
            }
            Some(_) => return Verdict::No,
            None => {}
        }
        if let Some(test) = open_test(state.facts(), &owed) {
            return Verdict::Perhaps(Step::Split(test));
        }
        let wishes = goal.wishes.iter().map(|wish| wish.instantiate(&values(&found))).collect_vec();
        let granted = wishes.into_iter().map(|wish| self.strengthen(&mut found, wish)).collect();
        self.bound_open_labels(goal, &mut found);
        let facts =
            found.wanted.pure.iter().filter(|it| !found.is_known(it)).cloned().collect_vec();
        let (choice, rename) = choose_open(&found, &VarSet::default(), &facts);
        let steps = choice.into_iter().chain(found.steps(&rename)).collect_vec();
        match self.replay(state, &steps) {
            Ok(state) => {
                let values = values(&found).iter().map(rename).collect();
                Verdict::Yes(Box::new(Found { goal: index, steps, state, values, granted }), owed)
            }
            Err(step) => step.map_or(Verdict::No, Verdict::Perhaps),
        }
    }

    fn objection_to_leftovers(&self, goal: &Goal, found: &Match) -> Option<Verdict> {
        let (mut cells, mut parts) = (found.cells.clone(), found.parts.clone());
        match &goal.leftover {
            Leftover::Anything => return None,
            Leftover::Unreachable(_) if cells.len() + parts.len() == 0 => {}
            Leftover::Unreachable(roots) => {
                let reached = self.theory.reachable(found.state, roots);
                cells.retain(|it| reached.contains(&Atom::Cell(*it)));
                parts.retain(|it| reached.contains(&Atom::Part(*it)));
            }
            Leftover::Nothing => {}
        }
        (cells.len() + parts.len() > 0).then_some(Verdict::No)
    }

    /// Gives values to unknown contents where some are likely to do. Any others must do for all.
    fn with_contents<'s>(&self, goal: &Goal, mut found: Match<'s>) -> Option<Match<'s>> {
        while let Some(equation) = found.wanted.pure.iter().find_map(|it| self.constant(&found, it))
        {
            found = found.with(equation)?;
        }
        for var in found.open() {
            if matches!(found.role(&var), Role::Location | Role::Label)
                || !found.open().contains(&var)
            {
                continue;
            }
            let facts = || found.wanted.pure.iter().filter(|fact| fact.mentions(&var));
            let position = (var.id - found.first()) as usize;
            let value = (facts().find_map(|fact| selection(&found, &var, fact)))
                .or_else(|| self.recollection(&found, &var))
                .or_else(|| Some(goal.defaults.iter().find(|it| it.0 == position)?.1.clone()))
                .or_else(|| {
                    facts()
                        .filter_map(|it| limit(&var, it))
                        .map(|it| it.0)
                        .min_by_key(Term::fresh_id)
                });
            if let Some(value) = value {
                found = found.with(Term::from(var).equals(&value))?;
            }
        }
        Some(found)
    }

    /// `fact` as an equation, if it tests an unknown for a constructor without fields.
    fn constant(&self, found: &Match, fact: &Term) -> Option<Term> {
        let (Op::Is(id), [value]) = fact.as_app()? else { return None };
        let is_constant = id.lookup(&self.theory.vocabulary.datatypes).fields.is_empty();
        (is_constant && value.as_var().is_some() && !found.is_known(value))
            .then(|| value.equals(&Term::construct(*id, Vec::new())))
    }

    /// If `var` is an argument of a fold: the like argument of an instance that started there.
    fn recollection(&self, found: &Match, var: &Var) -> Option<Term> {
        let (theory, state) = (self.theory, found.state);
        found.steps(Term::clone).iter().rev().find_map(|step| {
            let Step::Fold { shape, values, .. } = step else { return None };
            let mut parameters = theory.shape(*shape).parameters.iter().zip(values);
            let (slot, _) = parameters.find(|(_, value)| value.as_var() == Some(var))?;
            let head =
                Some(&values[theory.profiles[*shape].head?]).filter(|it| found.is_known(it))?;
            let instances =
                state.parts().iter().map(|it| it.instance()).chain(self.history.iter().rev());
            let like = |it: &Instance| {
                let position =
                    theory.shape(it.shape).parameters.iter().position(|other| other == slot)?;
                Some(it.arguments[position].clone())
            };
            instances.filter(|it| state.is_among(head, theory.head(it))).find_map(like)
        })
    }

    /// Makes each unknown label its greatest lower bound, where one is evidently that.
    fn with_least_labels<'s>(&self, mut found: Match<'s>) -> Option<Match<'s>> {
        let least = |found: &Match, var: Var| {
            let facts = found.wanted.pure.iter().filter(|fact| fact.mentions(&var));
            let limits: Vec<_> = facts.map(|fact| limit(&var, fact)).collect::<Option<_>>()?;
            let lower = limits.into_iter().filter(|it| it.1).map(|it| it.0).unique().collect_vec();
            let is_greatest = |bound: &&Term| {
                let facts = lower.iter().map(|other| other.le(bound)).collect_vec();
                found.state.facts().entail(&facts, self.theory.calculus.arithmetic)
            };
            let mut bounds = lower.iter().sorted_by_key(|it| it.as_int().is_some());
            let bound =
                lower.iter().all(|it| found.is_known(it)).then(|| bounds.find(is_greatest))??;
            Some(Term::from(var.clone()).equals(bound))
        };
        loop {
            let mut labels =
                found.open().into_iter().rev().filter(|it| found.role(it) == Role::Label);
            let Some(equation) = labels.find_map(|var| least(&found, var)) else {
                return Some(found);
            };
            found = found.with(equation)?;
        }
    }

    /// Adds `fact` to what `found` wants if it can be had, and says whether it can.
    fn strengthen(&self, found: &mut Match, fact: Term) -> bool {
        let facts = found.state.facts();
        if found.is_known(&fact) {
            return facts.entail(&[fact], self.theory.calculus.arithmetic);
        }
        let holds = |it: &Match| facts.entail(&it.conditions(), self.theory.calculus.arithmetic);
        found.clone().with(fact).filter(holds).map(|stronger| *found = stronger).is_some()
    }

    /// Keeps the labels that are still to be chosen as far below the measures as they can be.
    fn bound_open_labels(&self, goal: &Goal, found: &mut Match) {
        let values = found.values(goal.roles.len()).into_iter().zip(&goal.roles);
        let open = values
            .filter(|(value, role)| **role == Role::Label && !found.is_known(value))
            .collect_vec();
        for ((label, _), measure) in open.iter().cartesian_product(self.measures) {
            if !self.strengthen(found, label.lt(measure)) {
                self.strengthen(found, label.le(measure));
            }
        }
    }

    /// The state after `steps`, or else the cases that may show an address to be outside a lemma.
    fn replay(&self, start: &State, steps: &[Step]) -> Result<State, Option<Step>> {
        let theory = self.theory;
        steps.iter().try_fold(start.clone(), |state, step| {
            let cases = theory.step(state, step, self.hypothesis);
            cases.and_then(|it| it.into_iter().exactly_one().ok()).ok_or_else(|| {
                let Step::Apply { premise, values } = step else { return None };
                let lemmas = theory.lemmas.borrow();
                let lemma = self.hypothesis.unwrap_or_else(|| &lemmas[*premise].nodes[0].sequent);
                let mut outside = lemma.outside.iter().map(|address| address.instantiate(values));
                let is_known = |it: &Term| it.fresh_id() as usize <= start.facts().roles().len();
                let address = outside.find(|it| is_known(it) && !start.excludes(it))?;
                let mut parts = start.parts().iter();
                let owner = parts.position(|it| {
                    it.open().len() > 1
                        && start.is_among(&address, theory.prover.roots(it.instance()))
                });
                owner.map(Step::Cases)
            })
        })
    }
}
