//! The recursive references of one recursion, by symbolic evaluation of its bodies alone.
//!
//! Nothing is assumed of the arguments, of what is mutable, or of what a call returns, unless the
//! callee is small enough to look into. So the result holds however the recursion is used.

mod expression;
mod pattern;
mod value;

use std::collections::BTreeSet;

use hornpipe_logic::ranking::{Graph, Transition};
use hornpipe_logic::{Binder, Predicate, Term, TracePair};
use rustc_hash::FxHashMap;

use self::value::Value;
use super::quantity::{self, Kind, Quantity, Selector};
use super::{Recursion, definitions, may_be_endless};
use crate::{ConstructorId, ExprId, ExprKind, Program, Type, TypeId, Types, VarId};

/// How the activations of a recursion lead to each other.
#[derive(Clone, Debug)]
pub struct Calls {
    /// A location for each function, and a transition for each recursive reference. If this
    /// terminates, there is no infinite chain of activations.
    pub graph: Graph,
    /// For each transition, which data of its target is a part of which data of its source.
    pub parts: Vec<Vec<TracePair>>,
    /// The same, when what a function yields counts as a part of it. Such parts run out only if the
    /// rest of the program terminates.
    pub yields: Vec<Vec<TracePair>>,
}

impl Calls {
    /// Those of each of `recursions`.
    pub fn of(program: &Program, recursions: &[&Recursion]) -> Vec<Self> {
        Self::evaluate(program, recursions, false)
    }

    /// Like [`Self::of`], but as if nothing were ever assigned. That shows nothing, but its guards
    /// suggest measures that read mutable fields.
    pub fn guess(program: &Program, recursions: &[&Recursion]) -> Vec<Self> {
        Self::evaluate(program, recursions, true)
    }

    fn evaluate(program: &Program, recursions: &[&Recursion], is_guess: bool) -> Vec<Self> {
        let (mut types, definitions) = (program.types.clone(), definitions(program));
        let inputs = program.entries.iter().flat_map(|it| &it.inputs).map(|it| program[it.var].ty);
        let choices = program.exprs.iter().filter(|it| matches!(it.kind, ExprKind::Choose(_)));
        let received: Vec<_> = inputs.chain(choices.map(|it| it.ty)).collect();
        // A function from outside may yield for ever.
        let is_closed = !received.iter().any(|ty| may_be_endless(&types, *ty));
        freeze(program, &received, &mut types);
        let calls = |recursion: &&Recursion| {
            let quantities = quantity::of(program, &mut types, &definitions, recursion);
            let location = |((var, _), quantities): (&(VarId, _), &Vec<Quantity>)| Predicate {
                name: program[*var].name.clone(),
                parameters: quantities.iter().map(Quantity::binder).collect(),
            };
            let locations = recursion.functions.iter().zip(&quantities).map(location).collect();
            let graph = Graph { locations, ..Graph::default() };
            let mut calls = Self { graph, parts: Vec::new(), yields: Vec::new() };
            let outer =
                recursion.functions.iter().flat_map(|it| crate::free_variables(program, it.1));
            let outer: BTreeSet<_> = outer.collect();
            for from in 0..quantities.len() {
                let evaluator = Evaluator {
                    program,
                    types: &mut types,
                    definitions: &definitions,
                    recursion,
                    outer: &outer,
                    quantities: &quantities,
                    from,
                    is_guess,
                    calls: &mut calls,
                    variables: Vec::new(),
                    values: FxHashMap::default(),
                    wholes: FxHashMap::default(),
                    facts: Vec::new(),
                    path: Vec::new(),
                    inlined: Vec::new(),
                    fuel: expression::INLINING_FUEL,
                };
                evaluator.body();
            }
            if !is_closed {
                calls.yields.clone_from(&calls.parts);
            }
            calls
        };
        recursions.iter().map(calls).collect()
    }
}

/// Leaves just those fields mutable that may lie on a cycle or change: the ones that are assigned,
/// the mutable ones of a type that is `received` from outside, and all of a contract's cells.
fn freeze(program: &Program, received: &[TypeId], types: &mut Types) {
    let assigned = program.exprs.iter().filter_map(|expr| match expr.kind {
        ExprKind::SetField { constructor, field, .. } => Some((constructor, field)),
        _ => None,
    });
    let assigned: BTreeSet<_> = assigned.collect();
    for (data, datatype) in types.datatypes.iter_mut_enumerated() {
        let is_described = program.is_described(data);
        let is_it = |ty: &Type| matches!(ty, Type::Data(other, _) if *other == data);
        let is_received = datatype.has_mutable_field()
            && received.iter().any(|ty| program.types.contains(*ty, is_it));
        for (index, constructor) in datatype.constructors.iter_mut().enumerate() {
            for (position, field) in constructor.fields.iter_mut().enumerate() {
                let is_assigned = assigned.contains(&(ConstructorId { data, index }, position));
                field.mutable = is_described || field.mutable && (is_received || is_assigned);
            }
        }
    }
}

