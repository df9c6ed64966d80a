//! Constructors of terms. They fold constants, and rewrite only by laws that hold in every model.

use dashu_int::ops::{DivEuclid, RemEuclid};
use itertools::Itertools;

use crate::{ConstructorId, Int, Kind, Op, Quantifier, Sort, Term, Var};

impl From<bool> for Term {
    fn from(value: bool) -> Self {
        Term::new(Kind::Bool(value), Sort::Bool)
    }
}

impl From<Var> for Term {
    fn from(var: Var) -> Self {
        let sort = var.sort.clone();
        Term::new(Kind::Var(var), sort)
    }
}

fn raw(op: Op, operands: impl Into<Vec<Term>>, sort: Sort) -> Term {
    Term::new(Kind::App(op, operands.into()), sort)
}

impl Term {
    /// An integer constant.
    pub fn int(value: impl Into<Int>) -> Term {
        Term::new(Kind::Int(value.into()), Sort::Int)
    }

    /// A variable.
    pub fn var(id: u32, sort: Sort) -> Term {
        Var { id, sort }.into()
    }

    /// Applies `op`, whose result has `sort`, through the constructor that simplifies it.
    pub fn app(op: Op, operands: Vec<Term>, sort: Sort) -> Term {
        match (&op, operands.as_slice()) {
            (Op::Not, [a]) => a.not(),
            (Op::And, _) => Term::and(operands),
            (Op::Or, _) => Term::or(operands),
            (Op::Ite, [condition, a, b]) => condition.ite(a, b),
            (Op::Eq, [a, b]) => a.equals(b),
            (Op::Le, [a, b]) => a.le(b),
            (Op::Add, _) => Term::sum(operands),
            (Op::Mul, [a, b]) => a.times(b),
            (Op::Div, [a, b]) => a.div(b),
            (Op::Mod, [a, b]) => a.modulo(b),
            (Op::Select, [array, index]) => array.select(index),
            (Op::Is(constructor), [value]) => value.is(*constructor),
            (Op::Field(constructor, field), [value]) => value.field(*constructor, *field, sort),
            _ => raw(op, operands, sort),
        }
    }

    /// A quantified formula, without the variables that `body` does not use.
    pub fn quantified(quantifier: Quantifier, mut bound: Vec<Var>, body: Term) -> Term {
        let used = body.vars();
        bound.retain(|var| used.contains(var));
        if bound.is_empty() {
            return body;
        }
        Term::new(Kind::Quantified(quantifier, bound, body), Sort::Bool)
    }

    /// The negation.
    pub fn not(&self) -> Term {
        match self.kind() {
            Kind::Bool(value) => (!value).into(),
            Kind::App(Op::Not, operands) => operands[0].clone(),
            _ => raw(Op::Not, [self.clone()], Sort::Bool),
        }
    }

    /// The conjunction.
    pub fn and(operands: impl IntoIterator<Item = Term>) -> Term {
        Self::connect(Op::And, true, operands)
    }

    /// The disjunction.
    pub fn or(operands: impl IntoIterator<Item = Term>) -> Term {
        Self::connect(Op::Or, false, operands)
    }

    fn connect(op: Op, neutral: bool, operands: impl IntoIterator<Item = Term>) -> Term {
        let mut flat = Vec::new();
        for operand in operands {
            match operand.kind() {
                Kind::Bool(value) if *value == neutral => {}
                Kind::Bool(_) => return operand,
                Kind::App(inner, parts) if *inner == op => flat.extend_from_slice(parts),
                _ => flat.push(operand),
            }
        }
        match flat.into_iter().at_most_one() {
            Ok(only) => only.unwrap_or_else(|| neutral.into()),
            Err(many) => raw(op, many.collect_vec(), Sort::Bool),
        }
    }

    /// `self => consequence`
    pub fn implies(&self, consequence: &Term) -> Term {
        Term::or([self.not(), consequence.clone()])
    }

    /// `if self then yes else no`
    pub fn ite(&self, yes: &Term, no: &Term) -> Term {
        match (self.as_bool(), yes.as_bool(), no.as_bool()) {
            (Some(true), ..) => yes.clone(),
            (Some(false), ..) => no.clone(),
            _ if yes == no => yes.clone(),
            (_, Some(true), _) => Term::or([self.clone(), no.clone()]),
            (_, Some(false), _) => Term::and([self.not(), no.clone()]),
            (_, _, Some(true)) => self.implies(yes),
            (_, _, Some(false)) => Term::and([self.clone(), yes.clone()]),
            _ => raw(Op::Ite, [self.clone(), yes.clone(), no.clone()], yes.sort().clone()),
        }
    }

    /// A formula as 0 or 1, and any other term as it is.
    pub fn to_number(&self) -> Term {
        match self.sort() {
            Sort::Bool => self.ite(&Term::int(1), &Term::int(0)),
            _ => self.clone(),
        }
    }

    /// That each of `left` equals the one of `right` at its position.
    pub fn all_equal(left: &[Term], right: &[Term]) -> Term {
        Term::and(left.iter().zip(right).map(|(a, b)| a.equals(b)))
    }

    /// `self = other`
    pub fn equals(&self, other: &Term) -> Term {
        match (self.kind(), other.kind()) {
            _ if self == other => true.into(),
            (Kind::Int(_), Kind::Int(_)) => false.into(),
            (Kind::Bool(true), _) => other.clone(),
            (Kind::Bool(false), _) => other.not(),
            (_, Kind::Bool(_)) => other.equals(self),
            (Kind::App(Op::Construct(c), left), Kind::App(Op::Construct(d), right)) => {
                if c == d {
                    Term::all_equal(left, right)
                } else {
                    false.into()
                }
            }
            _ => raw(Op::Eq, [self.clone(), other.clone()], Sort::Bool),
        }
    }

