//! Where the blocks of a datatype that does not recurse are kept.

use indexmap::IndexMap;
use rustc_hash::FxBuildHasher;

use super::Layouts;
use crate::ConstructorId;
use crate::translate::shapes::Node;

/// Up to this many constructors with fields, each has a bay to itself: what is known of a field
/// then needs no cases by the tag.
const MOST_APART: usize = 8;

/// A value has room for one block in each *bay*, and its tag says which is in use.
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
    pub(super) fn new(layouts: &Layouts, node: Node) -> Self {
        let shapes = &layouts.flow.shapes;
        let with_fields = shapes.constructors(node).filter(|c| !layouts.is_constant(*c));
        let is_crowded = with_fields.count() > MOST_APART;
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

    /// The route from a value to its block, if it has the constructor `c`.
    pub(in crate::translate) fn route(&self, c: ConstructorId) -> [usize; 2] {
        [1, self.positions[c.index]]
    }
}
