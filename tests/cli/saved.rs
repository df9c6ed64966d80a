//! Every format, as people really save it: the same result, or a message that names the cause.

use std::ffi::OsString;
use std::os::unix::ffi::OsStringExt;
use std::process::Command;

use crate::harness::{BINARY, Folder, hornpipe, read};

/// A sample's extension and text, a command in which `@` stands for it, and what that prints.
const FORMATS: [(&str, &str, &str, &str); 17] = [
    ("ml", "let main x =\n  assert (x <> 7)\n", "verify @", "line 2, characters"),
    ("ml", "let f x = x + 1\n(*@ r = f x\n    ensures r > x *)\n", "verify @", ": safe"),
    ("ml", "let main x =\n  x + 1\n", "run @ 41", "42"),
    ("hochc", HORUS, "prove @", ": proved"),
    ("inp", HORUS, "export @", "(check-sat)"),
    ("smt2", "(declare-fun p (Int) Bool)\n(assert (p 1))\n(query (p 2))\n", "solve @", "unsat"),
    ("smt2", SL_COMP, "solve @", "unsat"),
    ("tst", "x->y |- x->y\ncell(x) |- x->y'\n", "prove @ --defs a.defs", ":2: proved"),
    ("tst", "x = 0 |- 0 = x\nx = y |- y = x\n", "prove @ --logic fol", ":2: proved"),
    ("defs", DEFINITIONS, "prove --goal x->y|-cell(x) --defs @", ": proved"),
    ("mdl", "( [x |-> 0x1],\n  [0x1 |-> (0)] )\n", "check-heap @ --formula x->nil", ": holds"),
    ("wl", "fields: next;\nprecondition: x->nil;\nx := x.next\n", "verify @", ": safe"),
    ("wl2", PROCEDURE, "verify @", ": safe"),
    ("ee", "A . B |- A . _;\nB |- (B^*)\n", "prove @", ":2: proved"),
    ("toml", BACK_END, "bench a.smt2 --config @ -b mine --format json", "\"solved\":1"),
    (
        "tsv",
        "case\texpected\targs\none\tsat\tsolve a.smt2\n",
        "bench @ --format json",
        "\"solved\":1",
    ),
    ("set", "a.smt2\n", "bench @ --format json", "\"solved\":1"),
];

const HORUS: &str =
    "environment\np: int -> bool\nprogram\np := \\x.\n  x > 0\ngoal\nE x. p x && x < 0\n";
const SL_COMP: &str = "(declare-sort L 0) (declare-heap (L L)) (declare-const x L)
    (assert (sep (pto x x) (pto x x)))\n(check-sat)\n";
const DEFINITIONS: &str = "cell {\n  x->y' => cell(x)\n}\n";
const PROCEDURE: &str =
    "fields: next;\nproc f(x)\n  precondition: x->nil;\n  postcondition: emp;\n{ free(x) }\n";
const BACK_END: &str = "[mine]\nadapter = \"hornpipe\"\n";

/// The status and all output of `command` on `text`, saved under `name`.
fn outcome(command: &str, name: &[u8], text: &[u8]) -> (i32, String) {
    let folder = Folder::new().with("a.defs", DEFINITIONS).with("a.smt2", "(check-sat)");
    let name = OsString::from_vec(name.into());
    std::fs::write(folder.as_ref().join(&name), text).unwrap();
    let arguments = command.split(' ').map(|word| if word == "@" { &*name } else { word.as_ref() });
    let output = Command::new(BINARY).current_dir(&folder).args(arguments).output().unwrap();
    let printed = String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into();
    (output.status.code().unwrap(), printed)
}

/// `text` with a comment in Latin-1 after it, if its format has comments.
fn with_latin_1(extension: &str, text: &str) -> Vec<u8> {
    let comment: &[u8] = match extension {
        "ml" => b"(* caf\xe9 *)\n",
        "smt2" => b"; caf\xe9\n(set-info :source |caf\xe9|)\n",
        "ee" | "tsv" => b"",
        _ => b"# caf\xe9\n",
    };
    [text.as_bytes(), comment].concat()
}

#[test]
fn the_way_a_file_is_saved_or_named_changes_nothing() {
    for (extension, text, command, wanted) in FORMATS {
        let plain = format!("b.{extension}").into_bytes();
        let tabs = if extension == "tsv" { text.into() } else { text.replace(' ', "\t") };
        let windows = format!("\u{feff}{}", text.replace('\n', "\r\n"));
        let (status, _) = outcome(command, &plain, text.as_bytes());
        for (name, text) in [
            (plain.clone(), windows.into_bytes()),
            (plain.clone(), tabs.trim_end().into()),
            (plain.clone(), with_latin_1(extension, text)),
            (format!("Mé à moi.{}", extension.to_uppercase()).into(), text.into()),
            ([b"caf\xe9", &plain[..]].concat(), text.into()),
        ] {
            let (found, printed) = outcome(command, &name, &text);
            let case = format!("{command} on {}: {}", name.escape_ascii(), text.escape_ascii());
            assert!(found == status && printed.contains(wanted), "{case}\n{printed}");
        }
    }
}

#[test]
fn what_cannot_be_read_is_named() {
    for (extension, text, command, _) in FORMATS {
        let utf_16 = |text: &str| text.encode_utf16().flat_map(u16::to_le_bytes).collect();
        let mut variants: Vec<(Vec<u8>, _)> =
            vec![(utf_16(&format!("\u{feff}{text}")), "UTF-16"), (utf_16(text), "UTF-16")];
        if !command.starts_with("bench") {
            variants.push((text.replacen(' ', "\u{a0}", 1).into(), "non-breaking"));
            variants.push((text.replacen(' ', " \u{201c}", 1).into(), "curly quote"));
        }
        for (text, cause) in variants {
            let (status, printed) = outcome(command, format!("b.{extension}").as_bytes(), &text);
            assert!(status == 2 && printed.contains(cause), "{command}, {cause}: {printed}");
        }
    }
}

#[test]
fn results_are_read_as_they_are_saved() {
    let clean = read("results/version-1.jsonl");
    let report = |text: &[u8]| outcome("bench report @", b"r.jsonl", text);
    let windows = format!("\u{feff}{}", clean.replace('\n', "\r\n"));
    assert_eq!(report(windows.trim_end().as_bytes()), report(clean.as_bytes()));
    let (status, printed) =
        report(&windows.encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<_>>());
    assert!(status == 2 && printed.contains("UTF-16"), "{printed}");
}

#[test]
fn pasted_arguments_get_the_same_messages() {
    for (arguments, cause) in [
        (&["run", "programs/iter.ml", "\u{2013}1"][..], "typographic dash"),
        (&["prove", "--goal", "emp\u{a0}|- emp"], "non-breaking"),
        (&["check-heap", "sequents/ring.mdl", "--formula", "p->q\u{2019}"], "curly quote"),
    ] {
        assert!(hornpipe(arguments).rejection().contains(cause), "{arguments:?}");
    }
    hornpipe(&["prove", "--goal", "\u{feff}emp\r\n\t|- emp\r\n"]).expect(0);
}

#[test]
fn names_that_differ_only_in_latin_1_are_not_taken_for_one() {
    let script = b"(assert (forall ((|\xe9| Int) (|\xe8| Int)) (= |\xe9| |\xe8|))) (check-sat)";
    let (status, printed) = outcome("solve @", b"b.smt2", script);
    assert!(status == 2 && printed.contains("this name is not UTF-8"), "{printed}");
}
