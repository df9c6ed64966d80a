//! Sequences as the nodes of an e-graph.

use egg::{CostFunction, FlatTerm, Id, Language, RecExpr};
use hornpipe_logic::Term;
use hornpipe_logic::effect::{Events, Form};

/// An operator with binary sequences and unions.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(super) enum Operator {
    /// A sequence that no law looks into.
    Leaf(Events),
    /// An exponent.
    Count(Term),
    Then,
    Union,
    Both,
    Not,
    Power,
    Star,
    Omega,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(super) struct Node {
    pub(super) operator: Operator,
    operands: [Id; 2],
}

impl Node {
    pub(super) fn new(operator: Operator, operands: &[Id]) -> Self {
        let operands = [0, 1].map(|position| operands.get(position).copied().unwrap_or_default());
        Self { operator, operands }
    }

    fn arity(&self) -> usize {
        match self.operator {
            Operator::Leaf(_) | Operator::Count(_) => 0,
            Operator::Not | Operator::Star | Operator::Omega => 1,
            Operator::Then | Operator::Union | Operator::Both | Operator::Power => 2,
        }
    }
}

impl Language for Node {
    type Discriminant = std::mem::Discriminant<Operator>;

    fn discriminant(&self) -> Self::Discriminant {
        std::mem::discriminant(&self.operator)
    }

    fn matches(&self, other: &Self) -> bool {
        self.operator == other.operator
    }

    fn children(&self) -> &[Id] {
        &self.operands[..self.arity()]
    }

    fn children_mut(&mut self) -> &mut [Id] {
        let arity = self.arity();
        &mut self.operands[..arity]
    }
}

/// Writes `events` as nodes. An omega stays a leaf, unless it `opens_omegas`.
pub(super) fn encode(events: &Events, opens_omegas: bool) -> RecExpr<Node> {
    fn add(events: &Events, opens_omegas: bool, nodes: &mut RecExpr<Node>) -> Id {
        let operator = match events.form() {
            Form::Then(..) => Operator::Then,
            Form::Union(_) => Operator::Union,
            Form::Both(..) => Operator::Both,
            Form::Not(_) => Operator::Not,
            Form::Power(..) => Operator::Power,
            Form::Star(_) => Operator::Star,
            Form::Omega(_) if opens_omegas => Operator::Omega,
            _ => return nodes.add(Node::new(Operator::Leaf(events.clone()), &[])),
        };
        let mut operands: Vec<Id> =
            events.form().operands().map(|operand| add(operand, opens_omegas, nodes)).collect();
        let count =
            events.form().term().map(|count| Node::new(Operator::Count(count.clone()), &[]));
        operands.extend(count.map(|count| nodes.add(count)));
        while operands.len() > 2 {
            let last = operands.split_off(operands.len() - 2);
            operands.push(nodes.add(Node::new(operator.clone(), &last)));
        }
        nodes.add(Node::new(operator, &operands))
    }
    let mut nodes = RecExpr::default();
    add(events, opens_omegas, &mut nodes);
    nodes
}

/// The sequence of a term of an explanation, where `special` may stand in for any part.
pub(super) fn decode(
    term: &FlatTerm<Node>,
    special: &impl Fn(&FlatTerm<Node>) -> Option<Events>,
) -> Events {
    let operand = |position: usize| decode(&term.children[position], special);
    special(term).unwrap_or_else(|| match &term.node.operator {
        Operator::Leaf(events) => events.clone(),
        Operator::Then => operand(0).then(&operand(1)),
        Operator::Union => Events::union([operand(0), operand(1)]),
        Operator::Both => operand(0).both(&operand(1)),
        Operator::Not => operand(0).complement(),
        Operator::Star => operand(0).star(),
        Operator::Omega => operand(0).omega(),
        Operator::Power => operand(0).power(count(&term.children[1].node)),
        Operator::Count(_) => unreachable!("an exponent stands only under a power"),
    })
}

/// The exponent that `node` is.
pub(super) fn count(node: &Node) -> &Term {
    match &node.operator {
        Operator::Count(count) => count,
        _ => unreachable!("only an exponent stands second under a power"),
    }
}

/// The size of a term; between equals, the one whose stars come late, as it is more deterministic.
pub(super) struct Size;

impl CostFunction<Node> for Size {
    /// The size, how many stars something follows, and how many there are.
    type Cost = (u32, u32, u32);

    fn cost<C: FnMut(Id) -> Self::Cost>(&mut self, node: &Node, mut cost_of: C) -> Self::Cost {
        let own = match &node.operator {
            Operator::Count(count) => (1 + count.size().min(2), 0, 0),
            Operator::Then => (1, cost_of(node.operands[0]).2, 0),
            Operator::Star => (1, 0, 1),
            _ => (1, 0, 0),
        };
        let costs = node.children().iter().map(|id| cost_of(*id));
        costs.fold(own, |a, b| (a.0 + b.0, a.1 + b.1, a.2 + b.2))
    }
}
