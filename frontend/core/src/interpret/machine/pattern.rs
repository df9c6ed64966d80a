//! The state at the start of a function, made into a pattern for the state at a later start.
//!
//! Its integers and Booleans become variables, and some of its places become wildcards. A wildcard
//! is a value on which every operation fails, so code that runs on the pattern runs in the same way
//! on every state that matches it.

use std::collections::VecDeque;

use hornpipe_logic::{Sort, Term};
use rustc_hash::{FxHashMap, FxHashSet};

use super::Machine;
use super::turn::{Symbols, UNKNOWN};
use crate::interpret::code::{FunctionId, Instruction};
use crate::interpret::value::{Block, Data, Value};
use crate::{Opaque, Origin, Primitive, VarId};

const WILDCARD: Value<u32> =
    Value { data: Data::Raised { site: 0, step: 0 }, symbol: Some(UNKNOWN) };
/// Past this length a name gets no longer.
const LONGEST_NAME: usize = 40;

/// A place that holds a value.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Place {
    Stack(usize),
    Heap(usize),
    Global(usize),
}

/// All that a function which has just started can reach.
pub(super) struct Pattern {
    roots: Vec<Place>,
    values: FxHashMap<Place, Value<u32>>,
    /// The blocks that are not freed, nor outside the footprint of the call.
    usable: FxHashSet<Block>,
    /// For each variable, a name to print and its value in this run.
    pub(super) variables: Vec<(String, Term)>,
}

/// How a later state stands to a [`Pattern`].
#[derive(Default)]
pub(super) struct Match {
    /// The values of variables. One that the pattern reaches in several ways may have several.
    pub(super) values: Vec<(u32, Term)>,
    /// The places of the pattern at which the state differs.
    pub(super) differences: Vec<Place>,
}

impl Machine<'_, Symbols<'_>> {
    fn at(&mut self, place: Place) -> &mut Value<u32> {
        match place {
            Place::Stack(index) => &mut self.stack[index],
            Place::Heap(index) => &mut self.heap.cells[index],
            Place::Global(index) => &mut self.globals[index],
        }
    }

    /// The parameters, the captured values, the globals, and then the arguments that are left over.
    fn roots(&self, function: FunctionId) -> Vec<(Place, Option<VarId>)> {
        let (function, frame) = (&self.code.functions[function], self.frame);
        let parameters = (frame.base..frame.base + function.arity).rev();
        let parameters = parameters.map(|slot| Place::Stack(slot as usize));
        let captured = (frame.captured as usize..).map(Place::Heap);
        let own = parameters.chain(captured).zip(function.variables.iter().copied().map(Some));
        let names: FxHashMap<_, _> =
            self.code.nameable.iter().map(|it| (it.1 as usize, it.0)).collect();
        let globals =
            (0..self.globals.len()).map(|id| (Place::Global(id), names.get(&id).copied()));
        let surplus = (frame.base - frame.surplus..frame.base)
            .map(|slot| (Place::Stack(slot as usize), None));
        own.chain(globals).chain(surplus).collect()
    }

    /// Makes the present state a pattern, in place.
    pub(super) fn generalise(
        &mut self,
        function: FunctionId,
        wildcards: &FxHashSet<Place>,
    ) -> Pattern {
        let roots = self.roots(function);
        let named = roots.iter().map(|&(place, var)| (place, self.name_of(var)));
        let mut pending: VecDeque<_> = named.collect();
        let roots = roots.into_iter().map(|root| root.0).collect();
        let mut pattern = Pattern {
            roots,
            values: FxHashMap::default(),
            usable: FxHashSet::default(),
            variables: Vec::new(),
        };
        while let Some((place, name)) = pending.pop_front() {
            if pattern.values.contains_key(&place) {
                continue;
            }
            let data = self.at(place).data;
            let value = match self.constant(data) {
                _ if wildcards.contains(&place) => WILDCARD,
                Some(constant) => {
                    let variable =
                        Term::var(pattern.variables.len() as u32, constant.sort().clone());
                    pattern.variables.push((name, constant));
                    Value { data, symbol: Some(self.domain.symbol(variable)) }
                }
                None => {
                    pattern.usable.extend(self.is_usable(data).then_some(parts(data)));
                    let cells = parts(data).range().enumerate();
                    pending.extend(
                        cells.map(|(i, cell)| (Place::Heap(cell), self.part_name(&name, data, i))),
                    );
                    data.into()
                }
            };
            *self.at(place) = value;
            pattern.values.insert(place, value);
        }
        pattern
    }

