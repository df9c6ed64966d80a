//! Decides whether a concrete heap satisfies a formula.

use std::time::Duration;

use hornpipe_check::satisfaction::{Algorithm, Extent, ModelChecker};
use hornpipe_logic::Diagnostic;
use hornpipe_logic::heap::{Query, Snapshot};
use hornpipe_syntax::cyclist::{Library, read_model};

use super::compile::text;
use super::{Input, Task};
use crate::report::{Halt, HeapReport};
use crate::source::Sources;

/// The checker watches the clock itself, and has more to say than that time is up.
const GRACE: Duration = Duration::from_millis(100);

/// What [`Task::check_heap`] asks of a heap.
#[derive(Clone, Debug)]
pub struct HeapQuery {
    /// The formula, whose free variables are on the stack.
    pub formula: Input,
    /// The inductive definitions that it uses.
    pub definitions: Option<Input>,
    /// Whether it may describe only part of the heap.
    pub partial: bool,
    /// `None` for the fastest that suits the definitions.
    pub algorithm: Option<Algorithm>,
}

impl Task {
    /// Decides whether the stack and heap in `model` satisfy a formula.
    pub fn check_heap(&self, model: &Input, query: &HeapQuery) -> Result<HeapReport, Halt> {
        let sources = Sources::new(vec![
            self.read(model)?,
            self.read_optional(query.definitions.as_ref())?,
            self.read(&query.formula)?,
        ]);
        let extent = if query.partial { Extent::Part } else { Extent::Whole };
        let (chosen, deadline) = (query.algorithm, self.limits.deadline);
        // Sending a large heap to a worker would cost more than checking it.
        self.limits.extended(GRACE).run(move || {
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
            let found = checker.fault(&snapshot, extent, algorithm, deadline);
            Ok(HeapReport::new(snapshot.cells().len(), class, algorithm, found))
        })?
    }
}

fn parse(sources: &Sources) -> Result<(Snapshot, Query), Diagnostic> {
    let [model, definitions, formula] = [0, 1, 2].map(|file| text(sources, file));
    let (library, snapshot) = (Library::read(definitions)?, read_model(model)?);
    let query = library.query(formula, &snapshot)?;
    Ok((snapshot, query))
}
