//! Keeps rules few and short: solves for their locals, tidies their guards, and merges them.
//!
//! What cannot be solved is dropped, so a rule may come to have more runs.

use std::time::Instant;

use hornpipe_logic::effect::{Events, Form, conjoin, plainly_implies};
use hornpipe_logic::{Comparison, Datatypes, Int, Linear, Op, Relation, Sort, Term, Var};
use hornpipe_smt::{Answer, Solver};
use itertools::{Itertools, iproduct};

use super::rule::{Fate, Rule};

/// What one question about a guard may take, in Z3's steps.
const EFFORT: u32 = 20_000;

pub(super) struct Simplifier {
    solver: Solver,
}

impl Simplifier {
    pub(super) fn new(deadline: Instant) -> Self {
        let mut solver = Solver::new(&Datatypes::new());
        solver.set_deadline(deadline);
        solver.set_effort(EFFORT);
        Self { solver }
    }

    pub(super) fn implies(&mut self, premise: &Term, conclusion: &Term) -> bool {
        plainly_implies(premise, conclusion)
            || self.solver.scoped(|solver| {
                solver.assert(&Term::and([premise.clone(), conclusion.not()]));
                solver.check() == Answer::Unsat
            })
    }

    /// A formula that agrees with `guard` where `context` holds, without the parts that say nothing.
    pub(super) fn guard(&mut self, guard: &Term, context: &Term) -> Term {
        let guard = normal(guard);
        if self.implies(&Term::and([context.clone(), guard.clone()]), &false.into()) {
            return false.into();
        }
        let mut parts = guard.conjuncts().iter().cloned().sorted_by_key(Term::size).collect_vec();
        for position in (0..parts.len()).rev() {
            let part = std::mem::replace(&mut parts[position], context.clone());
            let others = Term::and(parts.iter().cloned());
            parts[position] = match part.disjuncts() {
                _ if self.implies(&others, &part) => true.into(),
                [_] => part,
                _ if let Some(hull) = self.hull(&part, &others) => hull,
                cases => Term::or(cases.iter().map(|case| self.guard(case, &others))),
            };
        }
        conjoin(parts)
    }

    /// A conjunction of bounds from the cases of `choice` that says the same in `context`.
    fn hull(&mut self, choice: &Term, context: &Term) -> Option<Term> {
        let parts = choice.disjuncts().iter().flat_map(Term::conjuncts);
        let bounds = parts.flat_map(|part| match part.as_app() {
            Some((Op::Eq, [a, b])) if *a.sort() == Sort::Int => vec![a.le(b), b.le(a)],
            _ => vec![part.clone()],
        });
        let known = Term::and([context.clone(), choice.clone()]);
        let hull =
            conjoin(bounds.unique().filter(|bound| self.implies(&known, bound)).collect_vec());
        self.implies(&Term::and([context.clone(), hull.clone()]), choice).then_some(hull)
    }

    /// `term`, or one with no quotient that is equal to it where `guard` holds.
    pub(super) fn exponent(&mut self, term: &Term, guard: &Term) -> Term {
        let mut candidates = Vec::new();
        term.visit(&mut |part| {
            if let Some((Op::Div, [dividend, _])) = part.as_app() {
                candidates.push(dividend.plus(&Term::int(Linear::of(term).constant)));
            }
        });
        let equal = candidates.into_iter().find(|it| self.implies(guard, &it.equals(term)));
        equal.unwrap_or_else(|| term.clone())
    }

    /// Rules with all the runs of `rules`, whose state has `width` variables.
    pub(super) fn rules(&mut self, rules: Vec<Rule>, width: usize) -> Vec<Rule> {
        let solved = rules.into_iter().map(|rule| without_locals(rule, width));
        let mut rules =
            solved.filter(|rule| rule.guard.as_bool() != Some(false)).unique().collect_vec();
        rules.retain(|rule| !rule.events.is_bot() && !self.implies(&rule.guard, &false.into()));
        let mut merged: Vec<Rule> = Vec::new();
        for mut rule in rules {
            while let Some((position, both)) =
                merged.iter().enumerate().find_map(|(at, other)| Some((at, merge(other, &rule)?)))
            {
                merged.remove(position);
                rule = both;
            }
            merged.push(rule);
        }
        merged
    }
}

/// The formula with its negations at the atoms and its bounds merged, and without the cases that
/// these bounds rule out.
fn normal(formula: &Term) -> Term {
    let mut formula = conjoin([negation_normal(formula)]);
    loop {
        let plain = formula.conjuncts().iter().filter(|part| part.disjuncts().len() == 1);
        let plain = Term::and(plain.cloned());
        let reduced = conjoin(formula.conjuncts().iter().map(|part| match part.disjuncts() {
            [_] => decide_conditions(part, &plain),
            _ if plainly_implies(&plain, part) => true.into(),
            cases => Term::or(cases.iter().filter(|case| !contradicts(&plain, case)).cloned()),
        }));
        if reduced == formula {
            return formula;
        }
        formula = reduced;
    }
}

