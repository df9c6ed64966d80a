//! Lemmas that fold part of a heap into one instance: composition, reversal, and the like.
//!
//! The arguments of that instance are read off a small model. No lemma is built in: composition is
//! conjectured for any predicate that looks like a segment.

use std::time::Instant;

use hornpipe_check::entailment::{Literal, State};
use hornpipe_cyclic::Limits;
use hornpipe_logic::Term;
use hornpipe_logic::heap::{Heap, Instance, Role, Sequent, ShapeId, nil, variable};
use itertools::Itertools;

use crate::generalise::{General, identity};
use crate::matching::Match;
use crate::models::Branch;
use crate::prover::{Lemma, Prover};
use crate::search::Manner;
use crate::summaries::reachable;

fn single(shape: ShapeId, arguments: Vec<Term>) -> Heap {
    Heap { instances: vec![Instance { shape, arguments, label: None }], ..Heap::default() }
}

impl Prover<'_> {
    /// Proves that segments compose, for those that both sides of `goal` reach.
    pub(crate) fn stock_library(&mut self, goal: &Sequent, deadline: Instant) {
        let definitions = self.calculus.definitions;
        let left = reachable(definitions, goal.left.instances.iter().map(|it| it.shape));
        let right = goal.right.iter().flat_map(|case| &case.instances).map(|it| it.shape);
        let limits = Limits { goals: 100, deadline: Some(deadline), ..Limits::default() };
        for shape in reachable(definitions, right) {
            let is_for =
                |lemma: &Lemma| lemma.nodes[0].sequent.right[0].instances[0].shape == shape;
            if left.contains(&shape) && !self.library.iter().any(is_for) {
                let proof =
                    self.composition(shape).map(|it| self.search(&it, Manner::Bold, limits));
                self.library.extend(proof.and_then(Result::ok).map(Lemma::new));
            }
        }
    }

    /// That two adjacent segments make one, under the fewest assumptions that pass the tests.
    ///
    /// A segment has an empty case, which equates each source with a target, and its recursion
    /// keeps the targets.
    fn composition(&self, id: ShapeId) -> Option<Sequent> {
        let shape = &self.calculus.definitions.shapes[id];
        let empty =
            shape.rules.iter().find(|rule| rule.body.atoms() == 0 && rule.locals.is_empty())?;
        let calls =
            shape.rules.iter().flat_map(|rule| &rule.body.instances).filter(|it| it.shape == id);
        let is_kept =
            |at: usize| calls.clone().all(|call| call.arguments[at] == variable(at as u32));
        let mut free = shape.parameters.iter().map(|parameter| parameter.role).collect_vec();
        let whole = identity(free.len());
        let (mut first, mut second) = (whole.clone(), whole.clone());
        let (mut outside, mut apart) = (Vec::new(), Vec::new());
        for fact in &empty.body.pure {
            let Literal { sides: [a, b], equal: true } = Literal::of(fact)? else { return None };
            let (a, b) = (a.as_var()?.id as usize, b.as_var()?.id as usize);
            let (source, target) = if is_kept(a) { (b, a) } else { (a, b) };
            if is_kept(source) || !is_kept(target) {
                return None;
            }
            let middle = variable(free.len() as u32);
            free.push(free[source]);
            (first[target], second[source]) = (middle.clone(), middle);
            if free[source] == Role::Location {
                let is_root = |at: &usize| {
                    self.roots(&single(id, whole.clone()).instances[0]).contains(&whole[*at])
                };
                outside.extend(
                    [source, target].iter().filter(|at| !is_root(at)).map(|at| whole[*at].clone()),
                );
                apart.push(second[source].equals(&whole[target]).not());
            }
        }
        let mut left = single(id, first);
        left.join(single(id, second));
        let bare = Sequent { free, left, right: vec![single(id, whole)], ..Sequent::default() };
        let guarded = Sequent { outside, ..bare.clone() };
        let mut nonempty = guarded.clone();
        nonempty.left.pure = apart;
        let lemma = [bare, guarded, nonempty].into_iter().find(|lemma| self.is_plausible(lemma))?;
        (lemma.free.len() > shape.parameters.len()).then(|| self.with_fewest_assumptions(lemma))
    }

    /// Conjectures that the `cells` and `parts` of `state` are an instance of `shape`. Their values
    /// are over the variables of the state, and then over one for each parameter, to be chosen.
    pub(crate) fn foldings(
        &self,
        state: &State,
        atoms: (&[usize], &[usize]),
        shape: ShapeId,
    ) -> Vec<General> {
        let roles = self.calculus.definitions.shapes[shape]
            .parameters
            .iter()
            .map(|it| it.role)
            .collect_vec();
        let Some(wanted) = Match::new(state, &single(shape, identity(roles.len())), &[], &roles)
        else {
            return Vec::new();
        };
        let restated = self.restate(state, atoms, &[&wanted]);
        let values = [restated.values, wanted.values(roles.len())].concat();
        let over_state = |terms: &[Term]| terms.iter().map(|it| it.instantiate(&values)).collect();
        let found =
            self.conjectures.get(&restated.sequent, || self.arguments_for(&restated.sequent));
        let found = found.into_iter().map(|it| General {
            values: over_state(&it.values),
            conditions: over_state(&it.conditions),
            lemma: it.lemma,
        });
        found.collect()
    }

    /// Reads the locations off the matches on a small model in which few variables coincide.
    fn arguments_for(&self, open: &Sequent) -> Vec<General> {
        let locations = identity(open.free.len()).into_iter().zip(&open.free);
        let locations = locations.filter(|(_, role)| **role == Role::Location).map(|(it, _)| it);
        let locations = [nil()].into_iter().chain(locations).collect_vec();
        let classes = |model: &Branch| {
            locations.iter().map(|it| model.state.facts().normal(it)).unique().count()
        };
        let models =
            self.calculus.start(open).into_iter().flat_map(|it| self.models(Branch::new(it), 8));
        let Some(model) = models.max_by_key(classes) else { return Vec::new() };
        let mut candidates = Vec::new();
        for (_, case) in Match::cases(&model.state, open) {
            case.cover(self, &mut 400, &mut |found| {
                let name = |value: &Term| {
                    locations.iter().find(|it| model.state.facts().normal(it) == *value)
                };
                let values = found.values(open.bound.len());
                let arguments = values.iter().zip(&open.bound).zip(open.free.len() as u32..);
                let arguments = arguments.map(|((value, role), id)| match role {
                    Role::Location => name(value).cloned(),
                    _ => Some(variable(id)),
                });
                candidates.extend(arguments.collect::<Option<Vec<_>>>());
                candidates.len() < 4
            });
        }
        let shape = open.right[0].instances[0].shape;
        let lemmas = candidates
            .into_iter()
            .unique()
            .map(|it| Sequent { right: vec![single(shape, it)], ..open.clone() });
        let general = |lemma: Sequent| match lemma.bound.contains(&Role::Number) {
            true => self.for_all_numbers(&lemma),
            false => self.is_plausible(&lemma).then(|| self.weakened(&lemma))?,
        };
        lemmas.filter_map(general).collect()
    }
}
