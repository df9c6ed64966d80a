//! Reads folds off the predicates that define them, such as `len`, `count` or `sorted`.
//!
//! A fold is only a guess at something worth observing, so a wrong reading does no harm.

use hornpipe_logic::{
    Atom, Binder, Clause, Function, FunctionId, Int, Kind, Op, PredicateId, Sort, Term,
    simplify_formula,
};
use itertools::Itertools;
use rustc_hash::FxHashMap;

use super::observe::Observers;
use crate::draft::Draft;
use crate::formula::{Purpose, Reducer, Role};

/// How many folds are read for one system.
const MOST_FOLDS: usize = 8;

/// How a predicate is read as a function.
#[derive(Clone)]
struct Reading {
    function: FunctionId,
    /// The positions of the folded value and, if there is one, of an index.
    inputs: Vec<usize>,
    /// The position of the result. Without one, the function says whether the predicate holds.
    output: Option<usize>,
}

impl Reading {
    fn inputs(&self, arguments: &[Term]) -> Vec<Term> {
        self.inputs.iter().map(|position| arguments[*position].clone()).collect()
    }

    /// What an atom says of the function.
    fn formula(&self, arguments: &[Term]) -> Term {
        let result = self.output.map_or(true.into(), |position| arguments[position].clone());
        result.equals(&Term::app(
            Op::Call(self.function),
            self.inputs(arguments),
            result.sort().clone(),
        ))
    }
}

/// The ways to read a predicate with one datatype and at most two numbers as parameters.
fn readings(parameters: &[Binder], function: FunctionId) -> Vec<Reading> {
    let (values, others): (Vec<_>, Vec<_>) = (0..parameters.len())
        .partition(|position| matches!(parameters[*position].sort, Sort::Data(_)));
    let reading = |output: Option<usize>| {
        let indices =
            others.iter().copied().filter(|position| Some(*position) != output).collect_vec();
        let fits = values.len() == 1
            && indices.len() <= 1
            && indices.iter().all(|position| parameters[*position].sort == Sort::Int)
            && output
                .is_none_or(|position| matches!(parameters[position].sort, Sort::Int | Sort::Bool));
        fits.then(|| Reading { function, inputs: [&values[..], &indices].concat(), output })
    };
    others.iter().rev().copied().map(Some).chain([None]).filter_map(reading).collect()
}

impl Draft {
    /// Observes the folds that predicates define. Where a predicate plainly agrees with its fold,
    /// its uses say so.
    pub(super) fn add_defined_folds(&mut self, observers: &mut Observers) {
        let occurrences = self.occurrences();
        let mut known: FxHashMap<PredicateId, Reading> = FxHashMap::default();
        let (limit, mut agreeing) = (observers.functions.len() + MOST_FOLDS, Vec::new());
        for id in self.bottom_up().into_iter().flatten() {
            let rules =
                occurrences[id].heads.iter().map(|place| &self.rules[*place].clause).collect_vec();
            let next = observers.functions.next_idx();
            let found = readings(self.parameters(id), next).into_iter().find_map(|reading| {
                known.insert(id, reading);
                self.read_function(id, &rules, &known).filter(|_| next < limit)
            });
            let Some((function, reading)) = found.zip(known.remove(&id)) else { continue };
            let function = self
                .same_function(&function, observers)
                .unwrap_or_else(|| add(function, observers));
            known.insert(id, Reading { function, ..reading });
            agreeing.push(id);
            let meaning = |atom: &Atom| {
                agreeing
                    .contains(&atom.predicate)
                    .then(|| known[&atom.predicate].formula(&atom.arguments))
            };
            if !rules.iter().all(|rule| self.plainly_holds(rule, meaning, &observers.functions)) {
                agreeing.pop();
            }
        }
        let strengthened = agreeing.into_iter().map(|id| {
            let guard = known[&id].formula(&Binder::vars(self.parameters(id), 0));
            self.derive(id, guard, self.select(id, |_| true))
        });
        let strengthened = strengthened.collect();
        self.replace(strengthened);
    }

    /// The function that the rules of `id` compute, if it recurses, and does so structurally.
    fn read_function(
        &self,
        id: PredicateId,
        rules: &[&Clause],
        known: &FxHashMap<PredicateId, Reading>,
    ) -> Option<Function> {
        let reading = &known[&id];
        let parameters = reading
            .inputs
            .iter()
            .map(|position| self.parameters(id)[*position].clone())
            .collect_vec();
        let result = reading
            .output
            .map_or(Sort::Bool, |position| self.parameters(id)[position].sort.clone());
        let mut body = if result == Sort::Bool { false.into() } else { Term::int(0) };
        for rule in rules.iter().rev() {
            let (guard, value) = self.read_case(rule, &parameters, known)?;
            body = contract(&guard).ite(&contract(&value), &body);
        }
        let own =
            Term::app(Op::Call(reading.function), Binder::vars(&parameters, 0), result.clone());
        let property =
            if is_natural(&body, reading.function) { Term::int(0).le(&own) } else { true.into() };
        let function = Function {
            name: self.back.predicates[id].name.clone(),
            parameters,
            result,
            body,
            property,
        };
        let recurses = function.body.calls().iter().any(|(callee, _)| *callee == reading.function);
        (recurses && function.is_structural(reading.function, self.datatypes())).then_some(function)
    }

