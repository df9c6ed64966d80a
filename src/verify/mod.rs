//! Decides each check of an OCaml program.

mod decide;
mod hunt;
mod reuse;
mod runs;
mod search;
mod specialists;
mod survey;
mod verified;

use std::sync::Arc;

use hornpipe_chc::Strategy;
use hornpipe_core::Program;
use hornpipe_core::interpret::{Divergence, Failure, Witness};
use hornpipe_core::termination::Obligations;
use itertools::Itertools;

pub(crate) use self::hunt::{Hunt, Turn};
pub(crate) use self::reuse::Known;
pub(crate) use self::runs::search_runs;
use self::search::Search;
use self::survey::Survey;
pub(crate) use self::verified::{Part, Verified};
use crate::ladder::{Doubt, Rung, ascend};
use crate::pointer::Method;
use crate::queue::{Agenda, Memo, Queue};
use crate::report::Halt;
use crate::sequent::Detail;
use crate::source::Sources;
use crate::{Limits, termination};

/// How to go about a proof.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Tactics {
    /// The one strategy that the Horn engine may use.
    pub engine: Option<Strategy>,
    /// Whether to prefer proofs that give every function a type.
    pub types: bool,
    /// Whether to prefer proofs that another solver can check.
    pub certificate: bool,
    /// Whether the invariants of a proof about the heap are wanted.
    pub invariants: bool,
    /// How much of that proof is wanted.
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

impl Tactics {
    /// Whether the proofs themselves are wanted, so that earlier results will not do.
    fn wants_evidence(&self) -> bool {
        self.types || self.certificate || self.invariants || self.detail == Detail::Full
    }
}

/// Proves or refutes each check of `program`. What `memo` knows of a part is not searched for again.
pub(crate) fn verify(
    queue: &Queue,
    mut program: Arc<Program>,
    sources: &Sources,
    tactics: Tactics,
    limits: Limits,
    memo: Option<&Memo<Known>>,
) -> Result<Verified, Halt> {
    let is_remembered = memo.is_some();
    let (program, parts) = limits.run(move || {
        let key = |part: &Program| is_remembered.then(|| Known::key(part, tactics));
        let parts = program.parts().into_iter().map(|part| (key(&part), part)).collect_vec();
        if tactics.termination {
            Obligations::list_in(Arc::make_mut(&mut program));
        }
        (program, parts)
    })?;
    let (keys, parts): (Vec<_>, Vec<_>) = parts.into_iter().unzip();
    let begin = |(part, key): (Program, &Option<Vec<u8>>)| {
        let known = memo.zip(key.as_ref()).and_then(|(memo, key)| memo.get(key));
        Search::begin(queue, part, known.filter(|_| !tactics.wants_evidence()), tactics, limits)
    };
    let searches: Vec<_> = parts.into_iter().zip(&keys).map(begin).try_collect()?;
    let mut survey = Survey { program: &program, sources, searches, told: None };
    let types = tactics.types && survey.cut_off().is_none();
    ascend(queue, &mut survey, types, limits, |survey, until| {
        survey.searches.iter_mut().for_each(|search| search.climb.types_until = until);
    });
    let was_cut_short = survey.cut_off().is_some_and(|cut_off| cut_off < limits.deadline);
    let parts = survey.searches.into_iter().map(|search| search.finish(was_cut_short));
    let parts: Vec<_> = parts.try_collect()?;
    if let Some(memo) = memo {
        for (key, part) in keys.into_iter().flatten().zip(&parts) {
            let known = memo.get(&key).unwrap_or_default().and(part);
            memo.insert(key, known);
        }
    }
    Ok(Verified { program, parts })
}
