//! `hornpipe prove` on entailments between effects.

use serde_json::{Value, json};

use crate::harness::{Folder, Ran, hornpipe, piped, read, tool};

fn prove(folder: &Folder, goal: &str, options: &[&str]) -> Ran {
    folder.hornpipe(&[&["prove", "--logic", "effects", "--goal", goal], options].concat())
}

#[test]
fn a_file_has_several_entailments() {
    for options in [&[][..], &["--no-egraph"]] {
        let report = hornpipe(&[&["prove", "sequents/protocol.ee"], options].concat()).expect(0);
        assert!(report.ends_with("protocol.ee: proved (3 of 3 sequents proved)\n"), "{report}");
    }
    let report = hornpipe(&["prove", "sequents/protocol_broken.ee", "--format", "json"]).json(1);
    let goals = report["goals"].as_array().unwrap().iter();
    let found: Vec<_> = goals.map(|it| json!([it["line"], it["counter_model"]["trace"]])).collect();
    assert_eq!(json!(found), json!([[1, "Open.Close"], [3, "(Send^w)"], [6, "Ask.(Wait^w)"]]));
}

#[test]
fn a_file_may_be_saved_in_any_way() {
    let saved = format!("\u{feff}{}", read("sequents/protocol.ee").replace('\n', "\r\n\t"));
    Folder::new().with("A.EE", &saved).hornpipe(&["prove", "A.EE"]).expect(0);
    piped(&["prove", "--logic", "effects"], saved).expect(0);
}

#[test]
fn a_refutation_has_values_a_trace_and_on_request_a_residue() {
    let goal = r"n > 0 /\ (A^n).B |- A";
    assert_eq!(
        prove(&Folder::new(), goal, &["--residue"]).expect(1),
        format!(
            "--goal: refuted ({goal})\n  with n = 1\n  on   A.B\n  rest n > 0 /\\ (A^(n - 1)).B\n"
        )
    );
    assert!(
        prove(&Folder::new(), "A |- B", &["--residue"]).expect(1).ends_with("rest none found\n")
    );
    assert!(prove(&Folder::new(), "A |- _", &["--residue"]).expect(0).ends_with("rest emp\n"));
}

#[test]
fn a_left_side_without_a_trace_gets_a_warning() {
    let warning = |goal| {
        prove(&Folder::new(), goal, &["--format", "json"]).json(0)["goals"][0]["warning"].take()
    };
    assert_eq!(
        warning(r"n < 0 /\ (A^n) |- B"),
        "the left side has no trace, so it entails anything"
    );
    assert_eq!(warning(r"n <= 0 /\ (A^n) |- emp"), Value::Null);
    assert!(
        prove(&Folder::new(), "(emp^w) |- A", &[]).expect(0).contains("Warning: the left side")
    );
}

#[test]
fn a_proof_is_a_graph_with_back_links() {
    let folder = Folder::new();
    for file in ["proof.txt", "proof.json", "proof.dot"] {
        prove(&folder, "(A.B^w) |- (_^w)", &["--proof", file]).expect(0);
    }
    assert_eq!(
        folder.read("proof.txt").unwrap(),
        "# (A.B^w) |- (_^w): proved\n\
         0: TRUE /\\ ((A.B)^w) |- TRUE /\\ (_^w)    by unfold A; from 1 (progress)\n  \
         1: TRUE /\\ B.((A.B)^w) |- TRUE /\\ (_^w)    by unfold B; from 0 (back-link, progress)\n"
    );
    let proof: Value = serde_json::from_str(&folder.read("proof.json").unwrap()).unwrap();
    assert_eq!(proof["proof"]["steps"][1]["premises"][0]["back_link"], true);
    if let Some(drawn) = tool("dot", &["-Tsvg"], folder.read("proof.dot").unwrap()) {
        assert!(drawn.expect(0).contains(r"TRUE /\ (_^w)"));
    }
}

#[test]
fn mistakes_are_located() {
    for (goal, place, message) in [
        ("A^* |- A", "characters 1-2", "unexpected `^`"),
        ("A |- (A^n*m)", "characters 9-10", "one factor of a product must be a constant"),
        ("A |- (A^n mod 0)", "characters 10-13", "a divisor must be a positive constant"),
        ("A # B |- A", "characters 2-3", "illegal character `#`"),
        (r"n > 0 |- A", "characters 6-8", "unexpected `|-`"),
        ("A |-", "characters 4-4", "the text ends too early"),
        (" ", "line 1", "there is no sequent to prove"),
    ] {
        let complaint = prove(&Folder::new(), goal, &[]).rejection();
        assert!(complaint.contains(place) && complaint.contains(message), "{complaint}");
    }
    let deep = format!("{}A |- A", "(".repeat(30_000));
    assert!(piped(&["prove", "--logic", "effects"], deep).rejection().contains("levels deep"));
}

#[test]
fn options_for_other_logics_are_rejected() {
    assert!(
        hornpipe(&["prove", "--residue", "--goal", "emp |- emp"])
            .rejection()
            .contains("only to effects")
    );
    assert!(
        hornpipe(&["prove", "--frame", "sequents/protocol.ee"]).rejection().contains("`--residue`")
    );
}
