//! What hornpipe writes, as judged by other programs.

use crate::harness::{BINARY, Folder, hornpipe, piped, tests, tool, twins};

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
fn a_certificate_exposes_a_false_model() {
    let folder = Folder::new();
    hornpipe(&["verify", "programs/iter.ml", "--certificate", &folder.path("out")]).expect(0);
    let spoilt = folder.read("out").unwrap().replace(") Bool\n  (and ", ") Bool\n  (or true ");
    let Some(checked) = tool("cvc5", &["--lang=smt2"], spoilt) else { return };
    assert!(checked.expect(0).lines().any(|answer| answer == "sat"));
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

#[test]
fn an_output_goes_where_a_link_leads_and_the_link_stays() {
    let folder = Folder::new();
    let link = |target: &str, name| std::os::unix::fs::symlink(target, folder.path(name)).unwrap();
    link("absent", "link");
    hornpipe(&["export", "programs/iter.ml", "-o", &folder.path("link")]).expect(0);
    assert!(folder.read("absent").unwrap().contains("(check-sat)"));
    link("circle", "circle");
    hornpipe(&["export", "programs/iter.ml", "-o", &folder.path("circle")]).expect(2);
    assert!(std::fs::read_link(folder.path("circle")).is_ok());
}

#[test]
fn an_output_may_be_the_file_that_standard_output_goes_to() {
    let folder = Folder::new();
    let mut command = std::process::Command::new(BINARY);
    command.arg("verify").arg(tests().join("programs/iter.ml"));
    command.args(["--certificate", &folder.path("out")]);
    command.stdout(std::fs::File::create(folder.path("out")).unwrap());
    assert!(command.status().unwrap().success());
    let written = folder.read("out").unwrap();
    assert!(written.contains("iter.ml: safe") && written.contains("(check-sat)"), "{written}");
}
