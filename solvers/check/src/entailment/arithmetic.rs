//! Questions about integers. Z3 is started by the first one that needs it.

use std::cell::{RefCell, RefMut};
use std::time::Instant;

use hornpipe_logic::{Datatypes, Int, Term};
use hornpipe_smt::{Answer, Solver};
use rustc_hash::FxHashMap;

use super::elimination::by_elimination;

/// The steps that Z3 may spend on one question.
const EFFORT: u32 = 2_000_000;

/// A solver that remembers its answers.
pub struct Arithmetic {
    deadline: Instant,
    solver: RefCell<Option<Solver>>,
    answers: RefCell<FxHashMap<Term, Option<bool>>>,
    /// The questions about contents that have been put off, if that is what becomes of them.
    deferred: Option<RefCell<Vec<Debt>>>,
}

/// Formulas about contents that a rule needs, and that someone else has to show.
#[derive(Clone, Debug)]
pub(crate) struct Debt {
    pub(crate) assumed: Vec<Term>,
    pub(crate) owed: Vec<Term>,
}

impl Arithmetic {
    /// A solver that answers nothing after `deadline`.
    pub fn new(deadline: Instant) -> Self {
        Self { deadline, solver: RefCell::default(), answers: RefCell::default(), deferred: None }
    }

    /// A solver for proofs about programs, which never starts Z3. It decides labels by
    /// elimination, and leaves *contents*, all values but locations and labels, to others.
    pub fn for_labels(deadline: Instant) -> Self {
        Self { deferred: Some(RefCell::default()), ..Self::new(deadline) }
    }

    /// Whether it leaves contents to others.
    pub fn defers_contents(&self) -> bool {
        self.deferred.is_some()
    }

    pub(super) fn defer(&self, debt: Debt) {
        self.deferred.as_ref().expect("only then are there contents").borrow_mut().push(debt);
    }

    /// What has been put off since the last time.
    pub(crate) fn debts(&self) -> Vec<Debt> {
        self.deferred.as_ref().map(RefCell::take).unwrap_or_default()
    }

    /// When it stops answering.
    pub fn deadline(&self) -> Instant {
        self.deadline
    }

    /// Whether the deadline has passed.
    pub fn is_late(&self) -> bool {
        Instant::now() >= self.deadline
    }

    /// Whether `formula` is sure to have no model.
    pub fn refutes(&self, formula: &Term) -> bool {
        self.satisfiable(formula) == Some(false)
    }

    /// Whether `formula` has a model, if that is known.
    pub fn satisfiable(&self, formula: &Term) -> Option<bool> {
        formula.as_bool().or_else(|| {
            *self.answers.borrow_mut().entry(formula.clone()).or_insert_with(|| {
                if self.defers_contents() {
                    return by_elimination(formula.conjuncts().to_vec());
                }
                match self.solver().scoped(|solver| check(solver, formula)) {
                    Answer::Sat => Some(true),
                    Answer::Unsat => Some(false),
                    Answer::Unknown(_) => None,
                }
            })
        })
    }

    /// The values of the integer `terms` in some model of `formula`.
    pub fn model(&self, formula: &Term, terms: &[Term]) -> Option<Vec<Int>> {
        let values = match formula.as_bool() {
            Some(false) => return None,
            Some(true) => terms.iter().map(|t| t.substitute(&|_| Some(Term::int(0)))).collect(),
            None if self.defers_contents() => return None,
            None => self.solver().scoped(|solver| {
                (check(solver, formula) == Answer::Sat).then(|| solver.values(terms))?
            })?,
        };
        values.iter().map(|value| value.as_int().cloned()).collect()
    }

    fn solver(&self) -> RefMut<'_, Solver> {
        RefMut::map(self.solver.borrow_mut(), |solver| {
            solver.get_or_insert_with(|| {
                let mut solver = Solver::new(&Datatypes::new());
                solver.set_deadline(self.deadline);
                solver.set_effort(EFFORT);
                solver
            })
        })
    }
}

fn check(solver: &mut Solver, formula: &Term) -> Answer {
    solver.assert(formula);
    solver.check()
}
