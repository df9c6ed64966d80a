//! Expressions, along all their paths at once.

use hornpipe_logic::{Sort, Term};
use itertools::Itertools;

use super::value::Value;
use super::{Evaluator, Link};
use crate::termination::quantity::{Kind, Selector};
use crate::termination::{descendants, lambda};
use crate::{
    Arm, Binding, DataId, ExprId, ExprKind, ListFunction, Literal, Origin, Primitive, Type, TypeId,
    TypeVar, VarId,
};

/// How many expressions of other functions one body may look into.
pub(super) const INLINING_FUEL: usize = 600;
/// The most expressions in a function that is looked into.
const LARGEST_INLINED: usize = 80;

/// One of several ways on: what holds along it, and its result.
type Branch = (Term, Value);

impl Evaluator<'_> {
    /// The value of `expr`. The path then holds wherever it returns.
    pub(super) fn evaluate(&mut self, expr: ExprId) -> Value {
        let program = self.program;
        let ty = program[expr].ty;
        match &program[expr].kind {
            ExprKind::Literal(Literal::Int(value)) => Value::new(Kind::Integer, Term::int(*value)),
            ExprKind::Literal(Literal::Bool(value)) => Value::new(Kind::Boolean, (*value).into()),
            ExprKind::Literal(Literal::String(text)) => {
                Value::new(Kind::Length, Term::int(text.len()))
            }
            ExprKind::Var(_) | ExprKind::Function(..) if self.delay(expr, &|_| None) => {
                Value::default()
            }
            ExprKind::Var(var) => self.read(*var, ty),
            ExprKind::Apply(function, arguments) => self.apply(*function, arguments, ty),
            ExprKind::Primitive(primitive, operands) => {
                let operands = self.all(operands);
                self.primitive(*primitive, &operands).unwrap_or_else(|| self.any(ty, None))
            }
            ExprKind::Let(bindings, body) => {
                for (var, value) in bindings.iter().flat_map(Binding::definitions) {
                    let value = self.evaluate(value);
                    self.values.insert(var, value);
                }
                self.evaluate(*body)
            }
            ExprKind::If(condition, yes, no) => {
                let condition = self.evaluate(*condition);
                let condition = self.number(&condition, Kind::Boolean);
                let branches =
                    vec![self.branch(condition.clone(), *yes), self.branch(condition.not(), *no)];
                self.join(branches)
            }
            ExprKind::Tuple(parts) => Value { parts: self.all(parts), ..Value::default() },
            ExprKind::Construct(constructor, fields) => {
                let fields = self.all(fields);
                let size = Value::new(Kind::Size, self.size(*constructor, &fields));
                let is_record = self.types.datatypes[constructor.data].constructors.len() == 1;
                let is_weighed = matches!(&self.types[ty], Type::Data(DataId::LIST, it) if matches!(self.types[it[0]], Type::Data(..)));
                let weight = is_weighed.then(|| self.weight(&fields));
                Value { parts: if is_record { fields } else { Vec::new() }, weight, ..size }
            }
            ExprKind::GetField(block, constructor, field) => {
                let block = self.evaluate(*block);
                self.select(&block, Selector::Field(*constructor, *field), ty)
            }
            ExprKind::Match(subject, arms) => {
                let value = self.evaluate(*subject);
                let branches = self.arms(arms, &value, program[*subject].ty);
                self.join(branches)
            }
            ExprKind::Try(body, arms) => {
                let returns = self.variable(Sort::Bool);
                let mut branches = vec![self.branch(returns.clone(), *body)];
                let exn = self.types.intern(Type::Data(DataId::EXN, vec![]));
                let caught = self.arms(arms, &Value::default(), exn).into_iter();
                branches.extend(
                    caught.map(|(holds, value)| (Term::and([returns.not(), holds]), value)),
                );
                self.join(branches)
            }
            ExprKind::Specified(_, inner) | ExprKind::Guarded(_, inner) => self.evaluate(*inner),
            kind => {
                self.all(&kind.children());
                use ExprKind::{Discard, Exit, Raise, Violate};
                if matches!(kind, Raise(..) | Violate(_) | Discard | Exit) {
                    self.path.push(false.into());
                }
                self.any(ty, None)
            }
        }
    }

    /// Evaluates operands. As any of them may come first, none relies on another's returning.
    fn all(&mut self, operands: &[ExprId]) -> Vec<Value> {
        let (start, mut learnt) = (self.path.len(), Vec::new());
        let value = |operand: &ExprId| {
            let value = self.evaluate(*operand);
            learnt.extend(self.path.drain(start..));
            value
        };
        let values = operands.iter().map(value).collect();
        self.path.extend(learnt);
        values
    }

    fn read(&mut self, var: VarId, ty: TypeId) -> Value {
        if let Some(&definition) = self.definitions.get(&var)
            && let ExprKind::Literal(_) = self.program[definition].kind
        {
            return self.evaluate(definition);
        }
        if !self.values.contains_key(&var) {
            let value = self.any(ty, None);
            self.values.insert(var, value);
        }
        self.values[&var].clone()
    }

    /// Evaluates a function or a recursive reference as if it were called, and says whether `expr`
    /// is one. `whole` gives what the argument at a position is a part of, where that is known.
    fn delay(&mut self, expr: ExprId, whole: &dyn Fn(usize) -> Option<Term>) -> bool {
        let (program, start) = (self.program, self.path.len());
        let callee = self.recursion.position(program, expr);
        let function = callee.map_or(expr, |callee| self.recursion.functions[callee].1);
        let Some((parameters, body)) = lambda(program, function) else { return false };
        let argument = |(position, var): (usize, &VarId)| {
            self.any(program[*var].ty, whole(position).as_ref().map(|it| (it, Link::Field)))
        };
        let arguments = parameters.iter().enumerate().map(argument).collect_vec();
        match callee {
            Some(callee) => self.refer(callee, &arguments),
            None => {
                self.values.extend(parameters.iter().copied().zip(arguments));
                self.evaluate(body);
                self.path.truncate(start);
            }
        }
        true
    }

    fn apply(&mut self, function: ExprId, arguments: &[ExprId], ty: TypeId) -> Value {
        if self.visit_elements(function, arguments) {
            return self.any(ty, None);
        }
        if let Some(callee) = self.recursion.position(self.program, function) {
            let arguments = self.all(arguments);
            self.refer(callee, &arguments);
            return self.any(ty, None);
        }
        let mut values = self.all(&[arguments, &[function]].concat());
        let callee = values.pop().unwrap_or_default();
        self.inline(function, values)
            .unwrap_or_else(|| self.any(ty, callee.identity().map(|whole| (whole, Link::Call))))
    }

    /// The result of a small function from outside the recursion, which so cannot refer to it.
    fn inline(&mut self, function: ExprId, arguments: Vec<Value>) -> Option<Value> {
        let program = self.program;
        let ExprKind::Var(var) = program[function].kind else { return None };
        if let Some(function) = program.list_function(var) {
            return self.list_function(function, &arguments);
        }
        let (parameters, body) = lambda(program, *self.definitions.get(&var)?)?;
        let code = descendants(program, body).take(LARGEST_INLINED).collect_vec();
        let recurs = |expr: &ExprId| match &program[*expr].kind {
            ExprKind::Var(other) => *other == var,
            kind => matches!(kind, ExprKind::Function(..)),
        };
        let is_outside = self.outer.contains(&var) || !self.inlined.is_empty();
        if !is_outside
            || parameters.len() != arguments.len()
            || code.len() >= LARGEST_INLINED.min(self.fuel)
            || self.inlined.contains(&var)
            || code.iter().any(recurs)
        {
            return None;
        }
        self.fuel -= code.len();
        self.values.extend(parameters.iter().copied().zip(arguments));
        self.inlined.push(var);
        let result = self.evaluate(body);
        self.inlined.pop();
        Some(result)
    }

    fn list_function(&mut self, function: ListFunction, lists: &[Value]) -> Option<Value> {
        let mut total = |kind| Term::sum(lists.iter().map(|list| self.number(list, kind)));
        let (length, weight) = (total(Kind::Size), total(Kind::Weight));
        match (function, lists.len()) {
            (ListFunction::Length, 1) => {
                self.bound(Kind::Length, &length);
                Some(Value::new(Kind::Integer, length))
            }
            (ListFunction::Append, 2) | (ListFunction::Reverse, 1) => {
                // It gets a size of its own, as it is no part of what it is made from.
                let size = self.variable(Sort::Int);
                self.facts.push(size.equals(&length));
                Some(Value { weight: Some(weight), ..Value::new(Kind::Size, size) })
            }
            _ => None,
        }
    }

    /// Evaluates a call such as `List.map f l`, and says whether it is one. By the type of the
    /// library's function alone, `f` gets only elements of `l`.
    fn visit_elements(&mut self, function: ExprId, arguments: &[ExprId]) -> bool {
        let program = self.program;
        let ExprKind::Var(var) = program[function].kind else { return false };
        let (parameters, _) = self.arrows(program[var].ty);
        let source =
            |variable: &TypeVar| Some((*variable, self.only_source(*variable, &parameters)?));
        let found = program[var].generalised.iter().find_map(source);
        let is_library =
            program[var].origin == Origin::Library && parameters.len() == arguments.len();
        let Some((element, list)) = found.filter(|_| is_library) else { return false };
        let start = self.path.len();
        let whole = self.evaluate(arguments[list]).identity().cloned();
        for (position, argument) in arguments.iter().enumerate().filter(|it| it.0 != list) {
            self.path.truncate(start);
            let (inner, _) = self.arrows(parameters[position]);
            let is_element =
                inner.iter().map(|ty| self.types[*ty] == Type::Var(element)).collect_vec();
            let whole =
                |position| whole.clone().filter(|_| is_element.get(position) == Some(&true));
            if !self.delay(*argument, &whole) {
                self.evaluate(*argument);
            }
        }
        self.path.truncate(start);
        true
    }

    /// The parameters and the result of a type.
    fn arrows(&self, mut ty: TypeId) -> (Vec<TypeId>, TypeId) {
        let mut parameters = Vec::new();
        while let Type::Arrow(from, to) = self.types[ty] {
            parameters.push(from);
            ty = to;
        }
        (parameters, ty)
    }

    /// The one parameter that supplies values of type `element`, if that is a list of them and
    /// some function among the others takes them.
    fn only_source(&self, element: TypeVar, parameters: &[TypeId]) -> Option<usize> {
        let is_element = |ty: TypeId| self.types[ty] == Type::Var(element);
        let mentions = |ty: TypeId| self.types.contains(ty, |part| *part == Type::Var(element));
        let only_takes = |ty: TypeId| {
            let (inner, result) = self.arrows(ty);
            !mentions(result) && inner.into_iter().all(|ty| is_element(ty) || !mentions(ty))
        };
        let list = parameters.iter().positions(|ty| !only_takes(*ty)).exactly_one().ok()?;
        let is_list = matches!(&self.types[parameters[list]], Type::Data(DataId::LIST, it) if is_element(it[0]));
        (is_list && parameters.iter().filter(|ty| mentions(**ty)).count() > 1).then_some(list)
    }

    fn primitive(&mut self, primitive: Primitive, operands: &[Value]) -> Option<Value> {
        use Primitive::*;
        let numbers: Vec<_> = operands.iter().map(|it| it.number.clone()).collect::<Option<_>>()?;
        let (kind, term) = match (primitive, &numbers[..]) {
            (Not, [(Kind::Boolean, a)]) => (Kind::Boolean, a.not()),
            (Equal, [(Kind::Boolean, a), (Kind::Boolean, b)]) => (Kind::Boolean, a.equals(b)),
            (Identity, [(Kind::Integer, a)])
            | (ArrayLength | StringLength, [(Kind::Length, a)]) => (Kind::Integer, a.clone()),
            (StringSub, [_, _, (Kind::Integer, length)]) => (Kind::Length, length.clone()),
            (
                Opaque(shift @ (crate::Opaque::Asr | crate::Opaque::Lsr)),
                [(_, a), (_, distance)],
            ) => {
                let distance = usize::try_from(distance.as_int()?).ok().filter(|it| *it < 63)?;
                let mut shifted = a.div(&Term::int(hornpipe_logic::Int::ONE << distance));
                if shift == crate::Opaque::Lsr {
                    let any = self.number(&Value::default(), Kind::Integer);
                    shifted = Term::int(0).le(a).ite(&shifted, &any);
                }
                (Kind::Integer, shifted)
            }
            (_, [(Kind::Integer, a), (Kind::Integer, b)]) => {
                let term = self.program.integers.operation(primitive, a, b)?;
                (if *term.sort() == Sort::Bool { Kind::Boolean } else { Kind::Integer }, term)
            }
            _ => return None,
        };
        Some(Value::new(kind, self.named(term)))
    }

    /// Evaluates `expr` where `condition` holds, and comes back to the present path.
    fn branch(&mut self, condition: Term, expr: ExprId) -> Branch {
        let start = self.path.len();
        self.path.push(condition);
        let value = self.evaluate(expr);
        let holds = Term::and(self.path.split_off(start));
        (self.named(holds), value)
    }

    fn arms(&mut self, arms: &[Arm], value: &Value, ty: TypeId) -> Vec<Branch> {
        let mut is_left = Term::from(true);
        let branch = |arm: &Arm| {
            let mut test = self.matches(&arm.pattern, value, ty);
            if let Some(guard) = arm.guard {
                let (_, guard) = self.branch(Term::and([is_left.clone(), test.clone()]), guard);
                test = Term::and([test, self.number(&guard, Kind::Boolean)]);
            }
            let test = self.named(test);
            let branch = self.branch(Term::and([is_left.clone(), test.clone()]), arm.body);
            is_left = self.named(Term::and([is_left.clone(), test.not()]));
            branch
        };
        arms.iter().map(branch).collect()
    }

    /// Goes on along whichever of `branches` is taken. They exclude each other.
    fn join(&mut self, mut branches: Vec<Branch>) -> Value {
        branches.retain(|(holds, _)| holds.as_bool() != Some(false));
        let is_total = matches!(&branches[..], [(a, _), (b, _)] if a.not() == *b);
        if !is_total {
            let any = self.named(Term::or(branches.iter().map(|branch| branch.0.clone())));
            self.path.push(any);
        }
        let last = branches.pop().map(|branch| branch.1).unwrap_or_default();
        branches.iter().rev().fold(last, |rest, (holds, value)| self.merge(holds, value, &rest))
    }
}
