//! Decides whether the cells of the running call satisfy a formula, and finds its ghosts.
//!
//! Predicates are unfolded from the top down, as in Brotherston, Gorogiannis, Kanovich and Rowe
//! (POPL 2016), which takes linear time where the heap settles each choice of a case. Values flow
//! whichever way they are known, so contents come out of the heap or are compared with it.

use super::clause::{Atom, Definition};
use super::ownership::{Footprint, Misuse};
use super::store::{Checkpoint, FrameId, Goal, Status, Store, Variable};
use crate::interpret::domain::Domain;
use crate::interpret::machine::{ILL_FORMED, Machine, Stop, Undetermined};
use crate::interpret::value::{Data, Value};

/// How much of the running call's heap a formula must describe.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Extent {
    Whole,
    Part,
}

/// Why a formula does not hold.
#[derive(Clone, Copy)]
pub(super) enum Shortfall {
    /// No part of the heap satisfies it. The best attempt may have ended at a cell.
    Unmet(Option<Misuse>),
    /// It leaves out at least this many cells.
    Leftover(usize),
}

/// The values of a formula's parameters, and the cells that it describes.
pub(super) struct Model<S> {
    pub values: Vec<Value<S>>,
    pub footprint: Footprint,
}

/// What else may be tried at some point.
pub(super) enum Alternatives<'c, S> {
    /// The cases of a call from this position on, each followed by the rest of this frame.
    Cases(Goal<'c>, usize, Option<FrameId>),
    /// For the address of a points-to, the cells from this position on.
    Cells(Goal<'c>, usize),
    /// Values for a variable, the next one last.
    Values(Variable, Vec<Value<S>>),
}

struct Choice<'c, S> {
    checkpoint: Checkpoint,
    waiting: usize,
    alternatives: Alternatives<'c, S>,
}

/// Where the search goes on.
pub(super) enum Next<'c, S> {
    Frame(FrameId),
    /// With what the finished frames have left waiting.
    Rest,
    Choose(Alternatives<'c, S>),
    Backtrack,
}

pub(super) struct Search<'m, 'c, D: Domain> {
    pub store: Store<'m, 'c, D>,
    /// For each frame, the one that goes on after it.
    callers: Vec<Option<FrameId>>,
    /// The finished frames that have atoms left, in the order in which they finished.
    pub waiting: Vec<FrameId>,
    choices: Vec<Choice<'c, D::Symbol>>,
    /// Whether some variable was given only a few of the values that it might need.
    pub has_guessed: bool,
    /// The most cells that were counted before a failure, and what was wrong with the next.
    furthest: (usize, Option<Misuse>),
    leftover: Option<usize>,
}

impl<'c, D: Domain> Machine<'c, D> {
    /// A model of `formula` in which its first parameters are `given`. Its cells get its mark.
    pub(super) fn satisfy(
        &mut self,
        formula: &'c Definition,
        given: &[Value<D::Symbol>],
        extent: Extent,
    ) -> Result<Result<Model<D::Symbol>, Shortfall>, Stop> {
        let mut search = Search {
            store: Store::new(self),
            callers: Vec::new(),
            waiting: Vec::new(),
            choices: Vec::new(),
            has_guessed: false,
            furthest: (0, None),
            leftover: None,
        };
        search.store.shares = true;
        for case in &formula.cases {
            let root = search.store.root(case, given)?;
            search.callers = vec![None];
            if search.run(root, extent)? {
                let values = (0..formula.arity as u32).map(|slot| search.any_value(root, slot));
                let values = values.collect::<Result<_, _>>()?;
                let footprint = Footprint { mark: search.store.mark, size: search.store.claimed() };
                return Ok(Ok(Model { values, footprint }));
            }
            search.store.restore(Checkpoint::default());
            search.waiting.clear();
        }
        if search.has_guessed {
            return Err(Stop::Undetermined(Undetermined::Contract));
        }
        Ok(Err(search.leftover.map_or(Shortfall::Unmet(search.furthest.1), Shortfall::Leftover)))
    }
}

