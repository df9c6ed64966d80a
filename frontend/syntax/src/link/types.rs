//! Inferred types to the core language's.

use hornpipe_core::*;
use rustc_hash::FxHashMap;

use crate::infer::{Meaning, Shape, Store, Ty};

/// Builds the program's types, with the datatypes and exceptions that it mentions and no others.
#[derive(Default)]
pub(super) struct TypeLinker {
    pub types: Types,
    datatypes: FxHashMap<DataId, DataId>,
    exceptions: FxHashMap<usize, usize>,
    variables: usize,
}

impl TypeLinker {
    pub(super) fn new(store: &mut Store) -> Self {
        let mut linker = Self::default();
        for id in [DataId::LIST, DataId::EXN] {
            linker.datatype(store, id);
        }
        linker
    }

    /// `linked` has the types done so far, which includes the names given to variables.
    pub(super) fn ty(
        &mut self,
        store: &mut Store,
        ty: Ty,
        linked: &mut FxHashMap<Ty, TypeId>,
    ) -> TypeId {
        let ty = store.find(ty);
        if let Some(done) = linked.get(&ty) {
            return *done;
        }
        let mut all = |this: &mut Self, store: &mut Store, types: &[Ty]| -> Vec<_> {
            types.iter().map(|ty| this.ty(store, *ty, linked)).collect()
        };
        let expanded = store.expand(ty);
        let shape = match store.written(expanded) {
            _ if expanded != ty => {
                let done = all(self, store, &[expanded])[0];
                self.types[done].clone()
            }
            Shape::Unknown(_) | Shape::Link(_) => Type::Int,
            Shape::Rigid => {
                self.variables += 1;
                Type::Var(TypeVar::new(self.variables - 1))
            }
            Shape::Arrow(_, from, to) => {
                Type::Arrow(self.ty(store, from, linked), self.ty(store, to, linked))
            }
            Shape::Tuple(parts) => Type::Tuple(all(self, store, parts)),
            Shape::Named(id, arguments) => match &store.declarations[id].meaning {
                Meaning::Base(base) => base.clone(),
                Meaning::Array => Type::Array(all(self, store, arguments)[0]),
                Meaning::Data => Type::Data(self.datatype(store, id), all(self, store, arguments)),
                // Nothing can be done with a value of a type that was never defined but compare it.
                Meaning::Abstract | Meaning::Equal(_) => Type::Int,
            },
        };
        let done = self.types.intern(shape);
        linked.insert(ty, done);
        done
    }

    pub(super) fn variables_of(&self, types: Vec<TypeId>) -> Vec<TypeVar> {
        let variable = |ty| match self.types[ty] {
            Type::Var(variable) => Some(variable),
            _ => None,
        };
        types.into_iter().filter_map(variable).collect()
    }

    pub(super) fn datatype(&mut self, store: &mut Store, id: DataId) -> DataId {
        if let Some(done) = self.datatypes.get(&id) {
            return *done;
        }
        let declaration = &store.declarations[id];
        let (name, parameters) = (declaration.name.into(), declaration.parameters);
        let count = if id == DataId::EXN { 0 } else { declaration.constructors.len() };
        let mut linked = FxHashMap::default();
        let parameters = parameters.iter().map(|ty| self.ty(store, *ty, &mut linked)).collect();
        let parameters = self.variables_of(parameters);
        let done =
            self.types.datatypes.push(Datatype { name, parameters, constructors: Vec::new() });
        self.datatypes.insert(id, done);
        for index in 0..count {
            let constructor = self.describe(store, ConstructorId { data: id, index }, &mut linked);
            self.types.datatypes[done].constructors.push(constructor);
        }
        done
    }

    fn describe(
        &mut self,
        store: &mut Store,
        id: ConstructorId,
        linked: &mut FxHashMap<Ty, TypeId>,
    ) -> Constructor {
        let declared = store.constructor(id);
        let fields = declared.fields.iter().map(|field| Field {
            label: field.label.map(Into::into),
            ty: self.ty(store, field.ty, linked),
            mutable: field.mutable,
        });
        Constructor {
            name: declared.name.map(|name| format!("{}{name}", declared.path).into()),
            fields: fields.collect(),
        }
    }

    pub(super) fn constructor(&mut self, store: &mut Store, id: ConstructorId) -> ConstructorId {
        if id.data == DataId::EXN {
            if !self.exceptions.contains_key(&id.index) {
                let exception = self.describe(store, id, &mut FxHashMap::default());
                self.exceptions.insert(id.index, self.exceptions.len());
                self.types.datatypes[DataId::EXN].constructors.push(exception);
            }
            return ConstructorId { index: self.exceptions[&id.index], ..id };
        }
        // The declaration may only repeat another.
        let declared = store.generic(id.data);
        let Shape::Named(original, _) = store.shape(declared) else {
            unreachable!("a type with constructors is a datatype")
        };
        ConstructorId { data: self.datatype(store, original), ..id }
    }
}
