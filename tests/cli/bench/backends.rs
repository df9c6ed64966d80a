//! Real z3 programs, and stand-ins that print what the other solvers are known to print.

use super::{MODEL, RESULTS};
use crate::harness::{Folder, read, tool};

/// The linked z3, and the programs that `HORNPIPE_TEST_Z3` lists as `PATH` does.
fn z3_versions() -> Vec<String> {
    let listed = std::env::var("HORNPIPE_TEST_Z3").unwrap_or_default();
    let others = listed.split_terminator(':').map(|program| format!("z3@{program}"));
    ["z3".into()].into_iter().chain(others).collect()
}

fn with_programs(folder: Folder) -> Folder {
    let programs = ["sum.ml", "sum_broken.ml"].into_iter();
    programs.fold(folder, |folder, name| {
        folder.with(&format!("ml/{name}"), read(&format!("programs/{name}")))
    })
}

#[test]
fn real_z3_versions_have_their_models_checked() {
    for z3 in z3_versions() {
        let folder = with_programs(Folder::new().with_suite());
        folder.bench(&["suite", "ml", "-b", &z3, "--timeout=60"]).expect(0);
        let runs = [
            "safe sat true",
            "sum.ml proved true",
            "sum_broken.ml unknown false",
            "unsafe unsat false",
        ];
        assert_eq!(folder.runs(&["case", "answer", "checked"]), runs, "{z3}");
        let solver = &folder.records("session")[0]["backends"][0];
        let version = tool(solver["command"][0].as_str().unwrap(), &["--version"], "").unwrap();
        assert_eq!(solver["version"], version.expect(0).trim());

        let verify = |file| folder.hornpipe(&["verify", file, "--backend", &z3, "--stats"]);
        let proof = verify("ml/sum.ml");
        assert!(proof.stderr.contains(&format!("{z3}: sat")), "{}", proof.stderr);
        proof.expect(0);
        verify("ml/sum_broken.ml").expect(1);
    }
}

