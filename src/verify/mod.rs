//! Decides each check of an OCaml program.

mod runs;
mod search;
mod specialists;

use std::collections::BTreeMap;
use std::sync::Arc;

use hornpipe_chc::Strategy;
use hornpipe_core::Program;
use hornpipe_core::interpret::{Divergence, Failure, Witness};
use hornpipe_logic::hochc::Typed;
use hornpipe_logic::{Cause, CheckId, Model, Outcome, System, smtlib};
use index_vec::IndexVec;
use itertools::Itertools;

pub(crate) use self::runs::search_runs;
use self::search::Search;
use crate::Limits;

use crate::ladder::{Doubt, Proof, Rung, Standing, Subject, ascend};
use crate::pointer::{Method, Prover};
use crate::queue::Queue;
use crate::report::Halt;
use crate::sequent::{Detail, Verdict};
use crate::source::Sources;
use crate::termination::{self, Argument, Termination};

/// How to go about a proof.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Tactics {
    /// The one strategy that the Horn engine may use.
    pub engine: Option<Strategy>,
    /// Whether to prefer proofs that give every function a type.
    pub types: bool,
    /// Whether to prefer proofs that another solver can check.
    pub certificate: bool,
    /// How much of a proof about the heap is wanted.
    pub detail: Detail,
    /// Whether to add a check that each loop and recursion ends.
    pub termination: bool,
}

/// What shows that a check never fails.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Basis {
    /// The clauses of this rung.
    Clauses(Rung),
    /// The program has no inputs, and it runs to its end.
    OnlyRun,
    /// Nothing is left of it in the specialised program.
    Specialisation,
    /// A cyclic Hoare proof, with what this method adds to it.
    Heap(Method),
    /// The invariants and rankings of the program's product with a monitor.
    Traces,
    /// Measures that fall from each activation to the next.
    Measures(termination::Method),
}

impl Basis {
    /// Its name in reports.
    pub(crate) fn name(self) -> &'static str {
        match self {
            Self::Clauses(rung) => rung.name(),
            Self::OnlyRun => "run",
            Self::Specialisation => "specialisation",
            Self::Heap(method) => method.name(),
            Self::Traces => "traces",
            Self::Measures(method) => method.name(),
        }
    }
}

/// The result of one check.
#[derive(Clone, Debug)]
pub(crate) enum Decision {
    /// No run fails there.
    Proved(Basis),
    /// This run does, as its replay has shown.
    Fails(Witness, Box<Failure>),
    /// This run does by never ending, as its recurrent set has shown.
    Diverges(Box<Divergence>),
    /// No entry can call the function that it is in.
    Unused,
    /// Neither a proof nor a failing run was found.
    Unknown(Doubt),
}

/// The results for a program, with their evidence.
#[derive(Debug)]
pub(crate) struct Verified {
    /// The program.
    pub program: Arc<Program>,
    /// The result of each of its checks.
    pub decisions: IndexVec<CheckId, Decision>,
    /// Between them these cover every proved check that has a query.
    pub proofs: Vec<Proof>,
    /// For each termination check that measures prove, those of its recursions.
    pub arguments: BTreeMap<CheckId, Vec<Argument>>,
    /// What was found out about its cells, if it has any.
    pub heap: Option<Prover>,
}

/// Proves or refutes each check of `program`.
pub(crate) fn verify(
    queue: &Queue,
    program: Arc<Program>,
    sources: &Arc<Sources>,
    tactics: Tactics,
    limits: Limits,
) -> Result<Verified, Halt> {
    let (program, termination) =
        Termination::prepare(program, tactics.termination, tactics.engine, limits)?;
    let mut search = Search::new(program, Arc::clone(sources), tactics, limits);
    search.adopt(termination);
    search.try_small_inputs()?;
    let types = tactics.types && search.failures.is_empty();
    ascend(queue, &mut search, |search| &mut search.climb, types);
    if let Some(fault) = search.fault {
        return Err(fault);
    }
    let was_cut_short = search.last_call.is_some_and(|last_call| last_call < limits.deadline);
    let decided = decide_all(&search, was_cut_short)?;
    let heap = search.specialists.and_then(|it| it.ok()?.heap);
    let arguments = search.termination.map(|it| it.proved()).unwrap_or_default();
    Ok(Verified { arguments, proofs: search.climb.proofs, heap, ..decided })
}

/// The decisions, without their proofs.
fn decide_all(search: &Search, was_cut_short: bool) -> Result<Verified, Halt> {
    let program = Arc::clone(&search.program);
    let decisions = program.checks.indices().map(|check| decide(search, check, was_cut_short));
    let (decisions, arguments) = (decisions.try_collect()?, BTreeMap::new());
    Ok(Verified { program, decisions, proofs: Vec::new(), arguments, heap: None })
}

