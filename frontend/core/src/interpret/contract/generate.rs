//! Makes a heap for the entry of a contract, by unfolding `requires`.
//!
//! The domain picks each case, and then each value that no equation determines. An integer that
//! must lie above others is asked for as its distance from them, which keeps search trees in order.
//! Other tests play no part: the heap is checked afterwards like any other, and a domain that
//! follows symbols learns from that check how to pass it. So nothing here has to be trusted.

use itertools::Itertools;
use petgraph::algo::toposort;
use petgraph::graphmap::DiGraphMap;
use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};

use super::clause::{Atom, Definition, Slot};
use super::store::{FrameId, Goal, Status, Store, Variable};
use crate::interpret::code::Tag;
use crate::interpret::domain::{Domain, Expected, Source};
use crate::interpret::input::{Part, below};
use crate::interpret::machine::{ILL_FORMED, Machine, Stop};
use crate::interpret::value::{Block, Data, Value};
use crate::{Primitive, Type};

/// Values for the parameters of a formula, and the globals that were assigned to go with them.
pub(super) struct Generated<S> {
    pub values: Vec<Value<S>>,
    pub assigned: Vec<(Tag, Block)>,
}

struct Generator<'m, 'c, D: Domain> {
    store: Store<'m, 'c, D>,
    /// For each frame, the place of its questions.
    places: Vec<u64>,
    fields: Fields,
}

/// The fields that get their values from variables.
struct Fields {
    variables: FxHashMap<usize, Variable>,
    /// What lies below this address was made by the top level.
    first_new: usize,
    assigned: Vec<(Tag, Block)>,
    /// Whether terms may run. They may read fields, and so wait until those are written.
    are_written: bool,
}

impl<'c, D: Domain> Machine<'c, D> {
    pub(super) fn generate(
        &mut self,
        formula: &'c Definition,
    ) -> Result<Generated<D::Symbol>, Stop> {
        let (place, first_new) = (below(3, ()), self.heap.cells.len());
        let case = &formula.cases[self.pick(formula.cases.len(), place)?];
        let (variables, assigned) = Default::default();
        let fields = Fields { variables, first_new, assigned, are_written: false };
        let mut generator = Generator { store: Store::new(self), places: vec![place], fields };
        let root = generator.store.root(case, &[])?;
        generator.unfold(root)?;
        generator.fill()?;
        let values = (0..formula.arity as Slot).map(|slot| generator.store.get(root, slot));
        let values = values.collect::<Option<_>>().ok_or(ILL_FORMED)?;
        Ok(Generated { values, assigned: generator.fields.assigned })
    }
}

impl<'c, D: Domain> Generator<'_, 'c, D> {
    /// Picks a case for every call, and makes the cells.
    fn unfold(&mut self, root: FrameId) -> Result<(), Stop> {
        let predicates = &self.store.machine.code.contracts.predicates;
        let mut frames = vec![root];
        while let Some(&frame) = frames.last() {
            self.propagate(frame)?;
            let is_structure =
                |goal: &Goal| matches!(goal.atom, Atom::Cell { .. } | Atom::Call { .. });
            let next = self.store.goals(frame).find(is_structure);
            match next.map(|goal| (goal, goal.atom)) {
                Some((_, &Atom::Cell { address, tag, ref fields })) => {
                    let ty = self.store.type_of(frame, address);
                    let cell = self.store.machine.input_cell(ty, tag, fields.len())?;
                    self.store.set(frame, address, cell)?;
                }
                Some((call, Atom::Call { predicate, .. })) => {
                    let place = below(self.places[frame], call.position);
                    let case =
                        self.store.machine.pick(predicates[*predicate].cases.len(), place)?;
                    self.store.finish(call);
                    self.places.push(below(place, case));
                    frames.push(self.store.unfold(call, case)?);
                }
                _ => _ = frames.pop(),
            }
        }
        Ok(())
    }

    /// Gives every variable a value, and every field that of its variable.
    fn fill(&mut self) -> Result<(), Stop> {
        self.settle()?;
        let determined = self.determined();
        self.ask_in_order(&determined)?;
        self.ask(|variable| !determined.contains(&variable))?;
        self.settle()?;
        self.write();
        self.fields.are_written = true;
        self.settle()?;
        self.ask(|_| true)?;
        self.write();
        Ok(())
    }

    /// The variables that an equation will determine.
    fn determined(&self) -> FxHashSet<Variable> {
        let goals = (0..self.store.frames.len()).flat_map(|frame| self.store.goals(frame));
        let equations = goals.filter(|goal| !matches!(goal.atom, Atom::Field { .. }));
        equations
            .filter_map(|goal| Some(self.store.variable(goal.frame, goal.atom.output()?)))
            .collect()
    }

    /// Asks for the integers that are compared, each after those that it must lie above.
    fn ask_in_order(&mut self, determined: &FxHashSet<Variable>) -> Result<(), Stop> {
        let mut gaps = DiGraphMap::<Variable, i64, FxBuildHasher>::default();
        let mut homes = FxHashMap::default();
        let goals = (0..self.store.frames.len()).flat_map(|frame| self.store.goals(frame));
        for (frame, sides, gap) in goals.filter_map(ordering) {
            let [low, high] = sides.map(|slot| self.store.variable(frame, slot));
            for (variable, slot) in [low, high].into_iter().zip(sides) {
                homes.entry(variable).or_insert((frame, slot));
            }
            gaps.add_edge(low, high, gap);
        }
        for variable in toposort(&gaps, None).unwrap_or_default() {
            let (frame, slot) = homes[&variable];
            let ty = self.store.type_of(frame, slot);
            if self.store.value(variable).is_some()
                || determined.contains(&variable)
                || self.store.machine.inputs.types[ty] != Type::Int
            {
                continue;
            }
            let lower = gaps.edges_directed(variable, petgraph::Incoming);
            let lower = lower.filter_map(|(low, _, gap)| Some((self.store.value(low)?, *gap)));
            let bound =
                lower.max_by_key(|(low, gap)| low.data.scalar().map(|n| n.saturating_add(*gap)));
            let (place, machine) = (self.place(frame, slot), &mut *self.store.machine);
            let expected = if bound.is_some() { Expected::Length } else { Expected::Int };
            let mut value = machine.scalar(expected, place, &Source::Argument)?;
            for term in bound.into_iter().flat_map(|(low, gap)| [low, Data::Int(gap).into()]) {
                machine.stack.extend([value, term]);
                value = machine.primitive(Primitive::Add)?;
            }
            self.store.assign(variable, value)?;
            self.propagate(frame)?;
        }
        Ok(())
    }

    fn place(&self, frame: FrameId, slot: Slot) -> u64 {
        below(self.places[frame], ("slot", slot))
    }

    /// Asks the domain for each `wanted` variable that has no value when its turn comes.
    fn ask(&mut self, wanted: impl Fn(Variable) -> bool) -> Result<(), Stop> {
        for frame in 0..self.store.frames.len() {
            for slot in 0..self.store.frames[frame].clause.types.len() as Slot {
                let variable = self.store.variable(frame, slot);
                if self.store.value(variable).is_none() && wanted(variable) {
                    let part = Part {
                        ty: self.store.type_of(frame, slot),
                        place: self.place(frame, slot),
                    };
                    let value = self.store.machine.build(part, &Source::Argument)?;
                    self.store.assign(variable, value)?;
                    self.propagate(frame)?;
                }
            }
        }
        Ok(())
    }

    fn write(&mut self) {
        for (cell, variable) in &self.fields.variables {
            if let Some(value) = self.store.value(*variable) {
                self.store.machine.heap.cells[*cell] = value;
            }
        }
    }

    /// Does all the atoms that can be done. Values mostly flow from callees to callers.
    fn settle(&mut self) -> Result<(), Stop> {
        let mut frames = (0..self.store.frames.len()).rev().collect_vec();
        let mut has_changed = true;
        while std::mem::take(&mut has_changed) {
            for frame in &frames {
                has_changed |= self.propagate(*frame)?;
            }
            frames.reverse();
        }
        Ok(())
    }

    /// Also says whether any atom was done.
    fn propagate(&mut self, frame: FrameId) -> Result<bool, Stop> {
        match self.store.propagate(frame, |store, goal| self.fields.decide(store, goal))? {
            Status::Fails => Err(Stop::Discarded),
            status => Ok(status == Status::Holds),
        }
    }
}

