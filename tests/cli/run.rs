//! `hornpipe run`

use crate::harness::{Folder, hornpipe, piped};

#[test]
fn prints_the_result() {
    let folder = Folder::new().with("a.ml", "let main n l = (n / 2, List.rev l)\nlet two = 2");
    assert_eq!(folder.hornpipe(&["run", "a.ml", "-7", "[1; two]"]).expect(0), "(-3, [2; 1])\n");
    let message = folder.hornpipe(&["run", "a.ml", "true", "[]"]).rejection();
    assert!(message.starts_with("File \"argument 1\", line 1, characters 0-4:"), "{message}");
}

#[test]
fn a_program_may_exit() {
    let folder = Folder::new().with("a.ml", "let () = exit 3; assert false");
    assert_eq!(folder.hornpipe(&["run", "a.ml", "--format", "json"]).json(0)["verdict"], "exited");
}

#[test]
fn checks_contracts() {
    assert_eq!(hornpipe(&["run", "programs/sum.ml", "--entry", "sum", "4"]).expect(0), "10\n");
    hornpipe(&["run", "programs/half_broken.ml", "1"]).expect(0);
    insta::assert_snapshot!(hornpipe(&["run", "programs/half_broken.ml", "0"]).expect(1));
}

#[test]
fn read_int_reads_standard_input() {
    let folder = Folder::new().with("a.ml", "let () = assert (read_int () = 42)");
    piped(&["run", &folder.path("a.ml")], "42\r\n").expect(0);
    piped(&["run", &folder.path("a.ml")], "41\n").expect(1);
    assert!(piped(&["run", &folder.path("a.ml")], "").rejection().contains("read_int"));
}

#[test]
fn random_int_keeps_to_its_bound() {
    let program = "let main n = for _ = 1 to 50 do assert (Random.int 3 + Random.int n < 4) done";
    Folder::new().with("a.ml", program).hornpipe(&["run", "a.ml", "2"]).expect(0);
}

#[test]
fn an_endless_run_is_unknown() {
    let folder = Folder::new().with("a.ml", "let () = while true do () done");
    folder.hornpipe(&["run", "a.ml", "--timeout", "0.2"]).expect(3);
}

const QUEUE: &str = r#"type node = Nil | Node of { mutable next : node }
external event : string -> unit = "%ignore"
(*@ predicate list x n = x = Nil && n = 0 || exists y. x |-> Node { next = y } ** list y (n - 1) *)
let rec drain = function Nil -> event "Done" | Node c -> event "Send"; drain c.next
(*@ drain x [n : int] requires list x n emits Send^n . (Done | Dnoe) *)
"#;

#[test]
fn takes_heaps_and_prints_the_trace() {
    let folder = Folder::new().with("a.ml", QUEUE);
    let text = folder.hornpipe(&["run", "a.ml", "Node { next = Nil }"]).expect(0);
    assert!(text.ends_with("never emits the event `Dnoe`\ntrace: Send . Done\n()\n"), "{text}");
    let report = folder.hornpipe(&["run", "a.ml", "Nil", "--format=json"]).json(0);
    assert_eq!(report["trace"]["events"][0], "Done");
    assert_eq!(report["warnings"][0]["location"]["line"], 5);
    let text = folder.hornpipe(&["run", "a.ml", "let rec a = Node { next = a }", "a"]).expect(1);
    assert!(text.contains("precondition (it needs one cell twice)\n  on   drain a\n"), "{text}");
}

#[test]
fn export_does_not_drop_specifications_in_silence() {
    let folder = Folder::new().with("a.ml", QUEUE);
    assert!(folder.hornpipe(&["export", "a.ml"]).rejection().contains("--only assertions"));
    let clauses = folder.hornpipe(&["export", "a.ml", "--only", "assertions"]).expect(0);
    assert!(clauses.contains("(set-logic HORN)"));
}
