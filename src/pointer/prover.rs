//! The agenda that proves a pointer program: its shapes, then the contents and ranks they leave.

use std::collections::BTreeSet;
use std::sync::Arc;
use std::time::Duration;

use hornpipe_content::Contents;
use hornpipe_core::Check;
use hornpipe_logic::pointer::{Procedure, Program, Reduction, Standing};
use hornpipe_logic::{Cause, CheckId, Outcome};
use index_vec::IndexSlice;

use super::goal::{Answer, Goal, Ranks, Shaped};
use super::stage::Stage;
use crate::ladder::Doubt;
use crate::queue::{self, Account, Agenda, Obligation, Receipt, Reply};
use crate::sequent::{Detail, Verdict};

/// The first turn of each engine.
const FIRST_SLICE: Duration = Duration::from_millis(500);
/// Its share of the time, beside the rungs of the ladder and the search for failing runs.
const ACCOUNT: Account = Account::new(Duration::ZERO, 16);

/// The search for a proof of a pointer program. It knows nothing of the program's source.
#[derive(Debug)]
pub struct Prover {
    program: Arc<Program>,
    detail: Detail,
    account: Account,
    shapes: Stage<Shaped>,
    /// How many proofs of shapes there have been. The later stages belong to the last.
    edition: u32,
    contents: Stage<Contents>,
    ranks: Stage<Ranks>,
    /// The checks of the heap-free program that are about termination.
    ends: BTreeSet<CheckId>,
}

/// The last engine that a proof needs.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Method {
    /// The cyclic Hoare proof.
    Shapes,
    /// Invariants on contents.
    Contents,
    /// Ranking functions.
    Ranks,
}

/// Why a claim is not proved.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Gap {
    /// An engine has no answer.
    Unsolved(Cause),
    /// Its proof assumes this other check of the program, which is not proved.
    Assumes(CheckId, Cause),
}

/// What an obligation of a [`Prover`] is for.
#[derive(Debug)]
pub struct Step {
    method: Method,
    edition: u32,
    slice: Duration,
    receipt: Receipt,
}

impl Method {
    /// Its name in reports.
    pub fn name(self) -> &'static str {
        match self {
            Self::Shapes => "shapes",
            Self::Contents => "contents",
            Self::Ranks => "ranks",
        }
    }
}

impl Gap {
    /// The same, for a program whose source has these `checks`.
    pub fn doubt(self, checks: &IndexSlice<CheckId, [Check]>) -> Doubt {
        match self {
            Self::Assumes(other, _) if let Some(other) = checks.get(other) => {
                Doubt::Assumes(other.span)
            }
            Self::Unsolved(Cause::GaveUp(reason)) => Doubt::Heap(reason),
            Self::Unsolved(cause) | Self::Assumes(_, cause) => Doubt::Unsolved(cause),
        }
    }
}

impl Prover {
    /// Sets out to prove every check of `program`. With [`Detail::Full`] the proof can be shown.
    pub fn new(program: Arc<Program>, detail: Detail) -> Self {
        Self {
            program,
            detail,
            account: ACCOUNT,
            shapes: Stage::new(Some(FIRST_SLICE)),
            edition: 0,
            contents: Stage::new(None),
            ranks: Stage::new(None),
            ends: BTreeSet::new(),
        }
    }

    /// The program.
    pub fn program(&self) -> &Arc<Program> {
        &self.program
    }

    /// The heap-free program, and what rests on it. Until [`is_over`](Self::is_over), another may
    /// take its place.
    pub fn reduction(&self) -> Result<&Arc<Reduction>, &Cause> {
        self.shapes.result.as_ref().map(|shaped| &shaped.reduction)
    }

    /// The invariants of the heap-free program, if any check needed them.
    pub fn contents(&self) -> Option<&Contents> {
        self.contents.result.as_ref().ok()
    }

    /// The proof of the shapes, if it leads to a proof of every check.
    pub fn evidence(&self) -> Verdict {
        let is_proved = |check: &CheckId| self.result(*check).is_ok();
        match &self.shapes.result {
            Ok(shaped) if shaped.reduction.checks.keys().all(is_proved) => {
                Outcome::Proved(shaped.graph.clone())
            }
            Ok(_) => Outcome::Unknown(Cause::GaveUp("a check is not proved".into())),
            Err(cause) => Outcome::Unknown(cause.clone()),
        }
    }

    /// Whether it has nothing more to ask, and waits for nothing.
    pub fn is_over(&self) -> bool {
        self.shapes.is_over() && self.contents.is_over() && self.ranks.is_over()
    }

    /// What proves `check`, with all that its proof assumes.
    pub fn result(&self, check: CheckId) -> Result<Method, Gap> {
        let reduction = self.reduction().map_err(|cause| Gap::Unsolved(cause.clone()))?;
        let absent =
            || Gap::Unsolved(Cause::GaveUp("it is no check of the pointer program".into()));
        self.settle(reduction.checks.get(&check).ok_or_else(absent)?, Some(check))
    }