/// The lower and the higher side of an order, and the least distance between them.
fn ordering(goal: Goal) -> Option<(FrameId, [Slot; 2], i64)> {
    let Atom::Compare { relation, sides: [a, b], outcome } = *goal.atom else { return None };
    let (is_rising, is_strict) = match relation {
        Primitive::Less => (true, true),
        Primitive::LessEqual => (true, false),
        Primitive::Greater => (false, true),
        Primitive::GreaterEqual => (false, false),
        _ => return None,
    };
    let sides = if is_rising == outcome { [a, b] } else { [b, a] };
    Some((goal.frame, sides, (is_strict == outcome).into()))
}

impl Fields {
    fn decide<'c, D: Domain>(
        &mut self,
        store: &mut Store<'_, 'c, D>,
        goal @ Goal { frame, atom, .. }: Goal<'c>,
    ) -> Result<Status, Stop> {
        match *atom {
            Atom::Compare { .. } | Atom::Test(_) => Ok(Status::Waits),
            Atom::Compute { ref term, .. } if !self.are_written && !term.inputs.is_empty() => {
                Ok(Status::Waits)
            }
            Atom::Cell { address, tag, ref fields }
                if let Some(cell) = store.get(frame, address) =>
            {
                let Ok(block) = store.claim(cell, tag)? else { return Ok(Status::Fails) };
                self.assigned.extend(store.machine.is_named_global(block).then_some((tag, block)));
                for (index, field) in fields.iter().enumerate() {
                    if !self.tie(store, cell.data, index, store.variable(frame, *field))? {
                        return Ok(Status::Fails);
                    }
                }
                Ok(Status::Holds)
            }
            Atom::Field { block, index, value } if let Some(block) = store.get(frame, block) => {
                let variable = store.variable(frame, value);
                self.tie(store, block.data, index as usize, variable).map(Status::from)
            }
            _ => store.decide(goal),
        }
    }

    /// Makes a field and a variable agree. Of the top level's blocks, only a cell that a report can
    /// name may be assigned.
    fn tie<D: Domain>(
        &mut self,
        store: &mut Store<D>,
        data: Data,
        index: usize,
        variable: Variable,
    ) -> Result<bool, Stop> {
        let Data::Construct(tag, block) = data else { return Err(ILL_FORMED) };
        let (cell, field) =
            (block.start as usize + index, &store.machine.code.constructor(tag).fields[index]);
        if cell < self.first_new && !(field.mutable && self.assigned.contains(&(tag, block))) {
            return store.assign(variable, store.machine.heap.cells[cell]);
        }
        store.unify(*self.variables.entry(cell).or_insert(variable), variable)
    }
}
