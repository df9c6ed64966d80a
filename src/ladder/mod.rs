//! Proofs by way of first-order Horn clauses.
//!
//! There are several ways to make such clauses, from cheap and coarse to exact and hard. Each is a
//! [`Rung`]. A model on any rung is a proof; a derivation shows only that the rung is too coarse.

mod climb;
mod effort;
mod plan;
pub(crate) mod rungs;
mod sweep;
#[cfg(test)]
mod tests;

use std::collections::BTreeSet;
use std::fmt;
use std::str::FromStr;
use std::sync::Arc;
use std::time::{Duration, Instant};

use hornpipe_core::{Aspect, Encoding, Program};
use hornpipe_horn::higher::{self, Policy, Refinement};
use hornpipe_logic::hochc::{Problem, Typed};
use hornpipe_logic::{Cause, CheckId, Diagnostic, System};
use serde::{Deserialize, Serialize};

pub(crate) use self::climb::{Bid, Climb, Standing, Step, ascend};
pub(crate) use self::climb::{Doubt, Proof};
use self::rungs::{Method, RECIPES, Recipe, TYPES_FIRST};
use crate::queue::{Answer, Goal, Queue};
use crate::{Limits, prove};
use hornpipe_core::translate;

/// What is to be proved.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Subject {
    /// The checks of a program.
    Program(Arc<Program>),
    /// The goal of a problem in Horus's syntax.
    Horus(Arc<[u8]>),
}

/// One way to turn a [`Subject`] into first-order clauses.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Rung(usize);

/// The clauses of a rung.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Clauses {
    /// Their queries carry the checks.
    pub system: Arc<System>,
    /// The checks in code that an entry can call.
    pub used: BTreeSet<CheckId>,
}

impl Subject {
    /// Whether the clauses have a query for `check` wherever it can fail.
    fn is_seen(&self, check: CheckId) -> bool {
        match self {
            Self::Program(program) => program.checks[check].kind.aspect() == Aspect::Assertions,
            Self::Horus(_) => true,
        }
    }
}

impl Rung {
    /// The rung that `export` writes: the first that keeps the elements of lists and arrays.
    pub const EXPORTED: Self = Self(1);

    /// Every rung.
    pub fn all() -> impl Iterator<Item = Self> {
        (0..RECIPES.len()).map(Self)
    }

    /// Its name on the command line and in reports.
    pub fn name(self) -> &'static str {
        self.recipe().name
    }

    fn index(self) -> usize {
        self.0
    }

    fn recipe(self) -> &'static Recipe {
        &RECIPES[self.0]
    }

    /// How long it lets the other rungs run.
    fn delay(self) -> Duration {
        self.recipe().account.bid(Duration::ZERO)
    }

    /// Whether its clauses have a model whenever the higher-order problem is solvable.
    fn is_exact(self) -> bool {
        self.recipe().method == Method::Defunctionalise
    }

    /// Whether its clauses lose no more than those of `other`.
    fn subsumes(self, other: Self) -> bool {
        use Encoding::{Combined, Measured, Refined, Sized};
        let (own, other_recipe) = (self.recipe(), other.recipe());
        let keeps_more = own.encoding == other_recipe.encoding
            || matches!(
                (own.encoding, other_recipe.encoding),
                (Refined | Combined, Sized) | (Combined, Refined | Measured)
            );
        self == other
            || keeps_more && own.method == Method::Refine(Policy::Specialised) && !other.is_exact()
    }

    /// Whether its models give every function one type.
    fn is_modular(self) -> bool {
        self.recipe().method == Method::Refine(Policy::Modular)
    }

    /// The higher-order problem that this rung starts from, and the checks that it speaks of.
    pub(crate) fn problem(
        self,
        subject: &Subject,
    ) -> Result<(Problem, BTreeSet<CheckId>), Diagnostic> {
        match subject {
            Subject::Program(program) => {
                let translation = translate(program, self.recipe().encoding)?;
                Ok((translation.problem, translation.used_checks))
            }
            Subject::Horus(text) => Ok((hornpipe_syntax::read_horus(text)?, [prove::GOAL].into())),
        }
    }

    pub(crate) fn clauses(self, subject: &Subject) -> Result<Clauses, Diagnostic> {
        let (mut problem, used) = self.problem(subject)?;
        let system = match self.recipe().method {
            Method::Refine(policy) => higher::refine(&problem, policy).system,
            Method::Defunctionalise => {
                if let Subject::Horus(_) = subject {
                    prove::expose_witness(&mut problem);
                }
                higher::defunctionalise(&problem)
            }
        };
        Ok(Clauses { system: Arc::new(system), used })
    }
}

impl Proof {
    /// The refinement types that the model gives to the functions of `subject`, which it proves.
    /// They are simplified until `deadline`.
    pub(crate) fn types(&self, subject: &Subject, deadline: Instant) -> Vec<Typed> {
        let Recipe { encoding, method: Method::Refine(policy), .. } = *self.rung.recipe() else {
            return Vec::new();
        };
        let model = hornpipe_chc::tidy(&self.system, &self.model, deadline);
        let types = match subject {
            Subject::Program(program) => translate(program, encoding).map(|translation| {
                let typings = higher::refine(&translation.problem, policy).typings;
                translation.types(&typings, &self.system, &model)
            }),
            Subject::Horus(text) => hornpipe_syntax::read_horus(text).map(|problem| {
                let Refinement { typings, polarity, .. } = higher::refine(&problem, policy);
                problem.types(&typings, polarity, &self.system, &model)
            }),
        };
        types.expect("the proof was made from this subject")
    }

    /// [`Self::types`], from a worker.
    pub(crate) fn ask_types(
        &self,
        subject: Subject,
        queue: &Queue,
        limits: Limits,
    ) -> Result<Vec<Typed>, Cause> {
        let limits =
            Limits { deadline: limits.deadline.min(Instant::now() + TYPES_FIRST), ..limits };
        match queue.ask(Goal::Types(subject, self.clone()), limits)? {
            Answer::Types(types) => Ok(types),
            other => Err(other.out_of_place()),
        }
    }
}

impl fmt::Display for Rung {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name())
    }
}

impl FromStr for Rung {
    type Err = String;

    fn from_str(name: &str) -> Result<Self, String> {
        Self::all().find(|rung| rung.name() == name).ok_or_else(|| format!("no rung is `{name}`"))
    }
}
