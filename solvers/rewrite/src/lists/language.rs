//! Terms as the nodes of an e-graph.

use egg::{Analysis, DidMerge, EGraph, Id, Language};
use hornpipe_logic::{Op, Sort, Term};

#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(super) struct Node {
    pub(super) symbol: Symbol,
    pub(super) children: Vec<Id>,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(super) enum Symbol {
    /// A variable, a constant or a quantified formula.
    Leaf(Term),
    Op(Op, Sort),
}

impl Node {
    /// The top of `term`, where `add` gives the classes of its operands.
    pub(super) fn of(term: &Term, add: impl FnMut(&Term) -> Id) -> Self {
        match term.as_app() {
            Some((op, operands)) => Self {
                symbol: Symbol::Op(op.clone(), term.sort().clone()),
                children: operands.iter().map(add).collect(),
            },
            None => Self { symbol: Symbol::Leaf(term.clone()), children: Vec::new() },
        }
    }

    pub(super) fn op(&self) -> Option<&Op> {
        match &self.symbol {
            Symbol::Leaf(_) => None,
            Symbol::Op(op, _) => Some(op),
        }
    }

    /// The term with this top, where `operand` gives one for each class below it.
    pub(super) fn term(&self, operand: impl FnMut(Id) -> Term) -> Term {
        match &self.symbol {
            Symbol::Leaf(term) => term.clone(),
            Symbol::Op(op, sort) => Term::app(
                op.clone(),
                self.children.iter().copied().map(operand).collect(),
                sort.clone(),
            ),
        }
    }
}

impl Language for Node {
    type Discriminant = Symbol;

    fn discriminant(&self) -> Symbol {
        self.symbol.clone()
    }

    fn matches(&self, other: &Self) -> bool {
        self.symbol == other.symbol && self.children.len() == other.children.len()
    }

    fn children(&self) -> &[Id] {
        &self.children
    }

    fn children_mut(&mut self) -> &mut [Id] {
        &mut self.children
    }
}

/// Keeps the smallest term of each class, which stands for the class in instances.
#[derive(Clone, Default)]
pub(super) struct Smallest;

impl Analysis<Node> for Smallest {
    type Data = Term;

    fn make(graph: &mut EGraph<Node, Self>, node: &Node, _: Id) -> Term {
        node.term(|child| graph[child].data.clone())
    }

    fn merge(&mut self, kept: &mut Term, other: Term) -> DidMerge {
        let rank = |term: &Term| (term.size(), term.fresh_id());
        let order = rank(kept).cmp(&rank(&other)).then_with(|| (*kept).cmp(&other));
        if order.is_gt() {
            *kept = other;
        }
        DidMerge(order.is_gt(), order.is_lt())
    }
}
