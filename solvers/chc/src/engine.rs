//! Runs a strategy: transforms the system, searches, and checks what comes back.

use std::cell::Cell;
use std::ops::ControlFlow::{self, Break, Continue};
use std::time::Instant;

use hornpipe_check::{check_derivation, check_model};
use hornpipe_horn::{WayBack, Widening, simplify, widen};
use hornpipe_logic::{Cause, HornOutcome, Model, Outcome, System, Term, part_way};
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
    /// Set by a refutation that does not come back: then there is no model to look for.
    is_refuted: Cell<bool>,
}

impl Problem {
    fn new(
        (system, way_back): (System, WayBack),
        widening: Option<Widening>,
        deadline: Instant,
    ) -> Self {
        Problem {
            graph: Graph::new(&system),
            system,
            way_back,
            widening,
            deadline,
            is_refuted: false.into(),
        }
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
            Strategy::Auto => self.auto(problem),
            Strategy::Equations => ControlFlow::Continue(()),
            Strategy::Guess => {
                let mut guesser = self.guesser(problem)?;
                self.guess(problem, &mut guesser, Persistence::Full)
            }
            Strategy::Sample => self.sample(problem, &mut problem.sampler(), Sampler::search),
            Strategy::Unroll => {
                let outcome =
                    self.log.timed("unroll", || unroll::refute(&problem.system, self.deadline));
                self.confirm(problem, "unroll", outcome)
            }
            _ => self.spacer(problem, None, settings, problem.deadline),
        }
    }

    fn auto(&mut self, problem: &Problem) -> Progress {
        // Of a list or a tree, little can be said without folds.
        if Widening::candidates(&problem.system).contains(&Widening::DefinedFolds) {
            self.sample(problem, &mut problem.sampler(), Sampler::survey)?;
            for widening in [Widening::DefinedFolds, Widening::AllFolds] {
                if let Some(folded) = self.widen(widening, part_way(self.deadline, 2)) {
                    self.combined(&folded, 1)?;
                }
            }
        }
        self.combined(problem, 1)
    }

    /// Guesses briefly, gives Spacer the lemmas and one of `parts` of the time, and guesses on.
    fn combined(&mut self, problem: &Problem, parts: usize) -> Progress {
        let mut guesser = self.guesser(problem)?;
        self.guess(problem, &mut guesser, Persistence::Brief)?;
        let lemmas = guesser.as_ref().map(Guesser::lemmas);
        self.spacer(problem, lemmas, SpacerSettings::GLOBAL, part_way(problem.deadline, parts))?;
        self.guess(problem, &mut guesser, Persistence::Full)
    }

    /// Whether a search for a model of `problem` can still succeed.
    fn is_open(&mut self, problem: &Problem) -> bool {
        let (refuted, late) = (problem.is_refuted.get(), problem.deadline <= Instant::now());
        if late && !refuted {
            self.cause = Cause::Timeout;
        }
        !late && !refuted
    }

    fn widen(&mut self, widening: Widening, deadline: Instant) -> Option<Problem> {
        let widened = self.log.timed("widen", || widen(self.given, widening))?;
        Some(Problem::new(widened, Some(widening), deadline))
    }

    /// Gives each widening half of the time that is left.
    fn widened(&mut self, widenings: &[Widening]) -> Progress {
        let mut timed_out = false;
        for (done, &widening) in widenings.iter().enumerate() {
            let deadline = part_way(self.deadline, 2.min(widenings.len() - done));
            if let Some(problem) = self.widen(widening, deadline) {
                self.combined(&problem, 2)?;
                timed_out |= self.cause == Cause::Timeout;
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
    ) -> Progress {
        self.log.timed("sample", || explore(sampler));
        let none = || Outcome::Unknown(Cause::GaveUp("no sampled run fails".into()));
        self.confirm(
            problem,
            "sample",
            sampler.refutation().cloned().map_or_else(none, Outcome::Refuted),
        )
    }

    /// Samples `problem` and prepares to guess, unless its values cannot be computed with.
    fn guesser<'a>(&mut self, problem: &'a Problem) -> Progress<Option<Guesser<'a>>> {
        if !can_evaluate(&problem.system) {
            return Continue(None);
        }
        let mut sampler = problem.sampler();
        self.sample(problem, &mut sampler, Sampler::survey)?;
        Continue(Some(self.log.timed("hints", || Guesser::new(sampler, problem.deadline))))
    }

    fn guess(
        &mut self,
        problem: &Problem,
        guesser: &mut Option<Guesser>,
        persistence: Persistence,
    ) -> Progress {
        let Some(guesser) = guesser.as_mut().filter(|_| self.is_open(problem)) else {
            return Continue(());
        };
        let outcome = guesser.run(persistence, &mut self.log);
        self.log.hard_checks = guesser.open_checks();
        self.confirm(problem, "guess", outcome)
    }

    /// Runs Spacer on the clauses with `lemmas` added to their premises.
    fn spacer(
        &mut self,
        problem: &Problem,
        lemmas: Option<&Model>,
        settings: SpacerSettings,
        deadline: Instant,
    ) -> Progress {
        if !self.is_open(problem) {
            return Continue(());
        }
        let mut system = problem.system.clone();
        if let Some(lemmas) = lemmas {
            for clause in &mut system.clauses {
                let known = clause.body.iter().map(|atom| lemmas.meaning(atom));
                clause.constraint = Term::and(known.chain([clause.constraint.clone()]));
            }
        }
        let mut outcome = self.log.timed("spacer", || spacer(&system, settings, deadline));
        if let (Outcome::Proved(model), Some(lemmas)) = (&mut outcome, lemmas) {
            for (formula, lemma) in model.formulas.iter_mut().zip(&lemmas.formulas) {
                *formula = Term::and([lemma.clone(), formula.clone()]);
            }
        }
        self.confirm(problem, "spacer", outcome)
    }

    /// Accepts an answer if it comes back to the given system and passes the checker there.
    fn confirm(&mut self, problem: &Problem, method: &str, outcome: HornOutcome) -> Progress {
        problem.is_refuted.update(|was| was || matches!(outcome, Outcome::Refuted(_)));
        match self.check(problem, outcome) {
            Ok(answer) => {
                let widening = problem.widening.map(|widening| format!(" with {widening:?}"));
                self.log.answered_by = Some(format!("{method}{}", widening.unwrap_or_default()));
                Break(answer)
            }
            Err(cause) => {
                self.cause =
                    if problem.deadline <= Instant::now() { Cause::Timeout } else { cause };
                Continue(())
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
