//! What hornpipe writes, as judged by other programs.

use std::sync::Arc;
use std::time::{Duration, Instant};

use hornpipe::queue::Queue;
use hornpipe::source::{self, Sources};
use hornpipe::{Limits, Verified};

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
fn a_certificate_holds_several_proofs_and_exposes_a_false_one() {
    let limits = Limits { deadline: Instant::now() + Duration::from_secs(3600), memory: u64::MAX };
    let sources = Sources::new(vec![source::read(&tests().join("programs/iter.ml")).unwrap()]);
    let program = hornpipe::compile(&Arc::new(sources), &Default::default(), limits).unwrap();
    let queue = Queue::new(BINARY.into(), 1);
    let mut verified =
        hornpipe::verify(&queue, program, Default::default(), limits, &mut vec![]).unwrap();
    let answers = |verified: &Verified| {
        Some(tool("cvc5", &["--lang=smt2"], verified.certificate().unwrap())?.expect(0))
    };
    let Some(once) = answers(&verified) else { return };
    verified.proofs.extend_from_within(..);
    assert_eq!(answers(&verified).unwrap(), once.repeat(2));
    verified.proofs[1].model.formulas.iter_mut().for_each(|formula| *formula = true.into());
    assert!(answers(&verified).unwrap().lines().any(|answer| answer == "sat"));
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
