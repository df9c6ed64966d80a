//! What is marked in a document, where, and when.

use serde_json::json;

use super::editor::{A, Editor, at, range, range_of};
use super::{BROKEN, ENDLESS, SAFE};

#[test]
fn a_counterexample_stands_at_its_check_with_links_to_its_run() {
    let program = "\
let share total people = total / people
let split total = share total (read_int () - 3)
let main () = split 10
";
    let link = |needle, message| json!({ "location": { "uri": A, "range": range_of(program, needle) }, "message": message });
    let results = Editor::new().open(A, program).results(A);
    let failure = json!({
        "range": range_of(program, "total / people"),
        "severity": 1,
        "code": "division_by_zero",
        "source": "hornpipe",
        "message": "division by zero\n  on   main ()\n  with read_int = 3 (line 2)\n  \
            via  split 10 (line 3), share 10 0 (line 2)",
        "relatedInformation": [
            link("split 10", "via split 10"),
            link("share total (read_int () - 3)", "via share 10 0"),
            link("read_int ()", "with read_int = 3"),
        ],
    });
    assert_eq!(results[0], failure);
    assert_eq!(results[1]["message"], "unsafe (its only check fails)");
}

#[test]
fn a_broken_precondition_links_to_its_clause() {
    let program = "let half n = n / 2\n(*@ requires n >= 0 *)\nlet main () = half (-1)\n";
    let failure = &Editor::new().open(A, program).results(A)[0];
    assert_eq!(failure["range"], range_of(program, "half (-1)"));
    assert_eq!(
        failure["relatedInformation"][0]["location"]["range"],
        range_of(program, "requires n >= 0")
    );
}

#[test]
fn syntax_errors_and_type_errors_come_and_go_as_the_user_types() {
    let mut editor = Editor::new();
    let results = editor.open(A, "let main n = assert (n >").results(A);
    assert_eq!((results.len(), &results[0]["code"]), (1, &json!("rejected")));
    let typed = |start, end, text| json!({ "range": range(0, start, end), "text": text });
    let results =
        editor.edit(A, json!([typed(24, 24, " 0 + )"), typed(29, 29, "true")])).results(A);
    assert_eq!(results[0]["message"], "this expression has type `bool` but `int` was expected");
    assert_eq!(results[0]["range"], range(0, 29, 33));
    let results = editor.edit(A, json!([typed(25, 33, "n - 1")])).results(A);
    assert_eq!(results.len(), 1);
    assert_eq!(results[0]["message"], "safe (1 check proved; integers are mathematical)");
    assert_eq!(editor.close(A).published(A), json!({ "uri": A, "diagnostics": [] }));
}

#[test]
fn unused_checks_and_warnings_are_marked() {
    let program = "\
external event : string -> unit = \"%ignore\"
let idle n = assert (n > 0)
let main () = event \"Go\"
(*@ emits Go | Stop *)
";
    let results = Editor::new().open(A, program).results(A);
    assert_eq!(results[0]["range"], range_of(program, "assert (n > 0)"));
    assert_eq!((&results[0]["severity"], &results[0]["tags"]), (&json!(4), &json!([1])));
    assert_eq!(
        (&results[1]["severity"], &results[1]["range"]),
        (&json!(2), &range_of(program, "Stop"))
    );
    assert_eq!(results[2]["code"], "safe");
}

#[test]
fn an_unknown_check_says_why() {
    let program = "let main (x : float) = assert (x *. 0.0 <> 1.0)\n";
    let mut editor = Editor::with_settings(json!({ "timeout": 1 }));
    let results = editor.open(A, program).results(A);
    // On a machine that is very busy, the time can be up before there are any checks.
    assert_eq!(
        (&results[0]["severity"], &results.last().unwrap()["code"]),
        (&json!(2), &json!("unknown"))
    );
    let message = results[0]["message"].as_str().unwrap();
    assert!(results.len() == 1 || message.contains("the assertion holds\n  why  "), "{message}");
}

#[test]
fn a_proof_is_published_while_a_hard_check_goes_on() {
    let program = format!("{ENDLESS}let easy n = assert (abs n >= 0)\n");
    let mut editor = Editor::new();
    editor.open(A, &program);
    while editor.published(A)["diagnostics"][0]["message"] != "checking (1 of 2 settled)" {}
    assert_eq!(editor.glance(A, at(&program, "assert (abs")), "Proved: the assertion holds");
    assert_eq!(editor.glance(A, at(&program, "assert")), "Checking whether the assertion holds");
    let early = "val power : int -> int\n\nMore will be inferred once the file has been checked.";
    assert_eq!(editor.glance(A, at(&program, "power")), early);
}

