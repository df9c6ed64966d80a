//! `verify` and `run` on Cyclist's programs, and `--invariants` and `--proof`.

use insta::assert_snapshot;
use itertools::Itertools;

use crate::harness::{Folder, Ran, hornpipe, read, tests, tool};

const EXAMPLES: &str = "../examples/pointer";

/// Runs a command on a file of the examples.
fn example(command: &str, file: &str, options: &[&str]) -> Ran {
    let (file, definitions) = (format!("{EXAMPLES}/{file}"), format!("{EXAMPLES}/shapes.defs"));
    hornpipe(&[&[command, &file, "--defs", &definitions], options].concat())
}

/// Verifies `program` as the file `a.wl2`, under the definitions of the examples.
fn verify(program: impl AsRef<[u8]>, options: &[&str]) -> Ran {
    let folder = Folder::new()
        .with("a.wl2", program)
        .with("a.defs", read(&format!("{EXAMPLES}/shapes.defs")));
    folder.hornpipe(&[&["verify", "a.wl2", "--defs", "a.defs"], options].concat())
}

fn broken_twins() -> Vec<String> {
    let names = tests().join(EXAMPLES).read_dir().unwrap().map(|it| it.unwrap().file_name());
    names
        .flat_map(|name| name.into_string())
        .filter(|name| name.contains("_broken"))
        .sorted()
        .collect()
}

/// The failures in a report, without the checks that they leave unknown.
fn errors(report: &str) -> String {
    let entries = report.split("File ").filter(|entry| entry.contains("\nError: "));
    let mut lines = entries.flat_map(str::lines).filter(|line| !line.contains(": unsafe ("));
    lines.join("\n").replace(EXAMPLES, "")
}

#[test]
fn their_twins_show_the_heap_the_line_and_the_run() {
    let report = |twin: &String| errors(&example("verify", twin, &["--termination"]).expect(1));
    assert_snapshot!(broken_twins().iter().map(report).join("\n\n"));
}

#[test]
fn running_for_ever_fails_only_where_termination_is_asked() {
    example("verify", "descend_broken.wl2", &[]).expect(0);
}

#[test]
fn failures_that_need_aliases_or_unlikely_values_are_found() {
    for (commands, error) in [
        ("precondition: p->q; if q=p then free(q); free(p) fi", "double free"),
        ("precondition: seg(p,q); if p!=q then if q=nil then free(q) fi fi", "free of nil"),
        ("precondition: p->nil; if u=p then free(u); p.next := nil fi", "use after free"),
        ("precondition: p->nil; free(p); q := new(); if q=p then free(nil) fi", "free of nil"),
        ("precondition: emp; q := new(); r := q.next; if r=nil then r := r.next fi", "nil deref"),
        (
            "precondition: emp; if * then skip else if * then skip else free(nil) fi fi",
            "free of nil",
        ),
    ] {
        let report = verify(format!("fields: next; {commands}"), &[]).expect(1);
        assert!(report.contains(&format!("Error: {error}")), "{report}");
    }
}

#[test]
fn a_proof_that_assumes_a_broken_contract_does_not_count() {
    let program = "fields: next;
        proc keep(p) precondition: p->nil; postcondition: p->nil; { free(p) }
        proc main(p) precondition: p->nil; postcondition: emp; { keep(p); free(p) }";
    let report = verify(program, &["--format", "json"]).json(1);
    let checks = report["checks"].as_array().unwrap();
    let result = |kind: &str, line: u64| {
        let found = checks.iter().find(|it| it["kind"] == kind && it["location"]["line"] == line);
        found.unwrap()["result"].as_str().unwrap()
    };
    assert_eq!([result("ensures", 2), result("free", 3)], ["fails", "unknown"]);
}

#[test]
fn a_false_hint_neither_proves_nor_refutes() {
    let program = |rest| format!("fields: next; precondition: chain(p); assert(p->nil); {rest}");
    verify(program("free(p)"), &[]).expect(1);
    verify(program("if p!=nil then free(p) fi"), &[]).expect(0);
}

