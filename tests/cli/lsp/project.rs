//! Documents that use other files.

use serde_json::json;

use super::editor::{Editor, at, range_of};
use crate::harness::Folder;

const MAIN: &str = "let main n = Maths.inverse (abs n + 1)\n";
const SOUND: &str = "let inverse n = 100 / n\n";
const FAULTY: &str = "(* \u{e9} *) let inverse n = 100 / (n - 1)\n";

fn uri(folder: &Folder, name: &str) -> String {
    format!("file://{}", folder.path(name).replace(' ', "%20").replace('é', "%C3%A9"))
}

#[test]
fn a_failure_in_a_module_is_marked_at_the_call_that_leads_there() {
    let folder = Folder::new().with("un été/maths.ml", FAULTY);
    let main = uri(&folder, "un été/main.ml");
    let failure = &Editor::new().open(&main, MAIN).results(&main)[0];
    assert_eq!(failure["range"], range_of(MAIN, "Maths.inverse (abs n + 1)"));
    let message = failure["message"].as_str().unwrap();
    assert!(message.starts_with("in maths.ml, line 1: division by zero\n"), "{message}");
    let range = range_of(&FAULTY.replace('é', "e"), "100 / (n - 1)");
    let place = json!({ "uri": uri(&folder, "un été/maths.ml"), "range": range });
    assert_eq!(failure["relatedInformation"][0]["location"], place);
}

#[test]
fn an_open_module_counts_in_place_of_its_file() {
    let folder = Folder::new().with("maths.ml", SOUND);
    let (main, maths, mut editor) =
        (uri(&folder, "main.ml"), uri(&folder, "maths.ml"), Editor::new());
    assert_eq!(editor.open(&main, MAIN).verdict(&main), "safe");
    assert!(editor.hover(&main, at(MAIN, "inverse")).starts_with("val Maths.inverse : {n:int | "));
    assert_eq!(editor.open(&maths, SOUND).verdict(&main), "safe");
    assert_eq!(editor.replace(&maths, FAULTY).verdict(&main), "unsafe");
    assert_eq!(editor.close(&maths).verdict(&main), "safe");
}

#[test]
fn an_interface_is_not_checked_but_counts_for_its_module() {
    let folder = Folder::new().with("maths.ml", SOUND);
    let (main, interface) = (uri(&folder, "main.ml"), uri(&folder, "maths.mli"));
    let mut editor = Editor::new();
    assert_eq!(editor.open(&main, MAIN).verdict(&main), "safe");
    assert_eq!(editor.open(&interface, "").verdict(&main), "rejected");
    assert_eq!(editor.replace(&interface, "val inverse : int -> int").verdict(&main), "safe");
    assert_eq!(editor.unread, [] as [serde_json::Value; 0]);
}

#[test]
fn a_module_that_appears_on_the_disk_is_noticed() {
    let watching =
        json!({ "workspace": { "didChangeWatchedFiles": { "dynamicRegistration": true } } });
    let mut editor = Editor::launch(&[]).initialized(json!({ "capabilities": watching }));
    let request = editor.wait(|it| it["method"] == "client/registerCapability");
    assert_eq!(request["params"]["registrations"][0]["method"], "workspace/didChangeWatchedFiles");
    let folder = Folder::new();
    let main = uri(&folder, "main.ml");
    assert_eq!(editor.open(&main, MAIN).verdict(&main), "rejected");
    let folder = folder.with("maths.ml", SOUND);
    let created = json!({ "uri": uri(&folder, "maths.ml"), "type": 1 });
    editor.notify("workspace/didChangeWatchedFiles", json!({ "changes": [created] }));
    assert_eq!(editor.verdict(&main), "safe");
}

#[test]
fn modules_from_other_folders_are_named_from_the_root() {
    let folder = Folder::new().with("lib/maths.ml", SOUND);
    let settings = json!({ "with": ["bin/../lib/maths.ml"], "entry": "main" });
    let params = json!({ "capabilities": {}, "rootUri": uri(&folder, ""), "initializationOptions": settings });
    let mut editor = Editor::launch(&[]).initialized(params);
    let (main, maths) = (uri(&folder, "bin/main.ml"), uri(&folder, "lib/maths.ml"));
    assert_eq!(editor.open(&main, MAIN).verdict(&main), "safe");
    assert_eq!(editor.open(&maths, FAULTY).verdict(&main), "unsafe");
    assert_eq!(editor.verdict(&maths), "unsafe", "it is checked without itself and the entry");
}