    /// What proves a claim of the [`reduction`](Self::reduction), which may be that of a `check`.
    pub fn settle(&self, standing: &Standing, check: Option<CheckId>) -> Result<Method, Gap> {
        let left = match standing {
            Standing::Proved => return Ok(Method::Shapes),
            Standing::Unknown(cause) => return Err(Gap::Unsolved(cause.clone())),
            Standing::Left(left) => left,
        };
        // Its own failure says more than that of anything that it assumes.
        let own = check.filter(|check| left.contains(check));
        own.iter().chain(left).try_fold(Method::Shapes, |method, needed| {
            match self.discharge(*needed) {
                Ok(last) => Ok(method.max(last)),
                Err(cause) if Some(*needed) != check && self.is_of_source(*needed) => {
                    Err(Gap::Assumes(*needed, cause.clone()))
                }
                Err(cause) => Err(Gap::Unsolved(cause.clone())),
            }
        })
    }

    fn is_of_source(&self, check: CheckId) -> bool {
        self.reduction().is_ok_and(|reduction| reduction.checks.contains_key(&check))
    }

    /// What proves a check of the heap-free program.
    fn discharge(&self, check: CheckId) -> Result<Method, &Cause> {
        if self.ends.contains(&check) {
            let ranked = self.ranks.result.as_ref()?.get(&check).ok_or(&Cause::Timeout)?;
            return ranked.as_ref().map(|_| Method::Ranks);
        }
        let mut unproved = self.contents.result.as_ref()?.unproved.iter();
        unproved.find(|it| it.0 == check).map_or(Ok(Method::Contents), |it| Err(&it.1))
    }

    /// The stage that has waited least, and its slice. Of equals, the later goes first.
    fn due(&self) -> Option<(Method, Duration)> {
        let stages = [
            (Method::Contents, self.contents.slice),
            (Method::Ranks, self.ranks.slice),
            (Method::Shapes, self.shapes.slice),
        ];
        stages
            .into_iter()
            .filter_map(|(method, slice)| Some((method, slice?)))
            .min_by_key(|it| it.1)
    }

    /// What its clock would show after its next obligation, if it has one.
    pub(crate) fn bid(&self) -> Option<Duration> {
        self.due().map(|(_, slice)| self.account.bid(slice))
    }

    fn take_shapes(&mut self, slice: Duration, result: Result<Shaped, Cause>) {
        let is_new = result.as_ref().is_ok_and(|new| self.reduction() != Ok(&new.reduction));
        self.shapes.end(slice, result, |shaped| {
            shaped.reduction.checks.values().any(|it| *it == Standing::Unknown(Cause::Timeout))
        });
        let Some(reduction) = self.reduction().ok().filter(|_| is_new).cloned() else { return };
        self.edition += 1;
        self.ends =
            reduction.program.procedures.iter().flat_map(Procedure::termination_checks).collect();
        let mut left = reduction.left();
        for standing in &reduction.procedures {
            if let Standing::Left(checks) = standing {
                left.extend(checks);
            }
        }
        self.contents = Stage::new((!left.is_subset(&self.ends)).then_some(FIRST_SLICE));
        self.ranks = Stage::new((!left.is_disjoint(&self.ends)).then_some(FIRST_SLICE));
    }
}

impl Agenda for Prover {
    type Purpose = Step;

    fn next(&mut self) -> Option<Obligation<Step>> {
        let (method, _) = self.due()?;
        let reduction = self.reduction().ok().cloned();
        let (slice, goal) = match method {
            Method::Shapes => {
                (self.shapes.begin()?, Goal::Shapes(Arc::clone(&self.program), self.detail))
            }
            Method::Contents => (self.contents.begin()?, Goal::Contents(reduction?)),
            Method::Ranks => (self.ranks.begin()?, Goal::Ranks(reduction?)),
        };
        let purpose =
            Step { method, edition: self.edition, slice, receipt: self.account.charge(slice) };
        Some(Obligation {
            goal: queue::Goal::Pointer(goal),
            purpose,
            slice,
            title: method.name().into(),
        })
    }

    fn record(&mut self, step: Step, reply: Reply) {
        // The engines for contents and ranks divide their time, so they may give up for want of it
        // before their slice is over.
        let was_hurried = self.account.refund(step.receipt) < step.slice * 3 / 4;
        let lacks_time = |cause: &Cause| match cause {
            Cause::GaveUp(_) => was_hurried,
            other => *other == Cause::Timeout,
        };
        if !self.wants(&step) {
            return;
        }
        let cause = match (step.method, reply) {
            (Method::Shapes, Ok(queue::Answer::Pointer(Answer::Shapes(result)))) => {
                return self.take_shapes(step.slice, result);
            }
            (Method::Contents, Ok(queue::Answer::Pointer(Answer::Contents(result)))) => {
                let is_partial = |it: &Contents| it.unproved.iter().any(|it| lacks_time(&it.1));
                return self.contents.end(step.slice, result, is_partial);
            }
            (Method::Ranks, Ok(queue::Answer::Pointer(Answer::Ranks(result)))) => {
                let is_partial =
                    |it: &Ranks| it.values().any(|it| it.as_ref().is_err_and(lacks_time));
                return self.ranks.end(step.slice, result, is_partial);
            }
            (_, Ok(other)) => other.out_of_place(),
            (_, Err(cause)) => cause,
        };
        match step.method {
            Method::Shapes => self.take_shapes(step.slice, Err(cause)),
            Method::Contents => self.contents.end(step.slice, Err(cause), |_| false),
            Method::Ranks => self.ranks.end(step.slice, Err(cause), |_| false),
        }
    }

    fn wants(&self, step: &Step) -> bool {
        step.edition == self.edition
    }
}
