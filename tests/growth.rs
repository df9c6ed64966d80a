//! The clauses of large programs grow no faster than their text, and still decide them.

use std::process::Command;
use std::time::{Duration, Instant};

use hornpipe_chc::Strategy;
use hornpipe_core::Encoding::{self, Exact, Refined, Sized};
use hornpipe_core::translate;
use hornpipe_horn::higher::{Policy, refine};
use hornpipe_logic::{HornOutcome, Outcome, System};
use hornpipe_syntax::{Options, Source};

fn clauses(encoding: Encoding, arguments: &[&str]) -> System {
    let script = concat!(env!("CARGO_MANIFEST_DIR"), "/scripts/generate");
    let text = Command::new(script).args(arguments).output().unwrap().stdout;
    let source = Source { name: "test.ml".into(), bytes: text };
    let program = hornpipe_syntax::compile(&[source], &Options::default()).unwrap();
    refine(&translate(&program, encoding).unwrap().problem, Policy::Specialised).system
}

fn size(system: &System) -> u32 {
    system.clauses.iter().flat_map(|clause| clause.terms()).map(|term| term.size()).sum()
}

fn solve(system: &System) -> HornOutcome {
    hornpipe_chc::solve(system, Strategy::Auto, Instant::now() + Duration::from_secs(120)).0
}

/// Runs `test` on a stack with room for the depth of these programs.
fn with_room(test: fn()) {
    std::thread::Builder::new().stack_size(1 << 28).spawn(test).unwrap().join().unwrap();
}

#[test]
fn twice_the_text_gives_about_twice_the_clauses() {
    with_room(|| {
        for (kind, encoding, small, large) in [
            ("match", Sized, "40", "80"),
            ("variant", Sized, "40", "80"),
            ("strings", Sized, "40", "80"),
            ("strings", Exact, "400", "800"),
            ("syntax", Refined, "40", "80"),
            ("literal", Refined, "40", "80"),
            ("pipeline", Refined, "30", "60"),
        ] {
            let [small, large] =
                [small, large].map(|n| size(&clauses(encoding, &[kind, n, "broken"])));
            assert!(2 * large < 5 * small, "{kind}: {small}, then {large}");
        }
    });
}

#[test]
fn many_constructors_need_few_parameters() {
    with_room(|| {
        for kind in ["variant", "raises"] {
            let system = clauses(Sized, &[kind, "400"]);
            let widest = system.predicates.iter().map(|it| it.parameters.len()).max();
            assert!(widest.is_some_and(|widest| widest <= 6), "{kind}: {widest:?}");
        }
    });
}

#[test]
fn each_kind_is_proved_and_its_broken_twin_is_not() {
    with_room(|| {
        for (kind, encoding, n) in [
            ("variant", Sized, "40"),
            ("strings", Sized, "40"),
            ("syntax", Refined, "34"),
            ("raises", Sized, "40"),
            ("counts", Sized, "40"),
            ("nested", Sized, "4"),
        ] {
            assert!(matches!(solve(&clauses(encoding, &[kind, n])), Outcome::Proved(_)), "{kind}");
            let broken = solve(&clauses(encoding, &[kind, n, "broken"]));
            assert!(matches!(broken, Outcome::Refuted(_)), "{kind}");
        }
    });
}
