//! Runs a strategy: transforms the system, searches, and checks what comes back.

use std::ops::ControlFlow::{self, Break, Continue};
use std::time::Instant;

use hornpipe_check::{check_derivation, check_model};
use hornpipe_horn::{WayBack, Widening, simplify, widen};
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
    let cause = Cause::GaveUp(format!("`{strategy}` does not apply"));
    let mut engine = Engine { given: system, deadline, log: Statistics::default(), cause };
    let outcome = engine.run(strategy).break_value().unwrap_or(Outcome::Unknown(engine.cause));
    (outcome, engine.log)
}

/// Breaks off with a checked answer, or goes on to the next method.
type Progress<T = ()> = ControlFlow<HornOutcome, T>;

struct Engine<'a> {
    given: &'a System,
    deadline: Instant,
    log: Statistics,
    /// Why the last method had no answer.
    cause: Cause,
}

/// A transformed system.
struct Problem {
    system: System,
    way_back: WayBack,
    graph: Graph,
    widening: Option<Widening>,
    /// When the search must end. The check of an answer may take longer.
    deadline: Instant,
}

/// What a method leaves behind when it has no answer.
enum Remains {
    /// Inductive invariants, if any are known.
    Lemmas(Option<Model>),
    /// The problem has a refutation that does not come back, so it has no model to look for.
    Spurious,
}

impl Problem {
    fn new(
        (system, way_back): (System, WayBack),
        widening: Option<Widening>,
        deadline: Instant,
    ) -> Self {
        Problem { graph: Graph::new(&system), system, way_back, widening, deadline }
    }

    fn sampler(&self) -> Sampler<'_> {
        Sampler::new(&self.system, &self.graph, self.deadline)
    }
}

