//! Declared types and their constructors.

use hornpipe_core::{ConstructorId, DataId, Type, VarId};
use rustc_hash::FxHashSet;

use super::{Shape, Store, Ty};

pub(crate) const NIL: ConstructorId = ConstructorId { data: DataId::LIST, index: 0 };
pub(crate) const CONS: ConstructorId = ConstructorId { data: DataId::LIST, index: 1 };

pub(crate) struct Declaration<'a> {
    /// With the path of its module.
    pub name: &'a str,
    pub parameters: &'a [Ty],
    /// For each parameter, whether it is covariant.
    pub covariant: Vec<bool>,
    pub meaning: Meaning,
    /// Whether a signature keeps [`Meaning::Equal`] from the type checker.
    pub hidden: bool,
    /// A record has one. A type that equals another may repeat that one's constructors.
    pub constructors: Vec<&'a Constructor<'a>>,
}

pub(crate) enum Meaning {
    Base(Type),
    Array,
    /// A variant or record of its own.
    Data,
    Equal(Ty),
    Abstract,
}

#[derive(Clone, Copy)]
pub(crate) struct Constructor<'a> {
    /// As declared. A record has none.
    pub name: Option<&'a str>,
    /// The modules around the declaration, each with its dot.
    pub path: &'a str,
    pub id: ConstructorId,
    /// The type that it builds, whose parameters the fields mention.
    pub owner: DataId,
    pub fields: &'a [Field<'a>],
    /// The type of its inline record. That is a hidden name for the owner, because the record and
    /// the constructed value are one block.
    pub inline: Option<DataId>,
    /// For `let exception`: holds the number of the evaluation that made it. Its values carry that
    /// number in one more field.
    pub stamp: Option<VarId>,
}

#[derive(Clone, Copy)]
pub(crate) struct Field<'a> {
    pub label: Option<&'a str>,
    pub ty: Ty,
    pub mutable: bool,
}

impl Constructor<'_> {
    pub(crate) fn is_mutable(&self) -> bool {
        self.fields.iter().any(|field| field.mutable)
    }
}

impl<'a> Store<'a> {
    pub(crate) fn declare(&mut self, name: &'a str, parameters: &[Ty], meaning: Meaning) -> DataId {
        self.declarations.push(Declaration {
            name,
            parameters: self.arena.alloc_slice_copy(parameters),
            covariant: vec![false; parameters.len()],
            meaning,
            hidden: false,
            constructors: Vec::new(),
        })
    }

    pub(super) fn define_list(&mut self, element: Ty) {
        let tail = self.named(DataId::LIST, &[element]);
        let cell =
            self.arena.alloc([element, tail].map(|ty| Field { label: None, ty, mutable: false }));
        let list = &mut self.declarations[DataId::LIST];
        list.parameters = self.arena.alloc([element]);
        list.covariant = vec![true];
        for (name, id, fields) in [("[]", NIL, &[][..]), ("::", CONS, cell)] {
            let (name, owner) = (Some(name), DataId::LIST);
            let constructor =
                Constructor { name, path: "", id, owner, fields, inline: None, stamp: None };
            list.constructors.push(self.arena.alloc(constructor));
        }
    }

    pub(crate) fn constructor(&self, id: ConstructorId) -> &'a Constructor<'a> {
        self.declarations[id.data].constructors[id.index]
    }

    /// The constructor of the type `id` that has this name.
    pub(crate) fn constructor_named(
        &mut self,
        id: DataId,
        name: &str,
    ) -> Option<&'a Constructor<'a>> {
        let constructors = &self.declarations[id].constructors;
        let names = || constructors.iter().enumerate().filter_map(|(at, it)| Some((it.name?, at)));
        let positions = self.constructors.entry(id).or_insert_with(|| names().collect());
        Some(constructors[*positions.get(name)?])
    }

    /// Where `record` has the field `label`.
    pub(crate) fn position(&mut self, record: &Constructor<'a>, label: &str) -> Option<usize> {
        let labels =
            || record.fields.iter().enumerate().filter_map(|(at, it)| Some((it.label?, at)));
        self.fields.entry(record.owner).or_insert_with(|| labels().collect()).get(label).copied()
    }

    /// Makes an abbreviation of a plain abbreviation skip it, so that no long chain of them grows.
    pub(crate) fn shorten(&mut self, id: DataId) {
        if let Meaning::Equal(body) = self.declarations[id].meaning
            && let Shape::Named(next, []) = self.written(body)
            && let Declaration { meaning: Meaning::Equal(end), hidden: false, .. } =
                self.declarations[next]
        {
            self.declarations[id].meaning = Meaning::Equal(end);
        }
    }

    /// A declared type, applied to its own parameters.
    pub(crate) fn generic(&mut self, id: DataId) -> Ty {
        self.named(id, self.declarations[id].parameters)
    }

