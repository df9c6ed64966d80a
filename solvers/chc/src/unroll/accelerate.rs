//! Clauses that go round a loop any number of times at once.

use hornpipe_logic::{
    Atom, Binder, Clause, ClauseId, Comparison, Derivation, Head, Int, Kind, Op, Relation, Sort,
    Step, System, Term, Value,
};
use itertools::Itertools;

use crate::view::View;

/// How many branches are looked at in the search for the paths through one loop.
const MAX_BRANCHES: usize = 64;
/// Every turn of a loop is a step of the derivation, which must be written out and checked.
const MAX_TURNS: usize = 250_000;
const MAX_STEPS: usize = 4 * MAX_TURNS;

/// A system with further clauses that follow from its own.
pub(super) struct Accelerated {
    pub(super) system: System,
    /// What each of the further clauses repeats.
    loops: Vec<Loop>,
}

/// A path through a clause, which adds constants to the parameters of its one predicate.
///
/// The variables of its terms are those of the clause, then the parameters, then the turns.
struct Loop {
    clause: ClauseId,
    /// The value of each variable of the clause, in one turn.
    variables: Vec<Term>,
    strides: Vec<Int>,
}

impl Accelerated {
    pub(super) fn new(original: &System) -> Accelerated {
        let mut accelerated = Accelerated { system: original.clone(), loops: Vec::new() };
        for (id, clause) in original.clauses.iter_enumerated() {
            let ([premise], Some(head)) = (&clause.body[..], clause.head.atom()) else { continue };
            if premise.predicate != head.predicate {
                continue;
            }
            let parameters = &original.predicates[head.predicate].parameters;
            for (summary, repeated) in
                paths(clause).iter().filter_map(|p| repeat(id, p, parameters))
            {
                accelerated.system.clauses.push(summary);
                accelerated.loops.push(repeated);
            }
        }
        accelerated
    }

    /// The same derivation in the original clauses, unless that is too long.
    pub(super) fn expand(&self, derivation: Derivation) -> Option<Derivation> {
        let originals = self.system.clauses.len() - self.loops.len();
        let mut steps = Vec::new();
        let mut positions: Vec<usize> = Vec::new();
        for mut step in derivation.steps {
            step.premises.iter_mut().for_each(|premise| *premise = positions[*premise]);
            match step.clause.index().checked_sub(originals) {
                None => steps.push(step),
                Some(number) => self.loops[number].unfold(&step, &mut steps)?,
            }
            positions.push(Some(steps.len() - 1).filter(|last| *last < MAX_STEPS)?);
        }
        Some(Derivation { steps })
    }
}

impl Loop {
    fn unfold(&self, summary: &Step, steps: &mut Vec<Step>) -> Option<()> {
        let mut values: Vec<_> =
            summary.values.iter().map(|v| v.evaluate(&[])).collect::<Option<_>>()?;
        let mut premise = *summary.premises.first()?;
        for _ in 0..usize::try_from(values.last()?.as_int()?).ok()? {
            let turn = self.variables.iter().map(|term| Some(term.evaluate(&values)?.to_term()));
            let turn = turn.collect::<Option<_>>()?;
            steps.push(Step { clause: self.clause, values: turn, premises: vec![premise] });
            premise = steps.len() - 1;
            for (value, stride) in values[self.variables.len()..].iter_mut().zip(&self.strides) {
                if let Value::Int(value) = value {
                    *value += stride;
                }
            }
        }
        Some(())
    }
}

/// Special cases of a clause that have no disjunction, disequation or conditional.
fn paths(clause: &Clause) -> Vec<Clause> {
    let mut paths = Vec::new();
    let mut pending = vec![clause.clone()];
    for _ in 0..MAX_BRANCHES {
        let Some(clause) = pending.pop() else { break };
        let conjuncts = clause.constraint.conjuncts();
        let choice = conjuncts.iter().enumerate().find_map(|(i, c)| Some((i, alternatives(c)?)));
        let branches = if let Some((position, alternatives)) = choice {
            let with = |alternative| {
                let mut conjuncts = conjuncts.to_vec();
                conjuncts[position] = alternative;
                Clause { constraint: Term::and(conjuncts), ..clause.clone() }
            };
            alternatives.into_iter().map(with).collect_vec()
        } else if let Some(condition) = clause.terms().find_map(first_condition) {
            [true, false].map(|truth| assuming(&clause, &condition, truth)).into()
        } else {
            paths.push(clause);
            continue;
        };
        pending.extend(branches.into_iter().filter(|branch| branch.constraint != false.into()));
    }
    paths
}

