//! What a worker can be asked, and how it answers. A new engine adds its cases here.

use std::fmt;
use std::sync::Arc;
use std::time::{Duration, Instant};

use hornpipe_chc::{Statistics, Strategy};
use hornpipe_core::interpret::Witness;
use hornpipe_core::{Inlining, Program, specialise};
use hornpipe_logic::hochc::{Form, Typed};
use hornpipe_logic::{
    Cause, CheckId, Clause, Diagnostic, HornOutcome, HornSolver, Outcome, System, Term, part_way,
    smtlib,
};
use hornpipe_syntax::{Options, Source};
use serde::{Deserialize, Serialize};

use crate::backend::{self, Backend};
use crate::ladder::{Clauses, Proof, Rung, Subject};
use crate::sequent::{Detail, Sequent, Verdict};
use crate::termination;
use crate::{pointer, temporal, verify};

/// A question for an engine.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Goal {
    /// What program do these files make? Its types can be far larger than they are.
    Compile(Vec<Source>, Options),
    /// What pointer program is left of this one?
    Specialise(Arc<Program>, Inlining),
    /// Do these clauses have a model?
    Horn(Arc<System>, Strategy),
    /// The same, asked of an external solver that may use so many bytes.
    External(Arc<System>, Arc<Backend>, u64),
    /// Is what a solver has printed a model of this script?
    Confirm {
        /// The solver's input.
        script: String,
        /// Its output after the verdict.
        printed: String,
    },
    /// What are the clauses of this rung? They can be far larger than their subject.
    Clauses(Subject, Rung),
    /// What are they as text?
    Export(Subject, Rung, Syntax),
    /// Which refinement types does this proof give?
    Types(Subject, Proof),
    /// Which of these checks can fail? Each failing run is a [`Finding`].
    Failures(Arc<Program>, Vec<CheckId>),
    /// Does this sequent hold?
    Sequent(Sequent, Detail),
    /// What holds of this pointer program?
    Pointer(pointer::Goal),
    /// What holds of the traces of this program?
    Temporal(temporal::Goal),
    /// Which of these recursions end, and which runs do not?
    Termination(Box<termination::Task>),
}

/// A way to write clauses.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Syntax {
    /// First-order clauses, in CHC-COMP's fragment of SMT-LIB.
    SmtLib,
    /// A higher-order problem, in Horus's syntax.
    Horus(Form),
}

/// What an engine comes to.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Answer {
    /// To [`Goal::Compile`].
    Program(Result<Arc<Program>, Diagnostic>),
    /// To [`Goal::Specialise`].
    Specialised(Result<Arc<hornpipe_logic::pointer::Program>, Diagnostic>),
    /// To [`Goal::Horn`]. Its evidence has been checked.
    Horn(HornOutcome, Statistics),
    /// To [`Goal::Confirm`]: what the model makes of the script, as `sat` or `unsat`.
    Confirmed(Result<String, Cause>),
    /// To [`Goal::Clauses`].
    Clauses(Result<Clauses, Diagnostic>),
    /// To [`Goal::Export`].
    Text(Result<String, Diagnostic>),
    /// To [`Goal::Types`]: functions and their types.
    Types(Vec<Typed>),
    /// To [`Goal::Failures`].
    Searched(Searched),
    /// To [`Goal::Sequent`]. Its evidence has been checked.
    Sequent(Verdict),
    /// To [`Goal::Pointer`].
    Pointer(pointer::Answer),
    /// To [`Goal::Temporal`].
    Temporal(temporal::Answer),
    /// To [`Goal::Termination`].
    Termination(Box<termination::Progress>),
}

/// How a search for failing runs ends.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Searched {
    /// The program has no inputs, and it runs to its end.
    OnlyRunsReturn,
    /// More time would find nothing more. This is no proof.
    Finished,
    /// More time might.
    Unfinished,
}

/// What an engine reports while it goes on.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Finding {
    /// A run that is claimed to fail.
    Failure(Witness),
}

/// An answer, or why the worker gave none.
pub type Reply = Result<Answer, Cause>;

impl Goal {
    pub(super) fn answer(
        &self,
        deadline: Instant,
        report: impl Fn(Finding),
        horn: HornSolver,
    ) -> Answer {
        match self {
            Self::Compile(files, options) => {
                Answer::Program(hornpipe_syntax::compile(files, options).map(Arc::new))
            }
            Self::Specialise(program, inlining) => {
                Answer::Specialised(specialise(program, *inlining).map(Arc::new))
            }
            Self::Horn(system, strategy @ Strategy::Equations) => {
                let mut statistics = Statistics::default();
                let prove = || hornpipe_content::prove_clauses(system, deadline, horn);
                let model = statistics.timed(strategy.name(), prove);
                statistics.answered_by = model.is_ok().then(|| strategy.to_string());
                Answer::Horn(model.map_or_else(Outcome::Unknown, Outcome::Proved), statistics)
            }
            Self::Horn(system, strategy) => {
                let (outcome, statistics) = hornpipe_chc::solve(system, *strategy, deadline);
                Answer::Horn(outcome, statistics)
            }
            Self::External(system, solver, memory) => {
                let limits = crate::Limits { deadline, memory: *memory, foreign_memory: 0 };
                let mut log = Statistics::default();
                let outcome =
                    log.timed("solve and check", || backend::solve(solver, system, limits));
                Answer::Horn(outcome, log)
            }
            Self::Confirm { script, printed } => {
                Answer::Confirmed(backend::confirm(script, printed, deadline).map(Into::into))
            }
            Self::Clauses(subject, rung) => Answer::Clauses(rung.clauses(subject)),
            Self::Export(subject, rung, Syntax::SmtLib) => {
                Answer::Text(rung.clauses(subject).map(|made| smtlib::write_system(&made.system)))
            }
            Self::Export(subject, rung, Syntax::Horus(form)) => {
                Answer::Text(rung.problem(subject).map(|(problem, _)| problem.print(*form)))
            }
            Self::Types(subject, proof) => {
                Answer::Types(proof.types(subject, part_way(deadline, 2)))
            }
            Self::Failures(program, checks) => {
                let found = |witness| report(Finding::Failure(witness));
                Answer::Searched(verify::search_runs(program, checks, deadline, found))
            }
            Self::Termination(task) => Answer::Termination(Box::new(task.answer(deadline))),
            Self::Temporal(goal) => Answer::Temporal(goal.answer(deadline, horn)),
            Self::Pointer(goal) => Answer::Pointer(goal.answer(deadline, horn)),
            Self::Sequent(sequent, detail) => {
                Answer::Sequent(sequent.answer(*detail, deadline, horn))
            }
        }
    }

