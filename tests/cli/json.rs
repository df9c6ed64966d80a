//! `docs/json.md` names each field that is written, in the table of the object that has it.

use std::collections::{BTreeMap, BTreeSet};

use itertools::Itertools;
use serde_json::Value;

use crate::harness::{Folder, read};

/// Between them, these write every field but [`RARE`]. A name that starts with `@` is an example.
const COMMANDS: &[&str] = &[
    "verify @iter.ml --types --termination --stats",
    "verify choices.ml shared.ml missing.ml mistake.ml call.ml deep.ml",
    "verify @temporal/all_three.ml --invariants --effects",
    "verify effects.ml --effects",
    "verify @heap/doubly_linked_broken.ml history.ml @temporal/send_broken.ml",
    "verify @termination/cps_broken.ml --termination",
    "verify @pointer/ring_broken.wl2 --defs @pointer/shapes.defs",
    "export @iter.ml",
    "solve sat.smt2 --model",
    "solve unsat.smt2 --refutation",
    "prove @iter.hochc @iter_broken.hochc --types",
    "solve @../tests/problems/ackermann.smt2 --timeout=1",
    "prove heap.tst --frame",
    "prove effects.ee --residue",
    "check-heap @pointer/three.mdl --formula emp",
    "run effects.ml 2",
    "run shared.ml let_r_=_ref_0 r r",
];

const FILES: &[(&str, &str)] = &[
    ("choices.ml", "let () = assert (read_int () <> 7)"),
    ("shared.ml", "let main a b = a := 1; b := 2; assert (!a = 1)"),
    ("mistake.ml", "let x ="),
    ("call.ml", "let f x = x\n(*@ f x requires x > 0 *)\nlet main x = f (x + 1)"),
    ("deep.ml", "let rec f n = if n = 0 then 1 / n else 1 + f (n - 1)\nlet () = ignore (f 500)"),
    (
        "effects.ml",
        "external event : string -> unit = \"%ignore\"\n\
         let main n = event \"A\"\n(*@ main n emits A | B *)",
    ),
    (
        "history.ml",
        "external event : string -> unit = \"%ignore\"\n\
         let f () = event \"B\"\n(*@ f () after A emits A *)\nlet g () = event \"A\"",
    ),
    ("sat.smt2", "(declare-fun p (Int) Bool) (assert (p 0)) (check-sat)"),
    ("unsat.smt2", "(declare-fun p () Bool) (assert p) (assert (=> p false)) (check-sat)"),
    ("heap.tst", "x->y * y->z |- x->y\nx->y |- y->x"),
    ("effects.ee", "A.B |- A; (A^*) |- B; n > 0 /\\ n < 0 /\\ A |- A;"),
];

/// The fields that take a limit or a huge run to appear.
const RARE: &[&str] = &[
    "check.has_earlier_steps",
    "check-heap.reason",
    "effect.missing",
    "effects.missing",
    "prove.help",
    "prove.reason",
    "sequent.reason",
    "typing.missing",
];

/// For each heading, the fields of its table, each with the heading that its row links to.
type Manual = BTreeMap<String, BTreeMap<String, Option<String>>>;

fn manual() -> Manual {
    let (mut manual, mut object) = (Manual::new(), String::new());
    for line in read("../docs/json.md").lines() {
        if let Some(heading) = line.strip_prefix("## ").or(line.strip_prefix("### ")) {
            object = heading.to_lowercase().replace(' ', "-").replace('`', "");
        } else if let ["", fields, ty, ..] = line.split('|').collect_vec()[..] {
            let target = ty.split_once("](#").and_then(|(_, rest)| rest.split(')').next());
            let fields = fields.split('`').skip(1).step_by(2);
            let table = manual.entry(object.clone()).or_default();
            table.extend(fields.map(|field| (field.into(), target.map(String::from))));
        }
    }
    manual
}

/// Collects the fields in `value`, which is described under one of the headings `objects`.
fn visit(value: &Value, objects: &[&str], manual: &Manual, seen: &mut BTreeSet<String>) {
    match value {
        Value::Array(items) => items.iter().for_each(|item| visit(item, objects, manual, seen)),
        Value::Object(fields) => {
            for (field, value) in fields {
                let row = objects.iter().find_map(|it| manual.get(*it)?.get(field));
                let target =
                    row.unwrap_or_else(|| panic!("`{field}` is not documented under {objects:?}"));
                seen.extend(objects.iter().map(|object| format!("{object}.{field}")));
                visit(value, target.as_deref().as_slice(), manual, seen);
            }
        }
        _ => {}
    }
}

#[test]
fn the_fields_that_are_written_are_those_that_are_documented() {
    let folder = FILES.iter().fold(Folder::new(), |folder, (name, text)| folder.with(name, text));
    let (manual, mut seen) = (manual(), BTreeSet::new());
    let examples = concat!(env!("CARGO_MANIFEST_DIR"), "/examples/");
    for command in COMMANDS {
        let words = command.split(' ').map(|word| match word.strip_prefix('@') {
            Some(example) => format!("{examples}{example}"),
            None => word.replace('_', " "),
        });
        let words = words.chain(["--format=json".into()]).collect_vec();
        let ran = folder.hornpipe(&words.iter().map(String::as_str).collect_vec());
        assert_ne!(ran.stdout, "", "{command}: {}", ran.stderr);
        for report in ran.stdout.lines().map(|line| line.parse::<Value>().unwrap()) {
            assert_eq!(report["version"], 1);
            visit(&report, &[&words[0], "every-report"], &manual, &mut seen);
        }
    }
    let documented =
        manual.iter().flat_map(|(object, it)| it.keys().map(move |it| format!("{object}.{it}")));
    assert_eq!(documented.filter(|field| !seen.contains(field)).collect_vec(), RARE);
}
