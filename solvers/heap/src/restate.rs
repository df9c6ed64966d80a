//! Turns what is left of a state into a sequent of its own.

use hornpipe_check::entailment::{State, eliminate};
use hornpipe_logic::heap::{Heap, Role, Sequent, nil, variable};
use hornpipe_logic::{Comparison, Linear, Op, Term, Var, VarSet};
use itertools::Itertools;

use crate::matching::{Match, atoms};
use crate::prover::Prover;

/// A sequent with its variables numbered in order of occurrence, and without needless facts.
pub(crate) struct Restated {
    pub(crate) sequent: Sequent,
    /// The variable of the state that each free variable stands for.
    pub(crate) values: Vec<Term>,
    /// The unknown that each bound variable stands for.
    pub(crate) unknowns: VarSet,
}

impl Prover<'_> {
    /// The sequent that says: the `cells` and `parts` of `state` are what one of `cases` still wants.
    pub(crate) fn restate(
        &self,
        state: &State,
        (cells, parts): (&[usize], &[usize]),
        cases: &[&Match],
    ) -> Restated {
        let facts = state.facts();
        let left = atoms(state, cells, parts);
        let right = cases.iter().map(|case| self.still_wanted(case)).collect_vec();
        let occurring = [&left].into_iter().chain(&right).flat_map(Heap::vars);
        let (mut free, unknowns): (VarSet, VarSet) =
            occurring.partition(|var| (var.id as usize) < facts.roles().len());
        let role = |var: &Var| facts.roles()[var.id as usize];
        let locations = free.iter().filter(|var| role(var) == Role::Location);
        let locations = locations.cloned().map(Term::from).collect_vec();

        let arithmetic = facts.arithmetic();
        let gone = arithmetic.iter().flat_map(Term::vars).filter(|var| !free.contains(var));
        let arithmetic = eliminate(&gone.unique().collect_vec(), arithmetic.clone());
        arithmetic.iter().for_each(|fact| fact.collect_vars(&mut free));

        let number = |var: &Var| {
            free.get_index_of(var).or_else(|| Some(free.len() + unknowns.get_index_of(var)?))
        };
        let rename =
            |term: &Term| tidy(term.substitute(&|var| Some(variable(number(var)? as u32))));
        let frame = frame_addresses(state, cells, parts);
        let mut sequent = Sequent {
            free: free.iter().map(role).collect(),
            // Several cases come fresh from one sequent, so they agree on their unknowns.
            bound: unknowns.iter().map(|var| cases[0].role(var)).collect(),
            left: left.map(rename),
            outside: locations.iter().filter(|it| state.is_among(it, &frame)).map(rename).collect(),
            right: right.iter().map(|case| case.map(rename)).collect(),
        };
        sequent.right.iter_mut().for_each(|case| case.pure.retain(|it| it.as_bool() != Some(true)));
        let pairs = locations.iter().cloned().chain([nil()]).collect_vec().into_iter();
        let apart = pairs.tuple_combinations().filter(|(a, b)| facts.same(a, b) == Some(false));
        let apart = apart.map(|(a, b)| rename(&a).equals(&rename(&b)).not()).collect_vec();
        for known in [arithmetic.iter().map(rename).sorted().collect(), apart] {
            if !known.is_empty()
                && let Some(bare) = self.calculus.start(&sequent)
            {
                let is_news = |fact: &Term| bare.facts().truth(fact) != Some(true);
                sequent.left.pure.extend(known.into_iter().filter(is_news));
            }
        }
        Restated { sequent, values: free.into_iter().map(Term::from).collect(), unknowns }
    }

    /// What is left of `found` to prove if its conditions are assumed.
    pub(crate) fn restate_assuming(&self, found: &Match) -> Option<Sequent> {
        let assume = |state, fact: &Term| self.calculus.assume(&state, fact);
        let state = found.conditions().iter().try_fold(found.state.clone(), assume)?;
        let mut found = found.clone();
        found.wanted = found.wanted.map(|term| state.facts().substitute(term));
        found.state = &state;
        Some(self.restate(&state, (&found.cells, &found.parts), &[&found]).sequent)
    }

    /// What `case` wants, without the facts that follow from its state.
    fn still_wanted(&self, case: &Match) -> Heap {
        let mut wanted = case.wanted.clone();
        let entails = |fact: &Term| {
            case.state.facts().entail(std::slice::from_ref(fact), self.calculus.arithmetic)
        };
        wanted.pure.retain(|fact| !(case.is_known(fact) && entails(fact)));
        wanted.pure = wanted.pure.into_iter().unique().collect();
        wanted.instances.sort_by_key(|instance| instance.shape);
        wanted
    }

    /// `sequent` in the form that [`restate`](Self::restate) gives, unless it is evidently trivial.
    pub(crate) fn canonical(&self, sequent: &Sequent) -> Option<Restated> {
        let state = self.calculus.start(sequent)?;
        let cases = Match::cases(&state, sequent);
        let (_, first) = cases.first()?;
        let cases = cases.iter().map(|(_, case)| case).collect_vec();
        Some(self.restate(&state, (&first.cells, &first.parts), &cases))
    }
}

/// The addresses that the given atoms of `state` cannot have, as they belong elsewhere.
fn frame_addresses(state: &State, cells: &[usize], parts: &[usize]) -> Vec<Term> {
    let other_cells = state.cells().iter().enumerate().filter(|(index, _)| !cells.contains(index));
    let other_parts = state.parts().iter().enumerate().filter(|(index, _)| !parts.contains(index));
    let owned =
        other_cells.map(|(_, it)| &it.address).chain(other_parts.flat_map(|(_, it)| it.owns()));
    owned.chain(state.outside()).cloned().collect()
}

/// Writes sums and comparisons in the one way that does not depend on their history.
fn tidy(term: Term) -> Term {
    match term.as_app() {
        Some((Op::Add, _)) => Linear::of(&term).to_term(),
        Some(_) if let Some(comparison) = Comparison::of(&term) => comparison.to_term(),
        _ => term,
    }
}
