//! Infers the arithmetic under which one arrangement of atoms entails another.
//!
//! Every number in the atoms becomes a variable. Each way to match the right side on a small model
//! of the left relates those variables; the conjecture is that every point in the affine hull of
//! these, within the simple bounds that they respect, has a match on every model.
//!
//! From `len(x,y,1000) |- len(x,m',300) * len(m',y,700)` comes the lemma for all `i + j`.

use hornpipe_check::entailment::Literal;
use hornpipe_logic::heap::{Heap, Role, Sequent, variable};
use hornpipe_logic::hull::Hull;
use hornpipe_logic::{Comparison, Int, Relation, Term, Value};
use itertools::Itertools;

use crate::generalise::{General, identity, is_about, role_in, with_free};
use crate::matching::Match;
use crate::models::Branch;
use crate::prover::Prover;

/// Sampling ends when this many models in a row, for each instance, have shown nothing new.
const PATIENCE: usize = 5;
const MODEL_LIMIT: usize = 60;
const NUMBER_LIMIT: usize = 12;

/// The equations and bounds that hold of all points so far.
struct Region {
    coordinates: Vec<Term>,
    hull: Option<Hull>,
    /// Terms, each with its least value so far, as long as that is not negative.
    bounds: Vec<(Term, Option<Int>)>,
}

impl Region {
    fn new(count: usize) -> Self {
        let coordinates = identity(count);
        let differences =
            coordinates.iter().permutations(2).map(|it| (it[0].minus(it[1]), Some(Int::ONE)));
        let bounds = coordinates.iter().map(|it| (it.clone(), None)).chain(differences).collect();
        Self { coordinates, hull: None, bounds }
    }

    /// Grows to contain `point`, and says whether it had to.
    fn add(&mut self, point: &[Int]) -> bool {
        let mut grew = self.hull.as_mut().is_none_or(|hull| hull.add(point).is_some());
        self.hull.get_or_insert_with(|| Hull::of(point));
        let values = point.iter().cloned().map(Value::Int).collect_vec();
        self.bounds.retain_mut(|(term, least)| {
            let Some(Value::Int(value)) = term.evaluate(&values) else { return false };
            if least.as_ref().is_none_or(|least| value < *least) {
                (*least, grew) = (Some(value), true);
            }
            *least >= Some(Int::ZERO)
        });
        grew
    }

    fn facts(&self) -> Option<Vec<Term>> {
        let rows = self.hull.as_ref()?.equations();
        let equations =
            rows.map(|row| Comparison::new(row.over(&self.coordinates), Relation::Eq).to_term());
        let bounds =
            self.bounds.iter().filter_map(|(term, least)| Some(Term::int(least.clone()?).le(term)));
        Some(equations.chain(bounds).collect())
    }
}

