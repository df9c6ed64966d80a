//! Every file of `examples` does what its name says.

use std::path::{Path, PathBuf};

use itertools::Itertools;

use crate::harness::{Folder, hornpipe, tests, tool};

/// The problems of `examples`. A folder that holds a whole project has a test of its own.
fn problems() -> Vec<PathBuf> {
    let files = glob::glob(&format!(
        "{}/../examples/**/*.*",
        glob::Pattern::escape(&tests().to_string_lossy())
    ));
    let is_in_project = |file: &PathBuf| {
        let mut folders = file.ancestors().take_while(|folder| !folder.ends_with("examples"));
        folders.any(|it| it.join("dune-project").exists() || it.join("Cargo.toml").exists())
    };
    let files = files.unwrap().map(Result::unwrap);
    files.filter(|file| command(file).is_some() && !is_in_project(file)).collect()
}

fn command(file: &Path) -> Option<&'static [&'static str]> {
    let must_end = file.parent()?.ends_with("termination") || stem(file).starts_with("gcd");
    Some(match file.extension()?.to_str()? {
        "ml" if must_end => &["verify", "--termination"],
        "ml" => &["verify"],
        "wl" | "wl2" => &["verify", "--termination", "--defs", "../examples/pointer/shapes.defs"],
        "hochc" | "ee" => &["prove"],
        "smt2" => &["solve"],
        _ => return None,
    })
}

fn stem(file: &Path) -> &str {
    file.file_stem().unwrap().to_str().unwrap()
}

#[test]
fn each_example_has_a_broken_twin() {
    let problems = problems();
    assert!(problems.len() > 80, "{problems:?}");
    let pairs = problems.iter().counts_by(|file| file.to_string_lossy().replace("_broken.", "."));
    let single = pairs.iter().filter(|(_, count)| **count != 2).collect_vec();
    assert!(single.is_empty(), "{single:?}");
}

#[test]
fn each_example_is_proved_and_each_twin_refuted() {
    for file in problems() {
        let command = command(&file).unwrap();
        let ran = hornpipe(&[command, &[file.to_str().unwrap(), "--timeout=600"]].concat());
        let is_broken = stem(&file).ends_with("_broken");
        if command == ["solve"] {
            assert_eq!(ran.expect(0), if is_broken { "unsat\n" } else { "sat\n" }, "{file:?}");
        } else {
            ran.expect(is_broken.into());
        }
    }
}

#[test]
fn ocaml_compiles_each_example() {
    let folder = Folder::new();
    for file in problems().iter().filter(|file| file.extension().unwrap() == "ml") {
        let arguments = ["-c", "-o", &folder.path("example.cmo"), file.to_str().unwrap()];
        let Some(ran) = tool("ocamlc", &arguments, "") else { return };
        ran.expect(0);
    }
}
