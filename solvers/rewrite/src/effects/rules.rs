//! The laws as patterns.

use std::sync::LazyLock;

use egg::{ENodeOrVar, FlatTerm, Id, Language, Pattern, PatternAst, Symbol, Var};
use hornpipe_logic::effect::{Events, Form, Law, Operands};
use hornpipe_logic::{Sort, Term};

use super::language::{Node, Operator, count, decode, encode};

/// A directed rewrite rule.
pub(super) struct Rule {
    pub(super) name: Symbol,
    /// `None` if the constructors of [`Events`] make both sides the same.
    pub(super) law: Option<Law>,
    pub(super) left: Pattern<Node>,
    pub(super) right: PatternAst<Node>,
    /// The exponent on the right, over `s` and `t`, if it has to be computed.
    pub(super) computed: Option<Term>,
    /// When it applies, over `s` and `t`.
    pub(super) condition: Term,
}

const SEQUENCES: [&str; 3] = ["?x", "?y", "?z"];

/// The pattern variables of the exponents `s` and `t`, and of one that is computed from them.
pub(super) static COUNTS: LazyLock<[Var; 3]> = LazyLock::new(|| ["?s", "?t", "?u"].map(variable));

pub(super) static RULES: LazyLock<Vec<Rule>> =
    LazyLock::new(|| Law::ALL.iter().map(|law| Rule::of(*law)).chain(structural()).collect());

fn variable(name: &str) -> Var {
    name.parse().expect("the name starts with a question mark")
}

impl Rule {
    /// The law at operands that stand for anything.
    fn of(law: Law) -> Self {
        let counts = [0, 1].map(|id| Term::var(id, Sort::Int));
        let equation = law.at(&Operands { events: SEQUENCES.map(Events::event), counts });
        let mut computed = None;
        let mut pattern = |events: &Events| -> PatternAst<Node> {
            let nodes = encode(events, true).into_iter().map(|node| match &node.operator {
                Operator::Leaf(leaf) if let Form::Event(name) = leaf.form() => {
                    ENodeOrVar::Var(variable(name))
                }
                Operator::Count(count) if let Some(var) = count.as_var() => {
                    ENodeOrVar::Var(COUNTS[var.id as usize])
                }
                Operator::Count(count) => {
                    computed = Some(count.clone());
                    ENodeOrVar::Var(COUNTS[2])
                }
                _ => ENodeOrVar::ENode(node),
            });
            nodes.collect()
        };
        let (left, right) = (Pattern::new(pattern(&equation.left)), pattern(&equation.right));
        let (name, condition) = (law.text().into(), equation.condition);
        Self { name, law: Some(law), left, right, computed, condition }
    }

    /// The operands at which its left side is `term`.
    pub(super) fn operands(&self, term: &FlatTerm<Node>) -> Operands {
        let mut operands = Operands {
            events: std::array::from_fn(|_| Events::emp()),
            counts: std::array::from_fn(|_| Term::int(0)),
        };
        let mut pending = vec![(self.left.ast.root(), term)];
        while let Some((id, term)) = pending.pop() {
            match &self.left.ast[id] {
                ENodeOrVar::ENode(node) => {
                    pending.extend(node.children().iter().copied().zip(&term.children));
                }
                ENodeOrVar::Var(var) if let Some(at) = COUNTS.iter().position(|it| it == var) => {
                    operands.counts[at] = count(&term.node).clone();
                }
                ENodeOrVar::Var(var) => {
                    let slots = SEQUENCES.iter().zip(&mut operands.events);
                    for (_, slot) in slots.filter(|(name, _)| variable(name) == *var) {
                        *slot = decode(term, &|_| None);
                    }
                }
            }
        }
        operands
    }
}

/// Associativity, commutativity, idempotence and units, in prefix notation.
fn structural() -> impl Iterator<Item = Rule> {
    let rules = [
        (". . x y z", ". x . y z"),
        (". x . y z", ". . x y z"),
        ("| x y", "| y x"),
        ("| x | y z", "| | x y z"),
        ("| x x", "x"),
        (". emp x", "x"),
        (". x emp", "x"),
        (". bot x", "bot"),
        ("| bot x", "x"),
        (". w x y", "w x"),
    ];
    rules.into_iter().map(|(left, right)| {
        let [from, to] = [left, right].map(|text| {
            let mut pattern = PatternAst::default();
            read(&mut text.split(' '), &mut pattern);
            pattern
        });
        let (left, name) = (Pattern::new(from), left.into());
        Rule { name, law: None, left, right: to, computed: None, condition: true.into() }
    })
}

fn read<'a>(words: &mut impl Iterator<Item = &'a str>, pattern: &mut PatternAst<Node>) -> Id {
    let (operator, arity) = match words.next().expect("a pattern is complete") {
        "." => (Operator::Then, 2),
        "|" => (Operator::Union, 2),
        "w" => (Operator::Omega, 1),
        "emp" => (Operator::Leaf(Events::emp()), 0),
        "bot" => (Operator::Leaf(Events::bot()), 0),
        name => return pattern.add(ENodeOrVar::Var(variable(&format!("?{name}")))),
    };
    let operands: Vec<Id> = (0..arity).map(|_| read(words, pattern)).collect();
    pattern.add(ENodeOrVar::ENode(Node::new(operator, &operands)))
}
