//! The least fixed point over summaries of allocation and equality, after Brotherston, Fuhs,
//! Gorogiannis and Navarro Pérez. A summary leaves open whatever its rules leave open, and carries
//! the small bounds on numbers that all its derivations respect.

use std::collections::BTreeSet;

use hornpipe_check::entailment::{Arithmetic, Calculus, Part, State};
use hornpipe_logic::heap::{
    Definitions, Entailment, Role, Shape, ShapeId, Summaries, Summary, nil, variable,
};
use hornpipe_logic::{Int, Term, cyclic_parts};
use index_vec::{IndexVec, index_vec};
use itertools::Itertools;

/// A predicate with more summaries than this gets the one that says nothing.
const SUMMARY_LIMIT: usize = 48;
/// Bounds on numbers are looked for between this and its negation.
const BOUND_LIMIT: i32 = 3;

/// What is known of the predicates that a goal reaches.
pub(crate) struct Knowledge {
    pub(crate) summaries: Summaries,
    /// For each summary, the number of rules in some short derivation.
    pub(crate) sizes: IndexVec<ShapeId, Vec<usize>>,
    /// Whether each predicate can reach itself.
    pub(crate) recursive: IndexVec<ShapeId, bool>,
    /// Whether every summary has a model, if arithmetic is ignored.
    pub(crate) is_exact: bool,
}

/// A summary in the making.
#[derive(Clone, PartialEq)]
struct Draft {
    spatial: Summary,
    /// A lower bound for each of the predicate's [`forms`].
    bounds: Vec<Option<i32>>,
    size: usize,
}

/// The predicates that `roots` reach, each after those that it uses unless they form a cycle.
pub(crate) fn reachable(
    definitions: &Definitions,
    roots: impl IntoIterator<Item = ShapeId>,
) -> Vec<ShapeId> {
    fn visit(
        definitions: &Definitions,
        shape: ShapeId,
        seen: &mut [bool],
        order: &mut Vec<ShapeId>,
    ) {
        if !std::mem::replace(&mut seen[shape.index()], true) {
            used_by(&definitions.shapes[shape]).for_each(|it| visit(definitions, it, seen, order));
            order.push(shape);
        }
    }
    let (mut seen, mut order) = (vec![false; definitions.shapes.len()], Vec::new());
    roots.into_iter().for_each(|root| visit(definitions, root, &mut seen, &mut order));
    order
}

fn used_by(shape: &Shape) -> impl Iterator<Item = ShapeId> + Clone {
    shape.rules.iter().flat_map(|rule| &rule.body.instances).map(|instance| instance.shape)
}

/// The parameters of `shape` that have `role`.
pub(crate) fn parameters(shape: &Shape, role: Role) -> impl Iterator<Item = Term> + Clone {
    (0..)
        .zip(&shape.parameters)
        .filter(move |(_, slot)| slot.role == role)
        .map(|(id, _)| variable(id))
}

/// The terms to bound: each number, its negation, and each difference.
fn forms(shape: &Shape, arithmetic: &Arithmetic) -> Vec<Term> {
    let terms = parameters(shape, Role::Number)
        .filter(|_| !arithmetic.defers_contents())
        .chain([Term::int(0)]);
    terms.permutations(2).map(|pair| pair[0].minus(&pair[1])).collect()
}

fn bound_facts(forms: &[Term], bounds: &[Option<i32>]) -> Vec<Term> {
    forms
        .iter()
        .zip(bounds)
        .filter_map(|(form, bound)| Some(Term::int((*bound)?).le(form)))
        .collect()
}

/// Calls `visit` on each case of `state` in which every instance has one summary, while it says so.
pub(crate) fn each_case(
    calculus: Calculus,
    state: &State,
    visit: &mut impl FnMut(&State) -> bool,
) -> bool {
    match state.parts().iter().position(|part| part.open().len() > 1) {
        Some(index) => calculus.cases(state, index).all(|case| each_case(calculus, &case, visit)),
        None => visit(state),
    }
}

impl Knowledge {
    pub(crate) fn of(goal: &Entailment, arithmetic: &Arithmetic) -> Knowledge {
        let instances = goal.left.iter().chain(&goal.right).flat_map(|case| &case.instances);
        Self::about(&goal.definitions, instances.map(|instance| instance.shape), arithmetic)
    }

