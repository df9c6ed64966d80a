//! Puts one case of a contract to the model checker.
//!
//! The model checker knows no labels. So each label is given the greatest value that its
//! constraints allow, and a predicate under a label becomes a copy that unfolds only so often.

use std::time::Instant;

use hornpipe_logic::heap::{
    Constant, Definitions, Heap, Query, Role, Rule, Shape, ShapeId, Slot, Snapshot, variable,
};
use hornpipe_logic::{Cause, Comparison, Linear, Term, Var};
use indexmap::IndexSet;
use itertools::Itertools;
use rustc_hash::FxBuildHasher;

use crate::satisfaction::{Extent, Fault, Local, ModelChecker};

/// Where a label starts that nothing bounds. Any above half of it counts as no bound.
pub(super) const UNBOUNDED: i64 = 1 << 40;

/// What is known of the variables of a procedure's contracts.
#[derive(Clone, Debug)]
pub(super) struct Valuation {
    pub(super) values: Vec<Option<Constant>>,
    /// For each variable that is a label, its greatest value.
    pub(super) labels: Vec<i64>,
}

/// One case of a formula, whose variable number `i` is `slots[i]`.
#[derive(Clone, Copy)]
pub(super) struct Case<'a> {
    pub(super) definitions: &'a Definitions,
    pub(super) slots: &'a [Slot],
    pub(super) heap: &'a Heap,
    pub(super) deadline: Instant,
}

/// How a case holds.
pub(super) struct Match {
    /// The addresses of its cells.
    pub(super) footprint: Vec<Constant>,
    /// Values for the free variables that had none.
    pub(super) ghosts: Vec<(Var, Local)>,
}

impl Case<'_> {
    fn is_label(&self, var: &Var) -> bool {
        self.slots[var.id as usize].role == Role::Label
    }

    fn is_order(&self, fact: &Term) -> bool {
        fact.vars().iter().any(|var| self.is_label(var))
    }

    /// Lowers the labels that `may_drop` until the constraints hold, and says whether they do.
    pub(super) fn settle(&self, labels: &mut [i64], may_drop: impl Fn(&Var) -> bool) -> bool {
        let orders = self.heap.pure.iter().filter(|fact| self.is_order(fact));
        let orders = orders.filter_map(Comparison::of).collect_vec();
        // As in the search for shortest paths, only a cycle takes more rounds than there are edges.
        for _ in 0..=orders.len() {
            let mut is_settled = true;
            for form in orders.iter().map(Comparison::form) {
                let excess = value(form, labels);
                if excess > 0 {
                    let lower = form.parts().iter().find(|(_, factor)| factor.is_one());
                    match lower.and_then(|(label, _)| label.as_var()).filter(|it| may_drop(it)) {
                        Some(label) => labels[label.id as usize] -= excess,
                        None => return false,
                    }
                    is_settled = false;
                }
            }
            if is_settled {
                return true;
            }
        }
        false
    }

    /// Whether it holds of `snapshot`, with settled `labels` or else with none.
    pub(super) fn check(
        &self,
        snapshot: &mut Snapshot,
        values: &[Option<Constant>],
        labels: Option<&[i64]>,
        extent: Extent,
    ) -> Result<Result<Match, Fault>, Cause> {
        let vars = self.heap.vars().into_iter().filter(|var| !self.is_label(var));
        let (bound, free): (Vec<_>, Vec<_>) = vars.partition(|it| self.heap.exists.contains(it));
        let (known, ghosts): (Vec<_>, Vec<_>) =
            free.into_iter().partition(|var| values[var.id as usize].is_some());
        let order =
            IndexSet::<_, FxBuildHasher>::from_iter(known.iter().chain(&ghosts).chain(&bound));
        let mut strata = Strata { definitions: self.definitions, wanted: IndexSet::default() };
        let mut body = Heap { exists: Vec::new(), ..self.heap.clone() };
        body.pure.retain(|fact| !self.is_order(fact));
        for instance in &mut body.instances {
            let label = instance.label.take().zip(labels);
            let height = label.map(|(label, labels)| value(&Linear::of(&label), labels));
            instance.shape = strata.of(instance.shape, height.filter(|it| *it < UNBOUNDED / 2));
        }
        let renamed = |var: &Var| Some(variable(order.get_index_of(var)? as u32));
        let body = body.map(|term| term.substitute(&renamed));
        let mut parameters =
            order.iter().map(|it| self.slots[it.id as usize].clone()).collect_vec();
        let rules = vec![Rule { locals: parameters.split_off(known.len()), body }];
        let mut definitions = strata.finish();
        let formula = definitions.shapes.push(Shape { name: "".into(), parameters, rules });
        let arguments = known.iter().flat_map(|var| values[var.id as usize]);
        let arguments = arguments.map(|value| snapshot.value(value)).collect();
        let query = Query { definitions, formula, arguments };
        let fit = ModelChecker::new(&query)?.fit(snapshot, extent, ghosts.len(), self.deadline)?;
        Ok(fit.map(|fit| Match {
            footprint: fit
                .cells
                .iter()
                .map(|it| snapshot.constant(snapshot.address(*it)))
                .collect(),
            ghosts: ghosts.into_iter().zip(fit.locals).collect(),
        }))
    }
}

fn value(form: &Linear, labels: &[i64]) -> i64 {
    let small = |number| i64::try_from(number).expect("constraints on labels only order them");
    let label = |term: &Term| term.as_var().map_or(0, |var| labels[var.id as usize]);
    let parts = form.parts().iter().map(|(term, factor)| small(factor) * label(term));
    small(&form.constant) + parts.sum::<i64>()
}

/// Copies of predicates, each with a bound on the height of its derivations or with none.
struct Strata<'a> {
    definitions: &'a Definitions,
    wanted: IndexSet<(ShapeId, Option<i64>), FxBuildHasher>,
}

impl Strata<'_> {
    fn of(&mut self, shape: ShapeId, height: Option<i64>) -> ShapeId {
        self.wanted.insert_full((shape, height)).0.into()
    }

    fn finish(mut self) -> Definitions {
        let mut made = Definitions::default();
        while let Some(&(shape, height)) = self.wanted.get_index(made.shapes.len()) {
            let mut copy = self.definitions.shapes[shape].clone();
            let least = |rule: &Rule| i64::from(!rule.body.instances.is_empty());
            copy.rules.retain(|rule| height.is_none_or(|height| height >= least(rule)));
            for instance in copy.rules.iter_mut().flat_map(|rule| &mut rule.body.instances) {
                instance.shape = self.of(instance.shape, height.map(|height| height - 1));
            }
            made.shapes.push(copy);
        }
        made
    }
}
