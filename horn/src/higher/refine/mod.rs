//! Type checking against templates, which leaves first-order clauses as its side conditions.
//!
//! The walk is a partial evaluator: a relation stays a closure, and is unfolded where it is
//! applied, until it is given a template. From then on, only its type is known.

mod templates;

use std::borrow::Cow;
use std::collections::VecDeque;

use hornpipe_logic::hochc::{Expr, ExprKind, HigherSort, Polarity, Problem, Slot, Symbol, Typing};
use hornpipe_logic::{Atom, CheckId, Head, VarSet};
use rustc_hash::FxHashMap;

use super::analysis::Analysis;
use super::clauses::Clauses;
use super::context::Context;
use super::spread::Spreads;
use super::value::{Env, Typed, Value};
use super::{Policy, Refinement};

/// The label of queries that come from the goal itself and not from a check.
const GOAL: CheckId = CheckId::from_raw_unchecked(0);
/// A formula that can hold in more ways than this is named by a predicate.
const CASE_LIMIT: usize = 6;

pub(super) struct Refiner<'a> {
    problem: &'a Problem,
    policy: Policy,
    analysis: Analysis,
    clauses: Clauses,
    spreads: Spreads,
    typings: Vec<Typing>,
    /// The types that serve all uses of a relation.
    general: FxHashMap<Symbol, Value>,
    /// Definitions that are still to be checked against their types.
    pending: VecDeque<(Value, Value)>,
    /// Steps left until copying stops, since the weights only estimate its cost.
    fuel: usize,
}

impl<'a> Refiner<'a> {
    pub(super) fn new(problem: &'a Problem, policy: Policy) -> Self {
        Self {
            problem,
            policy,
            analysis: Analysis::new(problem),
            clauses: Clauses::new(problem.datatypes.clone()),
            spreads: Spreads::default(),
            typings: Vec::new(),
            general: FxHashMap::default(),
            pending: VecDeque::new(),
            fuel: if policy == Policy::Modular { 0 } else { 10_000 + 3 * problem.size() },
        }
    }

    pub(super) fn run(mut self) -> Refinement {
        for case in self.cases(&self.problem.goal, &Env::default(), vec![], Context::default()) {
            self.clauses.require(&case, Head::False(GOAL));
        }
        while let Some((definition, ty)) = self.pending.pop_front() {
            let Value::Typed(ty) = ty else { unreachable!("only types are queued") };
            self.check(&definition, &ty, Context::default());
        }
        let polarity = self.analysis.polarity;
        Refinement { system: self.clauses.system, typings: self.typings, polarity }
    }

    /// Extensions of `context` that cover every way in which `expr arguments` can hold.
    fn cases(
        &mut self,
        mut expr: &Expr,
        env: &Env,
        mut arguments: Vec<Value>,
        mut context: Context,
    ) -> Vec<Context> {
        let mut env = Cow::Borrowed(env);
        // Bindings nest as deeply as a program is long, so they must not take stack.
        loop {
            self.fuel = self.fuel.saturating_sub(1);
            expr = match expr.kind() {
                ExprKind::Apply(head, given) => {
                    arguments.splice(..0, given.iter().map(|given| env.value(given)));
                    head
                }
                ExprKind::Lambda(parameters, body) => {
                    for (parameter, argument) in parameters.iter().zip(arguments.drain(..)) {
                        let value = self.share(*parameter, argument, &mut context);
                        env.to_mut().insert(*parameter, value);
                    }
                    context = self.shorten(context, body, &env);
                    body
                }
                ExprKind::Exists(bound, body) => {
                    for symbol in bound {
                        env.to_mut().insert(*symbol, self.witness(*symbol));
                    }
                    body
                }
                ExprKind::Individual(_) => unreachable!("the problem is well-sorted"),
                ExprKind::Constraint(constraint) => {
                    let constraint = env.term(constraint);
                    match constraint.as_bool() {
                        Some(false) => return vec![],
                        Some(true) => {}
                        None => context.assume(constraint),
                    }
                    return vec![context];
                }
                ExprKind::Fail(check) => {
                    self.clauses.require(&context, Head::False(*check));
                    return vec![];
                }
                ExprKind::Symbol(symbol) => {
                    return match env.get(*symbol) {
                        Some(value) => self.apply(value, arguments, context),
                        None => self.call(*symbol, arguments, context),
                    };
                }
                ExprKind::And(parts) => return self.conjunction(parts, &env, context),
                ExprKind::Or(parts) => {
                    let context = self.shorten(context, expr, &env);
                    return self.disjunction(parts, &env, &context);
                }
            };
        }
    }

