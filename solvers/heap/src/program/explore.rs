//! Derives nodes until none is out of date.

use std::cell::Cell;
use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;

use hornpipe_check::entailment::State;
use hornpipe_check::hoare::Rules;
use hornpipe_logic::heap::{Heap, Role, ShapeId, Step};
use hornpipe_logic::pointer::{
    Assertion, Certificate, Derivation, Exit, Move, Node, NodeId, Point, ProcedureId, Program,
    Triple, TripleId,
};
use hornpipe_logic::{Op, Term, Var, reached};
use index_vec::IndexVec;
use itertools::Itertools;

use super::execute::Run;
use super::family::{Case, label_guesses};
use super::flow::Flows;
use super::lemmas::Conjecture;
use super::theory::Theory;
use crate::summaries::reachable;

/// How much an inferred assertion says.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Precision {
    /// Cells that are yet to be used stay explicit, and cases merge.
    Merged,
    /// All cells with names stay explicit, and cases do not merge.
    Detailed,
    /// As `Merged`, after trying the author's hints.
    Hinted,
    /// Everything is folded, and Booleans are forgotten.
    Coarse,
}

/// How the proof of one root, and of the procedures without contracts that it calls, is sought.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Strategy {
    pub(super) precision: Precision,
    /// Whether constraints on labels are inferred.
    pub(super) measures: bool,
    /// Whether it is inferred what the root's contract leaves open: its cells after an exception.
    pub(super) exceptions: bool,
}

/// A triple in the making.
pub(super) struct Claim {
    pub(super) triple: Rc<Triple>,
    /// The procedure with a contract, or the entry, on whose behalf it is made.
    pub(super) root: ProcedureId,
    /// The positions of the fixed locations that what it ensures has to speak of.
    pub(super) anchors: Vec<usize>,
    /// The predicates to fold into, the most welcome first.
    pub(super) shapes: Rc<[ShapeId]>,
    pub(super) ensures: IndexVec<Exit, Vec<Case>>,
    /// Whether what it ensures is to be found.
    pub(super) is_inferred: bool,
    pub(super) invariants: BTreeMap<Point, Vec<Case>>,
    pub(super) start: NodeId,
    pub(super) callers: BTreeSet<NodeId>,
    /// How often a long search for a written formula has failed in its proof.
    pub(super) setbacks: Cell<usize>,
}

pub(super) struct Explorer<'a> {
    pub(super) theory: &'a Theory<'a>,
    pub(super) program: &'a Program,
    pub(super) flows: &'a Flows,
    pub(super) strategies: &'a IndexVec<ProcedureId, Strategy>,
    pub(super) claims: IndexVec<TripleId, Claim>,
    pub(super) nodes: IndexVec<NodeId, Node>,
    pub(super) stale: BTreeSet<NodeId>,
    /// Points at which too many paths meet to be followed one by one.
    pub(super) joins: BTreeSet<(ProcedureId, Point)>,
    /// The roots whose assertions grow without end.
    pub(super) diverged: BTreeSet<ProcedureId>,
    /// Whether any assertion has to be found.
    infers: bool,
}

/// A certificate, and for each of its triples the root that it is for.
pub(super) struct Attempt {
    pub(super) certificate: Certificate,
    pub(super) roots: IndexVec<TripleId, ProcedureId>,
}

/// Visits the moves of `derivation`.
pub(super) fn each_move(derivation: &mut Derivation, visit: &mut impl FnMut(&mut Move)) {
    visit(&mut derivation.first);
    derivation.then.iter_mut().for_each(|rest| each_move(rest, visit));
}

impl<'a> Explorer<'a> {
    pub(super) fn attempt(
        theory: &'a Theory,
        program: &'a Program,
        flows: &'a Flows,
        strategies: &'a IndexVec<ProcedureId, Strategy>,
    ) -> Attempt {
        let (claims, nodes, stale, joins, diverged) = Default::default();
        let infers = super::infers(program, flows);
        let mut explorer = Explorer {
            theory,
            program,
            flows,
            strategies,
            claims,
            nodes,
            stale,
            joins,
            diverged,
            infers,
        };
        for (id, procedure) in program.procedures.iter_enumerated() {
            let contracts = procedure.contracts.iter().enumerate();
            let cases = contracts
                .flat_map(|(index, it)| (0..it.requires.len()).map(move |case| (index, case)));
            let entry = program.entries.contains(&id).then(|| Triple::of_entry(id, procedure));
            cases
                .map(|case| Triple::stated(id, procedure, case))
                .chain(entry)
                .for_each(|it| explorer.state(it));
        }
        let stated = explorer.claims.len();
        explorer.settle(NodeId::new(0));
        explorer.finish(stated)
    }

