//! What exception handlers catch.

use std::collections::BTreeSet;

use crate::{ConstructorId, Pattern};

/// The exceptions that a handler may catch. Any other ends the run where it is raised.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct Caught {
    pub(crate) all: bool,
    pub(crate) constructors: BTreeSet<ConstructorId>,
}

impl Caught {
    /// Adds those that a handler with this pattern may catch.
    pub(crate) fn add(&mut self, pattern: &Pattern) {
        match pattern {
            Pattern::Bind(_, inner) => self.add(inner),
            Pattern::Or(left, right) => [left, right].into_iter().for_each(|side| self.add(side)),
            Pattern::Construct(constructor, _) => self.constructors.extend([*constructor]),
            _ => self.all = true,
        }
    }
}
