//! An e-graph that notes the instances of laws by which it merges classes.

mod question;
mod settle;

use egg::{EGraph, Id, Searcher, Subst};
use hornpipe_logic::{ConstructorId, Instance, Law, Op, Sort, Term};
use itertools::Itertools;
use rustc_hash::{FxHashMap, FxHashSet};

use super::language::{Node, Smallest, Symbol};
use super::rule::definition;
use super::{Blockage, Rule, Signature};

pub use question::Arithmetic;

/// Rewriting stops after this many rounds, or at this many nodes. Neither depends on the clock.
const ROUNDS: usize = 16;
const NODE_LIMIT: usize = 2500;

/// Terms, and what is known of which are equal.
#[derive(Clone)]
pub struct Graph<'a> {
    signature: &'a Signature,
    classes: EGraph<Node, Smallest>,
    added: FxHashMap<Term, Id>,
    /// The classes of `false` and `true`.
    truths: [Id; 2],
    instances: Vec<Instance>,
    tried: FxHashSet<Instance>,
    is_absurd: bool,
    /// How many blocks it has been given. A call on a chain of them takes a round for each.
    blocks: usize,
}

/// Whether the values of `sort` hold no constructors.
pub fn is_plain(sort: &Sort) -> bool {
    match sort {
        Sort::Data(_) => false,
        Sort::Array(sorts) => is_plain(&sorts.0) && is_plain(&sorts.1),
        _ => true,
    }
}

impl<'a> Graph<'a> {
    /// A graph that knows nothing.
    pub fn new(signature: &'a Signature) -> Self {
        let mut classes = EGraph::new(Smallest);
        let leaf = |truth: bool| Node { symbol: Symbol::Leaf(truth.into()), children: Vec::new() };
        let truths = [false, true].map(|truth| classes.add(leaf(truth)));
        let (added, instances, tried) = Default::default();
        Self { signature, classes, added, truths, instances, tried, is_absurd: false, blocks: 0 }
    }

    /// Makes rewriting apply to `term`.
    pub fn mention(&mut self, term: &Term) {
        self.add(term);
    }

    fn add(&mut self, term: &Term) -> Id {
        if let Some(id) = self.added.get(term) {
            return self.classes.find(*id);
        }
        let id = match self.as_test(term).filter(|test| test != term) {
            Some(test) => self.add(&test),
            None => {
                let node = Node::of(term, |operand| self.add(operand));
                self.classes.add(node)
            }
        };
        self.added.insert(term.clone(), id);
        id
    }

    /// The one way to write a test for a constructor: of two, the first is the one that is named.
    fn as_test(&self, term: &Term) -> Option<Term> {
        let constant = |term: &Term| match term.as_app()? {
            (Op::Construct(constructor), []) => Some(*constructor),
            _ => None,
        };
        let (subject, constructor) = match term.as_app()? {
            (Op::Is(constructor), [subject]) => (subject, *constructor),
            (Op::Eq, [a, b]) => {
                constant(b).map(|it| (a, it)).or_else(|| Some((b, constant(a)?)))?
            }
            _ => return None,
        };
        Some(match self.other(constructor).filter(|other| other.index == 0) {
            Some(other) => subject.is(other).not(),
            None => subject.is(constructor),
        })
    }

    /// The other constructor, if there are two.
    fn other(&self, constructor: ConstructorId) -> Option<ConstructorId> {
        let count = self.signature.datatypes[constructor.datatype].constructors.len();
        (count == 2).then(|| ConstructorId { index: 1 - constructor.index, ..constructor })
    }

    /// Takes `formula` to hold.
    pub fn assume(&mut self, formula: &Term) {
        let is_block = |term: &Term| matches!(term.as_app(), Some((Op::Construct(_), [_, ..])));
        formula.visit(&mut |term| self.blocks += usize::from(is_block(term)));
        self.decide(formula, true, true);
    }

    /// Gives `formula` a truth, and says whether that is news. Only if it `may_open` a value does a
    /// test for a constructor bring in the fields, which laws could go on doing for ever.
    fn decide(&mut self, formula: &Term, truth: bool, may_open: bool) -> bool {
        let test = self.as_test(formula);
        let formula = test.as_ref().unwrap_or(formula);
        let (a, b) = match (formula.as_app(), truth) {
            (Some((Op::Not, [denied])), _) => return self.decide(denied, !truth, may_open),
            (Some((Op::And, parts)), true) | (Some((Op::Or, parts)), false) => {
                return parts.iter().filter(|part| self.decide(part, truth, may_open)).count() > 0;
            }
            (Some((Op::Eq, [a, b])), true) => (a.clone(), b.clone()),
            (Some((Op::Is(tested), [subject])), _)
                if let Some(it) = if truth { Some(*tested) } else { self.other(*tested) }
                    && (may_open || it.lookup(&self.signature.datatypes).fields.is_empty()) =>
            {
                (
                    subject.clone(),
                    Term::construct(it, it.fields_of(subject, &self.signature.datatypes)),
                )
            }
            _ => (formula.clone(), truth.into()),
        };
        let (a, b) = (self.add(&a), self.add(&b));
        self.classes.union(a, b)
    }

