//! `hornpipe check-heap`

use std::path::PathBuf;

use clap::Args;
use clap::builder::{PossibleValuesParser, TypedValueParser};
use hornpipe::report::Status;
use hornpipe::{Algorithm, HeapQuery, Input, Verifier};

use super::common::Common;

#[derive(Args)]
pub(crate) struct CheckHeap {
    /// The stack and heap; `-` is standard input
    pub(super) model: PathBuf,
    /// The inductive definitions that the formula uses
    #[arg(long, value_name = "FILE")]
    defs: Option<PathBuf>,
    /// The formula, whose free variables are on the stack
    #[arg(long, value_name = "TEXT")]
    formula: String,
    /// Let the formula describe only part of the heap
    #[arg(long)]
    partial: bool,
    /// Use this algorithm [default: the fastest that suits the definitions]
    #[arg(long, value_name = "NAME", value_parser = algorithms())]
    algorithm: Option<Algorithm>,
    #[command(flatten)]
    pub(super) common: Common,
}

fn algorithms() -> impl TypedValueParser<Value = Algorithm> {
    PossibleValuesParser::new(Algorithm::ALL.map(Algorithm::name)).try_map(|name| {
        Algorithm::ALL.into_iter().find(|it| it.name() == name).ok_or("no such algorithm")
    })
}

impl CheckHeap {
    pub(super) fn execute(&self, verifier: &Verifier) -> anyhow::Result<Status> {
        let query = HeapQuery {
            formula: Input::text("--formula", &*self.formula),
            definitions: self.defs.as_ref().map(Input::file),
            partial: self.partial,
            algorithm: self.algorithm,
        };
        let model = Input::file(&self.model);
        let task = self.common.task(verifier, &model).last(true);
        let result = task.check_heap(&model, &query);
        Ok(self.common.show(&task.report(&model, result))?)
    }
}
