//! Rules with their atoms in the order in which they are best checked.

use std::ops::Range;

use hornpipe_logic::heap::{Query, Rule, ShapeId};
use hornpipe_logic::{Cause, Int, Op, Term};
use itertools::Itertools;

/// A variable of a clause, or else nil.
pub(super) type Operand = Option<u32>;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Form {
    Same,
    Differ,
    /// The address is the first operand.
    Cell,
    Call(ShapeId),
}

#[derive(Clone, Debug)]
pub(super) struct Atom {
    pub(super) form: Form,
    pub(super) operands: Vec<Operand>,
}

#[derive(Debug)]
pub(super) struct Clause {
    pub(super) shape: ShapeId,
    /// Its position among the shape's rules.
    pub(super) rule: usize,
    pub(super) arity: usize,
    pub(super) variables: usize,
    /// Calls come last.
    pub(super) atoms: Vec<Atom>,
    /// Whether the parameters and the heap fix every value in time for its use.
    pub(super) is_constructive: bool,
}

#[derive(Debug)]
pub(super) struct Program<'a> {
    pub(super) query: &'a Query,
    pub(super) clauses: Vec<Clause>,
    by_shape: Vec<Range<usize>>,
}

impl<'a> Program<'a> {
    pub(super) fn new(query: &'a Query) -> Result<Self, Cause> {
        let (mut clauses, mut by_shape) = (Vec::new(), Vec::new());
        for (shape, definition) in query.definitions.shapes.iter_enumerated() {
            let (first, arity) = (clauses.len(), definition.parameters.len());
            for (position, rule) in definition.rules.iter().enumerate() {
                let unsupported = "the model checker compares values, but does no arithmetic";
                let atoms = atoms(rule).ok_or_else(|| Cause::GaveUp(unsupported.into()))?;
                let variables = arity + rule.locals.len();
                let (atoms, is_constructive) = schedule(atoms, arity, variables);
                clauses.push(Clause {
                    shape,
                    rule: position,
                    arity,
                    variables,
                    atoms,
                    is_constructive,
                });
            }
            // Most heaps are described by taking all that can be taken, so that is tried first.
            clauses[first..].sort_by_key(|clause| clause.all(Form::Cell).next().is_none());
            by_shape.push(first..clauses.len());
        }
        Ok(Self { query, clauses, by_shape })
    }

    /// The positions of a shape's clauses.
    pub(super) fn rules(&self, shape: ShapeId) -> Range<usize> {
        self.by_shape[shape.index()].clone()
    }
}

impl Clause {
    /// Its atoms of one form.
    pub(super) fn all(&self, form: Form) -> impl Iterator<Item = &Atom> + Clone {
        self.atoms.iter().filter(move |atom| atom.form == form)
    }

    /// The position and predicate of each call.
    pub(super) fn calls(&self) -> impl Iterator<Item = (usize, ShapeId)> {
        self.atoms.iter().enumerate().filter_map(|(position, atom)| match atom.form {
            Form::Call(shape) => Some((position, shape)),
            _ => None,
        })
    }
}

fn atoms(Rule { body, .. }: &Rule) -> Option<Vec<Atom>> {
    let pure = body.pure.iter().flat_map(Term::conjuncts).map(|fact| match fact.as_app() {
        None if fact.as_bool() == Some(false) => {
            Some(Atom { form: Form::Differ, operands: vec![None; 2] })
        }
        Some((Op::Eq, sides)) => atom(Form::Same, sides),
        Some((Op::Not, [fact])) => match fact.as_app()? {
            (Op::Eq, sides) => atom(Form::Differ, sides),
            _ => None,
        },
        _ => None,
    });
    let cells = body.cells.iter().map(|cell| atom(Form::Cell, cell.terms()));
    let calls = body.instances.iter().map(|call| atom(Form::Call(call.shape), &call.arguments));
    pure.chain(cells).chain(calls).collect()
}

fn atom<'a>(form: Form, terms: impl IntoIterator<Item = &'a Term>) -> Option<Atom> {
    let operand = |term: &Term| match term.as_var() {
        Some(var) => Some(Some(var.id)),
        None => (term.as_int() == Some(&Int::ZERO)).then_some(None),
    };
    Some(Atom { form, operands: terms.into_iter().map(operand).collect::<Option<_>>()? })
}

/// Orders atoms so that as little as can be is guessed, and says whether nothing is.
fn schedule(mut atoms: Vec<Atom>, arity: usize, variables: usize) -> (Vec<Atom>, bool) {
    let mut known = (0..variables).map(|variable| variable < arity).collect_vec();
    let (mut ordered, mut is_constructive) = (Vec::new(), true);
    loop {
        let ranks = atoms.iter().map(|atom| rank(atom, &known));
        let Some((best, (_, is_guess))) = ranks.enumerate().min_by_key(|(_, rank)| rank.0) else {
            return (ordered, is_constructive);
        };
        is_constructive &= !is_guess;
        let atom = atoms.remove(best);
        atom.operands.iter().flatten().for_each(|variable| known[*variable as usize] = true);
        ordered.push(atom);
    }
}

/// How late an atom should come, and whether it involves a guess.
fn rank(atom: &Atom, known: &[bool]) -> (u8, bool) {
    let is_known = |operand: &Operand| operand.is_none_or(|variable| known[variable as usize]);
    let (any, all) = (atom.operands.iter().any(is_known), atom.operands.iter().all(is_known));
    match atom.form {
        Form::Same if any => (0, false),
        Form::Differ if all => (0, false),
        Form::Cell if is_known(&atom.operands[0]) => (1, false),
        Form::Same => (2, true),
        Form::Cell => (if any { 3 } else { 4 }, true),
        Form::Differ => (5, true),
        // With no argument to go by, a predicate is best left the cells that nothing else wants.
        Form::Call(_) if !any => (8, !all),
        Form::Call(_) => (if all { 6 } else { 7 }, !all),
    }
}
