//! The results for a program, put together from those of its parts.

use std::collections::BTreeMap;
use std::sync::Arc;

use hornpipe_core::{Check, Program};
use hornpipe_logic::hochc::Typed;
use hornpipe_logic::{Cause, CheckId, Model, Outcome, System, smtlib};
use index_vec::IndexVec;
use itertools::Itertools;
use rustc_hash::FxHashMap;

use super::{Basis, Decision};
use crate::Limits;
use crate::ladder::{Doubt, Proof, Subject};
use crate::pointer::Prover;
use crate::queue::Queue;
use crate::sequent::{ProofGraph, Verdict};
use crate::source::Sources;
use crate::termination::Argument;

/// The results for a program, with their evidence.
#[derive(Debug)]
pub(crate) struct Verified {
    pub(crate) program: Arc<Program>,
    pub(crate) parts: Vec<Part>,
}

/// The results for one of a program's [parts](Program::parts).
#[derive(Debug)]
pub(crate) struct Part {
    pub(crate) program: Arc<Program>,
    /// The result of each of its checks.
    pub(crate) decisions: IndexVec<CheckId, Decision>,
    /// Between them these cover every proved check that has a query, unless `is_recalled`.
    pub(crate) proofs: Vec<Proof>,
    /// For each termination check that measures prove, those of its recursions.
    pub(crate) arguments: BTreeMap<CheckId, Vec<Argument>>,
    /// What was found out about its cells, if it has any.
    pub(crate) heap: Option<Prover>,
    /// Whether some results come from an earlier search, which has the evidence for them.
    pub(crate) is_recalled: bool,
}

impl Decision {
    /// Of the results that several parts have for one check, the gravest counts.
    fn gravity(&self) -> u8 {
        match self {
            Self::Unused => 0,
            Self::Proved(_) => 1,
            Self::Unknown(Doubt::CutShort) => 2,
            Self::Unknown(_) => 3,
            Self::Fails(_, failure) if failure.needs_big_integers => 4,
            Self::Fails(..) | Self::Diverges(_) => 5,
        }
    }
}

impl Verified {
    /// Each check in the order of the sources, with its result and the program that this is about.
    pub(crate) fn checks(&self) -> Vec<(&Check, &Decision, &Program)> {
        let unused = self.program.checks.iter().map(|it| (it, &Decision::Unused, &*self.program));
        let mut all = unused.collect_vec();
        let mut positions: FxHashMap<_, _> = self.program.checks.iter().zip(0..).collect();
        for Part { program, decisions, .. } in &self.parts {
            for (check, decision) in program.checks.iter().zip(decisions) {
                let position = *positions.entry(check).or_insert(all.len());
                match all.get_mut(position) {
                    None => all.push((check, decision, program)),
                    Some(held) if held.1.gravity() >= decision.gravity() => {}
                    Some(held) => *held = (check, decision, program),
                }
            }
        }
        all.sort_by_key(|(check, ..)| check.span);
        all
    }

    /// An SMT-LIB script in which every `check-sat` is `unsat` exactly when the models are right.
    /// There is one only if clauses prove all the checks that are used.
    pub(crate) fn certificate(&self) -> Option<String> {
        let is_covered = |decision: &Decision| {
            matches!(decision, Decision::Proved(Basis::Clauses(_)) | Decision::Unused)
        };
        let is_whole = |part: &Part| !part.is_recalled && part.decisions.iter().all(is_covered);
        let proofs = self.parts.iter().flat_map(|part| &part.proofs).collect_vec();
        let mut scripts = proofs.iter().map(|it| smtlib::write_certificate(&it.system, &it.model));
        self.parts.iter().all(is_whole).then(|| match proofs.len() {
            0 => smtlib::write_certificate(&System::default(), &Model::default()),
            _ => scripts.join("(reset)\n"),
        })
    }

    /// The initial heap of the first failure that has one, or else the proof about the heap.
    pub(crate) fn evidence(&self) -> Option<Verdict> {
        let heap = self.checks().into_iter().find_map(|(_, decision, _)| match decision {
            Decision::Fails(_, failure) => failure.heap.as_ref(),
            _ => None,
        });
        if let Some(heap) = heap {
            return Some(Outcome::Refuted(heap.into()));
        }
        let verdicts = self.parts.iter().flat_map(|part| &part.heap).map(Prover::evidence);
        verdicts.reduce(|first, second| match (first, second) {
            (Outcome::Proved(first), Outcome::Proved(second)) => {
                Outcome::Proved(ProofGraph::beside(first, second))
            }
            (Outcome::Proved(_), other) | (other, _) => other,
        })
    }

    /// An OCaml script that repeats the failure that comes first in the sources, if there is one.
    pub(crate) fn reproducer(&self, sources: &Sources) -> Option<Vec<u8>> {
        let failures = self.checks().into_iter().filter_map(|(_, decision, part)| match decision {
            Decision::Fails(witness, failure) => Some((witness, failure, part)),
            _ => None,
        });
        // OCaml itself shows neither a broken contract nor a failure that needs larger integers.
        let (witness, _, part) = failures.min_by_key(|(_, failure, _)| {
            (failure.needs_big_integers, failure.exception.is_none())
        })?;
        let files = sources.files().iter().map(|file| (&*file.name, &*file.bytes)).collect_vec();
        hornpipe_bugs::reproducer(&self.program, part, witness, &files)
    }
}

impl Part {
    /// The refinement types of `proof`, which is one of [`Self::proofs`].
    pub(crate) fn types(
        &self,
        proof: &Proof,
        queue: &Queue,
        limits: Limits,
    ) -> Result<Vec<Typed>, Cause> {
        proof.ask_types(Subject::Program(Arc::clone(&self.program)), queue, limits)
    }
}
