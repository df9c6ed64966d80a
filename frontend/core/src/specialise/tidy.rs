//! Takes out of a procedure what specialisation leaves behind: jumps, copies, and dead code.

use std::collections::BTreeMap;

use hornpipe_logic::pointer::{Action, Operation, Point, Procedure};
use hornpipe_logic::{Term, Var, VarSet};
use index_vec::IndexVec;
use indexmap::IndexSet;
use itertools::Itertools;
use rustc_hash::{FxBuildHasher, FxHashMap};

use super::value::LARGEST_TERM;

pub(super) fn tidy(mut procedure: Procedure) -> Procedure {
    loop {
        keep_reachable(&mut procedure);
        if !replace_copies(&mut procedure) {
            break;
        }
    }
    drop_dead_variables(&mut procedure);
    keep_reachable(&mut procedure);
    procedure
}

/// Skips the commands that do nothing, and renumbers those that a run can reach.
fn keep_reachable(procedure: &mut Procedure) {
    let Procedure { commands, loops, .. } = procedure;
    let is_dead_end =
        commands.iter().map(|it| it.action == Action::Branch(Vec::new())).collect_vec();
    for command in commands.iter_mut() {
        if let Action::Branch(cases) = &mut command.action {
            cases.retain(|(condition, next)| {
                condition.as_bool() != Some(false) && !is_dead_end[next.index()]
            });
        }
    }
    let skipped = |mut point: Point| {
        while let Some(next) = only_goes_to(&commands[point].action)
            && loops.iter().all(|it| it.head != point)
        {
            point = next;
        }
        point
    };
    let mut order = IndexSet::<_, FxBuildHasher>::from_iter([Point::START]);
    let mut kept = IndexVec::<Point, _>::new();
    while let Some(point) = order.get_index(kept.len()) {
        let mut command = commands[*point].clone();
        for next in successors_mut(&mut command.action) {
            *next = Point::new(order.insert_full(skipped(*next)).0);
        }
        kept.push(command);
    }
    loops.retain_mut(|it| {
        order.get_index_of(&it.head).map(|head| it.head = Point::new(head)).is_some()
    });
    *commands = kept;
}

fn only_goes_to(action: &Action) -> Option<Point> {
    match action {
        Action::Do(Operation::Assign(values), next) if values.is_empty() => Some(*next),
        Action::Do(Operation::Choose(vars), next) if vars.is_empty() => Some(*next),
        Action::Branch(cases) => match &cases[..] {
            [(condition, next)] if condition.as_bool() == Some(true) => Some(*next),
            _ => None,
        },
        _ => None,
    }
}

/// What each variable is assigned.
fn assignments(procedure: &Procedure) -> BTreeMap<Var, Vec<Term>> {
    let mut found = BTreeMap::<_, Vec<_>>::new();
    for command in &procedure.commands {
        if let Action::Do(Operation::Assign(values), _) = &command.action {
            values
                .iter()
                .for_each(|(var, term)| found.entry(var.clone()).or_default().push(term.clone()));
        }
    }
    found
}

/// Replaces each variable that only ever has one value by that value, and says if there was any.
fn replace_copies(procedure: &mut Procedure) -> bool {
    fn resolve(term: &Term, copies: &FxHashMap<Var, Term>) -> Term {
        term.substitute(&|var| copies.get(var).map(|value| resolve(value, copies)))
    }
    let mut copies = FxHashMap::default();
    for (var, terms) in assignments(procedure) {
        let others =
            terms.iter().map(|term| resolve(term, &copies)).filter(|it| it.as_var() != Some(&var));
        if let Ok(only) = others.unique().exactly_one().map_err(drop)
            && !only.mentions(&var)
            && only.size() <= LARGEST_TERM
        {
            copies.insert(var, only);
        }
    }
    retain_variables(procedure, |var| !copies.contains_key(var));
    for command in &mut procedure.commands {
        terms_mut(&mut command.action).into_iter().for_each(|term| *term = resolve(term, &copies));
    }
    !copies.is_empty()
}

fn drop_dead_variables(procedure: &mut Procedure) {
    let (assigned, mut live) = (assignments(procedure), VarSet::default());
    for command in &mut procedure.commands {
        if !matches!(command.action, Action::Do(Operation::Assign(_), _)) {
            terms_mut(&mut command.action)
                .into_iter()
                .for_each(|term| term.collect_vars(&mut live));
        }
    }
    let mut done = 0;
    while let Some(var) = live.get_index(done) {
        assigned.get(var).into_iter().flatten().for_each(|term| term.collect_vars(&mut live));
        done += 1;
    }
    retain_variables(procedure, |var| live.contains(var));
}

fn retain_variables(procedure: &mut Procedure, is_kept: impl Fn(&Var) -> bool) {
    for command in &mut procedure.commands {
        match &mut command.action {
            Action::Do(Operation::Assign(values), _) => {
                values.retain(|(var, term)| is_kept(var) && term.as_var() != Some(var));
            }
            Action::Do(Operation::Choose(vars), _) => vars.retain(&is_kept),
            _ => {}
        }
    }
}

fn successors_mut(action: &mut Action) -> Vec<&mut Point> {
    match action {
        Action::Do(_, next) => vec![next],
        Action::Branch(cases) => cases.iter_mut().map(|case| &mut case.1).collect(),
        Action::Switch(_, cases) => cases.iter_mut().map(|case| &mut case.1).collect(),
        Action::Call(call) => call.resumptions.iter_mut().map(|it| &mut it.1).collect(),
        Action::Leave(..) | Action::Fail(_) | Action::Stop => Vec::new(),
    }
}

fn terms_mut(action: &mut Action) -> Vec<&mut Term> {
    match action {
        Action::Do(Operation::Assign(values), _) => values.iter_mut().map(|it| &mut it.1).collect(),
        Action::Do(Operation::Load(_, place), _) => vec![&mut place.cell.address],
        Action::Do(Operation::Store(place, value), _) => vec![&mut place.cell.address, value],
        Action::Do(Operation::Allocate(_, _, terms), _) | Action::Leave(_, terms) => {
            terms.iter_mut().collect()
        }
        Action::Do(Operation::Free(cell), _) | Action::Switch(cell, _) => vec![&mut cell.address],
        Action::Branch(cases) => cases.iter_mut().map(|case| &mut case.0).collect(),
        Action::Call(call) => call.arguments.iter_mut().collect(),
        Action::Do(..) | Action::Fail(_) | Action::Stop => Vec::new(),
    }
}