    /// Applies `rules` until they give nothing new, or a limit is reached.
    pub fn saturate<'r>(&mut self, rules: impl Iterator<Item = &'r Rule> + Clone) {
        for _ in 0..ROUNDS.max(self.blocks + 1) {
            self.classes.rebuild();
            let mut changed = self.settle();
            self.classes.rebuild();
            if self.is_absurd || self.classes.total_size() > NODE_LIMIT {
                return;
            }
            let matches = rules.clone().flat_map(|rule| {
                let found = rule.pattern.search(&self.classes).into_iter().flat_map(|it| it.substs);
                found.filter_map(|classes| self.instantiate(rule, &classes))
            });
            for (instance, formula) in matches.collect_vec() {
                changed |= self.apply(instance, &formula);
            }
            if !changed {
                break;
            }
        }
        self.classes.rebuild();
    }

    fn instantiate(&self, rule: &Rule, classes: &Subst) -> Option<(Instance, Term)> {
        let fill = |term: &Term| {
            term.substitute(&|var| {
                let class =
                    classes.get(egg::Var::from_u32(var.id)).filter(|_| var.id >= rule.first)?;
                Some(self.classes[*class].data.clone())
            })
        };
        let arguments = rule.instance.arguments.iter().map(fill).collect();
        let instance = Instance { law: rule.instance.law, arguments };
        let is_wanted = !self.tried.contains(&instance)
            && rule.context.iter().all(|term| self.lookup(&fill(term)).is_some());
        is_wanted.then(|| (instance, fill(&rule.formula)))
    }

    fn apply(&mut self, instance: Instance, formula: &Term) -> bool {
        let is_news = self.classes.total_size() <= NODE_LIMIT
            && self.tried.insert(instance.clone())
            && self.decide(formula, true, false);
        self.instances.extend(is_news.then_some(instance));
        is_news
    }

    fn lookup(&self, term: &Term) -> Option<Id> {
        let mut is_missing = false;
        let node = Node::of(term, |operand| {
            let class = self.lookup(operand);
            is_missing |= class.is_none();
            class.unwrap_or_default()
        });
        if is_missing { None } else { self.classes.lookup(node) }
    }

    /// Unfolds, once, each call on a value whose constructor is not known.
    pub fn unfold_blindly(&mut self) {
        let stuck = self.nodes().filter_map(|(_, node)| {
            let Some(Op::Call(id)) = node.op() else { return None };
            let is_unknown = |at: &usize| {
                let class = node.children[*at];
                self.constructor(class).is_none()
                    && self.conditionals(class).all(|it| it.children.contains(&class))
            };
            let arguments =
                || node.children.iter().map(|it| self.classes[*it].data.clone()).collect();
            let is_stuck = self.signature.descent(*id)?.iter().any(is_unknown);
            is_stuck.then(|| Instance { law: Law::Definition(*id), arguments: arguments() })
        });
        for instance in stuck.collect_vec() {
            let formula = definition(self.signature, &instance);
            self.apply(instance, &formula);
        }
        self.classes.rebuild();
    }

    /// The instances that it has drawn conclusions from.
    pub fn instances(&self) -> &[Instance] {
        &self.instances
    }

    /// The calls in it that no wave rule applies to.
    pub fn blockages(&self) -> Vec<Blockage> {
        let mut found = Vec::new();
        for (_, node) in self.nodes() {
            let Some(Op::Call(outer)) = node.op() else { continue };
            for &position in self.signature.descent(*outer).unwrap_or_default() {
                let class = node.children[position];
                found.extend(self.constructor(class).is_none().then_some(Blockage::Call(*outer)));
                found.extend(self.classes[class].iter().filter_map(|inner| match inner.op()? {
                    Op::Call(id) if !inner.children.contains(&class) => {
                        Some(Blockage::Nested { outer: *outer, position, inner: *id })
                    }
                    _ => None,
                }));
            }
        }
        found.into_iter().sorted().dedup().collect()
    }

    fn nodes(&self) -> impl Iterator<Item = (Id, &Node)> {
        let classes = self.classes.classes().sorted_by_key(|class| class.id);
        classes.flat_map(|class| class.iter().map(|node| (class.id, node)))
    }

    fn constructor(&self, class: Id) -> Option<&Node> {
        self.classes[class].iter().find(|node| matches!(node.op(), Some(Op::Construct(_))))
    }

    /// The `if`s in the class whose tests are open.
    fn conditionals(&self, class: Id) -> impl Iterator<Item = &Node> {
        let is_open = |node: &&Node| self.classes[node.children[0]].data.as_bool().is_none();
        self.classes[class].iter().filter(|node| node.op() == Some(&Op::Ite)).filter(is_open)
    }
}