impl Prover<'_> {
    /// `goal` for all the numbers for which it seems to hold.
    pub(crate) fn for_all_numbers(&self, goal: &Sequent) -> Option<General> {
        let General { lemma, values, mut conditions } = self.skeleton(goal)?;
        let chosen = goal.right[0].pure.iter().filter(|fact| is_about(goal, fact, Role::Number));
        conditions.extend(chosen.cloned());
        let general = self.general(&lemma, &values, conditions)?;
        let weakened =
            self.is_plausible(&general.lemma).then(|| self.weakened(&general.lemma))??;
        let values = weakened.values.iter().map(|it| it.instantiate(&general.values)).collect();
        Some(General { lemma: weakened.lemma, values, ..general })
    }

    /// `goal`, promising also the equations that its bound numbers always seem to satisfy.
    pub(crate) fn most_informative(&self, goal: &Sequent) -> Sequent {
        let mut stronger = goal.clone();
        if goal.bound.contains(&Role::Number)
            && let Some(skeleton) = self.skeleton(goal)
        {
            let is_promise = |fact: &Term| {
                fact.fresh_id() as usize > goal.free.len()
                    && Literal::of(fact).is_some_and(|it| it.equal)
            };
            stronger.right[0].pure.extend(skeleton.conditions.into_iter().filter(is_promise));
        }
        stronger
    }

    /// `goal` with a free variable for each number in its atoms, under the inferred condition.
    fn skeleton(&self, goal: &Sequent) -> Option<General> {
        let [right] = &goal.right[..] else { return None };
        let numbers = |heap: &Heap| {
            let places = heap.terms().zip(self.roles_of(heap));
            places
                .filter(|(_, role)| *role == Role::Number)
                .map(|(term, _)| term.clone())
                .collect_vec()
        };
        let (given, wanted) = (numbers(&goal.left), numbers(right));
        let count = given.len() + wanted.len();
        if count == 0 || count > NUMBER_LIMIT {
            return None;
        }
        let mut skeleton = with_free(goal, &vec![Role::Number; count]);
        let mut new = (goal.free.len() as u32..).map(variable);
        let original = skeleton.clone();
        for heap in [&mut skeleton.left, &mut skeleton.right[0]] {
            heap.pure.retain(|fact| !is_about(&original, fact, Role::Number));
            let roles = self.roles_of(heap);
            let places = heap.terms_mut().zip(roles).filter(|(_, role)| *role == Role::Number);
            places.zip(&mut new).for_each(|((term, _), new)| *term = new);
        }
        let values = [identity(goal.free.len()), given, wanted].concat();
        let General { lemma: mut skeleton, values, .. } = self.renumbered(&skeleton, &values);
        let condition = self.side_conditions.get(&skeleton, || self.side_condition(&skeleton))?;
        let conditions = condition.iter().map(|fact| fact.instantiate(&values)).collect();
        skeleton.left.pure.extend(condition);
        Some(General { lemma: skeleton, values, conditions })
    }

    /// `skeleton` with only the variables that occur, its numbers first and in order.
    fn renumbered(&self, skeleton: &Sequent, values: &[Term]) -> General {
        let heaps = [&skeleton.left, &skeleton.right[0]];
        let vars = heaps
            .into_iter()
            .flat_map(Heap::vars)
            .chain(skeleton.outside.iter().flat_map(Term::vars));
        let (mut free, bound): (Vec<_>, Vec<_>) =
            vars.unique().partition(|it| (it.id as usize) < skeleton.free.len());
        let role = |var: &_| role_in(skeleton, var);
        free.sort_by_key(|var| role(var) != Role::Number);
        let number =
            |var: &_| Some(variable(free.iter().chain(&bound).position(|it| it == var)? as u32));
        let rename = |term: &Term| term.substitute(&number);
        let lemma = Sequent {
            free: free.iter().map(role).collect(),
            bound: bound.iter().map(role).collect(),
            left: skeleton.left.map(rename),
            outside: skeleton.outside.iter().map(rename).collect(),
            right: vec![skeleton.right[0].map(rename)],
        };
        let values = free.iter().map(|var| values[var.id as usize].clone()).collect();
        General { lemma, values, conditions: Vec::new() }
    }

    fn side_condition(&self, skeleton: &Sequent) -> Option<Vec<Term>> {
        let count = skeleton.free.iter().filter(|role| **role == Role::Number).count();
        let given = skeleton.left.vars().iter().filter(|var| (var.id as usize) < count).count();
        let mut region = Region::new(count);
        let (mut idle, patience) = (0, PATIENCE * skeleton.left.instances.len().max(1));
        for model in self.models(Branch::new(self.calculus.start(skeleton)?), MODEL_LIMIT) {
            // The numbers on the right are unknowns here, after those that the sequent binds.
            let facts = model.state.facts();
            let first = facts.roles().len() + skeleton.bound.len();
            let mut values = identity(skeleton.free.len());
            (given..count).zip(first as u32..).for_each(|(at, id)| values[at] = variable(id));
            let roles = [skeleton.bound.clone(), vec![Role::Number; count - given]].concat();
            let start = Match::new(&model.state, &skeleton.right[0], &values, &roles)?;
            idle += usize::from(region.hull.is_some());
            start.cover(self, &mut 1000, &mut |found| {
                let left = (0..given as u32).map(|id| facts.normal(&variable(id)));
                let point = left
                    .chain(found.values(roles.len()).split_off(skeleton.bound.len()))
                    .collect_vec();
                let numeric =
                    found.wanted.pure.iter().filter(|it| !found.compares_locations(it)).cloned();
                if self.enclose(&mut region, &point, &Term::and(numeric.chain(facts.arithmetic())))
                {
                    idle = 0;
                }
                true
            });
            if idle >= patience {
                break;
            }
        }
        region.facts()
    }

    /// Grows `region` to contain `point` in every model of `formula`, and says whether it had to.
    fn enclose(&self, region: &mut Region, point: &[Term], formula: &Term) -> bool {
        if let Some(point) = point.iter().map(|it| it.as_int().cloned()).collect::<Option<Vec<_>>>()
        {
            return region.add(&point);
        }
        let mut grew = false;
        loop {
            let inside =
                region.facts().map_or(false.into(), |facts| Term::and(facts).instantiate(point));
            match self.calculus.arithmetic.model(&Term::and([formula.clone(), inside.not()]), point)
            {
                Some(point) if region.add(&point) => grew = true,
                _ => return grew,
            }
        }
    }
}