    /// Compares the present state, at a start of the same function, with `pattern`. Shared blocks
    /// must stand for shared ones, and distinct mutable blocks for distinct ones.
    pub(super) fn compare(&mut self, function: FunctionId, pattern: &Pattern) -> Option<Match> {
        let roots: Vec<_> = self.roots(function).into_iter().map(|root| root.0).collect();
        if roots.len() != pattern.roots.len() {
            return None;
        }
        let mut pending: VecDeque<_> = pattern.roots.iter().copied().zip(roots).collect();
        let (mut seen, mut found) = (FxHashSet::default(), Match::default());
        let (mut images, mut origins) = (FxHashMap::default(), FxHashMap::default());
        while let Some((place, now)) = pending.pop_front() {
            let (old, new) = (pattern.values[&place], *self.at(now));
            if old.symbol == Some(UNKNOWN) || !seen.insert((place, now)) {
                continue;
            }
            let (before, after) = (parts(old.data), parts(new.data));
            let fits = match old.symbol {
                Some(symbol) => self.term(new).is_some_and(|term| {
                    let variable =
                        self.domain.term(symbol).as_var().expect("it was made a variable");
                    let fits = variable.sort == *term.sort();
                    found.values.extend(fits.then_some((variable.id, term)));
                    fits
                }),
                None => {
                    new.symbol.is_none()
                        && self.have_same_top(old.data, new.data)
                        && (self.is_usable(new.data) || !pattern.usable.contains(&before))
                        && (before.len == 0 || *images.entry(before).or_insert(after) == after)
                        && (!self.has_identity(old.data)
                            || *origins.entry(after).or_insert(before) == before)
                }
            };
            if fits {
                pending.extend(before.range().map(Place::Heap).zip(after.range().map(Place::Heap)));
            } else {
                found.differences.push(place);
            }
        }
        Some(found)
    }

    /// Executes the next instruction if it is a total operation on something unknown, whose result is
    /// then a wildcard. So a cycle may build up a string or a sum that it never looks at.
    pub(super) fn pass_on_wildcard(&mut self) -> bool {
        use Opaque::{FloatAdd, FloatDivide, FloatMultiply, FloatSubtract};
        let is_total = matches!(
            self.next_instruction(),
            Instruction::Primitive(
                Primitive::StringConcat
                    | Primitive::Add
                    | Primitive::Subtract
                    | Primitive::Multiply
                    | Primitive::Opaque(FloatAdd | FloatSubtract | FloatMultiply | FloatDivide)
            )
        );
        let operands = self.stack.len().saturating_sub(2);
        let applies =
            is_total && self.stack[operands..].iter().any(|it| it.symbol == Some(UNKNOWN));
        if applies {
            self.stack.splice(operands.., [WILDCARD]);
            self.frame.next += 1;
        }
        applies
    }

    fn constant(&self, data: Data) -> Option<Term> {
        match data {
            Data::Bool(value) => Some(value.into()),
            Data::Int(_) | Data::Big(_) => self.heap.integer(data).map(Term::int),
            _ => None,
        }
    }

    /// The term for an integer or a Boolean, if it has one.
    fn term(&self, value: Value<u32>) -> Option<Term> {
        let constant = self.constant(value.data)?;
        match value.symbol {
            Some(UNKNOWN) => None,
            Some(symbol) => Some(self.domain.term(symbol).clone()),
            None => Some(constant),
        }
        .filter(|term| matches!(term.sort(), Sort::Int | Sort::Bool))
    }

    fn have_same_top(&self, old: Data, new: Data) -> bool {
        parts(old).len == parts(new).len
            && match (old, new) {
                (Data::Char(a), Data::Char(b)) => a == b,
                (Data::Float(a), Data::Float(b)) => a.to_bits() == b.to_bits(),
                (Data::String(a), Data::String(b)) => {
                    let spelling = |block: Block| {
                        self.heap[block].iter().map(|it| (it.data.scalar(), it.symbol))
                    };
                    spelling(a).eq(spelling(b))
                }
                (Data::Construct(a, _), Data::Construct(b, _)) => a == b,
                (Data::Closure(a, _), Data::Closure(b, _)) => a == b,
                (Data::Arbitrary(a), Data::Arbitrary(b)) => a == b,
                (Data::Tuple(_), Data::Tuple(_))
                | (Data::Array(_), Data::Array(_))
                | (Data::Partial(_), Data::Partial(_)) => true,
                _ => false,
            }
    }

    fn is_usable(&self, data: Data) -> bool {
        !self.has_identity(data) || self.monitor.ownership.check(parts(data)).is_ok()
    }

    fn has_identity(&self, data: Data) -> bool {
        match data {
            Data::Array(block) => block.len > 0,
            Data::Construct(tag, _) => {
                self.code.is_mutable(tag)
                    || self.code.program.types.is_cell(self.code.constructors.ids[tag])
            }
            _ => false,
        }
    }

    fn name_of(&self, var: Option<VarId>) -> String {
        let variable = var.map(|var| &self.code.program[var]);
        variable
            .filter(|it| it.origin != Origin::Generated)
            .map_or("argument".into(), |it| it.name.to_string())
    }

    fn part_name(&self, whole: &str, data: Data, position: usize) -> String {
        let label = match data {
            _ if whole.len() > LONGEST_NAME => return whole.into(),
            Data::Array(_) => format!("({position})"),
            Data::Construct(tag, _) => {
                match (&self.code.constructor(tag).fields[position].label, position) {
                    (Some(label), _) if &**label == "contents" => return format!("!{whole}"),
                    (Some(label), _) => label.to_string(),
                    (None, _) => (position + 1).to_string(),
                }
            }
            Data::Closure(id, _) => {
                let function = &self.code.functions[id];
                self.name_of(function.variables.get(function.arity as usize + position).copied())
            }
            _ => (position + 1).to_string(),
        };
        if whole.starts_with('!') {
            format!("({whole}).{label}")
        } else {
            format!("{whole}.{label}")
        }
    }
}

/// The cells of a value that a pattern looks into. A string is taken as a whole.
fn parts(data: Data) -> Block {
    match data {
        Data::Tuple(block)
        | Data::Array(block)
        | Data::Construct(_, block)
        | Data::Closure(_, block)
        | Data::Partial(block) => block,
        _ => Block::EMPTY,
    }
}
