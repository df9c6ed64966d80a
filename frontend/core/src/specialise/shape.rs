//! Splits values into a shape, which is known, and terms, which vary. Paths can join, a loop can
//! turn and a procedure can be shared where the shapes are equal.

use std::rc::Rc;

use hornpipe_logic::heap::Slot;
use hornpipe_logic::pointer::Point;
use hornpipe_logic::{Name, Term, Var};
use indexmap::{IndexMap, IndexSet};
use itertools::Itertools;
use rustc_hash::FxBuildHasher;

use super::Specialiser;
use super::graph::{FieldId, Path};
use super::layout::Layout;
use super::value::{Closure, Kind, Value};
use crate::Type;

/// The terms that have been taken out of some values. Variable `i` stands in for term `i`.
#[derive(Default)]
pub(super) struct Holes {
    pub(super) slots: Vec<Slot>,
    pub(super) terms: Vec<Term>,
    /// Across a call, fields are renumbered by their position here.
    pub(super) fields: Option<IndexSet<FieldId, FxBuildHasher>>,
}

/// What becomes of constants.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Constants {
    Stay,
    Vary,
}

impl Specialiser<'_> {
    pub(super) fn shape(
        &mut self,
        value: &Value,
        constants: Constants,
        holes: &mut Holes,
    ) -> Value {
        // A call keeps the name of an event, of which there are only so many.
        let is_name = holes.fields.is_some() && self.layouts.types[value.ty] == Type::String;
        let kind = match &value.kind {
            Kind::Term(term) if term.fresh_id() > 0 || constants == Constants::Vary && !is_name => {
                holes.slots.extend(self.layouts.slots(value.ty, &Name::default()));
                holes.terms.push(term.clone());
                Kind::Term(Term::var(holes.terms.len() as u32 - 1, term.sort().clone()))
            }
            Kind::Block(..) if constants == Constants::Vary && self.is_better_as_term(value) => {
                let value = self.dynamic(value);
                return self.shape(&value, constants, holes);
            }
            Kind::Block(constructor, parts) => {
                Kind::Block(*constructor, self.shapes(parts, constants, holes).into())
            }
            Kind::Closure(closure) => Kind::Closure(Rc::new(self.closure_shape(
                closure,
                Constants::Stay,
                Constants::Stay,
                holes,
            ))),
            Kind::Field(field) => Kind::Field(match &mut holes.fields {
                Some(fields) => FieldId::new(fields.insert_full(*field).0),
                None => *field,
            }),
            other => other.clone(),
        };
        Value { ty: value.ty, kind }
    }

    pub(super) fn shapes(
        &mut self,
        values: &[Value],
        constants: Constants,
        holes: &mut Holes,
    ) -> Vec<Value> {
        values.iter().map(|value| self.shape(value, constants, holes)).collect()
    }

    pub(super) fn closure_shape(
        &mut self,
        closure: &Closure,
        arguments: Constants,
        captured: Constants,
        holes: &mut Holes,
    ) -> Closure {
        Closure {
            function: closure.function,
            types: closure.types.clone(),
            arguments: self.shapes(&closure.arguments, arguments, holes),
            captured: self.shapes(&closure.captured, captured, holes),
        }
    }

    /// A known constructor is worth a shape of its own only for what a term would lose. A list of
    /// references could grow for ever, so these are given up.
    fn is_better_as_term(&mut self, block: &Value) -> bool {
        let has_field = block.has(&|kind| matches!(kind, Kind::Field(_)));
        !block.has_function()
            && match self.layouts.of(block.ty) {
                Layout::Product(..) => false,
                Layout::Nothing => self.layouts.is_recursive(block.ty),
                _ => !has_field || self.layouts.is_recursive(block.ty),
            }
    }

    /// Joins the paths whose values have the same shape.
    pub(super) fn join(&mut self, outcomes: Vec<(Path, Value)>) -> Vec<(Path, Value)> {
        if let [(_, first), rest @ ..] = &outcomes[..]
            && rest.iter().all(|(_, value)| value == first)
        {
            let value = first.clone();
            let path = self.meet(outcomes.into_iter().map(|(path, _)| path).collect());
            return path.map(|path| (path, value)).into_iter().collect();
        }
        let mut groups = IndexMap::<_, (Vec<Slot>, Vec<_>), FxBuildHasher>::default();
        for (path, value) in outcomes {
            let mut holes = Holes::default();
            let shape = self.shape(&value, Constants::Vary, &mut holes);
            groups.entry(shape).or_insert((holes.slots, Vec::new())).1.push((path, holes.terms));
        }
        let join = |(shape, (slots, arrivals)): (Value, _)| {
            let (path, terms) = self.unite(slots, arrivals);
            (path, shape.instantiate(&terms))
        };
        groups.into_iter().map(join).collect()
    }

    /// One path that continues all of `paths`, if there are any.
    pub(super) fn meet(&mut self, paths: Vec<Path>) -> Option<Path> {
        let arrivals = paths.into_iter().map(|path| (path, Vec::new())).collect_vec();
        (!arrivals.is_empty()).then(|| self.unite(Vec::new(), arrivals).0)
    }

    fn unite(
        &mut self,
        mut slots: Vec<Slot>,
        mut arrivals: Vec<(Path, Vec<Term>)>,
    ) -> (Path, Vec<Term>) {
        if arrivals.len() == 1 {
            return arrivals.remove(0);
        }
        let is_common =
            |id: &FieldId| arrivals.iter().all(|(path, _)| path.fields.contains_key(id));
        let fields = arrivals[0].0.fields.keys().copied().filter(is_common).collect_vec();
        let own = slots.len();
        slots.extend(self.field_slots(&fields));
        arrivals.iter_mut().for_each(|(path, terms)| terms.extend(path.contents(&fields)));
        let (mut united, mut assigned) = (arrivals[0].1.clone(), Vec::new());
        for (position, slot) in slots.into_iter().enumerate() {
            if !arrivals.iter().map(|(_, terms)| &terms[position]).all_equal() {
                let var = self.graph.variable(slot);
                united[position] = var.clone().into();
                assigned.push((var, position));
            }
        }
        let mut joined = self.graph.start();
        for (path, terms) in arrivals {
            let values = assigned.iter().map(|(var, at)| (var.clone(), terms[*at].clone()));
            self.graph.jump(values.collect(), joined.point, path);
        }
        self.set_fields(&fields, &mut united.split_off(own).into_iter(), &mut joined);
        (joined, united)
    }

    pub(super) fn field_slots(&mut self, fields: &[FieldId]) -> Vec<Slot> {
        let slots = |field: &FieldId| {
            let field = &self.graph.fields[*field];
            self.layouts.slots(field.ty, &field.name)
        };
        fields.iter().flat_map(slots).collect()
    }

    pub(super) fn set_fields(
        &mut self,
        fields: &[FieldId],
        terms: &mut impl Iterator<Item = Term>,
        path: &mut Path,
    ) {
        for field in fields {
            let width = self.layouts.width(self.graph.fields[*field].ty);
            path.fields.insert(*field, terms.take(width).collect());
        }
    }
}

/// The head of a loop whose body is being evaluated.
pub(super) struct Head {
    pub(super) point: Point,
    /// The shapes of the arguments.
    pub(super) shapes: Vec<Value>,
    pub(super) fields: Vec<FieldId>,
    /// For the terms of the arguments, and then for those of the fields.
    pub(super) variables: Vec<Var>,
}