#[test]
fn an_entry_leaves_other_procedures_unused() {
    let report =
        example("verify", "descend_broken.wl2", &["--entry", "fell", "--format", "json"]).json(1);
    let unused = report["checks"].as_array().unwrap().iter().filter(|it| it["result"] == "unused");
    assert!(unused.map(|it| it["location"]["line"].as_u64().unwrap()).min() > Some(7));
    assert!(
        example("verify", "fell.wl2", &["--entry", "lop"])
            .rejection()
            .contains("no procedure `lop`")
    );
}

#[test]
fn the_heap_of_a_failure_can_be_run_again_and_drawn() {
    let folder = Folder::new();
    let (model, drawing) = (folder.path("a.mdl"), folder.path("a.dot"));
    let found = example("verify", "unlink_broken.wl2", &["--proof", &model]).expect(1);
    assert_eq!(errors(&example("run", "unlink_broken.wl2", &[&model]).expect(1)), errors(&found));
    example("run", "unlink.wl2", &[&model]).expect(0);
    example("verify", "unlink_broken.wl2", &["--proof", &drawing]).expect(1);
    assert!(folder.read("a.dot").unwrap().contains("c1 -> c2"));
    if let Some(drawn) = tool("dot", &["-Tsvg", &drawing], "") {
        drawn.expect(0);
    }
}

#[test]
fn a_proof_has_a_back_link_and_progress() {
    let folder = Folder::new();
    example("verify", "drain.wl", &["--termination", "--proof", &folder.path("a.txt")]).expect(0);
    let proof = folder.read("a.txt").unwrap();
    assert!(proof.contains("back-link") && proof.contains("progress"), "{proof}");
}

#[test]
fn a_proof_shows_each_procedure_once() {
    let procedure = |i: usize| {
        let body = i.checked_sub(1).map_or("skip".into(), |callee| format!("p{callee}(x)"));
        format!("proc p{i}(x) precondition: chain(x); postcondition: chain(x); {{ {body} }}")
    };
    let folder = Folder::new();
    let program = format!("fields: next; {}", (0..30).map(procedure).join("\n"));
    verify(program, &["--proof", &folder.path("a.json")]).expect(0);
    let written: serde_json::Value = serde_json::from_str(&folder.read("a.json").unwrap()).unwrap();
    let count = |field| written["proof"][field].as_array().unwrap().len();
    assert_eq!((count("steps"), count("roots")), (30, 30));
}

#[test]
fn run_gives_the_final_heap_and_refuses_one_that_does_not_fit() {
    let model = format!("{EXAMPLES}/three.mdl");
    assert_snapshot!(example("run", "reverse.wl2", &[&model]).expect(0));
    assert!(
        example("run", "reverse.wl2", &[])
            .rejection()
            .contains("`root` of `reverse` needs a value")
    );
    assert!(example("run", "thin.wl2", &[&model]).rejection().contains("--entry"));
    let folder = Folder::new().with("a.mdl", "([ root |-> 0x1 ], [ 0x1 |-> (0x1) ])");
    let refusal = example("run", "reverse.wl2", &[&folder.path("a.mdl")]).rejection();
    assert!(refusal.contains("does not meet the precondition"), "{refusal}");
}

#[test]
fn a_file_as_people_save_it_gives_the_same_result() {
    let clean = read(&format!("{EXAMPLES}/drain.wl"));
    let saved =
        [b"\xef\xbb\xbf# caf\xe9\r\n", clean.replace('\n', "\r\n").replace("  ", "\t").as_bytes()]
            .concat();
    assert_eq!(verify(saved, &[]), verify(clean, &[]));
}

#[test]
fn mistakes_and_idle_options_are_rejected() {
    assert_snapshot!(
        verify("fields: next;\nprecondition: chain(p);\nq := p.nxet\n", &[]).rejection()
    );
    let undefined = hornpipe(&["verify", &format!("{EXAMPLES}/drain.wl")]).rejection();
    assert!(undefined.contains("give definitions with `--defs`"), "{undefined}");
    assert!(example("verify", "drain.wl", &["--types"]).rejection().contains("only to OCaml"));
    assert!(example("verify", "../iter.ml", &[]).rejection().contains("only to pointer programs"));
    let over = example("verify", "drain.wl", &["--proof", &format!("{EXAMPLES}/shapes.defs")]);
    assert!(over.rejection().contains("it is an input"));
}

