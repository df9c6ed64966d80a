//! `hornpipe check-heap`

use serde_json::json;

use crate::harness::{Folder, Ran, hornpipe, piped, read};

fn check(model: &str, formula: &str, options: &[&str]) -> Ran {
    let arguments = ["check-heap", "-", "--defs", "sequents/shapes.defs", "--formula", formula];
    piped(&[&arguments, options].concat(), model)
}

#[test]
fn a_heap_satisfies_a_formula_or_its_fault_is_named() {
    let ring = read("sequents/ring.mdl");
    assert_eq!(
        check(&ring, "ring(p)", &[]).expect(0),
        "-: holds (2 cells, MEM+CV, backtracking)\n"
    );
    assert_eq!(
        check(&ring, "list(p)", &["--format", "json"]).json(1),
        json!({
            "version": 1, "file": "-", "verdict": "fails", "address": "0x10",
            "message": "in list(0x10), `a->n'`, where a = 0x10, needs the cell at 0x10, which another atom owns",
            "cells": 2, "class": ["MEM", "CV", "DET"], "algorithm": "top-down",
        })
    );
}

#[test]
fn leftover_cells_need_partial() {
    let ring = read("sequents/ring.mdl");
    assert!(check(&ring, "p->n'", &[]).expect(1).contains("the cell 0x20 |-> (0x10) is left over"));
    check(&ring, "p->n'", &["--partial"]).expect(0);
    check(&ring, "p->p", &["--partial"]).expect(1);
    hornpipe(&["check-heap", "sequents/ring.mdl", "--formula", "p->n' * n'->p"]).expect(0);
}

#[test]
fn an_algorithm_can_be_chosen_where_it_applies() {
    let ring = read("sequents/ring.mdl");
    assert!(check(&ring, "ring(p)", &["--algorithm", "bottom-up"]).expect(0).contains("bottom-up"));
    let refusal = check(&ring, "ring(p)", &["--algorithm", "top-down"]).rejection();
    assert!(refusal.contains("top-down cannot decide definitions whose class is MEM+CV"));
}

#[test]
fn bad_models_and_formulas_are_rejected_at_their_place() {
    for (model, formula, place, message) in [
        (
            "([p |-> 0x1], [0x1 |-> (0), 0x01 |-> (0)])",
            "emp",
            "\"-\", line 1, characters 28-32",
            "`0x01` has a cell already",
        ),
        ("([], [0x0 |-> (0)])", "emp", "characters 6-9", "`0x0` is nil, which has no cell"),
        ("([p |-> 0, p |-> 1], [])", "emp", "characters 11-12", "`p` has a value already"),
        ("([p |-> 0x10000000000000000], [])", "emp", "characters 8-27", "does not fit in 64 bits"),
        ("([p |-> maybe], [])", "emp", "characters 8-13", "`maybe` is not an address"),
        ("([], [", "emp", "characters 6-6", "the text ends too early"),
        (
            "([], [])",
            "list(q)",
            "\"--formula\", line 1, characters 5-6",
            "`q` has no value on the model's stack",
        ),
        ("([], [])", "list[a](nil)", "characters 5-6", "`a` is a label"),
        ("([], [])", "lst(nil)", "characters 0-3", "`lst` is not a defined predicate"),
    ] {
        let complaint = check(model, formula, &[]).rejection();
        assert!(complaint.contains(place) && complaint.contains(message), "{complaint}");
    }
}

#[test]
fn files_may_be_saved_in_any_usual_way() {
    let windows = |text: String| {
        [b"\xef\xbb\xbf# caf\xe9\r\n", text.replace('\n', "\r\n").replace(' ', "\t").as_bytes()]
            .concat()
    };
    let folder = Folder::new()
        .with("m", windows(read("sequents/ring.mdl")))
        .with("d", windows(read("sequents/shapes.defs")));
    folder.hornpipe(&["check-heap", "m", "--defs", "d", "--formula", "ring(p)"]).expect(0);
}

#[test]
fn a_hard_heap_is_given_up_at_the_time_limit() {
    let cells: Vec<_> =
        (1..=60).map(|cell| format!("{cell:#x} |-> ({})", u8::from(cell == 60))).collect();
    let folder = Folder::new()
        .with("m", format!("([], [{}])", cells.join(",")))
        .with("d", "zeros { emp => zeros() | x'->nil * zeros() => zeros() }");
    let ran = folder.hornpipe(&[
        "check-heap",
        "m",
        "--defs",
        "d",
        "--formula",
        "zeros()",
        "--timeout",
        "0.2",
    ]);
    assert_eq!(ran.status, 3);
    assert!((ran.stdout + &ran.stderr).contains("the time limit was reached"));
}
