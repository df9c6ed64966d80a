//! The clauses' own formulas, restated over the parameters of each predicate.

use hornpipe_logic::{Atom, Binder, Clause, Op, PredicateId, Sort, Term, simplify_formula};
use hornpipe_rewrite::lists::{Graph, atoms};
use index_vec::IndexVec;
use itertools::Itertools;
use rustc_hash::FxHashMap;

use super::Table;
use crate::knowledge::{Formulas, Knowledge, said_of};
use crate::prover::Prover;

/// Through how many clauses a formula is carried.
const ROUNDS: usize = 6;
/// The most formulas for one predicate, and the size of the largest.
const COUNT_LIMIT: usize = 120;
const SIZE_LIMIT: u32 = 60;

/// A clause, as seen from one of its atoms.
pub(super) struct View<'a> {
    pub(super) graph: Graph<'a>,
    /// The variables from this number on are the parameters of the atom's predicate.
    first: u32,
}

impl<'a> View<'a> {
    /// Only the `visible` parameters may be spoken of.
    pub(super) fn new(
        prover: &Prover<'a>,
        facts: &Term,
        clause: &Clause,
        atom: &Atom,
        visible: &[Term],
    ) -> Self {
        let first = clause.variables.len() as u32;
        let mut graph = prover.graph(facts, &[]);
        for var in visible.iter().filter_map(Term::as_var) {
            graph.assume(
                &Term::var(first + var.id, var.sort.clone())
                    .equals(&atom.arguments[var.id as usize]),
            );
        }
        Self { graph, first }
    }

    /// For each of `terms`, the smallest equal one over the parameters.
    pub(super) fn express(&mut self, terms: &[Term]) -> Vec<Option<Term>> {
        let first = self.first;
        let shift =
            |term: Term| term.substitute(&|var| Some(Term::var(var.id - first, var.sort.clone())));
        self.graph
            .express(terms, |var| var.id >= first)
            .into_iter()
            .map(|it| it.map(shift))
            .collect()
    }

    /// Those of `formulas` that can be said of the parameters, in a shape as near to theirs as may be.
    fn restate(&mut self, formulas: &[Term]) -> Vec<Term> {
        fn restate(term: &Term, smallest: &FxHashMap<&Term, Option<Term>>) -> Option<Term> {
            let Some((op, operands)) = term.as_app() else { return smallest[term].clone() };
            let alike = || {
                let operands =
                    operands.iter().map(|it| restate(it, smallest)).collect::<Option<_>>()?;
                Some(Term::app(op.clone(), operands, term.sort().clone()))
            };
            match op {
                _ if *term.sort() == Sort::Bool => alike(),
                Op::Construct(_) if !operands.is_empty() => smallest[term].clone(),
                _ => alike().or_else(|| smallest[term].clone()),
            }
        }
        let mut parts = Vec::new();
        formulas.iter().for_each(|formula| formula.visit(&mut |part| parts.push(part.clone())));
        let mut smallest = self.express(&parts);
        for (part, smallest) in parts.iter().zip(&mut smallest).filter(|it| it.0.fresh_id() == 0) {
            *smallest = Some(part.clone());
        }
        let smallest = parts.iter().zip(smallest).collect();
        formulas.iter().filter_map(|formula| restate(formula, &smallest)).collect()
    }
}

/// For each predicate with a table: the tests and goals near it, in both senses, true or not.
///
/// Those that hold of its samples are carried on, forwards and backwards.
pub(crate) fn restated(
    knowledge: &Knowledge,
    prover: &Prover,
    tables: &IndexVec<PredicateId, Option<Table>>,
) -> Formulas {
    let system = knowledge.system;
    let mut views = Vec::new();
    for clause in &system.clauses {
        for atom in clause.atoms().filter(|atom| tables[atom.predicate].is_some()) {
            let parameters = Binder::vars(&system.predicates[atom.predicate].parameters, 0);
            views.push((
                clause,
                atom,
                View::new(prover, &clause.constraint, clause, atom, &parameters),
            ));
        }
    }
    let mut found: Formulas = vec![Vec::new(); tables.len()].into();
    let mut carried = found.clone();
    for round in 0..ROUNDS {
        let mut news: Formulas = vec![Vec::new(); tables.len()].into();
        for (clause, atom, view) in &mut views {
            let formulas = match round {
                0 => [atoms(&clause.constraint), clause.constraint.conjuncts().to_vec()].concat(),
                // Round a loop, formulas would only grow.
                _ => {
                    let is_source =
                        |it: &&Atom| it != atom && (round == 1 || it.predicate != atom.predicate);
                    clause.atoms().filter(is_source).flat_map(|it| said_of(&carried, it)).collect()
                }
            };
            let restated = if formulas.is_empty() { formulas } else { view.restate(&formulas) };
            let senses = restated
                .iter()
                .flat_map(|it| [it.clone(), it.not()])
                .map(|it| simplify_formula(&it));
            let found = &mut found[atom.predicate];
            for formula in senses.flat_map(|it| it.conjuncts().to_vec()).collect_vec() {
                let is_apt = formula.fresh_id() > 0 && formula.size() <= SIZE_LIMIT;
                if is_apt && found.len() < COUNT_LIMIT && !found.contains(&formula) {
                    let holds =
                        tables[atom.predicate].as_ref().is_some_and(|it| it.holds(&formula));
                    news[atom.predicate].extend(holds.then(|| formula.clone()));
                    found.push(formula);
                }
            }
        }
        carried = news;
    }
    found
}
