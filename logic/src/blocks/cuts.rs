//! Where to cut a procedure, and which variables make up the state there.

use std::collections::BTreeSet;

use index_vec::{IndexVec, index_vec};

use super::{Cut, Site};
use crate::pointer::{Action, Point, Procedure, Program};
use crate::{Binder, Predicate, PredicateId, Var};

/// More paths than this are joined where they meet.
const PATH_LIMIT: usize = 32;

pub(super) fn of(program: &Program, most_calls: usize) -> IndexVec<PredicateId, Cut> {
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
        for (point, site) in inner_sites(procedure, &order, most_calls) {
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

/// The heads of loops, and the joins that keep the number of paths, and of their calls, linear.
fn inner_sites(procedure: &Procedure, order: &[Point], most_calls: usize) -> Vec<(Point, Site)> {
    let heads: BTreeSet<_> = procedure.loops.iter().map(|it| it.head).collect();
    let is_long = procedure.callees().count() > most_calls;
    // For each point: the paths from the last cuts, the calls on all of them, and the edges to it.
    let [mut paths, mut calls, mut edges] =
        [(); 3].map(|()| index_vec![0; procedure.commands.len()]);
    let mut sites = Vec::new();
    paths[Point::START] = 1;
    for &point in order {
        let is_head = heads.contains(&point);
        let is_crowded = paths[point] > PATH_LIMIT && edges[point] > 1;
        if is_head || is_crowded || is_long && calls[point] > most_calls {
            sites.push((point, if is_head { Site::Loop(point) } else { Site::Join(point) }));
            (paths[point], calls[point]) = (1, 0);
        }
        let action = &procedure.commands[point].action;
        let made = calls[point] + if let Action::Call(_) = action { paths[point] } else { 0 };
        for next in action.successors() {
            paths[next] += paths[point];
            calls[next] += made;
            edges[next] += 1;
        }
    }
    sites
}
