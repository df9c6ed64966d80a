//! What is particular to each solver.

use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

/// A way to call a solver and to read its answer.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Adapter {
    /// hornpipe on the input as it is, with all its engines.
    Hornpipe,
    /// hornpipe's Horn engine, on the clauses that the other solvers get.
    HornpipeHorn,
    /// Z3's Spacer.
    Z3,
    /// Eldarica.
    Eldarica,
    /// Golem.
    Golem,
    /// HoIce.
    Hoice,
    /// Any program that prints `sat`, `unsat` or `unknown` on a line.
    Command,
}

impl Adapter {
    /// Those that need no entry in a file, by name.
    pub(super) const BUILT_IN: [(&str, Self); 6] = [
        ("hornpipe", Self::Hornpipe),
        ("hornpipe-horn", Self::HornpipeHorn),
        ("z3", Self::Z3),
        ("eldarica", Self::Eldarica),
        ("golem", Self::Golem),
        ("hoice", Self::Hoice),
    ];

    /// Whether it is hornpipe, which gives only answers that it has checked.
    pub fn is_hornpipe(self) -> bool {
        matches!(self, Self::Hornpipe | Self::HornpipeHorn)
    }

    /// The program to run if none is named.
    pub(super) fn program(self) -> Option<PathBuf> {
        Some(match self {
            Self::Hornpipe | Self::HornpipeHorn => std::env::current_exe().ok()?,
            Self::Z3 => linked_z3().unwrap_or("z3".into()),
            Self::Eldarica => "eld".into(),
            Self::Golem => "golem".into(),
            Self::Hoice => "hoice".into(),
            Self::Command => return None,
        })
    }

    /// The arguments that come before the user's, and those that come after.
    ///
    /// No external solver is told the time limit, as the keeper holds them all to it alike.
    pub(super) fn arguments(self) -> [&'static [&'static str]; 2] {
        const LIMITS: &[&str] = &["--timeout={timeout}", "--memory={megabytes}", "--jobs={cores}"];
        match self {
            Self::Hornpipe => [LIMITS, &[]],
            Self::HornpipeHorn => [&["solve", "{file}"], LIMITS],
            Self::Z3 => [&["-model"], &["{file}"]],
            Self::Eldarica => [&["-hsmt", "-ssol"], &["{file}"]],
            Self::Golem => [&["--logic={logic}", "--print-witness"], &["{file}"]],
            Self::Hoice => [&[], &["{file}"]],
            Self::Command => [&[], &[]],
        }
    }

    /// The argument that chooses the setting after the colon in a name such as `golem:pa`.
    pub(super) fn setting(self, setting: &str) -> String {
        match (self, setting) {
            (Self::Hornpipe | Self::HornpipeHorn | Self::Golem, _) => format!("--engine={setting}"),
            (Self::Z3, "global") => "fp.spacer.global=true".into(),
            (Self::Eldarica, _) => format!("-{setting}"),
            _ => setting.into(),
        }
    }

    /// Arguments with which to try again after a model has failed its check. Z3's preprocessing
    /// can spoil a model of clauses that do have one.
    pub(super) fn second_try(self) -> &'static [&'static str] {
        match self {
            Self::Z3 => &[
                "fp.xform.inline_eager=false",
                "fp.xform.inline_linear=false",
                "fp.xform.slice=false",
            ],
            _ => &[],
        }
    }

    /// The argument that makes it print its version first.
    pub(super) fn version_argument(self) -> &'static str {
        if self == Self::Eldarica { "-h" } else { "--version" }
    }

    /// How to get it.
    pub(super) fn advice(self) -> &'static str {
        match self {
            Self::Hornpipe | Self::HornpipeHorn | Self::Command => "Check the program's path",
            Self::Z3 => "`pip install z3-solver==VERSION` or your system's package `z3` has it",
            Self::Eldarica => {
                "Get Eldarica, which needs Java, from https://github.com/uuverifiers/eldarica"
            }
            Self::Golem => "Get Golem from https://github.com/usi-verification-and-security/golem",
            Self::Hoice => "Build HoIce, which needs z3, from https://github.com/hopv/hoice",
        }
    }
}

/// The program that came with the library: in our archive, Z3's Python package, an installation
/// or a release.
fn linked_z3() -> Option<PathBuf> {
    let packaged = std::env::current_exe().ok().map(|own| own.with_file_name("../lib/hornpipe/z3"));
    let roots = option_env!("HORNPIPE_Z3_LIB_DIR")
        .into_iter()
        .flat_map(|it| Path::new(it).ancestors().take(3));
    let beside = roots.flat_map(|root| [root.join("z3"), root.join("bin/z3")]);
    packaged.into_iter().chain(beside).find(|program| program.is_file())
}
