//! The incremental solver.

use std::ffi::CStr;
use std::time::Instant;

use hornpipe_logic::{Cause, Datatypes, Function, FunctionId, Term};
use index_vec::IndexVec;
use itertools::Itertools;
use rustc_hash::FxHashSet;
use z3::ast::{Ast, Dynamic};
use z3_sys::{Z3_L_FALSE, Z3_L_TRUE, Z3_model, Z3_solver};

use crate::context::{Result, gave_up, text, z3};
use crate::decode::Decoder;
use crate::encode::Encoder;
use crate::watchdog::watch;

/// Whether the assertions can all be true.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Answer {
    /// They can, and [`Solver::value`] says how.
    Sat,
    /// They cannot.
    Unsat,
    /// Z3 could not tell, or rejected one of them.
    Unknown(Cause),
}

/// A stack of assertions, whose free variables are the unknowns.
///
/// A new solver costs as much as several small checks, so prefer [`Solver::scoped`].
pub struct Solver {
    /// After a failure that no `pop` can undo, only its cause is left.
    session: Result<Session>,
    depth: usize,
    /// The outermost scope that lacks an assertion because Z3 rejected it.
    rejected: Option<(usize, Cause)>,
    deadline: Option<Instant>,
    checks: u64,
}

struct Session {
    encoder: Encoder,
    solver: Z3_solver,
    model: Option<Z3_model>,
    assumptions: Vec<Dynamic>,
}

impl Solver {
    /// A solver for terms over these datatypes.
    pub fn new(datatypes: &Datatypes) -> Solver {
        let session = Session::new(datatypes);
        Solver { session, depth: 0, rejected: None, deadline: None, checks: 0 }
    }

    fn update(&mut self, change: impl FnOnce(&mut Session) -> Result<()>) {
        if let Ok(session) = &mut self.session
            && let Err(cause) = change(session)
        {
            self.session = Err(cause);
        }
    }

    /// Makes calls in later terms mean these functions, which may be recursive.
    pub fn define(&mut self, functions: &IndexVec<FunctionId, Function>) {
        self.update(|session| session.encoder.set_functions(functions, true));
    }

    /// Makes calls in later terms mean any functions with the sorts of these.
    pub fn declare(&mut self, functions: &IndexVec<FunctionId, Function>) {
        self.update(|session| session.encoder.set_functions(functions, false));
    }

    /// Makes checks give up at `deadline`.
    pub fn set_deadline(&mut self, deadline: Instant) {
        self.deadline = Some(deadline);
    }

    /// Makes each check give up after about this many steps, of which Z3 takes some thousands in
    /// a millisecond. Unlike a deadline, this acts alike on every run. Zero lifts the limit.
    pub fn set_effort(&mut self, steps: u32) {
        self.update(|session| session.set(c"rlimit", steps));
    }

    /// Adds a formula to the current scope.
    pub fn assert(&mut self, formula: &Term) {
        if let Ok(session) = &mut self.session
            && let Err(cause) = session.assert(formula)
        {
            self.rejected.get_or_insert((self.depth, cause));
        }
    }

    /// Opens a scope.
    pub fn push(&mut self) {
        self.depth += 1;
        self.update(|Session { encoder, solver, .. }| {
            z3!(encoder.z3, Z3_solver_push(*solver));
            encoder.z3.status()
        });
    }

    /// Closes the innermost scope, and forgets its assertions.
    pub fn pop(&mut self) {
        self.depth = self.depth.saturating_sub(1);
        self.rejected.take_if(|(depth, _)| *depth > self.depth);
        self.update(|Session { encoder, solver, .. }| {
            z3!(encoder.z3, Z3_solver_pop(*solver, 1));
            encoder.z3.status()
        });
    }

    /// Runs `work` in a scope of its own.
    pub fn scoped<T>(&mut self, work: impl FnOnce(&mut Solver) -> T) -> T {
        self.push();
        let result = work(self);
        self.pop();
        result
    }

    /// Checks the assertions.
    pub fn check(&mut self) -> Answer {
        self.check_assuming(&[])
    }

    /// Checks the assertions together with `assumptions`, which may be any formulas.
    pub fn check_assuming(&mut self, assumptions: &[Term]) -> Answer {
        self.checks += 1;
        match (&mut self.session, &self.rejected) {
            (Err(cause), _) => Answer::Unknown(cause.clone()),
            (_, Some((_, cause))) => Answer::Unknown(cause.clone()),
            (Ok(session), None) => {
                session.check(assumptions, self.deadline).unwrap_or_else(Answer::Unknown)
            }
        }
    }

    /// After [`Answer::Unsat`]: the positions of assumptions that suffice for it, in order.
    pub fn core(&self) -> Vec<usize> {
        let Ok(session) = &self.session else { return Vec::new() };
        session.core().unwrap_or_else(|_| (0..session.assumptions.len()).collect())
    }

    /// After [`Answer::Sat`], and before the assertions change: the constant that `term` equals.
    ///
    /// Variables that do not matter get some value, the same each time. There is no result for a
    /// value that no term can express, such as an array that differs at infinitely many places.
    pub fn value(&mut self, term: &Term) -> Option<Term> {
        self.session.as_mut().ok()?.value(term).ok()
    }

