//! Types under inference: unification with levels, generalisation and instantiation.

mod declaration;
mod show;

use bumpalo::Bump;
use hornpipe_core::{DataId, Type, TypeId};
use index_vec::IndexVec;
use rustc_hash::{FxHashMap, FxHashSet};

pub(crate) use self::declaration::*;
use crate::ocaml::ast::Label;

/// A position in the [`Store`]. A draft program holds these where a finished one has interned types.
pub(crate) type Ty = TypeId;

/// How many distinct parts one type may have. Each `let` can double the depth of a type.
pub(crate) const MAX_PARTS: usize = 100_000;

pub(crate) const UNIT: Ty = Ty::from_raw_unchecked(0);
pub(crate) const EXN: Ty = Ty::from_raw_unchecked(1);
pub(crate) const INT: Ty = Ty::from_raw_unchecked(2);
pub(crate) const BOOL: Ty = Ty::from_raw_unchecked(3);
pub(crate) const CHAR: Ty = Ty::from_raw_unchecked(4);
pub(crate) const STRING: Ty = Ty::from_raw_unchecked(5);
pub(crate) const FLOAT: Ty = Ty::from_raw_unchecked(6);
pub(crate) const ARRAY: DataId = DataId::from_raw_unchecked(7);

#[derive(Clone, Copy)]
pub(crate) enum Shape<'a> {
    /// Not yet known. It may be generalised by the `let` that raised the level to this one.
    Unknown(u32),
    /// A variable that is generalised or declared, and so equals only itself.
    Rigid,
    /// Found to be another type.
    Link(Ty),
    Arrow(Label<'a>, Ty, Ty),
    Tuple(&'a [Ty]),
    Named(DataId, &'a [Ty]),
}

/// A type in which each use replaces some rigid variables.
#[derive(Clone, Copy)]
pub(crate) struct Scheme<'a> {
    pub variables: &'a [Ty],
    pub ty: Ty,
}

impl From<Ty> for Scheme<'_> {
    fn from(ty: Ty) -> Self {
        Self { variables: &[], ty }
    }
}

/// Why two types cannot be made equal.
pub(crate) enum Clash {
    Different,
    Circular,
    /// One has more than [`MAX_PARTS`] parts.
    TooLarge,
}

/// Every type and type declaration of a program.
pub(crate) struct Store<'a> {
    arena: &'a Bump,
    shapes: IndexVec<Ty, Shape<'a>>,
    pub declarations: IndexVec<DataId, Declaration<'a>>,
    /// How many `let`s are being defined.
    pub level: u32,
    /// The positions of the constructors and of the fields of each type that has been asked.
    constructors: FxHashMap<DataId, FxHashMap<&'a str, usize>>,
    fields: FxHashMap<DataId, FxHashMap<&'a str, usize>>,
    /// The arrows that come from a call of a function of unknown type. Each has an unknown of its
    /// own, which becomes `unit` when the arrow meets one from a definition or an annotation.
    guesses: FxHashMap<Ty, Ty>,
}

impl<'a> Store<'a> {
    pub(crate) fn new(arena: &'a Bump) -> Self {
        let (shapes, declarations, constructors, fields, guesses) = Default::default();
        let mut store =
            Self { arena, shapes, declarations, level: 0, constructors, fields, guesses };
        // The order of what follows is that of the constants for types and declarations.
        store.tuple(&[]);
        store.declare("list", &[], Meaning::Data);
        for (name, meaning) in [
            ("exn", Meaning::Data),
            ("int", Meaning::Base(Type::Int)),
            ("bool", Meaning::Base(Type::Bool)),
            ("char", Meaning::Base(Type::Char)),
            ("string", Meaning::Base(Type::String)),
            ("float", Meaning::Base(Type::Float)),
        ] {
            let id = store.declare(name, &[], meaning);
            store.named(id, &[]);
        }
        let element = store.rigid();
        store.declare("array", &[element], Meaning::Array);
        store.declare("unit", &[], Meaning::Equal(UNIT));
        store.define_list(element);
        store
    }

    pub(crate) fn size(&self) -> usize {
        self.shapes.len()
    }

    pub(crate) fn fresh(&mut self) -> Ty {
        self.fresh_at(self.level)
    }

    pub(crate) fn fresh_at(&mut self, level: u32) -> Ty {
        self.shapes.push(Shape::Unknown(level))
    }

