//! A proof under construction.

use std::sync::Arc;

use hornpipe_check::{TraceEdge, descends};
use hornpipe_logic::{Proof, ProofEdge, ProofNode, TracePair};
use rustc_hash::FxHashMap;

/// Where the proof of a premise is.
pub(crate) enum Target<S, R> {
    /// Nowhere yet.
    Open,
    /// At this position among the nodes in play.
    Node(usize),
    /// In a part that was set aside.
    Part(PartId),
    Lemma(Arc<Proof<S, R>>),
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct PartId(usize);

pub(crate) struct Node<S, R> {
    pub(crate) sequent: S,
    pub(crate) rule: R,
    pub(crate) premises: Vec<(Target<S, R>, Vec<TracePair>)>,
}

/// A finished subproof that links to nothing outside itself, and so stays true on backtracking.
struct Part<S, R> {
    /// The position that its first node had while in play.
    start: usize,
    nodes: Vec<Node<S, R>>,
}

pub(crate) struct Draft<S, R> {
    /// The nodes in play, each before its descendants.
    pub(crate) nodes: Vec<Node<S, R>>,
    parts: Vec<Part<S, R>>,
}

impl<S: Clone, R: Clone> Draft<S, R> {
    pub(crate) fn new() -> Self {
        Self { nodes: Vec::new(), parts: Vec::new() }
    }

    fn edges_from(&self, start: usize) -> impl Iterator<Item = TraceEdge<'_>> {
        self.nodes.iter().enumerate().skip(start).flat_map(|(from, node)| {
            node.premises.iter().filter_map(move |(target, trace)| match *target {
                Target::Node(to) => Some(TraceEdge { from, to, trace }),
                _ => None,
            })
        })
    }

    pub(crate) fn descends(&self) -> bool {
        descends(&self.edges_from(0).collect::<Vec<_>>())
    }

    /// Takes the finished subproof at `start` out of play, unless it links to an earlier node.
    pub(crate) fn set_aside(&mut self, start: usize) -> Option<PartId> {
        if self.edges_from(start).any(|edge| edge.to < start) {
            return None;
        }
        self.parts.push(Part { start, nodes: self.nodes.split_off(start) });
        Some(PartId(self.parts.len() - 1))
    }

    /// The proof that `root` begins, with one copy of each part and lemma that it uses.
    pub(crate) fn finish(&self, root: PartId) -> Proof<S, R> {
        let mut assembly = Assembly {
            draft: self,
            nodes: Vec::new(),
            placed: FxHashMap::default(),
            lemmas: FxHashMap::default(),
        };
        assembly.place(root, self.parts[root.0].start);
        Proof { nodes: assembly.nodes }
    }
}

struct Assembly<'a, S, R> {
    draft: &'a Draft<S, R>,
    nodes: Vec<ProofNode<S, R>>,
    placed: FxHashMap<(PartId, usize), usize>,
    lemmas: FxHashMap<*const Proof<S, R>, usize>,
}

impl<S: Clone, R: Clone> Assembly<'_, S, R> {
    fn place(&mut self, id: PartId, position: usize) -> usize {
        if let Some(&index) = self.placed.get(&(id, position)) {
            return index;
        }
        let parts = &self.draft.parts;
        let Node { sequent, rule, premises } = &parts[id.0].nodes[position - parts[id.0].start];
        let index = self.nodes.len();
        self.placed.insert((id, position), index);
        self.nodes.push(ProofNode {
            sequent: sequent.clone(),
            rule: rule.clone(),
            premises: vec![],
        });
        for (target, trace) in premises {
            let target = match target {
                Target::Open => unreachable!("only finished subproofs are set aside"),
                Target::Node(position) => self.place(id, *position),
                Target::Part(part) => self.place(*part, parts[part.0].start),
                Target::Lemma(lemma) => self.place_lemma(lemma),
            };
            self.nodes[index].premises.push(ProofEdge { target, trace: trace.clone() });
        }
        index
    }

    fn place_lemma(&mut self, lemma: &Arc<Proof<S, R>>) -> usize {
        *self.lemmas.entry(Arc::as_ptr(lemma)).or_insert_with(|| {
            let start = self.nodes.len();
            self.nodes.extend(lemma.nodes.iter().cloned());
            let edges = self.nodes[start..].iter_mut().flat_map(|node| &mut node.premises);
            edges.for_each(|edge| edge.target += start);
            start
        })
    }
}
