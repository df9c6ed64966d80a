//! Makes a model fit to be read.

use std::collections::BTreeSet;
use std::time::Instant;

use hornpipe_logic::{Atom, ClauseId, Comparison, Model, Op, PredicateId, Sort, System, Term};
use hornpipe_smt::{Answer, Solver, eliminate_quantifiers, simplify};
use index_vec::IndexVec;
use itertools::Itertools;

use crate::graph::Graph;

/// A model of `system` with small formulas: `model` without the lemmas that no query depends on,
/// and without quantifiers where Z3 can remove them.
///
/// The result has been checked. If that cannot be done by `deadline`, it is `model` itself.
pub fn tidy(system: &System, model: &Model, deadline: Instant) -> Model {
    let datatypes = &system.datatypes;
    let each = |model: &Model, change: &dyn Fn(&Term) -> Term| Model {
        formulas: model.formulas.iter().map(change).collect(),
        ..model.clone()
    };
    let plain = each(model, &|formula| {
        let eliminated = eliminate_quantifiers(datatypes, formula, deadline);
        normal(eliminated.as_ref().unwrap_or(formula), true)
    });
    // Only the checker knows how to use recursive definitions and joint facts.
    let elementary = model.functions.is_empty() && model.joint.is_empty();
    let trimmed = elementary.then(|| Trimmer::new(system, &plain, deadline).run()).flatten();
    let trimmed = trimmed.unwrap_or(plain);
    let tidied = each(&trimmed, &|formula| {
        let has_cases = formula.any(&mut |part| matches!(part.as_app(), Some((Op::Or, _))));
        if has_cases {
            normal(&simplify(datatypes, formula, deadline), true)
        } else {
            formula.clone()
        }
    });
    match hornpipe_check::check_model(system, &tidied, deadline) {
        Ok(()) => tidied,
        Err(_) => model.clone(),
    }
}

/// The formula, or its negation, with negations pushed inwards and comparisons in normal form.
fn normal(formula: &Term, positive: bool) -> Term {
    match formula.as_app() {
        Some((Op::Not, [inner])) => normal(inner, !positive),
        Some((op @ (Op::And | Op::Or), parts)) => {
            let parts = parts.iter().map(|part| normal(part, positive)).unique();
            if (*op == Op::And) == positive { Term::and(parts) } else { Term::or(parts) }
        }
        _ => {
            let literal = formula.equals(&positive.into());
            Comparison::of(&literal).map_or(literal, |comparison| comparison.to_term())
        }
    }
}

/// Rebuilds the conjunctions and disjunctions of a formula around changed literals.
fn map_literals(formula: &Term, change: &mut impl FnMut(&Term) -> Term) -> Term {
    match formula.as_app() {
        Some((Op::And | Op::Or, _)) => formula.map_operands(|part| map_literals(part, change)),
        _ => change(formula),
    }
}

/// Finds the literals that the queries need, then those that these need, and so on.
struct Trimmer<'a> {
    system: &'a System,
    model: &'a Model,
    solver: Solver,
    /// The positions of the needed literals in each formula. The others count as true.
    needed: IndexVec<PredicateId, BTreeSet<usize>>,
}

impl<'a> Trimmer<'a> {
    fn new(system: &'a System, model: &'a Model, deadline: Instant) -> Self {
        let mut solver = Solver::new(&system.datatypes);
        solver.set_deadline(deadline);
        let needed = model.formulas.iter().map(|_| BTreeSet::new()).collect();
        Trimmer { system, model, solver, needed }
    }

    fn run(mut self) -> Option<Model> {
        let graph = Graph::new(self.system);
        let mut pending = BTreeSet::from_iter(graph.queries.iter().copied());
        while let Some(clause) = pending.pop_first() {
            self.solver.push();
            let support = self.support(clause);
            self.solver.pop();
            for (predicate, literal) in support? {
                self.needed[predicate].insert(literal);
                pending.extend(&graph.rules[predicate]);
            }
        }
        let formulas = self.needed.indices().map(|p| self.formula(p, |_, _| true.into())).collect();
        Some(Model { formulas, ..self.model.clone() })
    }

    /// The formula of a predicate, with something else for each literal that is not yet needed.
    fn formula(&self, predicate: PredicateId, mut other: impl FnMut(usize, &Term) -> Term) -> Term {
        let mut positions = 0..;
        map_literals(&self.model.formulas[predicate], &mut |literal| match positions.next() {
            Some(position) if !self.needed[predicate].contains(&position) => {
                other(position, literal)
            }
            _ => literal.clone(),
        })
    }

    /// A minimal set of further literals that makes a clause hold.
    fn support(&mut self, id: ClauseId) -> Option<Vec<(PredicateId, usize)>> {
        let clause = &self.system.clauses[id];
        let mut literals = Vec::new();
        let switch = |number| Term::var((clause.variables.len() + number) as u32, Sort::Bool);
        for Atom { predicate, arguments } in &clause.body {
            // The switches are numbered as further parameters.
            let mut arguments = arguments.clone();
            let first = self.model.formulas[*predicate].fresh_id() as usize;
            arguments.resize(first.max(arguments.len()), true.into());
            let formula = self.formula(*predicate, |position, literal| {
                arguments.push(switch(literals.len()));
                literals.push((*predicate, position));
                Term::var(arguments.len() as u32 - 1, Sort::Bool).implies(literal)
            });
            self.solver.assert(&formula.instantiate(&arguments));
        }
        self.solver.assert(&clause.constraint);
        if let Some(head) = clause.head.atom() {
            let goal = self.formula(head.predicate, |_, _| true.into());
            self.solver.assert(&goal.instantiate(&head.arguments).not());
        }
        let mut shrink = |numbers: &[usize]| {
            let switches = numbers.iter().map(|&number| switch(number)).collect_vec();
            let holds = self.solver.check_assuming(&switches) == Answer::Unsat;
            holds.then(|| self.solver.core().into_iter().map(|i| numbers[i]).collect_vec())
        };
        let mut core = shrink(&(0..literals.len()).collect_vec())?;
        for number in core.clone().into_iter().rev() {
            let rest = core.iter().copied().filter(|other| *other != number).collect_vec();
            if rest.len() < core.len() {
                core = shrink(&rest).unwrap_or(core);
            }
        }
        Some(core.into_iter().map(|number| literals[number]).collect())
    }
}
