//! Facts about a problem's shape that guide the choice of templates.

use std::rc::Rc;

use hornpipe_logic::hochc::{Expr, ExprKind, HigherSort, Polarity, Problem, Symbol};
use index_vec::{IndexVec, index_vec};
use petgraph::graphmap::DiGraphMap;
use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};

/// How much code one use of a relation may copy.
const COPY_LIMIT: u32 = 2500;
/// Problems above this size copy only small relations, so that their clauses grow linearly.
const LARGE_PROBLEM: usize = 5000;
const COPY_LIMIT_IF_LARGE: u32 = 60;

/// Relations that all depend on each other.
pub(super) struct Component {
    pub(super) members: Vec<Symbol>,
    pub(super) is_recursive: bool,
    /// The size of a copy, with all that it copies in turn; `None` if that is too much.
    pub(super) weight: Option<u32>,
}

pub(super) struct Analysis {
    pub(super) polarity: Polarity,
    pub(super) mentions: IndexVec<Symbol, u32>,
    pub(super) components: FxHashMap<Symbol, Rc<Component>>,
    /// The symbols that matter to some formula. Any other is only passed from call to call.
    pub(super) needed: FxHashSet<Symbol>,
}

impl Analysis {
    pub(super) fn new(problem: &Problem) -> Self {
        let mut mentions = index_vec![0; problem.symbols.len()];
        for root in problem.roots() {
            root.walk(&mut |expr| {
                if expr.kind().children().next().is_none() {
                    expr.free().iter().for_each(|symbol| mentions[*symbol] += 1);
                }
            });
        }
        Self {
            polarity: polarity(problem),
            mentions,
            components: components(problem),
            needed: needed(problem),
        }
    }

    /// The size of what a mention of `symbol` copies.
    pub(super) fn weight(&self, symbol: Symbol) -> u32 {
        self.components.get(&symbol).and_then(|component| component.weight).unwrap_or(0)
    }
}

/// Both polarities are sound. [`Polarity::Failure`] knows the context of each call, but cannot
/// say what a conjunction of relations means; problems in continuation-passing style have none.
fn polarity(problem: &Problem) -> Polarity {
    let (mut conjoins_relations, mut has_checks) = (false, false);
    for root in problem.roots() {
        root.walk(&mut |expr| match expr.kind() {
            ExprKind::And(parts) => {
                let constraints = usize::from(matches!(parts[0].kind(), ExprKind::Constraint(_)));
                conjoins_relations |= parts.len() - constraints > 1;
            }
            ExprKind::Fail(_) => has_checks = true,
            _ => {}
        });
    }
    let mut parameters = problem.symbols.iter().flat_map(|symbol| symbol.sort.parameters());
    if !conjoins_relations && (has_checks || parameters.any(HigherSort::is_relation)) {
        Polarity::Failure
    } else {
        Polarity::Success
    }
}

fn needed(problem: &Problem) -> FxHashSet<Symbol> {
    let mut passed_to = FxHashMap::<Symbol, Vec<Symbol>>::default();
    let mut found = Vec::new();
    let mut pending: Vec<_> = problem.roots().collect();
    while let Some(expr) = pending.pop() {
        match expr.kind() {
            ExprKind::Apply(head, arguments)
                if let Some(callee) = head.as_symbol().and_then(|s| problem.relations.get(&s)) =>
            {
                for (parameter, argument) in callee.unfold().0.iter().zip(arguments) {
                    match argument.as_symbol() {
                        Some(symbol) => passed_to.entry(*parameter).or_default().push(symbol),
                        None => pending.push(argument),
                    }
                }
            }
            kind if kind.children().next().is_none() => found.extend(expr.free()),
            kind => pending.extend(kind.children()),
        }
    }
    let mut needed = FxHashSet::default();
    while let Some(symbol) = found.pop() {
        needed.insert(symbol);
        found.extend(passed_to.remove(&symbol).into_iter().flatten());
    }
    needed
}

fn components(problem: &Problem) -> FxHashMap<Symbol, Rc<Component>> {
    let mut calls = DiGraphMap::<Symbol, (), FxBuildHasher>::default();
    for (relation, definition) in &problem.relations {
        calls.add_node(*relation);
        calls.extend(definition.free().iter().map(|callee| (*relation, *callee)));
    }
    let limit = if problem.size() > LARGE_PROBLEM { COPY_LIMIT_IF_LARGE } else { COPY_LIMIT };
    let mut found = FxHashMap::<Symbol, Rc<Component>>::default();
    // Callees come first.
    for members in petgraph::algo::kosaraju_scc(&calls) {
        let mut weight = 0u32;
        for member in &members {
            problem.relations[member].walk(&mut |expr| {
                let copied = expr.as_symbol().and_then(|symbol| found.get(&symbol)?.weight);
                weight = weight.saturating_add(copied.unwrap_or(1));
            });
        }
        let is_recursive = members.len() > 1 || calls.contains_edge(members[0], members[0]);
        let weight = (weight <= limit).then_some(weight);
        let component = Rc::new(Component { members, is_recursive, weight });
        found.extend(component.members.iter().map(|member| (*member, component.clone())));
    }
    found
}

impl Component {
    /// The parameters of members that, after a call of `entry`, always hold one of the arguments
    /// of that call; each with that argument's position.
    pub(super) fn unchanging(&self, problem: &Problem, entry: Symbol) -> FxHashMap<Symbol, usize> {
        let flows = self.flows(problem);
        let parameters = problem.relations[&entry].unfold().0;
        // `None` says that the parameter varies; one that is absent is not reached yet.
        let mut origins: FxHashMap<Symbol, Option<usize>> =
            parameters.iter().copied().zip((0..).map(Some)).collect();
        let mut changed = true;
        while std::mem::take(&mut changed) {
            for (source, target) in &flows {
                let incoming = match source.map(|source| origins.get(&source)) {
                    Some(None) => continue,
                    Some(Some(origin)) => *origin,
                    None => None,
                };
                let known = origins.get(target).copied();
                let joined = incoming.filter(|_| known.is_none_or(|known| known == incoming));
                changed |= origins.insert(*target, joined) != Some(joined);
            }
        }
        origins.into_iter().filter_map(|(parameter, origin)| Some((parameter, origin?))).collect()
    }

    /// What each call between members gives each parameter: a parameter of the caller, or
    /// something else.
    fn flows(&self, problem: &Problem) -> Vec<(Option<Symbol>, Symbol)> {
        let mut flows = Vec::new();
        for member in &self.members {
            let (own, body) = problem.relations[member].unfold();
            self.visit_calls(body, &[], &mut |callee, arguments| {
                for (position, target) in problem.relations[&callee].unfold().0.iter().enumerate() {
                    let source = arguments.get(position).and_then(Expr::as_symbol);
                    flows.push((source.filter(|source| own.contains(source)), *target));
                }
            });
        }
        flows
    }

    fn visit_calls(&self, expr: &Expr, given: &[Expr], visit: &mut impl FnMut(Symbol, &[Expr])) {
        match expr.kind() {
            ExprKind::Symbol(symbol) if self.members.contains(symbol) => visit(*symbol, given),
            ExprKind::Apply(head, arguments) => {
                self.visit_calls(head, arguments, visit);
                arguments.iter().for_each(|argument| self.visit_calls(argument, &[], visit));
            }
            kind => kind.children().for_each(|child| self.visit_calls(child, &[], visit)),
        }
    }
}
