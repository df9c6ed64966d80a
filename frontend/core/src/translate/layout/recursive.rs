//! The layouts of recursive datatypes.

use std::rc::Rc;

use hornpipe_logic as logic;
use hornpipe_logic::{Binder, Sort, Term};
use rustc_hash::FxHashSet;

use super::{Bays, Layouts};
use crate::translate::shapes::Node;
use crate::translate::value::Layout;
use crate::{ConstructorId, Encoding, Type};

/// The positions of the parts of a summary, which stands for a value of a recursive datatype.
pub(in crate::translate) struct Summary;

impl Summary {
    /// The number of its constructors that have fields: for a list, its length.
    pub(in crate::translate) const SIZE: usize = 0;
    /// Its outermost constructor, unless the size tells.
    pub(in crate::translate) const TAG: usize = 1;
    /// For each of the [`Family::cases`], a relation that holds of the size and the payload of
    /// every constructor of that bay inside. Templates refine it, and so refine the elements.
    pub(in crate::translate) const ELEMENTS: usize = 2;
    /// For each constructor, its payload if it is the outermost one.
    pub(in crate::translate) const HEADS: usize = 3;
    /// The value of each measure.
    pub(in crate::translate) const MEASURES: usize = 4;
}

/// Datatypes, and tuples, that contain each other through immutable fields.
pub(in crate::translate) struct Family {
    pub(in crate::translate) nodes: FxHashSet<Node>,
    pub(in crate::translate) datatypes: Vec<Node>,
    /// The constructors that have fields and own a [bay](Bays).
    pub(in crate::translate) cases: Vec<(Node, ConstructorId)>,
}

