//! What some code may do when it runs, through every function that it may call.
//!
//! Code can call the functions that it names, and those that reach it in a value from outside.
//! The latter are taken to be all the functions of a fitting type that the program hands around.

use std::cell::RefCell;

use hornpipe_core::Primitive::{ArrayMake, ArraySet, Event, Free};
use hornpipe_core::{Binding, Chooser, ConstructorId, ExprId, ExprKind, Pattern, VarId};
use itertools::Itertools;
use rustc_hash::{FxHashMap, FxHashSet};

use super::comparison::is_comparison;
use super::draft::Draft;
use super::pattern::for_each_binder;
use super::termination::terminates;
use crate::infer::{EXN, Meaning, Shape, Ty};

/// How far two types are compared before they are taken to fit.
const TYPE_DEPTH: usize = 4;

/// A kind of place that can be assigned.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Cell {
    Element,
    Field(ConstructorId, usize),
}

#[derive(Default)]
pub(super) struct Behaviour {
    /// What it may assign, apart from what it makes for one evaluation.
    pub writes: Vec<Cell>,
    pub chooses: bool,
    /// Whether it may emit an event or free a cell.
    pub acts: bool,
    pub raises: bool,
    /// Whether it may neither return nor fail.
    pub may_not_end: bool,
}

impl Behaviour {
    /// Whether nothing but its result shows that it ran.
    pub(super) fn is_silent(&self) -> bool {
        self.writes.is_empty() && !(self.chooses || self.acts || self.raises || self.may_not_end)
    }
}

/// The functions of a draft, and how they are used.
pub(super) struct Functions<'d, 'a> {
    pub draft: &'d Draft<'a>,
    /// The expressions that are part of the program.
    pub live: Vec<ExprId>,
    /// The arguments of each expression that is applied.
    pub arguments: FxHashMap<ExprId, &'d [ExprId]>,
    named: FxHashMap<VarId, (ExprId, &'d Binding)>,
    /// Those that may be called other than by name.
    escaping: Vec<ExprId>,
    /// The pieces that have been found to do nothing but return or raise.
    plain: RefCell<FxHashSet<Piece>>,
}

impl<'d, 'a> Functions<'d, 'a> {
    /// `terms` are those of contracts, which need not be in any code.
    pub(super) fn new(draft: &'d Draft<'a>, terms: impl Iterator<Item = ExprId>) -> Self {
        let library = draft.library.values().map(|definition| &definition.binding);
        let mut bindings: Vec<_> = draft.top_level.iter().chain(library).collect();
        let roots =
            bindings.iter().flat_map(|binding| binding.definitions()).map(|(_, value)| value);
        let entries = draft.entries.iter().map(|entry| entry.body);
        let live = draft.descendants(roots.chain(entries).chain(terms));
        let mut arguments = FxHashMap::default();
        for id in &live {
            match &draft.exprs[*id].kind {
                ExprKind::Let(local, _) => bindings.extend(local),
                ExprKind::Apply(function, given) => _ = arguments.insert(*function, &given[..]),
                _ => {}
            }
        }
        let arity = |id: ExprId| match &draft.exprs[id].kind {
            ExprKind::Function(parameters, _) => Some(parameters.len()),
            _ => None,
        };
        let mut named = FxHashMap::default();
        for binding in bindings {
            let functions =
                binding.definitions().into_iter().filter(|(_, id)| arity(*id).is_some());
            named.extend(functions.map(|(var, id)| (var, (id, binding))));
        }
        let has_name: FxHashSet<_> = named.values().map(|(id, _)| *id).collect();
        let escaping = live.iter().filter_map(|id| {
            let function = match draft.exprs[*id].kind {
                ExprKind::Var(var) => named.get(&var)?.0,
                _ if has_name.contains(id) => return None,
                _ => *id,
            };
            (arguments.get(id).map_or(0, |given| given.len()) < arity(function)?)
                .then_some(function)
        });
        let escaping = escaping.unique().collect();
        Self { draft, live, arguments, named, escaping, plain: RefCell::default() }
    }

