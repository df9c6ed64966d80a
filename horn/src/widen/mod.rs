//! Passes that let an engine find models which it could not express for the given clauses.

mod defined;
mod disequality;
mod folds;
mod observe;
mod pairing;

use std::sync::Arc;

use hornpipe_logic::{Atom, Clause, Function, FunctionId, Sort, System, Term};
use index_vec::IndexVec;
use serde::{Deserialize, Serialize};

use crate::WayBack;
use crate::draft::Draft;
use crate::formula::{Purpose, Reducer, Role};
use crate::way_back::Origin;
use observe::Observers;

/// A richer class of models.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Widening {
    /// Predicates that say that two values of a datatype differ become that constraint. The other
    /// widenings do this too.
    Disequalities,
    /// A value of a datatype is known by its size, its top constructor, and the folds that the
    /// clauses themselves define.
    DefinedFolds,
    /// It is also known by its height, and the first, sum, least and greatest of its elements.
    AllFolds,
    /// Arrays are known by their elements at one arbitrary index.
    OneCell,
    /// Arrays are known by their elements at two arbitrary indices.
    TwoCells,
    /// Predicates that occur together are followed in step. The model has joint facts, which only
    /// check against the very system that was widened.
    Pairs,
}

impl Widening {
    /// Those that may apply to `system`, the most promising first. This only takes a glance.
    pub fn candidates(system: &System) -> Vec<Widening> {
        let sorts = || system.predicates.iter().flat_map(|p| &p.parameters).map(|p| &p.sort);
        let datatypes = sorts().any(|sort| matches!(sort, Sort::Data(_)));
        let fields = system.datatypes.iter().flat_map(|d| &d.constructors).flat_map(|c| &c.fields);
        let arrays =
            sorts().chain(fields.map(|f| &f.sort)).any(|sort| matches!(sort, Sort::Array(_)));
        let nonlinear = system.clauses.iter().any(|clause| clause.body.len() > 1);
        let all = [
            (Widening::DefinedFolds, datatypes),
            (Widening::OneCell, arrays),
            (Widening::AllFolds, datatypes),
            (Widening::Pairs, nonlinear),
            (Widening::TwoCells, arrays),
            (Widening::Disequalities, datatypes),
        ];
        all.into_iter().filter(|(_, possible)| *possible).map(|(widening, _)| widening).collect()
    }
}

/// A simplified system whose models give models of `system`, unless `widening` does not apply.
///
/// Its refutations may be spurious, and do not come back.
pub fn widen(system: &System, widening: Widening) -> Option<(System, WayBack)> {
    let mut draft = Draft::new(system);
    let found_disequalities = draft.interpret_disequalities();
    let applies = match widening {
        Widening::Disequalities => found_disequalities,
        Widening::Pairs => draft.pair(),
        _ => true,
    };
    if !applies {
        return None;
    }
    draft.flatten_datatypes();
    match widening {
        Widening::Disequalities | Widening::Pairs => {}
        Widening::DefinedFolds | Widening::AllFolds => {
            draft.shrink();
            let observers = draft.folds(widening == Widening::AllFolds)?;
            draft.observe(&observers)?;
        }
        Widening::OneCell | Widening::TwoCells => {
            draft.shrink();
            draft.observe(&cells(if widening == Widening::OneCell { 1 } else { 2 }))?;
        }
    }
    let approximate = Arc::new(Origin::Approximate);
    draft.rules.iter_mut().for_each(|rule| rule.origin = approximate.clone());
    Some(draft.simplified())
}

impl Draft {
    /// Whether simplification alone shows `rule` to hold when some of its atoms have a `meaning`.
    fn plainly_holds(
        &self,
        rule: &Clause,
        meaning: impl Fn(&Atom) -> Option<Term>,
        functions: &IndexVec<FunctionId, Function>,
    ) -> bool {
        let denied = rule.head.atom().and_then(&meaning).map(|head| head.not());
        let known = rule.body.iter().filter_map(&meaning).chain([rule.constraint.clone()]);
        let violation = Term::and(known.chain(denied)).unfold(functions);
        let roles = vec![Role::Replaceable; rule.variables.len()];
        Reducer::new(self.datatypes(), Purpose::Model, roles).reduce(&violation, &mut []).as_bool()
            == Some(false)
    }
}

fn cells(indices: u32) -> Observers {
    let mut observers = Observers { indices, ..Observers::default() };
    for sort in [Sort::Int, Sort::Bool].map(|element| Sort::array(Sort::Int, element)) {
        let array = Term::var(0, sort.clone());
        let cell =
            |index| (format!("at{index}").into(), array.select(&Term::var(index, Sort::Int)));
        observers.by_sort.insert(sort, (1..=indices).map(cell).collect());
    }
    observers
}
