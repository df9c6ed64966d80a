//! Types and datatype declarations.

use std::collections::BTreeSet;

use hornpipe_logic::{self as logic, DatatypeId, Name};
use index_vec::IndexVec;
use indexmap::IndexSet;
use rustc_hash::{FxBuildHasher, FxHashSet};
use serde::{Deserialize, Serialize};

use crate::Pattern;

index_vec::define_index_type! {
    /// An interned [`Type`]: equal types have equal ids.
    pub struct TypeId = u32;
}
index_vec::define_index_type! {
    /// A type variable, unique in the whole program.
    pub struct TypeVar = u32;
}
index_vec::define_index_type! {
    /// A [`Datatype`].
    pub struct DataId = u32;
}

/// A type, with abbreviations and abstract types expanded.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Type {
    /// Generalised by an enclosing binding, or unconstrained, in which case it stands for `int`.
    Var(TypeVar),
    /// `int`
    Int,
    /// `bool`
    Bool,
    /// `char`, whose values are the integers 0 to 255.
    Char,
    /// `string`
    String,
    /// `float`
    Float,
    /// A tuple; `unit` is the empty one.
    Tuple(Vec<TypeId>),
    /// A function.
    Arrow(TypeId, TypeId),
    /// An array.
    Array(TypeId),
    /// A variant or record, applied to its type arguments.
    Data(DataId, Vec<TypeId>),
}

/// A variant, a record, or `exn`.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Datatype {
    /// The name as declared.
    pub name: Name,
    /// The variables that the fields' types may mention.
    pub parameters: Vec<TypeVar>,
    /// In order of declaration. A record has one, and `exn` has every exception of the program.
    pub constructors: Vec<Constructor>,
}

/// One way to build a value of a [`Datatype`].
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Constructor {
    /// The name as the top level would write it; a record's only constructor has none.
    pub name: Option<Name>,
    /// The arguments, or the fields of the (inline) record.
    pub fields: Vec<Field>,
}

/// An argument of a constructor, or a field of a record.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Field {
    /// A record field's label.
    pub label: Option<Name>,
    /// Its type, in terms of the datatype's parameters.
    pub ty: TypeId,
    /// Whether it can be assigned.
    pub mutable: bool,
}

/// Names a constructor.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub struct ConstructorId {
    /// Its datatype.
    pub data: DataId,
    /// Its position in [`Datatype::constructors`].
    pub index: usize,
}

impl ConstructorId {
    /// The constructor at the same position in a datatype of the logic.
    pub(crate) fn in_logic(self, datatype: DatatypeId) -> logic::ConstructorId {
        logic::ConstructorId { datatype, index: self.index as u32 }
    }
}

impl DataId {
    /// `'a list`: constructor 0 is `[]` and 1 is `::`.
    pub const LIST: Self = Self::from_raw_unchecked(0);
    /// `exn`
    pub const EXN: Self = Self::from_raw_unchecked(1);
}

/// The types and datatypes of one program.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Types {
    interned: IndexSet<Type, FxBuildHasher>,
    /// Starts with [`DataId::LIST`] and [`DataId::EXN`].
    pub datatypes: IndexVec<DataId, Datatype>,
    /// The datatypes that `free` takes or some `|->` describes, at any type arguments. Lists,
    /// options and exceptions are never among them.
    pub cells: BTreeSet<DataId>,
    /// The type variables for which some use puts a type that holds cells.
    pub cell_variables: BTreeSet<TypeVar>,
}

impl Type {
    /// The types that it is made of.
    pub fn parts(&self) -> Vec<TypeId> {
        match self {
            Type::Tuple(parts) | Type::Data(_, parts) => parts.clone(),
            Type::Arrow(from, to) => vec![*from, *to],
            Type::Array(element) => vec![*element],
            _ => vec![],
        }
    }
}

impl Constructor {
    /// Whether one of its fields can be assigned.
    pub(crate) fn is_mutable(&self) -> bool {
        self.fields.iter().any(|field| field.mutable)
    }
}

impl Datatype {
    /// Whether some field of some constructor can be assigned.
    pub(crate) fn has_mutable_field(&self) -> bool {
        self.constructors.iter().any(Constructor::is_mutable)
    }
}

impl Types {
    /// Whether `ty` is an array, or has a field that can be assigned.
    pub(crate) fn is_mutable(&self, ty: &Type) -> bool {
        match ty {
            Type::Data(data, _) => self.datatypes[*data].has_mutable_field(),
            other => matches!(other, Type::Array(_)),
        }
    }

