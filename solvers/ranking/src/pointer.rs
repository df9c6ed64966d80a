//! The termination of pointer programs that have no heap.

use std::collections::BTreeMap;
use std::time::Instant;

use hornpipe_logic::blocks::{Site, UsesHeap};
use hornpipe_logic::pointer::{ProcedureId, Program};
use hornpipe_logic::ranking::{Ranking, Repetition};
use hornpipe_logic::{Cause, CheckId, HornSolver, part_way};
use serde::{Deserialize, Serialize};

use crate::rank;

/// A loop or a procedure that terminates.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Ranked {
    /// The procedure that it is, or is in.
    pub procedure: ProcedureId,
    /// The entry of that procedure, or the head of the loop.
    pub site: Site,
    /// The evidence, which has been checked against the graph of its [`Repetition`].
    pub ranking: Ranking,
    /// Its measures in OCaml's notation, unless it never repeats.
    pub measures: Option<String>,
}

/// The result for each `termination` check of `program`: proved, with a ranking for each loop and
/// procedure that has it, or unknown.
pub fn rank_program(
    program: &Program,
    deadline: Instant,
    horn: HornSolver,
) -> Result<BTreeMap<CheckId, Result<Vec<Ranked>, Cause>>, UsesHeap> {
    let asked = program.procedures.iter().flat_map(|procedure| {
        procedure.loops.iter().map(|it| it.termination).chain([procedure.termination]).flatten()
    });
    let mut results: BTreeMap<_, _> = asked.map(|check| (check, Ok(Vec::new()))).collect();
    if results.is_empty() {
        return Ok(results);
    }
    let repetitions = Repetition::all(program)?;
    for (position, Repetition { check, procedure, site, cut, graph }) in
        repetitions.iter().enumerate()
    {
        let Some(Ok(ranked)) = results.get_mut(check) else { continue };
        // One that is hard leaves time for those after it.
        let shares = if position + 1 < repetitions.len() { 2 } else { 1 };
        match rank(graph, part_way(deadline, shares), horn) {
            Ok(ranking) => {
                let measures = ranking.describe_at(graph, cut.index());
                ranked.push(Ranked { procedure: *procedure, site: *site, ranking, measures });
            }
            Err(cause) => drop(results.insert(*check, Err(cause))),
        }
    }
    Ok(results)
}
