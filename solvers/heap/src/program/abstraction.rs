//! Turns a state into an assertion, folding away the cells that no variable needs.
//!
//! From each location that a live variable or the contract names, as many nameless atoms as
//! possible are folded into one instance. A cell that is yet to be used stays explicit. A segment
//! is used only where no written predicate can fold the cells.

use hornpipe_check::entailment::State;
use hornpipe_check::hoare::{roles, variables};
use hornpipe_logic::Term;
use hornpipe_logic::heap::{Heap, Instance, Role, ShapeId, Slot};
use hornpipe_logic::pointer::Assertion;
use itertools::Itertools;

use super::consequence::{Search, Walk};
use super::describe::Describer;
use super::holders::{links_in, parts_of, role_of};
use super::lemmas::Conjecture;
use super::theory::Theory;
use crate::matching::Match;

/// The position of a cell or an instance in a state.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Atom {
    Cell(usize),
    Part(usize),
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Folding {
    /// A fold is made unless it is evidently wrong.
    Hopeful,
    /// A fold is made if the locations that it needs to differ evidently do.
    Sure,
    Never,
}

/// What an assertion about a state has to say.
#[derive(Clone)]
pub(super) struct Outlook<'a> {
    /// The variables that it shares with its triple.
    pub(super) fixed: &'a [Slot],
    /// The positions of those that are locations and still matter.
    pub(super) anchors: Vec<usize>,
    /// Its first bound variables, with their values.
    pub(super) held: Vec<(Slot, Term)>,
    /// The addresses of the cells that must not be folded.
    pub(super) kept: Vec<Term>,
    /// The predicates to fold into, the most welcome first.
    pub(super) shapes: &'a [ShapeId],
    /// The instances that have been taken apart since the last node.
    pub(super) history: Vec<Instance>,
    /// Whether it leaves out what the locations above do not lead to.
    pub(super) drops_garbage: bool,
    /// Whether it says which Booleans are known, and follows lists of cells.
    pub(super) keeps_flags: bool,
}

impl Outlook<'_> {
    /// The locations that have names: the variable of the assertion, and its value.
    pub(super) fn named(&self) -> Vec<(Term, Term)> {
        let slots = self.held.iter().map(|it| it.0.clone()).collect_vec();
        let held = variables(&slots, self.fixed.len()).into_iter().zip(&self.held);
        let held =
            held.filter(|(_, it)| self.follows(it.0.role)).map(|(var, it)| (var, it.1.clone()));
        let (fixed, anchors) = (variables(self.fixed, 0), self.anchors.iter());
        let anchors = anchors.filter(|it| self.follows(self.fixed[**it].role));
        anchors.map(|it| (fixed[*it].clone(), fixed[*it].clone())).chain(held).collect()
    }

    /// Whether values with `role` keep their identity.
    pub(super) fn follows(&self, role: Role) -> bool {
        role == Role::Location || role.is_link() && self.keeps_flags
    }

    pub(super) fn roots(&self) -> Vec<Term> {
        self.named().into_iter().map(|it| it.1).collect()
    }
}

pub(super) fn all_atoms(state: &State) -> impl Iterator<Item = Atom> + use<> {
    (0..state.cells().len()).map(Atom::Cell).chain((0..state.parts().len()).map(Atom::Part))
}