    fn witness(&mut self, symbol: Symbol) -> Value {
        let declared = &self.problem.symbols[symbol];
        match &declared.sort {
            HigherSort::First(sort) => {
                Value::Individual(self.clauses.variable(declared.name.clone(), sort.clone()))
            }
            HigherSort::Relation(_) => Value::Top,
        }
    }

    fn conjunction(&mut self, parts: &[Expr], env: &Env, context: Context) -> Vec<Context> {
        parts.iter().fold(vec![context], |cases, part| {
            cases.into_iter().flat_map(|case| self.cases(part, env, vec![], case)).collect()
        })
    }

    fn disjunction(&mut self, parts: &[Expr], env: &Env, context: &Context) -> Vec<Context> {
        let first_local = self.clauses.variable_count();
        let cases: Vec<_> =
            parts.iter().flat_map(|part| self.cases(part, env, vec![], context.clone())).collect();
        if cases.len() <= CASE_LIMIT {
            return cases;
        }
        let mut outer = VarSet::default();
        cases.iter().for_each(|case| case.collect_vars(&mut outer));
        outer.retain(|var| var.id < first_local);
        vec![self.clauses.join(&cases, outer)]
    }

    /// Names a long context. That needs all that follows it to be in `rest`, which is so when no
    /// relations are conjoined.
    fn shorten(&mut self, context: Context, rest: &Expr, env: &Env) -> Context {
        if self.analysis.polarity == Polarity::Success || !context.is_long() {
            return context;
        }
        let (mut live, mut known) = (VarSet::default(), VarSet::default());
        env.value(rest).collect_vars(&mut live);
        context.collect_vars(&mut known);
        live.retain(|var| known.contains(var));
        self.clauses.join(&[context], live)
    }

    fn apply(&mut self, relation: &Value, arguments: Vec<Value>, context: Context) -> Vec<Context> {
        match relation {
            Value::Individual(_) => unreachable!("the problem is well-sorted"),
            Value::Closure(closure) => self.cases(&closure.expr, &closure.env, arguments, context),
            Value::Typed(typed) => self.apply_typed(typed, &arguments, context),
            Value::Top => vec![context],
        }
    }

    fn apply_typed(&mut self, ty: &Typed, arguments: &[Value], context: Context) -> Vec<Context> {
        let mut scope = ty.scope.clone();
        for (slot, argument) in ty.template.slots.iter().zip(arguments) {
            if let (Slot::Individual, Value::Individual(term)) = (slot, argument) {
                scope.push(term.clone());
            }
        }
        let atom = Atom { predicate: ty.template.predicate, arguments: scope.clone() };
        let cases = match self.analysis.polarity {
            Polarity::Success => vec![context.clone().with(atom)],
            Polarity::Failure => {
                self.clauses.require(&context, Head::Atom(atom));
                vec![]
            }
        };
        for (slot, argument) in ty.template.slots.iter().zip(arguments) {
            if let Slot::Relation(template) = slot {
                let expected = Typed { template: template.clone(), scope: scope.clone() };
                self.check(argument, &expected, context.clone());
            }
        }
        cases
    }

    /// Requires that `relation` has the type `ty` wherever `context` holds.
    fn check(&mut self, relation: &Value, ty: &Typed, context: Context) {
        let written = match relation {
            Value::Typed(actual)
                if actual.template.predicate == ty.template.predicate
                    && actual.scope == ty.scope =>
            {
                return;
            }
            Value::Closure(closure) => closure.expr.unfold().0,
            _ => &[],
        };
        let predicate = ty.template.predicate;
        let mut scope = ty.scope.clone();
        let mut individuals = FxHashMap::default();
        for (position, slot) in ty.template.slots.iter().enumerate() {
            if let Slot::Individual = slot {
                let declared = &self.clauses.system.predicates[predicate].parameters[scope.len()];
                let name = written.get(position).map(|symbol| &self.problem.symbols[*symbol].name);
                let (name, sort) = (name.unwrap_or(&declared.name).clone(), declared.sort.clone());
                let variable = self.clauses.variable(name, sort);
                individuals.insert(position, variable.clone());
                scope.push(variable);
            }
        }
        let slots = ty.template.slots.iter().enumerate();
        let arguments = slots.filter_map(|(position, slot)| match slot {
            Slot::Individual => individuals.remove(&position).map(Value::Individual),
            Slot::Relation(template) => Some(Value::typed(template.clone(), scope.clone())),
            Slot::Fixed(_) => None,
        });
        let arguments = arguments.collect();
        let atom = Atom { predicate, arguments: scope };
        let (context, head) = match self.analysis.polarity {
            Polarity::Success => (context, Head::Atom(atom)),
            Polarity::Failure => (context.with(atom), Head::False(GOAL)),
        };
        for case in self.apply(relation, arguments, context) {
            self.clauses.require(&case, head.clone());
        }
    }
}
