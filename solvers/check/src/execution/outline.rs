//! Tells when a run is back in a state that it was in before.

use hornpipe_logic::heap::Constant;
use hornpipe_logic::pointer::Cells;
use indexmap::IndexSet;
use rustc_hash::{FxBuildHasher, FxHashSet};

/// All that a run can find out from some variables, without the names of addresses. Values are
/// only compared, so from states with equal outlines the same commands can follow.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) struct Outline(Vec<Mark>);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
enum Mark {
    Unassigned,
    /// The value that was met after so many others.
    Value(u32),
    /// The next value has a cell of this width, whose fields follow.
    Cell(u32),
    /// The next value has a cell that belongs to a caller.
    Foreign,
    /// The next value has no cell.
    Vacant,
}

impl Outline {
    /// The outline of what `roots` lead to among `cells`, which are some of the `allocated` ones.
    pub(super) fn new(
        roots: impl IntoIterator<Item = Option<Constant>>,
        cells: &Cells,
        allocated: &FxHashSet<Constant>,
    ) -> Self {
        let mut met = IndexSet::<_, FxBuildHasher>::from_iter([Constant::NIL]);
        let meet = |met: &mut IndexSet<_, _>, value| Mark::Value(met.insert_full(value).0 as u32);
        let roots =
            roots.into_iter().map(|it| it.map_or(Mark::Unassigned, |it| meet(&mut met, it)));
        let (mut marks, mut next) = (roots.collect::<Vec<_>>(), 1);
        while let Some(value) = met.get_index(next) {
            next += 1;
            match cells.get(value) {
                Some(fields) => {
                    marks.push(Mark::Cell(fields.len() as u32));
                    marks.extend(fields.iter().map(|field| meet(&mut met, *field)));
                }
                None if allocated.contains(value) => marks.push(Mark::Foreign),
                None => marks.push(Mark::Vacant),
            }
        }
        Self(marks)
    }
}
