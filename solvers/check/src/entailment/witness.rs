//! Checks that an entailment fails.

use std::time::Instant;

use hornpipe_logic::heap::{Block, Definitions, Entailment, Heap, Memory, Witness, variable};
use hornpipe_logic::{Comparison, Op, Term, Value, Var};
use itertools::Itertools;
use rustc_hash::FxHashSet;

use super::arithmetic::Arithmetic;
use super::elimination::solve_for;
use super::rules::require;

type Result<T> = std::result::Result<T, &'static str>;

/// How many rules in a row may be tried without reaching a cell, beyond one for each instance of
/// the goal.
const IDLE_LIMIT: usize = 64;

/// Checks the derivation of the left side step by step, and that no derivation of the right side
/// exists. Where the latter cannot be decided, the witness is rejected.
pub fn check_witness(
    goal: &Entailment,
    witness: &Witness,
    deadline: Instant,
) -> std::result::Result<(), String> {
    require(witness.stack.len() == goal.variables.len(), "each variable needs one value")?;
    check_left(goal, witness)?;
    let arithmetic = Arithmetic::new(deadline);
    let idle_limit = IDLE_LIMIT + goal.right.iter().map(|it| it.instances.len()).max().unwrap_or(0);
    let (definitions, memory) = (&goal.definitions, &witness.memory);
    let search = Search { definitions, memory, arithmetic, idle_limit };
    for case in &goal.right {
        let value = |var: &Var| {
            (!case.exists.contains(var)).then(|| Term::int(witness.stack[var.id as usize]))
        };
        let wanted = case.map(|term| term.substitute(&value));
        require(!search.holds(wanted, &mut Vec::new(), &mut Vec::new())?, "the right side holds")?;
    }
    Ok(())
}

fn number(term: &Term, values: &[i64]) -> Option<i64> {
    match (term.as_var(), term.as_int()) {
        (Some(var), _) => values.get(var.id as usize).copied(),
        (_, Some(value)) => value.try_into().ok(),
        _ => evaluate(term, values)?.as_int()?.try_into().ok(),
    }
}

fn truth(formula: &Term, values: &[i64]) -> Option<bool> {
    match formula.as_app() {
        Some((Op::Not, [inner])) => truth(inner, values).map(|truth| !truth),
        Some((Op::Eq, [a, b]))
            if let (Some(a), Some(b)) = (number(a, values), number(b, values)) =>
        {
            Some(a == b)
        }
        _ => evaluate(formula, values)?.as_bool(),
    }
}

fn evaluate(term: &Term, values: &[i64]) -> Option<Value> {
    term.evaluate_with(&|var| Some(Value::Int((*values.get(var.id as usize)?).into())))
}

/// Goes from the root of the derivation to its leaves, counting how often each step is used.
fn check_left(goal: &Entailment, witness: &Witness) -> Result<()> {
    let Witness { stack, memory, case, premises, steps } = witness;
    let case = goal.left.get(*case).ok_or("there is no such case")?;
    let mut tally = Tally { witness, uses: vec![0; steps.len()], owned: FxHashSet::default() };
    tally.add(case, stack, premises, steps.len(), 1)?;
    let mut values = Vec::new();
    for (position, step) in steps.iter().enumerate().rev() {
        let shape = goal.definitions.shapes.get(step.shape).ok_or("there is no such predicate")?;
        let rule = shape.rules.get(step.rule as usize).ok_or("there is no such rule")?;
        let count = shape.parameters.len() + rule.locals.len();
        values.clear();
        values.extend(step.values.iter());
        require(values.len() == count, "the values do not fit")?;
        tally.add(&rule.body, &values, &step.premises, position, tally.uses[position])?;
    }
    require(tally.owned.len() == memory.len(), "part of the heap is left over")?;
    let mut heights: Vec<i64> = Vec::with_capacity(steps.len());
    for step in steps {
        heights.push(
            step.premises.iter().map(|below| heights[*below as usize] + 1).max().unwrap_or(0),
        );
    }
    let mut labels = case.instances.iter().zip(premises).filter_map(|(instance, premise)| {
        Some((number(instance.label.as_ref()?, stack), heights[*premise as usize]))
    });
    require(labels.all(|(label, height)| label >= Some(height)), "a derivation is too high")
}

struct Tally<'a> {
    witness: &'a Witness,
    uses: Vec<u8>,
    owned: FxHashSet<i64>,
}