#[test]
fn a_failure_does_not_wait_for_a_hard_check() {
    let program = format!("{ENDLESS}let wrong n = assert (n <> 1)\n");
    let results = Editor::new().open(A, &program).results(A);
    assert_eq!(results[0]["message"], "assertion fails\n  on   wrong 1");
    assert_eq!(results.len(), 2, "a check that was only set aside is not marked");
}

#[test]
fn diagnostics_are_those_of_the_version_that_they_name() {
    let mut editor = Editor::new();
    editor.open(A, ENDLESS);
    for _ in 0..30 {
        let text = format!("let main n = assert (n <> {})", editor.version + 1);
        editor.replace(A, &text);
        // Of these versions, some are gone before their check starts, and some while it runs.
        std::thread::sleep(std::time::Duration::from_millis(editor.version as u64));
    }
    let last = editor.version;
    let (mut version, mut is_final) = (0, false);
    while version < last || !is_final {
        let published = editor.published(A);
        let previous = std::mem::replace(&mut version, published["version"].as_i64().unwrap());
        assert!(previous <= version);
        let marks = published["diagnostics"].as_array().unwrap();
        for failure in marks.iter().filter(|it| it["severity"] == 1) {
            assert_eq!(failure["message"], format!("assertion fails\n  on   main {version}"));
        }
        is_final = marks.last().unwrap()["code"] == "unsafe";
    }
}

#[test]
fn a_hard_document_holds_up_no_other() {
    let mut editor = Editor::launch(&["--jobs", "1"]).initialized(json!({ "capabilities": {} }));
    editor.open(A, ENDLESS).published(A);
    let uris = ["untitled:Untitled-1", "file:///nowhere/%C3%A9t%C3%A9%20b/b.ml", "git:/c.ml?HEAD"];
    let others: Vec<_> = (0..6).map(|number| format!("file:///nowhere/d{number}.ml")).collect();
    uris.iter().for_each(|uri| _ = editor.open(uri, BROKEN));
    others.iter().for_each(|uri| _ = editor.open(uri, SAFE));
    uris.iter().for_each(|uri| assert_eq!(editor.verdict(uri), "unsafe"));
    others.iter().for_each(|uri| assert_eq!(editor.verdict(uri), "safe"));
}

#[test]
fn columns_are_in_the_encoding_that_was_agreed() {
    let program = "\u{feff}(* a\rb *)\r\nlet main n = (* é日🐫 *) assert (n <> 7)\r\n";
    for (offered, agreed, start) in [
        (json!(null), "utf-16", 24),
        (json!(["utf-7", "utf-8", "utf-16"]), "utf-8", 29),
        (json!(["utf-32"]), "utf-32", 23),
    ] {
        let mut editor = Editor::launch(&[]);
        let params = json!({ "capabilities": { "general": { "positionEncodings": offered } } });
        assert_eq!(
            editor.ask("initialize", params)["result"]["capabilities"]["positionEncoding"],
            agreed
        );
        assert_eq!(editor.open(A, program).results(A)[0]["range"], range(2, start, start + 15));
        let id = editor.request_hover(A, (2, start + 8));
        assert_eq!(editor.response(id)["result"]["range"], range(2, start + 8, start + 9));
        let change = json!([{ "range": range(2, start + 10, start + 14), "text": "= n" }]);
        assert_eq!(editor.edit(A, change).verdict(A), "safe");
    }
}

#[test]
fn a_text_that_blows_up_harms_no_later_one() {
    let doubling = (1..40).map(|n| format!("let f{n} x = f{0} (f{0} x)\n", n - 1));
    let program = "let f0 x = (x, x)\n".to_owned() + &doubling.collect::<String>();
    let mut editor = Editor::new();
    assert_eq!(editor.open(A, &program).verdict(A), "rejected");
    assert_eq!(editor.replace(A, &"(".repeat(100_000)).verdict(A), "rejected");
    assert_eq!(editor.replace(A, SAFE).verdict(A), "safe");
}