fn decide(search: &Search, check: CheckId, was_cut_short: bool) -> Result<Decision, Halt> {
    let settled = match search.climb.standings.get(&check) {
        Some(Standing::Proved(rung)) => Some(Decision::Proved(Basis::Clauses(*rung))),
        Some(Standing::Unused) => Some(Decision::Unused),
        None if search.unused.contains(&check) => Some(Decision::Unused),
        None => search.proved.get(&check).copied().map(Decision::Proved),
    };
    let fails = search
        .failures
        .get(&check)
        .cloned()
        .map(|(witness, it)| (it.entry.clone(), Decision::Fails(witness, Box::new(it))));
    let diverges = search
        .divergences
        .get(&check)
        .cloned()
        .map(|it| (it.stem.entry.clone(), Decision::Diverges(Box::new(it))));
    Ok(match (fails.or(diverges), settled) {
        (Some((_, refuted)), None) => refuted,
        (None, Some(decision)) => decision,
        (None, None) if search.only_runs_return => Decision::Proved(Basis::OnlyRun),
        (None, None) => Decision::Unknown(match search.doubt(check) {
            Doubt::Unsolved(Cause::Timeout) if was_cut_short => Doubt::CutShort,
            _ if search.rests_on_a_failure(check) => Doubt::CutShort,
            doubt => doubt,
        }),
        (Some((entry, _)), Some(decision)) => {
            let how = match decision {
                Decision::Proved(basis) => format!("proved ({})", basis.name()),
                _ => "out of reach".into(),
            };
            let run = entry.map_or("the top level".into(), |call| format!("`{call}`"));
            let message = format!("a check that is {how} fails on {run}");
            return Err(Halt::InternalError { message });
        }
    })
}

impl Verified {
    /// An SMT-LIB script in which every `check-sat` is `unsat` exactly when the models are right.
    /// There is one only if clauses prove all the checks that are used.
    pub(crate) fn certificate(&self) -> Option<String> {
        let is_covered = |decision: &Decision| {
            matches!(decision, Decision::Proved(Basis::Clauses(_)) | Decision::Unused)
        };
        let mut parts = self.proofs.iter().map(|p| smtlib::write_certificate(&p.system, &p.model));
        self.decisions.iter().all(is_covered).then(|| match self.proofs.len() {
            0 => smtlib::write_certificate(&System::default(), &Model::default()),
            _ => parts.join("(reset)\n"),
        })
    }

    /// The refinement types of `proof`, which is one of [`Self::proofs`].
    pub(crate) fn types(
        &self,
        proof: &Proof,
        queue: &Queue,
        limits: Limits,
    ) -> Result<Vec<Typed>, Cause> {
        proof.ask_types(Subject::Program(Arc::clone(&self.program)), queue, limits)
    }

    /// The initial heap of the first failure that has one, or else the proof about the heap.
    pub(crate) fn evidence(&self) -> Option<Verdict> {
        let heaps = self.decisions.iter().filter_map(|decision| match decision {
            Decision::Fails(_, failure) => Some((failure.check, failure.heap.as_ref()?)),
            _ => None,
        });
        match heaps.min_by_key(|(check, _)| self.program.checks[*check].span) {
            Some((_, heap)) => Some(Outcome::Refuted(heap.into())),
            None => self.heap.as_ref().map(Prover::evidence),
        }
    }

    /// An OCaml script that repeats the failure that comes first in the sources, if there is one.
    pub(crate) fn reproducer(&self, sources: &Sources) -> Option<Vec<u8>> {
        let failures = self.decisions.iter().filter_map(|decision| match decision {
            Decision::Fails(witness, failure) => Some((witness, failure)),
            _ => None,
        });
        // OCaml itself shows neither a broken contract nor a failure that needs larger integers.
        let (witness, _) = failures.min_by_key(|(witness, failure)| {
            let span = self.program.checks[witness.check].span;
            (failure.needs_big_integers, failure.exception.is_none(), span)
        })?;
        let files = sources.files().iter().map(|file| (&*file.name, &*file.bytes)).collect_vec();
        hornpipe_bugs::reproducer(&self.program, witness, &files)
    }
}

#[cfg(test)]
mod tests {
    use std::time::Duration;

    use hornpipe_syntax::Source;

    use super::*;
    use crate::ladder::Clauses;
    use crate::queue::{Agenda, Answer, Finding};

    const CHECK: CheckId = CheckId::from_raw_unchecked(0);

    fn search(text: &str) -> Search {
        let sources = [Source { name: "a.ml".into(), bytes: text.into() }];
        let program = hornpipe_syntax::compile(&sources, &Default::default()).unwrap();
        let limits = Limits::new(Duration::from_secs(3600), u64::MAX);
        Search::new(
            Arc::new(program),
            Sources::new(sources.into()).into(),
            Tactics::default(),
            limits,
        )
    }

    fn claim(argument: i64) -> Finding {
        let (answers, limits) = (vec![argument.into()], Default::default());
        Finding::Failure(Witness { check: CHECK, entry: Some(0), answers, limits })
    }

    #[test]
    fn only_a_witness_that_fails_on_replay_counts() {
        let mut search = search("let main x = assert (x <> 7)");
        search.notice(claim(8));
        assert!(search.failures.is_empty());
        assert!(matches!(search.fault, Some(Halt::InternalError { .. })));
        search.notice(claim(7));
        assert!(matches!(decide(&search, CHECK, false), Ok(Decision::Fails(..))));
    }

    #[test]
    fn a_check_that_is_proved_and_fails_is_an_internal_error() {
        let mut search = search("let main x = assert (x <> 7)");
        let purpose = search.next().unwrap().purpose;
        let without_queries = Clauses { system: Arc::default(), used: [CHECK].into() };
        search.record(purpose, Ok(Answer::Clauses(Ok(without_queries))));
        assert!(matches!(decide(&search, CHECK, false), Ok(Decision::Proved(_))));
        search.notice(claim(7));
        assert!(matches!(decide(&search, CHECK, false), Err(Halt::InternalError { .. })));
    }
}