    /// What to call it when it is asked by itself.
    pub(super) fn subject(&self) -> &'static str {
        match self {
            Self::Compile(..) => "type checking",
            Self::Clauses(..) | Self::Export(..) => "clauses",
            Self::Specialise(..) => "specialisation",
            Self::Types(..) => "types",
            Self::Temporal(_) => "effects",
            _ => "a goal",
        }
    }

    /// Whether it is quicker to encode than a thread is to start.
    pub(super) fn is_small(&self) -> bool {
        const MOST_NODES: u64 = 10_000;
        let Self::Horn(system, _) = self else { return false };
        let mut sizes = system.clauses.iter().flat_map(Clause::terms).map(Term::size);
        sizes.try_fold(MOST_NODES, |room, size| room.checked_sub(size.into())).is_some()
    }

    /// Whether it is worth making Z3's context beforehand. Otherwise an engine makes one if it must.
    pub(super) fn expects_z3(&self) -> bool {
        !matches!(
            self,
            Self::Specialise(..)
                | Self::Pointer(_)
                | Self::Sequent(..)
                | Self::Temporal(_)
                | Self::Termination(_)
        )
    }
}

impl Answer {
    /// With how much time an equal goal would get no other answer, given the `time` that this one had.
    pub(super) fn serves_for(&self, time: Duration) -> Option<Duration> {
        match self {
            Self::Horn(Outcome::Proved(_) | Outcome::Refuted(_), _)
            | Self::Sequent(Outcome::Proved(_)) => Some(Duration::MAX),
            Self::Horn(Outcome::Unknown(Cause::Timeout), _) => Some(time),
            _ => None,
        }
    }

    /// What to make of an answer to some other kind of goal than was asked.
    pub fn out_of_place(&self) -> Cause {
        Cause::Crashed(format!("its answer, `{self}`, does not fit the goal"))
    }
}

/// What a reply to [`Goal::Horn`] comes to.
pub(crate) fn horn_outcome(reply: Reply) -> HornOutcome {
    match reply {
        Ok(Answer::Horn(outcome, _)) => outcome,
        Ok(other) => Outcome::Unknown(other.out_of_place()),
        Err(cause) => Outcome::Unknown(cause),
    }
}

impl fmt::Display for Answer {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Horn(Outcome::Proved(_), statistics) => write!(f, "sat ({statistics})"),
            Self::Horn(Outcome::Refuted(_), statistics) => write!(f, "unsat ({statistics})"),
            Self::Horn(Outcome::Unknown(cause), statistics) => write!(f, "{cause} ({statistics})"),
            Self::Confirmed(Ok(answer)) => f.write_str(answer),
            Self::Confirmed(Err(cause)) => cause.fmt(f),
            Self::Clauses(Ok(Clauses { system, .. })) => {
                write!(
                    f,
                    "{} clauses, {} predicates",
                    system.clauses.len(),
                    system.predicates.len()
                )
            }
            Self::Text(Ok(text)) => write!(f, "{} bytes", text.len()),
            Self::Program(Ok(program)) => write!(f, "{} checks", program.checks.len()),
            Self::Specialised(Ok(program)) => write!(f, "{} procedures", program.procedures.len()),
            Self::Specialised(Err(diagnostic))
            | Self::Program(Err(diagnostic))
            | Self::Clauses(Err(diagnostic))
            | Self::Text(Err(diagnostic)) => diagnostic.fmt(f),
            Self::Sequent(Outcome::Proved(_)) => f.write_str("proved"),
            Self::Sequent(Outcome::Refuted(_)) => f.write_str("refuted"),
            Self::Sequent(Outcome::Unknown(cause)) => cause.fmt(f),
            Self::Termination(progress) => progress.fmt(f),
            Self::Temporal(answer) => answer.fmt(f),
            Self::Pointer(answer) => answer.fmt(f),
            Self::Types(types) => write!(f, "{} types", types.len()),
            Self::Searched(Searched::OnlyRunsReturn) => f.write_str("the only run returns"),
            Self::Searched(Searched::Finished) => f.write_str("finished"),
            Self::Searched(Searched::Unfinished) => Cause::Timeout.fmt(f),
        }
    }
}
