//! Questions about integers. Z3 is started by the first one that needs it.

use std::cell::{RefCell, RefMut};
use std::time::Instant;

use hornpipe_logic::{Comparison, Datatypes, Int, Op, Quantifier, Relation, Term, Var};
use hornpipe_smt::{Answer, Solver};
use itertools::{Itertools, iproduct};
use rustc_hash::FxHashMap;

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

/// Whether `formulas` have a model, if that shows by cases and [elimination](eliminate).
fn by_elimination(mut formulas: Vec<Term>) -> Option<bool> {
    let alternatives = |formula: &Term| {
        let (Op::Not, [negated]) = formula.as_app()? else { return None };
        match negated.as_app()? {
            (Op::And, conjuncts) => Some(conjuncts.iter().map(Term::not).collect_vec()),
            (Op::Eq, [a, b]) => Some(vec![a.lt(b), b.lt(a)]),
            _ => None,
        }
    };
    let Some((index, cases)) =
        formulas.iter().enumerate().find_map(|(index, it)| Some((index, alternatives(it)?)))
    else {
        let vars = formulas.iter().flat_map(Term::vars).sorted().rev().dedup().collect_vec();
        return Term::and(eliminate(&vars, formulas)).as_bool();
    };
    let mut answer = Some(false);
    for case in cases {
        formulas[index] = case;
        match by_elimination(formulas.clone()) {
            Some(true) => return Some(true),
            Some(false) => {}
            None => answer = None,
        }
    }
    answer
}

/// `exists vars. formulas`, without the quantifier wherever it can be [eliminated](eliminate).
pub fn exists(vars: &[Var], formulas: Vec<Term>) -> Term {
    let (bound, free): (Vec<_>, Vec<_>) = eliminate(vars, formulas)
        .into_iter()
        .partition(|formula| vars.iter().any(|var| formula.mentions(var)));
    let rest = Term::quantified(Quantifier::Exists, vars.to_vec(), Term::and(bound));
    Term::and(free.into_iter().chain([rest]))
}

/// Formulas that are equivalent to `formulas` when `vars` are existential, with fewer of those.
pub fn eliminate(vars: &[Var], mut formulas: Vec<Term>) -> Vec<Term> {
    for var in vars {
        let solved = formulas.iter().filter(|formula| formula.mentions(var));
        let value = solved.filter_map(Comparison::of).find_map(|c| solve_for(var, &c));
        if let Some(value) = value {
            formulas.iter_mut().for_each(|formula| *formula = formula.assign(var, &value));
        }
    }
    for var in vars {
        let (about, rest): (Vec<_>, Vec<_>) = formulas.into_iter().partition(|f| f.mentions(var));
        formulas = rest;
        formulas.extend(pair_bounds(var, &about).unwrap_or(about));
    }
    let tidy = |formula: Term| Comparison::of(&formula).map_or(formula, |c| c.to_term());
    formulas.into_iter().map(tidy).filter(|f| f.as_bool() != Some(true)).unique().collect()
}

/// The term that `equation` says `var` is equal to.
pub fn solve_for(var: &Var, equation: &Comparison) -> Option<Term> {
    let (coefficient, rest) = equation.form().isolate(var)?;
    let is_unit = coefficient.is_one() || coefficient == Int::NEG_ONE;
    (is_unit && equation.relation() == Relation::Eq).then(|| (rest * &-coefficient).to_term())
}

/// A step of Fourier and Motzkin, where it is exact for integers.
fn pair_bounds(var: &Var, formulas: &[Term]) -> Option<Vec<Term>> {
    let (mut lower, mut upper, mut excludes) = (Vec::new(), Vec::new(), false);
    for formula in formulas {
        let comparison = Comparison::of(formula)?;
        let (coefficient, rest) = comparison.form().isolate(var)?;
        match comparison.relation() {
            Relation::Eq => return None,
            Relation::Ne => excludes = true,
            Relation::Le if coefficient > Int::ZERO => upper.push((coefficient, rest)),
            Relation::Le => lower.push((-coefficient, rest)),
        }
    }
    let pairs = iproduct!(&lower, &upper).map(|((a, low), (b, high))| {
        let sum = || Comparison::new(low.clone() * b + high.clone() * a, Relation::Le).to_term();
        (!excludes && (a.is_one() || b.is_one())).then(sum)
    });
    pairs.collect()
}
