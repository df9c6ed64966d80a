//! Strengthens a goal until it can serve as its own induction hypothesis.
//!
//! It drops assumptions, and tells apart terms that merely coincide, while the tests still pass.

use hornpipe_logic::heap::{Heap, Role, Sequent, nil, variable};
use hornpipe_logic::{Comparison, Int, Relation, Term, Var};
use itertools::Itertools;

use crate::models::Test;
use crate::prover::Prover;

/// Tests say too little of goals with more instances than this on the left.
const TESTABLE: usize = 4;
/// A bound on a number is no obstacle to induction, or to testing, up to this.
const SMALL_BOUND: i32 = 6;

/// A conjecture, and how it yields the sequent that it was made from.
#[derive(Clone)]
pub(crate) struct General {
    pub(crate) lemma: Sequent,
    /// Its free variables, over those of the sequent, of which the bound ones are to be chosen.
    pub(crate) values: Vec<Term>,
    /// What that choice must satisfy.
    pub(crate) conditions: Vec<Term>,
}

pub(crate) fn identity(count: usize) -> Vec<Term> {
    (0..count as u32).map(variable).collect()
}

/// `sequent` with more free variables.
pub(crate) fn with_free(sequent: &Sequent, roles: &[Role]) -> Sequent {
    let (first, count) = (sequent.free.len() as u32, roles.len() as u32);
    let shift = |term: &Term| {
        term.substitute(&|var: &Var| (var.id >= first).then(|| variable(var.id + count)))
    };
    let right = sequent.right.iter().map(|case| case.map(shift)).collect();
    Sequent { free: [&sequent.free, roles].concat(), right, ..sequent.clone() }
}

pub(crate) fn role_in(sequent: &Sequent, var: &Var) -> Role {
    *sequent.free.iter().chain(&sequent.bound).nth(var.id as usize).expect("it is well-formed")
}

/// Whether `fact` has a variable with `role`.
pub(crate) fn is_about(sequent: &Sequent, fact: &Term, role: Role) -> bool {
    fact.vars().iter().any(|var| role_in(sequent, var) == role)
}

/// The sequent without labels on its right side, and so without constraints on them.
pub(crate) fn without_right_labels(sequent: &Sequent) -> Sequent {
    let mut bare = sequent.clone();
    bare.right.iter_mut().for_each(|case| case.drop_labels(|var| role_in(sequent, var)));
    bare
}

