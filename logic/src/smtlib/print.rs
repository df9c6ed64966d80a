//! Sorts and terms as text.

use itertools::Itertools;
use rustc_hash::FxHashMap;

use super::names::{Namespace, Symbols};
use crate::{Atom, Binder, DatatypeId, Int, Kind, Op, Sort, Term, Var};

pub(super) fn sort_text(sort: &Sort, datatype: &dyn Fn(DatatypeId) -> String) -> String {
    match sort {
        Sort::Bool => "Bool".into(),
        Sort::Int => "Int".into(),
        Sort::Real => "Real".into(),
        Sort::BitVec(width) => format!("(_ BitVec {width})"),
        Sort::Array(sorts) => {
            format!("(Array {} {})", sort_text(&sorts.0, datatype), sort_text(&sorts.1, datatype))
        }
        Sort::Data(id) => datatype(*id),
    }
}

impl Symbols {
    pub(super) fn sort(&self, sort: &Sort) -> String {
        sort_text(sort, &|id| self.sorts[id].clone())
    }
}

/// Prints the terms of one scope.
pub(super) struct Printer<'a> {
    symbols: &'a Symbols,
    namespace: Namespace<'a>,
    variables: FxHashMap<Var, String>,
    /// The scope's variables, as `(name sort) ...`.
    pub(super) binders: Vec<String>,
    text: String,
}

impl<'a> Printer<'a> {
    /// A printer for which variable number `i` is `binders[i]`.
    pub(super) fn new(symbols: &'a Symbols, binders: &[Binder]) -> Self {
        let mut printer = Printer {
            symbols,
            namespace: Namespace::inside(&symbols.globals),
            variables: FxHashMap::default(),
            binders: Vec::new(),
            text: String::new(),
        };
        for (binder, id) in binders.iter().zip(0..) {
            let declaration = printer.bind(Var { id, sort: binder.sort.clone() }, &binder.name);
            printer.binders.push(declaration);
        }
        printer
    }

    fn bind(&mut self, var: Var, wish: &str) -> String {
        let name = self.namespace.fresh(wish);
        let declaration = format!("({name} {})", self.symbols.sort(&var.sort));
        self.variables.insert(var, name);
        declaration
    }

    pub(super) fn term(&mut self, term: &Term) -> String {
        self.write(term);
        std::mem::take(&mut self.text)
    }

    pub(super) fn atom(&mut self, atom: &Atom) -> String {
        self.call(&self.symbols.predicates[atom.predicate], &atom.arguments);
        std::mem::take(&mut self.text)
    }

    fn call<'t>(&mut self, name: &str, operands: impl IntoIterator<Item = &'t Term>) {
        let mut operands = operands.into_iter().peekable();
        if operands.peek().is_none() {
            return self.text.push_str(name);
        }
        self.text.extend(["(", name]);
        for operand in operands {
            self.text.push(' ');
            self.write(operand);
        }
        self.text.push(')');
    }

    fn write(&mut self, term: &Term) {
        match term.kind() {
            Kind::Bool(value) => self.text += &value.to_string(),
            Kind::Int(value) if *value < Int::ZERO => self.text += &format!("(- {})", -value),
            Kind::Int(value) => self.text += &value.to_string(),
            Kind::Var(var) => match self.variables.get(var) {
                Some(name) => self.text += name,
                None => self.text += &format!("v{}", var.id),
            },
            Kind::App(op, operands) => self.application(op, operands, term.sort()),
            Kind::Quantified(quantifier, bound, body) => {
                let shadowed =
                    bound.iter().map(|var| self.variables.remove_entry(var)).collect_vec();
                let binders = bound.iter().map(|var| self.bind(var.clone(), "k")).join(" ");
                let word = quantifier.word();
                self.call(&format!("{word} ({binders})"), [body]);
                self.variables.extend(shadowed.into_iter().flatten());
            }
        }
    }

    fn application(&mut self, op: &Op, operands: &[Term], sort: &Sort) {
        let symbols = self.symbols;
        let name = match (op, operands) {
            (Op::Not, [inner]) if let Some((Op::Le, [a, b])) = inner.as_app() => {
                return self.order(b, a, ["<", ">"]);
            }
            (Op::Le, [a, b]) => return self.order(a, b, ["<=", ">="]),
            (Op::Add, _) => return self.sum(operands),
            (Op::Mul, [factor, a]) if factor.as_int() == Some(&Int::NEG_ONE) => {
                return self.call("-", [a]);
            }
            (Op::Not, _) => "not",
            (Op::And, _) => "and",
            (Op::Or, _) => "or",
            (Op::Ite, _) => "ite",
            (Op::Eq, _) => "=",
            (Op::Le, _) => "<=",
            (Op::Mul, _) => "*",
            (Op::Div, _) => "div",
            (Op::Mod, _) => "mod",
            (Op::Select, _) => "select",
            (Op::Store, _) => "store",
            (Op::ConstArray, _) => &format!("(as const {})", symbols.sort(sort)),
            (Op::Construct(constructor), _) => &symbols.constructors[constructor].builder,
            (Op::Is(constructor), _) => {
                &format!("(_ is {})", symbols.constructors[constructor].name)
            }
            (Op::Field(constructor, field), _) => {
                &symbols.constructors[constructor].selectors[*field as usize]
            }
            (Op::Call(function), _) => &symbols.functions[*function],
            (Op::Theory(spelling), _) => spelling,
        };
        self.call(name, operands);
    }

    /// Writes a comparison with its constant on the right.
    fn order(&mut self, small: &Term, large: &Term, [upwards, downwards]: [&str; 2]) {
        match small.as_int() {
            Some(_) => self.call(downwards, [large, small]),
            None => self.call(upwards, [small, large]),
        }
    }

    /// Writes a sum with its negative parts subtracted.
    fn sum(&mut self, operands: &[Term]) {
        let is_negative = |term: &&Term| {
            let factor = match term.as_app() {
                Some((Op::Mul, [factor, _])) => factor,
                _ => term,
            };
            factor.as_int().is_some_and(|value| *value < Int::ZERO)
        };
        let (negative, positive): (Vec<_>, Vec<_>) = operands.iter().partition(is_negative);
        if negative.is_empty() || positive.is_empty() {
            return self.call("+", operands);
        }
        let first = Term::sum(positive.into_iter().cloned());
        let parts = [first].into_iter().chain(negative.into_iter().map(Term::negated));
        self.call("-", &parts.collect_vec());
    }
}
