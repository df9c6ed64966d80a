//! `verify --termination`

use std::time::{Duration, Instant};

use hornpipe_bugs::{LassoClient, Lassos};
use hornpipe_core::Program;
use hornpipe_core::interpret::{Code, Lasso, Turn};
use hornpipe_core::termination::{Calls, Obligations, Purpose, instrument};
use hornpipe_logic::Int;
use hornpipe_ranking::{Learner, rank_without_invariants};
use hornpipe_syntax::{Options, Source, compile};
use serde_json::{Value, json};

use crate::harness::{hornpipe, read, verify};

fn report(program: &str, options: &[&str]) -> Value {
    let ran = verify(program, &[&["--termination", "--format", "json"], options].concat());
    serde_json::from_str(&ran.stdout).unwrap_or_else(|_| panic!("{program}{}", ran.stderr))
}

fn termination_checks(report: &Value) -> impl Iterator<Item = &Value> {
    let checks = report["checks"].as_array().unwrap_or_else(|| panic!("{report}"));
    checks.iter().filter(|check| check["kind"] == "termination")
}

/// The programs of `termination_cases.txt` whose heading starts with `verdict`: each with the rest of
/// its heading, and whether its integers wrap.
fn programs(verdict: &str) -> Vec<(String, String, bool)> {
    let case = |case: &str| {
        let (heading, program) = case.split_once('\n')?;
        let (option, title) = heading.strip_prefix(verdict)?.split_once(": ")?;
        Some((title.into(), program.into(), option == " --int63"))
    };
    let cases: Vec<_> = read("cli/termination_cases.txt").split("# ").filter_map(case).collect();
    assert!(!cases.is_empty());
    cases
}

/// The reports on those programs.
fn cases(verdict: &str, options: &[&str]) -> impl Iterator<Item = (String, Value)> {
    programs(verdict).into_iter().map(move |(title, program, wraps)| {
        (title, report(&program, &[options, wraps.then_some("--int63").as_slice()].concat()))
    })
}

/// Those programs, compiled.
fn compiled(verdict: &str) -> impl Iterator<Item = (String, Program)> {
    programs(verdict).into_iter().map(|(title, program, int63)| {
        let source = Source { name: "a.ml".into(), bytes: program.into() };
        (title, compile(&[source], &Options { int63, ..Options::default() }).unwrap())
    })
}

fn later() -> Instant {
    Instant::now() + Duration::from_secs(600)
}

/// A whole run of `verify` stops at the first lasso, so here the provers get their chance to go wrong.
#[test]
fn nothing_that_diverges_has_a_ranking_or_passes_its_assertions() {
    for (title, mut program) in compiled("unsafe") {
        let obligations = Obligations::add_to(&mut program);
        if !obligations.knots.is_empty() {
            continue;
        }
        let recursions: Vec<_> = obligations.recursions.iter().filter(|it| it.is_used).collect();
        let is_ranked = |calls: &Calls| rank_without_invariants(&calls.graph, later()).is_ok();
        assert!(!Calls::of(&program, &recursions).iter().all(is_ranked), "{title}");

        let guess = |Calls { graph, .. }| {
            let learner = Learner::new(&graph, &Vec::from_iter(0..graph.transitions.len()));
            learner.guess().unwrap_or(vec![Vec::new(); graph.locations.len()])
        };
        let guesses: Vec<_> = Calls::guess(&program, &recursions).into_iter().map(guess).collect();
        let claims: Vec<_> =
            recursions.iter().copied().zip(guesses.iter().map(Vec::as_slice)).collect();
        let asserted = instrument(&program, &claims, Purpose::Proof).unwrap();
        let checks: Vec<_> = recursions.iter().map(|it| it.check).collect();
        let mut has_failed = false;
        hornpipe_bugs::quick(&asserted, &checks, |_| has_failed = true);
        let is_rare = title.contains("rare") || title.contains("largest");
        assert!(has_failed || is_rare, "{title}");
    }
}

/// Wants every lasso, and keeps those that it gets.
struct Collector(Vec<Lasso>);

impl LassoClient for Collector {
    fn wants(&self, _: &Turn) -> bool {
        true
    }

    fn take(&mut self, lasso: Lasso) {
        self.0.push(lasso);
    }

    fn is_content(&self) -> bool {
        !self.0.is_empty()
    }
}

