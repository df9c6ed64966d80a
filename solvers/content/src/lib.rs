//! Proves programs without a heap, whose variables hold what lists and trees contain.
//!
//! `docs/engines/heap.md` gives an overview of the methods and their evidence.

mod engine;
mod flow;
mod guess;
mod induction;
mod knowledge;
mod measures;
mod prover;
mod sample;
mod show;
mod trim;

use std::collections::BTreeMap;
use std::time::Instant;

use hornpipe_check::{check_contents, check_model};
use hornpipe_logic::blocks::{Blocks, Site};
use hornpipe_logic::pointer::{ProcedureId, Program};
use hornpipe_logic::{Cause, CheckId, HornSolver, Model, PredicateId, System, Var};
use index_vec::IndexVec;
use serde::{Deserialize, Serialize};

/// What was proved of some clauses.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Contents {
    /// The checks that may fail. No other can.
    pub unproved: Vec<(CheckId, Cause)>,
    /// A model of the clauses, without the queries for those checks.
    pub model: Model,
    /// For clauses from a program, the predicate of each site, and the variables that it is over
    /// beside the arguments.
    sites: BTreeMap<(ProcedureId, Site), (PredicateId, Vec<Var>)>,
}

impl Contents {
    /// Whether no run fails `check` by a command or a contract.
    pub fn holds(&self, check: CheckId) -> bool {
        self.unproved.iter().all(|(other, _)| *other != check)
    }
}

/// Proves as many checks of `program` as it can. The evidence has been checked.
pub fn prove(program: &Program, deadline: Instant, horn: HornSolver) -> Result<Contents, Cause> {
    let blocks = Blocks::of(program).map_err(|fault| Cause::GaveUp(fault.to_string()))?;
    let contents =
        engine::solve(&blocks.system(&program.datatypes), &program.functions, deadline, horn);
    let unproved: Vec<_> = contents.unproved.iter().map(|it| it.0).collect();
    check_contents(program, &unproved, &contents.model, deadline)?;
    let cuts = blocks.cuts.into_iter_enumerated();
    let sites = cuts.map(|(id, cut)| ((cut.procedure, cut.site), (id, cut.current))).collect();
    Ok(Contents { sites, ..contents })
}

/// A model of `system`, in which its predicates are described by `@`, `rev` and measures.
/// It has been checked.
pub fn prove_clauses(system: &System, deadline: Instant, horn: HornSolver) -> Result<Model, Cause> {
    let Contents { unproved, model, .. } = engine::solve(system, &IndexVec::new(), deadline, horn);
    match unproved.into_iter().next() {
        Some((_, cause)) => Err(cause),
        None => check_model(system, &model, deadline).map(|()| model),
    }
}
