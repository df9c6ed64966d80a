//! The front end, the interpreter and reproducers, against the real OCaml.

use hornpipe_core::interpret::{Ending, run};
use hornpipe_syntax::Options;
use hornpipe_test_tools::ocaml;
use itertools::Itertools;

use crate::generator::generate;
use crate::{FILE, LIMITS, assertions, compile, failures, seeds, try_compile};

/// How many programs one `ocaml` process runs.
const BATCH: usize = 100;

/// Prints an exception as the interpreter does. Each program adds a case for its own `Stop`.
const HARNESS: &str = r#"
let show = function
  | Assert_failure (f, l, c) -> Printf.sprintf "Assert_failure (%S, %d, %d)" f l c
  | Match_failure (f, l, c) -> Printf.sprintf "Match_failure (%S, %d, %d)" f l c
  | Failure text -> Printf.sprintf "Failure %S" text
  | Invalid_argument text -> Printf.sprintf "Invalid_argument %S" text
  | other -> Printexc.to_string other
let stop n = Printf.sprintf (if n < 0 then "Stop (%d)" else "Stop %d") n
"#;

/// A program with a function `case`, and what the interpreter makes of each number given to it.
struct Prediction {
    seed: u64,
    text: String,
    results: Vec<(usize, String)>,
}

fn predict(seed: u64) -> Result<Prediction, String> {
    let generated = generate(seed, 3 + (seed % 2) as u32, false);
    let arms =
        generated.arguments.iter().enumerate().map(|(i, a)| format!("  | {i} -> subject {a}\n"));
    let text = format!("{}let case = function\n{}  | _ -> 0\n", generated.text, arms.format(""));
    let program = try_compile(
        &text,
        &Options { entry: Some("case".into()), int63: true, ..Options::default() },
    )
    .map_err(|error| format!("seed {seed}: {error}, in\n{text}"))?;
    let results = (0..generated.arguments.len()).filter_map(|case| {
        match run(&program, Some(0), LIMITS, |_| Some(case.into())) {
            Ending::Returned(value) => Some((case, value)),
            Ending::Failed(failure, _) => Some((case, failure.exception?)),
            Ending::Stopped(_) => None,
        }
    });
    Ok(Prediction { seed, results: results.collect(), text })
}

/// A script that prints one line for each predicted result.
fn script(batch: &[Prediction]) -> String {
    let programs = batch.iter().map(|Prediction { text, results, .. }| {
        // The exception is declared outside, so that it can be shown if the top level raises it.
        let text = text.replace("exception Stop of int", "");
        let cases = results.iter().map(|(case, _)| case).join("; ");
        format!(
            ";; exception Stop of int\nmodule Program () = struct\n# 1 \"{FILE}\"\n{text}end\n\
             let () = [{cases}] |> List.iter (fun case -> print_endline (\n\
             try let module P = Program () in string_of_int (P.case case)\n\
             with Stop n -> stop n | other -> show other))\n"
        )
    });
    format!("{HARNESS}{}", programs.format(""))
}

#[test]
fn the_interpreter_agrees_with_ocaml() {
    crate::run(|faults| {
        let (mut programs, mut runs) = (0, 0);
        for seeds in &seeds().chunks(BATCH) {
            let (batch, rejected): (Vec<_>, Vec<_>) = seeds.map(predict).partition_result();
            faults.extend(rejected);
            let Some(output) = ocaml(script(&batch)) else { return };
            assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
            let mut lines = std::str::from_utf8(&output.stdout).unwrap().lines();
            for Prediction { seed, text, results } in &batch {
                let real = lines.by_ref().take(results.len()).collect_vec();
                if let Some(((case, ours), real)) =
                    results.iter().zip_eq(real).find(|(a, b)| a.1 != *b)
                {
                    faults.push(format!(
                        "seed {seed}: `case {case}` is {real}, not {ours}, in\n{text}"
                    ));
                }
                programs += 1;
                runs += results.len();
            }
        }
        println!("{runs} runs of {programs} programs were compared with OCaml");
        assert!(runs > 4 * programs, "most runs should end");
    });
}

/// An exception without the layout and the module path that OCaml's top level adds.
fn squeezed(exception: &str) -> String {
    exception.replace("Stdlib.", "").split_whitespace().collect()
}

#[test]
fn reproducers_fail_under_ocaml() {
    crate::run(|faults| {
        let mut reproducers = 0;
        for seed in seeds() {
            let (text, options) = assertions::program(seed);
            let program = compile(&text, &options);
            for witness in failures(&program) {
                let failure = hornpipe_check::replay(&program, &witness).expect("witnesses replay");
                if failure.needs_big_integers {
                    continue;
                }
                let sources = [(FILE, text.as_bytes())];
                let script =
                    hornpipe_bugs::reproducer(&program, &program, &witness, &sources).unwrap();
                let Some(output) = ocaml(&script) else { return };
                let real = String::from_utf8(output.stderr).unwrap();
                let ours = format!("Exception: {}.", failure.exception.unwrap());
                if squeezed(&real) != squeezed(&ours) {
                    let script = String::from_utf8_lossy(&script);
                    faults.push(format!("seed {seed}: {real}\nis not {ours}\nin {script}"));
                }
                reproducers += 1;
            }
        }
        println!("{reproducers} reproducers of {} programs were run", seeds().count());
        assert!(reproducers > 0);
    });
}
