//! What follows from constructors and tests alone, and so needs no instance.

use egg::{Id, Language};
use hornpipe_logic::{Op, Sort, Term, simplify_formula};
use itertools::Itertools;

use super::{Graph, is_plain};
use crate::lists::language::{Node, Symbol};

impl Graph<'_> {
    /// Draws the conclusions that need no law, as any solver knows them: those about constructors
    /// and tests. Says whether there were any.
    pub(super) fn settle(&mut self) -> bool {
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