#[test]
fn own_engines_and_settings_are_back_ends() {
    let folder = with_programs(Folder::new().with_suite()).with(
        "solvers.toml",
        "[guesser]\nadapter = \"hornpipe\"\nargs = [\"--engine\", \"guess\"]\n",
    );
    folder
        .bench(&[
            "suite",
            "--only=/safe",
            "-b",
            "hornpipe:spacer",
            "-b",
            "guesser",
            "-b",
            "z3:global",
        ])
        .expect(0);
    let safe = folder.runs(&["case", "backend", "answer"]);
    assert_eq!(safe, ["safe guesser sat", "safe hornpipe:spacer sat", "safe z3:global sat"]);
    let commands = folder.runs(&["command"]).concat();
    let settings = [r#""--engine","guess""#, "--engine=spacer", "fp.spacer.global=true"];
    assert!(settings.iter().all(|setting| commands.contains(setting)), "{commands}");

    let folder = with_programs(Folder::new());
    folder.bench(&["ml", "-b", "hornpipe", "-b", "hornpipe-horn"]).expect(0);
    let broken = folder.runs(&["case", "backend", "answer"]).split_off(2);
    assert_eq!(broken, ["sum_broken.ml hornpipe refuted", "sum_broken.ml hornpipe-horn unknown"]);
}

#[test]
fn each_adapter_asks_for_a_model_and_reads_it() {
    let eldarica = format!(
        "[ $1 = -h ] && echo 'Eldarica v2.2' && echo Usage && exit
         [ \"$1 $2 $3\" = '-hsmt -ssol -portfolio' ] || exit
         echo 'Warning: ignoring exit'; echo sat; echo '{MODEL}'"
    );
    let golem = format!(
        "[ $1 = --version ] && echo 'Golem 0.9.0' && exit
         case \"$*\" in '--logic=QF_LIA --print-witness '*.smt2) echo sat; echo '({MODEL})';; esac"
    );
    let hoice = format!(
        "[ $1 = --version ] && echo 'hoice 1.10.0' && exit
         echo sat; grep -q get-model $1 && echo '(model {MODEL})'"
    );
    let folder = Folder::new().with_suite();
    let folder =
        folder.with_script("e", &eldarica).with_script("g", &golem).with_script("h", &hoice);
    let backends = ["-b", "eldarica:portfolio@./e", "-b", "golem@./g", "-b", "hoice@./h"];
    let summary = folder.bench(&[&["suite", "--only=/safe"], &backends[..]].concat()).expect(0);
    assert_eq!(folder.runs(&["answer", "checked"]), ["sat true"; 3]);
    assert!(["Eldarica v2.2\n", "Golem 0.9.0", "hoice 1.10.0"].iter().all(|v| summary.contains(v)));
}

#[test]
fn an_answer_without_usable_evidence_is_unconfirmed() {
    let folder = Folder::new()
        .with_suite()
        .with_solver("bare", "echo sat")
        .with_solver("cut", "echo sat; echo '((define-fun double ((n'; kill -ABRT $$")
        .with_solver("false", "echo sat; echo '((define-fun double ((n Int) (r Int)) Bool true))'")
        .with_solver("memory", "echo '(error \"out of memory\")'");
    folder.bench(&["suite", "--only=/safe", "-bbare", "-bcut", "-bfalse", "-bmemory"]).expect(0);
    assert_eq!(
        folder.runs(&["backend", "answer", "checked", "note"]),
        [
            "bare sat false no model was printed",
            "cut sat false this parenthesis is never closed",
            "false sat false clause 3 does not hold",
            "memory error false no verdict (exit status: 0): (error \"out of memory\")",
        ]
    );
}

#[test]
fn verify_takes_no_solver_at_its_word() {
    // No small input breaks this, so only the solver's `sat` is there to be believed.
    let hidden =
        "let rec f n = if n <= 0 then 0 else 1 + f (n - 1)\nlet main n = assert (f n >= 0)";
    let folder = Folder::new().with("a.ml", hidden);
    let folder = folder.with_solver("yes", "echo sat; echo '()'").with_solver("no", "echo unsat");
    for name in ["yes", "no"] {
        let options = ["--backend", name, "--config=solvers.toml", "--timeout=2"];
        let report = folder.hornpipe(&[&["verify", "a.ml"], &options[..]].concat()).expect(3);
        assert!(report.contains(&format!("of {name} is unconfirmed")), "{report}");
    }
}

#[test]
fn z3_is_asked_again_when_its_model_is_wrong() {
    let linked = Folder::new().with_tasks(1);
    linked.bench(&["suite", "-bz3"]).expect(0);
    let z3 = &linked.records("session")[0]["backends"][0]["command"][0];
    let body = format!("case $* in *slice=false*) exec {z3} \"$@\";; esac; echo sat; echo '()'");
    let folder = with_programs(Folder::new()).with_script("z3", &body);
    folder.hornpipe(&["verify", "ml/sum.ml", "--backend=z3@./z3"]).expect(0);
}

#[test]
fn every_horn_back_end_gets_the_exported_clauses() {
    let copy = |name: &str| format!("cp $1 {name}.smt2; echo $1 >> inputs; echo unsat");
    let folder =
        with_programs(Folder::new()).with_solver("a", &copy("a")).with_solver("b", &copy("b"));
    folder.bench(&["ml/sum.ml", "-ba", "-bb"]).expect(0);
    let exported = folder.hornpipe(&["export", "ml/sum.ml"]).expect(0);
    assert_eq!([folder.read("a.smt2").unwrap(), folder.read("b.smt2").unwrap()], [&*exported; 2]);
    assert_eq!(folder.runs(&["answer"]), ["unknown"; 2]);
    assert!(folder.log("inputs").iter().all(|input| !std::path::Path::new(input).exists()));
}

#[test]
fn a_missing_solver_is_found_before_the_run() {
    let folder = Folder::new().with_suite().with_script("eld", "exec java-is-not-installed");
    let backends = ["-bhornpipe", "-bgolem@./absent", "-beldarica@./eld", "-bhornpipe:x", "-bx"];
    let complaint = folder.bench(&[&["suite"], &backends[..]].concat()).rejection();
    for words in ["verification-and-security/golem", "needs Java", "spacer-global", "--config"] {
        assert!(complaint.contains(words), "{complaint}");
    }
    assert_eq!(folder.read(RESULTS), None);
    let complaint = folder.hornpipe(&["verify", "a.ml", "--backend=hoice@./absent"]).rejection();
    assert!(complaint.contains("hopv/hoice"), "{complaint}");
    let folder = folder.with("solvers.toml", "[mine]\nporgram = \"true\"\n");
    assert!(folder.bench(&["suite"]).rejection().contains("unknown field `porgram`"));
}
