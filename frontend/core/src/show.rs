//! Types as OCaml writes them.

use itertools::Itertools;

use crate::{Type, TypeId, TypeVar, Types};

/// How many parts of a type are shown. Sharing can make a type exponentially long.
const LONGEST: usize = 100;

#[derive(Clone, Copy, PartialEq, PartialOrd)]
enum Tightness {
    Arrow,
    Tuple,
    Application,
}

struct Printer<'a, F> {
    types: &'a Types,
    variable: F,
    shown: usize,
}

impl Types {
    /// `ty` as text, in which `variable` writes each type variable.
    pub fn show(&self, ty: TypeId, variable: impl FnMut(TypeVar) -> String) -> String {
        Printer { types: self, variable, shown: 0 }.show(ty, Tightness::Arrow)
    }
}

impl<F: FnMut(TypeVar) -> String> Printer<'_, F> {
    fn show(&mut self, ty: TypeId, context: Tightness) -> String {
        self.shown += 1;
        let enclosed = |text, own| if own < context { format!("({text})") } else { text };
        match &self.types[ty] {
            _ if self.shown > LONGEST => "...".into(),
            Type::Var(var) => (self.variable)(*var),
            Type::Int => "int".into(),
            Type::Bool => "bool".into(),
            Type::Char => "char".into(),
            Type::String => "string".into(),
            Type::Float => "float".into(),
            Type::Tuple(parts) if parts.is_empty() => "unit".into(),
            Type::Tuple(parts) => {
                enclosed(self.list(parts, Tightness::Application, " * "), Tightness::Tuple)
            }
            Type::Arrow(from, to) => {
                let from = self.show(*from, Tightness::Tuple);
                let to = self.show(*to, Tightness::Arrow);
                enclosed(format!("{from} -> {to}"), Tightness::Arrow)
            }
            Type::Array(element) => self.applied(&[*element], "array"),
            Type::Data(data, arguments) => {
                self.applied(arguments, &self.types.datatypes[*data].name)
            }
        }
    }

    fn applied(&mut self, arguments: &[TypeId], name: &str) -> String {
        match arguments {
            [] => name.into(),
            [only] => format!("{} {name}", self.show(*only, Tightness::Application)),
            _ => format!("({}) {name}", self.list(arguments, Tightness::Arrow, ", ")),
        }
    }

    fn list(&mut self, types: &[TypeId], context: Tightness, separator: &str) -> String {
        types.iter().map(|ty| self.show(*ty, context)).join(separator)
    }
}