impl Theory<'_> {
    /// Where `atom` starts.
    fn root(&self, state: &State, atom: Atom) -> Option<Term> {
        Some(state.facts().normal(match atom {
            Atom::Cell(index) => &state.cells()[index].address,
            Atom::Part(index) => self.head(state.parts()[index].instance())?,
        }))
    }

    /// The locations in `atom` other than nil, and its lists of cells, in normal form.
    pub(super) fn locations(&self, state: &State, atom: Atom) -> Vec<Term> {
        let terms = match atom {
            Atom::Cell(index) => state.cells()[index].terms().collect_vec(),
            Atom::Part(index) => state.parts()[index].instance().arguments.iter().collect(),
        };
        terms.into_iter().flat_map(|it| links_in(state, it)).collect()
    }

    /// Whether `atom` starts at one of `roots`, or is the first cell of a list among them.
    fn is_named(&self, state: &State, atom: Atom, roots: &[Term]) -> bool {
        let Some(start) = self.root(state, atom) else { return false };
        let is_first = |root| parts_of(state, root).is_some_and(|(first, _)| *first == start);
        roots.contains(&start) || roots.iter().any(is_first)
    }

    /// The atoms that pointers lead to from `roots`, nearest first.
    pub(super) fn reachable(&self, state: &State, roots: &[Term]) -> Vec<Atom> {
        let mut locations = roots.iter().flat_map(|it| links_in(state, it)).collect_vec();
        let (mut atoms, mut next) = (Vec::new(), 0);
        while let Some(location) = locations.get(next).cloned() {
            for atom in all_atoms(state) {
                let is_here = match (atom, self.root(state, atom)) {
                    (_, None) => self.locations(state, atom).contains(&location),
                    (_, Some(root)) if root == location => true,
                    (Atom::Part(index), _) => state
                        .is_among(&location, self.prover.roots(state.parts()[index].instance())),
                    (Atom::Cell(_), _) => false,
                };
                if is_here && !atoms.contains(&atom) {
                    atoms.push(atom);
                    locations.extend(self.locations(state, atom));
                }
            }
            next += 1;
        }
        atoms
    }

    /// Whether `instance` is no segment, or one of what was there before or is in its hole.
    fn is_apt(&self, state: &State, instance: &Instance, history: &[Instance]) -> bool {
        let profile = &self.profiles[instance.shape];
        let ends = profile
            .ends()
            .iter()
            .filter(|end| Some(end.0) == profile.head)
            .map(|end| &instance.arguments[end.1]);
        let is_at = |other: &&Instance| {
            self.head(other)
                .is_some_and(|head| state.is_among(head, ends.clone().chain(self.head(instance))))
        };
        let mut others = state.parts().iter().map(|it| it.instance()).chain(history).filter(is_at);
        profile.segment.is_none()
            || others
                .any(|other| self.lemma(Conjecture::Fill(instance.shape, other.shape)).is_some())
    }

    /// An assertion that `state` is likely to meet. Its facts that locations differ come last, and
    /// the second result is how many stand before those.
    pub(super) fn abstraction(
        &self,
        state: &State,
        outlook: &Outlook,
        folding: Folding,
    ) -> (Assertion, usize) {
        let roots = outlook.roots().iter().map(|it| state.facts().normal(it)).collect_vec();
        let mut pending = self.reachable(state, &roots);
        if !outlook.drops_garbage {
            let lost = all_atoms(state).filter(|it| !pending.contains(it)).collect_vec();
            let is_led_to = |atom: &Atom| {
                let mut others =
                    lost.iter().filter(|it| *it != atom).flat_map(|it| self.locations(state, *it));
                self.root(state, *atom).is_some_and(|root| others.contains(&root))
            };
            pending.extend(lost.iter().copied().sorted_by_key(is_led_to));
        }
        let (all, mut heap) = (pending.clone(), Heap::default());
        while let Some(&start) = pending.first() {
            let is_kept = matches!(start, Atom::Cell(at) if state.is_among(&state.cells()[at].address, &outlook.kept));
            let is_nameless = |it: &Atom| !self.is_named(state, *it, &roots);
            let free = [start]
                .into_iter()
                .chain(pending[1..].iter().copied().filter(is_nameless))
                .collect_vec();
            let folder =
                Folder { theory: self, state, roots: &roots, all: &all, free: &free, folding };
            let shapes = outlook.shapes.iter().filter(|_| !is_kept && folding != Folding::Never);
            let best = shapes
                .filter_map(|shape| folder.largest(*shape))
                .rev()
                .max_by_key(|it| (it.1.len(), self.is_apt(state, &it.0, &outlook.history)));
            let used = best.as_ref().map_or(vec![start], |it| it.1.clone());
            match (best, start) {
                (Some((instance, _)), _) => heap.instances.push(instance),
                (None, Atom::Cell(index)) => heap.cells.push(state.cells()[index].clone()),
                (None, Atom::Part(index)) => {
                    heap.instances.push(state.parts()[index].instance().clone())
                }
            }
            pending.retain(|atom| !used.contains(atom));
        }
        Describer::new(self, state, outlook).describe(&heap)
    }
}

/// Looks for folds that start at the first of the `free` atoms, and use only those.
struct Folder<'a> {
    theory: &'a Theory<'a>,
    state: &'a State,
    roots: &'a [Term],
    all: &'a [Atom],
    free: &'a [Atom],
    folding: Folding,
}

