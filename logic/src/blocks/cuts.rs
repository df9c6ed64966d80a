//! Where to cut a procedure, and which variables make up the state there.

use std::collections::BTreeSet;

use index_vec::{IndexVec, index_vec};

use super::{Cut, Site};
use crate::pointer::{Action, Operation, Point, Procedure, Program};
use crate::{Binder, Predicate, PredicateId, Term, Var};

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
        let order = reverse_postorder(procedure);
        let live = live_variables(procedure, &order);
        let assigned: BTreeSet<_> =
            procedure.commands.iter().flat_map(|command| written(&command.action)).collect();
        for (point, site) in inner_sites(procedure, &order) {
            let varies = |var: &&Var| var.id as usize >= procedure.arity || assigned.contains(var);
            let current: Vec<_> = live[point].iter().filter(varies).cloned().collect();
            let binders = current.iter().map(|var| binder(var.id as usize)).collect();
            add(site, if site == Site::Loop(point) { "loop" } else { "join" }, current, binders);
        }
        for (exit, roles) in procedure.exits.iter_enumerated() {
            let results = roles.iter().map(|role| Binder::new("result", role.sort())).collect();
            add(Site::Exit(exit), "exit", Vec::new(), results);
        }
    }
    cuts
}

/// The points that the start leads to. Only an edge that closes a cycle goes backwards.
fn reverse_postorder(procedure: &Procedure) -> Vec<Point> {
    let successors = |point: Point| procedure.commands[point].action.successors();
    let mut seen = index_vec![false; procedure.commands.len()];
    let mut order = Vec::new();
    let mut stack = vec![(Point::START, successors(Point::START))];
    seen[Point::START] = true;
    while let Some((point, pending)) = stack.last_mut() {
        match pending.pop() {
            Some(next) if std::mem::replace(&mut seen[next], true) => {}
            Some(next) => stack.push((next, successors(next))),
            None => {
                order.push(*point);
                stack.pop();
            }
        }
    }
    order.reverse();
    order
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

/// For each point, the variables that may be read before they are next written.
fn live_variables(procedure: &Procedure, order: &[Point]) -> IndexVec<Point, BTreeSet<Var>> {
    let mut live: IndexVec<Point, BTreeSet<Var>> =
        index_vec![BTreeSet::new(); procedure.commands.len()];
    let mut changed = true;
    while std::mem::take(&mut changed) {
        for &point in order.iter().rev() {
            let action = &procedure.commands[point].action;
            let after = |next: Point, written: &[Var]| -> Vec<Var> {
                live[next].iter().filter(|var| !written.contains(var)).cloned().collect()
            };
            let later: Vec<Var> = match action {
                Action::Call(call) => {
                    call.resumptions.iter().flat_map(|(vars, next)| after(*next, vars)).collect()
                }
                _ => {
                    action.successors().iter().flat_map(|it| after(*it, &written(action))).collect()
                }
            };
            let needed = later.into_iter().chain(read(action).into_iter().flat_map(Term::vars));
            let before = live[point].len();
            live[point].extend(needed);
            changed |= live[point].len() > before;
        }
    }
    live
}

fn read(action: &Action) -> Vec<&Term> {
    match action {
        Action::Do(Operation::Assign(pairs), _) => pairs.iter().map(|pair| &pair.1).collect(),
        Action::Branch(cases) => cases.iter().map(|case| &case.0).collect(),
        Action::Call(call) => call.arguments.iter().collect(),
        Action::Leave(_, values) => values.iter().collect(),
        _ => Vec::new(),
    }
}

fn written(action: &Action) -> Vec<Var> {
    match action {
        Action::Do(Operation::Assign(pairs), _) => pairs.iter().map(|it| it.0.clone()).collect(),
        Action::Do(Operation::Choose(vars), _) => vars.clone(),
        Action::Call(call) => call.resumptions.iter().flat_map(|it| it.0.clone()).collect(),
        _ => Vec::new(),
    }
}
