//! Finding, shrinking and reproducing failures.

use std::time::{Duration, Instant};

use hornpipe_bugs::{Finish, quick, reproducer, search};
use hornpipe_core::Program;
use hornpipe_core::interpret::{Audience, Code, Witness, explain};
use hornpipe_syntax::{Options, Source};
use itertools::Itertools;

fn compile(files: &[(&str, &[u8])]) -> Program {
    let sources =
        files.iter().map(|&(name, text)| Source { name: name.into(), bytes: text.into() });
    hornpipe_syntax::compile(&sources.collect_vec(), &Options::default()).unwrap()
}

/// The call and the choices.
fn describe(program: &Program, witness: &Witness) -> String {
    let failure = explain(&Code::new(program), witness, Audience::People).unwrap();
    let call = failure.entry.iter().map(ToString::to_string);
    let overflow = failure.needs_big_integers.then(|| "overflows".to_owned());
    call.chain(failure.choices.into_iter().map(|choice| choice.value)).chain(overflow).join(", ")
}

fn quickly(text: &str) -> Vec<String> {
    let program = compile(&[("a.ml", text.as_bytes())]);
    let mut found = Vec::new();
    quick(&program, &program.checks.indices().collect_vec(), |witness| found.push(witness));
    found.iter().sorted_by_key(|witness| witness.check).map(|w| describe(&program, w)).collect()
}

/// Searches for a failure of the assertion that comes last in `text`.
fn thoroughly(text: &str) -> (Finish, Option<String>) {
    let program = compile(&[("a.ml", text.as_bytes())]);
    let at = text.rfind("assert").unwrap() as u32;
    let open = program.checks.indices().filter(|&check| program.checks[check].span.start == at);
    let mut found = None;
    let deadline = Instant::now() + Duration::from_secs(300);
    let finish = search(&program, &open.collect_vec(), deadline, |witness| found = Some(witness));
    (finish, found.map(|witness| describe(&program, &witness)))
}

#[test]
fn quick_finds_the_smallest_input_of_each_check() {
    assert_eq!(quickly("let main x = assert (x <> 0); assert (x < 4)"), ["main 0", "main 4"]);
    assert_eq!(quickly("let main x = assert (x <> 4321)"), ["main 4321"]);
    assert_eq!(quickly("let main x y = assert (x < 3 || x <> y)"), ["main 3 3"]);
    assert_eq!(quickly("let main l = assert (List.length l < 3)"), ["main [0; 0; 0]"]);
    assert_eq!(quickly("let main a = assert (not (Array.mem 2 a))"), ["main [|2|]"]);
    assert_eq!(quickly("let main s = assert (s <> \"open\")"), ["main \"open\""]);
    assert_eq!(quickly("let main f = assert (f 0 <= f 0)"), ["main <fun>, 0, 1"]);
    assert_eq!(quickly("let main x = assert (x +. 0. = x)"), ["main nan"]);
    assert_eq!(quickly("let main a b = a := 1; b := 2; assert (!a = 1)"), ["main shared1 shared1"]);
    assert_eq!(quickly("let g = ref 0 let main r = r := 1; incr g; assert (!r = 1)"), ["main g"]);
    assert_eq!(quickly("let () = assert (Random.int 5 < 4 || Random.bool ())"), ["4, false"]);
}

#[test]
fn quick_gets_past_runs_that_do_not_end() {
    let text = "let rec loop () = loop () let main x = if x < 3 then loop () else assert false";
    assert_eq!(quickly(text), ["main 3"]);
}

#[test]
fn search_finds_what_chance_does_not() {
    for (text, call) in [
        ("let main x y = assert (3 * x + y <> 70001 || x - y <> 9999)", "main 20000 10001"),
        (
            "let main = function [a; b] when a = 2 * b -> assert (a + b <> 3003) | _ -> ()",
            "main [2002; 1001]",
        ),
        (
            "type t = L | N of t * int let main = function N (N (L, a), 0) -> assert (a * 7 <> 7777) | _ -> ()",
            "main (N (N (L, 1111), 0))",
        ),
        ("let main a i = if i = 2 then assert (a.(i) * 3 <> 3333)", "main [|0; 0; 1111|] 2"),
        ("let main s = assert (\"a\" ^ s <> \"aXYZ!\")", "main \"XYZ!\""),
        (
            "let main f = assert (f () * 5 <> 5555 || read_int () * 3 <> 999)",
            "main <fun>, 1111, 333",
        ),
        ("let main a i = a.(i) <- 0; assert (i * 3 <> 1500)", ""),
        (
            "let rec f n = if n < 2 then 0 else 1 + f (if n mod 2 = 0 then n / 2 else 3 * n + 1) let main n = assert (f n < 250)",
            "",
        ),
        ("let main x = assert (x / 1000 <> -77 || x mod 1000 <> -123)", "main (-77123)"),
        ("let main x = assert (x asr 8 <> 1000 || x land 255 <> 77)", "main 256077"),
        (
            "let main x = if x > 0 then assert (x + 1000 > 0 || max_int / 2 = 0)",
            "main 4611686018427386904",
        ),
        (
            "let rec up i n = if i < n then up (i + 1) n else i let main n = assert (up 0 n < 40 * 500)",
            "main 20000",
        ),
        (
            "let main () = for i = 1 to 20 do if read_int () <> i * i then raise Exit done; assert false",
            "",
        ),
    ] {
        let (finish, found) = thoroughly(text);
        assert_eq!(finish, Finish::AllFound, "{text}");
        assert!(call.is_empty() || found.as_deref() == Some(call), "{text}: {found:?}");
    }
}