    /// The parameters and body of the function that `expr` is or names, unless it is recursive.
    pub(super) fn definition(&self, expr: ExprId) -> Option<(&'d [VarId], ExprId)> {
        match &self.draft.exprs[expr].kind {
            ExprKind::Function(parameters, body) => Some((parameters, *body)),
            ExprKind::Var(var) => match self.named.get(var)? {
                (function, Binding::Value(..)) => self.definition(*function),
                _ => None,
            },
            _ => None,
        }
    }

    /// What `expr` may do, apart from raising. Plain code is read once, however many terms call it.
    pub(super) fn evaluating(&self, expr: ExprId) -> Behaviour {
        let mut plain = self.plain.borrow_mut();
        let (found, read) = Search::from(self, expr).finish(&plain);
        let found = Behaviour { raises: false, ..found };
        if found.is_silent() {
            plain.extend(read);
        }
        found
    }

    /// What `function` may do when it is given any arguments.
    pub(super) fn calling(&self, function: ExprId) -> Behaviour {
        let (mut search, mut ty) = (Search::from(self, function), self.draft.exprs[function].ty);
        while let Shape::Arrow(_, from, to) = self.draft.types.written(ty) {
            search.receive(from);
            ty = to;
        }
        search.receive(ty);
        search.is_repeated = true;
        search.finish(&FxHashSet::default()).0
    }

    /// Whether a value of one type might also have the other.
    fn fits(&self, a: Ty, b: Ty, depth: usize) -> bool {
        let types = &self.draft.types;
        let all =
            |xs: &[Ty], ys: &[Ty]| xs.iter().zip(ys).all(|(x, y)| self.fits(*x, *y, depth - 1));
        match (types.written(a), types.written(b)) {
            (x, y) if depth == 0 || self.is_unsettled(x) || self.is_unsettled(y) => true,
            (Shape::Arrow(_, a, b), Shape::Arrow(_, c, d)) => all(&[a, b], &[c, d]),
            (Shape::Tuple(xs), Shape::Tuple(ys)) => xs.len() == ys.len() && all(xs, ys),
            (Shape::Named(x, xs), Shape::Named(y, ys)) => x == y && all(xs, ys),
            _ => false,
        }
    }

    /// Whether `fun parameters -> body` might have the type of this shape.
    fn might_be(&self, parameters: &[VarId], body: ExprId, shape: Shape) -> bool {
        let Shape::Arrow(_, from, to) = shape else { return self.is_unsettled(shape) };
        self.fits(self.draft.variables[parameters[0]].ty, from, TYPE_DEPTH)
            && match &parameters[1..] {
                [] => self.fits(self.draft.exprs[body].ty, to, TYPE_DEPTH),
                later => self.might_be(later, body, self.draft.types.written(to)),
            }
    }

    /// Whether a type of this shape may stand for another.
    fn is_unsettled(&self, shape: Shape) -> bool {
        match shape {
            Shape::Named(id, _) => {
                matches!(self.draft.types.declarations[id].meaning, Meaning::Equal(_))
            }
            _ => matches!(shape, Shape::Unknown(_) | Shape::Rigid),
        }
    }
}

/// Some code, and how many arguments it already holds.
type Piece = (ExprId, usize);

/// The pieces that are still to be read.
struct Search<'f, 'd, 'a> {
    functions: &'f Functions<'d, 'a>,
    pending: Vec<Piece>,
    /// Whether it is about many calls, which share what is made together with their function.
    is_repeated: bool,
    found: Behaviour,
}

impl<'f, 'd, 'a> Search<'f, 'd, 'a> {
    fn from(functions: &'f Functions<'d, 'a>, root: ExprId) -> Self {
        Self {
            functions,
            pending: vec![(root, 0)],
            is_repeated: false,
            found: Behaviour::default(),
        }
    }

    /// Reads all but the `skipped` pieces, and says which it has read.
    fn finish(mut self, skipped: &FxHashSet<Piece>) -> (Behaviour, FxHashSet<Piece>) {
        let mut seen = FxHashSet::default();
        while let Some((root, held)) = self.pending.pop() {
            if !skipped.contains(&(root, held)) && seen.insert((root, held)) {
                self.read(root, held);
            }
        }
        (self.found, seen)
    }

