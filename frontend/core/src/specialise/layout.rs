//! How values of each type are held in variables, when nothing more is known of them.

use std::ops::Range;

use hornpipe_logic::heap::{Record, RecordId, Role, Slot, Spelling};
use hornpipe_logic::{self as logic, Binder, DatatypeId, Datatypes, List, Name};
use index_vec::IndexVec;
use indexmap::{IndexMap, IndexSet};
use itertools::Itertools;
use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};

use super::value::Kind;

use crate::{ConstructorId, DataId, Type, TypeId, TypeVar, Types};

/// The types that variables stand for.
pub(super) type Substitution = im::OrdMap<TypeVar, TypeId>;

#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) enum Layout {
    /// An integer, a character, the number of a string, or the length of an array.
    Number,
    Boolean,
    /// The parts of a tuple or of an immutable record, side by side.
    Product(Option<ConstructorId>, Vec<TypeId>),
    /// The address of a cell, or nil for the type's constant.
    Cell {
        has_nil: bool,
    },
    /// Nil, or the address that this constructor wraps, as in `node option`.
    Link(ConstructorId, TypeId),
    Data(DatatypeId),
    /// A float, a function that is not data, an exception, or a mutable block that is not a cell.
    Nothing,
}

pub(super) struct Layouts {
    pub(super) types: Types,
    pub(super) datatypes: Datatypes,
    pub(super) records: IndexVec<RecordId, Record>,
    /// The types of functions that are data, each with the shape of each constructor.
    pub(super) closures: IndexMap<TypeId, IndexSet<Kind, FxBuildHasher>, FxBuildHasher>,
    known: FxHashMap<TypeId, Layout>,
    kinds: FxHashMap<(TypeId, ConstructorId), RecordId>,
}

impl Layouts {
    /// Functions are data if their type is among those `stored`.
    pub(super) fn new(types: Types, stored: &[TypeId]) -> Self {
        let (datatypes, records, closures, known, kinds) = Default::default();
        let mut layouts = Self { types, datatypes, records, closures, known, kinds };
        for ty in stored {
            let constructors =
                vec![logic::Constructor { name: "Input".into(), fields: Vec::new() }];
            let datatype =
                layouts.datatypes.push(logic::Datatype { name: "function".into(), constructors });
            layouts.known.insert(*ty, Layout::Data(datatype));
            layouts.closures.insert(*ty, IndexSet::from_iter([Kind::Harmless]));
        }
        layouts
    }

    /// `ty` without variables. One that nothing constrains stands for `int`.
    pub(super) fn concrete(&mut self, ty: TypeId, substitution: &Substitution) -> TypeId {
        let int = self.types.intern(Type::Int);
        self.types.substitute(ty, &|var| Some(*substitution.get(&var).unwrap_or(&int)))
    }

    pub(super) fn of(&mut self, ty: TypeId) -> Layout {
        if let Some(layout) = self.known.get(&ty) {
            return layout.clone();
        }
        let layout = match self.types[ty].clone() {
            Type::Var(_) | Type::Int | Type::Char | Type::String | Type::Array(_) => Layout::Number,
            Type::Bool => Layout::Boolean,
            Type::Float | Type::Arrow(..) => Layout::Nothing,
            Type::Tuple(parts) => Layout::Product(None, parts),
            Type::Data(data, _) => self.of_data(ty, data),
        };
        self.known.insert(ty, layout.clone());
        layout
    }

    fn of_data(&mut self, ty: TypeId, data: DataId) -> Layout {
        let (constants, blocks) = self.constructors(data);
        if self.types.cells.contains(&data) {
            return Layout::Cell { has_nil: !constants.is_empty() };
        }
        if data == DataId::EXN || self.types.datatypes[data].has_mutable_field() {
            return Layout::Nothing;
        }
        match (constants.len(), &blocks[..]) {
            (0, &[only]) if !self.is_recursive(ty) => {
                Layout::Product(Some(only), self.fields(ty, only))
            }
            (1, &[some]) => match self.fields(ty, some)[..] {
                [inner] if self.is_never_nil(inner) => Layout::Link(some, inner),
                _ => self.declare(ty, data),
            },
            _ => self.declare(ty, data),
        }
    }

