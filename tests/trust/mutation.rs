//! The prover against small edits of safe programs.

use std::collections::BTreeSet;
use std::ops::Range;
use std::path::{Path, PathBuf};

use fastrand::Rng;
use hornpipe_core::{Aspect, ExprKind, Literal, Program};
use hornpipe_logic::Span;
use hornpipe_syntax::Options;
use itertools::Itertools;

use crate::proofs::Tally;
use crate::{failures, ocaml_files, seeds, setting, try_compile};

const SWAPS: [(&str, &str); 10] = [
    ("<", "<="),
    ("<=", "<"),
    (">", ">="),
    (">=", ">"),
    ("=", "<>"),
    ("<>", "="),
    ("+", "-"),
    ("-", "+"),
    ("&&", "||"),
    ("||", "&&"),
];

/// A part of the text, and what replaces it.
type Edit = (Range<usize>, String);

/// Moves a constant by one, swaps an operator, or negates a condition. Not all of these compile.
fn edits(text: &str, program: &Program) -> Vec<Edit> {
    let range = |span: Span| span.start as usize..span.end as usize;
    let mut edits = Vec::new();
    for expr in &program.exprs {
        let written = &text[range(expr.span)];
        match expr.kind {
            ExprKind::Literal(Literal::Int(value)) if written.parse() == Ok(value) => {
                edits.extend([1, -1].map(|by| (range(expr.span), format!("({})", value + by))));
            }
            ExprKind::If(condition, ..) if written.starts_with("if") => {
                let condition = range(program[condition].span);
                edits.push((condition.clone(), format!("not ({})", &text[condition])));
            }
            _ => {}
        }
    }
    for (old, new) in SWAPS {
        let spaced = format!(" {old} ");
        let places = text.match_indices(&spaced).map(|(at, _)| at + 1..at + 1 + old.len());
        edits.extend(places.map(|place| (place, new.to_owned())));
    }
    edits.into_iter().unique().collect()
}

/// The edits of each mutant, in order: every single edit, or else some sets that do not overlap.
fn combined(edits: &[Edit], rng: &mut Rng) -> impl Iterator<Item = Vec<Edit>> + use<> {
    const SETS_PER_EDIT: usize = 4;
    let count = setting("HORNPIPE_TRUST_EDITS", 1) as usize;
    let sets = edits.iter().cycle().take(SETS_PER_EDIT * edits.len()).map(|first| {
        let others = (1..count).map(|_| &edits[rng.usize(..edits.len())]);
        others.chain([first]).cloned().sorted_by_key(|(place, _)| place.start).collect_vec()
    });
    let are_apart = |set: &Vec<Edit>| set.is_sorted_by(|a, b| a.0.end <= b.0.start && a != b);
    sets.filter(are_apart).unique().collect_vec().into_iter()
}

#[test]
fn no_failing_mutant_is_proved() {
    let examples = Path::new(env!("CARGO_MANIFEST_DIR")).join("examples");
    let folder = std::env::var_os("HORNPIPE_TRUST_CORPUS").map_or(examples, PathBuf::from);
    let options = Options::default();
    crate::run(|faults| {
        let mut rng = Rng::with_seed(seeds().start);
        let (mut mutations, mut originals) = (Vec::new(), Vec::new());
        for path in ocaml_files(&folder) {
            let text = String::from_utf8_lossy(&std::fs::read(&path).unwrap()).into_owned();
            let Ok(program) = try_compile(&text, &options) else { continue };
            // A program that fails already is taken as it is.
            let is_safe = failures(&program).is_empty();
            let edits = if is_safe { edits(&text, &program) } else { vec![Edit::default()] };
            mutations.extend(combined(&edits, &mut rng).map(|edits| (originals.len(), edits)));
            originals.push((path, text));
        }
        rng.shuffle(&mut mutations);

        let mut tally = Tally::default();
        let mutants = mutations.into_iter().filter_map(|(original, edits)| {
            let (path, mut text) = originals[original].clone();
            edits.into_iter().rev().for_each(|(place, new)| text.replace_range(place, &new));
            let program = try_compile(&text, &options).ok()?;
            let mut failing: BTreeSet<_> =
                failures(&program).iter().map(|found| found.check).collect();
            // The clauses say nothing of the other checks.
            failing.retain(|check| program.checks[*check].kind.aspect() == Aspect::Assertions);
            (!failing.is_empty()).then_some((path, text, program, failing))
        });
        for (path, text, program, failing) in mutants.take(seeds().count()) {
            let fault = tally.challenge(&program, &failing);
            faults.extend(fault.map(|fault| format!("{}: {fault}, in\n{text}", path.display())));
        }
        println!("mutants of {} programs: {tally:?}", originals.len());
        assert!(tally.refuted > 0);
    });
}