    pub(crate) fn fresh_many(&mut self, count: usize) -> Vec<Ty> {
        (0..count).map(|_| self.fresh()).collect()
    }

    pub(crate) fn rigid(&mut self) -> Ty {
        self.shapes.push(Shape::Rigid)
    }

    pub(crate) fn arrow(&mut self, label: Label<'a>, from: Ty, to: Ty) -> Ty {
        self.shapes.push(Shape::Arrow(label, from, to))
    }

    /// Notes that only a call has shown the function type `ty`.
    pub(crate) fn mark_as_guess(&mut self, ty: Ty) {
        let (arrow, doubt) = (self.expand(ty), self.fresh());
        self.guesses.insert(arrow, doubt);
    }

    /// Whether the order of the labels of `ty` is still only that of some call.
    pub(crate) fn is_guess(&mut self, ty: Ty) -> bool {
        let arrow = self.expand(ty);
        self.doubt(arrow) != UNIT
    }

    fn doubt(&self, arrow: Ty) -> Ty {
        self.guesses.get(&arrow).map_or(UNIT, |doubt| self.find(*doubt))
    }

    pub(crate) fn tuple(&mut self, parts: &[Ty]) -> Ty {
        self.shapes.push(Shape::Tuple(self.arena.alloc_slice_copy(parts)))
    }

    pub(crate) fn named(&mut self, id: DataId, arguments: &[Ty]) -> Ty {
        self.shapes.push(Shape::Named(id, self.arena.alloc_slice_copy(arguments)))
    }

    /// The type at the end of the links from `ty`.
    pub(crate) fn find(&self, mut ty: Ty) -> Ty {
        while let Shape::Link(next) = self.shapes[ty] {
            ty = next;
        }
        ty
    }

