//! Inputs and options that are refused.

use serde_json::json;

use crate::harness::{Folder, hornpipe, read, verify};

#[test]
fn a_bad_program_gets_a_located_message() {
    let programs: [&[u8]; 7] = [
        b"",
        b"let main x =\n  if x then",
        b"let main x = x + true",
        b"let main x = y",
        b"let main () = object end",
        b"let f x = x\n(*@ r = f x\n    ensures r = z *)",
        b"\x7fELF\x02\x01\x00",
    ];
    let messages = programs.map(|program| verify(program, &[]).rejection());
    insta::assert_snapshot!(messages.join("\n"));
}

#[test]
fn the_other_files_are_still_verified_and_the_gravest_status_wins() {
    let (safe, broken) = ("programs/iter.ml", "programs/iter_broken.ml");
    let ran = hornpipe(&["verify", "absent.ml", "results", broken, safe]);
    assert!(ran.stderr.contains("cannot read absent.ml"), "{ran:?}");
    assert!(ran.stderr.contains("the folder has nothing to work on"), "{ran:?}");
    let report = ran.expect(2);
    assert!(report.find("iter_broken.ml: unsafe").unwrap() < report.find("iter.ml: safe").unwrap());
    hornpipe(&["verify", safe, broken]).expect(1);
}

#[test]
fn a_program_with_enormous_types_harms_no_other() {
    let doublings = (0..40).map(|n| format!("let f{} x = f{n} (f{n} x)\n", n + 1));
    let huge = format!("let f0 x = (x, x)\n{}", doublings.collect::<String>());
    let folder = Folder::new().with("huge.ml", huge).with("iter.ml", read("programs/iter.ml"));
    let ran = folder.hornpipe(&["verify", "huge.ml", "iter.ml", "--memory=150", "--jobs=1"]);
    assert!(ran.stderr.contains("huge.ml") && ran.stdout.contains("iter.ml: safe"), "{ran:?}");
}

#[test]
fn a_rejection_is_json_too() {
    let report = verify("let x =\n  y", &["--format", "json"]).json(2);
    let place = json!({"file": "a.ml", "line": 2, "column": 2, "end_line": 2, "end_column": 3});
    assert_eq!((&report["verdict"], &report["location"]), (&json!("rejected"), &place));
}

#[test]
fn senseless_options_are_refused() {
    for option in
        ["--timeout=0", "--timeout=-1", "--timeout=nan", "--jobs=0", "--memory=0", "--engine=x"]
    {
        let message = hornpipe(&["solve", "problems/double.smt2", option]).rejection();
        assert!(message.contains(option.split('=').next().unwrap()), "{message}");
    }
    assert_eq!(hornpipe(&["solve", "problems/double.smt2", "--timeout=1e30"]).expect(0), "sat\n");
}

#[test]
fn an_input_is_never_written_over() {
    let program = read("programs/iter_broken.ml");
    let folder = Folder::new().with("a.ml", &program);
    std::os::unix::fs::symlink("a.ml", folder.path("link.ml")).unwrap();
    for arguments in [
        ["verify", "a.ml", "--reproducer", "./a.ml"],
        ["verify", "a.ml", "--certificate", "link.ml"],
        ["export", "a.ml", "--output", "a.ml"],
    ] {
        assert!(folder.hornpipe(&arguments).rejection().contains("it is an input"));
        assert_eq!(folder.read("a.ml").unwrap(), program);
    }
    let nowhere = folder.hornpipe(&["export", "a.ml", "-o", "absent/a.smt2"]);
    assert!(nowhere.rejection().contains("its folder does not exist"));
}

#[test]
fn a_file_for_another_command_is_sent_there() {
    for (command, file, advice) in [
        ("verify", "logic/counter.smt2", "use `hornpipe solve`"),
        ("verify", "iter.hochc", "use `hornpipe prove`"),
        ("prove", "pointer/shapes.defs", "give it with `--defs`"),
        ("solve", "iter.ml", "use `hornpipe verify`"),
        ("export", "pointer/drain.wl", "use `hornpipe verify`"),
        ("run", "pointer/three.mdl", "use `hornpipe check-heap`"),
    ] {
        let ran = hornpipe(&[command, &format!("../examples/{file}")]);
        assert!(ran.status == 2 && ran.stderr.contains(advice), "{ran:?}");
    }
    // A name does not stop a file that the command can read.
    let misnamed = Folder::new().with("a.smt2", "let main x = x");
    assert_eq!(misnamed.hornpipe(&["verify", "a.smt2"]).stderr, "");
}
