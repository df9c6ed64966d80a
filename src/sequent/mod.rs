//! Decides sequents of separation logic, of first-order logic and of effects.

mod effects;
mod evidence;
mod render;

use std::collections::VecDeque;
use std::sync::Arc;
use std::time::{Duration, Instant};

use hornpipe_heap::Framed;
use hornpipe_logic::heap::Entailment;
use hornpipe_logic::{Cause, HornSolver, Outcome, fol};
use serde::{Deserialize, Serialize};

pub(crate) use self::effects::Inclusion;
pub use self::evidence::{CounterModel, Edge, HeapCell, ProofGraph, Step};
pub use self::render::{Layout, render};
use crate::Limits;
use crate::observer::{Observer, Tally};
use crate::queue::{Agenda, Answer, Goal, Obligation, Queue, Reply};

/// No sequent gets less time than this. Else, with very many, none might get enough.
const LEAST_SLICE: Duration = Duration::from_millis(50);

/// A sequent, with its definitions.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Sequent {
    /// Between symbolic heaps.
    Heap(Arc<Entailment>),
    /// Between symbolic heaps, where the left side may have cells over. These are its frame.
    Framed(Arc<Entailment>),
    /// In first-order logic.
    FirstOrder(Arc<fol::Problem>),
    /// Between effects.
    Effects(Arc<Inclusion>),
}

/// How much of the evidence is wanted. It is checked either way.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum Detail {
    /// None: proofs and counter-models come empty.
    #[default]
    Verdict,
    /// Counter-models, but not proofs.
    CounterModels,
    /// All of it.
    Full,
}

/// What is said of a [`Sequent`], in the user's own names.
pub type Verdict = Outcome<ProofGraph, CounterModel>;

impl Sequent {
    /// Runs its engine in this process.
    pub(crate) fn answer(&self, detail: Detail, deadline: Instant, horn: HornSolver) -> Verdict {
        match self {
            Self::Heap(goal) => detail.of(
                hornpipe_heap::prove(goal, deadline, horn),
                |certificate| ProofGraph::new(certificate.show(goal)),
                |witness| CounterModel::of_heap(goal, witness),
            ),
            Self::Framed(goal) => {
                let outcome = hornpipe_heap::infer_frames(goal, deadline, horn);
                let frames = match &outcome {
                    Outcome::Proved(Framed { frames, goal, .. }) => {
                        frames.iter().map(|it| goal.definitions.show(it, &goal.variables)).collect()
                    }
                    _ => Vec::new(),
                };
                let verdict = detail.of(
                    outcome,
                    |found| ProofGraph::new(found.certificate.show(&found.goal)),
                    |witness| CounterModel::of_heap(goal, witness),
                );
                match verdict {
                    Outcome::Proved(graph) => Outcome::Proved(ProofGraph { frames, ..graph }),
                    other => other,
                }
            }
            Self::Effects(inclusion) => inclusion.answer(detail, deadline),
            Self::FirstOrder(problem) => detail.of(
                hornpipe_fol::prove(problem, deadline),
                |proof| ProofGraph::of_first_order(problem, proof),
                |model| CounterModel::of_first_order(problem, model),
            ),
        }
    }
}

impl Detail {
    fn of<P, W>(
        self,
        outcome: Outcome<P, W>,
        proof: impl FnOnce(&P) -> ProofGraph,
        model: impl FnOnce(&W) -> CounterModel,
    ) -> Verdict {
        match outcome {
            Outcome::Proved(found) if self == Self::Full => Outcome::Proved(proof(&found)),
            Outcome::Proved(_) => Outcome::Proved(ProofGraph::default()),
            Outcome::Refuted(_) if self == Self::Verdict => {
                Outcome::Refuted(CounterModel::default())
            }
            Outcome::Refuted(found) => Outcome::Refuted(model(&found)),
            Outcome::Unknown(cause) => Outcome::Unknown(cause),
        }
    }
}

/// Decides `sequents`, which share the limits. Each first gets an even part of the time, and those
/// that need more then divide what the others have left.
pub(crate) fn decide(
    queue: &Queue,
    sequents: &[Sequent],
    detail: Detail,
    limits: Limits,
) -> Vec<Verdict> {
    let waiting = (0..sequents.len()).map(|position| (position, Duration::ZERO)).collect();
    let verdicts = vec![Outcome::Unknown(Cause::Timeout); sequents.len()];
    let mut batch = Batch {
        queue,
        sequents,
        detail,
        limits,
        waiting,
        verdicts,
        tally: Tally::default(),
        told: None,
    };
    queue.run(&mut batch, limits);
    batch.verdicts
}

/// The position of a sequent, and the time that it has had in one go.
type Turn = (usize, Duration);

struct Batch<'a> {
    queue: &'a Queue,
    sequents: &'a [Sequent],
    detail: Detail,
    limits: Limits,
    waiting: VecDeque<Turn>,
    verdicts: Vec<Verdict>,
    tally: Tally,
    told: Option<Tally>,
}

impl Agenda for Batch<'_> {
    type Purpose = Turn;

    fn next(&mut self) -> Option<Obligation<Turn>> {
        loop {
            let rounds = self.waiting.len().div_ceil(self.queue.share());
            let (position, had) = self.waiting.pop_front()?;
            let remaining = self.limits.remaining();
            let slice = (remaining / rounds as u32).max(LEAST_SLICE.min(remaining));
            if slice > had {
                let goal = Goal::Sequent(self.sequents[position].clone(), self.detail);
                let title = format!("sequent {}", position + 1);
                return Some(Obligation { goal, purpose: (position, slice), slice, title });
            }
        }
    }

    fn record(&mut self, turn: Turn, reply: Reply) {
        let verdict = match reply {
            Ok(Answer::Sequent(verdict)) => verdict,
            Ok(other) => Outcome::Unknown(other.out_of_place()),
            Err(cause) => Outcome::Unknown(cause),
        };
        if verdict == Outcome::Unknown(Cause::Timeout) {
            self.waiting.push_back(turn);
        } else {
            self.tally.settled += 1;
            self.tally.failing += usize::from(matches!(verdict, Outcome::Refuted(_)));
        }
        self.verdicts[turn.0] = verdict;
    }

    fn wants(&self, _: &Turn) -> bool {
        true
    }

    fn tell(&mut self, observer: &dyn Observer) {
        Tally { total: self.sequents.len(), ..self.tally }.tell(&mut self.told, observer, None);
    }
}