    /// `self <= other`
    pub fn le(&self, other: &Term) -> Term {
        match (self.as_int(), other.as_int()) {
            (Some(a), Some(b)) => (a <= b).into(),
            _ if self == other => true.into(),
            _ => raw(Op::Le, [self.clone(), other.clone()], Sort::Bool),
        }
    }

    /// `self < other`
    pub fn lt(&self, other: &Term) -> Term {
        other.le(self).not()
    }

    /// The sum, with its constant last.
    pub fn sum(operands: impl IntoIterator<Item = Term>) -> Term {
        let mut constant = Int::ZERO;
        let mut rest = Vec::new();
        for operand in operands {
            let parts = match operand.kind() {
                Kind::App(Op::Add, parts) => parts,
                _ => std::slice::from_ref(&operand),
            };
            for part in parts {
                match part.as_int() {
                    Some(value) => constant += value,
                    None => rest.push(part.clone()),
                }
            }
        }
        if !constant.is_zero() || rest.is_empty() {
            rest.push(Term::int(constant));
        }
        rest.into_iter()
            .exactly_one()
            .unwrap_or_else(|all| raw(Op::Add, all.collect_vec(), Sort::Int))
    }

    /// `self + other`
    pub fn plus(&self, other: &Term) -> Term {
        Term::sum([self.clone(), other.clone()])
    }

    /// `self - other`
    pub fn minus(&self, other: &Term) -> Term {
        if self == other { Term::int(0) } else { self.plus(&other.negated()) }
    }

    /// `-self`
    pub fn negated(&self) -> Term {
        Term::int(-1).times(self)
    }

    /// `self * other`
    pub fn times(&self, other: &Term) -> Term {
        match (self.as_int(), other.kind()) {
            (Some(a), Kind::Int(b)) => Term::int(a * b),
            (None, Kind::Int(_)) => other.times(self),
            (Some(a), _) if a.is_zero() => self.clone(),
            (Some(a), _) if a.is_one() => other.clone(),
            (Some(_), Kind::App(Op::Add, parts)) => Term::sum(parts.iter().map(|p| self.times(p))),
            (Some(_), Kind::App(Op::Mul, parts)) if parts[0].as_int().is_some() => {
                self.times(&parts[0]).times(&parts[1])
            }
            _ => raw(Op::Mul, [self.clone(), other.clone()], Sort::Int),
        }
    }

    /// SMT-LIB's `div`.
    pub fn div(&self, divisor: &Term) -> Term {
        match (self.as_int(), divisor.as_int()) {
            (Some(a), Some(b)) if !b.is_zero() => Term::int(a.div_euclid(b)),
            (_, Some(b)) if b.is_one() => self.clone(),
            _ => raw(Op::Div, [self.clone(), divisor.clone()], Sort::Int),
        }
    }

    /// SMT-LIB's `mod`.
    pub fn modulo(&self, divisor: &Term) -> Term {
        match (self.as_int(), divisor.as_int()) {
            (Some(a), Some(b)) if !b.is_zero() => Term::int(a.rem_euclid(b)),
            _ => raw(Op::Mod, [self.clone(), divisor.clone()], Sort::Int),
        }
    }

    /// OCaml's `/`, which rounds towards zero.
    pub fn truncated_div(&self, divisor: &Term) -> Term {
        Term::int(0).le(self).ite(&self.div(divisor), &self.negated().div(divisor).negated())
    }

    /// OCaml's `mod`, which has the sign of the dividend.
    pub fn truncated_mod(&self, divisor: &Term) -> Term {
        Term::int(0).le(self).ite(&self.modulo(divisor), &self.negated().modulo(divisor).negated())
    }

    /// The element of an array at `index`.
    pub fn select(&self, index: &Term) -> Term {
        let mut array = self;
        loop {
            match array.as_app() {
                Some((Op::ConstArray, [value])) => return value.clone(),
                Some((Op::Store, [rest, at, value])) => match at.equals(index).as_bool() {
                    Some(true) => return value.clone(),
                    Some(false) => array = rest,
                    None => break,
                },
                _ => break,
            }
        }
        let Sort::Array(sorts) = self.sort() else { unreachable!("select is well-sorted") };
        raw(Op::Select, [array.clone(), index.clone()], sorts.1.clone())
    }

    /// The array with `value` at `index`.
    pub fn store(&self, index: &Term, value: &Term) -> Term {
        raw(Op::Store, [self.clone(), index.clone(), value.clone()], self.sort().clone())
    }

    /// The array that holds `value` everywhere.
    pub fn const_array(index: Sort, value: &Term) -> Term {
        raw(Op::ConstArray, [value.clone()], Sort::array(index, value.sort().clone()))
    }

    /// A constructor applied to its fields.
    pub fn construct(constructor: ConstructorId, fields: Vec<Term>) -> Term {
        raw(Op::Construct(constructor), fields, Sort::Data(constructor.datatype))
    }

    /// Whether the value was built by `constructor`.
    pub fn is(&self, constructor: ConstructorId) -> Term {
        match self.as_app() {
            Some((Op::Construct(actual), _)) => (*actual == constructor).into(),
            _ => raw(Op::Is(constructor), [self.clone()], Sort::Bool),
        }
    }

    /// A field, of sort `sort`, of a value built by `constructor`.
    pub fn field(&self, constructor: ConstructorId, field: u32, sort: Sort) -> Term {
        match self.as_app() {
            Some((Op::Construct(c), fields)) if *c == constructor => fields[field as usize].clone(),
            _ => raw(Op::Field(constructor, field), [self.clone()], sort),
        }
    }
}