    /// What is known of the predicates that `roots` reach.
    pub(crate) fn about(
        definitions: &Definitions,
        roots: impl Iterator<Item = ShapeId>,
        arithmetic: &Arithmetic,
    ) -> Knowledge {
        let count = definitions.shapes.len();
        let mut known = Knowledge {
            summaries: index_vec![vec![Summary::default()]; count],
            sizes: index_vec![vec![1]; count],
            recursive: index_vec![false; count],
            is_exact: true,
        };
        let shapes = reachable(definitions, roots);
        let uses = shapes.iter().enumerate().flat_map(|(position, user)| {
            used_by(&definitions.shapes[*user]).map(move |used| (used, position))
        });
        let edges = uses.clone().map(|(used, user)| (used.index(), shapes[user].index()));
        let edges = edges.collect_vec();
        for ((shape, _), part) in edges.iter().zip(cyclic_parts(&edges)) {
            known.recursive[*shape] |= part.is_some();
        }
        shapes.iter().for_each(|shape| known.summaries[*shape].clear());
        let (users, mut given_up) = (uses.into_group_map(), BTreeSet::new());
        let mut drafts: IndexVec<ShapeId, Vec<Draft>> = index_vec![Vec::new(); count];
        let mut pending: BTreeSet<_> = (0..shapes.len()).collect();
        while let Some(position) = pending.pop_first() {
            let id = shapes[position];
            let calculus = Calculus { definitions, summaries: &known.summaries, arithmetic };
            let grown = known.grow(calculus, &definitions.shapes[id], drafts[id].clone());
            match grown {
                Some(grown) if grown == drafts[id] => continue,
                Some(grown) => {
                    known.summaries[id] =
                        finish(&forms(&definitions.shapes[id], arithmetic), &grown);
                    known.sizes[id] = grown.iter().map(|draft| draft.size).collect();
                    drafts[id] = grown;
                }
                None => {
                    (known.summaries[id], known.sizes[id]) = (vec![Summary::default()], vec![1]);
                    known.is_exact = false;
                    given_up.insert(position);
                }
            }
            pending
                .extend(users.get(&id).into_iter().flatten().filter(|it| !given_up.contains(it)));
        }
        known
    }

    /// About the fewest rules that derive all instances of `state`.
    pub(crate) fn least_size(&self, state: &State) -> usize {
        let least = |part: &Part| {
            part.open().map(|summary| self.sizes[part.instance().shape][summary]).min()
        };
        state.parts().iter().filter_map(least).fold(0, usize::saturating_add)
    }

    /// Applies each rule once. There is no result past the limits.
    fn grow(
        &self,
        calculus: Calculus,
        shape: &Shape,
        mut drafts: Vec<Draft>,
    ) -> Option<Vec<Draft>> {
        let forms = forms(shape, calculus.arithmetic);
        let mut cover = |state: &State| {
            if calculus.is_absurd(state) {
                return true;
            }
            let known = drafts.iter().position(|draft| calculus.implies(state, &draft.spatial));
            let position = known.unwrap_or_else(|| {
                let size = self.least_size(state).saturating_add(1);
                let bounds = vec![Some(BOUND_LIMIT); forms.len()];
                drafts.push(Draft { spatial: project(state, shape), bounds, size });
                drafts.len() - 1
            });
            relax(calculus, state, &forms, &mut drafts[position].bounds);
            drafts.len() <= SUMMARY_LIMIT && !calculus.arithmetic.is_late()
        };
        let mut bodies = shape.rules.iter().filter_map(|rule| calculus.body(shape, rule));
        bodies.all(|body| each_case(calculus, &body, &mut cover)).then_some(drafts)
    }
}

/// What `state` says of the parameters that are locations.
fn project(state: &State, shape: &Shape) -> Summary {
    let mut summary = Summary::default();
    let mut distinct = vec![nil()];
    for parameter in parameters(shape, Role::Location) {
        let same = |other: &Term| state.facts().same(&parameter, other);
        if let Some(other) = distinct.iter().find(|other| same(other) == Some(true)) {
            summary.pure.push(parameter.equals(other));
            continue;
        }
        let is_owned = state.is_among(&parameter, state.owned());
        let apart =
            distinct.iter().skip(is_owned.into()).filter(|other| same(other) == Some(false));
        summary.pure.extend(apart.map(|other| parameter.equals(other).not()));
        summary.owns.extend(is_owned.then(|| parameter.clone()));
        distinct.push(parameter);
    }
    summary
}

/// Lowers `bounds` until they follow from `state`.
fn relax(calculus: Calculus, state: &State, forms: &[Term], bounds: &mut [Option<i32>]) {
    let facts = state.facts();
    let forms_here = forms.iter().map(|form| facts.normal(form)).collect_vec();
    while !facts.entail(&bound_facts(forms, bounds), calculus.arithmetic) {
        let broken = Term::and(bound_facts(&forms_here, bounds)).not();
        let formula = Term::and(facts.arithmetic().into_iter().chain([broken]));
        let Some(values) = calculus.arithmetic.model(&formula, &forms_here) else {
            return bounds.fill(None);
        };
        for (bound, value) in bounds.iter_mut().zip(values) {
            let lowered = bound.and_then(|bound| i32::try_from(value.min(Int::from(bound))).ok());
            *bound = lowered.filter(|bound| *bound >= -BOUND_LIMIT);
        }
    }
}

/// The bounds that all summaries share are spelt out in each, so they are known without cases.
fn finish(forms: &[Term], drafts: &[Draft]) -> Vec<Summary> {
    let least = |form: usize| drafts.iter().map(|draft| draft.bounds[form]).min().flatten();
    let shared = bound_facts(forms, &(0..forms.len()).map(least).collect_vec());
    let summary = |draft: &Draft| {
        let numbers = bound_facts(forms, &draft.bounds).into_iter().chain(shared.clone());
        let pure = draft.spatial.pure.iter().cloned().chain(numbers.unique()).collect();
        Summary { pure, owns: draft.spatial.owns.clone() }
    };
    drafts.iter().map(summary).collect()
}