    /// Allows for a value of type `ty` that comes from outside.
    fn receive(&mut self, ty: Ty) {
        let Functions { draft, escaping, .. } = self.functions;
        for arrow in draft.types.reachable(ty) {
            if !matches!(arrow, Shape::Arrow(..)) {
                continue;
            }
            self.found.may_not_end = true;
            for function in escaping {
                let Some((parameters, body)) = self.functions.definition(*function) else {
                    continue;
                };
                let fitting = (0..parameters.len())
                    .filter(|held| self.functions.might_be(&parameters[*held..], body, arrow));
                self.pending.extend(fitting.map(|held| (*function, held)));
            }
        }
    }

    fn read(&mut self, root: ExprId, held: usize) {
        let draft = self.functions.draft;
        let (mut own, mut fresh) = (FxHashSet::default(), FxHashSet::default());
        let bind = |own: &mut FxHashSet<VarId>, pattern: &Pattern| {
            for_each_binder(&mut pattern.clone(), &mut |var| _ = own.insert(*var));
        };
        for id in draft.descendants([root]) {
            let expr = &draft.exprs[id];
            match &expr.kind {
                ExprKind::Var(var) if !own.contains(var) => match self.functions.named.get(var) {
                    Some((function, binding)) => {
                        self.found.may_not_end |= !terminates(draft, binding);
                        self.pending.push((*function, 0));
                    }
                    None => self.receive(expr.ty),
                },
                ExprKind::Function(parameters, _) => {
                    own.extend(&parameters[if id == root { held } else { 0 }..])
                }
                ExprKind::Let(bindings, _) => {
                    for binding in bindings {
                        self.found.may_not_end |= !terminates(draft, binding);
                        for (var, value) in binding.definitions() {
                            own.insert(var);
                            let is_fresh = !self.is_repeated && is_allocation(draft, value);
                            fresh.extend(is_fresh.then_some(var));
                        }
                    }
                }
                ExprKind::Match(_, arms) | ExprKind::Try(_, arms) => {
                    arms.iter().for_each(|arm| bind(&mut own, &arm.pattern))
                }
                ExprKind::Raise(..) | ExprKind::Violate(_) => self.found.raises = true,
                ExprKind::Primitive(Event | Free, _) => self.found.acts = true,
                ExprKind::Choose(Chooser::Contract | Chooser::Placeholder) => {}
                ExprKind::Choose(_) => self.found.chooses = true,
                _ => {}
            }
            if let Some((block, cell)) = assignment(&expr.kind)
                && !matches!(draft.exprs[block].kind, ExprKind::Var(var) if fresh.contains(&var))
            {
                self.found.writes.push(cell);
            }
            self.found.may_not_end |= may_not_end(draft, &expr.kind);
        }
    }
}

fn assignment(kind: &ExprKind) -> Option<(ExprId, Cell)> {
    match kind {
        ExprKind::SetField { block, constructor, field, .. } => {
            Some((*block, Cell::Field(*constructor, *field)))
        }
        ExprKind::Primitive(ArraySet, operands) => Some((operands[0], Cell::Element)),
        _ => None,
    }
}

/// Whether the value of `expr`, if it has one, is a new block.
fn is_allocation(draft: &Draft, expr: ExprId) -> bool {
    match &draft.exprs[expr].kind {
        ExprKind::Construct(..) | ExprKind::Array(_) | ExprKind::Primitive(ArrayMake, _) => true,
        ExprKind::Raise(..) => true,
        ExprKind::Let(_, body) => is_allocation(draft, *body),
        ExprKind::If(_, yes, no) => is_allocation(draft, *yes) && is_allocation(draft, *no),
        _ => false,
    }
}

/// The ways not to end that need no `let rec`: `exit`, a function that meets itself in a data
/// structure, and the comparison of values that may be cyclic.
fn may_not_end(draft: &Draft, kind: &ExprKind) -> bool {
    let holds_function = |ty| draft.types.holds_function(ty);
    match kind {
        ExprKind::Discard | ExprKind::Exit => true,
        ExprKind::Match(value, _)
        | ExprKind::GetField(value, ..)
        | ExprKind::SetField { value, .. } => holds_function(draft.exprs[*value].ty),
        ExprKind::Primitive(ArraySet, operands) => holds_function(draft.exprs[operands[0]].ty),
        ExprKind::Try(..) => holds_function(EXN),
        ExprKind::Primitive(primitive, operands) if is_comparison(*primitive) => {
            draft.types.is_mutable(draft.exprs[operands[0]].ty)
        }
        _ => false,
    }
}
