//! Runs a strategy: transforms the system, searches, and checks what comes back.

use std::ops::ControlFlow;
use std::time::Instant;

use hornpipe_check::{check_derivation, check_model};
use hornpipe_horn::WayBack;
use hornpipe_logic::{Cause, HornOutcome, Model, Outcome, System, Term};
use hornpipe_smt::{SpacerSettings, spacer};

use crate::graph::Graph;
use crate::guess::{Guesser, Persistence};
use crate::sample::{Sampler, can_evaluate};
use crate::{SmtOracle, Statistics, Strategy, unroll};

/// Runs one strategy on this thread. An answer has been checked against `system` as given.
///
/// Z3 may overrun `deadline` or crash, so a caller that cannot afford that uses a child process.
pub fn solve(system: &System, strategy: Strategy, deadline: Instant) -> (HornOutcome, Statistics) {
    let mut engine = Engine {
        given: system,
        ways_back: Vec::new(),
        deadline,
        log: Statistics::default(),
        cause: Cause::GaveUp(format!("`{strategy}` does not apply")),
    };
    let outcome = engine.run(strategy).break_value().unwrap_or(Outcome::Unknown(engine.cause));
    (outcome, engine.log)
}

/// Breaks off with a checked answer, or goes on to the next method.
type Progress = ControlFlow<HornOutcome>;

const GO_ON: Progress = ControlFlow::Continue(());

struct Engine<'a> {
    given: &'a System,
    /// From the system being searched to the given one, last first.
    ways_back: Vec<WayBack>,
    deadline: Instant,
    log: Statistics,
    /// Why the last method had no answer.
    cause: Cause,
}

impl Engine<'_> {
    fn run(&mut self, strategy: Strategy) -> Progress {
        let (system, way_back) = self.log.timed("simplify", || hornpipe_horn::simplify(self.given));
        self.ways_back.push(way_back);
        let plain = SpacerSettings::default();
        let global = SpacerSettings { global_guidance: true, ..plain };
        match strategy {
            Strategy::Auto => {
                let lemmas = self.guess(&system, Persistence::Brief)?;
                self.spacer(&system, &lemmas, global)
            }
            Strategy::Guess => self.guess(&system, Persistence::Full).map_continue(drop),
            Strategy::Sample => {
                let graph = Graph::new(&system);
                let mut sampler = Sampler::new(&system, &graph, self.deadline);
                self.log.timed("sample", || sampler.search());
                self.sampled(&sampler)
            }
            Strategy::Unroll => {
                let outcome = self.log.timed("unroll", || unroll::refute(&system, self.deadline));
                self.confirm("unroll", outcome)
            }
            Strategy::Spacer => self.spacer(&system, &None, plain),
            Strategy::SpacerGlobal => self.spacer(&system, &None, global),
            Strategy::SpacerQuantified => {
                self.spacer(&system, &None, SpacerSettings { quantified_lemmas: true, ..plain })
            }
        }
    }

    fn sampled(&mut self, sampler: &Sampler) -> Progress {
        let none = || Outcome::Unknown(Cause::GaveUp("no sampled run fails".into()));
        self.confirm("sample", sampler.refutation().cloned().map_or_else(none, Outcome::Refuted))
    }

    /// Guesses and checks, and goes on with the invariants that were proved.
    fn guess(
        &mut self,
        system: &System,
        persistence: Persistence,
    ) -> ControlFlow<HornOutcome, Option<Model>> {
        if !can_evaluate(system) {
            return ControlFlow::Continue(None);
        }
        let graph = Graph::new(system);
        let mut sampler = Sampler::new(system, &graph, self.deadline);
        self.log.timed("sample", || sampler.explore(6, 8));
        self.sampled(&sampler)?;
        let mut guesser =
            self.log.timed("hints", || Guesser::new(system, &graph, sampler, self.deadline));
        let outcome = guesser.run(persistence, &mut self.log);
        self.confirm("guess", outcome)?;
        ControlFlow::Continue(Some(guesser.lemmas()))
    }

    fn spacer(
        &mut self,
        system: &System,
        lemmas: &Option<Model>,
        settings: SpacerSettings,
    ) -> Progress {
        let mut system = system.clone();
        if let Some(lemmas) = lemmas {
            for clause in &mut system.clauses {
                let known = clause.body.iter().map(|atom| lemmas.meaning(atom));
                clause.constraint = Term::and(known.chain([clause.constraint.clone()]));
            }
        }
        let mut outcome = self.log.timed("spacer", || spacer(&system, settings, self.deadline));
        if let (Outcome::Proved(model), Some(lemmas)) = (&mut outcome, lemmas) {
            for (formula, lemma) in model.formulas.iter_mut().zip(&lemmas.formulas) {
                *formula = Term::and([lemma.clone(), formula.clone()]);
            }
        }
        self.confirm("spacer", outcome)
    }

    /// Takes an answer back to the given system, and accepts it if it passes the checker there.
    fn confirm(&mut self, method: &str, outcome: HornOutcome) -> Progress {
        let Engine { given, deadline, ways_back, log, .. } = self;
        let oracle = &mut SmtOracle::new(&given.datatypes, *deadline);
        let mut ways_back = ways_back.iter().rev();
        let checked = match outcome {
            Outcome::Unknown(cause) => Err(cause),
            Outcome::Proved(model) => {
                let model =
                    log.timed("way back", || ways_back.fold(model, |m, way| way.model(&m, oracle)));
                log.timed("check", || check_model(given, &model, *deadline))
                    .map(|()| Outcome::Proved(model))
            }
            Outcome::Refuted(derivation) => {
                let lift = || ways_back.try_fold(derivation, |d, way| way.derivation(&d, oracle));
                match log.timed("way back", lift) {
                    Some(derivation) => log
                        .timed("check", || check_derivation(given, &derivation, *deadline))
                        .map(|()| Outcome::Refuted(derivation)),
                    None => {
                        Err(Cause::GaveUp("a refutation holds only of an approximation".into()))
                    }
                }
            }
        };
        match checked {
            Ok(answer) => {
                self.log.answered_by = Some(method.into());
                ControlFlow::Break(answer)
            }
            Err(cause) => {
                self.cause = if self.deadline <= Instant::now() { Cause::Timeout } else { cause };
                GO_ON
            }
        }
    }
}
