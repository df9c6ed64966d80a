//! `hornpipe prove` on sequents, `hornpipe solve` on separation logic, and `--proof`.

use serde_json::{Value, json};

use crate::harness::{Folder, Ran, hornpipe, piped, read, tool};

fn folder() -> Folder {
    Folder::new()
        .with("shapes", read("sequents/shapes.defs"))
        .with("numbers", read("sequents/numbers.defs"))
}

fn heaps(folder: &Folder, goal: &str, options: &[&str]) -> Ran {
    folder.hornpipe(&[&["prove", "--defs", "shapes", "--goal", goal], options].concat())
}

fn numbers(folder: &Folder, goal: &str, options: &[&str]) -> Ran {
    folder.hornpipe(
        &[&["prove", "--logic", "fol", "--defs", "numbers", "--goal", goal], options].concat(),
    )
}

#[test]
fn a_file_has_a_sequent_on_each_line() {
    let prove = |file| hornpipe(&["prove", file, "--defs", "sequents/shapes.defs"]);
    assert_eq!(
        prove("sequents/shapes.tst").expect(0),
        "sequents/shapes.tst:1: proved (p->q * chain(q,p) |- ring(p))\n\
         sequents/shapes.tst:2: proved (chain(p,q) * list(q) |- list(p))\n\
         sequents/shapes.tst:5: proved (p->q * chain[k](q,r) |- [k] < [m'] : chain[m'](p,r))\n\
         sequents/shapes.tst: proved (3 of 3 sequents proved)\n"
    );
    assert!(
        prove("sequents/shapes_broken.tst")
            .expect(1)
            .ends_with("refuted (1 of 2 sequents proved)\n")
    );
}

#[test]
fn a_frame_is_what_the_left_side_has_over() {
    let folder = folder();
    let goal = "chain(p,q) * tree(t) * list(q) |- list(p)";
    heaps(&folder, goal, &[]).expect(1);
    assert!(heaps(&folder, goal, &["--frame"]).expect(0).ends_with("  rest tree(t)\n"));
    let framed = |goal, status| {
        heaps(&folder, goal, &["--frame", "--format", "json"]).json(status)["goals"][0].take()
    };
    assert_eq!(framed("p->q * q->r |- p->n'", 0)["frames"], json!(["n'=q * q->r"]));
    let without_frame = framed("list(p) * q->r |- p->n'", 1);
    assert_eq!(without_frame["counter_model"]["stack"][0], json!({ "name": "p", "value": "0x0" }));
}

#[test]
fn any_line_ending_will_do() {
    for ending in ["\r\n", "\r"] {
        let saved = |path| read(path).replace('\n', ending);
        let folder = Folder::new()
            .with("d", saved("sequents/shapes.defs"))
            .with("a.tst", saved("sequents/shapes.tst"));
        assert!(folder.hornpipe(&["prove", "a.tst", "--defs", "d"]).expect(0).contains("3 of 3"));
    }
}

#[test]
fn first_order_sequents_are_proved_or_refuted_with_values() {
    let folder = folder();
    numbers(&folder, "Sum(x,y,z) |- Sum(y,x,z).", &[]).expect(0);
    assert_eq!(
        numbers(&folder, "Nat(x) |- Even(x)", &["--format", "json"]).json(1)["goals"],
        json!([{
            "line": 1, "sequent": "Nat(x) |- Even(x)", "verdict": "refuted",
            "counter_model": { "stack": [{ "name": "x", "value": "s(0)" }], "heap": null },
        }])
    );
}

#[test]
fn truth_values_are_constants() {
    numbers(&folder(), "true=false |- false", &[]).expect(0);
    numbers(&folder(), "Nat(x) |- x=true", &[]).expect(1);
}

#[test]
fn no_label_lies_below_the_first_stage() {
    heaps(&folder(), "[a'] < [b] : emp |- [c'] < [b] : emp", &[]).expect(0);
    heaps(&folder(), "list[a](x) |- [a] < [c'], [b] < [c'] : list[c'](x)", &[]).expect(0);
    heaps(&folder(), "emp |- [c'] < [b] : emp", &["--timeout", "1"]).expect(3);
}

#[test]
fn a_counter_heap_satisfies_the_left_side_alone() {
    let (folder, left, right) = (folder(), "p->q * chain(q,r)", "list(p) \\/ p->r");
    heaps(&folder, &format!("{left} |- {right}"), &["--proof", "heap.mdl"]).expect(1);
    let check = |formula| {
        folder.hornpipe(&["check-heap", "heap.mdl", "--defs", "shapes", "--formula", formula])
    };
    check(left).expect(0);
    check(right).expect(1);
}

