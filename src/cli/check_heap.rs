//! `hornpipe check-heap`

use std::path::PathBuf;
use std::time::{Duration, Instant};

use clap::Args;
use clap::builder::{PossibleValuesParser, TypedValueParser};
use hornpipe::Limits;
use hornpipe::report::{Halt, HeapReport, Report, Status};
use hornpipe::source::Sources;
use hornpipe_check::satisfaction::{Algorithm, Extent, ModelChecker};
use hornpipe_logic::Diagnostic;
use hornpipe_logic::heap::{Query, Snapshot};
use hornpipe_syntax::Source;
use hornpipe_syntax::cyclist::{Library, Text, read_model};

use super::common::{self, Common};
use super::sequents::read_definitions;

const GRACE: Duration = Duration::from_millis(100);

#[derive(Args)]
pub(crate) struct CheckHeap {
    /// The stack and heap; `-` is standard input
    model: PathBuf,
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
    pub(super) fn execute(&self) -> anyhow::Result<Status> {
        let started = Instant::now();
        let result = self.check(self.common.limits(started));
        Ok(self.common.show(&Report::new(&self.model, started, result, Vec::new()))?)
    }

    /// The work is done in this process, as sending a large heap to a worker would cost more.
    fn check(&self, limits: Limits) -> Result<HeapReport, Halt> {
        let sources = Sources::new(vec![
            common::read(&self.model, limits)?,
            read_definitions(self.defs.as_deref(), limits)?,
            Source { name: "--formula".into(), bytes: self.formula.clone().into() },
        ]);
        let (extent, chosen) =
            (if self.partial { Extent::Part } else { Extent::Whole }, self.algorithm);
        // The checker watches the clock itself, and has more to say than that time is up.
        limits.extended(GRACE).run(move || {
            let (snapshot, query) =
                parse(&sources).map_err(|error| Halt::located(error, &sources))?;
            drop(sources);
            let checker = ModelChecker::new(&query)?;
            let (class, algorithm) = (checker.class(), chosen.unwrap_or(checker.fastest()));
            if !algorithm.suits(class) {
                let name = algorithm.name();
                return Err(Halt::rejected(format!(
                    "{name} cannot decide definitions whose class is {class}"
                )));
            }
            let found = checker.fault(&snapshot, extent, algorithm, limits.deadline);
            Ok(HeapReport::new(snapshot.cells().len(), class, algorithm, found))
        })?
    }
}

fn parse(sources: &Sources) -> Result<(Snapshot, Query), Diagnostic> {
    let [model, definitions, formula] =
        [0, 1, 2].map(|file| Text::new(file, &sources.files()[file as usize].bytes));
    let (library, snapshot) = (Library::read(definitions)?, read_model(model)?);
    let query = library.query(formula, &snapshot)?;
    Ok((snapshot, query))
}
