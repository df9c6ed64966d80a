//! Types as OCaml writes them.

use itertools::Itertools;

use crate::{Type, TypeId, TypeVar, Types};

/// How many parts of a type are shown. Sharing can make a type exponentially long.
const LONGEST: usize = 100;

/// The outermost layer of a type, whose parts are `T`s.
#[derive(Debug)]
pub enum Layer<T> {
    /// A tuple, or `unit`.
    Tuple(Vec<T>),
    /// A function, with what stands before its parameter.
    Arrow(String, T, T),
    /// A variable, or a name with its arguments.
    Named(String, Vec<T>),
}

#[derive(Clone, Copy, PartialEq, PartialOrd)]
enum Tightness {
    Arrow,
    Tuple,
    Application,
}

struct Printer<'a, T> {
    open: &'a mut dyn FnMut(T) -> Layer<T>,
    shown: usize,
}

/// `ty` as text, where `open` gives each layer, from left to right.
pub fn show_type<T>(ty: T, open: &mut dyn FnMut(T) -> Layer<T>) -> String {
    Printer { open, shown: 0 }.show(ty, Tightness::Arrow)
}

impl Types {
    /// `ty` as text, in which `variable` writes each type variable.
    pub fn show(&self, ty: TypeId, mut variable: impl FnMut(TypeVar) -> String) -> String {
        show_type(ty, &mut |ty| {
            let name = match &self[ty] {
                Type::Tuple(parts) => return Layer::Tuple(parts.clone()),
                Type::Arrow(from, to) => return Layer::Arrow(String::new(), *from, *to),
                Type::Var(var) => &variable(*var),
                Type::Int => "int",
                Type::Bool => "bool",
                Type::Char => "char",
                Type::String => "string",
                Type::Float => "float",
                Type::Array(_) => "array",
                Type::Data(data, _) => &self.datatypes[*data].name,
            };
            Layer::Named(name.into(), self[ty].parts())
        })
    }
}

impl<T> Printer<'_, T> {
    fn show(&mut self, ty: T, context: Tightness) -> String {
        self.shown += 1;
        if self.shown > LONGEST {
            return "...".into();
        }
        let enclosed = |text, own| if own < context { format!("({text})") } else { text };
        match (self.open)(ty) {
            Layer::Tuple(parts) if parts.is_empty() => "unit".into(),
            Layer::Tuple(parts) => {
                enclosed(self.list(parts, Tightness::Application, " * "), Tightness::Tuple)
            }
            Layer::Arrow(label, from, to) => {
                let from = self.show(from, Tightness::Tuple);
                let to = self.show(to, Tightness::Arrow);
                enclosed(format!("{label}{from} -> {to}"), Tightness::Arrow)
            }
            Layer::Named(name, arguments) => match arguments.len() {
                0 => name,
                1 => format!("{} {name}", self.list(arguments, Tightness::Application, "")),
                _ => format!("({}) {name}", self.list(arguments, Tightness::Arrow, ", ")),
            },
        }
    }

    fn list(&mut self, types: Vec<T>, context: Tightness, separator: &str) -> String {
        types.into_iter().map(|ty| self.show(ty, context)).join(separator)
    }
}