#[test]
fn invariants_can_be_pasted_back_as_hints() {
    let report = example("verify", "attach.wl2", &["--invariants", "--format", "json"]).json(0);
    let [predicate, invariant] = [0, 1].map(|entry| {
        let clauses = report["invariants"][entry]["clauses"].as_array().unwrap();
        clauses.iter().map(|clause| clause.as_str().unwrap()).join("\n")
    });
    assert!(invariant.contains("last->ahead") && invariant.contains("chain(q)"), "{invariant}");
    let program =
        read(&format!("{EXAMPLES}/attach.wl2")).replace("while", &format!("{invariant}; while"));
    let definitions = format!("{predicate};\n{}", read(&format!("{EXAMPLES}/shapes.defs")));
    let folder = Folder::new().with("a.wl2", program).with("a.defs", definitions);
    folder.hornpipe(&["verify", "a.wl2", "--defs", "a.defs"]).expect(0);
}

#[test]
fn invariants_of_ocaml_give_each_type_its_own_nil() {
    let program = "
        type node = Nil | Node of { mutable next : node }
        type tree = Leaf | Fork of { mutable left : tree; mutable right : tree }
        (*@ predicate list (x : node) = x = Nil || exists n. x |-> Node { next = n } ** list n *)
        let clear (t : tree) (x : node) =
          (match t with Fork f -> f.left <- Leaf | Leaf -> ());
          (match x with Node c -> c.next <- Nil | Nil -> ());
          while Random.bool () do () done
        (*@ clear t x [l : tree] [r : tree] [n : node]
            requires t |-> Fork { left = l; right = r } ** x |-> Node { next = n }
            ensures t |-> Fork { left = Leaf; right = r } ** x |-> Node { next = Nil } *)";
    let report = crate::harness::verify(program, &["--invariants"]).expect(0);
    assert!(report.contains("left = Leaf") && report.contains("next = Nil"), "{report}");
}

const OPTIONS: &str = "type node = { mutable v : int; mutable next : node option }
    (*@ predicate list (x : node option) =
          x = None || exists n. x |-> Some { next = n } ** list n *)
    let rec last c = match c.next with None -> c | Some n -> last n
    let snoc x (z : node) =
      match x with None -> Some z | Some c -> (last c).next <- Some z; x
    (*@ r = snoc x z requires list x ** z |-> { next = None } ensures list r *)";

#[test]
fn invariants_tell_an_option_from_its_cell() {
    let report = crate::harness::verify(OPTIONS, &["--invariants"]).expect(0);
    assert!(report.contains("list_segment x (Some c)"), "{report}");
    assert!(!report.contains("z <> None") && !report.contains("c <> None"), "{report}");
}

#[test]
fn an_inlined_loop_goes_by_the_function_that_it_is_written_in() {
    let report = crate::harness::verify(OPTIONS, &["--invariants"]).expect(0);
    assert!(report.contains("loop in last, as part of snoc (line 4)"), "{report}");
    let library = "type cell = { mutable v : int }
        let add c items =
          List.iter (fun _ -> c.v <- c.v + 1) items
        (*@ add c items requires c |-> { v = 0 } ensures c |-> { v = length items } *)";
    let report = crate::harness::verify(library, &["--invariants"]).expect(0);
    assert!(report.contains("loop in add (line 3)") && report.contains("length rest"), "{report}");
}

#[test]
fn the_heap_of_a_failure_in_ocaml_is_drawn() {
    let folder = Folder::new();
    let arguments = ["verify", "../examples/heap/copy_broken.ml", "--proof", &folder.path("a.dot")];
    hornpipe(&arguments).expect(1);
    let drawing = folder.read("a.dot").unwrap();
    assert!(drawing.contains("refuted") && drawing.contains("v0 -> "), "{drawing}");
}

#[test]
fn checks_that_are_unknown_for_one_reason_do_not_bury_the_failure() {
    let report = example("verify", "ring_broken.wl2", &[]).expect(1);
    assert!(report.matches("Unknown: ").count() <= 3, "{report}");
}