    fn declare(&mut self, ty: TypeId, data: DataId) -> Layout {
        let declared = self.types.datatypes[data].clone();
        let id = self.datatypes.push(logic::Datatype { name: declared.name, constructors: vec![] });
        self.known.insert(ty, Layout::Data(id));
        for (index, constructor) in declared.constructors.into_iter().enumerate() {
            let slots = self.field_slots(ty, ConstructorId { data, index }).into_iter();
            let fields = slots.map(|slot| Binder::new(slot.name, slot.role.sort())).collect();
            let name = constructor.name.unwrap_or_else(|| self.datatypes[id].name.clone());
            self.datatypes[id].constructors.push(logic::Constructor { name, fields });
        }
        Layout::Data(id)
    }

    /// The constants of a datatype, and its other constructors.
    pub(super) fn constructors(&self, data: DataId) -> (Vec<ConstructorId>, Vec<ConstructorId>) {
        let all = 0..self.types.datatypes[data].constructors.len();
        all.map(|index| ConstructorId { data, index })
            .partition(|it| self.types[*it].fields.is_empty())
    }

    pub(super) fn is_never_nil(&self, ty: TypeId) -> bool {
        matches!(self.types[ty], Type::Data(data, _)
            if self.types.cells.contains(&data) && self.constructors(data).0.is_empty())
    }

    /// The types of a constructor's fields, in a value of type `ty`.
    pub(super) fn fields(&mut self, ty: TypeId, constructor: ConstructorId) -> Vec<TypeId> {
        let arguments = self.types[ty].parts();
        self.types.field_types(constructor, &arguments)
    }

    /// A slot with this `name` for each term of a value of type `ty`.
    pub(super) fn slots(&mut self, ty: TypeId, name: &Name) -> Vec<Slot> {
        let role = match self.of(ty) {
            Layout::Number => Role::Number,
            Layout::Boolean => Role::Boolean,
            Layout::Cell { .. } | Layout::Link(..) => Role::Location,
            Layout::Data(datatype) => match self.held_cells(ty) {
                Some(record) => Role::Holder(datatype, record),
                None => Role::Data(datatype),
            },
            Layout::Product(_, parts) => {
                return parts.iter().flat_map(|part| self.slots(*part, name)).collect();
            }
            Layout::Nothing => return Vec::new(),
        };
        vec![Slot { name: name.clone(), role, spelling: self.spelling(ty) }]
    }

    /// If `ty` is a list of cells of one kind, that kind.
    fn held_cells(&mut self, ty: TypeId) -> Option<RecordId> {
        let (Type::Data(data, _), cons) = (self.types[ty].clone(), self.list(ty)?.cons) else {
            return None;
        };
        let element =
            *self.fields(ty, ConstructorId { data, index: cons.index as usize }).first()?;
        let Type::Data(cells, _) = self.types[element] else { return None };
        let kind = self.constructors(cells).1.into_iter().exactly_one().ok()?;
        self.types.cells.contains(&cells).then(|| self.record(element, kind))
    }

    /// How many terms a value of type `ty` takes.
    pub(super) fn width(&mut self, ty: TypeId) -> usize {
        match self.of(ty) {
            Layout::Product(_, parts) => parts.iter().map(|part| self.width(*part)).sum(),
            Layout::Nothing => 0,
            _ => 1,
        }
    }

