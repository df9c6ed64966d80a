//! Values for the variables that neither the heap nor an equation determines, such as the bounds
//! of a search tree.
//!
//! The values that are tried are all that could matter for a Boolean, for the front of a known
//! list, and for an integer that is only compared with known ones. Elsewhere they are guesses,
//! which can show that a formula holds but not that it fails.

use itertools::Itertools;
use rustc_hash::FxHashSet;

use super::clause::{Atom, Slot};
use super::satisfy::{Alternatives, Search};
use super::store::{FrameId, Goal, Variable};
use crate::interpret::domain::{Domain, Source};
use crate::interpret::machine::Stop;
use crate::interpret::value::{Data, Value};
use crate::{Primitive, Type};

/// Guesses include the integers up to this far from zero.
const SMALL: i64 = 16;
/// How many parts of the known values are looked through for more guesses.
const PARTS_SEARCHED: usize = 256;

impl<'c, D: Domain> Search<'_, 'c, D> {
    /// A way to get on when every atom waits. `None` if no atom is left.
    pub(super) fn guess(&mut self) -> Result<Option<Alternatives<'c, D::Symbol>>, Stop> {
        let store = &self.store;
        let goals = self.waiting.iter().flat_map(|frame| store.goals(*frame)).collect_vec();
        self.store.machine.charge(goals.len() as u64)?;
        for goal in &goals {
            match *goal.atom {
                Atom::Append { whole, parts: [front, _] }
                    if let Some(list) = self.store.get(goal.frame, whole) =>
                {
                    let front = self.store.variable(goal.frame, front);
                    return Ok(Some(Alternatives::Values(front, self.prefixes(list)?)));
                }
                Atom::Call { .. } => return Ok(Some(Alternatives::Cases(*goal, 0, None))),
                _ => {}
            }
        }
        let Some((frame, slot)) = self.undetermined(&goals) else { return Ok(None) };
        let mut values = self.candidates(frame, slot, &goals)?;
        values.reverse();
        Ok(Some(Alternatives::Values(self.store.variable(frame, slot), values)))
    }

    fn prefixes(&mut self, list: Value<D::Symbol>) -> Result<Vec<Value<D::Symbol>>, Stop> {
        let machine = &mut *self.store.machine;
        let (elements, nil) = (machine.elements(list)?, machine.nil());
        (0..=elements.len()).rev().map(|length| machine.prepend(&elements[..length], nil)).collect()
    }

    /// A slot that some goal waits for and, if there is such a one, that no other would determine.
    fn undetermined(&self, goals: &[Goal]) -> Option<(FrameId, Slot)> {
        let store = &self.store;
        let output = |goal: &Goal| Some(store.variable(goal.frame, goal.atom.output()?));
        let determined: FxHashSet<_> = goals.iter().filter_map(output).collect();
        let inputs =
            goals.iter().flat_map(|goal| goal.atom.inputs().iter().map(|slot| (goal.frame, *slot)));
        let open = inputs.filter(|(frame, slot)| store.get(*frame, *slot).is_none());
        open.min_by_key(|(frame, slot)| determined.contains(&store.variable(*frame, *slot)))
    }

    fn candidates(
        &mut self,
        frame: FrameId,
        slot: Slot,
        goals: &[Goal<'c>],
    ) -> Result<Vec<Value<D::Symbol>>, Stop> {
        let (variable, ty) = (self.store.variable(frame, slot), self.store.type_of(frame, slot));
        let mut values = match self.store.machine.inputs.types[ty] {
            Type::Bool => return Ok(vec![Data::Bool(false).into(), Data::Bool(true).into()]),
            Type::Int => match self.bounds(variable, goals) {
                Some(bounds) => return self.around(bounds),
                None => {
                    let small = (1..=SMALL).flat_map(|n| [n, -n]).map(|n| Data::Int(n).into());
                    let near = self.around(self.integers_in(goals))?;
                    near.into_iter().chain([Data::Int(0).into()]).chain(small).collect()
                }
            },
            _ => vec![self.store.machine.invent(ty, &Source::Ghost)?],
        };
        self.has_guessed = true;
        for other in 0..self.store.frames[frame].clause.types.len() as Slot {
            let known = self.store.get(frame, other);
            values.extend(known.filter(|_| self.store.type_of(frame, other) == ty));
        }
        Ok(values)
    }

    /// The values with which `variable` is compared, if nothing else is said of it.
    fn bounds(&self, variable: Variable, goals: &[Goal]) -> Option<Vec<Value<D::Symbol>>> {
        let mut bounds = Vec::new();
        for &Goal { frame, atom, .. } in goals {
            let is_it = |slot: &Slot| self.store.variable(frame, *slot) == variable;
            match atom {
                _ if !atom.inputs().iter().chain(&atom.output()).any(is_it) => {}
                Atom::Compare { sides, .. } => {
                    bounds.push(sides.iter().find_map(|side| self.store.get(frame, *side))?)
                }
                _ => return None,
            }
        }
        Some(bounds)
    }

    /// Some of the integers inside the known values of these goals.
    fn integers_in(&self, goals: &[Goal]) -> Vec<Value<D::Symbol>> {
        let known = goals.iter().flat_map(|&Goal { frame, atom, .. }| {
            let slots = atom.inputs().iter().copied().chain(atom.output());
            slots.filter_map(move |slot| self.store.get(frame, slot))
        });
        let (mut parts, mut next) = (known.take(PARTS_SEARCHED).collect_vec(), 0);
        while let Some(part) = parts.get(next) {
            let inside = part.data.block().map_or(&[][..], |block| &self.store.machine.heap[block]);
            parts.extend(inside.iter().take(PARTS_SEARCHED - parts.len()));
            next += 1;
        }
        parts.retain(|part| matches!(part.data, Data::Int(_) | Data::Big(_)));
        parts
    }

    /// Each integer with its two neighbours.
    fn around(&mut self, integers: Vec<Value<D::Symbol>>) -> Result<Vec<Value<D::Symbol>>, Stop> {
        let machine = &mut *self.store.machine;
        let shifted =
            integers.into_iter().cartesian_product([0, -1, 1]).map(|(integer, offset)| {
                machine.stack.extend([Data::Int(offset).into(), integer]);
                machine.primitive(Primitive::Add)
            });
        shifted.collect()
    }

    /// The value of a slot. If nothing is said of it, the domain picks one.
    pub(super) fn any_value(
        &mut self,
        frame: FrameId,
        slot: Slot,
    ) -> Result<Value<D::Symbol>, Stop> {
        if let Some(value) = self.store.get(frame, slot) {
            return Ok(value);
        }
        let ty = self.store.type_of(frame, slot);
        let value = self.store.machine.invent(ty, &Source::Ghost)?;
        self.store.set(frame, slot, value).map(|_| value)
    }
}