pub(super) fn contradicts(a: &Term, b: &Term) -> bool {
    conjoin([a.clone(), b.clone()]).as_bool() == Some(false)
}

fn negation_normal(formula: &Term) -> Term {
    let denied = |parts: &[Term]| parts.iter().map(|it| negation_normal(&it.not())).collect_vec();
    match formula.as_app() {
        Some((Op::And | Op::Or, _)) => formula.map_operands(negation_normal),
        Some((Op::Not, [inner])) if let Some((Op::And, parts)) = inner.as_app() => {
            Term::or(denied(parts))
        }
        Some((Op::Not, [inner])) if let Some((Op::Or, parts)) = inner.as_app() => {
            Term::and(denied(parts))
        }
        _ => without_quotient(formula).unwrap_or_else(|| conjoin([formula.clone()])),
    }
}

/// A bound on a quotient, as a bound on its dividend.
fn without_quotient(formula: &Term) -> Option<Term> {
    let comparison = Comparison::of(formula).filter(|it| it.relation() == Relation::Le)?;
    let ([(quotient, sign)], constant) = (comparison.form().parts(), &comparison.form().constant)
    else {
        return None;
    };
    let Some((Op::Div, [dividend, divisor])) = quotient.as_app() else { return None };
    let divisor = divisor.as_int().filter(|divisor| **divisor > Int::ZERO)?;
    Some(match sign.is_one() {
        true => dividend.lt(&Term::int((Int::ONE - constant) * divisor)),
        false => Term::int(constant * divisor).le(dividend),
    })
}

/// Takes the branch of each conditional in `term` that `context` plainly selects.
fn decide_conditions(term: &Term, context: &Term) -> Term {
    let term = term.map_operands(|operand| decide_conditions(operand, context));
    match term.as_app() {
        Some((Op::Ite, [test, yes, _])) if plainly_implies(context, test) => yes.clone(),
        Some((Op::Ite, [test, _, no])) if contradicts(context, test) => no.clone(),
        _ => term,
    }
}

/// Replaces the locals that the guard determines, projects away those that occur only there, and
/// numbers the rest in order.
pub(super) fn without_locals(mut rule: Rule, width: usize) -> Rule {
    let locals = |guard: &Term| {
        guard.vars().into_iter().filter(|var| var.id as usize >= width).sorted().collect_vec()
    };
    loop {
        rule.guard = normal(&rule.guard);
        let (open, used) = (locals(&rule.guard), rule.body_vars());
        let solution =
            |exact| open.iter().find_map(|var| Some((var, solve(&rule.guard, var, exact)?)));
        if let Some((var, value)) = solution(true).or_else(|| solution(false)) {
            rule = rule.substitute(&|other| (other == var).then(|| value.0.clone()));
            rule.guard = Term::and([rule.guard, value.1]);
        } else if let Some(var) = open.iter().find(|var| !used.contains(*var)) {
            rule.guard = project(&rule.guard, var);
        } else {
            break;
        }
    }
    let tidy = |term: &Term| match decide_conditions(term, &rule.guard) {
        term if *term.sort() == Sort::Int => Linear::of(&term).to_term(),
        term => term,
    };
    let rule = rule.map_body(&mut |term| tidy(term));
    let mut order = rule.body_vars();
    order.retain(|var| var.id as usize >= width);
    rule.substitute(&|var| {
        Some(Term::var((width + order.get_index_of(var)?) as u32, var.sort.clone()))
    })
}

/// The value that `guard` gives to `var`, with the condition under which there is one. Unless it is
/// to be `exact`, it may be a quotient.
fn solve(guard: &Term, var: &Var, exact: bool) -> Option<(Term, Term)> {
    let unknown = Term::from(var.clone());
    guard.conjuncts().iter().find_map(|part| {
        let Some(comparison) = Comparison::of(part) else {
            return match part.as_app() {
                _ if *part == unknown || *part == unknown.not() => Some((*part == unknown).into()),
                Some((Op::Eq, [a, b])) if *a == unknown && !b.mentions(var) => Some(b.clone()),
                Some((Op::Eq, [a, b])) if *b == unknown && !a.mentions(var) => Some(a.clone()),
                _ => None,
            }
            .map(|value| (value, true.into()));
        };
        let (factor, rest) = comparison.form().isolate(var)?;
        let size = Term::int(&factor * factor.signum());
        let dividend = (rest * &-factor.signum()).to_term();
        let is_tight = || {
            let slack = comparison.form().to_term().plus(&size);
            factor > Int::ONE && plainly_implies(guard, &Term::int(1).le(&slack))
        };
        match comparison.relation() {
            Relation::Eq if size == Term::int(1) => Some((dividend, true.into())),
            Relation::Eq if !exact => {
                Some((dividend.div(&size), dividend.modulo(&size).equals(&Term::int(0))))
            }
            Relation::Le if !exact && is_tight() => Some((dividend.div(&size), true.into())),
            _ => None,
        }
    })
}