/// Nor does `verify` look for lassos where it has a proof.
#[test]
fn nothing_that_ends_has_a_lasso() {
    for (title, program) in compiled("safe").chain(compiled("not unsafe")) {
        let mut found = Collector(Vec::new());
        Lassos::new(&Code::new(&program), later(), &mut found).sample(0);
        assert_eq!(found.0, [], "{title}");
    }
}

#[test]
fn a_lasso_has_no_needless_turns() {
    for (text, turns) in [
        // Only one choice leads into the cycle, and the others before it are left out.
        (
            "let rec go on = if on then go true else if read_int () <> 0 then go (read_int () = 7)",
            1,
        ),
        ("let rec go n = if n < 6 then go (n + 1) else if n = 6 then go n", 6),
    ] {
        let start = if text.contains("go on") { "false" } else { "0" };
        let text = format!("{text} let main () = go {start}");
        let source = Source { name: "a.ml".into(), bytes: text.clone().into() };
        let program = compile(&[source], &Options::default()).unwrap();
        let mut found = Collector(Vec::new());
        Lassos::new(&Code::new(&program), later(), &mut found).sample(0);
        // `main` starts before the first turn.
        assert!(found.0[0].circuit.stem <= turns + 1, "{text}: {:?}", found.0[0]);
    }
}

#[test]
fn the_examples_end_and_their_twins_do_not() {
    for (name, measure) in [
        ("ackermann", "ack (line 2) ends by (m, n)"),
        ("mccarthy91", "m (line 2) ends by 100 - n"),
        ("merge_sort", "sort (line 13) ends by length items"),
        ("cps", "fib (line 2) ends by n"),
    ] {
        let run = |suffix: &str| {
            let file = format!("../examples/termination/{name}{suffix}.ml");
            hornpipe(&["verify", "--termination", "--invariants", &file])
        };
        assert!(run("").expect(0).contains(measure), "{name}");
        assert!(run("_broken").expect(1).contains("Error: this run never ends"), "{name}");
    }
}

#[test]
fn what_ends_is_proved_by_the_cheapest_method() {
    for (title, report) in cases("safe", &[]) {
        assert_eq!(report["verdict"], "safe", "{title}: {report}");
        let method = title.split(',').next().unwrap();
        assert!(
            termination_checks(&report).all(|check| check["by"] == method),
            "{title}: {report}"
        );
    }
}

#[test]
fn what_does_not_end_is_refuted() {
    for (title, report) in cases("unsafe", &[]) {
        assert!(termination_checks(&report).any(|it| it["cycle"].is_object()), "{title}: {report}");
    }
}

#[test]
fn what_is_in_doubt_gets_no_wrong_verdict() {
    for (verdict, wrong) in [("not safe", "safe"), ("not unsafe", "unsafe")] {
        for (title, report) in cases(verdict, &["--timeout", "0.4"]) {
            assert_ne!(report["verdict"], wrong, "{title}: {report}");
        }
    }
}

#[test]
fn a_lasso_is_shown_with_its_input_and_its_recurrent_set() {
    let program =
        "let rec down n = if n <> 0 then down (n - 2)\nlet main n = if n >= 0 then down n\n";
    assert_eq!(verify(program, &[]).expect(0), "a.ml: safe (nothing in it can fail)\n");
    let text = verify(program, &["--termination"]).expect(1);
    let expected = "Error: this run never ends
  on   main 1
  via  down 1 (line 2)
  loop down (line 1) repeats for ever
  turn n becomes n - 2
  as   emod n 2 = 1 at every turn
";
    assert!(text.contains(expected), "{text}");
    let cycle = &report(program, &[])["checks"][0]["cycle"];
    assert_eq!(cycle["updates"], json!([{ "name": "n", "value": "n - 2" }]));
    assert_eq!((&cycle["head"], &cycle["recurrent"]), (&json!("down"), &json!("emod n 2 = 1")));
}

#[test]
fn the_heap_engine_proves_a_walk_along_mutable_cells() {
    let program = "type node = Nil | Node of { mutable next : node }
        (*@ predicate list (x : node) = x = Nil || exists n. x |-> Node { next = n } ** list n *)
        let rec reverse x onto = match x with
          | Nil -> onto
          | Node c -> let rest = c.next in c.next <- onto; reverse rest x
        let turn x = reverse x Nil
        (*@ r = turn x requires list x ensures list r *)";
    assert_eq!(report(program, &[])["verdict"], "safe");
    let stuck = report(&program.replace("reverse rest x", "ignore rest; reverse x onto"), &[]);
    assert!(termination_checks(&stuck).all(|check| check["result"] == "fails"), "{stuck}");
}

