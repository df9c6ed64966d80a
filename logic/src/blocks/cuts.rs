//! Where to cut a procedure, and which variables make up the state there.

use std::collections::BTreeSet;

use index_vec::{IndexVec, index_vec};

use super::{Cut, Site};
use crate::pointer::{Point, Procedure, Program};
use crate::{Binder, Predicate, PredicateId, Var};

/// More paths than this are joined where they meet.
const PATH_LIMIT: usize = 32;

pub(super) fn of(program: &Program) -> IndexVec<PredicateId, Cut> {
    let mut cuts = IndexVec::new();
    for (id, procedure) in program.procedures.iter_enumerated() {
        let binder = |id: usize| {
            let slot = &procedure.variables[id];
            Binder::new(slot.name.clone(), slot.role.sort())
        };
        let mut add = |site, suffix: &str, current: Vec<Var>, rest: Vec<Binder>| {
            let parameters = (0..procedure.arity).map(binder).chain(rest).collect();
            let name = format!("{}_{suffix}", procedure.name).into();
            cuts.push(Cut {
                procedure: id,
                site,
                predicate: Predicate { name, parameters },
                current,
            });
        };
        add(Site::Entry, "entry", Vec::new(), Vec::new());
        let order = procedure.reverse_postorder();
        let live = procedure.live_variables();
        let assigned: BTreeSet<_> =
            procedure.commands.iter().flat_map(|command| command.action.targets()).collect();
        for (point, site) in inner_sites(procedure, &order) {
            let varies = |var: &&Var| var.id as usize >= procedure.arity || assigned.contains(var);
            let current: Vec<_> = live[point].iter().filter(varies).cloned().collect();
            let binders = current.iter().map(|var| binder(var.id as usize)).collect();
            add(site, if site == Site::Loop(point) { "loop" } else { "join" }, current, binders);
        }
        for (exit, slots) in procedure.exits.iter_enumerated() {
            let results = slots.iter().map(|it| Binder::new("result", it.role.sort())).collect();
            add(Site::Exit(exit), "exit", Vec::new(), results);
        }
    }
    cuts
}

/// The heads of loops, and the joins that keep the number of paths linear.
fn inner_sites(procedure: &Procedure, order: &[Point]) -> Vec<(Point, Site)> {
    let heads: BTreeSet<_> = procedure.loops.iter().map(|it| it.head).collect();
    let mut paths = index_vec![0; procedure.commands.len()];
    let mut edges = index_vec![0; procedure.commands.len()];
    let mut sites = Vec::new();
    paths[Point::START] = 1;
    for &point in order {
        if heads.contains(&point) {
            sites.push((point, Site::Loop(point)));
            paths[point] = 1;
        } else if paths[point] > PATH_LIMIT && edges[point] > 1 {
            sites.push((point, Site::Join(point)));
            paths[point] = 1;
        }
        for next in procedure.commands[point].action.successors() {
            paths[next] += paths[point];
            edges[next] += 1;
        }
    }
    sites
}