    /// How values of type `ty` are written, if they are locations.
    pub(super) fn spelling(&mut self, ty: TypeId) -> Option<Spelling> {
        let wrapper = match self.of(ty) {
            Layout::Cell { .. } => None,
            Layout::Link(wrapper, _) => self.types[wrapper].name.clone(),
            _ => return None,
        };
        let Type::Data(data, _) = self.types[ty] else { return None };
        let nil = self.constructors(data).0.first().and_then(|it| self.types[*it].name.clone());
        Some(Spelling { nil, wrapper })
    }

    fn field_slots(&mut self, ty: TypeId, constructor: ConstructorId) -> Vec<Slot> {
        let mut slots = Vec::new();
        for (position, field) in self.fields(ty, constructor).into_iter().enumerate() {
            let label = self.types[constructor].fields[position].label.clone();
            let name: Name = label.unwrap_or_else(|| format!("_{}", position + 1).into());
            slots.extend(self.slots(field, &name));
        }
        slots
    }

    /// Where a field lies among the terms of its block.
    pub(super) fn positions(
        &mut self,
        ty: TypeId,
        block: ConstructorId,
        field: usize,
    ) -> Range<usize> {
        let widths = self.fields(ty, block).into_iter().map(|it| self.width(it)).collect_vec();
        let start = widths[..field].iter().sum();
        start..start + widths[field]
    }

    /// The kind of cell that `constructor` makes at type `ty`.
    pub(super) fn record(&mut self, ty: TypeId, constructor: ConstructorId) -> RecordId {
        if let Some(record) = self.kinds.get(&(ty, constructor)) {
            return *record;
        }
        let name = self.types[constructor].name.clone().unwrap_or_default();
        // A field may be a list of such cells.
        let record = self.records.push(Record { name, fields: Vec::new() });
        self.kinds.insert((ty, constructor), record);
        self.records[record].fields = self.field_slots(ty, constructor);
        record
    }

    /// `ty`, which is a list, if its elements take one term each.
    pub(super) fn list(&mut self, ty: TypeId) -> Option<List> {
        let Layout::Data(datatype) = self.of(ty) else { return None };
        List::of(datatype, &self.datatypes)
    }

    /// The types of what a value of type `ty` holds, at any depth, without going through a cell.
    pub(super) fn inside(&mut self, ty: TypeId) -> Vec<TypeId> {
        let (mut pending, mut seen, mut found) = (vec![ty], FxHashSet::default(), Vec::new());
        while let Some(outer) = pending.pop() {
            let parts = match self.types[outer].clone() {
                Type::Data(data, _) if !self.types.cells.contains(&data) => {
                    let blocks = self.constructors(data).1;
                    blocks.into_iter().flat_map(|block| self.fields(outer, block)).collect()
                }
                Type::Tuple(parts) => parts,
                Type::Array(element) => vec![element],
                _ => Vec::new(),
            };
            for part in parts.into_iter().filter(|part| seen.insert(*part)) {
                pending.push(part);
                found.push(part);
            }
        }
        found
    }

    pub(super) fn is_recursive(&mut self, ty: TypeId) -> bool {
        self.inside(ty).contains(&ty)
    }

    fn has_part(&mut self, ty: TypeId, test: impl Fn(&mut Self, TypeId) -> bool) -> bool {
        self.inside(ty).into_iter().chain([ty]).any(|part| test(self, part))
    }

    /// Whether values of this type are equal when their terms are, taking cells by address.
    pub(super) fn is_exact(&mut self, ty: TypeId) -> bool {
        !self.has_part(ty, |this, part| {
            matches!(this.types[part], Type::Array(_) | Type::Arrow(..))
                || this.of(part) == Layout::Nothing
        })
    }

    pub(super) fn may_be_cyclic(&mut self, ty: TypeId) -> bool {
        self.has_part(ty, |this, part| {
            this.types.is_mutable(&this.types[part]) && this.is_recursive(part)
        })
    }

    pub(super) fn holds_cells(&mut self, ty: TypeId) -> bool {
        self.has_part(ty, |this, part| matches!(this.of(part), Layout::Cell { .. }))
    }
}
