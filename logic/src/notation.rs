//! Terms in OCaml's notation, for people to read.

use index_vec::IndexSlice;
use itertools::Itertools;

use crate::{
    Comparison, ConstructorId, Datatypes, Function, FunctionId, Int, Kind, Linear, Op, Relation,
    Sort, Term,
};

/// The names that terms are written with.
#[derive(Clone, Copy)]
pub struct Notation<'a> {
    /// What to write for each variable: a name, or an application such as `length l`.
    pub variables: &'a [String],
    /// The datatypes of the terms.
    pub datatypes: &'a Datatypes,
    /// The functions that they call.
    pub functions: &'a IndexSlice<FunctionId, [Function]>,
}

/// How tightly a piece of text binds, from loose to tight.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Level {
    Binder,
    Or,
    And,
    Comparison,
    Append,
    Cons,
    Sum,
    Product,
    Application,
    Atom,
}

/// `wanted`, with as many primes as keep it apart from the names that are `taken`.
pub fn unused_name(wanted: &str, taken: &[impl AsRef<str>]) -> String {
    let mut name = wanted.to_owned();
    while taken.iter().any(|other| other.as_ref() == name) {
        name.push('\'');
    }
    name
}

/// A term that has no constructor and no call, with these names for its variables.
pub(crate) fn show_plain(variables: &[String], term: &Term) -> String {
    Notation { variables, datatypes: &Datatypes::new(), functions: IndexSlice::new(&[]) }.show(term)
}

