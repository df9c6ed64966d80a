//! `verify --termination`

use hornpipe_logic::Int;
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

/// The programs of `termination_cases.txt` whose heading starts with `verdict`, each with the rest
/// of its heading and the report on it.
fn cases(verdict: &str, options: &[&str]) -> Vec<(String, Value)> {
    let text = read("cli/termination_cases.txt");
    let case = |case: &str| {
        let (heading, program) = case.split_once('\n')?;
        let (own, title) = heading.strip_prefix(verdict)?.split_once(": ")?;
        let options = [options, &own.split_whitespace().collect::<Vec<_>>()].concat();
        Some((title.to_string(), report(program, &options)))
    };
    let cases: Vec<_> = text.split("# ").filter_map(case).collect();
    assert!(!cases.is_empty());
    cases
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
        for (title, report) in cases(verdict, &["--timeout", "0.7"]) {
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
