//! The equational part of a model: lemmas by induction, and the instances that each proof uses.

use std::ops::Range;

use index_vec::IndexVec;
use itertools::Itertools;
use serde::{Deserialize, Serialize};

use crate::{
    Binder, ClauseId, ConstructorId, Datatypes, Function, FunctionId, Op, Sort, Term, Var,
};

/// A function whose patterns make more equations than this is not known to be total.
const EQUATION_LIMIT: usize = 512;

/// Why a model satisfies the clauses, in steps for which its functions may be any at all.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Reasons {
    /// Each may use those before it.
    pub lemmas: Vec<Lemma>,
    /// What each clause may use, over its variables.
    pub clauses: IndexVec<ClauseId, Vec<Instance>>,
}

/// A formula that holds for all values of its variables, with its proof.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Lemma {
    /// Variable number `i` is `variables[i]`.
    pub variables: Vec<Binder>,
    /// What holds.
    pub formula: Term,
    /// The induction is on the parts of these variables, lexicographically.
    pub order: Vec<Var>,
    /// What the formula follows from. An instance of the lemma itself is an induction hypothesis.
    pub instances: Vec<Instance>,
}

/// A law, said of particular terms.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Instance {
    /// The law.
    pub law: Law,
    /// A term for each of its variables.
    pub arguments: Vec<Term>,
}

/// Something that holds of all values.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Law {
    /// A call of this function equals its body.
    Definition(FunctionId),
    /// The lemma at this position.
    Lemma(usize),
}

impl Instance {
    /// What it says.
    pub fn formula(&self, functions: &[Function], lemmas: &[Lemma]) -> Term {
        match self.law {
            Law::Definition(id) => {
                let function = &functions[id.index()];
                function
                    .call(id, self.arguments.clone())
                    .equals(&function.body.instantiate(&self.arguments))
            }
            Law::Lemma(position) => lemmas[position].formula.instantiate(&self.arguments),
        }
    }
}

impl Lemma {
    /// The formula at `arguments`, provided that they come before its own variables in its order.
    pub fn hypothesis(&self, arguments: &[Term]) -> Term {
        let is_earlier = self.order.iter().rfold(Term::from(false), |later, var| {
            let (argument, whole) = (&arguments[var.id as usize], var.clone().into());
            Term::or([is_part(argument, &whole), Term::and([argument.equals(&whole), later])])
        });
        is_earlier.implies(&self.formula.instantiate(arguments))
    }
}

/// A formula under which `part`, being selected from `whole`, is a proper part of it.
fn is_part(part: &Term, whole: &Term) -> Term {
    match part.as_app() {
        Some((Op::Field(constructor, _), [owner])) => {
            let within = if owner == whole { true.into() } else { is_part(owner, whole) };
            Term::and([owner.is(*constructor), within])
        }
        _ => false.into(),
    }
}

/// What a function gives on some patterns.
#[derive(Clone, Debug)]
pub struct Equation {
    /// A term of constructors and distinct variables for each parameter.
    pub patterns: Vec<Term>,
    /// The result, over those variables.
    pub value: Term,
}

impl Equation {
    /// An equation for each constructor that `var` may have.
    pub fn split(&self, var: &Var, datatypes: &Datatypes) -> Vec<Equation> {
        let Sort::Data(datatype) = var.sort else { return vec![self.clone()] };
        let first = self.patterns.iter().map(Term::fresh_id).max().unwrap_or(0);
        let case = |constructor: ConstructorId| {
            let fields = Binder::vars(&constructor.lookup(datatypes).fields, first);
            let pattern = Term::construct(constructor, fields);
            let refine = |term: &Term| term.substitute(&|it| (it == var).then(|| pattern.clone()));
            Equation {
                patterns: self.patterns.iter().map(refine).collect(),
                value: refine(&self.value),
            }
        };
        ConstructorId::all(datatype, datatypes).map(case).collect()
    }

    /// A variable that the value takes apart.
    fn inspected(&self) -> Option<Var> {
        let mut found = None;
        self.value.any(&mut |term| {
            if let Some((Op::Is(_) | Op::Field(..), [subject])) = term.as_app() {
                found = subject.as_var().cloned();
            }
            found.is_some()
        });
        found
    }
}

impl Function {
    /// Its call on `arguments`, if it is function number `id`.
    pub fn call(&self, id: FunctionId, arguments: Vec<Term>) -> Term {
        Term::app(Op::Call(id), arguments, self.result.clone())
    }

    /// Its definition as one equation.
    pub fn equation(&self) -> Equation {
        Equation { patterns: Binder::vars(&self.parameters, 0), value: self.body.clone() }
    }

    /// Its definition by patterns, which cover all values and leave no variable to take apart.
    pub fn equations(&self, datatypes: &Datatypes) -> Option<Vec<Equation>> {
        let (mut pending, mut done) = (vec![self.equation()], Vec::new());
        for _ in 0..EQUATION_LIMIT {
            let Some(equation) = pending.pop() else { return Some(done) };
            match equation.inspected() {
                Some(var) => pending.extend(equation.split(&var, datatypes)),
                None => done.push(equation),
            }
        }
        None
    }
}

/// Positions of parameters that shrink, lexicographically, at each call within `group`.
///
/// If there are such, even none, the definitions of the group describe total functions.
pub fn descent(
    functions: &[Function],
    group: Range<usize>,
    datatypes: &Datatypes,
) -> Option<Vec<usize>> {
    let mut calls = Vec::new();
    for function in &functions[group.clone()] {
        for Equation { patterns, value } in function.equations(datatypes)? {
            let within = value.calls().into_iter().filter(|call| group.contains(&call.0.index()));
            calls.extend(within.map(|call| patterns.iter().cloned().zip(call.1).collect_vec()));
        }
    }
    let mut order = Vec::new();
    while let Some(width) = calls.iter().map(Vec::len).min() {
        let keeps = |(pattern, argument): &(Term, Term)| pattern.any(&mut |part| part == argument);
        let shrinks = |pair: &(Term, Term)| pair.0 != pair.1;
        let shrinking = |at: &usize| calls.iter().filter(|call| shrinks(&call[*at])).count();
        let kept = (0..width).rev().filter(|at| calls.iter().all(|call| keeps(&call[*at])));
        let position = kept.filter(|at| shrinking(at) > 0).max_by_key(shrinking)?;
        calls.retain(|call| !shrinks(&call[position]));
        order.push(position);
    }
    Some(order)
}
