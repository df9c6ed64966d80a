//! Decides the [`Layout`] of every node.
//!
//! | type | layout |
//! |---|---|
//! | function | a relation over its arguments, the state that it uses, a handler, a continuation |
//! | string | its length and its content |
//! | array | its length and its address; the elements are part of the state |
//! | datatype that does not recurse | a tag, and room for each constructor's *block* of fields (see [`Bays`]) |
//! | recursive datatype | an SMT datatype, or a *summary* (see [`Summary`]) |
//!
//! A block holds the immutable fields, and then the address of the mutable ones. An address is
//! left out where the region has at most one cell.

mod bays;
mod recursive;

use std::rc::Rc;

use hornpipe_logic::hochc::HigherSort;
use hornpipe_logic::{DatatypeId, Datatypes, Diagnostic, Sort, Span, Term};
use rustc_hash::{FxHashMap, FxHashSet};

use self::bays::Bays;
use self::recursive::Family;
pub(super) use self::recursive::Summary;
use super::Encoding;
use super::effects::{Effect, Effects};
use super::flow::Flow;
use super::measure::Measures;
use super::shapes::Node;
use super::value::Layout;
use crate::{ConstructorId, Type};

/// The values of a type would have to contain themselves.
struct Circular;

pub(super) struct Layouts<'a> {
    flow: &'a Flow<'a>,
    effects: &'a Effects,
    measures: &'a Measures,
    pub(super) encoding: Encoding,
    pub(super) families: FxHashMap<Node, Rc<Family>>,
    values: FxHashMap<Node, Layout>,
    pub(super) bays: FxHashMap<Node, Bays>,
    pub(super) datatypes: Datatypes,
    /// The recursive datatypes that are SMT datatypes.
    pub(super) exact: FxHashMap<Node, DatatypeId>,
    samples: FxHashMap<DatatypeId, Term>,
}

impl<'a> Layouts<'a> {
    pub(super) fn new(
        flow: &'a Flow,
        effects: &'a Effects,
        measures: &'a Measures,
        encoding: Encoding,
    ) -> Result<Self, Diagnostic> {
        let mut layouts = Self {
            flow,
            effects,
            measures,
            encoding,
            families: FxHashMap::default(),
            values: FxHashMap::default(),
            bays: FxHashMap::default(),
            datatypes: Datatypes::new(),
            exact: FxHashMap::default(),
            samples: FxHashMap::default(),
        };
        layouts.find_families();
        let mut pending: Vec<_> =
            flow.placed_nodes().chain([(flow.exn, Span::default())]).collect();
        pending.reverse();
        let mut seen = FxHashSet::default();
        while let Some((node, span)) = pending.pop() {
            if seen.insert(node) {
                layouts.decide(node, &mut Vec::new()).map_err(|Circular| {
                    Diagnostic::new(span, "a function that takes, returns or reads its own kind")
                })?;
                pending.extend(flow.shapes.parts(node).into_iter().map(|part| (part, span)));
            }
        }
        Ok(layouts)
    }

    /// The nodes of the values that a tuple or a datatype holds directly.
    fn held(&self, node: Node) -> Vec<Node> {
        let shapes = &self.flow.shapes;
        match shapes.ty(node) {
            Type::Tuple(_) => shapes.parts(node),
            _ => shapes.constructors(node).flat_map(|c| self.fields(node, c)).flatten().collect(),
        }
    }

    /// Lays out `node`, after all that its layout is made of.
    fn decide(&mut self, node: Node, open: &mut Vec<Node>) -> Result<(), Circular> {
        if self.values.contains_key(&node) {
            return Ok(());
        }
        if open.contains(&node) {
            return Err(Circular);
        }
        open.push(node);
        let shapes = &self.flow.shapes;
        let family = self.families.get(&node).filter(|f| f.datatypes.contains(&node)).cloned();
        let needed = match (shapes.ty(node), &family) {
            (Type::Arrow(..), _) => {
                let convention = self.effects.convention(self.flow, node);
                let state = convention.effect.uses.iter().flat_map(|region| self.cells(*region));
                let exn = convention.effect.raises.then_some(self.flow.exn);
                let own = convention.parameters.into_iter().chain([convention.result]);
                own.chain(state.flatten()).chain(exn).collect()
            }
            (_, Some(family)) => {
                let held = itertools::sorted(&family.nodes).flat_map(|member| self.held(*member));
                held.filter(|part| !family.nodes.contains(part)).collect()
            }
            _ => self.held(node),
        };
        needed.into_iter().try_for_each(|part: Node| self.decide(part, open))?;
        open.pop();
        match family {
            Some(family) => self.decide_family(&family),
            None => {
                if let Type::Data(..) = shapes.ty(node) {
                    self.bays.insert(node, Bays::new(self, node, false));
                }
                self.values.insert(node, self.simple(node));
            }
        }
        Ok(())
    }

    fn simple(&self, node: Node) -> Layout {
        let shapes = &self.flow.shapes;
        let length = Layout::individual("length", Sort::Int);
        match shapes.ty(node) {
            Type::Var(_) | Type::Int | Type::Char => Layout::individual("", Sort::Int),
            Type::Bool => Layout::individual("", Sort::Bool),
            Type::Float => Layout::unit(),
            Type::String => {
                [length, Layout::individual("content", self.text())].into_iter().collect()
            }
            Type::Tuple(_) => shapes.parts(node).into_iter().map(|part| self.of(part)).collect(),
            Type::Array(_) => [length, self.address(node, true)].into_iter().collect(),
            Type::Data(..) => {
                let tag = Layout::int_if(shapes.constructors(node).len() != 1, "tag");
                let blocks = self.bays[&node].owners.iter().map(|c| self.block(node, *c));
                [tag, blocks.collect()].into_iter().collect()
            }
            Type::Arrow(..) => {
                let convention = self.effects.convention(self.flow, node);
                let effect = convention.effect;
                let arguments = convention.parameters.iter().map(|parameter| self.of(*parameter));
                let state = effect.uses.iter().map(|region| self.state(*region));
                let handler = effect.raises.then(|| self.continuation(self.raised(), effect));
                let continuation = self.continuation(self.of(convention.result), effect);
                let all = arguments.chain(state).chain(handler).chain([continuation]);
                Layout::relation("", &all.collect())
            }
        }
    }

