//! The prover against the interpreter: no check that a run fails may be proved.
//!
//! This calls the prover's stages directly. In `verify`, the search for failing runs would
//! usually answer first, and so hide a false proof.

use std::collections::BTreeSet;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::Path;
use std::time::{Duration, Instant};

use hornpipe_chc::Strategy;
use hornpipe_core::{Encoding, Inlining, Program, specialise, translate};
use hornpipe_horn::higher::{Policy, defunctionalise, refine};
use hornpipe_horn::{Lens, Sharpness};
use hornpipe_logic::blocks::Blocks;
use hornpipe_logic::{CheckId, Head, HornOutcome, Outcome, System};
use hornpipe_syntax::Options;
use itertools::iproduct;

use crate::{assertions, compile, failures, failures_within, ocaml_files, seeds, setting};

/// `None` stands for defunctionalisation.
const POLICIES: [Option<Policy>; 4] =
    [Some(Policy::Specialised), Some(Policy::Summarised), Some(Policy::Modular), None];

#[derive(Debug, Default)]
pub(crate) struct Tally {
    pub(crate) programs: u64,
    pub(crate) failing_checks: u64,
    /// Attempts to prove a failing check, by their outcome.
    pub(crate) refuted: u64,
    pub(crate) unknown: u64,
    /// Translations that the prover refuses to make.
    pub(crate) refused: u64,
    /// Programs that were also tried as pointer programs.
    pub(crate) specialised: u64,
    /// Checks that no run failed, and how many of those the first way proves.
    pub(crate) other_checks: u64,
    pub(crate) proved: u64,
}

fn solve(system: &System, checks: &BTreeSet<CheckId>) -> HornOutcome {
    let mut system = system.clone();
    system.clauses.retain(|clause| !matches!(clause.head, Head::False(c) if !checks.contains(&c)));
    let time = Duration::from_millis(setting("HORNPIPE_TRUST_MILLISECONDS", 200));
    let attempt = |strategy, time| hornpipe_chc::solve(&system, strategy, Instant::now() + time).0;
    // Most of these systems have a short refutation, which sampling finds soonest.
    match attempt(Strategy::Sample, time / 4) {
        Outcome::Unknown(_) => attempt(Strategy::Auto, time),
        answer => answer,
    }
}

/// The clauses of `program` as a pointer program, if the Horn engine alone can take them.
fn specialised(program: &Program, inlining: Inlining) -> Option<System> {
    let program = specialise(program, inlining).ok().filter(|it| it.functions.is_empty())?;
    Some(Blocks::of(&program).ok()?.system(&program.datatypes))
}

impl Tally {
    /// The distinct first-order systems of `program`. If not all ways are wanted, they take turns.
    fn systems(&mut self, program: &Program) -> Vec<(String, System)> {
        let ways = iproduct!(POLICIES, Encoding::ALL);
        let all = ways.clone().count();
        let wanted = all.min(setting("HORNPIPE_TRUST_WAYS", all as u64) as usize);
        let mut systems: Vec<(String, System)> = Vec::new();
        for (policy, encoding) in
            ways.cycle().skip(self.programs as usize * wanted % all).take(wanted)
        {
            let Ok(translation) = translate(program, encoding) else {
                self.refused += 1;
                continue;
            };
            assert_eq!(translation.problem.check_sorts(), Ok(()), "{encoding:?}");
            let system = match policy {
                Some(policy) => refine(&translation.problem, policy).system,
                None => defunctionalise(&translation.problem),
            };
            if systems.iter().all(|(_, other)| *other != system) {
                systems.push((format!("{encoding:?}, {policy:?}"), system));
            }
        }
        let inlining = [Inlining::Eager, Inlining::Sparing][self.programs as usize % 2];
        let first_order = specialised(program, inlining);
        self.specialised += u64::from(first_order.is_some());
        systems.extend(first_order.map(|system| (format!("{inlining:?} specialisation"), system)));
        systems
    }