impl Engine<'_> {
    fn run(&mut self, strategy: Strategy) -> Progress {
        if let Some(widenings) = strategy.widenings(self.given) {
            return self.widened(&widenings);
        }
        let simplified = self.log.timed("simplify", || simplify(self.given));
        let problem = &Problem::new(simplified, None, self.deadline);
        let settings = SpacerSettings {
            global_guidance: strategy == Strategy::SpacerGlobal,
            quantified_lemmas: strategy == Strategy::SpacerQuantified,
        };
        match strategy {
            Strategy::Auto => self.auto(problem)?,
            Strategy::Guess => _ = self.guess(problem, Persistence::Full)?,
            Strategy::Sample => {
                _ = self.sample(problem, &mut problem.sampler(), Sampler::search)?
            }
            Strategy::Unroll => {
                let outcome =
                    self.log.timed("unroll", || unroll::refute(&problem.system, self.deadline));
                self.confirm(problem, "unroll", outcome)?;
            }
            _ => _ = self.spacer(problem, None, settings, problem.deadline)?,
        }
        Continue(())
    }

    fn auto(&mut self, problem: &Problem) -> Progress {
        // Of a list or a tree, little can be said without folds.
        if Widening::candidates(&problem.system).contains(&Widening::DefinedFolds) {
            self.sample(problem, &mut problem.sampler(), Sampler::survey)?;
            if let Some(folded) = self.widen(Widening::DefinedFolds, self.deadline) {
                self.guess(&folded, Persistence::Brief)?;
            }
        }
        if let Remains::Lemmas(lemmas) = self.guess(problem, Persistence::Brief)? {
            self.spacer(problem, lemmas, SpacerSettings::GLOBAL, problem.deadline)?;
        }
        Continue(())
    }

    fn widen(&mut self, widening: Widening, deadline: Instant) -> Option<Problem> {
        let widened = self.log.timed("widen", || widen(self.given, widening))?;
        Some(Problem::new(widened, Some(widening), deadline))
    }

    /// Divides the time among `widenings`, and that of each among Spacer and guessing.
    fn widened(&mut self, widenings: &[Widening]) -> Progress {
        let mut timed_out = false;
        for (done, &widening) in widenings.iter().enumerate() {
            let deadline = share(self.deadline, widenings.len() - done);
            if let Some(problem) = &self.widen(widening, deadline)
                && let Remains::Lemmas(_) =
                    self.spacer(problem, None, SpacerSettings::GLOBAL, share(deadline, 2))?
                && let Remains::Lemmas(lemmas) = self.guess(problem, Persistence::Brief)?
                && let Remains::Lemmas(_) =
                    self.spacer(problem, lemmas, SpacerSettings::GLOBAL, share(deadline, 2))?
            {
                timed_out |= self.cause == Cause::Timeout;
                self.guess(problem, Persistence::Full)?;
            }
        }
        if timed_out {
            self.cause = Cause::Timeout;
        }
        Continue(())
    }

    fn sample<'a>(
        &mut self,
        problem: &Problem,
        sampler: &mut Sampler<'a>,
        explore: fn(&mut Sampler<'a>),
    ) -> Progress<Remains> {
        self.log.timed("sample", || explore(sampler));
        let none = || Outcome::Unknown(Cause::GaveUp("no sampled run fails".into()));
        self.confirm(
            problem,
            "sample",
            sampler.refutation().cloned().map_or_else(none, Outcome::Refuted),
        )
    }

    fn guess(&mut self, problem: &Problem, persistence: Persistence) -> Progress<Remains> {
        let Problem { system, graph, deadline, .. } = problem;
        if !can_evaluate(system) {
            return Continue(Remains::Lemmas(None));
        }
        let mut sampler = problem.sampler();
        if let Remains::Spurious = self.sample(problem, &mut sampler, Sampler::survey)? {
            return Continue(Remains::Spurious);
        }
        let mut guesser =
            self.log.timed("hints", || Guesser::new(system, graph, sampler, *deadline));
        let outcome = guesser.run(persistence, &mut self.log);
        Continue(match self.confirm(problem, "guess", outcome)? {
            Remains::Lemmas(_) => Remains::Lemmas(Some(guesser.lemmas())),
            Remains::Spurious => Remains::Spurious,
        })
    }

    /// Runs Spacer on the clauses with `lemmas` added to their premises.
    fn spacer(
        &mut self,
        problem: &Problem,
        lemmas: Option<Model>,
        settings: SpacerSettings,
        deadline: Instant,
    ) -> Progress<Remains> {
        let mut system = problem.system.clone();
        if let Some(lemmas) = &lemmas {
            for clause in &mut system.clauses {
                let known = clause.body.iter().map(|atom| lemmas.meaning(atom));
                clause.constraint = Term::and(known.chain([clause.constraint.clone()]));
            }
        }
        let mut outcome = self.log.timed("spacer", || spacer(&system, settings, deadline));
        if let (Outcome::Proved(model), Some(lemmas)) = (&mut outcome, lemmas) {
            for (formula, lemma) in model.formulas.iter_mut().zip(lemmas.formulas) {
                *formula = Term::and([lemma, formula.clone()]);
            }
        }
        self.confirm(problem, "spacer", outcome)
    }

    /// Accepts an answer if it comes back to the given system and passes the checker there.
    fn confirm(
        &mut self,
        problem: &Problem,
        method: &str,
        outcome: HornOutcome,
    ) -> Progress<Remains> {
        let refuted = matches!(outcome, Outcome::Refuted(_));
        match self.check(problem, outcome) {
            Ok(answer) => {
                let widening = problem.widening.map(|widening| format!(" with {widening:?}"));
                self.log.answered_by = Some(format!("{method}{}", widening.unwrap_or_default()));
                Break(answer)
            }
            Err(cause) => {
                self.cause =
                    if problem.deadline <= Instant::now() { Cause::Timeout } else { cause };
                Continue(if refuted { Remains::Spurious } else { Remains::Lemmas(None) })
            }
        }
    }

    fn check(&mut self, problem: &Problem, outcome: HornOutcome) -> Result<HornOutcome, Cause> {
        let Engine { given, deadline, log, .. } = self;
        let oracle = &mut SmtOracle::new(&given.datatypes, *deadline);
        match outcome {
            Outcome::Unknown(cause) => Err(cause),
            Outcome::Proved(model) => {
                let model = log.timed("way back", || problem.way_back.model(&model, oracle));
                log.timed("check", || check_model(given, &model, *deadline))?;
                Ok(Outcome::Proved(model))
            }
            Outcome::Refuted(derivation) => {
                let spurious =
                    || Cause::GaveUp("a refutation holds only of an approximation".into());
                let derivation =
                    log.timed("way back", || problem.way_back.derivation(&derivation, oracle));
                let derivation = derivation.ok_or_else(spurious)?;
                log.timed("check", || check_derivation(given, &derivation, *deadline))?;
                Ok(Outcome::Refuted(derivation))
            }
        }
    }
}

/// The end of the first of `parts` equal parts of the time until `deadline`.
fn share(deadline: Instant, parts: usize) -> Instant {
    let now = Instant::now();
    now + deadline.saturating_duration_since(now) / parts as u32
}
