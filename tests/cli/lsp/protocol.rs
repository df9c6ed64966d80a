//! The order of messages, and those that make no sense.

use serde_json::{Value, json};

use super::editor::{A, Editor};
use super::{BROKEN, ENDLESS, SAFE};

#[test]
fn requests_are_served_only_between_initialize_and_shutdown() {
    let mut editor = Editor::launch(&[]);
    assert_eq!(editor.ask("shutdown", Value::Null)["error"]["code"], -32002);
    editor.open(A, BROKEN);
    assert_eq!(editor.ask("initialize", json!({ "capabilities": 3 }))["error"]["code"], -32602);
    let mut editor = editor.initialized(json!({ "capabilities": {} }));
    assert_eq!(editor.ask("initialize", json!({ "capabilities": {} }))["error"]["code"], -32600);
    assert_eq!(editor.glance(A, (0, 4)), "", "a document that was opened too early is not open");
    assert_eq!(editor.ask("shutdown", Value::Null).get("result"), Some(&Value::Null));
    assert_eq!(editor.ask("shutdown", Value::Null)["error"]["code"], -32600);
    editor.notify("exit", Value::Null);
    assert_eq!(editor.ending(), (Some(0), String::new()));
}

#[test]
fn exit_without_shutdown_has_the_status_1() {
    let mut editor = Editor::new();
    editor.notify("exit", Value::Null);
    assert_eq!(editor.ending(), (Some(1), String::new()));
}

#[test]
fn what_makes_no_sense_gets_its_error_and_does_no_harm() {
    let mut editor = Editor::new();
    let nested = "[".repeat(100_000);
    for (content, id, code) in [
        ("{", Value::Null, -32700),
        ("", Value::Null, -32700),
        (&nested, Value::Null, -32700),
        ("3", Value::Null, -32600),
        (r#"[1, "shutdown"]"#, Value::Null, -32600),
        (r#"{"id": 5, "method": 6}"#, json!(5), -32600),
        (r#"{"id": {}, "method": "shutdown"}"#, Value::Null, -32600),
        (r#"{"id": "x", "method": "textDocument/rename"}"#, json!("x"), -32601),
        (r#"{"id": 7, "method": "$/unknown"}"#, json!(7), -32601),
        (r#"{"id": 8, "method": "textDocument/hover", "params": {}}"#, json!(8), -32602),
    ] {
        editor.send(content);
        let answer = editor.wait(|_| true);
        assert_eq!((answer.get("id"), &answer["error"]["code"]), (Some(&id), &json!(code)));
    }
    editor.send(r#"{"id": 99, "result": null}"#);
    editor.notify("$/unknown", Value::Null);
    editor.notify("$/cancelRequest", json!({ "id": 99 }));
    editor.replace(A, SAFE).close(A);
    editor.notify("textDocument/didOpen", json!({ "textDocument": 1 }));
    assert_eq!(editor.wait(|_| true)["method"], "window/showMessage");
    assert_eq!(editor.open(A, SAFE).verdict(A), "safe");
}

#[test]
fn a_broken_header_ends_the_server_with_a_message() {
    for header in ["Content-Length: many\r\n\r\n", "{\"id\": 1}\n"] {
        let mut editor = Editor::new();
        editor.write(header);
        let complaint = "Error: a message has no valid `Content-Length` header\n";
        assert_eq!(editor.ending(), (Some(2), complaint.into()));
    }
}

#[test]
fn a_length_past_the_limit_is_refused_and_not_allocated() {
    let mut editor = Editor::new();
    editor.write("Content-Type: text/json\r\ncontent-length: 999999999999999\r\n\r\n{}");
    editor.hang_up();
    assert_eq!(editor.wait(|_| true)["error"]["message"], "a message may have at most 128 MB");
    assert_eq!(editor.ending(), (Some(1), String::new()));
}

#[test]
fn slow_work_has_an_indicator_by_which_the_user_can_stop_it() {
    let capabilities = json!({ "window": { "workDoneProgress": true } });
    let mut editor = Editor::launch(&[]).initialized(json!({ "capabilities": capabilities }));
    editor.open(A, ENDLESS);
    let request = editor.wait(|it| it["method"] == "window/workDoneProgress/create");
    let token = &request["params"]["token"];
    editor.glance(A, (0, 0));
    assert!(
        editor.unread.iter().all(|it| it["method"] != "$/progress"),
        "the token is not granted"
    );
    editor.send(json!({ "id": request["id"], "result": null }));
    let progress = |editor: &mut Editor, kind| {
        let message = editor.wait(|it| it["params"]["value"]["kind"] == kind);
        assert_eq!(&message["params"]["token"], token);
        message["params"]["value"].clone()
    };
    assert_eq!(progress(&mut editor, "begin")["title"], "Verifying a.ml");
    editor.notify("window/workDoneProgress/cancel", json!({ "token": token }));
    progress(&mut editor, "end");
    assert_eq!(editor.verdict(A), "stopped");
}

#[test]
fn bad_settings_are_named_and_change_nothing() {
    let mut editor = Editor::with_settings(json!({ "timeut": 1 }));
    let complaint = |editor: &mut Editor| {
        editor.wait(|it| it["method"] == "window/showMessage")["params"]["message"].to_string()
    };
    assert!(complaint(&mut editor).contains("unknown field `timeut`"));
    editor.configure(json!({ "timeout": 0, "entry": "absent" }));
    assert!(complaint(&mut editor).contains("`timeout` must be a positive number"));
    assert_eq!(editor.open(A, SAFE).verdict(A), "safe");
}

#[test]
fn the_configuration_overrides_the_options_and_these_the_command_line() {
    let program = "let one n = assert (n + 1 > n)\nlet two n = assert (n <> 2)\n";
    let params = json!({ "capabilities": {}, "initializationOptions": { "entry": "one" } });
    let mut editor = Editor::launch(&["--int63", "--entry", "two"]).initialized(params);
    let results = editor.open(A, program).results(A);
    assert_eq!(results[0]["message"], "assertion fails\n  on   one 4611686018427387903");
    assert_eq!(editor.configure(json!({ "int63": false })).verdict(A), "safe");
    let results = editor.configure(json!({ "entry": "two", "summary": false })).results(A);
    assert_eq!(results.last().unwrap()["message"], "assertion fails\n  on   two 2");
}
