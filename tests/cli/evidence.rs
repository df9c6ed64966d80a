//! What hornpipe writes, as judged by other programs.

use crate::harness::{Folder, hornpipe, piped, tool, twins};

#[test]
fn cvc5_accepts_every_certificate() {
    let folder = Folder::new();
    for (safe, _) in twins() {
        hornpipe(&["verify", &safe, "--certificate", &folder.path(&safe[9..])]).expect(0);
        let certificate = folder.read(&safe[9..]).unwrap();
        let Some(checked) = tool("cvc5", &["--lang=smt2"], &certificate) else { return };
        let answers = "unsat\n".repeat(certificate.matches("(check-sat)").count());
        assert_eq!(checked.expect(0), answers, "{safe}");
    }
    assert!(folder.read("iter.ml").unwrap().contains("(check-sat)"));
}

#[test]
fn a_reproducer_fails_under_ocaml() {
    let folder = Folder::new();
    for (_, broken) in twins() {
        let script = folder.path("script.ml");
        let report =
            hornpipe(&["verify", &broken, "--reproducer", &script, "--format=json"]).json(1);
        let Some(ran) = tool("ocaml", &[&script], "") else { return };
        let mut checks = report["checks"].as_array().unwrap().iter();
        // A broken contract raises nothing.
        match checks.find_map(|check| Some((check, check["exception"].as_str()?))) {
            None => assert_eq!(ran.status, 0, "{broken}: {ran:?}"),
            Some((check, exception)) => {
                let name = exception.split(' ').next().unwrap();
                assert!(ran.status == 2 && ran.stderr.contains(name), "{broken}: {ran:?}");
                let place = format!("(\"{broken}\", {},", check["location"]["line"]);
                assert!(name != "Assert_failure" || ran.stderr.contains(&place), "{ran:?}");
            }
        }
    }
}

#[test]
fn no_evidence_is_written_for_the_other_verdict() {
    let folder = Folder::new();
    hornpipe(&["verify", "programs/iter.ml", "--reproducer", &folder.path("out")]).expect(0);
    hornpipe(&["verify", "programs/iter_broken.ml", "--certificate", &folder.path("out")])
        .expect(1);
    assert_eq!(folder.read("out"), None);
}

#[test]
fn exported_clauses_are_the_same_every_time_and_z3_reads_them() {
    let folder = Folder::new();
    for program in twins().into_iter().flat_map(<[_; 2]>::from) {
        let clauses = hornpipe(&["export", &program]).expect(0);
        hornpipe(&["export", &program, "--only=assertions", "-o", &folder.path("out")]).expect(0);
        assert_eq!(folder.read("out").unwrap(), clauses);
        if let Some(ran) = tool("z3", &["-in"], clauses.replace("(check-sat)", "(echo \"read\")")) {
            assert_eq!(ran.expect(0), "read\n", "{program}");
        }
    }
}

#[test]
fn exported_clauses_keep_the_verdict() {
    for (program, answer, status) in
        [("programs/iter.ml", "sat\n", 0), ("programs/iter_broken.ml", "unsat\n", 1)]
    {
        let clauses = hornpipe(&["export", program]).expect(0);
        assert_eq!(piped(&["solve"], &clauses).expect(0), answer);
        if let Some(ran) = tool("z3", &["-in"], &clauses) {
            assert_eq!(ran.expect(0), answer);
        }
        piped(&["prove"], hornpipe(&["export", program, "--to", "hochc"]).expect(0)).expect(status);
    }
}
