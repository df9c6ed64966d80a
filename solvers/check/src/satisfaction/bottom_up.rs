//! For any definitions: the least fixed point, restricted to the parts of the given heap.
//!
//! A fact says of which arguments a predicate holds on one sub-heap. Arguments that no cell fixes
//! are spare values, kept symbolic, so a fact stands for all the ways to choose them.

use std::rc::Rc;

use hornpipe_logic::Cause;
use hornpipe_logic::heap::{CellId, ShapeId};
use itertools::Itertools;
use rustc_hash::FxHashSet;

use super::blame::Blame;
use super::machine::{Checkpoint, Machine, Place};
use super::program::Form;
use super::store::Pattern;

#[derive(PartialEq, Eq, Hash)]
struct Fact {
    shape: ShapeId,
    arguments: Pattern,
    cells: Vec<CellId>,
}

struct Saturation<'a, 'b> {
    machine: &'b mut Machine<'a>,
    seen: FxHashSet<Rc<Fact>>,
    /// Those whose consequences have yet to be drawn. The newest goes first, so that large
    /// sub-heaps are reached early.
    pending: Vec<Rc<Fact>>,
    /// The others, by shape.
    active: Vec<Vec<Rc<Fact>>>,
}

pub(super) fn holds(machine: &mut Machine) -> Result<bool, Cause> {
    let program = machine.program;
    let active = vec![Vec::new(); program.query.definitions.shapes.len()];
    let mut saturation =
        Saturation { machine, seen: FxHashSet::default(), pending: vec![], active };
    let mut uses = vec![Vec::new(); saturation.active.len()];
    for (index, clause) in program.clauses.iter().enumerate() {
        clause.calls().for_each(|(position, shape)| uses[shape.index()].push((index, position)));
        if clause.calls().next().is_none() && saturation.fire(index, None)? {
            return Ok(true);
        }
    }
    while let Some(fact) = saturation.pending.pop() {
        saturation.active[fact.shape.index()].push(Rc::clone(&fact));
        for &(clause, position) in &uses[fact.shape.index()] {
            if saturation.fire(clause, Some((position as u32, &fact)))? {
                return Ok(true);
            }
        }
    }
    // Only now is a failure final, so the formula is tried once more to see how far it gets.
    saturation.machine.blame = Blame::default();
    for case in program.rules(program.query.formula) {
        saturation.fire(case, None)?;
    }
    Ok(false)
}

impl Saturation<'_, '_> {
    /// Applies a clause in every way, or in those that use a fact for the call at a position. Says
    /// whether that shows the formula.
    fn fire(&mut self, clause: usize, using: Option<(u32, &Fact)>) -> Result<bool, Cause> {
        self.machine.restore(Checkpoint::default());
        let program = self.machine.program;
        let is_formula = program.clauses[clause].shape == program.query.formula;
        let arguments = if is_formula { self.machine.stack() } else { Vec::new() };
        let start = self.machine.enter(clause, &arguments);
        if using.is_some_and(|(position, fact)| !self.assume(Place { position, ..start }, fact)) {
            return Ok(false);
        }
        self.join(start, using.map(|(position, _)| position))
    }

    fn assume(&mut self, place: Place, fact: &Fact) -> bool {
        let operands = &self.machine.rest(place)[0].operands;
        self.machine.store.impose(&fact.arguments, place.frame, operands)
            && fact.cells.iter().all(|cell| self.machine.owned.take(*cell))
    }

    /// Meets the atoms from `place` on in every way, but for the one that is `met` already.
    fn join(&mut self, place: Place, met: Option<u32>) -> Result<bool, Cause> {
        self.machine.tick()?;
        let Some(atom) = self.machine.rest(place).first() else { return Ok(self.conclude(place)) };
        let before = self.machine.checkpoint();
        match atom.form {
            _ if met == Some(place.position) => return self.join(place.next(), met),
            Form::Same | Form::Differ => {
                return Ok(self.machine.compare(place) && self.join(place.next(), met)?);
            }
            Form::Cell => {
                let mut cell = self.machine.candidate(place, None);
                while cell.is_some() {
                    if self.machine.claim(place, cell) && self.join(place.next(), met)? {
                        return Ok(true);
                    }
                    self.machine.restore(before);
                    cell = self.machine.candidate(place, cell);
                }
            }
            Form::Call(shape) => {
                for index in 0..self.active[shape.index()].len() {
                    self.machine.tick()?;
                    let fact = Rc::clone(&self.active[shape.index()][index]);
                    if self.assume(place, &fact) && self.join(place.next(), met)? {
                        return Ok(true);
                    }
                    self.machine.restore(before);
                }
            }
        }
        Ok(self.machine.fail(place))
    }

    fn conclude(&mut self, place: Place) -> bool {
        let Machine { program, store, owned, .. } = &*self.machine;
        let clause = &program.clauses[place.clause as usize];
        if clause.shape == program.query.formula {
            return self.machine.is_complete();
        }
        let arguments =
            (0..clause.arity as u32).map(|variable| store.get(place.frame, Some(variable)));
        let cells = owned.cells().iter().copied().sorted_unstable().collect();
        let fact =
            Rc::new(Fact { shape: clause.shape, arguments: store.pattern(arguments), cells });
        if self.seen.insert(Rc::clone(&fact)) {
            self.pending.push(fact);
        }
        false
    }
}