    /// Whether a value of type `root` may contain one whose type passes `test`.
    pub fn contains(&self, root: TypeId, test: impl Fn(&Type) -> bool) -> bool {
        let mut seen = FxHashSet::default();
        let mut pending = vec![root];
        while let Some(ty) = pending.pop() {
            if !seen.insert(ty) {
                continue;
            }
            if test(&self[ty]) {
                return true;
            }
            pending.extend(self[ty].parts());
            if let Type::Data(data, _) = self[ty] {
                let constructors = &self.datatypes[data].constructors;
                pending.extend(constructors.iter().flat_map(|c| &c.fields).map(|f| f.ty));
            }
        }
        false
    }

    /// Finds what the variables of `general` stand for in its instance `actual`.
    pub fn match_type(
        &self,
        general: TypeId,
        actual: TypeId,
        found: &mut impl Extend<(TypeVar, TypeId)>,
    ) {
        if let Type::Var(var) = self[general] {
            found.extend([(var, actual)]);
        } else if general != actual {
            for (general, actual) in self[general].parts().into_iter().zip(self[actual].parts()) {
                self.match_type(general, actual, found);
            }
        }
    }

    /// Whether this constructor builds cells. A constant does not.
    pub fn is_cell(&self, constructor: ConstructorId) -> bool {
        self.cells.contains(&constructor.data) && !self[constructor].fields.is_empty()
    }

    /// Whether testing a block for this constructor uses a cell, as its type has several kinds.
    pub(crate) fn test_uses_cell(&self, constructor: ConstructorId) -> bool {
        let all = &self.datatypes[constructor.data].constructors;
        self.is_cell(constructor) && all.iter().filter(|c| !c.fields.is_empty()).count() > 1
    }

    /// Whether a pattern of this constructor with these fields may use the cell that it meets.
    pub fn pattern_uses_cell(&self, constructor: ConstructorId, fields: &[Pattern]) -> bool {
        let reads = fields.iter().any(|field| !matches!(field, Pattern::Any));
        self.test_uses_cell(constructor) || reads && self.is_cell(constructor)
    }

    /// Whether comparing values of this type may come to a cell.
    pub fn may_hold_cell(&self, ty: TypeId) -> bool {
        let is_cell = |part: &Type| match part {
            Type::Var(var) => self.cell_variables.contains(var),
            Type::Data(data, _) => self.cells.contains(data),
            _ => false,
        };
        !self.cells.is_empty() && !matches!(self[ty], Type::Arrow(..)) && self.contains(ty, is_cell)
    }

    /// The id of `ty`.
    pub fn intern(&mut self, ty: Type) -> TypeId {
        TypeId::new(self.interned.insert_full(ty).0)
    }

    /// Replaces the variables for which `replacement` gives a type.
    pub fn substitute(
        &mut self,
        ty: TypeId,
        replacement: &impl Fn(TypeVar) -> Option<TypeId>,
    ) -> TypeId {
        let mut shape = self[ty].clone();
        let parts = match &mut shape {
            Type::Var(var) => return replacement(*var).unwrap_or(ty),
            Type::Int | Type::Bool | Type::Char | Type::String | Type::Float => return ty,
            Type::Tuple(parts) | Type::Data(_, parts) => parts.iter_mut().collect(),
            Type::Arrow(from, to) => vec![from, to],
            Type::Array(element) => vec![element],
        };
        for part in parts {
            *part = self.substitute(*part, replacement);
        }
        self.intern(shape)
    }

    /// The types of a constructor's fields, when its datatype is applied to `arguments`.
    pub fn field_types(&mut self, constructor: ConstructorId, arguments: &[TypeId]) -> Vec<TypeId> {
        let parameters = self.datatypes[constructor.data].parameters.clone();
        let argument = |var| Some(arguments[parameters.iter().position(|p| *p == var)?]);
        let declared: Vec<_> = self[constructor].fields.iter().map(|f| f.ty).collect();
        declared.into_iter().map(|ty| self.substitute(ty, &argument)).collect()
    }
}

impl std::ops::Index<TypeId> for Types {
    type Output = Type;

    fn index(&self, id: TypeId) -> &Type {
        &self.interned[id.index()]
    }
}

impl std::ops::Index<ConstructorId> for Types {
    type Output = Constructor;

    fn index(&self, id: ConstructorId) -> &Constructor {
        &self.datatypes[id.data].constructors[id.index]
    }
}