#[test]
fn a_witness_overflows_only_if_it_must() {
    let square = "let main x = assert (x * x <= 4611686018427387903)";
    assert_eq!(thoroughly(square).1.unwrap(), "main 2147483648, overflows");
    let either = "let main x y = assert (x + 1 <= 4611686018427387903 && y * 7 <> 7777)";
    assert_eq!(thoroughly(either).1.unwrap(), "main 0 1111");
}

#[test]
fn search_says_when_no_path_is_left() {
    for text in [
        "let main x y = assert (max x y >= x)",
        "let main = function x :: _ as l -> assert (l <> []) | [] -> ()",
        "let rec f n = if n > 0 then f (n - 1) else n let main n = if n < 90 then assert (f n <= 0)",
        "let () = assert (List.length [1; 2] = 2)",
    ] {
        assert_eq!(thoroughly(text), (Finish::Exhausted, None), "{text}");
    }
}

#[test]
fn search_does_not_claim_paths_that_it_could_not_follow() {
    for text in [
        "let main x = assert (String.length (string_of_int x) < 100)",
        "let rec f n = if n > 0 then f (n - 1) else n let main n = assert (f n <= 0)",
        "let main () = assert ([1] == [1])",
    ] {
        let program = compile(&[("a.ml", text.as_bytes())]);
        let deadline = Instant::now() + Duration::from_millis(300);
        let finish = search(&program, &program.checks.indices().collect_vec(), deadline, |_| {});
        assert_eq!(finish, Finish::Incomplete, "{text}");
    }
}

#[test]
fn a_reproducer_replays_modules_externals_and_function_arguments() {
    let files: [(&str, &[u8]); 2] = [
        ("lib/dice.ml", b"external roll : unit -> int ->\r\n int =\r\n \"roll\"\r\nlet check n =\r\n  assert (n <> 2) (* \xe9 *)"),
        ("a.ml", b"type t = A | B of int\nlet main f = match f 1 2 with\n  | B 1 when Random.bool () -> Dice.check (Dice.roll () 6) | _ -> ()"),
    ];
    assert_raises(&first_reproducer(&files), "Assert_failure (\"lib/dice.ml\", 5, 2)");
}

#[test]
fn a_reproducer_builds_records_and_aliases() {
    let text = "module M = struct type t = { a : int; mutable b : int } end
let g = [| 0 |]
let ( +! ) (f : int -> M.t) (r : M.t) v =
  assert (not (f 0 == r && (f 1).a = 1 && g == v))";
    let files = [("a.ml", text.as_bytes())];
    assert_raises(&first_reproducer(&files), "Assert_failure (\"a.ml\", 4, 2)");
}

fn first_reproducer(files: &[(&str, &[u8])]) -> Vec<u8> {
    let program = compile(files);
    let mut found = None;
    let deadline = Instant::now() + Duration::from_secs(300);
    search(&program, &program.checks.indices().collect_vec(), deadline, |w| found = Some(w));
    reproducer(&program, &program, &found.unwrap(), files).unwrap()
}

fn assert_raises(script: &[u8], exception: &str) {
    let Some(output) = hornpipe_test_tools::ocaml(script) else { return };
    assert_eq!(String::from_utf8(output.stderr).unwrap(), format!("Exception: {exception}.\n"));
}

#[test]
fn only_the_callers_of_an_open_check_lead_to_it() {
    let leading = |unrelated: &str, caller: &str| {
        let text = format!(
            "let rec checked x = assert (x > 0) and twin x = checked x
             let unrelated x = {unrelated}
             let alias = twin
             let caller x = alias ({caller})
             let main x = caller (unrelated x)"
        );
        let program = compile(&[("a.ml", text.as_bytes())]);
        let leads = Code::new(&program).leading_to(&program.checks.indices().collect());
        leads.into_iter().filter(|leads| *leads).count()
    };
    assert_eq!(leading("x * x + 1", "x"), leading("x", "x"));
    assert!(leading("x", "x * x + 1") > leading("x", "x"));
}
