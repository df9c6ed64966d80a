//! Refinement types as text, in the notation of Horus's refinements.

use itertools::Itertools;
use serde::{Deserialize, Serialize};

use super::{Polarity, Problem, Slot, Template, Typing};
use crate::{Model, Name, Notation, Sort, Span, System, unused_name};

/// A function or a relation, with a refinement type.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Typed {
    /// Its name.
    pub name: Name,
    /// Where a program binds that name.
    pub span: Option<Span>,
    /// The type.
    pub ty: String,
}

impl Problem {
    /// The relations with their types, given a model of the clauses that came with `typings`.
    pub fn types(
        &self,
        typings: &[Typing],
        polarity: Polarity,
        system: &System,
        model: &Model,
    ) -> Vec<Typed> {
        let reader = Reader { polarity, system, model };
        let types = typings.iter().sorted_by_key(|typing| typing.relation).map(|typing| {
            let parameters = &system.predicates[typing.template.predicate].parameters;
            let mut ghosts = Vec::new();
            for ghost in &parameters[..typing.ghosts] {
                ghosts.push(unused_name(&format!("'{}", ghost.name), &ghosts));
            }
            let name = self.symbols[typing.relation].name.clone();
            Typed { name, span: None, ty: reader.template(&typing.template, ghosts) }
        });
        types.unique().collect()
    }
}

struct Reader<'a> {
    polarity: Polarity,
    system: &'a System,
    model: &'a Model,
}

impl Reader<'_> {
    fn template(&self, template: &Template, mut variables: Vec<String>) -> String {
        let own = &self.system.predicates[template.predicate].parameters[variables.len()..];
        let mut individuals = Vec::new();
        for parameter in own {
            let name = unused_name(&parameter.name, &variables);
            individuals.push(match &parameter.sort {
                Sort::Data(id) => format!("{name}:{}", self.system.datatypes[*id].name),
                Sort::Array(_) => format!("{name}:array"),
                _ => format!("{name}:int"),
            });
            variables.push(name);
        }
        let (datatypes, functions) = (&self.system.datatypes, &self.model.functions);
        let notation = Notation { variables: &variables, datatypes, functions };
        let mut individuals = individuals.into_iter();
        let parameters = template.slots.iter().filter_map(|slot| match slot {
            Slot::Individual => individuals.next(),
            Slot::Relation(inner) => Some(format!("({})", self.template(inner, variables.clone()))),
            Slot::Fixed(Some(term)) => Some(format!("[{}]", notation.show(term))),
            Slot::Fixed(None) => Some("_".into()),
        });
        let formula = &self.model.formulas[template.predicate];
        let bound =
            if self.polarity == Polarity::Success { formula.clone() } else { formula.not() };
        parameters.chain([format!("bool[{}]", notation.show(&bound))]).join(" -> ")
    }
}
