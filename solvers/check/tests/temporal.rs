//! Monitors against the meaning of effects and formulas, and the checker against damaged evidence.

use std::time::{Duration, Instant};

use fastrand::Rng;
use hornpipe_check::temporal::{Claim, Evidence, Outline, Product, Property, Scope, excerpt};
use hornpipe_core::{Aspect, Inlining, specialise};
use hornpipe_logic::effect::{Effect, Events, Trace};
use hornpipe_logic::ltl::Ltl;
use hornpipe_logic::pointer::{ProcedureId, Program};
use hornpipe_logic::ranking::Ranking;
use hornpipe_logic::{Head, Model, Sort, System, Term};
use hornpipe_syntax::Source;
use itertools::Itertools;

fn deadline() -> Instant {
    Instant::now() + Duration::from_secs(3600)
}

fn compile(text: &str) -> (hornpipe_core::Program, Program) {
    let text = format!("external event : string -> unit = \"%ignore\"\n{text}");
    let source = Source { name: "a.ml".into(), bytes: text.into_bytes() };
    let program = hornpipe_syntax::compile(&[source], &Default::default()).unwrap();
    let specialised = specialise(&program, Inlining::Eager).unwrap();
    (program, specialised)
}

fn anything(system: &System) -> Model {
    Model { formulas: system.predicates.iter().map(|_| true.into()).collect(), ..Model::default() }
}

/// A program with a single run.
struct Run {
    outline: Outline,
    procedure: ProcedureId,
    stem: Vec<&'static str>,
    /// What repeats for ever, if the run does not return. It may be nothing.
    cycle: Option<Vec<&'static str>>,
}

impl Run {
    /// The events are spread over procedures and a loop, so that summaries carry some of them.
    fn random(rng: &mut Rng) -> Self {
        let mut word =
            || (0..rng.usize(..4)).map(|_| ["A", "B", "C"][rng.usize(..3)]).collect_vec();
        let (stem, called, own) = (word(), word(), word());
        let code = |word: &[&str]| word.iter().map(|name| format!("event {name:?}; ")).join("");
        let (ending, cycle) = match rng.u8(..4) {
            0 => ("()".into(), None),
            _ => {
                let ending = format!("while true do part (); {}() done", code(&own));
                (ending, Some([&called[..], &own].concat()))
            }
        };
        let contract = |name| format!("(*@ {name} ()\n satisfies true *)");
        let (_, program) = compile(&format!(
            "let part () = {}()\n{}\nlet run () = {}{ending}\n{}",
            code(&called),
            contract("part"),
            code(&stem),
            contract("run")
        ));
        let procedure = program.procedures.position(|it| &*it.name == "run").unwrap();
        Self { outline: Outline::measured(&program).unwrap(), procedure, stem, cycle }
    }

    /// With one run and no arithmetic, the product shows a violation by having any at all.
    fn passes(&self, property: Property) -> bool {
        let claim = Claim::new(self.procedure, Scope::AnyCall, property);
        let product = Product::of(&self.outline, &claim, deadline()).unwrap();
        product.safety.clauses.iter().all(|clause| matches!(clause.head, Head::Atom(_)))
            && product.liveness(&anything(&product.safety)).transitions.is_empty()
    }
}

fn events(rng: &mut Rng, depth: u32) -> Events {
    let choice = if depth == 0 { rng.u8(..4) } else { rng.u8(2..12) };
    let count = Term::int(rng.i8(-1..4));
    let mut part = || events(rng, depth - 1);
    match choice {
        0 => Events::event("A"),
        1 => Events::event("B"),
        2 => Events::any(),
        3 => Events::any().star(),
        4..=6 => part().then(&part()),
        7 => Events::union([part(), part()]),
        8 => part().star(),
        9 => part().power(&count),
        _ => part().omega(),
    }
}

fn formula(rng: &mut Rng, depth: u32) -> Ltl {
    let choice = if depth == 0 { rng.u8(..2) } else { rng.u8(1..10) };
    let mut part = || Box::new(formula(rng, depth - 1));
    match choice {
        0 => Ltl::Event("A".into()),
        1 => Ltl::Event("B".into()),
        2 => Ltl::Not(part()),
        3 => Ltl::And(part(), part()),
        4 => Ltl::Or(part(), part()),
        5 => Ltl::Implies(part(), part()),
        6 => Ltl::Next(part()),
        7 => Ltl::Always(part()),
        8 => Ltl::Eventually(part()),
        _ => Ltl::Until(part(), part()),
    }
}