/// The constant that `guard` says `var` is.
pub(super) fn constant_in(guard: &Term, var: &Var) -> Option<Term> {
    solve(guard, var, true).map(|(value, _)| value).filter(|value| value.fresh_id() == 0)
}

/// What `guard` says of the other variables, by Fourier and Motzkin's elimination.
pub(super) fn project(guard: &Term, var: &Var) -> Term {
    let (about, others): (Vec<_>, Vec<_>) =
        guard.conjuncts().iter().cloned().partition(|part| part.mentions(var));
    let bounds = about.iter().filter_map(Comparison::of).filter(|it| it.relation() == Relation::Le);
    let (upper, lower): (Vec<_>, Vec<_>) = bounds
        .filter_map(|bound| bound.form().isolate(var))
        .partition(|(factor, _)| *factor > Int::ZERO);
    let combined = iproduct!(upper, &lower).map(|((a, above), (b, below))| {
        Comparison::new(above * &-b + below.clone() * &a, Relation::Le).to_term()
    });
    conjoin(others.into_iter().chain(combined))
}

/// `events` with a star for each power whose exponent has a variable that is not `known`.
pub(super) fn generalise(events: &Events, known: &dyn Fn(&Var) -> bool) -> Events {
    match events.form() {
        form if form.term().is_none_or(|term| term.vars().iter().all(known)) => {
            events.map_operands(|operand| generalise(operand, known))
        }
        Form::Power(body, _) => rounds(&generalise(body, known)).star(),
        _ => Events::emp(),
    }
}

/// What a star or an omega of `events` may as well repeat.
pub(super) fn rounds(events: &Events) -> Events {
    Events::union(events.alternatives().iter().map(|part| match part.form() {
        Form::Emp | Form::When(_) => Events::bot(),
        Form::Star(body) => body.clone(),
        _ => part.clone(),
    }))
}

/// One rule with the runs of both, if that is no harder to read.
fn merge(a: &Rule, b: &Rule) -> Option<Rule> {
    if a.is_doubtful != b.is_doubtful {
        return None;
    }
    for (special, general) in [(a, b), (b, a)] {
        let fixed = |var: &Var| constant_in(&special.guard, var);
        let body = |rule: &Rule| Rule { guard: true.into(), ..rule.clone() }.substitute(&fixed);
        if body(special) == body(general) {
            return Some(Rule { guard: either(&a.guard, &b.guard), ..general.clone() });
        }
    }
    let is_same = a.guard == b.guard && a.calls == b.calls && a.fate == b.fate;
    // Of the steps of a loop, each keeps its own events until they are repeated.
    let is_closed = a.calls.is_empty() && !matches!(a.fate, Fate::Stay(_));
    (is_same && is_closed).then(|| Rule { events: union(&a.events, &b.events), ..a.clone() })
}

/// The disjunction, in which what both say is said once.
pub(super) fn either(a: &Term, b: &Term) -> Term {
    let shared = [(a, b), (b, a)].into_iter().flat_map(|(this, other)| {
        this.conjuncts().iter().filter(move |part| plainly_implies(other, part)).cloned()
    });
    let shared = conjoin(shared);
    let rest = [a, b].map(|guard| {
        Term::and(guard.conjuncts().iter().filter(|it| !plainly_implies(&shared, it)).cloned())
    });
    let neither = conjoin(rest.iter().map(Term::not));
    match neither.conjuncts() {
        _ if contradicts(&shared, &neither) => shared,
        [_] => conjoin([shared, neither.not()]),
        _ => conjoin([shared, Term::or(rest)]),
    }
}

/// The union, in which a common beginning and a common end are written once.
pub(super) fn union(a: &Events, b: &Events) -> Events {
    let [a, b] = [a, b].map(|events| events.factors().cloned().collect_vec());
    let start = a.iter().zip(&b).take_while(|(x, y)| x == y).count();
    let ends = a[start..].iter().rev().zip(b[start..].iter().rev());
    let end = ends.take_while(|(x, y)| x == y).count();
    let middle = [&a, &b].map(|all| Events::sequence(all[start..all.len() - end].iter().cloned()));
    Events::sequence([&a[..start], &[Events::union(middle)], &a[a.len() - end..]].concat())
}