impl Notation<'_> {
    /// `term`, so that it can stand beside `&&`.
    pub fn conjunct(&self, term: &Term) -> String {
        self.at(Level::And, term)
    }

    /// `term`, standing alone.
    pub fn show(&self, term: &Term) -> String {
        self.at(Level::Binder, term)
    }

    fn at(&self, needed: Level, term: &Term) -> String {
        let (level, text) = self.write(term);
        if level < needed { format!("({text})") } else { text }
    }

    fn write(&self, term: &Term) -> (Level, String) {
        if let Some(comparison) = Comparison::of(term) {
            return (Level::Comparison, self.comparison(&comparison));
        }
        match term.kind() {
            Kind::Bool(value) => (Level::Atom, value.to_string()),
            Kind::Int(value) => {
                (if *value < Int::ZERO { Level::Sum } else { Level::Atom }, value.to_string())
            }
            Kind::Var(var) => match self.variables.get(var.id as usize) {
                Some(name) if name.contains(' ') => (Level::Application, name.clone()),
                Some(name) => (Level::Atom, name.clone()),
                None => (Level::Atom, format!("z{}", var.id)),
            },
            Kind::Quantified(quantifier, bound, body) => {
                let word = quantifier.word();
                let first = term.fresh_id().max(self.variables.len() as u32);
                let renamed = |position| Term::var(first + position as u32, Sort::Int);
                let body = body.substitute(&|var| {
                    let position = bound.iter().position(|b| b == var)?;
                    Some(Term::var(first + position as u32, var.sort.clone()))
                });
                let names =
                    (0..bound.len()).map(|position| self.show(&renamed(position))).join(" ");
                (Level::Binder, format!("{word} {names}. {}", self.show(&body)))
            }
            Kind::App(op, operands) => self.application(term, op, operands),
        }
    }

    fn application(&self, term: &Term, op: &Op, operands: &[Term]) -> (Level, String) {
        let infix =
            |level, inner, symbol| (level, operands.iter().map(|o| self.at(inner, o)).join(symbol));
        if let Some(written) = self.list_operator(op, operands) {
            return written;
        }
        let function = match (op, operands) {
            (Op::And, _) => return infix(Level::And, Level::And, " && "),
            (Op::Or, _) => return infix(Level::Or, Level::And, " || "),
            (Op::Eq, _) => return infix(Level::Comparison, Level::Append, " = "),
            (Op::Le, _) => return infix(Level::Comparison, Level::Sum, " <= "),
            (Op::Add, _) => {
                let form = Linear::of(term);
                return (Level::Sum, self.sum(form.parts().iter().cloned(), form.constant.clone()));
            }
            (Op::Mul, _) => return infix(Level::Product, Level::Application, " * "),
            (Op::Ite, [test, yes, no]) => {
                let [test, yes, no] = [test, yes, no].map(|part| self.at(Level::Or, part));
                return (Level::Binder, format!("if {test} then {yes} else {no}"));
            }
            (Op::Select, [array, index]) => {
                return (
                    Level::Atom,
                    format!("{}.({})", self.at(Level::Atom, array), self.show(index)),
                );
            }
            // OCaml's own operators round differently.
            (Op::Div, _) => "ediv".into(),
            (Op::Mod, _) => "emod".into(),
            (Op::Not, _) => "not".into(),
            (Op::Ite | Op::Select | Op::Store, _) => "store".into(),
            (Op::ConstArray, _) => "const".into(),
            (Op::Construct(id), _) => id.lookup(self.datatypes).name.to_string(),
            (Op::Is(id), _) => format!("is_{}", id.lookup(self.datatypes).name),
            (Op::Field(id, field), _) => {
                id.lookup(self.datatypes).fields[*field as usize].name.to_string()
            }
            (Op::Call(id), _) => self.functions[*id].name.to_string(),
            (Op::Theory(name), _) => name.to_string(),
        };
        let level = if operands.is_empty() { Level::Atom } else { Level::Application };
        (
            level,
            [function]
                .into_iter()
                .chain(operands.iter().map(|o| self.at(Level::Atom, o)))
                .join(" "),
        )
    }

    /// Writes the operators and tests of lists, and `<>`, as OCaml does.
    fn list_operator(&self, op: &Op, operands: &[Term]) -> Option<(Level, String)> {
        let name = |id: &ConstructorId| &*id.lookup(self.datatypes).name;
        let infix = |level, left, symbol, a: &Term, b: &Term| {
            (level, format!("{} {symbol} {}", self.at(left, a), self.at(level, b)))
        };
        let emptiness = |list: &Term, is_empty: bool| {
            let symbol = if is_empty { "=" } else { "<>" };
            (Level::Comparison, format!("{} {symbol} []", self.at(Level::Append, list)))
        };
        let is_of_lists = |id: &ConstructorId| matches!(name(id), "[]" | "::");
        Some(match (op, operands) {
            (Op::Construct(id), [head, tail]) if name(id) == "::" => match tail.as_app() {
                Some((Op::Construct(_), [])) => (Level::Atom, format!("[{}]", self.show(head))),
                _ => infix(Level::Cons, Level::Sum, "::", head, tail),
            },
            (Op::Call(id), [a, b]) if &*self.functions[*id].name == "@" => match a.as_app() {
                Some((Op::Construct(_), [head, tail]))
                    if matches!(tail.as_app(), Some((Op::Construct(_), []))) =>
                {
                    infix(Level::Cons, Level::Sum, "::", head, b)
                }
                _ => infix(Level::Append, Level::Cons, "@", a, b),
            },
            (Op::Call(id), [list, ..]) => {
                let mut variables = self.variables.to_vec();
                let test = self.functions[*id].element_test(variables.len() as u32, operands)?;
                let element = unused_name("e", &variables);
                variables.push(element.clone());
                let test = Notation { variables: &variables, ..*self }.show(&test);
                let list = self.at(Level::Atom, list);
                (Level::Application, format!("List.for_all (fun {element} -> {test}) {list}"))
            }
            (Op::Field(id, field), [list]) if is_of_lists(id) => {
                let selector = if *field == 0 { "List.hd" } else { "List.tl" };
                (Level::Application, format!("{selector} {}", self.at(Level::Atom, list)))
            }
            (Op::Is(id), [list]) if is_of_lists(id) => emptiness(list, name(id) == "[]"),
            (Op::Not, [denied]) => match denied.as_app()? {
                (Op::Is(id), [list]) if is_of_lists(id) => emptiness(list, name(id) != "[]"),
                (Op::Eq, sides) => (
                    Level::Comparison,
                    sides.iter().map(|it| self.at(Level::Append, it)).join(" <> "),
                ),
                _ => return None,
            },
            _ => return None,
        })
    }

    /// Puts the latest variable on the left, as it is the one that a refinement is about.
    fn comparison(&self, comparison: &Comparison) -> String {
        let form = comparison.form();
        let Some((subject, coefficient)) =
            form.parts().iter().max_by_key(|(term, _)| term.fresh_id())
        else {
            return (comparison.as_bool() == Some(true)).to_string();
        };
        let sign = coefficient.signum();
        let left = self.sum([(subject.clone(), coefficient * &sign)], Int::ZERO);
        let others = form.parts().iter().filter(|(term, _)| term != subject);
        let others = others.map(|(term, coefficient)| (term.clone(), -coefficient * &sign));
        let is_strict = form.constant.is_one();
        let (symbol, constant) = match comparison.relation() {
            Relation::Eq => ("=", form.constant.clone()),
            Relation::Ne => ("<>", form.constant.clone()),
            Relation::Le if is_strict => (if sign.is_one() { "<" } else { ">" }, Int::ZERO),
            Relation::Le => (if sign.is_one() { "<=" } else { ">=" }, form.constant.clone()),
        };
        format!("{left} {symbol} {}", self.sum(others, -constant * &sign))
    }

    /// Writes what is added before what is subtracted.
    fn sum(&self, parts: impl IntoIterator<Item = (Term, Int)>, constant: Int) -> String {
        let parts = parts.into_iter().map(|(term, coefficient)| (Some(term), coefficient));
        let parts =
            parts.chain([(None, constant)]).filter(|(_, coefficient)| !coefficient.is_zero());
        let mut text = String::new();
        for (term, coefficient) in parts.sorted_by_key(|(_, coefficient)| *coefficient < Int::ZERO)
        {
            let size = &coefficient * coefficient.signum();
            text += match (text.is_empty(), size == coefficient) {
                (true, true) => "",
                (true, false) => "-",
                (false, true) => " + ",
                (false, false) => " - ",
            };
            text += &match term {
                None => size.to_string(),
                Some(term) if size.is_one() => self.at(Level::Product, &term),
                Some(term) => format!("{size} * {}", self.at(Level::Product, &term)),
            };
        }
        if text.is_empty() { "0".into() } else { text }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn formulas_read_as_a_person_would_write_them() {
        let variables = ["n".to_owned(), "length l".to_owned(), "r".to_owned()];
        let notation = Notation {
            variables: &variables,
            datatypes: &Datatypes::new(),
            functions: &index_vec::IndexVec::new(),
        };
        let [n, length, r] = [0, 1, 2].map(|id| Term::var(id, Sort::Int));
        let zero = Term::int(0);
        for (term, expected) in [
            (n.minus(&r).le(&zero), "r >= n"),
            (r.lt(&length), "r < length l"),
            (n.equals(&r.plus(&length).plus(&Term::int(2))), "r = n - length l - 2"),
            (Term::int(3).le(&r.times(&Term::int(2))), "r >= 2"),
            (
                Term::and([n.le(&zero).implies(&r.equals(&zero)), r.le(&n)]),
                "(n > 0 || r = 0) && r <= n",
            ),
            (r.modulo(&Term::int(2)).equals(&zero).not(), "emod r 2 <> 0"),
        ] {
            assert_eq!(notation.show(&term), expected);
        }
    }
}