#[test]
fn a_proof_shows_its_back_links_and_its_progress() {
    let folder = folder();
    for file in ["proof.txt", "proof.json", "proof.dot"] {
        numbers(&folder, "Even(x) |- Nat(x)", &["--proof", file]).expect(0);
    }
    insta::assert_snapshot!(folder.read("proof.txt").unwrap() + &folder.read("proof.dot").unwrap());
    let written: Value = serde_json::from_str(&folder.read("proof.json").unwrap()).unwrap();
    let link = json!({ "step": 0, "back_link": true, "progress": false });
    assert_eq!(written["proof"]["steps"][4]["premises"][0], link);

    heaps(&folder, "chain(p,q) * list(q) |- list(p)", &["--proof", "proof.txt"]).expect(0);
    let proof = folder.read("proof.txt").unwrap();
    assert!(proof.contains("back-link") && proof.contains("progress"), "{proof}");
}

#[test]
fn a_script_about_heaps_is_answered() {
    let script = read("sequents/append.smt2");
    assert_eq!(piped(&["solve"], &script).expect(0), "sat\nunsat\n");
    let broken = script.replace("(seg x z)", "(seg z x)") + "(get-model)";
    let answers = piped(&["solve"], broken).expect(0);
    assert!(
        answers.starts_with("sat\nsat\n([ x |-> 0x") && answers.contains("|-> node("),
        "{answers}"
    );
}

/// The heap engine passes this arithmetic to the Horn engine, through the queue.
#[test]
fn a_script_about_heaps_may_count() {
    let script = read("sequents/ramp.smt2");
    assert_eq!(piped(&["solve", "--jobs", "1"], &script).expect(0), "unsat\n");
    assert_eq!(piped(&["solve"], script.replace("(= t 60)", "(= t 65)")).expect(0), "sat\n");
}

#[test]
fn names_stay_text_in_graphviz() {
    let script = read("sequents/append.smt2").replace("seg", "|a\"]; evil [\n&lt;|");
    let folder = Folder::new().with("a.smt2", script);
    folder.hornpipe(&["solve", "a.smt2", "--proof", "a.dot"]).expect(0);
    let graph = folder.read("a.dot").unwrap();
    assert!(graph.contains(r#"a\"]; evil [ &amp;lt;("#), "{graph}");
    if let Some(drawn) = tool("dot", &["-Tplain"], graph) {
        assert!(!drawn.expect(0).contains("node evil"));
    }
}

#[test]
fn mistakes_are_rejected_at_their_place() {
    let folder = folder();
    let expect = |ran: Ran, place: &str, message: &str| {
        let complaint = ran.rejection();
        assert!(complaint.contains(place) && complaint.contains(message), "{complaint}");
    };
    for (goal, place, message) in [
        ("lst(x) |- emp", "characters 0-3", "`lst` is not a defined predicate"),
        ("emp |- list(x,y)", "characters 7-11", "`list` takes 1 argument, but is given 2"),
        ("x->y -* emp |- emp", "characters 5-7", "the connective `-*` is not supported"),
        ("list(x) & x=y |- emp", "characters 8-9", "give `--logic fol`"),
        ("list(s(x)) |- emp", "characters 5-6", "terms are variables and `nil`"),
        ("x->true |- emp", "characters 3-7", "terms are variables and `nil`"),
        ("list(x)", "characters 7-7", "the text ends too early"),
        ("list(x) \u{22a2} emp", "characters 8-", "illegal character `\u{22a2}`"),
    ] {
        expect(heaps(&folder, goal, &[]), place, message);
    }
    let deep = format!("true |- Nat({}0{})", "s(".repeat(20_000), ")".repeat(20_000));
    for (goal, place, message) in [
        ("Unfinished(x) |- false", "\"numbers\", line 4", "`Missing` is not a defined predicate"),
        ("Nat(x) * Nat(y) |- true", "characters 7-8", "`*` is not supported in first-order logic"),
        ("Nat(s(x,x)) |- true", "\"numbers\", line 1", "`s` takes 2 arguments, but is given 1"),
        ("true |- Nat(2)", "characters 12-13", "as in `s(s(0))`"),
        (&deep, "characters 40011-40012", "nested more than 20000 levels deep"),
    ] {
        expect(numbers(&folder, goal, &[]), place, message);
    }
    expect(piped(&["prove", "--logic", "sl"], "# nothing\n"), "line 1", "there is no sequent");
    expect(heaps(&folder, "emp |- emp", &["--proof", "shapes"]), "shapes", "it is an input");
    expect(hornpipe(&["prove", "problems/twice.hochc", "--proof", "p"]), "", "only to sequents");
}