/// How a value was got from another.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Link {
    /// Through immutable fields.
    Field,
    /// By a call.
    Call,
}

/// Evaluates the body of one function.
struct Evaluator<'a> {
    program: &'a Program,
    types: &'a mut Types,
    definitions: &'a FxHashMap<VarId, ExprId>,
    recursion: &'a Recursion,
    /// The variables that the recursion uses and does not bind.
    outer: &'a BTreeSet<VarId>,
    quantities: &'a [Vec<Quantity>],
    from: usize,
    is_guess: bool,
    calls: &'a mut Calls,
    /// The variables of the terms, of which the first are the function's quantities.
    variables: Vec<Binder>,
    values: FxHashMap<VarId, Value>,
    /// For the size of a value, that of the value which it was got from.
    wholes: FxHashMap<Term, (Term, Link)>,
    /// What holds of the variables, on any path.
    facts: Vec<Term>,
    /// What holds where the evaluation is.
    path: Vec<Term>,
    /// The functions that are being looked into.
    inlined: Vec<VarId>,
    fuel: usize,
}

impl Evaluator<'_> {
    fn body(mut self) {
        let quantities = &self.quantities[self.from];
        self.variables = quantities.iter().map(Quantity::binder).collect();
        for (quantity, term) in quantities.iter().zip(Binder::vars(&self.variables, 0)) {
            let mut place = self.values.entry(quantity.var).or_default();
            for (Selector::Component(position) | Selector::Field(_, position), _) in &quantity.route
            {
                place = place.part_mut(*position);
            }
            match quantity.kind {
                Kind::Weight => place.weight = Some(term.clone()),
                kind => place.number = Some((kind, term.clone())),
            }
            self.bound(quantity.kind, &term);
        }
        self.evaluate(self.recursion.lambda(self.program, self.from).1);
    }

    /// Notes a recursive reference, and those of its arguments that are known.
    fn refer(&mut self, to: usize, arguments: &[Value]) {
        let parameters = self.recursion.lambda(self.program, to).0;
        let quantities = self.quantities;
        let state = |quantity: &Quantity| {
            let mut value = match parameters.iter().position(|var| *var == quantity.var) {
                Some(position) => arguments.get(position).cloned().unwrap_or_default(),
                None => self.values.get(&quantity.var).cloned().unwrap_or_default(),
            };
            for &(selector, ty) in &quantity.route {
                value = self.select(&value, selector, ty);
            }
            self.number(&value, quantity.kind)
        };
        let target: Vec<_> = quantities[to].iter().map(state).collect();
        let source = Binder::vars(&self.variables[..self.quantities[self.from].len()], 0);
        let [parts, yields] = [false, true].map(|through_calls| {
            let pairs = itertools::iproduct!(self.data(self.from), self.data(to));
            let pair = |(from, to): (usize, usize)| {
                let progress = self.descent(&source[from], &target[to], through_calls)?;
                Some(TracePair { from: from as u32, to: to as u32, progress })
            };
            pairs.filter_map(pair).collect()
        });
        self.calls.parts.push(parts);
        self.calls.yields.push(yields);
        self.calls.graph.transitions.push(Transition {
            from: self.from,
            to,
            source,
            target,
            variables: self.variables.clone(),
            body: Vec::new(),
            constraint: Term::and(self.path.iter().chain(&self.facts).cloned()),
            marked: true,
        });
    }

    /// The positions of the quantities of a function that have parts.
    fn data(&self, function: usize) -> Vec<usize> {
        let has_parts =
            |id: &usize| matches!(self.quantities[function][*id].kind, Kind::Size | Kind::Producer);
        (0..self.quantities[function].len()).filter(has_parts).collect()
    }

    /// Whether `part` is a proper part of `whole`, if it is any part.
    fn descent(&self, whole: &Term, part: &Term, through_calls: bool) -> Option<bool> {
        let within = |part| self.descent(whole, part, through_calls);
        if part == whole {
            return Some(false);
        }
        match (part.as_app(), self.wholes.get(part)) {
            (Some((hornpipe_logic::Op::Ite, [_, a, b])), _) => Some(within(a)? & within(b)?),
            (_, Some((parent, Link::Field))) => within(parent).map(|_| true),
            (_, Some((parent, Link::Call))) if through_calls => within(parent),
            _ => None,
        }
    }
}
