//! The laws of counters, rotation and omega.
//!
//! Nothing that the e-graph finds is trusted: each answer is a chain of law instances, for a checker
//! to follow.

mod language;
mod rules;

use egg::{EGraph, Extractor, FlatTerm, Id, RecExpr, Searcher, Subst};
use hornpipe_logic::effect::{Events, Rewriting};
use hornpipe_logic::{Linear, Term};

use self::language::{Node, Operator, Size, count, decode, encode};
use self::rules::{COUNTS, RULES, Rule};

/// Saturation ends after so many passes over the rules,
const PASSES: usize = 12;
/// or when there are so many nodes. It never ends by the clock, so every run finds the same.
const NODES: usize = 1500;
/// Larger sequences are left alone.
const LARGEST: u32 = 150;

/// The laws that apply where some guard holds.
pub struct Theory<'a> {
    /// Whether the guard implies a formula.
    pub holds: &'a dyn Fn(&Term) -> bool,
    /// Whether to use the laws about omega, and to look inside one. Those move its rounds.
    pub opens_omegas: bool,
}

impl Theory<'_> {
    /// The smallest sequence that is found to equal `events`, and the way there.
    pub fn smallest(&self, events: &Events) -> (Events, Vec<Rewriting>) {
        if events.size() > LARGEST {
            return (events.clone(), Vec::new());
        }
        let (mut graph, start) = (new_graph(), encode(events, self.opens_omegas));
        let root = graph.add_expr(&start);
        self.saturate(&mut graph, |_| false);
        let (_, best) = Extractor::new(&graph, Size).find_best(root);
        let steps = explain(&mut graph, &start, &best);
        (steps.last().map_or_else(|| events.clone(), |step| step.equation().right), steps)
    }

    /// The position of one of `others` that is found to equal `events`, and the way there.
    pub fn find_equal(
        &self,
        events: &Events,
        others: &[Events],
    ) -> Option<(usize, Vec<Rewriting>)> {
        if others.iter().map(Events::size).fold(events.size(), u32::saturating_add) > 2 * LARGEST {
            return None;
        }
        let (mut graph, start) = (new_graph(), encode(events, self.opens_omegas));
        let goals: Vec<_> = others.iter().map(|other| encode(other, self.opens_omegas)).collect();
        let root = graph.add_expr(&start);
        let targets: Vec<Id> = goals.iter().map(|goal| graph.add_expr(goal)).collect();
        let reached =
            |graph: &Graph| targets.iter().position(|id| graph.find(*id) == graph.find(root));
        self.saturate(&mut graph, |graph| reached(graph).is_some());
        let position = reached(&graph)?;
        Some((position, explain(&mut graph, &start, &goals[position])))
    }

    fn saturate(&self, graph: &mut Graph, is_done: impl Fn(&Graph) -> bool) {
        graph.rebuild();
        for _ in 0..PASSES {
            let mut has_changed = false;
            // The laws come first, so that associativity does not use up the nodes.
            for rule in RULES.iter() {
                if is_done(graph) {
                    return;
                }
                let found = rule.left.search_with_limit(graph, NODES);
                let found: Vec<Subst> = found.into_iter().flat_map(|it| it.substs).collect();
                for matched in found {
                    has_changed |= graph.nodes().len() < NODES && self.apply(graph, rule, matched);
                }
                graph.rebuild();
            }
            if !has_changed {
                return;
            }
        }
    }

    fn apply(&self, graph: &mut Graph, rule: &Rule, mut matched: Subst) -> bool {
        let counts = [COUNTS[0], COUNTS[1]].map(|var| match matched.get(var) {
            Some(id) => count(&graph[*id].nodes[0]).clone(),
            None => Term::int(0),
        });
        let condition = rule.condition.instantiate(&counts);
        if !condition.as_bool().unwrap_or_else(|| (self.holds)(&condition)) {
            return false;
        }
        if let Some(computed) = &rule.computed {
            // Ordered as the law orders the factors of a product.
            let mut counts = counts;
            if computed.vars().len() == 2 {
                counts.sort();
            }
            let value = Linear::of(&computed.instantiate(&counts)).to_term();
            matched.insert(COUNTS[2], graph.add(Node::new(Operator::Count(value), &[])));
        }
        graph.union_instantiations(&rule.left.ast, &rule.right, &matched, rule.name).1
    }
}

type Graph = EGraph<Node, ()>;

fn new_graph() -> Graph {
    Graph::default().with_explanations_enabled().without_explanation_length_optimization()
}

/// The laws that lead from `start` to `end`, without the steps that change no [`Events`].
fn explain(graph: &mut Graph, start: &RecExpr<Node>, end: &RecExpr<Node>) -> Vec<Rewriting> {
    let mut explanation = graph.explain_equivalence(start, end);
    let pairs = explanation.make_flat_explanation().windows(2);
    let steps = pairs.filter_map(|pair| step(&pair[0], &pair[1]));
    steps.filter(|step| step.equation().left != step.equation().right).collect()
}

/// The use of a law that `after` is marked with.
fn step(before: &FlatTerm<Node>, after: &FlatTerm<Node>) -> Option<Rewriting> {
    let rule_of = |term: &FlatTerm<Node>| term.forward_rule.or(term.backward_rule);
    let mut pending = vec![(before, after)];
    let (old, new, name) = loop {
        let (old, new) = pending.pop()?;
        match rule_of(new) {
            Some(name) => break (old, new, name),
            None => pending.extend(old.children.iter().zip(&new.children)),
        }
    };
    let rule = RULES.iter().find(|rule| rule.name == name)?;
    let is_backward = new.backward_rule.is_some();
    Some(Rewriting {
        law: rule.law?,
        operands: rule.operands(if is_backward { new } else { old }),
        is_backward,
        context: decode(after, &|term| rule_of(term).map(|_| Rewriting::hole())),
    })
}
