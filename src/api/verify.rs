//! Verifies a program.

use std::sync::Arc;
use std::time::Duration;

use hornpipe_chc::Strategy;
use hornpipe_logic::part_way;
use hornpipe_logic::pointer::Syntax;

use super::{Program, Task};
use crate::limits::Limits;
use crate::memory::{Deep, with_room};
use crate::pointer;
use crate::report::{Effects, Halt, ProgramReport};
use crate::sequent::{Detail, Verdict};
use crate::source::Sources;
use crate::temporal;
use crate::verify::{Tactics, Verified, verify};

/// How long past the deadline types may still be put into words.
const LATE_TYPES: Duration = Duration::from_millis(250);

/// What is wanted of [`Task::verify`], beyond the result of each check.
#[derive(Clone, Copy, Debug, Default)]
pub struct VerifyOptions {
    /// A check that each loop and recursion ends.
    pub termination: bool,
    /// Refinement types. Proofs that give every function one are then tried first.
    pub types: bool,
    /// The invariants, summaries and lemmas of the proof about the heap.
    pub invariants: bool,
    /// The effect of each function that can emit an event. They take at most half of the time.
    pub effects: bool,
    /// A proof that has a [`certificate`](Verification::certificate).
    pub certificate: bool,
    /// The steps of the [`proof`](Verification::proof) about the heap.
    pub proof: bool,
    /// The one strategy that the Horn engine may use.
    pub engine: Option<Strategy>,
}

impl VerifyOptions {
    fn detail(&self) -> Detail {
        if self.proof { Detail::Full } else { Detail::Verdict }
    }
}

/// The results for a program, with their evidence.
#[derive(Debug)]
pub struct Verification {
    /// The verdict, and the result of each check.
    pub report: ProgramReport,
    /// The files that were read.
    pub sources: Arc<Sources>,
    evidence: Deep<Evidence>,
}

#[derive(Debug)]
enum Evidence {
    OCaml(Verified),
    Pointers(Box<pointer::Verified>),
}

impl Verification {
    fn consult<T: Send>(&self, ask: impl FnOnce(&Evidence) -> Option<T> + Send) -> Option<T> {
        with_room(|| ask(&self.evidence)).ok()?
    }

    /// If a check of an OCaml program fails, a script that fails there too under `ocaml`.
    pub fn reproducer(&self) -> Option<Vec<u8>> {
        self.consult(|evidence| match evidence {
            Evidence::OCaml(verified) => verified.reproducer(&self.sources),
            Evidence::Pointers(_) => None,
        })
    }

    /// If Horn clauses prove every check, an SMT-LIB script by which another solver can confirm
    /// their models: each of its answers must be `unsat`. Ask for it in the options.
    pub fn certificate(&self) -> Option<String> {
        self.consult(|evidence| match evidence {
            Evidence::OCaml(verified) => verified.certificate(),
            Evidence::Pointers(_) => None,
        })
    }

    /// The initial heap of the first failure that has one, or else the proof about the heap.
    pub fn proof(&self) -> Option<Verdict> {
        self.consult(|evidence| match evidence {
            Evidence::OCaml(verified) => verified.evidence(),
            Evidence::Pointers(verified) => Some(verified.evidence()),
        })
    }
}

impl Task {
    /// Proves or refutes each check of `program`.
    pub fn verify(&self, program: &Program, options: VerifyOptions) -> Result<Verification, Halt> {
        self.work(|| match program.is_ocaml() {
            true => self.verify_ocaml(program, options),
            false => self.verify_pointers(program, options),
        })
    }

    fn verify_pointers(
        &self,
        program: &Program,
        options: VerifyOptions,
    ) -> Result<Verification, Halt> {
        let (compiled, sources) = self.compile_pointers(program, None, options.termination)?;
        let verified = pointer::verify(&self.queue, compiled, options.detail(), self.limits)?;
        let mut report = ProgramReport::of_pointers(&verified, &sources);
        if options.invariants {
            report.add_invariants(&verified.prover, Syntax::Cyclist, &sources);
        }
        Ok(Verification {
            report,
            sources: sources.into(),
            evidence: Deep::new(Evidence::Pointers(Box::new(verified))),
        })
    }

    fn verify_ocaml(
        &self,
        program: &Program,
        options: VerifyOptions,
    ) -> Result<Verification, Halt> {
        let (queue, limits) = (&self.queue, self.limits);
        let (program, sources) = self.compile_ocaml(program)?;
        let sources = Arc::new(sources);
        let VerifyOptions { termination, types, invariants, certificate, engine, .. } = options;
        let detail = options.detail();
        let tactics = Tactics { engine, types, certificate, invariants, detail, termination };
        // Inference goes first, since a check that stays unknown takes all the time there is.
        let halfway = Limits { deadline: part_way(limits.deadline, 2), ..limits };
        let effects = options.effects.then(|| temporal::effects(queue, &program, halfway));
        let memo = (!queue.is_last).then_some(&*self.parts);
        let verified = verify(queue, program, &sources, tactics, limits, memo)?;
        let mut report = ProgramReport::new(&verified, &sources);
        report.shows_measures = types || invariants;
        report.effects = effects.map(|effects| Effects::new(effects, &sources));
        let late = limits.extended(LATE_TYPES);
        for part in &verified.parts {
            if types {
                report.add_types(part, &sources, queue, late);
            }
            if let Some(prover) = part.heap.as_ref().filter(|_| invariants) {
                report.add_invariants(prover, Syntax::Contract, &sources);
            }
        }
        Ok(Verification { report, sources, evidence: Deep::new(Evidence::OCaml(verified)) })
    }
}