#[test]
fn a_monitor_finds_exactly_the_violations() {
    let mut rng = Rng::with_seed(7);
    let mut accepted = [0; 2];
    for _ in 0..40 {
        let run @ Run { stem, cycle, .. } = &Run::random(&mut rng);
        let repeated = cycle.clone().unwrap_or_default();
        let trace = Trace {
            stem: stem.iter().copied().collect(),
            cycle: repeated.iter().copied().collect(),
        };
        let is_silent = cycle.as_ref().is_some_and(Vec::is_empty);
        for _ in 0..40 {
            let (events, formula) = (events(&mut rng, 4), formula(&mut rng, 4));
            let effect = Effect::from(events.clone());
            let holds = [
                !is_silent && effect.contains(&trace).unwrap(),
                formula.holds_of_lasso(stem, &repeated),
            ];
            assert_eq!(run.passes(Property::Emits(effect)), holds[0], "{events:?} on {trace}");
            assert_eq!(
                run.passes(Property::Satisfies(formula.clone())),
                holds[1],
                "{formula} on {trace}"
            );
            accepted = [0, 1].map(|kind| accepted[kind] + usize::from(holds[kind]));
        }
    }
    assert!(accepted.iter().all(|count| (100..1500).contains(count)), "{accepted:?}");
}

#[test]
fn damaged_evidence_is_rejected() {
    let (source, program) = compile(
        "let rec f n = if n > 0 then (event \"A\"; f (n - 1)) else if n < 0 then event \"B\"
         (*@ f n
             requires n >= 0
             emits A^* *)",
    );
    let outline = Outline::measured(&program).unwrap();
    let check = source.checks_of(Aspect::Temporal).exactly_one().ok().unwrap();
    let claim = outline.claims(&[check], Scope::AnyCall).into_iter().exactly_one().unwrap();
    let product = Product::of(&outline, &claim, deadline()).unwrap();
    let graph = product.liveness(&anything(&product.safety));
    let checks = |invariant: Term, measures: &[Term]| {
        let formulas = product.safety.predicates.iter().map(|_| invariant.clone()).collect();
        let ranking = Ranking {
            measures: vec![measures.to_vec(); graph.locations.len()],
            invariants: anything(&graph.system),
            ..Ranking::default()
        };
        let invariants = Model { formulas, ..Model::default() };
        product.check(&Evidence { invariants, ranking }, deadline()).is_ok()
    };
    let n = Term::var(0, Sort::Int);
    let (natural, down) = (Term::int(0).le(&n), [n.clone()]);
    assert!(checks(natural.clone(), &down));
    assert!(!checks(true.into(), &down), "it lets `B` happen");
    assert!(!checks(false.into(), &down), "it does not hold at the call");
    assert!(!checks(natural.clone(), &[]), "nothing ends the recursion");
    assert!(!checks(natural, &[n.negated()]), "the measure rises");
}

#[test]
fn an_excerpt_has_the_callees_and_nothing_else() {
    let contract = |name| format!("(*@ {name} ()\n satisfies true *)");
    let (_, program) = compile(&format!(
        "let other () = event \"C\"\n{}\nlet part () = event \"A\"\n{}\n\
         let run () = part (); event \"B\"\n{}\nlet main () = other (); run ()",
        contract("other"),
        contract("part"),
        contract("run")
    ));
    let part = excerpt(&program, &[program.procedures.position(|it| &*it.name == "run").unwrap()]);
    assert_eq!(part.procedures.iter().map(|it| &*it.name).sorted().collect_vec(), ["part", "run"]);
    let (outline, procedure) = (Outline::measured(&part).unwrap(), part.entries[0]);
    let run = Run { outline, procedure, stem: Vec::new(), cycle: None };
    let emits = |first: &str| {
        let events = [first, "B"].map(Events::event);
        Property::Emits(Events::sequence(events).into())
    };
    assert!(run.passes(emits("A")) && !run.passes(emits("C")));
}

#[test]
fn a_long_row_of_calls_is_outlined_in_linear_room_and_loses_no_event() {
    let outlined = |calls| {
        let (_, program) = compile(&format!(
            "let part () = event \"A\"\n(*@ part () satisfies true *)
            let run () = {}event \"B\"\n(*@ run () satisfies true *)",
            "part (); ".repeat(calls)
        ));
        let procedure = program.procedures.position(|it| &*it.name == "run").unwrap();
        Run { outline: Outline::measured(&program).unwrap(), procedure, stem: vec![], cycle: None }
    };
    let size = |run: &Run| run.outline.blocks.paths.iter().map(|it| it.steps.len()).sum::<usize>();
    let (short, long) = (outlined(100), outlined(400));
    assert!(size(&long) < 5 * size(&short), "{} and {}", size(&short), size(&long));
    let emits = |count| {
        let events = std::iter::repeat_n("A", count).chain(["B"]).map(Events::event);
        Property::Emits(Events::sequence(events).into())
    };
    assert_eq!([99, 100, 101].map(|count| short.passes(emits(count))), [false, true, false]);
}
