//! The graphs for the loops and procedures of a pointer program that has no heap.

use rustc_hash::FxHashSet;

use super::{Graph, Transition};
use crate::blocks::{Blocks, End, Path, Site, UsesHeap};
use crate::pointer::{ProcedureId, Program};
use crate::{Binder, CheckId, PredicateId, System, reached};

/// A loop or a procedure whose termination is asked.
#[derive(Clone, Debug)]
pub struct Repetition {
    /// The check that fails if it goes on for ever. Several may share one.
    pub check: CheckId,
    /// The procedure that it is, or is in.
    pub procedure: ProcedureId,
    /// The entry of that procedure, or the head of the loop.
    pub site: Site,
    /// The cut at that site. Locations are numbered as the cuts are.
    pub cut: PredicateId,
    /// If this terminates, so does the loop or the procedure.
    pub graph: Graph,
}

impl Repetition {
    /// All those of `program` that its commands lead to.
    pub fn all(program: &Program) -> Result<Vec<Self>, UsesHeap> {
        let blocks = Blocks::of(program)?;
        let system = blocks.system(&program.datatypes);
        let check = |id: PredicateId| {
            let procedure = &program.procedures[blocks.cuts[id].procedure];
            match blocks.cuts[id].site {
                Site::Entry => procedure.termination,
                Site::Loop(head) => procedure.loops.iter().find(|it| it.head == head)?.termination,
                Site::Join(_) | Site::Exit(_) => None,
            }
        };
        let repetition = |id: PredicateId| {
            let (procedure, site) = (blocks.cuts[id].procedure, blocks.cuts[id].site);
            let own = check(id)?;
            let paths = blocks.paths.iter().filter(|path| path.from.is_some());
            let paths: Vec<_> = if site == Site::Entry {
                paths.collect()
            } else {
                // A run that keeps coming back to a loop around this one is that loop's concern.
                let inner: Vec<_> =
                    paths.filter(|path| is_within(&blocks, path, procedure)).collect();
                let entry = blocks.at(procedure, Site::Entry)?;
                let is_around = |cut| cut != id && !reaches_without(&inner, entry, id, cut);
                let around: FxHashSet<_> = (inner.iter().filter_map(|path| path.from))
                    .filter(|cut| check(*cut).is_some() && is_around(*cut))
                    .collect();
                inner
                    .into_iter()
                    .filter(|path| !path.from.is_some_and(|at| around.contains(&at)))
                    .collect()
            };
            Some(Self {
                check: own,
                procedure,
                site,
                cut: id,
                graph: graph(&blocks, &system, &paths, id),
            })
        };
        Ok(blocks.cuts.indices().filter_map(repetition).collect())
    }
}

fn is_within(blocks: &Blocks, path: &Path, procedure: ProcedureId) -> bool {
    matches!(&path.end, End::Reach(atom) if blocks.cuts[atom.predicate].procedure == procedure)
}

/// Whether `paths` lead from `start` to `goal` without leaving `avoided`.
fn reaches_without(
    paths: &[&Path],
    start: PredicateId,
    goal: PredicateId,
    avoided: PredicateId,
) -> bool {
    let next = |cut| {
        paths.iter().filter_map(move |path| match &path.end {
            End::Reach(atom) if path.from == Some(cut) && cut != avoided => Some(atom.predicate),
            _ => None,
        })
    };
    reached([start], next).contains(&goal)
}

/// The graph of `paths`, in which those that lead to `watched` are marked.
fn graph(blocks: &Blocks, system: &System, paths: &[&Path], watched: PredicateId) -> Graph {
    let transition = |path: &&Path| {
        let (from, clause) = (path.from?, blocks.clause(path)?);
        let end = clause.head.atom()?.clone();
        Some(Transition {
            from: from.index(),
            to: end.predicate.index(),
            source: Binder::vars(&system.predicates[from].parameters, 0),
            target: end.arguments,
            variables: clause.variables,
            body: clause.body,
            constraint: clause.constraint,
            marked: end.predicate == watched,
        })
    };
    Graph {
        system: system.clone(),
        locations: system.predicates.raw.clone(),
        transitions: paths.iter().filter_map(transition).collect(),
    }
}
