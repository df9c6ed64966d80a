//! What each check rests on, and which cycles descend.

use std::collections::{BTreeMap, BTreeSet};

use hornpipe_logic::pointer::{
    Certificate, NodeId, Point, Procedure, ProcedureId, Program, Standing, TripleId,
};
use hornpipe_logic::{Cause, CheckId, ProofEdge, reached};
use index_vec::IndexVec;
use itertools::Itertools;

use super::follow::{Setting, Support};
use crate::descent::{TraceEdge, components, descends};
use crate::entailment::Debt;

/// A proof in which every rule instance is right.
pub(super) struct Graph<'a> {
    pub(super) program: &'a Program,
    pub(super) certificate: &'a Certificate,
    pub(super) starts: &'a IndexVec<TripleId, NodeId>,
    supports: IndexVec<NodeId, Support>,
    /// What each lemma owes.
    pub(super) debts: Vec<Vec<Debt>>,
    /// The checks of termination that the descent condition does not settle.
    pub(super) undescended: BTreeSet<CheckId>,
    /// The first check that the program does not have.
    spare: CheckId,
}

/// The procedures that pass `test`, or whose calls can lead to one that does.
pub fn leading_to(program: &Program, test: impl Fn(&Procedure) -> bool) -> BTreeSet<ProcedureId> {
    let procedures = program.procedures.iter_enumerated();
    let calls =
        procedures.clone().flat_map(|(id, it)| it.callees().map(move |callee| (callee, id)));
    let callers = calls.into_group_map();
    let passing = procedures.filter(|(_, it)| test(it)).map(|(id, _)| id);
    reached(passing, |id| callers.get(&id).cloned().unwrap_or_default())
}

/// What it takes for both to hold.
fn both(first: Standing, second: Standing) -> Standing {
    match (first, second) {
        (unknown @ Standing::Unknown(_), _) | (_, unknown @ Standing::Unknown(_)) => unknown,
        (Standing::Proved, other) | (other, Standing::Proved) => other,
        (Standing::Left(first), Standing::Left(second)) => Standing::Left(&first | &second),
    }
}

impl<'a> Graph<'a> {
    pub(super) fn new(
        program: &'a Program,
        Setting { certificate, starts, .. }: &'a Setting,
        supports: IndexVec<NodeId, Support>,
        debts: Vec<Vec<Debt>>,
    ) -> Self {
        let temporal = program.procedures.iter().flat_map(Procedure::temporal_checks);
        let spare = temporal.chain(program.checks()).max().map_or(CheckId::new(0), |last| last + 1);
        let undescended = BTreeSet::new();
        let mut graph = Graph { program, certificate, starts, supports, debts, undescended, spare };
        graph.undescended = [false, true].into_iter().flat_map(|it| graph.unsettled(it)).collect();
        graph
    }

    /// The check for the debts of the lemmas.
    pub(super) fn check_of_lemmas(&self) -> CheckId {
        self.spare
    }

    /// The check for a gap in the proof of `triple`.
    pub(super) fn check_of(&self, triple: TripleId, blamed: Option<CheckId>) -> CheckId {
        blamed.unwrap_or(self.spare + 1 + triple.index())
    }

    /// The checks of loops or, `with_calls`, of procedures, on cycles that need not descend.
    fn unsettled(&self, with_calls: bool) -> Vec<CheckId> {
        let edges = self.supports.iter().enumerate().flat_map(|(from, support)| {
            let edges = support.edges.iter().filter(move |edge| with_calls || !edge.is_call);
            edges.map(move |edge| TraceEdge { from, to: edge.to.index(), trace: &edge.trace })
        });
        let checks_at = |edge: &TraceEdge| {
            let node = &self.certificate.nodes[edge.from];
            let procedure =
                &self.program.procedures[self.certificate.triples[node.triple].procedure];
            let loops = procedure.loops.iter().filter(|it| !with_calls && it.head == node.point);
            let own = procedure.termination.filter(|_| node.point == Point::START);
            loops.filter_map(|it| it.termination).chain(own).collect_vec()
        };
        let unsettled = components(&edges.collect_vec()).into_iter().flat_map(|component| {
            let checks = component.iter().flat_map(checks_at).collect_vec();
            if checks.is_empty() || descends(&component) { Vec::new() } else { checks }
        });
        unsettled.collect()
    }