impl Layouts<'_> {
    pub(super) fn find_families(&mut self) {
        let shapes = &self.flow.shapes;
        let parts = |node| self.held(node).into_iter().map(move |part| (node, part));
        for mut nodes in logic::cycles(shapes.roots().flat_map(parts)) {
            nodes.sort();
            let is_data = |node: &Node| matches!(shapes.ty(*node), Type::Data(..));
            let datatypes: Vec<_> = nodes.iter().copied().filter(is_data).collect();
            for &node in &datatypes {
                self.bays.insert(node, Bays::new(self, node, true));
            }
            let cases = datatypes.iter().flat_map(|n| self.bays[n].owners.iter().map(|c| (*n, *c)));
            let cases = cases.filter(|(_, constructor)| !self.is_constant(*constructor)).collect();
            let family =
                Rc::new(Family { nodes: nodes.iter().copied().collect(), datatypes, cases });
            self.families.extend(nodes.into_iter().map(|node| (node, family.clone())));
        }
    }

    pub(super) fn decide_family(&mut self, family: &Family) {
        let is_first_order = |&(node, c): &_| self.payload(node, c).stored_sorts().is_some();
        if self.encoding == Encoding::Exact
            && family.cases.iter().all(is_first_order)
            && let Some(bases) = self.base_cases(family)
        {
            return self.declare_datatypes(family, &bases);
        }
        let elements: Layout = (family.cases.iter())
            .map(|case @ &(node, constructor)| match self.encoding {
                encoding if encoding.forgets_elements() && is_first_order(case) => Layout::unit(),
                _ => Self::table(1, &self.payload(node, constructor)),
            })
            .collect();
        let mut decided = Vec::new();
        for &node in &family.datatypes {
            let constructors: Vec<_> = self.flow.shapes.constructors(node).collect();
            let constants = constructors.iter().filter(|c| self.is_constant(**c)).count();
            let needs_tag = constants > 1 || constructors.len() - constants > 1;
            let heads = constructors.iter().map(|&constructor| {
                let keep = self.encoding.has_measures() && is_first_order(&(node, constructor));
                let payload = self.payload(node, constructor).relabelled("head");
                if keep { payload } else { Layout::unit() }
            });
            let measures = self.measures.of(node).iter();
            let layout = [
                Layout::individual("length", Sort::Int),
                Layout::int_if(needs_tag, "tag"),
                elements.clone(),
                heads.collect(),
                measures
                    .map(|measure| Layout::individual(&measure.name, measure.sort.clone()))
                    .collect(),
            ];
            decided.push((node, layout.into_iter().collect()));
        }
        self.values.extend(decided);
    }

    /// A constructor for each datatype that needs only those before it, if all have finite values.
    fn base_cases(&self, family: &Family) -> Option<Vec<(Node, ConstructorId)>> {
        let mut bases: Vec<(Node, ConstructorId)> = Vec::new();
        while bases.len() < family.datatypes.len() {
            let has_base = |node: &Node| bases.iter().any(|(done, _)| done == node);
            let remaining = family.datatypes.iter().filter(|node| !has_base(node));
            let mut cases =
                remaining.flat_map(|&n| self.flow.shapes.constructors(n).map(move |c| (n, c)));
            let next =
                cases.find(|&(node, c)| self.children(node, c).iter().all(|(n, _)| has_base(n)))?;
            bases.push(next);
        }
        Some(bases)
    }

    fn declare_datatypes(&mut self, family: &Family, bases: &[(Node, ConstructorId)]) {
        let shapes = &self.flow.shapes;
        for &(node, base) in bases {
            let name = shapes.types.datatypes[base.data].name.clone();
            let id = self.datatypes.push(logic::Datatype { name, constructors: vec![] });
            self.exact.insert(node, id);
            self.values.insert(node, Layout::individual("", Sort::Data(id)));
        }
        for node in itertools::sorted(&family.nodes) {
            self.decide(*node, &mut Vec::new()).ok();
        }
        for &(node, base) in bases {
            let id = self.exact[&node];
            let constructors = shapes.constructors(node).map(|constructor| {
                let name: logic::Name = match shapes.types[constructor].name.as_deref() {
                    Some("[]") => "nil".into(),
                    Some("::") => "cons".into(),
                    name => name.unwrap_or("record").into(),
                };
                let sorts = self.block(node, constructor).stored_sorts().into_iter().flatten();
                let field = |(i, sort)| Binder { name: format!("{name}_{i}").into(), sort };
                logic::Constructor { fields: sorts.enumerate().map(field).collect(), name }
            });
            self.datatypes[id].constructors = constructors.collect();
            let fields = &self.datatypes[id].constructors[base.index].fields;
            let fields = fields.iter().map(|field| self.sample(&field.sort)).collect();
            self.samples.insert(id, Term::construct(base.in_logic(id), fields));
        }
    }

    /// A block of a recursive datatype, without its [children](Self::children).
    pub(in crate::translate) fn payload(&self, node: Node, constructor: ConstructorId) -> Layout {
        self.block_of(node, constructor, |field| self.outside(&self.families[&node], field))
    }

    fn outside(&self, family: &Family, node: Node) -> Layout {
        match self.flow.shapes.ty(node) {
            _ if !family.nodes.contains(&node) => self.of(node),
            Type::Tuple(_) => {
                self.held(node).into_iter().map(|p| self.outside(family, p)).collect()
            }
            _ => Layout::unit(),
        }
    }

    /// The values of its own family that a constructor holds, each with its route in the block.
    pub(in crate::translate) fn children(
        &self,
        node: Node,
        c: ConstructorId,
    ) -> Vec<(Node, Vec<usize>)> {
        let family = &self.families[&node];
        let fields = self.fields(node, c).into_iter().enumerate().rev();
        let mut pending: Vec<_> = fields.filter_map(|(i, field)| Some((field?, vec![i]))).collect();
        let mut children = Vec::new();
        while let Some((node, route)) = pending.pop() {
            if family.datatypes.contains(&node) {
                children.push((node, route));
            } else if family.nodes.contains(&node) {
                let parts = self.held(node).into_iter().enumerate().rev();
                pending.extend(parts.map(|(i, part)| (part, [route.as_slice(), &[i]].concat())));
            }
        }
        children
    }
}
