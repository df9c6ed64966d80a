//! Lets the constructors of a large datatype share the room for their fields.

use indexmap::IndexMap;
use rustc_hash::FxBuildHasher;

use super::Layouts;
use crate::ConstructorId;
use crate::translate::shapes::Node;

/// Up to this many constructors with fields, each has a bay to itself: what is known of a field
/// then needs no cases by the tag.
const MOST_APART: usize = 8;
/// The same for a recursive datatype, where only a bay of its own can show that a constructor is
/// absent.
const MOST_APART_IF_RECURSIVE: usize = 32;

/// A flat value has room for one block in each *bay*, and its tag says which is in use. A summary
/// has one table of elements for each bay.
///
/// Constructors share a bay only if their fields are immutable and have the same nodes and labels.
/// So a block of one of them, with all that is assumed of an arbitrary one, serves as a block of
/// any other.
pub(in crate::translate) struct Bays {
    /// The bay of each constructor.
    positions: Vec<usize>,
    /// The first constructor of each bay.
    pub(in crate::translate) owners: Vec<ConstructorId>,
}

impl Bays {
    pub(super) fn new(layouts: &Layouts, node: Node, is_recursive: bool) -> Self {
        let shapes = &layouts.flow.shapes;
        let with_fields = shapes.constructors(node).filter(|c| !layouts.is_constant(*c));
        let most_apart = if is_recursive { MOST_APART_IF_RECURSIVE } else { MOST_APART };
        let is_crowded = with_fields.count() > most_apart;
        let mut owners = IndexMap::<_, _, FxBuildHasher>::default();
        let positions = shapes.constructors(node).map(|c| {
            let shares = layouts.is_constant(c) || is_crowded && !layouts.is_mutable(c);
            let labels: Vec<_> = shapes.types[c].fields.iter().map(|field| &field.label).collect();
            let bay = owners.entry((layouts.fields(node, c), labels, (!shares).then_some(c)));
            let position = bay.index();
            bay.or_insert(c);
            position
        });
        Self { positions: positions.collect(), owners: owners.into_values().collect() }
    }

    /// The first constructor in the bay of `c`.
    pub(in crate::translate) fn owner(&self, c: ConstructorId) -> ConstructorId {
        self.owners[self.positions[c.index]]
    }

    /// The route from a flat value to its block, if it has the constructor `c`.
    pub(in crate::translate) fn route(&self, c: ConstructorId) -> [usize; 2] {
        [1, self.positions[c.index]]
    }
}
