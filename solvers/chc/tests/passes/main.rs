//! Each pass keeps the answer: its way back yields evidence that checks against the given clauses.

mod examples;
mod generate;

use std::time::{Duration, Instant};

use generate::{Generator, Theory};
use hornpipe_chc::SmtOracle;
use hornpipe_check::{check_derivation, check_model};
use hornpipe_horn::{WayBack, Widening, simplify, widen};
use hornpipe_logic::smtlib::{self, Command};
use hornpipe_logic::{Cause, Outcome, System, simplify_formula};
use hornpipe_smt::{Answer, Solver, SpacerSettings, spacer};

fn read(script: &str) -> System {
    match smtlib::read(script, 0).unwrap_or_else(|error| panic!("{error} in {script}")).remove(0) {
        Command::Solve(problem) => problem.system,
        other => panic!("{other:?}"),
    }
}

fn after(milliseconds: u64) -> Instant {
    Instant::now() + Duration::from_millis(milliseconds)
}

/// How many systems were shown to have a model, and how many a refutation.
#[derive(Debug, Default)]
struct Tally {
    proved: usize,
    refuted: usize,
}

impl Tally {
    /// Solves the result of a pass. Evidence that checks there must come back and check.
    fn add(
        &mut self,
        script: &str,
        given: &System,
        (result, back): (System, WayBack),
        exact: bool,
    ) {
        let context = || format!("{script}\nbecame\n{}", smtlib::write_system(&result));
        let deadline = after(20_000);
        let mut oracle = SmtOracle::new(&given.datatypes, deadline);
        let verdict: Result<(), Cause> =
            match spacer(&result, SpacerSettings::default(), after(200)) {
                Outcome::Proved(model) if check_model(&result, &model, after(500)).is_ok() => {
                    self.proved += 1;
                    check_model(given, &back.model(&model, &mut oracle), deadline)
                }
                Outcome::Refuted(derivation)
                    if check_derivation(&result, &derivation, deadline).is_ok() =>
                {
                    let Some(derivation) = back.derivation(&derivation, &mut oracle) else {
                        return assert!(!exact, "no derivation for {}", context());
                    };
                    self.refuted += 1;
                    check_derivation(given, &derivation, deadline)
                }
                _ => Ok(()),
            };
        verdict.unwrap_or_else(|cause| panic!("{cause} for {}", context()));
    }
}

fn seeds() -> std::ops::Range<u64> {
    0..std::env::var("HORNPIPE_SEEDS").map_or(100, |count| count.parse().unwrap())
}

fn simplifies(theory: Theory) {
    let mut tally = Tally::default();
    for seed in seeds() {
        let script = Generator::new(seed, theory).script();
        let given = read(&script);
        tally.add(&script, &given, simplify(&given), true);
    }
    assert!(tally.proved >= 10 && tally.refuted >= 10, "{tally:?}");
}

#[test]
fn simplification_of_arithmetic() {
    simplifies(&[]);
}

#[test]
fn simplification_of_datatypes() {
    simplifies(&["Option", "Pair", "Shape", "Ints"]);
}

#[test]
fn simplification_of_arrays() {
    simplifies(&["Memory"]);
}

#[test]
fn simplified_formulas_are_equivalent() {
    for seed in seeds() {
        let system = read(&Generator::new(seed, &["Option", "Memory"]).script());
        let mut solver = Solver::new(&system.datatypes);
        for formula in system.clauses.iter().map(|clause| &clause.constraint) {
            let differ = formula.equals(&simplify_formula(formula)).not();
            assert_eq!(solver.check_assuming(&[differ]), Answer::Unsat, "{formula:?}");
        }
    }
}

fn widens(theory: Theory, widenings: &[Widening]) {
    for widening in widenings {
        let mut tally = Tally::default();
        for seed in seeds().start..3 * seeds().end {
            let script = Generator::new(seed, theory).script();
            let given = read(&script);
            if let Some(widened) = widen(&given, *widening) {
                tally.add(&script, &given, widened, false);
            }
        }
        assert!(tally.proved >= 3, "{widening:?}: {tally:?}");
    }
}

#[test]
fn models_come_back_through_folds() {
    widens(&["Ints", "Ints", "Option"], &[Widening::DefinedFolds, Widening::AllFolds]);
}

#[test]
fn models_come_back_through_cells() {
    widens(&["Memory"], &[Widening::OneCell, Widening::TwoCells]);
}

#[test]
fn models_come_back_through_pairs() {
    widens(&[], &[Widening::Pairs]);
}