#[test]
fn a_recursion_that_nothing_calls_is_unused() {
    let report = report("let rec spin () = spin ()\nlet main n = for _ = 1 to n do () done", &[]);
    let results: Vec<_> = termination_checks(&report).map(|check| &check["result"]).collect();
    assert_eq!(results, ["unused", "proved"]);
    assert_eq!(report["measures"][0]["name"], "for");
}

#[test]
fn infinite_runs_refute_temporal_clauses() {
    let send = "let rec send n = if n = 0 then event \"Done\" else (event \"Send\"; send (n - 1))";
    let serve = "let rec serve () : unit = event (if Random.bool () then \"Read\" else \"Write\"); serve ()";
    for (function, contract, trace) in [
        (send, "send n emits Send^* . Done", "Send^w"),
        (send, "send n satisfies eventually Done", "Send^w"),
        (serve, "serve () emits (_^* . Write)^w", "Read^w"),
        (
            "let rec spin () : unit = spin () let go () = event \"A\"; spin ()",
            "go () emits A^w",
            "A",
        ),
    ] {
        let program =
            format!("external event : string -> unit = \"%ignore\"\n{function}\n(*@ {contract} *)");
        let report = verify(&program, &["--format", "json"]).json(1);
        let shown =
            report["checks"][0]["cycle"]["trace"].as_str().unwrap_or_else(|| panic!("{report}"));
        assert!(shown.ends_with(trace), "{contract}: {shown}");
    }
}

/// `a * x + b * y + c`
#[derive(Clone, Copy)]
struct Form([i64; 3]);

impl Form {
    fn text(self, x: &str, y: &str) -> String {
        let [a, b, c] = self.0;
        format!("(({a}) * {x} + ({b}) * {y} + ({c}))")
    }

    fn at(self, [x, y]: &[Int; 2]) -> Int {
        let [a, b, c] = self.0.map(Int::from);
        a * x + b * y + c
    }
}

/// While both guards are positive, the state becomes `step`.
struct Loop {
    guards: [Form; 2],
    step: [Form; 2],
}

impl Loop {
    fn random(random: &mut fastrand::Rng) -> Self {
        let mut small = || random.i64(-1..=1);
        let guards = [Form([1, small(), small()]), Form([small(), small(), 2])];
        Self { guards, step: [Form([1, small(), small()]), Form([0, small(), small()])] }
    }

    fn text(&self, style: usize) -> String {
        let (x, y) = if style == 1 { ("!x", "!y") } else { ("x", "y") };
        let ([g, h], [a, b]) =
            (self.guards.map(|it| it.text(x, y)), self.step.map(|it| it.text(x, y)));
        let test = format!("{g} > 0 && {h} > 0");
        match style {
            0 => format!("let rec f x y = if {test} then f {a} {b} let main x y = f x y"),
            1 => format!(
                "let main x y = let x = ref x and y = ref y in \
                 while {test} do let a = {a} and b = {b} in x := a; y := b done"
            ),
            _ => format!(
                "let call g = g () let rec f (x, y) = if {test} then call (fun () -> f ({a}, {b})) \
                 let main x y = f (x, y)"
            ),
        }
    }

    fn ends_from(&self, mut state: [Int; 2]) -> bool {
        (0..500).any(|_| {
            let ends = self.guards.iter().any(|guard| guard.at(&state) <= Int::ZERO);
            state = self.step.map(|form| form.at(&state));
            ends
        })
    }
}

#[test]
fn verdicts_on_random_loops_agree_with_running_them() {
    let mut random = fastrand::Rng::with_seed(3);
    let (mut proved, mut refuted) = (0, 0);
    for number in 0..18 {
        let subject = Loop::random(&mut random);
        let program = subject.text(number % 3);
        let check = &report(&program, &[])["checks"][0];
        if check["result"] == "proved" {
            let mut states = itertools::iproduct!(-6..=6, -6..=6);
            assert!(states.all(|(x, y)| subject.ends_from([x, y].map(Int::from))), "{program}");
            proved += 1;
        } else if let Some(call) = check["call"].as_str() {
            let arguments =
                call.split(' ').skip(1).map(|it| it.trim_matches(['(', ')']).parse().unwrap());
            let state = arguments.collect::<Vec<Int>>().try_into().unwrap();
            assert!(!subject.ends_from(state), "{program}: {call}");
            refuted += 1;
        }
    }
    assert!(proved >= 4 && refuted >= 4, "{proved} proved, {refuted} refuted");
}