impl Tally<'_> {
    /// Accounts for `uses` copies of `heap`, whose instances are derived before step `before`.
    fn add(
        &mut self,
        heap: &Heap,
        values: &[i64],
        premises: &[u32],
        before: usize,
        uses: u8,
    ) -> Result<()> {
        let is = |(term, value): (&Term, i64)| number(term, values) == Some(value);
        require(heap.pure.iter().all(|fact| truth(fact, values) == Some(true)), "a formula fails")?;
        for cell in heap.cells.iter().filter(|_| uses > 0) {
            let address = number(&cell.address, values).filter(|address| *address != 0);
            let found = address.and_then(|address| self.witness.memory.get_key_value(&address));
            let (address, Block { record, fields }) = found.ok_or("a cell is missing")?;
            let is_alike = *record == cell.record && fields.len() == cell.fields.len();
            let mut pairs = cell.fields.iter().zip(fields.iter().copied());
            require(is_alike && pairs.all(is), "a cell has other contents")?;
            require(uses == 1 && self.owned.insert(*address), "a cell is owned twice")?;
        }
        require(premises.len() == heap.instances.len(), "each instance needs one step")?;
        for (instance, premise) in heap.instances.iter().zip(premises) {
            let premise = *premise as usize;
            let step = self.witness.steps[..before].get(premise).ok_or("a step comes too late")?;
            let mut pairs = instance.arguments.iter().zip(step.values.iter());
            require(
                step.shape == instance.shape && pairs.all(is),
                "a step derives something else",
            )?;
            self.uses[premise] = self.uses[premise].saturating_add(uses);
        }
        Ok(())
    }
}

/// Tries every derivation of a formula whose variables are all existential.
struct Search<'a> {
    definitions: &'a Definitions,
    memory: &'a Memory,
    arithmetic: Arithmetic,
    idle_limit: usize,
}

impl Search<'_> {
    /// Whether `wanted` may hold of the cells that are not `used`. `idle` lists what was wanted
    /// since the last cell: a shortest derivation never comes back to any of that.
    fn holds(&self, wanted: Heap, used: &mut Vec<i64>, idle: &mut Vec<Heap>) -> Result<bool> {
        require(!self.arithmetic.is_late(), "the time limit was reached")?;
        require(idle.len() < self.idle_limit, "the right side cannot be decided")?;
        let Some(mut wanted) = solved(wanted).filter(|it| !idle.contains(it)) else {
            return Ok(false);
        };
        if let Some(index) = wanted.cells.iter().position_min_by_key(|it| it.address.fresh_id()) {
            let cell = wanted.cells.remove(index);
            let known = cell.address.as_int().and_then(|address| address.try_into().ok());
            let range = known.map_or(i64::MIN..=i64::MAX, |address| address..=address);
            for (address, block) in self.memory.range(range) {
                if block.record == cell.record && !used.contains(address) {
                    let mut rest = wanted.clone();
                    let contents = [address].into_iter().chain(&block.fields);
                    rest.pure
                        .extend(cell.terms().zip(contents).map(|(a, b)| a.equals(&Term::int(*b))));
                    used.push(*address);
                    if self.holds(rest, used, &mut Vec::new())? {
                        return Ok(true);
                    }
                    used.pop();
                }
            }
            return Ok(false);
        }
        let unknowns = |terms: &[Term]| terms.iter().filter(|term| term.fresh_id() > 0).count();
        let Some(index) = wanted.instances.iter().position_min_by_key(|it| unknowns(&it.arguments))
        else {
            let is_whole = used.len() == self.memory.len();
            return Ok(is_whole && !self.arithmetic.refutes(&Term::and(wanted.pure)));
        };
        idle.push(wanted.clone());
        let fresh = wanted.fresh_id();
        let instance = wanted.instances.remove(index);
        for rule in &self.definitions.shapes[instance.shape].rules {
            let locals = (fresh..).take(rule.locals.len()).map(variable);
            let values = instance.arguments.iter().cloned().chain(locals).collect_vec();
            let mut rest = wanted.clone();
            rest.join(rule.instantiate(&values, instance.label.as_ref()));
            if self.holds(rest, used, idle)? {
                return Ok(true);
            }
        }
        idle.pop();
        Ok(false)
    }
}

/// The formula with its equations substituted, unless it is false.
fn solved(mut wanted: Heap) -> Option<Heap> {
    let solution = |fact: &Term| {
        let equation = Comparison::of(fact)?;
        fact.vars().into_iter().find_map(|var| Some((solve_for(&var, &equation)?, var)))
    };
    while let Some((value, var)) = wanted.pure.iter().find_map(solution) {
        wanted = wanted.map(|term| term.assign(&var, &value));
    }
    let truth = |fact: &Term| fact.as_bool().or_else(|| Comparison::of(fact)?.as_bool());
    wanted.pure.retain(|fact| truth(fact) != Some(true));
    wanted.pure.iter().all(|fact| truth(fact).is_none()).then_some(wanted)
}
