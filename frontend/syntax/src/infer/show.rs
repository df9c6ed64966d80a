//! Types under inference, for messages.

use hornpipe_core::{Layer, show_type};
use indexmap::IndexSet;

use super::{Shape, Store, Ty};
use crate::ocaml::ast::Label;

impl Store<'_> {
    /// Writes types with one naming of their variables.
    pub(crate) fn show<const N: usize>(&self, types: [Ty; N]) -> [String; N] {
        let mut variables = IndexSet::new();
        types.map(|ty| show_type(ty, &mut |ty| self.layer(ty, &mut variables)))
    }

    fn layer(&self, ty: Ty, variables: &mut IndexSet<Ty>) -> Layer<Ty> {
        match self.written(ty) {
            Shape::Unknown(_) | Shape::Rigid | Shape::Link(_) => {
                Layer::Named(variable(variables.insert_full(self.find(ty)).0), Vec::new())
            }
            Shape::Tuple(parts) => Layer::Tuple(parts.to_vec()),
            Shape::Arrow(label, from, to) => {
                let from = match (label, self.written(from)) {
                    (Label::Optional(_), Shape::Named(_, [inner])) => *inner,
                    _ => from,
                };
                Layer::Arrow(label.to_string().trim_matches('~').into(), from, to)
            }
            Shape::Named(id, arguments) => {
                Layer::Named(self.declarations[id].name.into(), arguments.to_vec())
            }
        }
    }
}

fn variable(index: usize) -> String {
    let letter = char::from(b'a' + (index % 26) as u8);
    if index < 26 { format!("'{letter}") } else { format!("'{letter}{}", index / 26) }
}