    /// Adds the triple of a contract or an entry.
    fn state(&mut self, mut triple: Triple) {
        let root = triple.procedure;
        if self.strategies[root].exceptions && triple.contract.is_some() {
            triple.covers_exceptions = true;
            triple.ensures.raw[1..].fill(Vec::new());
        }
        let returns = &triple.ensures[Exit::RETURN];
        let is_mentioned = |(id, role): &(usize, Role)| {
            let var = Var { id: *id as u32, sort: role.sort() };
            let is_argument = *id < self.program.procedures[root].arity;
            role.is_link()
                && (triple.covers_exceptions && is_argument
                    || returns.iter().flat_map(|it| it.heap.terms()).any(|it| it.mentions(&var)))
        };
        let anchors = triple
            .fixed
            .iter()
            .map(|it| it.role)
            .enumerate()
            .filter(is_mentioned)
            .map(|it| it.0)
            .collect();
        let shapes = self.shapes_for(returns.iter().map(|it| &it.heap).chain([&triple.requires]));
        let id = self.claim(triple, root, anchors, shapes);
        let claim = &mut self.claims[id];
        claim.is_inferred = false;
        if self.strategies[root].measures && claim.triple.contract.is_some() {
            for Case { assertion, .. } in &mut claim.ensures[Exit::RETURN] {
                assertion.heap.pure.extend(label_guesses(&claim.triple.fixed, assertion));
            }
            self.publish(id);
        }
    }

