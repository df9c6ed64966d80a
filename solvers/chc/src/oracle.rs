//! Z3 as the oracle of a way back.

use std::time::{Duration, Instant};

use hornpipe_horn::Oracle;
use hornpipe_logic::{Datatypes, Term};
use hornpipe_smt::{Answer, Solver, eliminate_quantifiers};

/// A quantifier that takes longer than this to eliminate is left to the checker.
const ELIMINATION_TIME: Duration = Duration::from_millis(300);

/// Answers with Z3, which it starts only when it is asked something.
pub struct SmtOracle<'a> {
    datatypes: &'a Datatypes,
    deadline: Instant,
    solver: Option<Solver>,
}

impl<'a> SmtOracle<'a> {
    /// An oracle that has no answers after `deadline`.
    pub fn new(datatypes: &'a Datatypes, deadline: Instant) -> Self {
        Self { datatypes, deadline, solver: None }
    }
}

impl Oracle for SmtOracle<'_> {
    fn satisfy(&mut self, formula: &Term, terms: &[Term]) -> Option<Vec<Term>> {
        let solver = self.solver.get_or_insert_with(|| Solver::new(self.datatypes));
        solver.set_deadline(self.deadline);
        solver.scoped(|solver| {
            solver.assert(formula);
            (solver.check() == Answer::Sat).then(|| solver.values(terms))?
        })
    }

    fn eliminate(&mut self, formula: &Term) -> Option<Term> {
        let deadline = self.deadline.min(Instant::now() + ELIMINATION_TIME);
        eliminate_quantifiers(self.datatypes, formula, deadline)
    }
}
