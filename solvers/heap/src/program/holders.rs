//! Lists of cells. Such a list is a variable, empty, or an address before another list, and it
//! leads to cells as a location does.
//!
//! Its equations are solved. A predicate such as `all l = l = [] || exists c t. c |-> { v = _ } **
//! all t && l = c :: t` is unfolded when the list is inspected, and gets a segment like any other.

use hornpipe_check::entailment::State;
use hornpipe_logic::heap::{Instance, Role};
use hornpipe_logic::{Op, Term};

use super::theory::Theory;

/// The first address and the rest, if `term` is a list of cells that is known to have them.
pub(super) fn parts_of<'t>(state: &State, term: &'t Term) -> Option<(&'t Term, &'t Term)> {
    let Some((Op::Construct(_), [first, rest])) = term.as_app() else { return None };
    (role_of(state, first)? == Role::Location).then_some((first, rest))
}

pub(super) fn is_empty_list(term: &Term) -> bool {
    matches!(term.as_app(), Some((Op::Construct(_), [])))
}

pub(super) fn role_of(state: &State, term: &Term) -> Option<Role> {
    state.facts().roles().get(term.as_var()?.id as usize).copied()
}

/// `term` if it leads to cells, and every address and list inside it, in normal form.
pub(super) fn links_in(state: &State, term: &Term) -> Vec<Term> {
    let is_link = |it: &Term| role_of(state, it).is_some_and(Role::is_link);
    if !is_link(term) && parts_of(state, term).is_none() {
        return Vec::new();
    }
    let (mut found, mut next) = (Vec::new(), state.facts().normal(term));
    while let Some((first, rest)) = parts_of(state, &next) {
        found.extend([next.clone(), first.clone()]);
        next = rest.clone();
    }
    found.extend(Some(next).filter(is_link));
    found
}

impl Theory<'_> {
    /// The list of cells that `instance` describes, in normal form, if it starts at one.
    pub(super) fn described_list(&self, state: &State, instance: &Instance) -> Option<Term> {
        let head = self.profiles[instance.shape].head?;
        matches!(self.shape(instance.shape).parameters[head].role, Role::Holder(..))
            .then(|| state.facts().normal(&instance.arguments[head]))
    }

    /// The position of an instance that describes a list which one of `values` looks into.
    pub(super) fn inspected(&self, state: &State, values: &[Term]) -> Option<usize> {
        let is_inspected = |list: &Term| {
            let mut looks_into = |term: &Term| match term.as_app() {
                Some((Op::Is(_) | Op::Field(..), [subject])) => subject == list,
                Some((Op::Eq, sides)) => sides.contains(list) && sides.iter().any(is_empty_list),
                _ => false,
            };
            values.iter().any(|value| value.any(&mut looks_into))
        };
        let mut lists = state.parts().iter().map(|it| self.described_list(state, it.instance()));
        lists.position(|list| list.is_some_and(|it| is_inspected(&it)))
    }

    /// The position of an instance that describes a list in which `address` is known to be.
    pub(super) fn holding(&self, state: &State, parts: &[usize], address: &Term) -> Option<usize> {
        parts.iter().copied().find(|index| {
            let list = self.described_list(state, state.parts()[*index].instance());
            list.is_some_and(|it| state.is_among(address, &links_in(state, &it)))
        })
    }
}
