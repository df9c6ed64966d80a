//! `hornpipe run`

use std::path::PathBuf;

use anyhow::ensure;
use clap::Args;
use hornpipe::project::Surroundings;
use hornpipe::report::Status;
use hornpipe::{Input, Verifier};

use super::common::{Common, Definitions, Meaning};

#[derive(Args)]
pub(crate) struct Run {
    /// The program
    pub(super) file: PathBuf,
    /// The entry's arguments, each an OCaml expression; a `let` with no `in` names values for them; for a pointer program, a .mdl file
    #[arg(allow_negative_numbers = true, value_name = "ARGS")]
    arguments: Vec<String>,
    #[command(flatten)]
    meaning: Meaning,
    #[command(flatten)]
    definitions: Definitions,
    /// The seed for `Random`, for the results of externals and for `*`
    #[arg(long, value_name = "N", default_value_t = 0)]
    seed: u64,
    #[command(flatten)]
    pub(super) common: Common,
}

impl Run {
    pub(super) fn execute(&self, verifier: &Verifier) -> anyhow::Result<Status> {
        let program = self.meaning.program(&self.file, self.definitions.input());
        // It has no status line, as the program may be waiting for its user.
        let task = verifier.task(self.common.budget()).last(true);
        let result = if program.is_ocaml() {
            ensure!(program.definitions.is_none(), "`--defs` applies only to pointer programs");
            task.link(&program, Surroundings::default()).and_then(|linked| {
                let mut report = task.run(&linked.program, &self.arguments, self.seed)?;
                report.warnings.extend(linked.warnings);
                Ok(report)
            })
        } else {
            ensure!(self.arguments.len() <= 1, "a pointer program takes one argument, a .mdl file");
            let is_plain = !program.int63 && program.modules.is_empty();
            ensure!(is_plain, "`--int63` and `--with` apply only to OCaml");
            task.run_pointers(&program, self.arguments.first().map(Input::file).as_ref(), self.seed)
        };
        Ok(self.common.show(&task.report(&program.main, result))?)
    }
}
