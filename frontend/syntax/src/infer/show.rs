//! Types as OCaml writes them, for messages.

use indexmap::IndexSet;
use itertools::Itertools;

use super::{Shape, Store, Ty};
use crate::ocaml::ast::Label;

/// How many parts of a type are shown. Sharing can make a type exponentially long.
const LONGEST: usize = 100;

#[derive(Clone, Copy, PartialEq, PartialOrd)]
enum Tightness {
    Arrow,
    Tuple,
    Application,
}

struct Printer<'s, 'a> {
    store: &'s Store<'a>,
    variables: IndexSet<Ty>,
    shown: usize,
}

impl Store<'_> {
    /// Writes types with one naming of their variables.
    pub(crate) fn show<const N: usize>(&self, types: [Ty; N]) -> [String; N] {
        let mut printer = Printer { store: self, variables: IndexSet::new(), shown: 0 };
        types.map(|ty| {
            printer.shown = 0;
            printer.show(ty, Tightness::Arrow)
        })
    }
}

impl Printer<'_, '_> {
    fn show(&mut self, ty: Ty, context: Tightness) -> String {
        self.shown += 1;
        let (text, tightness) = match self.store.written(ty) {
            _ if self.shown > LONGEST => return "...".to_owned(),
            Shape::Unknown(_) | Shape::Rigid | Shape::Link(_) => return self.variable(ty),
            Shape::Tuple([]) => return "unit".to_owned(),
            Shape::Tuple(parts) => {
                (self.list(parts, Tightness::Application, " * "), Tightness::Tuple)
            }
            Shape::Arrow(label, from, to) => {
                let from = match (label, self.store.written(from)) {
                    (Label::Optional(_), Shape::Named(_, [inner])) => *inner,
                    _ => from,
                };
                let (from, to) =
                    (self.show(from, Tightness::Tuple), self.show(to, Tightness::Arrow));
                (format!("{}{from} -> {to}", label.to_string().trim_matches('~')), Tightness::Arrow)
            }
            Shape::Named(id, arguments) => {
                let name = self.store.declarations[id].name;
                return match arguments {
                    [] => name.to_owned(),
                    [only] => format!("{} {name}", self.show(*only, Tightness::Application)),
                    _ => format!("({}) {name}", self.list(arguments, Tightness::Arrow, ", ")),
                };
            }
        };
        if tightness < context { format!("({text})") } else { text }
    }

    fn list(&mut self, types: &[Ty], context: Tightness, separator: &str) -> String {
        types.iter().map(|ty| self.show(*ty, context)).join(separator)
    }

    fn variable(&mut self, ty: Ty) -> String {
        let (index, _) = self.variables.insert_full(self.store.find(ty));
        let letter = char::from(b'a' + (index % 26) as u8);
        if index < 26 { format!("'{letter}") } else { format!("'{letter}{}", index / 26) }
    }
}
