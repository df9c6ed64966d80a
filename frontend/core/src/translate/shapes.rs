//! Types as graphs, in which places that exchange values share a node.
//!
//! Two functions with the same node are called in the same way. Two mutable values with
//! different nodes are never the same value: such a node is a *region*.

use index_vec::IndexVec;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::{ConstructorId, DataId, Type, TypeId, Types};

index_vec::define_index_type! {
    pub(super) struct Node = u32;
}

/// Whether its values hold no function and nothing mutable, so that one node serves them all.
pub(super) fn is_plain(types: &Types, ty: TypeId) -> bool {
    !types.contains(ty, |part| matches!(part, Type::Arrow(..)) || types.is_mutable(part))
}

struct Shape {
    ty: TypeId,
    /// The components, the parameter and result, the element, or all constructors' fields.
    parts: Vec<Node>,
    /// Leads to the node that stands for all that were unified with this one.
    parent: Node,
    members: u32,
}

pub(super) struct Shapes {
    pub(super) types: Types,
    nodes: IndexVec<Node, Shape>,
    shared: FxHashMap<TypeId, Node>,
}

impl Shapes {
    pub(super) fn new(types: Types) -> Self {
        Self { types, nodes: IndexVec::new(), shared: FxHashMap::default() }
    }

    pub(super) fn add(&mut self, ty: TypeId, parts: Vec<Node>) -> Node {
        self.nodes.push(Shape { ty, parts, parent: self.nodes.next_idx(), members: 1 })
    }

    /// A graph for `ty` that shares only its plain parts, and `exn`, with any other. It is finite,
    /// as the front end admits only regular datatypes.
    pub(super) fn fresh(&mut self, ty: TypeId) -> Node {
        self.unfold(ty, &mut Vec::new())
    }

    fn unfold(&mut self, ty: TypeId, open: &mut Vec<Node>) -> Node {
        let enclosing = || open.iter().find(|node| self.nodes[**node].ty == ty);
        if let Some(node) = self.shared.get(&ty).or_else(enclosing) {
            return *node;
        }
        let node = self.add(ty, vec![]);
        if matches!(self.types[ty], Type::Data(DataId::EXN, _)) || is_plain(&self.types, ty) {
            self.shared.insert(ty, node);
        }
        let depth = open.len();
        let parts = match self.types[ty].clone() {
            Type::Data(_, arguments) => {
                open.push(node);
                let constructors: Vec<_> = self.constructors(node).collect();
                let fields = |constructor| self.types.field_types(constructor, &arguments);
                constructors.into_iter().flat_map(fields).collect()
            }
            other => other.parts(),
        };
        let parts = parts.into_iter().map(|part| self.unfold(part, open)).collect();
        open.truncate(depth);
        self.nodes[node].parts = parts;
        node
    }

    pub(super) fn find(&self, mut node: Node) -> Node {
        while self.nodes[node].parent != node {
            node = self.nodes[node].parent;
        }
        node
    }

    pub(super) fn unify(&mut self, a: Node, b: Node) {
        let mut roots = [self.find(a), self.find(b)];
        roots.sort_by_key(|root| self.nodes[*root].members);
        let [smaller, larger] = roots;
        if smaller != larger {
            self.nodes[smaller].parent = larger;
            self.nodes[larger].members += self.nodes[smaller].members;
            for (a, b) in self.parts(smaller).into_iter().zip(self.parts(larger)) {
                self.unify(a, b);
            }
        }
    }

    /// The nodes that stand for their classes.
    pub(super) fn roots(&self) -> impl Iterator<Item = Node> {
        self.nodes.indices().filter(|node| self.nodes[*node].parent == *node)
    }

    pub(super) fn type_id(&self, node: Node) -> TypeId {
        self.nodes[node].ty
    }

    pub(super) fn ty(&self, node: Node) -> &Type {
        &self.types[self.type_id(node)]
    }

    pub(super) fn is_region(&self, node: Node) -> bool {
        self.types.is_mutable(self.ty(node))
    }

    pub(super) fn part(&self, node: Node, position: usize) -> Node {
        self.find(self.nodes[node].parts[position])
    }

    pub(super) fn parts(&self, node: Node) -> Vec<Node> {
        self.nodes[node].parts.iter().map(|part| self.find(*part)).collect()
    }

    /// The constructors of a datatype's node; any other has none.
    pub(super) fn constructors(
        &self,
        node: Node,
    ) -> impl ExactSizeIterator<Item = ConstructorId> + use<> {
        let (data, count) = match *self.ty(node) {
            Type::Data(data, _) => (data, self.types.datatypes[data].constructors.len()),
            _ => (DataId::LIST, 0),
        };
        (0..count).map(move |index| ConstructorId { data, index })
    }

    /// The position of a constructor's first field among the parts of its datatype's node.
    pub(super) fn first_field(&self, constructor: ConstructorId) -> usize {
        let earlier = &self.types.datatypes[constructor.data].constructors[..constructor.index];
        earlier.iter().map(|constructor| constructor.fields.len()).sum()
    }

    pub(super) fn fields(&self, node: Node, constructor: ConstructorId) -> Vec<Node> {
        let first = self.first_field(constructor);
        (0..self.types[constructor].fields.len()).map(|i| self.part(node, first + i)).collect()
    }

    /// The nodes that `from` leads to, through parts and through `extra` edges.
    pub(super) fn reachable<I: IntoIterator<Item = Node>>(
        &self,
        from: impl IntoIterator<Item = Node>,
        extra: impl Fn(Node) -> I,
    ) -> FxHashSet<Node> {
        let mut seen = FxHashSet::default();
        let mut pending: Vec<_> = from.into_iter().map(|node| self.find(node)).collect();
        while let Some(node) = pending.pop() {
            if seen.insert(node) {
                pending.extend(self.parts(node).into_iter().chain(extra(node)));
            }
        }
        seen
    }
}
