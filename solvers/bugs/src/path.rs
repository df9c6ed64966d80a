//! Solves the conditions along a path, keeping what it shares with the previous one.

use std::time::Instant;

use dashu_int::ops::Abs;
use hornpipe_core::interpret::Expected;
use hornpipe_logic::{Datatypes, Int, Term};
use hornpipe_smt::{Answer, Solver};
use indexmap::IndexSet;
use rustc_hash::FxBuildHasher;

use crate::shadow::{Variable, within};

/// What one query may take, in Z3's steps: some tens of milliseconds.
const EFFORT: u32 = 150_000;
/// Larger answers are taken only if there are no smaller ones, as they make long runs and overflow.
const MODEST: i64 = 1 << 12;

pub(crate) enum Solution {
    /// Values for the answers that matter.
    Some(Vec<(u32, Int)>),
    None,
    Unknown,
}

/// A `Step` identifies a condition.
pub(crate) struct PathSolver<Step> {
    /// Made on first use, since that takes longer than most searches.
    solver: Option<Solver>,
    deadline: Instant,
    /// For each open scope, its step and the number of variables that came before it.
    scopes: Vec<(Step, usize)>,
    /// The variables whose facts are asserted.
    introduced: IndexSet<u32, FxBuildHasher>,
}

impl<Step: Copy + PartialEq> PathSolver<Step> {
    pub(crate) fn new(deadline: Instant) -> Self {
        Self { solver: None, deadline, scopes: Vec::new(), introduced: IndexSet::default() }
    }

    fn solver(&mut self) -> &mut Solver {
        self.solver.get_or_insert_with(|| {
            let mut solver = Solver::new(&Datatypes::new());
            solver.set_deadline(self.deadline);
            solver.set_effort(EFFORT);
            solver
        })
    }

    /// Solves `goal` together with the `formula` of each step of `path`.
    pub(crate) fn solve(
        &mut self,
        path: &[Step],
        formula: impl Fn(Step) -> Term,
        goal: &Term,
        variables: &[Variable],
    ) -> Solution {
        let shared =
            self.scopes.iter().zip(path).take_while(|(open, step)| open.0 == **step).count();
        for (_, introduced) in self.scopes.split_off(shared).into_iter().rev() {
            self.close(introduced);
        }
        for &step in &path[shared..] {
            let introduced = self.open(&formula(step), variables);
            self.scopes.push((step, introduced));
        }
        let introduced = self.open(goal, variables);
        let solution = self.modest_solution(variables);
        self.close(introduced);
        solution
    }

    /// Asserts `formula` in a new scope, and returns what [`Self::close`] needs.
    fn open(&mut self, formula: &Term, variables: &[Variable]) -> usize {
        let introduced = self.introduced.len();
        self.solver().push();
        let mut formulas = vec![formula];
        while let Some(formula) = formulas.pop() {
            self.solver().assert(formula);
            let new = formula.vars().into_iter().filter(|var| self.introduced.insert(var.id));
            formulas.extend(new.map(|var| &variables[var.id as usize].fact));
        }
        introduced
    }

    fn close(&mut self, introduced: usize) {
        self.solver().pop();
        self.introduced.truncate(introduced);
    }

    fn modest_solution(&mut self, variables: &[Variable]) -> Solution {
        let answers = self.introduced.iter().map(|&number| (number, &variables[number as usize]));
        let answers: Vec<_> =
            answers.filter(|(_, v)| v.is_answer).map(|(number, v)| (number, &v.term)).collect();
        let first = self.solution(&answers, &[]);
        let Solution::Some(values) = &first else { return first };
        let largest = values.iter().map(|(_, value)| value.abs()).max().unwrap_or_default();
        let bounds = [MODEST, 1 << 30, *Expected::MACHINE_INTEGERS.end()];
        for bound in bounds.into_iter().filter(|&bound| Int::from(bound) < largest) {
            let bounded = answers.iter().map(|(_, term)| within(term, &(-bound..=bound)));
            if let smaller @ Solution::Some(_) = self.solution(&answers, &[Term::and(bounded)]) {
                return smaller;
            }
        }
        first
    }

    fn solution(&mut self, answers: &[(u32, &Term)], assumptions: &[Term]) -> Solution {
        let solver = self.solver();
        match solver.check_assuming(assumptions) {
            Answer::Sat => answers
                .iter()
                .map(|&(number, term)| Some((number, solver.value(term)?.as_int()?.clone())))
                .collect::<Option<_>>()
                .map_or(Solution::Unknown, Solution::Some),
            Answer::Unsat => Solution::None,
            Answer::Unknown(_) => Solution::Unknown,
        }
    }
}
