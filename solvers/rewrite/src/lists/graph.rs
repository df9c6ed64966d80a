//! An e-graph that notes the instances of laws by which it merges classes.

use egg::{CostFunction, EGraph, Extractor, Id, Language, Searcher, Subst};
use hornpipe_horn::simplify_formula;
use hornpipe_logic::{Binder, ConstructorId, Instance, Law, Op, Sort, Term, Var};
use itertools::Itertools;
use rustc_hash::{FxHashMap, FxHashSet};

use super::language::{Node, Smallest, Symbol};
use super::rule::definition;
use super::{Blockage, Rule, Signature};

/// Rewriting stops after this many rounds, or at this many nodes. Neither depends on the clock.
const ROUNDS: usize = 16;
const NODE_LIMIT: usize = 2500;
/// A wave front is at most this deep.
const FRONT_DEPTH: usize = 4;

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
}

/// What a graph knows of integers and Booleans, with a variable for each class of them.
pub struct Arithmetic {
    /// Variable number `i` is `variables[i]`.
    pub variables: Vec<Binder>,
    /// How they are related.
    pub constraint: Term,
    /// What stands for each of the terms that were asked for.
    pub terms: Vec<Term>,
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
        Self { signature, classes, added, truths, instances, tried, is_absurd: false }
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
        for _ in 0..ROUNDS {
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

    /// The smallest term of each class of `sort`.
    pub fn terms(&self, sort: &Sort) -> Vec<Term> {
        let terms = self.classes.classes().map(|class| &class.data);
        terms.filter(|term| term.sort() == sort).cloned().sorted().collect()
    }

    /// The smallest term that is known to equal `term`.
    pub fn smallest(&mut self, term: &Term) -> Term {
        let class = self.add(term);
        self.classes[class].data.clone()
    }

    /// Whether the terms are known to be equal.
    pub fn are_equal(&mut self, a: &Term, b: &Term) -> bool {
        self.add(a) == self.add(b) || self.is_absurd
    }

    /// Whether `whole` equals `skeleton` inside a wave front, which may be empty.
    pub fn wraps(&mut self, whole: &Term, skeleton: &Term) -> bool {
        let (mut layer, wanted) = (vec![self.add(whole)], self.add(skeleton));
        for _ in 0..FRONT_DEPTH {
            if layer.contains(&wanted) {
                return true;
            }
            let nodes = layer.iter().flat_map(|class| self.classes[*class].iter());
            let fronts = nodes.filter(|node| match node.op() {
                Some(Op::Construct(_)) => true,
                Some(Op::Call(id)) => self.signature.is_append(*id),
                _ => false,
            });
            layer = fronts
                .flat_map(|node| &node.children)
                .map(|it| self.classes.find(*it))
                .unique()
                .collect();
        }
        self.is_absurd
    }

    /// For each of `terms`, the smallest equal one that has only `allowed` variables.
    pub fn express(&mut self, terms: &[Term], allowed: impl Fn(&Var) -> bool) -> Vec<Option<Term>> {
        fn build(class: Id, best: &dyn Fn(Id) -> Node) -> Term {
            best(class).term(|child| build(child, best))
        }
        let classes = terms.iter().map(|term| self.add(term)).collect_vec();
        self.classes.rebuild();
        let extractor = Extractor::new(&self.classes, Within(&allowed));
        let best = |class| extractor.find_best_node(class).clone();
        let express = |class| (extractor.find_best_cost(class).0 == 0).then(|| build(class, &best));
        classes.into_iter().map(express).collect()
    }

    /// Forgets the data, and keeps what follows from it for the [plain](is_plain) `terms`.
    pub fn arithmetic(&mut self, terms: &[Term]) -> Arithmetic {
        let asked = terms.iter().map(|term| self.add(term)).collect_vec();
        self.classes.rebuild();
        let mut variables = Vec::new();
        let plain = self.classes.classes().filter(|class| is_plain(class.data.sort()));
        let name = |class: &egg::EClass<Node, Term>| {
            let sort = class.data.sort();
            variables.push(Binder::new("m", sort.clone()));
            (class.id, Term::var(variables.len() as u32 - 1, sort.clone()))
        };
        let names: FxHashMap<_, _> = plain.sorted_by_key(|class| class.id).map(name).collect();
        let name = |class: Id| names.get(&self.classes.find(class));
        let equations = self.nodes().filter_map(|(class, node)| {
            let is_interpreted = match &node.symbol {
                Symbol::Leaf(term) => term.fresh_id() == 0,
                Symbol::Op(op, _) => {
                    !matches!(op, Op::Call(_)) && node.children.iter().all(|it| name(*it).is_some())
                }
            };
            let own = name(class).filter(|_| is_interpreted)?;
            Some(own.equals(&node.term(|child| names[&self.classes.find(child)].clone())))
        });
        let constraint = Term::and(equations.chain([(!self.is_absurd).into()]));
        let terms = asked.into_iter().filter_map(|class| name(class).cloned()).collect();
        Arithmetic { variables, constraint, terms }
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

    /// Draws the conclusions that need no law, as any solver knows them: those about constructors
    /// and tests. Says whether there were any.
    fn settle(&mut self) -> bool {
        let comparisons = self.comparisons();
        let (mut equal, mut lifts) = (Vec::new(), Vec::new());
        let mut is_absurd = self.classes.find(self.truths[0]) == self.classes.find(self.truths[1]);
        let truth = |truth: bool| self.truths[usize::from(truth)];
        for (class, node) in self.nodes() {
            let built = node.children.first().and_then(|subject| self.constructor(*subject));
            match (node.op(), &node.children[..], built.and_then(Node::op)) {
                (Some(Op::Construct(_)), fields, _) => match self.constructor(class) {
                    Some(first) if first.matches(node) => {
                        equal.extend(fields.iter().copied().zip(first.children.iter().copied()));
                    }
                    _ => is_absurd = true,
                },
                (Some(Op::Is(tested)), _, Some(Op::Construct(actual))) => {
                    equal.push((class, truth(tested == actual)));
                }
                (Some(Op::Field(wanted, at)), _, Some(Op::Construct(actual)))
                    if wanted == actual =>
                {
                    equal.extend(built.map(|built| (class, built.children[*at as usize])));
                }
                (Some(Op::Eq), [a, b], _) if a == b => equal.push((class, truth(true))),
                (Some(Op::Ite), &[test, yes, no], _) => {
                    let formula = &self.classes[test].data;
                    let is_data = !is_plain(self.classes[class].data.sort());
                    let known =
                        formula.as_bool().or_else(|| follows(&comparisons, formula, is_data));
                    equal.extend(known.into_iter().flat_map(|known| {
                        [(test, truth(known)), (class, if known { yes } else { no })]
                    }));
                }
                (Some(Op::Call(_) | Op::Is(_) | Op::Field(..)), _, _) => {
                    lifts.push((class, node.clone()))
                }
                _ => {}
            }
        }
        self.is_absurd |= is_absurd;
        let merged = equal.into_iter().filter(|(a, b)| self.classes.union(*a, *b)).count();
        merged + lifts.into_iter().filter(|(class, node)| self.lift(*class, node)).count() > 0
    }

    /// The comparisons of integers that are known to hold.
    fn comparisons(&self) -> Term {
        Term::and([false, true].into_iter().flat_map(|truth| {
            let nodes = self.classes[self.truths[usize::from(truth)]].iter();
            let nodes = nodes.filter(|node| matches!(node.op(), Some(Op::Le | Op::Eq)));
            nodes.map(move |node| {
                node.term(|it| self.classes[it].data.clone()).equals(&truth.into())
            })
        }))
    }

    /// Moves each `if` out of one operand of `node`, so that rules see what is in the branches.
    fn lift(&mut self, class: Id, node: &Node) -> bool {
        let inspected = match node.op() {
            Some(Op::Call(id)) => self.signature.descent(*id).unwrap_or_default(),
            _ => &[0],
        };
        let open =
            inspected.iter().find(|at| self.conditionals(node.children[**at]).next().is_some());
        let (Some(&at), Symbol::Op(_, sort)) = (open, &node.symbol) else { return false };
        let mut is_news = false;
        for Node { mut children, .. } in self.conditionals(node.children[at]).cloned().collect_vec()
        {
            for branch in &mut children[1..] {
                let mut copy = node.clone();
                copy.children[at] = *branch;
                *branch = self.classes.add(copy);
            }
            let lifted =
                self.classes.add(Node { symbol: Symbol::Op(Op::Ite, sort.clone()), children });
            is_news |= self.classes.union(class, lifted);
        }
        is_news
    }
}

/// The truth of `test`, if it is `wanted` and `facts` plainly decide it.
fn follows(facts: &Term, test: &Term, is_wanted: bool) -> Option<bool> {
    let is_excluded = |truth: &bool| {
        let denied = Term::and([facts.clone(), test.equals(&(!truth).into())]);
        simplify_formula(&denied).as_bool() == Some(false)
    };
    let is_arithmetic = test.any(&mut |part| *part.sort() == Sort::Int);
    [true, false].into_iter().filter(|_| is_wanted && is_arithmetic).find(is_excluded)
}

/// Counts the variables that are not allowed, and then the nodes.
struct Within<'f, F>(&'f F);

impl<F: Fn(&Var) -> bool> CostFunction<Node> for Within<'_, F> {
    type Cost = (u32, u32);

    fn cost<C: FnMut(Id) -> Self::Cost>(&mut self, node: &Node, mut below: C) -> Self::Cost {
        let is_foreign = matches!(&node.symbol, Symbol::Leaf(it) if !it.vars().iter().all(self.0));
        node.fold((u32::from(is_foreign), 1), |(foreign, size), child| {
            let cost = below(child);
            (foreign.saturating_add(cost.0), size.saturating_add(cost.1))
        })
    }
}