    /// The nodes that lead to one which leaves something open.
    fn in_doubt(&self) -> BTreeSet<NodeId> {
        let nodes = self.supports.iter_enumerated();
        let links = nodes.clone().flat_map(|(id, it)| it.edges.iter().map(move |it| (it.to, id)));
        let sources = links.into_group_map();
        let open = nodes.filter(|(_, it)| {
            it.gave_up.is_some() || !it.gaps.is_empty() || self.is_in_debt(&it.lemmas)
        });
        reached(open.map(|(id, _)| id), |node| sources.get(&node).cloned().unwrap_or_default())
    }

    fn is_in_debt<'l>(&self, lemmas: impl IntoIterator<Item = &'l usize>) -> bool {
        lemmas.into_iter().any(|lemma| !self.debts[*lemma].is_empty())
    }

    /// Whether the heap-free program has every run from the start of `triple`.
    fn standing_of(&self, triple: TripleId) -> Standing {
        let next =
            |node: NodeId| self.supports[node].edges.iter().map(|edge| edge.to).collect_vec();
        let nodes = reached([self.starts[triple]], next);
        let mut checks = BTreeSet::new();
        for &node in &nodes {
            let Support { gaps, lemmas, gave_up, .. } = &self.supports[node];
            if let Some(reason) = gave_up {
                return Standing::Unknown(Cause::GaveUp(reason.clone()));
            }
            let triple = self.certificate.nodes[node].triple;
            checks.extend(gaps.iter().map(|gap| self.check_of(triple, *gap)));
            checks.extend(self.is_in_debt(lemmas).then(|| self.check_of_lemmas()));
        }
        if checks.is_empty() {
            Standing::Proved
        } else if nodes.iter().any(|node| self.supports[*node].has_contents)
            || checks.contains(&self.spare)
        {
            Standing::Left(checks)
        } else {
            Standing::Unknown(Cause::GaveUp("no proof of the shapes was found".into()))
        }
    }

    /// The standing of each check, and of each procedure. A procedure without contracts is run
    /// only from the entries and the procedures with contracts that lead to it.
    pub(super) fn standings(
        &self,
    ) -> (BTreeMap<CheckId, Standing>, IndexVec<ProcedureId, Standing>) {
        let Program { procedures, entries, .. } = self.program;
        let mut standings = IndexVec::from_vec(vec![Standing::Proved; procedures.len()]);
        let helpers = |id: ProcedureId| {
            procedures[id].callees().filter(|it| procedures[*it].contracts.is_empty()).collect_vec()
        };
        let in_doubt = self.in_doubt();
        for (id, triple) in self.certificate.triples.iter_enumerated() {
            let is_root = || triple.contract.is_some() || entries.contains(&triple.procedure);
            if in_doubt.contains(&self.starts[id]) && is_root() {
                let standing = self.standing_of(id);
                for procedure in reached([triple.procedure], helpers) {
                    standings[procedure] = both(standings[procedure].clone(), standing.clone());
                }
            }
        }
        let raised = self.supports.iter().flat_map(|support| &support.raises);
        let own = raised.chain(&self.undescended).map(|it| (*it, Standing::Left([*it].into())));
        let mut checks: BTreeMap<_, _> = own.collect();
        for (procedure, standing) in procedures.iter().zip(&standings) {
            for check in procedure.checks() {
                let known = checks.remove(&check).unwrap_or(Standing::Proved);
                checks.insert(check, both(known, standing.clone()));
            }
        }
        (checks, standings)
    }

    pub(super) fn edges(&self) -> Vec<Vec<ProofEdge>> {
        let edges = |support: &Support| {
            let nodes = support.edges.iter().map(|it| (it.to.index(), it.trace.clone()));
            let lemmas = support.lemmas.iter().map(|it| (self.supports.len() + it, Vec::new()));
            nodes
                .chain(lemmas)
                .unique()
                .map(|(target, trace)| ProofEdge { target, trace })
                .collect()
        };
        self.supports.iter().map(edges).collect()
    }
}