impl<'c, D: Domain> Search<'_, 'c, D> {
    fn run(&mut self, root: FrameId, extent: Extent) -> Result<bool, Stop> {
        let mut next = Next::Frame(root);
        loop {
            next = match next {
                Next::Frame(frame) => self.advance(frame)?,
                Next::Rest => match self.settle()? {
                    Some(next) => next,
                    None if self.is_enough(extent) => return Ok(true),
                    None => Next::Backtrack,
                },
                Next::Choose(alternatives) => self.choose(alternatives)?,
                Next::Backtrack => {
                    let Some(choice) = self.choices.pop() else { return Ok(false) };
                    self.store.restore(choice.checkpoint);
                    self.callers.truncate(self.store.frames.len());
                    self.waiting.truncate(choice.waiting);
                    Next::Choose(choice.alternatives)
                }
            };
        }
    }

    fn is_enough(&mut self, extent: Extent) -> bool {
        let left = self.store.machine.monitor.ownership.size().saturating_sub(self.store.claimed());
        if extent == Extent::Whole && left > 0 {
            self.leftover = Some(self.leftover.map_or(left, |least| least.min(left)));
        }
        extent == Extent::Part || left == 0
    }

    fn propagate(&mut self, frame: FrameId) -> Result<Status, Stop> {
        let mut misuse = None;
        let status = self.store.propagate(frame, |store, goal| {
            let Atom::Cell { address, tag, ref fields } = *goal.atom else {
                return store.decide(goal);
            };
            let Some(address) = store.get(frame, address) else { return Ok(Status::Waits) };
            match store.claim(address, tag)? {
                Ok(block) => store.set_parts(frame, fields, block),
                Err(reason) => {
                    misuse = Some(reason).filter(|reason| *reason != Misuse::Constant);
                    Ok(Status::Fails)
                }
            }
        })?;
        let progress = |(claimed, misuse): (usize, Option<Misuse>)| (claimed, misuse.is_some());
        let attempt = (self.store.claimed(), misuse);
        if status == Status::Fails && progress(attempt) > progress(self.furthest) {
            self.furthest = attempt;
        }
        Ok(status)
    }

    /// Does what can be done in a frame, up to its next call or choice.
    fn advance(&mut self, frame: FrameId) -> Result<Next<'c, D::Symbol>, Stop> {
        if self.propagate(frame)? == Status::Fails {
            return Ok(Next::Backtrack);
        }
        let ranked = self.store.goals(frame).filter_map(|goal| Some((self.rank(goal)?, goal)));
        Ok(match ranked.min_by_key(|(rank, _)| *rank) {
            Some((_, cell @ Goal { atom: Atom::Cell { .. }, .. })) => {
                Next::Choose(Alternatives::Cells(cell, 0))
            }
            Some((_, call)) => Next::Choose(Alternatives::Cases(call, 0, Some(frame))),
            None => {
                self.waiting.extend(self.store.goals(frame).next().map(|_| frame));
                self.callers[frame].map_or(Next::Rest, Next::Frame)
            }
        })
    }

    /// How late a call, or a cell whose address is not known, should come. `None` if it can wait.
    fn rank(&self, Goal { frame, atom, .. }: Goal) -> Option<u8> {
        let store = &self.store;
        let is_known = |slot: &u32| store.get(frame, *slot).is_some();
        match atom {
            // A predicate that counts a cell before it recurses cannot recurse for ever.
            Atom::Cell { .. } if store.is_unfolded(frame) && !self.has_cell(frame) => Some(0),
            Atom::Cell { .. } => Some(3),
            Atom::Call { predicate, arguments } => {
                if !store.machine.code.contracts.predicates[*predicate].is_spatial {
                    return store.knows(frame, arguments).then_some(1);
                }
                Some(match arguments.iter().position(is_known) {
                    Some(0) => 1,
                    Some(_) => 2,
                    None => 4,
                })
            }
            _ => None,
        }
    }

    /// Whether a frame has counted a cell of its own.
    fn has_cell(&self, frame: FrameId) -> bool {
        let is_cell = |atom: &&Atom| matches!(atom, Atom::Cell { .. });
        let left = self.store.goals(frame).map(|goal| goal.atom).filter(is_cell).count();
        left < self.store.frames[frame].clause.atoms.iter().filter(is_cell).count()
    }

    /// Goes through the atoms that were left waiting. Returns `None` if they all hold.
    fn settle(&mut self) -> Result<Option<Next<'c, D::Symbol>>, Stop> {
        let mut has_changed = true;
        while std::mem::take(&mut has_changed) {
            for position in 0..self.waiting.len() {
                match self.propagate(self.waiting[position])? {
                    Status::Fails => return Ok(Some(Next::Backtrack)),
                    status => has_changed |= status == Status::Holds,
                }
            }
        }
        Ok(self.guess()?.map(Next::Choose))
    }

    /// Takes the first of some alternatives, and keeps the others for later.
    fn choose(
        &mut self,
        alternatives: Alternatives<'c, D::Symbol>,
    ) -> Result<Next<'c, D::Symbol>, Stop> {
        self.store.machine.charge(1)?;
        match alternatives {
            Alternatives::Cases(call, case, caller) => {
                let Atom::Call { predicate, .. } = call.atom else { return Err(ILL_FORMED) };
                if case + 1 < self.store.machine.code.contracts.predicates[*predicate].cases.len() {
                    self.keep(Alternatives::Cases(call, case + 1, caller));
                }
                self.store.finish(call);
                self.callers.push(caller);
                self.store.unfold(call, case).map(Next::Frame)
            }
            Alternatives::Cells(goal, position) => {
                let Atom::Cell { address, tag, .. } = *goal.atom else { return Err(ILL_FORMED) };
                let ownership = &self.store.machine.monitor.ownership;
                let Some(&(kind, block)) = ownership.cells().get(position) else {
                    return Ok(Next::Backtrack);
                };
                let later = Alternatives::Cells(goal, position + 1);
                let is_left = ownership.mark_of(block) != self.store.mark;
                if kind != tag || !is_left || ownership.check(block).is_err() {
                    return Ok(Next::Choose(later));
                }
                self.keep(later);
                self.store.set(goal.frame, address, Data::Construct(tag, block).into())?;
                Ok(Next::Frame(goal.frame))
            }
            Alternatives::Values(variable, mut values) => {
                let Some(value) = values.pop() else { return Ok(Next::Backtrack) };
                self.keep(Alternatives::Values(variable, values));
                self.store.assign(variable, value).map(|_| Next::Rest)
            }
        }
    }

    fn keep(&mut self, alternatives: Alternatives<'c, D::Symbol>) {
        let (checkpoint, waiting) = (self.store.checkpoint(), self.waiting.len());
        self.choices.push(Choice { checkpoint, waiting, alternatives });
    }
}