    /// When `rule` applies and what it yields, in terms of the function's parameters.
    fn read_case(
        &self,
        rule: &Clause,
        parameters: &[Binder],
        known: &FxHashMap<PredicateId, Reading>,
    ) -> Option<(Term, Term)> {
        let mut variables = parameters.to_vec();
        let rule = rule.append_to(&mut variables);
        let head = rule.head.atom()?;
        let reading = &known[&head.predicate];
        let calls = rule
            .body
            .iter()
            .filter_map(|atom| Some(known.get(&atom.predicate)?.formula(&atom.arguments)));
        let inputs =
            Term::all_equal(&Binder::vars(parameters, 0), &reading.inputs(&head.arguments));
        let formula = Term::and([inputs].into_iter().chain(calls).chain([rule.constraint.clone()]));
        let mut value =
            [reading.output.map_or(true.into(), |position| head.arguments[position].clone())];
        let mut roles = vec![Role::Fixed; parameters.len()];
        roles.resize(variables.len(), Role::Replaceable);
        let guard =
            Reducer::new(self.datatypes(), Purpose::Model, roles).reduce(&formula, &mut value);
        let closed = |term: &Term| term.fresh_id() as usize <= parameters.len();
        let [value] = value;
        closed(&value)
            .then(|| (Term::and(guard.conjuncts().iter().filter(|c| closed(c)).cloned()), value))
    }

    /// An earlier function with the same cases.
    fn same_function(&self, function: &Function, observers: &Observers) -> Option<FunctionId> {
        fn redirect(term: &Term, from: FunctionId, to: FunctionId) -> Term {
            let term = term.map_operands(|operand| redirect(operand, from, to));
            match term.as_app() {
                Some((op, operands)) if *op == Op::Call(from) => {
                    Term::app(Op::Call(to), operands.to_vec(), term.sort().clone())
                }
                _ => term,
            }
        }
        let sorts = |f: &Function| {
            f.parameters.iter().map(|p| p.sort.clone()).chain([f.result.clone()]).collect_vec()
        };
        let cases = function.cases(self.datatypes());
        let mut similar = observers
            .functions
            .iter_enumerated()
            .filter(|(_, other)| sorts(other) == sorts(function));
        let (same, _) = similar.find(|(id, other)| {
            let same =
                redirect(&function.body, observers.functions.next_idx(), *id).equals(&other.body);
            cases.iter().all(|case| {
                simplify_formula(&same.instantiate(&case.arguments)).as_bool() == Some(true)
            })
        })?;
        Some(same)
    }
}

/// Observes the function, and the fields that it reads below the top of a value.
fn add(function: Function, observers: &mut Observers) -> FunctionId {
    let arguments = Binder::vars(&function.parameters, 0);
    let observed = observers.by_sort.entry(arguments[0].sort().clone()).or_default();
    observers.indices = observers.indices.max(arguments.len() as u32 - 1);
    function.body.visit(&mut |term| {
        if let Some((op @ Op::Field(..), [inner])) = term.as_app()
            && inner.as_var().is_none()
            && inner.sort() == arguments[0].sort()
            && matches!(term.sort(), Sort::Int | Sort::Bool)
        {
            let field = (
                "field".into(),
                Term::app(op.clone(), vec![arguments[0].clone()], term.sort().clone()),
            );
            if !observed.contains(&field) {
                observed.push(field);
            }
        }
    });
    let call =
        Term::app(Op::Call(observers.functions.next_idx()), arguments, function.result.clone());
    observed.push((function.name.clone(), call));
    observers.functions.push(function)
}

/// Replaces a value that is rebuilt from its own fields by that value, so that a call on the rest
/// of a deep pattern is a call on a field.
fn contract(term: &Term) -> Term {
    let term = term.map_operands(contract);
    let Some((Op::Construct(constructor), fields)) = term.as_app() else { return term };
    let mut owners = fields.iter().zip(0..).map(|(field, index)| match field.as_app()? {
        (op, [owner]) if *op == Op::Field(*constructor, index) => Some(owner),
        _ => None,
    });
    owners.all_equal_value().ok().flatten().unwrap_or(&term).clone()
}

/// Whether the term is plainly not negative, given that calls of `own` are not.
fn is_natural(term: &Term, own: FunctionId) -> bool {
    match term.kind() {
        Kind::Int(value) => *value >= Int::ZERO,
        Kind::App(Op::Call(callee), _) => *callee == own && *term.sort() == Sort::Int,
        Kind::App(Op::Add | Op::Mul, parts) => parts.iter().all(|part| is_natural(part, own)),
        Kind::App(Op::Ite, parts) => parts[1..].iter().all(|part| is_natural(part, own)),
        _ => false,
    }
}