    /// The [`value`](Self::value) of each term.
    pub fn values<'a>(&mut self, terms: impl IntoIterator<Item = &'a Term>) -> Option<Vec<Term>> {
        terms.into_iter().map(|term| self.value(term)).collect()
    }

    /// The steps, as [`Self::set_effort`] counts them, that Z3 has taken on this thread so far.
    pub fn steps(&self) -> u64 {
        self.session.as_ref().ok().and_then(Session::steps).unwrap_or(0)
    }

    /// How many checks were asked for.
    pub fn checks(&self) -> u64 {
        self.checks
    }
}

impl Session {
    fn new(datatypes: &Datatypes) -> Result<Session> {
        let encoder = Encoder::new(datatypes)?;
        // The general solver would also build a tactic for every logic, which takes milliseconds.
        let solver = encoder.z3.require(z3!(encoder.z3, Z3_mk_simple_solver()))?;
        z3!(encoder.z3, Z3_solver_inc_ref(solver));
        Ok(Session { encoder, solver, model: None, assumptions: Vec::new() })
    }

    fn set(&mut self, name: &CStr, value: u32) -> Result<()> {
        let z3 = &self.encoder.z3;
        let name = z3.require(z3!(z3, Z3_mk_string_symbol(name.as_ptr())))?;
        let parameters = z3.require(z3!(z3, Z3_mk_params()))?;
        z3!(z3, Z3_params_inc_ref(parameters));
        z3!(z3, Z3_params_set_uint(parameters, name, value));
        z3!(z3, Z3_solver_set_params(self.solver, parameters));
        let status = z3.status();
        z3!(z3, Z3_params_dec_ref(parameters));
        status
    }

    fn assert(&mut self, formula: &Term) -> Result<()> {
        let formula = self.encoder.term(formula)?;
        z3!(self.encoder.z3, Z3_solver_assert(self.solver, formula.get_z3_ast()));
        self.encoder.z3.status()
    }

    fn forget_model(&mut self) {
        if let Some(model) = self.model.take() {
            z3!(self.encoder.z3, Z3_model_dec_ref(model));
        }
    }

    fn check(&mut self, assumptions: &[Term], deadline: Option<Instant>) -> Result<Answer> {
        let expired = || deadline.is_some_and(|deadline| deadline <= Instant::now());
        self.forget_model();
        if expired() {
            return Err(Cause::Timeout);
        }
        self.assumptions = self.encoder.terms(assumptions)?;
        let (z3, raw) = (&self.encoder.z3, self.assumptions.iter().map(Ast::get_z3_ast));
        let raw = raw.collect_vec();
        let run =
            || z3!(z3, Z3_solver_check_assumptions(self.solver, raw.len() as u32, raw.as_ptr()));
        let result = match deadline {
            Some(deadline) => watch(z3.raw(), self.solver, deadline, run),
            None => run(),
        };
        match (result, z3.status()) {
            (Z3_L_TRUE, Ok(())) => Ok(Answer::Sat),
            (Z3_L_FALSE, Ok(())) => Ok(Answer::Unsat),
            _ if expired() => Err(Cause::Timeout),
            (_, Err(cause)) => Err(cause),
            _ => Err(gave_up(&text(z3!(z3, Z3_solver_get_reason_unknown(self.solver))))),
        }
    }

    fn steps(&self) -> Option<u64> {
        let z3 = &self.encoder.z3;
        let table = z3!(z3, Z3_solver_get_statistics(self.solver))?;
        z3!(z3, Z3_stats_inc_ref(table));
        let mut rows = (0..z3!(z3, Z3_stats_size(table))).rev();
        let row = rows.find(|&row| text(z3!(z3, Z3_stats_get_key(table, row))) == "rlimit count");
        let steps = row.map(|row| match z3!(z3, Z3_stats_is_uint(table, row)) {
            true => z3!(z3, Z3_stats_get_uint_value(table, row)).into(),
            false => z3!(z3, Z3_stats_get_double_value(table, row)) as u64,
        });
        z3!(z3, Z3_stats_dec_ref(table));
        steps
    }

    fn core(&self) -> Result<Vec<usize>> {
        let z3 = &self.encoder.z3;
        let core = z3.require(z3!(z3, Z3_solver_get_unsat_core(self.solver)))?;
        z3!(z3, Z3_ast_vector_inc_ref(core));
        let size = z3!(z3, Z3_ast_vector_size(core));
        let mut members: FxHashSet<_> =
            (0..size).map(|i| z3!(z3, Z3_ast_vector_get(core, i))).collect();
        z3!(z3, Z3_ast_vector_dec_ref(core));
        let used = self.assumptions.iter().positions(|a| members.remove(&Some(a.get_z3_ast())));
        let used = used.collect();
        if members.is_empty() { Ok(used) } else { Err(gave_up("its core is not of assumptions")) }
    }

    fn value(&mut self, term: &Term) -> Result<Term> {
        let ast = self.encoder.term(term)?;
        let z3 = &self.encoder.z3;
        let model = match self.model {
            Some(model) => model,
            None => {
                let model = z3.require(z3!(z3, Z3_solver_get_model(self.solver)))?;
                z3!(z3, Z3_model_inc_ref(model));
                *self.model.insert(model)
            }
        };
        let mut value = ast.get_z3_ast();
        let evaluated = z3!(z3, Z3_model_eval(model, ast.get_z3_ast(), true, &mut value));
        let value = Decoder::new(&self.encoder, 0).term(&z3.own(evaluated.then_some(value))?)?;
        if value.fresh_id() == 0 { Ok(value) } else { Err(gave_up("a value is not constant")) }
    }
}

impl Drop for Session {
    fn drop(&mut self) {
        self.forget_model();
        z3!(self.encoder.z3, Z3_solver_dec_ref(self.solver));
    }
}