/// Simpler formulas of which `formula` is the disjunction.
fn alternatives(formula: &Term) -> Option<Vec<Term>> {
    match formula.as_app()? {
        (Op::Or, parts) => Some(parts.to_vec()),
        (Op::Not, [inner]) => match inner.as_app()? {
            (Op::And, parts) => Some(parts.iter().map(Term::not).collect()),
            (Op::Or, parts) => Some(vec![Term::and(parts.iter().map(Term::not))]),
            (Op::Eq, [a, b]) if *a.sort() == Sort::Int => Some(vec![a.lt(b), b.lt(a)]),
            _ => None,
        },
        _ => None,
    }
}

fn first_condition(term: &Term) -> Option<Term> {
    match term.as_app()? {
        (Op::Ite, [condition, ..]) => Some(condition.clone()),
        (_, operands) => operands.iter().find_map(first_condition),
    }
}

fn assuming(clause: &Clause, condition: &Term, truth: bool) -> Clause {
    fn decide(term: &Term, condition: &Term, truth: bool) -> Term {
        match term.kind() {
            Kind::App(Op::Ite, parts) if parts[0] == *condition => {
                decide(&parts[if truth { 1 } else { 2 }], condition, truth)
            }
            _ => term.map_operands(|operand| decide(operand, condition, truth)),
        }
    }
    let decide = |term: &Term| decide(term, condition, truth);
    Clause {
        variables: clause.variables.clone(),
        body: clause.body.iter().map(|atom| atom.map(decide)).collect(),
        constraint: Term::and([decide(&clause.constraint), condition.equals(&truth.into())]),
        head: clause.head.map(decide),
    }
}

/// The clause that takes `path` twice or more. Its guard is convex, so it holds at every turn if
/// it does at the first and the last.
fn repeat(id: ClauseId, path: &Clause, parameters: &[Binder]) -> Option<(Clause, Loop)> {
    let (premise, head) = (path.body.first()?, path.head.atom()?);
    let view = View::new(path, premise);
    let before = Binder::vars(parameters, view.first_parameter);
    let mut guard = vec![view.resolve(&path.constraint)];
    let mut strides = Vec::new();
    for ((before, given), after) in before.iter().zip(&premise.arguments).zip(&head.arguments) {
        let same = before.equals(&view.resolve(after));
        let stride = (*before.sort() == Sort::Int)
            .then(|| hornpipe_logic::Linear::of(&view.resolve(after).minus(before)))
            .filter(|change| change.parts().is_empty());
        guard.push(before.equals(&view.resolve(given)));
        guard.extend(stride.is_none().then_some(same));
        strides.push(stride.map_or(Int::ZERO, |change| change.constant));
    }
    let guard = Term::and(guard);
    let moves = |term: &Term| before.iter().zip(&strides).any(|(p, s)| p == term && !s.is_zero());
    let is_fixed = |term: &Term| !term.any(&mut |part| moves(part));
    let is_convex = |literal: &Term| match Comparison::of(literal) {
        Some(comparison) if comparison.relation() != Relation::Ne => {
            comparison.form().parts().iter().all(|(term, _)| moves(term) || is_fixed(term))
        }
        _ => is_fixed(literal),
    };
    if strides.iter().all(Int::is_zero) || !guard.conjuncts().iter().all(is_convex) {
        return None;
    }
    let turns = Term::var(view.first_parameter + parameters.len() as u32, Sort::Int);
    let after = |turns: &Term| {
        let moved = |(parameter, stride): (&Term, &Int)| match stride.is_zero() {
            true => parameter.clone(),
            false => parameter.plus(&Term::int(stride.clone()).times(turns)),
        };
        before.iter().zip(&strides).map(moved).collect_vec()
    };
    let locals = Binder::vars(&path.variables, 0);
    let last = guard.instantiate(&[locals.clone(), after(&turns.minus(&Term::int(1)))].concat());
    let counted = [Term::int(2).le(&turns), turns.le(&Term::int(MAX_TURNS))];
    let summary = Clause {
        variables: [&path.variables, parameters, &[Binder::new("turns", Sort::Int)]].concat(),
        head: Head::Atom(Atom { predicate: head.predicate, arguments: after(&turns) }),
        constraint: Term::and([guard.clone(), last].into_iter().chain(counted)),
        body: vec![Atom { predicate: head.predicate, arguments: before.clone() }],
    };
    let variables = locals.iter().map(|variable| view.resolve(variable)).collect();
    Some((summary, Loop { clause: id, variables, strides }))
}
