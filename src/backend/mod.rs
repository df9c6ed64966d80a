//! Solvers as processes: hornpipe itself, and external Horn solvers.

mod adapter;
mod catalogue;
mod horn;
pub(crate) mod keeper;
pub(crate) mod response;

use std::ffi::OsString;
use std::path::PathBuf;

use hornpipe_logic::smtlib::sexp::Parser;
use serde::{Deserialize, Serialize};

pub use self::adapter::Adapter;
pub use self::catalogue::{Catalogue, own_engine};
pub(crate) use self::horn::{confirm, solve};
use self::keeper::{Input, Job, Quota};
pub use self::keeper::{KEEPER_ARGUMENT, Keeper, keep};

/// A solver that has been found on this machine.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Backend {
    /// What the user calls it.
    pub name: String,
    /// How to talk to it.
    pub adapter: Adapter,
    /// The program and its arguments, with placeholders.
    pub command: Vec<String>,
    /// What it says its version is.
    pub version: String,
    /// Where it runs.
    folder: OsString,
}

impl Backend {
    /// The job of answering `script`, which is the text of `file` if there is one.
    pub(crate) fn job(
        &self,
        script: &str,
        file: Option<PathBuf>,
        quota: Quota,
        cores: usize,
    ) -> Job {
        let input = match (self.adapter, file) {
            (Adapter::Hoice, _) => Input::Text(asking_for_model(script)),
            (_, Some(file)) => Input::File(file.into()),
            (_, None) => Input::Text(script.into()),
        };
        let command = self.words(quota, cores).map(|word| match word.contains("{logic}") {
            true => word.replace("{logic}", logic(script)).into(),
            false => OsString::from(word),
        });
        Job { command: command.collect(), folder: self.folder.clone(), input: Some(input), quota }
    }

    /// The command, with the limits filled in.
    pub(crate) fn words(&self, quota: Quota, cores: usize) -> impl Iterator<Item = String> {
        let seconds = quota.wall.as_secs_f64();
        self.command.iter().map(move |word| {
            word.replace("{timeout}", &seconds.to_string())
                .replace("{seconds}", &seconds.ceil().to_string())
                .replace("{megabytes}", &(quota.memory >> 20).to_string())
                .replace("{cores}", &cores.to_string())
        })
    }
}

/// The script up to its first `check-sat`, and then `get-model`.
fn asking_for_model(script: &str) -> String {
    let mut parser = Parser::new(script, 0);
    let mut commands = std::iter::from_fn(|| parser.expression().ok()?);
    match commands.find(|command| matches!(command.as_call(), Some(("check-sat", _)))) {
        Some(check) => format!("{}\n(get-model)\n", &script[..check.span.end as usize]),
        None => script.into(),
    }
}

/// The logic of the constraints, going by the sorts that the script names.
fn logic(script: &str) -> &'static str {
    let code = script.lines().filter_map(|line| line.split(';').next());
    let mut tokens = code.flat_map(|line| line.split(['(', ')', ' ', '\t']));
    let named = tokens.find_map(|token| match token {
        "Real" => Some("QF_LRA"),
        "Array" => Some("QF_ALIA"),
        _ => None,
    });
    named.unwrap_or("QF_LIA")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_model_is_asked_for_before_the_exit() {
        let script = "; (check-sat) comes later\n(assert true)( check-sat )\n(exit)\n";
        let wanted = "; (check-sat) comes later\n(assert true)( check-sat )\n(get-model)\n";
        assert_eq!(asking_for_model(script), wanted);
    }

    #[test]
    fn the_logic_follows_the_sorts() {
        assert_eq!(logic("; Real work\n(declare-fun Reality (Int) Bool)"), "QF_LIA");
        assert_eq!(logic("(declare-fun p (Real) Bool)"), "QF_LRA");
        assert_eq!(logic("(declare-fun p ((Array Int Int)) Bool)"), "QF_ALIA");
    }
}