    /// The shape of `ty` as it was written.
    pub(crate) fn written(&self, ty: Ty) -> Shape<'a> {
        self.shapes[self.find(ty)]
    }

    /// The shape of `ty`, seen through abbreviations.
    pub(crate) fn shape(&mut self, ty: Ty) -> Shape<'a> {
        let ty = self.expand(ty);
        self.shapes[ty]
    }

    /// Unfolds the abbreviations at the top of `ty`, as far as they are not hidden.
    pub(crate) fn expand(&mut self, ty: Ty) -> Ty {
        let mut found = self.find(ty);
        if found != ty {
            self.shapes[ty] = Shape::Link(found);
        }
        while let Shape::Named(id, arguments) = self.shapes[found]
            && let Declaration { meaning: Meaning::Equal(body), hidden: false, parameters, .. } =
                self.declarations[id]
        {
            let unfolded = self.substitute(body, parameters, arguments);
            found = self.find(unfolded);
        }
        found
    }

    /// The parameters of a function type, and its final result.
    pub(crate) fn uncurry(&mut self, mut ty: Ty) -> (Vec<(Label<'a>, Ty)>, Ty) {
        let mut parameters = Vec::new();
        while let Shape::Arrow(label, from, to) = self.shape(ty) {
            parameters.push((label, from));
            ty = to;
        }
        (parameters, ty)
    }

    /// Every distinct part of `ty` as it was written, itself included.
    pub(crate) fn parts(&self, ty: Ty) -> Vec<Ty> {
        let (mut seen, mut parts, mut pending) = (FxHashSet::default(), Vec::new(), vec![ty]);
        while let Some(part) = pending.pop().map(|part| self.find(part)) {
            if seen.insert(part) {
                parts.push(part);
                match self.shapes[part] {
                    Shape::Arrow(_, from, to) => pending.extend([to, from]),
                    Shape::Tuple(inner) | Shape::Named(_, inner) => {
                        pending.extend(inner.iter().rev());
                    }
                    _ => {}
                }
            }
        }
        parts
    }

    pub(crate) fn unify(&mut self, a: Ty, b: Ty) -> Result<(), Clash> {
        self.unify_new(a, b, &mut FxHashSet::default())
    }

    /// Types share their parts, so pairs are `done` once, or the work could be exponential.
    fn unify_new(&mut self, a: Ty, b: Ty, done: &mut FxHashSet<(Ty, Ty)>) -> Result<(), Clash> {
        let (left, right) = (self.expand(a), self.expand(b));
        let (lefts, rights) = match (self.shapes[left], self.shapes[right]) {
            _ if left == right => return Ok(()),
            (_, Shape::Unknown(level)) => return self.solve(right, level, a),
            (Shape::Unknown(level), _) => return self.solve(left, level, b),
            (Shape::Named(x, []), Shape::Named(y, [])) if x == y => return Ok(()),
            _ if !done.insert((left, right)) => return Ok(()),
            (Shape::Arrow(x, a, b), Shape::Arrow(y, c, d)) if x == y => {
                (&[a, b, self.doubt(left)][..], &[c, d, self.doubt(right)][..])
            }
            (Shape::Tuple(xs), Shape::Tuple(ys)) if xs.len() == ys.len() => (xs, ys),
            (Shape::Named(x, xs), Shape::Named(y, ys)) if x == y => (xs, ys),
            _ => return Err(Clash::Different),
        };
        lefts.iter().zip(rights).try_for_each(|(a, b)| self.unify_new(*a, *b, done))
    }

    fn solve(&mut self, unknown: Ty, level: u32, solution: Ty) -> Result<(), Clash> {
        match self.written(solution) {
            Shape::Named(_, []) => {}
            Shape::Unknown(_) => self.lower(self.find(solution), level),
            _ => {
                let parts = self.parts(solution);
                if parts.len() > MAX_PARTS {
                    return Err(Clash::TooLarge);
                }
                for part in parts {
                    if part == unknown {
                        return Err(Clash::Circular);
                    }
                    self.lower(part, level);
                }
            }
        }
        self.shapes[unknown] = Shape::Link(self.find(solution));
        Ok(())
    }

    fn lower(&mut self, ty: Ty, limit: u32) {
        if let Shape::Unknown(level) = &mut self.shapes[ty] {
            *level = limit.min(*level);
        }
    }

    /// The unknowns in `ty` that nothing outside the `let` just left can reach.
    pub(crate) fn generalisable(&self, ty: Ty) -> Vec<Ty> {
        let mut parts = self.parts(ty);
        parts.retain(|part| matches!(self.shapes[*part], Shape::Unknown(at) if at > self.level));
        parts
    }

    /// The schemes of types that were inferred together.
    pub(crate) fn generalise(&mut self, types: &[Ty]) -> Vec<Scheme<'a>> {
        let scheme =
            |&ty| Scheme { variables: self.arena.alloc_slice_copy(&self.generalisable(ty)), ty };
        let schemes: Vec<_> = types.iter().map(scheme).collect();
        for variable in schemes.iter().flat_map(|scheme| scheme.variables) {
            self.shapes[*variable] = Shape::Rigid;
        }
        schemes
    }

    /// The relaxed value restriction: keeps from generalisation all that is not covariant in `ty`.
    pub(crate) fn weaken(&mut self, ty: Ty) {
        for variable in self.not_covariant(ty) {
            self.lower(variable, self.level);
        }
    }

    pub(crate) fn instantiate(&mut self, scheme: Scheme) -> Ty {
        let arguments = self.fresh_many(scheme.variables.len());
        self.substitute(scheme.ty, scheme.variables, &arguments)
    }

    pub(crate) fn substitute(&mut self, ty: Ty, variables: &[Ty], arguments: &[Ty]) -> Ty {
        if variables.is_empty() {
            return ty;
        }
        self.copy(ty, &mut variables.iter().copied().zip(arguments.iter().copied()).collect())
    }

    fn copy(&mut self, ty: Ty, copies: &mut FxHashMap<Ty, Ty>) -> Ty {
        let ty = self.find(ty);
        if let Some(copy) = copies.get(&ty) {
            return *copy;
        }
        let shape = self.shapes[ty];
        let mut copy_all = |parts: &[Ty]| -> Vec<Ty> {
            parts.iter().map(|part| self.copy(*part, copies)).collect()
        };
        let copy = match shape {
            Shape::Arrow(label, from, to) => {
                let parts = copy_all(&[from, to]);
                let arrow = self.arrow(label, parts[0], parts[1]);
                if self.is_guess(ty) {
                    self.mark_as_guess(arrow);
                }
                arrow
            }
            Shape::Tuple(parts @ [_, ..]) => {
                let parts = copy_all(parts);
                self.tuple(&parts)
            }
            Shape::Named(id, arguments @ [_, ..]) => {
                let arguments = copy_all(arguments);
                self.named(id, &arguments)
            }
            _ => return ty,
        };
        copies.insert(ty, copy);
        copy
    }
}