    pub(super) fn of(&self, node: Node) -> Layout {
        self.values[&node].clone()
    }

    /// Some constant of `sort`, always the same.
    pub(super) fn sample(&self, sort: &Sort) -> Term {
        match sort {
            Sort::Bool => false.into(),
            Sort::Array(sorts) => Term::const_array(Sort::Int, &self.sample(&sorts.1)),
            Sort::Data(id) => self.samples[id].clone(),
            _ => Term::int(0),
        }
    }

    /// The sort of a string's content: its bytes, or a number that only tells strings apart.
    pub(super) fn text(&self) -> Sort {
        if self.encoding == Encoding::Exact { Sort::array(Sort::Int, Sort::Int) } else { Sort::Int }
    }

    /// Whether a constructor's values hold nothing that makes a difference.
    pub(super) fn is_constant(&self, constructor: ConstructorId) -> bool {
        self.flow.shapes.types[constructor].fields.is_empty()
            || self.flow.handlers.ignores_fields(constructor)
    }

    pub(super) fn is_mutable(&self, constructor: ConstructorId) -> bool {
        !self.is_constant(constructor)
            && self.flow.shapes.types[constructor].fields.iter().any(|field| field.mutable)
    }

    /// The node of each field that a block holds.
    pub(super) fn fields(&self, node: Node, constructor: ConstructorId) -> Vec<Option<Node>> {
        let shapes = &self.flow.shapes;
        let fields = shapes.types[constructor].fields.iter().zip(shapes.fields(node, constructor));
        fields
            .map(|(f, node)| (!f.mutable && !self.is_constant(constructor)).then_some(node))
            .collect()
    }

    /// The node of each part of a region that its state holds.
    pub(super) fn cells(&self, region: Node) -> Vec<Option<Node>> {
        let shapes = &self.flow.shapes;
        let fields = shapes.constructors(region).flat_map(|c| &shapes.types[c].fields);
        let mutable = fields.map(|field| field.mutable).chain([true]);
        shapes
            .parts(region)
            .into_iter()
            .zip(mutable)
            .map(|(p, mutable)| mutable.then_some(p))
            .collect()
    }

    fn address(&self, region: Node, has_cells: bool) -> Layout {
        Layout::int_if(has_cells && self.effects.is_addressed(region), "address")
    }

    pub(super) fn block(&self, node: Node, constructor: ConstructorId) -> Layout {
        self.block_of(node, constructor, |field| self.of(field))
    }

    fn block_of(&self, node: Node, c: ConstructorId, field: impl Fn(Node) -> Layout) -> Layout {
        let declared = &self.flow.shapes.types[c].fields;
        let fields = self.fields(node, c).into_iter().zip(declared).map(|(node, declared)| {
            let layout = node.map_or_else(Layout::unit, &field);
            declared.label.as_ref().map_or_else(|| layout.clone(), |label| layout.relabelled(label))
        });
        fields.chain([self.address(node, self.is_mutable(c))]).collect()
    }

    /// The next free address, and a table for each of the [cells](Self::cells).
    pub(super) fn state(&self, region: Node) -> Layout {
        let is_addressed = self.effects.is_addressed(region);
        let is_array = matches!(self.flow.shapes.ty(region), Type::Array(_));
        let dimensions = usize::from(is_addressed) + usize::from(is_array);
        let tables = self.cells(region).into_iter().map(|cell| {
            let content = cell.map_or_else(Layout::unit, |cell| self.of(cell));
            let nested = |sort| (0..dimensions).fold(sort, |sort, _| Sort::array(Sort::Int, sort));
            match content.stored_sorts() {
                _ if dimensions == 0 => content,
                Some(_) if self.encoding.forgets_elements() && is_array => Layout::unit(),
                Some(sorts) if self.encoding == Encoding::Exact || sorts.is_empty() => {
                    sorts.into_iter().map(|sort| Layout::individual("", nested(sort))).collect()
                }
                _ => Self::table(dimensions, &content),
            }
        });
        [Layout::int_if(is_addressed, "next"), tables.collect()].into_iter().collect()
    }

    /// A map, as a relation that passes the content at some indices to a continuation.
    fn table(dimensions: usize, content: &Layout) -> Layout {
        let indices = std::iter::repeat_n(Layout::individual("", Sort::Int), dimensions);
        Layout::relation("elements", &indices.chain([Layout::relation("", content)]).collect())
    }

    /// The check to blame, and the exception.
    pub(super) fn raised(&self) -> Layout {
        [Layout::individual("origin", Sort::Int), self.of(self.flow.exn)].into_iter().collect()
    }

    pub(super) fn continuation_sort(&self, result: Layout, effect: &Effect) -> HigherSort {
        let state = effect.writes.iter().map(|region| self.state(*region));
        HigherSort::relation([result].into_iter().chain(state).collect::<Layout>().sorts())
    }

    fn continuation(&self, result: Layout, effect: &Effect) -> Layout {
        Layout::Leaf { label: "".into(), sort: self.continuation_sort(result, effect) }
    }
}
