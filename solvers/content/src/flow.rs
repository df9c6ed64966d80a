//! Which numbers have to do with data, as elements or as arguments, and how they are tested.

use hornpipe_logic::{Binder, Clause, Op, PredicateId, System, Term, Var};
use hornpipe_rewrite::lists::{Signature, atoms, is_plain};
use index_vec::IndexVec;
use itertools::Itertools;
use petgraph::unionfind::UnionFind;

/// The node with which all that has to do with data is joined.
const DATA: usize = 0;
/// Only so many tests of elements are followed up.
const TEST_LIMIT: usize = 12;
/// Only so many constants are.
const CONSTANT_LIMIT: usize = 3;

/// What guesses about data may be made from.
pub(crate) struct Flow {
    /// For each predicate, its parameters that are data, or are stored in data, passed to a
    /// function or compared with such. Addresses and most counters are not. Constants that are
    /// stored or passed come last.
    pub(crate) subjects: IndexVec<PredicateId, Vec<Term>>,
    /// Formulas on a list, which is variable 0, and on further variables. Each says that a test
    /// of the clauses comes out alike on all its elements.
    pub(crate) uniformities: Vec<Term>,
}

impl Flow {
    /// Adds the functions for its uniformities to `signature`.
    pub(crate) fn of(system: &System, signature: &mut Signature) -> Self {
        let mut sets = UnionFind::new(DATA + 1);
        let mut nodes = |count: usize| (0..count).map(|_| sets.new_set()).collect_vec();
        let parameters: IndexVec<PredicateId, _> =
            system.predicates.iter().map(|it| nodes(it.parameters.len())).collect();
        let variables = system.clauses.iter().map(|it| nodes(it.variables.len())).collect_vec();
        for (clause, variables) in system.clauses.iter().zip(&variables) {
            let node = |term: &Term| match term.as_app() {
                Some((Op::Field(..), _)) => Some(DATA),
                Some((Op::Add, [base, offset])) if offset.as_int().is_some() => {
                    base.as_var().map(|var| variables[var.id as usize])
                }
                _ => term.as_var().map(|var| variables[var.id as usize]),
            };
            let mut join =
                |a: Option<usize>, b: Option<usize>| a.zip(b).map(|(a, b)| sets.union(a, b));
            for atom in clause.atoms() {
                for (argument, parameter) in atom.arguments.iter().zip(&parameters[atom.predicate])
                {
                    join(node(argument), Some(*parameter));
                }
            }
            for term in clause.terms() {
                term.visit(&mut |part| match part.as_app() {
                    Some((Op::Construct(_) | Op::Call(_), operands)) => {
                        operands.iter().for_each(|it| _ = join(node(it), Some(DATA)));
                    }
                    Some((Op::Eq | Op::Le, [a, b])) => _ = join(node(a), node(b)),
                    _ => {}
                });
            }
        }
        let constants = constants(system);
        let subjects = system.predicates.iter().zip(&parameters).map(|(predicate, nodes)| {
            let all = Binder::vars(&predicate.parameters, 0).into_iter().zip(nodes);
            let chosen =
                all.filter(|(var, node)| !is_plain(var.sort()) || sets.equiv(**node, DATA));
            chosen.map(|it| it.0).chain(constants.iter().cloned()).collect()
        });
        let tests = system.clauses.iter().zip(&variables).flat_map(|(clause, variables)| {
            let is_element = |var: &Var| {
                let node = variables.get(var.id as usize);
                is_plain(&var.sort) && node.is_none_or(|node| sets.equiv(*node, DATA))
            };
            let is_test =
                |atom: &Term| atom.vars().len() <= 2 && atom.vars().iter().all(is_element);
            let atoms = atoms(&clause.constraint).into_iter();
            atoms
                .map(|it| name_fields(&it, variables.len(), &mut Vec::new()))
                .filter(is_test)
                .collect_vec()
        });
        Self { subjects: subjects.collect(), uniformities: uniformities(tests, signature) }
    }
}

fn constants(system: &System) -> Vec<Term> {
    let mut found = Vec::new();
    for term in system.clauses.iter().flat_map(Clause::terms) {
        term.visit(&mut |part| {
            if let Some((Op::Construct(_) | Op::Call(_), operands)) = part.as_app() {
                found.extend(operands.iter().filter(|it| it.as_int().is_some()).cloned());
            }
        });
    }
    found.into_iter().unique().take(CONSTANT_LIMIT).collect()
}

/// `term` with a variable from number `first` on for each of the plain `fields` that it selects.
fn name_fields(term: &Term, first: usize, fields: &mut Vec<Term>) -> Term {
    if !matches!(term.as_app(), Some((Op::Field(..), _))) || !is_plain(term.sort()) {
        return term.map_operands(|part| name_fields(part, first, fields));
    }
    let position = fields.iter().position(|field| field == term).unwrap_or(fields.len());
    fields.push(term.clone());
    Term::var((first + position) as u32, term.sort().clone())
}

fn uniformities(tests: impl Iterator<Item = Term>, signature: &mut Signature) -> Vec<Term> {
    // The element is variable 2, and whatever else the test is about is variable 1.
    let numbered = tests.flat_map(|test| {
        let elements = test.vars();
        let number = move |element: Var| {
            let renumber =
                |var: &Var| Some(Term::var(1 + u32::from(*var == element), var.sort.clone()));
            (element.sort.clone(), test.substitute(&renumber))
        };
        elements.into_iter().map(number)
    });
    let mut found = Vec::new();
    for (sort, test) in numbered.unique().take(TEST_LIMIT) {
        let lists = signature.all_lists().iter().filter(|it| it.list.element == sort);
        for subject in lists.map(|it| Term::var(0, it.list.sort())).collect_vec() {
            let element = Term::var(2, sort.clone());
            found.extend([&test, &test.not()].map(|it| signature.every(&subject, &element, it)));
        }
    }
    found.into_iter().flatten().unique().collect()
}
