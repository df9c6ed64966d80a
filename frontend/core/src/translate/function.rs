//! Functions and calls.

use std::collections::BTreeSet;

use hornpipe_logic::hochc::{Expr, Symbol};

use super::effects::{Convention, Effect};
use super::formula::{Operand, Point, Step};
use super::path::{Exit, Path};
use super::shapes::Node;
use super::value::{Layout, Value};
use super::{Encoding, Translator};
use crate::free_variables;
use crate::{ExprId, ExprKind, VarId};

impl Translator<'_> {
    /// Makes each function a relation of the problem, with what they capture as first parameters.
    pub(super) fn relations(&mut self, functions: &[(VarId, ExprId)]) {
        let free =
            functions.iter().flat_map(|(_, function)| free_variables(self.program, *function));
        let free = free.filter(|var| functions.iter().all(|(own, _)| own != var));
        let leaves = free.flat_map(|var| self.values[&var].arguments());
        let captured: BTreeSet<_> = leaves.flat_map(|leaf| self.problem.captured(&leaf)).collect();
        let captured = Vec::from_iter(captured);
        let mut symbols = Vec::new();
        for &(var, function) in functions {
            let own = self.layouts.of(self.flow.expr(function)).sorts().remove(0);
            let sorts = [self.problem.sort_over(&captured).parameters(), own.parameters()].concat();
            let sort = hornpipe_logic::hochc::HigherSort::relation(sorts);
            let symbol = self.problem.declare(self.program[var].name.clone(), sort);
            self.problem.relations.insert(symbol, Expr::or([]));
            self.values
                .insert(var, Value::Relation(self.problem.call(Expr::symbol(symbol), &captured)));
            self.record_signature(var, function, symbol, &captured);
            symbols.push(symbol);
        }
        for (symbol, &(_, function)) in symbols.into_iter().zip(functions) {
            let (parameters, body) = self.function(function, 0, self.flow.expr(function));
            let definition =
                Expr::lambda([captured.clone(), parameters].concat(), self.formula.build(body));
            self.problem.relations.insert(symbol, definition);
        }
    }

    pub(super) fn closure(&mut self, function: ExprId, name: &str, path: &mut Path) -> Value {
        let (parameters, body) = self.function(function, 0, self.flow.expr(function));
        self.define(name, parameters, body, path)
    }

    /// The relation for what is left of `function` once it has `supplied` of its arguments.
    fn function(&mut self, function: ExprId, supplied: usize, arrow: Node) -> (Vec<Symbol>, Point) {
        let program = self.program;
        let ExprKind::Function(parameters, body) = &program[function].kind else {
            unreachable!("only functions are passed here")
        };
        let parameters = &parameters[supplied..];
        let convention = self.effects.convention(self.flow, arrow);
        let names = parameters.iter().map(|parameter| &*program[*parameter].name);
        self.procedure(&convention, names, |this, arguments, mut path| {
            let taken = arguments.len();
            this.values.extend(parameters.iter().copied().zip(arguments));
            if taken < parameters.len() {
                let (rest, body) = this.function(function, supplied + taken, convention.result);
                return vec![Exit { value: this.define("fun", rest, body, &mut path), path }];
            }
            this.open_regions(this.effects.locals(function), &mut path);
            this.exits(*body, path)
        })
    }

    /// The parameters and formula of a relation that follows `convention`.
    pub(super) fn procedure<'n>(
        &mut self,
        convention: &Convention,
        names: impl Iterator<Item = &'n str>,
        body: impl FnOnce(&mut Self, Vec<Value>, Path) -> Vec<Exit>,
    ) -> (Vec<Symbol>, Point) {
        let (layouts, effect) = (self.layouts, convention.effect);
        let mut symbols = Vec::new();
        let arguments = (convention.parameters.iter().zip(names))
            .map(|(node, name)| self.parameter(name, &layouts.of(*node), &mut symbols))
            .collect();
        let mut path = self.start();
        let start = path.point;
        self.receive_states(&effect.uses, &mut symbols, &mut path);

        let outer = std::mem::take(&mut self.raised);
        let returned = body(self, arguments, path);
        let raised = std::mem::replace(&mut self.raised, outer);
        let raising = effect.raises.then(|| ("raise", layouts.raised(), raised));
        let returning = ("return", layouts.of(convention.result), returned);
        for (name, layout, exits) in raising.into_iter().chain([returning]) {
            let continuation = self.continuation(name, layouts.continuation_sort(layout, effect));
            symbols.push(continuation);
            for Exit { value, path } in exits {
                let states = effect.writes.iter().map(|region| path.store[region].clone());
                self.jump(continuation, &[value].into_iter().chain(states).collect(), &path);
            }
        }
        (symbols, start)
    }

    fn receive_states(
        &mut self,
        regions: &BTreeSet<Node>,
        symbols: &mut Vec<Symbol>,
        path: &mut Path,
    ) {
        for region in regions {
            let name = self.flow.region_name(*region);
            path.store
                .insert(*region, self.parameter(&name, &self.layouts.state(*region), symbols));
        }
    }

    pub(super) fn application(
        &mut self,
        function: ExprId,
        arguments: &[ExprId],
        path: &mut Path,
    ) -> Option<Value> {
        let arguments = self.operands(arguments, path)?;
        if self.is_measuring {
            return self.call_in_measure(function, arguments, path);
        }
        let measured = self.measured(function, &arguments[0]);
        if measured.is_some() && self.layouts.encoding == Encoding::Measured {
            return measured;
        }
        let mut value = self.value(function, path)?;
        let mut node = self.flow.expr(function);
        let mut remaining = arguments.as_slice();
        while !remaining.is_empty() {
            let convention = self.effects.convention(self.flow, node);
            let (given, later) =
                remaining.split_at(convention.parameters.len().min(remaining.len()));
            let applied = value.expr().apply(given.iter().flat_map(Value::arguments));
            if given.len() < convention.parameters.len() {
                return Some(Value::Relation(applied));
            }
            value = self.call(applied, &convention, path);
            (node, remaining) = (convention.result, later);
        }
        // Running a measure all the same lets facts about it be proved by induction.
        if let Some(measured) = measured {
            self.assume(value.agrees_with(&measured), path);
        }
        Some(value)
    }

    fn call(&mut self, applied: Expr, convention: &Convention, path: &mut Path) -> Value {
        let effect = convention.effect;
        let states = effect.uses.iter().flat_map(|region| path.store[region].arguments());
        let applied = applied.apply(states);
        let mut continuations = Vec::new();
        if effect.raises {
            let (handler, exit) = self.resumption("exn", &self.layouts.raised(), effect, path);
            continuations.push(handler);
            self.raised.push(exit);
        }
        let (rest, exit) = self.resumption("r", &self.layouts.of(convention.result), effect, path);
        continuations.push(rest);
        self.formula.close(path.point, Step::Apply(applied, continuations));
        *path = exit.path;
        exit.value
    }

    /// A continuation of `path`, and the start of its body.
    fn resumption(
        &mut self,
        name: &str,
        layout: &Layout,
        effect: &Effect,
        path: &Path,
    ) -> (Operand, Exit) {
        let mut symbols = Vec::new();
        let value = self.parameter(name, layout, &mut symbols);
        let mut path = self.offshoot(path);
        self.receive_states(&effect.writes, &mut symbols, &mut path);
        (Operand::Lambda(symbols, path.point), Exit { value, path })
    }
}