    /// The recursive predicates: those that `heaps` lead to first, and each before the segments
    /// that can be filled with it.
    fn shapes_for<'h>(&self, heaps: impl Iterator<Item = &'h Heap>) -> Rc<[ShapeId]> {
        let (theory, definitions) = (self.theory, self.theory.calculus.definitions);
        let written = heaps
            .flat_map(|it| &it.instances)
            .flat_map(|it| reachable(definitions, [it.shape]).into_iter().rev());
        let is_segment = |id: &ShapeId| theory.profiles[*id].segment.is_some();
        let is_own = |id: &ShapeId| !theory.is_invented_segment(*id);
        // A fold that nobody asked for should owe as little as possible.
        let demands = |id: &ShapeId| {
            let facts = theory.shape(*id).rules.iter().flat_map(|rule| &rule.body.pure);
            facts.filter(|it| !matches!(it.as_app(), Some((Op::Eq | Op::Is(_), _)))).count()
        };
        let shapes = written
            .chain(definitions.shapes.indices().filter(is_own).sorted_by_key(demands))
            .unique()
            .filter(|it| theory.is_recursive(*it))
            .collect_vec();
        let segment_of = |whole: &ShapeId| {
            let mut segments = definitions.shapes.indices().filter(is_segment);
            let calls = theory.shape(*whole).rules.iter().flat_map(|rule| &rule.body.instances);
            let ways_in = calls.filter(|it| it.shape == *whole).count();
            segments.find(|it| {
                theory.shape(*it).rules.len() > ways_in
                    && theory.lemma(Conjecture::Fill(*it, *whole)).is_some()
            })
        };
        if !self.infers {
            return shapes.into();
        }
        let (segments, wholes): (Vec<_>, Vec<_>) = shapes.iter().copied().partition(is_segment);
        let holed = shapes
            .into_iter()
            .filter_map(|it| if segments.contains(&it) { Some(it) } else { segment_of(&it) });
        wholes.into_iter().chain(holed).unique().collect()
    }

    /// Adds a triple whose ensured cases may yet grow, and its first node.
    pub(super) fn claim(
        &mut self,
        triple: Triple,
        root: ProcedureId,
        anchors: Vec<usize>,
        shapes: Rc<[ShapeId]>,
    ) -> TripleId {
        let procedure = &self.program.procedures[triple.procedure];
        let live = self.flows[triple.procedure].live[Point::START].iter();
        let holders = live.filter(|it| it.id as usize >= procedure.arity).cloned().collect_vec();
        let bound = holders.iter().map(|it| procedure.variables[it.id as usize].clone()).collect();
        let assertion = Assertion { bound, heap: triple.requires.clone() };
        let start = self.add_node(self.claims.next_idx(), Point::START, holders, assertion);
        let case =
            |it: &Assertion| Case { assertion: it.clone(), firm: it.heap.pure.len(), node: None };
        let ensures = triple.ensures.iter().map(|cases| cases.iter().map(case).collect()).collect();
        let (triple, invariants, callers) = (Rc::new(triple), BTreeMap::new(), BTreeSet::new());
        self.claims.push(Claim {
            triple,
            root,
            anchors,
            shapes,
            ensures,
            is_inferred: true,
            invariants,
            start,
            callers,
            setbacks: Cell::new(0),
        })
    }

    pub(super) fn add_node(
        &mut self,
        triple: TripleId,
        point: Point,
        holders: Vec<Var>,
        assertion: Assertion,
    ) -> NodeId {
        self.stale.insert(self.nodes.next_idx());
        self.nodes.push(Node {
            triple,
            point,
            holders,
            assertion,
            sums: Vec::new(),
            derivation: None,
        })
    }

    /// Lets the callers of a triple see what it now ensures.
    pub(super) fn publish(&mut self, id: TripleId) {
        let claim = &mut self.claims[id];
        let assertions = |cases: &Vec<Case>| cases.iter().map(|it| it.assertion.clone()).collect();
        Rc::make_mut(&mut claim.triple).ensures = claim.ensures.iter().map(assertions).collect();
        self.stale.extend(&claim.callers);
    }

    /// The nodes of a triple that have not been absorbed.
    pub(super) fn nodes_of(&self, id: TripleId) -> Vec<NodeId> {
        let claim = &self.claims[id];
        [claim.start]
            .into_iter()
            .chain(claim.invariants.values().flatten().filter_map(|it| it.node))
            .collect()
    }

    /// The newest stale node from `first` on. In a tangled procedure it is the one of the same triple
    /// that comes earliest, or else each change would have all later joins derived again.
    fn next_stale(&self, first: NodeId) -> Option<NodeId> {
        let newest = *self.stale.last().filter(|it| **it >= first)?;
        let triple = self.nodes[newest].triple;
        let flow = &self.flows[self.claims[triple].triple.procedure];
        if !flow.is_tangled {
            return Some(newest);
        }
        let own = self.stale.range(first..).filter(|it| self.nodes[**it].triple == triple);
        own.copied().min_by_key(|it| flow.ranks[self.nodes[*it].point])
    }

    /// Derives the nodes from `first` on, until none of those is stale.
    pub(super) fn settle(&mut self, first: NodeId) {
        while let Some(id) = self.next_stale(first) {
            self.stale.remove(&id);
            let owner = self.nodes[id].triple;
            if self.nodes_of(owner).contains(&id) {
                let triple = self.claims[owner].triple.clone();
                let rules = Rules {
                    calculus: self.theory.calculus,
                    program: self.program,
                    triple: &triple,
                };
                if self.strategies[self.claims[owner].root].measures {
                    self.nodes[id].sums = sums(&self.nodes[id]);
                }
                let start = rules.open(&self.nodes[id]);
                self.nodes[id].derivation = start.map(|at| Run::derive(self, rules, id, at));
            }
        }
    }

    /// The certificate, with only what the first so many triples lead to.
    fn finish(mut self, stated: usize) -> Attempt {
        let mut targets: IndexVec<NodeId, Vec<NodeId>> = IndexVec::new();
        for node in &mut self.nodes {
            let mut found = Vec::new();
            node.derivation.iter_mut().for_each(|it| {
                each_move(it, &mut |step| match step {
                    Move::Call(triple, _) => found.push(self.claims[*triple].start),
                    Move::Link(node, _) => found.push(*node),
                    _ => {}
                })
            });
            targets.push(found);
        }
        let starts = self.claims.iter().take(stated).map(|claim| claim.start);
        let nodes = reached(starts, |it| targets[it].clone()).into_iter().collect_vec();
        let triples = nodes.iter().map(|it| self.nodes[*it].triple).sorted().dedup().collect_vec();
        let triple_id = |old: TripleId| TripleId::new(triples.partition_point(|it| *it < old));
        let (mut lemmas, mut certificate) = (Vec::new(), Certificate::default());
        for id in &nodes {
            let derivation = self.nodes[*id].derivation.take();
            let mut node = Node {
                triple: triple_id(self.nodes[*id].triple),
                derivation,
                ..self.nodes[*id].clone()
            };
            node.derivation.iter_mut().for_each(|it| {
                each_move(it, &mut |step| match step {
                    Move::Call(triple, _) => *triple = triple_id(*triple),
                    Move::Link(node, _) => {
                        *node = NodeId::new(nodes.partition_point(|it| it < node))
                    }
                    Move::Rewrite(Step::Apply { premise, .. }) => {
                        lemmas.extend((!lemmas.contains(premise)).then_some(*premise));
                        *premise =
                            lemmas.iter().position(|it| it == premise).expect("it was just added");
                    }
                    _ => {}
                })
            });
            certificate.nodes.push(node);
        }
        certificate.lemmas =
            lemmas.iter().map(|it| self.theory.lemmas.borrow()[*it].clone()).collect();
        certificate.triples =
            triples.iter().map(|it| Triple::clone(&self.claims[*it].triple)).collect();
        certificate.shapes = self.theory.calculus.definitions.shapes.raw
            [self.program.definitions.shapes.len()..]
            .to_vec();
        certificate.summaries = self.theory.calculus.summaries.clone();
        Attempt { certificate, roots: triples.iter().map(|it| self.claims[*it].root).collect() }
    }
}

/// The sums of two labels of `node`, and that of all. One may fall where a list is split or joined.
fn sums(node: &Node) -> Vec<Vec<usize>> {
    let labels = node
        .assertion
        .heap
        .instances
        .iter()
        .filter_map(|it| Some(it.label.as_ref()?.as_var()?.id as usize));
    let labels = labels.unique().collect_vec();
    labels
        .iter()
        .copied()
        .combinations(2)
        .chain((labels.len() > 2).then(|| labels.clone()))
        .collect()
}

/// The labels among the variables of `state`.
pub(super) fn labels(state: &State) -> Vec<Term> {
    let labels = state.facts().roles().iter().positions(|role| *role == Role::Label);
    labels.map(|id| Term::var(id as u32, Role::Label.sort())).collect()
}
