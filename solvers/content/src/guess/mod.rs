//! Guesses at what holds of a predicate. None is believed until it is found to be inductive.

mod middle_out;
mod orders;
mod restate;
mod words;

use hornpipe_logic::{Binder, Dice, Op, Sort, Term, Value, simplify_formula};
use hornpipe_rewrite::lists::{Graph, Signature, atoms, is_plain};
use itertools::Itertools;

use crate::prover::{Prover, Stage};

pub(crate) use middle_out::conserved;
pub(crate) use restate::restated;

/// New terms are evaluated on at most this many samples. What comes of that is tested on all.
const ROWS: usize = 40;
/// A formula that holds on this many arbitrary values is taken to say nothing.
const ARBITRARY: usize = 100;
/// Cases are told apart by at most this many tests.
const TEST_LIMIT: usize = 4;
/// A parameter with at most this many values tells cases apart.
const TAG_LIMIT: usize = 3;

/// `formulas` with their data in the smallest form that rewriting finds, so that fewer differ.
pub(crate) fn simplified(prover: &mut Prover, formulas: &[Term]) -> Vec<Term> {
    fn simplify(term: &Term, graph: &mut Graph) -> Term {
        if is_plain(term.sort()) {
            term.map_operands(|it| simplify(it, graph))
        } else {
            graph.smallest(term)
        }
    }
    let mut graph = prover.graph(&true.into(), &[]);
    formulas.iter().for_each(|it| {
        it.visit(&mut |part| {
            if !is_plain(part.sort()) {
                graph.mention(part)
            }
        })
    });
    prover.rewrite(&mut graph, Stage::Rewrite, &[]);
    let formulas = formulas.iter().map(|formula| simplify(formula, &mut graph));
    let sides = |it: &Term| {
        it.as_app()
            .filter(|app| *app.0 == Op::Eq)
            .map(|app| app.1.iter().sorted().cloned().collect_vec())
    };
    formulas
        .filter(|it| it.as_bool() != Some(true))
        .unique_by(|it| sides(it).ok_or(it.clone()))
        .collect()
}

/// A predicate, as its samples show it.
#[derive(Clone)]
pub(crate) struct Table<'a> {
    pub(crate) signature: &'a Signature,
    pub(crate) parameters: &'a [Binder],
    /// The parameters that have to do with data.
    pub(crate) subjects: &'a [Term],
    pub(crate) uniformities: &'a [Term],
    /// Whether it stands for calls that come back.
    pub(crate) is_summary: bool,
    pub(crate) rows: Vec<&'a [Value]>,
}

impl Table<'_> {
    /// Whether `formula` holds of every sample.
    pub(crate) fn holds(&self, formula: &Term) -> bool {
        self.rows.iter().all(|row| self.signature.holds(formula, row))
    }

    /// Whether the order of elements may matter: a clause compares them, or a function tests lists.
    fn has_orders(&self) -> bool {
        let Signature { vocabulary, functions, .. } = self.signature;
        self.uniformities.iter().any(|formula| formula.disjuncts().len() > 1)
            || vocabulary.iter().any(|id| functions[*id].result == Sort::Bool)
    }

    /// Some samples from all over the table.
    fn spread(&self) -> impl Iterator<Item = &[Value]> {
        self.rows.iter().copied().step_by(self.rows.len().div_ceil(ROWS).max(1))
    }

    /// The values of `term` on those, if it has them.
    fn column(&self, term: &Term) -> Option<Vec<Value>> {
        self.spread().map(|row| self.signature.evaluate(term, row)).collect()
    }

    /// The equations between calls and concatenations that the samples suggest.
    pub(crate) fn equations(&self) -> Vec<Term> {
        self.telling([words::equations(self), self.comparison()].concat())
    }

    /// What the predicate says if it spells out that two values differ, or whether they are equal.
    fn comparison(&self) -> Vec<Term> {
        let (flags, values): (Vec<_>, Vec<_>) =
            Binder::vars(self.parameters, 0).into_iter().partition(|it| *it.sort() == Sort::Bool);
        let equal = match &values[..] {
            [a, b] if a.sort() == b.sort() && !is_plain(a.sort()) => a.equals(b),
            _ => return Vec::new(),
        };
        match &flags[..] {
            [] => vec![equal.not()],
            [flag] => vec![flag.implies(&equal), equal.implies(flag)],
            _ => Vec::new(),
        }
    }

    /// The permutations and the bounds on elements that they suggest.
    pub(crate) fn orders(&self) -> Vec<Term> {
        let distinct = words::distinct(self);
        self.telling(
            [words::permutations(self, &distinct), orders::bounds(self, &distinct)].concat(),
        )
    }

    /// Those of `formulas` that hold of the samples, and not of everything.
    fn telling(&self, formulas: Vec<Term>) -> Vec<Term> {
        let mut dice = Dice::new(&self.signature.datatypes, formulas.iter());
        let arbitrary =
            |_| self.parameters.iter().map(|it| dice.value(&it.sort)).collect::<Option<Vec<_>>>();
        let arbitrary = (0..ARBITRARY).filter_map(arbitrary).collect_vec();
        let says_something = |it: &Term| !arbitrary.iter().all(|row| self.signature.holds(it, row));
        formulas
            .into_iter()
            .filter(|formula| {
                !self.rows.is_empty() && self.holds(formula) && says_something(formula)
            })
            .collect()
    }

    /// The equations, orders and `literals` that hold only where some test does.
    pub(crate) fn by_cases(&self, literals: &[Term]) -> Vec<Term> {
        let flags =
            Binder::vars(self.parameters, 0).into_iter().filter(|it| !self.subjects.contains(it));
        let tags = flags.flat_map(|flag| {
            let values = self.column(&flag).into_iter().flatten().unique().collect_vec();
            let tests = values.iter().filter(|_| values.len() <= TAG_LIMIT);
            tests.map(|value| flag.equals(&value.to_term())).collect_vec()
        });
        // The shapes have told empty lists from others already.
        let is_apt = |test: &Term| match test.as_app() {
            Some((Op::Call(_), operands)) => operands.iter().all(|it| it.size() == 1),
            _ => test.vars().iter().all(|var| is_plain(&var.sort)),
        };
        let tests = tags.chain(literals.iter().flat_map(atoms).filter(is_apt));
        let tests = tests.filter(|it| !self.holds(it) && !self.holds(&it.not()));
        let tests = tests.flat_map(|test| [test.not(), test]).unique_by(|test| self.column(test));
        let mut found = Vec::new();
        for test in tests.take(2 * TEST_LIMIT) {
            let mut case = self.clone();
            case.rows.retain(|row| self.signature.holds(&test, row));
            let holding = literals.iter().filter(|it| **it != test && case.holds(it)).cloned();
            let special = case
                .equations()
                .into_iter()
                .chain(case.orders())
                .chain(holding)
                .filter(|it| !self.holds(it));
            found.extend(special.map(|formula| simplify_formula(&test.implies(&formula))));
        }
        self.telling(found)
    }
}
