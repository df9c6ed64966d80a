//! Which regions each function touches, and which regions hold at most one cell.
//!
//! A region that neither a function's type nor its free variables lead to is local to each call
//! of that function (Tofte and Talpin's effect masking), so callers need not know of it.

use std::collections::{BTreeMap, BTreeSet};

use rustc_hash::{FxHashMap, FxHashSet};

use super::flow::{Activity, Allocation, Flow, Function};
use super::shapes::Node;
use crate::free_variables;
use crate::{ExprId, Type};

/// What a call may do besides returning.
#[derive(Clone, Default, PartialEq)]
pub(super) struct Effect {
    /// The regions that it reads or writes.
    pub(super) uses: BTreeSet<Node>,
    pub(super) writes: BTreeSet<Node>,
    pub(super) raises: bool,
}

impl Effect {
    fn include(&mut self, other: &Effect) {
        self.uses.extend(&other.uses);
        self.writes.extend(&other.writes);
        self.raises |= other.raises;
    }
}

/// How functions of one node are called: with all the arguments that they take before they act.
pub(super) struct Convention<'a> {
    pub(super) parameters: Vec<Node>,
    pub(super) result: Node,
    pub(super) effect: &'a Effect,
}

#[derive(Default)]
pub(super) struct Effects {
    /// The arrows at which some function's body runs.
    arrows: FxHashMap<Node, Effect>,
    none: Effect,
    locals: FxHashMap<ExprId, BTreeSet<Node>>,
    pub(super) globals: BTreeSet<Node>,
    /// The regions that may hold several cells at once, so that cells need addresses.
    addressed: FxHashSet<Node>,
}

impl Effects {
    pub(super) fn new(flow: &Flow) -> Self {
        let mut effects = Self::default();
        let mut changed = true;
        while std::mem::take(&mut changed) {
            for function in &flow.functions {
                changed |= effects.revise(flow, function);
            }
        }
        effects.globals = effects.whole(flow, &flow.top_level).uses;
        effects.addressed = flow.foreign.iter().map(|region| flow.shapes.find(*region)).collect();
        let functions = flow.functions.iter().map(|f| (&f.activity, &effects.locals[&f.expr]));
        for (activity, own) in functions.chain([(&flow.top_level, &effects.globals)]) {
            let counts = count(flow, &activity.allocations).into_iter();
            let repeated = counts.filter(|(region, count)| *count > 1 || !own.contains(region));
            effects.addressed.extend(repeated.map(|(region, _)| region));
        }
        effects
    }

    /// Adds the function's visible effect to its arrow's, and says whether that grew.
    fn revise(&mut self, flow: &Flow, function: &Function) -> bool {
        let mut effect = self.whole(flow, &function.activity);
        let mut local = BTreeSet::new();
        if !effect.uses.is_empty() {
            let free = free_variables(flow.program, function.expr).into_iter();
            let roots =
                free.map(|var| flow.variable(var)).chain([flow.expr(function.expr), flow.exn]);
            let visible = flow.shapes.reachable(roots, |node| self.at(node).uses.iter().copied());
            (effect.uses, local) = effect.uses.iter().partition(|region| visible.contains(*region));
            effect.writes.retain(|region| visible.contains(region));
        }
        self.locals.insert(function.expr, local);
        let known = self.arrows.entry(flow.shapes.find(function.arrow)).or_default();
        effect.include(known);
        std::mem::replace(known, effect) != *known
    }

    fn whole(&self, flow: &Flow, activity: &Activity) -> Effect {
        let find = |node: &Node| flow.shapes.find(*node);
        let mut effect = Effect {
            uses: activity.reads.iter().chain(&activity.writes).map(find).collect(),
            writes: activity.writes.iter().map(find).collect(),
            raises: activity.raises,
        };
        activity.calls.iter().for_each(|arrow| effect.include(self.at(find(arrow))));
        effect
    }

    pub(super) fn at(&self, arrow: Node) -> &Effect {
        self.arrows.get(&arrow).unwrap_or(&self.none)
    }

    /// The regions that start empty at each call of `function`.
    pub(super) fn locals(&self, function: ExprId) -> &BTreeSet<Node> {
        &self.locals[&function]
    }

    pub(super) fn is_addressed(&self, region: Node) -> bool {
        self.addressed.contains(&region)
    }

    pub(super) fn convention(&self, flow: &Flow, mut arrow: Node) -> Convention<'_> {
        let mut parameters = Vec::new();
        loop {
            parameters.push(flow.shapes.part(arrow, 0));
            let result = flow.shapes.part(arrow, 1);
            if self.arrows.contains_key(&arrow)
                || !matches!(flow.shapes.ty(result), Type::Arrow(..))
            {
                return Convention { parameters, result, effect: self.at(arrow) };
            }
            arrow = result;
        }
    }
}

/// The most cells that one run of these allocations adds to each region.
fn count(flow: &Flow, allocations: &[Allocation]) -> BTreeMap<Node, usize> {
    let mut total = BTreeMap::new();
    for allocation in allocations {
        let mut most = BTreeMap::new();
        match allocation {
            Allocation::One(region) => most.extend([(flow.shapes.find(*region), 1)]),
            Allocation::Either(alternatives) => {
                for (region, count) in alternatives.iter().flat_map(|one| count(flow, one)) {
                    most.insert(region, count.max(most.get(&region).copied().unwrap_or(0)));
                }
            }
        }
        most.into_iter().for_each(|(region, count)| *total.entry(region).or_default() += count);
    }
    total
}