    /// A fresh instance of the type that `constructor` builds, and the types of its arguments.
    pub(crate) fn instantiate_constructor(&mut self, constructor: &Constructor) -> (Ty, Vec<Ty>) {
        let arguments = self.fresh_many(self.declarations[constructor.owner].parameters.len());
        let fields = match constructor.inline {
            Some(record) => vec![self.named(record, &arguments)],
            None => self.field_types(constructor, &arguments),
        };
        (self.named(constructor.owner, &arguments), fields)
    }

    pub(crate) fn field_types(&mut self, constructor: &Constructor, arguments: &[Ty]) -> Vec<Ty> {
        let parameters = self.declarations[constructor.owner].parameters;
        constructor
            .fields
            .iter()
            .map(|field| self.substitute(field.ty, parameters, arguments))
            .collect()
    }

    /// The constructors of `ty`, if it is known to have any.
    pub(crate) fn constructors_of(&mut self, ty: Ty) -> &[&'a Constructor<'a>] {
        match self.shape(ty) {
            Shape::Named(id, _) => &self.declarations[id].constructors,
            _ => &[],
        }
    }

    pub(crate) fn is_inline_record(&self, ty: Ty) -> bool {
        matches!(self.written(ty), Shape::Named(id, _)
            if self.declarations[id].constructors.first().is_some_and(|record| record.id.data != id))
    }

    /// The parts of `ty` that occur in a position that is not covariant.
    pub(super) fn not_covariant(&self, ty: Ty) -> Vec<Ty> {
        let mut found = Vec::new();
        for part in self.parts(ty) {
            match self.written(part) {
                Shape::Arrow(_, from, _) => found.extend(self.parts(from)),
                Shape::Named(id, arguments) => {
                    for (argument, covariant) in
                        arguments.iter().zip(&self.declarations[id].covariant)
                    {
                        if !covariant {
                            found.extend(self.parts(*argument));
                        }
                    }
                }
                _ => {}
            }
        }
        found
    }

    /// Finds the greatest covariance that the definitions of a recursive group allow.
    pub(crate) fn infer_variance(&mut self, group: &[DataId]) {
        for id in group {
            let declaration = &mut self.declarations[*id];
            if !matches!(declaration.meaning, Meaning::Abstract) {
                declaration.covariant.fill(true);
            }
        }
        let mut changed = true;
        while std::mem::take(&mut changed) {
            for id in group {
                let declaration = &self.declarations[*id];
                let mut ruled_out = match declaration.meaning {
                    Meaning::Equal(body) => self.not_covariant(body),
                    _ => Vec::new(),
                };
                for field in declaration.constructors.iter().flat_map(|each| each.fields) {
                    let rule_out = if field.mutable { Self::parts } else { Self::not_covariant };
                    ruled_out.extend(rule_out(self, field.ty));
                }
                let declaration = &mut self.declarations[*id];
                for (parameter, covariant) in
                    declaration.parameters.iter().zip(&mut declaration.covariant)
                {
                    changed |= ruled_out.contains(parameter) && std::mem::take(covariant);
                }
            }
        }
    }

    /// Every type that a value of type `ty` may hold or take, through abbreviations, signatures
    /// and constructors.
    pub(crate) fn reachable(&self, ty: Ty) -> Vec<Shape<'a>> {
        self.newly_reachable(ty, &mut FxHashSet::default())
    }

    /// The same, without looking into a declaration that has been `seen`.
    pub(crate) fn newly_reachable(&self, ty: Ty, seen: &mut FxHashSet<DataId>) -> Vec<Shape<'a>> {
        let (mut shapes, mut pending) = (Vec::new(), vec![ty]);
        while let Some(ty) = pending.pop() {
            for shape in self.parts(ty).into_iter().map(|part| self.written(part)) {
                shapes.push(shape);
                if let Shape::Named(id, _) = shape
                    && seen.insert(id)
                {
                    let declaration = &self.declarations[id];
                    if let Meaning::Equal(body) = declaration.meaning {
                        pending.push(body);
                    }
                    let fields = declaration.constructors.iter().flat_map(|each| each.fields);
                    pending.extend(fields.map(|field| field.ty));
                }
            }
        }
        shapes
    }

    /// Whether some part of a value of type `ty` can be assigned.
    pub(crate) fn is_mutable(&self, ty: Ty) -> bool {
        self.reachable(ty).into_iter().any(|shape| {
            let Shape::Named(id, _) = shape else { return false };
            let declaration = &self.declarations[id];
            matches!(declaration.meaning, Meaning::Array)
                || declaration.constructors.iter().any(|constructor| constructor.is_mutable())
        })
    }

    pub(crate) fn holds_function(&self, ty: Ty) -> bool {
        self.reachable(ty).iter().any(|shape| matches!(shape, Shape::Arrow(..)))
    }

    pub(crate) fn holds_float(&self, ty: Ty) -> bool {
        self.reachable(ty).into_iter().any(|shape| {
            matches!(shape, Shape::Named(id, _)
                if matches!(self.declarations[id].meaning, Meaning::Base(Type::Float)))
        })
    }

    /// Lets every type that a signature hid be seen, once the user's code has been checked.
    pub(crate) fn reveal(&mut self) {
        self.declarations.iter_mut().for_each(|declaration| declaration.hidden = false);
    }
}