impl Prover<'_> {
    /// The canonical form of `lemma`, whose free variables stand for `values`.
    pub(crate) fn general(
        &self,
        lemma: &Sequent,
        values: &[Term],
        conditions: Vec<Term>,
    ) -> Option<General> {
        let restated = self.canonical(lemma)?;
        let values = restated.values.iter().map(|value| value.instantiate(values)).collect();
        Some(General { lemma: restated.sequent, values, conditions })
    }

    /// Versions of a labelled goal with no labels, or with each on the right next to one on the left.
    pub(crate) fn relabelled(&self, goal: &Sequent) -> Vec<General> {
        if !goal.free.iter().chain(&goal.bound).contains(&Role::Label) {
            return Vec::new();
        }
        let mut bare = without_right_labels(goal);
        bare.left.drop_labels(|var| role_in(goal, var));
        let mut versions =
            Vec::from_iter(self.general(&bare, &identity(goal.free.len()), Vec::new()));
        let mut labelled = goal
            .left
            .instances
            .iter()
            .enumerate()
            .filter_map(|(at, it)| Some((at, it.label.clone()?)));
        if let (Some((position, label)), None) = (labelled.next(), labelled.next()) {
            let (new, values) = (
                variable(goal.free.len() as u32),
                [identity(goal.free.len()), vec![label]].concat(),
            );
            for offset in [1, 0] {
                let mut lemma = with_free(&bare, &[Role::Label]);
                lemma.left.instances[position].label = Some(new.clone());
                let before = goal.right.iter().flat_map(|case| &case.instances);
                for (instance, old) in
                    lemma.right.iter_mut().flat_map(|case| &mut case.instances).zip(before)
                {
                    instance.label = old.label.as_ref().map(|_| new.plus(&Term::int(offset)));
                }
                versions.extend(self.general(&lemma, &values, Vec::new()));
            }
        }
        versions
    }

    /// `goal` without the assumptions that tests show no need for.
    pub(crate) fn weakened(&self, goal: &Sequent) -> Option<General> {
        if goal.left.instances.len() > TESTABLE {
            return None;
        }
        let mut lemma = Sequent { outside: Vec::new(), ..goal.clone() };
        lemma.left.pure.clear();
        if !self.passes(&lemma) {
            lemma = self.with_fewest_assumptions(goal.clone());
        }
        let mut values = identity(goal.free.len());
        while let Some((wider, value)) = self.with_fewer_coincidences(&lemma) {
            lemma = wider;
            values.push(value.instantiate(&values));
        }
        self.general(&lemma, &values, Vec::new())
    }

    pub(crate) fn with_fewest_assumptions(&self, mut lemma: Sequent) -> Sequent {
        for position in (0..lemma.left.pure.len()).rev() {
            let mut fewer = lemma.clone();
            let fact = fewer.left.pure.remove(position);
            let lowered = looser_bounds(&fact).map(|fact| {
                let mut looser = fewer.clone();
                looser.left.pure.push(fact);
                looser
            });
            let mut versions = [fewer.clone()].into_iter().chain(lowered);
            lemma = versions.find(|version| self.passes(version)).unwrap_or(lemma);
        }
        for position in (0..lemma.outside.len()).rev() {
            let mut fewer = lemma.clone();
            fewer.outside.remove(position);
            if self.passes(&fewer) {
                lemma = fewer;
            }
        }
        lemma
    }

    fn passes(&self, lemma: &Sequent) -> bool {
        self.test(lemma) == Test::Passed
    }

    /// `lemma` with a new variable in one place on the left and at most one on the right, and what
    /// stood there: nil, or a variable that one instance has twice. A back pointer, for one, is nil
    /// at the head of a list and nowhere after it.
    fn with_fewer_coincidences(&self, lemma: &Sequent) -> Option<(Sequent, Term)> {
        let (wider, new) = (with_free(lemma, &[Role::Location]), variable(lemma.free.len() as u32));
        let [right] = &wider.right[..] else { return None };
        let versions = |heap: &Heap, old: &Term| {
            let places = heap.terms().zip(self.roles_of(heap));
            let replaced = places.positions(|place| place == (old, Role::Location)).map(|place| {
                let mut heap = heap.clone();
                heap.terms_mut().skip(place).take(1).for_each(|term| *term = new.clone());
                heap
            });
            replaced.take(4).collect_vec()
        };
        let repeated = lemma.left.instances.iter().flat_map(|it| it.arguments.iter().duplicates());
        [&nil()].into_iter().chain(repeated).unique().find_map(|old| {
            let rights = [vec![right.clone()], versions(right, old)].concat();
            let pairs = versions(&wider.left, old).into_iter().cartesian_product(rights);
            let mut candidates =
                pairs.map(|(left, right)| Sequent { left, right: vec![right], ..wider.clone() });
            Some((candidates.find(|candidate| self.passes(candidate))?, old.clone()))
        })
    }

    /// The role of each place in the atoms of `heap`, in the order of [`Heap::terms`].
    pub(crate) fn roles_of(&self, heap: &Heap) -> Vec<Role> {
        let definitions = self.calculus.definitions;
        let mut roles = Vec::new();
        for cell in &heap.cells {
            roles.push(Role::Location);
            roles.extend(definitions.records[cell.record].fields.iter().map(|field| field.role));
        }
        for instance in &heap.instances {
            roles.extend(definitions.shapes[instance.shape].parameters.iter().map(|it| it.role));
            roles.extend(instance.label.iter().map(|_| Role::Label));
        }
        roles
    }
}

/// Small bounds that follow from `fact`, weakest first.
fn looser_bounds(fact: &Term) -> impl Iterator<Item = Term> {
    let bound = Comparison::of(fact).filter(|it| it.relation() == Relation::Le);
    bound.into_iter().flat_map(|bound| {
        let limit = i32::try_from(&bound.form().constant).unwrap_or(i32::MAX).min(SMALL_BOUND + 1);
        (1..limit).map(move |constant| {
            let mut form = bound.form().clone();
            form.constant = Int::from(constant);
            Comparison::new(form, Relation::Le).to_term()
        })
    })
}