impl Folder<'_> {
    /// The instance of `shape` that takes most atoms, and those. Only its locations mean anything.
    fn largest(&self, shape: ShapeId) -> Option<(Instance, Vec<Atom>)> {
        let (theory, state, start) = (self.theory, self.state, self.free[0]);
        let is_apt = match start {
            Atom::Cell(index) => theory.kinds[shape].contains(&state.cells()[index].record),
            Atom::Part(index) => theory.may_fold(state.parts()[index].instance().shape, shape),
        };
        if !is_apt {
            return None;
        }
        let slots = &theory.shape(shape).parameters;
        let pattern = Instance { shape, arguments: variables(slots, 0), label: None };
        let pattern = Heap { instances: vec![pattern], ..Heap::default() };
        let mut wanted = Match::new(state, &pattern, &[], &roles(slots).collect_vec())?;
        match (theory.profiles[shape].head, theory.root(state, start)) {
            (Some(head), Some(root)) if matches!(slots[head].role, Role::Holder(..)) => {
                let unknown = wanted.values(slots.len()).swap_remove(head);
                let list = Some(self.list_at(root)?).filter(|it| it.sort() == unknown.sort())?;
                wanted = wanted.with(unknown.equals(&list))?;
            }
            (Some(head), Some(root))
                if theory
                    .prover
                    .roots(&pattern.instances[0])
                    .contains(&pattern.instances[0].arguments[head]) =>
            {
                let unknown = wanted.values(slots.len()).swap_remove(head);
                wanted = wanted.with(unknown.equals(&root))?;
            }
            (Some(_), None) => return None,
            (None, Some(root)) if self.roots.contains(&root) => return None,
            _ => {}
        }
        wanted.cells.retain(|it| self.free.contains(&Atom::Cell(*it)));
        wanted.parts.retain(|it| self.free.contains(&Atom::Part(*it)));
        // A fold of one atom only loses what is known, unless it lets a variable's cases merge.
        let is_named = theory.is_named(state, start, self.roots);
        let may_be_alone = match start {
            Atom::Cell(_) => is_named,
            Atom::Part(index)
                if theory.is_invented_segment(state.parts()[index].instance().shape) =>
            {
                theory.profiles[shape].segment.is_none()
            }
            Atom::Part(_) => !is_named && theory.profiles[shape].head.is_none(),
        };
        let mut best: Option<(Instance, Vec<Atom>)> = None;
        Search::new(theory, &[]).cover(wanted, &mut Walk::over(state), &mut |found| {
            let is_used = |atom: &Atom| match atom {
                Atom::Cell(index) => !found.cells.contains(index),
                Atom::Part(index) => !found.parts.contains(index),
            };
            let used = self.free.iter().copied().filter(is_used).collect_vec();
            let instance = Instance { shape, arguments: found.values(slots.len()), label: None };
            let least = best.as_ref().map_or(usize::from(!may_be_alone), |it| it.1.len());
            if used.len() > least && used[0] == start && self.is_faithful(&found, &instance, &used)
            {
                best = Some((instance, used));
            }
            best.as_ref().is_none_or(|it| it.1.len() < self.free.len())
        });
        best
    }

    /// The list of cells that `root` is, or that it is the first address of.
    fn list_at(&self, root: Term) -> Option<Term> {
        let (theory, state) = (self.theory, self.state);
        if role_of(state, &root) != Some(Role::Location) {
            return Some(root);
        }
        let named = self.roots.iter().flat_map(|it| links_in(state, it));
        let mut lists = named.chain(self.all.iter().flat_map(|it| theory.locations(state, *it)));
        lists.find(|list| parts_of(state, list).is_some_and(|(first, _)| *first == root))
    }

    /// Whether the fold of `used` into `instance` hides no atom that something else points to, and
    /// no pointer to another atom.
    fn is_faithful(&self, found: &Match, instance: &Instance, used: &[Atom]) -> bool {
        let (theory, state) = (self.theory, self.state);
        let arguments = instance.arguments.iter().zip(&theory.shape(instance.shape).parameters);
        let is_root =
            |it: &Term| self.all.iter().any(|atom| theory.root(state, *atom).as_ref() == Some(it));
        let others = self
            .all
            .iter()
            .filter(|it| !used.contains(it))
            .flat_map(|it| theory.locations(state, *it))
            .collect_vec();
        let is_inside = |it: &Term| {
            used.iter().any(|atom| match *atom {
                Atom::Part(at) => {
                    state.is_among(it, theory.prover.roots(state.parts()[at].instance()))
                }
                Atom::Cell(_) => false,
            })
        };
        let passed = instance.arguments.iter().flat_map(|it| links_in(state, it)).collect_vec();
        let is_lost = |it: &Term| {
            !passed.contains(it)
                && if self.roots.contains(it) {
                    is_inside(it)
                } else {
                    others.contains(it) && is_root(it)
                }
        };
        let is_doubtful = |fact: &Term| found.is_known(fact) && found.compares_locations(fact);
        { arguments }.all(|(it, slot)| !slot.role.is_link() || found.is_known(it))
            && !used.iter().flat_map(|it| theory.locations(state, *it)).any(|it| is_lost(&it))
            && (self.folding == Folding::Hopeful || !found.wanted.pure.iter().any(is_doubtful))
    }
}