    /// Tries to prove each check of `program` that a run fails, and describes any success.
    pub(crate) fn challenge(
        &mut self,
        program: &Program,
        failing: &BTreeSet<CheckId>,
    ) -> Option<String> {
        let attempt = AssertUnwindSafe(|| match &program.parts()[..] {
            // As in `verify`, the provers get the copy. Of several parts, some may well be safe.
            [part] => {
                let copy =
                    |check: &CheckId| part.checks.position(|it| *it == program.checks[*check]);
                match failing.iter().map(copy).collect() {
                    Some(failing) => self.false_proof(part, &failing),
                    None => Some("a check that fails is in no part".to_owned()),
                }
            }
            _ => self.false_proof(program, failing),
        });
        catch_unwind(attempt).unwrap_or_else(|_| Some("the prover panics".to_owned()))
    }

    fn false_proof(&mut self, program: &Program, failing: &BTreeSet<CheckId>) -> Option<String> {
        self.programs += 1;
        self.failing_checks += failing.len() as u64;
        let systems = self.systems(program);
        for ((way, system), &check) in iproduct!(&systems, failing) {
            match solve(system, &BTreeSet::from([check])) {
                Outcome::Proved(_) => {
                    return Some(format!("{:?} fails, yet {way} proves it", program.checks[check]));
                }
                Outcome::Refuted(_) => self.refuted += 1,
                Outcome::Unknown(_) => self.unknown += 1,
            }
        }
        for ((way, system), &check) in iproduct!(systems.first(), failing) {
            let lens = Lens::new(system.clone().into());
            if matches!(solve(&lens.cone(&[check]), &[check].into()), Outcome::Proved(_)) {
                return Some(format!(
                    "{:?} fails, yet its cone in {way} proves it",
                    program.checks[check]
                ));
            }
            let (focused, _) = lens.focus(check, &Sharpness::default());
            if matches!(solve(&focused, &[CheckId::new(0)].into()), Outcome::Proved(_)) {
                return Some(format!(
                    "{:?} fails, yet its focus in {way} proves it",
                    program.checks[check]
                ));
            }
        }
        // A prover that proves nothing would pass the above.
        let others: BTreeSet<_> =
            program.checks.indices().filter(|c| !failing.contains(c)).collect();
        self.other_checks += others.len() as u64;
        if systems.first().is_some_and(|(_, s)| matches!(solve(s, &others), Outcome::Proved(_))) {
            self.proved += others.len() as u64;
        }
        None
    }
}

#[test]
fn no_failing_check_is_proved() {
    crate::run(|faults| {
        let mut tally = Tally::default();
        for seed in seeds() {
            let (text, options) = assertions::program(seed);
            let program = compile(&text, &options);
            let failing = failures(&program).iter().map(|witness| witness.check).collect();
            let fault = tally.challenge(&program, &failing);
            faults.extend(
                fault.map(|fault| format!("seed {seed}, {options:?}: {fault}, in\n{text}")),
            );
        }
        println!("{tally:?}");
        assert!(tally.refuted > 0 && tally.specialised > 0 && tally.proved > 0);
    });
}

#[test]
fn no_trap_is_proved() {
    crate::run(|faults| {
        let mut tally = Tally::default();
        for path in ocaml_files(&Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/trust/traps")) {
            let program = compile(&std::fs::read_to_string(&path).unwrap(), &Options::default());
            let searches = [10, 300, 10_000].map(Duration::from_millis).into_iter();
            let found =
                searches.map(|time| failures_within(&program, time)).find(|f| !f.is_empty());
            let failing: BTreeSet<_> = found.iter().flatten().map(|found| found.check).collect();
            let fault = match failing.len() {
                0 => Some("no failure is found".to_owned()),
                _ => tally.challenge(&program, &failing),
            };
            faults.extend(fault.map(|fault| format!("{}: {fault}", path.display())));
        }
        println!("traps: {tally:?}");
    });
}
