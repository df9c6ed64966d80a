//! The left side of a sequent in the course of a proof.

use std::rc::Rc;

use hornpipe_logic::heap::{Cell, Heap, Instance, Summaries, Summary, nil};
use hornpipe_logic::{Tag, Term};
use itertools::Itertools;

use super::facts::Facts;

/// A symbolic heap, with all that evidently follows from it and from the summaries.
#[derive(Clone, Debug, Default)]
pub struct State {
    pub(crate) facts: Facts,
    pub(crate) cells: Vec<Cell>,
    pub(super) parts: Vec<Part>,
    pub(super) outside: Vec<Term>,
}

/// An instance, and what is known of its share of the heap.
#[derive(Clone, Debug)]
pub struct Part {
    pub(super) instance: Rc<Instance>,
    pub(super) owns: Vec<Term>,
    /// Its summaries that are not ruled out, with their positions; none after a fold.
    pub(super) open: Rc<[(usize, Rc<Summary>)]>,
    /// How many summaries were open when their common facts were last assumed.
    pub(super) learnt: usize,
    /// The time on the clock of the facts at which they ruled out none of those that are open.
    pub(super) reviewed: Option<u32>,
    /// The instance of the sequent that it descends from, and whether it is lower than that.
    pub(super) origin: Option<(Tag, bool)>,
}

impl Part {
    /// The instance.
    pub fn instance(&self) -> &Instance {
        &self.instance
    }

    /// Addresses that are known to be in its share.
    pub fn owns(&self) -> &[Term] {
        &self.owns
    }

    /// The positions of the summaries that may yet be true of it.
    pub fn open(&self) -> impl ExactSizeIterator<Item = usize> {
        self.open.iter().map(|(position, _)| *position)
    }
}

impl State {
    /// The pure facts.
    pub fn facts(&self) -> &Facts {
        &self.facts
    }

    /// The single cells.
    pub fn cells(&self) -> &[Cell] {
        &self.cells
    }

    /// The instances.
    pub fn parts(&self) -> &[Part] {
        &self.parts
    }

    /// Addresses that are known not to be in the heap.
    pub fn outside(&self) -> &[Term] {
        &self.outside
    }

    /// Addresses that are known to be in the heap.
    pub fn owned(&self) -> impl Iterator<Item = &Term> {
        self.owned_beside(None)
    }

    fn owned_beside(&self, part: Option<usize>) -> impl Iterator<Item = &Term> {
        let others = self.parts.iter().enumerate().filter(move |(index, _)| Some(*index) != part);
        self.cells.iter().map(|cell| &cell.address).chain(others.flat_map(|(_, part)| &part.owns))
    }

    /// Whether `term` is evidently one of `addresses`.
    pub fn is_among<'a>(&self, term: &Term, addresses: impl IntoIterator<Item = &'a Term>) -> bool {
        addresses.into_iter().any(|address| self.facts.same(term, address) == Some(true))
    }

    /// Whether `address` evidently is in no heap that is disjoint from this one within the sequent.
    pub fn excludes(&self, address: &Term) -> bool {
        self.is_among(address, [&nil()].into_iter().chain(&self.outside).chain(self.owned()))
    }

    /// Whether `summary` is evidently false of the part at `index`.
    fn rules_out(&self, index: usize, summary: &Summary) -> bool {
        // What is owned is known not to be nil, which saves looking for most addresses.
        let taken = |address| match self.facts.same(address, &nil()) {
            Some(true) => true,
            Some(false) if self.is_among(address, self.owned_beside(Some(index))) => true,
            _ => self.is_among(address, &self.outside),
        };
        summary.pure.iter().any(|fact| self.facts.truth(fact) == Some(false))
            || summary.owns.iter().any(taken)
    }

    /// Assumes that `address` is in the given part, or else in a cell that is about to be added.
    fn allocate(&mut self, address: &Term, part: Option<usize>) {
        let mut facts = std::mem::take(&mut self.facts);
        for other in self.owned_beside(part).chain(&self.outside).chain([&nil()]) {
            facts.separate(address, other);
        }
        self.facts = facts;
    }

    /// Joins `heap`, whose instances have the given origins.
    pub(crate) fn add(
        &mut self,
        heap: Heap,
        summaries: &Summaries,
        origin: impl Fn(usize) -> Option<(Tag, bool)>,
    ) {
        heap.pure.iter().for_each(|fact| self.facts.assume(fact));
        for cell in heap.cells {
            self.allocate(&cell.address, None);
            self.cells.push(cell);
        }
        if self.facts.is_absurd() {
            return;
        }
        for (position, instance) in heap.instances.into_iter().enumerate() {
            instance.label.iter().for_each(|label| self.facts.assume(&Term::int(0).le(label)));
            let at =
                |terms: &[Term]| terms.iter().map(|t| t.instantiate(&instance.arguments)).collect();
            let open = summaries[instance.shape].iter();
            let open = open.map(|it| Rc::new(Summary { pure: at(&it.pure), owns: at(&it.owns) }));
            self.parts.push(Part {
                open: open.enumerate().collect(),
                instance: instance.into(),
                owns: Vec::new(),
                learnt: usize::MAX,
                reviewed: None,
                origin: origin(position),
            });
        }
    }

    /// Draws the evident conclusions. There is no result if one of them is false.
    pub(crate) fn settled(mut self) -> Option<State> {
        let mut changed = true;
        while std::mem::take(&mut changed) {
            for index in 0..self.parts.len() {
                changed |= self.is_due(index) && self.review(index);
            }
        }
        (!self.facts.is_absurd()).then_some(self)
    }

    /// Whether more may follow of the part at `index`. To miss something would do no harm.
    fn is_due(&self, index: usize) -> bool {
        let Part { instance, learnt, reviewed, .. } = &self.parts[index];
        *learnt > 1
            && !self.facts.is_absurd()
            && reviewed.is_none_or(|time| self.facts.has_news(&instance.arguments, time))
    }

    /// Drops the summaries of the part at `index` that are ruled out. Says whether that was news.
    fn review(&mut self, index: usize) -> bool {
        self.parts[index].reviewed = Some(self.facts.clock());
        let open = self.parts[index].open.iter();
        let open = open.filter(|(_, summary)| !self.rules_out(index, summary)).collect_vec();
        let is_news = open.len() < self.parts[index].learnt;
        if is_news {
            let open: Rc<[_]> = open.into_iter().cloned().collect();
            self.learn(index, &open);
            self.parts[index].open = open;
        }
        is_news
    }

    /// Assumes what all the `open` summaries of the part at `index` say.
    fn learn(&mut self, index: usize, open: &[(usize, Rc<Summary>)]) {
        self.parts[index].learnt = open.len();
        let Some(((_, first), rest)) = open.split_first() else { return self.facts.contradict() };
        let is_common = |fact: &&Term| rest.iter().all(|(_, other)| other.pure.contains(fact));
        first.pure.iter().filter(is_common).for_each(|fact| self.facts.assume(fact));
        let is_owned =
            |address: &&Term| rest.iter().all(|(_, it)| self.is_among(address, &it.owns));
        for address in first.owns.iter().filter(is_owned).collect_vec() {
            if !self.is_among(address, &self.parts[index].owns) {
                self.allocate(address, Some(index));
                self.parts[index].owns.push(address.clone());
            }
        }
    }
}
