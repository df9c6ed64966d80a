//! Finds values for the variables of a clause by propagation and random choice.
//!
//! It never backtracks: a failed attempt costs a microsecond, so the caller just tries again.

use hornpipe_logic::{Clause, Int, Kind, Op, Sort, Term, Value};

use super::chance::Chance;

/// An attempt in progress. Its methods return `None` on a conflict.
pub(super) struct Instance<'a> {
    clause: &'a Clause,
    values: Vec<Option<Value>>,
    assigned: usize,
    /// Terms with the values that they must have, where it is not yet clear how.
    waiting: Vec<(&'a Term, Value)>,
}

impl<'a> Instance<'a> {
    pub(super) fn new(clause: &'a Clause) -> Self {
        let values = vec![None; clause.variables.len()];
        Instance { clause, values, assigned: 0, waiting: Vec::new() }
    }

    /// The value of `term`, if the choices so far decide it.
    pub(super) fn value(&self, term: &Term) -> Option<Value> {
        term.evaluate_with(&|var| self.values[var.id as usize].clone())
    }

    /// Demands that `term` equal `wanted`.
    pub(super) fn require(&mut self, term: &'a Term, wanted: Value) -> Option<()> {
        match (term.kind(), &wanted) {
            (Kind::Var(var), _) if self.values[var.id as usize].is_none() => {
                self.values[var.id as usize] = Some(wanted);
                self.assigned += 1;
                Some(())
            }
            (Kind::App(Op::Not, parts), Value::Bool(truth)) => {
                self.require(&parts[0], Value::Bool(!truth))
            }
            (Kind::App(Op::And, parts), Value::Bool(true))
            | (Kind::App(Op::Or, parts), Value::Bool(false)) => {
                parts.iter().try_for_each(|part| self.require(part, wanted.clone()))
            }
            (Kind::App(Op::Construct(built), parts), Value::Data(constructor, fields)) => {
                (built == constructor).then_some(())?;
                parts.iter().zip(&**fields).try_for_each(|(p, f)| self.require(p, f.clone()))
            }
            _ => match self.value(term) {
                Some(actual) => (actual == wanted).then_some(()),
                None => self.invert(term, wanted),
            },
        }
    }

    /// Passes the demand on to an operand, if just one is open.
    fn invert(&mut self, term: &'a Term, wanted: Value) -> Option<()> {
        let (op, operands) = term.as_app()?;
        let known: Vec<_> = operands.iter().map(|operand| self.value(operand)).collect();
        let mut open = operands.iter().zip(&known).filter(|(_, value)| value.is_none());
        let (first, alone) = (open.next()?.0, open.next().is_none());
        let mut others = known.iter().flatten();
        match (op, &wanted) {
            (Op::Ite, _) if let Some(Value::Bool(condition)) = known[0] => {
                self.require(&operands[if condition { 1 } else { 2 }], wanted)
            }
            (Op::And | Op::Or, _) if alone => self.require(first, wanted),
            (Op::Eq, Value::Bool(true)) if alone => self.require(first, others.next()?.clone()),
            (Op::Eq, Value::Bool(false))
                if let Some(Value::Bool(other)) = others.clone().next() =>
            {
                self.require(first, Value::Bool(!other))
            }
            (Op::Add, Value::Int(total)) if alone => {
                let rest: Int = others.filter_map(Value::as_int).sum();
                self.require(first, Value::Int(total - rest))
            }
            (Op::Mul, Value::Int(product))
                if let Some(factor) = others.next().and_then(Value::as_int)
                    && !factor.is_zero() =>
            {
                (product % factor).is_zero().then_some(())?;
                self.require(first, Value::Int(product / factor))
            }
            _ => {
                self.waiting.push((term, wanted));
                Some(())
            }
        }
    }

    /// Draws the consequences of all demands.
    pub(super) fn propagate(&mut self) -> Option<()> {
        loop {
            let before = self.assigned;
            for (term, wanted) in std::mem::take(&mut self.waiting) {
                self.require(term, wanted)?;
            }
            if self.assigned == before || self.waiting.is_empty() {
                return Some(());
            }
        }
    }

    /// Makes the remaining choices, and returns a value for each variable.
    pub(super) fn finish(mut self, chance: &mut Chance) -> Option<Vec<Value>> {
        while !self.waiting.is_empty() {
            let (term, wanted) = self.waiting.remove(chance.below(self.waiting.len()));
            self.decide(term, wanted, chance)?;
            self.propagate()?;
        }
        let variables = self.values.into_iter().zip(&self.clause.variables);
        variables.map(|(value, variable)| value.or_else(|| chance.value(&variable.sort))).collect()
    }

    /// Makes one choice that brings a waiting demand closer to being met.
    fn decide(&mut self, term: &'a Term, wanted: Value, chance: &mut Chance) -> Option<()> {
        match (term.as_app()?, &wanted) {
            ((Op::And | Op::Or, parts), _) => {
                let open: Vec<_> = parts.iter().filter(|part| self.value(part).is_none()).collect();
                if !open.is_empty() {
                    return self.require(open[chance.below(open.len())], wanted);
                }
            }
            ((Op::Le, [low, high]), Value::Bool(truth)) => {
                let gap = if *truth { chance.slack() } else { -chance.slack() - Int::ONE };
                let aim = match (self.value(low), self.value(high)) {
                    (Some(Value::Int(low)), None) => Some((high, low + gap)),
                    (None, Some(Value::Int(high))) => Some((low, high - gap)),
                    _ => None,
                };
                // Far from zero, a boundary is only one of the places worth a visit.
                let near = |value: &Int| i8::try_from(value).is_ok();
                if let Some((side, value)) = aim.filter(|aim| near(&aim.1) || chance.below(2) == 0)
                {
                    return self.require(side, Value::Int(value));
                }
            }
            _ => {}
        }
        if self.value(term).is_none() {
            let (variable, sort) = self.open_variable(term, chance)?;
            self.values[variable] = Some(chance.value(&sort)?);
            self.assigned += 1;
        }
        self.require(term, wanted)
    }

    /// A variable without a value, and not one that `term` would define if it had the others.
    fn open_variable(&self, term: &Term, chance: &mut Chance) -> Option<(usize, Sort)> {
        let source = match term.as_app() {
            Some((Op::Eq, [defined, source] | [source, defined]))
                if defined.as_var().is_some() && self.value(source).is_none() =>
            {
                source
            }
            _ => term,
        };
        let mut open = source.vars();
        open.retain(|var| self.values[var.id as usize].is_none());
        let var = open.get_index(chance.below(open.len().max(1)))?;
        Some((var.id as usize, var.sort.clone()))
    }
}
