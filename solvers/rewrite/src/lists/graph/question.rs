//! What can be read off a graph.

use egg::{CostFunction, Extractor, Id, Language};
use hornpipe_logic::{Binder, Op, Sort, Term, Var};
use itertools::Itertools;
use rustc_hash::FxHashMap;

use super::{Graph, is_plain};
use crate::lists::language::{Node, Symbol};

/// A wave front is at most this deep.
const FRONT_DEPTH: usize = 4;

/// What a graph knows of integers and Booleans, with a variable for each class of them.
pub struct Arithmetic {
    /// Variable number `i` is `variables[i]`.
    pub variables: Vec<Binder>,
    /// How they are related.
    pub constraint: Term,
    /// What stands for each of the terms that were asked for.
    pub terms: Vec<Term>,
}

impl Graph<'_> {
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
